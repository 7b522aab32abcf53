"""Builds the benchmark's loop for each runtime, over a mock that does no work."""

from harness import MOCKS, ROOT

SONAMES = {
    "opencl": "libOpenCL.so.1",
    "cuda_driver": "libcuda.so.1",
    "cuda": "libcudart.so.13",
    "hip": "libamdhip64.so.7",
    "level_zero": "libze_loader.so.1",
    "ascend": "libascendcl.so",
    "cm": "libigfxcmrt.so.7",
    "nccl": "libnccl.so.2",
}
TIMED = ("opencl", "cuda_driver", "cuda", "hip", "ascend")

# CM cannot end a queue, and NCCL's objects are the driver's.
ENDING = [name for name in SONAMES if name not in ("cm", "nccl")]


def hook_for(name):
    return {"ACCELTAP_HOOK": "libnccl*:ncclAllReduce,libnccl*:ncclSend"} if name == "nccl" else {}


def loop_for(toolchain, name):
    def idle(runtime, *flags):
        return toolchain.library(MOCKS / "idle_runtimes.c", *flags, name=SONAMES[runtime])

    if name == "opencl":
        libraries = [toolchain.mock()]
    elif name == "cuda":
        libraries = [idle(name, "-DON_DRIVER", "-std=c11", idle("cuda_driver"))]
    else:
        libraries = [idle(name), *([idle("cuda_driver")] if name == "nccl" else [])]
    flags = ["-O2", f"-DRUNTIME_{name}", "-Wl,--no-as-needed", *libraries]
    return toolchain.compile(ROOT / "tests/bench/runtimes_loop.c", *flags)
