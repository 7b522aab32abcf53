"""Each rule on made-up traces, where its saving can be worked out by hand."""

import os

import pytest
from pytest import approx

import made_up
from rule_subjects import DEFERRED, FAILED, MIB, MS, NAMES, RUNTIMES, US, Program, findings, savings
from wastes import (
    churn,
    idle,
    launch_bound,
    leak,
    polling,
    repeated_build,
    saved,
    small_copies,
    sync_per_launch,
)


EXPECTED = [
    (small_copies, "small-copies", 999 * (5 * US - 1)),
    (churn, "allocation-churn", 100 * 150 * US),
    (sync_per_launch, "sync-per-launch", 1000 * 8 * US),
    (launch_bound, "launch-bound", 1000 * 4 * US),
    (repeated_build, "repeated-build", 4 * MS),
    (polling, "polling", US),
    (idle, "device-idle", 50 * MS),
    (leak, "leak", 0),
]


@pytest.mark.parametrize(
    "api, driver", [*((api, None) for api in RUNTIMES), ("cuda", "cuda_driver")]
)
@pytest.mark.parametrize("part, rule, ns", EXPECTED)
def test_each_rule_holds_for_each_runtime_and_counts_a_driver_once(
    tap, api, driver, part, rule, ns
):
    assert saved(tap, part, api=api, driver=driver) == {rule: approx(ns, rel=0.001)}


@pytest.mark.parametrize("driver", [None, "cuda_driver"])
def test_device_times_take_the_kernels_out_of_a_saving(tap, driver):
    found = saved(tap, launch_bound, sync_per_launch, timed=True, driver=driver)
    assert found == approx({"launch-bound": 3 * MS, "sync-per-launch": 8 * MS}, rel=0.01)


@pytest.mark.parametrize("timed", [False, True])
def test_a_well_written_program_has_none(tap, timed):
    def pipeline(program):
        program.call("build", 50 * MS)
        program.call("build", 50 * MS)
        for _ in range(100):
            program.allocate(MIB)
            program.copy(MIB, device_ns=50 * US)
        program.launch(5 * MS, "first")
        for _ in range(600):
            program.copy(16)
            program.launch(5 * MS, "second")
            program.call("event_wait", max(program.done - 5 * MS - program.now, US))
            program.now += 4 * MS
        program.wait()

    assert saved(tap, pipeline, timed=timed) == {}


def test_a_build_with_a_fingerprint_repeats_only_one_with_the_same(tap):
    def builds(p):
        for fingerprint in (1, 3, 1, 0, 1, 5, 3, 0, 1):
            p.call("build", MS, fingerprint=fingerprint)
            p.launch(US)
            p.wait()

    assert saved(tap, builds, api="opencl") == {"repeated-build": 4 * MS}


@pytest.mark.parametrize("workspace", [False, True])
def test_weights_that_are_uploaded_one_by_one_and_kept_are_no_leak(tap, workspace):
    def model(p):
        for _ in range(20):
            p.allocate(MIB)
            p.copy(MIB)
        p.launch(MS)
        if workspace:
            p.allocate(MIB)
        p.launch(MS)
        p.wait()

    assert saved(tap, model) == {}


def test_waits_for_long_kernels_or_for_large_results_are_in_order(tap):
    def fetching(program):
        for _ in range(2000):
            program.launch(2 * US)
            program.wait()
            program.copy(MIB, direction="d2h")

    def long_kernels(program):
        for _ in range(100):
            program.launch(MS)
            program.wait()

    assert saved(tap, fetching, long_kernels) == {}


@pytest.mark.parametrize("streams, found", [(1, {"sync-per-launch": 1999 * 2 * US}), (2, {})])
def test_waits_with_nothing_pending(tap, streams, found):
    assert saved(tap, lambda p: [p.wait(2 * US, i % streams) for i in range(2000)]) == found


def test_captured_work_did_not_run(tap):
    assert saved(tap, lambda p: [p.launch(US, flags=DEFERRED) for _ in range(2000)]) == {}


def test_variants_and_new_kernels_are_no_repeated_builds(tap):
    def builds(program):
        for i in range(12):
            program.call("build", MS)
            program.launch(US, f"own{i}" if i < 6 else "own0")
            program.wait()
            if i < 5:
                program.call("unload", US)

    assert saved(tap, builds) == {}


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("api", ["cuda", "hip", "ascend"])
@pytest.mark.parametrize("is_pinned", [False, True])
def test_an_asynchronous_copy_that_blocks(tap, api, timed, is_pinned):
    def copies(program):
        for i in range(20):
            program.copy(8 * MIB, 5 * US if is_pinned and i != 9 else MS, MS)
            program.wait()

    assert saved(tap, copies, api=api, timed=timed) == (
        {} if is_pinned else {"pageable-copy": approx(20 * (MS - 8 * MIB / 25), rel=0.1)}
    )


def test_polling_with_rests_is_in_order(tap):
    def resting(program):
        for _ in range(5000):
            program.call("query", US)
            program.now += 100 * US

    assert saved(tap, resting) == {}


@pytest.mark.parametrize("cores", [1, 5, 50])
def test_polling_takes_one_of_the_cores_that_the_process_had(tap, cores):
    program = Program("opencl", cores=cores, devices=["opencl\t0\tcpu\t\t\tprocessor"])
    polling(program)
    program.write(tap)
    for allowed in (os.sched_getaffinity(0), {min(os.sched_getaffinity(0))}):
        (found,) = findings(tap, preexec_fn=lambda: os.sched_setaffinity(0, allowed))
        assert (found["rule"], found["saving_ns"]) == ("polling", approx(5 * MS / cores, rel=0.01))


def test_an_idle_device_names_what_the_host_did(tap):
    program = Program()
    for _ in range(6):
        program.launch(MS)
        program.wait()
        program.call("allocate", 10 * MS)
    (found,) = findings(tap, program.write(tap))
    assert found["where"] == "step"
    assert found["evidence"].endswith("in 5 gaps, while the host is in calls such as cudaMalloc")


def test_time_with_recording_off_is_not_idle(tap):
    program = Program()
    idle(program)
    step = program.now // 6
    windows = [[i * step, i * step + 2 * MS, 2 * MS] for i in range(6)]
    with open(program.write(tap) / "trace.msgpack", "ab") as file:
        file.write(made_up.frame({"kind": "windows", "windows": windows}))
    assert savings(tap) == {}


def test_a_device_that_another_process_keeps_busy_is_not_idle(tap):
    first, second = Program(timed=True), Program(timed=True, pid=8)
    idle(first)
    second.launch(first.now)
    assert set(savings(tap, first.write(tap))) == {"device-idle"}
    second.write(tap, "second")
    assert savings(tap) == {}


@pytest.mark.parametrize(
    "clocks, times, ms",
    [((2000, 1000), (10, 20), 200), ((2000, 1000), (10, 12), 40), ((2000, 1500), (10, 20), 100)]
    + [((2000, 1000), (10, 10), 0), ((2000, 2000), (10, 20), 0), ((1000, 2000), (20, 10), 0)],
)
def test_throttling_needs_both_a_falling_clock_and_a_slower_kernel(tap, clocks, times, ms):
    program = Program(timed=True)
    lines = ["time_ns,device,die,metric,value,api"]
    for mhz, time in zip(clocks, times):
        lines.append(f"{program.done},0,,frequency_mhz,{mhz},cuda")
        for _ in range(20):
            program.launch(time * MS)
    (program.write(tap) / "samples.csv").write_text("\n".join(lines) + "\n")
    assert savings(tap) == ({"throttling": ms * MS} if ms else {})


@pytest.mark.parametrize(
    "api, code, text",
    [
        ("opencl", -61, "CL_INVALID_BUFFER_SIZE (-61)"),
        ("cuda", 2, "cudaErrorMemoryAllocation (2)"),
        ("cuda_driver", 2, "CUDA_ERROR_OUT_OF_MEMORY (2)"),
        ("hip", 2, "hipErrorOutOfMemory (2)"),
        ("level_zero", 0x70000003, "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY (1879048195)"),
        ("ascend", 207001, "ACL_ERROR_RT_MEMORY_ALLOCATION (207001)"),
        ("cuda", 12345, "code 12345"),
    ],
)
def test_failures_have_their_names(tap, api, code, text):
    program = Program(api, driver="cuda_driver" if api == "cuda" else None)
    for _ in range(3):
        program.call("allocate", US, flags=FAILED, status=code << 1 ^ code >> 63)
    (found,) = findings(tap, program.write(tap))
    assert (found["rule"], found["saving_ns"]) == ("failed-calls", 3 * US)
    assert found["evidence"] == f"{NAMES[api]['allocate']} failed 3 times with {text}"


@pytest.mark.parametrize(
    "ending",
    [
        lambda p: ([p.free(MIB) for _ in range(20)], p.launch(MS)),
        lambda p: [p.launch(MS) for _ in range(20)],
    ],
    ids=["freed", "levels off"],
)
def test_memory_that_is_freed_before_the_work_ends_or_levels_off_is_no_leak(tap, ending):
    assert saved(tap, leak, ending) == {}
