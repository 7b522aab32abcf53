"""Level Zero, through the real loader over a mock driver."""

import re

import pytest

from device_facts import allocated, described
from function_tables import assert_covered, assert_reproduced
from harness import ROOT
from level_zero_loaders import LOADERS, environment, find_headers, find_loader
from puppet import OUT, puppet
from replayed import kernels

pytestmark = pytest.mark.native

FOLDER = ROOT / "hooks/level_zero"
COLUMNS = "function category status device stream bytes direction kernel grid block".split()


@pytest.fixture
def headers():
    return find_headers()


@pytest.fixture
def debian():
    return find_loader("debian")


@pytest.fixture
def newer():
    return find_loader("newer")


@pytest.fixture(params=LOADERS)
def loader(request):
    return find_loader(request.param)


def rows(trace):
    lines = [" ".join(call[column] or "-" for column in COLUMNS) for call in trace.calls]
    return [re.sub(r"^ze(CommandList)?|( -)+$", "", line) for line in lines]


MEANING = """\
Init other 0
DriverGet other 0
DeviceGet other 0
DeviceGet other 0
DeviceGetSubDevices other 0 1
ContextCreate other 0
ContextCreate other 0
CreateImmediate other 0 1 1
Create other 0 0 2
CommandQueueCreate other 0 0 3
MemAllocDevice memory 0 1 - 4096
MemAllocHost memory 0 - - 2048
MemAllocShared memory 0 0 - 1024
MemAllocDevice memory 1879048195 1 - 1099511627776
AppendMemoryCopy memcpy 0 1 1 100 h2d
AppendMemoryCopy memcpy 0 1 1 200 d2h
AppendMemoryCopy memcpy 0 1 1 300 d2d
AppendMemoryCopy memcpy 0 1 1 400 h2h
AppendMemoryCopyFromContext memcpy 0 1 1 500 d2h
AppendMemoryCopyRegion memcpy 0 1 1 105 h2d
AppendMemoryCopyRegion memcpy 0 1 1 15 d2h
AppendMemoryFill memset 0 1 1 600
MemFree memory 0 0 - 1024
AppendMemoryCopy memcpy 0 1 1 1 h2h
PhysicalMemCreate memory 0 0 - 65536
VirtualMemMap memory 0 - - 8192
ModuleGetGlobalPointer other 0
AppendMemoryCopy memcpy 0 1 1 4 d2d
ImageCreate memory 0 0 - 192
ImageCreate memory 0 0 - 3840
ImageCreate memory 0 0 - 48
ImageCreate memory 0 0 - 1152
ImageCreate memory 0 0 - 72
ImageCreate memory 0 0 - 8
AppendImageCopy memcpy 0 1 1 192 d2d
AppendImageCopyRegion memcpy 0 1 1 96 d2d
AppendImageCopyFromMemory memcpy 0 1 1 24 h2d
AppendImageCopyToMemory memcpy 0 1 1 3840 d2h
AppendImageCopyToMemory memcpy 0 1 1 24 d2d
ImageViewCreateExp other 0 0
AppendImageCopyToMemory memcpy 0 1 1 48 d2h
ImageDestroy memory 0
ImageDestroy memory 0 0 - 192
KernelCreate other 0
KernelSetGroupSize other 0
KernelSetGroupSize other 2013265939
AppendLaunchKernel launch 0 1 1 - - scale(float*) 64x3x2 16x4x2
KernelSetGroupSize other 0
AppendLaunchCooperativeKernel launch 0 1 1 - - scale(float*) 64x3x2 32x1x1
AppendLaunchKernelIndirect launch 0 1 1 - - scale(float*) - 32x1x1
AppendLaunchKernel launch 2013265927 1 1 - - scale(float*) - 32x1x1
KernelDestroy other 0
KernelCreate other 0
AppendLaunchKernel (appended) other 0 0 2 - - second 64x3x2
AppendMemoryCopy (appended) other 0 0 2 700 h2d
AppendBarrier (appended) other 0 0 2
Close other 0 0 2
FenceCreate other 0 0 3
CommandQueueExecuteCommandLists launch 0 0 3
FenceHostSynchronize sync 1 0 3
FenceHostSynchronize sync 0 0 3
""".splitlines()


@pytest.mark.parametrize("layer", ["NO_LAYER", "ZE_ENABLE_TRACING_LAYER"])
def test_each_row_says_what_its_call_did(tap, toolchain, loader, layer):
    host = toolchain.compile("level_zero_meaning.c", loader)
    result = tap.unchanged(host, env={**environment(toolchain, loader), layer: 1})
    assert result.returncode == 0
    assert "copy_region 100300000 100600000 3 10 80 7000 3 8 40 51 1 52\n" in result.stdout
    trace = tap.trace()
    assert rows(trace) == MEANING
    assert {(call["api"], call["depth"]) for call in trace.calls} == {("level_zero", "0")}
    failed = {name for name, total in trace.totals.items() if total["errors"] != "0"}
    assert failed == {"zeMemAllocDevice", "zeKernelSetGroupSize", "zeCommandListAppendLaunchKernel"}
    assert (trace.profile["contexts"], trace.profile["unseen"]) == (2, [])
    assert kernels(tap)["second"] == 1


def test_devices_are_described_and_have_memory_but_this_driver_has_no_times(tap, toolchain, loader):
    host = toolchain.compile("level_zero_meaning.c", loader)
    tap.unchanged(host, env={**environment(toolchain, loader), "ACCELTAP_DEVICE_TIME": "on"})
    trace = tap.trace()
    work = [row for row in MEANING if re.match(r"\w+ (launch|memcpy|memset) 0", row)]
    assert (trace.device, trace.profile["device_uncollected"]) == ([], len(work))
    assert described(trace) == [
        f"level_zero\t{n}\t\t0001:0{n}:02.3\t{f'0{n}' * 16}\tMock" for n in (0, 1)
    ]
    changes = [[b - a for a, b in zip([0, *each], each)] for each in allocated(tap, trace)]
    assert changes == [[4096], [1024, -1024, 65536, 192, 3840, 48, 1152, 72, 8, -192]]


def run(tap, toolchain, loader, route, way="dlsym"):
    source = "level_zero_routes.c"
    host = toolchain.compile(source, *(["-DLINKED", loader] if way == "link" else []))
    plugin = [toolchain.library(source, "-DLINKED", loader)] if way == "plugin" else []
    result = tap.unchanged(host, route, *plugin, env=environment(toolchain, loader))
    assert result.returncode == 0
    return result


@pytest.mark.parametrize("way", ["link", "dlsym", "plugin"])
def test_calls_through_a_table_and_beside_it_count_once(tap, toolchain, loader, way):
    run(tap, toolchain, loader, "tables", way)
    assert rows(tap.trace()) == [
        "Init other 0",
        "DriverGet other 0",
        "GetCommandListProcAddrTable other 0",
        "GetCommandListProcAddrTable other 0",
        "GetCommandListProcAddrTable other 2013265927",
        "Create other 0 - 1",
        "AppendMemoryCopy (appended) other 0 - 1 10 h2h",
        "AppendMemoryCopy (appended) other 0 - 1 1 h2h",
    ]


def test_an_extension_pointer_is_timed_under_its_name(tap, toolchain, loader):
    run(tap, toolchain, loader, "extension")
    assert tap.trace().counts["zexMockFunction"] == 1


@pytest.mark.full
def test_fields_beyond_the_requested_version_are_left_alone(tap, toolchain, newer):
    assert run(tap, toolchain, newer, "old_table").stdout.endswith("\n1\n")
    assert tap.trace().counts["zeContextCreate"] == 1


@pytest.mark.full
def test_init_drivers_and_a_launch_with_sizes_by_value(tap, toolchain, newer):
    run(tap, toolchain, newer, "by_value")
    assert rows(tap.trace()) == [
        "InitDrivers other 0",
        "KernelCreate other 0",
        "GetCommandListProcAddrTable other 0",
        "AppendLaunchKernelWithArguments launch 0 - - - - new 9x8x7 6x5x4",
        "AppendLaunchKernelWithArguments launch 0 - - - - new 6x5x4 9x8x7",
    ]


@pytest.mark.full
def test_a_captured_list_and_a_clone_only_record(tap, toolchain, newer):
    run(tap, toolchain, newer, "recording")
    assert [row for row in rows(tap.trace()) if "Barrier" in row] == [
        "AppendBarrier (appended) other 0 - 1",
        "AppendBarrier other 0 - 1",
        "AppendBarrier (appended) other 0 - 3",
    ]


@pytest.mark.full
def test_a_loader_started_by_sysman_keeps_its_drivers_own_pointers(tap, toolchain, newer):
    run(tap, toolchain, newer, "sysman_first")
    names = "zesInit zeInit zeDriverGet zeDriverGetExtensionFunctionAddress zexMockFunction"
    assert [call["function"] for call in tap.trace().calls] == names.split()


def test_the_script_reproduces_the_table(headers, loader):
    assert_reproduced("level_zero", headers, loader)


def test_every_core_function_of_the_loader_has_a_row(loader):
    assert_covered("level_zero", loader, r"ze(?!Loader|Get\w+ProcAddrTable)[A-Z]", 100)


def test_the_address_tables_have_the_headers_layout(headers):
    header = (headers / "ze_ddi.h").read_text()
    minor = int(re.search(r"@version v1\.(\d+)", header)[1])
    layouts = dict(re.findall(r"struct _(ze_\w+_dditable_t)\s*\{(.*?)\}", header, re.S))
    getters = re.findall(r"^zeGet(\w+)ProcAddrTable\(.*\n.*\n\s+(\w+)\*", header, re.M)
    fields = re.findall(r"FIELD\((\w+), ze(\w+), (\d+)\)", (FOLDER / "tables.def").read_text())
    assert len(getters) > 15
    for table, layout in getters:
        ours = [name for owner, name, since in fields if owner == table and int(since) <= minor]
        assert ours == re.findall(r"ze_pfn(\w+)_t\s", layouts[layout])[: len(ours)]
        assert ours


def test_what_was_learnt_while_paused_is_right_afterwards(tap, toolchain, debian):
    env = environment(toolchain, debian)
    with puppet(tap, toolchain, debian, env=env, START="paused") as host:
        host.zeInit(0)
        driver = host.zeDriverGet([1], OUT)
        device = host.zeDeviceGet(driver, [1], OUT)
        context = host.zeContextCreate(driver, [0], OUT)
        queued = host.zeCommandListCreate(context, device, [0], OUT)
        immediate = host.zeCommandListCreateImmediate(context, device, [0], OUT)
        memory = host.zeMemAllocDevice(context, [0], 1000, 8, device, OUT)
        kernel = host.zeKernelCreate(0x20, [0, 0, 0, "_Z3addPfi"], OUT)
        host.zeKernelSetGroupSize(kernel, 64, 2, 1)
        host.zeCommandListAppendLaunchKernel(immediate, kernel, [4 | 1 << 32, 1])
        host.switch("start")
        for commands in immediate, queued:
            host.zeCommandListAppendLaunchKernel(commands, kernel, [5 | 1 << 32, 1])
        host.zeCommandListAppendMemoryCopy(immediate, 0x40, memory + 8, 16)
        host.zeMemAllocDevice(context, [0], 30, 8, device, OUT)
        host.zeMemFree(context, memory)
    assert rows(tap.trace()) == [
        "AppendLaunchKernel launch 0 0 2 - - add(float*, int) 5x1x1 64x2x1",
        "AppendLaunchKernel (appended) other 0 0 1 - - add(float*, int) 5x1x1 64x2x1",
        "AppendMemoryCopy memcpy 0 0 2 16 d2h",
        "MemAllocDevice memory 0 0 - 30",
        "MemFree memory 0 0 - 1000",
    ]
    assert allocated(tap, tap.trace()) == [[1030, 30]]
    assert len(described(tap.trace())) == 1
