"""The bounds by which tests/gpu/run judges findings, and its verdict on a driver that fails."""

import subprocess
import sys

import pytest

import simulated_gpu
from harness import ROOT

sys.path.insert(0, str(ROOT / "tests/gpu"))
from scores import faults_of_findings  # noqa: E402


def finding(rule, saving, least=None):
    return {"rule": rule, "saving_ns": saving, "least_saving_ns": least or saving}


@pytest.mark.parametrize(
    "mode, saved, findings, when_fixed, faults",
    [
        ("timed", 400, [finding("mine", 500)], [finding("other", 300)], []),
        ("timed", 400, [finding("mine", 540)], [], ["beyond 1.3x"]),
        ("timed", 400, [finding("mine", 300)], [], ["beyond 1.3x"]),
        ("timed", 400, [finding("mine", 900, 100)], [], ["beyond 1.3x"]),
        ("plain", 400, [finding("mine", 540)], [], []),
        ("plain", 400, [finding("mine", 900)], [], ["beyond 1.5x"]),
        ("plain", 400, [finding("mine", 900, 100)], [], []),
        ("plain", 400, [finding("mine", 200, 100)], [], ["beyond 1.5x"]),
        ("plain", 100, [finding("mine", 900, 500)], [], ["beyond 1.5x"]),
        ("plain", 400, [], [], ["mine is not first"]),
        ("plain", 400, [finding("other", 400), finding("mine", 400)], [], ["mine is not first"]),
        ("plain", 400, [finding("mine", 400)], [finding("mine", 1)], ["mine when fixed"]),
        ("plain", 10, [finding("mine", 40)], [], []),
        ("plain", 10, [finding("other", 60)], [], ["other claims 6%"]),
        ("plain", -10, [], [finding("other", 60)], ["other claims 6%"]),
    ],
)
def test_the_bounds_in_a_loop_of_1000_ns(mode, saved, findings, when_fixed, faults):
    assert list(faults_of_findings("mine", mode, 1000, saved, findings, when_fixed)) == faults


@pytest.mark.native
def test_a_driver_that_fails_is_a_failure(tap, toolchain):
    env = {"LD_LIBRARY_PATH": simulated_gpu.simulator_of(toolchain).folder, "SIMULATED_GPUS": 0}
    result = tap.bare(sys.executable, ROOT / "tests/gpu/run", "small_model", env=env)
    assert result.returncode == 1
    assert result.stderr == "There is no usable NVIDIA GPU: the driver gave error 100\n"


@pytest.mark.native
@pytest.mark.parametrize(
    "body, fault",
    [("abort()", "ended its process with signal 6"), ("pause()", "gave no answer in 2 s")],
)
def test_a_driver_that_crashes_or_hangs_is_named(tap, toolchain, body, fault):
    source = tap.folder / "driver.c"
    source.write_text(f"#include <stdlib.h>\n#include <unistd.h>\nvoid cuInit(void) {{ {body}; }}")
    driver = tap.folder / "libcuda.so.1"
    subprocess.run([*toolchain.cc, "-shared", "-fPIC", "-o", driver, source], check=True)
    script = "import device, runpy; device.TIMEOUT = 2; runpy.run_path(%r, run_name='__main__')"
    env = {"LD_LIBRARY_PATH": tap.folder, "PYTHONPATH": ROOT / "tests/gpu"}
    result = tap.bare(sys.executable, "-B", "-c", script % str(ROOT / "tests/gpu/run"), env=env)
    assert result.returncode == 1
    assert result.stderr == f"There is no usable NVIDIA GPU: the driver {fault}\n"
