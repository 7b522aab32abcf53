"""The rules on made-up traces, where each saving can be worked out by hand."""

import json
import random

import pytest
from pytest import approx

import made_up
from rule_subjects import (
    DEFERRED,
    FAILED,
    KIB,
    MIB,
    MS,
    NAMES,
    RUNTIMES,
    US,
    Program,
    findings,
    savings,
)


def small_copies(program):
    for _ in range(1000):
        program.copy(10)


def churn(program):
    for _ in range(101):
        program.allocate(MIB)
        program.free(MIB)


def sync_per_launch(program):
    for _ in range(1001):
        program.launch(2 * US)
        program.wait()


def launch_bound(program):
    for _ in range(1004):
        program.launch(US)
    program.wait(US)


def repeated_build(program):
    for _ in range(5):
        program.call("build", MS)
        program.launch(US)
        program.wait()
        program.call("unload", US)


def polling(program):
    program.launch(5 * MS)
    for _ in range(5000):
        program.call("query", US)


def idle(program):
    for _ in range(6):
        program.launch(MS)
        program.wait()
        program.now += 10 * MS


def leak(program):
    for _ in range(20):
        program.allocate(MIB)
        program.launch(MS)
        program.wait()


def saved(tap, *parts, **options):
    program = Program(**options)
    for part in parts:
        part(program)
    return savings(tap, program.write(tap))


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


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("part", [small_copies, churn, launch_bound])
def test_waste_behind_a_running_kernel_saves_nothing(tap, part, timed):
    assert saved(tap, lambda p: p.launch(50 * MS), part, Program.wait, timed=timed) == {}


@pytest.mark.parametrize("part", [small_copies, churn, sync_per_launch, repeated_build])
@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("device, is_hidden", [(0, True), (1, False)])
def test_another_thread_s_kernel_hides_waste_on_its_device(tap, part, timed, device, is_hidden):
    def program(p):
        p.launch(50 * MS, kernel="long", device=device, stream=2)
        p.call("wait", 50 * MS, device=device, stream=2)
        end, p.tid, p.now, p.done = p.now, 8, MS, 0
        part(p)
        p.now = max(p.now, end)

    # A build names no device.
    assert (saved(tap, program, timed=timed) == {}) == (is_hidden or part is repeated_build)


def test_waste_in_a_pipeline_that_keeps_the_device_busy_saves_nothing(tap):
    def pipeline(p):
        p.launch(20 * MS)
        for _ in range(10):
            previous = p.done
            p.launch(20 * MS)
            p.call("event_wait", previous - p.now + 5 * US)
            p.now += 2 * MS
            small_copies(p)
        p.wait()

    assert saved(tap, pipeline, timed=True) == {}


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


def test_waits_for_long_kernels_or_for_results_are_in_order(tap):
    def fetching(program):
        for _ in range(2000):
            program.launch(2 * US)
            program.wait()
            program.copy(4, direction="d2h")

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
        {} if is_pinned else {"pageable-copy": 10 * MS}
    )


def test_polling_with_rests_is_in_order(tap):
    def resting(program):
        for _ in range(5000):
            program.call("query", US)
            program.now += 100 * US

    assert saved(tap, resting) == {}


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
    [lambda p: [p.free(MIB) for _ in range(20)], lambda p: [p.launch(MS) for _ in range(20)]],
    ids=["freed", "levels off"],
)
def test_memory_that_is_freed_or_levels_off_is_no_leak(tap, ending):
    assert saved(tap, leak, ending) == {}


@pytest.mark.parametrize("side_by_side, ms", [(True, 5), (False, 20)])
def test_threads_and_processes_save_wall_time(tap, side_by_side, ms):
    for pid in (1, 2):
        program = Program(pid=pid, origin=0 if side_by_side else pid * 10 * MS)
        for program.tid in (7, 8):
            program.now = 0 if side_by_side else program.now
            small_copies(program)
        program.done = 0
        program.write(tap, str(pid))
    assert savings(tap) == {"small-copies": approx(ms * MS, rel=0.01)}


def test_savings_are_ranked_and_together_stay_within_wall_time(tap):
    program = Program()
    small_copies(program)
    program.tid, program.now = 8, 0
    for _ in range(40):
        program.allocate(KIB)
        program.free(KIB)
    found = findings(tap, program.write(tap))
    assert [row["rule"] for row in found] == ["allocation-churn", "small-copies"]
    assert sum(row["saving_ns"] for row in found) <= program.now


def test_many_threads_and_places_lose_no_failure(tap):
    program = Program()
    for program.tid in range(1, 5001):
        for kernel in range(8):
            program.launch(US, f"k{kernel}", flags=FAILED, status=2)
    counts = [
        row["evidence"].split(" failed ")[1].split()[0] for row in findings(tap, program.write(tap))
    ]
    assert sum(int(count.replace(",", "")) for count in counts) == 40_000


def test_a_rule_with_countless_places_does_not_crowd_out_the_others(tap):
    program = Program()
    for kernel in range(34_000):
        program.launch(US, f"k{kernel}")
    program.wait()
    program.call("allocate", US, flags=FAILED, status=4)
    bound, failed = findings(tap, program.write(tap))
    assert bound["where"].startswith("cudaLaunchKernel") and "33,996" in bound["evidence"]
    assert failed["evidence"] == "cudaMalloc failed 1 time with cudaErrorMemoryAllocation (2)"


def test_a_stack_without_lines_adds_to_the_place_and_takes_nothing_away(tap):
    program = Program(level="stacks")
    for _ in range(1000):
        program.launch(US, stack=1)
    with open(program.write(tap) / "trace.msgpack", "ab") as file:
        file.write(made_up.frame({"kind": "names", "stacks": [[1, "0:1a2b"]]}))
    assert findings(tap)[0]["where"] == "step from 0x1a2b"


@pytest.mark.parametrize("seed", range(4))
def test_calls_in_any_order_and_of_any_size_save_no_more_than_wall_time(tap, seed):
    pick = random.Random(seed).choice
    program = Program(pick(list(RUNTIMES)), timed=seed % 2, driver=pick([None, "cuda_driver"]))
    for _ in range(300):
        program.tid, program.now = pick([7, 8, 9]), max(program.now + pick([0, 5, -3]) * MS, 0)
        role, ns = pick(list(NAMES["cuda"])), pick([2, US, 30 * US, MS])
        details = {"bytes": pick([0, 1, MIB, 2**64 - 2]), "device": pick([0, 1, 1000])}
        details |= {"direction": pick(["h2d", "d2h"]), "stream": pick(range(20))}
        details |= {
            "flags": pick([0] * 9 + [FAILED]),
            "allocated": pick([0, 2**64 - 1, program.now]),
        }
        for _ in range(pick([1, 1, 9, 120])):
            program.call(role, ns, (program.now + 1, program.now + pick([1, MS])), **details)
    program.now = max(
        start + ns for calls in program.trace.calls.values() for _, start, ns, *_ in calls
    )
    found = findings(tap, program.write(tap))
    assert found and sum(row["saving_ns"] for row in found) <= program.now


@pytest.mark.parametrize("timed", [False, True])
def test_the_summary_leads_with_the_largest_three_and_json_has_all(tap, timed):
    program = Program(timed=timed)
    for part in (small_copies, churn, sync_per_launch, idle, leak):
        part(program)
    for kernel in "abc":
        program.launch(US, kernel)
    path = program.write(tap)
    found = findings(tap, path)
    lines = tap.acceltap("report", path).stdout.splitlines()
    shown = [line.split()[1] for line in lines if line[1:3] == ". "]
    assert shown == [row["rule"] for row in found[:3]] and len(found) > 3
    assert len(lines) <= 25 and "--by finding" in lines[-1]
    assert f"   {found[0]['advice']}" in lines
    assert json.loads(tap.acceltap("report", "--format", "json", path).stdout)["findings"] == found
    listed = tap.acceltap("report", "--by", "finding", path).stdout
    assert all(row["evidence"] in listed for row in found)


def test_a_name_cannot_steer_the_terminal_or_a_spreadsheet(tap):
    program = Program()
    for _ in range(1000):
        program.launch(US, "=A1\x1b[2J\n")
    path = program.write(tap)
    assert findings(tap, path)[0]["where"].startswith("'=A1")
    text = tap.acceltap("report", "--by", "finding", path).stdout
    assert "\x1b" not in text and len(text.splitlines()) == 2
