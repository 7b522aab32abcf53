"""The totals leave out a call that has not returned, and the reports must not hide it for that."""

import pytest

from made_up import MARKER, UNFINISHED, MadeUp, frame, pack_records

MS = 1_000_000
FUNCTIONS = {"build": "build", "launch": "launch", "wait": "sync"}
KILLED = {"signal": 9, "wall_ns": 1000 * MS}


def write_stuck(tap, ending, **process):
    """It builds, launches, and then waits from 100 ms on."""
    made = MadeUp(FUNCTIONS, **process)
    made.call("build", 0, 90 * MS)
    made.call("launch", 95 * MS, 96 * MS, kernel="k")
    made.write(tap.folder / "trace", 0)
    waiting = pack_records([(3, 100 * MS, 0, [0] * 4, {"flags": UNFINISHED})])
    ring = {"kind": "ring", "ring": 0, "position": 0, "tid": 7, "open": waiting}
    file = tap.folder / "trace/trace.msgpack"
    before_end = file.read_bytes().rpartition(MARKER)[0]
    file.write_bytes(before_end + frame(ring) + frame({"kind": "end", "clean": False, **ending}))


def report(tap, *words):
    return tap.acceltap("report", "trace", *words).stdout


@pytest.mark.parametrize("words", [[], ["--by", "function"], ["--by", "thread"]])
def test_tables_say_how_much_they_leave_out(tap, words):
    write_stuck(tap, KILLED)
    assert "wait never returned: its 900 ms count as wall time, but not" in report(tap, *words)


def test_a_brief_call_gets_no_such_sentence(tap):
    write_stuck(tap, {**KILLED, "wall_ns": 100 * MS + 10})
    assert "in call " in report(tap) and "never returned" not in report(tap)


def test_the_wall_line_has_the_call_without_rows_too(tap):
    write_stuck(tap, KILLED, level="totals")
    assert report(tap).splitlines()[1].startswith("wall     waiting 900 ms | ")


def test_nothing_is_concluded_from_a_wall_time_that_stops_where_the_hang_began(tap):
    write_stuck(tap, {"wall_ns": 100 * MS})
    assert "wait never returned, and its length is not known" in report(tap)
    assert "faster kernels" not in report(tap)
