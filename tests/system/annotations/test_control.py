"""Options and the commands `start` and `stop` decide what is recorded, and nothing else changes."""

import contextlib
import os
import random
import re
from pathlib import Path

import pytest

from harness import Trace
from ledger import recover, running

PAUSED = {"ACCELTAP_START": "paused"}
MS = 1_000_000

# What one order to work does, as (category, device).
ROUND = [(c, d) for d in "01" for c in ("launch", "memcpy", "sync")] + [("other", "")]


@pytest.fixture
def host(toolchain):
    return toolchain.host("obedient.c")


@contextlib.contextmanager
def obeying(tap, host, env=PAUSED, **options):
    """Gives a function that passes an order on, and returns the pid that carried it out."""
    with running(tap, host, env=env, **options) as process:

        def order(line):
            process.stdin.write(f"{line}\n")
            process.stdin.flush()
            return process.stdout.readline().strip()

        order("nothing")
        yield order
        assert process.communicate("")[1] == ""


def switch(tap, *words):
    result = tap.acceltap(*words)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


def rounds_of(trace):
    return sorted({int(row["bytes"]) for row in trace.calls if row["category"] == "memcpy"})


def recorded(tap, host, *orders, **options):
    env = {f"ACCELTAP_{name.upper()}": value for name, value in options.items()}
    assert tap.unchanged(host, *orders, env=env).returncode == 0
    return tap.trace()


def test_exactly_the_calls_between_start_and_stop_are_recorded(tap, host):
    with obeying(tap, host) as order:
        for words in (None, "start", None, "stop", "stop", "start", "start", "stop"):
            assert not words or switch(tap, words, ".") == [order("nothing")]
            order("work")
    trace = tap.trace()
    assert rounds_of(trace) == [2, 3, 6, 7] and trace.profile["calls"] == 4 * len(ROUND)
    windows = [range(w["start_ns"], w["end_ns"]) for w in trace.profile["windows"]]
    assert len(windows) == 2 and trace.profile["recorded_ns"] == sum(map(len, windows))
    assert [sum(int(row["start_ns"]) in w for row in trace.calls) for w in windows] == [14, 14]


def test_a_start_sets_bits_and_a_stop_clears_only_those(tap, host):
    chance, bits, expected = random.Random(1), set(), []
    categories = ["launch", "memcpy", "sync", "other"]
    with obeying(tap, host) as order:
        for _ in range(40):
            some, devices = chance.sample(categories, 2), chance.choice(["0", "1", "0,1"])
            command = chance.choice(["start", "stop"])
            switch(tap, command, "--categories", ",".join(some), "--devices", devices, ".")
            changed = {(category, device) for category in some for device in devices.split(",")}
            bits = bits | changed if command == "start" else bits - changed
            order("work")
            anywhere = {(category, "") for category, _ in bits}
            expected += [call for call in ROUND if call in bits | anywhere]
    assert [(row["category"], row["device"]) for row in tap.trace().calls] == expected


def test_a_plain_start_takes_the_options_of_the_process(tap, host):
    env = {**PAUSED, "ACCELTAP_CATEGORIES": " MemCpy , ", "ACCELTAP_DEVICES": "1 - 3"}
    with obeying(tap, host, env) as order:
        switch(tap, "start", ".")
        order("work")
        switch(tap, "start", "--devices", "0", ".")
        order("work")
    rows = [(row["function"], row["device"], row["bytes"]) for row in tap.trace().calls]
    assert rows == [("clEnqueueWriteBuffer", *rest) for rest in ("11", "02", "12")]


def test_what_was_learnt_while_paused_is_right(tap, host):
    with obeying(tap, host) as order:
        switch(tap, "start", ".")
        order("work")
        order("free")
    *work, free = tap.trace().calls
    launches = [(row["kernel"], row["device"], row["stream"]) for row in work if row["kernel"]]
    assert launches == [("first", "0", "1"), ("void second<int>(int*)", "1", "2")]
    assert (free["bytes"], free["device"], tap.trace().profile["contexts"]) == ("1001", "1", 2)


def test_a_process_that_records_nothing_has_a_folder_only_while_it_runs(tap, host):
    with obeying(tap, host) as order:
        order("work")
        assert len(tap.traces()) == 1
    assert list(tap.folder.iterdir()) == []


@pytest.mark.parametrize(
    "flag, cause",
    [
        ("--start=paused", "paused"),
        ("--delay=1h", "--delay"),
        ("--steps=3", "--step-mark"),
        ("--include=cuMemcpy*", "--include"),
    ],
)
@pytest.mark.native
def test_run_says_why_its_options_left_nothing(tap, host, flag, cause):
    result = tap.acceltap("run", flag, host, "work")
    assert result.returncode == 0 and list(tap.folder.iterdir()) == []
    assert re.fullmatch(f"acceltap: nothing was recorded: .*{cause}.*\n", result.stderr)


def test_only_the_owner_can_write_the_switches(tap, host):
    with obeying(tap, host, preexec_fn=lambda: os.umask(0)):
        (switches,) = tap.folder.glob("*/live/switches")
        assert (switches.stat().st_mode | switches.parent.stat().st_mode) & 0o022 == 0


def test_there_must_be_a_running_process(tap, host):
    tap.preloaded(host, "work", "kill")
    for command in ("start", "stop"):
        result = tap.acceltap(command, ".")
        assert (result.returncode, result.stdout) == (2, "") and "is running" in result.stderr


def test_subscriptions_are_counted_and_bounded(tap, host):
    with obeying(tap, host):
        switch(tap, "start", "--models", "a,b", ".")
        switch(tap, "start", "--models", "a", ".")
        too_many = tap.acceltap("start", "--models", ",".join(map(str, range(63))), ".")
        assert too_many.returncode == 2 and "64 subscriptions" in too_many.stderr
        assert "still records" in tap.acceltap("stop", "--devices", "0", ".").stderr
        stops = [tap.acceltap("stop", "--models", name, ".").returncode for name in "aaab0"]
        assert stops == [0, 0, 2, 0, 2]


def test_a_kill_keeps_the_windows(tap, host):
    with obeying(tap, host) as order:
        for command in ("start", "stop", "start"):
            switch(tap, command, ".")
            order("work")
        order("kill")
    recover(tap)
    profile = tap.trace().profile
    assert rounds_of(tap.trace()) == [1, 3] and len(profile["windows"]) == 2
    assert profile["windows"][1]["end_ns"] == profile["wall_ns"]


def test_a_child_takes_over_the_state_and_is_switched_apart(tap, host):
    with obeying(tap, host) as order:
        parent = order("nothing")
        switch(tap, "start", "--categories", "memcpy", ".")
        child = order("fork")
        order("work")
        (folder,) = tap.folder.glob(f"*-{child}")
        assert switch(tap, "stop", folder) == [child]
        order("work")
        assert order("exit") == parent
        order("work")
        order("work")
    assert {row["category"] for trace in tap.traces() for row in trace.calls} == {"memcpy"}
    assert rounds_of(Trace(folder)) == [1]
    assert rounds_of(Trace(*tap.folder.glob(f"*-{parent}"))) == [1, 2]


def test_a_paused_child_gets_a_folder_by_which_to_start_it(tap, host):
    with obeying(tap, host) as order:
        order("work")
        child = order("fork")
        order("work")
        assert child in switch(tap, "start", ".")
        order("work")
        order("exit")
    assert (tap.trace().profile["pid"], rounds_of(tap.trace())) == (int(child), [3])


def test_delay_and_duration_make_a_window_in_time(tap, host):
    trace = recorded(tap, host, "while", delay="0.5", duration=" 400 MS")
    assert trace.profile["windows"] == [{"start_ns": 500 * MS, "end_ns": 900 * MS}]
    # A call is admitted before it is timed, so the last one may start any time later.
    starts = [int(row["start_ns"]) for row in trace.calls[:-1]]
    assert 499.99 * MS <= min(starts) and max(starts) <= 900.01 * MS
    assert rounds_of(trace) == list(range(rounds_of(trace)[0], rounds_of(trace)[-1] + 1))


def test_a_duration_ends_though_no_call_comes(tap, host):
    with obeying(tap, host, {**PAUSED, "ACCELTAP_DURATION": "1us"}) as order:
        switch(tap, "start", ".")
        order("work")
        order("kill")
    recover(tap)
    assert tap.trace().calls == []


@pytest.mark.parametrize("level", ["calls", "totals"])
def test_functions_are_included_and_excluded_by_glob(tap, host, level):
    options = {"include": "clEnqueue*, clFinish,clCreateB*", "exclude": "*Write*", "level": level}
    counts = recorded(tap, host, "work", **options).counts
    assert counts == {"clEnqueueNDRangeKernel": 2, "clFinish": 2, "clCreateBuffer": 2}


@pytest.mark.parametrize("options", [{"exclude": "clFlush"}, {"devices": "1"}])
def test_a_call_that_is_left_out_adds_no_depth_and_takes_no_time(tap, host, options):
    trace = recorded(tap, host, "nest", "work", **options)
    finish, inner, last = trace.calls[-3:]
    assert [row["depth"] for row in (finish, inner, last)] == ["0", "1", "0"]
    assert (finish["function"], inner["function"]) == ("clFinish", "clGetKernelInfo")
    own = sum(int(row["self_ns"]) for row in trace.totals.values())
    outermost = sum(int(row["duration_ns"]) for row in trace.calls if row["depth"] == "0")
    assert own == pytest.approx(outermost, abs=len(trace.calls))


@pytest.mark.parametrize(
    "mark, steps, rounds, calls",
    [
        ("first", "2-3,5", [2, 3, 5], 21),
        ("second", "2", [2, 3], 7),
        ("clGetKernel*", "4-", [5, 6], 15),
    ],
)
def test_only_the_listed_steps_are_recorded(tap, host, mark, steps, rounds, calls):
    trace = recorded(tap, host, *["work"] * 6, step_mark=mark, steps=steps)
    assert (rounds_of(trace), len(trace.calls)) == (rounds, calls)


@pytest.mark.parametrize(
    "flag, value, cause",
    [
        ("--devices", "3-1", "runs backwards"),
        ("--devices", "0,,x", "not a whole number"),
        ("--devices", "-1", "negative"),
        ("--devices", "0 1", "other than a comma"),
        ("--devices", "1.5", "not a whole number"),
        ("--devices", "0-999", "too large"),
        ("--devices", ",", "no number"),
        ("--categories", "launch,copies", "no category"),
        ("--models", "a[", "has no ]"),
        ("--models", "m" * 128, "too long"),
        ("--duration", "-5s", "negative"),
        ("--duration", "0", "record nothing"),
        ("--delay", "5 parsecs", "no unit"),
        ("--delay", "9999999999999999999h", "too long"),
        ("--steps", "0-5", "no step 0"),
        ("--steps", "10-x", "does not end"),
        ("--start", "later", "now or paused"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(tap, host, flag, value, cause):
    commands = [("run", f"{flag}={value}", "touch", "ran")]
    commands += [("start", f"{flag}={value}", ".")] * (flag[2:] in "devices categories models")
    for words in commands:
        result = tap.acceltap(*words)
        assert result.returncode == 2 and list(tap.folder.iterdir()) == []
        assert re.fullmatch(f"acceltap: {flag} cannot be .*{cause}.*\n", result.stderr)
    name = f"ACCELTAP_{flag[2:].upper()}"
    result = tap.preloaded(host, "work", env={name: value})
    assert name in result.stderr and rounds_of(tap.trace()) == [1]


@pytest.mark.native
def test_forced_profiling_stays_hidden_while_paused(tap, toolchain):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    host = toolchain.compile("device_times.c", "-lOpenCL")
    result = tap.unchanged(host, "questions", env={**PAUSED, "ACCELTAP_DEVICE_TIME": "on"})
    assert "times -7" in result.stdout and tap.traces() == []
