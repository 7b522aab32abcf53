"""How often `diff --fail-over` is wrong about real runs on PoCL, at five runs a side.

Fresh runs for each comparison would take half an hour. So each round adds to a pool of interleaved
runs, and a comparison draws its own from ten neighbouring pairs. Comparisons therefore share runs.
"""

import json
import random
import statistics
import subprocess

from bench import HERE, Bench

ROUNDS = {"same": 4000, "slower": 5000}
PAIRS_IN_A_ROUND = 10
RUNS_A_SIDE = 5
COMPARISONS = 200


class Compare(Bench):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        self.program = self.toolchain.compile(HERE / "compare_steps.c", "-O2", "-lOpenCL")
        self.clean()
        self.run(self.program, 1)
        self.pool = {name: [] for name in ROUNDS}
        self.chance = random.Random(1)

    def round(self):
        for _ in range(PAIRS_IN_A_ROUND):
            for name, runs in self.pool.items():
                runs.append(f"{name}-{len(runs)}")
                options = ["--device-time", "--no-csv", "-o", runs[-1]]
                self.run(self.command, "run", *options, "--", self.program, ROUNDS[name])

    def kernel_ms(self, run):
        words = [self.command, "report", "--by", "kernel", "--format", "json", run]
        return json.loads(self.run(*words).stdout)[0]["total_ns"] / 1e6

    def print_costs(self):
        print("| Kernel's ms | Runs | Median | Middle half |\n|---|---|---|---|")
        for name, runs in self.pool.items():
            low, median, high = statistics.quantiles(map(self.kernel_ms, runs))
            print(f"| {name} | {len(runs)} | {median:.1f} | {low:.1f} to {high:.1f} |")
        print(f"\nEach figure below is from {COMPARISONS} comparisons drawn from these runs.")

    def fails(self, name):
        first = self.chance.randrange(len(self.pool[name]) - 2 * RUNS_A_SIDE + 1)
        places = self.chance.sample(range(first, first + 2 * RUNS_A_SIDE), 2 * RUNS_A_SIDE)
        before = [self.pool["same"][place] for place in places[:RUNS_A_SIDE]]
        after = [self.pool[name][place] for place in places[RUNS_A_SIDE:]]
        words = ["diff", "--before", *before, "--after", *after, "--fail-over", "5%"]
        result = subprocess.run([self.command, *words], cwd=self.work, capture_output=True)
        assert result.returncode in (0, 1), result.stderr
        return result.returncode

    def failures_in_20(self, name):
        return 20 * statistics.fmean(self.fails(name) for _ in range(COMPARISONS))

    def targets(self, large):
        yield "False alarms in 20", self.failures_in_20("same"), 1, "an unchanged program"
        yield "Slowdowns missed in 20", 20 - self.failures_in_20("slower"), 1, "a kernel 25% slower"
