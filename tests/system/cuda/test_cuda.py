"""What only the CUDA runtime has: nvcc's launches, batches, major versions, a driver beneath."""

import re
import subprocess

import pytest

import sdk
import simulated_gpu
from function_tables import assert_covered, assert_reproduced
from gpu_runtime import api_named, calls, cuda_release, mock, part, short
from harness import host_source

SCALE = "void scale<float>(float*) 2x3x4 5x6x7"
RELEASES = ["cuda13", pytest.param("cuda12", marks=pytest.mark.full)]


def module(toolchain, api, source, runtime):
    return toolchain.library(source, "-w", *api.flags, runtime)


@pytest.mark.parametrize("release", RELEASES)
def test_every_way_to_launch_names_its_kernel(tap, toolchain, release):
    first = {
        "cuda12": [f"LaunchCooperativeKernelMultiDevice launch 0/1 {SCALE}"],
        "cuda13": ["__cudaGetKernel other", f"__cudaLaunchKernel launch 0/1 {SCALE}"],
    }
    assert part(tap, toolchain, api_named(release), "cuda_only.c", "launches") == [
        *first[release],
        f"LaunchKernelExC launch 0/1 {SCALE}",
        "LibraryLoadData build",
        "LibraryGetKernel other",
        "LaunchKernel launch 0/1 fill() 2x3x4 5x6x7",
        "LibraryUnload other",
        "LaunchKernel launch 0/1 2x3x4 5x6x7",
    ]


@pytest.mark.parametrize("release", RELEASES)
def test_array_peer_and_batch_copies_have_bytes_and_direction(tap, toolchain, release):
    assert part(tap, toolchain, api_named(release), "cuda_only.c", "copies") == [
        "MallocArray memory 0 2400",
        "MemcpyArrayToArray memcpy 0/0 41 d2d",
        "Memcpy2DArrayToArray memcpy 0/0 42 d2d",
        "Memcpy3DPeerAsync memcpy 0/1 360 d2d",
        "MemcpyBatchAsync memcpy 0/1 21 h2d",
        "MemcpyBatchAsync memcpy 0/1 321",
        "Memcpy3DBatchAsync memcpy 0/1 102 d2h",
    ]


@pytest.fixture
def framework(tap, toolchain):
    """Runs a local module whose runtime has a hash in its name, as in PyTorch's wheel."""
    api = api_named("cuda13")
    simulator = simulated_gpu.simulator_of.__wrapped__(toolchain)  # one that no other test shares
    runtime = simulator.add("libcudart-1a2b.so.13", "runtime/*.c", version="libcudart.so.13")
    words = [module(toolchain, api, "cuda_framework.c", runtime), "all"]
    opener = toolchain.compile("gpu_runtime_opener.c")
    assert tap.unchanged(opener, *words, env={"SIMULATED_GPUS": 2}).returncode == 0
    return tap.trace()


def test_driver_calls_nest_beneath_and_an_entry_point_is_wrapped_once(framework):
    found = [f"{call['depth']} {short(call)}" for call in framework.calls]
    kernel = "void scale<float>(float*) 64x1x1 128x1x1"
    assert [call for call in found if "GetProcAddress" not in call] == [
        "0 cudaSetDevice other 1",
        "1 cuInit other",
        "1 cuDevicePrimaryCtxRetain other 1",
        "1 cuCtxSetCurrent other 1",
        "0 cudaMalloc memory 1 4096",
        "1 cuMemAlloc memory 1 4096",
        "0 cudaStreamCreate other 1/1",
        "1 cuStreamCreate other 1/1",
        "0 cudaMemcpyAsync memcpy 1/1 64 h2d",
        "1 cuMemcpyAsync memcpy 1/1 64 h2d",
        f"0 cudaLaunchKernel launch 1/1 {kernel}",
        "1 cuLibraryLoadData build",
        "1 cuLibraryGetKernel other",
        f"1 cuLaunchKernel launch 1/1 {kernel}",
        "0 cudaGetDriverEntryPointByVersion other",
        "0 cuMemcpyHtoDAsync memcpy 1/1 8 h2d",
    ]
    assert (framework.profile["contexts"], framework.profile["unseen"]) == (1, [])


def test_the_summary_counts_what_both_layers_saw_once(tap, framework):
    summary = tap.acceltap("report", framework.path).stdout
    assert re.search(r"\nscale<float> +1 ", summary)
    assert re.search(r"h2d 72 B in 2\b", summary)


@pytest.mark.full
def test_two_major_versions_in_one_process_stay_apart(tap, toolchain):
    words = []
    for api in map(api_named, ("cuda12", "cuda13")):
        words += [module(toolchain, api, "cuda_only.c", mock(toolchain, api)), "prefetch"]
    found = calls(tap, toolchain.compile("gpu_runtime_opener.c"), *words)
    assert [call for call in found if "Prefetch" in call] == [
        "cudaMemPrefetchAsync memory 0/1 12 h2d",
        "cudaMemPrefetchAsync memory 0/2 13 h2d",
    ]


def nvcc_program(tap, *flags):
    program = tap.folder / "chevrons"
    words = [sdk.cuda_toolkit() / "bin/nvcc", host_source("cuda_chevrons.cu"), "-o", program]
    subprocess.run([*words, "-cudart=none", *flags], check=True)
    return program


def linked(library):
    return f"-Xlinker={library},-rpath,{library.parent}"


@pytest.mark.native
def test_a_launch_that_nvcc_compiled_is_named(tap, toolchain):
    runtime = mock(toolchain, api_named("cuda13"))
    program = nvcc_program(tap, linked(runtime), "--default-stream=per-thread")
    assert calls(tap, program) == [
        "__cudaGetKernel other",
        f"__cudaLaunchKernel launch 0/1 {SCALE}",
        "cudaGetLastError other",
    ]


@pytest.mark.native
def test_the_real_runtime_answers_as_it_does_without_us(tap, toolchain):
    library = sdk.cuda_toolkit() / "lib64/libcudart.so.13"
    program = toolchain.compile("gpu_runtime_real.c", *api_named("cuda13").flags, library)
    printed = tap.unchanged(program).stdout.split()
    names = ["DriverGetVersion", "Malloc", "Memcpy", "GetLastError", "CreateChannelDesc"]
    outer = [(c["function"], c["status"]) for c in tap.trace().calls if c["depth"] == "0"]
    assert outer == [(f"cuda{name}", code) for name, code in zip(names, [*printed[:4], ""])]


@pytest.mark.native
def test_every_export_of_the_toolkit_has_a_row_with_the_same_version():
    assert_covered("cuda", sdk.cuda_toolkit() / "lib64/libcudart.so.13", "cuda", 300)


@pytest.mark.native
@pytest.mark.full
def test_the_script_reproduces_the_table_from_versions_11_to_13(tap):
    twelve, thirteen = cuda_release("12.9.79"), cuda_release("13.2.51")
    releases = [
        (twelve / "include", sdk.conda("cudatoolkit=11.8.0") / "lib/libcudart.so.11.0"),
        (twelve / "include", twelve / "lib/libcudart.so.12"),
        (thirteen / "include", thirteen / "lib/libcudart.so.13"),
    ]
    assert_reproduced("cuda", *sum(releases, ()))
    for _, library in releases:
        assert_covered("cuda", library, "cuda", 300)
