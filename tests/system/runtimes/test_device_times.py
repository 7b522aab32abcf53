"""Device times on PoCL: they are the runtime's own, they fit the calls, and no program can tell."""

import csv
import io
import re
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.native

ON = {"ACCELTAP_DEVICE_TIME": "on"}
WORK = ("launch", "memcpy", "memset")


@pytest.fixture
def host(toolchain):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    return toolchain.compile("device_times.c", "-lOpenCL")


def play(tap, host, scenario, **env):
    result = tap.preloaded(host, scenario, env={**ON, **env})
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def counts(trace):
    return trace.profile["device_operations"], trace.profile["device_uncollected"]


def joined(trace):
    """Each span with its call, which it must describe alike and cannot precede."""
    calls = {row["id"]: row for row in trace.calls}
    pairs = [(span, calls[span["id"]]) for span in trace.device]
    for span, call in pairs:
        assert all(span[key] == call[key] for key in ("device", "stream", "category", "bytes"))
        assert span["name"] == (call["kernel"] or call["function"])
        assert int(span["end_ns"]) - int(span["start_ns"]) == int(span["duration_ns"])
        assert int(span["start_ns"]) >= int(call["start_ns"])
    return pairs


def view(tap, by):
    result = tap.acceltap("report", ".", "--by", by, "--format", "csv")
    assert (result.returncode, result.stderr) == (0, "")
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_times_are_those_of_the_program_s_own_events_and_end_before_their_waits(tap, host):
    own = [int(line) for line in play(tap, host, "own_events").split()]
    trace = tap.trace()
    spans = [span for span, _ in joined(trace)]
    assert [span["id"] for span in spans] == [c["id"] for c in trace.calls if c["category"] in WORK]
    assert [int(span["duration_ns"]) for span in spans] == pytest.approx(own, rel=0.003, abs=3)
    assert all(int(a["end_ns"]) <= int(b["start_ns"]) for a, b in zip(spans, spans[1:]))
    for number, read in enumerate(spans[3::4]):
        wait = trace.calls[int(read["id"]) - (number % 3 == 0)]
        assert (
            wait["function"] == ("clEnqueueReadBuffer", "clFinish", "clWaitForEvents")[number % 3]
        )
        assert int(read["end_ns"]) <= int(wait["end_ns"])
    assert counts(trace) == (240, 0)


def test_queues_and_events_answer_as_they_do_without_us(tap, host):
    lines = tap.unchanged(host, "questions", env=ON).stdout.splitlines()
    assert [line.endswith("times -7 1") for line in lines[:7]] == [1, 0, 1, 1, 1, 1, 0]
    assert counts(tap.trace()) == (7, 0)


def test_no_event_of_ours_outlives_the_program_s_queue(tap, host):
    assert tap.unchanged(host, "ownership", env=ON).stdout == "refused -30\ndestroyed 1\n"
    assert counts(tap.trace()) == (10, 0)


@pytest.mark.parametrize("scenario", ["release_early", "release_early_and_wait"])
def test_work_that_outlasts_its_queue_has_its_time_and_keeps_nothing_alive(tap, host, scenario):
    assert play(tap, host, scenario) == "destroyed 1\n"
    trace = tap.trace()
    assert counts(trace) == (30, 0)
    *_, last_release = (c for c in trace.calls if c["function"] == "clReleaseCommandQueue")
    for span, _ in joined(trace):
        assert int(span["start_ns"]) > int(last_release["end_ns"]) and int(span["duration_ns"]) > 0


def test_a_loader_that_is_closed_while_such_work_runs_is_not_called(tap, toolchain, host):
    result = tap.unchanged(toolchain.compile("device_times_closer.c"), env=ON)
    assert (result.returncode, result.stdout) == (0, "unloaded 1\n")
    assert counts(tap.trace()) == (0, 7)


def test_a_loader_that_is_being_asked_for_times_is_closed_only_afterwards(tap, toolchain):
    loader = toolchain.library("device_times_slow_loader.c", name="libOpenCL.so.1")
    result = tap.unchanged(toolchain.compile("device_times_sudden_closer.c"), loader, env=ON)
    assert (result.returncode, result.stdout) == (0, "unloaded 1\n")
    assert counts(tap.trace()) == (1, 0)


def test_a_command_behind_a_user_event_holds_up_no_other(tap, host):
    play(tap, host, "out_of_order")
    launch, *fills = [span for span, _ in joined(tap.trace())]
    assert len(fills) == 200
    assert int(launch["start_ns"]) >= max(int(fill["end_ns"]) for fill in fills)


def test_waits_on_a_deep_out_of_order_queue_still_bound_their_work(tap, host):
    play(tap, host, "deep_out_of_order")
    trace = tap.trace()
    assert counts(trace) == (200, 1000)
    for span, _ in joined(trace):
        wait = trace.calls[int(span["id"])]
        assert wait["function"] == "clWaitForEvents" and int(span["end_ns"]) <= int(wait["end_ns"])


def test_work_that_never_runs_is_counted_and_shown(tap, host):
    play(tap, host, "never_run")
    assert counts(tap.trace()) == (2, 3)
    assert "3 of 5 operations was never collected" in tap.acceltap("report", ".").stdout
    assert "3 operations have no device time" in tap.acceltap("report", "--by=kernel", ".").stderr


def test_work_that_nobody_waited_for_is_collected_at_exit(tap, host):
    play(tap, host, "no_wait")
    assert counts(tap.trace()) == (5, 0)


@pytest.mark.parametrize("level", ["calls", "totals"])
def test_a_kill_keeps_the_times_that_were_collected(tap, host, level):
    result = tap.acceltap("run", "--device-time", "--level", level, host, "killed")
    trace = tap.trace()
    assert (result.returncode, counts(trace)) == (-9, (2, 3))
    assert ("device.csv" in trace.files) == (level == "calls")
    assert int(trace.totals["clEnqueueNDRangeKernel"]["device_ns"]) > 0


def test_a_forked_child_has_none_of_its_parent_s_work(tap, host):
    play(tap, host, "forked")
    assert sorted(counts(trace) for trace in tap.traces()) == [(0, 0), (5, 0)]


def test_threads_that_share_queues_get_one_span_for_each_call(tap, host):
    play(tap, host, "threads")
    trace = tap.trace()
    assert len({span["id"] for span, _ in joined(trace)}) == 12000
    assert (counts(trace), trace.profile["threads"]) == ((12000, 0), 5)
    assert sum(int(row["calls"]) for row in view(tap, "thread")) == len(trace.calls)
    total = sum(int(span["duration_ns"]) for span in trace.device)
    assert int(trace.totals["clEnqueueFillBuffer"]["device_ns"]) == pytest.approx(total, abs=12000)


@pytest.mark.parametrize("keep", ["first", "last"])
def test_a_bounded_trace_still_counts_every_span(tap, host, keep):
    play(tap, host, "threads", ACCELTAP_MAX_SIZE="64K", ACCELTAP_KEEP=keep)
    trace = tap.trace()
    assert counts(trace) == (12000, 0) and 0 < len(trace.device) < 12000
    calls = {row["id"]: row["function"] for row in trace.calls}
    assert {calls[span["id"]] for span in trace.device if span["id"]} == {"clEnqueueFillBuffer"}
    assert re.search(r"^device +fills .* \(summed", tap.acceltap("report", ".").stdout, re.M)


def test_a_read_that_waits_for_a_kernel_is_not_blamed_for_it(tap, host):
    play(tap, host, "slow_read")
    (read,) = view(tap, "copy")
    assert (read["waited_for"], read["timed"], read["bytes"]) == ("spin", "5", "20480")
    assert int(read["waiting_ns"]) + int(read["own_ns"]) == int(read["host_ns"])
    assert int(read["waiting_ns"]) > int(read["device_ns"])


def test_without_the_option_there_is_no_device_file_and_the_views_say_how_to_get_one(tap, host):
    play(tap, host, "slow_read", ACCELTAP_DEVICE_TIME="off")
    assert "device.csv" not in tap.trace().files and counts(tap.trace()) == (None, None)
    result = tap.acceltap("report", ".", "--by", "kernel", "--format", "csv")
    assert result.stdout.splitlines()[1].startswith("spin,5,0,,")
    assert "--device-time" in result.stderr


@pytest.mark.full
def test_clpeak_s_own_bandwidth_is_met_within_one_percent(tap, host):
    clpeak = shutil.which("clpeak") or pytest.skip("clpeak is not installed")
    result = tap.preloaded(clpeak, "--transfer-bandwidth", "--use-event-timer", env=ON)
    spans = tap.trace().device
    for function in ("WriteBuffer", "ReadBuffer"):
        told = float(re.search(rf"enqueue{function} +: ([\d.]+)", result.stdout)[1])
        # The blocking test comes first: one copy to warm up, and twenty that are timed.
        timed = [span for span in spans if span["name"] == f"clEnqueue{function}"][1:21]
        ours = sum(int(s["bytes"]) for s in timed) / sum(int(s["duration_ns"]) for s in timed)
        assert ours == pytest.approx(told, rel=0.01)
