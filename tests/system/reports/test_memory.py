"""Who held a device's memory at its peak and at a failure, on made-up traces."""

import random
from collections import Counter

import pytest

from pages import data_in, rows_of, write_page
from rule_subjects import ALLOCATES, FAILED, FREES, MIB, MS, US, Program, findings, view_rows

TORCH, NCCL = " /site-packages/libc10_cuda.so", " /usr/lib/libnccl.so.2"


class Allocator(Program):
    def __init__(self, **options):
        super().__init__(**options)
        self.sizes, self.held = {}, Counter()

    def stack(self, line, library):
        return self.trace.stack((library, 0x10), ("script:step /src/train.py", line))

    def take(self, size, line, library=TORCH, device=0):
        handle = 4096 * (self.now + 1)
        self.sizes[handle] = size, device
        self.held[device] += size
        details = {"bytes": size, "device": device, "stack": self.stack(line, library)}
        gained = {"flags": ALLOCATES, "allocated": self.held[device], "handle": handle}
        self.call("allocate", 100 * US, beneath=gained, **details)
        return handle

    def give(self, handle):
        size, device = self.sizes.pop(handle)
        self.held[device] -= size
        lost = {"flags": FREES, "allocated": self.held[device], "handle": handle}
        self.call("free", 50 * US, beneath=lost, bytes=size, device=device)

    def fail(self, size, line):
        details = {"bytes": size, "device": 0, "stack": self.stack(line, TORCH)}
        self.call("allocate", 100 * US, flags=FAILED, status=2, **details)


def holders(tap, *columns):
    rows = view_rows(tap, "memory")
    return [tuple(row[column] for column in columns) for row in rows]


def leaks(tap, program):
    return [row for row in findings(tap, program.write(tap)) if row["rule"] == "leak"]


@pytest.fixture(params=[None, "cuda_driver"])
def program(request):
    program = Allocator(driver=request.param)
    program.take(2 * MIB, 10, NCCL)
    program.give(program.take(5 * MIB, 20))
    program.fail(900 * MIB, 25)
    for handle in [program.take(3 * MIB, 30) for _ in range(2)]:
        program.give(handle)
    program.take(MIB, 40)
    return program


def test_the_holders_are_those_of_the_peak_and_of_the_failure(tap, program):
    program.write(tap)
    columns = "device file line caller library peak_bytes allocations at_failure_bytes".split()
    assert holders(tap, *columns) == [
        (0, "/src/train.py", 30, "step", "libc10_cuda.so", 6 * MIB, 2, 0),
        (0, "/src/train.py", 10, "step", "libnccl.so.2", 2 * MIB, 1, 2 * MIB),
    ]
    summary = " ".join(tap.acceltap("report", ".").stdout.split())
    assert "peak 8.00 MiB, 75.0% of it from train.py:30" in summary
    assert "cudaMalloc of 900 MiB failed at train.py:25, with 2.00 MiB held" in summary
    assert [row["line"] for row in rows_of(data_in(write_page(tap, ".")), "memory")] == [30, 10]


@pytest.mark.parametrize(
    "budget, status",
    [("memory.peak=8M", 0), (" Memory.Peak = 8 MiB", 0), ("memory.peak=8191K", 1)]
    + [("launch.peak=1G", 2), ("memory.peak@step=1G", 2)],
)
def test_a_budget_limits_the_peak(tap, program, budget, status):
    program.write(tap)
    assert tap.acceltap("check", ".", "--max", budget).returncode == status


def test_random_allocations_on_two_devices_agree_with_a_plain_count(tap):
    chance, program, alive = random.Random(1), Allocator(), {}
    peaks = {0: Counter(), 1: Counter()}
    for _ in range(3000):
        if alive and chance.random() < 0.48:
            handle = chance.choice(list(alive))
            program.give(handle)
            del alive[handle]
            continue
        size, line, device = chance.randint(1, 4) * 512, chance.randint(1, 40), chance.randint(0, 1)
        alive[program.take(size, line, device=device)] = size, line, device
        if program.held[device] > peaks[device].total():
            peaks[device] = Counter()
            for size, line, owner in alive.values():
                peaks[device][line] += size * (owner == device)
    program.write(tap)
    expected = [(device, *each) for device in peaks for each in (+peaks[device]).items()]
    assert sorted(holders(tap, "device", "line", "peak_bytes")) == sorted(expected)


@pytest.mark.parametrize("are_ranks", [False, True])
def test_processes_that_share_a_device_have_one_peak_and_count_until_they_end(tap, are_ranks):
    for pid, start in ((1, 0), (2, MS), (3, 10 * MS)):
        rank = {"rank": pid - 1, "ranks": 3} if are_ranks else {}
        program = Allocator(pid=pid, devices=["cuda\t0\t\t0000:01:00.0\t\tGPU"], **rank)
        program.now = start
        program.take(MIB, pid)
        program.now += 2 * MS
        program.write(tap, str(pid))
    assert sorted(holders(tap, "line", "peak_bytes")) == [(1, MIB), (2, MIB)]


@pytest.mark.parametrize(
    "library, evidence, advice",
    [(TORCH, "PyTorch's pool on device 0 grows", "detach")]
    + [(NCCL, "freed only when the work is over", "")],
)
def test_growth_is_a_leak_although_all_is_freed_at_the_end(tap, library, evidence, advice):
    program = Allocator()
    program.take(900 * MIB, 3)
    for _ in range(20):
        program.take(MIB, 7, library)
        program.give(program.take(MIB, 8))
        program.launch(MS)
        program.wait()
    for handle in list(program.sizes):
        program.give(handle)
    program.copy(MIB, direction="d2h")
    (found,) = leaks(tap, program)
    assert found["where"] == "train.py:7"
    assert evidence in found["evidence"] and advice in found["advice"]


def test_ever_larger_buffers_that_are_each_freed_are_no_leak(tap):
    program = Allocator()
    for step in range(1, 60):
        handle = program.take(step * MIB, 7)
        program.launch(MS)
        program.wait()
        program.give(handle)
    assert leaks(tap, program) == []


@pytest.mark.parametrize("kept, steps, count", [(200, 200, 1), (900, 900, 1), (100, 900, 0)])
def test_a_pool_that_doubles_leaks_while_it_goes_on_doing_so(tap, kept, steps, count):
    program, size = Allocator(), 2 * MIB
    for step in range(steps):
        if program.held[0] <= min(step, kept) * MIB:
            program.take(size, 5, " /site-packages/xla_cuda_plugin.so")
            size *= 2
        program.launch(MS)
        program.wait()
    assert [row["evidence"][:10] for row in leaks(tap, program)] == ["XLA's pool"] * count
