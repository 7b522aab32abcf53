"""Builds the mock CUDA driver, with one function for each that the toolkit's headers declare."""

import functools
import re
import shutil
import sys
from collections import namedtuple

import sdk
from harness import MOCKS, ROOT

sys.path.insert(0, str(ROOT / "hooks"))
from derive import prototypes  # noqa: E402

TABLE = ROOT / "hooks/cuda_driver/functions.def"
HEADER = '#include "tests/mocks/cuda_driver.h"\n'

Form = namedtuple("Form", "symbol name since is_per_thread parameters")


def include():
    return f"-I{sdk.cuda_toolkit() / 'include'}"


@functools.cache
def forms():
    """The table's rows, oldest first, apart from those for graphics interoperation."""
    if not shutil.which("clang"):
        sdk.skip_unless_strict("clang is needed to read the CUDA headers")
    declared = prototypes(HEADER, [include(), f"-I{ROOT}"])
    row = r'^FUNCTION\((\w+),.*?(?:label = "(\w+)", )?\.since = (\d+)(, \.is_per_thread)?'
    found = [
        Form(symbol, label or symbol, int(since), bool(flavour), declared[symbol].parameters)
        for symbol, label, since, flavour in re.findall(row, TABLE.read_text(), re.M)
        if symbol in declared
    ]
    return sorted(found, key=lambda form: form.since)


def definition(form):
    parameters = [f"{each.type} {each.name}" for each in form.parameters] or ["void"]
    arguments = "".join(f"{{&{each.name}, sizeof({each.name})}}, " for each in form.parameters)
    call = f'mock_call("{form.symbol}", (struct mock_argument[]){{{arguments}{{0}}}})'
    return f"CUresult {form.symbol}({', '.join(parameters)}) {{ return {call}; }}\n"


def generated(toolchain, name, text):
    path = toolchain.folder / name
    path.write_text(HEADER + text)
    return path


@functools.cache
def form_list(toolchain):
    """A source file that defines mock_forms."""
    rows = "".join(
        f'{{"{f.symbol}", "{f.name}", {f.since}, {f.is_per_thread:d}, (void (*)(void)){f.symbol}}},'
        for f in forms()
    )
    text = f"const struct mock_form mock_forms[] = {{{rows}{{0}}}};\n"
    return generated(toolchain, "cuda_driver_forms.c", text)


@functools.cache
def mock(toolchain, symbolic=True):
    """libcuda.so.1. Unless it is `symbolic`, its references to itself can be interposed."""
    text = "".join(definition(form) for form in forms())
    sources = [generated(toolchain, "cuda_driver_functions.c", text), form_list(toolchain)]
    flags = ["-O0", "-g0", include(), *sources, *(["-Wl,-Bsymbolic"] if symbolic else [])]
    return toolchain.library(MOCKS / "cuda_driver.c", *flags, name="libcuda.so.1")


def host(toolchain, source, *flags):
    """A program linked against the mock."""
    return toolchain.compile(source, include(), *flags, mock(toolchain))


def rows(trace, *columns):
    """Each call as its function and these columns, with a dash for an empty one."""
    return [" ".join(call[name] or "-" for name in ("function", *columns)) for call in trace.calls]
