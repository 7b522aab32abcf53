"""A <<<>>> belongs to the line that launches, not to the kernel's definition."""

import subprocess

import pytest

import sdk
from harness import host_source
from stacks import by_caller, line_of, places, record

SOURCE = "cuda_chevrons_lines.cu"
pytestmark = pytest.mark.native


def launches(tap, *flags):
    """The real runtime fails without a driver, but those calls have callers too."""
    toolkit = sdk.cuda_toolkit()
    words = [toolkit / "bin/nvcc", host_source(SOURCE), "-o", tap.folder / "program", *flags]
    subprocess.run([*words, "-cudart=shared", f"-Xlinker=-rpath,{toolkit / 'lib64'}"], check=True)
    record(tap, tap.folder / "program")
    return [row for row in by_caller(tap) if row["function"].endswith("cudaLaunchKernel")]


@pytest.mark.parametrize("level", ["-O0", pytest.param("-O2", marks=pytest.mark.full)])
def test_each_launch_has_its_own_line(tap, level):
    words = ["first", "second", "unmangled", "generic", "local"]
    assert places(launches(tap, "-g", level)) == {line_of(SOURCE, word): 1 for word in words}


@pytest.mark.full
def test_without_lines_it_is_the_function_that_launches(tap):
    callers = {row["caller"]: row["calls"] for row in launches(tap, "-O0")}
    assert callers == {"main": "4", "local": "1"}
