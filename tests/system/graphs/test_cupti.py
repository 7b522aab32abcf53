"""Device times from CUPTI, on the simulated GPU, against that GPU's own log."""

import signal

import msgpack
import pytest

import frameworks
import idle_gpu
import sdk
import simulated_gpu
from device import source_of
from harness import host_source, read_csv
from scores import view
from simulated_gpu import assert_spans_are_the_log

pytestmark = pytest.mark.native

GAVE_WAY = "pairs of events (the program's own profiler took CUPTI)"


@pytest.fixture
def run(tap, toolchain):
    def run(case, *options, cupti="beside", status=0, **variables):
        env = simulated_gpu.environment(toolchain, cupti) | {"SIMULATED_GPU_LOG": "log.csv"}
        words = [simulated_gpu.host(toolchain, "traced_cases.c"), case]
        env |= {"ACCELTAP_DEVICE_TIME": "on", **variables}
        result = tap.acceltap("run", "-o", "out", *options, "--", *words, env=env)
        assert result.returncode in (status, -status, 128 + status), result.stderr
        return result

    return run


def source(tap):
    return source_of(tap.command, tap.folder / "out")


def counts(tap):
    rows = view(tap.command, tap.folder / "out", "kernel")
    return {row["name"]: (row["calls"], row["timed"]) for row in rows}


@pytest.mark.parametrize("cupti", ["loaded", "beside"])
@pytest.mark.parametrize("case", ["kinds", "threads", "forked"])
def test_each_span_is_what_the_device_did(tap, run, case, cupti):
    run(case, cupti=cupti)
    trace = max(tap.traces(), key=lambda trace: trace.profile["calls"])
    assert_spans_are_the_log(trace, read_csv(tap.folder / "log.csv"))
    calls = {call["id"]: call for call in trace.calls}
    for span in trace.device:
        call = calls[span["id"]]
        assert int(call["start_ns"]) <= int(span["start_ns"])
        assert all(span[key] == call[key] for key in ("device", "stream", "category", "bytes"))
    assert source(tap) == "CUPTI"


@pytest.mark.parametrize(
    "variables, why",
    [
        ({"ACCELTAP_DEVICE_TIME": " Events"}, ""),
        ({"SIMULATED_CUPTI_ERROR": 999}, " (CUPTI refused with error 999)"),
        ({"SIMULATED_CUPTI_ERROR": 39}, " (another tool has CUPTI)"),
        ({"SIMULATED_CUPTI_VERSION": 140000}, " (CUPTI has the unknown version 140000)"),
    ],
)
def test_events_take_over_and_the_summary_says_why(tap, run, variables, why):
    summary = run("kinds", **variables).stderr
    assert counts(tap) == {"first": (1000, 1000), "second": (3, 3)}
    assert source(tap) == "pairs of events" + why
    assert "too short for events" in summary


def test_a_missing_cupti_is_named_and_long_kernels_need_no_warning(tap, toolchain, run):
    include = f"-I{sdk.cuda_toolkit()}/include"
    empty = toolchain.library("cupti_layouts.c", "-w", include, name="libcupti.so.13")
    path = f"{empty.parent}:{simulated_gpu.environment(toolchain)['LD_LIBRARY_PATH']}"
    summary = run("long_kernels", cupti=None, LD_LIBRARY_PATH=path, CUDA_HOME=tap.folder).stderr
    assert source(tap) == "pairs of events (CUPTI was not found)"
    assert counts(tap) == {"first": (1, 1)} and "too short" not in summary


def test_nvidia_s_own_library_refuses_without_a_device(tap, run):
    sdk.installed(sdk.cuda_toolkit() / "lib64/libcupti.so.13", "the CUDA toolkit")
    run("kinds", cupti=None)
    assert "cuGetExportTable" not in tap.trace().counts
    assert source(tap).startswith("pairs of events (CUPTI refused with error")
    assert counts(tap) == {"first": (1000, 1000), "second": (3, 3)}


@pytest.mark.parametrize(
    "case, wanted", [("profile", GAVE_WAY), ("profile_later", f"CUPTI and {GAVE_WAY}")]
)
def test_the_program_s_own_profiler_gets_what_it_gets_alone(tap, run, case, wanted):
    assert run(case).stdout == "second 2000\nsecond 3000\nsecond 4000\n"
    assert source(tap) == wanted
    assert counts(tap) == {"second": (3, 3)} | ({"first": (8, 8)} if "later" in case else {})


@pytest.mark.parametrize("case, status", [("unfinished", 0), ("killed", signal.SIGKILL)])
def test_the_times_that_the_end_cost_are_counted(tap, run, case, status):
    run(case, status=status)
    assert counts(tap) == {"first": (10, 10), "second": (5, 0)}
    assert tap.trace().profile["device_uncollected"] == 5


def test_a_graph_that_was_captured_in_a_pause_is_known_and_timed_later(tap, run):
    run("paused", "--start", "paused", "--level", "stacks")
    assert counts(tap) == {"first": (10, 10), "second": (2, 2)}
    assert tap.trace().profile["device_uncollected"] == 0
    lines = host_source("traced_cases.c").read_text().splitlines()
    (row,) = (r for r in view(tap.command, tap.folder / "out", "caller") if "(" in r["function"])
    assert row["function"] == "cudaLaunchKernel (replayed)"
    assert row["device_ns"] == pytest.approx(6000, abs=4)
    assert lines[row["line"] - 1].endswith("/* captured */")


def test_work_that_is_overtaken_by_a_whole_ring_of_calls_keeps_its_time(tap, run):
    run("overtaken", "--no-csv")
    assert counts(tap) == {"first": (1, 1), "second": (70000, 70000)}


def test_a_constructor_may_start_a_profiler_while_another_thread_starts_ours(tap, toolchain):
    cupti = simulated_gpu.simulator_of(toolchain).cupti()
    include = f"-I{sdk.cuda_toolkit()}/include"
    plugin = toolchain.library("profiling_plugin.c", include, "-DPLUGIN", cupti)
    host = simulated_gpu.host(toolchain, "profiling_plugin.c", "-rdynamic")
    env = simulated_gpu.environment(toolchain, "beside")
    result = tap.acceltap("run", "--device-time", "-o", "out", "--", host, plugin, env=env)
    assert (result.returncode, result.stdout) == (0, "subscribing gave 0\n")
    assert source(tap) == GAVE_WAY


def test_records_that_were_not_expected_do_not_make_up_for_lost_ones(tap, toolchain):
    program = idle_gpu.loop(toolchain, "-DcuGraphGetNodes=hidden")
    tap.preloaded(program, "nodes", 1500, 1, env={"ACCELTAP_DEVICE_TIME": "on"})
    with open(tap.trace().path / "trace.msgpack", "rb") as file:
        objects = [frame[3] for frame in list(msgpack.Unpacker(file))[1:]]
    assert max(each.get("asked", 0) for each in objects) == 1500
    assert tap.trace().profile["device_operations"] == 1500


def test_diff_does_not_hold_cupti_s_times_against_those_of_events(tap, run):
    run("long_kernels")
    (tap.folder / "out").rename(tap.folder / "traced")
    run("long_kernels", ACCELTAP_DEVICE_TIME="events")
    result = tap.acceltap("diff", "traced", "out", "--format", "csv")
    assert "different sources" in result.stderr and "device_time" not in result.stdout


def headers_of_12():
    return [frameworks.cupti_headers(), frameworks.headers()]


@pytest.mark.parametrize("release", [pytest.param(12, marks=pytest.mark.full), 13])
def test_the_structures_are_those_of_the_headers(tap, toolchain, release):
    folders = headers_of_12() if release == 12 else [sdk.cuda_toolkit() / "include"]
    flags = [f"-I{folder}" for folder in folders]
    assert tap.bare(toolchain.compile("cupti_layouts.c", "-w", *flags)).returncode == 0


@pytest.mark.full
def test_memory_stays_flat_past_thirty_million_records(tap, toolchain):
    def peak_kib(nodes):
        words = [sdk.installed("/usr/bin/time", "time"), "--format=%M", idle_gpu.loop(toolchain)]
        env = {"ACCELTAP_DEVICE_TIME": "on", "ACCELTAP_CSV": "off", "ACCELTAP_OUTPUT": nodes}
        result = tap.preloaded(*words, "nodes", nodes, 1, env=env)
        assert tap.trace(str(nodes)).profile["device_operations"] == nodes
        return int(result.stderr.split()[-1])

    # By then the ring of traced calls has been used all the way round.
    full_kib = peak_kib(35_000_000)
    assert full_kib < 16384 and peak_kib(70_000_000) - full_kib < 1024
