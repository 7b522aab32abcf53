"""A host whose other threads outlive its exit ends as it does without us, and leaves its files."""

import shutil

import pytest

CALLS = 50000
STATUS = 7
OUT = {"ACCELTAP_OUTPUT": "out"}

COMPANY = [
    "taking_signals",
    "calling",
    "in_a_call",
    "allocating",
    "making_threads",
    "holding_the_loader",
    "holding_a_stream",
    pytest.param("losing_its_signal_stack", marks=pytest.mark.native),
]


@pytest.fixture
def host(toolchain):
    return toolchain.host("exit_threads.c")


def assert_files_are_whole(tap):
    trace = tap.trace()
    assert trace.counts["clFlush"] == CALLS
    assert (trace.path / "calls.csv").read_bytes().count(b",clFlush,") == CALLS


def play(tap, host, way, company, **env):
    result = tap.unchanged(host, way, company, CALLS, env={**OUT, **env}, timeout=30)
    output = "" if way in ("_exit", "quick_exit") else "left in the buffer\n"
    assert (result.returncode, result.stdout, result.stderr) == (STATUS, output, "")
    assert_files_are_whole(tap)


@pytest.mark.parametrize("company", ["waiting", "masked"])
@pytest.mark.parametrize("way", ["return", "second_thread", "after_main", "_exit", "quick_exit"])
def test_no_thread_runs_on_over_freed_globals(tap, host, way, company):
    play(tap, host, way, company)


@pytest.mark.parametrize("way", ["return", "_exit"])
@pytest.mark.parametrize("company", COMPANY)
def test_whatever_another_thread_is_doing(tap, host, way, company):
    play(tap, host, way, company)


@pytest.mark.parametrize("company", ["calling", "holding_the_loader"])
def test_at_level_stacks(tap, host, company):
    play(tap, host, "return", company, ACCELTAP_LEVEL="stacks")


@pytest.mark.native
def test_the_files_are_there_when_a_job_script_goes_on(tap, host):
    script = f'{host} return waiting {CALLS}; echo "status $?"; cat out/*/calls.csv | wc -l'
    result = tap.acceltap("run", "-o", "out", "sh", "-c", script)
    assert result.stdout == f"left in the buffer\nstatus {STATUS}\n{CALLS + 1}\n"
    assert_files_are_whole(tap)


@pytest.mark.native
@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_a_debugger_learns_the_status(tap, host):
    words = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "run"]
    words += ["-ex", "print $_exitcode", "--args", host, "return", "waiting", 1]
    if not tap.bare(*words).stdout.endswith(f"= {STATUS}\n"):
        pytest.skip("gdb does not work here")
    assert tap.preloaded(*words, env=OUT).stdout.endswith(f"= {STATUS}\n")
    assert tap.trace().counts == {"clFlush": 1}
