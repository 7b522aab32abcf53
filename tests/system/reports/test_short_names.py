"""People are shown short names that differ, and programs get the whole ones."""

import csv
import io
import json
import re
import tarfile

import pytest

from harness import ROOT
from made_up import MadeUp
from pages import FUNCTIONS, data_in, write_kernels, write_page


@pytest.fixture
def kernels(tap):
    """A run of those that PyTorch launched on an H200, as CUPTI named them."""
    with tarfile.open(ROOT / "tests/system/traces/h200/distributed.tar.xz") as archive:
        events = json.load(archive.extractfile("cupti.json"))
    names = sorted({event["name"] for event in events if event["cat"] == "kernel"})
    write_kernels(tap.folder / "run", names)
    return names


def first_column(text):
    return [re.split(r"  +", line)[0] for line in text.splitlines()[1:]]


def test_the_view_keeps_each_functor_and_the_files_each_name(tap, kernels):
    shown = first_column(tap.acceltap("report", "--by", "kernel", "run").stdout)
    assert len(set(shown)) == len(kernels) == 21
    assert not [name for name in shown if re.search(r"void|::|\(", name)]
    for functor in ("FillFunctor", "GeluCUDAKernelImpl", "MeanOps", "LerpFunctor", "Sqrt"):
        assert sum(functor in name for name in shown) == 1
    text = tap.acceltap("report", "--by", "kernel", "--format", "csv", "run").stdout
    assert sorted(row["name"] for row in csv.DictReader(io.StringIO(text))) == kernels
    text = tap.acceltap("report", "--by", "kernel", "--format", "json", "run").stdout
    assert sorted(row["name"] for row in json.loads(text)) == kernels


def test_the_summary_tells_apart_kernels_that_begin_alike(tap, kernels):
    write_kernels(tap.folder / "alike", [name for name in kernels if "naryFunctor" in name])
    table = re.search(r"^kernel .*?\n\n", tap.acceltap("report", "alike").stdout, re.M | re.S)[0]
    assert first_column(table.strip()) == [
        "vectorized_ele...<BinaryFunctor<MulFunctor>>",
        "vectorized_ele...<AUnaryFunctor<MulFunctor>>",
        "elementwise_kernel<MulFunctor>",
    ]


def test_the_page_has_both_names(tap, kernels):
    rows = data_in(write_page(tap, "run"))["tables"]["kernel"]["rows"]
    shown = {row[-1]["name"]: row[0] for row in rows}
    assert len(shown) == len(kernels)
    assert shown["vectorized_elementwise_kernel<FillFunctor>"] in kernels


def test_a_kernel_can_be_named_as_it_is_shown(tap, kernels):
    result = tap.acceltap("report", "--step-mark", "reduce_kernel", "--format", "csv", "run")
    assert result.returncode == 0 and len(result.stdout.splitlines()) > 3


def test_a_range_is_never_taken_for_a_function(tap):
    for folder, count in (("before", 1), ("after", 50)):
        made = MadeUp(FUNCTIONS)
        made.annotate("range", 0, count * 10**6, "net::layer(3)")
        for at in range(0, count * 10**6, 10**6):
            made.call("launch", at + 1, at + 9000, (at + 9000, at + 900_000), kernel="net::k(int*)")
        made.write(tap.folder / folder, count * 10**6)
    assert "net::layer(3)" in tap.acceltap("report", "--by", "range", "after").stdout
    text = tap.acceltap("diff", "before", "after").stdout
    assert re.search(r"^range +net::layer\(3\) ", text, re.M)
    assert re.search(r"^kernel +k ", text, re.M)


def test_a_short_name_given_as_a_mark_leads_to_one_that_matches(tap, kernels):
    shown = first_column(tap.acceltap("report", "--by", "kernel", "run").stdout)
    short = next(name for name in shown if "LerpFunctor" in name)
    said = tap.acceltap("report", "--step-mark", short, "run").stderr
    glob = re.search(r"did you mean '(.*)'", said)[1]
    assert "steps    1," in tap.acceltap("report", "--step-mark", glob, "run").stdout
