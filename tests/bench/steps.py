"""What is added to a host-bound PyTorch step on the simulated GPU, and what the sampler costs."""

import json
import os
import subprocess
import time
from pathlib import Path

import frameworks
from bench import Bench
from harness import ROOT

LOOP = [ROOT / "tests/gpu/loop.py", "training", "--cost"]

# The options, and the target in percent.
OURS = {
    "acceltap": ([], 2),
    "acceltap without Python's lines": (["--no-python"], 0.7),
    "acceltap at stacks": (["--level", "stacks"], 5),
}
PEERS = {"torch.profiler": "torch", "torch.profiler with stacks": "torch-stacks"}

# The sampler's worst case: a deep stack of a library's frames, on a thread that makes no call.
QUIET = """
import ctypes, sys, time
ctypes.CDLL(sys.argv[1]).clFinish(1)
exec(compile("def deep(n): deep(n - 1) if n else time.sleep(10)", "/site-packages/a.py", "exec"))
print(flush=True)
deep(60)
"""


def own_cpu_seconds(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in tasks) / 1e9


class Steps(Bench):
    def alternate(self, name, prefix, profiler):
        python, variables = frameworks.pytorch()
        self.clean()
        one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
        words = [*prefix, *one_core, python, "-B", *LOOP, profiler]
        times = json.loads(self.run(*words, **variables).stdout)
        self.samples["step",].append(times["step_seconds"])
        self.samples[name,].append(100 * times["added_seconds"] / times["step_seconds"])

    def sample(self):
        self.clean()
        words = [self.command, "run", "--log", "quiet", "python3", "-c", QUIET]
        options = {"cwd": self.work, "stdout": subprocess.PIPE}
        with subprocess.Popen([*words, self.toolchain.mock()], **options) as run:
            run.stdout.readline()
            time.sleep(1)
            before = own_cpu_seconds(run.pid)
            time.sleep(8)
            self.samples["sampler",].append(100 * (own_cpu_seconds(run.pid) - before) / 8)

    def round(self):
        for name, (options, _) in OURS.items():
            prefix = [self.command, "run", "--no-csv", "--start", "paused", *options, "--"]
            self.alternate(name, prefix, "acceltap")
        for name, profiler in PEERS.items():
            self.alternate(name, [], profiler)
        self.sample()

    def print_costs(self):
        print(f"| Added to a step of {1000 * self.median('step'):.2f} ms | % |\n|---|---|")
        for name in (*OURS, *PEERS):
            print(f"| {name} | {self.median(name):.2f} |")

    def targets(self, large):
        for name, (_, limit) in OURS.items():
            yield f"Added to a step by {name}, %", self.median(name), limit, ""
        limit = self.median("torch.profiler") / 20
        yield "Added to a step by acceltap, %", self.median("acceltap"), limit, "1/20 of the peer"
        yield "acceltap run while it samples, % of a core", self.median("sampler"), 1, ""
