"""Timelines of hostile names, absurd numbers and great size."""

import re
import resource

import pytest

from exporting import ALLOCATES, FUNCTIONS, HERE, UNFINISHED, either_format
from exporting import export_fixture  # noqa: F401
from made_up import MadeUp
from timelines import READERS


def test_hostile_names_stay_text(export):
    odd = [
        '"},{"ph":"X\\',
        "\x1b]0;x\x07\n\x7f\x9b",
        "\u2028é😀",
        "x" * 111,
        '"' * 4096,
        "\x01" * 4096,
    ]
    devices = [f'op\x01"\t0\t\t\t\t{odd[0]}']
    trace = MadeUp({name: ('op\x01"', "launch") for name in odd}, program=odd[1], devices=devices)
    for number, name in enumerate(odd * 2):
        trace.call(name, number, number + 1, (100 + number, 101 + number), kernel=name, **HERE)
    trace.call(odd[-1], 50, 50, flags=UNFINISHED)
    trace.call(odd[0], 60, 61, device=0, bytes=1, flags=ALLOCATES)
    timeline = export(of=trace)
    assert [(a.name, a.args["kernel"], b.name) for a, b in timeline.arrows] == [
        (name, name, name) for name in odd * 2
    ]
    assert timeline.calls[-2].name == odd[-1] + " (never returned)"
    assert timeline.processes == {6: odd[1]}
    assert timeline.lanes[-1].name == 'op\x01" 0 stream 1'
    assert timeline.devices == [f'op\x01" 0 ({odd[0]})']
    assert timeline.counter('op\x01" 0 memory allocated bytes') == [(60, 1)]


def test_absurd_ids_and_times_still_give_a_valid_timeline(export):
    trace = MadeUp(FUNCTIONS, pid=0)
    trace.call("launch", 5, 9, (6, 8), tid=2**32 - 1, device=1022, stream=2**30 - 2)
    trace.call("launch", 5, 9, (7, 8), tid=0)
    trace.call("launch", 5, 9, (7, 8), tid=10_000_100, **HERE)
    timeline = export(of=trace)
    assert (len(timeline.lanes), len(timeline.arrows)) == (6, 3)
    assert "thread 4294967295" in [lane.name for lane in timeline.lanes]


@either_format
def test_times_past_what_a_viewer_can_count_are_held_back(tap, form):
    trace = MadeUp(FUNCTIONS)
    trace.call("copy", 5, 2**63 - 9, (2**63, 2**64 - 1), bytes=2**64 - 2, **HERE)
    trace.write(tap.folder / "trace", 2**64 - 2)
    assert tap.acceltap("export", ".", "--format", form, "-o", "timeline").returncode == 0
    assert len(READERS[form]((tap.folder / "timeline").read_bytes()).arrows) == 1


def many_kernels(kernels):
    trace = MadeUp(FUNCTIONS)
    for n in range(kernels):
        place = {"tid": 100 + n % 256, "device": n % 3, "stream": n % 5}
        trace.call("launch", 2 * n, 2 * n + 1, (2 * n + 1, 2 * n + 2), kernel=f"k{n}", **place)
    return trace


def assert_names_are_kept(timeline, kernels):
    assert len(timeline.lanes) == 256 + 15
    names = [(a.args["kernel"], b.name) for a, b in timeline.arrows]
    assert names == [(f"k{n}", f"k{n}") for n in range(kernels)]


def test_many_kernels_on_many_threads_keep_their_names(export):
    assert_names_are_kept(export(of=many_kernels(3000)), 3000)


@pytest.mark.full
def test_more_names_than_perfetto_s_encoder_remembers_are_kept_too(tap):
    many_kernels(140_000).write(tap.folder / "trace", 0)
    result = tap.acceltap("export", ".", "--format", "perfetto", text=False)
    assert_names_are_kept(READERS["perfetto"](result.stdout), 140_000)


def test_perfetto_holds_a_long_name_once_for_each_lane(tap):
    trace = MadeUp(FUNCTIONS)
    for n in range(2000):
        trace.call("launch", 10**12 + 9 * n, 10**12 + 9 * n + 5, kernel="k" * 4096)
    trace.write(tap.folder / "trace", 0)
    tap.acceltap("export", ".", "--format", "perfetto", "-o", "timeline")
    assert (tap.folder / "timeline").stat().st_size < 4096 + 2000 * 48


@pytest.mark.native
@pytest.mark.unsanitized
@either_format
def test_a_huge_timeline_takes_little_memory_and_says_how_to_cut_it(tap, toolchain, form):
    def export(*flags):
        words = ["export", ".", "--format", form, "-o", "/dev/null", *flags]
        limit = resource.RLIMIT_DATA, (96 << 20, 96 << 20)
        result = tap.acceltap(*words, preexec_fn=lambda: resource.setrlimit(*limit))
        assert result.returncode == 0
        return result.stderr

    tap.preloaded(toolchain.host("steady_work.c"), 1_000_000, env={"ACCELTAP_CSV": "off"})
    advice = re.fullmatch(r".*5,000,005 slices .* use (--from .*), or (--min-d.*)\n", export())
    assert export(*advice[1].split()) == export(*advice[2].split()) == ""
