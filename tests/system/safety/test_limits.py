"""acceltap takes about the address space that it uses, and stays honest when there is no more."""

import csv
import io
import json
import re
import resource
import shutil

import pytest

pytestmark = pytest.mark.native

KIB = 1024
MIB = 1024 * KIB
CALLS = 40000


@pytest.fixture
def host(toolchain):
    return toolchain.host("tight.c")


def limited(size):
    """Options for a process under `ulimit -v`, and with a cluster's `ulimit -s`."""

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (size, size))
        hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
        stack = 1024 * MIB if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_STACK, (stack, hard))

    return {"preexec_fn": limit}


def added_space(tap, host, threads, level):
    options = {"ACCELTAP_LEVEL": level, "ACCELTAP_CSV": "off", "ACCELTAP_OUTPUT": threads}
    with_us = int(tap.preloaded(host, "threads", threads, env=options).stdout)
    assert tap.trace(str(threads)).counts["clFlush"] == threads * (CALLS + 1)
    return (with_us - int(tap.bare(host, "threads", threads).stdout)) * KIB


def range_counts(tap):
    table = tap.acceltap("report", "--by", "range", "--format", "csv", ".").stdout
    return [int(row["count"]) for row in csv.DictReader(io.StringIO(table))]


def launched(tap):
    return [row["kernel"] for row in tap.trace().calls if row["category"] == "launch"]


@pytest.mark.parametrize("level, most", [("totals", 6), ("calls", 6), ("stacks", 10)])
def test_a_process_takes_a_few_mib(tap, host, level, most):
    assert added_space(tap, host, 1, level) < most * MIB


def test_a_thread_takes_less_than_a_mib(tap, host):
    few, many = (added_space(tap, host, threads, "totals") for threads in (1, 101))
    assert (many - few) / 100 < 0.8 * MIB


def test_a_program_is_recorded_whole_in_24_mib(tap, host):
    result = tap.preloaded(host, "threads", 4, **limited(24 * MIB))
    assert (result.returncode, result.stderr) == (0, "")
    assert len(tap.trace().calls) == 4 * (CALLS + 1) + 8


def test_small_stacks_survive_when_no_stack_can_be_mapped(tap, host):
    assert tap.preloaded(host, "threads_without_room", 8).returncode == 0
    trace = tap.trace()
    assert trace.counts["clFlush"] == 8 * (CALLS + 1)
    assert trace.profile["dropped"] == 8 * (CALLS + 1) + 8 - len(trace.calls) > 0


def test_too_few_addresses_for_a_trace_are_no_silent_loss(tap, host):
    result = tap.preloaded(host, "no_room_at_all", 0)
    assert result.returncode == 0
    assert result.stderr.count("\n") == 1 and "out of memory" in result.stderr


@pytest.mark.parametrize("ending", [[], ["killed"]])
def test_totals_grow_with_the_names_of_ranges(tap, host, ending):
    tap.preloaded(host, "ranges", 3000, *ending, env={"ACCELTAP_LEVEL": "totals"})
    assert range_counts(tap).count(40) == 3000


def test_totals_grow_in_private_memory_when_their_file_cannot(tap, host):
    result = tap.preloaded(
        host, "ranges_without_descriptors", 3000, env={"ACCELTAP_LEVEL": "totals"}
    )
    assert "a kill would lose" in result.stderr
    assert range_counts(tap).count(40) == 3000


def test_totals_in_private_memory_are_unknown_after_a_kill(tap, host):
    env = {"ACCELTAP_LEVEL": "totals"}
    tap.preloaded(host, "ranges_without_descriptors", 3000, "killed", env=env)
    assert "an unknown number lost" in tap.acceltap("report", ".").stdout


def test_totals_that_cannot_grow_count_what_they_lose(tap, host):
    result = tap.preloaded(host, "ranges_without_room", 3000, env={"ACCELTAP_LEVEL": "totals"})
    assert result.returncode == 0
    unseen = "\n".join(tap.trace().profile["unseen"])
    lost = int(re.search(r"^(\d+) .*annotations for which there was no memory", unseen, re.M)[1])
    assert sum(range_counts(tap)) + lost == 3000 * 40


def test_a_killed_process_says_that_its_totals_could_not_grow(tap, host):
    tap.preloaded(host, "ranges_without_room", 3000, "killed", env={"ACCELTAP_LEVEL": "totals"})
    tap.acceltap("recover", ".")
    assert any("totals of some calls" in line for line in tap.trace().profile["unseen"])


def test_names_that_cannot_grow_say_so_and_the_calls_count(tap, host):
    assert tap.preloaded(host, "names_without_room", 1000).returncode == 0
    assert tap.trace().counts["clEnqueueNDRangeKernel"] == 1001
    assert "some names: there was no memory for them" in tap.trace().profile["unseen"]
    names = launched(tap)[1:]
    assert names[0] == "0" * 200 and names[-1] == ""


@pytest.mark.parametrize("stars", [150, 900])
def test_a_deep_name_is_demangled(tap, host, stars):
    tap.unchanged(host, "deep", stars)
    assert launched(tap)[1] == f"f(int{'*' * stars})"


@pytest.mark.parametrize("scenario, stars", [("deep", 16000), ("deep_without_room", 900)])
def test_a_name_that_is_too_deep_stays_mangled(tap, host, scenario, stars):
    tap.unchanged(host, scenario, stars)
    assert launched(tap)[1].startswith("_Z1fPPP")


@pytest.mark.parametrize("traces", [128, pytest.param(1024, marks=pytest.mark.full)])
def test_every_command_opens_many_traces_in_a_mib_for_each(tap, host, traces):
    def run(*words):
        result = tap.acceltap(*words, **limited((32 + traces) * MIB))
        assert result.returncode == 0, result.stderr
        return result.stdout

    tap.preloaded(host, "processes", traces, env={"ACCELTAP_OUTPUT": "a"})
    assert f" {2 * traces:,} calls" in run("report", "a")
    figures = map(json.loads, run("monitor", "--all", "a").splitlines())
    assert sum(line["count"] for line in figures if line["kind"] == "API") == 2 * traces
    run("recover", "a")
    assert len(run("export", "a").splitlines()) == 1 + 2 * traces
    assert run("export", "--format", "chrome", "a").count("clFlush") >= 2 * traces
    run("export", "-o", "timeline.pftrace", "a")
    assert "clFlush" in run("report", "--format", "html", "a")
    shutil.copytree(tap.folder / "a", tap.folder / "b")
    run("diff", "a", "b")
