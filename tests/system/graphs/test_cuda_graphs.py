"""What CUDA's graphs contain, on the simulated GPU, against that GPU's own log."""

import functools
from collections import Counter

import pytest

import graphs
import idle_gpu
import scores
import simulated_gpu
from harness import read_csv
from simulated_gpu import assert_spans_are_the_log, kernels_in_log
from timelines import read_chrome

pytestmark = pytest.mark.native


@pytest.fixture
def record(tap, toolchain):
    def record(*options, **variables):
        env = simulated_gpu.environment(toolchain, "beside") | {"SIMULATED_GPU_LOG": "log.csv"}
        program = simulated_gpu.host(toolchain, graphs.SOURCE, "-O0")
        result = tap.acceltap("run", "-o", "out", *options, "--", program, env=env | variables)
        assert result.returncode == 0, result.stderr
        return functools.partial(scores.view, tap.command, tap.folder / "out")

    return record


def test_by_default_the_kernels_are_those_that_ran_but_for_a_conditional_node_s(tap, record):
    counted = Counter({row["name"]: row["calls"] for row in record()("kernel")})
    ran = kernels_in_log(read_csv(tap.folder / "log.csv"))
    assert (counted - ran, ran - counted) == ({graphs.CONDITIONAL: 10}, {"inside": 10})


@pytest.mark.parametrize("options", [[], ["--categories", "launch"], ["--exclude", "cuLaunch*"]])
def test_each_node_counts_under_the_line_that_added_it(record, options):
    graphs.check_contents(record("--level", "stacks", *options))


def test_with_cupti_each_node_has_its_time_under_that_line(tap, record):
    view = record("--level", "stacks", "--device-time")
    graphs.check_contents(view)
    graphs.check_times(view)
    assert_spans_are_the_log(tap.trace(), read_csv(tap.folder / "log.csv"))

    exported = tap.acceltap("export", "--format", "chrome", "out").stdout
    work = [each for each in read_chrome(exported.encode()).executions if "id" in each.args]
    lines = Counter(each.args.get("line") for each in work)
    wanted = {n: runs for n, (runs, word) in graphs.lines_that_add().items() if word != "untimed"}
    assert lines == {None: 20} | {f"{graphs.SOURCE}:{n}": runs for n, runs in wanted.items()}


def test_with_events_a_graph_is_timed_as_a_whole_beside_its_kernels(tap, record):
    rows = record(ACCELTAP_DEVICE_TIME="events")("kernel")
    rows = {row["name"]: (row["calls"], row["timed"]) for row in rows}
    assert (rows["graph#1"], rows["captured"]) == ((10, 10), (30, 0))
    assert "timed as a whole" in tap.acceltap("report", "--by", "kernel", "out").stdout


def test_a_window_has_the_contents_of_its_own_launches(tap, record):
    record()
    launches = [call for call in tap.trace().calls if call["function"] == "cuGraphLaunch"]
    window = ["--from", f"{launches[2]['start_ns']}ns", "--to", f"{launches[5]['end_ns']}ns"]
    table = tap.acceltap("report", "--by", "kernel", "--format", "csv", *window, "out").stdout
    assert [line.split(",")[:2] for line in table.splitlines()[1:]] == [["kept", "4"]]


def test_a_graph_that_the_driver_cannot_list_stays_one_launch_and_is_said_to(tap, toolchain):
    program = idle_gpu.loop(toolchain, "-DcuGraphGetNodes=hidden")
    assert tap.preloaded(program, "nodes", 1500, 1).returncode == 0
    assert [(r["name"], r["calls"]) for r in scores.view(tap.command, tap.folder, "kernel")] == [
        ("graph#1", 3)
    ]
    assert "is not known" in tap.acceltap("report", "--by", "kernel", ".").stdout


def test_budgets_and_step_marks_say_that_they_do_not_see_into_graphs(tap, record):
    record()
    refused = tap.acceltap("check", "out", "--max", "memcpy.bytes=0")
    assert refused.returncode == 2 and "graphs or command lists" in refused.stderr
    assert tap.acceltap("check", "out", "--max", "memcpy.calls=0").returncode == 0
    assert "only inside a graph" in tap.acceltap("report", "out", "--step-mark", "built").stderr
