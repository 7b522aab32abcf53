"""What the reports must say of graphs.c, recorded at the level of stacks."""

import re
from collections import Counter
from pathlib import Path

from cupti import expect_same
from device import expect

SOURCE = Path(__file__).with_name("graphs.c")
CONDITIONAL = "(a conditional node, whose work is not known)"
KERNELS = Counter(captured=30, built=30, cloned=20, stale=30, updated=20, disabled=20, changed=20)
KERNELS.update(parent=20, child=10, adopted=10, before=10, kept=10)
COPIES = Counter({"d2d": 1280, "d2h": 320, "h2d": 160 + 5000, None: 640 + 320})
LONG_NS = 100_000


def lines_that_add():
    """For each, how often its node runs, and what else it says."""
    found = (re.search(r"/\* (\d+) ?(\w*) \*/$", line) for line in SOURCE.read_text().splitlines())
    return {number: (int(each[1]), each[2]) for number, each in enumerate(found, 1) if each}


def check_contents(view):
    """`view` gives the rows of a report."""
    kernels = Counter({row["name"]: row["calls"] for row in view("kernel")})
    expect_same("kernels", +kernels, KERNELS + Counter({CONDITIONAL: 10}), "the program")
    copies = Counter()
    for row in view("copy"):
        copies[row["direction"]] += row["bytes"]
    expect("bytes by direction", copies, COPIES)
    replayed = [row for row in view("caller") if row["function"].endswith("(replayed)")]
    runs = {row["line"]: row["calls"] for row in replayed if row["calls"]}
    expect("runs by line", runs, {line: count for line, (count, _) in lines_that_add().items()})


def check_times(view):
    """Only CUPTI knows what a conditional node ran."""
    timed = Counter({row["name"]: row["timed"] for row in view("kernel")})
    expect_same("timed kernels", +timed, KERNELS + Counter(inside=10), "the program")
    expect("copies without a time", [r for r in view("copy") if r["calls"] != r["timed"]], [])
    lengths = {}
    for row in view("caller"):
        if row["function"].endswith("(replayed)") and row["calls"]:
            ns = row["device_ns"]
            lengths[row["line"]] = "untimed" if not ns else "long" * (ns > row["calls"] * LONG_NS)
    expect("lengths by line", lengths, {line: word for line, (_, word) in lines_that_add().items()})
