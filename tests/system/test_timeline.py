"""`export --format perfetto|chrome`. With --full, Perfetto's own engine also loads each result."""

import random
import re
import resource
from pathlib import Path

import pytest

from harness import read_csv
from ledger import await_host, running
from made_up import MadeUp, frame
from perfetto_engine import assert_engine_sees
from timelines import READERS

FAILED, NO_STATUS, UNFINISHED, ABANDONED, ALLOCATES, FREES = 1, 2, 4, 8, 32, 64
FUNCTIONS = {"launch": "launch", "copy": "memcpy", "wait": "sync", "get": "memory", "put": "memory"}
MEMORY = "opencl 0 memory allocated bytes"
MIB = 1 << 20
HERE = {"device": 0, "stream": 1}

either_format = pytest.mark.parametrize("form", READERS)
in_engine = [
    pytest.param((form, True), marks=pytest.mark.full, id=f"{form}-v47") for form in READERS
]


@pytest.fixture(params=[*(pytest.param((form, False), id=form) for form in READERS), *in_engine])
def export(request, tap):
    """Exports a made-up trace, or else those that are there. `says` matches standard error."""
    form, is_in_engine = request.param

    def run(*flags, of=None, wall_ns=1000, says=""):
        if of:
            of.write(tap.folder / "trace", wall_ns)
        result = tap.acceltap("export", ".", "--format", form, "-o", "timeline", *flags)
        assert result.returncode == 0 and re.fullmatch(says, result.stderr, re.S), result.stderr
        timeline = READERS[form]((tap.folder / "timeline").read_bytes())
        if is_in_engine:
            assert_engine_sees(tap.folder / "timeline", timeline)
        return timeline

    return run


def times(slices):
    return [(s.start, s.end) for s in slices]


def write_samples(folder, *lines):
    header = "time_ns,device,die,metric,value,api"
    (folder / "samples.csv").write_text("\n".join([header, *lines, ""]))


def assert_calls_are(timeline, rows):
    calls = sorted(timeline.calls, key=lambda s: s.args["id"])
    assert len(calls) == len(rows)
    for call, row in zip(calls, rows):
        assert (call.name, call.category) == (row["function"], row["category"])
        assert (call.lane.pid, call.lane.tid) == (int(row["pid"]), int(row["tid"]))
        assert call.start == int(row["start_ns"]) and abs(call.end - int(row["end_ns"])) <= 1
        for key in ("id", "status", "device", "stream", "bytes", "direction", "kernel", "grid"):
            assert str(call.args.get(key, "")) == row[key]
        assert call.args.get("block", "") == row["block"]


def test_every_call_is_a_slice_with_what_calls_csv_has(tap, toolchain, export):
    tap.preloaded(toolchain.host("steady_work.c"), 200, 3)
    timeline = export()
    assert_calls_are(timeline, tap.trace().calls)
    assert sorted(lane.name for lane in timeline.lanes) == ["main thread", "thread", "thread"]
    assert list(timeline.processes.values()) == ["steady_work"]
    assert {s.name for s in timeline.calls if s.depth and s.end > s.start} == {"clGetKernelInfo"}
    assert [s.args["bytes"] for s in timeline.calls if s.args.get("note") == "failed"] == [7] * 600


@pytest.mark.native
def test_real_kernels_and_copies_have_arrows_from_their_calls(tap, toolchain, export):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    host = toolchain.compile("device_times.c", "-lOpenCL")
    tap.preloaded(host, "own_events", env={"ACCELTAP_DEVICE_TIME": "on"})
    timeline, trace = export(), tap.trace()
    assert_calls_are(timeline, trace.calls)
    assert len(timeline.arrows) == len(timeline.executions) == len(trace.device) > 100
    for (call, execution), row in zip(timeline.arrows, trace.device):
        assert (call.args["id"], execution.name) == (int(row["id"]), row["name"])
        assert execution.end == int(row["end_ns"])
        assert execution.start - int(row["start_ns"]) in (0, 1)
        assert all(execution.args.get(key) == call.args.get(key) for key in ("bytes", "grid"))
    (lane,) = {execution.lane for execution in timeline.executions}
    assert lane.name == "opencl 0 stream 1" and timeline.devices[0].startswith("opencl 0 (")
    assert timeline.counter(MEMORY)[0][1] > 0


def test_streams_are_named_and_ordered_and_copies_have_a_rate(export):
    functions = {"copy": ("cuda", "memcpy"), "launch": ("cuda_driver", "launch")}
    trace = MadeUp(functions, devices=["cuda\t1\t\t\t\tBig GPU"])
    trace.call("launch", 0, 5, (10, 20), device=1, stream=10, kernel="k")
    trace.call("copy", 5, 9, (10, 410), device=1, stream=2, bytes=1000, direction="h2d")
    trace.call("launch", 20, 25, (30, 40), device=0, stream=3)
    trace.call("launch", 30, 35, (500, 600), device=1, stream=2)
    timeline = export(of=trace)
    streams = ["cuda 0 stream 3", "cuda 1 stream 2", "cuda 1 stream 10"]
    assert sorted(timeline.devices) == ["cuda 0", "cuda 1 (Big GPU)"]
    assert [lane.name for lane in timeline.lanes] == ["thread", *streams]
    assert [(b.name, b.args) for _, b in timeline.arrows[:2]] == [
        ("k", {"id": 1}),
        ("copy", {"id": 2, "bytes": 1000, "direction": "h2d", "GB/s": 2.5}),
    ]


def test_work_that_starts_with_its_call_keeps_its_arrow(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("launch", 10, 12, (10, 50), **HERE)
    trace.call("launch", 60, 60, (60, 60), **HERE)
    assert times(b for _, b in export(of=trace).arrows) == [(11, 50), (61, 61)]


def test_work_whose_call_was_dropped_has_no_arrow_and_no_id(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("launch", 10, 12, (20, 50), has_row=False, **HERE)
    timeline = export(of=trace)
    assert [(s.start, s.end, s.args) for s in timeline.slices] == [(20, 50, {})]
    assert timeline.arrows == []


def test_overlapping_work_takes_as_many_lanes_as_ran_at_once(export):
    chance = random.Random(1)
    starts = [2000 + chance.randrange(20_000) for _ in range(1000)]
    spans = [(start, start + 1 + chance.randrange(200)) for start in starts]
    trace = MadeUp(FUNCTIONS)
    for number, span in enumerate(spans):
        trace.call("launch", 2 * number, 2 * number + 1, span, **HERE)
    timeline = export(of=trace)
    assert times(b for _, b in timeline.arrows) == spans
    assert not any(s.depth for s in timeline.executions)
    most = max(sum(start <= instant < end for start, end in spans) for instant in starts)
    assert [lane.name for lane in timeline.lanes] == ["thread"] + ["opencl 0 stream 1"] * most


def test_a_very_long_queue_loses_nothing_and_keeps_to_one_lane(export):
    trace, count = MadeUp(FUNCTIONS), 17_000
    for number in range(count):
        trace.call("launch", number, number + 1, (count + number, count + number + 1), **HERE)
    timeline = export(of=trace)
    assert (len(timeline.arrows), len(timeline.lanes)) == (count, 2)


def test_calls_of_coroutines_that_cross_go_on_another_lane(export):
    trace = MadeUp(FUNCTIONS)
    intervals = [(0, 100), (10, 20), (50, 150), (60, 160), (100, 110), (155, 170), (170, 180)]
    for start, end in intervals:
        trace.call("wait", start, end)
    timeline = export(of=trace)
    assert times(timeline.calls) == intervals
    aside = [s for s in timeline.calls if s.lane.name == "thread 7, overlapping"]
    assert times(aside) == [(50, 150), (60, 160)]


def test_any_intervals_are_all_shown(export):
    chance, trace = random.Random(2), MadeUp(FUNCTIONS)
    starts = [chance.randrange(300) for _ in range(1500)]
    intervals = [(start, start + chance.choice([0, 0, 1, 2, 5, 40])) for start in starts]
    for start, end in intervals:
        trace.call("launch", start, end, (start, end + 1), tid=chance.randrange(7, 10), **HERE)
    timeline = export(of=trace)
    assert sorted(times(timeline.calls)) == sorted(intervals)
    assert len(timeline.arrows) == len(intervals)


def test_rounding_does_not_push_a_call_out_of_its_caller(tap, export):
    trace = MadeUp(FUNCTIONS)
    for number in range(300):
        trace.call("wait", 11 * number, 11 * number + 11)
        trace.call("copy", 11 * number + 4, 11 * number + 11, depth=1)
    trace.write(tap.folder / "trace", 0)
    with open(tap.folder / "trace/trace.msgpack", "ab") as file:
        file.write(frame({"kind": "end", "clock": [100_000, 37_123, 37_123]}))
    timeline = export()
    assert len(timeline.lanes) == 1
    assert [s.depth for s in timeline.calls] == [0, 1] * 300


def test_durations_that_a_double_cannot_hold_stay_whole(export):
    trace = MadeUp(FUNCTIONS)
    for duration in range(1100, 1000, -1):
        trace.call("wait", 2000 - duration, 2000)
    assert [(s.end, s.depth) for s in export(of=trace).calls] == [(2000, n) for n in range(100)]


def test_nesting_too_deep_for_a_viewer_goes_on_other_lanes(export):
    trace = MadeUp(FUNCTIONS)
    for depth in range(600):
        trace.call("wait", depth, 2000 - depth, depth=depth)
    assert times(export(of=trace).calls) == [(depth, 2000 - depth) for depth in range(600)]


def test_calls_that_never_returned_are_marked(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("copy", 10, 10, flags=UNFINISHED | ABANDONED | NO_STATUS)
    trace.call("wait", 20, 20, flags=UNFINISHED | NO_STATUS)
    trace.call("wait", 30, 40, depth=1)
    assert [(s.name, s.start, s.end, s.depth, s.args) for s in export(of=trace).calls] == [
        ("copy (never returned)", 10, 10, 0, {"id": 1, "note": "its thread went on without it"}),
        (
            "wait (never returned)",
            20,
            1000,
            0,
            {"id": 2, "note": "still running when the trace ended"},
        ),
        ("wait", 30, 40, 1, {"id": 3, "status": 0}),
    ]


def test_a_killed_process_shows_the_calls_that_it_hung_in(tap, toolchain, export):
    with running(tap, toolchain.host("stuck_in_calls.c")) as process:
        await_host(process)
    timeline = export("--min-duration", "1h", says=".*")
    stuck = ["clEnqueueNDRangeKernel (never returned)", "clEnqueueReadBuffer (never returned)"]
    assert sorted(s.name for s in timeline.slices) == stuck
    assert len({s.end for s in timeline.slices}) == 1


def test_merged_traces_share_one_axis_though_their_ids_collide(tap, export):
    for folder, pid, origin, process in [
        ("a", 6, 5000, {"rank": 2}),
        ("b", 6, 5100, {"rank": 0, "host": "there", "id": 1}),
        ("c", 7, 5200, {"rank": 1, "host": "there"}),
        ("d", 6, 5300, {"program": "after-exec", "id": 2}),
    ]:
        trace = MadeUp(FUNCTIONS, pid, origin, **process)
        trace.call("launch", 10, 500, (20, 600), tid=6, kernel=folder, **HERE)
        trace.call("wait", 20, 500, tid=7)
        trace.write(tap.folder / folder, 1000)
        write_samples(tap.folder / folder, "30,0,,power_w,5,opencl")
    timeline = export(says=".*4 traces.*")
    pids = sorted(timeline.processes, key=timeline.process_order.get)
    assert [timeline.processes[pid] for pid in pids] == [
        "rank 0: made-up on there (pid 6)",
        "rank 1: made-up on there",
        "rank 2: made-up on here",
        "after-exec (pid 6)",
    ]
    assert len(timeline.lanes) == 12 and all(a.lane.pid == b.lane.pid for a, b in timeline.arrows)
    found = [(b.name, b.start, b.args["id"]) for _, b in timeline.arrows]
    assert found == [("a", 20, 1), ("b", 120, 3), ("c", 220, 5), ("d", 320, 7)]
    assert sorted(timeline.counters.values()) == [[(30 + 100 * i, 5)] for i in range(4)]


def allocating():
    trace = MadeUp({**FUNCTIONS, "beneath": ("opencl_driver", "memory")})
    trace.call("get", 100, 110, device=0, bytes=1000, flags=ALLOCATES)
    trace.call("beneath", 105, 107, device=0, bytes=30, flags=ALLOCATES, tid=8)
    trace.call("get", 200, 210, device=0, bytes=1 << 50, flags=ALLOCATES | FAILED)
    trace.call("get", 250, 260, device=0, bytes=64)
    trace.call("get", 300, 310, device=1, bytes=7, flags=ALLOCATES)
    trace.call("put", 400, 410, device=0, bytes=1000, flags=FREES)
    return trace


def test_memory_counts_the_allocations_that_succeeded(export):
    assert export(of=allocating()).counters == {
        (6, MEMORY): [(100, 1000), (105, 1030), (400, 30)],
        (6, "opencl 1 memory allocated bytes"): [(300, 7)],
    }


def test_counters_enter_a_window_with_their_last_value(tap, export):
    allocating().write(tap.folder / "trace", 1000)
    write_samples(tap.folder / "trace", *(f"{t},0,,power_w,{t},opencl" for t in range(0, 999, 150)))
    timeline = export("--from", "350ns", "--to", "500ns", "--min-duration", "1s")
    assert timeline.slices == []
    assert timeline.counters == {
        (6, MEMORY): [(350, 1030), (400, 30)],
        (6, "opencl 1 memory allocated bytes"): [(350, 7)],
        (6, "opencl 0 power W"): [(350, 300), (450, 450)],
    }
    assert export("--from", "2us", says=".*past the end.*").counters == {}


def test_memory_is_right_though_earlier_calls_were_not_recorded(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("put", 400, 410, device=0, bytes=1000, flags=FREES, allocated=5000)
    trace.call("get", 500, 510, device=0, bytes=10, flags=ALLOCATES, allocated=9010)
    assert export(of=trace).counter(MEMORY) == [(400, 5000), (500, 9010)]


def test_of_allocations_that_overlap_the_last_to_end_tells_the_level(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("get", 100, 200, device=0, bytes=10, flags=ALLOCATES, allocated=11)
    trace.call("get", 110, 120, tid=8, device=0, bytes=1, flags=ALLOCATES, allocated=1)
    assert export(of=trace).counter(MEMORY) == [(100, 11)]


def test_ranges_models_and_operators_hold_their_calls(export):
    trace = MadeUp(FUNCTIONS)
    trace.annotate("range", 10, 500, 'a "b"\n', detail="lib")
    trace.annotate("execution", 20, 400, model="net")
    tensors = "Add\ninput\tf16\tND\t2x3\ninput\ti8\t\t4\noutput\tf16\tND\t2x3\n+5"
    trace.annotate("operator", 30, 300, "add1", detail=tensors, model="net")
    trace.call("wait", 30, 290, model="net")
    trace.annotate("mark", 450, 450, "here")
    trace.annotate("range", 600, None, "open")
    operator = {"type": "Add", "inputs": "f16 ND 2x3; i8 4", "outputs": "f16 ND 2x3", "omitted": 5}
    assert [(s.category, s.name, s.end, s.depth, s.args) for s in export(of=trace).calls] == [
        ("range", 'a "b"\n', 500, 0, {"domain": "lib"}),
        ("model", "net", 400, 1, {"phase": "execute"}),
        ("operator", "add1", 300, 2, {**operator, "model": "net"}),
        ("sync", "wait", 290, 3, {"id": 1, "status": 0, "model": "net"}),
        ("mark", "here", 450, 1, {}),
        ("range", "open", 1000, 0, {"note": "never closed"}),
    ]


def test_steps_pauses_and_async_ranges_have_tracks_of_their_own(export):
    trace = MadeUp(FUNCTIONS, windows=[(100, 800)])
    for number, start in enumerate((200, 400), 1):
        trace.annotate("step", start, start, number=number)
        trace.call("wait", start + 10, start + 50)
    trace.async_range(210, 500, "one")
    trace.async_range(220, 600, "two")
    assert [(s.lane.name, s.name, s.start, s.end) for s in export(of=trace).executions] == [
        ("recording", "paused", 0, 100),
        ("steps", "step 1", 200, 400),
        ("async ranges", "one", 210, 500),
        ("async ranges", "two", 220, 600),
        ("steps", "step 2", 400, 450),
        ("recording", "paused", 800, 1000),
    ]
    cut = export("--from", "150ns", "--to", "205ns")
    assert [(s.name, s.start, s.end) for s in cut.slices] == [("step 1", 200, 400)]


def test_ranges_too_deep_for_a_viewer_leave_room_for_calls(export):
    trace = MadeUp(FUNCTIONS)
    for depth in range(256):
        trace.annotate("range", depth, 900 - depth, "again")
    trace.call("wait", 400, 410)
    slices = export(of=trace).calls
    assert len(slices) == 257 and slices[-1].lane == slices[0].lane


def test_samples_become_counters_for_each_device_and_die(tap, export):
    trace = MadeUp(FUNCTIONS)
    trace.call("wait", 0, 10)
    assert export(of=trace).counters == {}
    write_samples(
        tap.folder / "trace",
        "10,0,0,frequency_mhz,1800,ascend",
        "10,0,1,frequency_mhz,1650.5,ascend",
        "10,1,,frequency_mhz,900,cuda",
        "10,1,,power_w,71.234,cuda",
        "10,1,,temperature_c,-3.5,cuda",
        "15,1,,power_w,1e300,cuda",
        "20,0,0,frequency_mhz,800,ascend",
    )
    assert {name: points for (_, name), points in export().counters.items()} == {
        "ascend 0 die 0 frequency MHz": [(10, 1800), (20, 800)],
        "ascend 0 die 1 frequency MHz": [(10, 1650.5)],
        "cuda 1 frequency MHz": [(10, 900)],
        "cuda 1 power W": [(10, 71.234)],
        "cuda 1 temperature °C": [(10, -3.5)],
    }


@pytest.mark.parametrize(
    "flags, calls, executions",
    [
        ("--from 150ns", [3, 4], [1, 2, 4]),
        ("--to 250ns", [1, 2, 3], [1]),
        ("--from 210ns --to 290ns", [3], []),
        ("--min-duration 50ns", [2, 3], [1, 2]),
    ],
)
def test_calls_and_their_work_are_cut_each_by_its_own_times(export, flags, calls, executions):
    trace = MadeUp(FUNCTIONS)
    trace.call("launch", 10, 15, (20, 200), **HERE)
    trace.call("copy", 20, 100, (300, 400), **HERE)
    trace.call("wait", 110, 420)
    trace.call("launch", 500, 505, (510, 515), **HERE)
    timeline = export(*flags.split(), of=trace)
    assert [s.args["id"] for s in timeline.calls] == calls
    assert [s.args["id"] for s in timeline.executions] == executions
    assert [a.args["id"] for a, _ in timeline.arrows] == [n for n in calls if n in executions]


def test_hostile_names_stay_text(export):
    odd = [
        '"},{"ph":"X\\',
        "\x1b]0;x\x07\n\x7f\x9b",
        "\u2028é😀",
        "x" * 111,
        '"' * 4096,
        "\x01" * 4096,
    ]
    devices = [f'op\x01"\t0\t\t\t\t{odd[0]}']
    trace = MadeUp({name: ('op\x01"', "launch") for name in odd}, program=odd[1], devices=devices)
    for number, name in enumerate(odd * 2):
        trace.call(name, number, number + 1, (100 + number, 101 + number), kernel=name, **HERE)
    trace.call(odd[-1], 50, 50, flags=UNFINISHED)
    trace.call(odd[0], 60, 61, device=0, bytes=1, flags=ALLOCATES)
    timeline = export(of=trace)
    assert [(a.name, a.args["kernel"], b.name) for a, b in timeline.arrows] == [
        (name, name, name) for name in odd * 2
    ]
    assert timeline.calls[-2].name == odd[-1] + " (never returned)"
    assert timeline.processes == {6: odd[1]}
    assert timeline.lanes[-1].name == 'op\x01" 0 stream 1'
    assert timeline.devices == [f'op\x01" 0 ({odd[0]})']
    assert timeline.counter('op\x01" 0 memory allocated bytes') == [(60, 1)]


def test_absurd_ids_and_times_still_give_a_valid_timeline(export):
    trace = MadeUp(FUNCTIONS, pid=0)
    trace.call("launch", 5, 9, (6, 8), tid=2**32 - 1, device=1022, stream=2**30 - 2)
    trace.call("launch", 5, 9, (7, 8), tid=0)
    trace.call("launch", 5, 9, (7, 8), tid=10_000_100, **HERE)
    timeline = export(of=trace)
    assert (len(timeline.lanes), len(timeline.arrows)) == (6, 3)
    assert "thread 4294967295" in [lane.name for lane in timeline.lanes]


@either_format
def test_times_past_what_a_viewer_can_count_are_held_back(tap, form):
    trace = MadeUp(FUNCTIONS)
    trace.call("copy", 5, 2**63 - 9, (2**63, 2**64 - 1), bytes=2**64 - 2, **HERE)
    trace.write(tap.folder / "trace", 2**64 - 2)
    assert tap.acceltap("export", ".", "--format", form, "-o", "timeline").returncode == 0
    assert len(READERS[form]((tap.folder / "timeline").read_bytes()).arrows) == 1


def many_kernels(kernels):
    trace = MadeUp(FUNCTIONS)
    for n in range(kernels):
        place = {"tid": 100 + n % 256, "device": n % 3, "stream": n % 5}
        trace.call("launch", 2 * n, 2 * n + 1, (2 * n + 1, 2 * n + 2), kernel=f"k{n}", **place)
    return trace


def assert_names_are_kept(timeline, kernels):
    assert len(timeline.lanes) == 256 + 15
    names = [(a.args["kernel"], b.name) for a, b in timeline.arrows]
    assert names == [(f"k{n}", f"k{n}") for n in range(kernels)]


def test_many_kernels_on_many_threads_keep_their_names(export):
    assert_names_are_kept(export(of=many_kernels(3000)), 3000)


@pytest.mark.full
def test_more_names_than_perfetto_s_encoder_remembers_are_kept_too(tap):
    many_kernels(140_000).write(tap.folder / "trace", 0)
    result = tap.acceltap("export", ".", "--format", "perfetto", text=False)
    assert_names_are_kept(READERS["perfetto"](result.stdout), 140_000)


def test_perfetto_holds_a_long_name_once_for_each_lane(tap):
    trace = MadeUp(FUNCTIONS)
    for n in range(2000):
        trace.call("launch", 10**12 + 9 * n, 10**12 + 9 * n + 5, kernel="k" * 4096)
    trace.write(tap.folder / "trace", 0)
    tap.acceltap("export", ".", "--format", "perfetto", "-o", "timeline")
    assert (tap.folder / "timeline").stat().st_size < 4096 + 2000 * 48


@pytest.mark.native
@either_format
def test_a_huge_timeline_takes_little_memory_and_says_how_to_cut_it(tap, toolchain, form):
    def export(*flags):
        words = ["export", ".", "--format", form, "-o", "/dev/null", *flags]
        limit = resource.RLIMIT_DATA, (96 * MIB, 96 * MIB)
        result = tap.acceltap(*words, preexec_fn=lambda: resource.setrlimit(*limit))
        assert result.returncode == 0
        return result.stderr

    tap.preloaded(toolchain.host("steady_work.c"), 1_000_000, env={"ACCELTAP_CSV": "off"})
    advice = re.fullmatch(r".*5,000,005 slices .* use (--from .*), or (--min-d.*)\n", export())
    assert export(*advice[1].split()) == export(*advice[2].split()) == ""


@either_format
def test_a_selection_holds_the_calls_that_the_csv_does(tap, toolchain, form):
    tap.preloaded(toolchain.host("steady_work.c"), 300, 2)
    rows = tap.trace().calls
    flags = ["--from", rows[500]["end_ns"] + "ns", "--to", rows[2500]["start_ns"] + "ns"]
    tap.acceltap("export", ".", *flags, "-o", "cut.csv")
    tap.acceltap("export", ".", *flags, "--format", form, "-o", "timeline")
    cut = read_csv(tap.folder / "cut.csv")
    assert 2000 < len(cut) < len(rows)
    assert_calls_are(READERS[form]((tap.folder / "timeline").read_bytes()), cut)
