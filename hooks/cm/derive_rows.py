#!/usr/bin/env python3
"""Prints functions.def brought up to date with the virtual methods in the CM runtime's library.

Usage: derive_rows.py /usr/lib/x86_64-linux-gnu/libigfxcmrt.so.7
"""

import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from derive import Row, updated  # noqa: E402


def row(symbol: str, signature: str) -> Row:
    """Every parameter is a pointer, a number or a structure of one word."""
    name, parameters = signature.rstrip(")").split("(")
    words = 1 + len(parameters.split(",")) if parameters else 1
    status = "NONE" if "~" in name else "RETURNED"
    label = f', .label = "{name.replace("_RT", "")}"'
    return Row("FUNCTION", symbol, str(words), status, 1, members=label)


def main(library: str) -> None:
    relocations = subprocess.check_output(["readelf", "-rW", library], text=True)
    slots = re.findall(r"R_X86_64_64 +\w+ (_ZN\d+Cm(?:Device|Queue)_RT\w+)", relocations)
    # A destructor has two slots, and the one that also frees the object calls the other.
    symbols = [symbol for symbol in slots if not symbol.endswith("D1Ev")]
    signatures = subprocess.check_output(["c++filt", *symbols], text=True).splitlines()
    print(updated(Path(__file__).with_name("functions.def"), map(row, symbols, signatures)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
