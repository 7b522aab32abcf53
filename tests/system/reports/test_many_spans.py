"""One call, such as a graph's launch, has any number of spans, which any thread may write."""

from collections import Counter

import pytest

from exporting import FUNCTIONS, HERE
from exporting import export_fixture  # noqa: F401
from made_up import MadeUp
from test_device_reports import view

US = 1000
CALLS, WALL_NS = 3, 100_000 * US

# The reader's batches hold 4,096 spans, unless one call has more.
few_or_many = pytest.mark.parametrize("each", [2, 5000])


def graphs(each):
    """Two threads launch at the same instants. Returns the trace, and the spans of each kernel."""
    made, spans, now = MadeUp(FUNCTIONS), {}, 100
    for call in range(CALLS):
        for tid in (7, 8):
            details = {"kernel": f"graph{tid}", "tid": tid, **HERE}
            made.call("launch", 10 * call, 10 * call + 5, **details)
            for number in range(each):
                span, now = (now, now + (tid - 6) * US), now + 3 * US
                made.span("launch", 10 * call, *span, (tid, 20, 21)[number % 3], **details)
                spans.setdefault(details["kernel"], []).append(span)
    return made, spans


@few_or_many
def test_every_span_counts_in_the_views_and_the_summary(tap, each):
    graphs(each)[0].write(tap.folder / "a", WALL_NS)
    count = CALLS * each
    keys = ("calls", "timed", "total_ns")
    assert {row["name"]: [int(row[key]) for key in keys] for row in view(tap, "kernel")} == {
        "graph7": [CALLS, count, count * US],
        "graph8": [CALLS, count, count * 2 * US],
    }
    (device,) = view(tap, "device")
    assert (int(device["operations"]), int(device["busy_ns"])) == (2 * count, count * 3 * US)
    busy = {2: "18.0 us", 5000: "45.0 ms"}[each]
    assert f"opencl 0 busy {busy}" in tap.acceltap("report", ".").stdout


@few_or_many
def test_every_span_is_in_the_timeline_with_its_call_s_id(export, each):
    made, spans = graphs(each)
    timeline = export(of=made, wall_ns=WALL_NS)
    for kernel, times in spans.items():
        assert [(s.start, s.end) for s in timeline.executions if s.name == kernel] == times
    ids = Counter(s.args["id"] for s in timeline.executions)
    assert len(ids) == 2 * CALLS and ids == {call.args["id"]: each for call in timeline.calls}


def test_spans_count_under_their_own_kernels(tap):
    made = MadeUp(FUNCTIONS)
    made.call("launch", 0, 5, kernel="graph#1", **HERE)
    for start, kernel in ((10, "first"), (20, "second"), (30, "second")):
        made.span("launch", 0, start, start + 4, 7, kernel=kernel, **HERE)
    made.write(tap.folder / "a", WALL_NS)
    rows = {row["name"]: (row["calls"], row["total_ns"]) for row in view(tap, "kernel")}
    assert rows == {"graph#1": ("1", ""), "first": ("0", "4"), "second": ("0", "8")}
    assert "second" in tap.acceltap("report", ".").stdout
