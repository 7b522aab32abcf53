"""On a real runtime, each row says what its call did."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import Tap

pytestmark = pytest.mark.native

POCL = Path("/etc/OpenCL/vendors/pocl.icd")

# For each part of every_meaning.c: function, category, bytes and direction.
TRANSFERS = {
    "buffer allocations": [
        "clCreateBuffer memory 4096 -",
        "clCreateBufferWithProperties memory 2048 -",
        "clCreateBuffer memory 512 h2d",
        "clCreateSubBuffer memory - -",
        "clReleaseMemObject memory - -",
        "clRetainMemObject other - -",
        "clReleaseMemObject memory - -",
        "clReleaseMemObject memory 512 -",
    ],
    "buffer copies": [
        "clEnqueueWriteBuffer memcpy 100 h2d",
        "clEnqueueReadBuffer memcpy 200 d2h",
        "clEnqueueCopyBuffer memcpy 300 d2d",
        "clEnqueueFillBuffer memset 400 -",
    ],
    "rectangles": [
        "clEnqueueWriteBufferRect memcpy 30 h2d",
        "clEnqueueReadBufferRect memcpy 105 d2h",
        "clEnqueueCopyBufferRect memcpy 77 d2d",
    ],
    "buffer maps": [
        "clEnqueueMapBuffer memory 10 d2h",
        "clEnqueueUnmapMemObject memory 10 -",
        "clEnqueueMapBuffer memory 20 h2d",
        "clEnqueueUnmapMemObject memory 20 h2d",
        "clEnqueueMapBuffer memory 30 d2h",
        "clEnqueueUnmapMemObject memory 30 h2d",
        "clEnqueueMapBuffer memory 40 h2d",
        "clEnqueueUnmapMemObject memory 40 h2d",
    ],
    "migrations": [
        "clEnqueueMigrateMemObjects memory 6144 h2d",
        "clEnqueueMigrateMemObjects memory 2048 d2h",
        "clCreateBuffer memory 4096 -",
    ],
    "image allocations": [
        "clCreateImage memory 512 -",
        "clCreateImage2D memory 256 -",
        "clCreateImage3D memory 384 -",
        "clCreateImageWithProperties memory 120 h2d",
        "clReleaseMemObject memory 120 -",
    ],
    "image copies": [
        "clEnqueueWriteImage memcpy 60 h2d",
        "clEnqueueReadImage memcpy 192 d2h",
        "clEnqueueCopyImage memcpy 56 d2d",
        "clEnqueueCopyImageToBuffer memcpy 128 d2d",
        "clEnqueueCopyBufferToImage memcpy 36 d2d",
        "clEnqueueFillImage memset 88 -",
    ],
    "image maps": [
        "clEnqueueMapImage memory 96 d2h",
        "clEnqueueUnmapMemObject memory 96 h2d",
    ],
    "shared memory": [
        "clSVMAlloc memory 1024 -",
        "clSVMAlloc memory 768 -",
        "clEnqueueSVMMemcpy memcpy 11 h2d",
        "clEnqueueSVMMemcpy memcpy 12 d2h",
        "clEnqueueSVMMemcpy memcpy 13 d2d",
        "clEnqueueSVMMemcpy memcpy 14 h2h",
        "clEnqueueSVMMemFill memset 64 -",
        "clEnqueueSVMMap memory 128 d2h",
        "clEnqueueSVMUnmap memory 128 h2d",
        "clSVMFree memory 1024 -",
        "clEnqueueSVMFree memory 768 -",
    ],
}


@pytest.fixture(scope="module")
def run(pytestconfig, toolchain, tmp_path_factory):
    if not POCL.exists():
        pytest.skip("PoCL is not installed")
    tap = Tap(pytestconfig.getoption("build"), "", tmp_path_factory.mktemp("meaning"))
    host = toolchain.compile("every_meaning.c", "-lOpenCL")
    result = tap.unchanged(host, env={"OCL_ICD_VENDORS": POCL, "POCL_DEVICES": "pthread pthread"})
    assert result.returncode == 0, result.stderr
    names = iter(result.stdout.splitlines())
    parts, rows = {}, []
    for row in tap.trace().calls:
        if row["function"] == "clUnloadCompiler":
            rows = parts[next(names)] = []
        elif row["function"] != "clFinish":
            rows.append(row)
    return SimpleNamespace(trace=tap.trace(), parts=parts)


def cells(rows, columns):
    return [" ".join(row[column] or "-" for column in columns.split()) for row in rows]


def launches(run, part):
    return [row for row in run.parts[part] if row["category"] == "launch"]


@pytest.mark.parametrize("part", TRANSFERS)
def test_bytes_and_direction(run, part):
    assert cells(run.parts[part], "function category bytes direction") == TRANSFERS[part]
    assert set(cells(run.parts[part], "status")) <= {"0", "-"}


def test_unmapping_overlapping_maps_tells_no_wrong_size(run):
    sizes = cells(run.parts["overlapping maps"], "bytes")
    assert sizes[:2] == ["16", "48"]
    assert sorted(sizes[2:]) in (["16", "48"], ["-", "-"])


def test_the_shape_of_a_launch(run):
    assert cells(launches(run, "shapes"), "function status kernel grid block") == [
        "clEnqueueNDRangeKernel 0 first 64x1x1 4x1x1",
        "clEnqueueNDRangeKernel 0 first 8x3x1 4x2x1",
        "clEnqueueNDRangeKernel 0 first 8x3x2 1x3x5",
        "clEnqueueNDRangeKernel 0 first 100x1x1 -",
        "clEnqueueNDRangeKernel 0 first 2x1x7 -",
        "clEnqueueTask 0 first 1x1x1 1x1x1",
    ]


def test_kernels_created_together_have_their_names(run):
    assert sorted(cells(launches(run, "kernels of a program"), "kernel")) == ["first", "second"]


def test_a_clone_keeps_its_name_after_the_original_is_gone(run):
    assert cells(launches(run, "clone"), "status kernel") == ["0 second"]


def test_a_reused_handle_takes_its_new_name(run):
    assert cells(launches(run, "short-lived kernels"), "kernel") == ["first", "second"] * 10


def test_a_failure_has_the_runtimes_code_even_if_the_host_did_not_ask(run):
    assert cells(run.parts["failures"], "function status") == [
        "clCreateBuffer -61",
        "clCreateBuffer -61",
        "clCreateKernel -46",
        "clEnqueueReadBuffer -30",
        "clEnqueueMapBuffer -30",
        "clEnqueueReadBufferRect -30",
        "clEnqueueNDRangeKernel -53",
        "clFlush -36",
    ]


def test_a_failure_adds_an_error_and_no_bytes(run):
    read = run.trace.totals["clEnqueueReadBuffer"]
    assert (read["calls"], read["errors"], read["bytes"]) == ("2", "1", "200")


def test_queues_have_their_device_and_a_number_that_is_never_reused(run):
    assert cells(run.parts["queues"], "function device stream") == [
        "clCreateCommandQueue 0 2",
        "clEnqueueNDRangeKernel 0 2",
        "clReleaseCommandQueue 0 2",
        "clCreateContext 1 -",
        "clCreateCommandQueueWithProperties 1 3",
        "clCreateBuffer 1 -",
        "clEnqueueWriteBuffer 1 3",
        "clEnqueueNDRangeKernel 0 1",
    ]
    assert run.trace.profile["contexts"] == 2


def test_a_call_from_a_callback_is_nested(run):
    assert cells(run.parts["callback"], "function category depth") == [
        "clCreateProgramWithSource build 0",
        "clBuildProgram build 0",
        "clRetainProgram other 1",
        "clCreateKernel other 0",
    ]


def test_our_own_questions_to_the_runtime_are_not_counted(run):
    asked = {name: count for name, count in run.trace.counts.items() if name.startswith("clGet")}
    assert asked == {"clGetPlatformIDs": 1, "clGetDeviceIDs": 1}
