"""A class's marks for other programs: JSON, a CSV gradebook, Gradescope and PrairieLearn."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gbexplain.commands.frames import inert
from gbexplain.grading.classroom import Classroom, Question
from gbexplain.grading.marks import Marked, Verdict
from gbexplain.narrate.marking.feedback import feedback
from gbexplain.narrate.marking.marksheet import for_the_student, points
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError
from gbexplain.render.text import as_plain
from gbexplain.trace.json_text import Shape


@dataclass
class ItemJson:
    key: str
    given: str | None
    expected: float | str | bool | None
    verdict: Verdict
    slip: str | None
    slips: list[str]  # both, where two were made at once
    points: float
    max_points: float
    feedback: str


@dataclass
class StudentJson(Shape):
    student: str
    source: str
    score: float
    max_score: float
    error: str | None
    remarks: list[str]
    fits_sheet: str | None  # another student's, which the numbers fit better than their own
    status: str
    items: list[ItemJson]


@dataclass
class SlipCount:
    slip: str
    students: int


@dataclass
class GradeJson(Shape):
    self_check: bool
    students: Iterable[StudentJson]
    questions: list[Question]
    slips: list[SlipCount]
    absent: list[str]
    doubled: list[str]
    not_on_roster: list[str]
    unanswered: list[str]


@dataclass
class Gradebooks:
    classroom: Classroom
    page_of: Callable[[Marked], Page]
    hide_answers: bool | None  # with None, the autograder formats hide them and the others do not

    def fields(self) -> GradeJson:
        room = self.classroom
        return GradeJson(
            room.is_self_check,
            map(self._student, room.students),
            room.questions(),
            [SlipCount(code, count) for code, count in room.slips()],
            room.absent,
            room.doubled,
            room.not_on_roster,
            room.unanswered(),
        )

    def _student(self, marked: Marked) -> StudentJson:
        hide = bool(self.hide_answers)
        items = [
            ItemJson(
                item.key,
                item.given,
                None if hide else item.expected,
                item.verdict,
                item.slip.code if item.slip else None,
                [slip.code for slip in item.slips],
                item.points,
                item.max_points,
                as_plain(feedback(self.page_of(marked), item, hide)),
            )
            for item in marked.items
        ]
        names = ("student", "source", "score", "max_score", "error", "remarks", "fits_sheet")
        return StudentJson(
            **{name: getattr(marked, name) for name in names},
            status=self.classroom.status(marked),
            items=items,
        )

    def _need_questions(self, name: str) -> None:
        if self.classroom.is_self_check:
            raise InputError(
                f"--format {name} needs a problem with 'ask', so that everyone is marked on the "
                "same questions. 'gbexplain worksheet' writes one."
            )

    def gradebook(self) -> str:
        self._need_questions("csv")
        room, text = self.classroom, io.StringIO()
        questions = [question.key for question in room.questions()]
        header = ["student", "score", "max_score", "status", "slips", *questions]
        details = {student.casefold(): columns for student, columns in room.details.items()}
        others = list(dict.fromkeys(name for columns in details.values() for name in columns))
        rows = []
        for marked in room.students:
            scores = {} if marked.error else marked.by_question()
            cells = [f"{round(scores[key][0], 4):g}" if key in scores else "" for key in questions]
            rows.append(
                [
                    marked.student,
                    "" if marked.error else f"{round(marked.score, 4):g}",
                    f"{round(marked.max_score, 4):g}",
                    room.status(marked),
                    " ".join(marked.slip_codes),
                    *cells,
                ]
            )
        rows += [[student, "", "", "absent", "", *[""] * len(questions)] for student in room.absent]
        for row in rows:
            row += [details.get(row[0].casefold(), {}).get(name, "") for name in others]
        rows.insert(0, header + [f"roster {x}" if x.casefold() in header else x for x in others])
        csv.writer(text, lineterminator="\n").writerows([map(inert, row) for row in rows])
        return text.getvalue()

    def _tests(self, name: str) -> tuple[Marked, list[tuple[str, float, float, str]]]:
        self._need_questions(name)
        if len(self.classroom.students) != 1:
            raise InputError(
                f"--format {name} reports on one student, and there are "
                f"{len(self.classroom.students)}."
            )
        marked, hide = self.classroom.students[0], self.hide_answers is not False
        said: dict[str, list[str]] = {}
        for item in marked.items:
            text = (
                "No answer."
                if item.verdict == "blank"
                else as_plain(feedback(self.page_of(marked), item, hide))
            )
            said.setdefault(item.question, []).extend([f"{item.key}: {text}"] if text else [])
        return marked, [
            (key, *score, "\n".join(said[key])) for key, score in marked.by_question().items()
        ]

    def gradescope(self) -> str:
        marked, tests = self._tests("gradescope")
        results = {
            "score": marked.score,
            "output": "\n".join(for_the_student(marked)),
            **dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text"),
            "tests": [
                {
                    "name": key,
                    "number": str(i),
                    "score": got,
                    "max_score": most,
                    "status": "passed" if got == most else "failed",
                    "output": output,
                }
                for i, (key, got, most, output) in enumerate(tests, start=1)
            ],
        }
        return json.dumps(results, indent=2) + "\n"

    def prairielearn(self) -> str:
        marked, tests = self._tests("prairielearn")
        results = {
            "gradable": not marked.error,
            "score": marked.score / (marked.max_score or 1),
            "message": " ".join(
                for_the_student(marked)
                if marked.error
                else [
                    f"{points(marked.score)} of {points(marked.max_score)} points.",
                    *for_the_student(marked),
                ]
            ),
            "tests": [
                {"name": key, "points": got, "max_points": most, "output": output}
                for key, got, most, output in tests
            ],
        }
        return json.dumps(results, indent=2) + "\n"
