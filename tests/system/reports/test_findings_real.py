"""The rules on wasteful programs and their fixed twins on PoCL, and the names of error codes."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import sdk
import simulated_gpu
from rule_subjects import findings
from harness import ROOT, host_source

pytestmark = pytest.mark.native

# Counts and sizes at which the waste stands out also on a busy machine.
PROGRAMS = {
    "small-copies": (8000, 64),
    "allocation-churn": (100_000, 4096),
    "sync-per-launch": (5000, 1),
    "read-back": (3000, 1),
    "launch-bound": (50_000, 1),
    "repeated-build": (3, 1),
    "polling": (2, 15_000),
    "device-idle": (2, 500_000),
    "failed-calls": (2, 0),
    "leak": (20, 65536),
}


@pytest.fixture(scope="module")
def wasteful(toolchain):
    sdk.installed("/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd")
    program = toolchain.compile("wasteful.c", "-lOpenCL")
    # PoCL's first build on a machine would dwarf any waste.
    subprocess.run([program, "leak", "fixed", "1", "64"], check=True, capture_output=True)
    return program


def record(tap, name, *words, **variables):
    variables = {f"ACCELTAP_{key.upper()}": value for key, value in variables.items()}
    env = {"ACCELTAP_OUTPUT": name, "ACCELTAP_CSV": "off", "ACCELTAP_LEVEL": "calls", **variables}
    assert tap.preloaded(*words, env=env).returncode == 0
    return {row["rule"]: row for row in findings(tap, name)}


@pytest.mark.parametrize("rule", PROGRAMS)
def test_a_rule_fires_on_the_wasteful_twin_only(tap, wasteful, rule):
    timed = "on" if rule == "launch-bound" else "off"
    found = {
        twin: record(tap, twin, wasteful, rule, twin, *PROGRAMS[rule], device_time=timed)
        for twin in ("wasteful", "fixed")
    }
    assert rule in found["wasteful"]
    # Thousands of empty kernels are too short with or without the waits, and a kernel that runs
    # beside the host's sleep leaves the device idle for the rest of it.
    left = {"sync-per-launch": "launch-bound", "read-back": "launch-bound", "device-idle": rule}
    assert set(found["fixed"]) <= {left.get(rule)}
    if rule == "device-idle":
        assert found["wasteful"][rule]["least_saving_ns"] > 0
        # On a busy machine the kernel outlasts the sleep, and nothing is left to find.
        rest = found["fixed"].get(rule)
        assert not rest or rest["least_saving_ns"] < rest["saving_ns"] / 2


@pytest.mark.parametrize(
    "rule, function",
    [
        ("small-copies", "clEnqueueWriteBuffer"),
        ("repeated-build", "clBuildProgram"),
        ("leak", "clCreateBuffer"),
    ],
)
def test_stacks_give_the_line(tap, wasteful, rule, function):
    found = record(tap, "out", wasteful, rule, "wasteful", *PROGRAMS[rule], level="stacks")
    file, line = found[rule]["where"].split(":")
    assert function in host_source(file).read_text().splitlines()[int(line) - 1]


def test_a_pageable_copy_on_a_simulated_gpu_is_found_in_its_range(tap, toolchain):
    program = simulated_gpu.host(toolchain, "wasteful_upload.c")
    found = record(tap, "pageable", program)
    assert {rule: row["where"] for rule, row in found.items()} == {
        "pageable-copy": "cudaMemcpyAsync in upload"
    }
    assert record(tap, "pinned", program, "pinned") == {}


@pytest.mark.parametrize("rule", ["small-copies", "sync-per-launch", "failed-calls"])
def test_totals_are_enough_for_some_rules(tap, wasteful, rule):
    for twin, expected in (("wasteful", {rule}), ("fixed", set())):
        assert (
            set(record(tap, twin, wasteful, rule, twin, *PROGRAMS[rule], level="totals"))
            == expected
        )


@pytest.mark.parametrize("level", ["totals", "calls"])
def test_a_wait_for_a_mapped_result_is_in_order(tap, wasteful, toolchain, level):
    program = toolchain.compile("mapped_results.c", "-lOpenCL")
    assert "sync-per-launch" not in record(tap, "out", program, level=level)


@pytest.mark.full
def test_clpeak_waits_after_each_launch_on_purpose(tap, wasteful):
    found = record(tap, "out", sdk.installed("/usr/bin/clpeak", "clpeak"), "--kernel-latency")
    assert found["sync-per-launch"]["where"] == "clFinish after global_bandwidth_v1_local_offset"


REBUILDS = """
import sys, pyopencl
context = pyopencl.create_some_context(False)
for number in range(4):
    option = f"-DN={number * (sys.argv[1] == 'variants')}"
    program = pyopencl._cl._Program(context, "kernel void put(global int *a) { *a = N; }")
    program.build(option.encode())
"""


@pytest.mark.parametrize("kind", ["variants", "repeats"])
def test_builds_with_other_options_are_no_repeats(tap, wasteful, monkeypatch, kind):
    sdk.installed("/usr/lib/python3/dist-packages/pyopencl", "python3-pyopencl")
    monkeypatch.setenv("PYOPENCL_CTX", "0")
    # From its cache PoCL builds in too little time to be worth a finding.
    monkeypatch.setenv("POCL_KERNEL_CACHE", "0")
    found = record(tap, "out", sys.executable, "-c", REBUILDS, kind)
    assert ("repeated-build" in found) == (kind == "repeats")


PYOPENCL = """
import sys, numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
for kind in ("f4", "f8", "i4", "i8", "i2") * 60:
    array = pyopencl.array.to_device(queue, numpy.ones(64, kind))
    if sys.argv[1] == "variants":
        (array + array).get()
    else:
        program = pyopencl.Program(queue.context, "kernel void idle(global char *data) {}").build()
        program.idle(queue, (1,), None, array.data).wait()
"""


@pytest.mark.full
@pytest.mark.parametrize("kind", ["variants", "repeats"])
def test_pyopencl_builds_one_kernel_name_for_each_type(tap, wasteful, monkeypatch, kind):
    sdk.installed("/usr/lib/python3/dist-packages/pyopencl", "python3-pyopencl")
    monkeypatch.setenv("PYOPENCL_CTX", "0")
    found = record(tap, "out", sys.executable, "-c", PYOPENCL, kind)
    assert ("repeated-build" in found) == (kind == "repeats")


def test_launches_that_a_filter_left_out_do_not_join_copies(tap, wasteful):
    words = [wasteful, "leak", "fixed", 5000, 64]
    assert record(tap, "out", *words, categories="memcpy") == {}


def test_asking_what_a_machine_has_is_no_failure(tap, wasteful):
    assert record(tap, "out", sdk.installed("/usr/bin/clinfo", "clinfo")) == {}
    assert any(int(row["errors"]) for row in tap.trace("out").totals.values())


@pytest.mark.full
def test_the_demo_has_a_problem_and_a_fix(tap, wasteful):
    demo = tap.command.with_name("acceltap-demo")
    assert "small-copies" in record(tap, "before", demo)
    assert "small-copies" not in record(tap, "after", demo, "--fixed")


@pytest.mark.parametrize(
    "runtime, header",
    [("opencl", "CL/cl.h"), ("hip", "hip/hip_runtime_api.h"), ("cm", "igfxcmrt/cm_rt.h")]
    + [("level_zero", "level_zero/ze_api.h"), ("cuda", "cuda.h"), ("cuda_driver", "cuda.h")]
    + [("nccl", "nccl.h")],
)
def test_error_names_are_those_of_the_headers(runtime, header):
    homes = {"cuda": sdk.cuda_toolkit, "cuda_driver": sdk.cuda_toolkit, "nccl": sdk.cuda_toolkit}
    include = homes.get(runtime, lambda: Path("/usr"))() / "include"
    sdk.installed(include / header, f"the SDK of {runtime}")
    folder = ROOT / "tools/findings/errors"
    declared = runpy.run_path(str(folder / "derive.py"))["declared"](runtime, include)
    table = set((folder / f"{runtime}.def").read_text().splitlines())
    named = {code for code, name in declared if f"ERROR({runtime}, {code}, {name})" in table}
    assert len(named) > 5 and named == {code for code, _ in declared}
