"""A trace of `tests/gpu/loop.py distributed` on an H200, with CUPTI's list of the same work."""

import csv
import io
import json
import sys
import tarfile

import pytest

from harness import ROOT

sys.path.append(str(ROOT / "tests/gpu"))
from cupti import check_against_cupti, steps_of  # noqa: E402
from device import Failed  # noqa: E402


@pytest.fixture
def events(tap):
    with tarfile.open(ROOT / "tests/system/traces/h200/distributed.tar.xz") as archive:
        archive.extractall(tap.folder)
    return json.loads((tap.folder / "cupti.json").read_text())


def rows(tap, *words):
    text = tap.acceltap(*words, "--format", "csv", "trace").stdout
    return list(csv.DictReader(io.StringIO(text)))


def test_its_kernels_and_copies_are_those_that_cupti_saw(tap, events):
    calls = steps_of([call for call in rows(tap, "export") if call["api"] == "cuda_driver"])
    check_against_cupti(calls, events)
    for lost in ("kernel", "gpu_memcpy"):
        at = next(at for at, event in enumerate(events) if event["cat"] == lost)
        with pytest.raises(Failed, match="only acceltap has"):
            check_against_cupti(calls, events[:at] + events[at + 1 :])


def test_what_nccl_asks_of_the_driver_is_no_finding(tap, events):
    errors = {row["function"]: row["errors"] for row in rows(tap, "report", "--by", "function")}
    assert (errors["cuLibraryGetKernel"], errors["cuCtxGetDevice"]) == ("4", "19")
    assert "failed-calls" not in [row["rule"] for row in rows(tap, "report", "--by", "finding")]


def test_the_summary_finds_no_failure_and_no_full_queue(tap, events):
    """The loop is host-bound, and all that fails is a question or comes after the runtime's end."""
    summary = tap.acceltap("report", "trace").stdout
    lines = {line.split()[0]: line for line in summary.splitlines() if line}
    assert "failed" not in lines and "waiting" not in lines["wall"]
