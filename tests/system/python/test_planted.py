"""Mistakes that are planted in programs of real libraries lead to their lines, with no option."""

import json
import os
import signal
import time
from collections import Counter

import pytest

import frameworks
import pythons
import scores
import sdk
from harness import host_source, read_csv
from pythons import line_of

pytestmark = pytest.mark.native

PYOPENCL, TORCH, JAX = "planted_pyopencl.py", "planted_torch.py", "planted_jax.py"
MIB = 1 << 20


def run(tap, script, mistake, *options, status=0, **variables):
    python, env = pythons.python("debian"), {}
    if script == PYOPENCL:
        pytest.importorskip("pyopencl")
    else:
        python, env = frameworks.pytorch() if script == TORCH else frameworks.jax()
    env = {**env, "XLA_PYTHON_CLIENT_PREALLOCATE": "false", **variables}
    words = [python, "-B", host_source(script), mistake]
    result = tap.acceltap("run", "-o", "out", *options, "--", *words, env=env, timeout=600)
    assert result.returncode == status, result.stderr
    return result


def view(tap, by):
    return scores.view(tap.command, tap.folder / "out", by)


def finding(tap, rule):
    (found,) = [row for row in view(tap, "finding") if row["rule"] == rule]
    return found


def place(script, word):
    return f"{script}:{line_of(script, word)}"


def place_of(row):
    return f"{os.path.basename(row['file'] or '')}:{row['line']}"


def most_idle(tap, phase="steady"):
    return next(row for row in view(tap, "idle") if row["phase"] == phase)


def test_pyopencl_s_small_copies(tap):
    summary = run(tap, PYOPENCL, "copies").stderr
    assert place(PYOPENCL, "copies") in summary
    (reads,) = [row for row in view(tap, "caller") if row["function"] == "clEnqueueReadBuffer"]
    assert (place_of(reads), reads["calls"]) == (place(PYOPENCL, "copies"), 60 * 256)


def test_pyopencl_s_leak_that_python_frees_at_exit(tap):
    run(tap, PYOPENCL, "leak")
    assert finding(tap, "leak")["where"] == place(PYOPENCL, "leak")
    held = [(place_of(row), row["peak_bytes"], row["allocations"]) for row in view(tap, "memory")]
    assert held == [(place(PYOPENCL, "leak"), 60 * MIB, 60), (place(PYOPENCL, "field"), MIB, 1)]


def test_pyopencl_s_slow_start_and_slow_loader(tap):
    run(tap, PYOPENCL, "loader")
    waiting = f"{place(PYOPENCL, 'loader')} waits in Queue.get"
    assert waiting in finding(tap, "device-idle")["evidence"]
    idle = most_idle(tap)
    assert f"{place_of(idle)} {idle['activity']}" == waiting
    starting = [place_of(row) for row in view(tap, "idle") if row["phase"] == "start-up"]
    assert place(PYOPENCL, "start") in starting


def test_where_the_process_may_not_be_read_a_gap_has_the_lines_on_both_sides(tap):
    pytest.importorskip("pyopencl")
    closed = "import ctypes, runpy, sys; ctypes.CDLL(None).prctl(4, 0); del sys.argv[0]; "
    closed += "runpy.run_path(sys.argv[0])"  # 4 is PR_SET_DUMPABLE
    without_right = ["setpriv", "--bounding-set", "-sys_ptrace"] * (os.geteuid() == 0)
    words = [pythons.python("debian"), "-c", closed, host_source(PYOPENCL), "loader"]
    result = tap.bare(*without_right, tap.command, "run", "-o", "out", "--", *words)
    assert result.returncode == 0, result.stderr
    sides = f"after {place(PYOPENCL, 'finish')}, before {place(PYOPENCL, 'fill')}"
    assert most_idle(tap)["caller"] == sides


def test_a_job_that_hangs_in_no_call_has_its_line_after_all_is_killed(tap):
    pytest.importorskip("pyopencl")
    words = ["run", "-o", "out", "--", pythons.python("debian"), host_source(PYOPENCL), "hang"]
    said = f"{place(PYOPENCL, 'hang')} waits in Event.wait"
    with tap.start(tap.command, *words, preload=False, start_new_session=True) as job:
        try:
            job.stdout.readline()
            end = time.monotonic() + 60
            while said not in tap.acceltap("report", "out").stdout and time.monotonic() < end:
                time.sleep(0.2)
        finally:
            os.killpg(job.pid, signal.SIGKILL)
    assert said in tap.acceltap("report", "out").stdout


@pytest.mark.full
def test_pytorch_s_read_back_and_every_kernel_s_line(tap):
    run(tap, TORCH, "read-back", "--device-time")
    assert finding(tap, "read-back")["where"] == place(TORCH, "read-back")
    assert place_of(most_idle(tap)) == place(TORCH, "augment")
    launches = Counter()
    for row in view(tap, "caller"):
        launches[place_of(row)] += row["calls"] * ("Launch" in row["function"])
    in_loop = {place(TORCH, word) for word in ("forward", "loss", "backward", "step")}
    assert {each for each, count in launches.items() if count >= 80} == in_loop
    assert not launches[":None"] and launches[place(TORCH, "backward")] >= 80 * 8


@pytest.mark.full
def test_pytorch_s_compiled_kernels_have_the_user_s_line(tap):
    run(tap, TORCH, "compiled")
    in_loop = {place_of(row) for row in view(tap, "caller") if row["calls"] >= 80 and row["line"]}
    assert in_loop == {place(TORCH, word) for word in ("forward", "loss", "backward", "step")}


@pytest.mark.full
@pytest.mark.parametrize("options", [[], ["--device-time"]], ids=["plain", "timed"])
def test_pytorch_s_slow_loader(tap, options):
    run(tap, TORCH, "loader", *options)
    found = finding(tap, "device-idle")
    assert found["where"] == place(TORCH, "loader") == place_of(most_idle(tap))
    assert "waits in _BaseDataLoaderIter.__next__" in found["evidence"]


@pytest.mark.full
def test_pytorch_s_leak_is_growth_of_its_pool_and_the_peak_is_its_own_count(tap):
    reserved = json.loads(run(tap, TORCH, "leak").stdout)["reserved"]
    found = finding(tap, "leak")
    assert found["where"] == place(TORCH, "leak") and "PyTorch's pool" in found["evidence"]
    holders = view(tap, "memory")
    assert place_of(holders[0]) == place(TORCH, "leak")
    assert sum(row["peak_bytes"] for row in holders if "c10" in row["library"]) == reserved


@pytest.mark.full
def test_pytorch_s_failed_allocation(tap):
    result = run(tap, TORCH, "too-large", status=1)
    assert f"failed at {place(TORCH, 'too-large')}" in result.stderr
    held = sum(row["at_failure_bytes"] for row in view(tap, "memory"))
    assert 64 * MIB <= held <= json.loads(result.stdout)["reserved"]


@pytest.mark.full
def test_pytorch_s_operators_have_the_launches_that_its_own_profiler_puts_in_them(tap):
    """That counts the operators, and the simulator's log has their times."""
    log = tap.folder / "log.csv"
    options = ["--level", "stacks", "--device-time"]
    result = run(tap, TORCH, "profiled", *options, SIMULATED_GPU_LOG=log)
    runs = json.loads(result.stdout)["operators"]
    ours = {row["name"]: row for row in view(tap, "operator")}
    for name in ("aten::addmm", "aten::mm"):  # a launch each, and a few allocations
        assert 80 <= runs[name] <= ours[name]["calls"] <= runs[name] + 10
    assert ours["AddmmBackward0"]["calls"] >= runs["aten::mm"] > runs["AddmmBackward0"]
    products = [row for row in read_csv(log) if "gemm" in row["name"]]
    true_ns = sum(int(row["end_ns"]) - int(row["start_ns"]) for row in products)
    found_ns = ours["aten::addmm"]["device_ns"] + ours["aten::mm"]["device_ns"]
    assert found_ns == pytest.approx(true_ns, rel=0.03)


@pytest.mark.full
def test_jax_s_read_back(tap):
    run(tap, JAX, "read-back")
    assert finding(tap, "read-back")["where"] == place(JAX, "read-back")


@pytest.mark.full
def test_jax_s_leak(tap):
    run(tap, JAX, "leak")
    found = finding(tap, "leak")
    assert found["where"] == place(JAX, "leak") and "XLA's pool" in found["evidence"]


@pytest.mark.full
def test_jax_s_slow_loader(tap):
    run(tap, JAX, "loader", "--device-time")
    assert finding(tap, "device-idle")["where"] == place(JAX, "loader") == place_of(most_idle(tap))


@pytest.mark.full
def test_openmm_s_read_back(tap):
    python = sdk.conda("openmm=8.6.1", "python=3.13", with_dependencies=True) / "bin/python"
    words = ["run", "--device-time", "-o", "out", python, host_source("openmm_loop.py"), 64, 500]
    env = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
    assert tap.acceltap(*words, "each", env=env, timeout=900).returncode == 0
    assert place("openmm_loop.py", "read-back") in finding(tap, "read-back")["where"]
