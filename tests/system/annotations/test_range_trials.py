"""Ranges survive careless programs and odd names, whichever way they come in."""

import resource
import signal
from collections import Counter

import pytest

from annotating import columns, names, ranges, roctx, with_nvtx
from sdk import installed

MIB = 1 << 20


@pytest.fixture(params=["header", "nvtx", "roctx"])
def program(request, toolchain):
    if request.param == "nvtx":
        return with_nvtx(toolchain, "ranges_trials.c", "-DWITH_NVTX")
    flags = ["-DWITH_ROCTX", roctx(toolchain)] if request.param == "roctx" else []
    return toolchain.compile("ranges_trials.c", *flags)


@pytest.fixture
def plain(toolchain):
    return toolchain.compile("ranges_trials.c")


def test_unbalanced_ranges_are_closed_and_counted(tap, program):
    assert tap.unchanged(program, "unbalanced").stdout == "1\n"
    trace = tap.trace()
    assert columns(trace, "name", "depth", "kind", "unclosed") == [
        ("outer", "0", "range", "1"),
        ("inner", "1", "range", "0"),
        ("mark", "2", "mark", "0"),
    ]
    profile = trace.profile
    assert (profile["unclosed_ranges"], profile["stray_range_ends"], profile["calls"]) == (1, 1, 0)


def test_nothing_is_written_at_level_off(tap, program):
    tap.unchanged(program, "unbalanced", env={"ACCELTAP_LEVEL": "off"})
    assert list(tap.folder.iterdir()) == []


def test_a_kill_leaves_the_open_ranges(tap, program):
    assert tap.preloaded(program, "killed").returncode == -signal.SIGKILL
    assert tap.acceltap("recover", ".").returncode == 0
    found = columns(tap.trace(), "name", "unclosed")
    assert found == [("closed", "0"), ("outer", "1"), ("inner", "1"), ("last", "0")]
    assert columns(tap.trace(), "depth") == [("0",), ("0",), ("1",), ("2",)]


@pytest.mark.parametrize("depth, lost", [(256, 0), (264, 0), (1000, 736)])
def test_deep_ranges_are_kept_or_counted(tap, plain, depth, lost):
    tap.unchanged(plain, "deep", depth)
    trace = tap.trace()
    found = columns(trace, "name", "depth")
    assert [name for name, _ in found] == ["level"] * (depth - lost) + ["after"]
    assert found[255] == ("level", "255") and found[-1] == ("after", "0")
    profile = trace.profile
    assert (profile["unclosed_ranges"], profile["stray_range_ends"]) == (0, 0)
    assert [str(lost) in note for note in profile["unseen"]] == [True] * bool(lost)


def test_forgotten_pops_cost_no_other_range(tap, program):
    tap.unchanged(program, "leaky", 1000)
    trace = tap.trace()
    assert Counter(columns(trace, "name", "unclosed")) == {
        ("forgotten", "1"): 256,
        ("kept", "0"): 1000,
    }
    (note,) = trace.profile["unseen"]
    assert "744" in note


def test_threads_that_end_inside_a_range(tap, plain):
    tap.unchanged(plain, "short_threads", 200)
    trace = tap.trace()
    found = Counter(columns(trace, "name", "depth", "unclosed"))
    assert found == {("left open", "0", "1"): 200, ("closed", "1", "0"): 200}
    assert len(set(columns(trace, "tid"))) == 200


def test_threads_share_names_and_nothing_else(tap, program):
    tap.unchanged(program, "threads", 5000)
    by_thread = {}
    for row in ranges(tap.trace()):
        by_thread.setdefault(row["tid"], []).append((row["name"], row["depth"]))
    wanted = [("thread", "0")] + [(f"item {i}", "1") for i in range(5000)]
    assert list(by_thread.values()) == [wanted] * 8


def test_signal_handlers_lose_nothing(tap, program):
    made, handled = map(int, tap.preloaded(program, "signals", 500).stdout.split())
    trace = tap.trace()
    wanted = Counter(f"handler {chr(ord('a') + i % 26)}" for i in range(handled))
    wanted.update(first=1, even=(made + 1) // 2, odd=made // 2)
    assert Counter(names(trace)) == wanted
    profile = trace.profile
    assert (profile["unclosed_ranges"], profile["stray_range_ends"]) == (0, 0)


@pytest.mark.parametrize("depth", [1, 260])
def test_ranges_around_a_fork_stay_with_the_parent(tap, program, depth):
    tap.unchanged(program, "forks", depth)
    child, parent = sorted((columns(trace, "name", "unclosed") for trace in tap.traces()), key=len)
    assert child == [("child", "0")]
    assert parent == [("around", "0")] * depth + [("parent", "0")]


def test_names_stay_text(tap, program):
    tap.unchanged(program, "odd_names")
    assert names(tap.trace()) == [
        *("a,b", 'say "hi"', "two\nlines", "'=1+1", "bad ??", "é€", ""),
        *("x" * 4096, "same place", "same", "same place"),
    ]


def limit_cpu():
    """Far more than it needs, and far less than a search of all names for each would."""
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.full
@pytest.mark.native
def test_a_million_names(tap, plain):
    measure = [installed("/usr/bin/time", "time"), "--format=%M"]
    preload = ["env", f"LD_PRELOAD={tap.library}"]
    result = tap.bare(*measure, *preload, plain, "distinct", 1000000, preexec_fn=limit_cpu)
    assert result.returncode == 0 and int(result.stderr) * 1024 < 200 * MIB
    assert names(tap.trace())[1:] == [f"item {i}" for i in range(1000000)]


@pytest.mark.full
def test_ranges_outlast_the_room_for_names(tap, plain):
    tap.unchanged(plain, "long_names", 20000)
    trace = tap.trace()
    found = names(trace)
    named = found.index("(no room for its name)")
    assert 47 * MIB < named * 4000 < 49 * MIB
    assert (len(found), len(set(found))) == (20000, named + 1)
    (note,) = trace.profile["unseen"]
    assert "names of some ranges" in note
