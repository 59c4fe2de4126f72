"""`grade`: answers, each marked against its problem or its own variant of one."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gbexplain.commands.gradebooks import Gradebooks
from gbexplain.commands.report import EXTENSIONS, Report, notify, render, write_whole
from gbexplain.commands.start import prepare
from gbexplain.commands.worksheet import folder_name, read_manifest
from gbexplain.document import Document
from gbexplain.grading.classroom import Classroom
from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Marked
from gbexplain.grading.other_sheets import Sheets
from gbexplain.narrate.marking.marksheet import Grades, for_the_teacher
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.answers import LeftOut, Submission
from gbexplain.problem.errors import counted, listing, nearest, quoted
from gbexplain.problem.options import Options, choice, parse_value
from gbexplain.readers import read_source
from gbexplain.readers.answers import read_answers
from gbexplain.readers.class_tables import read_roster
from gbexplain.trace.json_text import envelope
from gbexplain.trace.run import Progress

EVERYONE = ""  # whose sheet it is, where all have the same one


def _is_folder(path: Any) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isdir(path)


class _Problems:
    """One for everyone, or a worksheet folder's one for each student. Each is read when needed."""

    def __init__(self, data: Any, options: Options):
        self.is_worksheet = _is_folder(data) and (Path(data) / "teacher").is_dir()
        self.sources, self.details = (
            read_manifest(Path(data)) if self.is_worksheet else ({EVERYONE: data}, {})
        )
        self.options, self.files, self.notices = options, list[Any](), list[str]()
        self._names = {name.casefold(): name for name in self.sources}
        self.exam, self.page = cache(self._exam), cache(self._page)
        self._sheets = Sheets(list(self.sources), self.exam)

    def _exam(self, name: str) -> Exam:
        source = read_source(self.sources[name], self.options)
        trace = prepare(source, self.options | {"fractions": False})
        self.files += source.files
        self.notices += trace.problem.notices
        return Exam(trace)

    def _page(self, name: str) -> Page:
        exam = self.exam(name)
        return Page(exam.trace, View.of(self.options), steps=exam.paper.steps)

    def sheet_of(self, student: str) -> str | None:
        return EVERYONE if EVERYONE in self.sources else self._names.get(student.casefold())

    def mark(self, submission: Submission) -> Marked:
        if (own := self.sheet_of(submission.student)) is not None:
            return self._sheets.mark(submission, own)
        student, hint = quoted(submission.student), nearest(submission.student, self.sources)
        error = f"No sheet was made for {student}, so these answers have no key.{hint}"
        return Marked(submission.student, submission.source, [], [], submission.error or error)


def _the_one(submissions: list[Submission], where: str) -> Submission:
    """A platform must get its result whatever was uploaded, with a message for the student."""
    readable = [each for each in submissions if each.answers and not each.error]
    if len(readable) == 1 or len(submissions) == 1:
        return (readable or submissions)[0]
    names = listing(Path(each.source).name for each in readable or submissions)
    if readable:
        error = f"There are {counted(len(readable), 'set')} of answers: {names}. Hand in only one."
    else:
        error = "No answers were found. Hand in your answers.yaml." + (
            f" {names} cannot be read as that." if names else ""
        )
    return Submission("student", where, error=error)


class Marksheet(Report):
    def __init__(
        self,
        data: Any,
        answers: Sequence[Any],
        options: Options,
        roster: str | os.PathLike[str] | None = None,
        student: str | None = None,
        accept_traces: bool = False,
        hide_answers: bool | None = None,
        progress: Progress | None = None,
        for_platform: bool = False,
    ):
        answers = [
            each
            for given in answers
            for each in (given if isinstance(given, list | tuple) else [given])
        ]
        problems = _Problems(data, options)
        first = next(iter(problems.sources))
        is_self_check = problems.exam(first).points is None
        found = [each for given in answers for each in read_answers(given, accept_traces)]
        notify(each.reason for each in found if isinstance(each, LeftOut))
        submissions = [each for each in found if isinstance(each, Submission)]
        inputs = [roster, *answers, *(submission.source for submission in submissions)]
        if for_platform and any(map(_is_folder, answers)):
            submissions = [_the_one(submissions, str(answers[0]))]
        if not submissions:
            empty = [
                f"The folder {given} has no answer files." for given in answers if _is_folder(given)
            ]
            usual = "There are no answers to mark. Name an answer file, a folder or a class table."
            raise InputError(empty[0] if empty else usual)
        if student is not None:
            if len(submissions) > 1:
                raise InputError(
                    f"--student names one student, and there are {len(submissions)} sets of "
                    "answers."
                )
            submissions = [replace(submissions[0], student=student, filed_as=None)]
        details = read_roster(roster) if roster else problems.details
        listed = {name.casefold(): name for name in (*problems.sources, *details) if name}
        known = {each.student.casefold(): each.student for each in submissions} | listed
        self.students: list[Marked] = []
        for submission in submissions:
            name = listed.get(submission.student.casefold(), submission.student)
            self.students.append(problems.mark(replace(submission, student=name)))
            if (filed_as := (submission.filed_as or "").casefold()) != name.casefold():
                self.students[-1].filed_as = known.get(filed_as)
            if progress:
                progress(len(self.students), len(submissions))
        notify(problems.notices)

        # One file against a worksheet folder is one student's marks, not a class with absentees.
        is_class = len(submissions) > 1 or (any(map(_is_folder, answers)) and not for_platform)
        names = (
            list(details) if roster else [name for name in problems.sources if name and is_class]
        )
        room = Classroom(self.students, names or None, is_self_check, details)

        def page_of(marked: Marked) -> Page:
            return problems.page(problems.sheet_of(marked.student) or first)

        self._grades = Grades(room, page_of, hide_answers)
        self._subject = (
            f"the worksheet {Path(data).name}"
            if problems.is_worksheet
            else problems.page(first).subject()
        )
        books = Gradebooks(room, page_of, hide_answers)
        super().__init__(
            self._summary,
            {
                "json": lambda _: self._with_notices(envelope("grade", books.fields())),
                "csv": lambda _: self._with_notices([books.gradebook()]),
                "gradescope": lambda _: self._with_notices([books.gradescope()]),
                "prairielearn": lambda _: self._with_notices([books.prairielearn()]),
            },
            options,
            [*inputs, *problems.files],
        )

    def _summary(self, view: View, _: bool) -> Document:
        first, *others = self.students
        if not others and (first.fits_sheet or first.filed_as):  # its page names nobody else
            self._with_notices([])
        return self._grades.document(self._subject, view.all or view.detail == "full")

    def _with_notices(self, pieces: Iterable[str]) -> Iterable[str]:
        """What a summary would say under "To look into"."""
        notify(for_the_teacher(self._grades.classroom))
        return pieces

    def _save_in(self, folder: Path, format: str | None, view: View) -> None:
        """A page of feedback for each student."""
        kinds = choice("markdown", "text", "latex", "html", md="markdown", tex="latex", txt="text")
        format = parse_value(kinds, format or "markdown", "--format, for a folder,")
        paths: list[Path] = []
        for marked in self.students:
            name = folder_name(marked.student)
            copies = sum(
                other.student.casefold() == marked.student.casefold()
                for other in self.students[: len(paths)]
            )
            paths.append(folder / f"{name}{f'-{copies + 1}' if copies else ''}{EXTENSIONS[format]}")
            self._refuse_input(paths[-1])
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
        for marked, path in zip(self.students, paths, strict=True):
            write_whole(
                path, render(self._grades.page(marked, self._subject), format, view.fragment)
            )
        self._with_notices([])
