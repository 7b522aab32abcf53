"""acceltap monitor's JSON lines, on the mock runtime."""

import os
import resource
import shutil
import signal
import time

import pytest

import monitoring
import sampling
from harness import TIMEOUT
from monitoring import assert_add_up, end, tell, total
from sampling import samples, wait_for

machine, scene = sampling.machine, monitoring.scene


@pytest.mark.parametrize("level", ["totals", "calls"])
def test_lines_tell_devices_and_directions_apart_while_the_process_runs(tap, scene, level):
    host = scene.host("mix 20000", level=level)
    before = time.time_ns()
    monitor = scene.monitor()
    scene.wait_for(20000, kind="Kernel")
    lines = {(line["kind"], line["deviceId"]): line for line in scene.lines}
    assert (
        list(lines["Kernel", 0])[:7] == "kind deviceId duration timestamp count bytes pid".split()
    )
    assert {line["pid"] for line in lines.values()} == {host.pid}
    assert before <= lines["API", -1]["timestamp"] <= time.time_ns()
    copies = {
        (device, direction): (sums["count"], sums["bytes"])
        for device in (0, 1)
        for direction, sums in lines["MemCpy", device]["directions"].items()
    }
    assert copies == {
        (0, "h2d"): (20000, 200000),
        (1, "h2d"): (20000, 200000),
        (1, "d2h"): (20000, 2000000),
    }
    tell(host, "range 4", "fail 2")
    scene.wait_for(8, kind="Marker", deviceId=-1)
    assert end(host) == end(monitor) == ""
    assert_add_up(scene.lines, tap.traces())


def test_an_idle_interval_prints_nothing(scene):
    host = scene.host("write 5")
    monitor = scene.monitor()
    scene.wait_for(5, kind="MemCpy")
    time.sleep(0.1)
    end(host)
    end(monitor)
    assert len({line["timestamp"] for line in scene.lines}) == 1


@pytest.mark.parametrize(
    "options", [{"level": "totals"}, {"max_size": "64K", "keep": "last"}, {"level": "stacks"}]
)
def test_the_lines_of_busy_threads_add_up_to_the_totals(tap, scene, options):
    host = scene.host(csv="off", **options)
    monitor = scene.monitor(interval="1ms")
    for round in range(1, 4):
        tell(host, "threads 20000")
        scene.wait_for(round * 60000, kind="Kernel", deviceId=0)
    end(host)
    end(monitor)
    assert total(scene.lines, "bytes", kind="MemCpy", deviceId=1) == 180000 * 110
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.parametrize("inner", [1, 7, 20000])
def test_a_copy_that_is_handed_on_counts_once_but_one_inside_a_launch_counts(tap, scene, inner):
    outer = 60000 // inner
    host = scene.host(f"beneath {inner}", level="totals")
    monitor = scene.monitor(interval="1ms")
    scene.wait_for(1, kind="Memory")
    tell(host, f"read {outer}", f"launch {outer}")
    scene.wait_for(outer, kind="Kernel")
    end(host)
    end(monitor)
    assert total(scene.lines, "count", kind="MemCpy") == outer + outer * inner
    assert total(scene.lines, "bytes", kind="MemCpy") == outer * 1000 + outer * inner * 3
    assert total(scene.lines, "count", kind="API") == sum(tap.trace().counts.values())


def test_device_times_add_up_too(tap, scene):
    host = scene.host("mix 3000", "finish 1", device_time="on")
    monitor = scene.monitor()
    wait_for(lambda: total(scene.lines, "deviceCount", kind="Kernel", deviceId=0))
    end(host)
    end(monitor)
    for kind, category, device in (("Kernel", "launch", 0), ("MemCpy", "memcpy", 1)):
        rows = [
            r for r in tap.trace().device if (r["category"], r["device"]) == (category, str(device))
        ]
        assert total(scene.lines, "deviceCount", kind=kind, deviceId=device) == len(rows) > 0
        assert total(scene.lines, "deviceDuration", kind=kind, deviceId=device) == pytest.approx(
            sum(int(row["duration_ns"]) for row in rows), abs=len(rows), rel=1e-4
        )


def test_it_waits_for_the_folder_and_follows_processes_that_start_later(tap, scene):
    monitor = scene.monitor()
    assert "waiting for a trace in out" in monitor.stderr.readline()
    first = scene.host("write 3", output="out/a/b")
    scene.wait_for(3, kind="MemCpy", pid=first.pid)
    second = scene.host("write 4")
    end(first)
    scene.wait_for(4, kind="MemCpy", pid=second.pid)
    assert monitor.poll() is None
    end(second)
    end(monitor)
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.parametrize("recovers_first", [False, True])
def test_a_killed_process_ends_the_monitor_and_its_hung_call_counts(tap, scene, recovers_first):
    host = scene.host("mix 5000", "hang")
    monitor = scene.monitor()
    scene.wait_for(5000, kind="Kernel")
    wait_for(lambda: "clFinish" in tap.acceltap("report", "--by", "function", "out").stdout)
    monitor.send_signal(signal.SIGSTOP)
    host.kill()
    host.wait()
    if recovers_first:
        tap.acceltap("recover", "out")
    monitor.send_signal(signal.SIGCONT)
    assert end(monitor) == ""
    tap.acceltap("recover", "out")
    assert tap.trace().counts["clFinish"] == 1
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.native
def test_it_follows_a_process_through_exec(tap, scene):
    host = scene.host("write 3")
    monitor = scene.monitor()
    scene.wait_for(3, kind="MemCpy")
    tell(host, "exec\nwrite 4")
    scene.wait_for(7, kind="MemCpy", pid=host.pid)
    end(host)
    end(monitor)
    tap.acceltap("recover", "out")
    assert len(tap.traces()) == 2
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.parametrize("fate", ["removed", "renamed", "copied"])
def test_a_process_whose_folder_is_moved_under_it_counts_once(tap, scene, fate):
    host = scene.host("write 3")
    monitor = scene.monitor()
    scene.wait_for(3, kind="MemCpy")
    folder = tap.trace().path
    if fate == "removed":
        shutil.rmtree(folder)
    else:
        (os.rename if fate == "renamed" else shutil.copytree)(folder, folder.parent / "other")
    for count in (4, 5):
        tell(host, "write 1")
        scene.wait_for(count, kind="MemCpy")
    end(host)
    end(monitor)
    assert total(scene.lines, "count", kind="MemCpy") == 5


def test_of_finished_runs_the_newest_is_read_unless_all_are_asked_for(tap, scene):
    for count, run in ((3, "old"), (4, "new")):
        end(scene.host(f"write {count}", run_id=run))
    assert "leaving out 1 older trace" in end(scene.monitor())
    assert total(scene.lines, "count", kind="MemCpy") == 4
    (note,) = end(scene.monitor("--all", "-o", scene.file)).splitlines()
    assert "the figures are of a run that has ended" in note
    assert_add_up(scene.lines, tap.traces())


def test_a_job_that_starts_just_after_it_takes_the_place_of_an_ended_run(tap, scene):
    end(scene.host("write 3", run_id="old"))
    host = scene.host("write 4", run_id="new", output="aside")
    monitor = scene.monitor()
    wait_for(scene.file.exists)
    time.sleep(0.05)
    (tap.folder / "out/new").symlink_to(tap.trace("aside").path)
    scene.wait_for(4, kind="MemCpy", pid=host.pid)
    end(host)
    end(monitor)
    assert {line["pid"] for line in scene.lines} == {host.pid}


def test_it_waits_for_the_next_process_after_one_that_ran_between_two_looks(scene):
    monitor = scene.monitor()
    assert "waiting for a trace" in monitor.stderr.readline()
    monitor.send_signal(signal.SIGSTOP)
    end(scene.host("write 3"))
    start = time.monotonic()
    monitor.send_signal(signal.SIGCONT)
    assert end(monitor) == ""
    assert time.monotonic() - start >= 1
    assert total(scene.lines, "count", kind="MemCpy") == 3


def test_of_successive_jobs_with_one_id_the_newest_is_read(tap, scene):
    for count in (3, 4):
        env = {"ACCELTAP_OUTPUT": "out", "RANK": 0, "WORLD_SIZE": 2, "MASTER_PORT": 29500}
        host = scene.start(scene.program, env=env, start_new_session=True)
        tell(host, f"write {count}")
        end(host)
    assert "leaving out 1 older trace" in end(scene.monitor())
    assert total(scene.lines, "count", kind="MemCpy") == 4


def test_a_closed_pipe_ends_the_monitor_quietly_and_the_host_goes_on(tap, scene):
    host = scene.host("write 3")
    monitor = scene.monitor("--format", "jsonl")
    assert monitor.stdout.readline()
    monitor.stdout.close()
    assert (monitor.wait(TIMEOUT), monitor.stderr.read()) == (0, "")
    tell(host, "write 4")
    end(host)
    assert tap.trace().counts["clEnqueueWriteBuffer"] == 7


def test_a_signal_ends_it_after_a_last_interval(scene):
    host = scene.host("write 3")
    monitor = scene.monitor(interval="60m")
    scene.wait_for(3, kind="MemCpy")
    tell(host, "write 4")
    monitor.terminate()
    assert monitor.wait(TIMEOUT) == -signal.SIGTERM
    assert total(scene.lines, "count", kind="MemCpy") == 7


@pytest.mark.native
def test_a_bare_preloaded_job_gets_samples(tap, scene, machine):
    host = scene.start(machine.host, "0000:ee:00.0", env={"ACCELTAP_OUTPUT": "out"})
    monitor = scene.monitor("-o", "a.prom", "--sample-interval", "10ms", env=machine.env)
    mhz = samples(machine.pace())[-1]["value"]
    wanted = f'bus="0000:ee:00.0"}} {float(mhz) * 1e6:.10g}\n'
    wait_for(lambda: wanted in (tap.folder / "a.prom").read_text())
    host.communicate()
    end(monitor)


@pytest.mark.native
def test_more_processes_than_descriptors_all_get_samples(tap, scene, machine):
    for _ in range(30):
        scene.start(machine.host, "0000:ee:00.0", env={"ACCELTAP_OUTPUT": "out"})
    scene.monitor(
        env=machine.env, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))
    )
    wait_for(lambda: sum(bool(samples(trace)) for trace in tap.traces()) == 30)


@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=pytest.mark.full)])
def test_more_processes_than_descriptors(tap, scene, count):
    limit = min(256, count // 2)
    reader, writer = os.pipe()
    env = {"ACCELTAP_OUTPUT": "out", "ACCELTAP_LEVEL": "totals"}
    for _ in range(count):
        scene.start(scene.program, env=env, stdin=reader, stdout=None, stderr=None)
    os.close(reader)
    try:
        monitor = scene.monitor(
            interval="100ms",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
        )
        scene.wait_for(count, kind="Memory")
    finally:
        os.close(writer)
    assert "cannot" not in end(monitor)
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.parametrize(
    "words, cause",
    [
        (["monitor", "out", "--interval", "0"], "--interval cannot be '0'"),
        (["monitor", "out", "--format", "xml"], "jsonl, top or prometheus"),
        (["monitor", "out", "more"], "usage: acceltap monitor"),
        (["monitor", "/dev/null"], "name a trace's folder"),
        (["monitor", "out", "-o", "missing/a.jsonl"], "cannot write missing/a.jsonl"),
        (["monitor", "out", "-o", "missing/a.prom"], "cannot write missing/a.prom"),
        (["run", "--metrics", "missing/a", "touch", "ran"], "cannot write missing/a"),
        (["run", "--interval", "1s", "touch", "ran"], "--interval needs --metrics"),
    ],
)
def test_bad_usage_names_its_cause(tap, words, cause):
    result = tap.acceltap(*words)
    assert result.returncode == 2 and cause in result.stderr
    assert not list(tap.folder.iterdir())


def test_a_trace_is_never_overwritten(tap, scene):
    end(scene.host())
    for kind in ("jsonl", "prometheus"):
        file = tap.trace().path / "trace.msgpack"
        result = tap.acceltap("monitor", "out", "--format", kind, "-o", file)
        assert result.returncode == 2 and "it is a trace" in result.stderr
