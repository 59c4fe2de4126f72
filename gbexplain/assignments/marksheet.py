"""`grade`: one student's marks, and a class's summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from gbexplain.assignments.assignment import Cover
from gbexplain.assignments.classroom import Classroom
from gbexplain.assignments.results import Change, HandItem, MarkedPart, Result
from gbexplain.document import Code, Document, Heading, Paragraph, Text
from gbexplain.grading.answer_sheet import WRONG_LENGTH
from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Item
from gbexplain.narrate.marking.feedback import answer_text, feedback_blocks
from gbexplain.narrate.marking.sheets import paragraphs
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import Blocks, Column, Page, table
from gbexplain.problem.errors import counted, listing, quoted

points = Figures().short
_ROOM = 49  # characters for a key and its two values, on a line of 80


@dataclass
class Grades:
    classroom: Classroom
    page_of: Callable[[Exam], Page]
    hide_answers: bool | None
    cover: Cover

    def document(self, subject: str, in_full: bool) -> Document:
        students = self.classroom.students
        if len(students) == 1 and not self.classroom.absent:
            return self.page(students[0], subject)
        return Document(
            f"Marks for {counted(len(students), 'student')}", self._class(subject, in_full)
        )

    def _one(self, marked: Result, subject: str = "") -> Blocks:
        if subject:
            check = ""
            if self.classroom.is_self_check:
                check = " The problem has no ask, so this is a self-check of the answers given."
            yield Paragraph(f"From {subject}.{check}", "aside")
            yield from paragraphs(self.cover.description)
        total = f"Score: {points(marked.score)} of {points(marked.max_score)}."
        yield Paragraph(total if marked.questions else "There are no answers to mark.", "verdict")
        slips = {slip.code: slip for item in marked.items for slip in item.slips}
        if errors := [f"{code} ({s.message})" for code, s in slips.items() if not s.is_convention]:
            yield Paragraph(f"{'Slips' if len(errors) > 1 else 'Slip'}: {listing(errors)}.")
        yield from (Paragraph(remark, "warning") for remark in for_the_student(marked))
        if marked.changes:
            yield Heading("From your teacher", 2 if not subject else 1)
            yield from (Paragraph(change_sentence(change)) for change in marked.changes)
        for part in marked.parts if not marked.error else ():
            if part.part.name or marked.changes:
                got, most = map(points, marked.total(part.questions))
                heading = f"{part.part.heading} ({got} of {most})" if part.part.name else "Answers"
                yield Heading(heading, 2 if not subject else 1)
            yield from paragraphs(part.part.origin.description)
            if part.marked.items:
                yield from self._items(marked, part)
            for item in part.by_hand:
                yield from _in_words(marked, item)
        if carried := [item for item in marked.items if item.verdict == "carried"]:
            is_priced = any(item.share_lost for item in carried)
            but = ", except in the question where the slip was first made" if is_priced else ""
            yield Paragraph(
                "A carried answer follows from your earlier ones, or repeats a slip, and has full "
                f"credit{but}.",
                "aside",
            )

    def page(self, marked: Result, subject: str) -> Document:
        return Document(f"Marks for {marked.student}", self._one(marked, subject))

    def _items(self, result: Result, part: MarkedPart) -> Blocks:
        marked = part.marked
        page = self.page_of(part.part.exam)
        hide = bool(self.hide_answers)
        rows: list[list[str]] = []
        # The cells of a list share a line when they all fared alike.
        for _, group in groupby(marked.items, key=lambda item: item.at._replace(cell=None)):
            items = list(group)
            if (
                len(items) > 1
                and len({item.verdict for item in items}) == 1
                and items[0].verdict != "wrong"
            ):
                given = counted(len(items), "value") if items[0].given else ""
                rows.append([items[0].question, given, "", items[0].verdict, _score(result, items)])
            else:
                rows += [
                    [
                        i.key,
                        (i.given or "")[:40],
                        answer_text(page, i.expected),
                        i.verdict,
                        _score(result, [i]),
                    ]
                    for i in items
                ]
        wraps = any(len(row[0]) + len(row[1]) + len(row[2]) > _ROOM for row in rows)
        headers, align = (
            ["Answer", "Given", "Key", "Verdict", "Points"],
            "llllr" if wraps else "lrrlr",
        )
        columns = zip(headers, align, zip(*rows, strict=True), strict=True)
        shown: list[Column] = [column for column in columns if not (hide and column[0] == "Key")]
        wrong = frozenset(i for i, row in enumerate(rows) if row[3] == "wrong")
        if wrong:
            shown.append(("", "l", ["←" if i in wrong else "" for i in range(len(rows))]))
        yield table(shown, marked=wrong, is_alarm=True, answers=3 if wrong else 2)
        for key, text in part.part.texts.items():
            yield from paragraphs(text, label=part.part.prefix + part.part.exam.keys.text(key))
        told: set[tuple[str, str]] = set()
        for item in marked.items:
            topic = item.question, item.slip.code if item.slip else item.given or ""
            is_new = topic not in told or (item.slip and item.verdict == "wrong")
            if (item.slip or item.verdict in ("wrong", "tied")) and is_new and len(told) < 40:
                told.add(topic)
                code = f" ({', '.join(slip.code for slip in item.slips)})" if item.slip else ""
                yield from feedback_blocks(page, item, hide, (Code(item.key), f"{code}: "))

    def _class(self, subject: str, in_full: bool) -> Blocks:
        room = self.classroom
        yield Paragraph(f"From {subject}.", "aside")
        yield Heading("Scores")
        notes = [", ".join(filter(None, [room.status(m), *m.slip_codes])) for m in room.students]
        yield table(
            [
                ("Student", "l", [m.student for m in room.students]),
                ("Score", "r", [_out_of(m.score, m.max_score) for m in room.students]),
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
                            if q.students
                            else "not marked yet"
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
        if attention := for_the_teacher(room):
            yield Heading("To look into")
            yield from map(Paragraph, attention)
        for marked in room.students if in_full else ():
            yield Heading(marked.student, in_sequence=True)
            yield from self._one(marked)
        if not in_full:
            yield Paragraph((Code("--detail full"), " adds each student's feedback."), "aside")


def for_the_student(marked: Result) -> list[str]:
    """It names no other student."""
    said = [marked.error, *marked.remarks]
    if marked.fits_sheet:
        said.append(
            "These numbers fit another sheet better than this one, so nothing is carried from "
            "them. Check that you worked from your own."
        )
    if waiting := marked.waiting:
        said.append(
            f"Still to be marked by hand: {listing(item.key for item in waiting)}, for up to "
            f"{points(sum(item.max_points for item in waiting))} more."
        )
    return list(filter(None, said))


def for_the_teacher(room: Classroom) -> list[str]:
    """What a score alone would hide. Students with the same trouble share a line."""
    whose: dict[str, list[str]] = {}
    for marked in room.students:
        troubles = [marked.error, *marked.remarks]
        troubles += [
            f"{i.key}, {quoted(i.given)}, {i.remark}."
            for i in marked.unreadable
            if i.given != WRONG_LENGTH
        ]
        if marked.filed_as:
            troubles.append(
                f"{marked.source} is named after {marked.filed_as}, but the student in it is "
                f"{marked.student}, and it is marked as theirs."
            )
        if marked.fits_sheet:
            troubles.append(
                f"The numbers fit the sheet of {marked.fits_sheet} better than their own, so "
                "nothing is carried from them."
            )
        troubles += [
            f"No slip explains the wrong cells of {question}, and later answers follow from them."
            for question in marked.unfounded
        ]
        for trouble in filter(None, troubles):
            whose.setdefault(trouble, []).append(marked.student)
    lines = [
        f"{label}: {listing(names, 500)}."
        for label, names in (("Absent", room.absent), ("Not on the roster", room.not_on_roster))
        if names
    ]
    lines += [
        f"Handed in more than once: {student} ({'; '.join(room.sources_of(student))})."
        for student in room.doubled
    ]
    if unread := dict.fromkeys(text for marked in room.students for text in marked.unread):
        lines.append(
            f"Not read, for naming no one question: {listing(map(quoted, unread), 20)}. "
            "Use the keys of the answer template."
        )
    lines += [f"{listing(names, 3)}: {trouble}" for trouble, names in whose.items()]
    if unanswered := room.unanswered():
        lines.append(f"Nobody answered {listing(unanswered)}. Is a column missing or misspelt?")
    return lines


def change_sentence(change: Change) -> Text:
    """What the teacher did, and why."""
    if change.is_dropped:
        done = "dropped, so it is not in the total."
    elif change.points is None:
        done = ""
    else:
        done = f"{points(change.points)} of {points(change.max_points)}"
        done += "." if change.before is None else f", in place of {points(change.before)}."
    said = " ".join([*done.split(), *change.comment.split()])
    return (Code(change.question), f": {said}") if change.question else said


def _in_words(result: Result, item: HandItem) -> Blocks:
    score = "not marked yet" if item in result.waiting else _score(result, [item])
    yield from paragraphs(f"{item.text or ''} ({score})", label=item.key)
    words = " ".join((item.given or "").split())
    yield Paragraph(f"You wrote: {words}" if words else "No answer.", "aside")


def _score(result: Result, items: Sequence[Item | HandItem]) -> str:
    if all(item.key in result.dropped for item in items):
        return "dropped"
    is_adjusted = any(item.key in result.awarded and isinstance(item, Item) for item in items)
    return ("adjusted, " if is_adjusted else "") + _out_of(*result.total(items))


def _out_of(got: float, most: float) -> str:
    return f"{points(got)} / {points(most)}"
