"""The saving that each rule predicts for a wasteful program, against its fixed twin on PoCL."""

import csv

from bench import Bench

# For each rule, the counts and sizes that tests/system/reports/wasteful.c is run with.
CASES = {
    "small-copies": [(2_000, 64), (16_000, 1024), (1_000, 16384)],
    "allocation-churn": [(50_000, 4096), (200_000, 1 << 20), (10, 64 << 20)],
    "sync-per-launch": [(2_000, 1), (20_000, 1), (5_000, 10_000)],
    "read-back": [(2_000, 1), (10_000, 1), (3_000, 3_000)],
    "launch-bound": [(10_000, 1), (50_000, 1), (30_000, 100)],
    "repeated-build": [(3, 1), (8, 1), (20, 1)],
    "polling": [(1, 40_000), (4, 20_000), (16, 10_000)],
    "device-idle": [(5, 40_000), (10, 15_000), (30, 5_000)],
    "failed-calls": [(1, 0), (3, 0), (8, 0)],
}
MODES = {"host times": "off", "device times": "on"}

# PoCL takes longer to start a kernel than to queue it, and host times cannot tell that from work.
NEEDS_DEVICE_TIMES = {"launch-bound"}


class Findings(Bench):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        self.wasteful = self.toolchain.compile("wasteful.c", "-O2", "-lOpenCL")

    def cases(self):
        return [(rule, *case) for rule, cases in CASES.items() for case in cases]

    def predicted(self, rule):
        report = self.run(self.command, "report", "--by", "finding", "--format", "csv", ".")
        rows = csv.DictReader(report.stdout.decode().splitlines())
        return sum(int(row["saving_ns"]) for row in rows if row["rule"] == rule)

    def round(self):
        for case in self.cases():
            rule, *numbers = case
            for twin in ("fixed", "wasteful"):
                self.loop((twin, case), self.wasteful, rule, twin, *numbers)
            for mode, timed in MODES.items():
                self.clean()
                words = [self.wasteful, rule, "wasteful", *numbers]
                self.run(*words, **self.tapped(), ACCELTAP_DEVICE_TIME=timed)
                self.samples[mode, case].append(self.predicted(rule))

    def measured(self, case):
        """By the twins' own clocks, without acceltap."""
        return self.median("wasteful", case) - self.median("fixed", case)

    def print_costs(self):
        columns = " | ".join(f"Predicted from {mode}" for mode in MODES)
        print(f"| Rule | Count | Size | Ms saved | {columns} |\n|{'---|' * 6}")
        for case in self.cases():
            times = [self.measured(case), *(self.median(mode, case) for mode in MODES)]
            print(f"| {' | '.join([*map(str, case), *(f'{ns / 1e6:.1f}' for ns in times)])} |")

    def targets(self, large):
        for rule, sizes in CASES.items():
            cases = [(rule, *size) for size in sizes]
            for mode in ["device times"] if rule in NEEDS_DEVICE_TIMES else MODES:
                pairs = [(self.median(mode, case), self.measured(case)) for case in cases]
                worst = max(max(pair) / max(min(pair), 1) for pair in pairs)
                yield f"Error of {rule} from {mode}, factor", worst, 2, "the worst of its sizes"
