"""The usual mistakes, and the other conventions that are no mistakes.

A slip is another expression for a step of `gbexplain.steps`. All later steps follow from it, so it
is recognised even when the step in which it was made is not among the answers. To add one, add a
row to its method's table, and its value on a worked example to `tests/grading/test_slips.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations
from typing import Any

from gbexplain.expression import Expression, ln
from gbexplain.problem import Settings
from gbexplain.steps.step import Step

NOT_BEST, ROUNDED_EARLY, SIGN = "not-best", "rounded-early", "sign"


@dataclass(frozen=True, eq=False)
class Slip:
    code: str
    formula: str  # completes "−29 is ..."
    message: str
    instead: dict[str, Callable[[Any], Expression]] = field(default_factory=dict)  # of the place
    then: dict[str, Callable[[Any, Expression], Expression]] = field(default_factory=dict)
    applies: Callable[[Settings], bool] = lambda settings: True
    is_convention: bool = False
    spreads: bool = True  # to the steps after it; a way of writing a number does not
    charged_once: bool = True
    topic: str = ""  # of `learn`, where it is not that of the step
    hidden_by: Callable[[Any], str | None] = lambda exam: None  # what keeps a sheet from showing it
    both: tuple["Slip", ...] = ()  # if it is two slips at once

    @cached_property
    def parts(self) -> tuple["Slip", ...]:
        return self.both or (self,)

    @cached_property
    def steps(self) -> tuple[str, ...]:
        """The names of those in which it is made."""
        return tuple(name for part in self.parts for name in (*part.instead, *part.then))


def in_base_ten(*names: str, **more: Any) -> Slip:
    """For the steps that are a logarithm."""
    return Slip(
        "log-base-ten",
        "log₁₀ in place of ln",
        "boosting uses the natural logarithm",
        then=dict.fromkeys(names, lambda at, right: right / ln(10)),
        **more,
    )


def expression_under(slips: tuple[Slip, ...], step: Step, right: Expression) -> Expression:
    """`instead` replaces a step's formula, and `then` does something more to its result."""
    for slip in slips:
        if step.name in slip.instead:
            right = slip.instead[step.name](step.place)
    for slip in slips:
        if step.name in slip.then:
            right = slip.then[step.name](step.place, right)
    return right


# Found without swapping a formula.
NEGATIVE = Slip(SIGN, "the negative of the answer", "check the sign")
EARLY = Slip(
    ROUNDED_EARLY, "what rounding along the way gives", "carry another decimal", is_convention=True
)
WEAKER = Slip(NOT_BEST, "a valid split, but not the best", "compare all the candidates")


@cache
def pairs_of(slips: tuple[Slip, ...]) -> tuple[Slip, ...]:
    """Every two that can be made together. A mistake comes before a convention."""
    in_order = sorted(slips, key=lambda slip: slip.is_convention)
    return tuple(
        Slip(
            one.code,
            f"{one.formula}, with {other.formula}",
            f"{one.message}, and {other.message}",
            is_convention=one.is_convention,
            spreads=one.spreads and other.spreads,
            both=(one, other),
        )
        for one, other in combinations(in_order, 2)
        if one.code != other.code and not one.instead.keys() & other.instead.keys()
    )
