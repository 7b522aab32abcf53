"""C programs on the simulated GPU, which is built against the CUDA toolkit's headers."""

import functools
import json
import subprocess
import sys
from collections import Counter

import pytest

import sdk
from harness import ROOT

sys.path.insert(0, str(ROOT / "tests/gpu"))
from simulated import Simulator  # noqa: E402

UNCUT = 4000  # of a kernel's name


@functools.cache
def simulator_of(toolchain):
    return Simulator(toolchain.folder / "simulator", sdk.cuda_toolkit() / "include", toolchain.cc)


def libraries(toolchain):
    """The driver and the runtime."""
    simulator = simulator_of(toolchain)
    return simulator.driver, simulator.add(simulator.runtime_name, "runtime/*.c")


def environment(toolchain, cupti=None):
    """The variables that give a host its CUPTI, as Simulator.environment says."""
    libraries(toolchain)
    return simulator_of(toolchain).environment(cupti)


def host(toolchain, source, *flags):
    """A program linked against both. simulated_host.h gives it kernels."""
    include = f"-I{sdk.cuda_toolkit() / 'include'}"
    return toolchain.compile(source, include, *flags, "-Wl,--no-as-needed", *libraries(toolchain))


def record_pattern(tap, toolchain, name, *options, steps=None):
    """Records a loop of framework_patterns.c in the folder `name`. Returns what is true of it."""
    words = [host(toolchain, "framework_patterns.c"), name, *([steps] if steps else [])]
    result = tap.acceltap("run", "-o", name, *options, "--", *words)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def names_in_log(rows):
    mangled = sorted({row["name"] for row in rows})
    plain = subprocess.check_output(["c++filt", "-i"], input="\n".join(mangled), text=True)
    return dict(zip(mangled, (name[:UNCUT] for name in plain.splitlines())))


def kernels_in_log(rows):
    names = names_in_log(rows)
    return Counter(names[row["name"]] for row in rows if row["kind"] == "kernel")


def assert_spans_are_the_log(trace, rows):
    """The same work with the same lengths, but for the error in the length of a tick."""
    names, kinds = names_in_log(rows), {"launch": "kernel", "memcpy": "copy", "memset": "fill"}
    true = sorted(
        (r["kind"], names[r["name"]] if r["kind"] == "kernel" else r["bytes"], length_of(r))
        for r in rows
    )
    ours = sorted(
        (kinds[s["category"]], s["bytes"] or s["name"][:UNCUT], length_of(s)) for s in trace.device
    )
    assert [span[:2] for span in ours] == [row[:2] for row in true]
    assert [span[2] for span in ours] == pytest.approx([row[2] for row in true], rel=1e-3, abs=3)
    assert trace.profile["device_uncollected"] == 0


def length_of(row):
    return int(row["end_ns"]) - int(row["start_ns"])


def work_in_log(rows):
    """Counts what the device ran: kernels by name, copies and fills by size, and whole graphs."""
    graphs = {row["graph_launch"] for row in rows} - {"0"}
    rows = [row for row in rows if row["graph_launch"] == "0"]
    names = names_in_log(rows)
    work = [(r["kind"], names[r["name"]] if r["kind"] == "kernel" else r["bytes"]) for r in rows]
    return Counter(work + [("graph", "")] * len(graphs))


def work_in_trace(trace):
    """The same, from the driver's calls."""
    kinds, work = {"memcpy": "copy", "memset": "fill"}, Counter()
    for call in trace.calls:
        if call["api"] == "cuda_driver" and call["category"] == "launch":
            work[("kernel", call["kernel"][:UNCUT]) if call["grid"] else ("graph", "")] += 1
        elif call["api"] == "cuda_driver" and call["category"] in kinds:
            work[kinds[call["category"]], call["bytes"]] += 1
    return work
