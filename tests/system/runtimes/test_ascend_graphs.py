"""The contents of Ascend's captured models count at each execution, on a mock."""

import pytest

from harness import MOCKS
from puppet import OUT, puppet
from replayed import copied, kernels

MAIN, SIDE, EVENT = 0x100, 0x200, 0x300


@pytest.fixture
def running(tap, toolchain):
    acl = toolchain.library(MOCKS / "recorders.c", "-DASCEND", name="libascendcl.so")
    operators = toolchain.library(MOCKS / "recorders.c", "-DOPERATORS", acl, name="libopapi.so")
    return lambda **options: puppet(tap, toolchain, acl, operators, **options)


@pytest.mark.parametrize("start", [{}, {"START": "paused"}])
def test_an_operator_counts_once_for_each_execution_whatever_it_calls(tap, running, start):
    with running(**start) as host:
        host.aclmdlRICaptureBegin(MAIN)
        host.aclnnAdd(0, 0, 0, MAIN)
        host.aclrtRecordEvent(EVENT, MAIN)
        host.aclrtStreamWaitEvent(SIDE, EVENT)
        host.aclnnMul(0, 0, 0, SIDE)
        host.aclrtMemcpyAsync(8, 64, 16, 50, 1, SIDE)
        host.aclrtLaunchKernel(8, 1, 0, 0, MAIN)
        host.HcclAllReduce(8, 16, 4, 0, 0, 0, MAIN)
        model = host.aclmdlRICaptureEnd(MAIN, OUT)
        if start:
            host.switch("start")
        host.aclmdlRIExecuteAsync(model, MAIN)
        host.aclmdlRIExecute(model, 1000)
        host.aclmdlRIDestroy(model)
        host.aclmdlRIExecuteAsync(model, MAIN)
    assert kernels(tap) == {
        "aclnnAdd": 2,
        "aclnnMul": 2,
        "aclrtLaunchKernel (replayed)": 2,
        "HcclAllReduce (replayed)": 2,
        "aclmdlRIExecuteAsync": 1,
    }
    assert copied(tap) == {"h2d": 100}


@pytest.mark.parametrize("changed", [["aclnnMul"], ["aclnnAdd", "aclnnAdd"], []])
def test_an_update_that_brings_other_work_makes_the_model_unknown(tap, running, changed):
    with running() as host:
        host.aclmdlRICaptureBegin(MAIN)
        host.aclnnMul(0, 0, 0, MAIN)
        host.aclmdlRICaptureTaskGrpBegin(MAIN)
        host.aclnnAdd(0, 0, 0, MAIN)
        group = host.aclmdlRICaptureTaskGrpEnd(MAIN, OUT)
        host.aclnnMul(0, 0, 0, MAIN)
        model = host.aclmdlRICaptureEnd(MAIN, OUT)
        for operators in ["aclnnAdd"], changed:
            host.aclmdlRICaptureTaskUpdateBegin(SIDE, group)
            for name in operators:
                getattr(host, name)(0, 0, 0, SIDE)
            host.aclmdlRICaptureTaskUpdateEnd(SIDE)
            host.aclmdlRIExecuteAsync(model, MAIN)
    assert kernels(tap) == {"aclnnAdd": 1, "aclnnMul": 2, "graph#1": 1}
    assert "is not known" in tap.acceltap("report", ".", "--by", "kernel").stdout


def test_the_branches_of_a_condition_are_not_guessed(tap, running):
    with running() as host:
        host.aclmdlRICaptureBegin(MAIN)
        host.aclnnMul(0, 0, 0, MAIN)
        host.aclmdlRIAddCondTask()
        host.aclmdlRIExecuteAsync(host.aclmdlRICaptureEnd(MAIN, OUT), MAIN)
    assert kernels(tap) == {"graph#1": 1}
