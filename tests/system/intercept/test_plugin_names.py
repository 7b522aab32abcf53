"""We change no link: a runtime's name means what it does without us, and calls arrive whole."""

import re

import pytest

from function_tables import exports
from harness import ROOT

NAMES = ["cuInit", "cuMemAlloc", "zeInit", "aclInit", "hipInit", "clFlush"]

every_name = pytest.mark.parametrize("name", NAMES)
either_level = pytest.mark.parametrize("level", ["off", "calls"])


def using(toolchain, function, *flags, name=None):
    return toolchain.library("plugin_names.c", f"-DNAME={function}", *flags, name=name)


@pytest.fixture
def run(tap, toolchain, level):
    def run(*words, **env):
        words = [toolchain.compile("plugin_host.c"), 1, *words, "find", "call"]
        return tap.unchanged(*words, env={"ACCELTAP_LEVEL": level, **env})

    return run


def test_no_runtime_s_name_is_exported(tap):
    tables = "".join(table.read_text() for table in ROOT.glob("hooks/*/functions.def"))
    names = set(re.findall(r"^[A-Z][A-Z_\d]+\((\w+),", tables, re.M))
    exported = {name for name, _ in exports(tap.library)}
    assert names > set(NAMES) and "dlsym" in exported
    assert names & exported == set()


@either_level
@every_name
@pytest.mark.parametrize("way", ["-DPROBES", "-DSTORES"])
def test_a_constructor_finds_a_missing_runtime_absent(toolchain, run, name, way):
    assert run(using(toolchain, name, way)).stdout == "absent\n"


@either_level
@every_name
def test_a_plugin_that_needs_a_missing_runtime_fails(toolchain, run, name):
    plugin = using(toolchain, name, "-Wl,-z,lazy")
    assert run("now", plugin).stdout == f"not loaded: {plugin}: undefined symbol: {name}\n"
    calling = run("lazy", plugin)
    assert calling.returncode == 127 and f"undefined symbol: {name}" in calling.stderr


@either_level
def test_a_plugin_that_was_linked_against_a_stub_does_not_load(toolchain, run):
    stub = using(toolchain, "cuInit", "-DDEFINES", name="libcuda.so.0")
    plugin = using(toolchain, "cuInit", f"-L{stub.parent}", f"-l:{stub.name}")
    assert run(plugin).stdout.startswith(f"not loaded: {stub.name}: ")


@either_level
@every_name
@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_a_library_s_own_function_with_such_a_name_is_left_alone(
    tap, toolchain, run, name, binding
):
    own = using(toolchain, name, "-DDEFINES", name="libown.so")
    assert run(binding, using(toolchain, name, own)).stdout == "sum 36\n"
    assert tap.traces() == []


@either_level
@pytest.mark.parametrize(
    "name, soname, version",
    [
        ("clFlush", "libOpenCL.so.1", "OPENCL_1.0"),
        ("hipInit", "libamdhip64.so.6", "hip_4.2"),
        ("cudaProfilerStop", "libcudart.so.12", "libcudart.so.12"),
    ],
)
def test_a_versioned_probe_finds_a_function_absent_from_an_older_release(
    toolchain, run, name, soname, version
):
    script = toolchain.folder / f"{version}.map"
    script.write_text(f"{version} {{ *; }};")
    newer, older = (
        using(toolchain, function, "-DDEFINES", f"-Wl,--version-script={script}", name=soname)
        for function in (name, "another")
    )
    needs = ["-Wl,--no-as-needed", f"-L{newer.parent}", f"-l:{soname}"]
    plugin = using(toolchain, name, "-DPROBES", *needs)
    assert run(plugin, LD_LIBRARY_PATH=older.parent).stdout == "absent\n"


@pytest.mark.parametrize("integers, doubles", [(50, 0), (64, 0), (32, 32), (64, 12), (70, 0)])
def test_a_hooked_function_gets_all_its_arguments(tap, toolchain, integers, doubles):
    # The list of kinds is itself the first integer. The others are too large for an int.
    kinds = "di" * min(doubles, integers - 1)
    kinds += "i" * (integers - 1 - kinds.count("i")) + "d" * (doubles - kinds.count("d"))
    values = [f"{at}.5" if kind == "d" else str(at << 33) for at, kind in enumerate(kinds, 1)]
    header = tap.folder / "arguments.h"
    header.write_text(f'#define ARGUMENTS "{kinds}", {", ".join(values)}')
    host = toolchain.compile("hook_wide.c", f"-include{header}", toolchain.library("hook_wide.c"))
    result = tap.unchanged(host, env={"ACCELTAP_HOOK": "libhook_wide*:wide_*"})
    assert result.stdout.split() == values * 2
    assert tap.trace().counts == {"wide_print": 2}
