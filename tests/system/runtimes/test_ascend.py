"""On a mock of AscendCL and HCCL, each row says what its call did."""

import pytest

from harness import MOCKS

SONAMES = ["libascendcl.so", "libacl_rt.so"]


@pytest.fixture
def rows(tap, toolchain):
    """Runs a part of ascend_calls.c, and gives these columns of its own calls."""

    def run(part, *names, soname=SONAMES[0], **env):
        acl = toolchain.library(MOCKS / "ascend.c", name=soname)
        hccl = toolchain.library(MOCKS / "ascend_hccl.c", name="libhccl.so")
        host = toolchain.compile("ascend_calls.c", acl, hccl)
        assert tap.unchanged(host, part, env=env).returncode == 0
        calls = tap.trace().calls
        assert {(row["api"], row["depth"]) for row in calls} == {("ascend", "0")}
        return [" ".join(row[name] or "-" for name in names) for row in calls[3:-1]]

    return run


@pytest.mark.parametrize("soname", SONAMES)
def test_allocations_copies_and_fills(tap, rows, soname):
    names = "function", "category", "bytes", "direction", "device", "stream", "status"
    assert rows("memory", *names, soname=soname) == [
        "aclrtMalloc memory 4096 - 2 - 0",
        "aclrtMallocHost memory 2048 - - - 0",
        "aclrtMemcpy memcpy 10 h2h 2 - 0",
        "aclrtMemcpy memcpy 11 h2d 2 - 0",
        "aclrtMemcpy memcpy 12 d2h 2 - 0",
        "aclrtMemcpy memcpy 13 d2d 2 - 0",
        "aclrtMemcpy memcpy 14 d2h 2 - 0",
        "aclrtMemcpy memcpy 15 h2d 2 - 0",
        "aclrtMemcpy memcpy 16 d2d 2 - 0",
        "aclrtMemcpy memcpy 17 d2d 2 - 0",
        "aclrtMemcpy memcpy 18 h2d 2 - 100000",
        "aclrtMemcpyAsync memcpy 19 h2d 2 1 0",
        "aclrtMemcpy2d memcpy 35 d2h 2 - 0",
        "aclrtMemcpy2dAsync memcpy 33 d2d 2 1 0",
        "aclrtMemset memset 20 - 2 - 0",
        "aclrtMemsetAsync memset 21 - 2 0 0",
        "aclrtMemcpyBatch memcpy 123 h2d 2 - 0",
        "aclrtMemcpyBatchV2 memcpy 100 d2h 2 - 0",
        "aclrtMemcpyBatchAsync memcpy 123 d2h 2 1 0",
        "aclrtMemcpyBatchAsyncV2 memcpy 123 - 2 1 0",
        "aclrtMapMem memory 512 - - - 0",
        "aclrtMemcpy memcpy 22 h2d 2 - 0",
        "aclrtUnmapMem memory 512 - - - 0",
        "aclrtFree memory 4096 - 2 - 0",
        "aclrtFreeHost memory 2048 - - - 0",
    ]
    total = tap.trace().totals["aclrtMemcpy"]
    assert (total["errors"], total["bytes"]) == ("1", "130")


def test_kernels_have_names_and_blocks_even_when_handles_are_reused(rows):
    assert rows("kernels", "function", "category", "kernel", "grid", "block", "stream") == [
        "aclrtBinaryLoad build - - - -",
        "aclrtBinaryGetFunction other - - - -",
        "aclrtLaunchKernel launch add(float*, int) 8x1x1 - 1",
        "aclrtLaunchKernelV2 launch add(float*, int) 9x1x1 - 1",
        "aclrtLaunchKernelWithConfig launch add(float*, int) 10x1x1 - 1",
        "aclrtLaunchKernelWithHostArgs launch add(float*, int) 11x1x1 - 1",
        "aclrtBinaryUnLoad other - - - -",
        "aclrtLaunchKernel launch - 12x1x1 - 0",
        "aclrtBinaryGetFunction other - - - -",
        "aclrtLaunchKernel launch scale 13x1x1 - 0",
    ]


def test_models_and_operators(rows):
    assert rows("operators", "function", "category", "kernel", "device", "stream", "status") == [
        "aclmdlLoadFromFile build - 2 - 0",
        "aclmdlExecute launch model.om#3 2 - 0",
        "aclmdlExecuteAsync launch model.om#3 2 1 0",
        "aclopExecuteV2 launch Add 2 1 0",
        "aclopExecuteV2 launch Add 2 1 0",
        "aclopCompileAndExecute launch Mul 2 1 0",
        "aclopExecuteV2 launch - 2 1 100000",
        "aclopCast launch Cast 2 1 0",
        "aclopCreateHandle other - - - 0",
        "aclopExecWithHandle launch Conv2D 2 1 0",
        "aclopDestroyHandle other - - - -",
        "aclopExecWithHandle launch - 2 1 0",
    ]


@pytest.mark.parametrize("soname", ["libopapi_math.so", "libmine.so"])
def test_an_aclnn_function_with_a_planner_is_a_launch_in_any_library(rows, toolchain, soname):
    library = toolchain.library(MOCKS / "ascend_aclnn.c", name=soname)
    names = "function", "category", "kernel", "device", "stream", "status"
    assert rows("aclnn", *names, OPERATORS=library) == [
        *["aclnnInit other - - - -"] * (soname != "libmine.so"),
        "aclnnAddGetWorkspaceSize other - - - 0",
        "aclnnAddGetWorkspaceSize other - - - 161001",
        "aclnnAdd launch aclnnAdd 2 1 561103",
        "aclnnAdd launch aclnnAdd 2 1 0",
        "aclnnAddV2 launch aclnnAddV2 2 0 0",
        "aclmdlRICaptureTaskUpdateBegin other - 2 1 0",
        "aclnnAdd (captured) other aclnnAdd 2 1 0",
        "aclmdlRICaptureTaskUpdateEnd other - 2 1 0",
        "aclnnAdd launch aclnnAdd 2 1 0",
    ]


def test_the_copy_and_the_wait_that_pytorch_prefers(rows):
    assert rows("newer", "function", "category", "bytes", "direction", "device", "stream") == [
        "aclrtMemcpyAsyncWithCondition memcpy 30 d2h 2 1",
        "aclrtSynchronizeDeviceWithTimeout sync - - 2 -",
    ]


def test_collectives(rows):
    assert rows("collectives", "function", "bytes", "status", "category", "device", "stream") == [
        f"Hccl{start} collective 2 1"
        for start in [
            "AllReduce 404 0",
            "ReduceScatter 408 0",
            "Reduce 412 0",
            "Scatter 416 0",
            "AllGather 420 0",
            "Broadcast 424 0",
            "Send 428 0",
            "Recv 432 0",
            "AlltoAll 436 0",
            "AlltoAllV - 0",
            "BatchSendRecv 460 0",
            "BatchSendRecv - 2",
            "Barrier - 0",
            "AllGatherV 440 0",
            "ReduceScatterV 444 0",
        ]
    ]


def test_each_type_has_its_size_and_an_unknown_one_has_none(rows):
    assert rows("types", "bytes") == "- 1 2 4 2 4 8 8 1 2 4 8 2 16 - 1 1 1 1 -".split()


def test_devices_contexts_and_streams(tap, rows):
    assert rows("places", "function", "category", "device", "stream", "status") == [
        "aclrtGetCurrentContext other 2 - 0",
        "aclrtSetDevice other 2 - 0",
        "aclrtSetDevice other - - 107001",
        "aclrtSynchronizeStream sync 2 0 0",
        "aclrtCreateContext other 4 - 0",
        "aclrtRecordEvent other 2 1 0",
        "aclrtDestroyStream other 2 1 0",
        "aclrtCreateStream other 4 2 0",
        "aclrtSynchronizeStream sync 4 2 0",
        "aclrtSynchronizeDevice sync - - 0",
        "aclrtSetCurrentContext other 2 - 0",
        "aclrtSynchronizeDevice sync 2 - 0",
        "aclrtSetCurrentContext other - - 0",
        "aclrtSynchronizeDevice sync - - 0",
        "aclrtGetDevice other 6 - 0",
        "aclrtSynchronizeDevice sync 6 - 0",
        "aclrtDestroyContext other - - 0",
    ]
    assert tap.trace().profile["contexts"] == 2


def test_functions_without_a_status_or_a_row_are_timed(rows):
    assert rows("others", "function", "category", "status") == [
        "aclrtGetSocName other -",
        "aclrtFromTheFuture other -",
        "HcclFromTheFuture other -",
    ]


@pytest.mark.parametrize("soname", SONAMES)
@pytest.mark.parametrize("ending", [[], ["close"]], ids=["at exit", "closed"])
def test_the_way_pytorch_loads_it(tap, toolchain, soname, ending):
    env = {"RUNTIME": toolchain.library(MOCKS / "ascend.c", name=soname)}
    framework = toolchain.library("ascend_framework.c")
    output = tap.unchanged(toolchain.compile("module_opener.c"), framework, *ending, env=env).stdout
    for line in "aclrtSetDevice: not yet", "aclrtMemcpyAsync: global", "same 1", "absent 1":
        assert line in output.splitlines()
    assert [(row["function"], row["device"], row["bytes"]) for row in tap.trace().calls] == [
        ("aclrtSetDevice", "1", ""),
        ("aclrtMemcpyAsync", "1", "64"),
        ("aclrtFromTheFuture", "", ""),
        ("aclFinalize", "", ""),
    ]


def test_a_captured_launch_is_not_counted_as_run(rows):
    assert rows("capture", "function", "category", "stream") == [
        "aclmdlRICaptureBegin other 1",
        "aclrtLaunchKernel (captured) other 1",
        "aclmdlRICaptureEnd other 1",
        "aclmdlRIExecuteAsync launch 1",
        "aclrtLaunchKernel launch 1",
    ]
