"""A class's marks for other programs: JSON, a CSV gradebook, Gradescope and PrairieLearn."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gbexplain.assignments.assignment import UNNAMED, Part
from gbexplain.assignments.classroom import Classroom, Question
from gbexplain.assignments.marksheet import change_sentence, for_the_student, points
from gbexplain.assignments.results import MarkedPart, Result, joined, points_text
from gbexplain.commands.frames import as_csv, inert
from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Marked, Verdict
from gbexplain.narrate.marking.feedback import feedback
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
class HandJson:
    key: str
    text: str | None
    given: str | None
    points: float | None  # null while it waits for a person
    max_points: float


@dataclass
class AdjustmentJson:
    question: str | None  # null for a comment on the whole paper
    before: float | None  # what the marker gave
    points: float | None
    dropped: bool
    comment: str


@dataclass
class ProblemJson:
    name: str
    score: float
    max_score: float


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
    items: list[ItemJson]  # their points are adjusted, so with `by_hand` they add up to the score
    by_hand: list[HandJson]
    adjustments: list[AdjustmentJson]
    problems: list[ProblemJson]  # the named ones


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


def _overall(marked: Result) -> list[str]:
    return [*for_the_student(marked), *(as_plain(change_sentence(x)) for x in marked.changes)]


@dataclass
class Gradebooks:
    classroom: Classroom
    page_of: Callable[[Exam], Page]
    hide_answers: bool | None  # with None, the autograder formats hide them and the others do not

    @staticmethod
    def of_one(marked: Marked, exam: Exam, page: Page) -> "Gradebooks":
        """For one paper on one problem, outside any class."""
        result = joined([MarkedPart(Part(UNNAMED, exam), marked)])
        return Gradebooks(Classroom([result], None, False), lambda _: page, False)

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

    def _student(self, marked: Result) -> StudentJson:
        hide = bool(self.hide_answers)
        items = [
            ItemJson(
                item.key,
                item.given,
                None if hide else item.expected,
                item.verdict,
                item.slip.code if item.slip else None,
                [slip.code for slip in item.slips],
                *marked.worth(item),
                as_plain(feedback(self.page_of(part.part.exam), item, hide)),
            )
            for part in marked.parts
            for item in part.marked.items
        ]
        names = ("student", "source", "score", "max_score", "error", "remarks", "fits_sheet")
        return StudentJson(
            **{name: getattr(marked, name) for name in names},
            status=self.classroom.status(marked),
            items=items,
            by_hand=[
                HandJson(
                    item.key,
                    text=item.text,
                    given=item.given,
                    points=None if item in marked.waiting else marked.worth(item)[0],
                    max_points=marked.worth(item)[1],
                )
                for item in marked.by_hand
            ],
            adjustments=[
                AdjustmentJson(
                    question=change.question or None,
                    before=change.before,
                    points=change.points,
                    dropped=change.is_dropped,
                    comment=change.comment,
                )
                for change in marked.changes
            ],
            problems=[ProblemJson(name, *score) for name, score in marked.by_problem().items()],
        )

    def need_questions(self, name: str) -> None:
        if self.classroom.is_self_check:
            raise InputError(
                f"--format {name} needs a problem with 'ask', so that everyone is marked on the "
                "same questions. 'gbexplain worksheet' writes one."
            )

    def gradebook(self) -> str:
        self.need_questions("csv")
        room = self.classroom
        questions = [question.key for question in room.questions()]
        problems = list(dict.fromkeys(name for x in room.students for name in x.by_problem()))
        questions = [*problems, *questions]
        header = ["student", "score", "max_score", "status", "slips", *questions]
        details = {student.casefold(): columns for student, columns in room.details.items()}
        others = list(dict.fromkeys(name for columns in details.values() for name in columns))
        rows = []
        for marked in room.students:
            scores = marked.by_problem() | marked.by_question() if marked.is_scored else {}
            for item in marked.waiting:
                del scores[item.question]
            cells = [points_text(scores[key][0]) if key in scores else "" for key in questions]
            score = points_text(marked.score) if marked.is_scored else ""
            most = points_text(marked.max_score)
            slips = " ".join(marked.slip_codes)
            rows.append([marked.student, score, most, room.status(marked), slips, *cells])
        rows += [[student, "", "", "absent", "", *[""] * len(questions)] for student in room.absent]
        for row in rows:
            row += [details.get(row[0].casefold(), {}).get(name, "") for name in others]
        rows.insert(0, header + [f"roster {x}" if x.casefold() in header else x for x in others])
        return as_csv(rows, inert)

    def _tests(self, name: str) -> tuple[Result, list[tuple[str, float, float, str]]]:
        self.need_questions(name)
        if len(self.classroom.students) != 1:
            raise InputError(
                f"--format {name} reports on one student, and there are "
                f"{len(self.classroom.students)}."
            )
        marked, hide = self.classroom.students[0], self.hide_answers is not False
        said: dict[str, list[str]] = {}
        for part in marked.parts:
            page = self.page_of(part.part.exam)
            for item in part.marked.items:
                is_blank = item.verdict == "blank"
                text = "No answer." if is_blank else as_plain(feedback(page, item, hide))
                said.setdefault(item.question, []).extend([f"{item.key}: {text}"] if text else [])
        for hand in marked.by_hand:
            said[hand.key] = ["To be marked by hand."] if hand in marked.waiting else []
        return marked, [
            (key, *score, "\n".join(said[key])) for key, score in marked.by_question().items()
        ]

    def gradescope(self) -> str:
        marked, tests = self._tests("gradescope")
        results = {
            "score": marked.score,
            "output": "\n".join(_overall(marked)),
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
                    *_overall(marked),
                ]
            ),
            "tests": [
                {"name": key, "points": got, "max_points": most, "output": output}
                for key, got, most, output in tests
            ],
        }
        return json.dumps(results, indent=2) + "\n"
