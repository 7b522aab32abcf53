"""The table of CUDA driver functions agrees with the toolkit, and its rows work by every route."""

import re
from collections import defaultdict

import pytest

import cuda_driver
import sdk
from cuda_driver import TABLE, forms
from function_tables import assert_covered, assert_reproduced


@pytest.mark.native
def test_the_script_reproduces_the_table():
    assert len(forms()) > 600
    assert_reproduced("cuda_driver", sdk.cuda_toolkit())


@pytest.mark.native
def test_every_export_of_the_driver_has_a_row():
    stub = sdk.installed(sdk.cuda_toolkit() / "lib64/stubs/libcuda.so", "the toolkit")
    assert_covered("cuda_driver", stub, "cu[A-Z]", 600)


def test_the_structures_and_the_release_are_the_toolkits(tap, toolchain):
    assert tap.bare(cuda_driver.host(toolchain, "cuda_driver_layouts.c")).returncode == 0


def test_each_symbol_has_the_type_that_the_resolver_gives_for_its_release(toolchain):
    text = "#include <cudaTypedefs.h>\n#include <cudaProfilerTypedefs.h>\n"
    for form in forms():
        typedef = f"PFN_{form.name}_v{form.since}{form.symbol[-5:] * form.is_per_thread}"
        same = f"__builtin_types_compatible_p({typedef}, __typeof__(&{form.symbol}))"
        text += f'_Static_assert({same}, "{form.symbol}");\n'
    source = cuda_driver.generated(toolchain, "cuda_driver_types.c", text)
    assert toolchain.library(source, cuda_driver.include()).exists()


def test_the_forms_of_a_function_have_one_category():
    categories = defaultdict(set)
    for symbol, category in re.findall(r"FUNCTION\((\w+), (?:\w+, ){3}(\w+)", TABLE.read_text()):
        categories[re.sub(r"(_v\d)?(_pt..)?$", "", symbol)].add(category)
    assert {len(found) for found in categories.values()} == {1}


def passed(form, *names):
    """What cuda_driver_every.c gave for the parameter with one of these names, as it was read."""
    for position, parameter in enumerate(form.parameters, 1):
        if parameter.name in names:
            return 0x100 * position + (0 if parameter.type == "unsigned int" else 0x2000000000)
    return None


def expected_bytes(form):
    if match := re.match(r"cuMemsetD(2D)?(\d+)", form.name):
        count = passed(form, "Width") * passed(form, "Height") if match[1] else passed(form, "N")
        return count * int(match[2]) // 8 % 2**64
    if re.fullmatch("cuMem(Create|Map|Unmap|PrefetchAsync)", form.name):
        return passed(form, "size", "count")
    return passed(form, "ByteCount", "bytesize")


@pytest.mark.parametrize("route", ["link", "dlsym", "resolver", "resolver_v2"])
def test_every_form_is_forwarded_and_decoded(tap, toolchain, route):
    host = cuda_driver.host(toolchain, "cuda_driver_every.c", cuda_driver.form_list(toolchain))
    result = tap.unchanged(host, route)
    assert result.returncode == 0
    assert [line.split()[0] for line in result.stdout.splitlines()] == [f.symbol for f in forms()]
    calls = tap.trace().calls
    assert len(calls) == len(forms()) * (2 if route.startswith("resolver") else 1)

    streams = set()
    for form, call in zip(forms(), calls[-len(forms()) :]):
        seen = (call["api"], call["function"], call["status"], call["depth"])
        assert seen == ("cuda_driver", form.name, "999", "0")
        if size := expected_bytes(form):
            assert call["bytes"] == str(size), form.symbol
        if match := re.match(r"cuMemcpy([HDA])to([HDA])", form.name):
            assert call["direction"] == f"{match[1]}2{match[2]}".replace("A", "D").lower()
        types = [parameter.type for parameter in form.parameters]
        if "CUstream" in types:
            streams.add((types.index("CUstream"), call["stream"]))
        elif re.match("cuMem(cpy|set)", form.name):
            assert (call["stream"] != "0") == form.is_per_thread, form.symbol
    # Each position held another handle, so positions and stream numbers pair off.
    assert len(streams) == len({at for at, _ in streams}) == len({n for _, n in streams} - {""})
