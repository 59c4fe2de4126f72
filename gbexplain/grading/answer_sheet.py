"""Which question each of a submission's answers belongs to."""

from collections.abc import Mapping

from gbexplain.grading.headings import question_under
from gbexplain.problem import InputError
from gbexplain.problem.answers import Answer, Submission
from gbexplain.problem.errors import counted
from gbexplain.steps.keys import Keys
from gbexplain.steps.step import Key

WRONG_LENGTH = "a list of the wrong length"
_MOST_REMARKS = 20


class AnswerSheet:
    def __init__(self, submission: Submission, keys: Keys, asked: Mapping[Key, float] | None):
        self.submission, self.keys, self.asked = submission, keys, asked
        self.given: dict[Key, str] = {}
        self.shares: dict[Key, float] = {}  # of one point for each key, where nothing is asked
        self.remarks: list[str] = []
        self.unread: list[str] = []  # headings and keys that name no question, yet have an answer
        for text, answer in submission.answers.items():
            self._read(text, answer)

    def _read(self, text: str, answer: Answer) -> None:
        try:
            key = self._key(text)
        except InputError as error:
            if len(self.remarks) < _MOST_REMARKS and not self.submission.is_trace:
                self.remarks.append(str(error))
                self.unread += [text] if any(answer) else []
            return
        cells = self.keys.cells(self._as_asked(key))
        values = answer if isinstance(answer, list) else [answer]
        if len(cells) > 1 and len(values) == 1:
            values = _listed(values[0], len(cells))
        if len(values) != len(cells) and any(values):
            self.remarks.append(
                f"{text} has {counted(len(values), 'value')}, and needs {len(cells)}."
            )
            values = [WRONG_LENGTH] * len(cells)
        for cell, value in zip(cells, values, strict=False):
            if value and self.given.setdefault(cell, value) != value:
                self.remarks.append(f"{self.keys.text(cell)} is given twice. The first is marked.")
            if value:
                self.shares[cell] = 1 / len(cells)

    def _key(self, text: str) -> Key:
        try:
            return self.keys.parse(text)
        except InputError:
            if key := question_under(text, self.asked or (), self.keys.steps):
                return key
            raise

    def _as_asked(self, key: Key) -> Key:
        """A candidate may have any threshold that divides the table as the asked one does."""
        if key.candidate is None or key in (self.asked or [key]):
            return key
        typed = key.candidate
        values = self.keys.data.features[key.candidate.feature].values
        for asked in self.asked or ():
            if (
                asked.candidate
                and asked._replace(candidate=key.candidate) == key
                and asked.candidate.feature == key.candidate.feature
                and (
                    typed.is_multiway
                    or (asked.candidate.goes_left(values) == typed.goes_left(values)).all()
                )
            ):
                return asked
        return key


def _listed(text: str, wanted: int) -> list[str]:
    """A list typed as one piece of text, with whichever separator gives the right count."""
    text = text.strip().removeprefix("[]").strip()  # typed after the template's empty list
    is_wrapped = text[:1] in "[(" and text.count(text[:1]) == 1 and text[-1:] in "])"
    inner = text[1:-1] if is_wrapped else text
    splits = [[part.strip() for part in inner.split(mark)] for mark in (";", ", ", ",", None)]
    return next((parts for parts in splits if len(parts) == wanted), max(splits, key=len))
