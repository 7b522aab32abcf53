"""Other preloads, sanitizers and debugging tools work beside us."""

import re
import subprocess
from pathlib import Path

import pytest

from test_host_state import need, with_address_sanitizer

native = pytest.mark.native
either_order = pytest.mark.parametrize("order", ["{other}:{ours}", "{ours}:{other}"])

LIFE = {"clFlush": 1, "clGetPlatformInfo": 1, "clFinish": 1}
LIFE_OUTPUT = "early -36\ncopy 1\nlate -36\n"


@pytest.fixture
def host(toolchain):
    """Its library calls before any preload's constructor, and after any preload's destructor."""
    library = toolchain.library("plugin_caller.c", "-DCALL_EARLY_AND_LATE", toolchain.mock())
    return toolchain.compile("module_main.c", library)


def assert_lived(tap, result):
    assert (result.returncode, result.stdout, result.stderr) == (0, LIFE_OUTPUT, "")
    trace = tap.trace()
    assert (trace.counts, trace.profile["unseen"]) == (LIFE, [])
    assert len(trace.calls) == len(LIFE)


def imports(library):
    listing = subprocess.check_output(["nm", "-Du", library], text=True)
    return set(re.findall(r" U (\w+)", listing))


@either_order
@pytest.mark.parametrize("level", ["calls", "stacks"])
def test_a_preload_that_works_only_between_its_constructor_and_destructor(
    tap, toolchain, host, order, level
):
    # The loader and libc allocate at any time, and the preload and the host need the others.
    spared = re.compile(r"_|dl|d?printf$|(m|c|re)alloc$|free$|environ$|std|program_invocation")
    names = imports(tap.library) | {"fstat", "open", "write", "clock_gettime"}
    if level == "stacks":
        names.discard("memset")  # before glibc 2.34, the loader calls it to open libunwind
    wrapped = " ".join(f"X({name})" for name in sorted(names) if not spared.match(name))
    header = toolchain.folder / f"wrapped_{level}.h"
    header.write_text(f"#define NAMES {wrapped}")
    other = toolchain.library("fragile_preload.c", "-fno-builtin", f"-include{header}")
    assert tap.bare(host, env={"LD_PRELOAD": other}).stdout == LIFE_OUTPUT
    env = {"LD_PRELOAD": order.format(other=other, ours=tap.library), "ACCELTAP_LEVEL": level}
    assert_lived(tap, tap.preloaded(host, env=env))


@native
@either_order
def test_libfaketime(tap, host, order):
    other = next(Path("/usr").glob("lib*/**/faketime/libfaketime.so.1"), None)
    if not other:
        pytest.skip("libfaketime is not installed")
    env = {"LD_PRELOAD": order.format(other=other, ours=tap.library), "FAKETIME": "-10y"}
    assert_lived(tap, tap.preloaded(host, env=env))


@native
@pytest.mark.parametrize(
    "tool",
    [
        "faketime 2001-02-03",
        "fakeroot",
        "stdbuf -o0",
        "strace -f -o /dev/null",
        pytest.param("valgrind -q --error-exitcode=9", marks=pytest.mark.full),
    ],
)
def test_a_host_under_a_tool(tap, host, tool):
    program, *flags = tool.split()
    if tap.bare(need(program), *flags, host).returncode:
        pytest.skip(f"{program} does not work here")
    assert_lived(tap, tap.preloaded(program, *flags, host))


@native
@pytest.mark.full
def test_valgrind_reports_the_host_s_errors_and_none_of_ours(tap, toolchain):
    words = [need("valgrind"), "-q", "--error-exitcode=9", toolchain.host("unwritten_stack.c")]
    env = {"ACCELTAP_LEVEL": "stacks"}
    assert tap.unchanged(*words, env=env).returncode == 0
    assert tap.trace().counts == {"clFlush": 1}
    assert tap.preloaded(*words, "read", env=env).returncode == 9


@native
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_host_with_its_own_options_for_address_sanitizer(tap, toolchain, compiler):
    host = with_address_sanitizer(tap, toolchain, compiler, "sanitizer_options.c")
    assert tap.unchanged(host, env={"ACCELTAP_OUTPUT": "bare"}).returncode == 0
    assert tap.acceltap("run", "-o", "run", host).returncode == 0
    assert tap.trace("bare").counts == tap.trace("run").counts == {"clFlush": 1}
    overrun = tap.preloaded(host, "overrun")
    assert overrun.returncode == 42 and "heap-buffer-overflow" in overrun.stderr
