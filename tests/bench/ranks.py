"""How fast the traces of a large parallel job are read."""

import subprocess

import msgpack
from made_up import HEADER, frame

from bench import HERE, MIB, Bench

RANKS = 1024
STEPS = 500  # of ten calls each
FEW_FILES = ["prlimit", "--nofile=256"]
REPORTS = {"summary": [], "by function": ["--by", "function"], "by rank": ["--by", "rank"]}
EXPORTS = [(kind, ranks) for kind in ("csv", "perfetto") for ranks in (100, 1000)]


class Ranks(Bench):
    def __init__(self, build, folder):
        """One process is recorded. All ranks are copies of it, and run at the same time."""
        super().__init__(build, folder)
        self.clean()
        self.run(self.toolchain.host(HERE / "ranks_loop.c", "-O2"), STEPS, **self.tapped())
        with open(next(self.work.glob("*/trace.msgpack")), "rb") as file:
            objects = [item[3] for item in list(msgpack.Unpacker(file))[1:]]
        rest = b"".join(frame(item) for item in objects if item["kind"] != "process")
        self.jobs = {ranks: folder / f"job{ranks}" for ranks in (100, 1000, RANKS)}
        for ranks, job in self.jobs.items():
            for rank in range(ranks):
                ticks, monotonic, unix = objects[0]["clock"]
                own = {"id": rank + 1, "pid": 1000 + rank, "rank": rank, "host": f"n{rank // 8}"}
                own["clock"] = [ticks, monotonic, unix + rank * 7919 % 100_003]
                process = objects[0] | own
                trace = job / f"acceltap-loop-n{rank // 8}-rank{rank}-{1000 + rank}"
                trace.mkdir(parents=True)
                (trace / "trace.msgpack").write_bytes(HEADER + frame(process) + rest)

    def commands(self):
        for name, flags in REPORTS.items():
            yield (name, RANKS), [*FEW_FILES, self.command, "report", *flags, self.jobs[RANKS]]
        for kind, ranks in EXPORTS:
            words = [self.command, "export", "--format", kind, self.jobs[ranks]]
            yield (kind, ranks), [*FEW_FILES, *words]

    def round(self):
        for key, words in self.commands():
            self.samples[key].append(self.run(*words, stdout=subprocess.DEVNULL).seconds)

    def print_costs(self):
        print(f"| With {10 * STEPS:,} calls to a rank | Ranks | Seconds | MiB |\n|---|---|---|---|")
        self.peaks = {key: self.peak(*words) / MIB for key, words in self.commands()}
        for (name, ranks), peak in self.peaks.items():
            print(f"| {name} | {ranks:,} | {self.median(name, ranks):.3f} | {peak:.0f} |")

    def targets(self, large):
        for name in REPORTS:
            yield f"Report, {name}, s", self.median(name, RANKS), 2, f"{RANKS:,} traces"
            yield f"Report, {name}, MiB", self.peaks[name, RANKS], 256, f"{RANKS:,} traces"
        for kind in dict(EXPORTS):
            growth = self.median(kind, 1000) / self.median(kind, 100)
            yield f"Export to {kind}, 1,000 traces over 100", growth, 15, "10 is linear"
            yield f"Export to {kind}, MiB", self.peaks[kind, 1000], 256, "1,000 traces"
