"""Ascend's models, steps, ranges, operators and profiler calls, on a mock."""

import itertools
import random
from collections import Counter

import pytest

from harness import MOCKS, read_csv
from puppet import OUT, puppet, rows

REFUSED = 100043


@pytest.fixture
def running(tap, toolchain):
    source = MOCKS / "ascend_models.c"
    acl = toolchain.library(MOCKS / "ascend.c", source, name="libascendcl.so")
    compiler = toolchain.library(source, "-DCOMPILER", name="libacl_op_compiler.so")
    return lambda **options: puppet(tap, toolchain, acl, compiler, **options)


@pytest.fixture(params=[0, REFUSED], ids=["accepted", "refused"])
def status(request, tap):
    """What the mock's own profiler answers."""
    tap.defaults.update({"MOCK_PROFILER_OFF": "1"} if request.param else {})
    return request.param


def load(host, path):
    return host.aclmdlLoadFromFileWithMem(path, OUT)


def table(tap, name):
    return read_csv(tap.trace().path / name)


def test_models_are_named_by_file_and_id_and_ids_are_reused(tap, running):
    with running() as host:
        first, second = load(host, "/models/resnet50.om"), host.aclmdlLoadFromMem(8, 8, OUT)
        assert host.status("aclmdlLoadFromFileWithMem", "", OUT) != 0
        host.aclmdlSetDynamicBatchSize(second)
        host.aclmdlExecute(first)
        host.aclmdlUnload(first)
        host.aclmdlSetConfigOpt(0x500, 2, ["in/yolo.om"], 8)
        assert host.aclmdlLoadWithConfig(0x500, OUT) == first
        host.aclmdlExecuteAsync(first)
        host.aclmdlSetConfigOpt(0x500, 3, [8], 8)
        host.aclmdlLoadWithConfig(0x500, OUT)
        bundle = host.aclmdlBundleLoadFromFile("both.om", OUT)
        part = host.aclmdlBundleGetModelId(bundle, 1, OUT)
        host.aclmdlExecute(part)
        host.aclmdlBundleUnload(bundle)
        host.aclmdlExecute(part)
        graph = host.aclmdlRICaptureEnd(0, OUT)
        host.aclmdlRIExecuteAsync(graph, 0)
        host.aclmdlRIDestroy(graph)
    assert [row.removeprefix("aclmdl") for row in rows(tap.trace().calls, "function", "model")] == [
        "LoadFromFileWithMem resnet50.om#1",
        "LoadFromMem model#2",
        "LoadFromFileWithMem -",
        "SetDynamicBatchSize model#2",
        "Execute resnet50.om#1",
        "Unload resnet50.om#1",
        "SetConfigOpt -",
        "LoadWithConfig yolo.om#1",
        "ExecuteAsync yolo.om#1",
        "SetConfigOpt -",
        "LoadWithConfig model#3",
        "BundleLoadFromFile both.om#40",
        "BundleGetModelId both.om#42",
        "Execute both.om#42",
        "BundleUnload both.om#40",
        "Execute model#42",
        "RICaptureEnd graph#1",
        "RIExecuteAsync graph#1",
        "RIDestroy graph#1",
    ]


DEVICES, CATEGORIES, MODELS = ("0", "1"), ("launch", "memcpy"), ("a.om#1", "b.om#2")
CELLS = list(itertools.product(DEVICES, CATEGORIES))


class Rig:
    """Two devices and two models, and the rules by which their calls are recorded."""

    def __init__(self, host):
        self.host, self.expected, self.rounds = host, [], 0
        self.mask, self.subscriptions = set(), Counter()
        self.streams = {}
        for device in DEVICES:
            host.aclrtSetDevice(int(device))
            self.streams[device] = host.aclrtCreateStream(OUT)
        self.ids = {model: load(host, model.partition("#")[0]) for model in MODELS}

    def switch(self, is_on, device=None, category=None, model=None):
        given = {"--devices": device, "--categories": category, "--models": model}
        flags = [word for flag, value in given.items() if value for word in (flag, value)]
        self.host.switch("start" if is_on else "stop", *flags)
        cells = {(d, c) for d, c in CELLS if device in (None, d) and category in (None, c)}
        if model:
            self.subscriptions[model, frozenset(cells)] += 1 if is_on else -1
        else:
            self.mask = self.mask | cells if is_on else self.mask - cells
        if not is_on and not flags:
            self.subscriptions.clear()

    def expect(self, device, category, model="-", size="-"):
        if (device, category) in self.mask or any(
            each == model and (device, category) in cells for each, cells in +self.subscriptions
        ):
            self.expected.append(f"{device} {category} {model} {size}")

    def work(self):
        self.rounds += 1
        for device, stream in self.streams.items():
            self.host.aclrtMemcpyAsync(0, 9999, 0, self.rounds, 1, stream)
            self.expect(device, "memcpy", size=self.rounds)
            self.host.aclrtLaunchKernel(0x100, 1, 0, 0, stream)
            self.expect(device, "launch")
            for model, number in self.ids.items():
                self.host.aclmdlExecuteAsync(number, 0, 0, stream)
                self.expect(device, "launch", model)

    def check(self, trace):
        assert rows(trace.calls, "device", "category", "model", "bytes") == self.expected


def test_every_combination_of_masks_and_subscriptions(tap, running):
    """A Gray code reaches each state from the last by one command."""
    switches = [{"device": d, "category": c} for d, c in CELLS] + [{"model": m} for m in MODELS]
    with running(START="paused") as host:
        rig = Rig(host)
        rig.work()
        states = {0}
        for count in range(1, 1 << len(switches)):
            state, bit = count ^ count >> 1, (count & -count).bit_length() - 1
            rig.switch(state >> bit & 1, **switches[bit])
            rig.work()
            states.add(state)
    assert len(states) == 64
    rig.check(tap.trace())


def test_subscriptions_are_counted_and_may_be_narrowed_like_masks(tap, running):
    choose = random.Random(6).choice
    with running(START="paused") as host:
        rig = Rig(host)
        held = []
        for _ in range(80):
            interest = choose([None, *DEVICES]), choose([None, *CATEGORIES])
            action = choose(["start", "stop", "stop", "subscribe", "subscribe", "leave", "leave"])
            if action == "subscribe":
                held.append(choose([(*interest, choose(MODELS)), *held[-1:]]))
                rig.switch(True, *held[-1])
            elif action == "leave" and held:
                rig.switch(False, *held.pop(choose(range(len(held)))))
            else:
                rig.switch(action == "start", *interest)
                held = held if rig.subscriptions else []
            rig.work()
    rig.check(tap.trace())


def work_of(tap):
    return [call for call in tap.trace().calls if call["category"] in CATEGORIES]


@pytest.mark.parametrize(
    "start, wanted", [("paused", "1/1 0/2 1/2 0/3 0/5 1/5"), ("now", None)], ids=["paused", "now"]
)
def test_aclprof_starts_and_stops_the_devices_that_it_lists(tap, running, status, start, wanted):
    with running(START=start) as host:
        streams = Rig(host).streams
        zero, one = (host.call("aclprofCreateConfig", [d], 1).result for d in (0, 1))
        both = host.call("aclprofCreateConfig", [1 << 32], 2).result
        switches = [("Start", one), ("Start", zero), ("Stop", one), ("Stop", both), ("Start", 0)]
        for size, (switch, config) in enumerate(switches, 1):
            assert host.status(f"aclprof{switch}", config) == status
            for stream in streams.values():
                host.aclrtMemcpyAsync(0, 9999, 0, size, 1, stream)
    everything = [f"{device}/{size}" for size in range(1, 6) for device in DEVICES]
    found = [f"{call['device']}/{call['bytes']}" for call in work_of(tap)]
    assert found == (wanted.split() if wanted else everything)


@pytest.mark.parametrize("file", ["a[1].om", "long" * 40])
def test_aclprof_subscriptions_are_counted(tap, running, status, file):
    with running(START="paused") as host:
        model, other = load(host, file), load(host, "b.om")
        for device, switch in enumerate(["UnS", "S", "S", "UnS", "UnS", "S"]):
            assert host.status(f"aclprofModel{switch}ubscribe", model) == status
            host.aclrtSetDevice(device)
            host.aclmdlExecute(model)
            host.aclmdlExecute(other)
        host.aclmdlUnload(model)
        host.call("aclprofModelUnSubscribe", model)
        host.aclmdlExecute(load(host, file))
    assert rows(work_of(tap), "device", "model") == [f"{d} {file}#1" for d in (1, 2, 3, 5)]


def test_step_timestamps_go_before_executions(tap, running, status):
    with running(STEPS="2-3") as host:
        for step in range(1, 5):
            assert host.status("aclprofGetStepTimestamp", 0, 0, 0) == status
            host.aclmdlExecute(step)
            host.aclmdlExecute(step)
            host.call("aclprofGetStepTimestamp", 0, 1, 0)
    assert rows(work_of(tap), "model") == ["model#2"] * 2 + ["model#3"] * 2


def test_stamps_become_ranges_and_marks(tap, running, status):
    def stamp(message, length=None):
        made = host.call("aclprofCreateStamp").result
        host.call("aclprofSetStampTraceMessage", made, message, length or len(message))
        return made

    with running() as host:
        assert host.status("aclprofPush", stamp("outer, and more", 5)) == status
        host.call("aclprofPush", stamp("inner"))
        host.aclrtSynchronizeDevice()
        host.call("aclprofPop")
        host.call("aclprofMark", stamp("seen"))
        host.call("aclprofMarkEx", "on a stream", 11, 0)
        host.call("aclprofPop")
        started = [host.call("aclprofRangeStart", stamp(name), OUT) for name in ("one", "two")]
        for answer in started:
            assert host.status("aclprofRangeStop", answer.written[0]) == status
        host.call("aclprofDestroyStamp", stamp("unused"))
    ranges = {row["name"]: row for row in table(tap, "ranges.csv")}
    assert list(ranges) == ["outer", "inner", "seen", "on a stream", "one", "two"]
    (call,) = tap.trace().calls
    order = [ranges["outer"], ranges["inner"], call]
    times = [int(row["start_ns"]) for row in order] + [int(row["end_ns"]) for row in order[::-1]]
    times += [int(ranges[name][end]) for end in ("start_ns", "end_ns") for name in ("one", "two")]
    assert times == sorted(times)


def test_mstx_works_with_no_tool_behind_it_and_gets_its_own_handles_back(tap, running, status):
    own = [0, 0, 0] if status else [0xD0, 0xE0, 0xE1]

    def passed(function, *arguments):
        return [int(word, 16) for word in host.call(function, *arguments).printed[0][1:3]]

    with running() as host:
        host.aclInit(0)
        domain = host.call("mstxDomainCreateA", "net").result
        first = host.call("mstxRangeStartA", "first", 0).result
        second = host.call("mstxDomainRangeStartA", domain, "second", 0).result
        assert status or [domain, first, second] == own
        assert passed("mstxRangeEnd", first) == [own[1], 0]
        host.call("mstxMarkA", "between", 0)
        assert passed("mstxDomainRangeEnd", domain, second) == [own[0], own[2]]
        assert passed("mstxDomainMarkA", domain, "after", 0) == [own[0], 0]
        assert passed("mstxDomainDestroy", domain) == [own[0], 0]
    first, second, between, after = ranges = table(tap, "ranges.csv")
    assert rows(ranges, "name", "domain") == ["first -", "second net", "between -", "after net"]
    times = [first["end_ns"], between["start_ns"], second["end_ns"], after["start_ns"]]
    assert times == sorted(times, key=int)
    assert rows(tap.trace().calls, "function") == ["aclInit"]


def test_operators_have_their_tensors_and_hidden_ones_are_not_read(tap, running):
    def tensor(dtype, layout, *shape):
        return host.call("aclCreateTensorDesc", dtype, len(shape), [*shape, 0], layout).result

    with running(START="paused") as host:
        image, scalar = tensor(1, 0, 8, 3, -1, 224), tensor(9, 2)
        newer, unranked = tensor(35, 50, 7), tensor(27, -1, -2)
        handle = host.aclopCreateHandle("Conv2D", 1, [image], 1, [scalar], 0, OUT)
        add = ["Add", 3, [image, 0, scalar], 0, 1, [newer], 0, 0, 0]
        assert [line[0] for line in host.call("aclopExecuteV2", *add).printed] == ["aclopExecuteV2"]
        host.switch("start")
        host.aclopExecuteV2(*add)
        host.aclopCompileAndExecuteV2("Relu", 1, [unranked], 0, 0, 0)
        host.aclopCast(image, 0, scalar, 0, 0, 0)
        host.aclopExecWithHandle(handle)
        assert host.status("aclopExecuteV2", 0, 1, 8, 0, 1, 8) != 0
    columns = "name", "type", "role", "index", "dtype", "format", "shape"
    assert rows(table(tap, "operators.csv"), *columns) == [
        "Add Add input 0 float16 NCHW 8x3x-1x224",
        "Add Add input 1 - - -",
        "Add Add input 2 int64 ND -",
        "Add Add output 0 float8_e5m2 50 7",
        "Relu Relu input 0 bfloat16 - '-1",
        "Cast Cast input 0 float16 NCHW 8x3x-1x224",
        "Cast Cast output 0 int64 ND -",
        "Conv2D Conv2D input 0 float16 NCHW 8x3x-1x224",
        "Conv2D Conv2D output 0 int64 ND -",
    ]
