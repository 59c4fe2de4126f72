"""Every candidate split of one node, and the best of them. Next: `conventions.py`.

Line the node's rows up by a feature's value. Each gap between two different values is a
candidate: the rows before it go left. Running sums along the line give G and H for both sides of
every gap at once. Missing values are tried at the front of the line, and again at the back.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.conventions import Conventions
from gbexplain.engine.formulas import Number
from gbexplain.engine.setup import Bounds
from gbexplain.engine.sorting import SortedFeature
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import Direction

PURE = 2.0**-52  # a variance that counts as none

Blocked = Literal["min_leaf", "min_child_weight", "zero_hessian", "monotone"]
BLOCKED: tuple[Blocked | None, ...] = (
    None,
    "min_leaf",
    "min_child_weight",
    "zero_hessian",
    "monotone",
)


class Line(NamedTuple):
    """A node's rows in some order, and the places where the line may be cut."""

    feature: SortedFeature
    rows: Array
    cuts: Array  # how many rows each candidate sends left
    missing: Direction | None  # None if the node has no missing values
    split: Split | None = None  # for a line with one cut that no threshold describes

    def sums(self, values: Array) -> tuple[Array, Array]:
        """The sum of `values` to the left of each cut, and to the right."""
        lined_up = values.take(self.rows)
        from_right = np.cumsum(lined_up[::-1])[::-1]
        return np.cumsum(lined_up).take(self.cuts - 1), from_right.take(self.cuts)

    def thresholds(self, conventions: Conventions) -> Array:
        low, high = (self.feature.values.take(self.rows.take(self.cuts + i)) for i in (-1, 0))
        return conventions.thresholds(self.feature, low, high, self.missing)


class Found(NamedTuple):
    split: Split
    gain: Number
    tolerance: Number


def _line_for(feature: SortedFeature, rows: Array, split: Split) -> Line:
    values = feature.values[rows]
    left = split.goes_left(values)
    missing = split.missing if np.isnan(values).any() else None
    in_order = np.concatenate([rows[left], rows[~left]])
    return Line(feature, in_order, np.array([left.sum()]), missing, split)


def _lines(
    feature: SortedFeature, in_node: Array | None, conventions: Conventions
) -> Iterator[Line]:
    rows = feature.order if in_node is None else feature.order.compress(in_node.take(feature.order))
    values = feature.values.take(rows)
    n_present = int(np.searchsorted(values, np.nan))
    has_missing = 0 < n_present < len(rows)
    present = values[:n_present]
    cuts = np.flatnonzero(present[1:] > present[:-1] + conventions.same_value) + 1
    if feature.is_text:
        # With two values, "is the first" and "is the second" are the same split.
        codes = present[np.r_[0, cuts]] if len(cuts) > 1 else present[: len(cuts)]
        directions: list[Direction] = ["left", "right"] if has_missing else ["left"]
        for code in codes:
            for missing in directions:
                yield _line_for(
                    feature, rows, Split(feature.index, "in", None, (int(code),), missing)
                )
        if has_missing:
            yield _line_for(feature, rows, Split(feature.index, "present", missing="right"))
    elif has_missing:
        # One more cut parts the missing values from all the others.
        n_missing, first = len(rows) - n_present, conventions.missing_first(feature)
        yield Line(
            feature,
            np.roll(rows, n_missing),
            n_missing + (np.r_[0, cuts] if first else cuts),
            "left",
        )
        yield Line(feature, rows, cuts if first else np.r_[cuts, n_present], "right")
    else:
        yield Line(feature, rows, cuts, None)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Some splits of one node. Each array has an entry per split, line after line."""

    inputs: TreeInputs
    rows: Array
    lines: list[Line]

    @classmethod
    def of_node(cls, inputs: TreeInputs, rows: Array) -> "Candidates":
        setup, in_node = inputs.setup, None
        if len(rows) < setup.data.n_rows:
            in_node = np.zeros(setup.data.n_rows, dtype=bool)
            in_node[rows] = True
        lines = (line for f in setup.features for line in _lines(f, in_node, setup.conventions))
        return cls(inputs, rows, [line for line in lines if len(line.cuts)])

    @classmethod
    def of_split(cls, inputs: TreeInputs, rows: Array, split: Split) -> "Candidates":
        """One split, which must leave rows on both sides.

        If it does not say where missing values go, both directions are listed.
        """
        feature = inputs.setup.features[split.feature]
        directions: list[Direction] = [split.missing] if split.missing else ["left", "right"]
        lines = [_line_for(feature, rows, split._replace(missing=way)) for way in directions]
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
        threshold = line._replace(cuts=np.array([cut])).thresholds(conventions).item()
        return conventions.split(line.feature, threshold, line.missing)

    def listed(self, indices: Array) -> Array:
        """Candidates in the order that breaks ties: feature, threshold, missing-left first."""
        which = self.starts.searchsorted(indices, side="right") - 1
        features = np.array([line.feature.index for line in self.lines], dtype=int)
        return indices[np.lexsort((which, indices - self.starts[which], features[which]))]

    @cached_property
    def _g(self) -> Array:
        """The gradients, centred on the node where that cannot change a gain.

        With no penalty, moving every residual by a constant leaves the gains as they are, and
        centring keeps their digits when the residuals are huge.
        """
        inputs = self.inputs
        setup = inputs.setup
        if setup.lam or setup.alpha or setup.settings.bounds_weights or not setup.conventions.tie:
            return inputs.g
        step = formulas.leaf_weight(inputs.g[self.rows].sum(), inputs.split_h[self.rows].sum())
        centred = np.empty_like(inputs.g)
        centred[self.rows] = inputs.g[self.rows] + step * inputs.split_h[self.rows]
        return centred

    def _score(self, line: Line) -> tuple[Array, Array]:
        inputs, setup = self.inputs, self.inputs.setup
        n_left, n_right = line.cuts, len(line.rows) - line.cuts
        G_left, G_right = line.sums(self._g)
        H_left, H_right = (
            (n_left * 1.0, n_right * 1.0) if inputs.counts_rows else line.sums(inputs.split_h)
        )
        lighter = np.minimum(H_left, H_right)
        blocked = np.zeros(len(n_left), dtype=np.int8)  # positions in BLOCKED
        if way := setup.directions.get(line.feature.index):
            rise = inputs.newton_step(G_right, H_right) - inputs.newton_step(G_left, H_left)
            # Missing values have no place in the order, so they may be parted off either way.
            gaps = np.isnan(line.feature.values[line.rows])
            gap_left, gap_right = gaps[line.cuts - 1], gaps[line.cuts]
            is_ordered = ~(gap_left | gap_right) | setup.conventions.parts_missing_one_way(
                line.feature
            )
            blocked[(way * np.where(gap_right, -rise, rise) < 0) & is_ordered] = 4
        blocked[lighter <= formulas.FLAT - setup.lam] = 3
        blocked[lighter < setup.min_child_weight * (1 - setup.conventions.tie)] = 2
        blocked[np.minimum(n_left, n_right) < setup.settings.min_leaf] = 1
        return inputs.gain(G_left, H_left, G_right, H_right), blocked

    @cached_property
    def _scores(self) -> list[Array]:
        scores = [self._score(line) for line in self.lines] or [(np.zeros(0), np.zeros(0, int))]
        return [np.concatenate(parts) for parts in zip(*scores, strict=True)]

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
        g, H = self._g[self.rows], self.inputs.split_h[self.rows].sum()
        score = self.allowed_gains.max(initial=0) + self.inputs.similarity(g.sum(), H)
        return self.inputs.tolerance(score, (g * g).sum(), len(g), H)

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
        conventions = self.inputs.setup.conventions
        if self.best is None:
            return None
        if conventions.splits_without_gain:
            is_worth_it = self.inputs.residuals[self.rows].var() > PURE
        else:
            is_worth_it = self.allowed_gains.max() > max(self.tolerance, conventions.least_gain)
        found = Found(self.split(self.best), self.gains[self.best], self.tolerance)
        return found if is_worth_it else None


class Level(NamedTuple):
    """Nodes that are searched together. Their rows stand in one array, node after node."""

    rows: Array
    bounds: list[int]  # node i has rows[bounds[i] : bounds[i + 1]]
    g: Array
    h: Array | None  # None where it is 1 for every row
    G: Array
    H: Array
    weight_bounds: list[Bounds]


Search = Callable[[TreeInputs, Level], list[Found | None]]


def plain_search(inputs: TreeInputs, level: Level) -> list[Found | None]:
    """The split for each node, by scoring every candidate. None where nothing gains."""
    nodes = (level.rows[start:end] for start, end in pairwise(level.bounds))
    return [
        Candidates.of_node(inputs.within(bounds), rows).worth_making() if len(rows) > 1 else None
        for rows, bounds in zip(nodes, level.weight_bounds, strict=True)
    ]
