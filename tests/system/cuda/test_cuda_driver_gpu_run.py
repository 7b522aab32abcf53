"""tests/gpu/run reaches the right verdicts, here on stand-ins over the mock driver."""

import sys

import pytest

import cuda_driver
import sdk
from harness import MOCKS, ROOT, host_source

pytestmark = pytest.mark.native

RUN = [sys.executable, ROOT / "tests/gpu/run"]


@pytest.fixture
def build(tap):
    """A build folder that has the library, the command and nothing else."""
    (tap.folder / "lib").symlink_to(tap.library.parent)
    (tap.folder / "bin").symlink_to(tap.command.parent)
    return tap.folder


@pytest.fixture
def run(tap, toolchain, build):
    stand_in = f"#!{sys.executable}\n" + host_source("cuda_driver_stand_in.py").read_text()
    (build / "gpu").mkdir()
    for name in ("static", "shared", "torch.py"):
        (build / "gpu" / name).write_text(stand_in)
        (build / "gpu" / name).chmod(0o755)
    (build / "gpu/cupy.py").write_text("raise ModuleNotFoundError('no CuPy')")
    paths = {"LD_LIBRARY_PATH": cuda_driver.mock(toolchain).parent, "PYTHONPATH": build / "gpu"}

    def run(*checks, **variables):
        result = tap.bare(*RUN, "--build", build, *checks, env={**paths, **variables})
        return result.returncode, [line.split(";")[0] for line in result.stdout.splitlines()]

    return run


def test_it_skips_aloud_without_a_gpu(tap):
    result = tap.bare(*RUN, env={"CUDA_VISIBLE_DEVICES": ""})
    assert result.returncode == 0
    assert result.stdout.startswith("SKIPPED everything: no usable NVIDIA GPU")


def test_right_counts_pass_and_a_missing_framework_is_named(run):
    assert run("nvcc_static", "nvcc_shared", "nvcc_graph", "pytorch", "pytorch_graph", "cupy") == (
        0,
        [
            "ok      nvcc_static: 1001 launches",
            "ok      nvcc_shared: 1001 launches",
            "ok      nvcc_graph: 1001 launches",
            "ok      pytorch: 2001 launches",
            "ok      pytorch_graph: 1001 launches",
            "SKIPPED cupy: no CuPy",
            "5 passed, 0 failed, 1 skipped",
        ],
    )


@pytest.mark.parametrize("check", ["nvcc_static", "pytorch"])
@pytest.mark.parametrize("fault, words", [("result", "the result with"), ("launch", "launches")])
def test_a_changed_result_or_a_missed_launch_fails(run, check, fault, words):
    status, output = run(check, FAULT=fault)
    assert status == 1
    assert output[0].startswith(f"FAILED  {check}: {words}")


def test_the_right_selection_passes_and_one_launch_too_many_fails(run):
    assert run("paused_start", "graph_model")[1] == [
        "ok      paused_start: 100 launches",
        "ok      graph_model: 1000 launches",
        "2 passed, 0 failed, 0 skipped",
    ]
    status, output = run("paused_start", FAULT="launch")
    assert status == 1
    assert output[0].startswith("FAILED  paused_start: the calls that were selected")


@pytest.fixture
def run_timed(tap, toolchain, build):
    """Over the simulated device and a mock NVML that knows it by its UUID."""
    (build / "gpu").mkdir()
    stand_in = host_source("cuda_timed_stand_in.py").read_text()
    (build / "gpu/static").write_text(f"#!{sys.executable}\n{stand_in}")
    (build / "gpu/static").chmod(0o755)
    (build / "nvml/0").mkdir(parents=True)
    (build / "nvml/0/bus").write_text("0000:c1:0a.3")
    (build / "nvml/0/uuid").write_text("GPU-" + "-".join("a0" * n for n in (4, 2, 2, 2, 6)))
    (build / "log").touch()
    driver = toolchain.library(MOCKS / "timed_device.c", "-DCUDA", name="libcuda.so.1")
    nvml = toolchain.library(MOCKS / "nvml.c", name="libnvidia-ml.so.1")
    env = {"LD_LIBRARY_PATH": f"{driver.parent}:{nvml.parent}", "MOCK_SYSFS": build}

    def run(*checks, clock=1500, **variables):
        (build / "nvml/0/clock").write_text(str(clock or ""))
        result = tap.bare(*RUN, "--build", build, *checks, env={**env, **variables})
        return result.returncode, [line.split(";")[0] for line in result.stdout.splitlines()]

    return run


def test_right_device_times_and_samples_pass(run_timed):
    assert run_timed("times_launches", "times_graph", "times_kernels") == (
        0,
        [
            "ok      times_launches: 1 launches",
            "ok      times_graph: 2 launches",
            "ok      times_kernels: 4 launches",
            "3 passed, 0 failed, 0 skipped",
        ],
    )


@pytest.mark.parametrize(
    "fault, words",
    [
        ({"FAULT": "time"}, "a kernel's time"),
        ({"FAULT": "unwaited"}, "operations without a device time: 1"),
        ({"clock": None}, "clock frequencies from NVML: []"),
    ],
)
def test_a_wrong_or_missing_time_or_sample_fails(run_timed, fault, words):
    status, output = run_timed("times_kernels", **fault)
    assert status == 1
    assert output[0].startswith(f"FAILED  times_kernels: {words}")


@pytest.mark.full
def test_prepared_programs_start_and_a_program_that_fails_is_reported(tap, toolchain, build):
    sdk.cuda_toolkit()
    assert tap.bare(*RUN, "--build", build, "--prepare").returncode == 0
    env = {"LD_LIBRARY_PATH": cuda_driver.mock(toolchain).parent}
    result = tap.bare(*RUN, "--build", build, "nvcc_static", "nvcc_shared", env=env)
    assert result.returncode == 1
    assert result.stdout.count("status 1 without acceltap: operation not supported") == 2
