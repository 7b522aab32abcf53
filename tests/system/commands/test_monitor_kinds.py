"""The monitor's kinds for fills, collectives, and a runtime on its driver, on the CUDA mocks."""

import pytest

import gpu_runtime
import test_cuda
import test_nccl
from monitoring import lines_in, total

pytestmark = pytest.mark.native
framework, headers = test_cuda.framework, test_nccl.headers


def run_lines(tap, level, *words, **options):
    result = tap.acceltap("run", "--level", level, "--metrics", "lines", *words, **options)
    assert result.returncode == 0
    return lines_in(tap.folder / "lines")


def sums(lines, **wanted):
    return total(lines, "count", **wanted), total(lines, "bytes", **wanted)


@pytest.mark.parametrize("level", ["totals", "calls"])
def test_fills_are_memset(tap, toolchain, level):
    host = gpu_runtime.host(toolchain, gpu_runtime.api_named("cuda13"), "gpu_runtime_common.c")
    lines = run_lines(tap, level, host, "fills")
    filled = 31 + 32 + 3 * 11 + 2 * 3 * 7 + 2 * 5 * 7
    assert sums(lines, kind="MemSet") == sums(lines, kind="MemSet", deviceId=0) == (5, filled)
    assert sums(lines, kind="API") == (sum(tap.trace().counts.values()), 0)


@pytest.mark.parametrize("level", ["totals", "calls"])
def test_collectives_are_communication(tap, toolchain, headers, level):
    host = test_nccl.build(toolchain, headers)
    lines = run_lines(tap, level, host, "collectives", env=test_nccl.HOOK)
    rows = [row for row in tap.trace().totals.values() if row["category"] == "collective"]
    assert sums(lines, kind="Communication") == (14, sum(int(row["bytes"] or 0) for row in rows))
    assert total(lines, "bytes", kind="Communication") > 2**35


def test_a_collective_is_on_the_device_of_its_stream(tap, toolchain, headers):
    host = test_nccl.build(toolchain, headers)
    lines = run_lines(tap, "totals", host, "streams", env=test_nccl.HOOK)
    assert total(lines, "count", kind="Communication", deviceId=5) == 1


def test_work_that_the_runtime_hands_to_the_driver_counts_once(tap, framework):
    tap.acceltap("monitor", framework.path, "-o", "lines")
    lines = lines_in(tap.folder / "lines")
    found = {line["kind"]: (line["deviceId"], line["count"], line["bytes"]) for line in lines}
    assert len(lines) == len(found)
    assert found == {
        "MemCpy": (1, 2, 64 + 8),
        "Memory": (1, 1, 4096),
        "Kernel": (1, 1, 0),
        "API": (-1, len(framework.calls), 64 + 8),
    }
