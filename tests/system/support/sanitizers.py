"""Fails the test in which any sanitized process made a report, whatever the test itself checks."""

import os

import pytest

# The command leaves its memory to the end of the process, and handles a failed allocation.
OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "atexit_sleep_ms=0:allocator_may_return_null=1",
}


@pytest.fixture(scope="session", autouse=True)
def sanitizer_logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitizers")
    for name, options in OPTIONS.items():
        os.environ[name] = f'{options}:{os.environ.get(name, "")}:log_path="{folder}/report"'
    return folder


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_logs):
    yield
    reports = []
    for log in sorted(sanitizer_logs.iterdir()):
        reports.append(log.read_text(errors="replace"))
        log.unlink()
    if reports:
        pytest.fail("\n".join(reports), pytrace=False)
