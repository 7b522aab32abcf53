"""However long a job was, its end is short and can be interrupted, and the rest is done later."""

import glob
import os
import re
import signal

import pytest

from harness import TIMEOUT
from ledger import await_host, recover, resume_host, running, wait_until
from made_up import MadeUp

pytestmark = pytest.mark.native

LIMIT = 10_000_000
RECORD_FILES = {"calls.csv", "device.csv", "stacks.csv", "ranges.csv", "operators.csv"}
SIGNALS = pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["term", "int"])
UNITS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@pytest.fixture
def host(toolchain, tap):
    yield toolchain.host("many_calls.c")
    for file in tap.folder.rglob("*"):
        if file.name in ("trace.msgpack", "calls.csv"):
            file.unlink()


@pytest.fixture
def slow(toolchain):
    library = toolchain.library("slow_files.c")
    return lambda function, ms: {"LD_PRELOAD": library, "SLOW": function, "SLOW_MS": ms}


def count_rows(trace):
    with open(trace.path / "calls.csv", "rb") as file:
        return sum(part.count(b"\n") for part in iter(lambda: file.read(1 << 20), b"")) - 1


def paste(tap, said, verb):
    (command,) = re.findall(rf"(?:run: |^next +)(acceltap {verb} .*)", said, re.M)
    result = tap.bare("sh", "-c", command, env={"PATH": f"{tap.command.parent}:/bin"})
    assert result.returncode == 0, result.stderr
    return result


def check_only_totals(trace, calls):
    assert not RECORD_FILES & set(trace.files)
    assert not [name for name in trace.files if "partial" in name]
    assert trace.counts == {"clFlush": calls}
    assert (trace.profile["calls"], trace.profile["dropped"]) == (calls, 0)


@pytest.mark.parametrize("writer", ["host", "run", "recover"])
def test_past_ten_million_rows_one_line_says_how_to_get_them(tap, host, writer):
    env = {"ACCELTAP_OUTPUT": "it's here"}
    if writer == "run":
        result = tap.acceltap("run", host, LIMIT + 1, env=env)
    else:
        result = tap.preloaded(host, LIMIT + 1, "kill" * (writer == "recover"), env=env)
    said = recover(tap).stderr if writer == "recover" else result.stderr
    assert result.returncode == (-signal.SIGKILL if writer == "recover" else 7)
    assert said.count("acceltap: ") == 1 and "acceltap export --files '" in said
    check_only_totals(tap.trace(), LIMIT + 1)
    assert "already finished" in recover(tap).stdout
    if writer == "host":
        paste(tap, said, "export")
        assert count_rows(tap.trace()) == LIMIT + 1
        assert recover(tap).stderr == ""


@pytest.mark.full
@pytest.mark.parametrize("csv, calls", [("auto", LIMIT), ("on", LIMIT + 1)])
def test_the_rows_are_written_up_to_the_limit_or_when_forced(tap, host, csv, calls):
    assert tap.preloaded(host, calls, env={"ACCELTAP_CSV": csv}).stderr == ""
    assert count_rows(tap.trace()) == calls


def test_export_makes_every_file_as_the_exit_would_have(tap):
    for csv in (True, False):
        made = MadeUp({"launch": "launch"}, level="stacks", csv=csv)
        made.call("launch", 10, 20, span=(30, 40), kernel="k", device=0, stream=1)
        made.annotate("range", 5, 25, "forward")
        made.annotate("operator", 6, 7, "add")
        made.write(tap.folder / str(csv), 100)
        recover(tap, str(csv))
    assert not RECORD_FILES & set(tap.trace("False").files)
    assert tap.acceltap("export", "--files", "False").returncode == 0
    for name in RECORD_FILES:
        assert (tap.folder / "False" / name).read_text() == (tap.folder / "True" / name).read_text()
    refusal = tap.acceltap("export", "--files", "--to", "1s", "False")
    assert refusal.returncode == 2 and "--files" in refusal.stderr


def test_run_leaves_slow_files_to_recover(tap, host, slow):
    script = '"$0" 1500000 kill; "$0" 10 kill; exit 3'
    result = tap.acceltap("run", "-o", "a b", "sh", "-c", script, host, env=slow("write", 12))
    assert result.returncode == 3 and "1,500,010 calls, 0 failed, 0 lost" in result.stderr
    assert sorted(trace.counts["clFlush"] for trace in tap.traces()) == [10, 1500000]
    long = max(tap.traces(), key=lambda trace: trace.counts["clFlush"])
    wait_until(lambda: "profile.json" in long.files)
    check_only_totals(long, 1500000)
    paste(tap, result.stderr, "recover")
    assert sorted(map(count_rows, tap.traces())) == [10, 1500000]


def test_run_writes_slow_files_that_are_forced(tap, host, slow):
    result = tap.acceltap("run", "--csv", host, 200000, env=slow("write", 90))
    assert "acceltap: " not in result.stderr and count_rows(tap.trace()) == 200000


@pytest.mark.parametrize("ending", ["return", "kill"])
def test_run_sums_up_a_trace_that_it_has_no_time_to_open(tap, host, slow, ending):
    env = slow("pread_of_rows", 1000 * TIMEOUT)
    said = tap.acceltap("run", host, 2000000, ending, env=env).stderr
    assert re.search(r" 2,000,000 calls, 0 failed\n.*\nnote .*from the totals alone", said)
    trace = tap.trace()
    assert trace.counts == {"clFlush": 2000000} and "live" not in trace.files
    full = paste(tap, said, "report").stdout
    assert "2,000,000 calls, 0 failed, 0 lost" in full and "totals alone" not in full
    assert ("killed by signal 9" if ending == "kill" else "exit 7") in full
    assert "acceltap recover" in said


def test_run_ends_although_no_trace_can_be_read(tap, host, slow):
    result = tap.acceltap("run", host, 100000, "kill", env=slow("pread", 1000 * TIMEOUT))
    assert result.returncode == -signal.SIGKILL
    assert "100,000 calls" in paste(tap, result.stderr, "report").stdout
    paste(tap, result.stderr, "recover")
    assert count_rows(tap.trace()) == 100000


@SIGNALS
@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_signal_ends_the_writing_at_exit_unless_it_is_ignored(tap, host, number, is_ignored):
    def prepare():
        signal.signal(number, signal.SIG_IGN if is_ignored else signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_BLOCK, [number])

    with running(tap, host, 200000, "wait", preexec_fn=prepare) as process:
        await_host(process)
        process.send_signal(number)
        result = resume_host(process)
    assert result.returncode == 7
    if not is_ignored:
        check_only_totals(tap.trace(), 200000)
        paste(tap, result.stderr, "export")
    assert count_rows(tap.trace()) == 200000


def interrupt(tap, number, *words, env, when):
    with running(tap, tap.command, *words, env=env, preload=False) as process:
        # rglob() fails if a folder vanishes under it.
        wait_until(lambda: glob.glob(f"**/{when}", root_dir=tap.folder, recursive=True))
        process.send_signal(number)
        said = process.communicate(timeout=TIMEOUT)[1]
    assert process.returncode == -number
    assert not list(tap.folder.rglob("*.partial"))
    return said


@SIGNALS
@pytest.mark.parametrize("command", ["run", "recover"])
def test_a_signal_ends_a_command_s_writing(tap, host, slow, number, command):
    words = ["run", "--csv", host, 2000000]
    if command == "recover":
        tap.preloaded(host, 2000000, "kill")
        words = ["recover", "."]
    said = interrupt(tap, number, *words, env=slow("write", 10), when=".calls.csv.*")
    check_only_totals(tap.trace(), 2000000)
    paste(tap, said, "recover" if command == "run" else "export")
    assert count_rows(tap.trace()) == 2000000


@SIGNALS
@pytest.mark.parametrize("command", ["export", "report"])
def test_a_signal_leaves_no_part_of_an_output(tap, host, slow, number, command):
    tap.preloaded(host, 10)
    env = slow("rename", 1000 * TIMEOUT)
    interrupt(tap, number, command, "-o", "out", ".", env=env, when="out.*.partial")
    assert "out" not in os.listdir(tap.folder)


def seconds(text):
    return [float(n) * UNITS[unit] for n, unit in re.findall(r"([\d.]+) ([mun]?s)\b", text)]


def test_run_gives_the_wall_time_of_its_command(tap, toolchain):
    script = 'sleep 0.6; "$0"; sleep 0.6'
    said = tap.acceltap("run", "sh", "-c", script, toolchain.host("steady_work.c")).stderr
    headline, parts = said.splitlines()[:2]
    (wall,) = seconds(headline)
    assert wall >= 1.2 and sum(seconds(parts)) == pytest.approx(wall, rel=0.02)
    assert parts.startswith("wall     before first launch") and seconds(parts)[0] >= 0.6


def test_run_tells_its_command_s_wall_time_from_that_of_other_processes(tap, host):
    words = ["run", "-o", "out", "--run-id", "same", "sh", "-c"]
    tap.acceltap(*words, '"$0" 1; sleep 0.5', host)
    headline, parts = tap.acceltap(*words, '"$0" 1', host).stderr.splitlines()[:2]
    own, whole = seconds(headline)
    assert "for its processes" in headline and own < whole
    assert sum(seconds(parts)) == pytest.approx(whole, rel=0.02)
