"""Backups, renames and reports do not disturb a run, and are not disturbed by its end."""

import fcntl
import functools
import json
import os
import shutil
import struct
import subprocess
import sys

import pytest

import sampling
import test_getters
from harness import TIMEOUT
from ledger import (
    FUNCTION,
    SCENE_CALLS,
    await_host,
    check_trace,
    read_ledger,
    recover,
    resume_host,
    running,
)
from node import node_for

native = pytest.mark.native
machine = sampling.machine


@pytest.fixture
def host(toolchain):
    return toolchain.host("cluster_job.c")


@pytest.fixture(params=["local", pytest.param("network", marks=native)])
def place(request, tap):
    """Has a folder `net`, whose traces have their live files inside them or in /dev/shm."""
    if request.param == "local":
        (tap.folder / "net").mkdir()
        yield tap
    else:
        with node_for(tap) as node:
            yield node


def back_up(tap):
    subprocess.run(["cp", "-al", "out", "backup"], cwd=tap.folder, check=True)


@pytest.mark.parametrize("ending", [[], ["kill"]], ids=["exit", "recover"])
@pytest.mark.parametrize("bound", [{}, {"ACCELTAP_MAX_SIZE": "64M", "ACCELTAP_KEEP": "last"}])
def test_a_backup_by_hard_links_costs_nothing(tap, host, bound, ending):
    steps = ["calls=7000", "wait", "names=2000", "calls=20000", "thread=10", *ending]
    with running(tap, host, *steps, env={"ACCELTAP_OUTPUT": "out", **bound}) as process:
        await_host(process)
        back_up(tap)
        for verb in ("stop", "start"):
            assert tap.acceltap(verb, "out").returncode == 0
        assert resume_host(process).stderr == ""
    assert recover(tap, "out").stderr == ""
    check_trace(tap.trace("out"), read_ledger(tap.folder))


def test_a_link_planted_in_the_place_of_a_live_file_is_not_written(tap, host):
    victim = tap.folder / "victim"
    victim.write_text("precious")
    with running(tap, host, "wait", "names=2000") as process:
        await_host(process)
        control = tap.trace().path / "live/control"
        control.unlink()
        os.link(victim, control)
        assert "cannot keep live files" in resume_host(process).stderr
    assert victim.read_text() == "precious"


def test_a_link_planted_to_another_trace_is_not_written(tap, host):
    tap.preloaded(host, env={"ACCELTAP_OUTPUT": "other"})
    victim = tap.trace("other").path / "trace.msgpack"
    before = victim.read_bytes()
    with running(tap, host, "wait", "calls=20000", env={"ACCELTAP_OUTPUT": "out"}) as process:
        await_host(process)
        own = tap.trace("out").path / "trace.msgpack"
        own.unlink()
        os.link(victim, own)
        assert "cannot add" in resume_host(process).stderr
    assert victim.read_bytes() == before


@native
def test_samples_go_on_in_a_file_that_has_a_second_name(machine):
    bus = "0000:3b:00.0"
    machine.add_nvidia(0, bus, clock=1980)
    with machine.running(machine.host, "nameless", "later", bus) as process:
        (trace,) = sampling.wait_for(machine.tap.traces)
        (trace.path / "samples.csv").write_text("time_ns,device,die,metric,value,api\n")
        os.link(trace.path / "samples.csv", machine.tap.folder / "backup.csv")
        print(file=process.stdin, flush=True)
        sampling.wait_for(lambda: machine.trace_with("1980"))


def start_in_work_folder(place, *words, **options):
    (place.folder / "net/project/work").mkdir(parents=True)
    (place.folder / "net/archive").mkdir()
    return running(place, *words, cwd=place.folder / "net/project/work", **options)


def assert_one_whole_trace(place):
    (ledger,) = place.folder.glob("net/**/ledger")
    check_trace(place.trace("net"), read_ledger(ledger.parent))
    assert "live" not in place.trace("net").files


@pytest.mark.parametrize(
    "old, new, steps",
    [
        ("project/work", "project/renamed", []),
        ("project", "archive/project", []),
        ("project", "renamed", ["leave"]),
        ("project/work/out", "project/work/renamed", ["leave"]),
        ("project/work/out/*", "project/work/out/renamed", []),
    ],
)
def test_a_renamed_folder_costs_nothing(place, host, old, new, steps):
    steps = [*steps, "calls=7000", "wait", "names=2000", "calls=20000", "thread=10"]
    with start_in_work_folder(place, host, *steps, env={"ACCELTAP_OUTPUT": "out"}) as process:
        await_host(process)
        (folder,) = (place.folder / "net").glob(old)
        folder.rename(place.folder / "net" / new)
        assert resume_host(process).stderr == ""
    assert not folder.exists()
    assert_one_whole_trace(place)


@native
@pytest.mark.parametrize("way", ["preload", "run"])
def test_a_folder_that_is_renamed_before_the_first_call_is_not_made_again(tap, toolchain, way):
    script = 'import ctypes, os, sys; os.rename("../work", "../renamed"); '
    script += "ctypes.CDLL(sys.argv[1]).clFlush(None)"
    words = [tap.command, "run"] * (way == "run") + [sys.executable, "-c", script, toolchain.mock()]
    (tap.folder / "work").mkdir()
    result = tap.preloaded(*words, cwd=tap.folder / "work", preload=way == "preload")
    assert os.listdir(tap.folder) == ["renamed"], result.stderr
    assert tap.trace().counts == {"clFlush": 1}


@native
def test_run_counts_a_process_that_starts_after_a_rename(tap, host):
    (tap.folder / "work").mkdir()
    script = '"$0" calls=10; mv ../work ../renamed; "$0" calls=20 kill'
    said = tap.acceltap("run", "sh", "-c", script, host, cwd=tap.folder / "work").stderr
    assert f" {30 + 2 * SCENE_CALLS} calls" in said
    assert sorted(trace.counts[FUNCTION] for trace in tap.traces()) == [10, 20]


@native
def test_a_trace_with_its_live_files_is_followed_anywhere(tap, host):
    with start_in_work_folder(tap, host, "leave", "wait", "calls=20000") as process:
        await_host(process)
        tap.trace().path.rename(tap.folder / "net/archive/renamed")
        assert resume_host(process).stderr == ""
    assert_one_whole_trace(tap)


@native
@pytest.mark.parametrize("ending", [[], ["kill"]], ids=["exit", "kill"])
@pytest.mark.parametrize("old", ["project", "project/work/out/*"])
def test_run_finishes_and_sums_up_a_renamed_trace(place, host, old, ending):
    words = [place.command, "run", "-o", "out", host, "wait", "calls=20000", *ending]
    with start_in_work_folder(place, *words, preload=False) as process:
        await_host(process)
        (folder,) = (place.folder / "net").glob(old)
        folder.rename(folder.with_name("renamed"))
        said = resume_host(process).stderr
    assert "20,005 calls" in said and "leaving out" not in said and "warning" not in said
    assert_one_whole_trace(place)


@pytest.fixture
def overtaken(tap, toolchain):
    """Runs a command that is held up at its `turn`th opening of a file, while `meanwhile` runs."""
    gate = toolchain.library("hold_open.c")

    def run(turn, meanwhile, *words):
        env = {"LD_PRELOAD": gate, "HOLD_AT": turn, "ASAN_OPTIONS": "verify_asan_link_order=0"}
        with running(tap, tap.command, *words, env=env, preload=False) as command:
            first = command.stdout.readline()
            meanwhile()
            if first != "held\n":
                return None
            return resume_host(command)

    return run


@native
@pytest.mark.parametrize("ending", [[], ["kill"]], ids=["exit", "recover"])
def test_a_report_is_right_wherever_the_end_overtakes_it(tap, host, overtaken, ending):
    for turn in range(1, 1000):
        with running(tap, host, "calls=7000", "wait", *ending) as process:
            await_host(process)
            if ending:
                resume_host(process)
            end = (lambda: recover(tap)) if ending else (lambda: resume_host(process))
            result = overtaken(turn, end, "report", ".", "--format", "json")
        if not result:
            break
        assert (result.returncode, result.stderr) == (0, ""), turn
        (found,) = json.loads(result.stdout)["processes"]
        assert (found["calls"], found["dropped"]) == (7000 + SCENE_CALLS, 0), turn
        assert tap.trace().counts[FUNCTION] == 7000
        shutil.rmtree(tap.trace().path)
    assert turn > 10


@native
def test_a_report_that_sees_the_end_has_the_getters_counted_until_then(tap, toolchain, overtaken):
    host = test_getters.build_host(toolchain)
    for turn in range(1, 1000):
        with running(tap, host, "wait", 1000) as process:
            await_host(process)
            end = functools.partial(process.communicate, "\n\n", timeout=TIMEOUT)
            result = overtaken(turn, end, "report", ".", "--format", "json")
        if not result:
            break
        (found,) = json.loads(result.stdout)["processes"]
        assert found == tap.trace().profile or not found["clean_exit"], turn
        shutil.rmtree(tap.trace().path)
    assert turn > 10


def test_a_trace_that_is_being_recovered_is_not_taken_for_running(tap, host):
    tap.preloaded(host, "calls=10", "kill")
    before = tap.acceltap("report", ".", "--format", "json").stdout
    with open(tap.trace().path / "live/control", "r+b") as control:
        claim = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 0, 1, 0)
        fcntl.fcntl(control, fcntl.F_OFD_SETLK, claim)
        assert tap.acceltap("report", ".", "--format", "json").stdout == before
        tap.acceltap("recover", ".")
        assert "totals.csv" not in tap.trace().files
