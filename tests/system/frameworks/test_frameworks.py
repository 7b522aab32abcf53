"""Real PyTorch, JAX and llama.cpp on the simulated GPU, against that GPU's own log."""

import json

import pytest

import frameworks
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


def run_loop(tap, name, steps, options=None):
    words = [GPU / "twin_loop.py", name, "medium", "--steps", steps]
    return run(tap, TWINS[name.removesuffix("_fixed")].framework, words, options)


def main_trace(tap):
    return max(tap.traces(), key=lambda trace: trace.profile["calls"])


def assert_all_is_recorded(tap, log):
    trace = main_trace(tap)
    assert work_in_trace(trace) == work_in_log(log)
    assert (trace.profile["dropped"], trace.profile["unseen"]) == (0, [])
    assert len(trace.device) == work_in_log(log).total()


@pytest.mark.parametrize("name", LOOPS)
def test_the_device_does_the_same_work_and_all_is_recorded(tap, name):
    _, bare = run_loop(tap, name, 20)
    _, tapped = run_loop(tap, name, 20, ["--device-time"])
    assert sum(row["kind"] == "kernel" for row in bare) > 100
    assert sorted(row["name"] for row in tapped) == sorted(row["name"] for row in bare)
    assert_all_is_recorded(tap, tapped)


@pytest.mark.parametrize(
    "name", ["training", "large_training", "loader", "distributed", "compiled", "triton", "jax"]
)
def test_all_is_recorded_of_the_real_gpus_other_workloads(tap, name):
    framework = "jax" if name == "jax" else "pytorch"
    _, log = run(tap, framework, [GPU / "loop.py", name], ["--device-time"])
    assert_all_is_recorded(tap, log)
