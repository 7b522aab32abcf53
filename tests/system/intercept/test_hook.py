"""ACCELTAP_HOOK times any library's functions, however they are reached, and changes no value."""

import pytest

HOOK = {"ACCELTAP_HOOK": "libany*:lib_*"}

# Of hook_caller.c. Two of the calls to lib_add are the library's own.
COUNTS = {"lib_add": 5, "lib_add_twice": 1, "lib_chosen": 1, "lib_exit": 1, "lib_pointer": 1}
OUTPUT = "sums 3 7 11 16\nothers 42 -1\nvariables 41 constant 43\nequal 1 1\n"

BINDINGS = {
    "lazy": ["-Wl,-z,lazy"],
    "now": ["-Wl,-z,now,-z,relro"],
    "no-plt": ["-fno-plt", "-Wl,-z,now,-z,relro"],
}


@pytest.fixture(scope="module")
def library(toolchain):
    return toolchain.library("hook_library.c", name="libany.so.2")


@pytest.mark.parametrize("position", [["-fPIE", "-pie"], ["-fno-pie", "-no-pie"]], ids=str)
@pytest.mark.parametrize("binding", BINDINGS)
def test_a_linked_library(tap, toolchain, library, binding, position):
    host = toolchain.compile("hook_caller.c", "-DPROGRAM", *BINDINGS[binding], *position, library)
    assert tap.unchanged(host, env=HOOK).stdout == OUTPUT + "found 1 1\n"
    assert tap.trace().counts == COUNTS
    assert tap.trace().profile["unseen"] == []


def test_a_row_names_the_library_and_nests_its_calls_to_itself(tap, toolchain, library):
    tap.unchanged(toolchain.compile("hook_caller.c", "-DPROGRAM", library), env=HOOK)
    calls = tap.trace().calls
    assert [(row["function"], row["depth"]) for row in calls[2:6]] == [
        ("lib_add", "0"),
        ("lib_add_twice", "0"),
        ("lib_add", "1"),
        ("lib_add", "1"),
    ]
    columns = ("api", "category", "status", "bytes", "device", "stream")
    assert {tuple(row[name] for name in columns) for row in calls} == {
        ("libany", "other", "", "", "", "")
    }


@pytest.mark.parametrize("how", ["local", "global", "deep", "now", "deep now"])
@pytest.mark.parametrize("binding", BINDINGS)
def test_a_library_that_a_plugin_brings_along(tap, toolchain, library, binding, how):
    plugin = toolchain.library("hook_caller.c", *BINDINGS[binding], library)
    opener = toolchain.compile("module_opener.c")
    assert tap.unchanged(opener, *how.split(), plugin, env=HOOK).stdout == OUTPUT
    assert tap.trace().counts == COUNTS


def test_a_library_that_is_closed_and_opened_again(tap, toolchain, library):
    plugin = toolchain.library("hook_caller.c", library)
    opener = toolchain.compile("module_opener.c")
    assert tap.unchanged(opener, plugin, "close", plugin, env=HOOK).stdout == 2 * OUTPUT
    assert tap.trace().counts == {name: 2 * count for name, count in COUNTS.items()}


def test_dlsym_wraps_functions_and_leaves_variables(tap, toolchain, library):
    result = tap.unchanged(toolchain.compile("hook_opener.c"), library, "now", "lookup", env=HOOK)
    assert result.stdout.startswith("3 42 1\n41 constant 43\n1 ")
    assert tap.trace().counts == {"lib_add": 1, "lib_chosen": 1, "lib_pointer": 1}


@pytest.mark.parametrize("mode", ["lazy", "now"])
@pytest.mark.parametrize("then", [[], ["close"]], ids=["kept", "closed"])
def test_calls_of_a_plugins_constructor(tap, toolchain, library, mode, then):
    plugin = toolchain.library("hook_caller.c", "-DCALL_EARLY", library)
    tap.unchanged(toolchain.compile("hook_opener.c"), plugin, mode, *then, env=HOOK)
    assert (tap.trace().counts, tap.trace().profile["unseen"]) == (COUNTS, [])


@pytest.fixture
def unannounced(toolchain):
    """Objects without the C start files, whose constructors run before we can know of them."""
    library = toolchain.library("hook_library.c", "-nostartfiles", name="libany.so.2")
    return toolchain.library("hook_caller.c", "-DCALL_EARLY", "-nostartfiles", library)


@pytest.mark.parametrize("mode", ["lazy", "now"])
def test_calls_before_a_plugin_is_noticed_are_listed_as_unseen(tap, toolchain, unannounced, mode):
    env = {"ACCELTAP_HOOK": "libany*:lib_*,libc:getsid"}
    tap.unchanged(toolchain.compile("hook_opener.c"), unannounced, mode, "getsid", env=env)
    assert tap.trace().counts == {"getsid": 1}
    assert any("calls that libhook_caller.so" in line for line in tap.trace().profile["unseen"])


@pytest.mark.parametrize("mode", ["lazy", "now"])
@pytest.mark.parametrize("then", [[], ["close"]], ids=["kept", "closed"])
def test_without_a_trace_unseen_calls_are_a_warning(tap, toolchain, unannounced, mode, then):
    result = tap.preloaded(toolchain.compile("hook_opener.c"), unannounced, mode, *then, env=HOOK)
    assert (result.returncode, result.stdout, tap.traces()) == (0, OUTPUT, [])
    assert "calls that libhook_caller.so" in result.stderr
    assert "matched nothing" not in result.stderr


@pytest.mark.parametrize("level", ["calls", "totals"])
def test_every_kind_of_argument_and_result_is_intact(tap, toolchain, library, level):
    rounds = 40000  # more than a ring holds, so that each function meets a spill
    host = toolchain.compile("hook_values.c", library)
    env = {**HOOK, "ACCELTAP_LEVEL": level, "ACCELTAP_CSV": "off"}
    result = tap.unchanged(host, rounds, env=env)
    cases = len(result.stdout.splitlines())
    assert result.returncode == 0 and cases >= 10
    assert list(tap.trace().counts.values()) == cases * [rounds + 1]


def test_level_off_hooks_nothing(tap, toolchain, library):
    host = toolchain.compile("hook_caller.c", "-DPROGRAM", library)
    tap.unchanged(host, env={**HOOK, "ACCELTAP_LEVEL": "off"})
    assert tap.traces() == []


def test_a_runtime_that_is_also_hooked_is_counted_once(tap, toolchain):
    host = toolchain.host("module_main.c", toolchain.library("module_caller.c", toolchain.mock()))
    tap.unchanged(host, env={"ACCELTAP_HOOK": "libOpenCL*:cl*"})
    assert [(row["api"], row["function"]) for row in tap.trace().calls] == [
        ("opencl", "clGetPlatformInfo"),
        ("opencl", "clFlush"),
        ("opencl", "clFinish"),
    ]


def test_a_global_library_still_overrides_a_needed_one(tap, toolchain):
    first, second = (
        toolchain.library("hook_rivals.c", f"-DANSWER={n}", name=f"librival{n}.so") for n in (1, 2)
    )
    module = toolchain.library("hook_rivals.c", "-Wl,-z,lazy", second)
    words = toolchain.compile("module_opener.c"), "global", first, "local", module
    assert tap.preloaded(*words, env={"ACCELTAP_HOOK": "librival*:rival"}).stdout == "1\n"
