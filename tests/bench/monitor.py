"""What a monitor costs the process that it watches, and itself."""

import os
import subprocess
import time
from pathlib import Path

from bench import Bench

CALLS = 120_000_000
THREADS = 2
FORMATS = ("jsonl", "top", "prometheus")


def cpu_seconds(pid):
    """Of a running process and its children, such as the sampler."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    own = int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
    return own + sum(map(cpu_seconds, children))


class Monitor(Bench):
    def timed_loop(self, key):
        words = [self.real, "cheap", CALLS, THREADS]
        self.samples[key].append(float(self.run(*words, **self.tapped("totals")).stdout))

    def watched_loop(self, kind):
        self.clean()
        words = ["monitor", ".", "--interval", "100ms", "--format", kind, "-o", ".figures"]
        options = {"cwd": self.work, "stderr": subprocess.PIPE}
        with subprocess.Popen([self.command, *words], **options) as monitor:
            monitor.stderr.readline()  # it is waiting for a trace
            start, before = time.perf_counter(), cpu_seconds(monitor.pid)
            self.timed_loop((kind,))
            used = cpu_seconds(monitor.pid) - before
            self.samples["core", kind].append(100 * used / (time.perf_counter() - start))
        assert monitor.returncode == os.EX_OK

    def round(self):
        for kind in FORMATS:
            self.clean()
            self.timed_loop(("alone",))
            self.watched_loop(kind)

    def slowdown(self, kind):
        return 100 * (self.median(kind) / self.median("alone") - 1)

    def print_costs(self):
        print(f"| {THREADS} threads, a monitor at 100 ms | Ns for each call | % of a core |")
        print(f"|---|---|---|\n| None | {self.median('alone'):.2f} | |")
        for kind in FORMATS:
            print(f"| {kind} | {self.median(kind):.2f} | {self.median('core', kind):.2f} |")

    def targets(self, large):
        for kind in FORMATS:
            yield f"Slowdown under a monitor ({kind}), %", self.slowdown(kind), 2, ""
            yield f"Its share of a core ({kind}), %", self.median("core", kind), 1, ""
