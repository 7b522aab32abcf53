#!/usr/bin/env python3
"""Prints a runtime's table of error names, brought up to date with its headers.

Usage: derive.py RUNTIME INCLUDE_FOLDER

Codes that the headers lack are kept, as is the name of a code that the table already has.
"""

import re
import sys
from pathlib import Path

CODE = r"\(?(-?\d+|0x[0-9a-fA-F]+)\b"

# For each runtime: its headers, and a pattern that gives a name and its code.
SOURCES = {
    "opencl": (
        ["CL/cl.h", "CL/cl_ext.h"],
        r"#define\s+(CL_(?!BUILD_(?:NONE|ERROR|IN_))\w+)\s+(-\d+)",
    ),
    "cuda": (["driver_types.h"], rf"^\s*(cudaError\w+)\s*=\s*{CODE}"),
    "cuda_driver": (["cuda.h"], rf"^\s*(CUDA_ERROR_\w+)\s*=\s*{CODE}"),
    "hip": (["hip/hip_runtime_api.h"], rf"^\s*(hipError\w+)\s*=\s*{CODE}"),
    "level_zero": (["level_zero/ze_api.h"], rf"^\s*(ZE_RESULT_\w+)\s*=\s*{CODE}"),
    "cm": (["igfxcmrt/cm_rt.h"], r"^\s*(CM_\w+)\s*=\s*(-\d+)"),
    "nccl": (["nccl.h"], rf"\b(nccl\w*(?:Error|Invalid)\w*)\s*=\s*{CODE}"),
    "hccl": (["hccl/hccl_types.h"], rf"^\s*(HCCL_E_\w+)\s*=\s*{CODE}"),
    "ascend": (
        ["acl/acl_base.h", "acl/error_codes/rt_error_codes.h"],
        rf"(?:#define|const \w+)\s+(ACL_ERROR_\w+)[\s=]+{CODE}",
    ),
}


def declared(runtime: str, folder: str) -> list[tuple[int, str]]:
    """Every (code, name) in the headers."""
    headers, pattern = SOURCES[runtime]
    text = "".join((Path(folder) / header).read_text(errors="replace") for header in headers)
    pairs = [(int(code, 0), name) for name, code in re.findall(pattern, text, re.MULTILINE)]
    return [(code, name) for code, name in pairs if code]


def main(runtime: str, folder: str) -> None:
    table = Path(__file__).with_name(f"{runtime}.def")
    rows = re.findall(r"ERROR\(\w+, (\S+), (\w+)\)", table.read_text()) if table.exists() else []
    names = {int(code): name for code, name in rows}
    for code, name in declared(runtime, folder):
        names.setdefault(code, name)
    for code in sorted(names, key=abs):
        print(f"ERROR({runtime}, {code}, {names[code]})")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SOURCES:
        sys.exit(__doc__)
    main(*sys.argv[1:])
