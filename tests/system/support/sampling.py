"""A machine of mock devices, and a run on it that lasts until the test ends it."""

import contextlib
import csv
import itertools
import time
from pathlib import Path

import pytest

from harness import MOCKS, TIMEOUT

# An AMD GPU that every run can have, to show that the sampler has made its rounds.
PACER = "0000:ee:00.0"
PACER_CLOCK = f"sys/bus/pci/drivers/amdgpu/{PACER}/hwmon/hwmon9/freq1_input"
PACER_MHZ = itertools.count(10000)


def wait_for(look):
    end = time.monotonic() + TIMEOUT / 4
    while not (found := look()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.005)
    return found


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def samples(trace):
    try:
        text = (trace.path / "samples.csv").read_text()
    except FileNotFoundError:
        return []
    return list(csv.DictReader(text.splitlines()[: text.count("\n")], strict=True))


def curves(trace):
    """Each curve but the pacer's, without repeats. All devices but OpenCL's have their api."""
    found = {}
    for row in samples(trace):
        device = row["api"].replace("opencl", "") + row["device"]
        values = found.setdefault(f"{device} {row['die'] or '-'} {row['metric']}", [])
        values += [float(row["value"])] * ([float(row["value"])] != values[-1:])
    return {key: values for key, values in found.items() if values[0] < 10000}


class Machine:
    def __init__(self, tap, toolchain):
        self.tap, self.root = tap, tap.folder / "machine"
        self.opencl = toolchain.library(MOCKS / "opencl_identities.c", name="libOpenCL.so.1")
        self.host = toolchain.compile("sampled_devices.c", self.opencl)
        nvml = toolchain.library(MOCKS / "nvml.c", name="libnvidia-ml.so.1")
        self.env = {
            "MOCK_SYSFS": self.root,
            "LD_PRELOAD": toolchain.library(MOCKS / "sysfs.c"),
            "LD_LIBRARY_PATH": f"{nvml.parent}:{toolchain.library(MOCKS / 'dcmi.c').parent}",
        }
        self.set({PACER_CLOCK: next(PACER_MHZ) * 10**6, "log": ""})

    def set(self, files, under=""):
        """Replaces each file in one step. None removes it."""
        for name, value in files.items():
            path = self.root / under / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if value is None:
                path.unlink()
            else:
                (self.root / "next").write_text(f"{value}\n")
                (self.root / "next").rename(path)

    def add_nvidia(self, index, bus, **files):
        self.set({"bus": bus, **files}, f"nvml/{index}")
        self.set({f"sys/bus/pci/drivers/nvidia/{bus}/vendor": "0x10de"})

    @property
    def log(self):
        return (self.root / "log").read_text().split()[1::2]

    @property
    def sampler(self):
        return int(wait_for(lambda: (self.root / "log").read_text().split())[0])

    @contextlib.contextmanager
    def running(self, *words, flags=("--sample-interval", "10ms"), env=None, **options):
        command = [self.tap.command, "run", *flags, "--", *words]
        options = {"env": {**self.env, **(env or {})}, "stdin": -1, "preload": False, **options}
        with self.tap.start(*command, **options) as process:
            try:
                yield process
                if process.returncode is None:
                    process.output = process.communicate(timeout=TIMEOUT)
            finally:
                process.kill()

    def using(self, *identities, **options):
        return self.running(self.host, *identities, PACER, **options)

    def pace(self, rounds=3):
        """Waits until a round has begun and ended, and returns the trace that has the pacer."""
        for mhz in itertools.islice(PACER_MHZ, rounds):
            self.set({PACER_CLOCK: mhz * 10**6})
            trace = wait_for(lambda: self.trace_with(str(mhz)))
        return trace

    def trace_with(self, value):
        for trace in self.tap.traces():
            if any(row["value"] == value for row in samples(trace)):
                return trace

    def read(self, *identities):
        with self.using(*identities):
            return curves(self.pace())


@pytest.fixture
def machine(tap, toolchain):
    return Machine(tap, toolchain)
