"""acceltap.h needs nothing to link, in any language standard or kind of program."""

import re
import shutil
import sys

import pytest

import sdk
from annotating import columns, names
from harness import ROOT, Toolchain, host_source, read_csv

PAUSED = {"ACCELTAP_START": "paused"}
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]
STRICT_CXX = ["-Wold-style-cast", "-Wzero-as-null-pointer-constant"]


def assert_recorded(tap, program):
    assert tap.unchanged(program, env=PAUSED).returncode == 0
    assert names(tap.trace()) == ["forward", "subscribed"]


def tensors(tap):
    keys = "model", "step", "name", "type", "role", "index", "dtype", "format", "shape"
    return [[row[key] for key in keys] for row in read_csv(tap.trace().path / "operators.csv")]


def test_every_call_arrives(tap, toolchain):
    assert_recorded(tap, toolchain.compile("header_calls.c"))
    operator = ["net", "1", "conv1", "Conv2D"]
    assert tensors(tap) == [
        [*operator, "input", "0", "float16", "NCHW", "1x3x224x224"],
        [*operator, "input", "1", "a b", "c d", ""],
        [*operator, "output", "0", "float32", "ND", "'-1x1000"],
    ]


@pytest.mark.parametrize("standard", ["c89", "c11", "c++98", "c++11", "c++2a"])
@pytest.mark.parametrize("compiler", [None, pytest.param("clang", marks=pytest.mark.native)])
def test_language_standards(tap, toolchain, tmp_path_factory, standard, compiler):
    if compiler and not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    if compiler:
        toolchain = Toolchain(compiler, f"{compiler}++", tmp_path_factory.mktemp("clang"))
    source = toolchain.folder / ("calls.cpp" if "+" in standard else "calls.c")
    shutil.copy(host_source("header_calls.c"), source)
    flags = STRICT + STRICT_CXX * ("+" in standard)
    assert_recorded(tap, toolchain.compile(source, f"-std={standard}", *flags))


@pytest.mark.parametrize("flags", ["-fno-pic -no-pie", "-O0", "-O2 -flto", "-fvisibility=hidden"])
def test_kinds_of_program(tap, toolchain, flags):
    assert_recorded(tap, toolchain.compile("header_calls.c", *flags.split()))


@pytest.mark.native
def test_a_static_program_runs_unrecorded(tap, toolchain):
    assert tap.unchanged(toolchain.compile("header_calls.c", "-static")).returncode == 0
    assert tap.traces() == []


def test_a_library_from_before_the_header(tap, toolchain):
    env = {"LD_PRELOAD": toolchain.library("nvtx_rival.c")}
    assert tap.unchanged(toolchain.compile("header_calls.c"), env=env).returncode == 0


@pytest.mark.full
@pytest.mark.native
def test_nvcc(tap):
    nvcc = sdk.cuda_toolkit() / "bin/nvcc"
    words = [nvcc, "-x", "cu", "-cudart", "none", "-Werror", "all-warnings", f"-I{ROOT}", "-c"]
    result = tap.bare(*words, host_source("header_calls.c"))
    assert (result.returncode, result.stderr) == (0, "")
    assert b"acceltap_table_1" in (tap.folder / "header_calls.o").read_bytes()


@pytest.mark.native
def test_the_manuals_python(tap):
    manual = (ROOT / "docs/annotations.md").read_text()
    script = "".join(re.findall(r"```python\n(.*?)```", manual, re.S))
    assert tap.unchanged(sys.executable, "-c", script).returncode == 0
    assert columns(tap.trace(), "name", "unclosed") == [("forward", "0")] * 3
    assert tensors(tap) == [["", "3", "fc", "Linear", "input", "0", "float32", "ND", "8x512"]]


@pytest.mark.native
def test_tensors_that_do_not_fit_are_left_out_whole(tap):
    script = """if True:
        from ctypes import *
        tensors = (c_void_p * 4000)(*[None, None, None, 3] * 1000)
        CDLL(None).acceltap_operator_begin(None, b"Concat", tensors, c_size_t(1000), None,
                                           c_size_t(5))
        CDLL(None).acceltap_operator_end()"""
    assert tap.preloaded(sys.executable, "-c", script).returncode == 0
    shapes = [row[-1] for row in tensors(tap) if row[4] == "input"]
    assert shapes == ["'-1x-1x-1"] * 239
    assert b"-1x-1x-1\n+761" in (tap.trace().path / "trace.msgpack").read_bytes()
