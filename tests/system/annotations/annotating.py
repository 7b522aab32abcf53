"""What the tests of the ways to annotate share."""

import sdk
from harness import MOCKS, read_csv


def with_nvtx(toolchain, source, *flags):
    return toolchain.compile(source, "-idirafter", sdk.nvtx_headers(), *flags)


def roctx(toolchain, *flags, is_legacy=False):
    """A mock of either library. The older one has symbol versions, and cannot pause."""
    versions = [f"-Wl,--version-script={MOCKS / 'roctx.map'}"] * is_legacy
    name = "libroctx64.so.4" if is_legacy else "librocprofiler-sdk-roctx.so.1"
    return toolchain.library(MOCKS / "roctx.c", *flags, *versions, name=name)


def ranges(trace):
    return read_csv(trace.path / "ranges.csv")


def columns(trace, *names):
    return [tuple(row[name] for name in names) for row in ranges(trace)]


def names(trace):
    return [row["name"] for row in ranges(trace)]


def lies_within(inner, outer):
    return int(outer["start_ns"]) <= int(inner["start_ns"]) and (
        int(inner["end_ns"]) <= int(outer["end_ns"])
    )
