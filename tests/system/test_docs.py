"""The commands that the manual offers in place of other profilers' work as they are written."""

import re
import shlex

import pytest

from harness import ROOT

pytestmark = pytest.mark.native


def test_the_commands_for_users_of_other_profilers_run(tap, toolchain):
    page = (ROOT / "docs/other-profilers.md").read_text()
    commands = re.findall(r"`acceltap ([^`]+)`", page)
    assert len(commands) > 15
    (tap.folder / "program").symlink_to(toolchain.host("steady_work.c"))
    # Commands that read `out` need the first run into it, so later runs into it go last.
    for command in sorted(commands, key=lambda text: "-o out" in text and text != commands[0]):
        result = tap.acceltap(*shlex.split(command))
        assert result.returncode == 0, f"{command}: {result.stderr}"
