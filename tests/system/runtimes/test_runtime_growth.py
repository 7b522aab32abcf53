"""The benchmark's calls are decoded on every runtime, and what has ended takes no memory."""

import pytest

from idle_runtimes import ENDING, SONAMES, hook_for, loop_for
from sdk import installed


@pytest.mark.parametrize("name", SONAMES)
def test_the_benchmark_s_copies_have_their_meaning(tap, toolchain, name):
    assert tap.preloaded(loop_for(toolchain, name), "copy", 1, env=hook_for(name)).returncode == 0
    *_, last = (call for call in tap.trace().calls if call["depth"] == "0")
    assert last["api"].endswith(name) and last["bytes"] and last["stream"] == "1"
    assert last["direction"] == ("" if name == "nccl" else "h2d")


@pytest.mark.native
@pytest.mark.parametrize("name", ENDING)
def test_streams_kernels_and_memory_that_have_ended_leave_nothing_behind(tap, toolchain, name):
    def peak_kib(lives):
        words = [installed("/usr/bin/time", "time"), "--format=%M", loop_for(toolchain, name)]
        result = tap.preloaded(*words, "short lives", lives, env={"ACCELTAP_LEVEL": "totals"})
        assert result.returncode == 0
        return int(result.stderr)

    assert peak_kib(100_000) - peak_kib(5_000) < 2048
