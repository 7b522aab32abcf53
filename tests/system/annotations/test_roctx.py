"""ROCTx's calls become ranges, and still reach the library. Both libraries are mocks."""

import pytest

from annotating import columns, lies_within, names, ranges, roctx


@pytest.mark.parametrize("is_legacy", [False, True])
@pytest.mark.parametrize("is_linked", [False, True])
def test_ranges_and_marks(tap, toolchain, is_legacy, is_linked):
    library = roctx(toolchain, "-DLOUD", is_legacy=is_legacy)
    if is_linked:
        result = tap.unchanged(toolchain.host("roctx_calls.c", library))
    else:
        result = tap.unchanged(toolchain.host("roctx_calls.c", "-DOPENS"), library)
    assert "roctxRangePushA inner\n1\n" in result.stdout
    assert ("roctxProfilerPause 0\n7\n" in result.stdout) != is_legacy
    trace = tap.trace()
    assert columns(trace, "name", "kind", "depth", "unclosed") == [
        ("early", "mark", "0", "0"),
        ("first", "async", "0", "0"),
        ("second", "async", "0", "0"),
        ("outer", "range", "0", "0"),
        ("inner", "range", "1", "0"),
        ("late", "mark", "0", "0"),
    ]
    _, first, second, outer, inner, _ = ranges(trace)
    (finish,) = (call for call in trace.calls if call["function"] == "clFinish")
    assert lies_within(finish, inner) and lies_within(outer, second)
    assert int(outer["start_ns"]) < int(first["end_ns"]) < int(inner["start_ns"])
    assert {row["api"] for row in trace.totals.values()} == {"opencl"}
    assert (trace.profile["calls"], trace.profile["unseen"]) == (len(trace.calls), [])


@pytest.mark.parametrize("option", [{}, {"ACCELTAP_INCLUDE": "cl*"}, {"ACCELTAP_LEVEL": "stacks"}])
def test_resume_and_pause_switch_a_paused_run(tap, toolchain, option):
    program = toolchain.host("roctx_calls.c", roctx(toolchain))
    tap.unchanged(program, env={"ACCELTAP_START": "paused", **option})
    trace = tap.trace()
    assert (names(trace), trace.counts) == (["first", "second", "outer", "inner"], {"clFinish": 1})


def test_probes_find_no_roctx_where_there_is_none(tap, toolchain):
    assert tap.unchanged(toolchain.host("roctx_calls.c", "-DOPENS")).stdout == "no ROCTx: 0\n"
