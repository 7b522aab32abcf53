"""Reads what a trace says about its devices."""

import json

import msgpack


def described(trace):
    with open(trace.path / "trace.msgpack", "rb") as file:
        items = [item[3] for item in msgpack.Unpacker(file) if isinstance(item, list)]
    return sorted({text for item in items for _, text in item.get("devices", [])})


def allocated(tap, trace):
    """The values that each device's counter goes through."""
    result = tap.acceltap("export", "--format", "chrome", "-o", "timeline.json", trace.path)
    assert result.returncode == 0, result.stderr
    counters = {}
    for event in json.loads((tap.folder / "timeline.json").read_text())["traceEvents"]:
        if event["ph"] == "C":
            counters.setdefault((event["pid"], event["name"]), []).extend(event["args"].values())
    return list(counters.values())
