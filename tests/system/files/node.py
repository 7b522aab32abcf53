"""A cluster's node: its own /dev/shm, and a folder `net` that acceltap treats as it does NFS."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Tap

MOUNTS = "mount -t ramfs none net && mount -t tmpfs -o size=64M none /dev/shm"


class Node(Tap):
    """Runs programs in the node's namespace. `folder` and `shm` lead into it from outside."""

    def __init__(self, tap, pid, keeps_users):
        vars(self).update(vars(tap))
        self.inside = tap.folder
        self.enter = ["nsenter", "-t", str(pid), "-m", "-u"]
        self.enter += [] if keeps_users else ["-U", "--preserve-credentials"]
        self.folder = Path(f"/proc/{pid}/cwd")
        self.shm = Path(f"/proc/{pid}/root/dev/shm")

    def start(self, *words, preload=True, cwd=None, **options):
        cwd = self.inside / (cwd or self.folder).relative_to(self.folder)
        library = [f"LD_PRELOAD={self.library}"] if preload else []
        prefix = [*self.enter, "env", "-C", cwd, *library]
        return super().start(*prefix, *words, preload=False, cwd="/", **options)

    def shell(self, script):
        result = self.bare("sh", "-c", script)
        assert result.returncode == 0, result.stderr

    def wipe(self):
        """As the end of a job or a pod does."""
        for folder in self.shm.iterdir():
            shutil.rmtree(folder)

    def shm_bytes(self):
        return sum(512 * file.stat().st_blocks for file in self.shm.rglob("*"))


@contextlib.contextmanager
def node_for(tap, keeps_users=False):
    """Only root can have a node on which there are other users."""
    if keeps_users and os.geteuid():
        pytest.skip("this takes root")
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("unshare and nsenter are not installed")
    (tap.folder / "net").mkdir()
    script = f"{MOUNTS} && echo mounted && exec cat"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    words = ["unshare", "-mu" if keeps_users else "-rmu", "sh", "-c", script]
    with subprocess.Popen(words, cwd=tap.folder, **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip(f"cannot mount in a namespace: {holder.stderr.read().decode()}")
        yield Node(tap, holder.pid, keeps_users)
