"""Profiler calls, graphs as models, and what is learnt while paused, on a simulated device."""

import contextlib
import csv

import pytest

from device_facts import allocated, described
from harness import MOCKS
from puppet import OUT, puppet, rows

APIS = {
    "cu": ("-DCUDA", "libcuda.so.1"),
    "cuda": ("-DCUDA", "libcuda.so.1"),
    "hip": ("-DHIP=5", "libamdhip64.so"),
    "aclrt": ("-DASCEND", "libascendcl.so"),
}

# The driver's name, then HIP's and Ascend's where they do not follow from it.
NAMES = {
    "MemAlloc_v2": ("Malloc", "aclrtMalloc"),
    "MemFree_v2": ("Free", "aclrtFree"),
    "StreamCreate": (None, "aclrtCreateStream"),
    "StreamSynchronize": (None, "aclrtSynchronizeStream"),
    "StreamBeginCapture_v2": ("StreamBeginCapture", "aclmdlRICaptureBegin"),
    "StreamEndCapture": (None, "aclmdlRICaptureEnd"),
    "GraphExecUpdate_v2": ("GraphExecUpdate", None),
}
ABOVE = "GraphInstantiateWithFlags GraphLaunch GraphExecDestroy ProfilerStart ProfilerStop"


class Program:
    """Makes the same calls in any of the APIs, on device 1. With `cuda` they nest the driver's."""

    def __init__(self, host, api):
        self.host, self.api = host, api
        if api.startswith("cu"):
            host.cuInit(0)
            host.cuCtxSetCurrent(host.cuDevicePrimaryCtxRetain(OUT, 1))
        else:
            getattr(host, f"{api}SetDevice")(1)

    def name(self, function):
        hip, ascend = NAMES.get(function, (None, None))
        is_above = self.api == "cuda" and function in [*ABOVE.split(), "StreamCreate"]
        driver = ("cuda" if is_above else "cu") + function
        return {"hip": f"hip{hip or function}", "aclrt": ascend}.get(self.api, driver)

    def __getattr__(self, function):
        return getattr(self.host, self.name(function))

    def kernel(self, name):
        if self.api == "aclrt":
            return self.host.aclrtBinaryGetFunction(0x20, name, OUT)
        return self.ModuleGetFunction(OUT, 0x20, name)

    def launch(self, kernel, microseconds, stream):
        if self.api == "aclrt":
            return self.host.aclrtLaunchKernel(kernel, microseconds, 0, 0, stream)
        function = self.ModuleLaunchKernel if self.api == "hip" else self.LaunchKernel
        return function(kernel, microseconds, 1, 1, 1, 1, 1, 0, stream)


@pytest.fixture
def running(tap, toolchain, api):
    flag, soname = APIS[api]
    libraries = [toolchain.library(MOCKS / "timed_device.c", flag, name=soname)]
    if api == "cuda":
        libraries.append(toolchain.library(MOCKS / "timed_above.c", flag, name="libcudart.so.13"))

    @contextlib.contextmanager
    def running(**options):
        with puppet(tap, toolchain, *libraries, **options) as host:
            yield Program(host, api)

    return running


with_graphs = pytest.mark.parametrize("api", ["cu", "cuda", "hip"])
every = pytest.mark.parametrize("api", APIS)


def outermost(trace):
    return [call for call in trace.calls if call["depth"] == "0"]


@with_graphs
@pytest.mark.parametrize("start, blocks", [("paused", "2 3 5"), ("now", "1 2 3 4 5 6")])
def test_profiler_calls_switch_a_paused_run_and_are_forwarded(tap, running, api, start, blocks):
    with running(START=start) as program:
        for number, switch in enumerate("Start Start Stop Start Stop Stop".split(), 1):
            program.launch(0x100, number, 0)
            status = program.host.status(program.name(f"Profiler{switch}"))
            assert status == (801 if api == "hip" else 0)
    grids = [call["grid"] for call in tap.trace().calls if call["grid"]]
    assert grids == [f"{count}x1x1" for count in blocks.split()]


@with_graphs
def test_graphs_are_numbered_once_and_a_reused_handle_is_another(tap, running, api):
    with running() as program:
        stream = program.StreamCreate(OUT)
        assert program.host.status(program.name("GraphInstantiateWithFlags"), OUT, 0) == 1
        first = program.GraphInstantiateWithFlags(OUT, 16)
        second = program.GraphInstantiateWithFlags(OUT, 32)
        program.GraphUpload(second, stream)
        program.GraphExecUpdate_v2(second)
        program.GraphLaunch(second, stream)
        program.StreamBeginCapture_v2(stream)
        program.GraphLaunch(first, stream)
        program.StreamEndCapture(stream)
        program.GraphExecDestroy(first)
        program.GraphLaunch(first, stream)
        assert program.GraphInstantiateWithFlags(OUT, 16) == first
        program.GraphLaunch(first, stream)
    trace = tap.trace()
    graphs = [call for call in outermost(trace) if "Graph" in call["function"]]
    assert [row.partition("Graph")[2] for row in rows(graphs, "function", "model", "kernel")] == [
        "InstantiateWithFlags - -",
        "InstantiateWithFlags graph#1 -",
        "InstantiateWithFlags graph#2 -",
        "Upload graph#2 -",
        "ExecUpdate graph#2 -",
        "Launch graph#2 graph#2",
        "Launch (captured) graph#1 -",
        "ExecDestroy graph#1 -",
        "Launch - -",
        "InstantiateWithFlags graph#3 -",
        "Launch graph#3 graph#3",
    ]
    for outer, inner in zip(trace.calls, trace.calls[1:]):
        assert inner["depth"] == "0" or inner["model"] == outer["model"]
    report = tap.acceltap("report", "--by", "kernel", "--format", "csv", trace.path).stdout
    assert {"graph#2 1", "graph#3 1"} < set(rows(csv.DictReader(report.split()), "name", "calls"))


@with_graphs
def test_a_subscription_records_one_graph_from_its_instantiation_on(tap, running, api):
    with running(MODELS="graph#2", DEVICE_TIME="on") as program:
        graphs = [program.GraphInstantiateWithFlags(OUT, handle) for handle in (16, 32, 48)]
        for graph in graphs * 2:
            program.GraphLaunch(graph, 0)
        program.StreamSynchronize(0)
    trace = tap.trace()
    assert rows(outermost(trace), "category", "model") == ["build graph#2"] + ["launch graph#2"] * 2
    assert len(trace.calls) == (6 if api == "cuda" else 3)
    assert rows(trace.device, "name") == ["graph#2"] * 2
    assert trace.profile["device_uncollected"] == 0


@with_graphs
def test_each_graph_launch_is_one_step(tap, running):
    with running(STEPS="2-3") as program:
        graph = program.GraphInstantiateWithFlags(OUT, 16)
        for step in range(1, 6):
            program.GraphLaunch(graph, 0)
            program.launch(0x100, step, 0)
    assert rows(outermost(tap.trace()), "model", "grid") == [
        "graph#1 -",
        "- 2x1x1",
        "graph#1 -",
        "- 3x1x1",
    ]


@every
def test_what_was_learnt_while_paused_is_right_afterwards(tap, running, api):
    with running(START="paused", DEVICE_TIME="on") as program:
        captured, stream = program.StreamCreate(OUT), program.StreamCreate(OUT)
        kernel = program.kernel("_Z3addPfi")
        kept, freed = program.MemAlloc_v2(OUT, 1000), program.MemAlloc_v2(OUT, 200)
        program.MemFree_v2(freed)
        for _ in range(3):
            program.launch(kernel, 10, stream)
        program.StreamBeginCapture_v2(captured)
        program.host.switch("start")
        program.launch(kernel, 20, captured)
        program.host.switch("stop")
        program.StreamEndCapture(captured, OUT)
        program.host.switch("start")
        program.MemAlloc_v2(OUT, 30)
        program.MemFree_v2(kept)
        program.launch(kernel, 3000, stream)
        program.host.switch("stop")
        program.launch(kernel, 50, stream)
        program.StreamSynchronize(stream)
        program.launch(kernel, 60, stream)
    trace = tap.trace()
    assert rows(trace.calls, "category", "device", "stream", "bytes", "kernel", "grid") == [
        "other 1 1 - add(float*, int) 20x1x1",
        "memory 1 - 30 - -",
        "memory 1 - 1000 - -",
        "launch 1 2 - add(float*, int) 3000x1x1",
    ]
    assert rows(trace.device, "id", "name") == ["4 add(float*, int)"]
    assert int(trace.device[0]["duration_ns"]) >= 2.9e6
    assert trace.profile["device_uncollected"] == 0
    assert allocated(tap, trace) == [[1030, 30]]
    assert api == "aclrt" or any("Mock 1" in text for text in described(trace))
