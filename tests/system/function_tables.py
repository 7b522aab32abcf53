"""Holds a runtime's table of functions against its vendor's headers and library."""

import re
import subprocess
import sys

from harness import ROOT


def exports(library, pattern=""):
    """The functions whose names start so, as (name, version), default version or not."""
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    found = re.findall(r" [TWi] (\w+)@*(\S*)$", listing, re.M)
    return {(name, version) for name, version in found if re.match(pattern, name)}


def assert_covered(tap, library, pattern, at_least):
    """We export each of these functions, with the same version."""
    wanted = exports(library, pattern)
    assert len(wanted) >= at_least
    assert wanted - exports(tap.library) == set()


def assert_reproduced(runtime, *arguments):
    """Gives the table, which its script must print unchanged."""
    folder = ROOT / "hooks" / runtime
    words = [sys.executable, "-B", folder / "derive_rows.py", *arguments]
    derived = subprocess.check_output(words, text=True)
    assert derived.splitlines() == (folder / "functions.def").read_text().splitlines()
    return derived
