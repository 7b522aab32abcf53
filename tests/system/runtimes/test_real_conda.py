"""OpenMM, and Intel's OpenCL for CPUs, both from conda-forge."""

import csv
import io
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import sdk
from harness import host_source

pytestmark = [pytest.mark.native, pytest.mark.full]

SIZE = 400_000
ATOMS, STEPS = 64, 500
LOOP = host_source("openmm_loop.py")
COLD_CACHE_TIMEOUT = 900


def intel():
    return sdk.conda("intel-opencl-rt=2026.2", with_dependencies=True) / "etc/OpenCL/vendors"


def pocl():
    return sdk.installed(Path("/etc/OpenCL/vendors/pocl.icd"), "pocl-opencl-icd")


def test_unified_shared_memory_on_intel_s_runtime(tap, toolchain):
    env = {"OCL_ICD_VENDORS": intel(), "ACCELTAP_DEVICE_TIME": "on"}
    result = tap.preloaded(toolchain.compile("intel_usm.c", "-lOpenCL"), env=env)
    assert (result.returncode, result.stderr) == (0, "")
    trace = tap.trace()
    sized = [call for call in trace.calls if call["bytes"]]
    assert [(call["function"], int(call["bytes"]), call["direction"]) for call in sized] == [
        ("clDeviceMemAllocINTEL", SIZE, ""),
        ("clSharedMemAllocINTEL", 2 * SIZE, ""),
        ("clHostMemAllocINTEL", 3 * SIZE, ""),
        ("clEnqueueMemFillINTEL", SIZE, ""),
        ("clEnqueueMemcpyINTEL", 4, "h2d"),
        ("clEnqueueMemcpyINTEL", SIZE, "d2d"),
        ("clEnqueueMemcpyINTEL", SIZE // 2, "d2h"),
        *(("clMemBlockingFreeINTEL", times * SIZE, "") for times in (1, 2, 3)),
    ]
    assert len(trace.device) == 8 and trace.profile["unseen"] == []
    ours = [int(row["duration_ns"]) for row in trace.device if row["name"] == "twice"]
    assert ours == pytest.approx([int(ns) for ns in result.stdout.split()], rel=0.01, abs=100)


def openmm(tap, vendors, reading, *prefix):
    """What the loop prints, after any warning of OpenMM's own."""
    python = sdk.conda("openmm=8.6.1", "python=3.13", with_dependencies=True) / "bin/python"
    words = [*prefix, python, LOOP, ATOMS, STEPS, reading]
    result = tap.bare(*words, env={"OCL_ICD_VENDORS": vendors}, timeout=COLD_CACHE_TIMEOUT)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def view(tap, name, folder):
    text = tap.acceltap("report", "--by", name, "--format", "csv", folder).stdout
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("vendors", [pocl, intel])
def test_openmm_gives_the_same_positions_and_its_steps_are_all_there(tap, vendors):
    alone = openmm(tap, vendors(), "each")
    for reading, reads in (("each", STEPS), ("once", 1)):
        run = [tap.command, "run", "--device-time", "--level", "stacks", "-o", reading]
        assert openmm(tap, vendors(), reading, *run)["result"] == alone["result"]
        kernels = {row["name"]: row for row in view(tap, "kernel", reading)}
        for name in ("computeNonbonded", "integrateVerletPart1", "integrateVerletPart2"):
            launches = STEPS + alone["warm_up_steps"]
            assert int(kernels[name]["calls"]) == int(kernels[name]["timed"]) == launches
        # One more comes before the loop. Each atom has four floats.
        rows = [row for row in view(tap, "caller", reading) if "getState" in row["caller"]]
        (read,) = [row for row in rows if row["function"] == "clEnqueueReadBuffer"]
        assert (int(read["calls"]), int(read["bytes"])) == (reads + 1, (reads + 1) * ATOMS * 16)
    assert "read-back" not in [row["rule"] for row in view(tap, "finding", "once")]


def test_openmm_s_calls_are_those_that_ltrace_counts(tap):
    ltrace = shutil.which("ltrace") or pytest.skip("ltrace is not installed")
    openmm(tap, pocl(), "each", ltrace, "-o", "log", "-L", "-x", "clEnqueue*@libOpenCL.so*")
    lines = (tap.folder / "log").read_text().splitlines()
    theirs = Counter(line.split("@")[0] for line in lines if line.startswith("clEnqueue"))
    openmm(tap, pocl(), "each", tap.command, "run", "-o", "out")
    counts = tap.trace("out").counts
    assert theirs == {name: counts[name] for name in counts if name.startswith("clEnqueue")}
    assert theirs["clEnqueueNDRangeKernel"] > 3 * STEPS
