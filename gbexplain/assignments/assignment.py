"""An assignment as its file gives it, and as one student gets it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gbexplain.exercises.problem_yaml import problem_yaml
from gbexplain.grading.marking import Exam
from gbexplain.problem import InputError, Origin
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import Options
from gbexplain.readers import files, read_source
from gbexplain.readers.problem_file import (
    SeveralProblems,
    about,
    known_fields,
    mapping,
    read_problem,
)
from gbexplain.readers.table import Source, Wording
from gbexplain.readers.yaml_text import located
from gbexplain.steps.step import Key

UNNAMED = ""  # the one problem of a problem file
KEYS = ("title", "source", "description", "problems")
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")  # it starts keys, and is part of file names


@dataclass(frozen=True)
class Cover:
    """What the teacher says of the whole. An unnamed problem speaks for itself."""

    title: str | None = None
    description: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Assignment:
    problems: dict[str, Source]  # by name, in the sheet's order
    cover: Cover = field(default_factory=Cover)


@dataclass(frozen=True)
class Part:
    """One problem, with one student's numbers."""

    name: str
    exam: Exam
    wording: Wording = field(default_factory=Wording)

    @property
    def prefix(self) -> str:
        return f"{self.name}." if self.name else ""

    @property
    def origin(self) -> Origin:
        """An example's description is not the teacher's, and tells how its own numbers come out."""
        origin = self.exam.trace.problem.origin
        return replace(origin, description=None) if origin.is_example else origin

    @property
    def heading(self) -> str:
        return ": ".join(filter(None, [self.name, self.origin.title]))

    @property
    def points(self) -> float:
        by_marker = sum((self.exam.points or {}).values())
        return round(by_marker + sum(self.wording.by_hand.values()), 4)

    @cached_property
    def texts(self) -> dict[Key, str]:
        """The teacher's words for the questions that the marker checks."""
        return {
            self.exam.keys.parse(key): text
            for key, text in self.wording.texts.items()
            if key not in self.wording.by_hand
        }

    def as_yaml(self) -> str:
        """A problem file from which this is read again."""
        problem = replace(self.exam.trace.problem, origin=self.origin)
        ask: dict[str, Any] = dict(problem.ask or {})
        for key, points in self.wording.by_hand.items():
            ask[key] = {"points": points, "by_hand": True}
        for key, text in self.wording.texts.items():
            fields = ask[key] if key in self.wording.by_hand else {"points": ask[key]}
            ask[key] = fields | {"text": text}
        return problem_yaml(problem, ask)


def read_assignment(data: Any, options: Options) -> Assignment:
    """Whatever can be given as DATA, or a file of named problems."""
    try:
        return Assignment({UNNAMED: read_source(data, options)})
    except SeveralProblems as file:
        several = file
    where = several.where
    fields = known_fields(several.fields, KEYS, where, "an assignment")
    problems: dict[str, Source] = {}
    for name, value in mapping(fields["problems"], where, "problems").items():
        if not NAME.fullmatch(name) or name.lower() == "student":
            raise InputError(
                f"{located(where, name)}: {quoted(name)} cannot name a problem, since the name "
                "starts its answers' keys. Use letters and digits, as in q1, and give it a title."
            )
        if name.lower() in map(str.lower, problems):
            raise InputError(f"{located(where, name)}: two problems are named {quoted(name)}.")
        source = _problem(name, value, several, options)
        problems[str(name)] = replace(source, files=[*source.files, Path(data)])
    if not problems:
        raise InputError(f"{where} has no problems. Give each a line, as in 'q1: house.yaml'.")
    return Assignment(problems, Cover(**about(fields, where)))


def _problem(name: str, value: Any, file: SeveralProblems, options: Options) -> Source:
    """Its fields, or the name of a file beside the assignment or of an example."""
    with in_problem(name):
        if not isinstance(value, str):
            return read_problem(value, Origin(file.where), file.where, file.folder, options)
        if not value:
            raise InputError(f"{located(file.where, name)}: give a problem file, or its fields.")
        path = (file.folder / value).absolute() if value == "-" else file.folder / value
        example = None if path.is_file() or Path(value).is_file() else files.find_example(value)
        return read_source(value if example else path, options)


@contextmanager
def in_problem(name: str) -> Iterator[None]:
    """An error within says which problem it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(of_problem(name, str(error))) from None


def of_problem(name: str, sentence: str) -> str:
    """A sentence that says which problem it is about, if there are names."""
    return f"{name}: {sentence}" if name else sentence
