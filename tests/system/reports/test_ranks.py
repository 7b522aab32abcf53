"""The reports compare ranks, in traces that are made up so that every time is known."""

import csv
import io
import math
import random
import resource

import msgpack
import pytest

from made_up import MadeUp, pack, pack_records

MS = 1_000_000
FUNCTIONS = {
    "cudaMemcpy": ("cuda", "memcpy"),
    "cudaStreamSynchronize": ("cuda", "sync"),
    "ncclAllReduce": ("libnccl", "collective"),
    "MPI_Allreduce": ("libmpi", "other"),
    "MPI_Barrier": ("libmpi", "other"),
}
COPY, SYNC, NCCL, REDUCE, BARRIER = FUNCTIONS


def write_rank(tap, rank, steps, start=0, pid=None, **process):
    """Each step is a function, or None for time outside calls, and its milliseconds."""
    pid = pid or 100 + rank
    process = {"rank": rank, "host": f"node{rank // 2}", "run": "job-1", **process}
    trace, now = MadeUp(FUNCTIONS, pid, start * MS, **process), 0
    for function, length in steps:
        if function:
            trace.call(function, now, now + length * MS)
        now += length * MS
    trace.write(tap.folder / f"out/acceltap-{pid}", now)


def ranks_lines(tap, path="out"):
    result = tap.acceltap("report", path)
    assert result.returncode == 0
    return [line[9:] for line in result.stdout.splitlines() if line.startswith("ranks ")]


def view(tap, name="rank"):
    result = tap.acceltap("report", "--by", name, "--format", "csv", "out")
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.mark.parametrize("level", ["calls", "totals"])
@pytest.mark.parametrize("count", [2, 3, 8])
@pytest.mark.parametrize(
    "slow, usual, cause, wait",
    [
        ([(COPY, 900), (REDUCE, 100)], [(COPY, 100), (REDUCE, 900)], f"in {COPY}", REDUCE),
        ([(SYNC, 900), (REDUCE, 100)], [(SYNC, 100), (REDUCE, 900)], f"in {SYNC}", REDUCE),
        (
            [(None, 899), (NCCL, 1), (SYNC, 100)],
            [(None, 99), (NCCL, 1), (SYNC, 900)],
            "outside recorded calls",
            SYNC,
        ),
    ],
)
def test_the_straggler_is_the_rank_that_waits_least(tap, level, count, slow, usual, cause, wait):
    for rank in range(count):
        write_rank(tap, rank, slow if rank == 1 else usual, level=level)
    assert ranks_lines(tap) == [
        f"rank 1 on node0 is the straggler: it spends 800 ms more {cause}, and the others wait "
        f"800 ms longer in {wait}"
    ]


def test_a_rank_that_starts_late_is_named_for_that(tap):
    for rank in range(4):
        late = 500 * (rank == 3)
        write_rank(tap, rank, [(COPY, 100), (BARRIER, 600 - late)], start=late)
    assert "rank 3 on node1 is the straggler: it started 500 ms later" in ranks_lines(tap)[0]


def test_where_no_rank_waits_for_another_the_straggler_takes_longest(tap):
    for rank in range(4):
        write_rank(tap, rank, [(COPY, 10), (SYNC, 900 if rank == 2 else 300)])
    assert ranks_lines(tap) == [
        f"rank 2 on node1 is the straggler: it spends 600 ms more in {SYNC}, and takes 600 ms "
        "longer than the others"
    ]


def test_a_slow_host_s_other_ranks_are_counted(tap):
    for rank in range(8):
        work = {4: 800, 5: 900}.get(rank, 100)
        write_rank(tap, rank, [(COPY, work), (REDUCE, 1000 - work)])
    (line,) = ranks_lines(tap)
    assert line.startswith("rank 5 on node2 ") and line.endswith("(1 more like it)")


@pytest.mark.parametrize(
    "steps_of",
    [
        lambda rank: [(COPY, 500 + rank), (REDUCE, 500 - rank)],
        lambda rank: [(COPY, 300 + 40 * rank), (REDUCE, 700 - 40 * rank)],
        lambda rank: [(COPY, 10), (SYNC, 10 if rank == 3 else 900)],
    ],
    ids=["alike", "evenly scattered", "one has little to do"],
)
def test_nothing_is_said_when_no_rank_holds_up_the_others(tap, steps_of):
    for rank in range(8):
        write_rank(tap, rank, steps_of(rank))
    assert ranks_lines(tap) == []


def test_a_row_sums_the_processes_of_a_rank(tap):
    write_rank(tap, 0, [(COPY, 1)], pid=50)
    for rank, work in ((10, 700), (2, 100), (0, 100)):
        write_rank(tap, rank, [(COPY, work), (SYNC, 50), (REDUCE, 800 - work)], start=1)
    rows = view(tap)
    assert [(row["rank"], row["pid"], row["processes"], row["calls"]) for row in rows] == [
        ("0", "100", "2", "4"),
        ("2", "102", "1", "3"),
        ("10", "110", "1", "3"),
    ]
    times = [int(rows[2][f"{name}_ns"]) // MS for name in "total wall collective sync".split()]
    assert (times, rows[0]["total_ns"]) == ([850, 850, 100, 50], str(851 * MS))
    assert (rows[2]["differs_in"], rows[2]["excess_ns"]) == (COPY, str(599 * MS))


def test_ranks_without_a_trace_are_named_unless_traces_were_picked(tap):
    for rank in (0, 1, 4):
        write_rank(tap, rank, [(COPY, 1)], ranks=6)
    assert ranks_lines(tap) == ["ranks 2-3, 5 have no trace here"]
    assert ranks_lines(tap, "out/acceltap-104") == []


def write_killed(tap, rank, collectives, open_function):
    """Its one thread was inside `open_function` from 1 s on, and it was killed at 3 s."""
    trace = MadeUp(FUNCTIONS, 100 + rank, rank=rank, run="job-1")
    for number in range(collectives):
        trace.call(NCCL, number, number + 1)
    folder = tap.folder / f"out/acceltap-{rank}"
    trace.write(folder, 3000 * MS)
    entered = (trace.functions[open_function][0], 1000 * MS, 0, [0] * 4, {"flags": 4})
    ring = {"kind": "ring", "ring": 1, "tid": 8, "open": pack_records([entered])}
    objects = [trace.process, *trace_objects(folder)[1:-1], ring]
    end = {"kind": "end", "clean": False, "signal": 15, "wall_ns": 3000 * MS}
    (folder / "trace.msgpack").write_bytes(pack([*objects, end]))


def trace_objects(folder):
    with open(folder / "trace.msgpack", "rb") as file:
        return [item[3] for item in list(msgpack.Unpacker(file))[1:]]


def test_of_ranks_in_one_wait_the_one_that_left_out_a_collective_is_named(tap):
    for rank in range(40):
        write_killed(tap, rank, 9 if rank == 7 else 10, SYNC)
    assert ranks_lines(tap) == [
        f"40 of 40 wait in {SYNC}, for up to 2.00 s; rank 7 entered 9 collectives, and most "
        "others 10"
    ]
    assert len(tap.acceltap("report", "out").stdout.splitlines()) <= 25


def test_ranks_that_are_elsewhere_have_ended_or_have_no_trace_are_named(tap):
    for rank, function in {0: REDUCE, 1: SYNC, 4: REDUCE}.items():
        write_killed(tap, rank, 0, function)
    write_rank(tap, 2, [(COPY, 1)])
    assert ranks_lines(tap) == [
        f"2 of 5 wait in {REDUCE}, for up to 2.00 s; rank 2 on node1 is not: exited with status 0; "
        f"rank 1 on here is not: in {SYNC}; rank 3 has no trace here"
    ]


def test_a_rank_that_died_of_an_unknown_cause_is_not_taken_for_a_living_one(tap):
    for rank in (0, 2):
        write_killed(tap, rank, 0, REDUCE)
    write_rank(tap, 1, [(COPY, 1)])
    folder = tap.folder / "out/acceltap-101"
    end = {"kind": "end", "clean": False, "wall_ns": MS}
    (folder / "trace.msgpack").write_bytes(pack([*trace_objects(folder)[:-1], end]))
    assert ranks_lines(tap)[0].endswith("rank 1 on node0 is not: in no recorded call, died")


def test_jobs_with_one_id_are_told_apart_though_each_lacks_a_rank(tap):
    for start, ranks in ((0, (0, 1, 3)), (5000, (2, 0, 1))):
        for place, rank in enumerate(ranks):
            pid = start + 100 + rank
            write_rank(tap, rank, [(COPY, 100)], start + place, pid, starter=pid)
    assert [row["pid"] for row in view(tap)] == ["5100", "5101", "5102"]


def test_a_rank_s_helpers_and_later_programs_are_of_the_same_job(tap):
    for rank in range(2):
        write_rank(tap, rank, [(COPY, 100)], 0, 10 + rank, starter=10 + rank)
        write_rank(tap, rank, [(COPY, 900)], 200, 20 + rank, starter=10 + rank)
        write_rank(tap, rank, [(COPY, 100)], 300, 30 + rank, starter=30 + rank)
        write_rank(tap, rank, [(COPY, 100)], 500, 40 + rank, starter=40 + rank)
    assert [row["processes"] for row in view(tap)] == ["4", "4"]


def test_merged_percentiles_are_those_of_all_calls(tap):
    chance, lengths = random.Random(1), []
    for rank, count in enumerate((2000, 300, 30)):
        own = [round(chance.lognormvariate(3 + 2 * rank, 0.5)) for _ in range(count)]
        write_rank(tap, rank, [(COPY, length) for length in own])
        lengths = sorted(lengths + own)
    (row,) = view(tap, "function")
    for percent in (50, 90, 99):
        true = lengths[math.ceil(percent * len(lengths) / 100) - 1] * MS
        assert int(row[f"p{percent}_ns"]) == pytest.approx(true, rel=0.02)


def test_many_ranks_are_read_with_few_descriptors_and_put_on_one_axis(tap):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    for rank in range(100):
        write_rank(tap, rank, [(COPY, 100), (REDUCE, 100)], start=rank)
    result = tap.acceltap("export", "out", preexec_fn=limit)
    starts = [int(row["start_ns"]) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert starts == list(range(0, 200 * MS, MS))
    assert len(result.stderr) < 200


@pytest.mark.parametrize("timed", [False, True])
def test_the_wall_line_is_the_mean_of_the_ranks(tap, timed):
    for rank in range(4):
        trace = MadeUp({"launch": "launch", "wait": "sync"}, rank + 1, 40 * rank * MS, rank=rank)
        trace.call("launch", 40 * MS, 140 * MS, span=timed and (50 * MS, 150 * MS), device=0)
        trace.call("wait", 200 * MS, (300 + 100 * rank) * MS)
        trace.write(tap.folder / f"out/{rank}", (1000 - 40 * rank) * MS)
    summary = tap.acceltap("report", "out").stdout
    parts = "before first launch 100 ms | waiting 250 ms | launches 100 ms | outside calls 550 ms"
    assert f"{parts} (mean of the ranks)" in summary
    assert ("busy 220 ms" in summary) == timed


@pytest.mark.parametrize("level, total", [("calls", 300), ("totals", 600)])
def test_the_wall_line_counts_hooked_mpi_among_the_collectives(tap, level, total):
    for rank in range(2):
        write_rank(tap, rank, [(REDUCE, 300), (None, 100)], level=level)
    assert f"collectives {total} ms" in tap.acceltap("report", "out").stdout


def test_pauses_and_steps_of_ranks_that_start_apart_are_on_the_jobs_axis(tap):
    for rank in range(2):
        trace = MadeUp({"wait": "sync"}, rank + 1, 1000 * rank, windows=[(100, 400)], rank=rank)
        trace.annotate("step", 110, 110, number=1)
        trace.call("wait", 200, 300 + 200 * rank)
        trace.annotate("step_end", 390, 390)
        trace.write(tap.folder / f"out/{rank}", 900)
    summary = tap.acceltap("report", "out").stdout
    assert "waiting 150 ns | outside calls 450 ns" in summary and "steps    2," in summary
    assert [row["start_ns"] for row in view(tap, "step")] == ["110", "1110"]


def test_rows_of_hundreds_of_overlapping_ranks_come_whole_and_in_order(tap):
    expected = []
    for rank in range(300):
        trace = MadeUp(FUNCTIONS, rank + 1, rank, rank=rank)
        for number in reversed(range(150)):
            start, tid = 1000 * number, 7 + rank % 3
            trace.call(COPY, start, start + 10 + rank, tid=tid, bytes=number, status=2 * number)
            expected.append([start + rank, 10 + rank, rank, tid, number, number])
        trace.write(tap.folder / f"out/{rank}", MS)
    rows = csv.DictReader(io.StringIO(tap.acceltap("export", "out").stdout))
    columns = "start_ns duration_ns rank tid bytes status".split()
    assert [[int(row[name]) for name in columns] for row in rows] == sorted(expected)
