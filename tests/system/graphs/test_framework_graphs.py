"""The graphs of real PyTorch, JAX and llama.cpp on the simulated GPU, against its own log."""

from collections import Counter

import pytest

import frameworks
import scores
from cupti import check_traced_loop
from harness import ROOT, host_source, read_csv
from simulated import COMPLAINT
from simulated_gpu import UNCUT, assert_spans_are_the_log, kernels_in_log

pytestmark = [pytest.mark.full, pytest.mark.native]

GPU = ROOT / "tests/gpu"
LOOPS = {
    "small_model_fixed": "pytorch",
    "compiled_model_fixed": "pytorch",
    "slow_scheduler": "pytorch",
    "llama_fixed": "llama_cpp",
    "jax_logged_loss": "jax",
}


def record(tap, framework, words, *options):
    python, variables = getattr(frameworks, framework)("loaded")
    env = {**variables, "SIMULATED_GPU_LOG": tap.folder / "log.csv"}
    run = ["run", "-o", "out", *options, "--", python, "-B", *words]
    result = tap.acceltap(*run, env=env, timeout=600)
    assert result.returncode == 0 and COMPLAINT not in result.stderr, result.stderr
    return read_csv(tap.folder / "log.csv")


def view(tap, by):
    return scores.view(tap.command, tap.folder / "out", by)


@pytest.mark.parametrize("options", [[], ["--device-time"]], ids=["plain", "timed"])
@pytest.mark.parametrize("name", LOOPS)
def test_the_kernel_table_is_the_log(tap, name, options):
    log = record(tap, LOOPS[name], [GPU / "twin_loop.py", name, "medium", "--steps", 20], *options)
    in_graphs = sum(row["graph_launch"] != "0" for row in log)
    assert in_graphs > 100 or LOOPS[name] == "jax"
    table = Counter({row["name"][:UNCUT]: row["calls"] for row in view(tap, "kernel")})
    assert table == kernels_in_log(log)
    if options:
        assert_spans_are_the_log(max(tap.traces(), key=lambda trace: trace.profile["calls"]), log)
    if LOOPS[name] == "pytorch":
        replayed = [row for row in view(tap, "caller") if row["function"].endswith("(replayed)")]
        assert sum(row["calls"] for row in replayed) == in_graphs
        assert all(row["line"] and row["file"].startswith(str(GPU)) for row in replayed)


def test_each_kernel_of_a_graph_has_the_line_and_the_operator_that_captured_it(tap):
    program = host_source("torch_profiled.py")
    log = record(tap, "pytorch", [program], "--device-time", "--level", "stacks")
    lines = [line.strip() for line in program.read_text().splitlines()]
    rows = [row for row in view(tap, "caller") if row["function"].endswith("(replayed)")]
    assert [row["calls"] for row in rows] == [5] * 6
    ours = {lines[row["line"] - 1]: row["device_ns"] for row in rows}
    ran = [int(r["end_ns"]) - int(r["start_ns"]) for r in log if r["graph_launch"] == "1"]
    starts = ["inputs.copy_", "assert ctypes", "hidden = inputs @", "hidden = hidden.relu"]
    for start, ns in zip([*starts, "hidden = hidden +", "outputs.copy_"], ran, strict=True):
        (found,) = (time for line, time in ours.items() if line.startswith(start))
        assert found == pytest.approx(5 * ns, abs=10)
    operators = {row["name"]: row for row in view(tap, "operator")}
    assert operators["aten::relu"]["calls"] == 3 + 5
    assert operators["aten::relu"]["device_ns"] == pytest.approx(8 * ran[3], abs=16)


@pytest.mark.parametrize("name", ["training", "graph", "compiled"])
def test_torch_s_profiler_takes_over_and_agrees_on_counts_and_times(tap, name):
    python, variables = frameworks.pytorch("loaded")
    ratio = check_traced_loop(tap.command, tap.folder, python, name, **variables)
    assert ratio == pytest.approx(1, abs=0.003)
