"""Every candidate split of one node, and the best of them. Next: `conventions.py`.

`lines.py` lines the node's rows up by each feature. Running sums along a line then give both sides
of every cut at once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, get_args

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import Line
from gbexplain.engine.tree_inputs import Blocked, Level, Rules, TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NO_SPLIT, Direction

BLOCKED: tuple[Blocked | None, ...] = (None, *get_args(Blocked))


class Found(NamedTuple):
    split: Split
    gain: Number
    tolerance: Number


@dataclass(frozen=True, eq=False)
class Candidates:
    """Some splits of one node. Each array has an entry per split, line after line."""

    inputs: TreeInputs
    rows: Array
    lines: list[Line]

    @classmethod
    def of_node(cls, inputs: TreeInputs, rows: Array, with_bins: bool = True) -> "Candidates":
        lines: list[Line] = []
        in_node = np.zeros(inputs.setup.data.n_rows, dtype=bool)
        in_node[rows] = True
        for feature in inputs.features if len(rows) else ():
            order = feature.order
            if 20 * len(rows) < len(order):  # sorting a few rows beats sifting the whole table
                order = rows.take(feature.values.take(rows).argsort(kind="stable"))
            elif len(rows) < len(order):
                order = order.compress(in_node.take(order))
            searched = feature if with_bins else feature.unbinned
            lines += inputs.lines(searched, order)
        lines = [line for line in lines if len(line.cuts)]
        if lines and inputs.offers_no_split:
            lines += cls.of_split(inputs, rows, NO_SPLIT).lines
        return cls(inputs, rows, lines)

    @classmethod
    def of_split(cls, inputs: TreeInputs, rows: Array, split: Split) -> "Candidates":
        """One split, which must leave rows on both sides unless it is `NO_SPLIT`.

        If it does not say where missing values go, both directions are listed.
        """
        feature = inputs.setup.features[split.feature]
        if split == NO_SPLIT and inputs.offers_no_split:
            whole = Line(feature, rows, cuts=np.array([len(rows)]), missing=None, split=split)
            return cls(inputs, rows, [whole])
        directions: list[Direction] = [split.missing] if split.missing else ["left", "right"]
        lines = [inputs.line_for(rows, split._replace(missing=way)) for way in directions]
        lines = lines[:1] if lines[0].missing is None else lines
        return cls(inputs, rows, [line for line in lines if 0 < line.cuts[0] < len(rows)])

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def starts(self) -> Array:
        return np.cumsum([0, *(len(line.cuts) for line in self.lines)])

    def locate(self, index: int) -> tuple[Line, int]:
        """A candidate's line, and its cut."""
        which = int(self.starts.searchsorted(index, side="right")) - 1
        return self.lines[which], int(self.lines[which].cuts[index - self.starts[which]])

    def split(self, index: int) -> Split:
        line, cut = self.locate(index)
        if line.split:
            return line.split
        conventions = self.inputs.setup.conventions
        low, high = line._replace(cuts=np.array([cut])).neighbours()
        threshold = conventions.thresholds(line.feature, low, high, line.missing).item()
        return conventions.split(line.feature, threshold, line.missing)

    def listed(self, indices: Array) -> Array:
        """Candidates in the order that breaks ties: feature, threshold, missing-left first.

        `NO_SPLIT` comes last.
        """
        which = self.starts.searchsorted(indices, side="right") - 1
        features = np.array(
            [np.inf if x.split == NO_SPLIT else x.feature.index for x in self.lines]
        )
        return indices[np.lexsort((which, indices - self.starts[which], features[which]))]

    @cached_property
    def _scores(self) -> tuple[Array, Array]:
        if not self.lines:
            return np.zeros(0), np.zeros(0, dtype=int)
        gains = []
        blocked = []
        scores = self.inputs.score(self.rows, self.lines)
        for line, (own, rules) in zip(self.lines, scores, strict=True):
            gains.append(own)
            blocked.append(self._blocked(line, rules))
        return np.concatenate(gains), np.concatenate(blocked)

    def _blocked(self, line: Line, of_criterion: Rules) -> Array:
        """For each cut, a position in `BLOCKED`. Of several rules, the last is the one named."""
        inputs = self.inputs
        blocked = np.zeros(len(line.cuts), dtype=np.int8)
        if line.split == NO_SPLIT:
            return blocked
        feature = line.feature.index
        rules: Rules = {
            "min_data_per_group": line.is_small_group,
            **of_criterion,
            "min_leaf": np.minimum(*inputs.counts(line)) < inputs.setup.settings.min_leaf,
            "dropped": feature in inputs.inherited.dropped,
            "inside_bin": line.cuts_a_bin,
            "not_drawn": feature
            not in (inputs.inherited.drawn or inputs.draw.features or [feature]),
        }
        for rule, applies in rules.items():
            if applies is not False:
                blocked[applies] = BLOCKED.index(rule)
        return blocked

    @property
    def gains(self) -> Array:
        return self._scores[0]

    @property
    def blocked(self) -> Array:
        return self._scores[1]

    @cached_property
    def allowed_gains(self) -> Array:
        return self.gains.compress(self.blocked == 0) if self.blocked.any() else self.gains

    @cached_property
    def tolerance(self) -> Number:
        """Gains no further apart than this are tied."""
        return self.inputs.tolerance(self.rows, self.allowed_gains.max(initial=0))

    def tied_with(self, gain: Number) -> Array:
        close = (self.gains >= gain - self.tolerance) & (self.gains <= gain + self.tolerance)
        return self.listed(np.flatnonzero(close & (self.blocked == 0)))

    @cached_property
    def best(self) -> int | None:
        """The allowed candidate with the highest gain. A tie goes to the first feature."""
        if not len(self.allowed_gains):
            return None
        tied = self.tied_with(self.allowed_gains.max()).tolist()
        lines = [self.locate(index)[0] for index in tied]
        directions = [line.missing for line in lines if line.feature is lines[0].feature]
        return int(tied[self.inputs.setup.conventions.prefer(lines[0].feature, directions)])

    def worth_making(self) -> Found | None:
        """The best candidate, if it gains anything."""
        if self.best is None or self.locate(self.best)[0].split == NO_SPLIT:
            return None
        least = max(self.tolerance, self.inputs.setup.conventions.least_gain)
        gains = self.allowed_gains.max() > least
        if not gains and not self.inputs.splits_without_gain(self.rows):
            return None
        return Found(self.split(self.best), self.gains[self.best], self.tolerance)

    def features_that_gain(self, needed: Number) -> set[int]:
        gains = (self.gains > needed + self.tolerance) & (self.blocked == 0)
        spans = zip(self.lines, pairwise(self.starts), strict=True)
        return {line.feature.index for line, (start, end) in spans if gains[start:end].any()}


# Given a `TreeInputs` and its own kind of `Level`.
Search = Callable[[Any, Any], list[Found | None]]


def plain_search(inputs: TreeInputs, level: Level) -> list[Found | None]:
    """The split for each node, by scoring every candidate. None where nothing gains."""
    return [
        Candidates.of_node(inputs.within(limits), rows).worth_making() if len(rows) > 1 else None
        for rows, limits in zip(level.groups, level.inherited, strict=True)
    ]
