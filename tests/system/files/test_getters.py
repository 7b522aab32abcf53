"""Functions that only return a thread's state are counted exactly, and get only a few rows."""

import csv
import io
import re

import pytest

from harness import TIMEOUT
from ledger import LEVELS, await_host, recover, running, wait_until

ROUNDS = 10000
FAILURES = ROUNDS // 10
CALLS = ROUNDS + FAILURES
FIRST_FEW = 4


def build_host(toolchain):
    runtime = toolchain.library("getters.c", "-DLIBRARY", name="libamdhip64.so.7")
    driver = toolchain.library("getters.c", "-DDRIVER", name="libcuda.so.1")
    return toolchain.compile("getters.c", runtime, driver)


@pytest.fixture
def host(toolchain):
    return build_host(toolchain)


def figures(trace, function):
    row = trace.totals[function]
    return tuple(int(row.get(column, 0)) for column in ("calls", "errors", "counted_only"))


def table(tap, *words):
    result = tap.acceltap("report", "--format", "csv", *words)
    assert result.returncode == 0 and "without a row" not in result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.mark.parametrize("level", [*LEVELS, "stacks"])
@pytest.mark.parametrize("way", ["return", "kill"])
def test_calls_and_errors_are_exact(tap, host, way, level):
    assert tap.preloaded(host, way, ROUNDS, env={"ACCELTAP_LEVEL": level}).stdout == f"{CALLS}\n"
    recover(tap)
    trace = tap.trace()
    assert figures(trace, "hipGetDevice") == (CALLS, FAILURES, CALLS - FIRST_FEW)
    assert figures(trace, "hipGetLastError") == (FAILURES, 0, FAILURES - FIRST_FEW)
    assert figures(trace, "hipDeviceSynchronize") == (1, 0, 0)
    calls, rows = CALLS + FAILURES + 1, 2 * FIRST_FEW + 1
    counts = [trace.profile[key] for key in ("calls", "counted_only", "dropped")]
    assert counts == [calls, calls - rows, 0]
    assert level == "totals" or len(trace.calls) == rows


@pytest.mark.parametrize("value", ["record", " RECORD "])
def test_they_can_be_recorded_like_any_call(tap, host, value):
    tap.preloaded(host, "return", ROUNDS, env={"ACCELTAP_GETTERS": value})
    trace = tap.trace()
    assert figures(trace, "hipGetDevice") == (CALLS, FAILURES, 0)
    assert len(trace.calls) == trace.profile["calls"] and trace.profile["counted_only"] == 0


@pytest.mark.parametrize("way", ["threads", "successors"])
def test_each_thread_has_its_first_few_rows(tap, host, way):
    assert tap.unchanged(host, way, ROUNDS).stdout == f"{4 * CALLS}\n"
    trace = tap.trace()
    assert figures(trace, "hipGetDevice") == (4 * CALLS, 4 * FAILURES, 4 * (CALLS - FIRST_FEW))
    assert len({call["tid"] for call in trace.calls}) == 4


def test_an_argument_on_the_stack_arrives(tap, host):
    assert tap.unchanged(host, "wide", ROUNDS).returncode == 0
    counts = figures(tap.trace(), "cuStreamGetCaptureInfo")
    assert counts == (ROUNDS, ROUNDS // 2, ROUNDS - FIRST_FEW)


def test_a_signal_handler_s_calls_are_counted(tap, host):
    made = int(tap.preloaded(host, "signals", 3000000).stdout)
    assert made > 3300000 and figures(tap.trace(), "hipGetDevice")[:2] == (made, 300000)


def test_a_forked_child_counts_its_own(tap, host):
    tap.unchanged(host, "fork", ROUNDS)
    counts = [figures(trace, "hipGetDevice") for trace in tap.traces()]
    assert counts == 2 * [(CALLS, FAILURES, CALLS - FIRST_FEW)]


@pytest.mark.parametrize("env", [{}, {"ACCELTAP_DURATION": "1h"}], ids=["plain", "timer"])
def test_nothing_is_counted_during_a_pause(tap, host, env):
    assert tap.preloaded(host, "pause", ROUNDS, env=env).stdout == f"{2 * CALLS}\n"
    assert figures(tap.trace(), "hipGetDevice") == (2 * CALLS, 2 * FAILURES, 2 * CALLS - FIRST_FEW)


def test_one_that_is_excluded_is_not_counted(tap, host):
    tap.preloaded(host, "return", ROUNDS, env={"ACCELTAP_EXCLUDE": "hipGetDevice"})
    assert tap.trace().counts == {"hipDeviceSynchronize": 1, "hipGetLastError": FAILURES}


def test_one_that_marks_steps_is_recorded(tap, host):
    tap.preloaded(host, "return", ROUNDS, env={"ACCELTAP_STEP_MARK": "hipGetLastError"})
    assert tap.trace().profile["steps"] == FAILURES


def test_reports_count_them_and_miss_no_row(tap, host):
    tap.preloaded(host, "threads", ROUNDS)
    summary = tap.acceltap("report", ".").stdout
    assert "48,001 calls, 4,000 failed, 0 lost" in summary
    assert "hipGetDevice failed 4,000 times, at first with hipErrorInvalidValue" in summary
    assert "first few calls" in summary
    threads = [int(row["calls"]) for row in table(tap, "--by", "thread", ".")]
    assert sum(threads) == 48001
    assert '"missing_rows":0' in tap.acceltap("report", "--format", "html", ".").stdout


def test_failures_whose_code_is_not_known_make_no_finding(tap, host):
    tap.preloaded(host, "late_failures", ROUNDS)
    summary = tap.acceltap("report", ".").stdout
    assert "failed   hipGetDevice 1,000 of 11,010" in summary and "failed-calls" not in summary


def test_a_budget_has_their_count_but_not_their_time(tap, host):
    tap.preloaded(host, "return", ROUNDS)
    for limit, status in ((CALLS, 0), (CALLS - 1, 1)):
        result = tap.acceltap("check", ".", "--max", f"hipGetDevice.calls={limit}")
        assert result.returncode == status
    refusal = tap.acceltap("check", ".", "--max", "hipGetDevice.time=1s")
    assert refusal.returncode == 2 and "--getters record" in refusal.stderr


def test_diff_does_not_take_a_counted_getter_for_a_faster_one(tap, host):
    for getters in ("record", "count"):
        env = {"ACCELTAP_GETTERS": getters, "ACCELTAP_OUTPUT": getters}
        tap.preloaded(host, "return", 100 * ROUNDS, env=env)
    result = tap.acceltap("diff", "record", "count")
    assert "wall" in result.stdout and "hipGetDevice" not in result.stdout


@pytest.mark.native
def test_the_monitor_follows_a_thread_that_calls_nothing_else(tap, host):
    def shows(calls):
        text = metrics.read_text() if metrics.exists() else ""
        return re.search(rf'^acceltap_calls_total.*"hipGetDevice".* {calls}$', text, re.M)

    metrics = tap.folder / "metrics.prom"
    with running(tap, host, "wait", ROUNDS) as process:
        await_host(process)
        words = ["monitor", "--interval", "0.1", "--format", "prometheus", "-o", metrics, "."]
        with running(tap, tap.command, *words, preload=False):
            wait_until(lambda: shows(CALLS))
            process.stdin.write("\n")
            process.stdin.flush()
            wait_until(lambda: shows(2 * CALLS))
        process.communicate("\n", timeout=TIMEOUT)
