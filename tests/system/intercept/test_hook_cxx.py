"""Hooked C++ functions are listed demangled, and can still be named by their symbols."""

import pytest

from made_up import MadeUp

SYMBOL = "_ZN7algebra5solveEi"
NAMES = [SYMBOL, "_ZN7algebra5solveE[i]", "algebra::solve(int)", "solve(int)", "*solve(i*"]
COUNTS = {
    "algebra::solve(int)": 3,
    "algebra::solve(double*)": 1,
    "algebra::Solver::Solver()": 1,
    "algebra::Solver::Solver() (base)": 1,
    "algebra::Solver::~Solver()": 1,
    "algebra::Solver::~Solver() (base)": 1,
}


@pytest.fixture
def record(tap, toolchain):
    host = toolchain.compile("hook_cxx.cpp", "-DPROGRAM", toolchain.library("hook_cxx.cpp"))

    def run(**options):
        env = {f"ACCELTAP_{name.upper()}": value for name, value in options.items()}
        env |= {"ACCELTAP_HOOK": "libhook_cxx:_Z*", "ACCELTAP_OUTPUT": "out"}
        tap.unchanged(host, env=env)
        return tap.trace()

    return run


def test_each_symbol_has_a_name_of_its_own(tap, record):
    assert record().counts == COUNTS
    lines = tap.acceltap("report", "--by", "function", "out").stdout.splitlines()[1:]
    shown = {line.split("  ")[1] for line in lines}
    assert shown >= {"solve(int)", "solve(double*)", "Solver::~Solver (base)"}


@pytest.mark.parametrize("name", NAMES)
def test_a_filter_takes_either_name(record, name):
    assert record(include=name).counts == {"algebra::solve(int)": 3}


def test_a_budget_takes_either_name(tap, record):
    record()
    for name, calls in [*((name, 3) for name in NAMES), ("algebra::solve", 4)]:
        assert tap.acceltap("check", "out", "--max", f"{name}.calls={calls}").returncode == 0
        assert tap.acceltap("check", "out", "--max", f"{name}.calls={calls - 1}").returncode == 1


@pytest.mark.parametrize("name", [SYMBOL, "solve(int)"])
def test_a_step_is_marked_by_either_name(tap, record, name):
    assert record(step_mark=name).profile["steps"] == 3
    rows = tap.acceltap("report", "--step-mark", name, "--format", "csv", "out").stdout
    assert len(rows.splitlines()) == 1 + 3


def test_a_trace_that_has_only_symbols_can_be_compared(tap, record):
    record(include=SYMBOL)
    old = MadeUp({SYMBOL: ("libhook_cxx", "other")}, device_time=False)
    old.call(SYMBOL, 0, 100)
    old.write(tap.folder / "old", 1000)
    rows = tap.acceltap("diff", "--format", "csv", "old", "out").stdout
    assert "function,algebra::solve(int),calls,1,3," in rows and SYMBOL not in rows
