"""The table of OpenCL functions agrees with the installed headers and loader."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT

pytestmark = pytest.mark.native

HEADERS = Path("/usr/include/CL")


@pytest.fixture
def loader(toolchain):
    words = [*toolchain.cc, "-print-file-name=libOpenCL.so.1"]
    path = Path(subprocess.check_output(words, text=True).strip())
    return path if path.is_absolute() else pytest.skip("no OpenCL loader is installed")


def exports(library):
    """Each as (name, version), whether or not that is the default version."""
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return set(re.findall(r" [TWi] (\w+)@*(\S*)$", listing, re.M))


def test_the_script_reproduces_the_table(loader):
    if not (HEADERS / "cl.h").exists():
        pytest.skip("the OpenCL headers are not installed")
    folder = ROOT / "hooks/opencl"
    words = [sys.executable, folder / "derive_rows.py", HEADERS, loader]
    derived = subprocess.check_output(words, text=True)
    assert derived.splitlines() == (folder / "functions.def").read_text().splitlines()


def test_every_export_of_the_loader_is_ours_with_the_same_version(tap, loader):
    wanted = {export for export in exports(loader) if export[0].startswith("cl")}
    assert len(wanted) > 100
    assert wanted - exports(tap.library) == set()
