"""The interpreters under test, and what a trace says of their frames."""

import json
import sys
from collections import defaultdict

import pytest

import sdk
from harness import host_source, read_csv

WITH_GIL = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
RELEASES = [*WITH_GIL, "3.13t", "3.14t"]
ALL = [pytest.param("debian", marks=pytest.mark.native)]
ALL += [pytest.param(release, marks=pytest.mark.full) for release in RELEASES]


def python(release, emulator=()):
    if release == "debian":
        return sys.executable
    build = "*t" if release.endswith("t") else f"*_cp{release.replace('.', '')}"
    build = build if release in RELEASES[4:] else "*_cpython"
    specs = [f"python={release.rstrip('t')}.*={build}", *["greenlet"] * (release in WITH_GIL)]
    specs = [specs[0], "--platform=linux-aarch64"] if emulator else specs
    return sdk.conda(*specs, with_dependencies=True) / "bin/python"


def witnessed(toolchain, **more):
    """The variables for a program that imports python_witness."""
    folder = host_source("python_witness.py").parent
    return {"WITNESS_RUNTIME": toolchain.mock(), "PYTHONPATH": folder, **more}


def logged_frames(tap):
    return dict(map(json.loads, (tap.folder / "frames.jsonl").read_text().splitlines()))


def recorded_stacks(tap):
    """The rows of stacks.csv for each copy, by its size."""
    copies = {}
    for trace in tap.traces():
        stacks, path = defaultdict(list), trace.path / "stacks.csv"
        for row in read_csv(path) if path.exists() else []:
            stacks[row["stack"]].append(row)
        for call in trace.calls:
            if call["function"] == "clEnqueueWriteBuffer":
                copies[int(call["bytes"])] = stacks[call.get("stack")]
    return copies


def script_frames(stack):
    return [[row["file"], int(row["line"]), row["symbol"]] for row in stack if not row["offset"]]


def line_of(script, word):
    """The line that ends in the comment `# line: word`."""
    lines = host_source(script).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"# line: {word}")]
    return number
