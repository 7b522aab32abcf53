"""The frameworks' call patterns, in C on the simulated GPU, against that GPU's own log."""

import json
from collections import Counter

import pytest

import simulated_gpu
from harness import read_csv

pytestmark = pytest.mark.native

# With the kernels of a step.
PATTERNS = {
    "small_model": 26,
    "large_model": 26,
    "logged_loss": 26,
    "inference": 13,
    "slow_loader": 26,
    "slow_scheduler": 64,
}


@pytest.mark.parametrize("suffix", ["", "_fixed"])
@pytest.mark.parametrize("name", PATTERNS)
def test_each_operation_is_recorded_and_timed(tap, toolchain, monkeypatch, name, suffix):
    monkeypatch.setenv("SIMULATED_GPU_LOG", "log.csv")
    truth = simulated_gpu.record_pattern(tap, toolchain, name + suffix, "--device-time", steps=15)
    log, trace = read_csv(tap.folder / "log.csv"), tap.trace()
    kinds = Counter(row["kind"] for row in log)
    assert kinds["kernel"] == PATTERNS[name] * (truth["steps"] + truth["warm_up_steps"])
    assert simulated_gpu.work_in_trace(trace) == simulated_gpu.work_in_log(log)
    assert len(trace.device) == simulated_gpu.work_in_log(log).total()
    true_ns = sum(int(row["end_ns"]) - int(row["start_ns"]) for row in log)
    assert sum(int(span["duration_ns"]) for span in trace.device) >= true_ns


@pytest.mark.parametrize("options", [[], ["--device-time"]])
@pytest.mark.parametrize(
    "name, rule",
    [("small_model", "launch-bound"), ("logged_loss", "read-back")]
    + [("slow_loader", "device-idle"), ("slow_scheduler", "device-idle")],
)
def test_the_waste_is_found(tap, toolchain, name, rule, options):
    truth = simulated_gpu.record_pattern(tap, toolchain, name, *options)
    summary = json.loads(tap.acceltap("report", "--format", "json", name).stdout)
    assert rule in [finding["rule"] for finding in summary["findings"]]
    assert summary["replay_error_ns"] <= truth["loop_ns"] / 100
