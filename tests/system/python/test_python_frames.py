"""Recorded frames of Python, held against the interpreter's own."""

import itertools
import re
import signal
import subprocess

import pytest

import pythons
import sdk
from harness import host_source
from pythons import logged_frames, recorded_stacks, script_frames, witnessed

native = pytest.mark.native

SHAPES = "threads generators coroutines classes compiled traced callbacks forks ends".split()
DEPTH = 128
NOTE = "the lines of Python: acceltap reads CPython 3.9 to 3.14, and this is "


def run(tap, toolchain, python, *words, status=0, **variables):
    result = tap.preloaded(python, "-B", *words, env=witnessed(toolchain, **variables))
    assert (result.returncode, result.stderr) == (status, "")
    return result


def assert_frames_are_right(tap, least=100):
    logged, recorded = logged_frames(tap), recorded_stacks(tap)
    assert len(logged) >= least
    for number, frames in logged.items():
        assert script_frames(recorded[number]) == frames[:DEPTH]


@pytest.mark.parametrize("level", ["calls", "stacks"])
@pytest.mark.parametrize("shape", [*SHAPES, "deep"])
@pytest.mark.parametrize("release", pythons.ALL)
def test_each_call_has_the_interpreter_s_frames(tap, toolchain, release, shape, level):
    python = pythons.python(release, tap.emulator)
    run(tap, toolchain, python, host_source("python_shapes.py"), shape, ACCELTAP_LEVEL=level)
    assert_frames_are_right(tap)
    if shape != "ends":  # before 3.11 its native stacks are deep too
        assert bool(tap.traces()[0].profile["unseen"]) == (shape == "deep")


@native
@pytest.mark.full
@pytest.mark.parametrize("level", ["calls", "stacks"])
@pytest.mark.parametrize("release", pythons.WITH_GIL)
def test_each_greenlet_has_its_own_frames(tap, toolchain, release, level):
    """Without the GIL, greenlet 3.5.1 crashes by itself."""
    script = host_source("python_shapes.py")
    run(tap, toolchain, pythons.python(release), script, "greenlets", ACCELTAP_LEVEL=level)
    assert_frames_are_right(tap)


@native
@pytest.mark.full
def test_a_debug_build_has_its_frames(tap, toolchain):
    python = sdk.unpacked_program("python3.11d", "python3.11-dbg")
    library = sdk.unpacked_program("../lib/python3.11/lib-dynload", "libpython3.11-dbg")
    path = f"{host_source('python_shapes.py').parent}:{library}"
    variables = {"PYTHONHOME": "/usr", "PYTHONPATH": path}
    run(tap, toolchain, python, host_source("python_shapes.py"), "threads", **variables)
    assert_frames_are_right(tap)


@native
@pytest.mark.full
def test_pypy_gets_a_note_and_no_lines(tap, toolchain):
    pypy = sdk.conda("pypy3.9", with_dependencies=True) / "bin/pypy3"
    run(tap, toolchain, pypy, host_source("python_shapes.py"), "walks")
    assert list(recorded_stacks(tap).values()) == [[]] * 150
    assert NOTE + "PyPy" in tap.acceltap("report", ".").stdout


@native
@pytest.mark.parametrize(
    "version, said",
    [("3.15.0", "3.15.0"), ("3.14.0a1", "3.14.0a1"), ("3.11.2", "3.11.2 with other structures")],
)
def test_an_unknown_interpreter_gets_a_note_and_no_lines(tap, toolchain, version, said):
    host = toolchain.host("python_impostor.c", "-rdynamic")
    tap.unchanged(host, version)
    assert [call.get("stack") for call in tap.trace().calls] == [None] * 3
    assert tap.trace().profile["unseen"] == [NOTE + said]


SUBINTERPRETER = """
import _testcapi
from python_witness import copy, numbered
for turn in range(20):
    assert not _testcapi.run_in_subinterp(
        "from python_witness import *\\n" + "\\n" * (10 + turn) + f"copy(*numbered({100 + turn}))")
    copy(*numbered(200 + turn))
"""


@native
@pytest.mark.parametrize("release", pythons.ALL)
def test_a_subinterpreter_has_its_own_line_or_the_one_that_runs_it(tap, toolchain, release):
    run(tap, toolchain, pythons.python(release), "-c", SUBINTERPRETER)
    lines = {n: [f[1] for f in script_frames(s)] for n, s in recorded_stacks(tap).items()}
    for turn in range(20):
        assert lines[100 + turn] in ([12 + turn], [5]) and lines[200 + turn] == [7]


@native
@pytest.mark.parametrize("afterwards", ["keep", "close"])
def test_an_embedded_interpreter_may_end_and_start_again(tap, toolchain, afterwards):
    library = sdk.installed("/usr/lib/x86_64-linux-gnu/libpython3.11.so.1", "libpython3.11")
    loop = "for n in range({0}, {0} + 50): exec('\\n' * n + 'copy(*numbered(n))')"
    scripts = ["from python_witness import *\n" + loop.format(first) for first in (1, 51)]
    host = toolchain.compile("python_embedded.c")
    tap.unchanged(host, library, *scripts, afterwards, env=witnessed(toolchain))
    lines = {n: script_frames(stack)[0][1] for n, stack in recorded_stacks(tap).items()}
    assert lines == {n: n + 1 for n in range(1, 101)}


INTERLEAVED = """
import ctypes, functools
from python_witness import copy, here
@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def compare(first, second):
    return leaf()
def leaf():
    return copy(*here())
def sort():
    ctypes.CDLL(None).bsearch(0, 8, 1, 1, compare)
sort()
"""


@pytest.mark.parametrize("release", pythons.ALL)
def test_native_frames_stand_between_those_of_python(tap, toolchain, release):
    python = pythons.python(release, tap.emulator)
    run(tap, toolchain, python, "-c", INTERLEAVED, ACCELTAP_LEVEL="stacks")
    (stack,) = recorded_stacks(tap).values()
    order = ["ffi_call", "leaf", "compare", "bsearch", "ffi_call", "sort", "<module>"]
    symbols = [re.sub("(?<=ffi_call)_.*", "", row["symbol"]) for row in stack]
    assert [symbol for symbol, _ in itertools.groupby(symbols) if symbol in order] == order


@native
def test_python_off_leaves_the_files_as_they_are_for_any_program(tap, toolchain):
    script = host_source("python_shapes.py")
    run(tap, toolchain, pythons.python("debian"), script, "walks", ACCELTAP_PYTHON=" Off ")
    assert "stacks.csv" not in tap.trace().files and "stack" not in tap.trace().calls[0]


@native
def test_lines_need_no_libunwind(tap, toolchain):
    script = "from python_witness import *; copy(*here()); print(open('/proc/self/maps').read())"
    assert "libunwind.so" not in run(tap, toolchain, pythons.python("debian"), "-c", script).stdout
    assert_frames_are_right(tap, least=1)


STUCK = """
import ctypes, time
from python_witness import copy, here, runtime
def upload():
    copy(*here())
upload()
hang = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda _: print(flush=True) or time.sleep(100))
runtime.mock_on_call(hang)
runtime.clFinish(1)
"""


@native
def test_lines_outlast_a_kill(tap, toolchain):
    (tap.folder / "job.py").write_text(STUCK)
    with tap.start(pythons.python("debian"), "-B", "job.py", env=witnessed(toolchain)) as job:
        job.stdout.readline()
        job.kill()
    assert job.returncode == -signal.SIGKILL
    (tap.folder / "job.py").unlink()
    (stuck,) = [line for line in tap.acceltap("report", ".").stdout.splitlines() if "py:9" in line]
    assert "clFinish" in stuck
    assert tap.acceltap("recover", ".").returncode == 0
    assert_frames_are_right(tap, least=1)


ENDLESS = """
import resource, sys
from python_witness import copy, numbered
for n in range(int(sys.argv[1])):
    exec(compile("pass;" * (n % 16) + "copy(*numbered(1))", "made.py", "exec"))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


@native
@pytest.mark.unsanitized
def test_code_that_is_compiled_without_end_takes_no_more_room(tap, toolchain):
    python = pythons.python("debian")
    few, many = (int(run(tap, toolchain, python, "-c", ENDLESS, n).stdout) for n in (30000, 120000))
    assert many - few < 1024
    for trace in tap.traces():
        assert subprocess.check_output(["wc", "-l", trace.path / "stacks.csv"]).startswith(b"3 ")
