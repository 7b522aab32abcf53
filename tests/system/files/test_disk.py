"""Whatever is wrong with the disk, the host goes on, totals stay exact and one warning says so."""

import contextlib
import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Trace
from ledger import (
    FUNCTION,
    LEVELS,
    await_host,
    check_dropped,
    check_files,
    check_totals,
    check_trace,
    exported_rows,
    read_ledger,
    recover,
    resume_host,
    running,
)

native = pytest.mark.native
KIB, MIB = 1 << 10, 1 << 20


@pytest.fixture
def host(toolchain):
    return toolchain.host("ledger_steps.c")


@pytest.fixture
def mount(tap):
    """Mounts a file system in a namespace of its own, and returns a path that leads into it."""
    with contextlib.ExitStack() as holders:

        def make(kind, size=0):
            if not shutil.which("unshare"):
                pytest.skip("unshare is not installed")
            (tap.folder / "disk").mkdir()
            script = f"mount -t {kind} -o size={size} none disk && echo mounted && exec cat"
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            holder = holders.enter_context(
                subprocess.Popen(["unshare", "-rm", "sh", "-c", script], cwd=tap.folder, **pipes)
            )
            if not holder.stdout.readline():
                pytest.skip(f"cannot mount a {kind}: {holder.stderr.read().decode()}")
            return Path(f"/proc/{holder.pid}/cwd/disk")

        yield make


def free_bytes(disk):
    status = os.statvfs(disk)
    return status.f_bavail * status.f_frsize


def fill(disk, leaving=0):
    with open(disk / "filler", "wb", buffering=0) as file:
        try:
            file.write(bytes(free_bytes(disk) - leaving))
        except OSError as error:
            assert error.errno == errno.ENOSPC
    assert free_bytes(disk) == leaving


def check_host(tap, result, *warnings):
    """The host made all its calls, and there is one line of ours for each of the given words."""
    calls = sum(returned for _, returned in read_ledger(tap.folder).values())
    assert (result.returncode, result.stdout) == (0, f"{calls} calls\n")
    lines = result.stderr.splitlines()
    assert len(lines) == len(warnings), result.stderr
    for line, words in zip(lines, warnings):
        assert line.startswith("acceltap: ") and words in line


def check_some_dropped(tap, folder="."):
    trace = tap.trace(folder)
    assert trace.profile["dropped"] > 0
    check_dropped(trace, exported_rows(tap, trace.path), read_ledger(tap.folder))


def test_a_disk_that_the_trace_fills_drops_rows_and_keeps_totals(tap, host, mount):
    disk = mount("tmpfs", 512 * KIB)
    env = {"ACCELTAP_OUTPUT": disk, "ACCELTAP_CSV": "off"}
    check_host(tap, tap.preloaded(host, "threads=100000", env=env), "no space")
    check_some_dropped(tap, disk)


@pytest.mark.parametrize("csv", ["on", "off"])
def test_a_disk_that_others_fill_midway_still_takes_the_totals(tap, host, mount, csv):
    disk = mount("tmpfs", 16 * MIB)
    env = {"ACCELTAP_OUTPUT": disk, "ACCELTAP_CSV": csv}
    steps = ["calls=10000", "wait", "calls=20000", "threads=9000"]
    with running(tap, host, *steps, env=env) as process:
        await_host(process)
        fill(disk)
        result = resume_host(process)
    check_host(tap, result, "no space", *(["calls.csv"] if csv == "on" else []))
    check_some_dropped(tap, disk)


def test_a_kill_on_a_full_disk_can_be_recovered(tap, host, mount):
    disk = mount("tmpfs", 16 * MIB)
    env = {"ACCELTAP_OUTPUT": disk, "ACCELTAP_CSV": "off"}
    with running(tap, host, "calls=10000", "wait", "calls=20000", "kill", env=env) as process:
        await_host(process)
        fill(disk)
        assert resume_host(process).stdout == "30000 calls\n"
    recover(tap, disk)
    check_some_dropped(tap, disk)


def test_a_disk_that_is_full_from_the_start_costs_the_host_one_warning(tap, host, mount):
    disk = mount("tmpfs", MIB)
    fill(disk)
    check_host(tap, tap.preloaded(host, "threads=9000", env={"ACCELTAP_OUTPUT": disk}), "no space")
    assert os.listdir(disk) == ["filler"]


def test_the_last_twentieth_of_a_disk_is_left_to_the_host(tap, host, mount):
    disk = mount("tmpfs", 20 * MIB)
    fill(disk, leaving=MIB + 256 * KIB)
    env = {"ACCELTAP_OUTPUT": disk, "ACCELTAP_CSV": "off"}
    with running(tap, host, "threads=100000", "wait", env=env) as process:
        await_host(process)
        assert MIB - 4 * KIB <= free_bytes(disk) < MIB + 128 * KIB
        check_host(tap, resume_host(process), "no space")
    check_some_dropped(tap, disk)


@pytest.mark.parametrize("calls", [15000, 40000])
def test_a_calls_file_that_would_not_fit_is_skipped_and_the_trace_stays(tap, host, mount, calls):
    disk = mount("tmpfs", MIB)
    result = tap.preloaded(host, f"calls={calls}", env={"ACCELTAP_OUTPUT": disk})
    check_host(tap, result, "calls.csv")
    trace = tap.trace(disk)
    check_files(trace, False)
    assert trace.profile["dropped"] == 0
    check_dropped(trace, exported_rows(tap, disk), read_ledger(tap.folder))


@pytest.mark.parametrize("level", LEVELS)
def test_live_files_stay_off_a_file_system_that_is_not_trusted_to_map(tap, host, mount, level):
    disk = mount("ramfs")
    env = {"ACCELTAP_OUTPUT": disk, "ACCELTAP_LEVEL": level}
    with running(tap, host, "threads=6000", "wait", env=env) as process:
        await_host(process)
        maps = Path(f"/proc/{process.pid}/maps").read_text().split()
        (live,) = {Path(word).parent for word in maps if "/ring." in word}
        assert live.parent == Path("/dev/shm")
        assert live.stat().st_mode & 0o077 == 0
    recover(tap, disk)
    check_trace(tap.trace(disk), read_ledger(tap.folder))
    assert not live.exists()


def test_a_file_size_limit_drops_rows_and_keeps_totals(tap, host):
    steps = [f"file_limit={512 * KIB}", "threads=100000"]
    check_host(tap, tap.preloaded(host, *steps, env={"ACCELTAP_CSV": "off"}), "size limit")
    check_some_dropped(tap)


def test_a_file_size_limit_below_a_ring_s_size_keeps_totals(tap, host):
    steps = [f"file_limit={64 * KIB}", "calls=100000"]
    check_host(tap, tap.preloaded(host, *steps, env={"ACCELTAP_CSV": "off"}), "size limit")
    check_some_dropped(tap)


def test_a_file_size_limit_that_only_the_calls_file_exceeds_skips_that(tap, host):
    check_host(tap, tap.preloaded(host, f"file_limit={MIB}", "calls=30000"), "calls.csv")
    check_files(tap.trace(), False)
    check_totals(tap.trace().totals, read_ledger(tap.folder))


def test_a_file_size_limit_of_zero_sends_the_host_no_signal(tap, host):
    check_host(tap, tap.preloaded(host, "file_limit=0", "calls=9000"), "size limit")


def test_totals_that_a_file_size_limit_kept_out_can_be_recovered(tap, host):
    result = tap.preloaded(host, "calls=6000", "file_limit=0", "calls=9000")
    check_host(tap, result, "size limit", "totals.csv")
    recover(tap)
    check_some_dropped(tap)


@pytest.mark.parametrize("before", [[], ["calls=6000"]], ids=["at_first", "midway"])
def test_rows_resume_once_a_descriptor_is_free_again(tap, host, before):
    steps = [*before, "hoard", "calls=20000", "release", "calls=20000"]
    check_host(tap, tap.preloaded(host, *steps), "too many open files")
    check_some_dropped(tap)
    assert tap.trace().calls[-1]["bytes"] == str(read_ledger(tap.folder)[0][1] * 256)


@native
def test_no_free_descriptor_at_exit_loses_nothing(tap, host):
    check_host(tap, tap.preloaded(host, "calls=6000", "hoard"))
    check_trace(tap.trace(), read_ledger(tap.folder))
    check_files(tap.trace(), True)


@native
def test_no_free_descriptor_from_start_to_end_keeps_totals(tap, host):
    check_host(tap, tap.preloaded(host, "hoard", "calls=20000"), "too many open files")
    check_some_dropped(tap)


@pytest.mark.parametrize("level", LEVELS)
def test_a_deleted_output_folder_costs_only_rows(tap, host, level):
    env = {"ACCELTAP_OUTPUT": "out", "ACCELTAP_LEVEL": level}
    with running(tap, host, "calls=10000", "wait", "threads=6000", env=env) as process:
        await_host(process)
        shutil.rmtree(tap.folder / "out")
        check_host(tap, resume_host(process), "removed")
    if level == "calls":
        check_some_dropped(tap)
    else:
        check_trace(tap.trace(), read_ledger(tap.folder))


def test_an_output_folder_that_cannot_be_made_costs_the_host_one_warning(tap, host):
    (tap.folder / "file").touch()
    result = tap.preloaded(host, "threads=6000", env={"ACCELTAP_OUTPUT": "file/out"})
    check_host(tap, result, "not a directory")


@pytest.fixture
def victim(tap):
    """A folder with one file, neither of which may change."""
    folder = tap.folder / "victim"
    folder.mkdir()
    (folder / "file").write_text("precious")
    yield folder
    assert os.listdir(folder) == ["file"]
    assert (folder / "file").read_bytes() == b"precious"


@pytest.mark.parametrize("plant", ["link", "dangling link", "folder"])
def test_whatever_has_taken_the_trace_s_name_is_left_alone(tap, host, victim, plant):
    with running(tap, host, "wait", "calls=100") as process:
        await_host(process)
        taken = tap.folder / f"acceltap-{host.name}-{process.pid}"
        if plant == "folder":
            taken.mkdir()
        else:
            taken.symlink_to(victim if plant == "link" else victim / "new")
        check_host(tap, resume_host(process))
    assert tap.trace().path != taken
    check_trace(tap.trace(), read_ledger(tap.folder))


@pytest.mark.parametrize("ending", [[], ["kill"]], ids=["exit", "recover"])
def test_links_in_the_place_of_result_files_are_not_followed(tap, host, victim, ending):
    with running(tap, host, "calls=100", "wait", *ending) as process:
        await_host(process)
        for name in ["calls.csv", "totals.csv", "profile.json"]:
            (tap.trace().path / name).symlink_to(victim / "file")
            (tap.trace().path / f".{name}.partial").symlink_to(victim / "file")
        resume_host(process)
    recover(tap)
    check_trace(tap.trace(), read_ledger(tap.folder))


@pytest.mark.parametrize("plant", ["symbolic link", "hard link", "folder"])
def test_a_link_swapped_in_midway_is_not_followed(tap, host, victim, plant):
    with running(tap, host, "calls=100", "wait", "calls=20000") as process:
        await_host(process)
        path = tap.trace().path
        if plant == "folder":
            path.rename(tap.folder / "moved")
            path.symlink_to(victim)
        else:
            (path / "trace.msgpack").unlink()
            link = os.link if plant == "hard link" else os.symlink
            link(victim / "file", path / "trace.msgpack")
        result = resume_host(process)
    check_host(tap, result, *([] if plant == "folder" else ["cannot add"]))
    (totals,) = tap.folder.glob("*/totals.csv")
    assert Trace(totals.parent).counts[FUNCTION] == 20100


@native
def test_a_set_group_id_host_takes_no_options_from_its_caller(tap, toolchain):
    # The loader ignores LD_PRELOAD for such a program, so it has to be linked with the library.
    linked = toolchain.host("ledger_steps.c", "-Wl,--no-as-needed", tap.library)
    host = Path(shutil.copy(linked, tap.folder))
    groups = [65534] if os.geteuid() == 0 else set(os.getgroups()) - {os.getgid()}
    with contextlib.suppress(OSError):
        os.chown(host, -1, min(groups, default=-1))
        host.chmod(0o2755)
    env = {"ACCELTAP_OUTPUT": "chosen", "ACCELTAP_LEVEL": "totals"}
    result = tap.bare(host, "security", "calls=10", env=env)
    if result.stdout.startswith("secure 0"):
        pytest.skip("cannot make a set-group-id program here")
    assert result.stdout == "secure 1\n10 calls\n"
    assert not (tap.folder / "chosen").exists()
    assert tap.trace().profile["level"] == "calls"
