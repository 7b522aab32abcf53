"""Checks of the spans that a simulated device has given."""

import pytest


def spans(trace):
    """The rows of device.csv with numbers for times, each checked against its call."""
    calls = {call["id"]: call for call in trace.calls}
    found = trace.device
    assert len({span["id"] for span in found}) == len(found)
    for span in found:
        call = span["call"] = calls[span["id"]]
        span["start"], span["end"] = int(span["start_ns"]), int(span["end_ns"])
        assert int(call["start_ns"]) <= span["start"] <= span["end"]
        assert all(span[key] == call[key] for key in ("device", "stream", "category", "bytes"))
    return found


def lost(trace):
    return trace.profile["device_uncollected"]


def assert_times(trace, microseconds, uncollected=0, start=0):
    """Right to the most that the clock may be corrected by."""
    durations = [int(span["duration_ns"]) / 1000 for span in spans(trace)[start:]]
    assert durations == pytest.approx(microseconds, rel=0.004, abs=0.01)
    assert lost(trace) == uncollected


def assert_ended_by_waits(trace):
    waits = [call for call in trace.calls if call["category"] == "sync"]
    for span in spans(trace):
        after = (w for w in waits if int(w["id"]) > int(span["id"]))
        wait = next(w for w in after if w["stream"] in ("", span["stream"]))
        assert span["end"] <= int(wait["end_ns"])
