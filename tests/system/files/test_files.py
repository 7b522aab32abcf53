"""What the bare library leaves at exit, and how its options change that."""

import ctypes
import math
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

import pytest

CALLS_COLUMNS = (
    "id,pid,tid,api,function,category,start_ns,end_ns,duration_ns,depth,status,device,stream,"
    "bytes,direction,kernel,grid,block,model"
).split(",")
TOTALS_COLUMNS = (
    "api,function,category,calls,errors,total_ns,self_ns,percent,mean_ns,min_ns,p50_ns,p90_ns,"
    "p99_ns,max_ns,stddev_ns,bytes"
).split(",")
WITHOUT_ROWS = ["profile.json", "totals.csv", "trace.msgpack"]
ALL_FILES = ["calls.csv", *WITHOUT_ROWS]

# Enough for each thread to fill its ring more than once.
MANY_ROUNDS = 4000


@pytest.fixture
def host(toolchain):
    return toolchain.host("steady_work.c")


def calls_in(rounds):
    return 5 + 5 * rounds


def record(tap, *words, **options):
    """Asserts a healthy, silent run."""
    environment = {f"ACCELTAP_{name.upper()}": value for name, value in options.items()}
    result = tap.preloaded(*words, env=environment)
    assert (result.returncode, result.stderr) == (0, "")


def only_warning(result):
    assert (result.returncode, result.stdout) == (0, "done\n")
    (line,) = result.stderr.splitlines()
    assert line.startswith("acceltap: ")
    return line


def test_a_trace_is_one_folder_of_four_files(tap, host):
    with tap.start(host) as process:
        assert process.communicate() == ("done\n", "")
    assert os.listdir(tap.folder) == [f"acceltap-steady_work-{process.pid}"]
    trace = tap.trace()
    assert trace.files == ALL_FILES
    assert list(trace.calls[0])[: len(CALLS_COLUMNS)] == CALLS_COLUMNS
    assert list(trace.totals["clFinish"]) == TOTALS_COLUMNS
    assert {(row["pid"], row["tid"]) for row in trace.calls} == {(str(process.pid),) * 2}


def test_rows_say_what_is_known_and_leave_the_rest_empty(tap, host):
    record(tap, host)
    columns = ["function", "category", *CALLS_COLUMNS[9:]]
    assert [",".join(row[name] for name in columns) for row in tap.trace().calls[5:]] == [
        "clEnqueueWriteBuffer,memcpy,0,0,0,1,100,h2d,,,,",
        "clEnqueueNDRangeKernel,launch,0,0,0,1,,,saxpy,16x1x1,64x1x1,",
        "clFinish,sync,0,0,0,1,,,,,,",
        "clGetKernelInfo,other,1,0,,,,,,,,",
        "clEnqueueWriteBuffer,memcpy,0,-30,0,1,7,h2d,,,,",
    ]


def test_rows_of_all_threads_are_numbered_in_start_order(tap, host):
    record(tap, host, MANY_ROUNDS, 3)
    rows, wall = tap.trace().calls, tap.trace().profile["wall_ns"]
    assert [int(row["id"]) for row in rows] == list(range(1, calls_in(3 * MANY_ROUNDS) + 1))
    times = [(int(row["start_ns"]), int(row["end_ns"]), int(row["duration_ns"])) for row in rows]
    assert all(0 <= start <= end <= wall and end - start == length for start, end, length in times)
    assert all(one[0] <= following[0] for one, following in zip(times, times[1:]))
    assert len({row["tid"] for row in rows}) == 3


def test_totals_agree_with_the_rows(tap, host):
    record(tap, host, MANY_ROUNDS, 2)
    calls, totals = tap.trace().calls, tap.trace().totals
    assert set(totals) == {row["function"] for row in calls}
    for function, total in totals.items():
        rows = [row for row in calls if row["function"] == function]
        good = [row for row in rows if row["status"] == "0"]
        sizes = [int(row["bytes"]) for row in good if row["bytes"]]
        times = sorted(int(row["duration_ns"]) for row in rows)
        assert (int(total["calls"]), int(total["errors"])) == (len(rows), len(rows) - len(good))
        assert total["bytes"] == (str(sum(sizes)) if sizes else "")
        assert abs(int(total["total_ns"]) - sum(times)) <= len(rows) + sum(times) / 10_000
        exact = {"min": times[0], "max": times[-1], "mean": statistics.fmean(times)}
        exact["stddev"] = statistics.pstdev(times)
        for name, value in exact.items():
            assert abs(int(total[f"{name}_ns"]) - value) <= 2 + value / 10_000, (function, name)
        for rank in (50, 90, 99):
            value = times[math.ceil(rank * len(times) / 100) - 1]
            assert abs(int(total[f"p{rank}_ns"]) - value) <= 1 + value / 50, (function, rank)


def test_totals_are_largest_first_and_self_time_leaves_out_nested_calls(tap, host):
    record(tap, host, 100)
    totals = tap.trace().totals
    times = {name: int(row["total_ns"]) for name, row in totals.items()}
    assert list(times.values()) == sorted(times.values(), reverse=True)
    own = times["clFinish"] - times["clGetKernelInfo"]
    assert int(totals["clFinish"]["self_ns"]) == pytest.approx(own, abs=2)
    assert sum(float(row["percent"]) for row in totals.values()) == pytest.approx(100, abs=0.01)


@pytest.mark.parametrize("level", ["calls", "totals"])
def test_the_profile_describes_the_process(tap, host, level):
    before = time.time_ns()
    record(tap, host, 10, 2, level=level)
    profile = tap.trace().profile
    expected = {
        "program": "steady_work",
        "host": os.uname().nodename,
        "rank": None,
        "level": level,
        "calls": 105,
        "dropped": 0,
        "clean_exit": True,
        "threads": 2,
        "contexts": 1,
        "in_flight": [],
        "unseen": [],
    }
    assert {key: profile[key] for key in expected} == expected
    assert tap.trace().path.name.endswith(f"-{profile['pid']}")
    assert before <= profile["start_unix_ns"] <= time.time_ns()
    assert profile["wall_ns"] > 0 and profile["overhead_ns"] >= 0
    assert {name: (c["count"], c["unique"]) for name, c in profile["categories"].items()} == {
        "launch": (20, 1),
        "memcpy": (40, 1),
        "memset": (0, 0),
        "memory": (1, 1),
        "sync": (20, 1),
        "collective": (0, 0),
        "build": (0, 0),
        "other": (24, 5),
    }


def test_a_trace_holds_no_arguments_and_no_environment(tap, host):
    tap.preloaded(host, 1, 1, "private-argument", env={"TOKEN": "private-value"})
    assert [path for path in tap.trace().path.iterdir() if b"private" in path.read_bytes()] == []


def footprint_at_totals(tap, host, rounds):
    """Peak memory and the size of the files, both while the host runs and after."""
    folder = tap.folder / str(rounds)
    environment = {"ACCELTAP_LEVEL": "totals", "ACCELTAP_OUTPUT": folder, "AWAIT_INPUT": 1}

    def disk():
        return sum(path.stat().st_size for path in folder.rglob("*"))

    with tap.start(host, rounds, env=environment, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "done\n"
        status = Path(f"/proc/{process.pid}/status").read_text()
        running = disk()
        process.communicate()
    assert tap.trace(folder).profile["calls"] == calls_in(rounds)
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1]), running, disk()


def test_memory_and_disk_do_not_grow_at_totals(tap, host):
    memory, running, finished = footprint_at_totals(tap, host, 20_000)
    more_memory, more_running, more_finished = footprint_at_totals(tap, host, 420_000)
    # Two million more calls. Rare durations add histogram buckets, for which live files grow in
    # steps of 128 KiB.
    assert more_memory - memory < 1024 * 1024
    assert more_running - running <= 256 * 1024
    assert more_finished - finished < 32 * 1024


def test_pandas_reads_both_tables_with_default_settings(tap, host):
    pandas = pytest.importorskip("pandas")
    record(tap, host, 10)
    calls = pandas.read_csv(tap.trace().path / "calls.csv")
    totals = pandas.read_csv(tap.trace().path / "totals.csv")
    assert calls.groupby("function").size().to_dict() == dict(zip(totals.function, totals.calls))
    assert (calls.start_ns.dtype, totals.total_ns.dtype) == ("int64", "int64")
    assert calls.bytes[(calls.category == "memcpy") & (calls.status == 0)].sum() == 1000


def test_python_walks_the_trace_to_its_end(tap, host):
    msgpack = pytest.importorskip("msgpack")
    record(tap, host, MANY_ROUNDS)
    path = tap.trace().path / "trace.msgpack"
    with open(path, "rb") as file:
        unpacker = msgpack.Unpacker(file)
        header, *objects = unpacker
    assert unpacker.tell() == path.stat().st_size
    assert header == {"format": "acceltap", "version": 1}
    bodies = [body for *_, body in objects]
    assert (bodies[0]["kind"], bodies[-1]["kind"]) == ("process", "end")
    chunks = [body for body in bodies if body["kind"] == "chunk"]
    assert sum(chunk["calls"] for chunk in chunks) == calls_in(MANY_ROUNDS)


def test_awkward_kernel_names_survive(tap, toolchain):
    plain = ["a,b", 'say "hi"', "two\nlines", "cr\rlf\r\n", " spaced ", "größe_核", "k" * 3000]
    shown = {name: name for name in plain}
    shown.update({f"{start}1+1": f"'{start}1+1" for start in "=+-@\t\r"})
    shown[os.fsdecode(b"bad\xff\xc3")] = "bad??"
    record(tap, toolchain.host("named_kernels.c"), *shown)
    rows = [row for row in tap.trace().calls if row["category"] == "launch"]
    assert [row["kernel"].replace("\ufffd", "?") for row in rows] == list(shown.values())


def test_a_mangled_kernel_name_is_demangled(tap, toolchain):
    shown = {
        "_ZN4blas5saxpyEifPf": "blas::saxpy(int, float, float*)",
        # SYCL's kernels are named after a class or a lambda.
        "_ZTS6MatMulIfE": "MatMul<float>",
        "_ZTSZ4mainEUlvE_": "main::{lambda()#1}",
        "_ZTS": "_ZTS",
    }
    record(tap, toolchain.host("named_kernels.c"), *shown)
    rows = [row for row in tap.trace().calls if row["category"] == "launch"]
    assert [row["kernel"] for row in rows] == list(shown.values())


@pytest.mark.parametrize(
    "option, values, files",
    [
        ("level", ["calls", "2", "CALLS", "", "  "], [ALL_FILES]),
        ("level", ["totals", "1", " Totals\t"], [WITHOUT_ROWS]),
        ("level", ["off", "0", "OFF "], []),
        ("csv", ["on", "1", "Yes", "TRUE", ""], [ALL_FILES]),
        ("csv", ["off", "0", " no ", "False"], [WITHOUT_ROWS]),
        ("log", ["warn", "Quiet"], [ALL_FILES]),
    ],
)
def test_options_as_people_type_them(tap, host, option, values, files):
    for number, value in enumerate(values):
        record(tap, host, output=number, **{option: value})
        assert [trace.files for trace in tap.traces(str(number))] == files, value
    assert files or os.listdir(tap.folder) == []


@pytest.mark.parametrize(
    "variable, value, advice",
    [
        ("ACCELTAP_LEVEL", "loud", "totals"),
        ("ACCELTAP_LEVEL", "two\nlines", "totals"),
        ("ACCELTAP_LEVEL", "-1", "totals"),
        ("ACCELTAP_CSV", "maybe", "on or off"),
        ("ACCELTAP_LOG", "verbose", "debug"),
        ("ACCELTAP_OUTPUT", "out-%z", "%p"),
        ("ACCELTAP_OUTPUT", "%q{OPEN", "%q{VAR}"),
        ("ACCELTAP_LEVLE", "off", "ACCELTAP_LEVEL"),
    ],
)
def test_a_bad_option_warns_once_and_the_default_is_used(tap, host, variable, value, advice):
    line = only_warning(tap.preloaded(host, env={variable: value}))
    assert variable in line and advice in line
    assert (tap.trace().path.parent, tap.trace().files) == (tap.folder, ALL_FILES)


def test_info_says_where_the_trace_is(tap, host):
    result = tap.preloaded(host, env={"ACCELTAP_LOG": "info"})
    assert tap.trace().path.name in result.stderr


def test_placeholders_in_the_output_folder(tap, host):
    pattern = "my out/%h/%r-%q{JOB}-100%%/%p"
    tap.preloaded(host, env={"ACCELTAP_OUTPUT": pattern, "JOB": "j%p", "OMPI_COMM_WORLD_RANK": 3})
    trace = tap.trace()
    expected = f"my out/{os.uname().nodename}/3-j%p-100%/{trace.profile['pid']}"
    assert (trace.path.parent, trace.profile["rank"]) == (tap.folder / expected, 3)


def test_a_taken_name_is_left_alone(tap, host):
    def take_name():
        taken = tap.folder / f"acceltap-steady_work-{os.getpid()}"
        taken.mkdir()
        (taken / "calls.csv").write_text("mine")

    assert tap.preloaded(host, preexec_fn=take_name).stderr == ""
    trace = tap.trace()
    taken = tap.folder / f"acceltap-steady_work-{trace.profile['pid']}"
    assert {path.name: path.read_text() for path in taken.iterdir()} == {"calls.csv": "mine"}
    assert (trace.files, len(trace.calls)) == (ALL_FILES, calls_in(1))


def obey_permissions():
    """For root, who may otherwise write anywhere."""
    pr_capbset_drop, cap_dac_override = 24, 1
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)


@pytest.mark.parametrize("output", ["file", "file/below", "locked"])
def test_an_unwritable_folder_costs_one_line(tap, host, output):
    (tap.folder / "file").write_text("mine")
    (tap.folder / "locked").mkdir(mode=0o555)
    result = tap.preloaded(
        host, MANY_ROUNDS, 2, env={"ACCELTAP_OUTPUT": output}, preexec_fn=obey_permissions
    )
    assert output in only_warning(result)
    assert (tap.traces(), (tap.folder / "file").read_text()) == ([], "mine")


def test_quiet_silences_warnings(tap, host):
    (tap.folder / "file").touch()
    record(tap, host, output="file", level="loud", log="quiet")
    assert tap.traces() == []
