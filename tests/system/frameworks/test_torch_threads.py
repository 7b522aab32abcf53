"""What the ranges of real PyTorch's threads get, against the simulated GPU's own log."""

import json

import pytest

import frameworks
from harness import host_source, read_csv

pytestmark = [pytest.mark.full, pytest.mark.native]


def run(tap, loop):
    python, variables = frameworks.pytorch()
    env = {**variables, "SIMULATED_GPU_LOG": tap.folder / "log.csv", "SIMULATED_GPUS": 2}
    script = host_source("torch_threads.py")
    result = tap.acceltap("run", "-o", "out", "--", python, "-B", script, loop, env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def launches_in(tap, name):
    budget = f"launch.calls@{name}=0"
    result = tap.acceltap("check", "out", "--format", "csv", "-o", "check.csv", "--max", budget)
    assert result.returncode == 1, result.stderr
    return int(read_csv(tap.folder / "check.csv")[0]["measured"])


@pytest.mark.parametrize("loop", ["train", "in_a_thread", "two_devices", "beside_a_loader"])
def test_a_range_around_backward_gets_the_kernels_of_its_time(tap, loop):
    passes = run(tap, loop)
    log = read_csv(tap.folder / "log.csv")
    times = [int(row["submitted_ns"]) for row in log if row["kind"] == "kernel"]
    kernels = sum(start <= time <= end for time in times for start, end in passes)
    assert launches_in(tap, "backward") == kernels > 10 * len(passes) > 0


def test_a_servers_workers_on_one_stream_keep_their_own_kernels(tap):
    run(tap, "server")
    assert [launches_in(tap, f"request {kernels}") for kernels in (5, 9)] == [200, 360]
