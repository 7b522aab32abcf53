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


def rows(runtime):
    """The table's functions as (name, version), as the preprocessor expands its macros."""
    macros = ["-DVERSIONED(name,version,...)=@name version@", "-DFUNCTION(name,...)=@name @"]
    words = ["cpp", "-P", "-w", *macros, "-xc", ROOT / "hooks" / runtime / "functions.def"]
    return set(re.findall(r"@(\w+) (\S*)@", subprocess.check_output(words, text=True)))


def assert_covered(runtime, library, pattern, at_least):
    """Each of these functions has a row, with the same version."""
    wanted = exports(library, pattern)
    assert len(wanted) >= at_least
    assert wanted - rows(runtime) == set()


def assert_reproduced(runtime, *arguments):
    """Gives the table, which its script must print unchanged."""
    folder = ROOT / "hooks" / runtime
    words = [sys.executable, "-B", folder / "derive_rows.py", *arguments]
    derived = subprocess.check_output(words, text=True)
    assert derived.splitlines() == (folder / "functions.def").read_text().splitlines()
    return derived
