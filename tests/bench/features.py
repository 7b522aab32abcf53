"""What device times and call stacks cost, and how fast a timeline is written."""

import shutil

from bench import CALLS, HERE, MIB, Bench

COMMANDS = 256_000
DEEP_CALLS = 2_000_000
DEEP_SHAPES = ("deep", "varied deep")
TIMED = {"ACCELTAP_DEVICE_TIME": "on"}


class Features(Bench):
    def __init__(self, build, folder):
        super().__init__(build, folder)
        real = self.toolchain.compile(HERE / "device_loop.c", "-O2", "-lOpenCL")
        # On two cores, the bare loop takes either 2 or 4 us as PoCL's threads happen to sleep.
        self.streams = {
            "PoCL": ["taskset", "-c", "0", real],
            "PoCL without threads": ["env", "POCL_DEVICES=basic", real],
            "the mock": [self.toolchain.host(HERE / "device_loop.c", "-O2", "-DON_MOCK")],
        }
        self.deep = self.toolchain.host(HERE / "stacks_loop.c", "-O2", "-lunwind")

    def round_of_streams(self):
        for name, program in self.streams.items():
            words = [*program, "stream", COMMANDS, 1]
            self.loop(("bare", name, 1), *words)
            self.loop(("events", name, 1), *program, "events", COMMANDS, 1)
            self.loop(("timed", name, 1), *words, **self.tapped(), **TIMED)
            self.note_size(name, "*/trace.msgpack", COMMANDS)
            if name == "PoCL" and shutil.which("cliloader"):
                self.loop(
                    ("cliloader", name, 1), "cliloader", "-cdt", *words, CLI_DumpDir=self.work
                )

    def round_of_stacks(self):
        for shape in DEEP_SHAPES:
            words = [self.deep, shape, DEEP_CALLS, 1]
            self.loop(("bare", shape, 1), *words)
            self.loop(("unwind", shape, 1), self.deep, f"{shape} unwind", DEEP_CALLS, 1)
            for level in ("calls", "stacks"):
                self.loop((level, shape, 1), *words, **self.tapped(level))

    def time_to_file(self, key, *words):
        with open(self.work / "result", "wb") as file:
            self.samples[key].append(self.run(*words, stdout=file).seconds)
        self.samples[("bytes", *key)].append((self.work / "result").stat().st_size)
        (self.work / "result").unlink()

    def round_of_commands(self):
        self.clean()
        self.run("uftrace", "record", "--force", self.real, "cheap", CALLS, 1)
        self.time_to_file(("uftrace",), "uftrace", "dump", "--chrome")
        for name, words, variables in (
            ("cheap", [self.real, "cheap"], self.tapped()),
            ("timed", [*self.streams["the mock"], "stream"], self.tapped() | TIMED),
        ):
            self.clean()
            self.run(*words, CALLS, 1, **variables)
            for kind in ("perfetto", "chrome"):
                self.time_to_file((kind, name), self.command, "export", "--format", kind, ".")
        self.time_to_file(("kernel",), self.command, "report", "--by", "kernel", ".")
        self.clean()
        self.run(self.deep, "varied deep", CALLS, 1, **self.tapped("stacks"))
        self.time_to_file(("caller",), self.command, "report", "--by", "caller", ".")
        self.time_to_file(("folded",), self.command, "export", "--format", "folded", ".")

    def round(self):
        self.round_of_streams()
        self.round_of_stacks()
        self.round_of_commands()

    def print_costs(self):
        print("| Ns for each command | Bare | Events add | acceltap adds | Trace bytes |")
        print("|---|---|---|---|---|")
        for name in self.streams:
            added = " | ".join(
                f"{self.added(variant, name):.0f}" for variant in ("events", "timed")
            )
            bare, size = self.median("bare", name, 1), self.median("size", name)
            print(f"| On {name} | {bare:.0f} | {added} | {size:.1f} |")
        if shutil.which("cliloader"):
            print(f"\ncliloader's device timeline adds {self.added('cliloader', 'PoCL'):.0f} ns.")
        print(f"\n| On {CALLS:,} calls | Seconds | MiB written |\n|---|---|---|")
        for key in [key[1:] for key in self.samples if key[0] == "bytes"]:
            size = self.median("bytes", *key) / MIB
            print(f"| {' of '.join(key)} | {self.median(*key):.3f} | {size:.0f} |")

    def targets(self, large):
        beyond = self.added("timed", "PoCL") - self.added("events", "PoCL")
        yield "Device times, ns", beyond, 180, "beyond what events alone add"
        for shape in DEEP_SHAPES:
            unwind, call = self.added("unwind", shape), self.added("calls", shape)
            reason = f"1.3x unw_backtrace's {unwind:.0f}, plus {call:.0f} at calls"
            yield f"A {shape} call, ns", self.added("stacks", shape), 1.3 * unwind + call, reason
        peer = self.median("uftrace")
        for kind, share in (("perfetto", 10), ("chrome", 5)):
            reason = f"1/{share} of uftrace's {peer:.2f}"
            yield f"Export for {kind}, s", self.median(kind, "cheap"), peer / share, reason
        for calls in (CALLS, large):
            self.clean()
            self.run(*self.streams["the mock"], "stream", calls, 2, **self.tapped(), **TIMED)
            peak = self.peak(self.command, "export", "--format", "perfetto", ".") / MIB
            yield f"MiB to export {calls:,} timed calls", peak, 34, "2 threads"
