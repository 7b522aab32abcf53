#!/usr/bin/env python3
"""Prints functions.def brought up to date with nccl.h. Rows that only RCCL has are kept.

Usage: derive_rows.py /usr/local/cuda/include
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from derive import Prototype, Row, prototypes, updated  # noqa: E402


def row(name: str, prototype: Prototype) -> Row:
    status = "RETURNED" if prototype.result == "ncclResult_t" else "NONE"
    words = "UNKNOWN" if prototype.position("ncclUniqueId") else prototype.words()
    return Row("FUNCTION", name, words, status, prototype.position("cudaStream_t"))


def main(headers: str) -> None:
    declared = prototypes("#include <nccl.h>", [f"-I{headers}"])
    rows = [row(name, declared[name]) for name in declared if name.startswith("nccl")]
    print(updated(Path(__file__).with_name("functions.def"), rows))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
