"""A slip's own arithmetic beside the right arithmetic, so that a student can check the diagnosis.

The lines are made from the expressions that the marker itself worked out. A slip may have been
made some steps before the answer. Those steps are then shown first.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gbexplain.expression import (
    Each,
    Expression,
    Numeral,
    Operation,
    decided,
    equal,
    evaluate,
    leaves,
)
from gbexplain.grading.number_check import Cause
from gbexplain.grading.slips import EARLY, NEGATIVE, Slip, expression_under
from gbexplain.grading.working import Working
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.worked_line import LONGEST_LIST, ValueOf, symbols_of, worked
from gbexplain.steps.step import Step

_MOST_EARLIER = 3  # lines for the steps in which one slip was made
_MOST_VISITED = 2_000


class Comparison(NamedTuple):
    slipped: list[Expression]  # the last of each is the answer's own line
    right: list[Expression]


def right_arithmetic(
    figures: Figures, step: Step, value_of: ValueOf | None = None, *before: Expression
) -> Expression:
    """A step done properly: from the run's numbers, or from those of a student's working."""
    inline = ["residuals"] if step.name == "gradients" else []
    return worked(figures, step, *before, inline=inline, value_of=value_of)


def without_result(line: Expression, step: Step) -> Expression:
    """A step's line up to its last equals sign, or its symbols if it only repeats a number."""
    assert isinstance(line, Operation)
    if line.operator == "Approximately":
        return line.operands[0]
    sides = line.operands[:-1]
    if not any(isinstance(leaf, Numeral) for side in sides for leaf in leaves(side)):
        return equal(*sides, symbols_of(step))
    return equal(*sides)


def compare(figures: Figures, step: Step, cause: Cause, working: Working) -> Comparison | None:
    """`working` holds the numbers that came before. None if a line would divide by zero."""
    slip = cause.slip
    slipped = working if slip in (NEGATIVE, EARLY) else working.under(slip, cause.since)
    working = working.without(slip)  # an earlier answer with the same slip is nothing to go on from
    value_of = partial(slipped.operand, pencil=cause.pencil)
    shown = [*_where_made(step, slip, slipped, working), step]
    comparison = Comparison([], [])
    for each in shown:
        formula = expression_under(slipped.made_in(each), each, each.expression)
        if each is step:
            ways_of_writing = tuple(part for part in slip.parts if not part.spreads)
            formula = expression_under(ways_of_writing, step, formula)
            formula = -formula if slip is NEGATIVE else formula
        if not _is_finite(formula, value_of):
            return None
        name = [each.symbol] if len(shown) > 1 else []
        comparison.slipped.append(
            worked(figures, _with_formula(each, formula), *name, value_of=value_of)
        )
        comparison.right.append(right_arithmetic(figures, each, working.exact, *name))
    return comparison


def _with_formula(step: Step, formula: Expression) -> Step:
    return Step(step.place, replace(step.definition, formula=lambda place: formula))


def _is_finite(formula: Expression, value_of: ValueOf) -> bool:
    try:
        with np.errstate(all="ignore"):
            return math.isfinite(evaluate(formula, value_of))
    except ZeroDivisionError:
        return False


def _where_made(answer: Step, slip: Slip, slipped: Working, right: Working) -> list[Step]:
    """The nearest earlier steps in which the slip changed a number, in the order of the working."""
    found: list[Step] = []
    unseen = {part for part in slip.parts if part.spreads and part.steps}
    unseen -= set(slipped.made_in(answer))
    level = [answer]
    visited = {answer.key}
    while level and unseen and len(visited) < _MOST_VISITED:
        operands = {x.key: x for step in level for x in _operands(step, slipped)}
        level = [
            step
            for key, step in operands.items()
            if key not in visited and slipped.operand(step, 0) != right.operand(step, 0)
        ]
        visited |= operands.keys()
        made_here = [step for step in level if unseen & set(slipped.made_in(step))]
        unseen -= {part for step in made_here for part in slipped.made_in(step)}
        found = made_here[:_MOST_EARLIER] + found
    return found


def _operands(step: Step, slipped: Working) -> Iterator[Step]:
    def within(formula: Expression) -> Iterator[Step]:
        for leaf in leaves(decided(formula, partial(slipped.operand, pencil=0))):
            if isinstance(leaf, Each):
                yield from within(leaf.listed(LONGEST_LIST))
            elif isinstance(leaf, Step):
                yield leaf

    return within(expression_under(slipped.made_in(step), step, step.expression))
