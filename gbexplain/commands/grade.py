"""`grade`: answers, each marked against its problem or its own variant of one."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from gbexplain.commands.feedback_folder import write_feedback
from gbexplain.commands.gradebooks import Gradebooks
from gbexplain.commands.report import Report, notify, render
from gbexplain.commands.start import prepare
from gbexplain.commands.worksheet_folder import Worksheet, read_worksheet
from gbexplain.document import Document
from gbexplain.grading.classroom import EARLIER_SHEET, Classroom
from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Marked, Verdict
from gbexplain.grading.other_sheets import Sheets
from gbexplain.narrate.marking.marksheet import Grades, for_the_teacher
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.answers import LeftOut, Roster, Submission
from gbexplain.problem.errors import counted, listing, nearest, quoted
from gbexplain.problem.options import Options, choice, parse_value
from gbexplain.readers import read_source
from gbexplain.readers.answers import is_our_output, read_answers
from gbexplain.readers.class_tables import read_roster
from gbexplain.readers.table import Source
from gbexplain.trace.json_text import envelope
from gbexplain.trace.run import Progress

EVERYONE = ""  # whose sheet it is, where all have the same one
PLATFORMS = ("gradescope", "prairielearn")


def _is_folder(path: Any) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isdir(path)


class _Problems:
    """One for everyone, or a worksheet folder's one for each student. Each is read when needed."""

    def __init__(self, data: Any, options: Options):
        self.options = options
        self.files: list[Any] = []
        self.notices: list[str] = []
        self.is_worksheet = _is_folder(data) and (Path(data) / "teacher").is_dir()
        self.readers: dict[str, Callable[[], Source]] = {}
        self.details: Roster = {}
        self.removed: set[str] = set()
        self._editions: list[Worksheet] = []
        if self.is_worksheet:
            worksheet = read_worksheet(Path(data))
            for entry in worksheet.sheets:
                self.readers[entry.student or EVERYONE] = partial(worksheet.problem, entry)
                self.details[entry.student or EVERYONE] = entry.details
            self.removed = {(entry.student or EVERYONE).casefold() for entry in worksheet.removed}
            self._editions = worksheet.editions()
        else:
            self.readers[EVERYONE] = partial(read_source, data, options)
        self._names = {name.casefold(): name for name in self.readers}
        self.exam = cache(lambda name: self._exam(self.readers[name]()))
        self.page = cache(self._page)
        self._sheets = Sheets(list(self.readers), self.exam)

    def _exam(self, source: Source) -> Exam:
        trace = prepare(source, self.options | {"fractions": False})
        self.files += source.files
        self.notices += trace.problem.notices
        return Exam(trace)

    def _page(self, exam: Exam) -> Page:
        return Page(exam.trace, View.of(self.options), steps=exam.paper.steps)

    def mark(self, submission: Submission) -> tuple[Marked, Exam]:
        """The marks, and what they were marked against."""
        student = submission.student
        own = EVERYONE if EVERYONE in self.readers else self._names.get(student.casefold())
        if own is None:
            error = (
                f"{quoted(student)} was taken off the worksheet's roster. To mark these answers, "
                "put them back on it."
                if student.casefold() in self.removed
                else f"No sheet was made for {quoted(student)}, so these answers have no key."
                + nearest(student, self.readers)
            )
            unmarked = Marked(student, submission.source, [], [], submission.error or error)
            return unmarked, self.exam(next(iter(self.readers)))
        best = self._sheets.mark(submission, own)
        exam = self.exam(own)
        for edition in self._editions:
            entry = edition.entries.get(EVERYONE) or edition.entries.get(student.casefold())
            if entry and (_count(best, "wrong") or best.unread):
                earlier = self._exam(edition.problem(entry))
                marked = earlier.mark(submission)
                if _fits_better(marked, best):
                    best = replace(marked, remarks=[EARLIER_SHEET, *marked.remarks])
                    exam = earlier
        return best, exam


def _count(marked: Marked, *verdicts: Verdict) -> int:
    """Unasked answers count too, so that dropping a question favours neither sheet."""
    return sum(item.verdict in verdicts for item in (*marked.items, *marked.unasked))


def _fits_better(one: Marked, other: Marked) -> bool:
    """More answers earn credit, and not just because this sheet has more steps."""
    credited: tuple[Verdict, ...] = ("correct", "tied", "convention", "carried")
    return (
        _count(one, *credited) > _count(other, *credited)
        and _count(one, "correct") >= _count(other, "correct")
        and (_count(one, "wrong") < _count(other, "wrong") or not _count(other, *credited))
    )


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
        first = problems.exam(next(iter(problems.readers)))
        is_self_check = first.points is None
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
        listed = {name.casefold(): name for name in (*problems.readers, *details) if name}
        known = {each.student.casefold(): each.student for each in submissions} | listed
        self.students: list[Marked] = []
        exams: dict[int, Exam] = {}  # by the identity of the marks
        for submission in submissions:
            name = listed.get(submission.student.casefold(), submission.student)
            marked, exam = problems.mark(replace(submission, student=name))
            exams[id(marked)] = exam
            self.students.append(marked)
            if (filed_as := (submission.filed_as or "").casefold()) != name.casefold():
                marked.filed_as = known.get(filed_as)
            if progress:
                progress(len(self.students), len(submissions))
        notify(problems.notices)

        # One file against a worksheet folder is one student's marks, not a class with absentees.
        is_class = len(submissions) > 1 or (any(map(_is_folder, answers)) and not for_platform)
        self._is_class = is_class
        names = (
            list(details) if roster else [name for name in problems.readers if name and is_class]
        )
        room = Classroom(self.students, names or None, is_self_check, details)

        def page_of(marked: Marked) -> Page:
            return problems.page(exams[id(marked)])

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

    def save(self, path: str | os.PathLike[str], format: str | None = None, **view: Any) -> None:
        """Write a file, or a folder with a page for each student. Only marks are replaced."""
        target = Path(path)
        self._refuse_input(target)
        # A platform's script may have put a result there beforehand, in case marking fails.
        is_placeholder = (format or "").lower() in PLATFORMS and target.name == "results.json"
        content = target.read_bytes() if target.is_file() else b""
        if content.strip() and not (is_our_output(content) or is_placeholder):
            raise InputError(
                f"{target} holds something other than marks, so it will not be overwritten."
            )
        super().save(path, format, **view)

    def _save_in(self, folder: Path, format: str | None, view: View) -> None:
        kinds = choice("markdown", "text", "latex", "html", md="markdown", tex="latex", txt="text")
        format = parse_value(kinds, format or "markdown", "--format, for a folder,")

        def page(marked: Marked, format: str) -> str:
            return "".join(render(self._grades.page(marked, self._subject), format, view.fragment))

        write_feedback(folder, self.students, page, format=format, is_class=self._is_class)
        self._with_notices([])
