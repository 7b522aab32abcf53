"""A host finds its state, its stacks and its other tools as they are without acceltap."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Toolchain
from ledger import check_trace, read_ledger

native = pytest.mark.native
ROUNDS = 600


@pytest.fixture
def witness(toolchain):
    return toolchain.host("state_witness.c", "-lm")


@pytest.fixture
def stacks(toolchain):
    # The loader's lazy binding needs more stack than a small coroutine has.
    return toolchain.host("odd_stacks.c", "-Wl,-z,now")


def play(tap, *words, **options):
    """The host is content and unchanged, and it was recorded meanwhile. Returns its output."""
    result = tap.unchanged(*words, **options)
    assert (result.returncode, result.stderr) == (0, "")
    check_trace(tap.trace(), read_ledger(tap.folder))
    return result.stdout


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize(
    "state",
    [
        "errno",
        "runtime_errno",
        "dlerror",
        "environment",
        "cleared_environment",
        "descriptors",
        "thread_count",
        "signal_state",
        "standard_output",
        "floating_point",
        "floating_point_traps",
    ],
)
def test_state_is_unchanged(tap, witness, state):
    play(tap, witness, state)


@native
@pytest.mark.parametrize("state", ["environment", "descriptors", "thread_count", "signal_state"])
def test_state_is_unchanged_on_pocl(tap, toolchain, state):
    play(tap, toolchain.compile("state_witness.c", "-DREAL_RUNTIME", "-lOpenCL", "-lm"), state)


def test_files_that_take_the_numbers_of_closed_descriptors_get_nothing_from_us(tap, witness):
    result = tap.preloaded(witness, "closed_descriptors", env={"ACCELTAP_LOG": "debug"})
    assert result.returncode == 0
    assert (tap.folder / "data").read_bytes() == b""
    check_trace(tap.trace(), read_ledger(tap.folder))


@pytest.mark.parametrize("output", ["", "relative/out"])
def test_a_change_of_directory_does_not_move_the_trace(tap, witness, output):
    play(tap, witness, "changed_directory", env={"ACCELTAP_OUTPUT": output})
    assert tap.trace().path.parent == tap.folder / output


@native
def test_a_decimal_comma_stays_out_of_the_files(tap, witness):
    words = [need("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", tap.folder / "comma"]
    if subprocess.run(words, capture_output=True).returncode:
        pytest.skip("the sources of the locales are not installed")
    env = {"LOCPATH": tap.folder, "LC_ALL": "comma"}
    assert play(tap, witness, "decimal_comma", env=env) == "1,5\n"
    percents = [float(row["percent"]) for row in tap.trace().totals.values()]
    assert sum(percents) == pytest.approx(100, abs=0.1)


def depths(trace, function):
    return [int(row["depth"]) for row in trace.calls if row["function"] == function]


def test_exceptions_pass_through_calls(tap, toolchain):
    result = tap.unchanged(toolchain.host("throw_through_call.cpp"))
    assert result.stdout == f"{ROUNDS} caught, {2 * ROUNDS} destroyed\n"
    trace = tap.trace()
    assert depths(trace, "clFinish") == [0] * ROUNDS
    assert depths(trace, "clFlush") == [1] * ROUNDS
    assert depths(trace, "clReleaseCommandQueue") == [0]
    assert trace.profile["in_flight"] == []


def test_a_longjmp_out_of_a_call_is_counted_and_leaves_no_depth_behind(tap, stacks):
    play(tap, stacks, "longjmp")
    trace = tap.trace()
    assert depths(trace, "clFinish") == [0] * ROUNDS
    assert {row["end_ns"] for row in trace.calls if row["function"] == "clFinish"} == {""}
    assert trace.profile["in_flight"] == []


@pytest.mark.parametrize("flag", ["-fexceptions", "-fno-exceptions"])
def test_cancellation_passes_through_a_call(tap, toolchain, flag):
    assert "cleaned up" in play(tap, toolchain.host("odd_stacks.c", flag), "cancellation")
    assert tap.trace().counts["clFinish"] == 1
    assert tap.trace().profile["in_flight"] == []


def test_a_call_is_no_cancellation_point(tap, stacks):
    assert play(tap, stacks, "pending_cancellation") == "6010 calls\n"


@pytest.mark.parametrize("scenario", ["smallest_thread", "small_coroutine"])
def test_first_calls_and_spills_fit_a_small_stack(tap, stacks, scenario):
    assert play(tap, stacks, scenario) == "6010 calls\n"


@pytest.mark.parametrize(
    "scenario", ["interleaved_coroutines", "migrating_coroutine", "coroutines_outliving_threads"]
)
def test_calls_that_a_coroutine_suspends_count_once_and_end(tap, stacks, scenario):
    play(tap, stacks, scenario)
    rows = [row for row in tap.trace().calls if row["function"] == "clFinish"]
    assert len(rows) == ROUNDS
    assert sum(not row["end_ns"] for row in rows) == 0
    assert tap.trace().profile["in_flight"] == []


def test_an_unknown_signature_is_forwarded_from_the_very_top_of_a_stack(tap, stacks):
    play(tap, stacks, "top_of_stack")
    assert tap.trace().counts["clWeighMOCK"] == 1


@native
def test_a_debugger_sees_the_host_s_frames_through_a_call(tap, stacks):
    commands = ["set startup-with-shell off", f"set environment LD_PRELOAD={tap.library}"]
    commands += ["run", "backtrace"]
    flags = [word for command in commands for word in ("-ex", command)]
    gdb = [need("gdb"), "-nx", "-batch", "-iex", "set debuginfod enabled off"]
    result = tap.bare(*gdb, *flags, "--args", stacks, "breakpoint")
    if "ptrace" in result.stderr:
        pytest.skip("ptrace is not allowed here")
    frames = " ".join(re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+)", result.stdout, re.MULTILINE))
    assert re.search(r"clFinish \S+ caller_of_runtime (scenario_play )?main$", frames), frames


def test_a_runtime_can_be_closed_and_loaded_again_elsewhere(tap, toolchain):
    copies = [1, 1, 2, 1, 2, 2]
    runtimes = [toolchain.mock(copy=copy) for copy in copies]
    result = tap.unchanged(toolchain.compile("reload_runtime_elsewhere.c"), *runtimes)
    assert result.stdout == "".join(f"copy {copy} goes\n" for copy in copies)
    assert tap.trace().counts == {"clGetPlatformInfo": len(copies)}


def with_address_sanitizer(tap, toolchain, compiler, source, *arguments):
    """Builds a host, and skips the test unless it runs bare with these arguments."""
    other = Toolchain(need(compiler), "c++", tap.folder)
    try:
        host = other.compile(source, "-fsanitize=address", toolchain.mock())
    except subprocess.CalledProcessError:
        pytest.skip(f"{compiler} has no AddressSanitizer here")
    if tap.bare(host, *arguments).returncode:
        pytest.skip(f"the AddressSanitizer of {compiler} does not run on this kernel")
    return host


@native
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_host_built_with_address_sanitizer_works(tap, toolchain, compiler):
    host = with_address_sanitizer(tap, toolchain, compiler, "ledger_threads.c", 1, 1)
    assert play(tap, host, 2, 6000) == "12000 calls\n"


@native
@pytest.mark.parametrize("order", ["{jemalloc}:{acceltap}", "{acceltap}:{jemalloc}"])
def test_jemalloc_can_be_preloaded_before_or_after_us(tap, toolchain, order):
    jemalloc = next(Path("/usr").glob("lib*/**/libjemalloc.so.2"), None)
    if not jemalloc:
        pytest.skip("jemalloc is not installed")
    env = {"LD_PRELOAD": order.format(jemalloc=jemalloc, acceltap=tap.library)}
    result = tap.preloaded(toolchain.host("ledger_forks.c"), "while_binding", env=env)
    assert (result.returncode, result.stdout, result.stderr) == (0, "done\n", "")
    parent = min(tap.traces(), key=lambda trace: trace.profile["start_unix_ns"])
    check_trace(parent, {0: read_ledger(tap.folder)[0]})
