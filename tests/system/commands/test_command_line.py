"""What people mistype or leave out is understood, or answered with what to type."""

import os
import re

import pytest

from ledger import returned_calls, running, wait_until

pytestmark = pytest.mark.native


@pytest.mark.parametrize(
    "words, status, ending",
    [
        (["reprot", "out"], 2, "did you mean 'report'?"),
        (["out"], 2, "acceltap report out"),
        (["my-job"], 2, "acceltap run -- ./my-job"),
        (["summary"], 2, "see 'acceltap --help'"),
        (["run", "--device_time", "true"], 2, "did you mean '--device-time'?"),
        (["run", "--top", "true"], 2, "see 'acceltap run --help'"),
        (["run", "--Level=stacks", "true"], 2, "did you mean '--level'?"),
        (["run", "--device", "true"], 2, "--device could be --device-time or --devices"),
        (["run", "--no-csv=1", "true"], 2, "--no-csv takes no value"),
        (["run", "my-job"], 127, "put ./ before its name"),
        (["run", "./my-job"], 127, "its interpreter or loader is not"),
        (["run", "OMP_NUM_THREADS=1", "true"], 127, "set variables before 'acceltap run'"),
        (["run", "true --now"], 127, "as separate words"),
        (["run", "./a=b"], 127, "No such file or directory"),
        (["export", "out", "-o", "run.html"], 2, "that ending is for 'acceltap report'"),
        (["report", "out", "-o", "run.pftrace"], 2, "that ending is for 'acceltap export'"),
        (["stop", "4242"], 2, "not a pid"),
        (["monitor"], 2, "make one with 'acceltap run -- PROGRAM'"),
    ],
)
def test_a_slip_gets_its_remedy(tap, words, status, ending):
    (tap.folder / "out").mkdir()
    (tap.folder / "my-job").write_text("#!/no/such/interpreter\n")
    (tap.folder / "my-job").chmod(0o755)
    result = tap.acceltap(*words)
    (message,) = result.stderr.splitlines()
    assert result.returncode == status and message.endswith(ending)


def test_commands_and_the_version_are_known_in_any_spelling(tap):
    assert tap.acceltap("Run", "--help").stdout.startswith("Usage: acceltap run")
    versions = {tap.acceltap(word).stdout for word in ("--version", "-V", "-v", "version")}
    assert len(versions) == 1 and versions.pop().startswith("acceltap ")


def test_without_a_path_the_run_that_started_last_is_read(tap, toolchain):
    host = toolchain.host("steady_work.c")
    for folder in ("", "named", "deep/1", "deep/2", "named/inner", "."):
        older = {trace.path for trace in tap.traces()}
        for path in older:
            os.utime(path / "trace.msgpack", (2**32, 2**32))
        tap.acceltap("run", "-o", folder, host)
        (new,) = [trace for trace in tap.traces() if trace.path not in older]
        for words in (["monitor"], ["report", "--format", "json"]):
            pids = re.findall(r'"pid": ?(\d+)', tap.acceltap(*words).stdout)
            assert set(pids) == {str(new.profile["pid"])}, folder


def test_without_a_path_all_processes_of_a_bare_preload_are_read(tap, toolchain):
    for _ in range(2):
        tap.preloaded(toolchain.host("steady_work.c"))
    assert " 2 processes " in tap.acceltap("report").stdout


def test_without_a_path_the_monitor_takes_a_running_job_before_a_later_one(tap, toolchain):
    options = {"ACCELTAP_OUTPUT": "job", "ACCELTAP_LEVEL": "totals"}
    with running(tap, toolchain.host("ledger_threads.c"), 1, 0, env=options):
        wait_until(lambda: returned_calls(tap.folder) > 0)
        tap.acceltap("run", "-o", "later", toolchain.host("steady_work.c"))
        with tap.start(tap.command, "monitor", preload=False) as monitor:
            first = monitor.stderr.readline()
            monitor.kill()
    assert "reading job," in first


def test_a_named_folder_is_not_passed_over_for_one_that_run_named(tap, toolchain):
    tap.acceltap("run", toolchain.host("steady_work.c"))
    tap.acceltap("run", "-o", "new", toolchain.host("steady_work.c"))
    assert "several runs: reading ./new/" in tap.acceltap("report", ".").stderr


def test_an_empty_run_names_only_the_filters_that_were_given(tap, toolchain):
    host = toolchain.host("steady_work.c")
    result = tap.acceltap("run", "--include", "cu*", "--categories", "launch", host)
    assert "no call passed --include and --categories, or " in result.stderr
    result = tap.acceltap("run", "--step-mark", "mistyped", "--steps", "2", host)
    assert "the starts of 'mistyped'" in result.stderr


@pytest.mark.parametrize("comma, end, lost", [(",", "\r\n", 0), (";", "\n", 2), (",", "\r", 1)])
def test_samples_that_a_spreadsheet_has_saved_are_not_lost_silently(
    tap, toolchain, comma, end, lost
):
    tap.preloaded(toolchain.host("steady_work.c"))
    text = "time_ns,device,die,metric,value,api\n5,0,,power_w,20,opencl\n"
    (tap.trace().path / "samples.csv").write_text(text.replace(",", comma).replace("\n", end))
    result = tap.acceltap("export", "--format", "chrome", ".")
    assert ("power" in result.stdout) == (not lost)
    assert f"leaving out {lost} line" in result.stderr if lost else result.stderr == ""
