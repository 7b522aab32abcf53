"""Runs one loop of twins.py, and prints as JSON what is true of it.

Times are of CLOCK_MONOTONIC. Only the simulated GPU can tell how long the device was busy.
"""

import argparse
import ctypes
import json
import os
import tempfile
import time

import llama
import untuned_twins  # noqa: F401
from device import read_csv
from twins import SIZES, TWINS
from workloads import require

WARM_UP_STEPS = 3


def simulated_busy_ns():
    function = getattr(ctypes.CDLL(None), "simulated_busy_ns", None)
    if function:
        function.restype = ctypes.c_uint64
        function.argtypes = [ctypes.c_int, ctypes.c_uint64, ctypes.c_uint64]
    return function


def run_here(make, fixed, steps, *arguments):
    try:
        step, finish = make(fixed, *arguments)
    except ModuleNotFoundError as error:
        require(False, error)
    for _ in range(WARM_UP_STEPS):
        step()
    finish()
    start = time.monotonic_ns()
    for _ in range(steps):
        step()
    result, end, busy = finish(), time.monotonic_ns(), simulated_busy_ns()
    truth = {"result": result, "loop_ns": end - start, "start_ns": start, "end_ns": end}
    return truth | {"warm_up_steps": WARM_UP_STEPS, "busy_ns": busy and busy(0, start, end)}


def run_llama(*arguments):
    """llama-bench tells only how long its loop was. That ends with the device's last work."""
    with tempfile.NamedTemporaryFile() as spare:
        log = os.environ.setdefault("SIMULATED_GPU_LOG", spare.name)
        truth = {"result": None, "loop_ns": llama.decode(*arguments), "warm_up_steps": 1}
        work = [(int(row["start_ns"]), int(row["end_ns"])) for row in read_csv(log)]
    if not work:
        return truth | {"start_ns": None, "end_ns": None, "busy_ns": None}
    start, end = work[-1][1] - truth["loop_ns"], work[-1][1]
    busy = sum(last - first for first, last in work if first >= start)  # it has one stream
    return truth | {"start_ns": start, "end_ns": end, "busy_ns": busy}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*TWINS, *(f"{name}_fixed" for name in TWINS)])
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("--steps", type=int, help="in place of the size's own number")
    options = parser.parse_args()
    twin, fixed = TWINS[options.name.removesuffix("_fixed")], options.name not in TWINS
    steps, *arguments = twin.sizes[options.size]
    steps = options.steps or steps
    if twin.make:
        truth = run_here(twin.make, fixed, steps, *arguments)
    else:
        truth = run_llama(fixed, steps, *arguments)
    print(json.dumps({"steps": steps, **truth}))


if __name__ == "__main__":
    main()
