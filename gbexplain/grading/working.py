"""A run's steps as they are done by hand: each number from the ones written before it.

Several imagined students work side by side, so every value has a last axis with an entry for each.
They differ either in how they round (see `rounding.py`) or in the slip that they make. Where a
real student's own number has been adopted, they all go on from that.
"""

from collections.abc import Hashable, Sequence
from copy import copy
from functools import cache
from itertools import takewhile

import numpy as np

from gbexplain.engine.formulas import FLAT
from gbexplain.expression import (
    OPERATIONS,
    Constant,
    Expression,
    Operations,
    Quantity,
    Value,
    evaluate,
)
from gbexplain.grading.rounding import Pencils
from gbexplain.grading.slips import Slip, expression_under
from gbexplain.problem.dataset import Array
from gbexplain.steps.givens import BY_HAND_ROWS
from gbexplain.steps.members import Member
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Step

# By a step's identity and then its row: the value, and what one in its last place is worth.
Adopted = dict[tuple[Hashable, str], dict[int | None, tuple[float, float]]]
Lanes = dict[str, dict[tuple[Slip, ...], list[int]]]

_STRIDE = 5  # iterations that are worked out in one go, well within Python's depth of recursion


def _divide(top: Value, bottom: Value) -> Value:
    """An H that was rounded to 0 gives no step, as in the engine."""
    return top / np.where(np.abs(bottom) > FLAT, bottom, np.inf)


@cache
def _lanes(slips: tuple[Slip | None, ...], spreading: bool) -> Lanes:
    """For each step's name: the slips that are made in it, and by which students."""
    lanes: Lanes = {}
    for student, slip in enumerate(slips):
        parts = [part for part in slip.parts if part.spreads == spreading] if slip else []
        for name in {name for part in parts for name in part.steps}:
            made = tuple(part for part in parts if name in part.steps)
            lanes.setdefault(name, {}).setdefault(made, []).append(student)
    return lanes


class Working:
    def __init__(
        self,
        steps: Steps,
        adopted: Adopted,
        pencils: Pencils,
        slips: Sequence[Slip | None],
        since: int,
        supplied: Sequence[tuple[Step, Array]],
    ):
        """One slip for all the pencils, or one pencil for each slip, from iteration `since` on."""
        self.steps, self.adopted, self.pencils, self.since = steps, adopted, pencils, since
        self.slips, self.width = tuple(slips), max(pencils.count, len(slips))
        self._spreading, self._final = _lanes(self.slips, True), _lanes(self.slips, False)
        self._is_long = steps.data.n_rows > BY_HAND_ROWS
        self._known: dict[Hashable, Array] = {}
        self.supplied = supplied  # everyone starts from these values, so no slip reaches them
        for step, by_pencil in supplied:
            values = by_pencil[..., : pencils.count]
            self._known[step.identity] = np.broadcast_to(values, (*values.shape[:-1], self.width))
        self._operations = {
            **OPERATIONS,
            "Divide": _divide,
            "Power": lambda base, exponent: pencils.write(
                base**exponent, "a square", is_product=True
            ),
        }

    def answers(self, step: Step) -> Array:
        """What each student writes down for a step."""
        with np.errstate(all="ignore"):
            if step.identity not in self._known and not self._is_recorded(step):
                first = self.since if self._is_long and not self.adopted else 0
                for iteration in range(first + _STRIDE, step.at.iteration, _STRIDE):
                    self._of(self.steps.row(iteration, 0, None).prediction)
            values = self._of(step)
            if step.name in self._final:
                values = self._slipped(step, step, values, self._final[step.name])
                values = self.pencils.write(
                    values, step.name, is_product=step.definition.is_product
                )
            return values

    def exact(self, leaf: Constant | Quantity) -> Value:
        """The first student's value, who never rounds. For `evaluate`."""
        return self.answers(leaf)[..., 0] if isinstance(leaf, Step) else leaf.value

    def forget_from(self, identity: Hashable) -> None:
        """A step has a new value. Only what was worked out after it can depend on it."""
        if identity in self._known:
            self._known = dict(takewhile(lambda known: known[0] != identity, self._known.items()))

    def as_it_stands(self) -> "Working":
        """A copy that later answers do not change."""
        frozen = copy(self)
        frozen._known = dict(self._known)
        frozen.adopted = {identity: dict(cells) for identity, cells in self.adopted.items()}
        return frozen

    def without(self, slip: Slip) -> "Working":
        """The same numbers to start from, less any that were adopted where this slip is made."""
        kept = {key: cells for key, cells in self.adopted.items() if key[1] not in slip.steps}
        if len(kept) == len(self.adopted):
            return self
        return Working(self.steps, kept, self.pencils, self.slips, self.since, self.supplied)

    def under(self, slip: Slip, since: int) -> "Working":
        """The same numbers to start from, with a slip made."""
        return Working(self.steps, self.adopted, self.pencils, [slip], since, self.supplied)

    def operand(self, leaf: Constant | Quantity, pencil: int) -> Value:
        """The number that one student goes on from. For `evaluate`."""
        with np.errstate(all="ignore"):
            return self._of(leaf)[..., pencil][()] if isinstance(leaf, Step) else leaf.value

    def made_in(self, step: Step) -> tuple[Slip, ...]:
        """In a working with one slip: the parts of it that change this step for later ones."""
        return next(iter(self._slips_in(step)), ())

    def _slips_in(self, step: Step) -> dict[tuple[Slip, ...], list[int]]:
        iteration = step.place.at.iteration
        is_before_any_tree = step.place.is_column and not iteration and step.name != "losses"
        if iteration < self.since or is_before_any_tree:
            return {}
        return self._spreading.get(step.name, {})

    def _is_recorded(self, step: Step) -> bool:
        """On a long table, what no slip or answer has touched is not worked out again."""
        return self._is_long and not self.adopted and step.at.iteration < self.since

    def _of(self, leaf: Constant | Quantity) -> Value:
        if not isinstance(leaf, Step):
            value = leaf.value
            return value[:, None].astype(float) if isinstance(value, np.ndarray) else float(value)
        if self._is_recorded(leaf):
            return np.asarray(leaf.value, dtype=float)[..., None].repeat(self.width, axis=-1)
        values = self._known.get(leaf.identity)
        if values is None:
            values = self._work_out(getattr(leaf.place.whole, leaf.name))
            if not (self._is_long and isinstance(leaf.place, Member)):
                self._known[leaf.identity] = values
        row = leaf.place.row_number
        return values if row is None else values[row]

    def _operations_in(self, step: Step) -> Operations:
        if not step.definition.rounds_terms:
            return self._operations

        def term(*factors: Value) -> Value:
            product = OPERATIONS["Multiply"](*factors)
            return self.pencils.write(product, "a term", step.place.identity, is_product=False)

        return {**self._operations, "Multiply": term}

    def _work_out(self, step: Step) -> Array:
        shape = (self.steps.data.n_rows, self.width) if step.place.is_column else (self.width,)
        values = np.empty(shape)
        values[...] = evaluate(step.expression, self._of, self._operations_in(step))
        if made := self._slips_in(step):
            values = self._slipped(step, step.expression, values, made)
        if step.definition.is_rounded:
            values = self.pencils.write(
                values, step.name, step.place.identity, is_product=step.definition.is_product
            )
        elif step.name == "pruned" and self.pencils.count > 1:
            values[:] = values[0]  # rounding may move a gain, but is not taken to change the tree
        for row, (value, last_digit) in self.adopted.get(step.identity, {}).items():
            values[... if row is None else row] = value + last_digit * self.pencils.wobble
        return values

    def _slipped(
        self, step: Step, right: Expression, values: Array, made: dict[tuple[Slip, ...], list[int]]
    ) -> Array:
        values = values.copy()
        for slips, students in made.items():
            theirs = np.empty_like(values)
            theirs[...] = evaluate(
                expression_under(slips, step, right), self._of, self._operations_in(step)
            )
            if len(self.slips) == 1:
                return theirs
            values[..., students] = theirs[..., students]
        return values
