"""What the files and reports make of ranges, models and windows, on made-up traces."""

import csv
import io
import json
import random
from collections import Counter

import pytest

from harness import read_csv
from made_up import MadeUp, frame, pack_records

MS = 1_000_000
FAILED, UNFINISHED, LOADS, EXECUTES = 1, 4, 128, 256
FUNCTIONS = {"launch": "launch", "copy": "memcpy", "wait": "sync", "get": "memory"}
ON_0 = {"device": 0, "stream": 1}


def table(tap, columns, *words):
    """The rows, with the columns' values between spaces and `-` for an empty one."""
    result = tap.acceltap(*words, "--format", "csv", ".")
    assert result.returncode == 0, result.stderr
    rows = csv.DictReader(io.StringIO(result.stdout, newline=""))
    return [" ".join(row[name] or "-" for name in columns.split()) for row in rows]


def by(tap, view, columns):
    return table(tap, columns, "report", "--by", view)


def records(tap, kind, columns, *flags):
    return table(tap, columns, "export", "--records", kind, *flags)


def summary(tap):
    result = tap.acceltap("report", ".")
    assert result.returncode == 0, result.stderr
    return result.stdout


def profile(tap):
    return json.loads(tap.acceltap("report", ".", "--format", "json").stdout)["processes"][0]


def test_ranges_and_marks_are_rows_with_their_depth(tap):
    made = MadeUp(FUNCTIONS)
    made.annotate("range", 10, 100, "outer")
    made.annotate("range", 20, 150, "crossing", detail="lib")
    made.annotate("mark", 30, 30, "here")
    made.annotate("range", 35, 40, "elsewhere", tid=8)
    made.async_range(50, 500, "request", ended_by=8)
    made.annotate("range", 100, 110, None)
    made.annotate("range", 150, 160, "next")
    made.write(tap.folder / "trace", 1000)
    assert records(tap, "ranges", "tid name start_ns end_ns duration_ns depth kind domain") == [
        "7 outer 10 100 90 0 range -",
        "7 crossing 20 150 130 1 range lib",
        "7 here 30 30 0 2 mark -",
        "8 elsewhere 35 40 5 0 range -",
        "7 request 50 500 450 2 async -",
        "7 (no room for its name) 100 110 10 1 range -",
        "7 next 150 160 10 0 range -",
    ]
    assert records(tap, "ranges", "name", "--from", "155ns") == ["request", "next"]


def test_unbalanced_ranges_are_closed_and_reported(tap):
    made = MadeUp(FUNCTIONS, windows=[(20, 1000)])
    made.annotate("ended", 10, 50, "begun in a pause", number=1)
    made.async_range(30, None, "lost")
    made.annotate("stray", 35, 35)
    made.annotate("range", 40, None, "open")
    made.write(tap.folder / "trace", 1000)
    assert records(tap, "ranges", "name end_ns unclosed") == [
        "begun in a pause 50 0",
        "lost 1000 1",
        "open 1000 1",
    ]
    assert by(tap, "range", "name unclosed") == ["lost 1", "open 1", "begun in a pause 0"]
    assert [profile(tap)[key] for key in ("ranges", "unclosed_ranges", "stray_range_ends")] == [
        3,
        2,
        1,
    ]
    assert "3 ranges | 2 ranges never closed | 1 pop without a range" in summary(tap)


def test_the_files_exist_only_when_they_have_rows(tap):
    MadeUp(FUNCTIONS).write(tap.folder / "plain", 1000)
    made = MadeUp(FUNCTIONS, pid=9)
    made.annotate("range", 1, 2, '=a,"b"\n\x1b')
    made.annotate("operator", 3, 4, "op")
    made.write(tap.folder / "named", 1000)
    assert tap.acceltap("recover", "plain", "named").returncode == 0
    assert not {"ranges.csv", "operators.csv"} & {p.name for p in tap.folder.glob("plain/*")}
    assert [row["name"] for row in read_csv(tap.folder / "named/ranges.csv")] == ['\'=a,"b"\n\x1b']
    assert len(read_csv(tap.folder / "named/operators.csv")) == 1
    assert "\x1b" not in tap.acceltap("report", "named", "--by", "range").stdout


def test_operators_have_a_row_for_each_tensor(tap):
    made = MadeUp(FUNCTIONS, windows=[(0, 100), (200, 1000)])
    tensors = "Add\ninput\tf16\tND\t2x3\ninput\ti8\t\t\noutput\tf32\tNCHW\t1x2x3x4\n+9"
    made.annotate("operator", 5, 6, "early", detail="Noop")
    made.annotate("step", 10, 10, number=4)
    made.annotate("execution_step", 15, 15, number=1)
    made.annotate("operator", 20, 30, "add", detail=tensors, model="net")
    made.annotate("operator", 210, 220, "after a pause", detail="Noop")
    made.write(tap.folder / "trace", 1000)
    assert records(tap, "operators", "id model step name type role index dtype format shape") == [
        "1 - - early Noop - - - - -",
        "2 net 4 add Add input 0 f16 ND 2x3",
        "2 net 4 add Add input 1 i8 - -",
        "2 net 4 add Add output 0 f32 NCHW 1x2x3x4",
        "2 net 4 add Add omitted 9 - - -",
        "3 - - after a pause Noop - - - - -",
    ]


def test_a_range_has_the_work_that_was_launched_inside_it(tap):
    made = MadeUp(FUNCTIONS)
    made.annotate("range", 10, 200, "walk")
    made.annotate("range", 20, 100, "walk")
    made.annotate("range", 25, 60, "load")
    made.call("copy", 30, 50, bytes=100, nested=5)
    made.call("copy", 35, 40, (36, 39), bytes=100, depth=1, **ON_0)
    made.call("copy", 52, 55, bytes=7, flags=FAILED)
    made.call("launch", 150, 160, (300, 700), kernel="k", **ON_0)
    made.call("wait", 40, 45, tid=8)
    made.call("wait", 200, 700)
    made.write(tap.folder / "trace", 1000)
    assert by(tap, "range", "name count total_ns max_ns calls bytes device_ns") == [
        "walk 2 190 190 4 100 403",
        "load 1 35 35 3 100 3",
    ]


def test_ranges_of_any_shape_agree_with_a_plain_count(tap):
    chance, expected = random.Random(6), Counter()
    for pid in (1, 2):
        made, ranges = MadeUp(FUNCTIONS, pid=pid), []
        for start in chance.sample(range(1, 100_000), 1500):
            end, name = start + chance.randrange(20_000), f"r{chance.randrange(300)}"
            ranges.append((start, end, name, chance.randrange(1, 4)))
            if start % 2:
                made.async_range(start, end, name, tid=ranges[-1][3])
            else:
                made.annotate("range", start, end, name, tid=ranges[-1][3])
        for at in range(0, 100_000, 200):
            tid = chance.randrange(1, 4)
            made.call("wait", at, at + 5, tid=tid)
            expected.update({name for a, b, name, on in ranges if a <= at < b and on == tid})
        made.write(tap.folder / f"trace{pid}", 200_000)
    found = (row.split() for row in by(tap, "range", "name calls"))
    assert +Counter({name: int(calls) for name, calls in found}) == expected


def test_level_totals_gives_the_ranges_own_times(tap):
    made = MadeUp(FUNCTIONS, level="totals")
    for start in (10, 50):
        made.annotate("range", start, start + 20, "plain")
    made.annotate("range", 100, 110, "named", detail="lib")
    made.annotate("mark", 120, 120, "here")
    made.write(tap.folder / "trace", 1000)
    assert by(tap, "range", "name count total_ns p50_ns calls") == [
        "plain 2 40 20 -",
        "(other ranges) 1 - - -",
    ]
    for view in ("step", "model"):
        result = tap.acceltap("report", "--by", view, ".")
        assert result.returncode == 2 and "level totals" in result.stderr


def test_models_keep_loading_and_executing_apart(tap):
    made = MadeUp(FUNCTIONS)
    made.call("get", 0, 90, model="a.om#1", flags=LOADS, nested=10)
    made.call("copy", 10, 20, model="a.om#1", bytes=64, depth=1)
    for start in (100, 200):
        made.call("launch", start, start + 10, model="a.om#1", flags=EXECUTES, nested=2)
        made.call("launch", start + 1, start + 3, (start + 5, start + 55), model="a.om#1", depth=1)
    made.call("get", 300, 301, model="a.om#1")
    made.annotate("load", 400, 450, model="mine")
    made.call("copy", 410, 420, model="mine", bytes=8, flags=LOADS)
    made.call("copy", 425, 430, model="mine", bytes=8, flags=LOADS)
    made.annotate("execution", 500, 530, model="mine")
    made.call("wait", 510, 520, model="mine")
    made.call("wait", 600, 610)
    made.write(tap.folder / "trace", 1000)
    assert by(tap, "model", "model phase count total_ns calls bytes device_ns") == [
        "a.om#1 load 1 90 2 64 -",
        "mine load 1 50 2 16 -",
        "mine execute 1 30 1 0 -",
        "a.om#1 execute 2 20 4 0 100",
        "a.om#1 other 1 1 1 0 -",
    ]
    assert records(tap, "calls", "model") == ["a.om#1"] * 7 + ["mine"] * 3 + ["-"]


def test_shares_count_only_the_time_within_the_windows(tap):
    made = MadeUp(FUNCTIONS, windows=[(100 * MS, 110 * MS), (500 * MS, 510 * MS)])
    made.call("launch", 101 * MS, 101 * MS, (105 * MS, 400 * MS), kernel="k", **ON_0)
    made.call("wait", 102 * MS, 400 * MS)
    made.call("wait", 501 * MS, 503 * MS)
    made.write(tap.folder / "trace", 1000 * MS)
    text = summary(tap)
    assert "wall 1.00 s, 20.0 ms recorded" in text
    assert "recorded before first launch 1.00 ms | waiting 10.0 ms | outside calls 9.00 ms" in text
    assert "25.0% of the recorded time" in text
    assert by(tap, "device", "busy_ns percent_of_wall") == ["5000000 25.0000"]


def test_the_windows_of_several_processes_count_once(tap):
    for pid in (1, 2):
        made = MadeUp(FUNCTIONS, pid=pid, origin=pid * 5 * MS, windows=[(10 * MS, 20 * MS)])
        made.write(tap.folder / f"trace{pid}", 100 * MS)
    assert ", 15.0 ms recorded" in summary(tap)


@pytest.mark.parametrize("view", ["function", "thread", "kernel", "range", "step", "model"])
def test_a_trace_that_was_always_paused_reads_well(tap, view):
    MadeUp(FUNCTIONS, windows=[]).write(tap.folder / "trace", 1000)
    assert "nothing recorded" in summary(tap) and "paused   all the time" in summary(tap)
    assert by(tap, view, "") == []


def stuck(folder, pid, names):
    """Thread 7 is inside a wait, inside these ranges."""
    made = MadeUp(FUNCTIONS, pid=pid)
    scopes = [(16 + made.label(name), at) for at, name in enumerate(names)]
    made.write(folder, 1000)
    with open(folder / "trace.msgpack", "ab") as file:
        for ring, (kind, calls) in enumerate([("ring", [(3, 100)]), ("annotation_ring", scopes)]):
            packed = pack_records([(*call, 0, [0] * 4, {"flags": UNFINISHED}) for call in calls])
            file.write(frame({"kind": kind, "ring": ring, "position": 0, "tid": 7, "open": packed}))


def test_the_open_calls_names_the_ranges_of_a_stuck_thread(tap):
    stuck(tap.folder / "trace", 6, ["epoch", "b", "c", "d", "step", "reduce"])
    assert "\n         in epoch > ... > d > step > reduce\n" in summary(tap)


def test_the_open_calls_stays_short_with_many_processes(tap):
    for pid in range(1, 21):
        stuck(tap.folder / f"trace{pid}", pid, ["epoch"])
    text = summary(tap)
    assert text.count("in call ") == 4 and "and 17 more threads" in text
