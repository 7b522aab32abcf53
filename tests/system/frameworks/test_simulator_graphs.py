"""What the simulated GPU runs of graphs that are built and changed in each way."""

from itertools import groupby

import pytest

import simulated_gpu
from harness import read_csv


def describe(row):
    microseconds = (int(row["end_ns"]) - int(row["start_ns"])) // 1000
    return microseconds if row["kind"] == "kernel" else f"{row['kind']} {row['bytes']}"


@pytest.mark.parametrize(
    "case, launches",
    [
        ("captured", [["fill 16", "copy 32"]]),
        ("changed", [[1, 4], [1, 5], [1], [1, 2, 3]]),
        ("updated", [[1], [2]]),
        ("nested", [[1, 2], [1, 3], [1, 2, 4]]),
        ("conditional", [[1, 3]]),
    ],
)
def test_each_launch_runs_what_the_graph_holds_then(tap, toolchain, case, launches):
    program, log = simulated_gpu.host(toolchain, "simulator_graphs.c"), tap.folder / "log.csv"
    result = tap.bare(program, case, env={"SIMULATED_GPU_LOG": log})
    assert (result.returncode, result.stderr) == (0, "")
    found = groupby(read_csv(log), lambda row: row["graph_launch"])
    assert [list(map(describe, rows)) for _, rows in found] == launches
