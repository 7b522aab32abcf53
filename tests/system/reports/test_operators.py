"""`--by operator`, from frames that are named as PyTorch's and from the header."""

from rule_subjects import MS, US, Program, view_rows
from stacks import record


def view(tap, *columns):
    rows = view_rows(tap, "operator")
    return {row["name"]: tuple(row[column] for column in columns) for row in rows}


def test_an_operator_has_the_calls_of_those_inside_it(tap, toolchain):
    record(tap, toolchain.host("operators_like_torch.cpp", "-O0"))
    assert view(tap, "calls") == {"aten::linear": (1,), "aten::mm": (3,), "MmBackward0": (2,)}


def test_named_operators_have_the_work_that_was_launched_in_them(tap):
    program = Program(timed=True)
    for _ in range(3):
        program.trace.annotate("operator", program.now, program.now + 8 * US, "conv")
        for device_ns in (MS, 2 * MS, 50 * MS):
            program.launch(device_ns)
        program.wait()
    program.write(tap)
    assert view(tap, "calls", "host_ns", "device_ns", "runs") == {"conv": (6, 24 * US, 9 * MS, 3)}


def test_a_trace_that_cannot_have_operators_gets_the_way_out(tap):
    program = Program()
    program.launch(MS)
    result = tap.acceltap("report", program.write(tap), "--by", "operator")
    assert result.returncode == 2 and "--level stacks" in result.stderr
