"""workloads.py NAME [profiled]: runs one framework's loop, and prints its result and time as JSON.

A workload returns its step, and a function that waits for the device and gives the result. The
values are small integers, so that results are exact.
"""

import contextlib
import ctypes
import json
import sys
import tempfile
import time
from pathlib import Path

STEPS = 1000
UNUSABLE = 77
MARK = "cuDeviceComputeCapability"  # harmless and long deprecated: it brackets the counted steps


def require(condition, reason):
    if not condition:
        print(reason, file=sys.stderr)
        sys.exit(UNUSABLE)


def torch_on_gpu():
    import torch

    require(torch.cuda.is_available(), "PyTorch cannot use the GPU")
    return torch


def pytorch():
    torch = torch_on_gpu()
    ones = torch.ones(64, 64, device="cuda")
    total = torch.zeros(64, 64, device="cuda")
    return lambda: total.add_(ones @ ones), lambda: total.max().item()


def pytorch_graph():
    torch = torch_on_gpu()
    total = torch.zeros(64, device="cuda").add_(1)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total.add_(1).add_(2)
    return lambda: graph.replay(), lambda: total.max().item()


def triton():
    global language  # Triton looks a kernel's names up in its module
    import triton.language as language
    from triton import jit

    @jit
    def increment(values):
        places = values + language.arange(0, 64)
        language.store(places, language.load(places) + 1)

    total = torch_on_gpu().zeros(64, device="cuda")
    return lambda: increment[(1,)](total), lambda: total.max().item()


def cupy():
    import cupy

    total = cupy.zeros(64, dtype="float32")
    return lambda: cupy.add(total, 1, out=total), lambda: float(total.max())


def jax():
    import jax

    require(jax.default_backend() == "gpu", "JAX cannot use the GPU")
    increment = jax.jit(lambda values: values + 1)
    totals = [jax.numpy.zeros(64)]
    return lambda: totals.append(increment(totals.pop())), lambda: float(totals[0].max())


WORKLOADS = {work.__name__: work for work in (pytorch, pytorch_graph, triton, cupy, jax)}


def launches_in(profiler):
    """A graph's launch counts as one, and the kernels inside it as none."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        profiler.export_chrome_trace(str(path))
        events = json.loads(path.read_text())["traceEvents"]
    calls = [event for event in events if event.get("cat") in ("cuda_runtime", "cuda_driver")]
    graphs = {call["args"]["correlation"] for call in calls if "GraphLaunch" in call["name"]}
    kernels = [event for event in events if event.get("cat") == "kernel"]
    return len(graphs) + sum(kernel["args"]["correlation"] not in graphs for kernel in kernels)


def mark():
    number = ctypes.byref(ctypes.c_int())
    getattr(ctypes.CDLL("libcuda.so.1"), MARK)(number, number, 0)


def main(name, is_profiled):
    profiler = contextlib.nullcontext()
    try:
        if is_profiled:
            profiling = torch_on_gpu().profiler
            profiler = profiling.profile(activities=[profiling.ProfilerActivity.CUDA])
        step, finish = WORKLOADS[name]()
    except ModuleNotFoundError as error:
        require(False, error)
    for _ in range(10):
        step()
    finish()

    with profiler:
        mark()
        start = time.perf_counter()
        for _ in range(STEPS):
            step()
        outcome = {"result": finish(), "step_seconds": (time.perf_counter() - start) / STEPS}
        mark()
    print(json.dumps({**outcome, "launches": launches_in(profiler) if is_profiled else None}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:] == ["profiled"])
