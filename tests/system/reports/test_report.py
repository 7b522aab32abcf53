"""`acceltap report` and `acceltap export` on finished traces, and the help of every command."""

import contextlib
import csv
import io
import json
import os
import pty
import re

import pytest

NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
COLOUR = "\x1b["

either_command = pytest.mark.parametrize("command", ["report", "export"])


@pytest.fixture
def record(tap, toolchain):
    """Runs steady_work.c, which makes five calls and then five a round, and returns its trace."""

    def run(rounds=10, threads=1, folder="out", **options):
        known = {trace.path for trace in tap.traces(folder)}
        environment = {f"ACCELTAP_{name.upper()}": value for name, value in options.items()}
        environment["ACCELTAP_OUTPUT"] = folder
        tap.preloaded(toolchain.host("steady_work.c"), rounds, threads, env=environment)
        (new,) = [trace for trace in tap.traces(folder) if trace.path not in known]
        return new

    return run


def output(tap, *words):
    result = tap.acceltap(*words)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def refusal(tap, *words, **options):
    result = tap.acceltap(*words, **options)
    assert result.returncode == 2 and not result.stdout
    (line,) = result.stderr.splitlines()
    assert line.startswith("acceltap: ")
    return line


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), strict=True))


def times_in(line):
    found = re.findall(r"([\d.]+) (ns|us|ms|s)\b", line)
    return [float(number) * NANOSECONDS[unit] for number, unit in found]


def on_terminal(tap, *words, **variables):
    reader, terminal = pty.openpty()
    environment = {"TERM": "xterm", "NO_COLOR": "", **variables}
    text = b""
    with tap.start(tap.command, *words, preload=False, env=environment, stdout=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # how a terminal reports its end
            while more := os.read(reader, 4096):
                text += more
    os.close(reader)
    return text.decode()


def test_the_version(tap):
    assert re.fullmatch(r"acceltap \d+\.\d+\.\d+\n", output(tap, "--version"))


@pytest.mark.parametrize(
    "command, topics",
    [
        ([], "run report export --version"),
        (["run"], "--level --output --log csv"),
        (["report"], "--by --format --output --all"),
        (["export"], "--format --output --all"),
    ],
)
def test_help_fits_a_terminal_and_names_the_options(tap, command, topics):
    text = output(tap, *command, "--help")
    assert text.startswith(" ".join(["Usage: acceltap", *command]))
    assert [topic for topic in topics.split() if topic not in text] == []
    assert [line for line in text.splitlines() if len(line) > 80] == []


@pytest.mark.parametrize(
    "words, hint",
    [
        ("reprot", "reprot"),
        ("run", "COMMAND"),
        ("report", "no run in this folder"),
        ("report . --by", "--by"),
        ("report . --by colour", "function"),
        ("report . --format xml", "json"),
        ("export . --format xml", "csv"),
        ("export . --bogus", "--bogus"),
    ],
)
def test_bad_usage_gets_one_line(tap, words, hint):
    assert hint in refusal(tap, *words.split())


@pytest.mark.parametrize("level, threads", [("calls", 1), ("calls", 3), ("totals", 1)])
def test_the_summary_is_short_and_its_parts_add_up_to_wall_time(tap, record, level, threads):
    trace = record(2000, threads, level=level)
    lines = output(tap, "report", trace.path).splitlines()
    assert len(lines) <= 25
    assert f"{5 + 10_000 * threads:,} calls, {2000 * threads:,} failed, 0 lost" in lines[0]
    assert lines[1].startswith("wall ")
    # Each figure is rounded to three digits.
    wall = pytest.approx(trace.profile["wall_ns"], rel=0.01)
    assert times_in(lines[0]) == [wall]
    assert sum(times_in(lines[1])) == wall


def test_the_summary_names_kernels_and_copies(tap, record):
    text = output(tap, "report", record(1024).path)
    assert re.search(r"^saxpy +1,024 ", text, re.M)
    assert re.search(r"^copies +h2d 100 KiB", text, re.M)


def test_kernel_names_cannot_steer_the_terminal(tap, toolchain):
    tap.preloaded(toolchain.host("named_kernels.c"), "red\x1b[31m", "many" + "\n" * 30, "k" * 3000)
    text = output(tap, "report", ".")
    assert "red" in text and "\x1b" not in text
    assert len(text.splitlines()) <= 25 and "k" * 200 not in text


def test_colour_is_only_for_a_terminal_that_wants_it(tap, record):
    words = ["report", record().path]
    assert COLOUR in on_terminal(tap, *words)
    for text in (
        output(tap, *words),
        on_terminal(tap, *words, NO_COLOR="1"),
        on_terminal(tap, *words, TERM="dumb"),
        on_terminal(tap, *words, "--format", "csv"),
    ):
        assert "clEnqueueWriteBuffer" in text and COLOUR not in text


def test_slow_work_draws_no_progress_bar_into_a_pipe(tap, record):
    path = record(400_000, csv="off").path
    assert output(tap, "export", path, "-o", os.devnull) == ""


def test_the_function_view_is_totals_csv_in_each_format(tap, record):
    trace = record()
    view = ["report", trace.path, "--by", "function"]
    assert output(tap, *view, "--format", "csv") == (trace.path / "totals.csv").read_text()
    objects = json.loads(output(tap, *view, "--format", "JSON"))
    assert {row["function"]: row["calls"] for row in objects} == trace.counts
    assert list(objects[0]) == list(trace.totals["clFinish"])
    assert [row["bytes"] for row in objects if row["function"] == "clFinish"] == [None]
    assert re.findall(r"\bcl[A-Z]\w+", output(tap, *view)) == list(trace.counts)


def test_the_thread_view_has_a_row_for_each_thread(tap, record):
    trace = record(threads=3)
    rows = rows_of(output(tap, "report", trace.path, "--by", "thread", "--format", "csv"))
    assert sorted(int(row["calls"]) for row in rows) == [50, 50, 55]
    assert {row["tid"] for row in rows} == {row["tid"] for row in trace.calls}


def test_the_summary_as_json_holds_the_profile(tap, record):
    trace = record()
    summary = json.loads(output(tap, "report", trace.path, "--format", "json"))
    assert summary["processes"] == [trace.profile]


def test_export_equals_calls_csv_from_the_trace_file_alone(tap, record):
    trace = record(4000, threads=2)
    expected = (trace.path / "calls.csv").read_bytes()
    for name in ("calls.csv", "totals.csv", "profile.json"):
        (trace.path / name).unlink()
    for path in ("out", trace.path, trace.path / "trace.msgpack"):
        assert output(tap, "export", path, "--format", "csv", "-o", "exported.csv") == ""
        assert (tap.folder / "exported.csv").read_bytes() == expected


def test_export_explains_that_totals_have_no_rows(tap, record):
    assert "totals" in refusal(tap, "export", record(level="totals").path)


def test_traces_of_one_run_are_merged_on_one_time_axis(tap, record):
    first, second = record(1), record(2)
    result = tap.acceltap("export", "out")
    assert first.path.name in result.stderr and second.path.name in result.stderr
    rows = rows_of(result.stdout)
    assert [row["trace"] for row in rows] == [first.path.name] * 10 + [second.path.name] * 15
    assert [int(row["id"]) for row in rows] == list(range(1, 26))
    starts = [int(row["start_ns"]) for row in rows]
    assert starts == sorted(starts)


def test_merged_totals_are_sums_and_a_trace_named_twice_counts_once(tap, record):
    first, _ = record(1, folder="a"), record(2, folder="b", level="totals")
    result = tap.acceltap("report", "a", "b", first.path, "--by", "function", "--format", "csv")
    write = {row["function"]: row for row in rows_of(result.stdout)}["clEnqueueWriteBuffer"]
    assert (write["calls"], write["errors"], write["bytes"]) == ("6", "3", "300")


def test_the_newest_run_is_read_unless_all_are_asked_for(tap, record):
    record(1, run_id="older")
    record(2, run_id="newer")
    newest = tap.acceltap("report", "out")
    assert " 15 calls" in newest.stdout and "--all" in newest.stderr
    assert re.search(r"2 processes +25 calls", tap.acceltap("report", "out", "--all").stdout)


@either_command
@pytest.mark.parametrize("path", ["missing", "empty-folder", "empty-file", "notes.txt", "fake"])
def test_what_is_no_trace_gets_one_line(tap, command, path):
    (tap.folder / "empty-folder").mkdir()
    (tap.folder / "empty-file").touch()
    (tap.folder / "notes.txt").write_text("no trace\n" * 100)
    (tap.folder / "fake").mkdir()
    (tap.folder / "fake/trace.msgpack").write_text("no trace\n" * 100)
    assert path in refusal(tap, command, path)


@either_command
@pytest.mark.parametrize("through_folder", [False, True])
def test_a_newer_format_gets_one_line(tap, record, command, through_folder):
    file = record().path / "trace.msgpack"
    file.write_bytes(file.read_bytes().replace(b"version\x01", b"version\x63", 1))
    line = refusal(tap, command, "out" if through_folder else file.parent)
    assert re.search(r"version 99\b", line)


@either_command
@pytest.mark.parametrize("destination", ["missing/result", "/dev/full"])
def test_an_unwritable_result_gets_one_line(tap, record, command, destination):
    assert destination in refusal(tap, command, record().path, "-o", destination)


def test_notes_say_which_run_is_read_and_when_runs_are_mixed(tap, record):
    older, newer = record(1, run_id="older"), record(2, run_id="newer")
    assert f"reading out/{newer.path.name};" in tap.acceltap("report", "out").stderr
    assert "'acceltap diff'" in tap.acceltap("report", older.path, newer.path).stderr


def test_a_result_file_stands_for_its_trace(tap, record):
    path = record().path
    assert output(tap, "export", path / "totals.csv") == output(tap, "export", path)


def test_the_name_of_the_output_chooses_the_format(tap, record):
    record()
    output(tap, "report", "-o", "report.json", "out")
    assert json.loads((tap.folder / "report.json").read_text())["functions"]
