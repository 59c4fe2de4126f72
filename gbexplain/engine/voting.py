"""AdaBoost: trees that vote for a class, and the row weights that each leaves for the next.

With two classes a vote is +1 or −1. With more it is a class's number, from 0, and the method is
SAMME (Zhu, Zou, Rosset and Hastie, 2009). The row weights always add up to 1.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from gbexplain.engine.formulas import FLAT, Number
from gbexplain.engine.lines import Line
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import Tree, leaves_reached
from gbexplain.engine.tree_inputs import PURE, Leaf, Pair, Sums, TreeInputs
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT

Ending = Literal["perfect", "chance"]


def impurity(class_weights: Array, kind: str | None) -> Number:
    """A node's weight, times its error, Gini or entropy. Classes are the first axis.

    >>> [round(impurity(np.array([0.3, 0.1]), kind), 4).item() for kind in ("error", "gini")]
    [0.1, 0.15]
    """
    W = class_weights.sum(axis=0)
    if kind == "error":
        return W - class_weights.max(axis=0)
    shares = class_weights / (W + (W <= FLAT))
    if kind == "gini":
        return (class_weights * (1 - shares)).sum(axis=0)
    return 0 - (class_weights * np.log2(np.where(shares > 0, shares, 1))).sum(axis=0)


class Round(NamedTuple):
    """What comes of one tree."""

    is_wrong: Array  # for each row
    error: Number  # ε
    alpha: float
    Z: float
    weights: Array  # for the next tree
    ending: Ending | None  # why there is no next tree


def _round(
    setup: Setup, weights: Array, votes: Iterable[tuple[int, Array]], alpha: float | None = None
) -> Round:
    """`votes` has each leaf's class, and its rows. Without an α, the formula's is taken."""
    is_wrong, K = np.zeros(len(weights), dtype=bool), len(setup.data.classes or ())
    for voted, rows in votes:
        is_wrong[rows] = setup.data.y[rows] != voted
    error = (weights * is_wrong).sum()
    ending: Ending | None = None
    if error <= 0:
        ending, odds = "perfect", 1
    elif error * K >= (K - 1) * (1 - setup.conventions.tie):
        ending, odds = "chance", 1
    else:
        odds = (1 - error) / error * (K - 1)
    power = min(float(setup.eta) * math.log(odds), 600)
    # A wrong row gains this factor on a right one, whichever way α is written.
    factor = odds if setup.eta == 1 else math.exp(power)
    has_half = setup.settings.vote == "half"
    by_formula = power / 2 if has_half else power
    alpha = by_formula if alpha is None else alpha
    if abs(alpha - by_formula) > 1e-9:  # a saved model's, on another table; or a perfect tree's
        factor = math.exp(min(2 * alpha if has_half else alpha, 600))
    scaled = np.where(is_wrong, weights * factor, weights)
    Z = float(scaled.sum()) * (math.exp(-alpha) if has_half else 1)
    return Round(is_wrong, error, alpha, Z, scaled / scaled.sum(), ending)


def leaf_for(voted: int, n_classes: int, alpha: float) -> Leaf:
    if n_classes == 2:
        return Leaf(2 * voted - 1, alpha * (2 * voted - 1), 0)
    return Leaf(voted, alpha, voted)


def class_of(vote: Number, setup: Setup) -> int:
    return int(vote > 0) if len(setup.y) == 1 else int(vote)


def round_of(setup: Setup, weights: Array, tree: Tree, by_formula: bool = False) -> Round:
    """With the α that the tree has, unless the formula's is asked for."""
    leaves = leaves_reached(tree, [feature.values for feature in setup.features])
    votes = ((class_of(leaf.weight, setup), rows) for leaf, rows in leaves)
    return _round(setup, weights, votes, None if by_formula else abs(leaves[0][0].output))


@dataclass(frozen=True, eq=False)
class VoteInputs(TreeInputs):
    """The residuals are the classes as ±1, and the hessians are the row weights.

    For two classes, those are the derivatives of exponential loss, scaled to add up to 1.
    """

    perfect_alpha: float = 1  # for a tree with ε = 0, where the formula's α is infinite

    def _weighted(self, values: Array) -> Array:
        return values

    @cached_property
    def g(self) -> Array:
        return 0 - self.residuals * self.row_hessians

    @cached_property
    def by_class(self) -> Array:
        """(n_classes, n_rows): each row's weight, under its own class."""
        classes = np.arange(len(self.setup.data.classes or ()))
        return self.h * (self.setup.data.y == classes[:, None])

    @property
    def is_two_way(self) -> bool:
        """Whether the two sides of a split must vote opposite ways."""
        settings = self.setup.settings
        return settings.stump == "error" and settings.depth == 1 and len(self.by_class) == 2

    @property
    def offers_no_split(self) -> bool:
        """Opposite votes may be worse than one vote for every row, so that is a stump too."""
        return self.is_two_way and not self.setup.settings.always_split

    def majority(self, class_weights: Array) -> Array:
        """The heaviest class. A tie goes to the first."""
        heaviest = class_weights.max(axis=0) * (1 - self.setup.conventions.tie)
        return (class_weights >= heaviest).argmax(axis=0)

    def classes_voted(self, left: Array, right: Array) -> tuple[Array, Array]:
        """From the class weights of both sides."""
        if not self.is_two_way:
            return self.majority(left), self.majority(right)
        on_left = self.majority(left + right[::-1])  # what each way round gets right
        return on_left, 1 - on_left

    def missed(self, class_weights: Array, voted: Array) -> Array:
        """A side's part of the score."""
        if self.setup.settings.stump != "error":
            return impurity(class_weights, self.setup.settings.stump)
        return (class_weights * (np.arange(len(class_weights))[:, None] != voted)).sum(axis=0)

    def vote_for(self, voted: Array) -> Array:
        return 2 * voted - 1 if len(self.by_class) == 2 else voted

    def gain(self, line: Line, G: Pair, H: Pair) -> Number:
        return self._drop(*line.sums(self.by_class))

    def gain_of(self, line: Line, G: Pair, H: Pair) -> Number:
        sides = np.split(line.rows, line.cuts)
        return self._drop(*(self.by_class[:, rows].sum(axis=1)[:, None] for rows in sides))[0]

    def _drop(self, left: Array, right: Array) -> Array:
        """How far a split lowers the impurity, or the weighted error."""
        on_left, on_right = self.classes_voted(left, right)
        parent = impurity(left + right, self.setup.settings.stump)
        return parent - self.missed(left, on_left) - self.missed(right, on_right)

    def splits_without_gain(self, rows: Array) -> bool:
        class_weights = self.by_class[:, rows].sum(axis=1)
        is_mixed = impurity(class_weights, "gini") > PURE * class_weights.sum()
        return self.is_two_way or bool(self.setup.conventions.splits_without_gain and is_mixed)

    def tolerance(self, score: Number, squares: Number, n_rows: Number, H: Number) -> Number:
        return self.setup.conventions.tie * H

    def leaves(self, sums: dict[str, Sums]) -> dict[str, Leaf]:
        class_weights = {path: self.by_class[:, x.rows].sum(axis=1) for path, x in sums.items()}
        voted = {path: self.majority(each) for path, each in class_weights.items()}
        if self.is_two_way and ROOT not in sums:
            voted["L"], voted["R"] = self.classes_voted(class_weights["L"], class_weights["R"])
        found = _round(self.setup, self.h, ((int(voted[x]), sums[x].rows) for x in sums))
        alpha = self.perfect_alpha if found.ending == "perfect" else found.alpha
        return {path: leaf_for(int(k), len(self.by_class), alpha) for path, k in voted.items()}
