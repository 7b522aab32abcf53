"""Holds recorded calls against torch.profiler's trace of the same steps, which comes from CUPTI."""

from collections import Counter

from device import Failed, expect
from loop import MARK

DIRECTIONS = {"HtoD": "h2d", "DtoH": "d2h", "DtoD": "d2d"}


def steps_of(calls):
    marks = [at for at, call in enumerate(calls) if call["function"] == MARK][-2:]
    expect("marks around the steps", len(marks), 2)
    return calls[marks[0] : marks[1]]


def expect_same(what, ours, theirs):
    if ours != theirs:
        only_ours, only_theirs = (ours - theirs).most_common(3), (theirs - ours).most_common(3)
        raise Failed(f"{what}: only acceltap has {only_ours}, and only CUPTI has {only_theirs}")


def check_against_cupti(calls, events):
    """A graph is one launch to acceltap. To CUPTI it is several operations of one call."""
    work = [event for event in events if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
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
