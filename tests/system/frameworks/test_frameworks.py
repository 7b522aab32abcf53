"""Real PyTorch, JAX and llama.cpp on the simulated GPU, against that GPU's own log."""

import json

import pytest

import frameworks
import scores
from harness import ROOT, read_csv
from simulated import COMPLAINT
from simulated_gpu import work_in_log, work_in_trace
from twins import TWINS

pytestmark = [pytest.mark.full, pytest.mark.native]

GPU = ROOT / "tests/gpu"
LOOPS = [name + suffix for name in TWINS for suffix in ("", "_fixed")]


def run(tap, framework, words, options=None):
    """Returns the loop's JSON and the device's log. Without options, acceltap is left out."""
    python, variables = getattr(frameworks, framework)()
    prefix = [] if options is None else [tap.command, "run", "-o", "out", *options, "--"]
    env = {**variables, "SIMULATED_GPU_LOG": tap.folder / "log.csv"}
    result = tap.bare(*prefix, python, "-B", *words, env=env, timeout=600)
    assert result.returncode == 0 and COMPLAINT not in result.stderr, result.stderr
    return json.loads(result.stdout), read_csv(tap.folder / "log.csv")


def run_loop(tap, name, steps, options=None, size="medium"):
    words = [GPU / "twin_loop.py", name, size, "--steps", steps]
    return run(tap, TWINS[name.removesuffix("_fixed")].framework, words, options)


def view(tap, by):
    return scores.view(tap.command, tap.folder / "out", by)


def main_trace(tap):
    return max(tap.traces(), key=lambda trace: trace.profile["calls"])


def assert_all_is_recorded(tap, log):
    trace = main_trace(tap)
    assert work_in_trace(trace) == work_in_log(log)
    assert (trace.profile["dropped"], trace.profile["unseen"]) == (0, [])
    assert len(trace.device) == work_in_log(log).total()


@pytest.mark.parametrize("name", LOOPS)
def test_the_device_does_the_same_work_and_all_is_recorded(tap, name):
    if "compiled" in name:
        run_loop(tap, name, 1)  # only a first run tunes its kernels
    _, bare = run_loop(tap, name, 20)
    truth, tapped = run_loop(tap, name, 20, ["--device-time"])
    assert sum(row["kind"] == "kernel" for row in bare) > 100
    assert sorted(row["name"] for row in tapped) == sorted(row["name"] for row in bare)
    assert_all_is_recorded(tap, tapped)
    assert scores.steps_fit(len(view(tap, "step")), truth)


@pytest.mark.parametrize(
    "name", ["training", "large_training", "loader", "distributed", "compiled", "triton", "jax"]
)
def test_all_is_recorded_of_the_real_gpus_other_workloads(tap, name):
    framework = "jax" if name == "jax" else "pytorch"
    _, log = run(tap, framework, [GPU / "loop.py", name], ["--device-time"])
    assert_all_is_recorded(tap, log)


@pytest.mark.parametrize("options", [[], ["--device-time"]], ids=["plain", "timed"])
@pytest.mark.parametrize(
    "name", ["small_model", "logged_loss", "slow_loader", "slow_workers", "slow_scheduler"]
)
def test_a_large_waste_is_the_first_finding(tap, name, options):
    run_loop(tap, name, 100, options, size="small" if name == "small_model" else "large")
    findings = scores.findings_of(tap.command, tap.folder / "out")
    assert findings[0]["rule"] == TWINS[name].rule
    assert "repeated-build" not in [finding["rule"] for finding in findings]


def test_a_range_around_backward_has_the_autograd_threads_kernels(tap):
    """A step has four products on the way forward, and seven of the same size on the way back."""
    run_loop(tap, "large_model", 20, ["--device-time"], size="large")
    device_ns = {row["name"]: row["device_ns"] for row in view(tap, "range")}
    assert device_ns["backward"] == pytest.approx(7 / 4 * device_ns["forward"], rel=0.25)
