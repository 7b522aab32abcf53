"""--from, --to, --steps and --step-mark in every command, on made-up traces."""

import csv
import io
import json

import pytest

from made_up_loops import Program
from pages import data_in, write_page
from test_annotation_reports import table
from test_getters import build_host

# Step n starts at 10n us, and makes four calls.
LOOP = "build 8 " + "up a b wait 6 " * 30
WINDOWS = [
    ["--steps", "11-20"],
    ["--steps", " 11 - 20 "],
    ["--from", "110us", "--to", "0.21 MS"],
    ["--step-mark", "copy", "--steps=11-20"],
]


def write(tap, words=LOOP, name="trace", **options):
    Program(**options).run(words).write(tap.folder / name)


def rows(result):
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.mark.parametrize("window", WINDOWS)
def test_every_view_covers_just_the_window(tap, window):
    program = Program(kernel_ns=500).run(LOOP)
    program.made.annotate("range", 0, 150_000, "early")
    program.made.annotate("range", 0, 5_000, "gone")
    program.write(tap.folder / "trace")

    def view(name, columns):
        return sorted(table(tap, columns, "report", "--by", name, *window))

    assert view("function", "function calls") == ["copy 10", "launch 20", "wait 10"]
    assert view("kernel", "name calls total_ns") == ["a 10 5000", "b 10 5000"]
    assert view("thread", "calls") == ["40"]
    assert view("rank", "calls wall_ns") == ["40 100000"]
    assert view("range", "name total_ns calls") == ["early 40000 16"]
    assert view("device", "busy_ns percent_of_wall") == ["10000 10.0000"]
    assert view("step", "step") == [str(step) for step in range(11, 21)]
    said = tap.acceltap("report", *window, ".").stdout
    assert "window 110 us to 210 us   1 process   40 calls" in said and "steps    10" in said
    whole = json.loads(tap.acceltap("report", "--format", "json", *window, ".").stdout)
    assert whole["processes"][0]["calls"] == 40
    page = tap.acceltap("report", "--format", "html", *window, ".").stdout
    assert '"from_ns":110000' in page and '"calls":40,' in page


def test_steps_take_their_work_along_when_the_host_runs_ahead(tap):
    write(tap, "up a b " * 30 + "wait", kernel_ns=50_000)
    window = ["--steps", "11-20"]
    busy = table(tap, "busy_ns percent_of_wall", "report", "--by", "device", *window)
    assert busy == ["1000000 100.0000"]
    calls = rows(tap.acceltap("export", *window, "."))
    assert [int(row["id"]) for row in calls] == list(range(31, 61))
    work = rows(tap.acceltap("export", "--records", "device", *window, "."))
    assert [row["id"] for row in work] == [c["id"] for c in calls if c["function"] == "launch"]
    events = json.loads(tap.acceltap("export", "--format", "chrome", *window, ".").stdout)
    names = [event.get("name", "") for event in events["traceEvents"]]
    assert [n for n in names if n.startswith("step ")] == [f"step {n}" for n in range(11, 21)]


def test_each_process_has_its_own_steps(tap):
    write(tap, name="a")
    write(tap, "55 " + LOOP, name="b", pid=9)
    assert table(tap, "calls", "report", "--by", "rank", "--steps", "29-") == ["8", "8"]


def test_a_window_keeps_the_pauses_in_it(tap):
    write(tap, windows=[(0, 150_000), (160_000, 400_000)])
    result = tap.acceltap("report", "--format", "json", "--from", "100us", "--to", "200us", ".")
    assert json.loads(result.stdout)["processes"][0]["recorded_ns"] == 90_000


def test_a_window_does_not_pass_for_getters_that_it_cannot_place(tap, toolchain):
    assert tap.preloaded(build_host(toolchain), "return", 100).returncode == 0
    result = tap.acceltap("check", ".", "--from", "1ns", "--max", "hipGetDevice.calls=1000000")
    assert result.returncode == 2 and "were only counted" in result.stderr
    assert "leaves out the getters" in tap.acceltap("report", "--from", "1ns", ".").stderr


def test_a_window_begins_after_the_call_that_it_would_cut(tap):
    write(tap, "a wait b wait", kernel_ns=100_000)
    assert "window 101 us to " in tap.acceltap("report", "--from", "50us", ".").stdout


def test_budgets_are_about_the_window(tap):
    write(tap)
    budgets = ["--max", "build.calls=0", "launch.calls=20", "wall=100us"]
    result = tap.acceltap("check", ".", "--format", "csv", "--steps", "11-20", *budgets)
    assert [row["measured"] for row in rows(result)] == ["0", "20", "100000"]
    assert tap.acceltap("check", ".", *budgets).returncode == 1


def test_diff_leads_with_the_time_per_step(tap):
    write(tap, "9000 " + "up a b wait 6 " * 30, name="before")
    write(tap, "up #1 wait 2 " * 30, name="after")
    words = ["diff", "before", "after", "--steps", "5-14"]
    step, wall = rows(tap.acceltap(*words, "--format", "csv"))[:2]
    assert (step["kind"], step["before"], step["after"]) == ("step", "10000", "5000")
    assert (wall["name"], wall["before"], wall["after"]) == ("wall", "100000", "50000")
    assert tap.acceltap(*words[:3]).stdout.splitlines()[1].split()[:3] == ["step", "per", "step"]


@pytest.mark.parametrize("other", ["a wait " * 90, "a b"])
def test_diff_compares_no_steps_that_are_unlike(tap, other):
    write(tap, name="before")
    write(tap, other, name="after")
    result = tap.acceltap("diff", "before", "after")
    assert "per step" not in result.stdout and "time per step is left out" in result.stderr


COMMANDS = [["report"], ["export"], ["diff", "trace"], ["check", "--max", "wall=1s"]]


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--steps 20-40", "the last step in trace is step 30"),
        ("--steps 0-3", "steps count from 1"),
        ("--steps 1,5", "it is not one range"),
        ("--steps ten", "--steps cannot be 'ten'"),
        ("--steps 3 --to 1s", "leave --from and --to out"),
        ("--from 2s --to 1s", "--from 2s is after --to 1s"),
        ("--step-mark cpy", "did you mean 'copy'?"),
    ],
)
def test_a_bad_window_is_refused_by_every_command(tap, flags, cause):
    write(tap)
    for command in COMMANDS:
        result = tap.acceltap(*command, *flags.split(), "trace")
        assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr


@pytest.mark.parametrize(
    "words, options, flags, cause",
    [
        (LOOP, {"level": "totals"}, "--to 1s", "recorded at level totals"),
        (LOOP, {}, "--from 1s", "no call in trace starts between 1.00 s and its end"),
        ("a b c", {}, "--steps 1", "no steps found in trace"),
    ],
)
def test_a_window_that_the_trace_cannot_give_is_refused(tap, words, options, flags, cause):
    write(tap, words, **options)
    for command in (each for each in COMMANDS if each != ["export"]):
        result = tap.acceltap(*command, *flags.split(), "trace")
        assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr


def test_a_window_on_dropped_rows_does_not_deny_their_calls(tap, toolchain):
    bounded = ["--getters", "record", "--max-size", "1M", "-o", "out"]
    result = tap.acceltap("run", *bounded, "--", build_host(toolchain), "return", 1_000_000)
    assert result.returncode == 0, result.stderr
    assert "that kept its row" in tap.acceltap("report", "--from", "1h", "out").stderr


def test_the_pages_charts_span_just_the_window(tap):
    write(tap, kernel_ns=500)
    series = data_in(write_page(tap, "--steps", "11-20", "trace"))["series"]
    assert series["bin_ns"] == 200 and not any(series["paused_ns"])
    assert series["call_ns"]["memcpy"] == ([200, 200] + [0] * 48) * 10
    assert sum(series["all_devices_ns"]) == 10_000


@pytest.mark.parametrize(
    "step, done, has_row",
    [("wait", 0, True), ("", 0, True), ("", 2_000_000, False), ("callback", 0, False)],
)
def test_diff_takes_no_hosts_time_for_a_windows_steps(tap, step, done, has_row):
    program = Program().run(f"up a b {step} " * 30)
    program.done = done
    program.run("wait").write(tap.folder / "trace")
    result = tap.acceltap("diff", "trace", "trace", "--steps", "11-20")
    assert ("per step" in result.stdout) == has_row != ("--device-time" in result.stderr)
