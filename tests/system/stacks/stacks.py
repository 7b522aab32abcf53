"""What the tests of stacks share."""

import csv
import io
from collections import defaultdict

from harness import host_source, read_csv

STACKS = {"ACCELTAP_LEVEL": "stacks"}


def record(tap, *words, status=0, env=None):
    result = tap.preloaded(*words, env={**STACKS, **(env or {})})
    assert (result.returncode, result.stderr) == (status, "")
    return result


def stacks_of(trace, function, column="symbol"):
    """The frames of each call of the function, innermost first."""
    frames = defaultdict(list)
    for row in read_csv(trace.path / "stacks.csv"):
        assert int(row["frame"]) == len(frames[row["stack"]])
        # The compiler may add a suffix such as .constprop.0.
        row["symbol"] = row["symbol"].split(".")[0]
        frames[row["stack"]].append(row[column])
    return [frames[row["stack"]] for row in trace.calls if row["function"] == function]


def line_of(source, word):
    lines = host_source(source).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if f"/* line: {word} */" in line]
    return str(host_source(source)), str(number)


def by_caller(tap, function=None, warning="", **options):
    result = tap.acceltap("report", ".", "--by", "caller", "--format", "csv", **options)
    assert (result.returncode, result.stderr) == (0, warning)
    rows = csv.DictReader(io.StringIO(result.stdout))
    return [row for row in rows if function in (None, row["function"])]


def places(rows):
    return {(row["file"], row["line"]): int(row["calls"]) for row in rows}
