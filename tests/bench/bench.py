"""Runs programs in an empty folder, and keeps what was measured."""

import os
import shutil
import statistics
import subprocess
import time
from collections import defaultdict, namedtuple
from pathlib import Path

from harness import Toolchain

HERE = Path(__file__).resolve().parent
CALLS = 5_000_000
MIB = 1024 * 1024

Outcome = namedtuple("Outcome", "seconds stdout")


class Bench:
    def __init__(self, build, folder):
        self.command = build / "bin/acceltap"
        self.library = build / "lib/libacceltap.so"
        self.work = folder / "work"
        self.samples = defaultdict(list)
        self.toolchain = Toolchain("cc", "c++", folder)
        self.real = self.toolchain.compile(HERE / "loop.c", "-O2", "-lOpenCL")
        self.mock = self.toolchain.host(HERE / "loop.c", "-O2", "-DON_MOCK")
        self.loop(("warm",), self.real, "cheap", 1, 1)

    def clean(self):
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()

    def run(self, *words, stdout=subprocess.PIPE, **variables):
        environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
        options = {"cwd": self.work, "env": environment, "stderr": subprocess.DEVNULL}
        start = time.perf_counter()
        result = subprocess.run(list(map(str, words)), stdout=stdout, check=True, **options)
        return Outcome(time.perf_counter() - start, result.stdout)

    def tapped(self, level="calls", csv="off"):
        return {"LD_PRELOAD": self.library, "ACCELTAP_LEVEL": level, "ACCELTAP_CSV": csv}

    def loop(self, key, *words, **variables):
        self.clean()
        self.samples[key].append(float(self.run(*words, **variables).stdout.split()[-1]))

    def median(self, *key):
        return statistics.median(self.samples[key])

    def added(self, variant, shape="cheap", threads=1):
        return self.median(variant, shape, threads) - self.median("bare", shape, threads)

    def note_size(self, name, pattern, calls):
        size = sum(path.stat().st_size for path in self.work.glob(pattern))
        self.samples["size", name].append(size / calls)

    def peak(self, *words, **variables):
        """GNU time starts the program, so that Python's own memory is not in the figure."""
        settings = [f"{name}={value}" for name, value in variables.items()]
        timer = ["time", "-o", "peak", "-f", "%M", "env", *settings]
        self.run(*timer, *words, stdout=subprocess.DEVNULL)
        return int((self.work / "peak").read_text()) * 1024
