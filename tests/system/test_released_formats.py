"""Every release must read the checked-in trace of each earlier format as that release did."""

import json
import shutil

import pytest

from harness import ROOT, Trace, read_csv

FIXTURES = ROOT / "tests/system/traces"


@pytest.fixture(params=sorted(path.name for path in FIXTURES.iterdir()))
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
