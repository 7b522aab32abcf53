"""What the report says of work that was recorded once and run later."""

import csv


def view(tap, name):
    result = tap.acceltap("report", ".", "--by", name, "--format", "csv")
    return list(csv.DictReader(result.stdout.splitlines()))


def kernels(tap):
    return {row["name"]: int(row["calls"]) for row in view(tap, "kernel")}


def copied(tap):
    """The bytes in each direction. Fills have none."""
    sums = {}
    for row in view(tap, "copy"):
        sums[row["direction"]] = sums.get(row["direction"], 0) + int(row["bytes"] or 0)
    return sums
