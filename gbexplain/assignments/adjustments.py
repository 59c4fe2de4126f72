"""Applying the teacher's own marks to the marker's. `readers/adjustments.py` has their file.

A student's own row comes before one for everyone, except that a dropped question stays dropped.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from gbexplain.assignments.results import Change, HandItem, Result, points_text
from gbexplain.grading.answer_sheet import WRONG_LENGTH
from gbexplain.grading.marks import Item
from gbexplain.problem import InputError
from gbexplain.problem.errors import nearest, quoted
from gbexplain.problem.numbers import written
from gbexplain.readers.adjustments import EVERY_STUDENT, Adjustment

Items = tuple[Item | HandItem, ...]


def as_given(items: Items) -> str:
    """The student's words, on one line."""
    return " ".join("; ".join(dict.fromkeys(item.given or "" for item in items)).split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def stamp(student: str, items: Items) -> str:
    """Whose answer to what, and then its words. No spreadsheet takes it for a number."""
    whose = " ".join([student.casefold(), *(item.key for item in items)])
    return f"w{_digest(whose)}-{_digest(as_given(items))}"


def _is_outdated(row: Adjustment, today: str) -> bool:
    """Whether it was written for other words. A stamp copied from another row says nothing."""
    return row.stamp != today and row.stamp.partition("-")[0] == today.partition("-")[0]


def items_named(text: str, result: Result) -> Items:
    """Those of a question, a cell or a whole problem. A key may be written in any of its ways."""
    wanted = text.casefold()
    for each in result.parts:
        part = each.part
        if part.name and wanted == part.name.casefold():
            return tuple(each.questions)
        if not wanted.startswith(part.prefix.casefold()):
            continue
        rest = text[len(part.prefix) :]
        spellings = {wanted, f"{part.prefix}iteration1.{rest}".casefold()}
        if found := [item for item in each.questions if item.question.casefold() in spellings]:
            return tuple(found)
        try:
            cells = part.exam.keys.cells(part.exam.keys.parse(rest))
        except InputError:
            continue
        return tuple(item for item in each.marked.items if item.at in cells)
    return ()


@dataclass
class Adjustments:
    rows: list[Adjustment]

    def for_class(self, students: Iterable[str], is_whole_class: bool) -> "Adjustments":
        """With each student's id as the class has it. An unknown one is an error."""
        known = {student.casefold(): student for student in students}
        rows = []
        for row in self.rows:
            student = known.get(row.student.casefold()) or _as_it_was(row.student, known.values())
            if student or row.student == EVERY_STUDENT:
                rows.append(replace(row, student=student or EVERY_STUDENT))
            elif is_whole_class and (row.gives_mark or row.comment):
                hint = nearest(row.student, known.values()) or (
                    " Give an id from the roster (--roster, if the worksheet has none), or * for "
                    "everyone."
                )
                raise InputError(f"{row.where}: there is no student {quoted(row.student)}.{hint}")
        return Adjustments(rows)

    def check(self, results: Sequence[Result], blank: Callable[[str], Iterable[Result]]) -> None:
        """`blank` gives a student's unanswered sheet, or everyone's."""
        for row in self.rows:
            if row.gives_mark and not row.question:
                raise InputError(f"{row.where}: points need a question.")
            if not row.question or not (row.gives_mark or row.comment):
                continue
            papers = [each for each in results if _is_for(row, each)]
            questions: dict[str, None] = {}
            for paper in chain(papers, blank(row.student)):
                if items_named(row.question, paper):
                    break
                questions |= dict.fromkeys(item.question for item in paper.questions)
            else:
                hint = nearest(row.question, questions) or " The gradebook's columns name them."
                raise InputError(f"{row.where}: there is no question {quoted(row.question)}.{hint}")

    def apply(self, result: Result) -> None:
        groups: dict[Items, list[Adjustment]] = {}
        for row in self.rows:
            if _is_for(row, result) and (row.gives_mark or row.comment):
                items = items_named(row.question, result) if row.question else ()
                if items or not row.question:
                    groups.setdefault(items, []).append(row)
        # A row about one cell of a list has the last word on it.
        for items in sorted(groups, key=len, reverse=True):
            _apply(result, items, groups[items])
        order = {item.key: position for position, item in enumerate(result.questions)}
        result.changes.sort(key=lambda change: order.get(change.first_key, -1))

    def to_be_marked(self, result: Result) -> Iterator[tuple[str, Items]]:
        """The answers that wait for a person or that the marker cannot read, and have no row."""
        names = [item.key for item in result.waiting] + result.rewritten
        names += [x.question if x.given == WRONG_LENGTH else x.key for x in result.unreadable]
        have = {(x.question.casefold(), x.stamp) for x in self.rows if _is_for(x, result)}
        for name in dict.fromkeys(names):
            items = items_named(name, result)
            if items and (name.casefold(), stamp(result.student, items)) not in have:
                yield name, items


def _is_for(row: Adjustment, result: Result) -> bool:
    return row.student == EVERY_STUDENT or row.student.casefold() == result.student.casefold()


def _as_it_was(cell: str, students: Iterable[str]) -> str | None:
    """A spreadsheet drops an id's leading zeros, and a quote keeps one from being a formula."""
    fitting = [x for x in students if cell == f"'{x}" or (x.isdigit() and cell == x.lstrip("0"))]
    return fitting[0] if len(fitting) == 1 else None


def _apply(result: Result, items: Items, rows: list[Adjustment]) -> None:
    """All the rows about one question of one paper."""
    # A mark for words that have changed since stands until the new ones have theirs.
    current = [row for row in rows if not _is_outdated(row, stamp(result.student, items))]
    outdated = [row for row in rows if row not in current and row.gives_mark]
    is_marked = any(x.is_dropped or (x.gives_mark and x.student != EVERY_STUDENT) for x in current)
    if outdated and not is_marked:
        current.append(outdated[-1])
        result.rewritten += [] if result.error else [_name(items, outdated[-1])]
    rows = current
    if not rows:
        return
    most = sum(item.max_points for item in items)
    is_dropped = any(row.is_dropped for row in rows)
    decisive = None if is_dropped else _decisive(rows, items, most)
    points = decisive.points if decisive else None
    if is_dropped:
        result.dropped |= {item.key for item in items}
    elif decisive and points is not None:
        result.awarded |= {item.key: points * item.max_points / (most or 1) for item in items}
        result.has_own_points |= decisive.student != EVERY_STUDENT
    comments = [
        row.comment for row in rows if row is decisive or row.points in (None, points) or is_dropped
    ]
    is_by_marker = any(isinstance(item, Item) for item in items)
    result.changes.append(
        Change(
            question=_name(items, rows[0]),
            first_key=items[0].key if items else "",
            before=round(sum(x.points for x in items), 6) if is_by_marker else None,
            points=points,
            max_points=round(most, 6),
            is_dropped=is_dropped,
            comment=" ".join(dict.fromkeys(filter(None, comments))),
        )
    )


def _decisive(rows: list[Adjustment], items: Items, most: float) -> Adjustment | None:
    """The row whose points count."""
    marks = [row for row in rows if row.points is not None]
    marks = [row for row in marks if row.student != EVERY_STUDENT] or marks
    for row in marks:
        if len({item.question for item in items}) > 1:
            raise InputError(f"{row.where}: points are for one question, not for a whole problem.")
        if row.points != marks[0].points:
            raise InputError(
                f"{row.where}: {marks[0].where.rpartition(', ')[2]} gives other points for the "
                "same answer. Keep one of the two."
            )
        if (row.points or 0) > most + 1e-4:
            raise InputError(
                f"{row.where}: {row.question} is out of {points_text(most)}, so it cannot "
                f"have {written(row.points or 0)} points."
            )
    return marks[0] if marks else None


def _name(items: Items, row: Adjustment) -> str:
    """As the marks name it, however the row did."""
    if len(items) == 1:
        return items[0].key
    return items[0].question if len({item.question for item in items}) == 1 else row.question
