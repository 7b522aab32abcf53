"""A program of launches and graphs, on a CUDA driver and a CUPTI that do nothing."""

import sdk
from harness import MOCKS, ROOT


def loop(toolchain, *flags):
    flags = [*flags, "-O2", f"-I{sdk.cuda_toolkit() / 'include'}", "-w"]
    source = MOCKS / "idle_gpu.c"
    driver = toolchain.library(source, *flags, name="libcuda.so.1")
    cupti = toolchain.library(source, *flags, "-DCUPTI", driver, name="libcupti.so.13")
    program = ROOT / "tests/bench/graphs_loop.c"
    return toolchain.compile(program, *flags, "-Wl,--no-as-needed", driver, cupti)
