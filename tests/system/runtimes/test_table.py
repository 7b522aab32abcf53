"""The table of OpenCL functions agrees with the installed headers and loader."""

import subprocess
from pathlib import Path

import pytest

from function_tables import assert_covered, assert_reproduced

pytestmark = pytest.mark.native

HEADERS = Path("/usr/include/CL")


@pytest.fixture
def loader(toolchain):
    words = [*toolchain.cc, "-print-file-name=libOpenCL.so.1"]
    path = Path(subprocess.check_output(words, text=True).strip())
    return path if path.is_absolute() else pytest.skip("no OpenCL loader is installed")


def test_the_script_reproduces_the_table(loader):
    if not (HEADERS / "cl.h").exists():
        pytest.skip("the OpenCL headers are not installed")
    assert_reproduced("opencl", HEADERS, loader)


def test_every_export_of_the_loader_has_a_row_with_the_same_version(loader):
    assert_covered("opencl", loader, "cl", 100)
