"""The contents of HIP's graphs count at each launch, on a mock whose graphs have nodes."""

import pytest

from gpu_runtime import api_named
from harness import MOCKS
from replayed import copied, kernels


@pytest.fixture
def run(tap, toolchain):
    def run(part, release=70):
        flags = api_named("rocm5").flags
        library, newest = (
            toolchain.library(
                MOCKS / "hip_graphs.c", *flags, f"-DRELEASE={number}", name="libamdhip64.so"
            )
            for number in (release, 70)
        )
        host = toolchain.compile("hip_graph_host.c", *flags, newest)
        result = tap.unchanged(host, part, env={"LD_LIBRARY_PATH": library.parent})
        assert result.returncode == 0
        return result.stdout

    return run


@pytest.mark.parametrize(
    "release, last",
    [(54, "(a node that was added unseen)"), (70, "hipModuleLaunchKernel (replayed)")],
)
def test_a_capture_is_followed_as_far_as_the_last_error_allows(tap, run, release, last):
    assert run("captured", release) != "0\n"
    assert kernels(tap) == {"a": 2, last: 2}
    assert copied(tap) == {"h2d": 200}


@pytest.mark.parametrize("release", [52, 54, 70])
def test_each_kind_of_node_counts_however_its_release_numbers_it(tap, run, release):
    run("built", release)
    assert kernels(tap) == {"a": 2, "b": 2}
    assert copied(tap) == {"d2d": 4012, "h2h": 400, "d2h": 60, "h2d": 9, "": 48}


@pytest.mark.parametrize("release", [52, 70])
def test_children_and_clones_outlive_their_originals(tap, run, release):
    run("nested", release)
    assert kernels(tap) == {"a": 3, "b": 2, "c": 3, "d": 1}


def test_updated_and_disabled_nodes_count_as_they_are_at_each_launch(tap, run):
    run("updated")
    assert kernels(tap) == {"a": 2, "b": 2, "c": 1, "d": 2}
