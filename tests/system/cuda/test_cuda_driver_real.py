"""The table agrees with NVIDIA's own libcuda, which loads without a GPU but cannot initialise."""

import ctypes
import re
import sys

import pytest

import sdk
from cuda_driver import TABLE
from function_tables import assert_covered, assert_reproduced, exports

pytestmark = [pytest.mark.native, pytest.mark.full]

PER_THREAD = 2

CALL_EACH = """
import ctypes, sys
driver = ctypes.CDLL(sys.argv[1])
for symbol in sys.argv[2:]:
    print(getattr(driver, symbol)(*[None] * 20))
driver.cuMemcpyWithAttributesAsync(*map(ctypes.c_size_t, (0x1000, 0x2000, 4321, 0, 0)))
"""


@pytest.fixture
def driver():
    return sdk.conda("cuda-compat-impl=595.45.04") / "cuda-compat/libcuda.so.1"


def test_the_newest_headers_reproduce_the_table():
    packages = ["cuda-cudart-dev_linux-64", "cuda-driver-dev_linux-64", "cuda-profiler-api"]
    toolkit = sdk.conda(*(f"{name}=13.2" for name in packages)) / "targets/x86_64-linux"
    assert_reproduced("cuda_driver", toolkit)


def test_every_export_has_a_row(driver):
    assert_covered("cuda_driver", driver, "cu[A-Z]", 700)


def test_the_resolver_gives_each_form_from_its_release_until_the_next(driver):
    library = ctypes.CDLL(driver)
    row = r'^FUNCTION\((\w+),.*?(?:label = "(\w+)", )?\.since = (\d+)(, \.is_per_thread)?'
    families = {}
    for symbol, label, since, is_per_thread in re.findall(row, TABLE.read_text(), re.M):
        families.setdefault(label or symbol, []).append((bool(is_per_thread), int(since), symbol))
    releases = {since for forms in families.values() for _, since, _ in forms}
    answered = set()
    for name, forms in families.items():
        for release, flags in [(each, flags) for each in releases for flags in (0, PER_THREAD)]:
            found = ctypes.c_void_p()
            words = name.encode(), ctypes.byref(found), release, ctypes.c_uint64(flags), None
            library.cuGetProcAddress_v2(*words)
            if found:
                *_, symbol = max(f for f in forms if f[1] <= release and f[0] <= bool(flags))
                expected = ctypes.cast(getattr(library, symbol), ctypes.c_void_p)
                assert found.value == expected.value, (name, release, flags)
                answered.add(symbol)
    assert len(answered) > 650


def test_work_is_recorded_with_the_status_that_the_program_got(tap, driver):
    # These look for a context before they read their arguments.
    work = r"cu(Memcpy(?!3DPeer)|Memset|Launch|\w+Synchronize)"
    symbols = sorted(name for name, _ in exports(driver, work))
    assert len(symbols) > 100
    result = tap.unchanged(sys.executable, "-c", CALL_EACH, driver, *symbols)
    assert result.returncode == 0
    *calls, copy = [call for call in tap.trace().calls if call["depth"] == "0"]
    names = [re.sub(r"(_v\d)?(_pt..)?$", "", symbol) for symbol in symbols]
    assert [(call["function"], call["status"]) for call in calls] == list(
        zip(names, result.stdout.split())
    )
    assert (copy["category"], copy["bytes"]) == ("memcpy", "4321")
