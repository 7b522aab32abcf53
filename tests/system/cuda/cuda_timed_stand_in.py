"""Over the simulated device, stands in for tests/gpu/program.cu in the checks of device times.

FAULT=time makes the program's own times wrong, and FAULT=unwaited leaves a kernel unfinished.
"""

import ctypes
import json
import os
import sys
import time
from ctypes import byref, c_float, c_long

driver = ctypes.CDLL("libcuda.so.1")
controls = (ctypes.CFUNCTYPE(None, ctypes.c_char_p) * 3).in_dll(driver, "mock")
announce, hold, release = controls
fault = os.environ.get("FAULT")


def call(name, *arguments):
    text = name.encode()
    announce(text)
    assert getattr(driver, name)(*arguments) == 0


def made(name, *arguments):
    handle = c_long()
    call(name, byref(handle), *arguments)
    return handle


def launch(microseconds):
    call("cuLaunchKernel", 0x100, microseconds, 1, 1, 1, 1, 1, 0, stream, None, None)


def recorded():
    event = made("cuEventCreate", 0)
    call("cuEventRecord", event, stream)
    return event


def readings():
    with open(os.path.join(os.environ["MOCK_SYSFS"], "log")) as log:
        return log.read().count("nvml/0")


readings_of_earlier_runs = readings()
call("cuInit", 0)
made("cuCtxCreate_v2", 0, 0)
stream = made("cuStreamCreate", 0)
launch(1)
pairs = []
if sys.argv[1] == "graph":
    call("cuStreamBeginCapture_v2", stream, 0)
    launch(1)
    call("cuStreamEndCapture", stream, None)
    call("cuGraphLaunch", 2, stream)
elif sys.argv[1] == "timed":
    hold(None)
    for step in range(1, 4):
        start = recorded()
        launch(1000 * step)
        pairs.append((start, recorded()))
    release(None)
call("cuStreamSynchronize", stream)

times = []
for pair in pairs:
    elapsed = c_float()
    call("cuEventElapsedTime", byref(elapsed), *pair)
    times.append(elapsed.value * (1.05 if fault == "time" else 1))
if fault == "unwaited":
    hold(None)
    launch(1)

# The real program runs long enough to be sampled.
is_sampled = pairs and "LD_PRELOAD" in os.environ and not fault
deadline = time.monotonic() + 60
while is_sampled and readings() < readings_of_earlier_runs + 2 and time.monotonic() < deadline:
    time.sleep(0.01)
print(json.dumps({"result": 256 * 3001, "step_seconds": 1e-6, "kernel_ms": times}))
