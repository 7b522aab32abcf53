"""What only HIP has: modules, work-item launches, driver-style copies, contexts and resolvers."""

import subprocess
from pathlib import Path

import pytest

import sdk
from function_tables import assert_covered, assert_reproduced
from gpu_runtime import api_named, calls, mock, part

SCALE = "void scale<float>(float*) 2x3x4 5x6x7"
NOT_FOR_TOOLS = r"(?!.*((Activity|Api|Tracer)Callback$|GetCmdName))(_Z\w+?)?hip[A-Z]"


@pytest.fixture
def debian_library(toolchain):
    words = [*toolchain.cc, "-print-file-name=libamdhip64.so"]
    found = Path(subprocess.check_output(words, text=True).strip())
    return sdk.installed(found, "libamdhip64-dev").resolve()


def test_module_launches_count_blocks_and_name_their_kernels(tap, toolchain):
    assert part(tap, toolchain, api_named("rocm5"), "hip_only.c", "launches") == [
        "ModuleLoadData build 0",
        "ModuleGetFunction other",
        "ModuleLaunchKernel launch 0/1 fill() 2x3x4 5x6x7",
        "ExtModuleLaunchKernel launch 0/1 fill() 4x2x1 32x6x1",
        "HccModuleLaunchKernel launch 0/1 fill() 1x1x1 64x1x1",
        "ModuleUnload other",
        "ExtModuleLaunchKernel launch 0/1 0x1x1 0x1x1",
        f"ExtLaunchMultiKernelMultiDevice launch 0/1 {SCALE}",
        f"ExtLaunchKernel launch 0/1 {SCALE}",
    ]


@pytest.mark.parametrize("release", ["rocm5", "rocm7"])
def test_driver_style_copies_are_read_in_the_layout_of_their_release(tap, toolchain, release):
    assert part(tap, toolchain, api_named(release), "hip_only.c", "copies") == [
        "MemcpyHtoD memcpy 0/0 1 h2d",
        "MemcpyDtoHAsync memcpy 0/1 2 d2h",
        "MemcpyWithStream memcpy 0/1 3 d2d",
        "MemsetD32Async memset 0/1 20",
        "MemPrefetchAsync memory 0/1 6 d2h",
        "ArrayCreate memory 0 120",
        "Array3DCreate memory 0 420",
        "MemcpyAtoH memcpy 0/0 4 d2h",
        "MemcpyParam2D memcpy 0/0 21 h2d",
        "DrvMemcpy3DAsync memcpy 0/1 30 d2h",
        "DrvMemcpy3D memcpy 0/0 30 d2d",
    ]


def test_a_context_stands_for_its_device(tap, toolchain):
    assert part(tap, toolchain, api_named("rocm5"), "hip_only.c", "contexts") == [
        "CtxGetCurrent other",
        "CtxCreate other 1",
        "CtxSetCurrent other 1",
        "CtxSetCurrent other",
        "DeviceSynchronize sync 1",
        "CtxPushCurrent other 0",
    ]
    assert tap.trace().profile["contexts"] == 2


def test_the_functions_of_later_releases_are_decoded_or_at_least_timed(tap, toolchain):
    assert part(tap, toolchain, api_named("rocm7"), "hip_only.c", "newer")[2:] == [
        "ModuleLaunchCooperativeKernelMultiDevice launch 0/1 fill() 2x3x4 5x6x7",
        f"LaunchKernelExC launch 0/1 {SCALE}",
        "MemsetD2D16Async memset 0/1 30",
        "MemcpyBatchAsync memcpy 0/1 9 d2d",
        "GetDeviceProperties other",
        "NewerThanTheTable other !?",
    ]


def test_the_resolvers_give_what_dlsym_gives_as_triton_loads_them(tap, toolchain):
    found = calls(tap, toolchain.compile("hip_resolving.c"), mock(toolchain, api_named("rocm7")))
    assert found == [
        *["hipGetProcAddress other"] * 6,
        "hipGetProcAddress other !1",
        "hipGetProcAddress other",
        *["hipGetDriverEntryPoint other"] * 2,
        "hipModuleGetFunction other",
        "hipModuleLaunchKernel launch 0/0 add_kernel 97x1x1 256x1x1",
        "hipGetDeviceProperties other",
        "hipMemset memset 0/1 5",
    ]


@pytest.mark.native
def test_the_real_library_answers_as_it_does_without_us(tap, toolchain, debian_library):
    program = toolchain.compile("gpu_runtime_real.c", *api_named("rocm5").flags, debian_library)
    printed = tap.unchanged(program).stdout.split()
    names = ["DriverGetVersion", "Malloc", "Memcpy", "GetLastError", "CreateChannelDesc"]
    found = [(call["function"], call["status"]) for call in tap.trace().calls]
    assert found == [(f"hip{name}", code) for name, code in zip(names, [*printed[:4], ""])]


@pytest.mark.native
def test_the_table_agrees_with_the_installed_headers_and_library(debian_library):
    assert_reproduced("hip", "/usr/include", debian_library)
    assert_covered("hip", debian_library, NOT_FOR_TOOLS, 300)


@pytest.mark.native
@pytest.mark.full
def test_every_export_of_rocm_6_has_a_row_with_the_same_version():
    library = sdk.conda("hip-runtime-amd=6.3.3") / "lib/libamdhip64.so.6"
    assert_covered("hip", library, NOT_FOR_TOOLS, 300)
