"""`grade`: answers, each marked against its problem or its own variant of one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gbexplain.commands.gradebooks import Gradebooks
from gbexplain.commands.report import Report, notify
from gbexplain.commands.start import prepare
from gbexplain.commands.worksheet import read_manifest
from gbexplain.grading.classroom import Classroom
from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Marked
from gbexplain.narrate.marking.marksheet import Grades
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, View
from gbexplain.problem.answers import Submission
from gbexplain.problem.errors import nearest, quoted
from gbexplain.problem.options import Options
from gbexplain.readers import read_source
from gbexplain.readers.answers import read_answers, read_roster
from gbexplain.trace.json_text import envelope
from gbexplain.trace.run import Progress


class Marksheet(Report):
    def __init__(
        self,
        data: Any,
        answers: Sequence[Any],
        options: Options,
        roster: str | os.PathLike[str] | None,
        student: str | None,
        accept_traces: bool,
        hide_answers: bool | None,
        progress: Progress | None,
    ):
        answers = [
            each
            for given in answers
            for each in (given if isinstance(given, list | tuple) else [given])
        ]
        if not answers:
            raise InputError(
                "There are no answers to mark. Name an answer file, a folder or a class table."
            )
        inputs: list[Any] = [roster, *answers]
        is_folder = (
            isinstance(data, str | os.PathLike)
            and os.path.isdir(data)
            and (Path(data) / "teacher").is_dir()
        )
        problems = read_manifest(Path(data)) if is_folder else {None: data}
        by_id = {name and name.casefold(): path for name, path in problems.items()}
        notices: list[str] = []

        @cache
        def exam_for(name: str | None) -> tuple[Exam, Page]:
            source = read_source(by_id[name], options)
            trace = prepare(
                source, options | {"fractions": False} if "fractions" in options else options
            )
            inputs.extend(source.files)
            notices.extend(trace.problem.notices)
            return Exam(trace), Page(trace, View.of(options))

        def own(name: str) -> str | None:
            return None if None in by_id else name.casefold()

        def mark(submission: Submission) -> Marked:
            if own(submission.student) in by_id:
                return exam_for(own(submission.student))[0].mark(submission)
            hint = nearest(submission.student, filter(None, problems))
            error = (
                submission.error
                or f"No sheet was made for {quoted(submission.student)}, so these answers have "
                f"no key.{hint}"
            )
            return Marked(submission.student, submission.source, [], [], error)

        first_exam, first_page = exam_for(next(iter(by_id)))
        submissions = [each for given in answers for each in read_answers(given, accept_traces)]
        if student is not None:
            if len(submissions) > 1:
                raise InputError(
                    f"--student names one student, and there are {len(submissions)} sets of "
                    "answers."
                )
            submissions = [replace(submissions[0], student=student)]
        inputs += [submission.source for submission in submissions]
        self.students: list[Marked] = []
        for submission in submissions:
            self.students.append(mark(submission))
            if progress:
                progress(len(self.students), len(submissions))
        notify(notices)

        # One file against a worksheet folder is one student's marks, not a class with absentees.
        is_class = len(submissions) > 1 or any(
            isinstance(a, str | os.PathLike) and os.path.isdir(a) for a in answers
        )
        names = (
            read_roster(roster)
            if roster
            else [name for name in problems if name and is_class] or None
        )
        grades = Grades(
            Classroom(self.students, names, first_exam.points is None),
            lambda marked: exam_for(own(marked.student))[1],
            hide_answers,
        )
        books = Gradebooks(grades.classroom, grades.page_of, hide_answers)
        subject = f"the worksheet {data}" if is_folder else first_page.subject()
        super().__init__(
            lambda view, _: grades.document(subject, view.all or view.detail == "full"),
            {
                "json": lambda _: envelope("grade", books.fields()),
                "csv": lambda _: [books.gradebook()],
                "gradescope": lambda _: [books.gradescope()],
                "prairielearn": lambda _: [books.prairielearn()],
            },
            options,
            inputs,
        )
