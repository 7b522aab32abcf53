"""The README and the manual: their commands work as they are written, and their links lead on."""

import os
import re
import shutil

import pytest

from harness import ROOT, Tap

pytestmark = pytest.mark.native

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAMS = "program app service train solver solver-old solver-new python3 mpirun torchrun".split()
FOLDERS = ["out", "run", "FOLDER", "old/1", "old/2", "new/1", "new/2"]
# A synopsis, a name in a sentence, or a path of someone's machine.
NO_COMMAND = (
    r"\[\w|\[-|\.\.\.|PATH|/var/|-run-\d|^acceltap (check|diff|recover|run( --\S+)?|start|stop)$"
)


def commands_in(page):
    """Each as far as its line, its backticks, a comment, a pipe or an ampersand."""
    # The product quotes the commands that it advises.
    verbs = "run|report|export|recover|monitor|diff|check|start|stop"
    found = re.findall(rf"(?<!')acceltap (?:{verbs})\b[^`#|&\n]*", page.read_text())
    return [
        text for text in dict.fromkeys(map(str.strip, found)) if not re.search(NO_COMMAND, text)
    ]


@pytest.fixture(scope="module")
def stage(request, toolchain, tmp_path_factory):
    """A folder with the programs and the finished runs that the pages speak of."""
    tap = Tap(request.config.getoption("build"), "", tmp_path_factory.mktemp("stage"))
    for name in PROGRAMS:
        (tap.folder / name).symlink_to(toolchain.host("manual_subject.c"))
    for name in FOLDERS:
        tap.acceltap("run", "--device-time", "--level", "stacks", "-o", name, "./program")
    return tap.folder


@pytest.mark.parametrize("page", filter(commands_in, PAGES), ids=lambda page: page.stem)
def test_the_commands_run(tap, stage, page):
    shutil.copytree(stage, tap.folder, symlinks=True, dirs_exist_ok=True)
    env = {"PATH": f"{tap.command.parent}:{tap.folder}:{os.environ['PATH']}", "i": "9"}
    # New runs go last, since they would hide the stage's, which have everything recorded.
    for command in sorted(commands_in(page), key=lambda text: text.startswith("acceltap run")):
        result = tap.bare("sh", "-c", command, env=env, errors="replace")
        verb = command.split()[1]
        if verb in ("start", "stop"):
            assert "none of its processes is running" in result.stderr, command
        else:
            allowed = (0, 1) if verb in ("check", "diff") else (0,)
            assert result.returncode in allowed, f"{command}: {result.stderr}"


def test_the_commands_are_found():
    assert "acceltap report --by caller" in commands_in(ROOT / "README.md")
    assert "acceltap export --format folded run" in commands_in(ROOT / "docs/stacks.md")


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_linked():
    reached = {PAGES[0]}
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page}: {path}"
            assert not anchor or anchor in anchors_in(target), f"{page}: {path}#{anchor}"
            reached.add(target)
    assert set(PAGES) <= reached
