"""acceltap monitor and the processes of other nodes, whose live files it cannot reach."""

import os
import socket
import time

import msgpack
import pytest

import monitoring
from made_up import HEADER, frame
from monitoring import end, tell, total
from sampling import wait_for

scene = monitoring.scene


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
