"""acceltap run --metrics writes the monitor's lines for its own processes."""

import os
import signal

import pytest

import monitoring
from harness import TIMEOUT
from monitoring import assert_add_up, end, tell, total

scene = monitoring.scene


def test_a_run_that_is_refused_leaves_the_last_one_s_lines(tap, scene):
    scene.file.write_text("earlier\n")
    assert tap.acceltap("run", "--metrics", scene.file, "--level", "bad", "true").returncode == 2
    assert scene.file.read_text() == "earlier\n"


@pytest.mark.native
@pytest.mark.parametrize("is_killed", [False, True])
def test_run_writes_lines_as_it_goes(tap, scene, is_killed):
    scene.file.write_text("of an earlier run\n")
    run = scene.acceltap("run", "--metrics", scene.file, "--interval", "10ms", scene.program)
    pid = tell(run, "mix 10")
    scene.wait_for(10, kind="Kernel")
    tell(run, "mix 9000")
    if is_killed:
        os.kill(pid, signal.SIGKILL)
    run.communicate(timeout=TIMEOUT)
    assert run.returncode == (-signal.SIGKILL if is_killed else 0)
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.native
def test_the_runs_of_several_ranks_share_one_file(tap, scene):
    words = ["run", "-o", "out", "--metrics", scene.file, "--interval", "10ms", scene.program]
    job = {"SLURM_JOB_ID": 5, "SLURM_STEP_ID": 0, "SLURM_NTASKS": 3}
    runs = [scene.acceltap(*words, env={**job, "SLURM_PROCID": rank}) for rank in range(3)]
    for rank, run in enumerate(runs):
        tell(run, f"launch {rank + 1}")
        scene.wait_for(rank + 1, kind="Kernel", rank=rank)
    for run in runs:
        run.stdin.close()
    assert [run.wait(TIMEOUT) for run in runs] == [0, 0, 0]
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.native
def test_each_run_of_a_job_writes_its_own_processes_whatever_their_ranks(tap, scene):
    """As after `srun acceltap run torchrun`, whose workers have ranks of their own."""
    words = ["run", "-o", "out", "--metrics", scene.file, "--interval", "60m", "env"]
    job = {"SLURM_JOB_ID": 5, "SLURM_STEP_ID": 0}
    runs = [
        scene.acceltap(*words, f"RANK={rank}", scene.program, env={**job, "SLURM_PROCID": task})
        for task, rank in enumerate((1, 2))
    ]
    for run in runs:
        tell(run, "launch 5")
    for run in runs:
        run.stdin.close()
    assert [run.wait(TIMEOUT) for run in runs] == [0, 0]
    assert [total(scene.lines, "count", kind="Kernel", rank=rank) for rank in (1, 2)] == [5, 5]


@pytest.mark.native
def test_a_run_in_a_batch_script_writes_the_lines_of_all_its_ranks(tap, scene):
    scene.file.write_text('{"kind": "Kernel", "count": 1}\n')
    words = ["run", "--metrics", scene.file, "env", "SLURM_PROCID=3", scene.program]
    run = scene.acceltap(*words, env={"SLURM_JOB_ID": 5, "SLURM_PROCID": 0})
    run.communicate("launch 5\n", timeout=TIMEOUT)
    assert total(scene.lines, "count", kind="Kernel", rank=3) == 5
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.native
def test_run_outlives_a_full_disk_under_its_metrics(tap, scene):
    run = scene.acceltap("run", "--metrics", "/dev/full", "--interval", "10ms", scene.program)
    tell(run, "write 3")
    assert "cannot write /dev/full" in end(run)
    assert tap.trace().counts["clEnqueueWriteBuffer"] == 3
