"""What is installed or packaged works away from the build, and the parts keep to their bounds."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT
from sdk import installed

pytestmark = [pytest.mark.native, pytest.mark.unsanitized]

MAY_INCLUDE = {
    "buffer": "buffer/.*",
    "hooks": "(buffer|hooks)/.*",
    "dump": "(buffer|dump)/.*",
    "preload": "(buffer|hooks|dump|preload)/.*",
    "tools": "(buffer|dump|tools)/.*|preload/(options|python)/.*",
}
# A subfolder may use those before it.
SUBFOLDERS = {
    "dump": "base format write read results",
    "preload": "options python base loader session stacks intercept annotate call",
    "tools": "base input cli symbols sample ranks stream replay findings views summary compare "
    "export html monitor run commands demo",
}
OWN_EXPORTS = set("dlsym dlvsym dlclose getenv _exit _Exit __cxa_finalize __gmon_start__".split())


def output_of(*words, **options):
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


def check_product(tap, toolchain, prefix):
    result = tap.bare(prefix / "bin/acceltap", "run", "-o", "out", toolchain.host("steady_work.c"))
    assert result.returncode == 0 and "clEnqueueNDRangeKernel" in result.stderr
    assert (prefix / "include/acceltap.h").exists()
    shutil.rmtree(tap.folder / "out")


@pytest.fixture
def prefix(tap):
    output_of("cmake", "--install", tap.command.parents[1], "--prefix", tap.folder / "first")
    return (tap.folder / "first").rename(tap.folder / "moved here")


def test_an_installation_can_be_moved(tap, toolchain, prefix):
    check_product(tap, toolchain, prefix)


def test_pkg_config_finds_the_header(prefix):
    program = installed("/usr/bin/pkg-config", "pkg-config")
    env = {"PKG_CONFIG_PATH": str(prefix / "share/pkgconfig")}
    folder = output_of(program, "--cflags", "acceltap", env=env).strip()[2:].replace("\\ ", " ")
    assert (Path(folder) / "acceltap.h").exists()


def test_every_command_flag_and_variable_is_in_a_man_page(tap, prefix):
    def page(name):
        return (prefix / f"share/man/man1/{name}.1").read_text().replace("\\-", "-")

    for command in re.findall(r"^  (\w+) ", tap.acceltap("--help").stdout, re.M):
        flags = re.findall(r"^  (?:-\w, |    )(--[\w-]+)", tap.acceltap(command, "-h").stdout, re.M)
        assert [flag for flag in flags if flag not in page(f"acceltap-{command}")] == ["--help"]
    complaint = tap.acceltap("run", "true", env={"ACCELTAP_X": 1}).stderr
    variables = re.findall(r"ACCELTAP_\w\w+", complaint)
    assert len(variables) > 10 and all(name in page("acceltap") for name in variables)


@pytest.mark.full
def test_the_packages_hold_the_product(tap, toolchain):
    installed("/usr/bin/dpkg-shlibdeps", "dpkg-dev")
    output_of("cpack", "-B", tap.folder, cwd=tap.command.parents[1])
    output_of("tar", "xf", *tap.folder.glob("*.tar.gz"), cwd=tap.folder)
    check_product(tap, toolchain, *tap.folder.glob("acceltap-*-Linux"))
    (package,) = tap.folder.glob("*.deb")
    output_of("dpkg", "-x", package, tap.folder / "root")
    check_product(tap, toolchain, tap.folder / "root/usr")
    assert "libdw" in output_of("dpkg", "-f", package, "Depends")


def test_includes_follow_the_order_of_the_folders():
    for folder, allowed in MAY_INCLUDE.items():
        for path in (ROOT / folder).rglob("*.[chS]"):
            for header in re.findall(r'^#include "(.*/.*)"', path.read_text(), re.M):
                assert re.fullmatch(allowed, header), f"{path} includes {header}"


@pytest.mark.parametrize("folder", SUBFOLDERS)
def test_subfolders_form_no_cycle(folder):
    order = SUBFOLDERS[folder].split()
    for path in (ROOT / folder).glob("*/*.[chS]"):
        for used in re.findall(rf'^#include "{folder}/(\w+)/', path.read_text(), re.M):
            assert order.index(used) <= order.index(path.parent.name), f"{path} uses {used}/"


def test_the_library_needs_only_libc_and_exports_only_what_it_stands_in_for(tap):
    needed = re.findall(r"NEEDED.*\[(\w+)", output_of("readelf", "-d", tap.library))
    assert "libc" in needed and set(needed) <= {"libc", "libdl", "libpthread", "ld"}
    listing = output_of("nm", "-D", "--defined-only", tap.library)
    rest = set(re.findall(r" [^A] (\w+)", listing)) - OWN_EXPORTS
    header = (ROOT / "preload/acceltap.h").read_text()
    assert [name for name in rest if name not in header and "InjectionNvtx" not in name] == []
