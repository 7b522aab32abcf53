"""AddressSanitizer sees overruns of vectors and small mappings, and lets their right uses pass."""

import subprocess

import pytest

from harness import ROOT, Toolchain
from test_host_state import need

pytestmark = pytest.mark.native

SMALL = [13, 4096]
SIZES = [*SMALL, 65536, (1 << 20) + 3]


@pytest.fixture(scope="module", params=["gcc", "clang"])
def program(request, tmp_path_factory):
    toolchain = Toolchain(need(request.param), "c++", tmp_path_factory.mktemp("planted"))
    try:
        subprocess.run([toolchain.compile("no_runtime.c", "-fsanitize=address")], check=True)
    except subprocess.CalledProcessError:
        pytest.skip(f"the AddressSanitizer of {request.param} does not run here")
    sources = [ROOT / "buffer/pages.c", ROOT / "buffer/lock.c"]
    return toolchain.compile("planted_overruns.c", "-fsanitize=address", *sources)


@pytest.mark.parametrize("size", SIZES)
def test_shrinking_regrowing_and_borrowing_pass(tap, program, size):
    result = tap.bare(program, "none", size)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "fault, sizes",
    [("past_the_end", SIZES), ("left_from_before", SIZES)]
    + [("after_a_move", SMALL), ("past_pages", SMALL)],
)
def test_a_planted_fault_is_caught(tap, program, fault, sizes):
    for size in sizes:
        result = tap.bare(program, fault, size, env={"ASAN_OPTIONS": "symbolize=0"})
        assert "ERROR: AddressSanitizer" in result.stderr, size
