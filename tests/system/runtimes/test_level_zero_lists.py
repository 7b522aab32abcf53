"""The contents of Level Zero's regular lists and graphs count at each execution, on a mock."""

import contextlib

import pytest

from harness import MOCKS
from puppet import OUT, puppet, rows
from replayed import copied, kernels

UNKNOWN = "(a command list whose work is not known)"
FORK, JOIN, OTHER = 0x510, 0x520, 0x530


class Program:
    def __init__(self, host):
        self.host = host
        self.queue = host.zeCommandQueueCreate(0, 0, 0, OUT)

    def __getattr__(self, name):
        return getattr(self.host, name if name.startswith("ze") else f"zeCommandList{name}")

    def kernel(self, name):
        return self.zeKernelCreate(0, [0, 0, 0, name], OUT)

    def launch(self, commands, name, signal=0, *waits):
        self.AppendLaunchKernel(commands, self.kernel(name), [1], signal, len(waits), [*waits, 0])

    def regular(self, *names):
        commands = self.Create(0, 0, 0, OUT)
        for name in names:
            self.launch(commands, name)
        return commands

    def immediate(self):
        return self.CreateImmediate(0, 0, 0, OUT)

    def execute(self, *lists):
        self.zeCommandQueueExecuteCommandLists(self.queue, len(lists), list(lists))

    def replay(self, commands, graph, times):
        executable = self.zeGraphInstantiateExt(graph, 0, OUT)
        for _ in range(times):
            self.AppendGraphExt(commands, executable)


@pytest.fixture
def running(tap, toolchain):
    loader = toolchain.library(MOCKS / "recorders.c", "-DLEVEL_ZERO", name="libze_loader.so.1")

    @contextlib.contextmanager
    def run(**options):
        with puppet(tap, toolchain, loader, **options) as host:
            yield Program(host)

    return run


def test_a_list_counts_as_it_is_when_it_runs(tap, running):
    with running() as ze:
        first, second = ze.regular("a", "a"), ze.regular("b")
        ze.regular("never")
        ze.AppendMemoryCopy(first, 8, 16, 100)
        assert ze.host.status("zeCommandListAppendLaunchKernel", first, ze.kernel("refused"))
        ze.execute(first, second, first)
        clone = ze.CreateCloneExp(first, OUT)
        ze.Reset(first)
        ze.execute(first)
        ze.launch(first, "c")
        ze.ImmediateAppendCommandListsExp(ze.immediate(), 2, [first, clone])
        ze.Destroy(second)
        ze.execute(second, first)
    assert kernels(tap) == {"a": 6, "b": 1, "c": 2, UNKNOWN: 1}
    assert copied(tap) == {"h2h": 300}
    assert rows(tap.trace().calls, "category", "status").count("launch 0") == 4


def test_a_mutable_command_counts_with_the_kernel_that_it_has(tap, running):
    with running() as ze:
        commands, ids = ze.regular("fixed"), []
        for name in "a", "b":
            ids.append(ze.GetNextCommandIdWithKernelsExp(commands, 0, 0, 0, OUT))
            ze.launch(commands, name)
        ze.launch(commands, "fixed")
        ze.execute(commands)
        for each, name in (ids[1], "c"), (ids[0], "d"):
            ze.UpdateMutableCommandKernelsExp(commands, 1, [each], [ze.kernel(name)])
            ze.execute(commands)
        ze.UpdateMutableCommandKernelsExp(commands, 1, [77], [ze.kernel("e")])
        ze.execute(commands)
        ze.Reset(commands)
        ze.launch(commands, "f")
        ze.execute(commands)
    assert kernels(tap) == {"fixed": 6, "a": 2, "b": 1, "c": 2, "d": 1, "f": 1, UNKNOWN: 1}


@pytest.mark.parametrize("suffix", ["Exp", "Ext"])
def test_a_graph_is_a_model_whose_contents_count(tap, running, suffix):
    def call(name, *arguments):
        return getattr(ze, name + suffix)(*arguments)

    out = [OUT, 0] if suffix == "Exp" else [0, OUT]
    with running() as ze:
        commands = ze.immediate()
        call("BeginGraphCapture", commands)
        ze.launch(commands, "a")
        ze.ImmediateAppendCommandListsExp(commands, 1, [ze.regular("b", "b")])
        graph = call("EndGraphCapture", commands, *out)
        name = "InstantiateGraph" if suffix == "Exp" else "zeGraphInstantiate"
        executable = call(name, graph, *out)
        call("zeGraphDestroy", graph)
        for _ in range(3):
            call("AppendGraph", commands, executable)
        call("zeExecutableGraphDestroy", executable)
        call("AppendGraph", commands, executable)
    assert kernels(tap) == {"a": 3, "b": 6, f"zeCommandListAppendGraph{suffix}": 1}
    assert rows(tap.trace().calls, "model").count("graph#1") == 5


def test_a_list_that_waits_for_a_captured_event_is_captured_too(tap, running):
    with running() as ze:
        main, side, third, apart = (ze.immediate() for _ in range(4))
        ze.BeginGraphCaptureExt(main)
        ze.launch(side, "before")
        ze.launch(main, "main", FORK)
        ze.launch(side, "side", 0, OTHER, FORK)
        ze.AppendSignalEvent(side, JOIN)
        ze.AppendWaitOnEvents(third, 1, [JOIN])
        ze.launch(third, "third")
        ze.AppendMemAdvise(apart, 0, 8, 1, 1)
        ze.launch(apart, "apart", 0, OTHER)
        graph = ze.EndGraphCaptureExt(main, 0, OUT)
        ze.launch(side, "after", 0, FORK)
        ze.replay(main, graph, 2)
    assert kernels(tap) == {"before": 1, "main": 2, "side": 2, "third": 2, "apart": 1, "after": 1}


@pytest.mark.parametrize("is_given", [True, False])
def test_work_runs_at_once_while_its_capture_is_paused(tap, running, is_given):
    with running() as ze:
        commands = ze.immediate() if is_given else 0x700
        if is_given:
            ze.BeginCaptureIntoGraphExt(commands, graph := 0x900)
        else:
            ze.BeginGraphCaptureExt(commands)
            graph = ze.GetGraphExt(commands, OUT)
        ze.zeGraphPauseCaptureExt(graph)
        ze.launch(commands, "now")
        ze.zeGraphResumeCaptureExt(graph)
        ze.launch(commands, "later")
        ze.replay(commands, ze.EndGraphCaptureExt(commands, 0, 0 if is_given else OUT) or graph, 2)
    assert kernels(tap) == {"now": 1, "later": 2}


@pytest.mark.parametrize("options", [{"START": "paused"}, {"EXCLUDE": "*AppendLaunch*,*Event*"}])
def test_what_was_built_unrecorded_is_known_when_it_runs(tap, running, options):
    with running(**options) as ze:
        commands, main, side = ze.regular("old", "old"), ze.immediate(), ze.immediate()
        ze.Reset(commands)
        ze.launch(commands, "listed")
        ze.BeginGraphCaptureExt(main)
        ze.AppendSignalEvent(main, FORK)
        ze.AppendWaitOnEvents(side, 1, [FORK])
        ze.launch(side, "captured")
        graph = ze.EndGraphCaptureExt(main, 0, OUT)
        if "START" in options:
            ze.host.switch("start")
        ze.execute(commands)
        ze.replay(main, graph, 2)
    assert kernels(tap) == {"listed": 1, "captured": 2}


@pytest.mark.parametrize("is_regular", [True, False])
def test_device_times_are_advised_only_where_they_can_be_had(tap, running, is_regular):
    with running() as ze:
        if is_regular:
            ze.execute(ze.regular("a"))
        else:
            ze.launch(ze.immediate(), "a")
        ze.zeCommandQueueSynchronize(ze.queue, 200_000_000)
    assert ("--device-time' shows it" in tap.acceltap("report", ".").stdout) != is_regular
