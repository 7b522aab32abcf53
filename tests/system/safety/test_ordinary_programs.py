"""Programs that we did not write give the same output and status with and without the preload."""

import shutil
import sys

import pytest

pytestmark = pytest.mark.native

TIMEOUT = 30
SETTINGS = {
    "off": {"ACCELTAP_LEVEL": "off"},
    "calls": {"ACCELTAP_LEVEL": "calls"},
    "stacks": {"ACCELTAP_LEVEL": "stacks"},
    # Quiet, because it warns of the functions that it refuses.
    "hook": {"ACCELTAP_HOOK": "libc.so*:*", "ACCELTAP_LOG": "quiet"},
}

SHELL = r"""
trap 'echo trapped' USR1; kill -USR1 $$
(exit 3); echo "subshell $?"
sleep 60 & kill -KILL $!; wait $! 2>/dev/null; echo "killed $?"
yes | head -n 1; exec 5>file; echo "$(echo kept)" >&5; cat file; exit 4
"""

PYTHON = """
import ctypes, multiprocessing, subprocess, threading, time, zlib
libm = ctypes.CDLL("libm.so.6")
libm.pow.restype = ctypes.c_double
print(libm.pow(ctypes.c_double(2), ctypes.c_double(5)), hasattr(ctypes.CDLL(None), "cuInit"))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(zlib.crc32, [b""]), subprocess.run(["sh", "-c", "exit 3"]).returncode)
threading.Thread(target=time.sleep, args=[60], daemon=True).start()
"""

PERL = 'use POSIX; if (!fork) { POSIX::_exit(3) } wait; print floor(2.5), " ", $? >> 8, "\\n"'

NODE = """
const {Worker} = require("worker_threads");
console.log(require("child_process").execSync("echo child").toString().trim());
new Worker("require('worker_threads').parentPort.postMessage(6 * 7)", {eval: true})
    .on("message", answer => { console.log(answer); process.exit(5); });
"""

JAVA = """
class Main {
    public static void main(String[] words) {
        try { words = null; System.out.println(words.length); }
        catch (NullPointerException caught) { System.out.println("caught"); System.exit(6); }
    }
}
"""

GIT = """
export HOME=. GIT_CONFIG_NOSYSTEM=1
git init -q -b main . && echo text >file && git add file &&
git -c user.name=a -c user.email=a@example.com commit -qm first && git log --format=%s
"""

C = 'int puts(const char *); int main(void) { puts("built"); return 3; }'
RUST = 'fn main() { std::thread::spawn(|| println!("built")).join().unwrap() }'
GDB = "gdb -nx -batch -iex 'set debuginfod enabled off' -ex run -ex 'print $_exitcode' --args"


def program(name, script, output, status=0, text="", slow=False):
    """`script` runs in a shell, with `text` as $1."""
    marks = [pytest.mark.full] if slow else []
    return pytest.param(name, script, text, (status, output), id=name.split("/")[-1], marks=marks)


SHELL_OUTPUT = "trapped\nsubshell 3\nkilled 137\ny\nkept\n"
PROGRAMS = [
    program("bash", 'bash -c "$1"', SHELL_OUTPUT, 4, SHELL),
    program("dash", 'dash -c "$1"', SHELL_OUTPUT, 4, SHELL),
    program("sort", "seq 3000 | sort -rn | sed 1q; ls missing", "3000\n", 2),
    program("awk", "echo 2 | awk '{ print sqrt($1) }'", "1.41421\n"),
    program("tar", "echo text >file; tar czf file.tgz file; tar xzOf file.tgz", "text\n"),
    program("make", 'echo "$1" | make -s -j2 -f -', "made\n", 0, "a: b c; @echo made\nb c:; @true"),
    program("gcc", 'echo "$1" | gcc -xc - && ./a.out', "built\n", 3, C),
    program("git", GIT, "first\n"),
    program(sys.executable, f'{sys.executable} -c "$1"', "32.0 False\n[0] 3\n", 0, PYTHON),
    program("perl", 'perl -e "$1"', "2 3\n", 0, PERL),
    program("node", 'node -e "$1"', "child\n42\n", 5, NODE),
    program("fzf", "seq 20 | fzf --filter 17", "17\n"),  # Go
    program("rg", "seq 20 >file; rg -j2 17 .", "./file:17\n"),  # Rust
    program("faketime", "faketime 2001-02-03 date +%Y", "2001\n"),
    program("fakeroot", "fakeroot sh -c ': >file; chown 12 file; stat -c %u file'", "12\n"),
    program("strace", "strace -f -o log sh -c 'echo traced; exit 3'", "traced\n", 3),
    program("gdb", f"{GDB} /bin/false | tail -n 1", "$1 = 1\n", slow=True),
    program("valgrind", "valgrind -q /bin/echo checked", "checked\n", slow=True),
    program("javac", 'echo "$1" >A.java; javac A.java; java Main', "caught\n", 6, JAVA, slow=True),
    program("rustc", 'echo "$1" | rustc -o made - && ./made', "built\n", 0, RUST, slow=True),
]


def outcome(run, folder, *words, **options):
    folder.mkdir()
    result = run(*words, cwd=folder, timeout=TIMEOUT, **options)
    return result.returncode, result.stdout, result.stderr


@pytest.fixture(scope="module")
def bare_outcomes():
    return {}


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("name, script, text, expected", PROGRAMS)
def test_a_program_is_unchanged(tap, bare_outcomes, name, script, text, expected, setting):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    words = ["sh", "-c", script, "sh", text]
    if name not in bare_outcomes:
        bare_outcomes[name] = outcome(tap.bare, tap.folder / "bare", *words)
    bare = bare_outcomes[name]
    if "ptrace" in bare[2].lower():
        pytest.skip("ptrace is not allowed here")
    assert bare[:2] == expected

    env = {"ACCELTAP_OUTPUT": tap.folder / "out", "ACCELTAP_CSV": "off", **SETTINGS[setting]}
    assert outcome(tap.preloaded, tap.folder / "preloaded", *words, env=env) == bare
    assert bool(tap.traces("out")) == (setting == "hook")


VARIABLE = "NVTX_INJECTION64_PATH"
ASKERS = {
    "node": ["-p", f"process.env.{VARIABLE} ?? 'unset'"],
    "bash": ["-c", f"echo ${{{VARIABLE}-unset}}"],
    "dash": ["-c", f"echo ${{{VARIABLE}-unset}}"],
    "perl": ["-le", f"print $ENV{{{VARIABLE}}} // 'unset'"],
    sys.executable: [
        "-c",
        f"import ctypes, os; found = ctypes.CDLL(None).getenv(b'{VARIABLE}');"
        f"print(found or os.environ.get('{VARIABLE}', 'unset'))",
    ],
}


@pytest.mark.parametrize("name", ASKERS, ids=lambda name: name.split("/")[-1])
def test_nvtx_s_variable_looks_unset_to_an_interpreter(tap, name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    assert tap.unchanged(name, *ASKERS[name]).stdout == "unset\n"


def test_nvtx_s_variable_looks_unset_to_a_program_that_only_asks(tap, toolchain):
    assert tap.unchanged(toolchain.compile("getenv_asker.c")).stdout.startswith("unset\n")
