"""The end of a job: what goes on during the dump, deaths behind a wrapper, and untidy folders."""

import os
import re
import shutil
import signal
import time

import pytest


@pytest.fixture
def host(toolchain):
    return toolchain.host("exit_in_company.c", "-lrt")


@pytest.mark.native
def test_a_timer_that_expires_during_the_dump_changes_neither_output_nor_status(tap, host):
    result = tap.preloaded(host, "timer", 2_000_000)
    assert (result.returncode, result.stdout) == (0, "result\n")
    assert tap.trace().counts["clFlush"] == 2_000_000


@pytest.mark.native
def test_threads_that_call_during_the_dump_do_not_overrun_the_bound(tap, host):
    tap.preloaded(host, "threads", 1_000_000, env={"ACCELTAP_MAX_SIZE": "1M"})
    assert (tap.trace().path / "trace.msgpack").stat().st_size <= 1024 * 1024


@pytest.mark.native
def test_mlockall_does_not_fill_the_reserved_addresses(tap, host):
    result = tap.preloaded(host, "locked", 1000)
    if result.returncode == 77:
        pytest.skip("this user may not lock memory")
    assert int(result.stdout.split()[0]) < 33


@pytest.mark.native
def test_run_finishes_and_times_a_job_that_is_killed_behind_a_script(tap, host):
    words = [tap.command, "run", "--", "sh", "-c", f"{host} hang 9; true"]
    with tap.start(*words, preload=False, start_new_session=True) as run:
        assert run.stdout.readline() == "hanging\n"
        time.sleep(1)  # for `run` to look at it a few times
        os.killpg(run.pid, signal.SIGTERM)
        summary = run.communicate()[1]
    assert re.search(r"wall \d.*\n(.*\n){1,2}in call .*clFinish for at least ", summary)
    assert [call["function"] for call in tap.trace().profile["in_flight"]] == ["clFinish"]


def test_the_headline_of_several_processes_names_the_failure(tap, host):
    tap.preloaded(host, "failing_child", 1)
    assert "exit 3" in tap.acceltap("report", ".").stdout.splitlines()[0]


def test_a_copied_trace_counts_once(tap, host):
    tap.preloaded(host, "plain", 95)
    shutil.copytree(tap.trace().path, tap.folder / "copy")
    result = tap.acceltap("report", ".")
    assert "1 process   100 calls" in result.stdout and "same process" in result.stderr


def test_recover_reaches_subfolders_and_refuses_a_lone_segment(tap, host):
    tap.preloaded(host, "plain", 1)
    recorder = {"ACCELTAP_OUTPUT": "sub", "ACCELTAP_MAX_SIZE": "1M", "ACCELTAP_KEEP": "last"}
    tap.preloaded(host, "plain", 100_000, env=recorder)
    assert tap.acceltap("recover", ".").stdout.count("already finished") == 2
    trace = tap.trace("sub")
    assert tap.acceltap("recover", trace.path / "trace.1.msgpack").returncode == 2
    assert trace.counts["clFlush"] == 100_000


@pytest.mark.native
def test_an_output_variable_may_hold_an_absolute_path(tap, host):
    scratch = tap.folder / "a/b"
    result = tap.acceltap("run", "-o", "%q{SCRATCH}/t", host, "plain", 1, env={"SCRATCH": scratch})
    assert "6 calls" in result.stderr
    assert tap.trace("a/b/t").counts["clFlush"] == 1
