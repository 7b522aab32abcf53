"""Builds host programs, runs them with and without acceltap, and reads what it wrote."""

import csv
import hashlib
import json
import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
MOCKS = ROOT / "tests/mocks"
# Not derived from the nvcc on the PATH, which may be a script that lies elsewhere.
CUDA_HOME = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
TIMEOUT = 120


def host_source(name):
    """The file of this name in any folder of the system tests. An absolute path stays as it is."""
    if Path(name).is_absolute():
        return Path(name)
    found = list(ROOT.glob(f"tests/system/*/{name}"))
    assert len(found) == 1, f"{len(found)} hosts are named {name}"
    return found[0]


class Toolchain:
    """Compiles each combination of source and flags once."""

    def __init__(self, cc, cxx, folder):
        self.cc, self.cxx, self.folder = shlex.split(cc), shlex.split(cxx), folder

    def compile(self, source, *flags, name=None):
        """`source` is a path, or the name of a host. Libraries among the flags get a run path."""
        source = host_source(source)
        flags = [str(flag) for flag in flags]
        key = hashlib.sha256(repr((source, flags)).encode()).hexdigest()[:12]
        output = self.folder / key / (name or source.stem)
        if not output.exists():
            output.parent.mkdir(exist_ok=True)
            compiler = self.cxx if source.suffix == ".cpp" else self.cc
            paths = [f"-Wl,-rpath,{Path(flag).parent}" for flag in flags if Path(flag).is_file()]
            common = ["-O1", "-g", "-D_GNU_SOURCE", f"-I{ROOT}", "-pthread"]
            subprocess.run(
                [*compiler, *common, "-o", output, source, *flags, *paths, "-ldl"], check=True
            )
        return output

    def library(self, source, *flags, name=None):
        name = name or f"lib{Path(source).stem}.so"
        return self.compile(source, "-shared", "-fPIC", f"-Wl,-soname,{name}", *flags, name=name)

    def mock(self, versioned=True, copy=1):
        """The mock OpenCL runtime. Each copy has a soname of its own."""
        flags = [f"-Wl,--version-script={MOCKS / 'opencl.map'}"] if versioned else []
        name = "libOpenCL.so.1" if copy == 1 else f"libOpenCL-{copy}.so.1"
        return self.library(MOCKS / "opencl.c", f"-DMOCK_COPY={copy}", *flags, name=name)

    def host(self, source, *flags):
        """A program linked against the mock runtime."""
        return self.compile(source, *flags, self.mock())


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


class Trace:
    """The files in one process's folder."""

    def __init__(self, path):
        self.path = Path(path)

    @property
    def calls(self):
        return read_csv(self.path / "calls.csv")

    @property
    def device(self):
        return read_csv(self.path / "device.csv")

    @property
    def totals(self):
        return {row["function"]: row for row in read_csv(self.path / "totals.csv")}

    @property
    def counts(self):
        return {name: int(row["calls"]) for name, row in self.totals.items()}

    @property
    def profile(self):
        return json.loads((self.path / "profile.json").read_text(encoding="utf-8"))

    @property
    def files(self):
        return sorted(entry.name for entry in self.path.iterdir())


class Tap:
    """Runs programs in an empty folder. Keyword `env` adds variables; others go to subprocess."""

    def __init__(self, build, emulator, folder, defaults=None, is_sanitized=False):
        self.library = Path(build).resolve() / "lib/libacceltap.so"
        self.command = Path(build).resolve() / "bin/acceltap"
        self.emulator = shlex.split(emulator)
        self.folder = folder
        self.defaults = defaults or {}
        self.is_sanitized = is_sanitized

    def start(self, *words, env=None, preload=True, **options):
        """Starts a program of the build's architecture, under a bare preload by default."""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ACCELTAP_")}
        environment.update({"LD_PRELOAD": self.library} if preload else {})
        environment.update({**self.defaults, **(env or {})})
        if environment.get("ACCELTAP_LEVEL") == "calls":
            environment["ACCELTAP_LEVEL"] = self.defaults.get("ACCELTAP_LEVEL", "calls")
        prefix = list(self.emulator)
        if prefix and "LD_PRELOAD" in environment:
            prefix += ["-E", f"LD_PRELOAD={environment.pop('LD_PRELOAD')}"]
        pipe = subprocess.PIPE
        defaults = {"cwd": self.folder, "stdout": pipe, "stderr": pipe, "text": True}
        return subprocess.Popen(
            [*prefix, *map(str, words)],
            env={name: str(value) for name, value in environment.items()},
            **{**defaults, **options},
        )

    def preloaded(self, *words, timeout=TIMEOUT, **options):
        with self.start(*words, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)

    def bare(self, *words, **options):
        return self.preloaded(*words, preload=False, **options)

    def acceltap(self, *words, **options):
        return self.bare(self.command, *words, **options)

    def unchanged(self, *words, **options):
        """Asserts that the preload changes neither output nor status, and returns its result."""
        without = self.bare(*words, **options)
        result = self.preloaded(*words, **options)
        assert (result.returncode, result.stdout, result.stderr) == (
            without.returncode,
            without.stdout,
            without.stderr,
        )
        return result

    def traces(self, folder="."):
        found = sorted((self.folder / folder).rglob("trace.msgpack"))
        return [Trace(path.parent) for path in found]

    def trace(self, folder="."):
        (only,) = self.traces(folder)
        return only
