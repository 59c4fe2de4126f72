"""Scoring a tree by how mixed its nodes' classes are: by error, Gini, entropy or gain ratio."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbexplain.engine.formulas import FLAT, Number
from gbexplain.engine.lines import Line
from gbexplain.engine.tree_inputs import PURE, Rules, TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NO_SPLIT


def impurity(class_weights: Array, kind: str) -> Number:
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


@dataclass(frozen=True, eq=False, kw_only=True)
class ByImpurity(TreeInputs):
    """A split's gain is how far it lowers the impurity. A method adds how leaves are weighed."""

    row_weights: Array
    measure: str  # a kind of `impurity`
    by_ratio: bool = False  # a split's score is its gain divided by its `split_information`

    @property
    def cover(self) -> Array:
        return self.row_weights

    @cached_property
    def by_class(self) -> Array:
        """(n_classes, n_rows): each row's weight, under its own class."""
        classes = np.arange(len(self.setup.data.classes or ()))
        return self.row_weights * (self.setup.data.y == classes[:, None])

    def class_weights(self, rows: Array) -> Array:
        return self.by_class[:, rows].sum(axis=1)

    def majority(self, class_weights: Array) -> Array:
        """The heaviest class. A tie goes to the first."""
        heaviest = class_weights.max(axis=0) * (1 - self.setup.conventions.tie)
        return (class_weights >= heaviest).argmax(axis=0)

    def classes_chosen(self, left: Array, right: Array) -> tuple[Array, Array]:
        """What the two sides of a split would predict, from the class weights of both."""
        return self.majority(left), self.majority(right)

    def side_impurity(self, class_weights: Array, chosen: Array) -> Array:
        """By error, it is the weight of the rows that are not of the chosen class."""
        if self.measure != "error":
            return impurity(class_weights, self.measure)
        is_other = np.arange(len(class_weights))[:, None] != chosen
        return (class_weights * is_other).sum(axis=0)

    def gain(self, left: Array, right: Array) -> Array:
        parent = impurity(left + right, self.measure)
        if self.measure != "error":
            return parent - impurity(left, self.measure) - impurity(right, self.measure)
        on_left, on_right = self.classes_chosen(left, right)
        return parent - self.side_impurity(left, on_left) - self.side_impurity(right, on_right)

    def score(self, rows: Array, lines: list[Line]) -> Iterator[tuple[Array, Rules]]:
        for line in lines:
            if line.split == NO_SPLIT:
                yield np.zeros(1, dtype=self.row_weights.dtype), {}
                continue
            is_weightless = np.minimum(*line.sums(self.row_weights)) <= FLAT
            if branches := line.branches:
                gains = np.array([self._gain_of_parts(branches)])
            else:
                gains = self.gain(*line.sums(self.by_class))
            scores = gains / self.split_information(line) if self.by_ratio else gains
            yield scores, {"zero_hessian": is_weightless}

    def split_information(self, line: Line) -> Array:
        """The node's weight, times the entropy of its branches' sizes (Quinlan, 1986)."""
        sizes = [[self.row_weights[rows].sum()] for rows in line.branches]
        return impurity(np.array(sizes or line.sums(self.row_weights)), "entropy")

    def _gain_of_parts(self, branches: Sequence[Array]) -> Number:
        parts = np.array([self.class_weights(rows) for rows in branches]).T
        return impurity(parts.sum(axis=1), self.measure) - impurity(parts, self.measure).sum()

    def gain_of(self, rows: Array, split: Split) -> Number:
        if split.is_multiway:
            return self._gain_of_parts(self.setup.divide(rows, split))
        left, right = map(self.class_weights, self.setup.divide(rows, split))
        return self.gain(left[:, None], right[:, None])[0]

    def tolerance(self, rows: Array, best_gain: Number) -> Number:
        """A ratio is at most 1, but dividing by a lopsided split's information enlarges noise."""
        scale = 1 + len(rows) / 1000 if self.by_ratio else self.row_weights[rows].sum()
        return self.setup.conventions.tie * scale

    def is_mixed(self, rows: Array) -> bool:
        class_weights = self.class_weights(rows)
        return bool(impurity(class_weights, "gini") > PURE * class_weights.sum())
