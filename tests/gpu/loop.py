"""Runs one workload's steps, and prints its result and the time of a step as JSON."""

import argparse
import contextlib
import ctypes
import functools
import json
import statistics
import time

from workloads import WORKLOADS, require, torch_on_gpu

PROFILERS = ("acceltap", "torch", "torch-stacks")
MARK = "cuDeviceComputeCapability"  # harmless and long deprecated: it brackets the counted steps
BLOCKS = 100


def mark():
    number = ctypes.byref(ctypes.c_int())
    getattr(ctypes.CDLL("libcuda.so.1"), MARK)(number, number, 0)


def time_steps(step, finish, steps):
    start = time.perf_counter()
    for _ in range(steps):
        step()
    return {"result": finish(), "step_seconds": (time.perf_counter() - start) / steps}


@contextlib.contextmanager
def recording():
    process = ctypes.CDLL(None)
    process.acceltap_start()
    yield
    process.acceltap_stop()


def alternate(step, finish, steps, profiler):
    """Whole runs differ by more than a profiler adds, so blocks with and without it take turns."""
    plain, added = [], []
    for _ in range(BLOCKS):
        plain.append(time_steps(step, finish, steps)["step_seconds"])
        with profiler():
            added.append(time_steps(step, finish, steps)["step_seconds"] - plain[-1])
    return {"step_seconds": statistics.median(plain), "added_seconds": statistics.median(added)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("--profile", metavar="FILE", help="also writes torch.profiler's trace")
    parser.add_argument("--twice", action="store_true", help="first the same steps without it")
    parser.add_argument("--cost", choices=PROFILERS, help="prints what that adds")
    options = parser.parse_args()
    make, steps = WORKLOADS[options.name]
    try:
        torch = torch_on_gpu() if options.profile or options.cost in PROFILERS[1:] else None
        step, finish = make()
    except ModuleNotFoundError as error:
        require(False, error)
    time_steps(step, finish, min(steps, 10))

    if options.cost:
        stacks = {"with_stack": options.cost == "torch-stacks"}
        profiler = functools.partial(torch.profiler.profile, **stacks) if torch else recording
        outcome = alternate(step, finish, max(steps // 20, 1), profiler)
    else:
        if options.twice:
            mark()
            time_steps(step, finish, steps)
            mark()
        with torch.profiler.profile() if torch else contextlib.nullcontext() as profiler:
            mark()
            outcome = time_steps(step, finish, steps)
            mark()
        if torch:
            profiler.export_chrome_trace(options.profile)
    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
