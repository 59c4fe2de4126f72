"""Whether a paper's numbers were worked from another student's sheet.

Nothing here says how that came about. A sheet may have been copied, or just mixed up.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from gbexplain.grading.marking import Exam
from gbexplain.grading.marks import Marked
from gbexplain.grading.typed_answers import Written
from gbexplain.problem.answers import Submission
from gbexplain.steps.step import Key, NoSuchNumber

_FEWER_ERRORS = 2  # that the other sheet must leave unexplained
_TELLING_DIGITS = 7  # in the numbers that only the other sheet gives
_COMPARED_ANSWERS, _COMPARED_SHEETS = 12, 3


def _unexplained(marked: Marked) -> int:
    return sum(x.verdict == "wrong" and x.slip is None for x in marked.every_item if x.written)


def _from_sheet(name: str, marked: Marked) -> Marked:
    """A slip or a convention that gives another sheet's number does so by chance."""
    for item in marked.every_item:
        if item.verdict in ("wrong", "convention") and not item.is_unreadable:
            item.verdict, item.slip, item.remark = "wrong", None, "is not right for this sheet"
    return replace(marked, fits_sheet=name)


class Sheets:
    def __init__(self, names: Sequence[str], exam_of: Callable[[str], Exam]):
        self.names, self.exam_of = names, exam_of
        self._on_every_sheet = cache(lambda key: np.array([self._value(x, key) for x in names]))

    def mark(self, submission: Submission, own: str) -> Marked:
        marked = self.exam_of(own).mark(submission)
        # A slip on another sheet's numbers may look like a slip on one's own, so both count.
        n_wrong = marked.count("wrong")
        if len(self.names) < 2 or n_wrong < _FEWER_ERRORS or not _unexplained(marked):
            return marked
        for name in self._likeliest(marked, own):
            theirs = self.exam_of(name).mark(submission)
            has_fewer = theirs.count("wrong") + _FEWER_ERRORS <= n_wrong
            if has_fewer and _unexplained(theirs) < _unexplained(marked):
                return _from_sheet(name, self.exam_of(own).mark(submission, carries=False))
        return marked

    def _value(self, name: str, key: Key) -> float:
        exam = self.exam_of(name)
        try:
            return exam.judge.target(exam.paper.steps.step(key)).value
        except NoSuchNumber:
            return np.nan

    def _likeliest(self, marked: Marked, own: str) -> list[str]:
        """The sheets that give many more digits of the answers than the paper's own does."""
        answers: dict[tuple[str, float], tuple[Key, Written]] = {}
        # The first steps come straight from the table, so a slip further on leaves them alone.
        order = self.exam_of(own).paper.steps.order
        for item in sorted(marked.every_item, key=lambda item: order(item.at)):
            if item.written and item.at.candidate is None:
                answers.setdefault(
                    (item.at.field, abs(item.written.value)), (item.at, item.written)
                )
        digits = np.zeros(len(self.names))
        for key, written in list(answers.values())[:_COMPARED_ANSWERS]:
            reach = max(
                written.last_digit if written.last_digit < 1 else 0, 1e-3 * abs(written.value), 1e-9
            )
            agrees = np.abs(self._on_every_sheet(key) - written.value) <= reach
            digits += agrees * min(len(f"{written.value:.4g}".strip("-0.").replace(".", "")) + 1, 4)
        lead = digits - digits[self.names.index(own)]
        best = np.argsort(-lead, kind="stable")[:_COMPARED_SHEETS]
        return [self.names[i] for i in best if lead[i] >= _TELLING_DIGITS]
