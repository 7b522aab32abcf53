"""The contents of OpenCL's command buffers count at each execution."""

import pytest

import sdk
from harness import MOCKS
from puppet import puppet, rows
from replayed import copied, kernels


@pytest.mark.native
def test_each_kind_of_command_on_pocl(tap, toolchain):
    pocl = sdk.installed("/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd")
    host = toolchain.compile("command_buffers.c", "-lOpenCL")
    assert tap.unchanged(host, env={"OCL_ICD_VENDORS": pocl}).stdout == "0 " * 11 + "3\n"
    calls = tap.trace().calls
    added = [call for call in calls if call["function"].startswith("clCommand")]
    assert rows(added[:1], "category", "kernel", "grid", "block") == ["other count 2x1x1 4x1x1"]
    assert rows(added[1:], "bytes") == ["100", "10", "16", "24", "32", "64", "40"]
    assert [call["stream"] for call in calls if call["category"] == "launch"] == ["1"] * 3
    assert kernels(tap) == {"count": 3}
    assert copied(tap)["d2d"] == 3 * 182


@pytest.mark.parametrize("patch", ["4", "5", None])
def test_arguments_are_read_as_the_devices_version_has_them(tap, toolchain, patch):
    library = toolchain.library(MOCKS / "recorders.c", name="libOpenCL.so.1")
    env = {"MOCK_PATCH": patch} if patch else {}
    properties = [0] * (patch == "5")
    with puppet(tap, toolchain, library, env=env, START="paused") as host:
        first, second = (host.call("clCreateCommandQueue").result for _ in range(2))
        kernel = host.call("clCreateKernel", 0, "scale").result
        memory = host.call("clSVMAlloc", 0, 0, 4096).result
        commands = host.call("clCreateCommandBufferKHR", 1, [first]).result
        host.clCommandNDRangeKernelKHR(commands, 0, 0, kernel, 1, 0, [8])
        host.clCommandCopyBufferKHR(commands, 0, *properties, 8, 16, 1, 2, 100)
        host.clCommandSVMMemcpyKHR(commands, 0, *properties, 8, memory, 30)
        host.switch("start")
        host.clUpdateMutableCommandsKHR(commands)
        host.clEnqueueCommandBufferKHR(1, [second], commands)
        copy = host.call("clRemapCommandBufferKHR", commands, 0, 1, [second]).result
        host.clEnqueueCommandBufferKHR(0, 0, commands)
        host.clReleaseCommandBufferKHR(commands)
        host.clEnqueueCommandBufferKHR(0, 0, copy)
        host.clEnqueueCommandBufferKHR(0, 0, commands)
    launches = [call for call in tap.trace().calls if call["category"] == "launch"]
    assert rows(launches, "stream") == ["2", "1", "2", "-"]
    assert kernels(tap) == {"scale": 3, "(a command buffer whose work is not known)": 1}
    sized = {direction: size for direction, size in copied(tap).items() if size}
    assert sized == ({"d2d": 300, "d2h": 90} if patch else {})
