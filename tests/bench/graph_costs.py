"""What a graph's launch and CUDA's device times cost, on a driver and a CUPTI that do nothing."""

import idle_gpu
from bench import CALLS, MIB, Bench

SOURCES = ("off", "events", "on")
SHAPES = {"launches": "A launch", "executions": "A graph of one node", "nodes": "A node of 500"}


class Graphs(Bench):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        self.program = idle_gpu.loop(self.toolchain)

    def round(self):
        for shape in SHAPES:
            words = [self.program, shape, CALLS, 1]
            self.loop(("bare", shape, 1), *words)
            for source in SOURCES:
                self.loop((source, shape, 1), *words, **self.tapped(), ACCELTAP_DEVICE_TIME=source)
                self.note_size((source, shape), "*/trace.msgpack", CALLS)
        report = self.run(self.command, "report", "--by", "kernel", ".")
        self.samples["kernel",].append(report.seconds)

    def print_costs(self):
        print("| Ns added, and trace bytes | No device times | Events | CUPTI |\n|---|---|---|---|")
        for shape, name in SHAPES.items():
            cells = ((self.added(s, shape), self.median("size", (s, shape))) for s in SOURCES)
            print(f"| {name} | " + " | ".join(f"{ns:.1f}, {size:.1f}" for ns, size in cells) + " |")
        print(f"\n`--by kernel` takes {self.median('kernel'):.2f} s on {CALLS:,} timed nodes.")

    def targets(self, large):
        yield "A timed launch, ns", self.added("on", "launches"), 200, ""
        yield "A timed node, ns", self.added("on", "nodes"), 40, ""
        yield "A timed node, bytes", self.median("size", ("on", "nodes")), 8, ""
        peaks = []
        for nodes in (CALLS, large):
            self.clean()
            timed = self.tapped() | {"ACCELTAP_DEVICE_TIME": "on"}
            peaks.append(self.peak(self.program, "nodes", nodes, 1, **timed) / MIB)
        yield f"MiB for {large:,} nodes", peaks[1], peaks[0] + 5, f"5 more than for {CALLS:,}"
