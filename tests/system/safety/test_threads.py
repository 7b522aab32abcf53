"""Calls count exactly once at the start and end of threads, during exit and in signal handlers."""

import pytest

from ledger import (
    FUNCTION,
    LEVELS,
    await_host,
    check_rows,
    check_trace,
    exported_rows,
    numbers_by_lane,
    peak_memory,
    read_ledger,
    recover,
    resume_host,
    running,
)

every_level = pytest.mark.parametrize("level", LEVELS)


@pytest.fixture
def host(toolchain):
    return toolchain.host("ledger_thread_lives.c")


def play(tap, host, scenario, count, level="calls"):
    result = tap.unchanged(host, scenario, count, env={"ACCELTAP_LEVEL": level})
    assert (result.returncode, result.stderr) == (0, "")
    return tap.trace()


@pytest.mark.parametrize("threads", [2000, pytest.param(100000, marks=pytest.mark.native)])
def test_short_lived_threads_reuse_rings(tap, host, threads):
    with running(tap, host, "short_lived", threads) as process:
        await_host(process)
        # Four are alive at once, and the kernel may still list some that have been joined.
        assert 1 <= len(list(tap.folder.rglob("ring.*"))) <= 64
        assert tap.emulator or peak_memory(process.pid) < 48 << 20
        result = resume_host(process)
    assert (result.returncode, result.stderr) == (0, "")
    check_trace(tap.trace(), read_ledger(tap.folder))
    assert tap.trace().counts[FUNCTION] == threads
    assert tap.trace().profile["threads"] == threads + 1


def test_calls_from_thread_local_destructors_are_recorded(tap, host):
    trace = play(tap, host, "destructors", 100)
    check_trace(trace, read_ledger(tap.folder))
    assert trace.counts[FUNCTION] > 100
    assert trace.profile["threads"] == 101


def test_the_trace_is_finished_by_the_last_thread_when_main_leaves_first(tap, host):
    check_trace(play(tap, host, "main_leaves_first", 100), read_ledger(tap.folder))


@every_level
@pytest.mark.parametrize("calls", [100, 3000, 6000])
def test_calls_that_return_during_exit_are_in_the_trace(tap, host, level, calls):
    trace = play(tap, host, "during_exit", calls, level)
    lanes = read_ledger(tap.folder)
    assert trace.profile["calls"] == sum(trace.counts.values())
    if level == "calls":
        assert len(trace.calls) == trace.profile["calls"] - trace.profile["dropped"]
        check_rows(exported_rows(tap), lanes)
    # The files of the exit cannot hold the calls that came after them.
    recover(tap)
    check_trace(trace, lanes)


@every_level
@pytest.mark.parametrize("scenario", ["storm", "storm_on_own_stack", "storm_on_higher_stack"])
def test_calls_from_signal_handlers_and_those_they_interrupt_count_once(tap, host, scenario, level):
    trace = play(tap, host, scenario, 400 if level == "calls" else 4000, level)
    check_trace(trace, read_ledger(tap.folder))
    assert trace.profile["threads"] == 1
    assert trace.profile["in_flight"] == []


def test_jumps_out_of_signal_handlers_lose_no_call_that_returned(tap, host):
    result = tap.preloaded(host, "jumps", 600)
    assert (result.returncode, result.stderr) == (0, "")
    cut_short = set(map(int, result.stdout.split()))
    trace, lanes = tap.trace(), read_ledger(tap.folder)
    rows = trace.calls
    assert len(rows) == trace.profile["calls"]
    seen = numbers_by_lane(rows)
    ended = numbers_by_lane(row for row in rows if row["end_ns"])
    assert len(seen[0]) == len(set(seen[0]))
    assert set(range(1, lanes[0][1] + 1)) - set(ended[0]) <= cut_short
    assert sorted(ended[1]) == list(range(1, 601))
    assert rows[-1]["depth"] == "0"


@every_level
def test_calls_nested_deeper_than_a_ring_can_time_are_counted_and_reported(tap, host, level):
    trace = play(tap, host, "nesting", 1000, level)
    check_trace(trace, read_ledger(tap.folder))
    assert trace.counts["clFinish"] == 1000
    assert any("nested" in note for note in trace.profile["unseen"])
    if level == "calls":
        timed = [row for row in trace.calls if row["function"] == "clFinish" and row["end_ns"]]
        assert [int(row["depth"]) for row in timed] == list(range(256))
        assert trace.calls[-1]["depth"] == "0"
