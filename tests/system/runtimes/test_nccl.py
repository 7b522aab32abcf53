"""With ACCELTAP_HOOK, the collectives of NCCL and RCCL have a category, bytes and a stream."""

import re

import pytest

from function_tables import assert_reproduced, exports
from harness import MOCKS, ROOT
from sdk import cuda_toolkit, installed

pytestmark = pytest.mark.native

HOOK = {"ACCELTAP_HOOK": "lib[nr]ccl*:nccl*"}
FOLDER = ROOT / "hooks/nccl"


@pytest.fixture(scope="module")
def headers():
    return installed(cuda_toolkit() / "include/nccl.h", "NCCL").parent


@pytest.fixture(scope="module")
def real():
    return installed(cuda_toolkit() / "lib64/libnccl.so.2", "NCCL")


def build(toolchain, headers, name="libnccl.so.2"):
    mock = toolchain.library(MOCKS / "nccl.c", f"-I{headers}", name=name)
    driver = toolchain.library(MOCKS / "nccl_streams.c", name="libcuda.so.1")
    hip = toolchain.library(MOCKS / "nccl_streams.c", "-DHIP", name="libamdhip64.so.6")
    return toolchain.compile("nccl_calls.c", f"-I{headers}", mock, driver, hip)


def columns(tap, *names):
    return [" ".join(row[name] or "-" for name in names) for row in tap.trace().calls]


@pytest.mark.parametrize("api, soname", [("libnccl", "libnccl.so.2"), ("librccl", "librccl.so.1")])
def test_collectives_have_bytes(tap, toolchain, headers, api, soname):
    tap.unchanged(build(toolchain, headers, soname), "collectives", env=HOOK)
    assert set(columns(tap, "api", "status")) == {f"{api} 0"}
    assert columns(tap, "function", "category", "bytes", "stream") == [
        "ncclCommInitRank other - -",
        "ncclReduce collective 404 0",
        "ncclAllReduce collective 34359738368 0",
        "ncclReduceScatter collective 412 0",
        "ncclBroadcast collective 416 0",
        "ncclGather collective 420 0",
        "ncclScatter collective 424 0",
        "ncclAllGather collective 428 0",
        "ncclAlltoAll collective 432 0",
        "ncclBcast collective 436 0",
        "ncclSend collective 440 0",
        "ncclRecv collective 444 0",
        "ncclAllToAll collective 448 0",
        "ncclAllReduceWithBias collective 452 0",
        "ncclAllToAllv collective - 0",
    ]


def test_each_type_has_its_size_and_an_unknown_one_has_none(tap, toolchain, headers):
    tap.unchanged(build(toolchain, headers), "types", env=HOOK)
    assert columns(tap, "bytes") == "1 1 1 1 2 2 4 4 4 8 8 8 - -".split()


def test_in_progress_is_no_error_and_a_failure_adds_no_bytes(tap, toolchain, headers):
    tap.unchanged(build(toolchain, headers), "statuses", env=HOOK)
    assert columns(tap, "status") == ["0", "7", "5"]
    total = tap.trace().totals["ncclSend"]
    assert (total["errors"], total["bytes"]) == ("1", "11")


def test_streams_are_those_of_cuda_and_hip(tap, toolchain, headers):
    tap.unchanged(build(toolchain, headers), "streams", env=HOOK)
    rows = columns(tap, "function", "device", "stream")
    assert [row for row in rows if re.match(r"nccl|\w+StreamCreate", row)] == [
        "cuStreamCreate 3 1",
        "hipStreamCreate 5 2",
        "ncclAllReduce 3 1",
        "ncclAllReduce 5 2",
        "ncclAllReduce - 0",
        "ncclAllReduce - 0",
        "ncclAllReduce - -",
        "ncclAllReduce (captured) 3 1",
    ]


def test_only_what_hook_names_is_recorded(tap, toolchain, headers):
    host = build(toolchain, headers)
    tap.unchanged(host, "collectives")
    assert tap.traces() == []
    tap.unchanged(host, "collectives", env={"ACCELTAP_HOOK": "libnccl:ncclSend"})
    assert tap.trace().counts == {"ncclSend": 1}


def test_the_real_library(tap, toolchain, headers, real):
    result = tap.unchanged(toolchain.compile("nccl_real.c", f"-I{headers}", real), env=HOOK)
    assert result.stdout == "no error 1\n4\n"
    rows = columns(tap, "depth", "api", "function", "category", "status", "bytes")
    assert [row[2:] for row in rows if row.startswith("0 libnccl")] == [
        "libnccl ncclGetVersion other 0 -",
        "libnccl ncclGetErrorString other - -",
        "libnccl ncclAllReduce collective 4 2000",
    ]


def test_the_script_reproduces_the_table(headers):
    assert_reproduced("nccl", headers)


def test_every_export_that_the_header_names_has_a_row(headers, real):
    exported = {name for name, _ in exports(real, "nccl")}
    public = exported & set(re.findall(r"\w+", (headers / "nccl.h").read_text()))
    assert len(public) > 30
    assert public <= set(re.findall(r"\((nccl\w+),", (FOLDER / "functions.def").read_text()))
