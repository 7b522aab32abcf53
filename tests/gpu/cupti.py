"""Holds recorded calls against torch.profiler's trace of the same steps, which comes from CUPTI."""

import json
from collections import Counter
from pathlib import Path

from device import Failed, expect, measure, read_csv, source_of
from scores import view
from loop import MARK

DIRECTIONS = {"HtoD": "h2d", "DtoH": "d2h", "DtoD": "d2d"}
KINDS = {"kernel": "launch", "gpu_memcpy": "memcpy", "gpu_memset": "memset"}

# Of the device's time in all, between two runs of the same steps.
SHARE = 0.15


def steps_of(calls, skipped=0):
    """The calls of the last steps, or of those before so many."""
    marks = [at for at, call in enumerate(calls) if call["function"] == MARK]
    marks = marks[: len(marks) - 2 * skipped][-2:]
    expect("marks around the steps", len(marks), 2)
    return calls[marks[0] : marks[1]]


def work_of(events):
    return [event for event in events if event.get("cat") in KINDS]


def expect_same(what, ours, theirs, who="CUPTI"):
    if ours != theirs:
        only_ours, only_theirs = (ours - theirs).most_common(3), (theirs - ours).most_common(3)
        raise Failed(f"{what}: only acceltap has {only_ours}, and only {who} has {only_theirs}")


def check_against_cupti(calls, events):
    """A graph is one launch to acceltap. To CUPTI it is several operations of one call."""
    work = work_of(events)
    sizes = Counter(event["args"]["correlation"] for event in work)
    replays = {e["args"]["correlation"] for e in events if "GraphLaunch" in e.get("name", "")}
    replays |= {correlation for correlation, size in sizes.items() if size > 1}
    work = [event for event in work if event["args"]["correlation"] not in replays]
    launches = [call for call in calls if call["category"] == "launch"]
    expect("graph launches, against CUPTI", sum(not c["grid"] for c in launches), len(replays))

    def kernel(event):
        shape = ("x".join(map(str, event["args"][key])) for key in ("grid", "block"))
        return (event["name"], *shape)

    ours = Counter((c["kernel"], c["grid"], c["block"]) for c in launches if c["grid"])
    expect_same("kernels", ours, Counter(kernel(e) for e in work if e["cat"] == "kernel"))

    def copy(event):
        return DIRECTIONS[event["name"].split()[1]], str(event["args"]["bytes"])

    ours = Counter((c["direction"], c["bytes"]) for c in calls if c["category"] == "memcpy")
    expect_same("copies", ours, Counter(copy(e) for e in work if e["cat"] == "gpu_memcpy"))


def counted(events):
    """In a graph the driver runs some copies and fills as kernels of its own, such as memset32."""

    def key(event):
        is_memory = event["cat"] == "kernel" and event["name"].startswith(("memcpy", "memset"))
        kind = event["name"][:6] if is_memory else KINDS[event["cat"]]
        return event["name"] if kind == "launch" else kind

    return Counter(map(key, work_of(events)))


def check_spans_against_cupti(spans, events):
    """The same steps, once under each profiler. Returns our device time divided by theirs."""
    ours = Counter(s["name"] if s["category"] == "launch" else s["category"] for s in spans)
    expect_same("timed work", ours, counted(events))
    ratio = sum(int(s["duration_ns"]) for s in spans) / sum(e["dur"] * 1e3 for e in work_of(events))
    if abs(ratio - 1) > SHARE:
        raise Failed(f"the device's time is {ratio:.2f} of torch.profiler's")
    return ratio


def check_profile_is_whole(events):
    """Each kernel lies after its call and within the profile, as it does without acceltap."""
    calls = [event for event in events if event.get("cat") in ("cuda_runtime", "cuda_driver")]
    starts = {call["args"]["correlation"]: call["ts"] for call in calls}
    for event in work_of(events):
        delay_us = event["ts"] - starts.get(event["args"]["correlation"], float("inf"))
        if not -1000 < delay_us < 10e6:
            raise Failed(f"torch.profiler has {event['name'][:60]} {delay_us} us after its call")


def check_traced_loop(command, folder, python, name, **variables):
    """acceltap has CUPTI for some steps, and then gives way to torch.profiler for as many."""
    profile, traces = Path(folder, "profile.json"), Path(folder, "traces")
    script = Path(__file__).with_name("loop.py")
    loop = [python, "-B", script, name, "--twice", "--profile", profile]
    measure([command, "run", "--device-time", "-o", traces, "--", *loop], **variables)
    events = json.loads(profile.read_text())["traceEvents"]
    check_profile_is_whole(events)
    trace = max(traces.glob("*/calls.csv"), key=lambda path: path.stat().st_size).parent
    wanted = "CUPTI and pairs of events (the program's own profiler took CUPTI)"
    expect("the source", source_of(command, trace), wanted)
    ids = {call["id"] for call in steps_of(read_csv(trace / "calls.csv"), skipped=1)}
    spans = [span for span in read_csv(trace / "device.csv") if span["id"] in ids]
    replayed = [row for row in view(command, trace, "caller") if "(replayed)" in row["function"]]
    if name != "jax":  # which builds its graphs on a thread that runs no Python
        expect("replayed work without a line", [row for row in replayed if not row["line"]], [])
    return check_spans_against_cupti(spans, events)
