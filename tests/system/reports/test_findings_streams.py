"""Findings where several streams, threads or processes work, or a program has several phases."""

import pytest
from pytest import approx

from rule_subjects import MS, US, Program, findings, savings

STEPS = 60
both = pytest.mark.parametrize("timed", [False, True])


def step(program, kernel_ns=3 * MS, **place):
    for kernel in "ab":
        program.launch(kernel_ns, kernel, **place)


def item(program, stream=1):
    program.work("copy", 5 * US, US, US, bytes=4, direction="d2h", stream=stream)
    program.wait(stream=stream)


def loading(load_ns, kernel_ns=MS, **options):
    program = Program(**options)
    for _ in range(STEPS):
        program.now += load_ns
        step(program, kernel_ns)
        program.wait()
    return program


@both
def test_work_on_other_streams_still_follows_what_was_waited_for(tap, timed):
    program = Program(timed=timed)
    for number in range(STEPS):
        step(program, stream=number % 4 + 1)
        item(program, number % 4 + 1)
    assert savings(tap, program.write(tap)) == {}


@both
def test_a_full_queue_cannot_hide_a_long_pause(tap, timed):
    program = Program(timed=timed)
    for number in range(1, STEPS):
        for layer in range(100):
            program.launch(100 * US, f"layer{layer}")
        item(program)
        program.now += 1000 * MS * (number == 40)
    found = savings(tap, program.write(tap))
    assert found["device-idle"] == approx(1000 * MS, rel=0.01)
    assert found.get("read-back", 0) < 110 * MS


def test_a_host_that_sleeps_between_queries_is_waiting(tap):
    program = Program()
    for _ in range(STEPS):
        step(program)
        while program.now < program.done:
            program.call("query", US, device=0, stream=1, status=1200)
            program.now += 100 * US
        program.call("query", US, device=0, stream=1)
        item(program)
    assert savings(tap, program.write(tap)) == {}


@both
def test_a_copy_on_the_default_stream_waits_for_the_others(tap, timed):
    program = Program(timed=timed)
    for _ in range(STEPS):
        program.now += 5 * MS
        step(program)
        start, program.now = program.now, program.done + 8 * US
        span = (program.done, program.done + US) if timed else None
        place = {"device": 0, "stream": 0, "bytes": 4, "direction": "d2h"}
        program.trace.call("cudaMemcpy", start, program.now, span, **place)
    assert savings(tap, program.write(tap)) == {"read-back": approx(STEPS * 5 * MS, rel=0.05)}


@both
def test_threads_on_devices_of_their_own_keep_their_own_gaps(tap, timed):
    program = Program(timed=timed)
    for device in range(4):
        program.tid, program.now, program.done = 7 + device, device * 5 * US, 0
        for layer in [*range(50)] * STEPS:
            program.now += 16 * US
            program.launch(2 * US, f"layer{layer}", device=device, stream=device + 1)
        program.call("wait", 8 * US, device=device, stream=device + 1)
    found = savings(tap, program.write(tap))
    assert found == {"launch-bound": approx(STEPS * 50 * 18 * US, rel=0.15)}


@both
def test_another_thread_s_small_copies_do_not_hide_a_slow_loader(tap, timed):
    program = loading(8 * MS, timed=timed)
    end, program.tid, program.now, program.done = program.now, 8, 0, 0
    while program.now < end:
        program.work("copy", 3 * US, US, US, bytes=4, direction="h2d", stream=2)
        program.now += 300 * US
    assert savings(tap, program.write(tap))["device-idle"] == approx(STEPS * 8 * MS, rel=0.05)
    assert "| waiting 12" in tap.acceltap("report", "trace").stdout


def test_a_job_gains_what_its_slowest_rank_does(tap):
    for rank in range(4):
        load_ns = 8 * MS if rank == 2 else MS
        kernel_ns = (10 * MS - load_ns) // 2
        loading(load_ns, kernel_ns, rank=rank, pid=rank + 1).write(tap, f"rank{rank}")
    assert savings(tap)["device-idle"] == approx(STEPS * 8 * MS, rel=0.05)


def test_a_process_that_takes_as_long_without_the_waste_leaves_nothing_to_save(tap):
    assert "device-idle" in savings(tap, loading(8 * MS).write(tap))
    loading(0, 5 * MS, pid=8).write(tap, "other")
    assert savings(tap) == {}


def test_a_second_loop_has_its_own_findings(tap):
    program = loading(0, timed=True)
    for _ in range(12):
        program.now += 50 * MS
        program.launch(MS, "evaluation")
        program.wait()
    (found,) = findings(tap, program.write(tap))
    assert found["rule"] == "device-idle" and found["evidence"].startswith("outside the steady")


def test_long_kernels_before_the_loop_are_no_slow_start(tap):
    program = Program()
    program.launch(3000 * MS, "preparation")
    for _ in range(STEPS):
        step(program)
        program.wait()
    assert savings(tap, program.write(tap)) == {}


@pytest.mark.parametrize("has_build", [False, True])
def test_the_time_before_a_new_kernel_is_the_compiler_s(tap, has_build):
    program = Program(timed=True)
    for number in range(8):
        program.now += 150 * MS
        if has_build:
            program.call("build", 100 * US)
        program.launch(MS, "same" if has_build else f"kernel{number}")
        program.wait()
    assert "device-idle" not in savings(tap, program.write(tap))


def test_a_window_that_holds_the_start_is_still_about_the_loop(tap):
    program = Program(timed=True)
    for _ in range(2):
        program.launch(US, "trial")
        program.now += 2000 * MS
    for _ in range(STEPS):
        program.now += 4 * MS
        step(program, MS)
        program.wait()
    words = ["report", "--by", "finding", "--to", "4.2s", "--format", "csv", program.write(tap)]
    rule, saving_ns = tap.acceltap(*words).stdout.splitlines()[1].split(",")[:2]
    assert (rule, int(saving_ns)) == ("device-idle", approx(130 * MS, rel=0.1))
