"""One student's paper: the answers adopted from it so far, and the run that follows from them."""

import math
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from gbexplain.engine.forced_splits import settle
from gbexplain.engine.overrides import Choice, Overrides
from gbexplain.engine.tree import TreePlace
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.expression import evaluate
from gbexplain.grading.rounding import Pencils
from gbexplain.grading.slips import Slip
from gbexplain.grading.working import Adopted, Working
from gbexplain.problem import InputError, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import depth_of
from gbexplain.steps.givens import BY_HAND_ROWS
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Given, Step
from gbexplain.trace import Trace

_NEVER = 10**9  # the iteration from which a working with no slip departs from the trace


class Paper(Overrides):
    """With no answers, it is the key."""

    def __init__(self, key: Trace, splits: dict[tuple[int, int, str], Split] | None = None):
        self.key, self.splits, self._is_key = key, splits or {}, splits is None
        self.adopted: Adopted = {}
        self.decimals, self.advised_decimals = key.settings.method.steps.decimals(key)
        self.is_by_hand = key.data.n_rows <= BY_HAND_ROWS
        self.slips = key.settings.method.slips(key.settings)
        self._workings: dict[Hashable, Working] = {}
        self._supplied: list[tuple[Step, Array]] = []

    @cached_property
    def steps(self) -> Steps:
        key = self.key
        return Steps(key if self._is_key else Trace(key.problem, key.setup.conventions, self))

    def supplying(self, supplied: Sequence[Step]) -> "Paper":
        """For a question that states these numbers. One cell stands for its whole column."""
        plain, other = self.working(), copy(self)
        wholes = {step.identity: getattr(step.place.whole, step.name) for step in supplied}
        other._supplied = [(step, plain.answers(step)) for step in wholes.values()]
        other._workings = {}
        return other

    def _start(self, pencils: Pencils, slips: Sequence[Slip | None], since: int) -> Working:
        return Working(self.steps, self.adopted, pencils, slips, since, self._supplied)

    def working(self, slip: Slip | None = None, since: int = 0) -> Working:
        """Under each way of rounding. Nobody rounds a long table's numbers by hand."""
        if (slip, since) not in self._workings:
            pencils = Pencils(self.decimals if self.is_by_hand else None)
            made = self._start(pencils, [slip], since if slip else _NEVER)
            if slip and not self.is_by_hand:
                return made  # one for each slip would take too much memory to keep
            self._workings[slip, since] = made
        return self._workings[slip, since]

    def under_each(
        self, slips: tuple[Slip, ...], steps: Sequence[Step], since: int = 0
    ) -> Iterator[tuple[Slip, Step, float]]:
        """What each slip makes of each step, unrounded, where that is not the right value."""
        for group in [slips] if self.is_by_hand else [(slip,) for slip in slips]:
            working = self._workings.get((group, since))
            if working is None:
                working = self._start(Pencils(None), (None, *group), since)
            if self.is_by_hand:
                self._workings[group, since] = working
            for step in steps:
                right, *values = working.answers(step).tolist()
                for slip, value in zip(group, values, strict=True):
                    if abs(value - right) > 1e-9 * abs(right) + 1e-12 and abs(value) < math.inf:
                        yield slip, step, value
            del working  # before the next is made, since each has several columns of the table

    def adopt(self, step: Step, value: float, last_digit: float = 0) -> None:
        """Later steps go on from this value, and from its twin with the other sign."""
        self._set(step, value, last_digit)
        place = step.place
        if isinstance(place, Group) and step.name in ("G", "residual_sum"):
            self._set(place.residual_sum if step.name == "G" else place.G, -value, last_digit)
        elif isinstance(place, Row) and step.name == "gradients":
            weight = float(self.key.setup.weights[place.at.cell])
            self._set(place.residuals, -value / weight, last_digit / weight)

    def moves(self, answers: Sequence[tuple[Step, float]], later: Step) -> bool:
        """Whether going on from these answers, and from no others, changes a later step."""
        scratch = copy(self)
        scratch.steps = self.steps
        scratch.adopted = {}
        scratch._workings = {}
        before = scratch.working().exact(later)
        for step, value in answers:
            scratch.adopt(step, value)
        scratch._workings = {}
        return not np.isclose(scratch.working().exact(later), before, rtol=1e-9, atol=1e-12)

    def _set(self, step: Step, value: float, last_digit: float) -> None:
        self.adopted.setdefault(step.identity, {})[step.place.row_number] = value, last_digit
        for working in self._workings.values():
            working.forget_from(step.identity)

    def infer_margins(self, iteration: int) -> None:
        """A student who gives only predictions goes on from the margins that those imply."""
        steps = self.steps
        loss = steps.loss

        def margins_of(predictions: Array) -> Array:
            return evaluate(loss.margin_formula(Given("", "p", predictions)), lambda x: x.value)

        columns = [steps.row(iteration, k, None).predictions for k in range(steps.n_trees)]
        shares = np.array([self.working().exact(column) for column in columns])
        given = {
            row: digit
            for x in columns
            for row, (_, digit) in self.adopted.get(x.identity, {}).items()
        }
        for row, last_digit in given.items():
            p = shares[:, row].ravel()
            if loss.for_classes() and (p >= 1).any():
                continue
            with np.errstate(all="ignore"):
                margins = margins_of(p)
                slopes = (margins - margins_of(p * (1 - 1e-7))) / (1e-7 * p)
            for k in range(len(p)) if np.isfinite(margins).all() else ():
                self._set(steps.row(iteration, k, row).margins, margins[k], last_digit * slopes[k])

    def margins(self, iteration: int, margins: Array) -> Array:
        if not self.adopted:
            return margins
        own = np.empty_like(margins)
        for k in range(len(own)):
            own[k] = self.working().exact(self.steps.row(iteration - 1, k, None).margin)
        return own

    def row_weights(self, iteration: int, weights: Array) -> Array:
        column = self.steps.row(iteration - 1, 0, None).next_weight if self.adopted else None
        if column is None:
            return weights
        own = np.abs(self.working().exact(column))
        return own / own.sum() if 0 < own.sum() < math.inf else weights

    def derivatives(
        self, place: TreePlace, residuals: Array, hessians: Array
    ) -> tuple[Array, Array]:
        if not self.adopted:
            return residuals, hessians
        rows, exact, weights = (
            self.steps.row(*place, None),
            self.working().exact,
            self.key.setup.weights,
        )
        return -exact(rows.gradients) / weights, np.maximum(exact(rows.hessians), 0) / weights

    def split(self, inputs: TreeInputs, path: str, rows: Array) -> Choice | None:
        forced, own = self.key.forced.split, self.splits.get((*inputs.place, path))
        try:
            if own is None or depth_of(path) >= inputs.setup.settings.depth:
                return forced(inputs, path, rows)
            is_forced = (*inputs.place, path) in self.key.forced.forced
            return Choice(settle(inputs, rows, own, ""), "force" if is_forced else "answer")
        except InputError:  # it leaves one side empty, so there is nothing to follow
            return None
