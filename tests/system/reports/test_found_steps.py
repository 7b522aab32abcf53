"""Steps in programs that mark none, and the steady state, on made-up traces."""

import random

import pytest

from made_up_loops import Program
from test_annotation_reports import summary, table

LAYER = "norm gemm attention gemm add "
MODEL = "embed " + LAYER * 24 + "norm gemm sample "
FORWARD = "gemm relu gemm relu gemm loss "
PASS = FORWARD + "dloss' gemm' drelu' gemm' drelu' gemm' "
TRAIN = PASS + "scale update "
SCANS = "#1 " * 15 + "loss " + "#2 " * 15 + "update "
INIT = "fill random fill random fill "


def graphs(size, between=""):
    return "".join(f"#{size}.{piece} {between} " for piece in range(32))


def captures(between=""):
    eager = "embed " + LAYER * 8
    return "".join(eager + graphs(size, between).replace("#", "+") + "wait " for size in range(10))


def sizes(count):
    chance = random.Random(1)
    return [size for _ in range(count // 10) for size in [chance.randrange(4)] * 10]


def every(interval, step, extra, count, at=-1):
    return "".join(step + extra * (i % interval == at % interval) for i in range(count))


def shuffled(kernels, count):
    chance = random.Random(2)
    return " ".join(f"k{chance.randrange(kernels)}" for _ in range(count))


LOOPS = {
    "one kernel": ("a " * 50, 50),
    "one kernel and its wait": (INIT + "a wait " * 50 + "sum down", 50),
    "one kernel and an occasional wait": (every(100, "a ", "wait ", 500), 500),
    "three steps": ("up a b c down " * 3, 3),
    "no kernel comes once": ("up " + "a a b b " * 40, 40),
    "only a pair of kernels comes once": ("gemm relu gemm relu gemm " * 200, 200),
    "layers": (INIT + MODEL * 20, 20),
    "layers and nothing else": (("up " + LAYER * 24 + "down ") * 20, 20),
    "forty layers": (("up embed " + LAYER * 40 + "sample down ") * 20, 20),
    "training": (INIT + TRAIN * 50 + "wait sum down", 50),
    "a first step that allocates": (INIT + PASS + "fill " * 9 + "scale update " + TRAIN * 49, 50),
    "accumulation": ((("up " + PASS) * 4 + "scale update down ") * 30, 30),
    "long accumulation": ((("up " + PASS) * 16 + "scale update ") * 10, 10),
    "logging": (every(10, TRAIN, "down ", 100), 100),
    "logging with kernels": (every(10, "up " + TRAIN, "mean sqrt mean down ", 100, at=0), 100),
    "evaluation": (every(20, "up " + TRAIN, ("up " + FORWARD + "down ") * 5, 100), 100),
    "evaluation at once": (every(25, TRAIN, FORWARD * 6 + "down ", 101, at=0), 101),
    "an evaluation at the end": (TRAIN * 60 + FORWARD * 9 + "down", 60),
    "logging that reads again": (every(25, (PASS * 2) + "o o down ", "m n down ", 101), 101),
    "piecewise graphs": (captures() + (graphs(1) + "wait ") * 100, 100),
    "graphs around a kernel": (captures("attention") + graphs(1, "attention") * 100, 100),
    "changing batch sizes": ("".join(graphs(n, "attention") + "wait " for n in sizes(100)), 100),
    "one graph for each size": ("".join(f"up #{n} sample down " for n in sizes(200)), 200),
    "changing kernels": ("".join(MODEL.replace("mm", f"mm{n}") + "down " for n in sizes(50)), 50),
    "evaluation between scans": (every(10, SCANS, ("e " + "#3 " * 15 + "down ") * 4, 100), 100),
    "a graph after eager steps": (TRAIN * 3 + "+gemm " * 14 + "#1 " * 20, 20),
}

NOT_LOOPS = {
    "different kernels": " ".join(f"k{i} wait" for i in range(100)),
    "different kernels after a fill": " ".join(f"fill k{i} wait" for i in range(100)),
    "chance": shuffled(5, 3000),
    "chance among many": shuffled(300, 3000),
    "benchmarks": "".join(f"k{i} wait " * 20 for i in range(10)),
    "two loops": "a wait " * 100 + "b wait " * 90,
    "one pass": "up " + MODEL + "down",
    "two passes": ("up " + MODEL + "down ") * 2,
    "a small loop": shuffled(300, 1000) + " up a b down" * 100,
    "batch sizes with nothing in common": graphs(1) * 70 + graphs(2) * 30,
    "scans or their evaluation": every(10, SCANS, ("e " + "#3 " * 15) * 4, 100),
    "layers or logging": ("a b c " * 20 + "d down ") * 10,
}


def line(tap, label, *flags):
    lines = tap.acceltap("report", *flags, ".").stdout.splitlines()
    return next((each[9:] for each in lines if each.startswith(label)), None)


def steps(tap, columns, *flags):
    return table(tap, columns, "report", "--by", "step", *flags)


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_has_as_many_steps_as_it_made(tap, name):
    words, count = LOOPS[name]
    Program().run(words).write(tap.folder / "trace")
    by_executions = name in ("one graph for each size", "a graph after eager steps")
    assert line(tap, "steps").startswith(f"{count}, " if by_executions else f"{count} found by ")


@pytest.mark.parametrize("name", NOT_LOOPS)
def test_no_steps_are_found_where_none_is_sure(tap, name):
    Program().run(NOT_LOOPS[name]).write(tap.folder / "trace")
    assert line(tap, "steps").startswith("no steps found")
    result = tap.acceltap("report", "--by", "step", "--format", "csv", ".")
    assert len(result.stdout.splitlines()) == 1 and "no steps found" in result.stderr


@pytest.mark.parametrize("step, calls", [("up a b a wait ", 5), ("a b a c' ", 4), ("a b a ", 3)])
def test_a_found_step_begins_where_the_loop_does(tap, step, calls):
    Program().run("x y " + step * 9).write(tap.folder / "trace")
    assert steps(tap, "step start_ns calls") == [
        f"{i + 1} {3000 + 1000 * calls * i} {calls}" for i in range(9)
    ]


def test_a_runtimes_launch_and_its_drivers_count_once(tap):
    program = Program()
    for kernel in "abc" * 10:
        program.made.call("launch", program.now + 1, program.now + 2, kernel=kernel, depth=1)
        program.call("launch", kernel=kernel, nested=1)
    program.write(tap.folder / "trace")
    said = tap.acceltap("report", "--by", "step", ".").stderr
    assert "found by a, and have 3 launches each" in said


@pytest.mark.parametrize("mark", ["", "step "])
def test_the_warm_up_is_the_leading_steps_that_are_unlike_the_rest(tap, mark):
    usual, slow, building = (f"{mark}up a {extra} b wait " for extra in ("6", "96", "5 build"))
    words = slow + usual + building + usual * 20 + slow + usual * 9
    Program().run("999 " + words + "500").write(tap.folder / "trace")
    assert line(tap, "phases") == (
        "start-up 1.12 ms, to the end of step 3 | steady state 389 us, 13.0 us a step | "
        "teardown 501 us"
    )


def test_marked_steps_that_hold_little_are_no_steady_state(tap):
    Program().run("step a wait " * 5 + "step " + shuffled(300, 100)).write(tap.folder / "trace")
    assert line(tap, "steps") and not line(tap, "phases")


def test_a_step_lasts_until_its_work_is_done(tap):
    Program(kernel_ns=50_000).run("up a b " * 20 + "wait").write(tap.folder / "trace")
    assert steps(tap, "duration_ns")[1:] == ["100000"] * 19
    assert "steady state 2.00 ms, 100 us a step" in line(tap, "phases")
    assert "99.9% of the steady state" in line(tap, "device")
    assert "faster kernels" not in summary(tap)


def test_without_device_times_the_wait_after_the_loop_is_no_teardown(tap):
    program = Program().run("up a b " * 20)
    program.done = 2_001_000
    program.run("sum down wait 9").write(tap.folder / "trace")
    assert line(tap, "phases").endswith("steady state 2.00 ms, 99.9 us a step | teardown 12.2 us")


def test_the_busy_share_is_of_the_steady_state(tap):
    Program(kernel_ns=1000).run("5000 " + "up a b wait 6 " * 50).write(tap.folder / "trace")
    assert line(tap, "device").endswith("20.0% of the steady state, 1.8% of wall")
    assert line(tap, "note").startswith("faster kernels save at most 20.0% of the steady state")
    assert table(tap, "percent_of_steady_state", "report", "--by", "device") == ["20.0000"]


def test_a_long_trace_is_judged_by_its_head_middle_and_tail(tap):
    words = shuffled(300, 9000) + " up a 90 b c down " + "up a b c down " * 22_000 + "z " * 3000
    Program().run(words).write(tap.folder / "trace")
    assert line(tap, "steps").startswith("22,001 found by ")
    assert line(tap, "phases") == (
        "start-up 9.10 ms, to the end of step 1 | steady state 110 ms, 5.00 us a step | "
        "teardown 3.00 ms"
    )


def test_a_long_trace_gets_a_marker_that_all_its_batch_sizes_have(tap):
    small, large = (f"a{size} b{size} c{size} sample down " for size in (1, 2))
    Program().run(small * 3000 + large * 28_000).write(tap.folder / "trace")
    assert line(tap, "steps").startswith("31,000 found by sample,")


def test_what_the_warm_up_left_to_do_is_not_the_steady_states(tap):
    program = Program().run("up a build b " * 10 + "up a b " * 10 + "up a b " * 10)
    program.done = 3_001_000
    program.run("wait").write(tap.folder / "trace")
    assert "step 10 | steady state 2.00 ms, 100 us a step" in line(tap, "phases")


def test_a_wait_outside_any_call_leaves_only_the_hosts_time(tap):
    for name in ("trace", "other"):
        Program().run("up a b callback " * 20 + "900 wait").write(tap.folder / name)
    assert "steady state at least 79.4 us" in tap.acceltap("report", "trace").stdout
    result = tap.acceltap("diff", "trace", "other")
    assert "per step" not in result.stdout and "record it with --device-time" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--step-mark", "copy"]])
def test_a_process_that_starts_later_has_its_steps_too(tap, flags):
    Program().run("up a b wait " * 10).write(tap.folder / "first")
    Program(pid=9, origin=5000).run("up a b wait " * 20).write(tap.folder / "later")
    assert steps(tap, "duration_ns calls", *flags).count("4000 4") == 9 + 19
    assert line(tap, "steps", *flags).startswith("30")
    assert line(tap, "steps", "--steps", "15-16", *flags).endswith("(step 16), 4 calls a step")


def test_a_call_far_into_the_teardown_is_not_the_last_steps(tap):
    words = "up callback a b wait " * 20 + "build 900 callback"
    Program().run(words).write(tap.folder / "trace")
    assert steps(tap, "duration_ns calls", "--step-mark", "a")[-1] == "2400 3"
