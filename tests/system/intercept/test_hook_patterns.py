"""What ACCELTAP_HOOK's patterns select, what they are refused, and who says so."""

import shutil

import pytest

NOTHING = "libnone*:none_*"
COMPLAINT = f"pattern {NOTHING} matched nothing"
ADD = "libany:lib_add"


@pytest.fixture(scope="module")
def host(toolchain):
    library = toolchain.library("hook_library.c", name="libany.so.2")
    return toolchain.compile("hook_caller.c", "-DPROGRAM", library)


@pytest.fixture(scope="module")
def libc_host(toolchain):
    return toolchain.compile("hook_libc.cpp")


def hook(patterns):
    return {"ACCELTAP_HOOK": patterns}


@pytest.mark.parametrize(
    "patterns",
    [
        "libany:lib_add",
        "libany.so:lib_add",
        "libany.so.2:lib_add",
        "*/libany.so.?:lib_a[a-d]d",
        "*:lib_add",
        " libany* : lib_add , ",
        "libany:lib_add,lib*:lib_ad?",
    ],
)
def test_ways_to_write_a_pattern(tap, host, patterns):
    tap.unchanged(host, env=hook(patterns))
    assert tap.trace().counts == {"lib_add": 5}


def test_a_library_goes_by_its_file_name_too(tap, toolchain):
    renamed = tap.folder / "libother-1a2b.so"
    shutil.copy(toolchain.library("hook_library.c", name="libany.so.2"), renamed)
    opener = toolchain.compile("hook_opener.c")
    tap.unchanged(opener, renamed, "now", "lookup", env=hook("libother-*.so:lib_add"))
    assert [(row["api"], row["function"]) for row in tap.trace().calls] == [("libany", "lib_add")]


@pytest.mark.parametrize("patterns", ["lib_add", "libany:", ":lib_add", "libany:[a", "a:b:c"])
def test_a_bad_pattern_is_one_warning_or_stops_run(tap, host, patterns):
    result = tap.preloaded(host, env=hook(patterns))
    assert (result.returncode, result.stdout) == (0, tap.bare(host).stdout)
    assert result.stderr.count("LIBRARY:FUNCTION") == 1
    result = tap.acceltap("run", "--hook", patterns, "--", host)
    assert (result.returncode, result.stdout, tap.traces()) == (2, "", [])
    assert "LIBRARY:FUNCTION" in result.stderr


@pytest.mark.parametrize("name", ["_setjmp", "vfork", "getcontext", "dlopen", "mmap"])
def test_a_function_that_cannot_be_wrapped_is_refused_by_name(tap, toolchain, libc_host, name):
    extra = toolchain.library("hook_preload.c")
    env = {**hook(f"*:{name},libc:pause"), "LD_PRELOAD": f"{tap.library}:{extra}"}
    result = tap.preloaded(libc_host, env=env)
    assert (result.returncode, result.stdout) == (5, tap.bare(libc_host).stdout)
    (warning,) = result.stderr.splitlines()
    assert f"refused {name}," in warning
    assert name not in tap.trace().counts
    assert any(f"refused {name}," in line for line in tap.trace().profile["unseen"])


def test_another_librarys_vfork_is_refused_too(tap, toolchain, libc_host):
    other = toolchain.library("hook_preload.c", "-DWITH_VFORK")
    env = {**hook("libhook_preload:vfork"), "LD_PRELOAD": f"{tap.library}:{other}"}
    result = tap.preloaded(libc_host, env=env)
    assert (result.returncode, tap.traces()) == (5, [])
    assert result.stderr.count("refused vfork,") == 1


@pytest.mark.parametrize("patterns", ["libc*:*", "*:*"])
def test_hooking_all_of_libc_does_no_harm(tap, libc_host, patterns):
    # Under qemu, vfork() is a fork that nothing announces, so its child must make no hooked call.
    words = [libc_host] if tap.emulator else [libc_host, "exec"]
    result = tap.preloaded(*words, env=hook(patterns))
    assert (result.returncode, result.stdout) == (5, tap.bare(*words).stdout)
    (warning,) = result.stderr.splitlines()
    assert "refused" in warning
    counts = max((trace.counts for trace in tap.traces()), key=len)
    assert counts["srand48"] == 50000
    assert (counts["strtold"], counts["waitpid"]) == (1, 2)


@pytest.mark.native
@pytest.mark.parametrize(
    "words",
    [
        ["sh", "-c", "for i in 3 1 2; do /bin/echo $i; done | sort; exit 4"],
        ["bash", "-c", "trap 'echo caught' USR1; kill -USR1 $$; echo $(ls -d /)"],
        ["/usr/bin/python3", "-c", "import os, ssl, ctypes; print(os.system('true'), 2 ** 0.5)"],
    ],
    ids=lambda words: words[0],
)
def test_hooking_everything_in_real_programs_does_no_harm(tap, words):
    without = tap.bare(*words)
    result = tap.preloaded(*words, env={**hook("*:*"), "ACCELTAP_LEVEL": "totals"})
    assert (result.returncode, result.stdout) == (without.returncode, without.stdout)
    assert tap.traces()


def test_a_pattern_that_matched_nothing_is_reported(tap, host):
    result = tap.preloaded(host, env=hook(f"{ADD},{NOTHING}"))
    (warning,) = result.stderr.splitlines()
    assert COMPLAINT in warning
    assert [COMPLAINT in line for line in tap.trace().profile["unseen"]] == [True]


def test_a_pattern_that_matches_only_variables_matched_nothing(tap, host):
    result = tap.preloaded(host, env=hook("libany:*variable"))
    assert result.stderr.count("matched nothing") == 1


def test_quiet_silences_the_report(tap, host):
    assert tap.unchanged(host, env={**hook(NOTHING), "ACCELTAP_LOG": "quiet"}).returncode == 0


@pytest.mark.native
@pytest.mark.parametrize("through", ["preload", "run"])
@pytest.mark.parametrize("script", [None, "/bin/true; $0; /bin/true; :", "/bin/true; exec $0"])
@pytest.mark.parametrize("patterns, times", [(NOTHING, 1), (f"{ADD},{NOTHING}", 1), (ADD, 0)])
def test_a_job_reports_a_pattern_once(tap, host, through, script, patterns, times):
    words = ["sh", "-c", script, host] if script else [host]
    if through == "run":
        result = tap.acceltap("run", "--hook", patterns, "--", *words)
    else:
        result = tap.preloaded(*words, env=hook(patterns))
    assert (result.returncode, result.stderr.count("matched nothing")) == (0, times)


def test_a_forked_child_does_not_repeat_the_report(tap, libc_host):
    result = tap.preloaded(libc_host, env=hook(f"libc:strtol,{NOTHING}"))
    assert len(tap.traces()) == 2
    assert result.stderr.count(COMPLAINT) == 1


@pytest.mark.native
def test_a_launcher_with_a_trace_leaves_the_patterns_to_its_children(tap, host):
    launcher = ["/usr/bin/python3", "-c", f"import os; os.getsid(0); os.system('{host}')"]
    result = tap.preloaded(*launcher, env=hook(f"{ADD},libc:getsid"))
    unseen = {trace.profile["program"]: trace.profile["unseen"] for trace in tap.traces()}
    assert (len(unseen), unseen["python3"]) == (2, [])
    assert ADD not in result.stderr
