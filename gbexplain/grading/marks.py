"""What marking produces."""

import math
from dataclasses import dataclass, field
from typing import Literal

from gbexplain.grading.number_check import Cause
from gbexplain.grading.slips import Slip
from gbexplain.grading.typed_answers import Written
from gbexplain.grading.working import Working
from gbexplain.steps.step import Key, Step

Verdict = Literal["correct", "tied", "carried", "convention", "wrong", "blank"]

TOO_FEW_DIGITS = "is near, but too rough: give more digits"


@dataclass(eq=False)
class Item:
    at: Key
    key: str
    question: str  # what a gradebook files it under
    given: str | None
    max_points: float
    verdict: Verdict = "blank"
    expected: float | str | bool | None = None
    own: float | str | bool | None = None  # what follows from the student's earlier answers
    slip: Slip | None = None
    causes: list[Cause] = field(default_factory=list)  # all that give a number, likeliest first
    remark: str = ""  # completes a sentence that starts with the answer, and gives nothing away
    is_unreadable: bool = False
    is_exact: bool = False  # to the digit, what the student's own working gives
    is_other_side: bool = False  # the right number for the node's sibling
    written: Written | None = None
    step: Step | None = None  # in the student's own tree
    working: Working | None = None  # for a wrong answer, the numbers that came before it
    rivals: tuple[Step, Step] | None = None  # for a split, its score and the best one
    share_lost: float | None = None  # where a slip has a price, and else all or nothing

    @property
    def slips(self) -> tuple[Slip, ...]:
        return self.slip.parts if self.slip else ()

    @property
    def cause(self) -> Cause | None:
        """How its slip gives this very number."""
        return next((cause for cause in self.causes if cause.slip is self.slip), None)

    @property
    def is_top_candidate(self) -> bool:
        """For a split, whether it scores the same as the best."""
        if self.rivals is None:
            return False
        own, best = (float(score.value) for score in self.rivals)
        return math.isclose(own, best, rel_tol=1e-6, abs_tol=1e-12)

    @property
    def lacks_digits(self) -> bool:
        return self.remark == TOO_FEW_DIGITS

    @property
    def points(self) -> float:
        if self.share_lost is not None:
            return self.max_points * (1 - self.share_lost)
        return 0.0 if self.verdict in ("wrong", "blank") else self.max_points


@dataclass
class Marked:
    student: str
    source: str
    items: list[Item]
    remarks: list[str]
    error: str | None  # why the answers could not be read
    unasked: list[Item] = field(default_factory=list)  # answers that no question wanted
    fits_sheet: str | None = None  # another student's, which the numbers fit better than their own
    filed_as: str | None = None  # another student, after whom the file is named
    unread: list[str] = field(default_factory=list)  # headings and keys that name no question
    # Lists that are mostly wrong for no known reason, and that later answers follow from.
    unfounded: list[str] = field(default_factory=list)

    @property
    def every_item(self) -> list[Item]:
        return [*self.items, *self.unasked]

    def count(self, *verdicts: Verdict) -> int:
        """Unasked answers count too, so that dropping a question favours no sheet."""
        return sum(item.verdict in verdicts for item in self.every_item)

    @property
    def unreadable(self) -> list[Item]:
        return [item for item in self.items if item.is_unreadable and item.verdict == "wrong"]

    @property
    def score(self) -> float:
        return round(sum(item.points for item in self.items), 6)

    @property
    def slip_codes(self) -> list[str]:
        return list(dict.fromkeys(slip.code for item in self.items for slip in item.slips))

    @property
    def max_score(self) -> float:
        return round(sum(item.max_points for item in self.items), 6)
