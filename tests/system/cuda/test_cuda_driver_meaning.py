"""Over the mock CUDA driver, each row says what its call did."""

import pytest

import cuda_driver
from cuda_driver import rows

# For each part of cuda_driver_memory.c: function, bytes and direction.
MEMORY = {
    "allocations": """cuMemAlloc 1000 -; cuMemAllocManaged 2000 -; cuMemHostAlloc 3000 -;
        cuMemAllocPitch 1536 -; cuMemcpy 1 h2d; cuMemcpy 2 d2h; cuMemcpyAsync 3 d2d; cuMemcpy 4 h2h;
        cuMemFree 1000 -; cuMemFreeHost 3000 -; cuMemcpy 5 d2h; cuMemAllocAsync 600 -;
        cuMemFreeAsync 600 -; cuMemAllocHost 700 -; cuMemHostRegister 800 -; cuMemcpy 6 h2h;
        cuMemHostUnregister 800 -; cuMemAlloc 1099511627776 -; cuMemcpy 7 h2h""",
    "mappings": """cuMemPoolCreate - -; cuMemAllocFromPoolAsync 100 -;
        cuMemAllocFromPoolAsync 200 -; cuMemcpy 1 d2h; cuMemCreate 4096 -; cuMemCreate 8192 -;
        cuMemMap 4096 -; cuMemMap 4096 -; cuMemMap 8192 -; cuMemcpy 2 h2d; cuMemUnmap 8192 -;
        cuMemcpy 3 h2h; cuMemRetainAllocationHandle - -; cuMemRelease - -; cuMemRelease 4096 -""",
    "foreign": """cuModuleGetGlobal - -; cuLibraryGetGlobal - -; cuMemcpy 1 d2d;
        cuIpcOpenMemHandle - -; cuMemcpy 2 d2h; cuIpcCloseMemHandle 256 -;
        cuMemPrefetchAsync 10 d2h; cuMemPrefetchAsync 20 h2d; cuMemPrefetchAsync 30 d2h;
        cuMemPrefetchAsync 40 h2d; cuMemDiscardBatchAsync 3 -""",
    "structures": """cuMemAlloc 1000 -; cuMemcpy2D 15 h2d; cuMemcpy2DAsync 15 d2h;
        cuMemcpy3D 105 d2h; cuMemcpy3DPeer 24 d2d; cuMemcpy2DUnaligned 1 -; cuMemcpy2D - -;
        cuMemcpy3D - -; cuMemcpy2D - -; cuMemcpy3D - -""",
    "batches": """cuMemAlloc 1000 -; cuMemcpyBatchAsync 30 h2d; cuMemcpyBatchAsync 70 -;
        cuMemcpyBatchAsync - -; cuArrayCreate 80 -; cuMemcpy3DBatchAsync 64 d2h;
        cuArrayDestroy 80 -; cuMemcpy3DBatchAsync - d2h""",
    "arrays": """cuArray3DCreate 256 -; cuMipmappedArrayCreate 300 -; cuMipmappedArrayDestroy 300 -;
        cuMipmappedArrayCreate 320 -; cuArray3DCreate - -; cuArrayCreate - -""",
}


def listed(text):
    return [item.strip() for item in text.split(";")]


@pytest.fixture
def work(tap, toolchain):
    def run(part):
        result = tap.preloaded(cuda_driver.host(toolchain, "cuda_driver_work.c"), part)
        assert (result.returncode, result.stderr) == (0, "")
        return tap.trace(), result.stdout.splitlines()

    return run


def kernels(trace):
    return [call["kernel"] or "-" for call in trace.calls if call["category"] == "launch"]


@pytest.mark.parametrize("part", MEMORY)
def test_bytes_and_direction(tap, toolchain, part):
    assert tap.unchanged(cuda_driver.host(toolchain, "cuda_driver_memory.c"), part).returncode == 0
    assert rows(tap.trace(), "bytes", "direction") == listed(MEMORY[part])


def test_each_kind_of_launch(work):
    trace, questions = work("launches")
    assert rows(trace, "category", "grid", "block", "stream")[2:] == [
        "cuLaunchKernel launch 2147483647x65535x3 4x5x6 1",
        "cuLaunchCooperativeKernel launch 2x3x4 5x6x7 0",
        "cuLaunchKernelEx launch 3x4x5 6x7x8 1",
        "cuLaunchKernelEx launch 3x4x5 6x7x8 2",
        "cuLaunchKernelEx launch - - -",
        "cuLaunchCooperativeKernelMultiDevice launch 4x5x6 7x8x9 1",
        "cuLaunchGridAsync launch 5x6x1 - 1",
        "cuLaunch launch 1x1x1 - 0",
        "cuGraphLaunch launch - - 1",
    ]
    name = "void scale<float>(float*, int)"
    assert kernels(trace) == [name] * 4 + ["-"] + [name] * 3 + ["-"]
    assert questions == []


def test_names_die_with_their_module_library_or_context(work):
    assert kernels(work("names")[0]) == listed(
        """first; second; after_module; in_library; in_library; in_its_module; -; -; -; listed; old;
        after_context"""
    )


def test_an_unseen_handle_is_asked_about_once_and_only_after_a_launch_that_succeeded(work):
    trace, questions = work("unseen")
    assert kernels(trace) == ["-"] + ["f()", "k()", "-"] * 2
    assert [line.removeprefix("asked about ") for line in questions] == listed(
        "function 0x100; function 0x200; kernel 0x200; function 0x300; kernel 0x300"
    )
    assert trace.counts == {"cuLaunchKernel": 5, "cuLaunchKernelEx": 2}


def test_the_device_follows_the_stack_of_contexts(work):
    trace, _ = work("contexts")
    assert rows(trace, "device") == listed(
        """cuCtxSynchronize -; cuDevicePrimaryCtxRetain 1; cuDevicePrimaryCtxRetain 1;
        cuCtxSetCurrent 1; cuCtxCreate 2; cuCtxCreate 3; cuCtxCreate 4; cuCtxDestroy -;
        cuCtxSynchronize 1; cuCtxSynchronize 4; cuCtxDestroy 4; cuCtxSynchronize 3;
        cuCtxSetCurrent -; cuCtxPopCurrent 2; cuCtxSynchronize 1; cuCtxPushCurrent 6;
        cuGreenCtxCreate 7; cuGreenCtxStreamCreate 7; cuCtxFromGreenCtx -; cuCtxSetCurrent 7"""
    )
    assert trace.profile["contexts"] == 6


def test_streams_keep_their_device_and_not_ready_is_no_error(work):
    trace, _ = work("streams")
    assert rows(trace, "device", "stream", "status") == listed(
        """cuCtxCreate 1 - 0; cuStreamCreate 1 1 0; cuCtxCreate 2 - 0; cuStreamQuery 1 1 600;
        cuStreamDestroy 1 1 0; cuStreamCreateWithPriority 2 2 0; cuStreamSynchronize 2 0 0;
        cuStreamSynchronize 2 0 0; cuStreamSynchronize 2 3 0; cuStreamSynchronize 2 3 0;
        cuMemcpy 2 3 0; cuStreamSynchronize - 4 0; cuStreamSynchronize 2 2 700"""
    )
    errors = {name: row["errors"] for name, row in trace.totals.items() if row["errors"] != "0"}
    assert errors == {"cuStreamSynchronize": "1"}


def test_captured_work_is_not_counted_as_run(work):
    trace, _ = work("capture")
    assert rows(trace, "category", "stream", "kernel")[3:] == listed(
        """cuStreamBeginCapture other 1 -; cuLaunchKernel (captured) other 1 step;
        cuLaunchKernel launch 2 step; cuEventRecord other 1 -; cuStreamWaitEvent other 2 -;
        cuLaunchKernelEx (captured) other 2 step; cuMemcpyHtoDAsync (captured) other 2 -;
        cuStreamEndCapture other 1 -; cuLaunchKernel launch 2 step;
        cuStreamBeginCaptureToGraph other 3 -; cuLaunchKernel (captured) other 3 step;
        cuLaunchKernel launch 0 step; cuStreamEndCapture other 3 -; cuGraphLaunch launch 1 -"""
    )
    assert trace.profile["categories"]["launch"]["count"] == 4
