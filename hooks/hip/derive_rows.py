#!/usr/bin/env python3
"""Prints functions.def brought up to date with one release of HIP.

Usage: derive_rows.py /usr/include /usr/lib/x86_64-linux-gnu/libamdhip64.so

A function that the headers do not declare keeps its row, or gets one with unknown arguments.
"""

import re
import sys
from pathlib import Path
from typing import Optional

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from derive import Prototype, Row, exports, prototypes, updated  # noqa: E402

TABLE = Path(__file__).with_name("functions.def")
SOURCE = "#include <hip/hip_runtime_api.h>"
FORM = re.compile(r"(R0\d00|_v\d)?(_spt)?$")

# These serve AMD's own tools.
FOR_TOOLS = re.compile(r"hip(\w+(Activity|Api|Tracer)Callback|GetCmdName)")


def row(name: str, version: Optional[str], prototype: Optional[Prototype]) -> Row:
    label = FORM.sub("", name, count=1)
    members = f', .label = "{label}"' if label != name else ""
    members += ", .is_per_thread = true" if name.endswith("_spt") else ""
    if not prototype:
        return Row("VERSIONED", name, "UNKNOWN", "RETURNED", 0, version, members)
    words = "UNKNOWN" if prototype.result.endswith("Desc") else prototype.words()
    stream = 0 if words == "UNKNOWN" else prototype.position("hipStream_t")
    status = "RETURNED" if prototype.result == "hipError_t" else "NONE"
    return Row("VERSIONED", name, words, status, stream, version, members)


def main(headers: str, library: str) -> None:
    declared = prototypes(SOURCE, [f"-I{headers}", "-D__HIP_PLATFORM_AMD__"])
    table = TABLE.read_text()
    rows = []
    for name, version in exports(library).items():
        prototype = declared.get(name.removesuffix("_spt"))
        is_wanted = re.match("hip[A-Z]", name) and not FOR_TOOLS.match(name)
        if is_wanted and (prototype or f"({name}, " not in table):
            rows.append(row(name, version, prototype))
    print(updated(TABLE, rows))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
