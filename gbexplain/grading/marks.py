"""What marking produces."""

from dataclasses import dataclass
from typing import Any, Literal

from gbexplain.grading.number_check import Written
from gbexplain.grading.slips import Slip
from gbexplain.steps.keys import Key

Verdict = Literal["correct", "tied", "carried", "convention", "wrong", "blank"]


@dataclass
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
    remark: str = ""  # completes a sentence that starts with the answer, and gives nothing away
    written: Written | None = None
    place: Any = None  # the step of the working, or for a split the two candidates, for feedback

    @property
    def points(self) -> float:
        return 0.0 if self.verdict in ("wrong", "blank") else self.max_points


@dataclass(frozen=True)
class Marked:
    student: str
    source: str
    items: list[Item]
    remarks: list[str]
    error: str | None  # why the answers could not be read

    @property
    def score(self) -> float:
        return round(sum(item.points for item in self.items), 6)

    @property
    def slip_codes(self) -> list[str]:
        return list(dict.fromkeys(item.slip.code for item in self.items if item.slip))

    def by_question(self) -> dict[str, tuple[float, float]]:
        """Points, and the most there were. The candidates of a node count as one question."""
        groups: dict[str, list[Item]] = {}
        for item in self.items:
            groups.setdefault(item.question, []).append(item)
        return {
            key: (
                round(sum(i.points for i in items), 6),
                round(sum(i.max_points for i in items), 6),
            )
            for key, items in groups.items()
        }

    @property
    def max_score(self) -> float:
        return round(sum(item.max_points for item in self.items), 6)
