"""Each source gives its own device's values in the right units, or nothing."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest

import sampling
from harness import MOCKS, ROOT
from sampling import PACER, curves, samples, wait_for
from sdk import conda

pytestmark = pytest.mark.native
machine = sampling.machine

BUS, OTHER_BUS = "0000:3b:00.0", "0000:5e:00.0"
DRIVERS = "sys/bus/pci/drivers"
STATUS = f"sys/bus/pci/devices/{BUS}/power/runtime_status"
UUID = "GPU-61626364-6566-6768-696a-6b6c6d6e6f70"


def test_nvml_is_matched_by_bus_or_uuid_and_not_by_number(machine):
    machine.add_nvidia(0, "0000:01:00.0", clock=111)
    machine.add_nvidia(1, "0000:02:00.0", uuid=UUID, clock=1200)
    machine.add_nvidia(2, BUS, clock=1980, power=312460, temperature=71)
    assert machine.read(BUS, "abcdefghijklmnop", "not-in-this-node") == {
        "0 - frequency_mhz": [1980],
        "0 - power_w": [312.5],
        "0 - temperature_c": [71],
        "1 - frequency_mhz": [1200],
    }
    assert "nvml/0" not in machine.log


@pytest.fixture
def read_gpu(machine, toolchain):
    def read(api, *words):
        soname = {"cuda": "libcuda.so.1", "ascend": "libascendcl.so"}[api]
        runtime = toolchain.library(MOCKS / "gpu_identities.c", name=soname)
        host = toolchain.compile("sampled_gpu.c", runtime, machine.opencl)
        with machine.running(host, api, *words, env={"PACER": PACER}):
            return curves(machine.pace())

    return read


def test_a_renumbered_cuda_device_is_found_even_if_sysfs_does_not_know_it(machine, read_gpu):
    machine.set({"0/bus": OTHER_BUS, "0/clock": 111, "1/bus": BUS, "1/clock": 1980}, "nvml")
    assert read_gpu("cuda", 0, f"MOCK_BUS={BUS.upper()}") == {"cuda0 - frequency_mhz": [1980]}


@pytest.mark.parametrize("gpus, expected", [(1, {"cuda0 - frequency_mhz": [1980]}), (2, {})])
def test_a_cuda_device_without_a_bus_is_matched_only_if_it_is_alone(
    machine, read_gpu, gpus, expected
):
    for index, bus in enumerate([BUS, OTHER_BUS][:gpus]):
        machine.add_nvidia(index, bus, clock=1980)
    assert read_gpu("cuda", 0) == expected


def test_a_lone_ascend_chip(machine, read_gpu):
    machine.set({"logical": 0, "clock": 1800, "power": 3127, "temperature": 52}, "dcmi/5.0")
    assert read_gpu("ascend", 0) == {
        "ascend0 - frequency_mhz": [1800],
        "ascend0 - power_w": [312.7],
        "ascend0 - temperature_c": [52],
    }


def add_ascend_chips(machine):
    for logical, chip in enumerate(["2.0", "2.1", "4.0"]):
        machine.set({"logical": logical, "clock": 1000 + logical}, f"dcmi/{chip}")


@pytest.mark.parametrize(
    "words, expected",
    [
        ([1], {"ascend1 1 frequency_mhz": [1001]}),
        ([1, "ASCEND_RT_VISIBLE_DEVICES=0,2"], {"ascend1 - frequency_mhz": [1002]}),
        ([0, "ASCEND_RT_VISIBLE_DEVICES=1, 2"], {"ascend0 1 frequency_mhz": [1001]}),
        ([1, "ASCEND_RT_VISIBLE_DEVICES=1, 2"], {}),
    ],
)
def test_ascend_is_matched_by_the_programs_own_variable(machine, read_gpu, words, expected):
    add_ascend_chips(machine)
    assert read_gpu("ascend", *words) == expected


def test_an_ascend_device_that_may_be_any_chip_gets_nothing(machine, read_gpu):
    add_ascend_chips(machine)
    assert read_gpu("ascend", 0, "ASCEND_RT_VISIBLE_DEVICES=2,1") == {}


def test_a_failing_nvml_gives_nothing(machine):
    machine.add_nvidia(0, BUS, clock=1980)
    machine.set({"nvml/init": 9})
    assert (machine.read(BUS), machine.log) == ({}, ["load", "init"])


def test_no_library_is_loaded_for_other_devices(machine):
    machine.add_nvidia(0, BUS, clock=1980)
    assert (machine.read(OTHER_BUS, "cpu", "nameless"), machine.log) == ({}, [])


@pytest.mark.full
def test_the_mock_and_the_names_agree_with_nvidias_header_and_library(toolchain):
    (header,) = conda("cuda-nvml-dev").glob("targets/*/include/nvml.h")
    toolchain.library(MOCKS / "nvml.c", "-DWITH_HEADER", f"-I{header.parent}")
    source = (ROOT / "tools/sample/nvml.c").read_text()
    for constant in re.findall(r"(NVML_\w+) = (\d+)", source):
        assert re.search(r"\b%s += %s," % constant, header.read_text())
    stub = header.parents[1] / "lib/stubs/libnvidia-ml.so"
    exported = subprocess.check_output(["nm", "-D", stub], text=True).split()
    assert {"nvmlInit_v2"} < set(re.findall(r'"(nvml\w+)"', source)) < set(exported)


def test_amdgpu(machine):
    newer = {"freq1_input": 2100000000, "freq2_input": 1300000000, "power1_input": 550000000}
    newer |= {"power1_average": 1000000, "temp1_input": 40000, "temp2_input": 88500}
    older = {"power1_average": 35120000, "temp1_input": -2000}
    machine.set(newer, f"{DRIVERS}/amdgpu/{BUS}/hwmon/hwmon3")
    machine.set(older, f"{DRIVERS}/amdgpu/{OTHER_BUS}/hwmon/hwmon2")
    assert machine.read(OTHER_BUS, BUS) == {
        "0 - power_w": [35.1],
        "0 - temperature_c": [-2],
        "1 - frequency_mhz": [2100],
        "1 - power_w": [550],
        "1 - temperature_c": [88.5],
    }


def test_amds_opencl_gives_the_bus_by_a_query_of_its_own(machine):
    machine.set({"freq1_input": 2100000000}, f"{DRIVERS}/amdgpu/0000:c1:02.3/hwmon/hwmon3")
    assert machine.read("AMD c1:02.3") == {"0 - frequency_mhz": [2100]}


@pytest.mark.parametrize("text", ["", "N/A", "12abc", "-5000000", "9" * 40, "4294967295000000"])
def test_what_is_no_reading_gives_no_row(machine, text):
    machine.set({"freq1_input": text}, f"{DRIVERS}/amdgpu/{BUS}/hwmon/hwmon3")
    (machine.root / f"{DRIVERS}/amdgpu/{BUS}/hwmon/hwmon3/power1_input").mkdir()
    with machine.using(BUS):
        assert {row["device"] for row in samples(machine.pace())} == {"1"}


INTEL = {
    "i915 with two GTs": (
        {
            "drm/card1/gt_act_freq_mhz": 1600,
            "drm/card1/gt/gt0/rps_act_freq_mhz": 1600,
            "drm/card1/gt/gt0/rps_cur_freq_mhz": 1700,
            "drm/card1/gt/gt1/rps_act_freq_mhz": 900,
            "hwmon/hwmon4/temp1_input": 61000,
        },
        {"0 0 frequency_mhz": [1600], "0 1 frequency_mhz": [900], "0 - temperature_c": [61]},
    ),
    "i915 on an old kernel": ({"drm/card0/gt_act_freq_mhz": 350}, {"0 - frequency_mhz": [350]}),
    "xe with two tiles": (
        {"tile0/gt0/freq0/act_freq": 1550, "tile1/gt1/freq0/act_freq": 0},
        {"0 0 frequency_mhz": [1550], "0 1 frequency_mhz": [0]},
    ),
    "xe with a GT for video": (
        {
            "tile0/gt0/freq0/act_freq": 2850,
            "tile0/gt1/freq0/act_freq": 400,
            "hwmon/hwmon1/temp2_input": 55000,
            "hwmon/hwmon1/temp3_input": 44000,
        },
        {"0 - frequency_mhz": [2850], "0 - temperature_c": [55]},
    ),
}


@pytest.mark.parametrize("case", INTEL)
def test_intel(machine, case):
    files, expected = INTEL[case]
    machine.set(files, f"{DRIVERS}/{case.split()[0]}/{BUS}")
    assert machine.read(BUS) == expected


@pytest.mark.parametrize("driver, counter", [("i915", "energy1_input"), ("xe", "energy2_input")])
def test_intels_power_is_the_rise_of_the_cards_energy(machine, driver, counter):
    folder = f"{DRIVERS}/{driver}/{BUS}/hwmon"
    machine.set({"hwmon5/name": driver, f"hwmon5/{counter}": 9000 * 10**6}, folder)
    if driver == "i915":
        machine.set({"hwmon4/name": "i915_gt0", "hwmon4/energy1_input": 0}, folder)
    start = time.monotonic()
    with machine.using(BUS):
        trace = machine.pace()
        wait_for(lambda: curves(trace))
        machine.set({f"hwmon5/{counter}": 9100 * 10**6}, folder)
        wait_for(lambda: curves(trace)["0 - power_w"][2:])
    before, watts, after = curves(trace)["0 - power_w"]
    assert (before, after) == (0, 0)
    assert 100 / (time.monotonic() - start) <= watts <= 100 / 0.05


def set_cpus(machine, packages):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        pytest.skip("two CPUs are needed")
    for cpu, package, khz in zip(cpus, packages, [3000000, 2001200]):
        files = {"topology/physical_package_id": package, "cpufreq/scaling_cur_freq": khz}
        machine.set(files, f"sys/devices/system/cpu/cpu{cpu}")
    return cpus


@pytest.mark.parametrize(
    "packages, expected",
    [
        ([0, 0], {"0 - frequency_mhz": [2501]}),
        ([0, 1], {"0 0 frequency_mhz": [3000], "0 1 frequency_mhz": [2001]}),
    ],
)
def test_a_cpu_device_has_each_packages_mean_clock(machine, packages, expected):
    set_cpus(machine, packages)
    assert machine.read("cpu") == expected


def test_only_the_cpus_of_the_process_count(machine):
    cpu = set_cpus(machine, [0, 1])[1]
    with machine.running("taskset", "-c", cpu, machine.host, "cpu", PACER):
        assert curves(machine.pace()) == {"0 - frequency_mhz": [2001]}


def test_real_cpufreq(machine):
    limits = list(Path("/sys/devices/system/cpu/cpufreq").glob("policy*/cpuinfo_max_freq"))
    if not limits:
        pytest.skip("this machine has no cpufreq")
    with machine.running(machine.host, "cpu", env={"LD_PRELOAD": ""}):
        rows = wait_for(lambda: [row for trace in machine.tap.traces() for row in samples(trace)])
    highest = max(int(limit.read_text()) for limit in limits) / 1000
    assert all(50 < float(row["value"]) < 2 * highest for row in rows)


def test_a_sleeping_gpu_is_left_alone(machine):
    machine.add_nvidia(0, BUS, clock=300)
    machine.set({STATUS: "suspended"})
    with machine.using(BUS):
        assert (curves(machine.pace()), machine.log) == ({}, [])
        machine.set({STATUS: "active"})
        assert curves(machine.pace()) == {"0 - frequency_mhz": [300]}
        machine.set({STATUS: "suspending"})
        machine.pace()
        log = machine.log
        machine.pace()
        assert machine.log == log
