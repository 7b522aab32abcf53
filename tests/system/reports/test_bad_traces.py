"""Damaged traces yield what is intact, and hostile ones cost little and harm nothing."""

import csv
import io
import json
import os
import pty
import re
import resource
import struct
import subprocess
import tty

import msgpack
import pytest

from harness import ROOT
from made_up import HEADER, MARKER, frame, pack
from sdk import installed

MIB = 1 << 20
RELEASED = ROOT / "tests/system/traces/v1/trace.msgpack"


def chunk(ring=0, sequence=0, calls=1, start=0, **changes):
    """Thread 7 makes `calls` calls of function 1, of one tick each, from `start` on."""
    mark = b"\x83\x00" + struct.pack("<Q", 2 * start) + b"\x00\x21\x20\x07"
    records = mark + b"\x00\x01\x00\x01" * calls
    fields = {"ring": ring, "sequence": sequence, "calls": calls, "earliest": start}
    return {"kind": "chunk", "records": records, **fields, **changes}


PROCESS = {"kind": "process", "id": 5, "pid": 6, "program": "made-up", "clock": [0, 0, 0]}
NAMES = {"kind": "names", "functions": [[1, "clFlush", "opencl", "other"]]}
END = {"kind": "end", "clean": True}

# Five chunks of 100 calls each, in a trace that ends as a finished one does.
CHUNKS = [chunk(sequence=100 * i, calls=100, start=100 * i) for i in range(5)]
RING = {"kind": "ring", "ring": 0, "position": 500, "cells": [[1, 0, 500, 500, 1, 1, 500]]}
OBJECTS = [PROCESS, NAMES, *CHUNKS, RING, PROCESS, NAMES, END]


def store(tap, data):
    (tap.folder / "bad").mkdir(exist_ok=True)
    (tap.folder / "bad/trace.msgpack").write_bytes(data)


def around(*objects):
    return pack([PROCESS, NAMES, *objects, END])


def spans(data):
    """Each framed object, with where it starts and ends."""
    unpacker = msgpack.Unpacker(io.BytesIO(data))
    next(unpacker)
    start = unpacker.tell()
    for _, _, _, content in unpacker:
        yield content, start, unpacker.tell()
        start = unpacker.tell()


def rows_of(result):
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout), strict=True))


def starts_of(result):
    return [int(row["start_ns"]) for row in rows_of(result)]


def assert_refused(result, reason):
    assert (result.returncode, result.stdout) == (2, "")
    assert re.fullmatch(f"acceltap: cannot [^\n]*{reason}[^\n]*\n", result.stderr)


def bounded(tap, *words, memory=256 * MIB):
    """Runs a command that dies if it spins, and that fails if it wants much memory."""

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))

    return tap.acceltap(*words, preexec_fn=None if tap.emulator or tap.is_sanitized else limit)


def test_a_whole_trace_gives_no_warning(tap):
    store(tap, pack(OBJECTS))
    result = tap.acceltap("export", "bad")
    assert (starts_of(result), result.stderr) == (list(range(500)), "")


def test_truncation_keeps_whole_chunks_and_counts_the_rest(tap):
    data = pack(OBJECTS)
    calls = 0
    for content, start, end in spans(data):
        for kept in (0, 1, len(MARKER) + 2, 20, end - start - 1):
            store(tap, data[: start + kept])
            result = tap.acceltap("export", "bad")
            assert starts_of(result) == list(range(calls))
            told = f" {kept} bytes? cannot be read" if kept else f"after the first {calls} "
            assert re.fullmatch(f"acceltap: warning: .*{told}.*\n", result.stderr)
        calls += content.get("calls", 0)


def test_a_real_trace_cut_anywhere_gives_only_calls_that_were_made(tap):
    def calls(result):
        return {(row["tid"], row["function"], row["bytes"]) for row in rows_of(result)}

    data = RELEASED.read_bytes()
    whole = calls(tap.acceltap("export", RELEASED))
    before = set()
    for size in [*range(len(HEADER), len(data), 97), len(data) - 1]:
        store(tap, data[:size])
        result = tap.acceltap("export", "bad")
        assert before <= calls(result) <= whole
        assert "warning" in result.stderr
        before = calls(result)
    assert before == whole


@pytest.mark.parametrize("size", [0, 1, len(HEADER) - 1])
def test_a_trace_cut_inside_its_header_is_no_trace(tap, size):
    store(tap, HEADER[:size])
    assert_refused(tap.acceltap("report", "bad"), "not an acceltap trace")


@pytest.mark.parametrize(
    "place", [0, 7, 9, 10, 15, 20, 200], ids=lambda place: f"byte {place} of the frame"
)
def test_damage_to_a_chunk_costs_its_rows_and_no_totals(tap, place):
    data = bytearray(pack(OBJECTS))
    _, start, end = list(spans(data))[OBJECTS.index(CHUNKS[2])]
    data[start + place] ^= 0x10
    store(tap, data)
    result = tap.acceltap("export", "bad")
    assert starts_of(result) == [*range(200), *range(300, 500)]
    assert f" {end - start} bytes cannot be read, and the rows of 100 calls" in result.stderr
    (total,) = rows_of(tap.acceltap("report", "bad", "--format", "csv"))
    assert total["calls"] == "500"


def test_damage_to_the_start_costs_no_name_and_no_process(tap):
    data = pack(OBJECTS)
    _, _, end = list(spans(data))[OBJECTS.index(NAMES)]
    store(tap, bytes(end) + data[end:])
    result = tap.acceltap("export", "bad")
    assert [(row["pid"], row["function"]) for row in rows_of(result)] == [("6", "clFlush")] * 500
    assert f" {end} bytes cannot be read" in result.stderr


def test_a_long_hole_is_crossed(tap):
    hole = bytes(3 * MIB + 5)
    store(tap, pack(OBJECTS[:4]) + hole + pack(OBJECTS[4:])[len(HEADER):])
    result = tap.acceltap("export", "bad")
    assert starts_of(result) == list(range(500))
    assert f" {len(hole):,} bytes cannot be read" in result.stderr


def test_unknown_kinds_and_keys_are_skipped(tap):
    later = {"later": {"kind": "end", "values": [1.5, None, b"x", msgpack.ExtType(1, b"y")]}, 1: 2}
    objects = [{**later, **content} for content in OBJECTS]
    objects[3:3] = [{**CHUNKS[0], "kind": "later", "ring": 9}, {}]
    store(tap, pack(OBJECTS))
    expected = tap.acceltap("export", "bad").stdout
    store(tap, pack(objects))
    result = tap.acceltap("export", "bad")
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, "")


def test_a_newer_format_is_refused(tap):
    store(tap, msgpack.packb({"format": "acceltap", "version": 99}) + frame(PROCESS))
    assert_refused(tap.acceltap("report", "bad"), "version 99")


UNPARSABLE = {
    "huge array": b"\x81\xa1k\xdd\xff\xff\xff\xff",
    "huge map": b"\xdf\xff\xff\xff\xff",
    "huge string": b"\x81\xa1k\xdb\xff\xff\xff\xff",
    "millions of items": b"\x81\xa1k\xdd\x00\x70\x00\x00" + bytes(0x700000),
    "deep nesting": b"\x81\xa1k" + b"\x91" * 100_000 + b"\x00",
    "no map": b"\x01",
}


@pytest.mark.parametrize("name", UNPARSABLE)
def test_an_object_that_cannot_be_parsed_counts_as_damage(tap, name):
    store(tap, around(UNPARSABLE[name], chunk()))
    result = bounded(tap, "export", "bad")
    assert starts_of(result) == [0]
    assert f" {len(frame(UNPARSABLE[name])):,} bytes cannot be read" in result.stderr


PAST_A_LIMIT = {
    "function id": {"kind": "names", "functions": [[4096, "f", "api", "other"]]},
    "string id": {"kind": "names", "strings": [[1 << 21, "s"]]},
    "wrapping string id": {"kind": "names", "strings": [[(1 << 64) - 1, "s"]]},
    "unseen id": {"kind": "names", "unseen": [[256, "s"]]},
    "ring of a chunk": chunk(ring=1 << 40),
    "sequence": chunk(sequence=1 << 48),
    "calls": {**chunk(), "calls": 1 << 60},
    "ring": {**RING, "ring": 65535},
    "position": {**RING, "position": 1 << 63},
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_number_past_its_limit_is_refused(tap, name):
    store(tap, around(PAST_A_LIMIT[name]))
    assert_refused(bounded(tap, "report", "bad"), "past a limit")


def test_the_highest_ids_are_read(tap):
    names = {"kind": "names", "strings": [[(1 << 21) - 1, "s"]], "unseen": [[255, "u"]]}
    store(tap, around(names, chunk(ring=65534), {"kind": "ring", "ring": 65534}))
    result = bounded(tap, "report", "bad")
    assert (result.returncode, result.stderr) == (0, "")
    assert " 1 call," in result.stdout


def test_endless_open_calls_are_refused(tap):
    records = chunk(calls=16000)["records"]
    store(tap, around(*({"kind": "ring", "ring": i, "open": records} for i in range(20))))
    assert_refused(bounded(tap, "report", "bad"), "past a limit")


@pytest.mark.parametrize(
    "changes",
    [{"calls": 9}, {"earliest": 9}, {"records": b"\xff"}, {"records": b"\0\1\0\1" * 20000}],
    ids=["false count", "false start", "cut record", "too many records"],
)
def test_a_chunk_that_lies_is_refused(tap, changes):
    store(tap, around({**chunk(), **changes}))
    assert_refused(bounded(tap, "export", "bad", "-o", "calls.csv"), "make no sense")
    assert not (tap.folder / "calls.csv").exists()


def test_a_file_of_false_frames_is_refused(tap):
    """Checking each of these frames would mean a checksum over terabytes."""
    false = MARKER + struct.pack(">IBQ", 4 * MIB, 0xCF, 0)
    store(tap, pack([PROCESS]) + false * 500_000)
    assert_refused(bounded(tap, "report", "bad"), "make no sense")


@pytest.mark.native
@pytest.mark.unsanitized
def test_absurd_overlap_is_read_within_bounded_memory(tap):
    store(tap, around(*(chunk(ring=ring, calls=2) for ring in range(60_000))))
    # A child's peak includes its parent's memory, so a small program has to start it.
    timer = [installed("/usr/bin/time", "time"), "--format=%M", "--output=peak"]
    result = tap.bare(*timer, tap.command, "export", "bad", "-o", "calls.csv")
    assert result.returncode == 0, result.stderr
    assert len((tap.folder / "calls.csv").read_text().splitlines()) == 1 + 120_000
    assert int((tap.folder / "peak").read_text()) * 1024 < 512 * MIB


ESCAPES = "A\x1b]0;title\x07\x1b[2J\x9b2J\rZ"


def store_hostile_names(tap):
    objects = [content for content, _, _ in spans(RELEASED.read_bytes())]
    for content in objects:
        if content["kind"] == "process":
            content.update(program=ESCAPES, host=ESCAPES, run=ESCAPES)
        if content["kind"] == "names":
            content["unseen"] = [[1, ESCAPES]]
            content["strings"] = [[1, ESCAPES + "\0"]]
            for entry in content["functions"]:
                entry[1:3] = [ESCAPES + entry[1], ESCAPES + "BAD"]
    raw = (msgpack.packb(content).replace(b"BAD", b"\x9b\xff\xc2") for content in objects)
    store(tap, pack(raw))


def on_terminal(tap, *words):
    """Returns the status, and the bytes that a terminal would get."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    shown = b""
    with tap.start(tap.command, *words, env={"NO_COLOR": 1}, preload=False, **streams) as process:
        os.close(theirs)
        try:
            while part := os.read(ours, 65536):
                shown += part
        except OSError:  # how Linux says that the other end is closed
            pass
    os.close(ours)
    # A slow machine may draw the progress bar, which is ours.
    return process.returncode, re.sub(rb"\r[ -~]*\] +\d+%|\r +\r", b"", shown)


@pytest.mark.parametrize(
    "command",
    [
        "report",
        "report --format json",
        "report --format csv",
        "report --by function",
        "report --by thread",
        "export",
    ],
)
def test_names_send_no_escape_codes_to_a_terminal(tap, command):
    store_hostile_names(tap)
    status, shown = on_terminal(tap, *command.split(), "bad")
    assert status == 0
    assert b"]0;title" in shown
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", shown.decode("utf-8"))


def test_hostile_names_leave_json_valid(tap):
    store_hostile_names(tap)
    report = json.loads(tap.acceltap("report", "bad", "--format", "json").stdout)
    assert report["processes"][0]["program"] == ESCAPES
    assert report["functions"][0]["api"] == ESCAPES + "???"


def test_a_long_name_is_cut(tap):
    store(tap, pack([PROCESS, {**NAMES, "functions": [[1, "x" * MIB, "a"]]}, chunk(), END]))
    (row,) = rows_of(tap.acceltap("export", "bad"))
    assert row["function"] == "x" * 4096


@pytest.mark.parametrize("path", ["bad", "bad/trace.msgpack"])
@pytest.mark.parametrize(
    "make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")], ids=["fifo", "device"]
)
def test_what_is_no_regular_file_is_refused(tap, make, path):
    (tap.folder / "bad").mkdir()
    make(tap.folder / "bad/trace.msgpack")
    assert_refused(bounded(tap, "report", path), "not a regular file")


def store_control(tap, layout, release):
    store(tap, pack([PROCESS, NAMES, chunk()]))
    (tap.folder / "bad/live").mkdir()
    control = struct.pack("<8sQ32sQ", b"ATAPLIVE", layout, release, PROCESS["id"])
    (tap.folder / "bad/live/control").write_bytes(control.ljust(4096, b"\0"))


@pytest.mark.parametrize("command", ["report", "recover"])
def test_live_files_of_another_layout_name_their_release_and_are_kept(tap, command):
    store_control(tap, 1000, b"9.9.9\x1b[2J")
    assert_refused(tap.acceltap(command, "bad"), re.escape(r"release 9.9.9\x1b[2J"))
    assert (tap.folder / "bad/live/control").exists()


def live_layout():
    return int(re.search(r"#define LIVE_LAYOUT (\d+)", (ROOT / "dump/write/live.h").read_text())[1])


@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_bytes(b"\xff" * MIB),
        lambda path: path.write_bytes(b"\0" * 100),
        os.mkfifo,
        lambda path: path.symlink_to("/dev/zero"),
    ],
    ids=["garbage", "cut", "fifo", "link"],
)
def test_a_bad_ring_costs_only_its_own_calls(tap, make):
    store_control(tap, live_layout(), b"")
    make(tap.folder / "bad/live/ring.0")
    result = bounded(tap, "export", "bad")
    assert starts_of(result) == [0]
    assert "the latest calls of 1 thread cannot be read" in result.stderr
