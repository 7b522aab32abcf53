"""What the host did while the device was idle, on made-up traces and samples."""

import pytest

import made_up
from rule_subjects import MS, Program, findings, view_rows

STEPS = 40
PLACES = [["/src/train.py", "main", "Loader.next", 37], ["/src/train.py", "augment", "", 12]]


def write_loop(tap, timed=True, has_lines=True, **process):
    """Each step has 30 ms at line 37, 10 ms at line 12, and a kernel. Returns true samples."""
    program, samples = Program(timed=timed, pid=7, **process), []
    for _ in range(STEPS):
        program.trace.annotate("range", program.now, program.now + 40 * MS, "load")
        for place, state in [(0, "S")] * 3 + [(1, "R")]:
            samples.append([program.now + 5 * MS, 10 * MS, 7, place, state])
            program.now += 10 * MS
        lines = [{"stack": program.trace.stack(("script:main /src/train.py", n))} for n in (40, 42)]
        program.launch(5 * MS, **lines[0] if has_lines else {})
        program.call("wait", 5 * MS, device=0, stream=1, **lines[1] if has_lines else {})
    program.write(tap)
    return {"kind": "host_samples", "places": PLACES, "samples": samples, "latest": []}


def steady_rows(tap):
    rows = view_rows(tap, "idle")
    return [row for row in rows if row["phase"] == "steady" and row["idle_ns"] > 10 * MS]


@pytest.mark.parametrize("every", [1, 7], ids=["all", "few"])
@pytest.mark.parametrize("timed", [False, True])
def test_samples_share_out_the_gaps(tap, timed, every):
    content = write_loop(tap, timed)
    content["samples"] = content["samples"][::every]
    (tap.folder / "trace/host_samples.msgpack").write_bytes(made_up.frame(content))
    rows = steady_rows(tap)
    assert [(row["line"], row["caller"], row["activity"]) for row in rows] == [
        (37, "main", "waits in Loader.next"),
        (12, "augment", "runs"),
    ]
    assert [row["idle_ns"] / STEPS for row in rows] == pytest.approx([30 * MS, 10 * MS], rel=0.2)
    (found,) = [row for row in findings(tap) if row["rule"] == "device-idle"]
    assert found["where"] == "train.py:37"
    assert "while train.py:37 waits in Loader.next" in found["evidence"]


@pytest.mark.parametrize(
    "has_lines, sides",
    [(True, "after train.py:42, before train.py:40")]
    + [(False, "after cudaStreamSynchronize, before cudaLaunchKernel")],
)
def test_without_samples_a_gap_has_its_range_and_both_sides(tap, has_lines, sides):
    write_loop(tap, has_lines=has_lines)
    (row,) = steady_rows(tap)
    assert row["caller"] == f"in load, {sides}"
    assert row["idle_ns"] / STEPS == pytest.approx(40 * MS, rel=0.06)


def test_a_line_that_ran_while_recording_was_paused_gets_no_time(tap):
    windows = [(45 * step * MS + 30 * MS, 45 * (step + 1) * MS) for step in range(STEPS)]
    content = write_loop(tap, windows=windows)
    (tap.folder / "trace/host_samples.msgpack").write_bytes(made_up.frame(content))
    assert [row["line"] for row in steady_rows(tap)] == [12]


@pytest.mark.parametrize("keep", ["first", "last"])
def test_the_time_of_dropped_rows_is_not_idle(tap, toolchain, keep):
    bound = {"ACCELTAP_MAX_SIZE": "256K", "ACCELTAP_KEEP": keep}
    tap.preloaded(toolchain.host("steady_work.c"), 200_000, env=bound)
    profile = tap.trace().profile
    assert profile["dropped"] > 0.8 * profile["calls"]
    starts = [int(call["start_ns"]) for call in tap.trace().calls]
    assert sum(row["idle_ns"] for row in view_rows(tap, "idle")) <= starts[-1] - starts[0]


DAMAGES = {
    "cut": lambda content: made_up.frame(content)[:-9],
    "empty": lambda content: b"",
    "no places": lambda content: made_up.frame(content | {"places": []}),
    "other types": lambda content: made_up.frame({"places": [1, [[]]], "samples": ["a", [-1]]}),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_samples_count_as_none(tap, damage):
    content = write_loop(tap)
    without = tap.acceltap("report", ".", "--by", "idle").stdout
    (tap.folder / "trace/host_samples.msgpack").write_bytes(DAMAGES[damage](content))
    assert tap.acceltap("report", ".", "--by", "idle").stdout == without != ""
    assert tap.acceltap("report", ".").returncode == 0


def test_a_sample_s_texts_stay_text(tap):
    content = write_loop(tap) | {"places": [["/\x1b[2J.py", "f", "\x1b[2J", 1]] * 2}
    (tap.folder / "trace/host_samples.msgpack").write_bytes(made_up.frame(content))
    for words in ([], ["--by", "idle"], ["--by", "finding"]):
        shown = tap.acceltap("report", ".", *words).stdout
        assert "[2J.py" in shown and "\x1b" not in shown
