"""The calls that the CUDA runtime and HIP have in common mean the same in both."""

import pytest

from gpu_runtime import api_named, host, part

SOURCE = "gpu_runtime_common.c"
SCALE = "void scale<float>(float*)"

PARTS = {
    "allocations": [
        "MallocManaged memory 0 100",
        "Free memory 0 100",
        "HostAlloc memory 200",
        "FreeHost memory 200",
        "MallocPitch memory 0 1536",
        "MallocAsync memory 0/1 400",
        "FreeAsync memory 0/1 400",
        "HostRegister memory 64",
        "Malloc3D memory 0 1920",
        "Free memory 0 1920",
        "Malloc3DArray memory 0 210",
        "FreeArray memory 0 210",
        "MallocMipmappedArray memory 0 148",
        "MallocMipmappedArray memory 0 160",
        "FreeMipmappedArray memory 0 160",
        "Malloc3DArray memory 0",
    ],
    "copies": [
        "Memcpy memcpy 0/0 11 h2d",
        "MemcpyAsync memcpy 0/1 12 d2h",
        "Memcpy memcpy 0/0 1 h2d",
        "Memcpy memcpy 0/0 13 d2d",
        "MallocHost memory 64",
        "Memcpy memcpy 0/0 14 h2h",
        "MemcpyPeerAsync memcpy 0/1 15 d2d",
        "MemcpyToSymbol memcpy 0/0 16 h2d",
        "MemcpyFromSymbolAsync memcpy 0/1 17 d2d",
        "GetSymbolAddress other",
        "Memcpy memcpy 0/0 18 d2h",
        "Memcpy2D memcpy 0/0 21 d2h",
        "Memcpy2DAsync memcpy 0/1 28 h2d",
    ],
    "arrays": [
        "MallocArray memory 0 2400",
        "MemcpyToArray memcpy 0/0 21 h2d",
        "MemcpyFromArray memcpy 0/0 22 d2h",
        "Memcpy2DToArrayAsync memcpy 0/1 15 d2d",
        "Memcpy2DFromArray memcpy 0/0 21 d2h",
        "Memcpy3D memcpy 0/0 30 d2h",
        "Memcpy3DAsync memcpy 0/1 360 d2d",
        "FreeArray memory 0 2400",
        "Memcpy3D memcpy 0/0 h2d",
    ],
    "fills": [
        "Memset memset 0/0 31",
        "MemsetAsync memset 0/1 32",
        "Memset2DAsync memset 0/1 33",
        "Memset3D memset 0/0 42",
        "Memset3DAsync memset 0/1 70",
    ],
    "launches": [
        f"LaunchKernel launch 0/0 {SCALE} 2x3x4 5x6x7",
        f"LaunchKernel launch 0/1 {SCALE} 2x3x4 5x6x7",
        f"LaunchCooperativeKernel launch 0/1 {SCALE} 5x6x7 2x3x4",
        "LaunchKernel launch 0/1 2x3x4 5x6x7",
    ],
    "unloading": [
        "LaunchKernel launch 0/1 first 2x3x4 5x6x7",
        "LaunchKernel launch 0/1 2x3x4 5x6x7",
        "LaunchKernel launch 0/1 third 2x3x4 5x6x7",
        "LaunchKernel launch 0/1 2x3x4 5x6x7",
    ],
    "devices": [
        "SetDevice other 2",
        "Memset memset 2/0 1",
        "MemsetAsync memset 0/1 2",
        "Memset memset 0/0 3",
        "SetDevice other !101",
        "StreamDestroy other 0/1",
        "StreamCreateWithFlags other 2/2",
        "StreamSynchronize sync 2/3",
        "DeviceSynchronize sync 2",
    ],
    "capture": [
        "StreamCreate other 0/2",
        "StreamBeginCapture other 0/1",
        f"LaunchKernel (captured) other 0/1 {SCALE} 2x3x4 5x6x7",
        "MemsetAsync memset 0/2 1",
        "EventRecord other 0/1",
        "StreamWaitEvent other 0/2",
        "MemcpyAsync (captured) other 0/2 2 h2d",
        "StreamEndCapture other 0/1",
        "MemsetAsync memset 0/2 3",
        "GraphLaunch launch 0/1",
    ],
    "failures": [
        "StreamQuery other 0/1 !600",
        "Memcpy3D memcpy 0/0 !1",
        "GetLastError other !1",
        "Malloc memory 0 99 !2",
    ],
}


@pytest.fixture(params=["cuda13", pytest.param("cuda12", marks=pytest.mark.full), "rocm5"])
def api(request):
    return api_named(request.param)


@pytest.mark.parametrize("name", PARTS)
def test_each_row_says_what_its_call_did(tap, toolchain, api, name):
    assert part(tap, toolchain, api, SOURCE, name) == PARTS[name]
    assert tap.trace().profile["contexts"] == (2 if name == "devices" else 1)


def test_per_thread_forms_have_the_plain_names_and_a_stream_of_their_own(tap, toolchain, api):
    flag = f"-D{api.name.upper()}_API_PER_THREAD_DEFAULT_STREAM"
    assert part(tap, toolchain, api, SOURCE, "per_thread", flag) == [
        "Memcpy memcpy 0/2 1 h2d",
        f"LaunchKernel launch 0/2 {SCALE} 2x3x4 5x6x7",
        "StreamSynchronize sync 0/2",
        "StreamSynchronize sync 0/1",
    ]


def test_not_ready_is_no_error_and_an_error_counts_once(tap, toolchain, api):
    tap.preloaded(host(toolchain, api, SOURCE), "failures")
    failed = {name for name, row in tap.trace().totals.items() if row["errors"] != "0"}
    assert failed == {f"{api.name}Memcpy3D", f"{api.name}Malloc"}


def test_a_program_that_only_registers_kernels_leaves_no_trace(tap, toolchain, api):
    assert "RegisterFunction" in tap.unchanged(host(toolchain, api, SOURCE), "registration").stdout
    assert tap.traces() == []
