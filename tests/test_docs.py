"""The README and the manual, run as a reader would run them."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gbexplain.methods.adaboost.slips import SLIPS as OF_VOTES
from gbexplain.methods.gradient_slips import SLIPS
from gbexplain.problem.options import OPTIONS
from tests.shell import COMMANDS, REPOSITORY, output, write

PAGES = {
    path.name: path for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
}
each_page = pytest.mark.parametrize("name", PAGES)


def text_of(name):
    return PAGES[name].read_text(encoding="utf-8")


def commands(text):
    """Each command of the console blocks, with the output shown for it."""
    for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            yield command, shown


def fits(shown, printed):
    pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.\n|\.\.\.", shown, flags=re.MULTILINE)))
    return re.fullmatch(pattern, printed, re.DOTALL) is not None


def test_stale_output_is_noticed():
    assert fits("...\nb 1...\n", "a\nb 1.5\n")
    assert not fits("...\nb 1\n...\n", "a\nb 2\nc\n")


@pytest.mark.parametrize(
    "name",
    [
        name if name == "README.md" else pytest.param(name, marks=pytest.mark.slow)
        for name in PAGES
        if "```console" in text_of(name)
    ],
)
def test_console_blocks(name):
    if "jq " in text_of(name) and not shutil.which("jq"):
        pytest.skip("jq is not installed.")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in commands(text_of(name)):
        if command.startswith("cat ") and not Path(command[4:]).exists():
            write(command[4:], shown)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PATH": path, "PYTHONIOENCODING": "utf-8"},
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        assert fits(shown or "...", done.stdout), f"{command}\n{done.stdout}"


@pytest.mark.parametrize(
    "line",
    sorted(
        {
            line
            for name in PAGES
            for line in re.findall(r"`gbexplain ([a-z][^`]*)`", text_of(name))
            if "DATA" not in line
        }
    ),
)
def test_commands_in_sentences_and_tables(line, not_served):
    assert output(line) or any(Path().iterdir())


@pytest.mark.parametrize("name", [name for name in PAGES if "```pycon" in text_of(name)])
def test_the_python_sessions(name):
    failed, tried = doctest.testfile(str(PAGES[name]), False, encoding="utf-8")
    assert (failed, tried > 5) == (0, True)


@each_page
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", text_of(name)):
        path = PAGES[name].parent / target
        assert path.exists()
        assert (
            not anchor
            or f"# {anchor.replace('-', ' ')}\n" in path.read_text(encoding="utf-8").lower()
        )


def test_the_manual_has_every_page_option_and_slip():
    assert all(f"docs/{name}" in text_of("README.md") for name in list(PAGES)[1:])
    for option in OPTIONS.values():
        flags = ", ".join(f"`{flag}`" for flag in option.flags)
        assert f"| {flags} | {option.help} |" in text_of("commands.md")
    assert all(f"`{slip.code}`" in text_of("marking.md") for slip in SLIPS + OF_VOTES)
    manual = "".join(map(text_of, PAGES))
    for command in COMMANDS.commands.values():
        for parameter in command.params:
            assert parameter.opts[0] in manual or not parameter.opts[0].startswith("-")
