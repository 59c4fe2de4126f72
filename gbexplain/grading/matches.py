"""What `why` finds, and how its finds are weighed against each other and against chance."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gbexplain.grading.number_check import Cause
from gbexplain.grading.slips import Slip
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step

MOST_MATCHES = 5
_COMPARABLE = 0.5  # a difference in cost that leaves two matches about as likely
_NEARBY = 0.1  # as a share of a number, on either side of it

# What a match may be, besides the run's own number or a slip.
THRESHOLD = Slip("library-threshold", "", "", is_convention=True)
SETTINGS = Slip("other-settings", "", "", is_convention=True)
NEARLY = Slip("nearly", "", "")
ELSEWHERE = Slip("another-place", "", "")
CHANCE = Slip("by-chance", "", "")


@dataclass(frozen=True)
class Match:
    key: str
    words: str
    value: float
    cost: float  # lower is likelier
    slip: Slip | None = None
    step: Step | None = None  # in this run
    cause: Cause | None = None  # if a slip's formula gives it
    changes: Options = field(default_factory=dict)  # the settings that give it
    split: str = ""  # whose threshold it is, under those settings
    rivals: int = 0  # how many numbers of about its size were as likely
    predicted_row: int | None = None  # if it is on that row's page of `predict`


class Tried:
    """The values of about a number's size that a search has held against it."""

    def __init__(self, number: float):
        self.number = number
        self._by_cost: list[tuple[float, Array]] = []

    def add(self, values: Array, cost: float) -> None:
        nearby = values[np.abs(values - self.number) <= _NEARBY * abs(self.number)]
        if len(nearby):
            self._by_cost.append((cost, nearby))

    def rivals(self, match: Match) -> int:
        """How many different ones are at least as likely as a match, itself included."""
        likelier = [values for cost, values in self._by_cost if cost <= match.cost + 1e-9]
        values = np.concatenate([[match.value], *likelier])
        return len(np.unique(np.round(values / (abs(self.number) or 1), 10)))

    def chance(self, match: Match, width: float) -> float:
        """That a number of this size, taken at random, lies within `width` of one of those."""
        return self.rivals(match) * width / (2 * _NEARBY * abs(self.number) or np.inf)


def is_own(match: Match) -> bool:
    """Whether it is a number that this run works out."""
    return match.slip is None and (match.step is not None or match.predicted_row is not None)


def _within(reach: float, found: list[Match]) -> list[Match]:
    least = min((match.cost for match in found), default=0)
    return [match for match in found if match.cost <= least + reach + 1e-9]


def likeliest(found: list[Match], got: float) -> list[Match]:
    """The likeliest matches, with one of each kind, and none far behind the first."""
    alike = {
        "output": "weight",
        "margins": "predictions",
        "residual_sum": "G",
        "errors": "residuals",
    }

    def place(match: Match) -> tuple[float, bool]:
        """Of comparable matches, the number itself comes before one that rounds to it."""
        is_rounded = abs(match.value - got) > 1e-9 * abs(got) + 1e-12
        return round(match.cost + _COMPARABLE * is_rounded, 6), is_rounded

    kinds: dict[Any, Match] = {}
    for match in sorted(found, key=place):
        kind: Any = match.slip and tuple(part.code for part in match.slip.parts)
        if kind is None and match.step:
            at = match.step.at
            is_split = isinstance(match.step.place, Division)
            kind = at.iteration, is_split and at.path, alike.get(at.field, at.field)
        kinds.setdefault(kind, match)
    ranked = _within(2, list(kinds.values()))
    if own := [match for match in ranked if is_own(match)]:
        mistakes = [m for m in ranked if m.slip and m.slip.steps and not m.slip.is_convention]
        ranked = sorted(_within(_COMPARABLE, own) + mistakes[:1], key=place)
    return ranked[:MOST_MATCHES]
