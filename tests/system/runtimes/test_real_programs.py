"""Debian's own OpenCL programs give the same results on PoCL with and without acceltap."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.native

PYTHON = "/usr/bin/python3"
PYOPENCL_DEMO = Path("/usr/share/doc/python-pyopencl-doc/examples/demo.py")

# The first run on a machine compiles every kernel.
COLD_CACHE_TIMEOUT = 900

BLUR = """
import hashlib, cv2, numpy
assert cv2.ocl.useOpenCL()
image = (numpy.arange(128 * 128) % 251).astype(numpy.uint8).reshape(128, 128)
print(hashlib.sha256(cv2.GaussianBlur(cv2.UMat(image), (5, 5), 0).get()).hexdigest())
"""


@pytest.fixture(autouse=True)
def pocl():
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def python_with(module):
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{module}'))"
    if subprocess.run([program(PYTHON), "-c", probe]).returncode:
        pytest.skip(f"{PYTHON} has no {module}")
    return PYTHON


def complete_trace(tap):
    trace = tap.trace()
    profile = trace.profile
    assert (profile["dropped"], profile["clean_exit"], profile["unseen"]) == (0, True, [])
    assert profile["calls"] == sum(trace.counts.values()) == len(trace.calls)
    return trace


def kernels(trace):
    return {row["kernel"] for row in trace.calls if row["category"] == "launch"}


def copied(trace, direction):
    return sum(int(row["bytes"]) for row in trace.calls if row["direction"] == direction)


def test_clpeak_is_counted_exactly(tap):
    result = tap.preloaded(program("clpeak"), "--kernel-latency")
    # On a cold kernel cache PoCL's compiler prints warnings of its own.
    assert result.returncode == 0 and "acceltap" not in result.stderr
    assert "Kernel launch latency" in result.stdout
    trace = complete_trace(tap)
    assert trace.profile["calls"] == 100_056
    assert trace.counts["clEnqueueNDRangeKernel"] == 20_002
    assert trace.counts["clFinish"] == 20_001
    assert kernels(trace) == {"global_bandwidth_v1_local_offset"}


def test_clinfo_prints_the_same(tap):
    # PoCL otherwise derives its limits from the memory that is free at the moment.
    result = tap.unchanged(program("clinfo"), env={"POCL_MEMORY_LIMIT": 1})
    assert result.returncode == 0
    assert complete_trace(tap).counts["clGetDeviceInfo"] > 50


def test_pyopencl_demo_is_seen_inside_its_extension_module(tap):
    python = python_with("pyopencl")
    if not PYOPENCL_DEMO.exists():
        pytest.skip("python-pyopencl-doc is not installed")
    # The demo draws random numbers and checks its own result.
    result = tap.preloaded(python, PYOPENCL_DEMO, env={"PYOPENCL_CTX": 0})
    assert result.returncode == 0, result.stderr
    assert "acceltap" not in result.stderr
    trace = complete_trace(tap)
    assert kernels(trace) == {"sum"}
    assert (copied(trace, "h2d"), copied(trace, "d2h")) == (400_000, 200_000)


@pytest.mark.full
def test_hashcat_finds_the_same_word(tap):
    digest = hashlib.md5(b"tap").hexdigest()
    options = "-m0 -a3 -O -D1 --force --potfile-disable --restore-disable --logfile-disable --quiet"
    words = [program("hashcat"), *options.split(), digest, "?l?l?l"]
    result = tap.unchanged(*words, stdin=subprocess.DEVNULL, timeout=COLD_CACHE_TIMEOUT)
    assert (result.returncode, result.stdout.split()) == (0, [f"{digest}:tap"])
    assert any(name.startswith("m00000_s") for name in kernels(complete_trace(tap)))


@pytest.mark.full
def test_ffmpeg_filters_the_same_frames(tap):
    ffmpeg = program("ffmpeg")
    if "avgblur_opencl" not in tap.bare(ffmpeg, "-filters").stdout:
        pytest.skip("this ffmpeg has no OpenCL filters")
    words = (
        "-nostdin -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl"
        " -f lavfi -i testsrc=size=64x48 -frames:v 3"
        " -vf format=rgba,hwupload,avgblur_opencl=3,hwdownload,format=rgba -f framemd5 -"
    )
    result = tap.unchanged(ffmpeg, *words.split(), timeout=COLD_CACHE_TIMEOUT)
    assert result.returncode == 0, result.stderr
    trace = complete_trace(tap)
    assert kernels(trace) == {"avgblur_horiz", "avgblur_vert"}
    reads = [row["bytes"] for row in trace.calls if row["function"] == "clEnqueueReadImage"]
    assert set(reads) == {str(64 * 48 * 4)}


@pytest.mark.full
def test_opencv_blurs_the_same_image(tap):
    environment = {"OPENCV_OPENCL_DEVICE": ":CPU:", "OPENCV_OPENCL_CACHE_ENABLE": 0}
    words = [python_with("cv2"), "-c", BLUR]
    result = tap.unchanged(*words, env=environment, timeout=COLD_CACHE_TIMEOUT)
    assert result.returncode == 0, result.stderr
    names = kernels(complete_trace(tap))
    assert names and "" not in names
