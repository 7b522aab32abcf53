"""`report --by step`, on made-up traces whose answers are known."""

import pytest

from made_up import MadeUp
from test_annotation_reports import ON_0, summary, table

FUNCTIONS = {"launch": "launch", "copy": "memcpy", "wait": "sync", "free": "memory"}
DEFERRED = 16
FWD = "void fwd<1>(int)"
USUAL = "step start_ns duration_ns calls bytes"


def steps(tap, columns=USUAL, *flags):
    return table(tap, columns, "report", "--by", "step", *flags)


def work(made, at, **around):
    """The host's part ends at 80."""
    made.annotate("range", at + 5, at + 80, "iteration")
    made.call("copy", at + 10, at + 15, bytes=64)
    made.call("launch", at + 20, at + 22, (at + 30, at + 40), kernel=FWD, **ON_0, **around)
    made.call("launch", at + 24, at + 26, (at + 40, at + 70), kernel="bwd", **ON_0)
    made.call("wait", at + 28, at + 75)


def wind_down(made, at):
    made.annotate("range", at, at + 500, "teardown")
    made.call("wait", at + 10, at + 20)
    made.call("copy", at + 30, at + 40, bytes=1)
    made.call("free", at + 50, at + 400)


def loop(tap, starts, numbers=None, kind="step", **process):
    made = MadeUp(FUNCTIONS, **process)
    for number, at in zip(numbers or range(1, 100), starts):
        if kind:
            made.annotate(kind, at, at, number=number)
        work(made, at)
    wind_down(made, starts[-1] + 1000)
    return made


@pytest.mark.parametrize("kind", ["step", "execution_step"])
def test_the_last_step_leaves_out_the_teardown(tap, kind):
    loop(tap, [100, 200, 300], kind=kind).write(tap.folder / "trace", 5000)
    assert steps(tap) == ["1 100 100 4 64", "2 200 100 4 64", "3 300 80 4 64"]
    assert steps(tap, "device_ns") == ["40"] * 3
    assert "steps    3, median 100 ns, slowest 100 ns (step 2), 4 calls a step" in summary(tap)


def test_a_step_at_the_foot_of_the_loop_adds_no_step_for_the_teardown(tap):
    made = loop(tap, [100, 200])
    made.annotate("step", 300, 300, number=3)
    made.write(tap.folder / "trace", 5000)
    assert steps(tap) == ["1 100 100 4 64", "2 200 100 4 64"]


def test_a_long_last_step_keeps_all_its_launches(tap):
    made = loop(tap, [100, 200])
    for at in (400, 500):
        made.call("launch", at, at + 1, kernel="bwd")
    made.call("wait", 510, 600)
    made.write(tap.folder / "trace", 5000)
    assert steps(tap)[-1] == "2 200 400 7 64"


def test_told_steps_void_those_of_executions_and_may_have_ends(tap):
    made = loop(tap, [100, 200])
    for number, at in enumerate((50, 120, 220), 1):
        made.annotate("execution_step", at, at, number=number)
    made.annotate("step_end", 127, 127)
    made.annotate("step_end", 290, 290)
    made.write(tap.folder / "trace", 5000)
    assert steps(tap) == ["1 100 70 3 64", "2 200 90 4 64"]


def test_chosen_steps_do_not_reach_across_pauses(tap):
    made = MadeUp(FUNCTIONS, windows=[(99, 301), (899, 1001)])
    for number, at in {2: 100, 3: 200, 4: 300, 10: 900, 11: 1000}.items():
        made.annotate("step", at, at, number=number)
        if number in (2, 3, 10):
            work(made, at)
    made.write(tap.folder / "trace", 5000)
    assert steps(tap) == ["2 100 100 4 64", "3 200 100 4 64", "10 900 100 4 64"]


def test_outliers_are_flagged_within_each_process(tap):
    starts = [0, 100, 202, 301, 701, 800, 910]
    loop(tap, starts).write(tap.folder / "a", 50_000)
    loop(tap, range(0, 2000, 400), pid=9).write(tap.folder / "b", 50_000)
    assert [row for row in steps(tap, "outlier trace step") if row[0] == "1"] == ["1 a 4"]


@pytest.mark.parametrize("mark, offset", [("iteration", 5), ("fwd", 20), ("cop?", 10)])
def test_a_mark_makes_steps_after_the_fact(tap, mark, offset):
    made = MadeUp(FUNCTIONS)
    made.annotate("step", 1, 1, number=1)
    made.call("launch", 50, 51, kernel="fwd", flags=DEFERRED)
    for at in (100, 200, 300):
        work(made, at, nested=1)
        made.call("launch", at + 21, at + 22, kernel=FWD, depth=1)
    made.write(tap.folder / "trace", 5000)
    assert steps(tap, "step start_ns", "--step-mark", mark) == [
        f"{step} {100 * step + offset}" for step in (1, 2, 3)
    ]


@pytest.mark.parametrize("flag", ["--step-mark", "--fp-point", "--bp-point"])
def test_a_name_that_matches_nothing_is_refused_with_near_ones(tap, flag):
    loop(tap, [100, 200]).write(tap.folder / "trace", 5000)
    result = tap.acceltap("report", "--by", "step", flag, "Iteraton", ".")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{flag} 'Iteraton' matches no" in result.stderr
    assert result.stderr.endswith("did you mean 'iteration'?\n")


def test_points_are_for_the_view_of_steps(tap):
    loop(tap, [100, 200]).write(tap.folder / "trace", 5000)
    result = tap.acceltap("report", "--by", "range", "--fp-point", "iteration", ".")
    assert result.returncode == 2 and "are for --by step" in result.stderr


PARTS = "input_gap_ns forward_backward_ns tail_ns"


def test_points_split_a_step_by_the_devices_times(tap):
    made = loop(tap, [100, 200, 300])
    made.annotate("step_end", 190, 190)
    made.write(tap.folder / "trace", 5000)
    assert steps(tap, PARTS, "--fp-point", "fwd", "--bp-point", "bwd") == [
        "30 40 20",
        "40 40 30",
        "30 40 10",
    ]
    assert steps(tap, PARTS, "--bp-point", "iteration")[1] == "- - 20"


def test_a_host_that_runs_ahead_has_no_input_gap(tap):
    made = MadeUp(FUNCTIONS)
    for step in (1, 2, 3):
        made.annotate("step", 10 * step, 10 * step, number=step)
        for i, kernel in enumerate(("fwd", "bwd", "update")):
            span = (300 * step + 100 * i, 300 * step + 100 * i + 100)
            made.call("launch", 10 * step + i + 1, 10 * step + i + 2, span, kernel=kernel, **ON_0)
    made.write(tap.folder / "trace", 5000)
    assert steps(tap, PARTS, "--fp-point", "fwd", "--bp-point", "bwd")[1:] == ["0 200 100"] * 2
