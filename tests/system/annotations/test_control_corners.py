"""Switching where threads, forks, models and late names meet."""

import pytest

from annotating import names
from gpu_runtime import api_named, host
from harness import MOCKS, read_csv
from puppet import puppet, rows
from test_annotation_reports import table


@pytest.fixture
def overtaken(toolchain):
    return toolchain.compile("overtaken.c")


@pytest.fixture
def running(tap, toolchain):
    acl = toolchain.library(MOCKS / "ascend.c", MOCKS / "ascend_models.c", name="libascendcl.so")
    return lambda **options: puppet(tap, toolchain, acl, tap.library, **options)


def steps(tap, *flags):
    return table(tap, "step calls", "report", "--by", "step", *flags)


def test_a_child_has_the_state_of_the_moment_of_the_fork(tap, overtaken):
    assert tap.preloaded(overtaken, "fork", env={"ACCELTAP_START": "paused"}).returncode == 0
    assert [names(trace) for trace in tap.traces()] == [["in the child"]]


def test_a_step_that_is_overtaken_does_not_leave_recording_on(tap, overtaken):
    assert tap.preloaded(overtaken, "steps", env={"ACCELTAP_STEPS": "2,4"}).returncode == 0
    assert names(tap.trace()) == ["in step 4"]


@pytest.mark.parametrize("api", ["cuda13", "rocm5"])
@pytest.mark.parametrize("device_time", ["off", "on"])
def test_a_registered_kernels_first_launch_is_step_1(tap, toolchain, api, device_time):
    program = host(toolchain, api_named(api), "gpu_runtime_common.c")
    options = {"STEP_MARK": "*scale", "STEPS": "1,3", "DEVICE_TIME": device_time}
    tap.preloaded(program, "launches", env={f"ACCELTAP_{k}": v for k, v in options.items()})
    assert rows(tap.trace().calls, "stream", "grid") == ["0 2x3x4", "1 5x6x7", "1 2x3x4"]
    # A step that only ends a window is not one that was recorded.
    assert tap.trace().profile["steps"] == 2


def test_each_run_of_an_operator_is_one_step(tap, running):
    with running(STEP_MARK="Add") as program:
        for _ in range(3):
            program.aclopExecuteV2("Add", 0, 0, 0, 0, 0, 0, 0, 0)
    assert steps(tap) == steps(tap, "--step-mark", "Add") == ["1 1", "2 1", "3 1"]
    assert rows(read_csv(tap.trace().path / "operators.csv"), "step") == ["1", "2", "3"]


def execute(program, model, inside=lambda: None):
    program.call("acceltap_model_execute_begin", model)
    program.call("acceltap_operator_begin", f"of {model}", "type")
    inside()
    program.aclrtSynchronizeDevice()
    program.call("acceltap_operator_end")
    program.call("acceltap_model_end")


def test_a_model_marks_steps_by_its_executions(tap, running):
    with running(STEP_MARK="a") as program:
        program.call("acceltap_model_load_begin", "a")
        program.call("acceltap_model_end")
        for model in "abab":
            execute(program, model)
    assert steps(tap) == steps(tap, "--step-mark", "a") == ["1 2", "2 2"]


def test_models_without_a_subscriber_leave_no_rows(tap, running):
    def subscribe_briefly():
        program.call("acceltap_model_subscribe", "c")
        program.aclrtSynchronizeDevice()
        program.call("acceltap_model_unsubscribe", "c")

    with running(MODELS="a") as program:
        for model in "abab":
            execute(program, model)
        execute(program, "c", subscribe_briefly)
    assert sorted(table(tap, "model count calls", "report", "--by", "model")) == ["a 2 2", "c 1 1"]
    assert rows(read_csv(tap.trace().path / "operators.csv"), "model") == ["a", "a", "c"]


@pytest.mark.parametrize("keep", ["first", "last"])
@pytest.mark.parametrize("size", ["300K", "1M"])
def test_a_bounded_trace_shows_only_whole_steps(tap, toolchain, keep, size):
    env = {"ACCELTAP_MAX_SIZE": size, "ACCELTAP_KEEP": keep, "ACCELTAP_STEP_MARK": "first"}
    tap.preloaded(toolchain.host("obedient.c"), *["work"] * 30_000, env=env)
    assert tap.trace().profile["dropped"] > 0
    assert set(table(tap, "calls", "report", "--by", "step")) == {"7"}
