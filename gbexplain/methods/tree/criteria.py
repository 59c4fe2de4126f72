"""How a decision tree scores a split, and what its leaves predict. Next: `pruning.py`.

The engine compares gains that are summed over a node's rows. A textbook's gain is per row, which
ranks one node's candidates in the same order, so only the trace divides by the node's weight.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gbexplain.engine.criteria.gradients import LeastSquares
from gbexplain.engine.criteria.impurity import ByImpurity, impurity
from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import Line
from gbexplain.engine.tree import GrownTree, Inherited
from gbexplain.engine.tree_inputs import Leaf, Rules, SideColumns, Sums, TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array


class ByTarget(TreeInputs):
    """A tree that is fitted to the target itself."""

    def within(self, inherited: Inherited) -> Self:
        """Only the features differ, so what has been worked out for every row is kept."""
        if inherited == self.inherited:
            return self
        own = copy(self)
        object.__setattr__(own, "inherited", inherited)
        return own

    def is_mixed(self, rows: Array) -> bool:
        y = self.setup.data.y.take(rows)
        return bool((y[1:] != y[:1]).any())

    def is_pure(self, rows: Array) -> bool:
        return not self.is_mixed(rows)

    def splits_without_gain(self, rows: Array) -> bool:
        """Two splits together may gain where neither does alone, as with exclusive or."""
        return self.is_mixed(rows)

    def worth(self, rows: Array, split: Split, score: Number, tolerance: Number) -> Number:
        return score if score > tolerance else 0 * abs(score)

    def figures(self, line: Line, scores: Array) -> dict[str, Array]:
        return {"gain": scores / self.cover[line.rows].sum()}

    def output_for(self, weight: Number, tree: GrownTree) -> Number:
        return weight


@dataclass(frozen=True, eq=False, kw_only=True)
class ByClasses(ByTarget, ByImpurity):
    """A leaf holds each class's share. Its weight is the second of two shares, or the largest."""

    def worth(self, rows: Array, split: Split, score: Number, tolerance: Number) -> Number:
        gain = super().worth(rows, split, score, tolerance)
        return self.gain_of(rows, split) if self.by_ratio and gain else gain

    def figures(self, line: Line, scores: Array) -> dict[str, Array]:
        if not self.by_ratio:
            return super().figures(line, scores)
        information = self.split_information(line) / self.cover[line.rows].sum()
        gains = scores * information
        return {"gain": gains, "split_information": information, "gain_ratio": scores}

    @property
    def why_no_sum(self) -> str | None:
        return "credit is worked out for a tree that predicts a number, and this one has classes"

    def _shares(self, class_weights: Array) -> Array:
        """Classes are the first axis. Those that tie but for rounding get the same share."""
        heaviest = class_weights.max(axis=0)
        is_tied = class_weights >= heaviest * (1 - self.setup.conventions.tie)
        evened = np.where(is_tied, heaviest, class_weights)
        return evened / evened.sum(axis=0)

    def _weight(self, shares: Array) -> Array:
        return shares[1] if len(shares) == 2 else shares.max(axis=0)

    def leaves(self, sums: dict[str, Sums]) -> dict[str, Leaf]:
        shares = self._shares(np.array([self.class_weights(x.rows) for x in sums.values()]).T)
        weights = self._weight(shares).tolist()
        margins = (shares.argmax(axis=0) * (len(shares) > 2)).tolist()
        return {
            path: Leaf(weight, output=weight, adds_to=margin, shares=tuple(own))
            for path, weight, margin, own in zip(
                sums, weights, margins, shares.T.tolist(), strict=True
            )
        }

    # A trace has the same fields under every method. These two say what a tree puts in them.

    def row_columns(self) -> tuple[Array, Array, Array]:
        y = self.setup.data.y
        return y, 0 - y * self.row_weights, self.row_weights

    def sides(self, line: Line, is_split: bool, is_brief: bool) -> list[SideColumns]:
        found = []
        sizes = line.cuts, len(line.rows) - line.cuts
        for n, class_weights in zip(sizes, line.sums(self.by_class), strict=True):
            W = class_weights.sum(axis=0)
            summed = impurity(class_weights, self.measure)
            share = self._weight(self._shares(class_weights))
            columns = SideColumns(
                n=n,
                G=0 - share * W,
                H=W,
                similarity=0 - summed,
                sse=summed,
                weight=share,
                W=W,
                mean=share,
                impurity=summed / W,
                counts=class_weights.T,
            )
            found.append(columns)
        return found


@dataclass(frozen=True, eq=False, kw_only=True)
class ByNumbers(ByTarget, LeastSquares):
    """Gradient boosting's first tree, from a start of 0 and with η = 1. A leaf holds its mean."""

    def _sse(self, rows: Array) -> Number:
        weights = self.cover[rows]
        offsets = self.residuals[rows] - self.residuals[rows[0]]  # which keeps a huge y's digits
        mean = (weights * offsets).sum() / weights.sum()
        return (weights * (offsets - mean) ** 2).sum()

    def _gain_of_parts(self, rows: Array, branches: Sequence[Array]) -> Number:
        return self._sse(rows) - sum(map(self._sse, branches))

    def score(self, rows: Array, lines: list[Line]) -> Iterator[tuple[Array, Rules]]:
        for line, (gains, rules) in zip(lines, super().score(rows, lines), strict=True):
            if branches := line.branches:
                gains = np.array([self._gain_of_parts(rows, branches)])
            yield gains, rules

    def gain_of(self, rows: Array, split: Split) -> Number:
        return self._gain_of_parts(rows, self.setup.divide(rows, split))

    def sides(self, line: Line, is_split: bool, is_brief: bool) -> list[SideColumns]:
        both = super().sides(line, is_split, is_brief)
        return [side._replace(impurity=side.sse / side.W) for side in both]

    @cached_property
    def lightest(self) -> float:
        """Of the rows that it is grown from. The others may weigh nothing."""
        return float(self.cover[self.rows].min())
