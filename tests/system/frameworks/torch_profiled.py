"""Runs kernels, copies and fills with PyTorch, first eagerly and then from a CUDA graph.

With a file's name, torch.profiler watches all of the device's work and writes its trace there.
"""

import contextlib
import ctypes
import sys

import torch

STEPS, REPLAYS = 3, 5


def fill(tensor):
    """PyTorch fills its tensors with a kernel, so this asks the runtime itself."""
    stream = torch.cuda.current_stream().cuda_stream
    arguments = map(ctypes.c_size_t, (tensor.data_ptr(), 0, tensor.nbytes, stream))
    assert ctypes.CDLL("libcudart.so.12").cudaMemsetAsync(*arguments) == 0


def step(pinned, inputs, weights, outputs):
    inputs.copy_(pinned, non_blocking=True)
    fill(outputs)
    hidden = inputs @ weights
    hidden = hidden.relu()
    hidden = hidden + inputs
    outputs.copy_(hidden)


def work():
    pinned = torch.ones(256, 256).pin_memory()
    tensors = [pinned, *(torch.ones(256, 256, device="cuda") for _ in range(3))]
    for _ in range(STEPS):
        step(*tensors)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step(*tensors)
    for _ in range(REPLAYS):
        graph.replay()
    tensors[-1].cpu()


def main(path=None):
    with torch.profiler.profile() if path else contextlib.nullcontext() as profiler:
        work()
    if path:
        profiler.export_chrome_trace(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
