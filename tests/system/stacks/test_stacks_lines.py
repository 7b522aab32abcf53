"""Stacks lead to the user's own lines, and never to wrong ones."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Toolchain, read_csv
from stacks import by_caller, line_of, places, record, stacks_of

native = pytest.mark.native
FINISH = line_of("stacks_shapes.c", "finish")


@pytest.fixture
def shapes(tap, toolchain):
    """A copy that the test may change."""
    return Path(shutil.copy(toolchain.host("stacks_shapes.c", "-Wl,--build-id"), tap.folder))


def folded(tap, *words):
    result = tap.acceltap("export", ".", "--format", "folded", *words)
    assert result.returncode == 0
    lines = [line.rsplit(" ", 1) for line in result.stdout.splitlines()]
    assert len({stack for stack, _ in lines}) == len(lines)
    return {stack: int(weight) for stack, weight in lines}


def durations(tap, function):
    rows = [row for trace in tap.traces() for row in trace.calls]
    return sum(int(row["duration_ns"]) for row in rows if row["function"] == function)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        (None, "-O0"),
        (None, "-O2"),
        (None, "-O2 -gdwarf-4 -gz"),
        (None, "-O2 -Wl,--build-id=none"),
        pytest.param("gcc", "-O2 -flto", marks=native),
        pytest.param("gcc", "-O2 -gsplit-dwarf", marks=native),
        pytest.param("clang", "-O2", marks=native),
    ],
)
def test_calls_are_summed_by_line_and_inlined_frames_are_found(tap, toolchain, compiler, flags):
    if compiler and not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    builder = Toolchain(compiler, "c++", tap.folder) if compiler else toolchain
    record(tap, builder.compile("stacks_shapes.c", *flags.split(), toolchain.mock()), "plain")
    (finish,) = by_caller(tap, "clFinish")
    assert (finish["file"], finish["line"], finish["caller"]) == (*FINISH, "finish")
    assert (finish["calls"], int(finish["total_ns"])) == ("4", durations(tap, "clFinish"))
    (copy,) = by_caller(tap, "clEnqueueWriteBuffer")
    assert (copy["file"], copy["line"]) == line_of("stacks_shapes.c", "copy")
    assert (copy["caller"], copy["calls"], copy["bytes"]) == ("inlined_copy", "2", "16")
    tail = ";plain;copy_twice;inlined_copy;clEnqueueWriteBuffer"
    weights = [ns for stack, ns in folded(tap).items() if stack.endswith(tail)]
    assert weights == [durations(tap, "clEnqueueWriteBuffer")]


def test_a_callback_s_call_takes_its_time_out_of_the_call_around_it(tap, shapes):
    record(tap, shapes, "nested")
    rows = {row["function"]: row for row in by_caller(tap)}
    assert places([rows["clFlush"]]) == {line_of("stacks_shapes.c", "callback"): 1}
    inner, outer = durations(tap, "clFlush"), durations(tap, "clFinish")
    assert [int(rows[f]["total_ns"]) for f in ("clFlush", "clFinish")] == [inner, outer - inner]
    assert sum(float(row["percent"]) for row in rows.values()) == pytest.approx(100, abs=0.01)
    weights = [ns for stack, ns in folded(tap).items() if ";finish;" in stack]
    assert len(weights) == 2 and sum(weights) == pytest.approx(outer, abs=2)


def test_what_a_runtime_calls_for_a_line_is_part_of_that_line_s_call(tap, toolchain):
    wrapper = toolchain.library(
        "stacks_plugin.c", toolchain.mock(), "-Dplugin_run=wrapped_work", name="libopencv_core.so"
    )
    source = tap.folder / "user.c"
    source.write_text("void wrapped_work(void);\nint main(void) {\nwrapped_work();\nreturn 0; }\n")
    host = toolchain.compile(source, wrapper)
    record(tap, host)
    assert [(r["function"], r["file"], r["line"]) for r in by_caller(tap)] == [
        ("clFlush", str(source), "3")
    ]
    shutil.rmtree(tap.trace().path)
    record(tap, host, env={"ACCELTAP_HOOK": "libopencv_core*:wrapped_work"})
    assert tap.trace().counts == {"wrapped_work": 1, "clFlush": 1}
    (row,) = by_caller(tap)
    assert (row["function"], row["line"]) == ("wrapped_work", "3")
    assert int(row["total_ns"]) == durations(tap, "wrapped_work")


def test_without_debug_information_the_caller_is_a_symbol_or_an_offset(tap, toolchain):
    record(tap, toolchain.host("stacks_shapes.c", "-g0"), "plain")
    (row,) = by_caller(tap, "clFinish")
    assert (row["file"], row["line"], row["caller"], row["calls"]) == ("", "", "finish", "4")
    shutil.rmtree(tap.trace().path)
    record(tap, toolchain.host("stacks_shapes.c", "-s"), "plain")
    offset = stacks_of(tap.trace(), "clFinish", "offset")[0][0]
    assert [row["caller"] for row in by_caller(tap, "clFinish")] == [f"stacks_shapes+{offset}"]


def test_a_stripped_program_s_address_comes_with_the_library_function_it_called(tap, toolchain):
    wrapper = toolchain.library(
        "stacks_plugin.c", toolchain.mock(), "-Dplugin_run=wrapped_work", name="libopencv_core.so"
    )
    source = tap.folder / "user.c"
    source.write_text("void wrapped_work(void);\nint main(void) {\nwrapped_work();\nreturn 0; }\n")
    record(tap, toolchain.compile(source, wrapper, "-s"))
    (row,) = by_caller(tap)
    assert re.fullmatch(r"wrapped_work \(user\+0x\w+\)", row["caller"])


def split_off(binary, debug, *flags):
    debug.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["objcopy", "--only-keep-debug", binary, debug], check=True)
    subprocess.run(["objcopy", "--strip-all", *flags, binary], check=True)


def build_id(binary):
    return re.search(r"Build ID: (\w+)", subprocess.getoutput(f"readelf -n {binary}"))[1]


@native
@pytest.mark.parametrize("name", ["shapes.debug", ".debug/stacks_shapes"])
def test_a_debug_link_is_followed_to_the_right_file_only(tap, toolchain, shapes, name):
    debug = tap.folder / name
    split_off(shapes, debug, f"--add-gnu-debuglink={debug}")
    record(tap, shapes, "plain")
    assert stacks_of(tap.trace(), "clFinish")[0][0] == "finish"
    assert places(by_caller(tap, "clFinish")) == {FINISH: 4}
    shutil.copy(toolchain.host("stacks_shapes.c", "-O0"), debug)
    assert places(by_caller(tap, "clFinish")) == {("", ""): 4}


@native
def test_a_build_id_folder_serves_even_when_the_binary_is_gone(tap, shapes):
    number = build_id(shapes)
    split_off(shapes, tap.folder / f".debug/.build-id/{number[:2]}/{number[2:]}.debug")
    record(tap, shapes, "plain")
    shapes.unlink()
    assert places(by_caller(tap, "clFinish")) == {FINISH: 4}


@native
def test_no_debuginfod_server_is_asked(tap, shapes):
    split_off(shapes, tap.folder / f"server/buildid/{build_id(shapes)}/debuginfo")
    record(tap, shapes, "plain")
    cache = tap.folder / "cache"
    env = {"DEBUGINFOD_URLS": f"file://{tap.folder}/server", "DEBUGINFOD_CACHE_PATH": cache}
    assert places(by_caller(tap, "clFinish", env=env)) == {("", ""): 4}
    assert not cache.exists()


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
@pytest.mark.parametrize("fate", ["rebuilt", "deleted", "fifo", "device", "cut"])
def test_a_binary_that_is_no_longer_the_one_that_ran_is_not_used(tap, toolchain, flag, fate):
    host = Path(shutil.copy(toolchain.host("stacks_shapes.c", flag), tap.folder))
    record(tap, host, "plain")
    before = host.read_bytes()
    host.unlink()
    {
        "rebuilt": lambda: shutil.copy(toolchain.host("stacks_shapes.c", flag, "-O0"), host),
        "deleted": lambda: None,
        "fifo": lambda: os.mkfifo(host),
        "device": lambda: host.symlink_to("/dev/zero"),
        "cut": lambda: host.write_bytes(before[:5000]),
    }[fate]()
    why = "it is missing" if fate == "deleted" else "it has changed since the run"
    warning = f"acceltap: warning: no names or lines for {host}: {why}\n"
    (row,) = by_caller(tap, "clFinish", warning=warning)
    assert (row["file"], row["line"]) == ("", "") and row["caller"].startswith("stacks_shapes+0x")
    exported = tap.acceltap("export", ".", "--records", "stacks").stdout.splitlines()
    assert {line.split(",")[-1] for line in exported if str(host) in line} == {""}


@pytest.mark.native
@pytest.mark.parametrize("stored_by", ["run", "recover"])
@pytest.mark.parametrize("fate", ["rebuilt", "deleted"])
def test_stored_lines_outlive_the_binary(tap, toolchain, stored_by, fate):
    host = Path(shutil.copy(toolchain.host("stacks_shapes.c"), tap.folder))
    if stored_by == "run":
        assert tap.acceltap("run", "--level", "stacks", host, "plain").returncode == 0
    else:
        record(tap, host, "plain")
    outputs = ["report . --by caller", "export . --format folded", "export . --records stacks"]
    expected = [tap.acceltap(*words.split()).stdout for words in outputs]
    if stored_by == "recover":
        assert tap.acceltap("recover", ".").returncode == 0
    host.unlink()
    if fate == "rebuilt":
        shutil.copy(toolchain.host("stacks_shapes.c", "-O0"), host)
    assert tap.acceltap("recover", ".").returncode == 0
    assert [tap.acceltap(*words.split()).stdout for words in outputs] == expected
    callers = set(places(by_caller(tap, "clFinish")))
    frames = {(row["file"], row["line"]) for row in read_csv(tap.trace().path / "stacks.csv")}
    assert ("", "") not in callers and callers & frames

    stored = tap.trace().path / "lines.msgpack"
    stored.write_bytes(stored.read_bytes()[:40])
    assert "no names or lines for" in tap.acceltap("report", ".", "--by", "caller").stderr


@pytest.mark.parametrize("words", ["report . --by caller", "export . --format folded"])
def test_a_trace_without_stacks_gets_a_clear_error(tap, shapes, words):
    record(tap, shapes, "plain", env={"ACCELTAP_LEVEL": "calls"})
    result = tap.acceltap(*words.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert "no call stacks" in result.stderr and "--level stacks" in result.stderr


def test_traces_are_merged_by_line(tap, shapes):
    record(tap, shapes, "plain")
    record(tap, shapes, "odd_frames")
    table = tap.acceltap("report", ".", "--by", "caller", "--format", "csv").stdout
    assert f"clFinish,{','.join(FINISH)},44,{durations(tap, 'clFinish')}," in table
    weights = [ns for stack, ns in folded(tap).items() if stack.endswith(";clFinish")]
    assert len(weights) == 2 and sum(weights) == durations(tap, "clFinish")
    for records in ("calls", "stacks"):
        columns = tap.acceltap("export", ".", "--records", records).stdout.split()[0].split(",")
        assert "stack" in columns and columns[-1] == "trace"


def test_folded_stacks_keep_to_the_selection(tap, shapes):
    record(tap, shapes, "nested")
    rows = {row["function"]: row for row in tap.trace().calls}

    def leaves(*words):
        return {stack.split(";")[-1] for stack in folded(tap, *words)}

    assert leaves("--from", f"{rows['clFlush']['start_ns']}ns") == {"clFinish", "clFlush"}
    assert leaves("--to", f"{rows['clFinish']['start_ns']}ns") == set(rows) - {"clFlush"}
    long = leaves("--min-duration", f"{rows['clFinish']['duration_ns']}ns")
    assert "clFinish" in long and "clFlush" not in long


def test_names_cannot_break_the_formats(tap, toolchain):
    host = tap.folder / "odd"
    program = toolchain.host("stacks_shapes.c", "-g0").read_bytes()
    host.write_bytes(program.replace(b"copy_twice\0", b'=a;b\n,"\xff\x1b1\0'))
    host.chmod(0o755)
    record(tap, host, "plain")
    assert stacks_of(tap.trace(), "clEnqueueWriteBuffer")[0][0] == "'=a;b\n,\"?\x1b1"
    tail = ';plain;=a_b\\x0a,"?\\x1b1;clEnqueueWriteBuffer'
    assert sum(stack.endswith(tail) for stack in folded(tap)) == 1
    assert "\x1b" not in tap.acceltap("report", ".", "--by", "caller").stdout


@native
@pytest.mark.parametrize(
    "compiler, flag",
    [
        ("c++", "-O2"),
        pytest.param("c++", "-O0", marks=pytest.mark.full),
        pytest.param("clang++", "-O2", marks=pytest.mark.full),
    ],
)
def test_the_line_lies_past_the_cpp_bindings_on_pocl(tap, compiler, flag):
    host = Toolchain("cc", compiler, tap.folder).compile("stacks_bindings.cpp", flag, "-lOpenCL")
    record(tap, host, env={"ACCELTAP_DEVICE_TIME": "on"})
    rows = {row["function"]: row for row in by_caller(tap)}
    for function, word, calls in [
        ("clCreateContextFromType", "context", 1),
        ("clEnqueueNDRangeKernel", "launch", 3),
        ("clEnqueueReadBuffer", "read", 2),
    ]:
        assert places([rows[function]]) == {line_of("stacks_bindings.cpp", word): calls}
    assert {Path(row["file"]).name for row in rows.values()} == {"stacks_bindings.cpp"}
    assert rows["clEnqueueReadBuffer"]["caller"] == "shop::Till<int>::count"
    assert "shop::Till<char>::count" in stacks_of(tap.trace(), "clEnqueueReadBuffer")[1]
    kernels = [int(row["duration_ns"]) for row in tap.trace().device if row["name"] == "add"]
    assert int(rows["clEnqueueNDRangeKernel"]["device_ns"]) == sum(kernels) > 0


@native
@pytest.mark.full
def test_the_line_lies_past_opencv_on_pocl(tap, toolchain):
    if not Path("/usr/include/opencv4/opencv2/imgproc.hpp").exists():
        pytest.skip("OpenCV's headers are not installed")
    flags = ["-I/usr/include/opencv4", "-lopencv_imgproc", "-lopencv_core"]
    env = {"OPENCV_OPENCL_DEVICE": ":CPU:", "OPENCV_OPENCL_CACHE_ENABLE": "0"}
    record(tap, toolchain.compile("stacks_opencv.cpp", *flags), env=env)
    assert line_of("stacks_opencv.cpp", "blur") in places(by_caller(tap, "clEnqueueNDRangeKernel"))
    assert line_of("stacks_opencv.cpp", "download") in places(by_caller(tap, "clEnqueueReadBuffer"))
