"""What recording a call costs, and the files and commands that every run has."""

import shutil

from bench import CALLS, HERE, MIB, Bench
from harness import CUDA_HOME, MOCKS

STEADY_SHAPES = ("copy", "launch", "CUDA launch")
DECODED_SHAPES = (*STEADY_SHAPES, *(f"varied {shape}" for shape in STEADY_SHAPES))
OTHER_SHAPES = ("hooked call", "nested pair")
NVTX = CUDA_HOME / "include"
RANGE_SHAPES = ("range", "nested range", "varied range", "rewritten name")
LEFT_OUT = {
    "paused": {"ACCELTAP_START": "paused"},
    "excluded": {"ACCELTAP_EXCLUDE": "clGet*"},
    "of another category": {"ACCELTAP_CATEGORIES": "launch"},
}
UFTRACE_SETTINGS = {"default": [], "tuned": ["--no-event", "--buffer", "4M"]}


class Calls(Bench):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        driver = self.toolchain.library(MOCKS / "cuda_driver_idle.c", name="libcuda.so.1")
        self.cuda = self.toolchain.compile(HERE / "cuda_loop.c", "-O2", driver)
        self.ranges = {
            "acceltap.h": self.toolchain.compile(HERE / "ranges_loop.c", "-O2"),
            "ROCTx": self.toolchain.compile(
                HERE / "ranges_loop.c",
                "-O2",
                "-DWITH_ROCTX",
                self.toolchain.library(MOCKS / "roctx.c"),
            ),
        }
        if (NVTX / "nvtx3").exists():
            self.ranges["NVTX"] = self.toolchain.compile(
                HERE / "ranges_loop.c", "-O2", "-DWITH_NVTX", f"-I{NVTX}"
            )

    def round(self):
        self.round_of_calls()
        self.round_of_ranges()
        self.round_of_commands()

    def round_of_calls(self):
        for threads in (1, 2):
            words = [self.real, "cheap", CALLS, threads]
            self.loop(("bare", "cheap", threads), *words)
            self.loop(("floor", "cheap", threads), self.real, "floor", CALLS, threads)
            for level in ("off", "totals", "calls"):
                self.loop((level, "cheap", threads), *words, **self.tapped(level))
            self.note_size("cheap", "*/trace.msgpack", CALLS)
            for name, flags in UFTRACE_SETTINGS.items():
                self.loop((name, "cheap", threads), "uftrace", "record", "--force", *flags, *words)
            self.note_size("uftrace", "uftrace.data/*.dat", CALLS)
            if shutil.which("cliloader"):
                few = [self.real, "cheap", CALLS // 10, threads]
                to_file = {"CLI_LogToFile": 1, "CLI_ReportToFile": 1, "CLI_DumpDir": self.work}
                self.loop(("cli totals", "cheap", threads), "cliloader", "-h", *few, **to_file)
                self.loop(("cli calls", "cheap", threads), "cliloader", "-ccl", *few, **to_file)
        for name, variables in (*LEFT_OUT.items(), ("timer", {"ACCELTAP_DELAY": "1h"})):
            words = [self.real, "cheap", CALLS, 1]
            self.loop((name, "cheap", 1), *words, **self.tapped(), **variables)
        words = [self.mock, "launch", CALLS, 1]
        self.loop(("device", "launch", 1), *words, **self.tapped(), ACCELTAP_DEVICES=1)
        for shape in (*DECODED_SHAPES, *OTHER_SHAPES, "CUDA getter"):
            hook = "libOpenCL*:mock_on_call" if "hooked" in shape else ""
            words = [self.cuda if "CUDA" in shape else self.mock, shape, CALLS, 1]
            self.loop(("bare", shape, 1), *words)
            self.loop(("calls", shape, 1), *words, **self.tapped(), ACCELTAP_HOOK=hook)
            self.note_size(shape, "*/trace.msgpack", CALLS)

    def round_of_ranges(self):
        for way, program in self.ranges.items():
            for shape in RANGE_SHAPES:
                words = [program, shape, CALLS // 2, 1]
                self.loop(("bare", (way, shape), 1), *words)
                self.loop(("calls", (way, shape), 1), *words, **self.tapped())

    def round_of_commands(self):
        words = [self.real, "cheap", CALLS, 1]
        self.clean()
        self.samples["csv", "ours"].append(self.run(*words, **self.tapped(csv="on")).seconds)
        self.samples["report", "ours"].append(self.run(self.command, "report", ".").seconds)
        self.clean()
        seconds = self.run("uftrace", "record", "--force", *words).seconds
        with open(self.work / "replay.txt", "wb") as file:
            seconds += self.run("uftrace", "replay", stdout=file).seconds
        self.samples["csv", "uftrace"].append(seconds)
        self.samples["report", "uftrace"].append(self.run("uftrace", "report").seconds)
        self.clean()
        for _ in range(50):
            self.samples["idle", "bare"].append(self.run("/bin/true").seconds)
            self.samples["idle", "ours"].append(self.run("/bin/true", **self.tapped()).seconds)
        self.samples["idle", "files"].append(len(list(self.work.iterdir())))

    def memory(self, calls):
        self.clean()
        words = [self.mock, "cheap", calls, 2]
        recording = self.peak(*words, **self.tapped(csv="on")) - self.peak(*words)
        for csv in self.work.glob("*/calls.csv"):
            csv.unlink()
        return recording / MIB, self.peak(self.command, "export", ".") / MIB

    def print_costs(self):
        rows = [("Two counter reads: the floor", "floor")]
        rows += [(f"acceltap at {level}", level) for level in ("off", "totals", "calls")]
        rows += [(f"uftrace record --force, {name}", name) for name in UFTRACE_SETTINGS]
        if shutil.which("cliloader"):
            rows += [("cliloader, totals", "cli totals"), ("cliloader, every call", "cli calls")]
        else:
            print("cliloader is not installed, so it is left out.\n")
        print(f"Bare call: {self.median('bare', 'cheap', 1):.1f} ns\n")
        print("| Added ns per call | 1 thread | 2 threads |\n|---|---|---|")
        for label, variant in rows:
            print(f"| {label} | {self.added(variant):.1f} | {self.added(variant, threads=2):.1f} |")
        print(f"| acceltap during a delay | {self.added('timer'):.1f} | |")
        print(
            f"| acceltap, a launch on a device left out | {self.added('device', 'launch'):.1f} | |"
        )
        for shape in OTHER_SHAPES:
            print(f"| acceltap at calls, a {shape} | {self.added('calls', shape):.1f} | |")

    def targets(self, large):
        floor, ours = self.added("floor"), self.added("calls")
        uftrace = min(self.added(name) for name in UFTRACE_SETTINGS)
        yield "Cheap call, ns", ours, uftrace / 4, f"1/4 of uftrace's {uftrace:.1f}"
        yield "Cheap call, ns", ours, 1.5 * floor, "1.5x the floor"
        yield "With two threads, ns", self.added("calls", threads=2), 1.2 * ours, "1.2x one thread"
        yield "At totals, ns", self.added("totals"), ours, "calls"
        yield "At off, ns", self.added("off"), 3, ""
        yield "A getter that is counted, ns", self.added("calls", "CUDA getter"), 5, ""
        for name in LEFT_OUT:
            yield f"A call {name}, ns", self.added(name), 4, ""
        for shape in DECODED_SHAPES:
            yield f"Decoded {shape}, ns", self.added("calls", shape), 2 * floor, "2x the floor"
        for way in self.ranges:
            for shape in RANGE_SHAPES:
                added = self.added("calls", (way, shape))
                yield f"{way}, {shape}, ns", added, 2 * floor, "2x the floor"
        peer = f"uftrace takes {self.median('size', 'uftrace'):.0f}"
        yield "Bytes per cheap call", self.median("size", "cheap"), 8, peer
        for shape in DECODED_SHAPES:
            yield f"Bytes per {shape}", self.median("size", shape), 16, ""
        for label, key, share in (("Start to calls.csv, s", "csv", 5), ("report, s", "report", 10)):
            seconds, peer = self.median(key, "ours"), self.median(key, "uftrace")
            yield label, seconds, peer / share, f"1/{share} of uftrace's {peer:.2f}"
        for calls in (CALLS, large):
            recording, exporting = self.memory(calls)
            yield f"MiB added to record and write {calls:,} calls", recording, 34, "2 threads"
            yield f"MiB to export {calls:,} calls", exporting, 34, "2 threads"
        idle = self.median("idle", "ours") - self.median("idle", "bare")
        yield "A process with no call, ms", 1000 * idle, 0.5, ""
        yield "Files that it leaves", max(self.samples["idle", "files"]), 0, ""
