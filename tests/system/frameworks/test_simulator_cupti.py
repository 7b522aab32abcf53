"""The simulated CUPTI gives a client what the simulated GPU's own log says."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import frameworks
import simulated_gpu
from harness import read_csv
from simulated import COMPLAINT

END = ["forcing", "dropped 0"]


@pytest.fixture
def client(tap, toolchain):
    cupti = simulated_gpu.simulator_of(toolchain).cupti()
    program = simulated_gpu.host(toolchain, "simulator_cupti.c", cupti)
    variables = {"SIMULATED_GPUS": 2, "SIMULATED_GPU_LOG": tap.folder / "log.csv"}
    return lambda case, **more: tap.bare(program, case, env={**variables, **more})


def with_times(tap, records):
    """Gives each record the times of its row of the log."""
    rows = read_csv(tap.folder / "log.csv")
    assert len(rows) == len(records)
    return [f"{record} {row['start_ns']} {row['end_ns']}" for record, row in zip(records, rows)]


EAGER = ["kernel cuLaunchKernel 0", "fill cuMemsetD8Async 0"]
EAGER += ["copy cuMemcpyHtoDAsync_v2 0", "peer cuMemcpyAsync 0"]


@pytest.mark.parametrize(
    "case, records",
    [
        ("eager", EAGER),
        ("graph", ["kernel cuGraphLaunch 1", "kernel cuGraphLaunch 2"]),
        ("nested", ["kernel cuGraphLaunch 1", "kernel cuGraphLaunch 0"]),
    ],
)
def test_a_record_has_its_call_its_node_and_its_true_times(tap, client, case, records):
    assert client(case).stdout.splitlines() == ["flushed", *with_times(tap, records), *END]


def test_an_unfinished_kernel_holds_its_buffer_back_until_a_flush_is_forced(tap, client):
    lines = client("held").stdout.splitlines()
    _, *done = with_times(tap, [EAGER[0]] * 9)
    forced = ["forcing", "flushed", f"{EAGER[0]} 0 0", *done[:3]]
    assert lines == ["worker", *done[3:7], "flushed", done[7], *forced, "dropped 0"]


def test_records_without_a_buffer_are_counted(client):
    assert client("refused").stdout.splitlines() == ["forcing", "dropped 4"]


def test_subscribing_can_be_made_to_fail(client):
    assert client("eager", SIMULATED_CUPTI_ERROR=999).stderr.endswith("NULL) gave 999\n")


@pytest.mark.native
@pytest.mark.parametrize("cupti", [None, "loaded", "beside"])
def test_cupti_is_where_the_environment_says(tap, toolchain, cupti):
    env = simulated_gpu.environment(toolchain, cupti)
    maps = tap.bare(sys.executable, "-Sc", "print(open('/proc/self/maps').read())", env=env).stdout
    (runtime,) = {Path(word) for word in maps.split() if "libcudart" in word}
    assert ("libcupti" in maps) == (cupti == "loaded")
    assert any(runtime.parent.glob("libcupti*")) == (cupti == "beside")


@pytest.mark.full
@pytest.mark.native
def test_torch_s_profiler_gets_all_that_the_device_ran(tap):
    python, variables = frameworks.pytorch("loaded")
    program, log = Path(__file__).with_name("torch_profiled.py"), tap.folder / "log.csv"
    env = {**variables, "SIMULATED_GPU_LOG": log}
    result = tap.bare(python, "-B", program, "trace.json", env=env)
    assert result.returncode == 0 and COMPLAINT not in result.stderr, result.stderr

    events = json.loads((tap.folder / "trace.json").read_text())["traceEvents"]
    kinds = {"kernel": "kernel", "gpu_memcpy": "copy", "gpu_memset": "fill"}
    calls = {
        event["args"]["correlation"]: event["name"]
        for event in events
        if event.get("cat") in ("cuda_runtime", "cuda_driver")
    }
    work = sorted((e for e in events if e.get("cat") in kinds), key=lambda event: event["ts"])
    rows = sorted(read_csv(log), key=lambda row: int(row["start_ns"]))
    found = {(row["kind"], row["graph_launch"] != "0") for row in rows}
    assert len(found) == 6 and len(work) == len(rows)
    operators = {e["args"]["External id"]: e["name"] for e in events if e.get("cat") == "cpu_op"}
    owners = {operators.get(event["args"].get("External id")) for event in work}
    assert {"aten::mm", "aten::add", "aten::copy_"} <= owners

    # The profiler's clock is the processor's counter, whose rate it estimates.
    names = subprocess.check_output(["c++filt", "-i", *(row["name"] for row in rows)], text=True)
    for event, row, name in zip(work, rows, names.splitlines()):
        start, end = int(row["start_ns"]), int(row["end_ns"])
        assert kinds[event["cat"]] == row["kind"]
        assert row["kind"] == "fill" or name in event["name"]
        assert event["args"].get("bytes", 0) == int(row["bytes"])
        is_replayed = calls[event["args"]["correlation"]] == "cudaGraphLaunch"
        assert is_replayed == (row["graph_launch"] != "0")
        assert event["dur"] * 1000 == pytest.approx(end - start, rel=0.002, abs=3)
        since_first = start - int(rows[0]["start_ns"])
        assert (event["ts"] - work[0]["ts"]) * 1000 == pytest.approx(since_first, rel=0.002, abs=3)
