"""The simulated GPU's own rules. A call that must not wait is made behind a kernel of an hour."""

import pytest

import simulated_gpu
from harness import read_csv

HOUR = 3_600_000
PAGEABLE, PINNED, DEVICE = range(3)
LEGACY, BLOCKING, FREE, OTHER_FREE, SECOND_DEVICE = range(5)
NOT_READY = "query 600"


@pytest.fixture
def script(tap, toolchain):
    """Returns the printed lines, and the start and end of each kernel, copy and fill."""
    program, log = simulated_gpu.host(toolchain, "simulator_script.c"), tap.folder / "log.csv"

    def run(text):
        log.write_text("")
        env = {"SIMULATED_GPUS": 2, "SIMULATED_GPU_LOG": log}
        result = tap.bare(program, *text.split(), env=env)
        assert (result.returncode, result.stderr) == (0, "")
        spans = [(int(row["start_ns"]), int(row["end_ns"])) for row in read_csv(log)]
        return result.stdout.splitlines(), spans

    return run


@pytest.mark.parametrize(
    "call",
    [
        f"copy:{PAGEABLE}:{DEVICE}:4",
        f"copy:{PINNED}:{DEVICE}:4",
        f"copy:{DEVICE}:{PINNED}:4",
        f"copy:{DEVICE}:{PAGEABLE}:4",
        f"copy_async:{DEVICE}:{PAGEABLE}:4",
        f"copy_async:{PAGEABLE}:{DEVICE}:{4 << 20}",
        f"copy_async:{PINNED}:{PINNED}:4",
        f"fill:{PINNED}",
        f"free:{DEVICE}",
        f"free:{PINNED}",
        f"wait:{LEGACY}",
        "wait_device",
        f"record:{BLOCKING} wait_event:0",
    ],
)
def test_calls_that_wait(script, call):
    assert script(f"launch:{BLOCKING}:30 {call} query:{BLOCKING}")[0] == []


@pytest.mark.parametrize(
    "call",
    [
        f"copy:{DEVICE}:{DEVICE}:4",
        f"copy_async:{PINNED}:{DEVICE}:{4 << 20}",
        f"copy_async:{DEVICE}:{PINNED}:4",
        f"copy_async:{PAGEABLE}:{DEVICE}:{2 << 20}",
        f"fill:{DEVICE}",
        f"fill_async:{PINNED}",
        "allocate",
        f"wait:{FREE}",
        f"wait:{SECOND_DEVICE}",
        f"record:{FREE} wait_event:0",
        f"record:{BLOCKING} follow:{FREE}",
    ],
)
def test_calls_that_do_not_wait(script, call):
    assert script(f"launch:{BLOCKING}:{HOUR} {call} query:{BLOCKING}")[0] == [NOT_READY]


@pytest.mark.parametrize(
    "first, between, second, is_ordered",
    [
        (FREE, "", FREE, True),
        (LEGACY, "", BLOCKING, True),
        (BLOCKING, "", LEGACY, True),
        (FREE, f"record:{FREE} follow:{OTHER_FREE}", OTHER_FREE, True),
        (FREE, f"record:{FREE} follow:{SECOND_DEVICE}", SECOND_DEVICE, True),
        (FREE, f"follow:{OTHER_FREE} record:{FREE}", OTHER_FREE, False),
        (LEGACY, "", FREE, False),
        (FREE, "", LEGACY, False),
        (LEGACY, "", SECOND_DEVICE, False),
    ],
)
def test_order_between_streams(script, first, between, second, is_ordered):
    _, (earlier, later) = script(f"launch:{first}:{HOUR} {between} launch:{second}:1")
    assert (later[0] >= earlier[1]) == is_ordered


def test_a_stream_queues_1021_operations_and_then_blocks(tap, script):
    more = f" launch:{FREE}" * 1020
    assert script(f"launch:{FREE}:{HOUR}{more} query:{FREE}")[0] == [NOT_READY]
    script(f"launch:{FREE}:50{more} launch:{FREE}")
    first, *_, last = read_csv(tap.folder / "log.csv")
    assert int(last["submitted_ns"]) >= int(first["end_ns"])


def test_a_host_function_runs_in_order_and_holds_up_what_follows(script):
    calls = f"launch:{FREE}:5 call:{FREE}:10 record:{FREE} follow:{OTHER_FREE}"
    (line,), (before, after) = script(f"{calls} launch:{OTHER_FREE} wait:{OTHER_FREE}")
    assert before[1] + 10_000_000 <= int(line.split()[-1]) <= after[0]


def test_events_measure_a_kernel_with_3_us_more(script):
    calls = f"launch:{FREE}:100 record:{FREE}:0 launch:{FREE}:2 record:{FREE}:1"
    lines, spans = script(f"{calls} wait_event:1 elapsed")
    was_queued = spans[1][0] - spans[0][1] < 10_000
    assert lines[-1] == "2.003" if was_queued else float(lines[-1]) > 2
    assert script(f"launch:0:{HOUR} record:0:0 record:0:1 elapsed")[0] == ["elapsed 600"]


def test_captured_work_runs_only_when_replayed_and_a_stream_can_join(script):
    fork = f"record:{FREE} follow:{OTHER_FREE} launch:{OTHER_FREE}:2"
    capture = f"begin:{FREE} launch:{FREE}:1 {fork} record:{OTHER_FREE} follow:{FREE} end:{FREE}"
    assert script(capture) == ([], [])
    _, spans = script(f"{capture} replay:{LEGACY} replay:{LEGACY}")
    assert [end - start for start, end in spans] == [1_000_000, 2_000_000] * 2


@pytest.mark.parametrize(
    "mode, call, errors",
    [
        (0, f"wait:{BLOCKING}", ["wait 900", "end 901"]),
        (0, "allocate", ["allocate 900", "end 901"]),
        (0, f"launch:{LEGACY}", ["launch 906", "end 901"]),
        (2, "allocate", []),
    ],
)
def test_what_a_capture_forbids(script, mode, call, errors):
    assert script(f"begin:{BLOCKING}:{mode} {call} end:{BLOCKING}")[0] == errors


def test_small_copies_and_fills_move_their_data(script):
    calls = f"fill:{DEVICE}:7 print:{PAGEABLE} copy:{DEVICE}:{PAGEABLE}:4 print:{PAGEABLE}"
    assert script(calls)[0] == ["0", "7"]


def test_busy_time_counts_overlap_once_and_each_device_apart(script):
    calls = f"launch:{FREE}:{HOUR} launch:{OTHER_FREE}:1 launch:{FREE}:2 launch:{SECOND_DEVICE}:5"
    assert script(f"{calls} busy:0 busy:1")[0] == [f"{HOUR + 2}000000", "5000000"]
