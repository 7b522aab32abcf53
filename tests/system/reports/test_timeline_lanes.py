"""Slices that overlap in any way all reach a lane where they nest."""

import random

from exporting import FUNCTIONS, HERE
from exporting import export_fixture  # noqa: F401
from made_up import MadeUp, frame


def times(slices):
    return [(s.start, s.end) for s in slices]


def test_work_that_starts_with_its_call_keeps_its_arrow(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("launch", 10, 12, (10, 50), **HERE)
    trace.call("launch", 60, 60, (60, 60), **HERE)
    assert times(b for _, b in export(of=trace).arrows) == [(11, 50), (61, 61)]


def test_overlapping_work_takes_as_many_lanes_as_ran_at_once(export):
    chance = random.Random(1)
    starts = [2000 + chance.randrange(20_000) for _ in range(1000)]
    spans = [(start, start + 1 + chance.randrange(200)) for start in starts]
    trace = MadeUp(FUNCTIONS)
    for number, span in enumerate(spans):
        trace.call("launch", 2 * number, 2 * number + 1, span, **HERE)
    timeline = export(of=trace)
    assert times(b for _, b in timeline.arrows) == spans
    assert not any(s.depth for s in timeline.executions)
    most = max(sum(start <= instant < end for start, end in spans) for instant in starts)
    assert [lane.name for lane in timeline.lanes] == ["thread"] + ["opencl 0 stream 1"] * most


def test_a_very_long_queue_loses_nothing_and_keeps_to_one_lane(export):
    trace, count = MadeUp(FUNCTIONS), 17_000
    for number in range(count):
        trace.call("launch", number, number + 1, (count + number, count + number + 1), **HERE)
    timeline = export(of=trace)
    assert (len(timeline.arrows), len(timeline.lanes)) == (count, 2)


def test_calls_of_coroutines_that_cross_go_on_another_lane(export):
    trace = MadeUp(FUNCTIONS)
    intervals = [(0, 100), (10, 20), (50, 150), (60, 160), (100, 110), (155, 170), (170, 180)]
    for start, end in intervals:
        trace.call("wait", start, end)
    timeline = export(of=trace)
    assert times(timeline.calls) == intervals
    aside = [s for s in timeline.calls if s.lane.name == "thread 7, overlapping"]
    assert times(aside) == [(50, 150), (60, 160)]


def test_any_intervals_are_all_shown(export):
    chance, trace = random.Random(2), MadeUp(FUNCTIONS)
    starts = [chance.randrange(300) for _ in range(1500)]
    intervals = [(start, start + chance.choice([0, 0, 1, 2, 5, 40])) for start in starts]
    threads = [chance.randrange(7, 10) for _ in intervals]
    for (start, end), tid in zip(intervals, threads):
        trace.call("launch", start, end, (start, end + 1), tid=tid, **HERE)
    timeline = export(of=trace)
    assert sorted(times(timeline.calls)) == sorted(intervals)
    assert len(timeline.arrows) == len(set(zip(starts, threads))), "spans go to the first such call"


def test_rounding_does_not_push_a_call_out_of_its_caller(tap, export):
    trace = MadeUp(FUNCTIONS)
    for number in range(300):
        trace.call("wait", 11 * number, 11 * number + 11)
        trace.call("copy", 11 * number + 4, 11 * number + 11, depth=1)
    trace.write(tap.folder / "trace", 0)
    with open(tap.folder / "trace/trace.msgpack", "ab") as file:
        file.write(frame({"kind": "end", "clock": [100_000, 37_123, 37_123]}))
    timeline = export()
    assert len(timeline.lanes) == 1
    assert [s.depth for s in timeline.calls] == [0, 1] * 300


def test_durations_that_a_double_cannot_hold_stay_whole(export):
    trace = MadeUp(FUNCTIONS)
    for duration in range(1100, 1000, -1):
        trace.call("wait", 2000 - duration, 2000)
    assert [(s.end, s.depth) for s in export(of=trace).calls] == [(2000, n) for n in range(100)]


def test_nesting_too_deep_for_a_viewer_goes_on_other_lanes(export):
    trace = MadeUp(FUNCTIONS)
    for depth in range(600):
        trace.call("wait", depth, 2000 - depth, depth=depth)
    assert times(export(of=trace).calls) == [(depth, 2000 - depth) for depth in range(600)]


def test_ranges_too_deep_for_a_viewer_leave_room_for_calls(export):
    trace = MadeUp(FUNCTIONS)
    for depth in range(256):
        trace.annotate("range", depth, 900 - depth, "again")
    trace.call("wait", 400, 410)
    slices = export(of=trace).calls
    assert len(slices) == 257 and slices[-1].lane == slices[0].lane
