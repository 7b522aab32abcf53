"""Writes traces from Python, as docs/trace-format.md describes them. A tick is a nanosecond."""

import ctypes
import struct

import msgpack

MARKER = b"\x94\xa4ATAP\xce"
HEADER = msgpack.packb({"format": "acceltap", "version": 1})

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.argtypes, XXH3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64

FIELDS = {
    "nested": 1,
    "depth": 2,
    "status": 3,
    "flags": 4,
    "thread": 5,
    "stack": 17,
    "fingerprint": 20,
}
FIELDS |= {"model": 18, "allocated": 19, "handle": 21, "own_inside": 22, "own_around": 23}
PLACES = {"bytes": (0, 0), "kernel": (1, 0), "direction": (1, 21), "stream": (1, 24)}
PLACES["device"] = (1, 54)
DIRECTIONS = {"h2d": 1, "d2h": 2, "d2d": 3, "h2h": 4}
KINDS = "range mark begun ended stray step execution_step step_end load execution operator".split()
SHORT, UNFINISHED = 16, 4
CHUNK_RECORDS = 1000


def frame(content):
    """`content` is a map, or bytes that stand in its place."""
    body = content if isinstance(content, bytes) else msgpack.packb(content)
    return MARKER + struct.pack(">IBQ", len(body), 0xCF, XXH3(body, len(body))) + body


def pack(objects):
    return HEADER + b"".join(map(frame, objects))


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def pack_records(records):
    """Each is (function, start, duration, four work words, fields by name), at full width."""
    packed, last_end, last_words, last_handles = b"", 0, {}, {}
    for function, start, duration, words, fields in records:
        gap, last_end = start - last_end, start + duration
        packed += struct.pack("<BHQQ", 0xFF, function, gap << 1 ^ gap >> 63, duration)
        before = last_words.get(function % 32, [0] * 4)
        packed += struct.pack("<B4Q", 0xFF, *(a ^ b for a, b in zip(words, before)))
        last_words[function % 32] = words
        if "handle" in fields:
            change = fields["handle"] ^ last_handles.get(function % 32, 0)
            last_handles[function % 32], fields = fields["handle"], fields | {"handle": change}
        numbered = sorted((FIELDS[name], value) for name, value in fields.items())
        mask = sum(1 << number for number, _ in numbered)
        packed += b"".join(map(varint, [mask | 1, mask, *(value for _, value in numbered)]))
    return packed


class MadeUp:
    """One process. `functions` maps each name to its category, or to its api and category."""

    def __init__(self, functions, pid=6, origin=0, devices=(), windows=None, **process):
        self.functions = {
            name: (number, *(("opencl", kind) if isinstance(kind, str) else kind))
            for number, (name, kind) in enumerate(functions.items(), 1)
        }
        self.process = {"kind": "process", "id": pid, "pid": pid, "program": "made-up"}
        self.process |= {"host": "here", "device_time": True, "clock": [0, 0, origin], **process}
        self.devices = list(devices)
        self.strings, self.calls, self.spans = {}, {}, []
        self.other_spans, self.modules, self.stacks = {}, {}, {}
        self.labels, self.annotations, self.windows = {}, {}, windows

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings) + 1) if text else 0

    def label(self, text):
        return self.labels.setdefault(text, len(self.labels) + 1) if text else 0

    def stack(self, *frames):
        """Each is a module, as its identity and path, and an offset. The innermost is first."""
        modules = self.modules
        text = " ".join(f"{modules.setdefault(m, len(modules) + 1):x}:{at:x}" for m, at in frames)
        return self.stacks.setdefault(text, len(self.stacks) + 1)

    def call(self, name, start, end, span=None, tid=7, has_row=True, **details):
        """`span` is its work's start and end on the device. `details` are fields and places."""
        for key in details.keys() & {"kernel", "model"}:
            details[key] = self.string(details[key])
        if "direction" in details:
            details["direction"] = DIRECTIONS[details["direction"]]
        words = [0] * 4
        for key, (word, shift) in PLACES.items():
            words[word] |= details.pop(key, -1) + 1 << shift
        function = self.functions[name][0]
        if has_row:
            self.calls.setdefault(tid, []).append((function, start, end - start, words, details))
        if span:
            words = [*words[:2], span[0] - start, tid]
            self.spans.append((function, start, span[1] - span[0], words, {}))

    def span(self, name, call_start, start, end, written_by, **details):
        """One more span for a call, in the ring of the thread `written_by`."""
        self.call(name, call_start, call_start, (start, end), has_row=False, **details)
        self.other_spans.setdefault(written_by, []).append(self.spans.pop())

    def annotate(self, kind, start, end, name=None, detail=None, model=None, number=0, tid=7):
        """One with no `end` was never closed."""
        kind = KINDS.index(kind) + 1
        words = [self.label(name), self.label(detail), self.string(model), number]
        if kind == 1 and not detail and 0 < words[0] < 4096 - SHORT:
            kind, words = SHORT + words[0], [0] * 4
        duration, fields = (0, {"flags": UNFINISHED}) if end is None else (end - start, {})
        self.annotations.setdefault(tid, []).append((kind, start, duration, words, fields))

    def async_range(self, start, end, name, tid=7, ended_by=7):
        self.annotate("begun", start, start, name, number=start, tid=tid)
        if end is not None:
            self.annotate("ended", start, end, name, number=start, tid=ended_by)

    def chunks(self):
        rings = [("chunk", tid, records) for tid, records in self.calls.items()]
        rings += [("annotation_chunk", tid, records) for tid, records in self.annotations.items()]
        rings += [("span_chunk", *ring) for ring in [(1, self.spans), *self.other_spans.items()]]
        for ring, (kind, tid, records) in enumerate(rings):
            for sequence in range(0, len(records), CHUNK_RECORDS):
                part = records[sequence:][:CHUNK_RECORDS]
                packed = pack_records([(0, 0, 0, [0] * 4, {"thread": tid}), *part])
                place = {"ring": ring, "sequence": sequence, "calls": len(part)}
                yield {
                    "kind": kind,
                    "records": packed,
                    "earliest": min(r[1] for r in part),
                    **place,
                }

    def write(self, folder, wall_ns):
        names = {
            "kind": "names",
            "functions": [[row[0], name, *row[1:]] for name, row in self.functions.items()],
            "strings": [[number, text] for text, number in self.strings.items()],
            "labels": [[number, text] for text, number in self.labels.items()],
            "devices": [[number, text] for number, text in enumerate(self.devices, 1)],
        }
        for key, texts in (("modules", self.modules), ("stacks", self.stacks)):
            names |= {key: [[number, text] for text, number in texts.items()]} if texts else {}
        end = {"kind": "end", "clean": True, "status": 0, "wall_ns": wall_ns}
        objects = [self.process, names, *self.chunks(), end]
        if self.windows is not None:
            objects += [{"kind": "windows", "windows": [[a, b, b - a] for a, b in self.windows]}]
        folder.mkdir(parents=True)
        (folder / "trace.msgpack").write_bytes(pack(objects))
