"""Hosts that work when they are told to, and monitors whose output a test can wait for."""

import contextlib
import json
from collections import Counter

import pytest

from harness import TIMEOUT
from sampling import wait_for

KINDS = {"memcpy": "MemCpy", "memset": "MemSet", "memory": "Memory", "launch": "Kernel"}


def lines_in(path):
    text = path.read_text() if path.exists() else ""
    return [json.loads(line) for line in text.splitlines()[: text.count("\n")]]


def total(lines, key, **wanted):
    return sum(line.get(key, 0) for line in lines if wanted.items() <= line.items())


def assert_add_up(lines, traces):
    """For processes in which no call hands its work on."""
    counts, times, sizes = Counter(), Counter(), Counter()
    for row in (row for trace in traces for row in trace.totals.values()):
        for kind in {"API", KINDS.get(row["category"], "API")}:
            counts[kind] += int(row["calls"])
            times[kind] += int(row["total_ns"] or 0)
        sizes[KINDS.get(row["category"])] += int(row["bytes"] or 0)
    sizes["API"] = sizes["MemCpy"]
    assert counts["API"]
    for kind in ("API", *KINDS.values()):
        assert total(lines, "count", kind=kind) == counts[kind], kind
        assert total(lines, "bytes", kind=kind) == sizes[kind], kind
        error = abs(total(lines, "duration", kind=kind) - times[kind])
        assert error <= counts[kind] + times[kind] / 10**4 + 10, kind


def tell(process, *orders):
    for order in orders:
        process.stdin.write(order + "\n")
        process.stdin.flush()
        pid = int(process.stdout.readline())
    return pid


def end(process):
    """Returns its standard error."""
    _, stderr = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 0, stderr
    return stderr


class Scene:
    def __init__(self, tap, toolchain, stack):
        self.tap, self.stack = tap, stack
        self.program = toolchain.host("monitored.c")
        self.file = tap.folder / "metrics.jsonl"

    def start(self, *words, **options):
        process = self.stack.enter_context(self.tap.start(*words, **{"stdin": -1, **options}))
        self.stack.callback(process.kill)
        return process

    def host(self, *orders, **variables):
        env = {f"ACCELTAP_{name.upper()}": value for name, value in variables.items()}
        process = self.start(self.program, env={"ACCELTAP_OUTPUT": "out", **env})
        tell(process, "nothing", *orders)
        return process

    def acceltap(self, *words, **options):
        return self.start(self.tap.command, *words, preload=False, **options)

    def monitor(self, *flags, path="out", interval="10ms", **options):
        flags = flags or ("-o", self.file)
        return self.acceltap("monitor", path, "--interval", interval, *flags, **options)

    @property
    def lines(self):
        return lines_in(self.file)

    def wait_for(self, count, **wanted):
        wait_for(lambda: total(self.lines, "count", **wanted) >= count)
        assert total(self.lines, "count", **wanted) == count


@pytest.fixture
def scene(tap, toolchain):
    with contextlib.ExitStack() as stack:
        yield Scene(tap, toolchain, stack)
