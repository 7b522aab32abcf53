"""A timeline's counters: allocated memory, and the samples."""

from exporting import ALLOCATES, FAILED, FREES, FUNCTIONS, MEMORY, write_samples
from exporting import export_fixture  # noqa: F401
from made_up import MadeUp


def allocating():
    trace = MadeUp({**FUNCTIONS, "beneath": ("opencl_driver", "memory")})
    trace.call("get", 100, 110, device=0, bytes=1000, flags=ALLOCATES)
    trace.call("beneath", 105, 107, device=0, bytes=30, flags=ALLOCATES, tid=8)
    trace.call("get", 200, 210, device=0, bytes=1 << 50, flags=ALLOCATES | FAILED)
    trace.call("get", 250, 260, device=0, bytes=64)
    trace.call("get", 300, 310, device=1, bytes=7, flags=ALLOCATES)
    trace.call("put", 400, 410, device=0, bytes=1000, flags=FREES)
    return trace


def test_memory_counts_the_allocations_that_succeeded(export):
    assert export(of=allocating()).counters == {
        (6, MEMORY): [(100, 1000), (105, 1030), (400, 30)],
        (6, "opencl 1 memory allocated bytes"): [(300, 7)],
    }


def test_counters_enter_a_window_with_their_last_value(tap, export):
    allocating().write(tap.folder / "trace", 1000)
    write_samples(tap.folder / "trace", *(f"{t},0,,power_w,{t},opencl" for t in range(0, 999, 150)))
    timeline = export("--from", "350ns", "--to", "500ns", "--min-duration", "1s")
    assert timeline.slices == []
    assert timeline.counters == {
        (6, MEMORY): [(350, 1030), (400, 30)],
        (6, "opencl 1 memory allocated bytes"): [(350, 7)],
        (6, "opencl 0 power W"): [(350, 300), (450, 450)],
    }
    assert export("--from", "2us", says=".*past the end.*").counters == {}


def test_memory_is_right_though_earlier_calls_were_not_recorded(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("put", 400, 410, device=0, bytes=1000, flags=FREES, allocated=5000)
    trace.call("get", 500, 510, device=0, bytes=10, flags=ALLOCATES, allocated=9010)
    assert export(of=trace).counter(MEMORY) == [(400, 5000), (500, 9010)]


def test_of_allocations_that_overlap_the_last_to_end_tells_the_level(export):
    trace = MadeUp(FUNCTIONS)
    trace.call("get", 100, 200, device=0, bytes=10, flags=ALLOCATES, allocated=11)
    trace.call("get", 110, 120, tid=8, device=0, bytes=1, flags=ALLOCATES, allocated=1)
    assert export(of=trace).counter(MEMORY) == [(100, 11)]


def test_samples_become_counters_for_each_device_and_die(tap, export):
    trace = MadeUp(FUNCTIONS)
    trace.call("wait", 0, 10)
    assert export(of=trace).counters == {}
    write_samples(
        tap.folder / "trace",
        "10,0,0,frequency_mhz,1800,ascend",
        "10,0,1,frequency_mhz,1650.5,ascend",
        "10,1,,frequency_mhz,900,cuda",
        "10,1,,power_w,71.234,cuda",
        "10,1,,temperature_c,-3.5,cuda",
        "15,1,,power_w,1e300,cuda",
        "20,0,0,frequency_mhz,800,ascend",
    )
    assert {name: points for (_, name), points in export().counters.items()} == {
        "ascend 0 die 0 frequency MHz": [(10, 1800), (20, 800)],
        "ascend 0 die 1 frequency MHz": [(10, 1650.5)],
        "cuda 1 frequency MHz": [(10, 900)],
        "cuda 1 power W": [(10, 71.234)],
        "cuda 1 temperature °C": [(10, -3.5)],
    }
