"""Made-up stacks: frames of scripts, and ranks whose frames are looked up side by side."""

import csv
import os

import pytest

from made_up import MadeUp
from stacks import by_caller, places

FUNCTIONS = {"launch": "launch", "wait": "sync"}
MAIN = ("script:main /src/my job/train.py", 30)


def test_a_script_s_frame_is_its_file_and_line(tap):
    made = MadeUp(FUNCTIONS, level="stacks")
    step, runtime = "script:step /src/my job/model.py", (" libcudart.so.12", 0x10)
    for start, line in enumerate((12, 12, 171)):
        stack = made.stack(runtime, (step, line), MAIN)
        made.call("launch", 100 * start, 100 * start + 10, stack=stack)
    made.call("wait", 500, 505, stack=made.stack(runtime, MAIN))
    made.write(tap.folder / "a", 1000)
    assert [(r["caller"], r["file"], r["line"], r["calls"]) for r in by_caller(tap)] == [
        ("step", "/src/my job/model.py", "12", "2"),
        ("step", "/src/my job/model.py", "171", "1"),
        ("main", "/src/my job/train.py", "30", "1"),
    ]
    assert sorted(tap.acceltap("export", ".", "--format", "folded").stdout.splitlines()) == [
        "main (train.py:30);libcudart.so.12+0x10;wait 5",
        "main (train.py:30);step (model.py:12);libcudart.so.12+0x10;launch 20",
        "main (train.py:30);step (model.py:171);libcudart.so.12+0x10;launch 10",
    ]


@pytest.mark.parametrize(
    "frame",
    [
        "linear /env/lib/python3.13/site-packages/torch/nn/linear.py",
        "get /usr/lib/python3.11/queue.py",
        "launcher <string>",
        f"call /cache/5c/c5c{'a2' * 24}z.py",
        "<module> /usr/local/bin/vllm",
    ],
)
def test_a_library_s_frame_is_the_caller_only_where_the_user_has_none(tap, frame):
    made, inner = MadeUp(FUNCTIONS), (f"script:{frame}", 5)
    made.call("launch", 0, 20, stack=made.stack(inner, MAIN))
    worker = ("script:BaseProcess._bootstrap /usr/lib/python3.11/multiprocessing/process.py", 9)
    made.call("launch", 30, 40, stack=made.stack(inner, worker, MAIN))
    made.write(tap.folder / "a", 1000)
    assert [row["line"] for row in by_caller(tap)] == ["30", "5"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_ranks_give_the_same_reports_on_one_core_as_on_several(tap):
    """Has rows enough for a second thread, and new frames in each rank, for ThreadSanitizer."""
    ranks, lines, rounds = 16, 250, 4
    for rank in range(ranks):
        made = MadeUp(FUNCTIONS, pid=rank + 1, rank=rank, ranks=ranks, level="stacks")
        for call in range(lines * rounds):
            line = 1 + call % lines
            own = (f"script:step /src/rank{rank}.py", line)
            stack = made.stack((f" libcudart.so.{rank}", line), own, MAIN)
            made.call("launch", 1000 * call, 1000 * call + line, stack=stack)
        made.write(tap.folder / str(rank), 1000 * lines * rounds)
    one_core = {min(os.sched_getaffinity(0))}

    def report(*words):
        alone = tap.acceltap(*words, ".", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
        together = tap.acceltap(*words, ".")
        assert (alone.returncode, together.returncode, alone.stdout) == (0, 0, together.stdout)
        return alone.stdout

    callers = csv.DictReader(report("report", "--by", "caller", "--format", "csv").splitlines())
    assert places(callers) == {
        (f"/src/rank{rank}.py", str(line + 1)): rounds
        for rank in range(ranks)
        for line in range(lines)
    }
    assert report("report") and report("export", "--format", "folded")
