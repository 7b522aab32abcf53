#!/usr/bin/env python3
"""Prints functions.def brought up to date with the OpenCL headers and an ICD loader.

Usage: derive_rows.py /usr/include/CL /usr/lib/x86_64-linux-gnu/libOpenCL.so.1
"""

import re
import sys
from pathlib import Path
from typing import Optional

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from derive import Prototype, Row, exports, prototypes, updated  # noqa: E402

SOURCE = """
#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>
"""

# The arguments of provisional extensions change from one release to the next.
PROVISIONAL = re.compile(r"(Command(?!Queue)|SVM)\w*KHR$")


def row(name: str, prototype: Prototype, version: Optional[str]) -> Row:
    macro = "VERSIONED" if version else "FUNCTION"
    is_final = not PROVISIONAL.search(name)
    if prototype.result == "cl_int":
        status = "RETURNED"
    elif is_final and prototype.parameters and prototype.parameters[-1].name == "errcode_ret":
        status = prototype.words()
    else:
        status = "POINTER" if name.startswith("clSVMAlloc") else "NONE"
    if not is_final:
        return Row(macro, name, "UNKNOWN", status, version=version)
    queue = prototype.position("cl_command_queue")
    return Row(macro, name, prototype.words(), status, queue, version)


def main(headers: str, loader: str) -> None:
    versions = exports(loader)
    declared = prototypes(SOURCE, [f"-I{Path(headers).parent}", "-DCL_TARGET_OPENCL_VERSION=300"])
    names = [name for name in declared if re.match("cl[A-Z]", name)]
    rows = [row(name, declared[name], versions.get(name)) for name in names]
    print(updated(Path(__file__).with_name("functions.def"), rows))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
