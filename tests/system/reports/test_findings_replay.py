"""Made-up loops against their fixed twins, which run on the same made-up device."""

import random

import pytest
from pytest import approx

from rule_subjects import MIB, MS, US, Program, findings, replay_error_ns

STEPS, KERNELS = 40, 50
both = pytest.mark.parametrize("timed", [False, True])


def training(kernel_us, load_us=0, ending=None, graph=False, **options):
    """The framework takes 20 µs for each launch, of which 4 are in the call."""
    program = Program(**options)
    for _ in range(STEPS):
        start = program.now
        program.now += load_us * US
        program.trace.annotate("range", start, program.now, "load")
        if graph:
            program.launch(KERNELS * kernel_us * US, "graph")
        for layer in range(0 if graph else KERNELS):
            program.now += 16 * US
            program.launch(kernel_us * US, f"layer{layer}")
        if ending:
            ending(program)
    program.wait()
    return program


def item(program):
    program.copy(4, direction="d2h")
    program.wait()


def upload(program):
    program.copy(MIB // 32, device_ns=3 * US)
    program.wait()


def first(tap, program):
    found = findings(tap, program.write(tap))
    assert replay_error_ns(tap) <= program.now / 100
    return found[0]


@both
@pytest.mark.parametrize("driver", [None, "cuda_driver"])
@pytest.mark.parametrize("kernel_us", [1, 4])
def test_a_graph_saves_the_time_between_launches(tap, timed, driver, kernel_us):
    program = training(kernel_us, timed=timed, driver=driver)
    found = first(tap, program)
    assert found["rule"] == "launch-bound"
    measured = program.now - training(kernel_us, graph=True).now
    assert found["least_saving_ns"] / 1.1 <= measured <= found["saving_ns"] * 1.1
    assert found["saving_ns"] <= measured * 1.3


@both
@pytest.mark.parametrize("kernel_us", [30, 60, 900])
@pytest.mark.parametrize("ending", [None, item, Program.wait])
def test_a_loop_that_keeps_its_device_busy_has_no_finding(tap, timed, kernel_us, ending):
    assert findings(tap, training(kernel_us, 0, ending, timed=timed).write(tap)) == []


@both
@pytest.mark.parametrize(
    "ending, rule, text",
    [(item, "read-back", "to read 4 B"), (upload, "read-back", "to upload or free")]
    + [(Program.wait, "sync-per-launch", "with no copy to the host")],
)
@pytest.mark.parametrize("load_us", [1000, 4000])
def test_a_wait_in_each_step_keeps_host_and_device_apart(tap, timed, ending, rule, text, load_us):
    program = training(120, load_us, ending, timed=timed)
    (found,) = findings(tap, program.write(tap))
    assert found["rule"] == rule and text in found["evidence"]
    assert found["where"].endswith("after layer49")
    assert found["saving_ns"] == approx(program.now - training(120, load_us).now, rel=0.15)


@both
@pytest.mark.parametrize("ending", [None, item])
def test_a_slow_loader_is_named_by_its_range(tap, timed, ending):
    program = training(30, 8000, ending, timed=timed)
    found = first(tap, program)
    assert (found["rule"], found["where"]) == ("device-idle", "load before layer0")
    assert found["saving_ns"] == approx(program.now - training(30, 0, ending).now, rel=0.15)


@both
def test_a_loader_that_the_device_hides_has_no_finding(tap, timed):
    assert findings(tap, training(300, 8000, timed=timed).write(tap)) == []


@pytest.mark.parametrize("timed, words", [(False, "saves up to"), (True, "saves about")])
def test_an_estimate_says_when_it_is_only_a_limit(tap, timed, words):
    path = training(1, timed=timed).write(tap)
    assert words in tap.acceltap("report", "--by", "finding", path).stdout


def test_without_a_wait_or_device_times_nothing_is_known(tap):
    program = Program()
    for _ in range(1000):
        program.launch(US)
    assert findings(tap, program.write(tap)) == []


@pytest.mark.parametrize("calls_back", [False, True])
def test_a_host_that_asked_for_a_callback_may_be_waiting_for_it(tap, calls_back):
    program = Program("cuda_driver")
    for _ in range(STEPS):
        program.launch(10 * MS)
        if calls_back:
            program.trace.call("cuLaunchHostFunc", program.now, program.now + US, stream=1)
        program.now = program.done + 20 * US
    program.wait()
    assert (findings(tap, program.write(tap)) == []) == calls_back


@both
@pytest.mark.parametrize("host_ms", [0, 4])
def test_a_read_on_another_thread_after_a_callback_was_waited_for(tap, timed, host_ms):
    """As under JAX, where no call shows the wait."""
    program = Program("cuda_driver", timed=timed)
    for _ in range(STEPS):
        program.now += host_ms * MS
        program.launch(10 * MS)
        program.trace.call("cuLaunchHostFunc", program.now, program.now + US, stream=2)
        program.now, program.tid = program.done + 50 * US, 8
        program.work("copy", 3 * US, US, US, bytes=4, direction="d2h", stream=3)
        program.tid = 7
    program.now += 1000 * MS
    found = {row["rule"]: row["saving_ns"] for row in findings(tap, program.write(tap))}
    assert found == ({"read-back": approx(STEPS * host_ms * MS, rel=0.1)} if host_ms else {})


@pytest.mark.parametrize("start_ms, rules", [(300, []), (3000, ["start-up"])])
def test_a_slow_start_is_a_finding_of_its_own_and_no_idle_device(tap, start_ms, rules):
    program = Program(timed=True)
    for kernel in "abc":
        program.launch(US, kernel)
        program.wait()
        program.now += start_ms * MS // 3
    for _ in range(STEPS):
        program.launch(5 * MS, "forward")
        program.launch(5 * MS, "backward")
        program.wait()
    assert [row["rule"] for row in findings(tap, program.write(tap))] == rules


def test_waste_before_the_loop_says_so_and_comes_last(tap):
    program = Program(timed=True)
    for _ in range(4000):
        program.copy(16, ns=100 * US)
    for _ in range(STEPS):
        program.launch(MS, "forward")
        program.launch(MS, "backward")
        program.now += 5 * MS
    idle, copies = findings(tap, program.write(tap))
    assert (idle["rule"], copies["rule"]) == ("device-idle", "small-copies")
    assert copies["saving_ns"] > idle["saving_ns"]
    assert copies["evidence"].startswith("outside the steady state, 4,000 copies")


def test_a_host_that_is_interrupted_now_and_then_has_no_slow_loader(tap):
    program, chance = Program(timed=True), random.Random(1).random
    for layer in [*range(KERNELS)] * 10 * STEPS:
        program.now += 4 * MS if chance() < 0.005 else 16 * US
        program.launch(US, f"layer{layer}")
    program.wait()
    (found,) = findings(tap, program.write(tap))
    assert found["rule"] == "launch-bound" and found["saving_ns"] > 0.8 * program.now


def test_a_free_that_waits_for_the_device_costs_the_overlap(tap):
    def freeing(program):
        program.allocate(MIB + program.now, ns=US)
        program.free(MIB, ns=program.done - program.now + 5 * US)

    program = training(120, 4000, freeing, timed=True)
    found = first(tap, program)
    assert found["rule"] == "read-back" and found["where"].startswith("cudaFree")
    assert found["saving_ns"] == approx(program.now - training(120, 4000).now, rel=0.15)


def test_graphs_for_many_batch_sizes_are_no_repeated_builds(tap):
    program = Program()
    for graph in range(320):
        program.launch(US, "piece")
        program.wait()
        program.call("build", MS, model=f"graph#{graph}")
    assert "repeated-build" not in [row["rule"] for row in findings(tap, program.write(tap))]
