"""Holds a trace against the host's own count of its calls, which ledger.h keeps."""

import contextlib
import csv
import io
import os
import signal
import struct
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from harness import TIMEOUT

LANES = 256
FUNCTION = "clEnqueueWriteBuffer"
SCENE_CALLS = 5
LEVELS = ["calls", "totals"]


def check_files(trace, has_rows):
    """The folder has the result files for its options, and nothing else."""
    profile = trace.profile
    files = ["profile.json", "totals.csv", "trace.msgpack"]
    if has_rows:
        files += ["calls.csv"]
        files += ["device.csv"] if profile["device_operations"] is not None else []
    # Its size does not follow the calls, so it may fit where theirs do not.
    if profile["level"] == "stacks" and (has_rows or "stacks.csv" in trace.files):
        files += ["stacks.csv"]
    # The command adds it when it finishes a trace; the library does not.
    if profile["level"] == "stacks" and "lines.msgpack" in trace.files:
        files += ["lines.msgpack"]
    assert trace.files == sorted(files)


def read_ledger(folder):
    """Maps each lane in use to its calls (begun, returned). Empty until the host has made it."""
    try:
        data = (folder / "ledger").read_bytes()
    except FileNotFoundError:
        return {}
    lanes = enumerate(struct.iter_unpack("=QQ48x", data))
    return {lane: counts for lane, counts in lanes if counts[0]}


def returned_calls(folder):
    return sum(returned for _, returned in read_ledger(folder).values())


def numbers_by_lane(rows):
    """The numbers of each lane's calls, in the order of the rows."""
    numbers = defaultdict(list)
    for row in rows:
        if row["function"] == FUNCTION:
            number, lane = divmod(int(row["bytes"]), LANES)
            numbers[lane].append(number)
    return numbers


def check_rows(rows, lanes):
    """Each call that returned has one whole row. Only the call in hand may or may not be there."""
    seen = numbers_by_lane(rows)
    ended = numbers_by_lane(row for row in rows if row["end_ns"])
    assert set(seen) <= set(lanes), f"rows of lanes {sorted(seen)}, not {sorted(lanes)}"
    for lane, (begun, returned) in lanes.items():
        numbers = sorted(seen[lane])
        is_gapless = numbers == list(range(1, len(numbers) + 1))
        assert is_gapless, f"lane {lane}: rows are missing or doubled"
        assert returned <= len(ended[lane]) <= len(numbers) <= begun, (
            f"lane {lane}: {returned} calls returned and {begun} began, "
            f"but {len(ended[lane])} of {len(numbers)} rows ended"
        )


def check_spans(trace, rows, lanes):
    """Each call that returned has one span, unless that is counted as never collected."""
    spans, profile = trace.device, trace.profile
    assert len(spans) == profile["device_operations"]
    # A thread that is cut off during the exit may have stored a span and not yet its call.
    joined = [span for span in spans if span["id"]]
    assert len({span["id"] for span in joined}) == len(joined) >= len(spans) - len(lanes)
    assert all(rows[int(span["id"]) - 1]["bytes"] == span["bytes"] for span in joined)
    returned = sum(returned for _, returned in lanes.values())
    assert len(spans) + profile["device_uncollected"] >= returned


def check_totals(totals, lanes):
    """The sum of the sizes would also show a lost call that a doubled one makes up for."""
    row = totals.get(FUNCTION, {"calls": 0, "bytes": 0})
    begun, returned = ({lane: pair[i] for lane, pair in lanes.items()} for i in (0, 1))
    least, most = sum(returned.values()), sum(begun.values())
    assert least <= int(row["calls"]) <= most, f"{row['calls']} calls, not {least} to {most}"

    def size(counts):
        return sum(LANES * n * (n + 1) // 2 + lane * n for lane, n in counts.items())

    surplus = (int(row["bytes"] or 0) - size(returned)) % 2**64
    assert surplus <= size(begun) - size(returned), f"{surplus} bytes too many"


def check_trace(trace, lanes):
    """A finished trace holds exactly these lanes' calls, and its files agree."""
    profile = trace.profile
    check_totals(trace.totals, lanes)
    assert profile["calls"] == sum(trace.counts.values())
    assert profile["dropped"] == 0, f"{profile['dropped']} rows were dropped"
    if profile["level"] != "totals":
        rows = trace.calls
        assert len(rows) == profile["calls"], f"{len(rows)} rows for {profile['calls']} calls"
        check_rows(rows, lanes)
        if profile["device_operations"] is not None:
            check_spans(trace, rows, lanes)


def check_dropped(trace, rows, lanes):
    """Totals are whole, no row is there twice, and `dropped` is the number that is missing."""
    profile = trace.profile
    check_totals(trace.totals, lanes)
    assert profile["calls"] == sum(trace.counts.values())
    assert len(rows) == profile["calls"] - profile["dropped"]
    assert all(len(set(each)) == len(each) for each in numbers_by_lane(rows).values())


def recover(tap, path="."):
    result = tap.acceltap("recover", path)
    assert result.returncode == 0, result.stderr
    return result


def exported_rows(tap, path="."):
    result = tap.acceltap("export", path, "--format", "csv")
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout), strict=True))


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.0002)


@contextlib.contextmanager
def running(tap, *words, **options):
    """A process that is killed, if need be, at the end of the block."""
    with tap.start(*words, stdin=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def await_host(process):
    """Returns once the host is in wait_for_test()."""
    assert process.stdout.readline() == "waiting\n"


def resume_host(process):
    """Lets the host run from wait_for_test() to its end."""
    stdout, stderr = process.communicate("\n", timeout=TIMEOUT)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def status_fields(path):
    lines = Path(path).read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def peak_memory(pid):
    """In bytes; 0 once the process has ended."""
    return 1024 * int(status_fields(f"/proc/{pid}/status").get("VmHWM", "0").split()[0])


def stop_in_spill(process):
    """
    Leaves the process stopped with a thread in acceltap's slow path, which shows as a blocked
    SIGTERM. In a host whose threads are all in their loops, that is a spill.
    """

    def is_caught():
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        for task in Path(f"/proc/{process.pid}/task").iterdir():
            if int(status_fields(task / "status")["SigBlk"], 16) >> signal.SIGTERM - 1 & 1:
                return True
        process.send_signal(signal.SIGCONT)
        return False

    wait_until(is_caught)
