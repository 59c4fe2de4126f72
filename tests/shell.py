"""Running a command line inside the test's own process, which is much quicker than starting one."""

import io
import json
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import typer

from gbexplain.cli import app

REPOSITORY = Path(__file__).parent.parent
COMMANDS = typer.main.get_command(app)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def attempt(line, stdin=b""):
    out, err = io.StringIO(), io.StringIO()
    typed = mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
    with redirect_stdout(out), redirect_stderr(err), typed:
        try:
            COMMANDS.main(shlex.split(line), "gbexplain")
        except SystemExit as exit:
            return Outcome(exit.code, out.getvalue(), err.getvalue())


def output(line, stdin=b""):
    outcome = attempt(line, stdin)
    assert outcome.status == 0, outcome.err
    return outcome.out


def prose(line):
    """The output on one line, so that a phrase is found wherever the page wraps."""
    return " ".join(output(line).split())


def as_json(line, stdin=b""):
    return json.loads(output(f"{line} --json", stdin))


def refusal(line, stdin=b""):
    """The one line that bad input gets."""
    outcome = attempt(line, stdin)
    assert (outcome.status, outcome.out) == (2, "")
    *notes, error = outcome.err.splitlines()
    assert error.startswith("Error: ")
    assert all(note.startswith("Note: ") for note in notes)
    return error


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def text_of(report, **view):
    """The page of a result from Python."""
    with redirect_stdout(io.StringIO()) as out:
        report.show("text", **view)
    return out.getvalue()
