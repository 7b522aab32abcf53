"""acceltap monitor's JSON lines and acceltap run --metrics, on the mock runtime."""

import os
import resource
import shutil
import signal
import socket
import time

import msgpack
import pytest

import monitoring
import sampling
from harness import TIMEOUT
from made_up import HEADER, frame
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


def rewritten(trace, **changes):
    """The bytes of a trace, object by object, with other values in its process."""
    with open(trace.path / "trace.msgpack", "rb") as file:
        objects = [item[3] for item in list(msgpack.Unpacker(file))[1:]]
    return HEADER + b"".join(frame(o | changes if o["kind"] == "process" else o) for o in objects)


def test_a_process_on_another_node_is_shown_as_of_its_last_spill(tap, scene):
    end(scene.host("beneath 2", "read 20000", "beneath 0", "mix 20000", output="local"))
    data = rewritten(tap.trace(), host="far-away", live_is_elsewhere=True)
    (tap.folder / "out/remote").mkdir(parents=True)
    with open(tap.folder / "out/remote/trace.msgpack", "wb", buffering=0) as file:
        file.write(data[: len(data) // 3])
        monitor = scene.monitor()
        assert "on far-away are out of reach" in monitor.stderr.readline()
        early = wait_for(lambda: total(scene.lines, "count", kind="API"))
        file.write(data[len(data) // 3 : len(data) * 3 // 4])
        wait_for(lambda: total(scene.lines, "count", kind="API") > early)
        assert all(0 < line["asOfSpill"] < line["timestamp"] for line in scene.lines)
        assert monitor.poll() is None
        file.write(data[len(data) * 3 // 4 :])
    end(monitor)
    assert "asOfSpill" not in scene.lines[-1]
    assert total(scene.lines, "count", kind="MemCpy") == 20000 + 60000
    assert total(scene.lines, "count", kind="API") == sum(tap.trace("local").counts.values())


def test_a_process_killed_on_another_node_is_given_up_only_after_the_last_one_here(tap, scene):
    killed = scene.host("write 30000", output="local", run_id="job")
    killed.kill()
    (tap.folder / "out/remote").mkdir(parents=True)
    data = rewritten(tap.trace("local"), host="far-away", live_is_elsewhere=True)
    (tap.folder / "out/remote/trace.msgpack").write_bytes(data)
    host = scene.host("write 3", run_id="job")
    monitor = scene.monitor("-o", "a.prom", "--remote-timeout", "50ms")
    file = tap.folder / "a.prom"
    wait_for(file.exists)
    time.sleep(0.2)
    assert 'acceltap_processes{state="remote"} 1' in file.read_text()
    end(host)
    assert "its live files are on far-away" in end(monitor)
    assert 'acceltap_processes{state="ended"} 2' in file.read_text()


def test_an_idle_process_on_another_node_is_waited_for_while_its_run_touches_it(tap, scene):
    scene.host("write 30000", output="local").kill()
    (tap.folder / "out").mkdir()
    remote = tap.folder / "out/trace.msgpack"
    remote.write_bytes(rewritten(tap.trace("local"), host="far-away", live_is_elsewhere=True))
    monitor = scene.monitor("-o", scene.file, "--remote-timeout", "1s")
    assert "out of reach" in monitor.stderr.readline()
    for _ in range(30):
        remote.touch()
        time.sleep(0.05)
    assert monitor.poll() is None
    assert "gave up on 1 process on other nodes after 1.00 s" in end(monitor)


@pytest.mark.native
def test_run_touches_the_trace_of_an_idle_process(tap, scene):
    run = scene.acceltap("run", scene.program)
    tell(run, "write 1")
    file = tap.trace().path / "trace.msgpack"
    os.utime(file, (0, 0))
    wait_for(lambda: file.stat().st_mtime > 0)
    end(run)


def test_a_stranger_with_a_dead_process_s_pid_does_not_keep_it_going(tap, scene):
    host = scene.host("write 30000", output="local")
    host.kill()
    stranger = scene.host(output="elsewhere")
    data = rewritten(tap.trace("local"), pid=stranger.pid, clock=[1, 1, time.time_ns() - 10**11])
    (tap.folder / "out").mkdir()
    (tap.folder / "out/trace.msgpack").write_bytes(data)
    assert "is cut short" in end(scene.monitor())
    assert {line["host"] for line in scene.lines} == {socket.gethostname()}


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


def test_a_run_that_is_refused_leaves_the_last_one_s_lines(tap, scene):
    scene.file.write_text("earlier\n")
    assert tap.acceltap("run", "--metrics", scene.file, "--level", "bad", "true").returncode == 2
    assert scene.file.read_text() == "earlier\n"


def test_a_trace_is_never_overwritten(tap, scene):
    end(scene.host())
    for kind in ("jsonl", "prometheus"):
        file = tap.trace().path / "trace.msgpack"
        result = tap.acceltap("monitor", "out", "--format", kind, "-o", file)
        assert result.returncode == 2 and "it is a trace" in result.stderr


@pytest.mark.native
@pytest.mark.parametrize("is_killed", [False, True])
def test_run_writes_lines_as_it_goes(tap, scene, is_killed):
    scene.file.write_text("of an earlier run\n")
    run = scene.acceltap("run", "--metrics", scene.file, "--interval", "10ms", scene.program)
    pid = tell(run, "mix 10")
    scene.wait_for(10, kind="Kernel")
    tell(run, "mix 9000")
    if is_killed:
        os.kill(pid, signal.SIGKILL)
    run.communicate(timeout=TIMEOUT)
    assert run.returncode == (-signal.SIGKILL if is_killed else 0)
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.native
def test_the_runs_of_several_ranks_share_one_file(tap, scene):
    words = ["run", "-o", "out", "--metrics", scene.file, "--interval", "10ms", scene.program]
    job = {"SLURM_JOB_ID": 5, "SLURM_STEP_ID": 0, "SLURM_NTASKS": 3}
    runs = [scene.acceltap(*words, env={**job, "SLURM_PROCID": rank}) for rank in range(3)]
    for rank, run in enumerate(runs):
        tell(run, f"launch {rank + 1}")
        scene.wait_for(rank + 1, kind="Kernel", rank=rank)
    for run in runs:
        run.stdin.close()
    assert [run.wait(TIMEOUT) for run in runs] == [0, 0, 0]
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.native
def test_each_run_of_a_job_writes_its_own_processes_whatever_their_ranks(tap, scene):
    """As after `srun acceltap run torchrun`, whose workers have ranks of their own."""
    words = ["run", "-o", "out", "--metrics", scene.file, "--interval", "60m", "env"]
    job = {"SLURM_JOB_ID": 5, "SLURM_STEP_ID": 0}
    runs = [
        scene.acceltap(*words, f"RANK={rank}", scene.program, env={**job, "SLURM_PROCID": task})
        for task, rank in enumerate((1, 2))
    ]
    for run in runs:
        tell(run, "launch 5")
    for run in runs:
        run.stdin.close()
    assert [run.wait(TIMEOUT) for run in runs] == [0, 0]
    assert [total(scene.lines, "count", kind="Kernel", rank=rank) for rank in (1, 2)] == [5, 5]


@pytest.mark.native
def test_a_run_in_a_batch_script_writes_the_lines_of_all_its_ranks(tap, scene):
    scene.file.write_text('{"kind": "Kernel", "count": 1}\n')
    words = ["run", "--metrics", scene.file, "env", "SLURM_PROCID=3", scene.program]
    run = scene.acceltap(*words, env={"SLURM_JOB_ID": 5, "SLURM_PROCID": 0})
    run.communicate("launch 5\n", timeout=TIMEOUT)
    assert total(scene.lines, "count", kind="Kernel", rank=3) == 5
    assert_add_up(scene.lines, tap.traces())


@pytest.mark.native
def test_run_outlives_a_full_disk_under_its_metrics(tap, scene):
    run = scene.acceltap("run", "--metrics", "/dev/full", "--interval", "10ms", scene.program)
    tell(run, "write 3")
    assert "cannot write /dev/full" in end(run)
    assert tap.trace().counts["clEnqueueWriteBuffer"] == 3
