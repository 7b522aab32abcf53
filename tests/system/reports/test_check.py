"""`check` passes a budget only when the trace proves it, and says what it measured."""

import csv
import io
import json

import pytest

from made_up import MadeUp, frame

LAYERS = {
    "cudaMemcpy": ("cuda", "memcpy"),
    "cudaLaunchKernel": ("cuda", "launch"),
    "cuMemcpyHtoD": ("cuda_driver", "memcpy"),
    "cuLaunchKernel": ("cuda_driver", "launch"),
    "cuMemAlloc": ("cuda_driver", "memory"),
    "cuMemFree": ("cuda_driver", "memory"),
    "cuCtxSynchronize": ("cuda_driver", "sync"),
}
FAILED, ALLOCATES, FREES = 1, 32, 64


@pytest.fixture
def record(tap, toolchain):
    def run(*faults, level="calls", **options):
        env = {f"ACCELTAP_{name.upper()}": value for name, value in options.items()}
        tap.preloaded(toolchain.host("budgeted.c"), *faults, env={"ACCELTAP_LEVEL": level, **env})

    return run


def check(tap, *words):
    return tap.acceltap("check", ".", "--max", *words)


def measured(tap, *names, more=()):
    result = check(tap, *(f"{name}=0" for name in names), "--format", "json", *more)
    assert result.returncode in (0, 1), result.stderr
    return [row["measured"] for row in json.loads(result.stdout)]


def refusal(tap, *words):
    result = check(tap, *words)
    assert result.returncode == 2 and "pass" not in result.stdout
    return result.stderr


def write_layers(tap):
    made = MadeUp(LAYERS)
    made.call("cuMemAlloc", 0, 5, bytes=7000, flags=ALLOCATES)
    made.call("cuMemcpyHtoD", 20, 50, bytes=1000, depth=1, span=(30, 40))
    made.call("cudaMemcpy", 10, 60, bytes=1000, nested=30)
    made.call("cuMemcpyHtoD", 30, 40, bytes=1, tid=8, span=(31, 32))
    made.call("cuMemcpyHtoD", 80, 90, bytes=200, depth=1, span=(81, 83))
    made.call("cudaMemcpy", 70, 95, nested=10)
    made.call("cuLaunchKernel", 110, 120, kernel="k", depth=1, span=(130, 630))
    made.call("cudaLaunchKernel", 100, 130, kernel="k", nested=10)
    made.call("cuLaunchKernel", 210, 220, depth=1, flags=FAILED, status=2)
    made.call("cudaLaunchKernel", 200, 230, nested=10, flags=FAILED, status=2)
    made.call("cuCtxSynchronize", 300, 700)
    made.call("cuMemFree", 800, 805, bytes=7000, flags=FREES)
    made.write(tap.folder / "t", 1000)


def test_each_verdict_has_its_measured_value_and_one_failure_fails_all(tap, record):
    record()
    result = check(tap, "sync.calls=2", "--max", "memcpy.bytes=5K", "--max=clFlush.calls=0")
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.splitlines() == [
        "pass   sync.calls     2 <= 2",
        "FAIL   memcpy.bytes   5.95 KiB > 5.00 KiB, over by 976 B",
        "pass   clFlush.calls  0 <= 0 (never called)",
    ]
    assert check(tap, "memcpy.bytes=6096").returncode == 0
    assert check(tap, "memcpy.bytes=6095").returncode == 1
    assert tap.acceltap("check", "--max", "sync.calls=2", ".").returncode == 0


def test_wall_time_has_a_budget_in_a_paused_run_but_not_in_a_killed_one(tap, record):
    MadeUp(LAYERS, windows=[(100, 200)]).write(tap.folder / "t", 1000)
    assert measured(tap, "wall", "Wall.time") == [1000, 1000]
    assert [check(tap, f"wall={ns}ns").returncode for ns in (1000, 999)] == [0, 1]
    record("kill")
    assert "did not exit cleanly" in refusal(tap, "wall=1h")


@pytest.mark.parametrize("budget", ["sync.calls<10", "sync.calls<=10"])
def test_a_comparison_sign_gets_the_right_spelling(tap, budget):
    assert "= means at most" in refusal(tap, budget)


@pytest.mark.parametrize("faults, waits", [((), 0), (("wait",), 20), (("thread",), 0)])
def test_a_range_counts_the_calls_of_its_own_thread(tap, record, faults, waits):
    record(*faults)
    assert measured(tap, "sync.calls@decode", "sync.calls@load") == [waits, 1]
    assert check(tap, "sync.calls@decode=0").returncode == bool(waits)


def test_ranges_may_nest_recur_be_globs_and_have_any_name(tap, record):
    record()
    names = ["launch.calls@decode", "*.calls@layer=1.a@b", "memcpy.bytes@decode", "cl*.calls@*d*"]
    assert measured(tap, *names) == [20, 20, 2000, 42]


def test_time_in_a_range_is_that_of_its_calls(tap, record):
    record(device_time="on")
    trace = tap.trace()
    host = sum(int(row["duration_ns"]) for row in trace.calls if row["category"] == "launch")
    device = sum(int(row["duration_ns"]) for row in trace.device if row["category"] == "launch")
    assert measured(tap, "launch.time@decode", "launch.device_time@decode") == [host, device]


@pytest.mark.parametrize(
    "name, expected",
    [
        ("memcpy.calls", 3),
        ("memcpy.bytes", 1201),
        ("memcpy.time", 85),
        ("memcpy.device_time", 13),
        ("launch.calls", 2),
        ("launch.errors", 1),
        ("launch.device_time", 500),
        ("cudaLaunchKernel.device_time", 500),
        ("*LaunchKernel.device_time", 500),
        ("*LaunchKernel.calls", 4),
        ("*LaunchKernel.time", 60),
        ("*.bytes", 1201),
        ("cuMemAlloc.bytes", 7000),
        ("memory.bytes", 7000),
    ],
)
def test_nested_work_counts_once(tap, name, expected):
    write_layers(tap)
    assert measured(tap, name) == [expected]


def test_limits_take_units(tap):
    write_layers(tap)
    limits = {
        "calls=1,500": 1500,
        "calls=1.1k": 1100,
        "errors= 2 M": 2_000_000,
        "time=2": 2 * 10**9,
    }
    limits |= {"bytes=1.5 GiB": 3 << 29, "Time=250us": 250_000, "device=1.5ms": 1_500_000}
    result = check(tap, *(f"MEMCPY.{text}" for text in limits), "--format", "csv", "-o", "out.csv")
    assert (result.returncode, result.stdout) == (0, "")
    rows = csv.DictReader(io.StringIO((tap.folder / "out.csv").read_text()))
    assert [int(row["limit"]) for row in rows] == list(limits.values())


@pytest.mark.parametrize(
    "budget, cause",
    [
        ("synch.calls=0", "did you mean 'sync'?"),
        ("clFinnish.calls=0", "did you mean 'clFinish'?"),
        ("clenqueuecopybuffer.calls=0", "did you mean 'clEnqueueCopyBuffer'?"),
        ("clEnque[a-t]*.calls=0", "matches no function"),
        ("cuMemcpyHtoD_v2.calls=0", "did you mean 'cuMemcpyHtoD'?"),
        ("saxpy.calls=0", "not a kernel"),
        ("sync.call=0", "did you mean 'calls'?"),
        ("sync.calls@decod=0", "did you mean 'decode'?"),
        ("sync.calls@loaded=0", "has no range 'loaded'"),
        ("sync.calls@=0", "is no budget"),
        ("sync.calls", "is no budget"),
        ("sync=0", "is no budget"),
        ("cl[.calls=0", "a [ has no ]"),
        ("sync.calls=", "whole number"),
        ("sync.calls=-1", "whole number"),
        ("sync.calls=1,5", "whole number"),
        ("sync.calls=1.5", "whole number"),
        ("sync.calls=5ms", "whole number"),
        ("sync.time=2G", "a time such as"),
        ("memcpy.bytes=2s", "a size such as"),
        ("sync.bytes=0", "no size is known"),
        ("launch.device_time=1s", "without --device-time"),
    ],
)
def test_a_mistake_is_an_error(tap, record, budget, cause):
    record(device_time="off")
    assert cause in refusal(tap, budget)


def test_a_real_function_that_was_never_called_passes(tap, record):
    record()
    names = ["clEnqueueCopyBuffer", "cudaMemcpy*", "hipFree", "CmQueue::Enqueue", "collective"]
    assert measured(tap, *(f"{name}.calls" for name in names)) == [0] * 5


def test_a_runtime_that_may_be_linked_statically_is_not_taken_for_unused(tap):
    made = MadeUp(LAYERS)
    made.call("cuCtxSynchronize", 0, 5)
    made.write(tap.folder / "t", 10)
    assert "linked statically" in refusal(tap, "cudaDeviceSynchronize.calls=0")


def test_calls_without_a_size_or_a_device_time_do_not_pass_for_none(tap):
    made = MadeUp(LAYERS)
    made.call("cuMemcpyHtoD", 0, 5, bytes=1)
    made.call("cuMemcpyHtoD", 5, 7)
    made.write(tap.folder / "t", 10)
    assert "some calls of cuMemcpyHtoD" in refusal(tap, "memcpy.bytes=1G")
    assert "no device time" in refusal(tap, "memcpy.device_time=1s")


@pytest.mark.parametrize(
    "options, cause", [({"level": "totals"}, "level totals"), ({"max_size": "1M"}, "dropped")]
)
def test_missing_rows_matter_only_where_they_are_needed(tap, record, options, cause):
    record("flood", **options)
    assert measured(tap, "clFlush.calls", "memcpy.bytes") == [1_000_000, 6096]
    assert cause in refusal(tap, "sync.calls@decode=0", "--partial")


@pytest.mark.parametrize("fault, cause", [("pause", "was paused"), ("kill", "exit cleanly")])
def test_a_part_of_a_run_is_judged_only_on_request(tap, record, fault, cause):
    record(fault)
    assert cause in refusal(tap, "sync.calls=100")
    assert measured(tap, "sync.calls@load", more=["--partial"]) == [1]


@pytest.mark.parametrize(
    "sentence, status",
    [("calls that x.so may have made", 2), ("the outer frames of stacks more than 128 deep", 0)],
)
def test_unseen_calls_matter_and_unseen_frames_do_not(tap, sentence, status):
    write_layers(tap)
    with open(tap.folder / "t/trace.msgpack", "ab") as file:
        file.write(frame({"kind": "names", "unseen": [[1, sentence]]}))
    result = check(tap, "sync.calls=1")
    assert (result.returncode, sentence in result.stderr) == (status, bool(status))


def test_a_run_that_failed_is_judged_with_a_warning(tap, record):
    record("fail")
    result = tap.acceltap("check", ".", "--max", "sync.calls=100")
    assert result.returncode == 0 and "status other than 0" in result.stderr


def test_a_job_that_lacks_a_rank_does_not_pass(tap):
    for rank in range(2):
        made = MadeUp(LAYERS, pid=6 + rank, rank=rank, ranks=2)
        made.call("cuCtxSynchronize", 0, 5)
        made.write(tap.folder / str(rank), 10)
        assert rank or "some ranks" in refusal(tap, "sync.calls=100")
    assert measured(tap, "sync.calls") == [2]


@pytest.mark.parametrize("options", [{"exclude": "clFin*"}, {"categories": "launch,memcpy"}])
def test_a_filter_matters_where_it_left_calls_out(tap, record, options):
    record("wait", **options)
    for budget in ("sync.calls@decode=0", "clFinish.calls=0", "cl*.calls=1k"):
        assert "left out calls" in refusal(tap, budget)
    assert measured(tap, "launch.calls", "clEnqueueWriteBuffer.calls") == [20, 21]
    assert measured(tap, "sync.calls", more=["--partial"]) == [0]


def test_a_cut_trace_never_passes(tap):
    write_layers(tap)
    path = tap.folder / "t/trace.msgpack"
    path.write_bytes(path.read_bytes()[:-10])
    assert "damaged" in refusal(tap, "sync.calls=100", "--partial")


def test_an_error_outranks_a_failure_and_the_other_verdicts_are_still_given(tap, record):
    record()
    result = check(tap, "sync.calls=0", "snyc.calls=0", "launch.calls=20", "--format", "json")
    assert result.returncode == 2
    assert [(row["verdict"], row["measured"]) for row in json.loads(result.stdout)] == [
        ("fail", 2),
        ("error", None),
        ("pass", 20),
    ]


@pytest.mark.parametrize("words", [(".",), (".", "--max"), ("--max", "sync.calls=0")])
def test_it_needs_a_path_and_a_budget(tap, words):
    write_layers(tap)
    result = tap.acceltap("check", *words)
    assert result.returncode == 2 and "usage:" in result.stderr
