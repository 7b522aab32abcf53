"""However it is launched, a job has one folder, one run id and one summary."""

import json
import re
import signal
import socket
import subprocess
import time

import pytest

from harness import TIMEOUT
from sdk import conda, installed
from test_hook_real import MPI_OPTIONS

pytestmark = pytest.mark.native

MPI_HOOK = {"ACCELTAP_HOOK": "libmpi*:MPI_*"}

# Only the variables of these launchers are tested, and not the launchers.
VARIABLES = {
    "srun": "SLURM_PROCID={rank} SLURM_STEP_NUM_TASKS=3 SLURM_JOB_ID=7 SLURM_STEP_ID={job}",
    "pmix": "PMIX_RANK={rank} PMIX_NAMESPACE=n{job} SLURM_STEP_NUM_TASKS=3",
    "hydra": "PMI_RANK={rank} PMI_SIZE=3",
    "mvapich": "MV2_COMM_WORLD_RANK={rank} MV2_COMM_WORLD_SIZE=3 MPIRUN_ID={job}",
    "pals": "PALS_RANKID={rank} PALS_APID={job} PMI_RANK={rank} PMI_SIZE=3",
}

TRAIN = """
import ctypes, sys, torch, torch.distributed as dist
dist.init_process_group("gloo")
for _ in range(int(sys.argv[2]) + dist.get_rank()):
    ctypes.CDLL(sys.argv[1]).clFinish(None)
dist.all_reduce(torch.ones(1))
dist.destroy_process_group()
"""


@pytest.fixture
def host(toolchain):
    return toolchain.host("steady_work.c")


def start_rank(tap, rank, *words, launcher="srun", job=0, env=None, **options):
    settings = VARIABLES[launcher].format(rank=rank, job=job).split()
    env = dict(setting.split("=") for setting in settings) | (env or {})
    return tap.start(*words, env=env, start_new_session=True, **{"preload": False, **options})


def launch(tap, *words, ranks=range(3), **options):
    """Returns what all ranks said."""
    processes = [start_rank(tap, rank, *words, **options) for rank in ranks]
    said = "".join(process.communicate(timeout=TIMEOUT)[1] for process in processes)
    assert {process.returncode for process in processes} == {0}
    return said


def by_rank(tap, path):
    rows = json.loads(tap.acceltap("report", "--by", "rank", "--format", "json", path).stdout)
    return {row["rank"]: row["calls"] for row in rows if row["rank"] is not None}


def count_summaries(said):
    """On a busy machine rank 0 may stop waiting, and say what to run."""
    return len(re.findall(r"^next |for the job's summary", said, re.M))


@pytest.mark.parametrize("wrapped", [False, True], ids=["preload", "run"])
@pytest.mark.parametrize("launcher", VARIABLES)
def test_a_folder_s_report_is_of_all_ranks_of_its_last_job(tap, host, launcher, wrapped):
    words = [tap.command, "run", "-o", "."] * wrapped + [host]
    for job in (1, 2):
        said = launch(tap, *words, job, launcher=launcher, job=job, preload=not wrapped)
        assert count_summaries(said) == wrapped
        time.sleep(0.5 * (launcher == "hydra"))  # it gives no id, so a pause tells jobs apart
    assert len(tap.traces()) == 6
    assert by_rank(tap, ".") == {rank: 15 for rank in range(3)}


def test_without_an_output_the_ranks_agree_on_a_new_folder(tap, host):
    for job in (1, 2):
        launch(tap, tap.command, "run", host, job=job)
    assert [len(tap.traces(folder)) for folder in tap.folder.iterdir()] == [3, 3]


def test_a_job_that_records_nothing_says_so_once(tap):
    (line,) = launch(tap, tap.command, "run", "true").splitlines()
    assert "nothing was recorded" in line


def test_rank_0_leaves_others_alone_and_does_not_wait_for_ever(tap, host):
    options = {"env": {"AWAIT_INPUT": 1}, "stdin": subprocess.PIPE, "preload": True}
    with start_rank(tap, 1, host, **options) as living, start_rank(tap, 2, host, **options) as dead:
        assert living.stdout.readline() == dead.stdout.readline() == "done\n"
        dead.kill()
        (line,) = launch(tap, tap.command, "run", "-o", ".", host, ranks=[0]).splitlines()
        assert re.search(r"2 other processes have not finished.*acceltap report \.$", line)
        assert ["totals.csv" in trace.files for trace in tap.traces()] == [True, False, False]


def test_a_killed_rank_0_says_what_to_run_and_ends_as_its_program(tap, host):
    process = start_rank(tap, 0, tap.command, "run", "-o", "out", "sh", "-c", "$0; kill $$", host)
    (line,) = process.communicate(timeout=TIMEOUT)[1].splitlines()
    assert line.endswith("acceltap report out") and process.returncode == -signal.SIGTERM


def test_the_last_ranks_are_missed_too(tap, host):
    launch(tap, host, ranks=[0], preload=True)
    assert "ranks 1-2 have no trace" in tap.acceltap("report", ".").stdout


def test_a_rank_s_run_finishes_the_ranks_of_a_launcher_under_it(tap, host):
    script = 'RANK=$((SLURM_PROCID + 1)) WORLD_SIZE=4 exec "$0"'
    launch(tap, tap.command, "run", "sh", "-c", script, host, ranks=[2])
    assert tap.trace().profile["rank"] == 3


def test_a_batch_script_is_no_rank_of_a_job(tap, host):
    env = {"SLURM_PROCID": 0, "SLURM_NTASKS": 4, "SLURM_JOB_ID": 7}
    for _ in range(2):
        said = tap.acceltap("run", "-o", ".", host, env=env, start_new_session=True).stderr
        assert " 1 process " in said and "ranks" not in said


@pytest.fixture
def mpi(toolchain):
    mpicc = installed("/usr/bin/mpicc.openmpi", "openmpi-bin")
    flags = subprocess.check_output([mpicc, "--showme"], text=True).split()[1:]
    mpirun = [installed("/usr/bin/mpirun.openmpi", "openmpi-bin"), *MPI_OPTIONS]
    mpirun[mpirun.index("-n") + 1] = 3
    return mpirun, toolchain.host("ranks_mpi.c", *flags)


@pytest.mark.full
@pytest.mark.parametrize("level", ["calls", "totals"])
@pytest.mark.parametrize("form", ["inside", "outside", "preload"])
def test_open_mpi_s_straggler_is_named(tap, mpi, form, level):
    mpirun, host = mpi
    run = [tap.command, "run", "-o", "."]
    words = {
        "inside": [*mpirun, *run],
        "outside": [*run, "--", *mpirun],
        "preload": [*mpirun, "-x", f"LD_PRELOAD={tap.library}"],
    }[form]
    for slow in (2, 1):
        result = tap.bare(*words, host, "slow", slow, env=MPI_HOOK | {"ACCELTAP_LEVEL": level})
        assert (result.returncode, count_summaries(result.stderr)) == (0, form != "preload")
    assert by_rank(tap, ".") == {rank: 28 for rank in range(3)}
    line = r"rank 1 on \S+ is the straggler: .* more in clFinish, .* longer in MPI_Allreduce"
    assert re.search(line, tap.acceltap("report", ".").stdout)


@pytest.mark.full
@pytest.mark.parametrize("level", ["calls", "totals"])
def test_a_hung_job_names_the_rank_that_is_not_in_the_collective(tap, mpi, level):
    mpirun, host = mpi
    words = [*mpirun, tap.command, "run", "-o", "out", "--level", level, host, "stuck", 1]
    line = r"2 of 3 wait in MPI_Allreduce.*; rank 1 on \S+ is not: in no recorded call"
    with tap.start(*words, env=MPI_HOOK, preload=False) as job:
        try:
            deadline = time.monotonic() + TIMEOUT
            while not re.search(line, tap.acceltap("report", "out").stdout):
                assert time.monotonic() < deadline
                time.sleep(0.2)
        finally:
            job.send_signal(signal.SIGTERM)
            job.communicate(timeout=TIMEOUT)
    assert re.search(line, tap.acceltap("report", "out").stdout)


@pytest.mark.full
def test_a_rank_that_died_is_named(tap, mpi):
    mpirun, host = mpi
    tap.bare(*mpirun, tap.command, "run", "-o", "out", host, "crash", 2, env=MPI_HOOK)
    line = r"2 of 3 wait in MPI_Allreduce.*; rank 2 on \S+ is not: .*killed by signal 9"
    assert re.search(line, tap.acceltap("report", "out").stdout)


@pytest.mark.full
@pytest.mark.parametrize("form", ["inside", "outside", "preload"])
def test_torchrun_twice_on_one_port(tap, toolchain, form):
    programs = conda("pytorch-cpu=2.13", "python=3.12", with_dependencies=True) / "bin"
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = ["--master-addr", "127.0.0.1", "--master-port", server.getsockname()[1]]
    torchrun = [programs / "torchrun", "--nproc-per-node", 2, *address, "--no-python"]
    run = [tap.command, "run", "-o", ".", "--"]
    words = {"inside": torchrun + run, "outside": run + torchrun, "preload": torchrun}[form]
    options = {"env": {"GLOO_SOCKET_IFNAME": "lo"}, "preload": form == "preload"}
    for calls in (5, 10):
        train = [programs / "python", "-c", TRAIN, toolchain.mock(), calls]
        result = tap.preloaded(*words, *train, **options)
        assert (result.returncode, count_summaries(result.stderr)) == (0, form != "preload")
    assert by_rank(tap, ".") == {0: 10, 1: 11}
