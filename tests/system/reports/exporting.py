"""Exports timelines in both formats. With --full, Perfetto's own engine also loads each result."""

import re

import pytest

from perfetto_engine import assert_engine_sees
from timelines import READERS

FAILED, NO_STATUS, UNFINISHED, ABANDONED, ALLOCATES, FREES = 1, 2, 4, 8, 32, 64
FUNCTIONS = {"launch": "launch", "copy": "memcpy", "wait": "sync", "get": "memory", "put": "memory"}
MEMORY = "opencl 0 memory allocated bytes"
HERE = {"device": 0, "stream": 1}

either_format = pytest.mark.parametrize("form", READERS)
in_engine = [
    pytest.param((form, True), marks=pytest.mark.full, id=f"{form}-v47") for form in READERS
]


@pytest.fixture(
    name="export", params=[*(pytest.param((form, False), id=form) for form in READERS), *in_engine]
)
def export_fixture(request, tap):
    """Exports a made-up trace, or else those that are there. `says` matches standard error."""
    form, is_in_engine = request.param

    def run(*flags, of=None, wall_ns=1000, says=""):
        if of:
            of.write(tap.folder / "trace", wall_ns)
        result = tap.acceltap("export", ".", "--format", form, "-o", "timeline", *flags)
        assert result.returncode == 0 and re.fullmatch(says, result.stderr, re.S), result.stderr
        timeline = READERS[form]((tap.folder / "timeline").read_bytes())
        if is_in_engine:
            assert_engine_sees(tap.folder / "timeline", timeline)
        return timeline

    return run


def write_samples(folder, *lines):
    header = "time_ns,device,die,metric,value,api"
    (folder / "samples.csv").write_text("\n".join([header, *lines, ""]))
