"""Work in a process that was never started does not pass for no work."""

import pytest

NOTE = "1 more process (pid {}) stayed paused"
BUDGET = ["check", "--partial", "--max", "launch.calls=0"]


@pytest.fixture
def run(tap, toolchain):
    host = toolchain.host("paused_worker.c")
    return lambda how: tap.acceltap("run", "--start", "paused", "-o", "out", host, how)


@pytest.mark.native
def test_the_summary_the_views_and_the_budgets_name_the_worker(tap, run):
    summary = run("paused").stderr
    worker, parent = sorted(tap.traces(), key=lambda trace: trace.profile["calls"])
    note = NOTE.format(worker.profile["pid"])
    assert f"\npaused   {note}" in summary and "   1 process   " in summary
    assert note in tap.acceltap("report", "out").stdout
    for words in (["report", "--by", "kernel"], ["export"], ["diff", "out"]):
        assert note in tap.acceltap(*words, "out").stderr
    refused = tap.acceltap(*BUDGET, "out")
    assert refused.returncode == 2 and "name only the traces to judge" in refused.stderr
    assert tap.acceltap(*BUDGET, parent.path).returncode == 0
    alone = tap.acceltap(*BUDGET, worker.path)
    assert alone.returncode == 2 and "never started" in alone.stderr


@pytest.mark.native
@pytest.mark.parametrize("how, traces, status", [("idle", 1, 0), ("started", 2, 1)])
def test_nothing_is_said_when_no_work_was_missed(tap, run, how, traces, status):
    assert "stayed paused" not in run(how).stderr
    assert len(tap.traces()) == traces
    assert tap.acceltap(*BUDGET, "out").returncode == status


def test_a_job_of_which_one_rank_was_started_is_judged_with_a_warning(tap, toolchain):
    for rank, start in enumerate(["now", "paused"]):
        env = {"ACCELTAP_OUTPUT": "out", "ACCELTAP_START": start, "SLURM_JOB_ID": 7}
        env |= {"SLURM_STEP_ID": 0, "SLURM_PROCID": rank, "SLURM_NTASKS": 2}
        assert tap.preloaded(toolchain.host("named_kernels.c"), "k", env=env).returncode == 0
    result = tap.acceltap("check", "--partial", "--max", "launch.calls=1", "out")
    assert result.returncode == 0 and "(rank 1) stayed paused" in result.stderr
