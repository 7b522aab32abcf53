"""MAX_SIZE bounds a trace, KEEP chooses which end of it stays, and totals count every call."""

import pytest

from ledger import (
    await_host,
    check_dropped,
    check_trace,
    exported_rows,
    numbers_by_lane,
    read_ledger,
    recover,
    resume_host,
    returned_calls,
    running,
    wait_until,
)

KIB = 1 << 10
BOUND = 128 * KIB
CALLS = 200000

either_end = pytest.mark.parametrize("keep", ["first", "last"])


@pytest.fixture
def host(toolchain):
    return toolchain.host("ledger_steps.c")


def options(keep, bound=BOUND):
    return {"ACCELTAP_MAX_SIZE": f"{bound // KIB}K", "ACCELTAP_KEEP": keep}


def size_of(trace):
    return sum(path.stat().st_size for path in trace.path.glob("trace*.msgpack"))


def check_bounded(tap, bound=BOUND):
    """Returns the numbers of the calls that each lane kept, which have no gap."""
    trace = tap.trace()
    assert bound / 2 < size_of(trace) <= bound
    assert trace.profile["dropped"] > 0
    rows = trace.calls
    check_dropped(trace, rows, read_ledger(tap.folder))
    # A call that never returned is always kept, however far from the rest.
    kept = numbers_by_lane(row for row in rows if row["end_ns"])
    for numbers in kept.values():
        assert sorted(numbers) == list(range(min(numbers), max(numbers) + 1))
    assert kept
    return kept


def check_end(tap, keep, kept):
    lanes = read_ledger(tap.folder)
    for lane, numbers in kept.items():
        assert min(numbers) == 1 if keep == "first" else max(numbers) >= lanes[lane][1]


@either_end
@pytest.mark.parametrize("bound", [64 * KIB, 256 * KIB])
@pytest.mark.parametrize("step", [f"calls={CALLS}", f"threads={CALLS // 4}"])
def test_one_end_is_kept_within_the_bound_and_without_a_warning(tap, host, keep, bound, step):
    assert tap.unchanged(host, step, env=options(keep, bound)).stdout == f"{CALLS} calls\n"
    check_end(tap, keep, check_bounded(tap, bound))


@either_end
@pytest.mark.parametrize("step", [f"calls={CALLS}", f"threads={CALLS // 4}"])
def test_a_killed_recorder_is_recovered_within_the_bound(tap, host, keep, step):
    tap.preloaded(host, step, "kill", env=options(keep))
    assert recover(tap).stderr == ""
    check_end(tap, keep, check_bounded(tap))


@either_end
def test_a_recorder_killed_at_full_speed_has_exact_totals(tap, toolchain, keep):
    with running(tap, toolchain.host("ledger_threads.c"), 3, 0, env=options(keep)):
        wait_until(lambda: returned_calls(tap.folder) > CALLS)
    recover(tap)
    check_end(tap, keep, check_bounded(tap))


@either_end
def test_the_bound_holds_while_the_process_runs(tap, host, keep):
    with running(tap, host, f"calls={CALLS}", "wait", env=options(keep)) as process:
        await_host(process)
        assert size_of(tap.trace()) <= BOUND
        check_end(tap, keep, numbers_by_lane(exported_rows(tap)))
        assert resume_host(process).returncode == 0


@either_end
def test_the_bound_holds_with_many_threads(tap, toolchain, keep):
    host = toolchain.host("ledger_threads.c")
    # The bound must have room for the totals of each ring, and spans have rings of their own.
    # On a busy machine the calls' times spread over more buckets, and the totals grow.
    threads = 70 if "ACCELTAP_DEVICE_TIME" in tap.defaults else 140
    assert tap.unchanged(host, threads, 1000, env=options(keep)).returncode == 0
    check_end(tap, keep, check_bounded(tap))


def test_the_last_calls_outlast_the_stale_rings_of_threads_that_ended_long_ago(tap, toolchain):
    host = toolchain.host("ledger_steps.c")
    tap.preloaded(host, "threads=100", f"calls={CALLS}", env=options("last", 64 * KIB))
    assert max(check_bounded(tap, 64 * KIB)[0]) == CALLS


@either_end
def test_a_trace_below_its_bound_is_whole(tap, host, keep):
    assert tap.unchanged(host, "threads=1000", env=options(keep)).returncode == 0
    check_trace(tap.trace(), read_ledger(tap.folder))
