"""Under an interpreter, a call belongs to the function by which its library was entered."""

import shutil
import sys

import pytest

from stacks import by_caller, record


@pytest.mark.native
@pytest.mark.parametrize(
    "folder, caller",
    [
        ("lib/python3/site-packages", "engine::simulate"),
        ("conda/lib/plugins", "engine::simulate"),
        ("my_own/lib", "engine::innermost"),
    ],
)
def test_a_library_is_named_by_its_outermost_function(tap, toolchain, folder, caller):
    built = toolchain.library("stacks_extension.cpp", "-O0", "-g0", toolchain.mock())
    for each in (folder, "conda/conda-meta"):
        (tap.folder / each).mkdir(parents=True)
    library = shutil.copy(built, tap.folder / folder)
    script = f"import ctypes; ctypes.CDLL({library!r})._ZN8pybind1110dispatcherEv()"
    record(tap, sys.executable, "-c", script, env={"ACCELTAP_PYTHON": "off"})
    assert [row["caller"] for row in by_caller(tap, "clFinish")] == [caller]
