"""One student's paper: the answers adopted from it so far, and the run that follows from them."""

import math
from collections.abc import Hashable
from functools import cached_property

import numpy as np

from gbexplain.engine.forced_splits import settle
from gbexplain.engine.formulas import Number
from gbexplain.engine.losses import Huber, Loss
from gbexplain.engine.overrides import Choice, Overrides
from gbexplain.engine.tree import Place
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.grading.rounding import Pencils
from gbexplain.grading.slips import Slip, slips_for
from gbexplain.grading.working import NoSuchNumber, Whole, Working
from gbexplain.problem import InputError, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import depth_of
from gbexplain.steps.keys import Key
from gbexplain.trace import Trace
from gbexplain.trace.nodes import Node, Tree

BY_HAND_ROWS = 200  # nobody works a longer table by hand, so no rounding is allowed for


def decimals_to_carry(trace: Trace) -> int:
    """Two, or more where the residuals are so small that two would lose them."""
    size = float(
        np.abs(trace.setup.y - trace.setup.loss.predict(trace.setup.base_margins(1))).max()
    )
    return max(2, 1 - math.floor(math.log10(size))) if size else 2


class Paper(Overrides):
    """With no answers, it is the key."""

    def __init__(self, key: Trace, splits: dict[tuple[int, int, str], Split] | None = None):
        self.key, self.splits = key, splits or {}
        self.adopted: dict[Hashable, dict[int, tuple[float, float]]] = {}
        self.margins_from_predictions: set[int] = set()  # iterations
        self.may_prune = bool(key.setup.needed_gain)
        self.decimals = decimals_to_carry(key)
        self.slips = slips_for(key.settings)
        self._is_key = splits is None
        self._trees: dict[int, list[Tree]] = {}
        self._sides: dict[Hashable, tuple[Array, Array]] = {}
        self._workings: dict[Hashable, Working] = {}

    def working(self, slip: Slip | None = None, rounding: bool = True, since: int = 0) -> Working:
        name = slip, rounding, since
        if name not in self._workings:
            pencils = Pencils(
                self.decimals if rounding and self.key.data.n_rows <= BY_HAND_ROWS else None
            )
            self._workings[name] = Working(self, pencils, slip.steps if slip else None, since)
        return self._workings[name]

    def value_under(
        self, slip: Slip | None, key: Key, rounding: bool = False, since: int = 0
    ) -> Array:
        """A slip that does not spread leaves the iterations before the key's alone."""
        since = key.iteration if slip and not slip.spreads else since
        return self.working(slip, rounding, since).value(key)

    def adopt(self, key: Key, value: float, last_digit: float) -> None:
        """Later steps go on from this value."""
        name = self.working().at(key).identity, key.field
        self.adopted.setdefault(name, {})[key.cell or 0] = value, last_digit
        self.may_prune |= key.field == "pruned"

    def refresh(self) -> None:
        """Forget what was worked out before the latest values were adopted."""
        self._workings.clear()

    @cached_property
    def trace(self) -> Trace:
        return (
            self.key if self._is_key else Trace(self.key.problem, self.key.setup.conventions, self)
        )

    def node(self, iteration: int, tree: int, path: str) -> Node:
        if iteration not in self._trees:
            self._trees[iteration] = self.trace.iteration(iteration).trees
        if path not in self._trees[iteration][tree].by_path:
            raise NoSuchNumber(f"this tree has no node {path}")
        return self._trees[iteration][tree].by_path[path]

    def sides(
        self, iteration: int, tree: int, path: str, typed: Split | None
    ) -> tuple[Array, Array]:
        """The rows that a node's split, or a typed one, sends each way."""
        name = iteration, tree, path, typed
        if name not in self._sides:
            node = self.node(iteration, tree, path)
            try:
                split = (
                    settle(node.tree.inputs, node.rows, typed, "") if typed else node.grown.split
                )
            except InputError:
                raise NoSuchNumber(f"that split leaves one side of node {path} empty") from None
            if split is None:
                raise NoSuchNumber(f"node {path} has no split")
            self._sides[name] = node.sides(split)
        return self._sides[name]

    def loss_at(self, iteration: int) -> Loss:
        setup = self.key.setup
        if not isinstance(setup.loss, Huber):
            return setup.loss
        margins = Whole(self.working(rounding=False), iteration - 1).margins[0]
        return setup.loss.for_iteration(setup.y, margins, setup.weights)

    def base(self, margins: list[Number]) -> list[Number]:
        return list(Whole(self.working(rounding=False), 0).base[0].tolist())

    def margins(self, iteration: int, margins: Array) -> Array:
        if not self.adopted:
            return margins
        return Whole(self.working(rounding=False), iteration - 1).margins[0].astype(margins.dtype)

    def derivatives(self, place: Place, residuals: Array, hessians: Array) -> tuple[Array, Array]:
        if not self.adopted:
            return residuals, hessians
        rows, weights = self.working(rounding=False).tree(*place), self.key.setup.weights
        return -rows.gradients[0] / weights, np.maximum(rows.hessians[0], 0) / weights

    def split(self, inputs: TreeInputs, path: str, rows: Array) -> Choice | None:
        forced, own = self.key.forced.split, self.splits.get((*inputs.place, path))
        try:
            if own is None or depth_of(path) >= inputs.setup.settings.depth:
                return forced(inputs, path, rows)
            is_forced = (*inputs.place, path) in self.key.forced.forced
            return Choice(settle(inputs, rows, own, ""), "force" if is_forced else "answer")
        except InputError:  # it leaves one side empty, so there is nothing to follow
            return None
