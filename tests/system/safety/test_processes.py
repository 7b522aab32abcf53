"""However a process makes another, each has a trace of its own and no row is there twice."""

import pytest

from ledger import LEVELS, check_trace, numbers_by_lane, read_ledger

native = pytest.mark.native
CHILDREN = 40


@pytest.fixture
def host(toolchain):
    return toolchain.host("ledger_forks.c")


def play(tap, host, scenario, **options):
    result = tap.unchanged(host, scenario, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return sorted(tap.traces(), key=lambda trace: trace.profile["start_unix_ns"])


def check_one_lane_each(tap, traces, count):
    lanes = read_ledger(tap.folder)
    assert len({trace.profile["pid"] for trace in traces}) == len(traces) == len(lanes) == count
    for lane, trace in enumerate(traces):
        check_trace(trace, {lane: lanes[lane]})


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    "scenario",
    [
        "fork",
        pytest.param("_Fork", marks=native),
        pytest.param("raw_clone", marks=native),
        pytest.param("vfork_exec", marks=native),
        pytest.param("posix_spawn", marks=native),
        pytest.param("system", marks=native),
    ],
)
def test_parent_and_child_each_have_only_their_own_calls(tap, host, scenario, level):
    check_one_lane_each(tap, play(tap, host, scenario, env={"ACCELTAP_LEVEL": level}), 2)


def test_a_child_s_rows_bear_its_own_pid_and_thread(tap, host):
    _, child = play(tap, host, "fork")
    pid = str(child.profile["pid"])
    assert {(row["pid"], row["tid"]) for row in child.calls} == {(pid, pid)}
    assert child.profile["threads"] == 1


def test_a_grandchild_has_its_own_trace(tap, host):
    check_one_lane_each(tap, play(tap, host, "grandchild"), 3)


@pytest.mark.parametrize("scenario", ["silent_child", "vfork_exit"])
def test_a_child_that_makes_no_call_leaves_no_trace_and_spares_its_parent_s(tap, host, scenario):
    check_one_lane_each(tap, play(tap, host, scenario), 1)
    assert len(list(tap.folder.glob("acceltap-*"))) == 1


@native
def test_a_child_of_vfork_records_into_the_trace_whose_memory_it_shares(tap, host):
    (parent,) = play(tap, host, "vfork_call")
    check_trace(parent, read_ledger(tap.folder))


def test_a_call_that_forks_is_the_parent_s_alone(tap, host):
    parent, child = traces = play(tap, host, "inside_call")
    check_one_lane_each(tap, traces, 2)
    assert parent.counts["clFinish"] == 1
    assert "clFinish" not in child.counts
    assert {row["depth"] for row in child.calls} == {"0"}


@pytest.mark.parametrize("scenario", ["while_recording", "while_binding"])
def test_forking_beside_busy_threads_neither_hangs_nor_copies_rows(tap, host, scenario):
    parent, *children = play(tap, host, scenario)
    lanes = read_ledger(tap.folder)
    assert len(children) == CHILDREN
    for child in children:
        (lane,) = numbers_by_lane(child.calls)
        check_trace(child, {lane: lanes.pop(lane)})
    check_trace(parent, lanes)


@pytest.mark.parametrize(
    "scenario", ["locked_call", "locked_call_after_load", "locked_lookup", "locked_runtime_lookup"]
)
def test_a_child_does_not_hang_on_the_loader_s_lock_that_another_thread_held(tap, host, scenario):
    check_one_lane_each(tap, play(tap, host, scenario), 2)


def test_a_daemon_writes_beside_the_process_that_started_it(tap, host):
    check_one_lane_each(tap, play(tap, host, "daemonise", env={"ACCELTAP_OUTPUT": "out"}), 2)


@native
def test_run_gathers_the_traces_of_children(tap, host):
    result = tap.acceltap("run", "-o", "out", "--", host, "system")
    assert (result.returncode, result.stdout) == (0, "done\n")
    traces = sorted(tap.traces("out"), key=lambda trace: trace.profile["start_unix_ns"])
    check_one_lane_each(tap, traces, 2)
