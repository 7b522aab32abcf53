#!/usr/bin/env python3
"""Prints functions.def brought up to date with Level Zero's headers and loader, or tables.def.

Usage: derive_rows.py /usr/include/level_zero /usr/lib/x86_64-linux-gnu/libze_loader.so.1
       derive_rows.py --tables LOADER_SOURCE_FOLDER
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from derive import Prototype, Row, exports, prototypes, updated  # noqa: E402

TABLE = Path(__file__).with_name("functions.def")
CORE = re.compile(r"ze(?!Loader)[A-Z]")
GETTER = re.compile(r"zeGet\w+ProcAddrTable")

# Their answers, both true and false, are codes other than success.
QUESTIONS = {"zeCommandListIsGraphCaptureEnabledExt", "zeGraphIsEmptyExt"}


def row(name: str, prototype: Prototype) -> Row:
    # These two structures are passed just as a dim3 is.
    parameters = [
        replace(p, type="dim3") if re.fullmatch(r"const ze_group_(count|size)_t", p.type) else p
        for p in prototype.parameters
    ]
    prototype = Prototype(prototype.result, parameters)
    status = "RETURNED" if prototype.result == "ze_result_t" else "POINTER"
    stream = prototype.position("ze_(command_list|command_queue|fence)_handle_t")
    place = stream or prototype.position("ze_device_handle_t")
    macro = "APPEND" if stream and "Append" in name else "FUNCTION"
    return Row(macro, name, prototype.words(), "NONE" if name in QUESTIONS else status, place)


def functions(headers: str, loader: str) -> str:
    declared = prototypes("#include <ze_api.h>", [f"-I{headers}"])
    rows = [row(name, declared[name]) for name in declared if CORE.match(name)]
    known = set(re.findall(r"^\w+\((\w+),", TABLE.read_text(), re.M)) | set(declared)
    for name in filter(CORE.match, exports(loader)):
        if GETTER.fullmatch(name):
            rows.append(Row("GETTER", name, "2", "RETURNED"))
        elif name not in known:
            rows.append(Row("FUNCTION", name, "UNKNOWN", "RETURNED"))
    return updated(TABLE, rows)


def tables(source: Path) -> str:
    """Only the loader's code says which version brought a field."""
    header = (source / "include/ze_ddi.h").read_text()
    code = (source / "source/loader/ze_ldrddi.cpp").read_text()
    layouts = dict(re.findall(r"struct _(ze_\w+_dditable_t)\s*\{(.*?)\}", header, re.S))
    getter = r"^zeGet(\w+)ProcAddrTable\(\s+ze_api_version_t.*?\n\s+(\w+)\*(.*?)^}"
    lines = [
        "/* The address tables' fields in order, each with the 1.x that brought it. "
        "derive_rows.py prints this. */"
    ]
    for table, layout, body in re.findall(getter, code, re.S | re.M):
        filled = re.findall(r">= ZE_API_VERSION_1_(\d+)\) \{\s+pDdiTable->(\w+)", body)
        minors = {field: minor for minor, field in filled}
        for name, field in re.findall(r"ze_pfn(\w+)_t\s+(\w+);", layouts[layout]):
            lines.append(f"FIELD({table}, ze{name}, {minors[field]})")
    return "\n".join(lines)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    first, second = sys.argv[1:]
    print(tables(Path(second)) if first == "--tables" else functions(first, second))
