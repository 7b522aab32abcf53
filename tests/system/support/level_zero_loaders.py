"""The real Level Zero loaders, and what puts a mock driver beneath one."""

import re

import pytest

import sdk
from function_tables import exports
from harness import MOCKS

LOADERS = ["debian", pytest.param("newer", marks=pytest.mark.full)]


def find_headers():
    return sdk.installed("/usr/include/level_zero/ze_ddi.h", "libze-dev").parent


def find_loader(name):
    find_headers()
    if name == "debian":
        return sdk.installed("/usr/lib/x86_64-linux-gnu/libze_loader.so.1", "libze-dev")
    return sdk.conda("level-zero=1.33", "libstdcxx", "libgcc") / "lib/libze_loader.so.1"


def environment(toolchain, loader, mock="level_zero.c"):
    """The driver exports the same getters as the loader, which insists on most of them."""
    source = MOCKS / mock
    defined = re.findall(r"^TABLE\((\w+)", source.read_text(), re.M)
    getters = {name for name, _ in exports(loader, ".*ProcAddrTable$")}
    getters -= {f"zeGet{table}ProcAddrTable" for table in defined}
    aliases = [f"-Wl,--defsym,{name}=mock_empty_table" for name in sorted(getters)]
    driver = toolchain.library(source, *aliases, name="libze_mock.so.1")
    return {"ZE_ENABLE_ALT_DRIVERS": driver, "LD_LIBRARY_PATH": loader.parent}
