"""What people mistype or leave out is understood, or answered with what to type."""

import os

import pytest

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


def test_without_a_path_the_newest_run_here_is_read(tap, toolchain):
    host = toolchain.host("steady_work.c")
    tap.acceltap("run", host)
    tap.acceltap("run", "-o", "named", host)
    tap.preloaded(host)
    for age, newest in enumerate(tap.traces()):
        os.utime(newest.path / "trace.msgpack", (2**32 + age, 2**32 + age))
        result = tap.acceltap("monitor")
        folder = newest.path.relative_to(tap.folder).parts[0]
        assert f"reading {folder}, the newest run" in result.stderr
        assert f'"pid":{newest.profile["pid"]},' in result.stdout
    assert age == 2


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
