"""Runs a check's program, and says what tests/gpu/run demands of a trace with device times."""

import csv
import json
import os
import re
import subprocess

from workloads import UNUSABLE

TIMEOUT = 240

# Our events lie just inside the program's own, a few microseconds from each.
SHARE, SLACK_NS = 0.01, 30_000


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def last_line(text):
    return text.strip().rpartition("\n")[2]


def measure(words, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("ACCELTAP_")}
    environment = {**inherited, **variables}
    result = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=TIMEOUT)
    if result.returncode == UNUSABLE:
        raise Skipped(last_line(result.stderr.partition("acceltap: ")[0]))
    if result.returncode:
        side = "with" if variables or "run" in words else "without"
        raise Failed(f"status {result.returncode} {side} acceltap: {result.stderr[-2000:]}")
    return json.loads(last_line(result.stdout))


def expect(what, found, wanted):
    if found != wanted:
        raise Failed(f"{what}: {found}, expected {wanted}")


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def source_of(command, trace):
    """Of the device times, as the summary names it."""
    summary = subprocess.check_output([command, "report", trace], text=True)
    return "".join(re.findall(r"^device +times from ([^;\n]*)", summary, re.M))


def checked_spans(trace, spans_of_graph=1):
    """Each operation has one time, which lies between its call's start and its wait's end."""
    calls = [call for call in read_csv(trace / "calls.csv") if call["api"] == "cuda_driver"]
    spans = read_csv(trace / "device.csv")
    profile = json.loads((trace / "profile.json").read_text())
    expect("operations without a device time", profile["device_uncollected"], 0)
    work = [call for call in calls if call["category"] in ("launch", "memcpy", "memset")]
    work = [call for call in work for _ in range(spans_of_graph if call["model"] else 1)]
    expect("device times", len(spans), len(work))
    waits = [call for call in calls if call["function"] == "cuStreamSynchronize"]
    for call, span in zip(work, spans):
        expect("the call of a device time", span["id"], call["id"])
        if int(span["start_ns"]) < int(call["start_ns"]):
            raise Failed(f"device time {span['id']} starts before its call")
        later = (wait for wait in waits if int(wait["id"]) > int(call["id"]))
        wait = next((wait for wait in later if wait["stream"] == call["stream"]), None)
        if wait and int(span["end_ns"]) > int(wait["end_ns"]):
            raise Failed(f"device time {span['id']} ends after the wait for it")
    return spans


def check_kernel_times(spans, own_ms):
    """The program has timed its last launches itself."""
    launches = [span for span in spans if span["category"] == "launch"][-len(own_ms) :]
    expect("timed launches", len(launches), len(own_ms))
    for span, milliseconds in zip(launches, own_ms):
        ours, own = int(span["duration_ns"]), round(milliseconds * 1e6)
        if abs(ours - own) > SHARE * own + SLACK_NS:
            raise Failed(f"a kernel's time: {ours} ns, but {own} ns by the program's events")


def check_frequencies(trace):
    path = trace / "samples.csv"
    rows = read_csv(path) if path.exists() else []
    wanted = ("cuda", "0", "frequency_mhz")
    values = [float(r["value"]) for r in rows if (r["api"], r["device"], r["metric"]) == wanted]
    if not values or not all(50 <= value <= 5000 for value in values):
        raise Failed(f"clock frequencies from NVML: {values}")
