"""Level Zero's device times, through the real loader over a simulated device.

The mock ends a host whose profiler waits, spins, or mishandles an event, and the host prints every
status but success. A host that ends by a kill shows that its waits have collected the times.
"""

import signal

import pytest

from device_spans import assert_ended_by_waits, lost, spans
from level_zero_loaders import LOADERS, environment, find_loader

pytestmark = pytest.mark.native

KINDS = [30000, 300, 40, 70, 2000, 500]


@pytest.fixture
def run(tap, toolchain):
    def run(part, loader="debian", output="", is_compared=True, **variables):
        loader = find_loader(loader)
        env = environment(toolchain, loader, "level_zero_timed.c")
        env |= {"ACCELTAP_DEVICE_TIME": "on", "MOCK_PPM": 300, **variables}
        host = toolchain.compile("level_zero_timed_host.c", loader)
        result = (tap.unchanged if is_compared else tap.preloaded)(host, part, env=env)
        assert result.returncode in (0, -signal.SIGKILL) and not result.stderr
        assert ",".join(line.split(": ")[-1] for line in result.stdout.splitlines()) == output
        if result.returncode:
            assert tap.acceltap("recover", ".").returncode == 0
        return max(tap.traces(), key=lambda trace: len(trace.calls))

    return run


def assert_times(trace, microseconds, uncollected=0):
    """Right to a step of the counter, and to the most that the clock may be corrected by."""
    durations = [int(span["duration_ns"]) / 1000 for span in spans(trace)]
    assert durations == pytest.approx(microseconds, rel=0.005, abs=0.1)
    assert lost(trace) == uncollected


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("layer", ["NO_LAYER", "ZE_ENABLE_LOADER_INTERCEPT"])
def test_each_kind_of_work_has_its_duration_although_the_counter_wraps(run, loader, layer):
    trace = run("kinds", loader, "78000008", **{layer: 1})
    assert_times(trace, KINDS)
    first, second = (int(call["end_ns"]) for call in trace.calls if call["category"] == "sync")
    assert all(span["end"] <= (first if span["stream"] == "1" else second) for span in spans(trace))
    queued = spans(trace)[:4]
    assert [span["category"] for span in queued] == "launch memcpy memset memcpy".split()
    assert all(a["end"] <= b["start"] + 2 for a, b in zip(queued, queued[1:]))
    assert trace.profile["unseen"] == []


@pytest.mark.parametrize("driver", ["MOCK_BITS=64", "MOCK_OLD=ignores", "MOCK_OLD=refuses"])
def test_a_wide_counter_and_a_resolution_in_nanoseconds(run, driver):
    assert_times(run("kinds", output="78000008", **dict([driver.split("=")])), KINDS)


@pytest.mark.parametrize("lack", ["MOCK_NO_TIMES", "MOCK_NO_CLOCK"])
def test_on_a_driver_without_timestamps_the_work_is_counted(run, lack):
    assert_times(run("kinds", output="78000008", **{lack: 1}), [], len(KINDS))


def test_work_is_placed_where_it_ran_and_not_at_its_call_or_its_wait(run):
    trace = run("delayed")
    first, second = spans(trace)
    assert second["start"] - int(first["call"]["start_ns"]) > 59e6
    assert int(trace.calls[-1]["start_ns"]) - second["end"] > 40e6


@pytest.mark.parametrize("drift", [-700, 700])
def test_drift_neither_breaks_a_bound_nor_squeezes_short_work(run, drift):
    trace = run("drifting", MOCK_PPM=drift)
    assert_times(trace, ([30000] + [20] * 20) * 4)
    assert_ended_by_waits(trace)


@pytest.mark.parametrize(
    "part, microseconds, uncollected, output",
    [
        ("sub_device", [25000], 0, ""),
        ("ordinary", [100, 200, 100, 200, 300], 0, ""),
        ("unseen_ends", [1000, 1001, 1002, 50], 0, ""),
        ("behind_many", [100], 100, ""),
        ("not_reset", [100], 2, ""),
        ("reset_on_device", [], 2, ""),
        ("signalled_by_host", [], 1, ""),
        ("other_wait", [100], 0, ""),
        ("counters", [3000, 200] * 2, 0, "78000004"),
        ("unknown_event", [], 1, "1"),
        ("hosts_times", [1000, 1000], 0, "192,192"),
        ("taken_over", [100], 3, ""),
        ("shared", [100], 1, ""),
        ("prints", [1] * 5, 0, "before the wait,from the kernel,after the wait"),
        ("regular", [], 2, ""),
        ("captured", [300], 1, ""),
        ("deep", [], 8300, ""),
        ("ends", [2000, 3000, 100], 0, ""),
        ("leaves", [1000], 1, "0"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_work_has_its_own_time_or_is_counted(run, part, microseconds, uncollected, output):
    assert_times(run(part, output=output), microseconds, uncollected)


def test_events_are_used_again_in_a_program_that_never_waits(run):
    trace = run("steady", is_compared=False)
    assert (trace.profile["device_operations"], lost(trace)) == (18000, 0)


def test_the_host_learns_that_its_event_was_refused(run):
    trace = run("counter_refused", output="78000004", MOCK_NO_COUNTERS=1)
    assert trace.totals["zeCommandListAppendLaunchKernel"]["errors"] == "1"


def test_times_that_fit_two_turns_of_the_counter_are_not_guessed(run):
    assert_times(run("forgotten", MOCK_BITS=21), [], 1)


def test_another_thread_may_destroy_an_event_before_its_call_has_returned(run):
    trace = run("threads", is_compared=False)
    assert_times(trace, [5] * len(trace.device), 2000 - len(trace.device))


@pytest.mark.full
def test_a_pool_tells_the_hosts_flags_and_a_wait_for_a_list_collects(run):
    trace = run("newer_calls", "newer", "0")
    assert_times(trace, [5000])
    assert_ended_by_waits(trace)
