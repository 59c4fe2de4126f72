"""`grade`: one student's marks, a class's summary, and the gradebook formats."""

import csv
import io
import json
from collections.abc import Callable
from itertools import groupby
from typing import Any

from gbexplain.document import Code, Document, Heading, Paragraph, Text
from gbexplain.grading.classroom import Classroom
from gbexplain.grading.marks import Item, Marked
from gbexplain.narrate.feedback import expected_text, feedback
from gbexplain.narrate.figures import Figures
from gbexplain.narrate.page import Blocks, Page, table
from gbexplain.problem import InputError
from gbexplain.problem.errors import counted, listing

points = Figures().short
_ROOM = 52  # characters for a key and its two values, on a line of 80


class Grades:
    def __init__(
        self, classroom: Classroom, page_of: Callable[[Marked], Page], hide_answers: bool | None
    ):
        """With `hide_answers` None, the autograder formats hide them and the others do not."""
        self.classroom, self.page_of, self.hide_answers = classroom, page_of, hide_answers

    def document(self, subject: str, in_full: bool) -> Document:
        students = self.classroom.students
        if len(students) == 1 and not self.classroom.absent:
            return Document(f"Marks for {students[0].student}", self._one(students[0], subject))
        return Document(
            f"Marks for {counted(len(students), 'student')}", self._class(subject, in_full)
        )

    def _one(self, marked: Marked, subject: str = "") -> Blocks:
        if subject:
            check = (
                " The problem has no ask, so this is a self-check of the answers given."
                * self.classroom.is_self_check
            )
            yield Paragraph(f"From {subject}.{check}", "aside")
        if marked.error:
            yield Paragraph(marked.error, "warning")
        elif marked.items:
            yield from self._items(marked)
        yield from (Paragraph(remark, "warning") for remark in marked.remarks)
        total = f"Score: {points(marked.score)} of {points(marked.max_score)}."
        yield Paragraph(total if marked.items else "There are no answers to mark.", "verdict")

    def _items(self, marked: Marked) -> Blocks:
        page, hide = self.page_of(marked), bool(self.hide_answers)
        rows: list[list[str]] = []
        # The cells of a list share a line when they all fared alike.
        for _, group in groupby(marked.items, key=lambda item: item.at._replace(cell=None)):
            items = list(group)
            if (
                len(items) > 1
                and len({item.verdict for item in items}) == 1
                and items[0].verdict != "wrong"
            ):
                given = counted(len(items), "value") * bool(items[0].given)
                rows.append([items[0].question, given, "", items[0].verdict, _score(items)])
            else:
                rows += [
                    [i.key, (i.given or "")[:40], expected_text(page, i), i.verdict, _score([i])]
                    for i in items
                ]
        wraps = any(len(row[0]) + len(row[1]) + len(row[2]) > _ROOM for row in rows)
        headers, align = (
            ["Answer", "Given", "Key", "Verdict", "Points"],
            "llllr" if wraps else "lrrlr",
        )
        columns = zip(headers, align, zip(*rows, strict=True), strict=True)
        yield table([column for column in columns if not (hide and column[0] == "Key")])
        told: set[tuple[str, str]] = set()
        for item in marked.items:
            said = feedback(page, item, hide)
            topic = item.question, item.slip.code if item.slip else "".join(said)
            is_new = topic not in told or (item.slip and item.verdict == "wrong")
            if (item.slip or item.verdict in ("wrong", "tied")) and is_new and len(told) < 40:
                told.add(topic)
                code = f" ({item.slip.code})" if item.slip else ""
                yield Paragraph((Code(item.key), f"{code}: ", *said))
        if any(item.verdict == "carried" for item in marked.items):
            yield Paragraph(
                "A carried answer follows from your earlier ones, or repeats a slip, and has full "
                "credit.",
                "aside",
            )

    def _class(self, subject: str, in_full: bool) -> Blocks:
        room = self.classroom
        yield Paragraph(f"From {subject}.", "aside")
        yield Heading("Scores")
        notes = [", ".join(filter(None, [room.status(m), *_slips(m)])) for m in room.students]
        yield table(
            [
                ("Student", "l", [m.student for m in room.students]),
                ("Score", "r", [_score(m.items) for m in room.students]),
                ("Notes", "l", notes),
            ]
        )
        if questions := room.questions():
            yield Heading("Questions")
            yield table(
                [
                    ("Question", "l", [q.key for q in questions]),
                    (
                        "Mean score",
                        "r",
                        [
                            f"{Figures().fixed(q.mean_points)} / {points(q.max_points)}"
                            for q in questions
                        ],
                    ),
                    ("Full marks", "r", [f"{q.full_marks} of {q.students}" for q in questions]),
                ]
            )
        if slips := room.slips():
            yield Heading("Commonest slips")
            yield table(
                [
                    ("Slip", "l", [code for code, _ in slips]),
                    ("Students", "r", [str(count) for _, count in slips]),
                ]
            )
        attention: list[Text] = [
            f"{label}: {listing(names, 500)}."
            for label, names in (
                ("Absent", room.absent),
                ("Handed in more than once", room.doubled),
                ("Not on the roster", room.not_on_roster),
            )
            if names
        ]
        whose: dict[str, list[str]] = {}
        for marked in room.students:
            for problem in filter(None, [marked.error, *marked.remarks]):
                whose.setdefault(problem, []).append(marked.student)
        attention += [f"{listing(names, 3)}: {problem}" for problem, names in whose.items()]
        if attention:
            yield Heading("To look into")
            yield from map(Paragraph, attention)
        for marked in room.students if in_full else ():
            yield Heading(marked.student, in_sequence=True)
            yield from self._one(marked)
        if not in_full:
            yield Paragraph((Code("--detail full"), " adds each student's feedback."), "aside")

    def fields(self) -> dict[str, Any]:
        room = self.classroom
        return {
            "self_check": room.is_self_check,
            "students": map(self._student, room.students),
            "questions": room.questions(),
            "slips": [{"slip": code, "students": count} for code, count in room.slips()],
            "absent": room.absent,
            "doubled": room.doubled,
            "not_on_roster": room.not_on_roster,
        }

    def _student(self, marked: Marked) -> dict[str, Any]:
        hide = bool(self.hide_answers)
        items = [
            {
                "key": item.key,
                "given": item.given,
                "expected": None if hide else item.expected,
                "verdict": item.verdict,
                "slip": item.slip.code if item.slip else None,
                "points": item.points,
                "max_points": item.max_points,
                "feedback": "".join(feedback(self.page_of(marked), item, hide)),
            }
            for item in marked.items
        ]
        names = ("student", "source", "score", "max_score", "error", "remarks")
        return {**{name: getattr(marked, name) for name in names}, "items": items}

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
        rows = [["student", "score", "max_score", "status", "slips", *questions]]
        for marked in room.students:
            scores = {} if marked.error else marked.by_question()
            cells = [f"{round(scores[key][0], 4):g}" if key in scores else "" for key in questions]
            rows.append(
                [
                    marked.student,
                    "" if marked.error else f"{round(marked.score, 4):g}",
                    f"{round(marked.max_score, 4):g}",
                    room.status(marked),
                    " ".join(_slips(marked)),
                    *cells,
                ]
            )
        rows += [[student, "", "", "absent", "", *[""] * len(questions)] for student in room.absent]
        csv.writer(text, lineterminator="\n").writerows([map(_inert, row) for row in rows])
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
                else "".join(feedback(self.page_of(marked), item, hide))
            )
            said.setdefault(item.question, []).extend([f"{item.key}: {text}"] * bool(text))
        return marked, [
            (key, *score, "\n".join(said[key])) for key, score in marked.by_question().items()
        ]

    def gradescope(self) -> str:
        marked, tests = self._tests("gradescope")
        results = {
            "score": marked.score,
            "output": "\n".join(filter(None, [marked.error, *marked.remarks])),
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
                [
                    marked.error or f"{points(marked.score)} of {points(marked.max_score)} points.",
                    *marked.remarks,
                ]
            ),
            "tests": [
                {"name": key, "points": got, "max_points": most, "output": output}
                for key, got, most, output in tests
            ],
        }
        return json.dumps(results, indent=2) + "\n"


def _score(items: list[Item]) -> str:
    return (
        f"{points(sum(item.points for item in items))} / "
        f"{points(sum(item.max_points for item in items))}"
    )


def _slips(marked: Marked) -> list[str]:
    return list(dict.fromkeys(item.slip.code for item in marked.items if item.slip))


def _inert(cell: str) -> str:
    """A cell that no spreadsheet will take for a formula, even if it splits lines at semicolons."""
    cell = "".join(c if c.isprintable() else " " for c in cell)
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(("=", "+", "-", "@")) else part
        for part in cell.split(";")
    )
