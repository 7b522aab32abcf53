"""`recover` on a host that lacks a process's live files says what it knows, and spoils nothing."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT, Trace
from ledger import await_host, resume_host, running, wait_until
from made_up import MadeUp, pack

pytestmark = pytest.mark.native

CALLS = 100000
FINISHED = ["calls.csv", "profile.json", "totals.csv", "trace.msgpack"]


class Cluster:
    """Two hosts, each with its own /dev/shm. They share `net`, a ramfs, which passes for NFS."""

    def __init__(self, tap, pid):
        self.tap = tap
        self.net = Path(f"/proc/{pid}/cwd/net")
        self.own = ["nsenter", "-t", pid, "-U", "-m", "-w", "--preserve-credentials"]
        script = 'mount -t tmpfs none /dev/shm && hostname other && exec "$@"'
        self.other = [*self.own, "unshare", "-mu", "sh", "-c", script, "sh"]

    def job(self, host, ending):
        settings = [f"LD_PRELOAD={self.tap.library}", "ACCELTAP_OUTPUT=net"]
        return [*self.own, "env", *settings, host, CALLS, ending]

    def recover(self, where, *settings):
        return [*where, "env", *settings, self.tap.command, "recover", "net"]

    @property
    def trace(self):
        (path,) = self.net.iterdir()
        return Trace(path)

    def check_finished(self):
        assert self.trace.files == FINISHED
        assert not any(path.is_symlink() for path in self.trace.path.iterdir())
        assert len(self.trace.calls) == self.trace.counts["clFlush"] == CALLS
        assert self.trace.profile["calls"] == CALLS


@pytest.fixture
def cluster(tap):
    if not shutil.which("unshare") or not shutil.which("nsenter"):
        pytest.skip("unshare or nsenter is not installed")
    (tap.folder / "net").mkdir()
    script = "mount -t ramfs none net && mount -t tmpfs none /dev/shm && echo mounted && exec cat"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    words = ["unshare", "-rm", "sh", "-c", script]
    with subprocess.Popen(words, cwd=tap.folder, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip(f"no user namespaces: {holder.stderr.read().decode()}")
        yield Cluster(tap, holder.pid)


@pytest.fixture
def host(toolchain):
    return toolchain.host("many_calls.c")


@contextlib.contextmanager
def held_up(tap, toolchain, cluster, where):
    """A `recover` that waits, for the length of the block, to give its first file a name."""
    slow = [f"LD_PRELOAD={toolchain.library('slow_files.c')}", "SLOW=renameat"]
    with running(tap, *cluster.recover(where, *slow), preload=False) as process:
        wait_until((tap.folder / "delayed").exists)
        yield process
        (tap.folder / "go").touch()
        process.communicate(timeout=TIMEOUT)


def test_another_host_writes_what_it_knows_and_the_right_one_finishes(tap, cluster, host):
    tap.bare(*cluster.job(host, "kill"))
    for _ in range(2):
        result = tap.bare(*cluster.recover(cluster.other))
        assert (result.returncode, result.stdout) == (2, "")
        known = cluster.trace.counts["clFlush"]
        assert 0 < known == len(cluster.trace.calls) < CALLS
        assert f"at least {known:,} calls, and an unknown number" in result.stderr
        assert "run 'acceltap recover' there" in result.stderr
    assert "recovered" in tap.bare(*cluster.recover(cluster.own)).stdout
    cluster.check_finished()
    assert "already finished" in tap.bare(*cluster.recover(cluster.other)).stdout


def test_a_slower_host_does_not_replace_better_files(tap, toolchain, cluster, host):
    tap.bare(*cluster.job(host, "kill"))
    with held_up(tap, toolchain, cluster, cluster.other):
        assert tap.bare(*cluster.recover(cluster.own)).returncode == 0
    cluster.check_finished()


def test_two_hosts_may_write_the_same_files_at_once(tap, toolchain, cluster, host):
    tap.bare(*cluster.job(host, "kill"))
    with held_up(tap, toolchain, cluster, cluster.own) as own:
        assert tap.bare(*cluster.recover(cluster.other)).returncode == 0
    assert own.returncode == 0
    cluster.check_finished()


@pytest.mark.parametrize("writer", ["host", "run"])
def test_a_process_that_still_runs_on_another_host_gets_its_own_files(tap, cluster, host, writer):
    words = [*cluster.own, tap.command, "run", "-o", "net", host, CALLS, "wait"]
    words = words if writer == "run" else cluster.job(host, "wait")
    with running(tap, *words, preload=False) as job:
        await_host(job)
        assert tap.bare(*cluster.recover(cluster.other)).returncode == 2
        assert resume_host(job).returncode == 7
    cluster.check_finished()


def test_live_files_are_left_alone_where_their_lock_might_not_show(tap, cluster, host):
    """As for a local disk that its host exports: the copy has the files, and no lock."""
    with running(tap, host, CALLS, "wait", env={"ACCELTAP_OUTPUT": "local"}) as job:
        await_host(job)
        shutil.copytree(tap.folder / "local", cluster.net, dirs_exist_ok=True)
    if "live" not in cluster.trace.files:
        pytest.skip("this folder's file system holds no live files")
    assert tap.bare(*cluster.recover(cluster.other)).returncode == 2
    assert "live" in cluster.trace.files
    assert tap.bare(*cluster.recover(cluster.own)).returncode == 0
    cluster.check_finished()
    # On a local disk the other name is a container's.
    assert tap.bare(*cluster.other, tap.command, "recover", "local").returncode == 0


@pytest.fixture
def endless(tap):
    """The traces `whole` and `cut`, with three calls each. The second has no end."""
    made = MadeUp({"flush": "other"})
    for start in range(3):
        made.call("flush", 10 * start, 10 * start + 5)
    made.write(tap.folder / "whole", 100)
    (tap.folder / "cut").mkdir()
    names = {"kind": "names", "functions": [[1, "flush", "opencl", "other"]]}
    (tap.folder / "cut/trace.msgpack").write_bytes(pack([made.process, names, *made.chunks()]))


def test_reports_give_a_lower_bound(tap, endless):
    for path, is_known in (("whole", True), ("cut", False)):
        counts = "3 calls, 0 failed, " + ("0 lost" if is_known else "an unknown number lost")
        assert ("   " if is_known else "at least ") + counts in tap.acceltap("report", path).stdout
        data = json.loads(tap.acceltap("report", "--format", "json", path).stdout)
        assert data["knows_calls"] == is_known
        page = tap.acceltap("report", "--format", "html", path).stdout
        assert counts in page and f'"knows_calls":{json.dumps(is_known)}' in page


def test_check_and_diff_give_a_lower_bound(tap, endless):
    words = "made at least 3 calls, and an unknown number are lost"
    result = tap.acceltap("check", "--partial", "cut", "--max", "other.calls=5")
    assert result.returncode == 2 and words in result.stderr
    assert f"cut {words}" in tap.acceltap("diff", "whole", "cut").stderr
    assert words in tap.acceltap("report", "--by", "function", "cut").stdout


def test_files_from_before_a_trace_was_cut_are_kept(tap, endless):
    assert tap.acceltap("recover", "whole").returncode == 0
    files = tap.trace("whole").files
    (tap.folder / "whole/trace.msgpack").write_bytes(pack([MadeUp({}).process]))
    result = tap.acceltap("recover", "whole")
    assert result.returncode == 2 and "an unknown number after those are lost" in result.stderr
    assert tap.trace("whole").files == files and len(tap.trace("whole").calls) == 3
