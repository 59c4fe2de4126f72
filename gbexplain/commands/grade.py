"""`grade`: answers, each marked against an assignment or its own variant of one."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gbexplain.assignments.assignment import Part, in_problem, of_problem, read_assignment
from gbexplain.assignments.classroom import Classroom
from gbexplain.assignments.marking import EVERYONE, Edition, mark_paper
from gbexplain.assignments.marksheet import Grades, for_the_teacher
from gbexplain.assignments.results import Result
from gbexplain.commands.adjusting import adjust
from gbexplain.commands.feedback_folder import write_feedback
from gbexplain.commands.gradebooks import Gradebooks
from gbexplain.commands.platform_marks import importer_of, marks_for
from gbexplain.commands.report import Report, notify, render
from gbexplain.commands.start import prepare
from gbexplain.commands.worksheet_folder import ADJUSTMENTS, Entry, Worksheet, read_worksheet
from gbexplain.document import Document
from gbexplain.exercises.questions import for_a_worksheet
from gbexplain.grading.marking import Exam
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.answers import LeftOut, Roster, Submission
from gbexplain.problem.errors import counted, listing, nearest, quoted
from gbexplain.problem.options import Options, choice, parse_value
from gbexplain.readers.answers import is_our_output, read_answers
from gbexplain.readers.rosters import other_ids, read_roster
from gbexplain.readers.table import Source
from gbexplain.trace.json_text import envelope
from gbexplain.trace.run import Progress

PLATFORMS = ("gradescope", "prairielearn")


def _is_folder(path: Any) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isdir(path)


class _Keys:
    """One assignment for everyone, or a worksheet folder's variant of one for each student."""

    def __init__(self, data: Any, options: Options):
        self.options = options
        self.files: list[Any] = []
        self.notices: list[str] = []
        self.is_worksheet = _is_folder(data) and (Path(data) / "teacher").is_dir()
        self.details: Roster = {}
        self.removed: list[str] = []
        self.earlier: list[Edition] = []
        if self.is_worksheet:
            worksheet = read_worksheet(Path(data))
            self.today = self._edition(worksheet, worksheet.sheets)
            self.earlier = [self._edition(x, x.entries.values()) for x in worksheet.editions()]
            self.details = {x.student or EVERYONE: x.details for x in worksheet.sheets}
            self.removed = [entry.student or EVERYONE for entry in worksheet.removed]
        else:
            assignment = read_assignment(data, options)
            self.today = Edition(
                {EVERYONE: list(assignment.problems)},
                lambda _, name: self._part(name, assignment.problems[name]),
                assignment.cover,
            )
        self.page = cache(self._page)

    def _edition(self, worksheet: Worksheet, entries: Iterable[Entry]) -> Edition:
        by_student = {entry.student or EVERYONE: entry for entry in entries}
        return Edition(
            {student: worksheet.problems_of(entry) for student, entry in by_student.items()},
            lambda student, name: self._part(name, worksheet.problem(by_student[student], name)),
            worksheet.cover,
        )

    def _part(self, name: str, source: Source) -> Part:
        with in_problem(name):
            trace = prepare(source, self.options | {"fractions": False})
            if name and trace.problem.ask is None:  # so that everyone has the same total
                trace.problem = replace(trace.problem, ask=for_a_worksheet(trace.grow()))
            exam = Exam(trace)
        self.files += source.files
        self.notices += [of_problem(name, notice) for notice in trace.problem.notices]
        return Part(name, exam, source.wording)

    def _page(self, exam: Exam) -> Page:
        return Page(exam.trace, View.of(self.options), steps=exam.paper.steps)

    def first_sheet(self) -> list[Part]:
        student, names = next(iter(self.today.problems.items()))
        return [self.today.part(student, name) for name in names]

    def mark(self, submission: Submission) -> Result:
        student = submission.student
        owner = self.today.owner(student)
        if owner is not None:
            return mark_paper(submission, owner, self.today, self.earlier)
        error = (
            f"{quoted(student)} was taken off the worksheet's roster. To mark these answers, "
            "put them back on it."
            if student.casefold() in map(str.casefold, self.removed)
            else f"No sheet was made for {quoted(student)}, so these answers have no key."
            + nearest(student, self.today.problems)
        )
        return Result(student, submission.source, [], [], submission.error or error)

    def blank(self, student: str) -> Iterator[Result]:
        """A student's sheet with no answers. For one who has none of their own, every sheet."""
        own = self.today.owner(student)
        for owner in self.today.problems if own is None else [own]:
            yield mark_paper(Submission(owner, ""), owner, self.today, [])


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
        keys = _Keys(data, options)
        first = keys.first_sheet()
        is_self_check = first[0].exam.points is None
        prose = [part.prefix + key for part in first for key in part.wording.by_hand]
        found = [each for given in answers for each in read_answers(given, accept_traces, prose)]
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
        details = read_roster(roster, known=keys.details) if roster else keys.details
        listed = {name.casefold(): name for name in (*keys.today.problems, *details) if name}
        listed = other_ids(details) | listed
        known = {each.student.casefold(): each.student for each in submissions} | listed
        self.students: list[Result] = []
        for submission in submissions:
            name = listed.get(submission.student.casefold(), submission.student)
            marked = keys.mark(replace(submission, student=name))
            self.students.append(marked)
            filed_as = known.get((submission.filed_as or "").casefold())
            if filed_as and filed_as.casefold() != name.casefold():
                marked.filed_as = filed_as
            if progress:
                progress(len(self.students), len(submissions))
        notify(keys.notices)

        # One file against a worksheet folder is one student's marks, not a class with absentees.
        is_class = len(submissions) > 1 or (any(map(_is_folder, answers)) and not for_platform)
        self._is_class = is_class
        if keys.is_worksheet:
            adjust(
                Path(data) / ADJUSTMENTS,
                self.students,
                students=[*known.values(), *keys.removed],
                is_whole_class=bool(listed) or is_class,
                blank=keys.blank,
                may_write=not for_platform,
            )
        elif prose and not for_platform:
            notify(["Points by hand are kept in a folder, which 'gbexplain worksheet' writes."])
        names = list(details) if roster else [x for x in keys.today.problems if x and is_class]
        room = Classroom(self.students, names or None, is_self_check, details)
        cover = keys.today.cover
        self._grades = Grades(room, keys.page, hide_answers, cover)
        if keys.is_worksheet:
            self._subject = f"the worksheet {Path(data).name}"
        elif first[0].name:
            self._subject = f"the assignment {Path(data).name}"
        else:
            self._subject = keys.page(first[0].exam).subject()
        if cover.title:
            self._subject += f" ({cover.title})"
        title = cover.title or first[0].origin.title or "Homework"
        books = Gradebooks(room, keys.page, hide_answers)
        super().__init__(
            self._summary,
            {
                "json": lambda _: self._with_notices(envelope("grade", books.fields())),
                "csv": lambda _: self._with_notices([books.gradebook()]),
                "canvas": lambda _: self._to_import("canvas", books, title),
                "moodle": lambda _: self._to_import("moodle", books, title),
                "gradescope": lambda _: self._with_notices([books.gradescope()]),
                "prairielearn": lambda _: self._with_notices([books.prairielearn()]),
            },
            options,
            [*inputs, *keys.files],
        )

    def _summary(self, view: View, _: bool) -> Document:
        first, *others = self.students
        if not others and (first.fits_sheet or first.filed_as):  # its page names nobody else
            self._with_notices([])
        return self._grades.document(self._subject, view.all or view.detail == "full")

    def _to_import(self, platform: str, books: Gradebooks, title: str) -> Iterable[str]:
        books.need_questions(platform)
        return self._with_notices([marks_for(platform, books.classroom, title)])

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
        if format is None and target.suffix.lower() == ".csv":
            format = importer_of(self._grades.classroom)
        super().save(path, format, **view)

    def _save_in(self, folder: Path, format: str | None, view: View) -> None:
        kinds = choice("markdown", "text", "latex", "html", md="markdown", tex="latex", txt="text")
        format = parse_value(kinds, format or "markdown", "--format, for a folder,")

        def page(marked: Result, format: str) -> str:
            return "".join(render(self._grades.page(marked, self._subject), format, view.fragment))

        write_feedback(folder, self.students, page, format=format, is_class=self._is_class)
        self._with_notices([])
