"""`diff` on made-up runs whose noise is known, and on real ones where counts change."""

import csv
import io
import itertools
import json

import pytest

from harness import ROOT
from made_up import MadeUp

MS = 1_000_000
FAILED = 1
FUNCTIONS = {"launch": "launch", "copy": "memcpy", "wait": "sync", "ask": "other"}
STEADY = [100, 101, 99, 102, 98]
NUMBERS = itertools.count(1)


def write_run(tap, ms=100, kernel="k", copies=20, ask_ns=1000, flags=0, folder=None, **process):
    """A run that lasts 50 ms longer than its kernel."""
    number = next(NUMBERS)
    process = {"run": str(number), "origin": number * 10**10, **process}
    made = MadeUp(FUNCTIONS, pid=number, **process)
    made.call("ask", 0, ask_ns, flags=flags)
    for i in range(copies):
        made.call("copy", MS + 10 * i, MS + 10 * i + 5, bytes=4096)
    end = int((10 + ms) * MS)
    made.call("launch", 9 * MS, 9 * MS + 10, kernel=kernel, span=(10 * MS, end))
    made.call("wait", 10 * MS, end)
    name = f"{folder or number}/t{number}"
    made.write(tap.folder / name, end + 40 * MS)
    return name


def side(tap, times=STEADY, **details):
    return [write_run(tap, ms, **details) for ms in times]


def diff(tap, before, after, *words):
    return tap.acceltap("diff", "--before", *before, "--after", *after, *words)


def changes(tap, before, after, *words):
    result = diff(tap, before, after, "--format", "json", *words)
    return {(row["kind"], row["name"], row["metric"]): row for row in json.loads(result.stdout)}


def gate(tap, before, after, *words, over="5%"):
    return diff(tap, before, after, "--fail-over", over, *words).returncode


def test_medians_are_compared_by_name_and_the_largest_change_comes_first(tap):
    rows = changes(tap, side(tap), side(tap, [75, 74, 76, 73, 500], copies=30))
    figures = {
        key: (row["before"], row["after"], row["change"], row["percent"], row["verdict"])
        for key, row in rows.items()
    }
    assert figures["kernel", "k", "device_time"] == (100 * MS, 75 * MS, -25 * MS, -25, "less")
    assert figures["function", "wait", "time"] == (100 * MS, 75 * MS, -25 * MS, -25, "less")
    assert figures["run", "wall", "time"] == (150 * MS, 125 * MS, -25 * MS, -16.6667, "less")
    assert figures["function", "copy", "calls"] == (20, 30, 10, 50, "more")
    assert figures["function", "copy", "bytes"] == (81920, 122880, 40960, 50, "more")
    assert figures["kernel", "k", "calls"] == (1, 1, 0, 0, "same")
    sizes = [abs(row["change"]) for key, row in rows.items() if key[2].endswith("time")]
    assert sizes == sorted(sizes, reverse=True)


def test_the_table_shows_changes_and_the_gate_s_verdict(tap):
    result = diff(tap, side(tap), side(tap, [ms + 25 for ms in STEADY]), "--fail-over", "20%")
    assert (result.returncode, result.stderr) == (1, "")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[1].startswith("run wall time 150 ms 175 ms +25.0 ms +16.7% ")
    assert lines[1].endswith(" slower")
    assert lines[2].startswith("kernel k device_time") and lines[2].endswith("slower: FAIL")
    assert lines[-1] == "FAIL: 3 figures grew by more than both 20% and the noise"
    assert "copy" not in result.stdout


@pytest.mark.parametrize(
    "before, after, status",
    [
        (STEADY, [125, 126, 124, 127, 123], 1),
        (STEADY, [125, 126, 124, 127, 900], 1),
        ([100, 101, 99, 102, 300], [125, 126, 124, 127, 123], 1),
        ([100, 101], [200, 201], 1),
        (STEADY, [100, 101, 99, 300, 400], 0),
        (STEADY, [75, 76, 74, 77, 73], 0),
        ([100] * 5, [104] * 5, 0),
        ([100, 60, 140, 80, 120], [125, 85, 165, 105, 145], 0),
    ],
)
def test_the_gate_fails_only_beyond_both_threshold_and_noise(tap, before, after, status):
    assert gate(tap, side(tap, before), side(tap, after)) == status


def test_a_pass_amid_much_noise_says_how_little_it_proves(tap):
    noisy = [100, 60, 140, 80, 120]
    result = diff(tap, side(tap, noisy), side(tap, noisy), "--fail-over", "5%")
    assert result.returncode == 0 and "could have grown by" in result.stdout


def test_tiny_rows_do_not_trip_the_gate(tap):
    before, after = side(tap), side(tap, ask_ns=900_000, copies=20)
    assert changes(tap, before, after)["function", "ask", "time"]["verdict"] == "more"
    assert gate(tap, before, after) == 0
    assert gate(tap, before, side(tap, ask_ns=5 * MS)) == 1


def test_one_new_error_in_every_run_trips_the_gate(tap):
    assert gate(tap, side(tap), side(tap, flags=FAILED)) == 1


def test_counts_trip_the_gate_unless_only_times_are_asked_for(tap):
    before, after = side(tap), side(tap, copies=40)
    assert gate(tap, before, after) == 1
    assert gate(tap, before, after, "--only", "time,device_time") == 0


@pytest.mark.parametrize("times", [[100], [200], STEADY])
def test_one_run_cannot_know_and_neither_passes_nor_fails(tap, times):
    before, after = side(tap, [100]), side(tap, times)
    result = diff(tap, before, after)
    assert result.returncode == 0 and "cannot know" in result.stdout
    rows = changes(tap, before, after).values()
    assert {row["noise"] for row in rows} == {None}
    assert {row["verdict"] for row in rows} <= {"same", "unknown"}
    assert gate(tap, before, after) == 2


def test_what_appeared_or_vanished_is_named_and_stays_text(tap):
    name = '=a,"b"\n\x1b[2J'
    before, after = side(tap), side(tap, kernel=name)
    assert changes(tap, before, after)["kernel", name, "calls"]["presence"] == "appeared"
    assert diff(tap, before, after, "--format", "csv", "-o", "out.csv").stdout == ""
    text = (tap.folder / "out.csv").read_bytes().decode()
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row["presence"]]
    assert {(r["name"], r["change"], r["presence"]) for r in rows if r["metric"] == "calls"} == {
        (f"'{name}", "1", "appeared"),
        ("k", "-1", "vanished"),
    }
    table = diff(tap, before, after).stdout
    assert "appeared" in table and "vanished" in table and "\x1b" not in table


def test_sides_with_no_kernel_in_common_get_a_warning(tap):
    before = side(tap, [100])
    assert "no kernel in common" in diff(tap, before, side(tap, [100], kernel="other")).stderr
    assert diff(tap, before, side(tap, [100]) + side(tap, [100], kernel="other")).stderr == ""


def test_a_run_s_processes_are_summed(tap):
    side(tap, [100, 50], folder="job", run="one", origin=0)
    result = diff(tap, ["job"], side(tap, [100]))
    assert "different numbers of processes" in result.stderr
    assert "one after another" not in result.stderr
    rows = changes(tap, ["job"], side(tap, [100]))
    assert rows["kernel", "k", "device_time"]["before"] == 150 * MS
    assert rows["run", "wall", "time"]["before"] == 150 * MS


@pytest.mark.parametrize(
    "details, note", [({}, "name each, as in FOLDER/*"), ({"run": "script"}, "one after another")]
)
def test_a_folder_of_runs_is_not_silently_taken_for_one(tap, details, note):
    side(tap, folder="all", **details)
    result = diff(tap, ["all"], side(tap), "--fail-over", "5%")
    assert result.returncode == 2 and note in result.stderr


def test_two_bare_paths_are_before_and_after(tap):
    before, after = side(tap, [100]), side(tap, [200])
    result = tap.acceltap("diff", *before, *after)
    assert result.stdout == diff(tap, before, after).stdout and "+100 ms" in result.stdout


def test_a_run_cannot_count_twice_on_a_side(tap):
    runs = side(tap)
    result = diff(tap, runs[:1] * 2, runs[1:])
    assert result.returncode == 2 and "the same run" in result.stderr
    assert gate(tap, runs, runs) == 0


def test_what_only_some_runs_recorded_is_left_out_with_a_warning(tap):
    before, after = side(tap), side(tap, level="totals", device_time=False)
    result = diff(tap, before, after, "--fail-over", "5%")
    assert result.returncode == 0
    assert "different levels" in result.stderr and "--device-time" in result.stderr
    keys = changes(tap, before, after)
    assert ("function", "wait", "time") in keys
    assert not [key for key in keys if key[0] == "kernel" or key[2] == "device_time"]
    assert gate(tap, before, after, "--only", "device_time") == 2


@pytest.mark.parametrize(
    "words, cause",
    [
        ("a a a", "usage:"),
        ("--before a", "usage:"),
        ("--before --after a", "usage:"),
        ("a --before a --after a", "usage:"),
        ("--before a --after missing", "cannot read missing"),
        ("--before a --after a --fail-over 0.05", "a percentage"),
        ("--before a --after a --fail-over=-5%", "a percentage"),
        ("--before a --after a --fail-over nan%", "a percentage"),
        ("--before a --after a --fail-over=", "a percentage"),
        ("--before a --after a --only byte", "did you mean 'bytes'?"),
        ("--before a --aft a a", "in full"),
    ],
)
def test_bad_usage_names_its_cause(tap, words, cause):
    write_run(tap, folder="a")
    result = tap.acceltap("diff", *words.split())
    assert result.returncode == 2 and cause in result.stderr


def record(tap, *command, runs=2, **env):
    names = [f"run-{next(NUMBERS)}" for _ in range(runs)]
    for name in names:
        tap.preloaded(*command, env={"ACCELTAP_OUTPUT": name, "ACCELTAP_LEVEL": "calls", **env})
    return names


def test_ranges_of_real_runs_are_matched(tap, toolchain):
    host = toolchain.host("budgeted.c")
    before, after = record(tap, host), record(tap, host, "wait")
    rows = changes(tap, before, after, "--fail-over", "5%", "--only", "calls,bytes")
    assert {key: (row["before"], row["after"]) for key, row in rows.items() if row["fails"]} == {
        ("range", "decode", "calls"): (40, 60),
        ("function", "clFinish", "calls"): (2, 22),
    }
    assert rows["range", "decode", "bytes"]["after"] == 2000


@pytest.mark.parametrize(
    "fault, warning, status",
    [("kill", "exit cleanly", 2), ("fail", "status other than 0", 2), ("pause", "paused", 2)],
)
def test_unlike_runs_get_a_warning_and_broken_ones_no_pass(tap, toolchain, fault, warning, status):
    host = toolchain.host("budgeted.c")
    before, after = record(tap, host), record(tap, host, fault)
    result = diff(tap, before, after, "--fail-over", "5%", "--only", "calls")
    assert result.returncode == status and warning in result.stderr


def test_a_filter_or_a_failure_must_be_in_every_run_or_in_none(tap, toolchain):
    host = toolchain.host("budgeted.c")
    plain, failed = record(tap, host), record(tap, host, "fail", runs=4)
    filtered = record(tap, host, "wait", runs=4, ACCELTAP_EXCLUDE="clFinish")
    assert gate(tap, plain, filtered[:2], "--only", "calls") == 2
    assert gate(tap, plain + failed[:1], failed[1:], "--only", "calls") == 2
    for alike in (filtered, failed):
        assert gate(tap, alike[:2], alike[2:], "--only", "calls") == 0


@pytest.mark.native
def test_runs_on_pocl_have_every_kind_of_figure(tap, toolchain):
    program = toolchain.compile(ROOT / "tests/bench/compare_steps.c", "-lOpenCL")
    runs = record(tap, program, 10, runs=4, ACCELTAP_DEVICE_TIME="on")
    rows = changes(tap, runs[:2], runs[2:])
    assert rows["kernel", "relax", "calls"]["after"] == 20
    assert rows["range", "upload", "bytes"]["after"] == 20 * 4096
    assert {("kernel", "relax", "device_time"), ("range", "solve", "device_time")} <= set(rows)
    assert gate(tap, runs[:2], runs[2:], "--only", "calls,bytes,errors") == 0
    budgets = ["sync.calls@upload=0", "launch.calls@solve=40", "launch.device_time@solve=1h"]
    assert tap.acceltap("check", runs[0], "--max", *budgets).returncode == 0


def test_a_kernel_s_time_is_explained_where_no_device_time_stands_beside_it(tap):
    for folder, end in (("old", 10 * MS), ("new", 50 * MS)):
        made = MadeUp(FUNCTIONS, device_time=False)
        made.call("launch", 0, end, kernel="k")
        made.write(tap.folder / folder, end)
    assert "that of its launch calls" in tap.acceltap("diff", "old", "new").stdout
