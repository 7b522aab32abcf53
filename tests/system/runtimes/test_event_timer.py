"""Device times, identities and memory of CUDA, HIP and Ascend, on a simulated device.

The mock ends a host whose profiler waits, disturbs a capture or mishandles an event, and the host
prints its last error after each call. So every run also shows that none of this happens.
"""

import pytest

from device_facts import allocated, described
from device_spans import assert_ended_by_waits, assert_times, lost, spans
from harness import MOCKS, host_source

APIS = {
    "cuda": ("-DCUDA", "libcuda.so.1"),
    "hip5": ("-DHIP=5", "libamdhip64.so"),
    "hip7": ("-DHIP=7", "libamdhip64.so"),
    "ascend": ("-DASCEND", "libascendcl.so"),
}
ABOVE = {"cuda": "libcudart.so.13", "ascend": "libhccl.so"}
PARTS = [host_source(f"timed_{name}.c") for name in ("work", "threads", "ends", "memory")]
WARM_UP = 10


def only(*names):
    return pytest.mark.parametrize("api", names)


every = only(*APIS)
each_vendor = only("cuda", "hip5", "ascend")


@pytest.fixture
def run(tap, toolchain, api):
    flag, soname = APIS[api]

    def run(part, above=False, **variables):
        libraries = [toolchain.library(MOCKS / "timed_device.c", flag, name=soname)]
        if above:
            libraries.append(toolchain.library(MOCKS / "timed_above.c", flag, name=ABOVE[api]))
        env = {"ACCELTAP_DEVICE_TIME": "on", "MOCK_PPM": 300, **variables}
        host = toolchain.compile("timed_host.c", flag, "-rdynamic", *PARTS)
        result = tap.unchanged(host, part, *libraries, env=env)
        assert (result.returncode, result.stderr) == (0, "")
        return max(tap.traces(), key=lambda trace: len(trace.calls))

    return run


def assert_in_turn(found):
    times = sorted((span["start"], span["end"]) for span in found)
    assert [(a, b) for a, b in zip(times, times[1:]) if a[1] > b[0]] == []


@every
def test_each_kind_of_work_has_its_own_duration_and_streams_overlap(run):
    trace = run("kinds")
    assert_times(trace, [1000, 2000, 300, 40, 5, 2500, 600], start=WARM_UP)
    assert_ended_by_waits(trace)
    *queued, other, default = spans(trace)[WARM_UP:]
    assert [span["category"] for span in queued] == "launch launch memcpy memset launch".split()
    assert all(abs(b["start"] - a["end"]) < 5000 for a, b in zip(queued, queued[1:]))
    assert other["start"] < queued[0]["end"] and default["start"] < queued[0]["end"]


@each_vendor
def test_work_is_placed_where_it_ran_and_not_at_its_call_or_its_wait(run):
    trace = run("delayed")
    span = spans(trace)[-1]
    assert span["start"] - int(span["call"]["end_ns"]) > 40e6
    assert int(trace.calls[-1]["start_ns"]) - span["end"] > 40e6


@each_vendor
@pytest.mark.parametrize("drift", [-700, 700])
@pytest.mark.native
def test_drift_neither_breaks_a_bound_nor_squeezes_short_work(run, drift):
    trace = run("drifting", MOCK_PPM=drift)
    assert_ended_by_waits(trace)
    found = spans(trace)
    assert len(found) == 3 * (WARM_UP + 51)
    for first in range(WARM_UP, len(found), WARM_UP + 51):
        queued = found[first : first + 51]
        durations = [span["end"] - span["start"] for span in queued]
        assert durations == pytest.approx([30e6] + [2000] * 50, rel=0.004, abs=10)
    assert_in_turn(found)


@only("cuda")
@pytest.mark.parametrize("part", ["back_to_back", "shared_stream"])
def test_the_work_of_one_stream_never_overlaps(run, part):
    trace = run(part, MOCK_YIELDS=1) if part == "shared_stream" else run(part)
    found = spans(trace)
    assert_in_turn(found)
    assert len(found) + lost(trace) == 2000
    assert lost(trace) <= (200 if part == "shared_stream" else 0)


@each_vendor
@pytest.mark.parametrize("part", ["event_wait", "followed", "stream_query", "event_query"])
def test_each_way_of_waiting_collects_and_bounds_the_work(run, part):
    trace = run(part, MOCK_PPM=2000)
    span = spans(trace)[WARM_UP]
    assert span["end"] - span["start"] > 29e6
    assert span["end"] <= int(trace.calls[-1]["end_ns"])
    assert lost(trace) == (part == "event_wait")


@each_vendor
def test_a_wait_during_a_capture_still_bounds_the_work(run):
    trace = run("wait_in_capture", MOCK_PPM=2000)
    assert len(spans(trace)) == WARM_UP + 1
    assert_ended_by_waits(trace)


@each_vendor
@pytest.mark.native
def test_a_synchronous_copy_lies_in_its_call_after_the_work_that_it_waited_for(run, api):
    trace = run("synchronous")
    kernel, *copies = spans(trace)
    assert len(copies) == 1 + (api == "hip5") and lost(trace) == 0
    for copy in copies:
        assert copy["end"] <= int(copy["call"]["end_ns"])
        assert copy["end"] - copy["start"] > 2.9e6
    assert api == "ascend" or kernel["end"] <= copies[0]["start"] + 2


@each_vendor
def test_a_host_that_never_waits_gets_its_times_from_a_few_events(run):
    trace = run("unwaited")
    assert lost(trace) <= 32 and len(spans(trace)) + lost(trace) == 3000


@each_vendor
def test_work_past_the_limit_is_counted_and_timing_resumes(run):
    trace = run("flood")
    found = spans(trace)
    assert (len(found), lost(trace)) == (8192 + 10, 9000 - 8192)
    assert found[-1]["id"] == trace.calls[-2]["id"]


@each_vendor
def test_streams_whose_work_has_ended_make_room_for_another(run):
    assert_times(run("many_streams"), [1] * 257)


@each_vendor
def test_a_stream_is_drained_when_it_is_destroyed(run):
    trace = run("short_streams")
    assert (len(spans(trace)), lost(trace)) == (1000, 0)


@each_vendor
def test_work_outlives_its_stream_where_the_runtime_lets_it(run, api):
    expected = ([800], 1) if api == "ascend" else ([700, 800], 0)
    assert_times(run("busy_stream_destroyed"), *expected)


@every
def test_captured_work_is_not_missed_but_work_that_ran_meanwhile_is(run):
    trace = run("capture")
    assert_times(trace, [100, 200], uncollected=2)
    assert sum(call["function"].endswith("(captured)") for call in trace.calls) == 1


@each_vendor
@pytest.mark.full
def test_captures_that_race_with_collection_are_never_touched(run):
    trace = run("capture_race", MOCK_YIELDS=1)
    assert len(spans(trace)) + lost(trace) == 2000


@each_vendor
def test_threads_on_two_devices_lose_nothing(run):
    trace = run("threads", MOCK_PPM=-300)
    found = spans(trace)
    assert (len(found), lost(trace)) == (2000, 0)
    assert {span["device"] for span in found} == {"0", "1"}


@every
def test_a_stream_of_another_device_gets_events_of_its_own(run, api):
    trace = run("devices")
    assert_times(trace, [100, 300] if api == "ascend" else [100, 200, 300])


@only("cuda", "hip5")
def test_the_legacy_and_each_threads_default_stream(run):
    trace = run("default_streams")
    assert_times(trace, [100, 200, 300, 400, 400])
    assert [span["stream"] for span in spans(trace)] == ["0", "0", "3", "4", "3"]


@every
def test_a_failed_call_has_no_time_and_its_error_stays(run, api):
    """An old HIP cannot be called while an error waits, which costs the next launch its time."""
    expected = ([100, 300], 1) if api == "hip5" else ([100, 200, 300], 0)
    assert_times(run("errors"), *expected)


@every
def test_a_call_of_the_timer_that_fails_leaves_no_error(run):
    assert_times(run("at_exit", MOCK_NO_EVENTS=1), [], uncollected=2)


@only("cuda", "hip7", "ascend")
def test_a_fatal_error_ends_timing_until_the_context_is_new(run):
    assert_times(run("crash"), [100, 400], uncollected=1)


@pytest.mark.parametrize(
    "api, part",
    [(api, "reset") for api in APIS]
    + [(api, part) for api in ("cuda", "ascend") for part in ("destroy", "release")]
    + [("cuda", "hidden_reset")],
)
def test_a_context_is_drained_and_emptied_before_it_ends(run, part):
    assert_times(run(part, above=part == "hidden_reset"), [100, 300], uncollected=1)


@only("cuda")
def test_a_release_that_is_not_the_last_loses_nothing(run):
    assert_times(run("shared_release"), [100, 200, 300])


@only("cuda", "ascend")
def test_nested_calls_give_one_span(run, api):
    trace = run("nested", above=True)
    assert_times(trace, [600, 700])
    owner = {"cuda": "cuGraphLaunch", "ascend": "HcclBroadcast"}[api]
    assert spans(trace)[0]["call"]["function"] == owner
    assert max(int(call["depth"]) for call in trace.calls) == 1
    assert trace.profile["unseen"] == []


@only("ascend")
def test_an_aclnn_operator_has_one_time_and_a_collective_in_a_group_has_none(run, tap):
    trace = run("pytorch", above=True)
    assert_times(trace, [600, 700], uncollected=1)
    assert [span["call"]["function"] for span in spans(trace)] == ["aclnnAdd", "HcclBroadcast"]
    kernels = tap.acceltap("report", "--by", "kernel", "--format", "csv", ".").stdout
    assert "\naclnnAdd,1,1," in kernels
    assert "\naclrtLaunchKernel,1,0," in kernels, "only that of the collective without a time"


@only("cuda")
def test_the_timers_events_are_in_no_calls_time(run):
    """Each takes 20 ms here, and two lie inside the runtime's call."""
    trace = run("nested", above=True, MOCK_SLOW_EVENTS=1)
    outer = [call for call in trace.calls if call["function"] == "cudaGraphLaunch"]
    assert outer
    for call in outer:
        inner = trace.calls[int(call["id"])]
        assert int(call["end_ns"]) - int(call["start_ns"]) - int(call["duration_ns"]) > 39e6
        assert int(call["end_ns"]) - int(inner["end_ns"]) > 19e6
        assert int(call["duration_ns"]) >= int(inner["duration_ns"])
    total = int(trace.totals["cudaGraphLaunch"]["total_ns"])
    assert total == pytest.approx(sum(int(call["duration_ns"]) for call in outer), abs=10)


@every
def test_the_exit_collects_what_has_ended_and_waits_for_nothing(run):
    assert_times(run("at_exit"), [100], uncollected=1)


@each_vendor
def test_a_child_leaves_its_parents_work_alone(tap, run):
    assert_times(run("forked"), [100])
    assert sorted(trace.profile["device_operations"] for trace in tap.traces()) == [0, 1]


@each_vendor
def test_an_unloaded_runtime_is_not_called_at_exit(run):
    assert_times(run("unloaded"), [], uncollected=1)


@only("cuda", "ascend")
def test_a_reloaded_runtime_gets_no_old_event(run):
    assert_times(run("reloaded"), [200], uncollected=1)


@every
def test_by_default_each_used_device_is_described_and_nothing_else_is_asked(run, api):
    trace = run("devices", ACCELTAP_DEVICE_TIME="off", MOCK_NO_TIMER=1)
    name = {"cuda": "cuda_driver", "ascend": "ascend"}.get(api, "hip")
    facts = [f"000{n}:c1:0a.3\t{f'a{n}' * 16}\tMock {n}" for n in (0, 1)]
    facts = [f"\t\t\t{n}" for n in (0, 1)] if api == "ascend" else facts
    assert described(trace) == [f"{name}\t{n}\t\t{facts[n]}" for n in (0, 1)]


@only("cuda")
def test_a_driver_that_knows_no_mig_instances_gives_the_gpus_uuid(run):
    assert all("ee" * 16 in device for device in described(run("devices", MOCK_OLD_UUID=1)))


@every
def test_memory_counts_on_the_device_that_owns_it_until_it_is_gone(tap, run):
    assert allocated(tap, run("memory")) == [[1000, 1200, 200, 0], [4096, 4100, 4]]


@only("cuda")
def test_nested_allocations_count_once_and_a_context_takes_only_its_own_along(tap, run):
    assert allocated(tap, run("nested_memory", above=True)) == [[1000, 0, 50, 57, 50]]
