"""Each call has its true stack, and the host does not notice that it was taken."""

import csv
import platform
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import MOCKS, Trace, read_csv
from stacks import STACKS, by_caller, line_of, places, record, stacks_of

native = pytest.mark.native


@pytest.fixture
def shapes(toolchain):
    return toolchain.host("stacks_shapes.c")


def test_each_distinct_stack_is_stored_once_and_has_none_of_our_frames(tap, shapes):
    record(tap, shapes, "plain")
    trace = tap.trace()
    first, second, third, fourth = [r["stack"] for r in trace.calls if r["function"] == "clFinish"]
    assert first == second == third != fourth
    for stack in stacks_of(trace, "clFinish"):
        assert (stack[:2], stack[-1]) == (["finish", "plain"], "_start") and "main" in stack
    frames = read_csv(trace.path / "stacks.csv")
    assert list(frames[0]) == ["stack", "frame", "module", "offset", "symbol", "file", "line"]
    assert {row["stack"] for row in frames} == {row["stack"] for row in trace.calls}
    assert {row["module"] for row in frames if row["frame"] == "0"} == {str(shapes)}
    assert (trace.profile["level"], trace.profile["unseen"]) == ("stacks", [])


@native
@pytest.mark.parametrize("flag", ["-pie", "-no-pie"])
def test_addr2line_takes_the_offsets(tap, toolchain, flag):
    host = toolchain.host("stacks_shapes.c", flag)
    record(tap, host, "plain")
    offset = stacks_of(tap.trace(), "clFinish", "offset")[0][0]
    answer = subprocess.check_output(["addr2line", "-e", host, offset], text=True)
    place = answer.rstrip().split(" (discriminator")[0]
    assert place == ":".join(line_of("stacks_shapes.c", "finish"))


def test_lower_levels_have_no_stacks(tap, shapes):
    record(tap, shapes, "plain", env={"ACCELTAP_LEVEL": "calls"})
    assert "stack" not in tap.trace().calls[0] and "stacks.csv" not in tap.trace().files


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"])
def test_frames_that_grow_or_are_realigned_are_followed_in_every_thread(tap, toolchain, flags):
    record(tap, toolchain.host("stacks_shapes.c", *flags.split()), "odd_frames")
    stacks = stacks_of(tap.trace(), "clFinish")
    chain = ["finish", "growing", "aligned", "large", "frames_in_thread"]
    assert [stack[:5] for stack in stacks] == [chain] * 40
    assert len({row["stack"] for row in tap.trace().calls if row["function"] == "clFinish"}) == 1


def test_a_nested_call_s_stack_leads_through_the_call_around_it(tap, shapes):
    record(tap, shapes, "nested")
    (stack,) = stacks_of(tap.trace(), "clFlush")
    assert stack[0] == "callback" and stack[stack.index("clFinish") + 1] == "finish"
    assert "libacceltap" not in (tap.trace().path / "stacks.csv").read_text()


def test_a_stack_is_cut_at_the_limit_which_unseen_states(tap, shapes):
    record(tap, shapes, "too_deep")
    assert stacks_of(tap.trace(), "clFinish") == [["finish"] + ["descend"] * 127]
    assert tap.trace().profile["unseen"] == ["the outer frames of stacks more than 128 deep"]


@native
@pytest.mark.full
def test_past_the_limit_new_stacks_are_left_out_and_known_ones_are_not(tap, shapes):
    record(tap, shapes, "too_many")
    stacks = [row["stack"] for row in tap.trace().calls]
    assert len(set(stacks) - {""}) == 131072 and stacks[-2] == "" and stacks[-1] == stacks[5]
    assert "more distinct stacks than there is room for" in tap.trace().profile["unseen"][0]
    rows = by_caller(tap, "clFinish")
    assert places(rows)["", ""] == stacks.count("") and sum(places(rows).values()) == 140001


def test_a_killed_call_has_its_stack_and_the_report_names_its_line(tap, shapes):
    tap.preloaded(shapes, "killed", env=STACKS)
    line = line_of("stacks_shapes.c", "finish")
    report = tap.acceltap("report", ".").stdout
    (stuck,) = [text for text in report.splitlines() if text.startswith("in call")]
    assert stuck.endswith(f", from stacks_shapes.c:{line[1]}")
    assert tap.acceltap("recover", ".").returncode == 0
    assert stacks_of(tap.trace(), "clFinish")[0][0] == "finish"
    (row,) = by_caller(tap, "clFinish")
    assert (row["file"], row["line"], row["calls"], row["total_ns"]) == (*line, "1", "")


def test_the_command_s_file_is_the_host_s_with_lines(tap, shapes):
    record(tap, shapes, "plain")
    from_host = read_csv(tap.trace().path / "stacks.csv")
    exported = tap.acceltap("export", ".", "--records", "stacks").stdout
    rows = csv.DictReader(exported.splitlines())
    assert [row | {"file": "", "line": ""} for row in rows] == from_host
    if not tap.emulator:
        tap.acceltap("run", "--level", "stacks", "-o", "run", shapes, "plain")
        assert (tap.trace("run").path / "stacks.csv").read_text() == exported


def test_a_handler_s_stack_ends_at_the_signal_whatever_it_interrupted(tap, shapes):
    record(tap, shapes, "signals")
    stacks = stacks_of(tap.trace(), "clFinish")
    in_handlers = [stack for stack in stacks if "handler" in stack]
    assert len(in_handlers) >= 200
    assert {(*stack[:2], len(stack)) for stack in in_handlers} == {("finish", "handler", 3)}
    assert all(stack[-1] == "_start" for stack in stacks if "handler" not in stack)


def test_coroutines_are_followed_and_wrong_unwind_information_is_no_fault(tap, shapes):
    record(tap, shapes, "coroutines")
    stacks = stacks_of(tap.trace(), "clFinish")
    chain = ["finish", "growing", "aligned", "large", "coroutine"]
    assert [stack[:5] for stack in stacks] == [chain, ["finish", "misdescribed"]] * 2


def test_a_stack_ends_at_code_without_unwind_information(tap, toolchain):
    flags = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fno-omit-frame-pointer"]
    record(tap, toolchain.host("stacks_shapes.c", *flags), "plain")
    assert stacks_of(tap.trace(), "clFinish") == [["finish"]] * 4


def test_files_that_take_every_descriptor_number_lose_no_byte_and_get_none(tap, shapes):
    def allow_more_descriptors():
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 2048), hard))

    (tap.folder / "data").write_text("the host's own")
    result = tap.preloaded(shapes, "reopened", env=STACKS, preexec_fn=allow_more_descriptors)
    assert (result.returncode, result.stderr) == (0, "")
    assert (tap.folder / "data").read_text() == "the host's own"
    assert stacks_of(tap.trace(), "clFinish")[-1][:2] == ["finish", "plain"]


@native
def test_new_stacks_are_learnt_while_the_loader_s_lock_is_held_also_in_a_child(tap, shapes):
    record(tap, shapes, "forked", status=-signal.SIGKILL)
    (child,) = [Trace(path.parent) for path in tap.folder.glob("*/calls.csv")]
    assert [stack[:3] for stack in stacks_of(child, "clFinish")] == [
        ["finish", "plain", "forked"]
    ] * 4


def test_the_host_cannot_find_libunwind(tap, shapes):
    result = tap.unchanged(shapes, "surroundings", env=STACKS)
    assert result.stdout.endswith("stacks_shapes 1 1\n") and "unwind" not in result.stdout
    assert tap.trace().profile["level"] == "stacks"


@native
def test_a_host_s_own_libunwind_goes_on_working(tap, toolchain):
    host = toolchain.host(MOCKS.parent / "bench/stacks_loop.c", "-O2", "-lunwind")
    record(tap, host, "varied deep unwind", 2000, 2)
    assert {len(stack) for stack in stacks_of(tap.trace(), "clGetKernelInfo")} == {16}


@native
def test_without_libunwind_there_is_one_warning_and_a_trace_of_calls(tap, toolchain, shapes):
    (tap.folder / f"libunwind-{platform.machine()}.so.8").write_text("no library")
    env = {**STACKS, "LD_LIBRARY_PATH": tap.folder}
    assert tap.preloaded(toolchain.compile("no_runtime.c"), env=env).stderr == ""
    result = tap.preloaded(shapes, "plain", env=env)
    (warning,) = result.stderr.splitlines()
    assert result.returncode == 0 and "libunwind" in warning and "at level calls" in warning
    trace = tap.trace()
    assert (trace.profile["level"], trace.counts["clFinish"]) == ("calls", 4)
    assert "stacks.csv" not in trace.files


def plugin(toolchain, name, room):
    flags = [f"-DNAME={name}", f"-DROOM={room}", toolchain.mock()]
    return toolchain.library("stacks_plugin.c", *flags, name=f"lib{name}.so")


@pytest.mark.native  # an emulator does not use addresses again
@pytest.mark.parametrize("closer", ["host", "deep"])
def test_a_module_that_takes_the_place_of_another_is_told_from_it(tap, toolchain, closer):
    first, other = plugin(toolchain, "first", 200), plugin(toolchain, "other", 400)
    closer = plugin(toolchain, "closer", 200) if closer == "deep" else "-"
    order = [first, other, first, other]
    result = record(tap, toolchain.host("stacks_reloader.c", "-Wl,--no-as-needed"), closer, *order)
    if len(set(result.stdout.split())) == len(order):
        pytest.skip("this system did not use the addresses again")
    stacks = stacks_of(tap.trace(), "clFlush")
    assert [stack[:3] for stack in stacks] == [[p.stem[3:], "plugin_run", "main"] for p in order]
    assert len({row["stack"] for row in tap.trace().calls}) == 2
    lines = {line_of("stacks_plugin.c", word): 2 for word in ("small", "large")}
    assert places(by_caller(tap)) == lines


def test_no_stack_is_lost_or_mistaken_while_other_threads_unload(tap, toolchain):
    rooms = {"first": 200, "other": 400, "third": 200, "fourth": 400}
    plugins = [plugin(toolchain, name, room) for name, room in rooms.items()]
    record(tap, toolchain.host("stacks_churn.c", "-Wl,--no-as-needed"), *plugins)
    lines = {line_of("stacks_plugin.c", word): 1000 for word in ("small", "large")}
    assert (places(by_caller(tap, "clFlush")), tap.trace().profile["unseen"]) == (lines, [])


def test_a_module_opened_by_a_relative_path_gets_its_whole_path(tap, toolchain):
    (tap.folder / "a plugin.so").write_bytes(plugin(toolchain, "first", 200).read_bytes())
    record(tap, toolchain.host("stacks_reloader.c", "-Wl,--no-as-needed"), "-", "./a plugin.so")
    assert Path(stacks_of(tap.trace(), "clFlush", "module")[0][0]) == tap.folder / "a plugin.so"


def test_a_flight_recorder_keeps_the_stacks_of_the_calls_that_it_keeps(tap, toolchain):
    env = {"ACCELTAP_MAX_SIZE": "1M", "ACCELTAP_KEEP": "last"}
    record(tap, toolchain.host("ledger_threads.c"), 1, 150000, env=env)
    assert tap.trace().profile["dropped"] > 0
    stacks = stacks_of(tap.trace(), "clEnqueueWriteBuffer")
    assert stacks and all("main" in stack for stack in stacks)
