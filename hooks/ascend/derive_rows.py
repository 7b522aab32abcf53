#!/usr/bin/env python3
"""Prints functions.def brought up to date with CANN's headers. Rows that they lack are kept.

Usage: derive_rows.py /usr/local/Ascend/ascend-toolkit/latest/include
"""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from derive import Prototype, Row, prototypes, updated  # noqa: E402

SOURCE = """
#include <stdbool.h>
#include <acl/acl.h>
#include <acl/acl_op_compiler.h>
#include <acl/acl_prof.h>
#include <hccl/hccl_types.h>
#define HcclConfigValue int
"""

COVERED = re.compile(
    r"aclrt|aclmdl|aclop|Hccl|acl(Init|Finalize|CreateTensorDesc)$"
    r"|aclprof(Start|Stop|(Create|Destroy)Config|Model.*|GetStepTimestamp)$"
    r"|aclprof(DestroyStamp|SetStampTraceMessage|Push|Pop|Mark|MarkEx|RangeStart|RangeStop)$"
)


def row(name: str, prototype: Prototype) -> Row:
    status = "RETURNED" if prototype.result in ("aclError", "HcclResult") else "NONE"
    return Row("FUNCTION", name, prototype.words(), status, prototype.position("aclrtStream"))


def main(headers: str) -> None:
    # hccl.h compiles only as C++, so its declarations are lifted out. Its one union is of an int.
    hccl = Path(headers, "hccl/hccl.h").read_text(errors="replace")
    source = SOURCE + "\n".join(re.findall(r"^extern \w[^;{]*;", hccl, flags=re.M))
    declared = prototypes(source, [f"-I{headers}"])
    rows = [row(name, declared[name]) for name in declared if COVERED.match(name)]
    print(updated(Path(__file__).with_name("functions.def"), rows))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
