#!/usr/bin/env python3
"""Prints functions.def brought up to date with releases of the CUDA runtime.

Usage: derive_rows.py INCLUDE LIBRARY [INCLUDE LIBRARY]...

Give the newest release of each major version from 11 on, oldest first. The headers of 12 may stand
in for those of 11.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from derive import Prototype, Row, exports, prototypes, updated  # noqa: E402

# What the compiler's generated code calls is in no header that C can include.
SOURCE = """
#include <cuda_runtime_api.h>
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
cudaError_t __cudaGetKernel(void **, const void *);
cudaError_t __cudaLaunchKernel(void *, dim3, dim3, void **, size_t, cudaStream_t);
void __cudaUnregisterFatBinary(void **);
void __cudaRegisterFunction(void **, const char *, char *, const char *, int, uint3 *, uint3 *,
                            dim3 *, dim3 *, int *);
"""

PER_THREAD = re.compile(r"_pt(ds|sz)$")
FORM = re.compile(r"(_v\d)?(_pt(ds|sz))?$")

# Where the headers of 12 would give the wrong number.
WORDS_IN_11 = {"cudaGetDriverEntryPoint": 3, "cudaGraphExecUpdate": 4, "cudaGraphInstantiate": 5}


def with_small_structures(prototype: Prototype) -> Prototype:
    """A cudaMemLocation is passed like an integer."""
    parameters = [
        replace(parameter, underlying="long") if parameter.type == "struct cudaMemLocation"
        else parameter
        for parameter in prototype.parameters
    ]
    return Prototype(prototype.result, parameters)


def row(name: str, major: str, declared: dict[str, Prototype]) -> Row:
    """The row without its macro."""
    base, label = PER_THREAD.sub("", name), FORM.sub("", name, count=1)
    members = f', .label = "{label}"' if label != name else ""
    members += ", .is_per_thread = true" if base != name else ""
    # A header that renames a function to its second form has only added arguments at the end.
    prototype = declared.get(base) or declared.get(f"{base}_v2")
    if not prototype:
        return Row("", name, "UNKNOWN", "RETURNED", members=members)
    prototype = with_small_structures(prototype)
    words = "UNKNOWN" if prototype.result.startswith("struct") else prototype.words()
    stream = 0 if words == "UNKNOWN" else prototype.position("cudaStream_t")
    if major == "11":
        words = str(WORDS_IN_11.get(base, words))
    status = "RETURNED" if prototype.result == "cudaError_t" else "NONE"
    return Row("", name, words, status, stream, members=members)


def main(arguments: list[str]) -> None:
    majors: dict[Row, list[str]] = {}
    for headers, library in zip(arguments[::2], arguments[1::2]):
        declared = prototypes(SOURCE, [f"-I{headers}"])
        for name, version in exports(library).items():
            if name.startswith("cuda") or PER_THREAD.sub("", name) in declared:
                major = str(version).split(".")[2]
                majors.setdefault(row(name, major, declared), []).append(major)
    rows = [replace(row, macro="_".join(["IN", *found])) for row, found in majors.items()]
    print(updated(Path(__file__).with_name("functions.def"), rows))


if __name__ == "__main__":
    if len(sys.argv) < 3 or len(sys.argv) % 2 == 0:
        sys.exit(__doc__)
    main(sys.argv[1:])
