"""The sampler writes true rows, and whatever becomes of it the run goes on as it would."""

import os
import re
import resource
import signal
import subprocess
import time

import pytest

import sampling
import test_disk
from harness import Trace
from sampling import PACER, curves, is_gone, samples, wait_for

pytestmark = pytest.mark.native
machine, mount = sampling.machine, test_disk.mount

BUS, OTHER_BUS = "0000:3b:00.0", "0000:5e:00.0"
CLOCK = "nvml/0/clock"


@pytest.fixture(autouse=True)
def gpu(machine):
    machine.add_nvidia(0, BUS, clock=1980)


def test_each_change_gets_one_row_on_the_traces_clock(machine):
    marks = []
    with machine.running("sh", "-c", 'sleep 0.2; exec "$@"', "sh", machine.host, BUS, PACER):
        trace = machine.pace()
        for mhz in (600, 1980):
            before = time.time_ns()
            machine.set({CLOCK: mhz})
            machine.pace()
            marks.append((before, time.time_ns()))
    text = (trace.path / "samples.csv").read_text()
    assert text.startswith("time_ns,device,die,metric,value,api\n") and text.endswith("opencl\n")
    times = [int(row["time_ns"]) for row in samples(trace)]
    assert times == sorted(times) and times[-1] < trace.profile["wall_ns"] + 10**9
    rows = [row for row in samples(trace) if row["device"] == "0"]
    if times[-1] - times[0] < 10**10:
        assert [row["value"] for row in rows] == ["1980", "600", "1980"]
        for row, (before, after) in zip(rows[1:], marks):
            assert before < trace.profile["start_unix_ns"] + int(row["time_ns"]) < after


def test_a_value_that_returns_after_a_gap_gets_a_row(machine):
    with machine.using(BUS):
        for mhz in (1980, None, 1980):
            machine.set({CLOCK: mhz})
            trace = machine.pace()
    assert [row["value"] for row in samples(trace) if row["device"] == "0"][:2] == ["1980"] * 2


@pytest.mark.parametrize("flags", [[], ["--sample-interval=1h"], ["--level", "totals"]])
def test_a_device_is_read_as_soon_as_it_is_used(machine, flags):
    machine.add_nvidia(1, OTHER_BUS, clock=705)
    with machine.running(machine.host, BUS, "later", OTHER_BUS, flags=flags) as process:
        trace = wait_for(lambda: machine.trace_with("1980"))
        assert "nvml/1" not in machine.log
        print(file=process.stdin, flush=True)
        wait_for(lambda: machine.trace_with("705"))
    assert curves(trace) == {"0 - frequency_mhz": [1980], "2 - frequency_mhz": [705]}


def test_processes_share_a_reading_and_keep_their_own_numbers(machine):
    script = f'exec 3<&0; "$0" nameless {BUS} <&3 & "$0" {BUS} {PACER}; wait'
    with machine.running("sh", "-c", script, machine.host):
        wait_for(lambda: len([trace for trace in machine.tap.traces() if curves(trace)]) == 2)
        machine.set({CLOCK: 600})
        machine.pace()
    found = sorted(list(curves(trace).items()) for trace in machine.tap.traces())
    assert found == [[(f"{device} - frequency_mhz", [1980, 600])] for device in (0, 1)]
    assert machine.log.count("init") == 1


def test_a_gpu_is_let_go_when_its_last_process_ends(machine):
    with machine.running("sh", "-c", f'head -1 | "$0" {BUS}; cat', machine.host) as process:
        wait_for(lambda: machine.trace_with("1980"))
        print(file=process.stdin, flush=True)
        wait_for(lambda: machine.log[-1] == "shutdown")


def test_of_two_runs_that_see_one_process_one_samples_it_at_a_time(machine):
    flags = ["--sample-interval", "10ms", "-o", "out", "--run-id", "job"]
    machine.add_nvidia(1, OTHER_BUS, clock=705)
    with machine.running(machine.host, OTHER_BUS, flags=flags) as first:
        wait_for(lambda: machine.trace_with("705"))
        with machine.using(BUS, flags=flags):
            machine.pace()
            first.communicate()
            trace = machine.pace()
    paces = [row["value"] for row in samples(trace) if row["device"] == "1"]
    assert len(set(paces)) >= 6 and len(paces) <= len(set(paces)) + 1
    assert (trace.path / "samples.csv").read_text().count("time_ns") == 1


@pytest.mark.parametrize("value", ["off", " OFF ", "0", "no"])
def test_it_can_be_turned_off(machine, value):
    script = f'sleep 0.3 | "$0" {BUS}'
    with machine.running("sh", "-c", script, machine.host, flags=["--sample-interval", value]):
        pass
    assert "samples.csv" not in machine.tap.trace().files and machine.log == []


def test_without_a_source_there_is_no_file(machine):
    with machine.running("sh", "-c", f'sleep 0.3 | "$0" cpu {OTHER_BUS}', machine.host):
        pass
    assert "samples.csv" not in machine.tap.trace().files


@pytest.mark.parametrize("value", ["9ms", "fast", "-1s"])
def test_a_bad_interval_stops_the_run(tap, value):
    result = tap.acceltap("run", "--sample-interval", value, "echo", "ran")
    assert (result.returncode, result.stdout, os.listdir(tap.folder)) == (2, "", ["machine"])
    assert f"--sample-interval cannot be '{value}'" in result.stderr and "10ms" in result.stderr


@pytest.mark.parametrize("place", ["nvml/init", CLOCK])
@pytest.mark.parametrize("misdeed", ["hang", "crash", "exit"])
def test_a_bad_library_does_not_touch_the_run(machine, place, misdeed):
    machine.set({place: misdeed})
    with machine.using(BUS) as process:
        wait_for(lambda: misdeed in machine.log)
        wait_for(lambda: misdeed == "hang" or is_gone(machine.sampler))
    stdout, stderr = process.output
    assert (process.returncode, stdout, "chatter" in stderr) == (7, "done\n", False)
    assert {"hang": "", "crash": "with signal 6", "exit": "with status 9"}[misdeed] in stderr
    assert machine.tap.trace().profile["clean_exit"]
    wait_for(lambda: is_gone(machine.sampler))


def test_by_default_a_slow_library_is_asked_less_often(machine):
    machine.set({CLOCK: "slow"})
    start = time.monotonic()
    with machine.running(machine.host, BUS, flags=[]):
        wait_for(lambda: machine.log.count("slow") >= 6)
    # After the first three rounds, each waits for ten times the 30 ms that the one before took.
    assert time.monotonic() - start > 3 * 0.3


@pytest.mark.full
def test_a_long_hang_is_reported(machine):
    machine.set({CLOCK: "hang"})
    with machine.using(BUS) as process:
        wait_for(lambda: "hang" in machine.log)
        time.sleep(3.1)
    assert "are missing: the sampler was stuck for " in process.output[1]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_run_and_a_hanging_sampler_and_the_rows_stay(machine, number):
    with machine.using(BUS) as process:
        trace = machine.pace()
        machine.set({CLOCK: "hang"})
        wait_for(lambda: "hang" in machine.log)
        process.send_signal(number)
        assert process.wait() == -number
        wait_for(lambda: is_gone(machine.sampler))
    assert curves(trace) == {"0 - frequency_mhz": [1980]}


def test_signals_that_the_program_survives_do_not_end_the_sampling(machine):
    words = ["sh", "-c", 'trap "" INT TERM USR1; exec "$@"', "sh", machine.host, BUS, PACER]
    with machine.running(*words, start_new_session=True) as process:
        machine.pace()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
            os.killpg(process.pid, number)
            os.kill(machine.sampler, number)
        machine.pace()
    assert process.returncode == 7 and "missing" not in process.output[1]


def test_the_sampler_keeps_none_of_the_runs_descriptors(machine):
    with open(machine.root / "inherited", "w") as file:
        with machine.using(BUS, pass_fds=[file.fileno()]):
            machine.pace()
            folder = f"/proc/{machine.sampler}/fd/"
            links = subprocess.run(["ls", "-l", folder], capture_output=True, text=True).stdout
    assert "samples.csv" in links and "pipe:" not in links and "inherited" not in links


def test_a_nearly_full_disk_is_spared_until_there_is_room(machine, mount):
    disk = mount("tmpfs", 40 << 20)
    flags = ["--sample-interval", "10ms", "-o", disk]
    with machine.running(machine.host, "nameless", "later", BUS, flags=flags) as process:
        trace = Trace(wait_for(lambda: list(disk.glob("*/live/ring.*")))[0].parents[1])
        # The live files grow until the first call has returned.
        wait_for(lambda: re.search(r"Queue +1 +\d", machine.tap.acceltap("report", disk).stdout))
        test_disk.fill(disk, leaving=1 << 20)
        print(file=process.stdin, flush=True)
        wait_for(lambda: machine.log.count("nvml/0") > 3)
        assert not samples(trace)
        (disk / "filler").unlink()
        assert wait_for(lambda: curves(trace)) == {"2 - frequency_mhz": [1980]}


def test_rows_stay_whole_at_a_limit_on_file_size(machine):
    with machine.using(BUS) as process:
        path = machine.pace().path / "samples.csv"
        limit = path.stat().st_size + 10
        resource.prlimit(machine.sampler, resource.RLIMIT_FSIZE, (limit, limit))
        (machine.root / "log").write_text("")
        machine.set({CLOCK: 600})
        wait_for(lambda: machine.log.count("nvml/0") > 3)
        machine.set({CLOCK: "hang"})
        wait_for(lambda: "hang" in machine.log)
    assert path.read_text().endswith(",opencl\n") and process.returncode == 7
