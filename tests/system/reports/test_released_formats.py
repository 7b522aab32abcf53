"""Every release must read the checked-in trace of each earlier format as that release did."""

import json
import shutil
import tarfile

import pytest

from harness import ROOT, Trace, read_csv

FIXTURES = ROOT / "tests/system/traces"


@pytest.fixture(params=sorted(path.name for path in FIXTURES.glob("v*")))
def expected(request, tap):
    """The fixture's folder. A copy of its trace alone is in the working folder, as `old`."""
    (tap.folder / "old").mkdir()
    shutil.copy(FIXTURES / request.param / "trace.msgpack", tap.folder / "old")
    return FIXTURES / request.param


def assert_same_table(found, expected):
    """Later releases may add columns, and a frame's symbol depends on the files that are here."""
    rows = read_csv(expected)
    assert [{name: row[name] for name in rows[0]} for row in read_csv(found)] == rows


def test_export_gives_the_same_calls(tap, expected):
    result = tap.acceltap("export", "old", "--format", "csv", "-o", "calls.csv")
    assert (result.returncode, result.stderr) == (0, "")
    assert_same_table(tap.folder / "calls.csv", expected / "calls.csv")


def test_report_gives_the_same_totals(tap, expected):
    result = tap.acceltap("report", "old", "--by", "function", "--format", "csv", "-o", "t.csv")
    assert (result.returncode, result.stderr) == (0, "")
    assert_same_table(tap.folder / "t.csv", expected / "totals.csv")


def test_recover_writes_the_same_files(tap, expected):
    assert tap.acceltap("recover", "old").returncode == 0
    for table in expected.glob("*.csv"):
        assert_same_table(tap.folder / "old" / table.name, table)


def test_the_profile_agrees_with_the_calls(tap, expected):
    calls = Trace(expected).calls
    (profile,) = json.loads(tap.acceltap("report", "old", "--format", "json").stdout)["processes"]
    assert (profile["calls"], profile["dropped"]) == (len(calls), 0)
    assert profile["threads"] == len({call["tid"] for call in calls})
    assert [(str(call["tid"]), call["function"]) for call in profile["in_flight"]] == [
        (call["tid"], call["function"]) for call in calls if not call["end_ns"]
    ]


@pytest.fixture(
    params=sorted(FIXTURES.glob("killed-*/*.tar.xz")),
    ids=lambda path: f"{path.parent.name}-{path.name.split('.')[0]}",
)
def recovered(request, tap):
    """What its release recovered from the trace that is in the working folder, as `killed`."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tap.folder)
    return Trace(tap.folder / "recovered")


def assert_same_profile(found, expected):
    assert {key: found[key] for key in expected} == expected


def test_a_killed_trace_opens_whole_with_its_live_files(tap, recovered):
    result = tap.acceltap("report", "killed", "--by", "function", "--format", "csv", "-o", "t.csv")
    assert (result.returncode, result.stderr) == (0, "")
    assert_same_table(tap.folder / "t.csv", recovered.path / "totals.csv")
    report = json.loads(tap.acceltap("report", "killed", "--format", "json").stdout)
    assert_same_profile(report["processes"][0], recovered.profile)
    if recovered.profile["level"] != "totals":
        assert tap.acceltap("export", "killed", "--format", "csv", "-o", "c.csv").stderr == ""
        assert_same_table(tap.folder / "c.csv", recovered.path / "calls.csv")


def test_a_killed_trace_is_recovered_as_its_release_did(tap, recovered):
    result = tap.acceltap("recover", "killed")
    assert (result.returncode, result.stderr) == (0, "")
    trace = Trace(tap.folder / "killed")
    assert trace.files == sorted([*recovered.files, "trace.msgpack"])
    for table in recovered.path.glob("*.csv"):
        assert_same_table(trace.path / table.name, table)
    assert_same_profile(trace.profile, recovered.profile)
