"""Programs built with the real NVTX headers find acceltap as their tool."""

import ctypes.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sdk
from annotating import columns, lies_within, names, ranges, with_nvtx

LEVELS = "0 1 2 2 1 0 | 0 0 0 0 0 -1 0 0 0 1 | no error\n"
VARIABLE = "NVTX_INJECTION64_PATH"


@pytest.fixture
def program(toolchain):
    return with_nvtx(toolchain, "nvtx_calls.c")


def test_every_form(tap, program):
    assert tap.preloaded(program).stdout == LEVELS
    trace = tap.trace()
    assert columns(trace, "name", "kind", "domain") == [
        *((name, "mark", "") for name in ("mark A", "mark W é€\U0001f600\ufffd", "mark Ex")),
        *((f"push {form}", "range", "") for form in ("A", "W", "Ex")),
        *((f"start {form}", "async", "") for form in ("A", "W", "Ex")),
        ("header", "range", ""),
        ("default", "range", ""),
        ("registered A", "range", "one"),
        ("registered W", "range", "two"),
        ("", "mark", "one"),
        ("start in two", "async", "two"),
        ("with payload", "range", "one"),
    ]
    by_end = sorted(ranges(trace), key=lambda row: int(row["end_ns"]))
    assert [row["name"] for row in by_end[3:13]] == [
        *("push Ex", "push W", "push A", "start A", "start Ex", "start W"),
        *("header", "default", "registered A", "registered W"),
    ]
    assert (trace.profile["unclosed_ranges"], trace.profile["stray_range_ends"]) == (0, 1)


@pytest.mark.parametrize("preload", ["./renamed.so", "renamed.so"])
def test_a_relative_preload_after_chdir(tap, program, preload):
    shutil.copy(tap.library, tap.folder / "renamed.so")
    (tap.folder / "elsewhere").mkdir()
    env = {"LD_PRELOAD": preload, "LD_LIBRARY_PATH": "."}
    assert tap.preloaded(program, "elsewhere", env=env).stdout == LEVELS
    assert len(ranges(tap.trace())) == 16


def test_the_users_tool_goes_first(tap, toolchain, program):
    result = tap.unchanged(program, env={VARIABLE: toolchain.library("nvtx_rival.c")})
    assert result.stdout.startswith("rival -2 ")
    assert names(tap.trace()) == ["header"]


def test_xla_keeps_its_names_for_its_own_profiler_unless_the_tool_is_named(tap, toolchain):
    program = with_nvtx(toolchain, "nvtx_like_xla.c")
    assert tap.unchanged(program, env={"ACCELTAP_OUTPUT": "default"}).stdout == "fusion.1\n"
    assert names(tap.trace("default")) == ["the user's"]
    tap.preloaded(program, env={"ACCELTAP_OUTPUT": "named", VARIABLE: tap.library})
    assert names(tap.trace("named")) == ["the user's", "fusion.1"]


def test_level_off_is_no_tool(tap, program):
    assert tap.unchanged(program, env={"ACCELTAP_LEVEL": "off"}).stdout.startswith("-2 ")
    assert list(tap.folder.iterdir()) == []


def test_getenv_answers_nvtx_alone_and_for_one_name(tap, toolchain):
    assert tap.unchanged(toolchain.compile("getenv_asker.c")).stdout.startswith("unset")
    asker = toolchain.compile("getenv_asker.c", "-DLIKE_NVTX")
    lines = tap.preloaded(asker, env={"OTHER": "x"}).stdout.splitlines()
    assert lines == [str(tap.library), "unset", "unset", "x", "0 1", "set later"]
    assert tap.unchanged(asker, env={VARIABLE: ""}).stdout.startswith("\nunset")
    assert tap.unchanged(asker, env={"ACCELTAP_LEVEL": "off"}).stdout.startswith("unset")
    assert tap.traces() == []


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "source, flags, sign",
    [
        ("getenv_wrapper.c", [], "wrapped"),
        ("getenv_early.c", ["-DALLOCATES"], "malloc saw x"),
        ("getenv_early.c", ["-Wl,-z,now"], "resolver saw nothing"),
    ],
)
def test_getenv_beside_other_preloads(tap, toolchain, source, flags, sign, is_first):
    order = [tap.library, toolchain.library(source, *flags)][:: 1 if is_first else -1]
    env = {"LD_PRELOAD": ":".join(map(str, order)), "OTHER": "x"}
    asker = toolchain.compile("getenv_asker.c", "-DLIKE_NVTX")
    lines = tap.preloaded(asker, env=env).stdout.splitlines()
    assert lines[0] == str(tap.library) and sign in lines


@pytest.mark.native
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_under_a_sanitizer(tap, toolchain, sanitizer):
    program = with_nvtx(toolchain, "nvtx_calls.c", f"-fsanitize={sanitizer}")
    if tap.bare(program).returncode:
        pytest.skip(f"the {sanitizer} sanitizer does not run here")
    result = tap.preloaded(program)
    assert (result.returncode, result.stdout, result.stderr) == (0, LEVELS, "")


@pytest.mark.native
def test_a_shell_passes_on_no_tool(tap):
    script = f'echo "${{{VARIABLE}-unset}}"; env | grep -c NVTX'
    assert tap.unchanged("bash", "-c", script).stdout == "unset\n0\n"


@pytest.mark.native
@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_DEEPBIND"])
def test_a_plugin_in_cpp(tap, toolchain, mode):
    plugin = toolchain.library("nvtx_plugin.cpp", "-idirafter", sdk.nvtx_headers())
    script = f"import ctypes, os; ctypes.CDLL('{plugin}', os.{mode}).plugin_work()"
    assert tap.unchanged(sys.executable, "-c", script).returncode == 0
    assert columns(tap.trace(), "name", "domain") == [("plugin_work", "plugin"), ("scoped", "")]


@pytest.mark.native
def test_the_real_nccl(tap, toolchain):
    library = sdk.installed(sdk.cuda_toolkit() / "lib64/libnccl.so.2", "NCCL")
    assert tap.unchanged(with_nvtx(toolchain, "nccl_real.c", library)).returncode == 0
    found = columns(tap.trace(), "name", "domain", "unclosed")
    assert ("ncclAllReduce", "NCCL", "0") in found and {row[2] for row in found} == {"0"}


@pytest.mark.full
@pytest.mark.native
def test_the_old_library(tap):
    library = sdk.conda("cudatoolkit=11.8.0") / "lib/libnvToolsExt.so.1"
    script = f"""import ctypes; nvtx = ctypes.CDLL('{library}')
print(nvtx.nvtxRangePushA(b'a'), nvtx.nvtxRangePushW('w'), nvtx.nvtxRangePop(),
      nvtx.nvtxRangePop())"""
    assert tap.preloaded(sys.executable, "-c", script).stdout == "0 1 1 0\n"
    assert columns(tap.trace(), "name", "depth") == [("a", "0"), ("w", "1")]


@pytest.mark.full
@pytest.mark.native
def test_pythons_package(tap):
    major, minor = sys.version_info[:2]
    prefix = sdk.conda(f"nvtx=0.2.15=py{major}{minor}*")
    script = """import nvtx
@nvtx.annotate(domain="mine")
def work():
    with nvtx.annotate("inner", color="red", payload=3, category="c"):
        nvtx.mark("é")
started = nvtx.start_range("whole")
work()
nvtx.end_range(started)"""
    env = {"PYTHONPATH": prefix / f"lib/python{major}.{minor}/site-packages"}
    assert tap.unchanged(sys.executable, "-B", "-c", script, env=env).returncode == 0
    assert columns(tap.trace(), "name", "domain", "kind", "unclosed") == [
        ("whole", "", "async", "0"),
        ("work", "mine", "range", "0"),
        ("inner", "", "range", "0"),
        ("é", "", "mark", "0"),
    ]


@pytest.mark.native
def test_a_real_program_is_started_and_stopped_from_outside(tap, toolchain):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists() or not ctypes.util.find_library("OpenCL"):
        pytest.skip("PoCL is not installed")
    program = with_nvtx(toolchain, "nvtx_on_opencl.c", "-lOpenCL")
    with tap.start(program, env={"ACCELTAP_START": "paused"}, stdin=subprocess.PIPE) as process:
        done = 0
        for rounds, command in (3, "start"), (4, "stop"), (5, "start"), (1, "stop"), (2, None):
            print(rounds, file=process.stdin, flush=True)
            done += rounds
            assert process.stdout.readline() == f"{done}\n"
            if command:
                assert str(process.pid) in tap.acceltap(command, ".").stdout
        assert process.communicate() == ("", "") and process.returncode == 0
    trace = tap.trace()
    assert names(trace) == ["job", *(f"round {i}" for i in (4, 5, 6, 7, 13))]
    keys = "function", "bytes", "kernel", "device"
    assert [[call[key] for key in keys] for call in trace.calls] == 5 * [
        ["clEnqueueWriteBuffer", "1024", "", "0"],
        ["clEnqueueNDRangeKernel", "", "increment", "0"],
        ["clEnqueueReadBuffer", "1024", "", "0"],
    ]
    rounds = ranges(trace)[1:]
    assert all(lies_within(call, rounds[i // 3]) for i, call in enumerate(trace.calls))
