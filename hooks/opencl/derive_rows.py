#!/usr/bin/env python3
"""Prints functions.def brought up to date with the OpenCL headers and an ICD loader.

Usage: derive_rows.py /usr/include/CL /usr/lib/x86_64-linux-gnu/libOpenCL.so.1

The name, symbol version, argument count, status and queue of a row come from those two. Its
meaning (the category and all after it) is kept from the present table, as are the rows of
functions that these headers lack.
"""

import re
import subprocess
import sys
from pathlib import Path

TABLE = Path(__file__).with_name("functions.def")
HEADERS = ["cl.h", "cl_gl.h", "cl_egl.h", "cl_ext.h", "cl_va_api_media_sharing_intel.h"]
PROTOTYPE = re.compile(r"extern\s+CL_API_ENTRY\s+([^;]*?)CL_API_CALL\s+(cl\w+)\s*\(([^;]*)\)[^;)]*;")
ROW = re.compile(r"EXPORTED\((\w+), (\S+), (?:\w+, ){3}(.*)\)|RESOLVED\((\w+), (?:\w+, ){3}(.*)\)")

# The arguments of provisional extensions change from one release to the next.
PROVISIONAL = re.compile(r"(Command(?!Queue)|SVM)\w*KHR$")
NULL_IS_FAILURE = re.compile(r"^clSVMAlloc")


def parameters(text: str) -> list[str]:
    without_callbacks = re.sub(r"\([^()]*\)", "", text)
    return [] if text.strip() == "void" else [p.strip() for p in without_callbacks.split(",")]


def signature(name: str, result: str, arguments: list[str]) -> str:
    if re.search(r"\bcl_int\s*$", result):
        status = "RETURNED"
    elif arguments and re.search(r"errcode_ret$", arguments[-1]) and not PROVISIONAL.search(name):
        status = str(len(arguments))
    else:
        status = "POINTER" if NULL_IS_FAILURE.search(name) else "NONE"
    if PROVISIONAL.search(name):
        return f"UNKNOWN, {status}, 0"
    queues = (n for n, text in enumerate(arguments, 1) if re.match(r"cl_command_queue\s+\w", text))
    return f"{len(arguments)}, {status}, {next(queues, 0)}"


def signatures(folder: Path) -> dict[str, str]:
    text = "".join((folder / header).read_text() for header in HEADERS)
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.S)
    return {
        name: signature(name, result, parameters(arguments))
        for result, name, arguments in PROTOTYPE.findall(text)
    }


def exported_versions(loader: str) -> dict[str, str]:
    symbols = subprocess.run(["nm", "-D", loader], check=True, capture_output=True, text=True)
    return dict(re.findall(r" T (cl\w+)@@(\S+)", symbols.stdout))


def main(headers: str, loader: str) -> None:
    other_lines: list[str] = []
    rows: dict[str, str] = {}
    meanings: dict[str, str] = {}
    versions: dict[str, str] = {}
    for line in TABLE.read_text().splitlines():
        row = ROW.fullmatch(line)
        if not row:
            other_lines.append(line)
            continue
        name = row[1] or row[4]
        rows[name], meanings[name] = line, row[3] or row[5]
        if row[2]:
            versions[name] = row[2]

    versions.update(exported_versions(loader))
    for name, columns in signatures(Path(headers)).items():
        start = f"EXPORTED({name}, {versions[name]}" if name in versions else f"RESOLVED({name}"
        rows[name] = f"{start}, {columns}, {meanings.get(name, 'OTHER')})"

    at = other_lines.index("#undef RUNTIME")
    print("\n".join(other_lines[:at] + [rows[name] for name in sorted(rows)] + other_lines[at:]))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
