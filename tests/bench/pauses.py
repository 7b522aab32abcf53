"""The longest that recording holds up a single call."""

import heapq

from bench import CALLS, HERE, Bench

SHAPES = ("cheap", "launch", "kernels")
LEVELS = ("totals", "calls", "stacks")


class Pauses(Bench):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        self.program = self.toolchain.host(HERE / "pauses_loop.c", "-O2")

    def round(self):
        for shape in SHAPES:
            for level in ("bare", *LEVELS):
                self.clean()
                variables = {} if level == "bare" else self.tapped(level)
                took_ns = memoryview(self.run(self.program, shape, CALLS, **variables).stdout)
                slowest = heapq.nlargest(CALLS // 10_000, took_ns.cast("I"))
                self.samples["p99.99", shape, level].append(slowest[-1] / 1000)
                self.samples["longest", shape, level].append(slowest[0] / 1000)

    def print_costs(self):
        print("| One call, us | 99.99th percentile | Longest |\n|---|---|---|")
        for shape in SHAPES:
            for level in ("bare", *LEVELS):
                tail, longest = (self.median(key, shape, level) for key in ("p99.99", "longest"))
                print(f"| {shape}, {level} | {tail:.1f} | {longest:.0f} |")

    def targets(self, large):
        for shape in SHAPES:
            for level in LEVELS:
                tail = self.median("p99.99", shape, level)
                yield f"99.99th percentile, {shape} at {level}, us", tail, 200, ""
