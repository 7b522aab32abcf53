"""The HTML report holds what the other reports say, and stays small."""

import csv
import io
import random
import re

import pytest

from made_up import MadeUp
from pages import FUNCTIONS, HOSTILE, MS, data_in, rows_of, write_job, write_kernels, write_page

BINS = 500
LIMIT = 2_000_000


def assert_tables_are_the_views(tap, data, path, *step_flags):
    for view in data["tables"]:
        flags = step_flags if view == "step" else []
        text = tap.acceltap("report", "--by", view, "--format", "csv", *flags, path).stdout
        assert list(csv.DictReader(io.StringIO(text))) == [
            {
                name: "" if cell is None else f"{cell:.4f}" if type(cell) is float else str(cell)
                for name, cell in row.items()
            }
            for row in rows_of(data, view)
        ]


def series_of(tap, made, wall_ns):
    made.write(tap.folder / "out", wall_ns)
    return data_in(write_page(tap, "out"))["series"]


def filled(bins):
    return {at: value for at, value in enumerate(bins) if value}


def test_a_job_has_the_summary_and_the_views(tap):
    write_job(tap.folder / "out")
    data = data_in(write_page(tap, "--step-mark", "forward", "out"))
    steps = "steps    80, median 10.9 ms, slowest 35.0 ms (step 7), 4 calls a step\n"
    assert steps in data["summary"]
    assert data["summary"] == tap.acceltap("report", "--step-mark", "forward", "out").stdout
    assert set(data["tables"]) >= {"function", "kernel", "copy", "device", "rank", "step"}
    assert_tables_are_the_views(tap, data, "out", "--step-mark", "forward")
    groups = data["steps"]["groups"]
    assert [(g["count"], g["outliers"], g["max_ns"]) for g in groups[5:8]] == [
        (4, 0, 11 * MS),
        (4, 4, 35 * MS),
        (4, 0, 11 * MS),
    ]
    assert data["wall"]["first_launch_ns"] == MS
    assert sum(data["series"]["bytes"]["d2h"]) == int(rows_of(data, "copy")[0]["bytes"])
    assert sorted(sum(device["busy_ns"]) for device in data["series"]["devices"]) == sorted(
        row["busy_ns"] for row in rows_of(data, "device")
    )


def test_findings_are_those_of_their_view(tap):
    made = MadeUp(FUNCTIONS, device_time=False)
    for start in range(0, 50 * MS, 10_000):
        made.call("copy", start, start + 9000, bytes=64, direction="h2d", device=0)
    made.write(tap.folder / "out", 50 * MS)
    data = data_in(write_page(tap, "out"))
    assert [row["rule"] for row in rows_of(data, "finding")] == ["small-copies"]
    assert_tables_are_the_views(tap, data, "out")


@pytest.mark.parametrize(
    "level, views",
    [
        ("totals", {"range"}),
        ("calls", {"range", "step", "model", "operator"}),
        ("stacks", {"range", "step", "model", "operator"}),
    ],
)
def test_annotations_at_each_level(tap, toolchain, level, views):
    tap.preloaded(toolchain.compile("header_calls.c"), env={"ACCELTAP_LEVEL": level})
    data = data_in(write_page(tap, "."))
    assert set(data["tables"]) == views
    assert_tables_are_the_views(tap, data, ".")
    assert sum(data["series"]["paused_ns"]) == data["wall_ns"] - data["recorded_ns"] > 0


def test_overlapping_work_keeps_a_device_busy_once(tap):
    made, chance, busy = MadeUp(FUNCTIONS), random.Random(1), set()
    for start in range(0, 48_000, 100):
        begin = start + chance.randrange(1500)
        span = begin, begin + chance.randrange(1, 250)
        made.call("launch", start, start + 5, span, kernel="k", device=0)
        busy.update(range(*span))
    (device,) = series_of(tap, made, 100 * BINS)["devices"]
    assert device["busy_ns"] == [
        len(busy.intersection(range(100 * at, 100 * at + 100))) for at in range(BINS)
    ]


def test_bytes_lie_where_the_device_moved_them_and_count_once(tap):
    made = MadeUp(FUNCTIONS)
    made.call("copy", 0, 10, (150, 350), bytes=400, direction="h2d", device=0)
    made.call("inner_copy", 1010, 1020, (2000, 2100), bytes=70, direction="d2h", depth=1, device=0)
    made.call("copy", 1000, 1030, bytes=70, direction="d2h", nested=10, device=0)
    made.call("copy", 3000, 3200, bytes=9, direction="d2d")
    made.call("copy", 4000, 4010, bytes=5, direction="d2d", status=1, flags=1)
    moved = series_of(tap, made, 100 * BINS)["bytes"]
    assert {direction: filled(bins) for direction, bins in moved.items()} == {
        "h2d": {1: 100, 2: 200, 3: 100},
        "d2h": {20: 70},
        "d2d": {30: 4, 31: 5},
    }


def test_threads_that_overlap_fill_a_bin_once(tap):
    made = MadeUp(FUNCTIONS)
    made.call("finish", 50, 220, tid=1)
    made.call("query", 100, 260, tid=2)
    calls = series_of(tap, made, 100 * BINS)["call_ns"]
    assert (filled(calls["sync"]), filled(calls["other"])) == ({0: 50, 1: 100, 2: 20}, {2: 40})


def test_histograms_have_four_buckets_to_a_doubling(tap):
    made = MadeUp(FUNCTIONS)
    for number, duration in enumerate([1100, 1100, 1300, 4400]):
        made.call("query", 10_000 * number, 10_000 * number + duration)
    made.call("finish", 50_000, 50_000)
    made.write(tap.folder / "out", MS)
    assert data_in(write_page(tap, "out"))["histograms"] == [
        {"first": 40, "counts": [2, 1, 0, 0, 0, 0, 0, 0, 1]},
        {"first": 0, "counts": [1]},
    ]


def test_samples_are_averaged_in_each_bin(tap):
    write_kernels(tap.folder / "out", ["k"] * 100)
    lines = ["0,0,,power_w,10.5,opencl", "5,0,,power_w,20,opencl", "9,1,2,frequency_mhz,900,opencl"]
    header = "time_ns,device,die,metric,value,api"
    (tap.folder / "out/samples.csv").write_text("\n".join([header, *lines, ""]))
    gauges = data_in(write_page(tap, "out"))["series"]["gauges"]
    assert [(g["metric"], g["device"], g.get("die"), filled(g["thousandths"])) for g in gauges] == [
        ("power_w", 0, None, {0: 15_250}),
        ("frequency_mhz", 1, 2, {0: 900_000}),
    ]


def test_names_cannot_end_the_data(tap):
    write_kernels(tap.folder / "out", HOSTILE, program=HOSTILE[0], host=HOSTILE[1])
    page = write_page(tap, "out")
    data = data_in(page)
    assert [row["name"] for row in rows_of(data, "kernel")] == HOSTILE[::-1]
    assert (data["program"], data["host"]) == tuple(HOSTILE[:2])
    assert not re.search(r"<img|<link|@import|url\(", page.read_text("utf-8"))


@pytest.mark.parametrize(
    "count, length", [(1200, 200), pytest.param(100_000, 0, marks=pytest.mark.full)]
)
def test_many_kernels_leave_the_longest(tap, count, length):
    tail = "<\x01é" * length
    write_kernels(tap.folder / "out", [f"k{number} {tail}" for number in range(count)])
    page = write_page(tap, "out")
    data = data_in(page)
    names = [row["name"] for row in rows_of(data, "kernel")]
    assert page.stat().st_size < LIMIT
    assert data["tables"]["kernel"]["row_count"] == count
    assert len(names) > 100 and names[0].endswith("...") == bool(tail)
    assert [name.split()[0] for name in names] == [f"k{count - 1 - n}" for n in range(len(names))]


def test_many_steps_leave_the_longest_and_are_all_drawn(tap):
    write_kernels(tap.folder / "out", ["k"] * 3000)
    data = data_in(write_page(tap, "--step-mark", "k", "out"))
    assert [row["step"] for row in rows_of(data, "step")] == list(range(3001 - 2048, 3001))
    assert sum(group["count"] for group in data["steps"]["groups"]) == 3000


@pytest.mark.full
def test_a_thousand_ranks_all_fit(tap):
    write_job(tap.folder / "out", ranks=1024, steps=10)
    page = write_page(tap, "--step-mark", "forward", "out")
    data = data_in(page)
    assert page.stat().st_size < LIMIT
    assert [row["rank"] for row in rows_of(data, "rank")] == list(range(1024))
    assert (data["series"]["device_count"], len(data["series"]["devices"])) == (1024, 8)
