"""Trains among other threads, and prints when each backward pass began and ended."""

import json
import queue
import sys
import threading
import time

import torch
from torch.cuda import nvtx

STEPS = 40
passes = []


def network(device):
    return torch.nn.Sequential(*(torch.nn.Linear(512, 512) for _ in range(4))).to(device)


model, batch = network(0), torch.randn(512, 512, device=0)


def train(forward=lambda: model(batch).sum()):
    for _ in range(STEPS):
        loss, start = forward(), time.monotonic_ns()
        with nvtx.range("backward"):
            loss.backward()
        passes.append((start, time.monotonic_ns()))


def in_threads(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def in_a_thread():
    in_threads(train)


def two_devices():
    other = network(1)
    train(lambda: model(batch).sum() + other(batch.to(1)).sum().to(0))


def beside_a_loader():
    batches, pinned = queue.Queue(2), torch.ones(512, 512).pin_memory()
    in_threads(
        lambda: [batches.put(pinned.to(0, non_blocking=True)) for _ in range(STEPS)],
        lambda: train(lambda: model(batches.get()).sum()),
    )


def serve(kernels):
    for _ in range(STEPS):
        with nvtx.range(f"request {kernels}"):
            for _ in range(kernels):
                batch.relu()
            time.sleep(0.001)


def server():
    in_threads(lambda: serve(5), lambda: serve(9))


globals()[sys.argv[1]]()
torch.cuda.synchronize()
print(json.dumps(passes))
