"""`acceltap run` starts a program as a shell would, and ends as that program did."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from harness import host_source

pytestmark = pytest.mark.native


@pytest.fixture
def host(toolchain):
    return toolchain.host("steady_work.c")


def only_message(result):
    (line,) = result.stderr.splitlines()
    assert line.startswith("acceltap: ")
    return line


def test_the_summary_goes_to_standard_error_and_names_the_files(tap, host):
    result = tap.acceltap("run", "--", host, 400)
    assert (result.returncode, result.stdout) == (0, "done\n")
    lines = result.stderr.splitlines()
    assert len(lines) <= 25
    assert re.match(r"steady_work +exit 0 .*1 process +2,005 calls, 400 failed, 0 lost", lines[0])
    assert str(tap.trace().path.relative_to(tap.folder)) in result.stderr


def test_the_suggested_command_works_when_pasted(tap, host):
    last = tap.acceltap("run", "-o", "it's here", host).stderr.splitlines()[-1]
    path = f"{tap.command.parent}:{os.environ['PATH']}"
    result = tap.bare("sh", "-c", last.removeprefix("next"), env={"PATH": path})
    assert (result.returncode, result.stderr) == (0, "")
    assert "clFinish" in result.stdout


def test_each_run_gets_a_new_folder(tap, host):
    for _ in range(2):
        tap.acceltap("run", host)
    assert len({trace.path.parent for trace in tap.traces()} - {tap.folder}) == 2


def test_the_summary_covers_this_runs_children_and_no_earlier_run(tap, host):
    tap.acceltap("run", "-o", "out", host, 1000)
    script = '"$0" 1; mkdir elsewhere; cd elsewhere; "$0" 2'
    result = tap.acceltap("run", "-o", "out/", "sh", "-c", script, host)
    assert re.search(r"2 processes +25 calls", result.stderr)
    assert len(tap.traces("out")) == 3


def test_arguments_and_input_reach_the_program(tap):
    words = ["sh", "-c", 'cat; printf "[%s]" "$@"', "sh", "--help", "", "a b", "--"]
    (tap.folder / "input").write_text("typed")
    with open(tap.folder / "input") as file:
        assert tap.acceltap("run", *words, stdin=file).stdout == "typed[--help][][a b][--]"


@pytest.mark.parametrize(
    "flags, variables, level, has_rows",
    [
        (["--level", "Totals"], {}, "totals", False),
        (["--level=calls"], {"ACCELTAP_LEVEL": "off"}, "calls", True),
        ([], {"ACCELTAP_LEVEL": "1"}, "totals", False),
        (["--no-csv"], {}, "calls", False),
        (["--csv"], {"ACCELTAP_CSV": "off"}, "calls", True),
    ],
)
def test_flags_override_variables(tap, host, flags, variables, level, has_rows):
    result = tap.acceltap("run", *flags, "--output", "out/%p", host, env=variables)
    assert "10 calls" in result.stderr
    trace = tap.trace("out")
    assert (trace.profile["level"], "calls.csv" in trace.files) == (level, has_rows)


@pytest.mark.parametrize(
    "flags, variables, culprit",
    [
        (["--level", "loud"], {}, "--level"),
        (["--levle", "off"], {}, "--levle"),
        (["-o", "%z"], {}, "--output"),
        ([], {"ACCELTAP_CSV": "maybe"}, "ACCELTAP_CSV"),
        ([], {"ACCELTAP_LEVLE": "off"}, "ACCELTAP_LEVLE"),
    ],
)
def test_a_bad_option_stops_it_before_the_program_starts(tap, host, flags, variables, culprit):
    result = tap.acceltap("run", *flags, host, env=variables)
    assert (result.returncode, result.stdout, os.listdir(tap.folder)) == (2, "", [])
    assert culprit in only_message(result)


def test_an_unwritable_folder_costs_one_line(tap, host):
    (tap.folder / "file").touch()
    result = tap.acceltap("run", "-o", "file/below", host)
    assert (result.returncode, result.stdout) == (0, "done\n")
    assert "file/below" in only_message(result)


@pytest.mark.parametrize(
    "ending, status, words",
    [
        ("exit 3", 3, "exit 3"),
        ("exit 255", 255, "exit 255"),
        ("kill -TERM $$", -signal.SIGTERM, "signal 15"),
        ("kill -KILL $$", -signal.SIGKILL, "signal 9"),
    ],
)
def test_it_ends_as_the_program_did(tap, host, ending, status, words):
    result = tap.acceltap("run", "sh", "-c", f'"$0"; {ending}', host)
    assert result.returncode == status
    assert words in result.stderr.splitlines()[0]


@pytest.mark.parametrize(
    "command, status", [("no-such-program", 127), ("./absent", 127), ("./text", 126), ("/", 126)]
)
def test_a_program_that_cannot_start_ends_it_as_in_a_shell(tap, command, status):
    (tap.folder / "text").write_text("not executable")
    result = tap.acceltap("run", command)
    assert (result.returncode, os.listdir(tap.folder)) == (status, ["text"])
    assert command in only_message(result)


def test_an_existing_preload_is_kept(tap, toolchain):
    host = toolchain.host("module_main.c", host_source("module_caller.c"))
    result = tap.acceltap("run", host, env={"LD_PRELOAD": toolchain.library("flush_wrapper.c")})
    assert result.stdout == "wrapped\ncopy 1: -36 -36\n"
    assert tap.trace().counts["clFlush"] == 1


def test_it_works_after_moving_to_a_path_with_a_space(tap, host):
    for part in (tap.command, tap.library):
        folder = tap.folder / "my tools" / part.parent.name
        folder.mkdir(parents=True)
        shutil.copy(part, folder)
    assert tap.bare(tap.folder / "my tools/bin/acceltap", "run", host).returncode == 0
    assert tap.trace().profile["calls"] == 10


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["alone", "group"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGRTMIN"])
def test_a_signal_reaches_the_program_exactly_once(tap, toolchain, send, name):
    number = int(getattr(signal, name))
    words = [tap.command, "run", toolchain.host("signal_counter.c")]
    options = {"preload": False, "start_new_session": True, "stderr": subprocess.DEVNULL}
    with tap.start(*words, **options) as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, number)
        assert process.stdout.readline() == f"{number}\n"
        # The highest signal is delivered last, so a second copy would be printed before the end.
        process.send_signal(signal.SIGRTMAX)
        assert (process.stdout.read(), process.wait()) == ("", 0)


def test_the_program_inherits_ignored_and_blocked_signals(tap):
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

    words = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    expected = tap.bare(*words, preexec_fn=prepare).stdout
    assert expected and tap.acceltap("run", *words, preexec_fn=prepare).stdout == expected


@pytest.mark.parametrize("cause", ["no supported runtime", "statically linked", "env -i", "is off"])
def test_recording_nothing_is_explained_and_leaves_nothing(tap, toolchain, host, cause):
    words = {
        "no supported runtime": [toolchain.compile("no_runtime.c")],
        "statically linked": [toolchain.compile("no_runtime.c", "-static")],
        "env -i": ["env", "-i", host],
        "is off": ["--level", "off", host],
    }
    result = tap.acceltap("run", *words[cause])
    assert (result.returncode, os.listdir(tap.folder)) == (0, [])
    assert re.search(f"nothing was recorded: .*{cause}", only_message(result))
