"""Plugins load, bind and unload as they do without us, and their calls are all counted."""

import subprocess

import pytest

from harness import MOCKS

RUN = {"clGetPlatformInfo": 1}
LIFE = {"clFlush": 1, **RUN, "clFinish": 1}
LIFE_OUTPUT = "early -36\ncopy 1\nlate -36\n"
EARLY_AND_LATE = "-DCALL_EARLY_AND_LATE"
NEEDED = "-Wl,--no-as-needed"
SITE_LIMIT = 16000
TIMED = {"ACCELTAP_DEVICE_TIME": "on"}

either_mock = pytest.mark.parametrize("versioned", [True, False], ids=["versioned", "unversioned"])
either_binding = pytest.mark.parametrize("binding", ["lazy", "now"])
every_scope = pytest.mark.parametrize("scope", ["local", "global", "deep"])


@pytest.fixture
def play(tap, toolchain):
    """Runs plugin_host.c bare and preloaded, and gives the output that both had."""

    def play(*words, rounds=1, flags=(), **options):
        host = toolchain.compile("plugin_host.c", *flags)
        result = tap.unchanged(host, rounds, *words, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return play


def caller(toolchain, *flags):
    return toolchain.library("plugin_caller.c", "-Wl,-z,lazy", *flags)


def assert_saw_all(tap, counts):
    trace = tap.trace()
    assert (trace.counts, trace.profile["unseen"]) == (counts, [])


@either_mock
@either_binding
@every_scope
@pytest.mark.parametrize("end", [["close"], []], ids=["closed", "left"])
def test_a_plugin_s_whole_life(tap, toolchain, play, versioned, binding, scope, end):
    plugin = caller(toolchain, EARLY_AND_LATE, toolchain.mock(versioned))
    assert play(binding, scope, plugin, "find", "call", *end) == LIFE_OUTPUT
    assert_saw_all(tap, LIFE)


@every_scope
def test_a_plugin_that_is_never_looked_into(tap, toolchain, play, scope):
    plugin = caller(toolchain, EARLY_AND_LATE, toolchain.mock(versioned=False))
    assert play(scope, plugin, "close") == "early -36\nlate -36\n"
    assert_saw_all(tap, {"clFlush": 1, "clFinish": 1})


@pytest.mark.parametrize("scope", ["local", "deep"])
@pytest.mark.parametrize(
    "flag",
    ["-fuse-ld=gold", "-fuse-ld=lld", "-fno-plt", "-Wl,-z,now,-z,relro", "-Wl,--hash-style=sysv"],
)
def test_other_ways_to_link(tap, toolchain, play, flag, scope):
    try:
        plugin = caller(toolchain, EARLY_AND_LATE, flag, toolchain.mock())
    except subprocess.CalledProcessError:
        pytest.skip(f"this compiler cannot link with {flag}")
    assert play(scope, plugin, "find", "call", "close") == LIFE_OUTPUT
    assert_saw_all(tap, LIFE)


@either_binding
@pytest.mark.parametrize("scope", ["local", "deep"])
@pytest.mark.parametrize("cause", ["-nostartfiles", "-pg"])
def test_a_plugin_that_gives_no_notice_of_loading(tap, toolchain, play, binding, scope, cause):
    own, hosts = ([], ["-pg", "-rdynamic"]) if cause == "-pg" else ([cause], [])
    plugin = caller(toolchain, EARLY_AND_LATE, *own, toolchain.mock())
    assert play(binding, scope, plugin, "find", "call", "close", flags=hosts) == LIFE_OUTPUT
    # With -pg the constructor's clFlush passes unseen. Only a lazy slot shows whether it was used.
    counts = {**RUN, "clFinish": 1} if cause == "-pg" else LIFE
    unseen = [f"calls that {plugin.name} made before it was noticed"] if cause == "-pg" else []
    if binding == "now":
        unseen = [f"calls that {plugin.name} may have made in its constructors"]
    assert (tap.trace().counts, tap.trace().profile["unseen"]) == (counts, unseen)
    assert (tap.folder / "gmon.out").exists() == (cause == "-pg")


@pytest.mark.parametrize("cause", ["-nostartfiles", "-pg"])
def test_a_linked_library_that_gives_no_notice_of_loading(tap, toolchain, cause):
    own, hosts = ([], [cause]) if cause == "-pg" else ([cause], [])
    library = caller(toolchain, EARLY_AND_LATE, *own, toolchain.mock())
    host = toolchain.compile("module_main.c", *hosts, library)
    assert tap.unchanged(host).stdout == LIFE_OUTPUT
    # Before glibc 2.34, libpthread is initialised first in our place, and only a notice starts us.
    if cause == "-pg" and b"GLIBC_2.34" not in host.read_bytes():
        trace = tap.trace()
        assert trace.counts == {**RUN, "clFinish": 1}
        assert trace.profile["unseen"] == [f"calls that {library.name} made before it was noticed"]
    else:
        assert_saw_all(tap, LIFE)


@either_mock
@pytest.mark.parametrize("scope", ["local", "deep"])
def test_an_underlinked_plugin_whose_runtime_comes_later(tap, toolchain, play, versioned, scope):
    words = [scope, caller(toolchain), "find", "global", toolchain.mock(versioned), "call"]
    assert play(*words) == "copy 1\n"
    assert_saw_all(tap, RUN)


@either_binding
def test_a_plugin_keeps_the_global_runtime_that_it_bound_to(tap, toolchain, play, binding):
    words = ["global", toolchain.mock(), "local", binding, caller(toolchain), "find", "call"]
    assert play(*words, "close_first", "call") == "copy 1\n" * 2
    assert_saw_all(tap, {"clGetPlatformInfo": 2})


def test_a_global_runtime_that_goes_before_the_first_call_is_not_used(tap, toolchain, play):
    plugin = caller(toolchain, toolchain.mock())
    words = ["global", toolchain.mock(copy=2), "local", plugin, "find", "close_first", "call"]
    assert play(*words) == "copy 1\n"
    assert_saw_all(tap, RUN)


@either_mock
@pytest.mark.parametrize(
    "before, copy", [(["lazy"], 2), (["now"], 1), (["deep"], 1)], ids=["lazy", "now", "deep"]
)
def test_a_global_runtime_that_comes_before_the_first_call(
    tap, toolchain, play, versioned, before, copy
):
    plugin, other = caller(toolchain, toolchain.mock(versioned)), toolchain.mock(versioned, copy=2)
    assert play(*before, plugin, "find", "global", other, "call") == f"copy {copy}\n"
    assert_saw_all(tap, RUN)


@pytest.mark.parametrize("earlier, output", [([], "copy 99\n"), (["call"], "copy 1\n" * 2)])
def test_an_interposer_wins_only_before_the_first_call(tap, toolchain, play, earlier, output):
    plugin, other = caller(toolchain, toolchain.mock()), toolchain.library("plugin_interposer.c")
    assert play(plugin, "find", *earlier, "global", other, "call") == output
    assert [trace.counts for trace in tap.traces()] == [{"clGetPlatformInfo": 2}] * len(earlier)


@either_binding
@every_scope
def test_a_runtime_that_only_the_plugin_s_parent_needs(tap, toolchain, play, binding, scope):
    needs = [NEEDED, caller(toolchain, EARLY_AND_LATE), toolchain.mock()]
    parent = toolchain.library("plugin_names.c", "-DDEFINES", "-DNAME=parent", *needs)
    assert play(binding, scope, parent, "find", "call", "close") == LIFE_OUTPUT
    assert_saw_all(tap, LIFE)


@pytest.mark.parametrize("end", ["close", "move"])
@pytest.mark.parametrize("rounds", [300, pytest.param(6000, marks=pytest.mark.full)])
def test_many_loads_of_a_plugin_and_its_runtime(tap, toolchain, play, end, rounds):
    plugin = caller(toolchain, EARLY_AND_LATE, toolchain.mock())
    assert play(plugin, "find", "call", end, rounds=rounds) == LIFE_OUTPUT * rounds
    if end == "close" or rounds * len(LIFE) < SITE_LIMIT:
        assert_saw_all(tap, dict.fromkeys(LIFE, rounds))
        return
    # A function at a new address takes a new site, and sites are never given back.
    trace = tap.trace()
    assert set(trace.counts) == set(LIFE) and trace.profile["calls"] >= SITE_LIMIT
    assert "more than 16,000 functions to wrap" in " ".join(trace.profile["unseen"])


@pytest.mark.parametrize("level", ["calls", "stacks"])
@pytest.mark.parametrize("action", ["libc", "lookup", "call"])
@pytest.mark.parametrize("other_thread", ["walk", "load"])
def test_a_child_forked_while_the_loader_is_busy(tap, toolchain, other_thread, action, level):
    host = toolchain.host("fork_in_loader.c", "-Wl,-z,lazy")
    how = "walk" if other_thread == "walk" else caller(toolchain, EARLY_AND_LATE, toolchain.mock())
    result = tap.unchanged(host, how, action, env={"ACCELTAP_LEVEL": level})
    assert result.stdout.startswith("child 0\n")
    calls = sum(trace.counts.get("clGetPlatformIDs", 0) for trace in tap.traces())
    assert calls == (action != "libc")


def as_plugin(toolchain, source, *flags):
    return toolchain.library(source, "-Dmain=plugin_main", *flags)


@either_binding
def test_another_thread_waits_inside_the_loader_s_list(tap, toolchain, play, binding):
    plugin = as_plugin(toolchain, "plugin_walked.c", "-Wl,-z,lazy", toolchain.mock())
    assert play(binding, plugin, "main", toolchain.mock()) == "1 1\n0\n1\n"
    trace = tap.trace()
    assert (trace.counts["clFinish"], trace.profile["unseen"]) == (1, [])


@pytest.mark.parametrize("scope", ["local", "deep"])
def test_a_plugin_closes_opencl_while_it_is_asked_for_times(tap, toolchain, play, scope):
    loader = toolchain.library("device_times_slow_loader.c", name="libOpenCL.so.1")
    plugin = as_plugin(toolchain, "device_times_sudden_closer.c")
    assert play(scope, plugin, "main", loader, env=TIMED) == "unloaded 1\n"
    assert tap.trace().profile["device_operations"] == 1


@pytest.mark.parametrize("work", ["waits", "leaves"])
@pytest.mark.parametrize("scope, place", [("local", "same"), ("deep", "elsewhere")])
@pytest.mark.parametrize(
    "flag, soname, launch",
    [
        ("-DHIP=5", "libamdhip64.so", "hipModuleLaunchKernel"),
        ("-DCUDA", "libcuda.so.1", "cuLaunchKernel"),
        ("-DASCEND", "libascendcl.so", "aclrtLaunchKernel"),
    ],
    ids=["hip", "cuda", "ascend"],
)
def test_a_timed_runtime_is_reloaded(
    tap, toolchain, play, flag, soname, launch, scope, place, work
):
    """The mock ends the process if it is handed an event from an earlier load."""
    runtime = toolchain.library(MOCKS / "timed_device.c", flag, name=soname)
    plugin = as_plugin(toolchain, "plugin_reloader.c", flag)
    assert play(scope, plugin, "main", runtime, place, work, env=TIMED) == "goes\n" * 3
    trace = tap.trace()
    timed, lost = trace.profile["device_operations"], trace.profile["device_uncollected"]
    assert (trace.counts[launch], timed + lost) == (60, 60)
    assert work == "leaves" or lost == 0
