"""The parts of wall time: whose calls count, hidden waiting and our own time, on made-up traces."""

import pytest

from made_up import MadeUp
from pages import data_in, write_page

US, MS = 1000, 1_000_000
FAILED, PAGEABLE = 1, 2048
FUNCTIONS = {"launch": "launch", "inner": "launch", "wait": "sync"}
FUNCTIONS |= {"copyAsync": "memcpy", "innerAsync": "memcpy"}
ON_0 = {"device": 0, "stream": 1}


def parts(tap, made, wall_ns):
    """The wall line's parts that are not 0, the sums of the page's chart, and the summary."""
    made.write(tap.folder / "trace", wall_ns)
    data = data_in(write_page(tap, "trace"))
    found = {**data["wall"]["after_ns"], "own": data["wall"]["own_ns"]}
    chart = {name: sum(bins) for name, bins in data["series"]["call_ns"].items()}
    return {name: ns for name, ns in found.items() if ns}, chart, data["summary"]


def test_threads_that_do_not_drive_the_device_hide_nothing(tap):
    made = MadeUp(FUNCTIONS)
    made.call("wait", 0, 90 * MS, tid=8)
    made.call("launch", 50 * MS + 20 * US, 50 * MS + 21 * US, tid=9, device=0, stream=2)
    made.call("wait", 50 * MS + 990 * US, 95 * MS, tid=9)
    made.call("wait", 96 * MS + 500 * US, 96 * MS + 900 * US, tid=8)
    for at in range(MS, 100 * MS, MS):
        made.call("launch", at, at + 10 * US, **ON_0)
    assert parts(tap, made, 100 * MS)[0] == {"launch": 991 * US, "sync": 10 * US}


def fill_the_queue(made, has_times, count=3000, room=1000):
    """Kernels of 100 us. A launch takes 4, once there is room. Returns the end and the waiting."""
    now, ends, waiting = 0, [], 0
    for _ in range(count):
        held = max(ends[-room] - now, 0) if len(ends) >= room else 0
        end = now + held + 4 * US
        ends.append(max(end, *ends[-1:], 0) + 100 * US)
        made.call("launch", now, end, has_times and (ends[-1] - 100 * US, ends[-1]), **ON_0)
        now, waiting = end + 6 * US, waiting + held
    return ends[-1], waiting


@pytest.mark.parametrize("has_times", [False, True])
def test_a_full_queue_is_waiting(tap, has_times):
    made = MadeUp(FUNCTIONS, device_time=has_times)
    end, waiting = fill_the_queue(made, has_times)
    found, chart, summary = parts(tap, made, end)
    assert 0.98 * waiting < found["sync"] <= waiting and chart == found
    assert "its queue is full" in summary


def test_a_window_that_begins_on_a_full_queue_is_waiting(tap):
    made = MadeUp(FUNCTIONS)
    now = 0
    for number in range(400):
        end = now + (4 if number % 2 == 0 or number < 300 else 194) * US
        made.call("launch", now, end, (number * MS + 10 * US, (number + 1) * MS), **ON_0)
        now = end + US
    made.write(tap.folder / "trace", 401 * MS)
    wall = data_in(write_page(tap, "--from", "1500us", "trace"))["wall"]
    assert wall["after_ns"]["sync"] == 50 * 190 * US


@pytest.mark.parametrize("has_times", [False, True])
def test_launches_that_are_slow_for_other_reasons_are_not_waiting(tap, has_times):
    """A few hiccups, and then one kernel after another is loaded."""
    made, now = MadeUp(FUNCTIONS, device_time=has_times), 0
    for number in range(4000):
        kernel = f"new {number}" if number >= 3950 else "old"
        end = now + (3 * MS if number % 1000 == 500 or number >= 3950 else 4 * US)
        made.call("launch", now, end, has_times and (end, end + US), kernel=kernel, **ON_0)
        now = end + 20 * US
    assert list(parts(tap, made, now)[0]) == ["launch"]


@pytest.mark.parametrize("has_times", [False, True])
def test_a_copy_to_pageable_memory_waits_for_kernels(tap, has_times):
    """Its span ends after its call, where the timer's second event is recorded."""
    made = MadeUp(FUNCTIONS, device_time=has_times, has_facts=True)
    made.call("launch", 0, 5 * US, has_times and (5 * US, 100 * MS), kernel="gemm", **ON_0)
    copy = {"bytes": 128, "direction": "d2h", "flags": PAGEABLE, **ON_0}
    span = has_times and (100 * MS, 100 * MS + 25 * US)
    made.call("copyAsync", MS, 100 * MS + 21 * US, nested=99 * MS + 19 * US, **copy)
    made.call("innerAsync", MS + US, 100 * MS + 20 * US, span, depth=1, **copy)
    found, chart, summary = parts(tap, made, 101 * MS)
    assert 99 * MS - 50 * US < found["sync"] < 99 * MS and found["memcpy"] < 51 * US
    assert chart == found
    assert "99.0 ms of copyAsync is waiting for earlier work" in summary
    assert ("led by gemm" in summary) == has_times
    assert f"d2h 128 B in 1 call, {'25.0' if has_times else '50.1'} us" in summary


def test_a_slow_copy_with_no_kernel_before_it_is_a_copy(tap):
    made = MadeUp(FUNCTIONS, device_time=False, has_facts=True)
    made.call("launch", 0, US, **ON_0)
    made.call("wait", US, 2 * US, **ON_0)
    made.call("copyAsync", MS, 9 * MS, bytes=128, direction="d2h", flags=PAGEABLE, **ON_0)
    assert parts(tap, made, 10 * MS)[0] == {"launch": US, "sync": US, "memcpy": 8 * MS}


def test_our_own_time_is_neither_the_calls_nor_the_programs(tap):
    made = MadeUp(FUNCTIONS)
    for at in range(0, 1000 * US, 100 * US):
        made.call("launch", at, at + 6 * US, nested=4 * US, own_inside=20 * US, **ON_0)
        span = (at + 15 * US, at + 16 * US)
        made.call("inner", at + 11 * US, at + 15 * US, span, depth=1, own_around=20 * US, **ON_0)
        made.call("wait", at + 50 * US, at + 51 * US, own_around=30 * US, **ON_0)
    found, chart, summary = parts(tap, made, MS)
    assert found == {"launch": 60 * US, "sync": 10 * US, "own": 500 * US}
    assert chart == {"launch": 60 * US, "sync": 10 * US}
    assert "acceltap's timing 500 us | outside calls 430 us" in summary


def test_our_event_that_a_full_queue_holds_up_is_waiting(tap):
    made, now = MadeUp(FUNCTIONS), 0
    for number in range(1000):
        own = 90 * US if number >= 400 else 2 * US
        span = (10 * US + number * 100 * US, 10 * US + (number + 1) * 100 * US)
        made.call("launch", now, now + 4 * US, span, own_around=own, **ON_0)
        now += own + 10 * US
    found = parts(tap, made, 101 * MS)[0]
    assert found == {"launch": 4 * MS, "sync": 600 * 88 * US, "own": 2 * MS}


@pytest.mark.parametrize("at", [0, 50, 100])
def test_a_real_failure_is_told_wherever_it_lies_in_a_loop(tap, at):
    made = MadeUp(FUNCTIONS, device_time=False)
    for step in range(100):
        for number, kernel in enumerate("abc", 1):
            start = step * MS + number * 100 * US
            made.call("launch", start, start + 5 * US, kernel=kernel, **ON_0)
    made.call("copyAsync", at * MS, at * MS + US, flags=FAILED, status=9)
    assert "copyAsync failed 1 time" in parts(tap, made, 101 * MS)[2]
