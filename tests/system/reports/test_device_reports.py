"""What the reports make of device times, on made-up traces whose answers are known."""

import csv
import io
import random
import re

import pytest

from made_up import MadeUp

MS = 1_000_000
FUNCTIONS = {
    "launch": "launch",
    "read": "memcpy",
    "fill": "memset",
    "map": "memory",
    "wait": "sync",
}
ON_0 = {"device": 0, "stream": 1}


def table(tap, *words):
    result = tap.acceltap(*words, "--format", "csv", ".")
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def view(tap, by):
    return table(tap, "report", "--by", by)


def nearest_rank(values, percent):
    return sorted(values)[(len(values) * percent + 99) // 100 - 1]


def test_kernels_have_counts_percentiles_and_delays(tap):
    made, chance = MadeUp(FUNCTIONS), random.Random(1)
    times = {"short": [], "long,<b>": []}
    for i in range(3000):
        name = chance.choice(list(times))
        duration, delay = int(chance.lognormvariate(len(name), 1)) + 1, chance.randrange(9000)
        times[name].append((duration, delay))
        span = (i * 100 + delay, i * 100 + delay + duration)
        made.call("launch", i * 100, i * 100 + 10, span, kernel=name, **ON_0)
    made.call("launch", MS, MS + 10, kernel="short", **ON_0)
    made.write(tap.folder / "a", 2 * MS)
    rows = view(tap, "kernel")
    assert [row["name"] for row in rows] == ["long,<b>", "short"]
    for row in rows:
        durations, delays = zip(*times[row["name"]])
        exact = [len(durations) + (row["name"] == "short"), len(durations), sum(durations)]
        assert [int(row[key]) for key in ("calls", "timed", "total_ns")] == exact
        assert (int(row["min_ns"]), int(row["max_ns"])) == (min(durations), max(durations))
        for prefix, values, percents in (
            ("", durations, (50, 90, 99)),
            ("delay_", delays, (50, 99)),
        ):
            told = [int(row[f"{prefix}p{percent}_ns"]) for percent in percents]
            assert told == pytest.approx([nearest_rank(values, p) for p in percents], rel=0.01)


def test_work_that_overlaps_is_busy_time_once(tap):
    made, chance, busy = MadeUp(FUNCTIONS), random.Random(2), [set(), set()]
    for i in range(20000):
        device, start = i % 2, i * 20 + chance.randrange(5000)
        span = (start, start + chance.randrange(1, 60))
        busy[device].update(range(*span))
        made.call("launch", i * 20, i * 20 + 5, span, device=device, stream=chance.randrange(4))
    made.write(tap.folder / "a", MS)
    rows = {int(row["device"]): row for row in view(tap, "device")}
    for device, instants in enumerate(busy):
        assert int(rows[device]["busy_ns"]) == len(instants)
        assert int(rows[device]["window_ns"]) == max(instants) + 1 - min(instants)
        assert float(rows[device]["percent_of_wall"]) == pytest.approx(100 * len(instants) / MS)


def test_processes_share_a_device_by_its_bus_whatever_they_number_it(tap):
    for pid, ordinal, bus in ((1, 0, "3b"), (2, 1, "3b"), (3, 0, "5e")):
        devices = [f"opencl\t{ordinal}\t\t0000:{bus}:00.0\t\tcard \x1b[2J"]
        made = MadeUp(FUNCTIONS, pid=pid, origin=10 * pid, devices=devices)
        made.call("launch", 0, 5, (100, 200), device=ordinal)
        made.write(tap.folder / str(pid), 1000)
    rows = [(row["bus"], row["busy_ns"], row["operations"]) for row in view(tap, "device")]
    assert rows == [("0000:3b:00.0", "110", "2"), ("0000:5e:00.0", "100", "1")]
    assert "\x1b" not in tap.acceltap("report", ".").stdout


def test_a_blocking_call_is_split_into_waiting_and_its_own_work(tap):
    made = MadeUp(FUNCTIONS)
    read = {"bytes": 8_000_000, "direction": "d2h", **ON_0}
    made.call("launch", 0, 1 * MS, (1 * MS, 51 * MS), kernel="slow", **ON_0)
    made.call("launch", 1 * MS, 2 * MS, (51 * MS, 52 * MS), kernel="quick", **ON_0)
    made.call("fill", 2 * MS, 3 * MS, (52 * MS, 53 * MS), bytes=1000, **ON_0)
    made.call("read", 3 * MS, 56 * MS, (53 * MS, 55 * MS), **read)
    made.call("read", 60 * MS, 63 * MS, (61 * MS, 63 * MS), **read)
    made.call("launch", 70 * MS, 71 * MS, (71 * MS, 76 * MS), kernel="quick", **ON_0)
    made.call("map", 71 * MS, 77 * MS, **ON_0)
    made.write(tap.folder / "a", 100 * MS)
    keys = ("function", "gb_per_s", "waiting_ns", "own_ns", "waited_for")
    assert [tuple(row[key] for key in keys) for row in view(tap, "copy")] == [
        ("read", "4.0000", str(50 * MS), str(6 * MS), "slow"),
        ("fill", "0.0010", "0", str(MS), ""),
        ("map", "", str(5 * MS), str(MS), "quick"),
    ]
    summary = tap.acceltap("report", ".").stdout
    assert (
        "| waiting 55.0 ms | copies 6.00 ms | launches 3.00 ms | other calls 2.00 ms |" in summary
    )
    assert "opencl 0 busy 61.0 ms: 81.3% of its window, 61.0% of wall" in summary
    assert re.search(r"50.0 ms of read is waiting .* slow; the copies take 4.00 ms", summary)
    assert "d2h 15.3 MiB in 2 calls, 4.00 ms at 4.00 GB/s" in summary


def test_a_filled_allocation_during_which_a_kernel_ends_has_not_waited_for_it(tap):
    made = MadeUp(FUNCTIONS)
    made.call("launch", 0, 10, (10, 500), **ON_0)
    made.call("map", 20, 600, bytes=9, direction="h2d", device=0)
    made.write(tap.folder / "a", 1000)
    assert [row["waiting_ns"] for row in view(tap, "copy")] == ["0"]


def test_work_that_a_runtime_hands_to_its_driver_counts_once_under_the_outer_call(tap):
    functions = {"launch": ("gpu", "launch"), "read": ("gpu", "memcpy")}
    functions |= {"low_launch": ("gpu_driver", "launch"), "low_read": ("gpu_driver", "memcpy")}
    made = MadeUp(functions)
    made.call("low_launch", 20, 30, (50, 500), depth=1, **ON_0)
    made.call("launch", 10, 40, kernel="named", nested=10, **ON_0)
    made.call("low_read", 110, 590, (500, 550), depth=1, bytes=100, **ON_0)
    made.call("read", 100, 600, nested=480, bytes=100, **ON_0)
    made.write(tap.folder / "a", 1000)
    (kernel,), (copy,), (device,) = view(tap, "kernel"), view(tap, "copy"), view(tap, "device")
    keys = ("name", "calls", "total_ns", "delay_p50_ns")
    assert [kernel[key] for key in keys] == ["named", "1", "450", "40"]
    keys = ("function", "calls", "bytes", "device_ns", "waiting_ns")
    assert [copy[key] for key in keys] == ["read", "1", "100", "50", "390"]
    assert (device["api"], device["busy_ns"]) == ("gpu", "500")


@pytest.mark.parametrize("apart", [64, 4096, 2**20])
def test_nested_launches_count_once_on_threads_whose_ids_share_their_low_bits(tap, apart):
    made = MadeUp({"launch": ("gpu", "launch"), "low_launch": ("gpu_driver", "launch")})
    for start in range(0, 5000, 1000):
        # Every thread enters the runtime before any reaches the driver.
        for thread in range(40):
            outer, inner = start + thread, start + 100 + thread
            where = {"kernel": f"k{thread}", "tid": 7 + thread * apart, **ON_0}
            made.call("low_launch", inner, inner + 10, (inner + 50, inner + 60), depth=1, **where)
            made.call("launch", outer, outer + 500, nested=10, **where)
    made.write(tap.folder / "a", 5000)
    keys = ("calls", "timed", "total_ns", "delay_p50_ns")
    rows = {row["name"]: [int(row[key]) for key in keys] for row in view(tap, "kernel")}
    assert rows == {f"k{thread}": [5, 5, 50, 150] for thread in range(40)}


def test_spans_find_their_calls_among_ties_and_dropped_rows(tap):
    made, chance, expected = MadeUp(FUNCTIONS), random.Random(3), {}
    for start in range(0, 30000, 10):
        for tid in chance.sample(range(1, 5), 3):
            has_row, has_span = chance.random() < 0.8, chance.random() < 0.8
            size = start + tid
            span = (start + 7, start + 7 + size) if has_span else None
            made.call("fill", start, start + 5, span, tid, has_row, bytes=size, **ON_0)
            expected.update({size: has_row} if has_span else {})
    chance.shuffle(made.spans)
    made.write(tap.folder / "a", MS)
    calls = {row["id"]: row["bytes"] for row in table(tap, "export")}
    spans = table(tap, "export", "--records", "device")
    assert sorted((int(s["duration_ns"]), bool(s["id"])) for s in spans) == sorted(expected.items())
    assert all(calls[span["id"]] == span["bytes"] for span in spans if span["id"])


def test_a_summary_of_many_devices_and_kernels_fits_a_screen(tap):
    made = MadeUp(FUNCTIONS | {f"other{i}": "other" for i in range(20)})
    for i in range(20):
        made.call(f"other{i}", i * 100, i * 100 + 10, status=2, flags=1)
        where = {"device": i % 8, "stream": 1}
        made.call(
            "launch",
            9000 + i * 900,
            9010 + i * 900,
            (9010 + i * 900, 9800 + i * 900),
            kernel=f"k{i}",
            **where,
        )
        made.call(
            "read",
            9020 + i * 900,
            9850 + i * 900,
            (9800 + i * 900, 9840 + i * 900),
            bytes=9,
            **where,
        )
    made.write(tap.folder / "a", 30000)
    lines = tap.acceltap("report", ".").stdout.splitlines()
    assert len(lines) <= 25 and "and 6 more" in lines[4]


@pytest.mark.parametrize("by", ["kernel", "copy", "device"])
def test_totals_cannot_give_these_views(tap, by):
    MadeUp(FUNCTIONS, level="totals").write(tap.folder / "a", 10)
    result = tap.acceltap("report", "--by", by, ".")
    assert (result.returncode, result.stdout) == (2, "") and "level totals" in result.stderr


def summary_of(tap, made, wall_ns):
    made.write(tap.folder / "trace", wall_ns)
    return tap.acceltap("report", ".").stdout


@pytest.mark.parametrize(
    "api, is_timed, is_advised",
    [("opencl", False, True), ("opencl", True, False), ("level_zero", False, False)],
)
def test_long_waits_without_device_times_advise_them(tap, api, is_timed, is_advised):
    made = MadeUp({"launch": (api, "launch"), "read": (api, "memcpy")}, device_time=is_timed)
    made.call("launch", 9010, 9020, kernel="k")
    made.call("read", 9030, 9900, bytes=8)
    assert ("'acceltap run --device-time'" in summary_of(tap, made, 10_000)) == is_advised


def test_the_summary_names_failed_functions_and_mapped_bytes(tap):
    made = MadeUp(FUNCTIONS)
    made.call("wait", 10, 11, status=2, flags=1)
    made.call("wait", 20, 21)
    made.call("read", 30, 40, bytes=8, direction="d2h")
    made.call("map", 50, 60, bytes=100, direction="d2h")
    text = summary_of(tap, made, 1000)
    assert re.search(r"wait (1 of 2|failed)", text)
    assert "d2h 8 B in 1 call, 10 ns | 100 B by maps" in text


def test_a_table_for_people_leaves_out_columns_that_are_always_empty(tap):
    made = MadeUp(FUNCTIONS, device_time=False)
    made.call("launch", 10, 20, kernel="k")
    made.write(tap.folder / "trace", 1000)
    header, row = tap.acceltap("report", "--by", "kernel", ".").stdout.splitlines()
    assert (header.split(), row.split()[:3]) == ("name calls timed host".split(), ["k", "1", "0"])
    assert "p50_ns" in view(tap, "kernel")[0]
