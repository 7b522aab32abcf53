"""However and whenever a process ends, every call that had returned is in its trace once."""

import json
import random
import re
import shutil
import signal
import sys

import pytest

from ledger import (
    FUNCTION,
    LEVELS,
    await_host,
    check_files,
    check_rows,
    check_trace,
    exported_rows,
    read_ledger,
    recover,
    resume_host,
    returned_calls,
    running,
    stop_in_spill,
    wait_until,
)

# More than a ring holds, so that some calls are in the trace and some only in the ring.
CALLS = 6000
SIGNALS = {
    "sigkill": signal.SIGKILL,
    "sigterm": signal.SIGTERM,
    "segfault": signal.SIGSEGV,
    "abort": signal.SIGABRT,
}
EXITS = ["_exit", "_Exit", "quick_exit", "_exit_in_handler", "_exit_with_corrupt_heap"]
CANNOT_TRACE = 77
KILLED = 128 + signal.SIGKILL

every_level = pytest.mark.parametrize("level", LEVELS)
some_or_all = pytest.mark.parametrize("stride", [7, pytest.param(1, marks=pytest.mark.full)])


@pytest.fixture
def dying(toolchain):
    return toolchain.host("ledger_deaths.c")


@pytest.fixture
def busy(toolchain):
    return toolchain.host("ledger_threads.c")


def check_finished(tap, level, folder="."):
    trace = tap.trace(folder)
    check_trace(trace, read_ledger(tap.folder))
    check_files(trace, level != "totals")
    return trace


@every_level
@pytest.mark.parametrize("how", SIGNALS)
def test_recover_finishes_the_trace_after_a_fatal_signal(tap, dying, how, level):
    result = tap.unchanged(dying, how, CALLS, env={"ACCELTAP_LEVEL": level})
    assert (result.returncode, result.stdout) == (-SIGNALS[how], f"{2 * CALLS} calls\n")
    assert not set(tap.trace().files) & {"calls.csv", "totals.csv", "profile.json"}
    assert recover(tap).stderr == ""
    assert check_finished(tap, level).profile["clean_exit"] is False


@every_level
@pytest.mark.parametrize("how", EXITS)
def test_an_exit_without_handlers_leaves_its_files_with_no_further_command(tap, dying, how, level):
    assert tap.unchanged(dying, how, CALLS, env={"ACCELTAP_LEVEL": level}).returncode == 7
    assert check_finished(tap, level).counts[FUNCTION] == 2 * CALLS


@pytest.mark.parametrize("how", ["_exit_amid_calls", "two_exits_at_once"])
def test_an_exit_that_cuts_into_a_call_or_another_exit_leaves_whole_files(tap, dying, how):
    for calls in range(100, 2000, 200):
        result = tap.preloaded(dying, how, calls)
        assert (result.returncode, result.stderr) == (7, "")
        shutil.rmtree(check_finished(tap, "calls").path)


@pytest.mark.native
@every_level
def test_calls_before_an_exec_are_recovered(tap, dying, level):
    assert tap.unchanged(dying, "exec", CALLS, env={"ACCELTAP_LEVEL": level}).returncode == 7
    recover(tap)
    check_finished(tap, level)


@pytest.mark.native
def test_a_second_image_with_the_same_name_and_pid_overwrites_nothing(tap, dying):
    assert tap.unchanged(dying, "exec_self", CALLS).returncode == 0
    recover(tap)
    lanes = read_ledger(tap.folder)
    first, second = sorted(tap.traces(), key=lambda trace: trace.profile["start_unix_ns"])
    assert first.profile["pid"] == second.profile["pid"]
    check_trace(second, {2: lanes.pop(2)})
    check_trace(first, lanes)


@pytest.mark.native
@every_level
@pytest.mark.parametrize("how", [*SIGNALS, "exec"])
def test_run_finishes_the_trace_and_ends_as_the_host_did(tap, dying, how, level):
    bare = tap.bare(dying, how, CALLS)
    result = tap.acceltap("run", "-o", "out", "--level", level, "--", dying, how, CALLS)
    assert (result.returncode, result.stdout) == (bare.returncode, bare.stdout)
    assert FUNCTION in result.stderr
    check_finished(tap, level)


@pytest.mark.native
@pytest.mark.parametrize("how", [*SIGNALS, "_exit"])
def test_deaths_beside_the_threads_and_signal_handlers_of_pocl(tap, toolchain, how):
    host = toolchain.compile("ledger_deaths.c", "-DREAL_RUNTIME", "-lOpenCL")
    assert tap.unchanged(host, how, 200).stdout == "400 calls\n"
    recover(tap)
    check_finished(tap, "calls")


def test_a_killed_trace_can_be_read_without_recovering_it(tap, dying):
    tap.preloaded(dying, "sigkill", CALLS)
    files = tap.trace().files
    check_rows(exported_rows(tap), {0: (CALLS, CALLS), 1: (CALLS, CALLS)})
    assert tap.trace().files == files


def test_recovering_twice_changes_nothing(tap, dying):
    tap.preloaded(dying, "sigkill", CALLS)
    recover(tap)
    before = {path: path.read_bytes() for path in tap.trace().path.iterdir()}
    assert "already finished" in recover(tap).stdout
    assert {path: path.read_bytes() for path in tap.trace().path.iterdir()} == before


@every_level
@pytest.mark.parametrize("seed", range(4))
def test_a_kill_at_a_random_instant_loses_and_doubles_nothing(tap, busy, level, seed):
    calls = random.Random(seed).randrange(1, 30000)
    with running(tap, busy, 3, 30000, env={"ACCELTAP_LEVEL": level}):
        wait_until(lambda: returned_calls(tap.folder) >= calls)
    recover(tap)
    check_trace(tap.trace(), read_ledger(tap.folder))


@pytest.mark.native
@every_level
def test_a_kill_in_the_middle_of_a_spill_loses_and_doubles_nothing(tap, busy, level):
    with running(tap, busy, 2, 0, env={"ACCELTAP_LEVEL": level}) as process:
        wait_until(lambda: returned_calls(tap.folder) > 100)
        stop_in_spill(process)
    recover(tap)
    check_finished(tap, level)


def test_a_function_s_name_outlasts_a_kill_right_after_two_threads_first_call_it(tap, dying):
    for _ in range(20):
        assert tap.preloaded(dying, "overtaking", 0).returncode == -signal.SIGKILL
    recover(tap)
    for trace in tap.traces():
        assert trace.counts.get("clFlush") in (1, 2), trace.counts
    assert len(tap.traces()) == 20


def count_system_calls(tap, killer, *words, **options):
    result = tap.preloaded(killer, 0, *words, **options)
    if result.returncode == CANNOT_TRACE:
        pytest.skip("ptrace is not allowed here")
    assert result.returncode == 0, result.stderr
    return int(result.stdout.split()[-1])


def fatal_calls(count, stride):
    """Latest first, and always all of the last few, which take the live files away."""
    return [n for n in range(count, 0, -1) if n % stride == 0 or n > count - 25]


def check_named_files_are_whole(trace, calls):
    if "calls.csv" in trace.files:
        assert len(trace.calls) == calls
    if "totals.csv" in trace.files:
        assert sum(trace.counts.values()) == calls
    if "profile.json" in trace.files:
        assert trace.profile["calls"] == calls


@pytest.mark.native
@every_level
@some_or_all
def test_a_kill_at_any_system_call_up_to_the_end_of_the_dump(tap, toolchain, busy, level, stride):
    killer = toolchain.compile("kill_at_system_call.c")
    env = {"ACCELTAP_LEVEL": level, "ACCELTAP_OUTPUT": "out"}
    count = count_system_calls(tap, killer, busy, 1, CALLS, env=env)
    calls = tap.trace().profile["calls"]
    for fatal in fatal_calls(count, stride):
        shutil.rmtree(tap.folder / "out")
        (tap.folder / "ledger").unlink()
        print("killed at system call", fatal, "of", count)
        assert tap.preloaded(killer, fatal, busy, 1, CALLS, env=env).returncode in (0, KILLED)
        if not (tap.folder / "ledger").exists():
            break
        check_named_files_are_whole(tap.trace(), calls)
        recover(tap, "out")
        check_finished(tap, level)


@pytest.mark.native
@every_level
@some_or_all
def test_recover_can_be_killed_at_any_system_call(tap, toolchain, dying, level, stride):
    killer = toolchain.compile("kill_at_system_call.c")
    env = {"ACCELTAP_LEVEL": level, "ACCELTAP_OUTPUT": "killed"}
    tap.preloaded(dying, "sigkill", 1000, env=env)
    out = shutil.copytree(tap.folder / "killed", tap.folder / "out")
    count = count_system_calls(tap, killer, tap.command, "recover", out, preload=False)
    calls = tap.trace("out").profile["calls"]
    for fatal in fatal_calls(count, stride):
        shutil.rmtree(out)
        shutil.copytree(tap.folder / "killed", out)
        print("killed at system call", fatal, "of", count)
        assert tap.bare(killer, fatal, tap.command, "recover", out).returncode in (0, KILLED)
        check_named_files_are_whole(tap.trace("out"), calls)
        recover(tap, out)
        check_finished(tap, level, "out")


WORKERS = """
import ctypes, multiprocessing, sys

def work(calls):
    runtime = ctypes.CDLL(sys.argv[1])
    for _ in range(calls):
        runtime.clFlush(None)

if __name__ == "__main__":
    work(1)
    context = multiprocessing.get_context(sys.argv[2])
    workers = [context.Process(target=work, args=(calls,)) for calls in (10, 20, 30)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        print(worker.exitcode)
"""


@pytest.mark.native
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing_workers_leave_their_files(tap, toolchain, method):
    (tap.folder / "workers.py").write_text(WORKERS)
    result = tap.unchanged(sys.executable, "workers.py", toolchain.mock(), method)
    assert result.stdout == "0\n0\n0\n"
    assert sorted(len(trace.calls) for trace in tap.traces()) == [1, 10, 20, 30]
    for trace in tap.traces():
        check_files(trace, True)


def check_open_calls(report, duration=r" for (at least )?[\d.]+ ?[a-zµ]+,"):
    launch = rf"thread \d+: clEnqueueNDRangeKernel \(saxpy\){duration}.*\n"
    read = rf"thread \d+: clEnqueueReadBuffer \(3(\.0+)? ?MiB d2h\){duration}.*\n"
    assert re.search(launch + rf" +after .*{FUNCTION} \(.*\), clFlush\n", report), report
    assert re.search(read + r" +after clGetKernelInfo\n", report), report


@every_level
def test_the_report_of_a_hanging_process_names_the_calls_it_is_stuck_in(tap, toolchain, level):
    with running(tap, toolchain.host("stuck_in_calls.c"), env={"ACCELTAP_LEVEL": level}) as process:
        await_host(process)
        check_open_calls(tap.acceltap("report", ".").stdout)


@every_level
def test_the_report_of_a_killed_process_names_the_calls_it_was_stuck_in(tap, toolchain, level):
    with running(tap, toolchain.host("stuck_in_calls.c"), env={"ACCELTAP_LEVEL": level}) as process:
        await_host(process)
    # Nobody saw when it died, so the last call to begin has no known age.
    check_open_calls(tap.acceltap("report", ".").stdout, duration="")
    recover(tap)
    check_open_calls(tap.acceltap("report", ".").stdout, duration="")
    stuck = {call["function"]: call for call in tap.trace().profile["in_flight"]}
    assert stuck["clEnqueueNDRangeKernel"]["kernel"] == "saxpy", json.dumps(stuck)
    assert stuck["clEnqueueReadBuffer"]["bytes"] == 3 << 20
    assert tap.trace().totals["clEnqueueReadBuffer"]["calls"] == "1"


@pytest.mark.native
def test_run_says_how_long_a_terminated_host_had_been_stuck(tap, toolchain):
    words = [tap.command, "run", "--", toolchain.host("stuck_in_calls.c")]
    with running(tap, *words, preload=False) as process:
        await_host(process)
        process.terminate()
        check_open_calls(process.stderr.read())
        assert process.wait() == -signal.SIGTERM


def test_recover_leaves_a_running_process_alone(tap, toolchain):
    with running(tap, toolchain.host("stuck_in_calls.c")) as process:
        await_host(process)
        assert "still running" in recover(tap).stdout
        assert "totals.csv" not in tap.trace().files
        assert resume_host(process).returncode == 0
    rows = check_finished(tap, "calls").calls
    unfinished = {row["function"] for row in rows if not row["end_ns"]}
    assert unfinished == {"clEnqueueNDRangeKernel", "clEnqueueReadBuffer"}
