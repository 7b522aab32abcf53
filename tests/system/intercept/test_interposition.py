"""Each way of reaching a runtime is seen once, and the loader answers as it does without us."""

import pytest

from harness import MOCKS, host_source

# What module_caller.c calls and prints.
ONE_RUN = {"clGetPlatformInfo": 1, "clFlush": 1, "clFinish": 1}
EARLY_AND_LATE = {**ONE_RUN, "clReleaseKernel": 1, "clReleaseContext": 1}
FIRST_COPY = "copy 1: -36 -36\n"
SECOND_COPY = "copy 2: -36 -36\n"

LINK_FLAGS = {
    "lazy": ["-Wl,-z,lazy"],
    "bind-now": ["-Wl,-z,now,-z,relro"],
    "no-plt": ["-fno-plt"],
    "non-pie": ["-fno-pie", "-no-pie"],
}

either_mock = pytest.mark.parametrize("versioned", [True, False], ids=["versioned", "unversioned"])
either_binding = pytest.mark.parametrize("binding", [[], ["now"]], ids=["lazy", "now"])


@pytest.fixture
def opener(toolchain):
    return toolchain.compile("module_opener.c")


def linked(toolchain, source, *flags):
    return toolchain.compile("module_main.c", host_source(source), "-Wl,--no-as-needed", *flags)


def assert_saw_all(tap, counts):
    trace = tap.trace()
    assert (trace.counts, trace.profile["unseen"]) == (counts, [])


@either_mock
@pytest.mark.parametrize("flags", LINK_FLAGS)
def test_a_linked_runtime(tap, toolchain, versioned, flags):
    host = linked(toolchain, "module_caller.c", *LINK_FLAGS[flags], toolchain.mock(versioned))
    assert tap.unchanged(host).stdout == FIRST_COPY
    assert_saw_all(tap, ONE_RUN)


@either_mock
def test_constructors_and_destructors_of_a_linked_library(tap, toolchain, versioned):
    mock = toolchain.mock(versioned)
    library = toolchain.library("module_caller.c", "-DCALL_EARLY_AND_LATE", mock)
    result = tap.unchanged(toolchain.compile("module_main.c", library))
    assert result.stdout == f"early -48\n{FIRST_COPY}late -34\n"
    assert_saw_all(tap, EARLY_AND_LATE)
    assert [row["function"] for row in tap.trace().calls] == [
        "clReleaseKernel",
        *ONE_RUN,
        "clReleaseContext",
    ]


@either_mock
@either_binding
@pytest.mark.parametrize("scope", ["local", "global", "deep"])
def test_an_opened_module(tap, toolchain, opener, versioned, binding, scope):
    module = toolchain.library("module_caller.c", toolchain.mock(versioned))
    assert tap.unchanged(opener, scope, *binding, module).stdout == FIRST_COPY
    assert_saw_all(tap, ONE_RUN)


@either_mock
@either_binding
@pytest.mark.parametrize("scope", ["local", "deep"])
def test_the_constructor_and_destructor_of_a_module(
    tap, toolchain, opener, versioned, binding, scope
):
    runtime = toolchain.mock(versioned)
    module = toolchain.library("module_caller.c", "-DCALL_EARLY_AND_LATE", runtime)
    result = tap.unchanged(opener, scope, *binding, module, "close")
    assert result.stdout == f"early -48\n{FIRST_COPY}late -34\n"
    assert_saw_all(tap, EARLY_AND_LATE)


@either_mock
@pytest.mark.parametrize("between", [[], ["close"]], ids=["together", "in-turn"])
def test_two_modules_keep_their_own_runtimes(tap, toolchain, opener, versioned, between):
    first, second = (
        toolchain.library("module_caller.c", toolchain.mock(versioned, copy), name=f"lib{copy}.so")
        for copy in (1, 2)
    )
    result = tap.unchanged(opener, first, *between, second, *between, first)
    assert result.stdout == FIRST_COPY + SECOND_COPY + FIRST_COPY
    assert_saw_all(tap, {name: 3 for name in ONE_RUN})


@either_mock
@either_binding
@pytest.mark.parametrize("scope", ["local", "deep"])
def test_a_global_runtime_wins_unless_a_module_binds_deeply(
    tap, toolchain, opener, versioned, binding, scope
):
    module = toolchain.library("module_caller.c", toolchain.mock(versioned, copy=2))
    result = tap.unchanged(opener, "global", toolchain.mock(versioned), scope, *binding, module)
    assert result.stdout == (SECOND_COPY if scope == "deep" else FIRST_COPY)
    assert_saw_all(tap, ONE_RUN)


@pytest.mark.parametrize("versioned, version", [(True, "-"), (False, "-"), (True, "OPENCL_1.0")])
def test_lookups_by_name_keep_two_runtimes_apart(tap, toolchain, versioned, version):
    mocks = [toolchain.mock(versioned, copy) for copy in (1, 2)]
    result = tap.unchanged(toolchain.compile("lookup_by_name.c"), version, *mocks)
    assert result.stdout == "copy 1, stable 1\ncopy 2, stable 1\n"
    assert_saw_all(tap, {"clGetPlatformInfo": 2})


@pytest.mark.parametrize("level", ["calls", "off"])
@pytest.mark.parametrize("runtime", ["versioned", "unversioned", "none"])
@pytest.mark.parametrize("place", ["program", "library", "module"])
def test_probes_get_the_same_answers(tap, toolchain, opener, place, runtime, level):
    mock = [] if runtime == "none" else [toolchain.mock(runtime == "versioned")]
    library = toolchain.library("module_prober.c", "-Wl,--no-as-needed", *mock)
    if place == "program":
        words = [linked(toolchain, "module_prober.c", *mock)]
    elif place == "library":
        words = [toolchain.compile("module_main.c", library)]
    else:
        words = [opener, library]
    output = tap.unchanged(*words, env={"ACCELTAP_LEVEL": level}).stdout
    assert output.startswith(f"weak: {len(mock)} 0\n")
    calls = output.count("called") if level == "calls" else 0
    assert [trace.counts for trace in tap.traces()] == ([{"clFlush": calls}] if calls else [])


@pytest.mark.parametrize("place", ["program", "module"])
def test_a_call_leaves_a_pending_dlerror(tap, toolchain, opener, place):
    source, mock = "module_pending_error.c", toolchain.mock()
    if place == "program":
        result = tap.unchanged(linked(toolchain, source, mock))
    else:
        result = tap.unchanged(opener, toolchain.library(source, mock))
    assert result.stdout.startswith("libmissing.so: ")
    assert tap.trace().profile["calls"] == 5


@either_mock
@pytest.mark.parametrize("order", ["{other}:{ours}", "{ours}:{other}"])
def test_another_preload_still_wraps_and_the_call_counts_once(tap, toolchain, versioned, order):
    host = linked(toolchain, "module_caller.c", toolchain.mock(versioned))
    preloads = order.format(other=toolchain.library("flush_wrapper.c"), ours=tap.library)
    result = tap.preloaded(host, env={"LD_PRELOAD": preloads})
    assert (result.returncode, result.stdout, result.stderr) == (0, f"wrapped\n{FIRST_COPY}", "")
    assert_saw_all(tap, ONE_RUN)


@pytest.mark.parametrize("place", ["program", "module"])
def test_a_loader_gets_its_vendors_own_functions(tap, toolchain, opener, place):
    script = toolchain.folder / "loader.map"
    script.write_text((MOCKS / "opencl.map").read_text().splitlines()[0])
    flag = f"-Wl,--version-script={script}"
    loader = toolchain.library("vendor_loader.c", flag, name="libOpenCL.so.1")
    if place == "program":
        words = [linked(toolchain, "module_caller.c", loader)]
    else:
        words = [opener, toolchain.library("module_caller.c", loader)]
    result = tap.unchanged(*words, env={"VENDOR": toolchain.mock(versioned=False, copy=2)})
    assert result.stdout == SECOND_COPY
    assert_saw_all(tap, ONE_RUN)


def test_extension_pointers_forward_every_argument_and_null_stays_null(tap, toolchain):
    result = tap.unchanged(toolchain.host("extension_pointers.c"))
    assert result.stdout == "unknown 0\nknown but absent 0\nstable 1\n825.75\n"
    assert_saw_all(tap, {"clGetExtensionFunctionAddressForPlatform": 5, "clWeighMOCK": 1})
    last = tap.trace().calls[-1]
    assert (last["api"], last["function"], last["status"]) == ("opencl", "clWeighMOCK", "")


@pytest.mark.parametrize("has_runtime", [False, True])
def test_a_process_without_a_call_leaves_nothing(tap, toolchain, opener, has_runtime):
    words = [toolchain.mock()] if has_runtime else []
    assert tap.unchanged(opener, *words, env={"ACCELTAP_OUTPUT": "out"}).returncode == 0
    assert list(tap.folder.iterdir()) == []
