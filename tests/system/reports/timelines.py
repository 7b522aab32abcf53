"""Decodes both formats of timeline into one form, and insists on what every viewer needs."""

import json
import struct
from collections import defaultdict, namedtuple
from dataclasses import dataclass
from decimal import Decimal

VIEWER_DEPTH = 255


class Lane(namedtuple("Lane", "pid key name order tid")):
    @property
    def is_of_thread(self):
        return self.name.startswith(("thread", "main thread"))


@dataclass
class Slice:
    lane: Lane
    start: int
    end: int
    name: str
    category: str
    args: dict
    depth: int = 0


class Timeline:
    def __init__(self):
        self.processes, self.process_order = {}, {}  # by pid
        self.slices, self.devices = [], []
        self.counters = defaultdict(list)  # (time, value) by pid and name
        self.leaving, self.entering = {}, {}

    def add_arrow(self, ends, number, end):
        assert ends.setdefault(number, end) is end

    @property
    def arrows(self):
        return [(self.leaving[number], self.entering[number]) for number in sorted(self.leaving)]

    @property
    def calls(self):
        return [s for s in self.slices if s.lane.is_of_thread]

    @property
    def executions(self):
        return [s for s in self.slices if not s.lane.is_of_thread]

    @property
    def lanes(self):
        return sorted({s.lane for s in self.slices}, key=lambda lane: (lane.pid, lane.order))

    def counter(self, name):
        (points,) = [points for key, points in self.counters.items() if key[1] == name]
        return points

    def check(self):
        assert self.leaving.keys() == self.entering.keys()
        assert all(a.start < b.start and a.args["id"] == b.args["id"] for a, b in self.arrows)
        assert all(
            points == sorted(points, key=lambda p: p[0]) for points in self.counters.values()
        )
        self.slices.sort(key=lambda s: (s.start, -s.end))
        open_ends = defaultdict(list)
        for s in self.slices:
            ends = open_ends[s.lane]
            while ends and ends[-1] <= s.start:
                ends.pop()
            assert 0 <= s.start <= s.end <= min(ends[-1:] + [2**63 - 1]), f"{s} does not nest"
            s.depth = len(ends)
            assert s.depth < VIEWER_DEPTH
            ends.append(s.end)
        return self


def read_chrome(data):
    timeline, names, orders = Timeline(), {}, {}
    for event in json.loads(data.decode("utf-8"), parse_float=Decimal)["traceEvents"]:
        pid, tid, name = event["pid"], event["tid"], event["name"]
        args = {k: float(v) if isinstance(v, Decimal) else v for k, v in event["args"].items()}
        assert 0 < pid < 2**31 and 0 < tid < 2**31
        if (event["ph"], name) == ("M", "process_labels"):
            timeline.devices.append(args["labels"])
        elif event["ph"] == "M":
            table, key = {
                "process_name": (timeline.processes, pid),
                "process_sort_index": (timeline.process_order, pid),
                "thread_name": (names, (pid, tid)),
                "thread_sort_index": (orders, (pid, tid)),
            }[name]
            assert key not in table
            (table[key],) = args.values()
        elif event["ph"] == "C":
            ((unit, value),) = args.items()
            timeline.counters[pid, f"{name} {unit}"].append((int(event["ts"] * 1000), value))
        else:
            assert event["ph"] == "X"
            lane = Lane(pid, tid, names[pid, tid], orders[pid, tid], tid)
            start, end = int(event["ts"] * 1000), int((event["ts"] + event["dur"]) * 1000)
            if end < 2**40:
                assert int(float(event["dur"]) * 1000) == end - start, "as some viewers read it"
            timeline.slices.append(Slice(lane, start, end, name, event["cat"], args))
            if "bind_id" in event:
                assert event.get("flow_out", False) != event.get("flow_in", False)
                ends = timeline.leaving if "flow_out" in event else timeline.entering
                timeline.add_arrow(ends, event["bind_id"], timeline.slices[-1])
    return timeline.check()


def fields_of(message):
    """The values of a protocol buffer, by field: numbers for varints, and otherwise bytes."""
    fields, at = defaultdict(list), 0

    def varint():
        nonlocal at
        value = shift = 0
        while message[at] & 0x80:
            value, shift, at = value | (message[at] & 0x7F) << shift, shift + 7, at + 1
        at += 1
        return value | message[at - 1] << shift

    while at < len(message):
        field, wire = divmod(varint(), 8)
        if wire == 0:
            fields[field].append(varint())
        else:
            size = varint() if wire == 2 else {1: 8}[wire]
            fields[field].append(message[at : at + size])
            at += size
    assert at == len(message)
    return fields


def signed(number):
    return number - (number >> 63 << 64)


def double(data):
    return struct.unpack("<d", data)[0]


class Sequence:
    def __init__(self, lane):
        self.lane, self.clock, self.texts, self.open = lane, None, {}, []

    def argument(self, annotation):
        fields = fields_of(annotation)
        key = self.texts[3, fields.pop(1)[0]]
        ((field, (value,)),) = fields.items()
        readers = {3: int, 4: signed, 5: double, 6: bytes.decode, 17: lambda n: self.texts[29, n]}
        return key, readers[field](value)

    def take_event(self, timeline, event):
        if event[9] == [1]:
            names = self.texts[2, event[10][0]], self.texts[1, event[3][0]]
            begun = Slice(self.lane, self.clock, None, *names, dict(map(self.argument, event[4])))
            self.open.append(begun)
            timeline.slices.append(begun)
            for field, ends in ((47, timeline.leaving), (48, timeline.entering)):
                for number in event[field]:
                    timeline.add_arrow(ends, int.from_bytes(number, "little"), begun)
        elif event[9] == [2]:
            self.open.pop().end = self.clock
        else:
            assert event[9] == [4]
            (value,) = [*map(signed, event[30]), *map(double, event[44])]
            timeline.counters[self.lane.pid, self.lane.name].append((self.clock, value))


def take_track(timeline, lanes, track):
    (uuid,) = track[1]
    assert uuid not in lanes
    if track[3]:
        process = fields_of(track[3][0])
        pid, tid, name = process[1][0], None, process[6][0]
        assert pid not in timeline.processes
        timeline.processes[pid], timeline.process_order[pid] = name.decode(), track[12][0]
    elif track[4]:
        thread = fields_of(track[4][0])
        pid, tid, name = thread[1][0], thread[2][0], thread[5][0]
        assert pid in timeline.processes
    elif uuid:
        pid, tid, name = lanes[track[5][0]].pid, None, track[2][0]
        timeline.devices += [name.decode()] * (track[11] == [3])
    else:
        return
    lanes[uuid] = Lane(pid, uuid, name.decode(), track[12][0], tid)


def read_perfetto(data):
    timeline, lanes, sequences = Timeline(), {}, {}
    for packet in map(fields_of, fields_of(data)[1]):
        (number,) = packet[10]
        for track in packet[60]:
            take_track(timeline, lanes, fields_of(track))
        for defaults in map(fields_of, packet[59]):
            assert number not in sequences and (packet[13], defaults[58]) == ([1], [64])
            sequences[number] = Sequence(lanes[fields_of(defaults[11][0])[11][0]])
        for snapshot in map(fields_of, packet[6]):
            clocks = {clock[1][0]: clock for clock in map(fields_of, snapshot[1])}
            if 64 in clocks:
                assert (clocks[64][2], clocks[64][3]) == ([0], [1])
                sequences[number].clock = clocks[6][2][0]
        for interned in map(fields_of, packet[12]):
            for table, entries in interned.items():
                for entry in map(fields_of, entries):
                    text = entry[2][0].decode()
                    assert sequences[number].texts.setdefault((table, entry[1][0]), text) == text
        for event in packet[11]:
            sequences[number].clock += packet[8][0]
            sequences[number].take_event(timeline, fields_of(event))
    assert not any(sequence.open for sequence in sequences.values())
    return timeline.check()


READERS = {"perfetto": read_perfetto, "chrome": read_chrome}
