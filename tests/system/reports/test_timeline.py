"""What `export --format perfetto|chrome` shows of calls, work and annotations."""

from pathlib import Path

import pytest

from exporting import (
    ABANDONED,
    FUNCTIONS,
    HERE,
    MEMORY,
    NO_STATUS,
    UNFINISHED,
    either_format,
    write_samples,
)
from exporting import export_fixture  # noqa: F401
from harness import read_csv
from ledger import await_host, running
from made_up import MadeUp
from timelines import READERS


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


def test_work_whose_call_was_dropped_has_no_arrow_and_no_id(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("launch", 10, 12, (20, 50), has_row=False, **HERE)
    timeline = export(of=trace)
    assert [(s.start, s.end, s.args) for s in timeline.slices] == [(20, 50, {})]
    assert timeline.arrows == []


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


def test_a_call_and_its_work_have_their_line(export):
    made = MadeUp({"launch": "launch"})
    frames = [("script:linear /lib/python3.13/site-packages/torch/nn.py", 5)]
    made.call("launch", 0, 10, (20, 30), stack=made.stack(*frames, ("script:main /train.py", 42)))
    made.call("launch", 40, 50, (60, 70))
    timeline = export(of=made)
    for slices in (timeline.calls, timeline.executions):
        assert [each.args.get("line") for each in slices] == ["/train.py:42", None]
