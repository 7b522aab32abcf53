"""Intel CM, through the real runtime over a mock driver."""

import os
import re

import pytest

import sdk
from function_tables import assert_covered, assert_reproduced
from harness import MOCKS

pytestmark = pytest.mark.native

COLUMNS = "depth function category status stream bytes direction kernel grid block".split()

DEVICE_START = """\
0 CreateCmDeviceEx other 0
0 CmDevice::CreateQueue other 0 {0}
1 CmDevice::CreateQueueEx other 0 {0}
0 CmDevice::CreateQueueEx other 0 {0}
"""

DEVICE_END = """\
0 DestroyCmDevice other 0
1 CmQueue::~CmQueue other - {0}
1 CmDevice::~CmDevice other
"""

WORK = """\
0 CmDevice::CreateBuffer memory 0 - 4096
0 CmDevice::CreateBufferUP memory 0 - 2048
0 CmDevice::CreateBufferSVM memory 0 - 1024
0 CmDevice::CreateBufferStateless memory 0 - 512
0 CmDevice::CreateSurface2D memory 0 - 640
1 CmDevice::GetVaDpy other 0
0 CmDevice::CreateSurface2D memory 0 - 192
1 CmDevice::GetVaDpy other 0
0 CmDevice::CreateSurface2D memory 0
1 CmDevice::GetVaDpy other 0
0 CmDevice::CreateSurface2DUP memory 0 - 48
0 CmDevice::CreateSurface3D memory 0 - 240
0 CmQueue::EnqueueCopyCPUToGPU memcpy 0 1 640 h2d
0 CmQueue::EnqueueCopyGPUToCPU memcpy 0 1 192 d2h
0 CmQueue::EnqueueCopyGPUToCPU memcpy 0 1 - d2h
0 CmQueue::EnqueueCopyCPUToGPUFullStride memcpy 0 1 320 h2d
0 CmQueue::EnqueueCopyGPUToCPUFullStride memcpy 0 1 160 d2h
0 CmQueue::EnqueueCopyCPUToGPUFullStrideDup memcpy 0 1 192 h2d
0 CmQueue::EnqueueCopyGPUToCPUFullStrideDup memcpy 0 1 96 d2h
0 CmQueue::EnqueueCopyGPUToGPU memcpy 0 1 640 d2d
0 CmQueue::EnqueueCopyCPUToCPU memcpy 0 1 300 h2h
0 CmQueue::EnqueueReadBuffer memcpy 0 1 100 d2h
0 CmQueue::EnqueueWriteBuffer memcpy 0 1 200 h2d
0 CmQueue::EnqueueInitSurface2D memset 0 1 192
0 CmDevice::DestroySurface memory 0 - 4096
0 CmDevice::DestroyBufferUP memory 0 - 2048
0 CmDevice::DestroyBufferSVM memory 0 - 1024
0 CmDevice::DestroyBufferStateless memory 0 - 512
0 CmDevice::DestroySurface memory 0 - 640
0 CmDevice::DestroySurface2DUP memory 0 - 48
0 CmDevice::DestroySurface memory 0 - 240
0 CmDevice::LoadProgram build 0
0 CmDevice::CreateKernel other 0 - - - blur
0 CmDevice::CreateTask other 0
0 CmDevice::CreateThreadSpace other 0
0 CmDevice::CreateThreadGroupSpace other 0
0 CmDevice::CreateThreadGroupSpaceEx other 0
0 CmQueue::Enqueue launch 0 1 - - blur 40x30x1
0 CMRT_Enqueue other 0 1
1 CmQueue::Enqueue launch 0 1 - - blur
0 CmQueue::EnqueueWithGroup launch 0 1 - - blur 4x5x1 2x3x1
0 CmDevice::CreateKernel other 0 - - - sharpen
0 CmQueue::EnqueueFast launch 0 1 - - - 40x30x1
0 CmDevice::DestroyKernel other 0 - - - blur
0 CmQueue::EnqueueWithGroupFast launch 0 1 - - sharpen 5x6x7 2x3x4
0 CmQueue::EnqueueWithHints launch 0 1 - - sharpen
0 CmDevice::CloneKernel other 0 - - - sharpen
0 CmQueue::EnqueueVebox launch -1 1
"""

# The second device's queue is a new stream, though it may have the first one's address.
MEANING = (
    (DEVICE_START + WORK + DEVICE_END).format(1)
    + (DEVICE_START + DEVICE_END).format(2)
    + "0 GetCmErrorString other"
).splitlines()


@pytest.fixture(scope="module")
def runtime():
    sdk.installed("/usr/include/va/va.h", "libva-dev")
    sdk.installed("/usr/include/igfxcmrt/cm_rt.h", "libigfxcmrt-dev")
    return sdk.installed("/usr/lib/x86_64-linux-gnu/libigfxcmrt.so.7", "libigfxcmrt-dev")


def rows(trace):
    lines = [" ".join(call[column] or "-" for column in COLUMNS) for call in trace.calls]
    return [re.sub(r"( -)+$", "", line) for line in lines]


def host(toolchain, runtime, is_linked):
    flags = ["-w", "-I/usr/include/igfxcmrt", "-Wl,--no-as-needed"]
    flags += [toolchain.library(MOCKS / "cm.c"), *(["-DLINKED", runtime] if is_linked else [])]
    return toolchain.compile("cm_meaning.cpp", *flags)


@pytest.mark.parametrize(
    "mode",
    [None, os.RTLD_LAZY, os.RTLD_NOW | os.RTLD_GLOBAL],
    ids=["linked", "local", "global"],
)
def test_each_row_says_what_its_call_did(tap, toolchain, runtime, mode):
    result = tap.unchanged(host(toolchain, runtime, not mode), mode)
    assert result.returncode == 0
    assert "\n1114 28 0 0 0 1e 0 0 0\n" in result.stdout
    trace = tap.trace()
    assert rows(trace) == MEANING
    assert {(call["api"], call["device"]) for call in trace.calls} == {("cm", "")}
    failed = {name for name, total in trace.totals.items() if total["errors"] != "0"}
    assert failed == {"CmQueue::EnqueueVebox"}
    assert trace.profile["categories"]["launch"]["count"] == 7
    assert (trace.profile["contexts"], trace.profile["unseen"]) == (2, [])


def test_the_lack_of_device_times_is_said(tap, toolchain, runtime):
    tap.unchanged(host(toolchain, runtime, True), None, env={"ACCELTAP_DEVICE_TIME": "on"})
    trace = tap.trace()
    assert trace.profile["unseen"] == ["device times for cm, which has host times only"]
    assert (trace.device, trace.profile["device_uncollected"]) == ([], 0)


def test_the_script_reproduces_the_table(runtime):
    assert assert_reproduced("cm", runtime).count(".label") == 89


def test_every_c_function_of_the_runtime_has_a_row(runtime):
    assert_covered("cm", runtime, r"CMRT_|[A-Z]\w*Cm", 20)
