"""Reads findings, and makes up programs for the rules to look at."""

import csv
import json

import made_up

US, MS, KIB, MIB = 1000, 1000_000, 1024, 1024 * 1024
FAILED, DEFERRED, ALLOCATES, FREES = 1, 16, 32, 64

CATEGORIES = {"launch": "launch", "copy": "memcpy", "wait": "sync", "event_wait": "sync"}
CATEGORIES |= {"query": "other", "allocate": "memory", "free": "memory", "build": "build"}
CATEGORIES |= {"unload": "other"}

# Each runtime's functions, in the order of CATEGORIES.
RUNTIMES = {
    "opencl": "clEnqueueNDRangeKernel clEnqueueWriteBuffer clFinish clWaitForEvents clGetEventInfo"
    " clCreateBuffer clReleaseMemObject clBuildProgram clReleaseProgram",
    "cuda": "cudaLaunchKernel cudaMemcpyAsync cudaStreamSynchronize cudaEventSynchronize"
    " cudaEventQuery cudaMalloc cudaFree cudaLibraryLoadData cudaLibraryUnload",
    "cuda_driver": "cuLaunchKernel cuMemcpyHtoDAsync cuStreamSynchronize cuEventSynchronize"
    " cuStreamQuery cuMemAlloc cuMemFree cuModuleLoadData cuModuleUnload",
    "hip": "hipLaunchKernel hipMemcpyAsync hipStreamSynchronize hipEventSynchronize hipEventQuery"
    " hipMalloc hipFree hipModuleLoadData hipModuleUnload",
    "level_zero": "zeCommandListAppendLaunchKernel zeCommandListAppendMemoryCopy"
    " zeCommandListHostSynchronize zeEventHostSynchronize zeEventQueryStatus zeMemAllocDevice"
    " zeMemFree zeModuleCreate zeModuleDestroy",
    "ascend": "aclrtLaunchKernel aclrtMemcpyAsync aclrtSynchronizeStream aclrtSynchronizeEvent"
    " aclrtQueryEventStatus aclrtMalloc aclrtFree aclmdlLoadFromFile aclmdlUnload",
}
NAMES = {api: dict(zip(CATEGORIES, names.split())) for api, names in RUNTIMES.items()}
FUNCTIONS = {NAMES[api][role]: (api, CATEGORIES[role]) for api in NAMES for role in CATEGORIES}
FUNCTIONS["clCreateProgramWithSource"] = ("opencl", "build")
FUNCTIONS["cudaMemcpy"] = ("cuda", "memcpy")
FUNCTIONS["cuLaunchHostFunc"] = ("cuda_driver", "other")


def findings(tap, path=".", **options):
    result = tap.acceltap("report", "--by", "finding", "--format", "csv", path, **options)
    assert result.returncode == 0, result.stderr
    rows = list(csv.DictReader(result.stdout.splitlines()))
    return [row | {key: int(row[key]) for key in ("saving_ns", "least_saving_ns")} for row in rows]


def view_rows(tap, by):
    result = tap.acceltap("report", "--by", by, "--format", "json", ".")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def savings(tap, path="."):
    return {row["rule"]: row["saving_ns"] for row in findings(tap, path)}


def replay_error_ns(tap, path="."):
    return json.loads(tap.acceltap("report", "--format", "json", path).stdout)["replay_error_ns"]


class Program:
    """One call after another, on a device that runs its work in order.

    With `driver`, each call is handed on to that runtime, which has the spans and the memory.
    """

    def __init__(self, api="cuda", timed=False, driver=None, **process):
        self.trace = made_up.MadeUp(FUNCTIONS, **process)
        self.api, self.timed, self.driver = api, timed, driver
        self.now = self.done = self.allocated = 0
        self.tid = 7

    def call(self, role, ns, span=None, beneath=None, **details):
        start, self.now = self.now, self.now + ns
        inner = {
            "span": span if self.timed else None,
            "tid": self.tid,
            **details,
            **(beneath or {}),
        }
        if self.driver:
            self.trace.call(NAMES[self.driver][role], start + 1, self.now - 1, depth=1, **inner)
            inner = {"tid": self.tid, "nested": ns - 2, **details}
        self.trace.call(NAMES[self.api][role], start, self.now, **inner)

    def work(self, role, ns, device_ns, delay_ns, **details):
        start = max(self.done, self.now + delay_ns)
        self.done = start + device_ns
        self.call(role, ns, (start, self.done), **{"device": 0, "stream": 1, **details})

    def launch(self, device_ns, kernel="step", ns=4 * US, **details):
        self.work("launch", ns, device_ns, ns, kernel=kernel, **details)

    def copy(self, size, ns=5 * US, device_ns=US, direction="h2d"):
        self.work("copy", ns, device_ns, US, bytes=size, direction=direction)

    def wait(self, ns=6 * US, stream=1):
        self.call("wait", max(self.done - self.now, 0) + ns, device=0, stream=stream)

    def allocate(self, size, ns=100 * US, **details):
        self.allocated += size
        gained = {"flags": ALLOCATES, "allocated": self.allocated}
        self.call("allocate", ns, beneath=gained, bytes=size, device=0, **details)

    def free(self, size, ns=50 * US):
        self.allocated -= size
        lost = {"flags": FREES, "allocated": self.allocated}
        self.call("free", ns, beneath=lost, bytes=size, device=0)

    def write(self, tap, name="trace"):
        self.trace.write(tap.folder / name, max(self.now, self.done))
        return tap.folder / name
