"""Over the mock driver, stands in for tests/gpu/program.cu or, imported as torch, for PyTorch.

FAULT=result changes the result under a preload, and FAULT=launch hides one launch from it and
stops the profiler late.
"""

import contextlib
import ctypes
import json
import os
import sys
from types import SimpleNamespace

driver = ctypes.CDLL("libcuda.so.1")
fault = os.environ.get("FAULT") if "LD_PRELOAD" in os.environ else None
events = []
result = 256 * 3001 + (fault == "result")
STREAM = 0x200

driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_long(0x10)), 0, 0)
driver.cuModuleGetFunction(ctypes.byref(ctypes.c_long(0x100)), 0x20, b"_Z3addPii")


def note(category, name, correlation):
    events.append({"cat": category, "name": name, "args": {"correlation": correlation}})


def launch(*unused):
    if fault != "launch" or len(events) != 500:
        driver.cuLaunchKernel(0x100, 4, 1, 1, 64, 1, 1, 0, ctypes.c_long(STREAM), None, None)
    note("kernel", "add", len(events))
    return tensor()


def replay():
    driver.cuGraphLaunch(0x300, STREAM)
    correlation = len(events)
    for category, name in [("cuda_runtime", "cudaGraphLaunch"), ("kernel", "a"), ("kernel", "b")]:
        note(category, name, correlation)


@contextlib.contextmanager
def graph(unused):
    driver.cuStreamBeginCapture_v2(STREAM, 0)
    yield
    driver.cuStreamEndCapture(STREAM, None)
    driver.cuGraphInstantiateWithFlags(ctypes.byref(ctypes.c_long(0x300)), 0x400, 0)


class tensor:
    add_ = __matmul__ = max = launch

    def __init__(self, *shape, device=None):
        self.item = lambda: result


class profile(contextlib.nullcontext):
    def __init__(self, activities):
        super().__init__()

    def __enter__(self):
        events.clear()

    def export_chrome_trace(self, path):
        with open(path, "w") as file:
            json.dump({"traceEvents": events}, file)


ones = zeros = tensor
cuda = SimpleNamespace(
    is_available=lambda: True, graph=graph, CUDAGraph=lambda: SimpleNamespace(replay=replay)
)
profiler = SimpleNamespace(profile=profile, ProfilerActivity=SimpleNamespace(CUDA=1))

if __name__ == "__main__":
    driver.cuMemcpyHtoD_v2(0, None, 1024)
    launch()
    if sys.argv[1] == "graph":
        with graph(None):
            launch().add_()
    for step in range(1000):
        if sys.argv[1] == "window" and step in (100, 200 + (fault == "launch")):
            (driver.cuProfilerStart if step == 100 else driver.cuProfilerStop)()
        (replay if sys.argv[1] == "graph" else launch)()
    driver.cuMemcpyDtoH_v2(None, 0, 1024)
    print(json.dumps({"result": result, "step_seconds": 1e-6}))
