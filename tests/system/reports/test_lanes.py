"""Which thread's ranges, models and budgets a call counts for, on made-up traces."""

import csv
import io

import pytest

from made_up import MadeUp

US = 1000
FUNCTIONS = {"launch": "launch", "copy": "memcpy", "wait": "sync", "get": "other"}
MAIN, HELPER, OTHER = 7, 8, 9


def launch(made, tid, start, count, every=20, device=0, stream=1):
    """Times are in microseconds. Each kernel runs for 3."""
    for at in range(start * US, (start + count * every) * US, every * US):
        place = {"tid": tid, "device": device, "stream": stream}
        made.call("launch", at, at + 5 * US, (at + 5 * US, at + 8 * US), **place)


def scope(made, name, start, end, tid=MAIN):
    made.annotate("range", start * US, end * US, name, tid=tid)


def rows(tap, made, columns="calls elsewhere", view="range"):
    made.write(tap.folder / "trace", 10**9)
    result = tap.acceltap("report", "--by", view, "--format", "csv", ".")
    assert result.returncode == 0, result.stderr
    table = csv.DictReader(io.StringIO(result.stdout))
    name = "name" if view == "range" else view
    found = {row[name]: " ".join(row[each] or "-" for each in columns.split()) for row in table}
    return found, result.stderr


def check(tap, *words):
    result = tap.acceltap("check", ".", "--max", *words)
    return result.returncode, result.stdout + result.stderr


def train(made, steps, main=MAIN, start=0, devices=(0,)):
    """The main thread launches 4 on each device, and then each device's helper launches 10."""
    for at in range(start, start + 1000 * steps, 1000):
        for device in devices:
            launch(made, main, at + 100 * device, 4, device=device)
            launch(made, HELPER + device, at + 400 + device, 10, device=device)
        scope(made, "backward", at + 300, at + 900, main)


@pytest.mark.parametrize("steps", [1, 400])
def test_a_range_gets_the_work_that_a_helper_does_in_turn(tap, steps):
    made = MadeUp(FUNCTIONS)
    train(made, steps)
    for at in range(0, 1000 * steps, 1000):
        made.call("get", (at + 350) * US, (at + 351) * US, tid=HELPER)
        made.call("copy", (at + 700) * US, (at + 701) * US, tid=HELPER, bytes=64, direction="d2d")
        scope(made, "layer", at + 390, at + 450, HELPER)
    found, warning = rows(tap, made, "calls bytes device_ns elsewhere")
    assert found == {
        "backward": f"{12 * steps} {64 * steps} {30 * US * steps} -",
        "layer": f"{3 * steps} 0 {9 * US * steps} -",
    }
    assert warning == ""
    assert check(tap, f"launch.calls@backward={10 * steps}")[0] == 0
    assert check(tap, f"launch.calls@backward={10 * steps - 1}")[0] == 1


def test_a_window_may_begin_in_the_helpers_turn(tap):
    made = MadeUp(FUNCTIONS)
    train(made, 5)
    made.write(tap.folder / "trace", 10**9)
    words = ["--by", "range", "--format", "csv", "--from", "490us", "."]
    (row,) = csv.DictReader(io.StringIO(tap.acceltap("report", *words).stdout))
    assert (row["calls"], row["elsewhere"]) == ("45", "")


def test_a_name_that_both_threads_are_in_counts_a_call_once(tap):
    made = MadeUp(FUNCTIONS)
    train(made, 1)
    scope(made, "backward", 390, 450, HELPER)
    assert rows(tap, made)[0] == {"backward": "10 -"}


def test_a_model_gets_its_helpers_work(tap):
    made = MadeUp(FUNCTIONS)
    train(made, 1)
    made.annotate("execution", 0, 900 * US, model="net")
    assert rows(tap, made, view="model") == ({"net": "14 -"}, "")


def test_the_helpers_of_two_devices_may_overlap(tap):
    made = MadeUp(FUNCTIONS)
    train(made, 5, devices=(0, 1))
    assert rows(tap, made)[0] == {"backward": "100 -"}


def test_the_helper_follows_the_loop_to_another_thread(tap):
    made = MadeUp(FUNCTIONS)
    train(made, 3)
    train(made, 3, main=OTHER, start=5000)
    assert rows(tap, made)[0] == {"backward": "60 -"}


def test_a_new_helper_for_each_turn_counts(tap):
    made = MadeUp(FUNCTIONS)
    launch(made, MAIN, 0, 1)
    for number in range(1, 6):
        launch(made, 100 + number, 1000 * number, 10)
    scope(made, "all", 500, 9000)
    assert rows(tap, made)[0] == {"all": "50 -"}


def test_a_thread_that_only_copies_neither_helps_nor_disturbs(tap):
    made = MadeUp(FUNCTIONS)
    train(made, 5)
    for at in range(402, 5000, 1000):
        made.call("copy", at * US, (at + 30) * US, tid=OTHER, bytes=8, device=0, stream=1)
    assert rows(tap, made, "calls bytes elsewhere") == ({"backward": "50 0 5"}, "")


def test_a_loader_that_sleeps_in_a_range_does_not_get_the_main_threads_training(tap):
    made = MadeUp(FUNCTIONS, pid=MAIN)
    for at in range(0, 20_000, 1000):
        scope(made, "load", at, at + 990, OTHER)
        launch(made, OTHER, at + 920, 3)
        launch(made, MAIN, at + 1020, 4)
        launch(made, HELPER, at + 1400, 10)
    assert rows(tap, made)[0] == {"load": f"{3 * 20} {14 * 19}"}


def test_a_loader_that_launches_just_before_the_helper_does_not_take_it_away(tap):
    made = MadeUp(FUNCTIONS)
    launch(made, OTHER, 0, 3)
    train(made, 5, start=1000)
    launch(made, OTHER, 1320, 3)
    for at in (1425, 1465, 1505):
        launch(made, OTHER, at, 1)
    found, warning = rows(tap, made)
    assert (found, warning) == ({"backward": "50 6"}, "")


def overlapping(made):
    launch(made, MAIN, 1000, 20)
    launch(made, HELPER, 1002, 20)


def alternating(made):
    launch(made, MAIN, 1000, 20)
    launch(made, HELPER, 1010, 20)


def during_a_wait(made):
    launch(made, MAIN, 1000, 19)
    made.call("wait", 1400 * US, 2000 * US)
    launch(made, HELPER, 1500, 20)


def inside_a_range_of_its_own(made):
    launch(made, MAIN, 1000, 10)
    launch(made, HELPER, 1300, 20)
    scope(made, "other", 1290, 2500, HELPER)
    launch(made, MAIN, 2000, 10)


def on_a_stream_of_its_own(made):
    launch(made, MAIN, 1000, 20)
    launch(made, HELPER, 1500, 20, stream=2)


@pytest.mark.parametrize(
    "shape",
    [overlapping, alternating, during_a_wait, inside_a_range_of_its_own, on_a_stream_of_its_own],
)
def test_threads_side_by_side_are_not_credited_to_each_other(tap, shape):
    made = MadeUp(FUNCTIONS)
    scope(made, "request", 900, 3000)
    shape(made)
    found, warning = rows(tap, made)
    assert (found["request"], warning) == ("20 20", "")
    assert check(tap, "launch.calls@request=20")[0] == 0


def test_workers_under_a_sleeping_thread_keep_their_own_work(tap):
    made = MadeUp(FUNCTIONS)
    launch(made, MAIN, 0, 5)
    for at in range(1000, 9000, 1000):
        for tid, start in ((HELPER, at), (OTHER, at + 300)):
            scope(made, f"request {tid}", start, start + 600, tid)
            launch(made, tid, start + 10, 10)
    found, _ = rows(tap, made, "calls")
    assert found == {"request 8": "80", "request 9": "80"}


def test_a_pool_whose_threads_interrupt_each_other_keeps_its_requests_apart(tap):
    """So it goes in Python, where a thread loses its turn in the middle of a request."""
    made = MadeUp(FUNCTIONS)
    for start, tid in ((0, MAIN), (1000, HELPER), (2000, OTHER)):
        scope(made, f"request {tid}", start, start + 2500, tid)
        launch(made, tid, start + 10, 10)
    found, _ = rows(tap, made, "calls")
    assert found["request 7"] == "10"


@pytest.mark.parametrize("has_launched", [False, True])
def test_work_that_cannot_be_credited_is_told_and_passes_no_budget(tap, has_launched):
    made = MadeUp(FUNCTIONS)
    launch(made, MAIN, 0, has_launched)
    launch(made, HELPER, 100, 100)
    scope(made, "step", 510, 1510)
    found, warning = rows(tap, made)
    assert found == {"step": "0 50"}
    assert "other threads asked for 50 operations during the range 'step'" in warning
    status, text = check(tap, "launch.calls@step=49")
    assert status == 2 and "other threads made such calls during the range" in text
    assert check(tap, "launch.calls@step=49", "--partial")[0] == 0
    assert check(tap, "launch.calls@step=50", "sync.calls@step=0")[0] == 0
    assert "during the range 'step'" in tap.acceltap("diff", "trace", "trace").stderr


def test_a_model_tells_of_work_that_cannot_be_credited(tap):
    made = MadeUp(FUNCTIONS)
    launch(made, HELPER, 100, 10)
    made.annotate("execution", 0, 900 * US, model="net")
    found, warning = rows(tap, made, view="model")
    assert found == {"net": "0 10"} and "during the model 'net'" in warning
