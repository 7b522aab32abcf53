"""Where live files are in /dev/shm, a wipe costs only the last seconds, and leftovers go."""

import json
import os
import shutil
import signal
import tarfile
import time

import msgpack
import pytest

from harness import ROOT
from ledger import (
    FUNCTION,
    LEVELS,
    await_host,
    check_files,
    check_trace,
    exported_rows,
    numbers_by_lane,
    read_ledger,
    recover,
    resume_host,
    running,
    wait_until,
)
from node import node_for

pytestmark = pytest.mark.native

KIB = 1 << 10
DAY = 24 * 3600
CHECKPOINT = "checkpoint.msgpack"


@pytest.fixture
def host(toolchain):
    return toolchain.host("cluster_job.c")


@pytest.fixture
def node(tap):
    with node_for(tap) as made:
        yield made


def into(folder="net", **options):
    return {"ACCELTAP_OUTPUT": folder, **{f"ACCELTAP_{k}": v for k, v in options.items()}}


def checkpoint(node):
    """Its objects, or none."""
    for path in node.folder.glob(f"net/*/{CHECKPOINT}"):
        with open(path, "rb") as file:
            return [frame[3] for frame in msgpack.Unpacker(file, strict_map_key=False)]
    return []


def await_checkpoint(node):
    """One that was begun after this call."""
    now = time.monotonic_ns()

    def is_new():
        time.sleep(0.02)
        return any(first["clock"][1] > now for first in checkpoint(node)[:1])

    wait_until(is_new)


def stop_trickle(node, process):
    """For a host that trickles, and then waits."""
    await_checkpoint(node)
    (node.folder / "enough").touch()
    await_host(process)


def profile(node, path="net"):
    result = node.acceltap("report", path, "--format", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["processes"][0], result.stderr


def assert_rows_count_up(rows):
    for numbers in numbers_by_lane(rows).values():
        assert numbers == list(range(1, len(numbers) + 1))


@pytest.mark.parametrize("level", LEVELS)
def test_one_calling_thread_saves_those_that_have_ended_or_hang(node, host, level):
    steps = ["stick", "thread=7000", "calls=50", "wait", "trickle"]
    with running(node, host, *steps, env=into(LEVEL=level)) as process:
        await_host(process)
        print(file=process.stdin, flush=True)
        await_checkpoint(node)
    node.wipe()
    found, warning = profile(node)
    assert "the calls since its last checkpoint" in warning and "are unknown" in warning
    assert (found["complete"], found["dropped"], found["threads"]) == (False, None, 3)
    assert "clFinish" in [call["function"] for call in found["in_flight"]]

    node.acceltap("recover", "net")
    trace = node.trace("net")
    assert 7050 < trace.counts[FUNCTION] <= 7000 + read_ledger(node.folder)[0][0]
    assert trace.profile == found == profile(node)[0]
    if level == "calls":
        assert len(trace.calls) == found["calls"]
        assert_rows_count_up(trace.calls)


@pytest.mark.parametrize("level", LEVELS)
def test_run_saves_a_process_that_hangs(node, host, level):
    steps = ["calls=7000", "stick", "wait"]
    words = [node.command, "run", "-o", "net", "--level", level, host, *steps]
    with running(node, *words, preload=False, start_new_session=True) as process:
        await_host(process)
        await_checkpoint(node)
        os.killpg(process.pid, signal.SIGKILL)
    node.wipe()
    found, _ = profile(node)
    assert (found["calls"], found["complete"]) == (7006, False)
    assert [call["function"] for call in found["in_flight"]] == ["clFinish"]
    assert found["wall_ns"] >= checkpoint(node)[0]["clock"][2] - found["start_unix_ns"] - 10**8


def test_chunks_after_a_checkpoint_count_once_and_close_its_open_calls(node, host):
    steps = ["stick", "trickle", "release", "calls=20000", "wait"]
    with running(node, host, *steps, env=into()) as process:
        stop_trickle(node, process)
    node.wipe()
    found, _ = profile(node)
    rows = exported_rows(node, "net")
    assert len(rows) == found["calls"] > 30000
    assert_rows_count_up(rows)
    assert [bool(row["end_ns"]) for row in rows if row["function"] == "clFinish"] == [True]
    assert found["in_flight"] == []


@pytest.mark.parametrize("ending", [[], ["kill"]], ids=["exit", "recover"])
def test_a_finished_trace_is_whole_and_has_no_checkpoint(node, host, ending):
    with running(node, host, "trickle", "wait", "calls=100", *ending, env=into()) as process:
        stop_trickle(node, process)
        assert profile(node)[0]["complete"]
        assert resume_host(process).stderr == ""
    if ending:
        recover(node, "net")
    check_trace(node.trace("net"), read_ledger(node.folder))
    check_files(node.trace("net"), True)
    assert node.trace("net").profile["complete"]
    assert list(node.shm.iterdir()) == []


def test_a_process_without_live_files_has_checkpoints(node, host):
    node.shell("mount -o remount,ro /dev/shm")
    with running(node, host, "calls=100", "trickle", env=into(LEVEL="totals")):
        await_checkpoint(node)
    found, warning = profile(node)
    assert found["calls"] > 105 and not found["complete"]
    assert "could not keep all its live files" in warning


def test_a_ring_that_found_no_room_is_not_taken_for_whole_by_recover(node, host):
    node.shell("mount -o remount,size=600k /dev/shm")
    with running(node, host, "thread=100", "trickle", env=into()):
        await_checkpoint(node)
    node.acceltap("recover", "net")
    trace = node.trace("net")
    assert len(numbers_by_lane(trace.calls)[1]) == 100
    assert not trace.profile["complete"] and not profile(node)[0]["complete"]


def test_a_ring_that_found_no_room_is_missed_even_before_the_first_checkpoint(node, host):
    node.shell("mount -o remount,size=600k /dev/shm")
    node.preloaded(host, "thread=100", "kill", env=into())
    assert "could not keep all its live files" in profile(node)[1]
    for _ in range(2):
        result = node.acceltap("recover", "net")
        assert result.returncode == 2 and "an unknown number" in result.stderr
        assert not node.trace("net").profile["complete"] and not profile(node)[0]["complete"]


def test_checkpoints_keep_within_a_bound(node, host):
    env = into(MAX_SIZE="1M", KEEP="last")
    with running(node, host, "stick", "calls=300000", "trickle", "wait", env=env) as process:
        stop_trickle(node, process)
    node.wipe()
    assert sum(file.stat().st_size for file in node.folder.glob("net/*/*")) <= 1024 * KIB
    assert profile(node)[0]["calls"] > 300000


def test_many_names_are_written_once_and_not_into_each_checkpoint(node, host):
    with running(node, host, "names=3000", "trickle", env=into(LEVEL="totals")):
        await_checkpoint(node)
    node.wipe()
    assert (node.trace("net").path / CHECKPOINT).stat().st_size < 32 * KIB
    node.acceltap("recover", "net")
    assert node.trace("net").counts["clCreateKernel"] == 3001


@pytest.mark.parametrize("level", LEVELS)
def test_a_checkpoint_has_the_names_that_came_after_many_others(node, host, level):
    steps = ["names=30000", "trickle", "wait", "stick", "trickle"]
    with running(node, host, *steps, env=into(LEVEL=level)) as process:
        stop_trickle(node, process)
        print(file=process.stdin, flush=True)
        await_checkpoint(node)
    node.wipe()
    assert [call["function"] for call in profile(node)[0]["in_flight"]][:1] == ["clFinish"]


def test_a_wipe_before_the_first_checkpoint_is_not_taken_for_no_calls(node, host):
    node.preloaded(host, "calls=10", "kill", env=into(LEVEL="totals"))
    node.wipe()
    found, warning = profile(node)
    assert (found["complete"], found["dropped"]) == (False, None)
    assert "are unknown" in warning
    metrics = node.acceltap("monitor", "net", "--format", "prometheus").stdout
    assert "acceltap_incomplete_processes 1\n" in metrics


def test_a_damaged_checkpoint_gives_what_is_intact(node, host):
    with running(node, host, "thread=100", "trickle", env=into()):
        await_checkpoint(node)
    path = node.trace("net").path / CHECKPOINT
    os.truncate(path, path.stat().st_size - 10)
    assert profile(node)[1] == ""
    node.wipe()
    found, warning = profile(node)
    assert found["calls"] > 105 and not found["complete"] and "is damaged" in warning


def test_a_damaged_ring_is_remembered_after_recovery(tap, host):
    tap.preloaded(host, "thread=10", "kill")
    os.truncate(tap.trace().path / "live/ring.1", 100)
    assert tap.acceltap("recover", ".").returncode == 2
    assert "live" not in tap.trace().files
    found, warning = profile(tap, ".")
    assert not found["complete"] and "the latest calls of 1 thread" in warning


@pytest.mark.parametrize("level", LEVELS)
def test_a_monitor_on_another_node_counts_checkpoints_and_spills_once(node, host, level):
    lines = node.folder / "lines"

    def counted():
        found = map(json.loads, lines.read_text().split("\n")[:-1]) if lines.exists() else []
        return sum(line["count"] for line in found if line["kind"] == "MemCpy")

    script = 'mount -t tmpfs none /dev/shm && hostname other && exec "$@"'
    elsewhere = ["unshare", "-mu", "sh", "-c", script, "sh", node.command, "monitor", "net"]
    steps = ["wait", "trickle", "wait", "calls=20000", "wait"]
    with running(node, host, *steps, env=into(LEVEL=level)) as process:
        await_host(process)
        options = ["--format", "jsonl", "--interval", "0.05", "-o", "lines"]
        with running(node, *elsewhere, *options, preload=False) as monitor:
            print(file=process.stdin, flush=True)
            stop_trickle(node, process)
            wait_until(counted)
            saved = counted()
            print(file=process.stdin, flush=True)
            await_host(process)
            wait_until(lambda: level == "totals" or counted() > saved + 10000)
            resume_host(process)
            assert monitor.wait() == 0
    assert counted() == read_ledger(node.folder)[0][1]


def test_recovering_a_copy_leaves_the_live_files_to_the_original(node, host):
    node.preloaded(host, "stick", "calls=7000", "kill", env=into("net/job"))
    node.shell("cp -r net/job net/copy")
    for path in ("net/copy", "net/job", "net/copy"):
        assert_recovers_whole(node, path, read_ledger(node.folder))
    assert list(node.shm.iterdir()) == []


def sweep(node, host):
    """Each process that starts does a part, which on a busy machine may be one file or none."""
    for _ in range(30):
        assert node.preloaded(host, env=into("net/sweeper")).returncode == 0
    shutil.rmtree(node.folder / "net/sweeper")


def age(node, seconds):
    then = time.time() - seconds
    for path in node.shm.rglob("*"):
        os.utime(path, (then, then))


@pytest.fixture
def killed(node, host):
    """The ledger of a killed process in net/killed, whose leftovers have been swept once."""
    node.preloaded(host, "stick", "thread=7000", "calls=3000", "kill", env=into("net/killed"))
    lanes = read_ledger(node.folder)
    before = node.shm_bytes()
    sweep(node, host)
    assert 0 < node.shm_bytes() < before / 8
    return lanes


def assert_recovers_whole(node, path, lanes):
    assert recover(node, path).stderr == ""
    trace = node.trace(path)
    check_trace(trace, lanes)
    assert trace.profile["complete"] and profile(node, path) == (trace.profile, "")
    assert [call["function"] for call in trace.profile["in_flight"]] == ["clFinish"]


def test_the_leftovers_of_a_moved_trace_shrink_and_lose_nothing(node, host, killed):
    (node.folder / "net/killed").rename(node.folder / "net/moved")
    age(node, 29 * DAY)
    sweep(node, host)
    assert_recovers_whole(node, "net/moved", killed)
    assert list(node.shm.iterdir()) == []


def test_leftovers_that_nobody_recovers_move_into_their_trace(node, host, killed):
    node.shell("mount -t tmpfs none /dev/shm")
    node.acceltap("recover", "net/killed")  # as on another node
    node.shell("umount /dev/shm")
    age(node, 3600)
    sweep(node, host)
    assert list(node.shm.iterdir()) == []
    assert_recovers_whole(node, "net/killed", killed)


def test_the_leftovers_of_a_deleted_trace_are_given_up(node, host, killed):
    shutil.rmtree(node.folder / "net/killed")
    age(node, 31 * DAY)
    sweep(node, host)
    assert list(node.shm.iterdir()) == []


def test_leftovers_stay_while_their_trace_is_on_a_mount_out_of_sight(node, host, killed):
    age(node, 31 * DAY)
    node.shell("mount -t ramfs none net/killed")
    sweep(node, host)
    node.shell("umount net/killed")
    assert_recovers_whole(node, "net/killed", killed)


def test_the_live_files_of_a_running_process_are_left_alone(node, host):
    with running(node, host, "calls=10", "wait", "calls=10", "kill", env=into("net/a")) as process:
        await_host(process)
        (node.folder / "net/a").rename(node.folder / "net/b")
        before = node.shm_bytes()
        age(node, 31 * DAY)
        sweep(node, host)
        assert node.shm_bytes() == before
        resume_host(process)
    recover(node, "net/b")
    assert node.trace("net/b").counts[FUNCTION] == 20


def test_processes_that_start_at_once_share_the_sweeping(node, host):
    for _ in range(12):
        node.preloaded(host, "calls=3000", "kill", env=into("net/killed"))
    for process in [node.start(host, "calls=10", "kill", env=into("net/next")) for _ in range(24)]:
        assert process.communicate() == ("", "")
    recover(node, "net/killed")
    recover(node, "net/next")
    assert [trace.counts[FUNCTION] for trace in node.traces("net")] == [3000] * 12 + [10] * 24
    assert list(node.shm.iterdir()) == []


def test_another_user_s_leftovers_are_left_alone(tap, host):
    with node_for(tap, keeps_users=True) as node:
        node.preloaded(host, "kill", env=into())
        node.shell("chown -R 12345 /dev/shm/acceltap-*")
        before = node.shm_bytes()
        sweep(node, host)
        assert node.shm_bytes() == before > 0


def test_leftovers_that_name_no_trace_shrink_and_read_the_same(node, host):
    with tarfile.open(ROOT / "tests/system/traces/killed-0.1.0/calls.tar.xz") as archive:
        archive.extractall(node.inside)
    old = node.inside / "killed/live"
    (old / "reserve").unlink()
    trace_id = int.from_bytes((old / "control").read_bytes()[48:56], "little")
    live = shutil.copytree(old, node.shm / f"acceltap-{trace_id:x}")
    before = node.shm_bytes()
    for _ in range(2):
        sweep(node, host)
        age(node, 365 * DAY)
    assert node.shm_bytes() < before / 4
    assert all((live / file.name).read_bytes() == file.read_bytes() for file in old.iterdir())
