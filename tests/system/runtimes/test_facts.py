"""The facts that a trace keeps, decoded from its bytes as docs/trace-format.md describes them."""

import io
import os
import re
from collections import namedtuple
from pathlib import Path

import msgpack
import pytest

from harness import ROOT

ROLES = "other launch copy work wait query allocate free build unload hold let_go record follow"
BLOCKING_COPY, ASYNC, AWAITS_RANKS, CALLS_BACK, DRAINS = 1, 2, 4, 16, 32
CAN_BE_TIMED, TIMED_BY_EVENTS = 8, 8 | 64
BLOCKS, PAGEABLE = 1024, 2048
FIELD_FLAGS, FIELD_HANDLE, FIELD_OWN_AROUND = 4, 21, 23
SONAMES = {
    "cuda": "libcudart.so.13",
    "cuda_driver": "libcuda.so.1",
    "hip": "libamdhip64.so.7",
    "ascend": "libascendcl.so",
    "level_zero": "libze_loader.so.1",
    "opencl": "libOpenCL.so.1",
    "nccl": "libnccl.so.2",
}
DEVICE, PINNED, PLAIN, EVENT, STREAM = 0x100000, 0x200000, 0x300000, 0xE000, 0x5000

Call = namedtuple("Call", "name role traits flags handle")


def objects(trace):
    with open(trace.path / "trace.msgpack", "rb") as file:
        return [item[3] for item in list(msgpack.Unpacker(file))[1:]]


def leb128(data):
    value = shift = 0
    while (byte := data.read(1)[0]) & 128:
        value, shift = value | (byte & 127) << shift, shift + 7
    return value | byte << shift


def records(packed):
    """Each call's function and fields. Times and work words are skipped."""
    data, slots = io.BytesIO(packed), [[0] * 32 for _ in range(32)]
    while data.tell() < len(packed):
        head = data.read(1)[0]
        function = int.from_bytes(data.read(2 if head & 16 else 1), "little")
        data.read((1 << (head & 3)) + (1 << (head >> 2 & 3)))
        codes = data.read(1)[0] if head & 64 else 0
        data.read(sum((0, 2, 4, 8)[codes >> shift & 3] for shift in (0, 2, 4, 6)))
        values, changed = slots[function % 32], leb128(data) if head & 128 else 0
        for n in range(32):
            if changed >> n & 1:
                values[n] = leb128(data) ^ (values[n] if n == FIELD_HANDLE else 0)
        present = values[0] if head & 128 else 0
        if function:
            yield function, {n: values[n] for n in range(1, 32) if present >> n & 1}


def calls_of(trace):
    """In the order of their ends, and then those that never returned."""
    found = objects(trace)
    functions = {entry[0]: entry for item in found for entry in item.get("functions", [])}
    parts = [item["records"] for item in found if item["kind"] == "chunk"]
    parts += [item.get("open", b"") for item in found if item["kind"] == "ring"]
    calls = []
    for function, fields in (record for part in parts for record in records(part)):
        role, traits = functions[function][5:] or (None, None)
        role = None if role is None else ROLES.split()[role]
        flags = fields.get(FIELD_FLAGS, 0) & (BLOCKS | PAGEABLE)
        calls.append(Call(functions[function][1], role, traits, flags, fields.get(FIELD_HANDLE)))
    return calls


def process_of(trace):
    return [item for item in objects(trace) if item["kind"] == "process"][-1]


@pytest.fixture
def run(tap, toolchain):
    """Makes calls on a mock whose functions do nothing, or what follows a colon in the call."""

    def run(runtime, *calls, **options):
        parameters = ", ".join(f"long *a{n}" for n in range(1, 8))
        bodies = {call.split()[0]: call.partition(": ")[2] for call in calls if call != "kill"}
        text = "".join(f"int {f}({parameters}) {{ {bodies[f]}; return 0; }}\n" for f in bodies)
        source = tap.folder / "mock.c"
        source.write_text("#include <signal.h>\n" + text)
        mock = toolchain.library(source, name=SONAMES[runtime])
        host = toolchain.compile("facts_calls.c", "-Wl,--no-as-needed", mock)
        result = tap.preloaded(host, *(call.partition(": ")[0] for call in calls), **options)
        assert result.returncode in (0, -9)
        if result.returncode:
            assert tap.acceltap("recover", tap.trace().path).returncode == 0
        return calls_of(tap.trace())

    return run


@pytest.mark.parametrize("ending", [[], ["kill"]], ids=["exit", "kill"])
def test_functions_have_their_roles_and_traits(run, tap, ending):
    expected = {
        "cudaLaunchKernel": ("launch", TIMED_BY_EVENTS),
        "cudaMemcpy": ("copy", BLOCKING_COPY | TIMED_BY_EVENTS),
        "cudaMemcpyAsync": ("copy", ASYNC | TIMED_BY_EVENTS),
        "cudaMemset": ("work", TIMED_BY_EVENTS),
        "cudaMemPrefetchAsync": ("work", 0),
        "cudaStreamSynchronize": ("wait", 0),
        "cudaStreamQuery": ("query", 0),
        "cudaLibraryLoadData": ("build", 0),
        "cudaLibraryUnload": ("unload", 0),
        "cudaEventCreate": ("other", 0),
        "cudaLaunchHostFunc": ("other", CALLS_BACK),
        "cudaFree": ("free", DRAINS),
        "cudaNewerThanTheTableFree": (None, None),
    }
    calls = run("cuda", *expected, *ending)
    assert {call.name: (call.role, call.traits) for call in calls} == expected
    assert process_of(tap.trace())["has_facts"] is True


def test_a_hooked_function_keeps_the_traits_of_its_row(run):
    calls = run("nccl", "ncclGroupEnd", env={"ACCELTAP_HOOK": "libnccl*:nccl*"})
    assert calls == [("ncclGroupEnd", "other", AWAITS_RANKS, 0, None)]


def test_a_captured_copy_is_no_copy(run):
    copy = f"cuMemcpyHtoDAsync_v2 {DEVICE} {PLAIN} 8 {STREAM}"
    calls = run("cuda_driver", f"cuStreamBeginCapture_v2 {STREAM}", copy)
    assert calls[-1] == ("cuMemcpyHtoDAsync (captured)", "other", 0, 0, None)


def test_rows_that_gain_or_lose_memory_have_a_role_and_a_handle():
    decoders = r"gpu_free|_allocated|_created.*\.bytes|array_release|memory_(release|destroy)"
    tables = "".join(path.read_text() for path in ROOT.glob("hooks/*/functions.def"))
    rows = [row for row in re.findall(r".*, MEMORY\b.*", tables) if re.search(decoders, row)]
    assert len(rows) > 60
    lacking = [row for row in rows if not re.search(r"ROLE_(ALLOCATE|FREE), \.handle", row)]
    assert [re.search(r"\((\w+)", row)[1] for row in lacking] == ["cuIpcCloseMemHandle"]


@pytest.mark.native
@pytest.mark.parametrize("count", [1, 2])
def test_the_cores_are_those_that_the_process_may_run_on(run, tap, count):
    cores = sorted(os.sched_getaffinity(0))[:count]
    run("cuda", "cudaFree", "kill", preexec_fn=lambda: os.sched_setaffinity(0, cores))
    assert process_of(tap.trace())["cores"] == len(cores)


def test_a_blocking_call_has_its_flag_even_if_it_never_returns(run):
    calls = run(
        "opencl",
        f"clEnqueueWriteBuffer 1 2 {1 << 32}",
        "clEnqueueWriteBuffer 1 2 1",
        "clEnqueueReadBuffer 1 2 1: raise(SIGKILL)",
    )
    assert [call.flags for call in calls] == [0, BLOCKS, BLOCKS]


def like_cuda(api):
    names = "Malloc MallocHost HostRegister HostUnregister FreeHost".split()
    return [api + name for name in names] + [
        api + "MemcpyAsync {to} {source} 8 1",
        api + "MemcpyAsync {to} {source} 8 4",
        api + "Memcpy {to} {source} 8 1",
    ]


MEMORY_CALLS = {
    "cuda": like_cuda("cuda"),
    "hip": like_cuda("hip"),
    "cuda_driver": [
        *"cuMemAlloc_v2 cuMemAllocHost_v2 cuMemHostRegister_v2".split(),
        *"cuMemHostUnregister cuMemFreeHost".split(),
        "cuMemcpyHtoDAsync_v2 {to} {source} 8",
        "cuMemcpyAsync {to} {source} 8",
        "cuMemcpyHtoD_v2 {to} {source} 8",
    ],
    "ascend": [
        *"aclrtMalloc aclrtMallocHost aclrtHostRegister aclrtHostUnregister aclrtFreeHost".split(),
        "aclrtMemcpyAsync {to} 8 {source} 8 1",
        "aclrtMemcpyAsync {to} 8 {source} 8 4",
        "aclrtMemcpy {to} 8 {source} 8 1",
    ],
}


@pytest.mark.parametrize("runtime", MEMORY_CALLS)
def test_an_asynchronous_copy_is_flagged_while_its_host_memory_is_pageable(run, runtime):
    malloc, pin, register, unregister, free, upload, either, blocking = MEMORY_CALLS[runtime]
    steps = [
        (f"{malloc} [0] 4096: *a1 = {DEVICE}", 0, DEVICE),
        (f"{pin} [0] 4096: *a1 = {PINNED}", 0, PINNED),
        (upload.format(to=DEVICE, source=PINNED + 100), 0, None),
        (upload.format(to=DEVICE, source=PLAIN), PAGEABLE, None),
        (either.format(to=PLAIN, source=DEVICE), PAGEABLE, None),
        (either.format(to=PINNED, source=DEVICE), 0, None),
        (either.format(to=PLAIN, source=PLAIN + 8), 0, None),
        (blocking.format(to=DEVICE, source=PLAIN), 0, None),
        (f"{register} {PLAIN} 4096", 0, PLAIN),
        (upload.format(to=DEVICE, source=PLAIN + 100), 0, None),
        (f"{unregister} {PLAIN}", 0, PLAIN),
        (upload.format(to=DEVICE, source=PLAIN + 100), PAGEABLE, None),
        (f"{unregister} {PINNED}", 0, PINNED),
        (upload.format(to=DEVICE, source=PINNED), 0, None),
        (f"{free} {PINNED}", 0, PINNED),
        (upload.format(to=DEVICE, source=PINNED), PAGEABLE, None),
    ]
    calls = run(runtime, *(step[0] for step in steps))
    assert [(call.flags, call.handle) for call in calls] == [step[1:] for step in steps]
    assert [call.role for call in calls if call.handle] == ["allocate"] * 3 + ["free"] * 3


def test_an_address_that_may_lie_in_imported_memory_is_not_called_pageable(run):
    copies = [f"hipMemcpyAsync {DEVICE} {PLAIN} 8 {kind}" for kind in (4, 1)]
    calls = run("hip", f"hipMalloc [{DEVICE}] 64", f"hipIpcOpenMemHandle [{PLAIN - 8}]", *copies)
    assert [call.flags for call in calls[2:]] == [0, PAGEABLE]


@pytest.mark.parametrize(
    "runtime, copy",
    [
        ("cuda", "cudaMemcpy2DAsync {device} 8 {host} 8 8 2 1"),
        ("cuda", "cudaMemcpy3DAsync [0 0 0 0 {host} 8 8 1 0 0 0 0 {device} 8 8 1 8 1 1 1]"),
        ("cuda", "cudaMemcpyBatchAsync [{device} {device}] [{pinned} {host}] [8 8] 2"),
        ("cuda_driver", "cuMemcpyDtoHAsync_v2 {host} {device} 8"),
        ("cuda_driver", "cuMemcpyHtoAAsync_v2 1 0 {host} 8"),
        ("cuda_driver", "cuMemcpy2DAsync_v2 [0 0 1 {host} 0 0 8 0 0 2 0 {device} 0 8 8 1]"),
        ("hip", "hipMemcpyParam2DAsync [0 0 0 {host} 0 0 8 0 0 1 0 {device} 0 8 8 1]"),
    ],
)
def test_other_shapes_of_copy_are_flagged_too(run, runtime, copy):
    malloc, pin = MEMORY_CALLS[runtime][:2]
    copies = [copy.format(device=DEVICE, pinned=PINNED, host=host) for host in (PINNED, PLAIN)]
    calls = run(runtime, f"{malloc} [{DEVICE}] 64", f"{pin} [{PINNED}] 64", *copies)
    assert [call.flags for call in calls[2:]] == [0, PAGEABLE]


def events_like_cuda(api):
    names = "EventRecord {event} {stream}", "StreamWaitEvent {stream} {event}"
    return [api + name for name in (*names, "EventQuery {event}", "EventSynchronize {event}")]


EVENT_CALLS = {
    "cuda": events_like_cuda("cuda"),
    "cuda_driver": events_like_cuda("cu"),
    "hip": events_like_cuda("hip"),
    "ascend": [
        "aclrtRecordEvent {event} {stream}",
        "aclrtStreamWaitEvent {stream} {event}",
        "aclrtQueryEventStatus {event}",
        "aclrtSynchronizeEvent {event}: raise(SIGKILL)",
    ],
    "level_zero": [
        "zeCommandListAppendSignalEvent {stream} {event}",
        "zeCommandListAppendWaitOnEvents {stream} 1 [{event}]",
        "zeEventQueryStatus {event}",
        "zeEventHostSynchronize {event}",
    ],
}


@pytest.mark.parametrize("runtime", EVENT_CALLS)
def test_calls_on_one_event_name_it(run, runtime):
    calls = [call.format(event=EVENT, stream=STREAM) for call in EVENT_CALLS[runtime]]
    if runtime == "level_zero":
        calls.insert(0, f"zeCommandListCreateImmediate 0 0 0 [{STREAM}]")
    found = [(call.role, call.handle) for call in run(runtime, *calls)[-4:]]
    assert found == [(role, EVENT) for role in ("record", "follow", "query", "wait")]


def test_a_failed_allocation_and_a_free_of_null_name_nothing(run):
    calls = run("cuda", f"cudaMalloc [{DEVICE}] 64: return 2", "cudaFree 0")
    assert [call.handle for call in calls] == [None, None]


@pytest.mark.native
@pytest.mark.parametrize("device_time", ["off", "on"])
def test_handles_and_blocking_on_pocl(tap, toolchain, device_time):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    host = toolchain.compile("facts_opencl.c", "-lOpenCL")
    result = tap.preloaded(host, env={"ACCELTAP_DEVICE_TIME": device_time})
    assert result.returncode == 0
    buffer, written, launched, marked = (int(word, 16) for word in result.stdout.split())
    assert calls_of(tap.trace())[-13:] == [
        ("clCreateKernel", "hold", 0, 0, None),
        ("clCreateBuffer", "allocate", 0, 0, buffer),
        ("clEnqueueWriteBuffer", "copy", CAN_BE_TIMED, 0, written),
        ("clEnqueueNDRangeKernel", "launch", CAN_BE_TIMED, 0, launched),
        ("clEnqueueNDRangeKernel", "launch", CAN_BE_TIMED, 0, None),
        ("clEnqueueTask", "launch", CAN_BE_TIMED, 0, None),
        ("clEnqueueMarkerWithWaitList", "record", 0, 0, marked),
        ("clEnqueueBarrierWithWaitList", "follow", 0, 0, written),
        ("clEnqueueReadBuffer", "copy", CAN_BE_TIMED, BLOCKS, None),
        ("clWaitForEvents", "wait", 0, 0, launched),
        ("clWaitForEvents", "wait", 0, 0, None),
        ("clGetEventInfo", "query", 0, 0, marked),
        ("clReleaseMemObject", "free", 0, 0, buffer),
    ]


def test_an_opencl_command_has_our_own_time_only_where_it_collects(tap, toolchain):
    host = toolchain.host(ROOT / "tests/bench/device_loop.c", "-DON_MOCK")
    result = tap.preloaded(host, "stream", 256, 1, env={"ACCELTAP_DEVICE_TIME": "on"})
    assert result.returncode == 0
    chunks = [item for item in objects(tap.trace()) if item["kind"] == "chunk"]
    found = [fields for chunk in chunks for _, fields in records(chunk["records"])]
    assert 256 // 32 <= sum(FIELD_OWN_AROUND in fields for fields in found) < 256


@pytest.fixture(params=[[], ["-static-libgcc", "-static-libstdc++"]], ids=["shared", "static"])
def thrower(request, toolchain):
    return toolchain.host("facts_unwinding.cpp", *request.param)


def test_an_exception_from_a_call_without_a_record_leaves_the_call_around_it_open(tap, thrower):
    assert tap.preloaded(thrower, "catch", env={"ACCELTAP_EXCLUDE": "clFlush"}).returncode == 0
    statuses = {call["function"]: call["status"] for call in tap.trace().calls}
    assert statuses["clFinish"] == "0" and "clFlush" not in statuses


def test_an_exception_ends_its_own_call_and_not_one_that_a_longjmp_left(tap, thrower):
    assert tap.preloaded(thrower, "jump").returncode == 0
    has_ended = {call["function"]: bool(call["end_ns"]) for call in tap.trace().calls}
    assert (has_ended["clFinish"], has_ended["clFlush"]) == (True, False)
