"""Each kernel keeps a name of its own, however many and however long they are."""

import pytest


@pytest.fixture
def host(toolchain):
    return toolchain.host("many_names.c")


def launched(tap):
    return [row["kernel"] for row in tap.trace().calls if row["category"] == "launch"]


@pytest.mark.parametrize("kernels", [5000, pytest.param(100000, marks=pytest.mark.full)])
def test_a_killed_process_has_named_every_kernel(tap, host, kernels):
    tap.preloaded(host, kernels, "k", "", "killed")
    assert tap.acceltap("recover", ".").returncode == 0
    assert launched(tap) == [f"k{number}" for number in range(kernels)]


def test_names_are_written_as_they_come_and_not_all_with_the_next_chunk(tap, host):
    tap.preloaded(host, 100, "k" * 2000, "", "killed")
    assert b"k" * 2000 + b"90" in (tap.trace().path / "trace.msgpack").read_bytes()


@pytest.mark.parametrize("mangles", [False, True])
def test_names_that_differ_only_past_the_cut_stay_apart(tap, host, mangles):
    stem = "k" * 5000
    tap.unchanged(host, 50, *((f"_Z5000{stem}ILi", "EEvv") if mangles else (stem, "")))
    names = launched(tap)
    assert len(set(names)) == 50
    assert {name[:-16] for name in names} == {("void " * mangles + stem)[:4077] + "..."}


def test_a_flight_recorder_that_is_full_of_names_says_so_and_counts_on(tap, host):
    options = {"ACCELTAP_MAX_SIZE": "256K", "ACCELTAP_KEEP": "last"}
    (line,) = tap.preloaded(host, 5000, "k" * 50, "", env=options).stderr.splitlines()
    assert "do not fit its bound" in line
    assert tap.trace().counts["clEnqueueNDRangeKernel"] == 5000
    assert tap.trace().profile["dropped"] == 15005 - len(tap.trace().calls)


@pytest.mark.full
def test_names_are_cut_short_rather_than_lost_when_room_runs_out(tap, host):
    tap.unchanged(host, 100000, "k" * 1000, "")
    names = launched(tap)
    assert len(set(names)) == 100000
    assert (len(names[0]), len(names[-1])) == (1001, 128)
    assert tap.trace().profile["unseen"] == []
