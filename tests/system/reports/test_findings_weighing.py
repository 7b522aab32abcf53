"""Savings across threads and processes, and the place and rank of a finding."""

import json
import random

import pytest
from pytest import approx

import made_up
from rule_subjects import FAILED, KIB, MIB, MS, NAMES, RUNTIMES, US, Program, findings, savings
from rule_subjects import replay_error_ns
from wastes import (
    churn,
    idle,
    launch_bound,
    leak,
    repeated_build,
    saved,
    small_copies,
    sync_per_launch,
)


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("part", [small_copies, churn, launch_bound])
def test_waste_behind_a_running_kernel_saves_nothing(tap, part, timed):
    parts = (lambda p: p.launch(50 * MS), part, Program.wait)
    assert saved(tap, *parts, api="opencl", timed=timed) == {}


@pytest.mark.parametrize("part", [small_copies, churn, sync_per_launch, repeated_build])
@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("kernel_ns, is_hidden", [(50 * MS, True), (MS // 2, False)])
def test_waste_saves_nothing_while_another_thread_takes_longer(
    tap, part, timed, kernel_ns, is_hidden
):
    def program(p):
        p.launch(kernel_ns, kernel="long", stream=2)
        p.call("wait", kernel_ns, device=0, stream=2)
        end, p.tid, p.now, p.done = p.now, 8, MS, 0
        part(p)
        p.now = max(p.now, end)

    assert (saved(tap, program, api="opencl", timed=timed) == {}) == is_hidden


def test_waste_in_a_pipeline_that_keeps_the_device_busy_saves_nothing(tap):
    def pipeline(p):
        p.launch(20 * MS)
        for _ in range(10):
            previous = p.done
            p.launch(20 * MS)
            p.call("event_wait", previous - p.now + 5 * US)
            p.now += 2 * MS
            churn(p)
        p.wait()

    assert saved(tap, pipeline, api="opencl", timed=True) == {}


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


def test_ranks_on_hosts_of_their_own_are_weighed_on_one_time_axis(tap):
    for rank, host in enumerate("ba"):
        program = Program(timed=True, pid=rank + 1, rank=rank, host=host, origin=rank * 100 * MS)
        idle(program)
        program.write(tap, host)
    assert savings(tap) == {"device-idle": approx(100 * MS, rel=0.001)}


def test_savings_are_ranked(tap):
    program = Program()
    small_copies(program)
    churn(program)
    found = findings(tap, program.write(tap))
    assert [row["rule"] for row in found] == ["allocation-churn", "small-copies"]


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


def test_a_busy_kernel_among_countless_others_keeps_its_name(tap):
    program = Program()
    for kernel in range(36_000):
        program.launch(US, f"k{kernel}")
        if kernel > 32_000:
            program.launch(US, "busy")
            program.launch(US, "busy")
    program.wait()
    assert findings(tap, program.write(tap))[0]["where"].startswith("busy, cudaLaunchKernel")


def test_each_of_a_thousand_sizes_churns(tap):
    def rounds(p):
        for size in [*range(KIB, 1001 * KIB, KIB)] * 3:
            p.allocate(size)
            p.free(size)

    assert saved(tap, rounds) == {"allocation-churn": 2000 * 150 * US}


def test_churn_of_more_sizes_than_a_pool_keeps_is_still_found(tap):
    def rounds(p):
        for size in [*range(KIB, 1101 * KIB, KIB)] * 3:
            p.allocate(size)
            p.free(size)

    assert 0.75 < saved(tap, rounds)["allocation-churn"] / (2200 * 150 * US) < 1


def test_a_leak_is_found_among_thousands_of_sizes_that_are_freed(tap):
    program = Program(level="stacks")
    for step in range(10):
        program.allocate(1024 * MIB, stack=program.trace.stack(("script:step /train.py", 12)))
        sizes = range(KIB + 3000 * step, KIB + 3000 * (step + 1))
        for size in sizes:
            program.allocate(size)
        program.launch(MS)
        program.wait()
        for size in sizes:
            program.free(size)
    (found,) = [row for row in findings(tap, program.write(tap)) if row["rule"] == "leak"]
    assert found["where"].endswith("train.py:12")
    assert found["evidence"].endswith("and 10.0 GiB is never freed")


@pytest.mark.parametrize("rounds", [1, 2])
@pytest.mark.parametrize("has_fingerprints", [False, True])
def test_thousands_of_programs_repeat_only_when_built_again(tap, has_fingerprints, rounds):
    def builds(p):
        for number in [*range(1, 5001)] * rounds:
            p.call("build", MS, **({"fingerprint": number << 32} if has_fingerprints else {}))
            p.launch(50 * US, f"k{number}")
            p.wait()
            p.call("unload", US)

    assert saved(tap, builds).get("repeated-build", 0) == (rounds - 1) * 5000 * MS


def test_a_stack_without_lines_adds_to_the_place_and_takes_nothing_away(tap):
    program = Program(level="stacks")
    for _ in range(1000):
        program.launch(US, stack=1)
    program.wait()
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
    assert found and max(row["saving_ns"] for row in found) <= program.now
    assert replay_error_ns(tap) <= program.now / 100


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
    program.wait()
    path = program.write(tap)
    assert findings(tap, path)[0]["where"].startswith("'=A1")
    text = tap.acceltap("report", "--by", "finding", path).stdout
    assert "\x1b" not in text and len(text.splitlines()) == 2
