"""The flags of `acceltap export`, its refusals, and what becomes of its output."""

import csv
import io
import os
import pty
import resource
import signal
import time

import pytest

from harness import TIMEOUT
from made_up import MadeUp

SECOND = 10**9
FORMATS = ["csv", "perfetto", "chrome"]


def store(tap, **process):
    """Call n starts at second n and lasts 10^n ns. Its work follows half a second later."""
    trace = MadeUp({"launch": "launch"}, **process)
    for n in range(1, 8):
        start = n * SECOND
        span = start + SECOND // 2, start + SECOND // 2 + 1000
        trace.call("launch", start, start + 10**n, span, device=0, stream=1)
    trace.write(tap.folder / "trace", 100 * SECOND)


def ids(tap, *flags):
    result = tap.acceltap("export", "trace", *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return "".join(row["id"] for row in csv.DictReader(io.StringIO(result.stdout)))


def refusal(tap, *flags, **options):
    result = tap.acceltap("export", "trace", *flags, **options)
    assert result.returncode == 2 and not result.stdout
    (line,) = result.stderr.splitlines()
    assert [path.name for path in tap.folder.iterdir()] == ["trace"]
    return line


@pytest.mark.parametrize(
    "time", ["3", "3.0", "3s", " 3 S ", "3000ms", "3000000us", "3000000µs", "0.05min", "3 seconds"]
)
def test_times_take_the_units_that_people_type(tap, time):
    store(tap)
    assert (ids(tap, "--from", time), ids(tap, f"--to={time}")) == ("34567", "123")


def test_the_window_takes_whatever_touches_it(tap):
    store(tap)
    assert ids(tap, "--from", "3000001000ns", "--to", "5s") == "345"
    assert ids(tap, "--from", "3000001001ns", "--to", "4999999999ns") == "4"
    assert ids(tap, "--min-duration", "10us") == "4567"
    assert ids(tap, "--from", "", "--to", "", "--min-duration", "0") == "1234567"


def test_device_records_are_cut_by_their_own_times(tap):
    store(tap)
    assert ids(tap, "--records", "Device", "--from", "3.2", "--to", "5.2") == "34"
    assert ids(tap, "--records", "device", "--min-duration", "1001ns") == ""


@pytest.mark.parametrize("flag", ["--from", "--to", "--min-duration"])
@pytest.mark.parametrize("time", ["-1", "soon", "1.2.3", "5 parsecs", "ms", "1,5", "9" * 19 + "h"])
def test_a_bad_time_is_refused_with_examples(tap, flag, time):
    store(tap)
    message = refusal(tap, flag, time)
    assert f"{flag} cannot be '{time}': " in message and "; it accepts a time such as" in message


@pytest.mark.parametrize(
    "flags, process, reason",
    [
        ("--from 2 --to 1s", {}, "--from 2 is after --to 1s"),
        ("--records kernels", {}, "calls, device, stacks, ranges or operators"),
        ("--format chrome --records device", {}, "--records is for --format csv"),
        ("--records device", {"device_time": False}, "'acceltap run --device-time'"),
        ("--records stacks", {}, "'acceltap run --level stacks'"),
        ("--format folded", {}, "'acceltap run --level stacks'"),
        ("--format perfetto -o timeline", {"level": "totals"}, "keeps no calls"),
        ("--format chrome -o missing/timeline", {}, "cannot write missing/timeline: no such"),
        ("--format chrome -o trace/trace.msgpack", {}, "it is a trace"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(tap, flags, process, reason):
    store(tap, **process)
    assert reason in refusal(tap, *flags.split())


@pytest.mark.parametrize("name, form", [("t.pftrace", "perfetto"), ("t.json", "chrome")])
def test_the_file_s_ending_chooses_the_format(tap, name, form):
    store(tap)
    assert tap.acceltap("export", ".", "-o", name).returncode == 0
    wanted = tap.acceltap("export", ".", "--format", form, text=False).stdout
    assert (tap.folder / name).read_bytes() == wanted


def test_a_window_past_the_end_is_pointed_out(tap):
    store(tap)
    result = tap.acceltap("export", "trace", "--from", "200")
    assert result.returncode == 0 and len(result.stdout.splitlines()) == 1
    assert "--from 200 is past the end of the run, which took 100 s" in result.stderr


@pytest.mark.parametrize("flags", [[], ["-o", "-"], ["-o", ""], ["-o", "/dev/stdout"]])
def test_a_perfetto_trace_is_kept_off_the_terminal(tap, flags):
    store(tap)
    reader, terminal = pty.openpty()
    assert "not text" in refusal(tap, "--format", "perfetto", *flags, stdout=terminal)
    os.close(reader)
    os.close(terminal)


@pytest.fixture
def long_trace(tap, toolchain):
    """Its export fills many buffers."""
    environment = {"ACCELTAP_OUTPUT": "trace", "ACCELTAP_CSV": "off"}
    tap.preloaded(toolchain.host("steady_work.c"), 20_000, env=environment)


@pytest.mark.parametrize("form", FORMATS)
def test_a_pipe_gets_the_same_as_a_file(tap, long_trace, form):
    piped = tap.acceltap("export", "trace", "--format", form, text=False).stdout
    tap.acceltap("export", "trace", "--format", form, "-o", "file")
    assert len(piped) > 3 << 20 and piped == (tap.folder / "file").read_bytes()


@pytest.mark.parametrize("form", FORMATS)
def test_a_write_that_fails_anywhere_is_reported_and_leaves_no_file(tap, long_trace, form):
    whole = len(tap.acceltap("export", "trace", "--format", form, text=False).stdout)
    for room in (1000, whole // 2, whole - 300_000, whole - 1):

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        line = refusal(tap, "--format", form, "-o", "file", preexec_fn=limit)
        assert line == "acceltap: cannot write file: the file size limit is reached"


def test_a_reader_that_leaves_ends_the_export_quietly(tap, long_trace):
    with tap.start(tap.command, "export", "trace", "--format", "chrome", preload=False) as process:
        assert process.stdout.readline() == '{"traceEvents":[\n'
        process.stdout.close()
        assert (process.wait(TIMEOUT), process.stderr.read()) == (-signal.SIGPIPE, "")


@pytest.mark.native
def test_an_interrupted_export_leaves_no_file(tap, toolchain):
    """Its warning goes to a full pipe, which holds it still before the file is complete."""
    environment = {"ACCELTAP_OUTPUT": "trace", "ACCELTAP_CSV": "off"}
    tap.preloaded(toolchain.host("steady_work.c"), 1_000_000, env=environment)
    reader, writer = os.pipe2(os.O_NONBLOCK)
    os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    words = [tap.command, "export", "trace", "--format", "perfetto", "-o", "file"]
    with tap.start(*words, preload=False, stderr=writer) as process:
        while process.poll() is None and not list(tap.folder.glob("file.*")):
            time.sleep(0.005)
        process.terminate()
        assert process.wait(TIMEOUT) == -signal.SIGTERM
    os.close(reader)
    os.close(writer)
    assert [path.name for path in tap.folder.iterdir()] == ["trace"]
