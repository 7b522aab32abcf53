"""Fixtures for the system tests, which run real processes against a finished build."""

import signal
import sys
from pathlib import Path

import pytest

# Modules are imported by their bare names, whichever folder they are in.
sys.path.append(str(Path(__file__).parents[1] / "gpu"))
sys.path[:0] = sorted({str(module.parent) for module in Path(__file__).parent.glob("*/*.py")})

import sanitizers  # noqa: E402
from harness import Tap, Toolchain  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", required=True, help="the CMake build folder to test")
    parser.addoption("--cc", default="cc", help="the command that compiles C hosts")
    parser.addoption("--cxx", default="c++", help="the command that compiles C++ hosts")
    parser.addoption("--emulator", default="", help="qemu-user, with its options, for that build")
    parser.addoption("--sanitized", action="store_true", help="that build's command is sanitized")
    parser.addoption("--full", action="store_true", help="also run the heavy tests")
    parser.addoption(
        "--default", action="append", default=[], help="NAME=VALUE for tests that do not set it"
    )


def pytest_configure(config):
    # In the background or under nohup these are ignored, which the tested programs would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    config.addinivalue_line("markers", "native: needs this machine's programs or speed, or exec()")
    config.addinivalue_line("markers", "full: heavy, so it runs only with --full")
    config.addinivalue_line("markers", "unsanitized: bounds the command's memory, or installs it")
    if config.getoption("sanitized"):
        config.pluginmanager.register(sanitizers)


def pytest_collection_modifyitems(config, items):
    left_out = set()
    if config.getoption("emulator"):
        left_out.add("native")
    if config.getoption("sanitized"):
        left_out.add("unsanitized")
    if not config.getoption("full"):
        left_out.add("full")
    deselected = [item for item in items if left_out & {m.name for m in item.iter_markers()}]
    config.hook.pytest_deselected(items=deselected)
    items[:] = [item for item in items if item not in deselected]


@pytest.fixture(scope="session")
def toolchain(pytestconfig, tmp_path_factory):
    option = pytestconfig.getoption
    return Toolchain(option("cc"), option("cxx"), tmp_path_factory.mktemp("built"))


@pytest.fixture
def tap(pytestconfig, tmp_path):
    option = pytestconfig.getoption
    defaults = dict(setting.split("=", 1) for setting in option("default"))
    return Tap(option("build"), option("emulator"), tmp_path, defaults, option("sanitized"))
