"""Every candidate split of one node, and the best of them. Next: `conventions.py`.

`lines.py` lines the node's rows up by each feature. Running sums along a line give G and H for both
sides of every cut at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import Line, line_for
from gbexplain.engine.tree import Inherited
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NO_SPLIT, Direction

Blocked = Literal[
    "min_leaf",
    "min_child_weight",
    "zero_hessian",
    "monotone",
    "min_data_per_group",
    "dropped",  # see `Conventions.drops_features`
    "not_drawn",  # this and the next are never listed, and can only be typed
    "inside_bin",
]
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
        setup, lines = inputs.setup, list[Line]()
        in_node = np.zeros(setup.data.n_rows, dtype=bool)
        in_node[rows] = True
        for feature in inputs.features if len(rows) else ():
            order = feature.order
            if len(rows) < len(order):
                order = order.compress(in_node.take(order))
            searched = feature if with_bins else feature.unbinned
            lines += setup.conventions.lines(searched, order, inputs.g, inputs.h)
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
            return cls(inputs, rows, [Line(feature, rows, np.array([len(rows)]), None, split)])
        directions: list[Direction] = [split.missing] if split.missing else ["left", "right"]
        lines = [line_for(feature, rows, split._replace(missing=way)) for way in directions]
        lines = lines[:1] if lines[0].missing is None else lines
        if feature.is_text and inputs.setup.settings.min_data_per_group:  # a listed group as listed
            listed = inputs.setup.conventions.lines(feature, rows, inputs.g, inputs.h)
            small = {line.split: line.is_small_group for line in listed}
            same = split._replace(missing="right", categories=tuple(sorted(split.categories or ())))
            lines = [line._replace(is_small_group=small.get(same, False)) for line in lines]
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
    def _g(self) -> Array:
        """The gradients, centred on the node where that cannot change a gain.

        With no penalty, moving every residual by a constant leaves the gains as they are, and
        centring keeps their digits when the residuals are huge.
        """
        inputs = self.inputs
        setup = inputs.setup
        is_penalised = setup.lam or setup.alpha or setup.settings.cat_l2
        if is_penalised or setup.settings.bounds_weights or not setup.conventions.tie:
            return inputs.g
        step = formulas.leaf_weight(inputs.g[self.rows].sum(), inputs.split_h[self.rows].sum())
        centred = np.empty_like(inputs.g)
        centred[self.rows] = inputs.g[self.rows] + step * inputs.split_h[self.rows]
        return centred

    def _score(self, line: Line) -> tuple[Array, Array]:
        inputs, setup = self.inputs, self.inputs.setup
        if line.split == NO_SPLIT:  # it gains nothing, and no rule blocks it
            return np.zeros(1, dtype=inputs.g.dtype), np.zeros(1, dtype=np.int8)
        G = line.sums(self._g)
        if inputs.counts_rows:
            H = line.cuts * 1.0, (len(line.rows) - line.cuts) * 1.0
        else:
            H = line.sums(inputs.split_h)
        lighter, feature = np.minimum(*H), line.feature.index
        fewer = np.minimum(*setup.conventions.counts(line, inputs.h))
        # Where several rules block a candidate, the last of them is the one named.
        rules: dict[Blocked, Any] = {
            "min_data_per_group": line.is_small_group,
            "monotone": feature in setup.directions and self._goes_the_wrong_way(line, G, H),
            "zero_hessian": lighter <= formulas.FLAT - setup.lam,
            "min_child_weight": lighter < setup.min_child_weight * (1 - setup.conventions.tie),
            "min_leaf": fewer < setup.settings.min_leaf,
            "dropped": feature in inputs.inherited.dropped,
            "inside_bin": line.cuts_a_bin,
            "not_drawn": feature not in (inputs.draw.features or [feature]),
        }
        blocked = np.zeros(len(line.cuts), dtype=np.int8)  # positions in BLOCKED
        for rule, applies in rules.items():
            if applies is not False:
                blocked[applies] = BLOCKED.index(rule)
        return inputs.gain(line, G, H), blocked

    def _goes_the_wrong_way(self, line: Line, G: Sequence[Array], H: Sequence[Array]) -> Array:
        inputs, setup = self.inputs, self.inputs.setup
        rise = inputs.newton_step(G[1], H[1]) - inputs.newton_step(G[0], H[0])
        # Missing values have no place in the order, so they may be parted off either way.
        gap_left, gap_right = map(np.isnan, line.neighbours())
        is_ordered = ~(gap_left | gap_right) | setup.conventions.parts_missing_one_way(line.feature)
        way = setup.directions[line.feature.index]
        return (way * np.where(gap_right, -rise, rise) < 0) & is_ordered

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
        if self.best is None or self.locate(self.best)[0].split == NO_SPLIT:
            return None
        gains = self.allowed_gains.max() > max(
            self.tolerance, self.inputs.setup.conventions.least_gain
        )
        if not gains and not self.inputs.splits_without_gain(self.rows):
            return None
        return Found(self.split(self.best), self.gains[self.best], self.tolerance)

    def features_that_gain(self, needed: Number) -> set[int]:
        gains = (self.gains > needed + self.tolerance) & (self.blocked == 0)
        spans = zip(self.lines, pairwise(self.starts), strict=True)
        return {line.feature.index for line, (start, end) in spans if gains[start:end].any()}


class Level(NamedTuple):
    """Nodes that are searched together. Their rows stand in one array, node after node."""

    paths: list[str]
    rows: Array
    bounds: list[int]  # node i has rows[bounds[i] : bounds[i + 1]]
    g: Array
    h: Array | None  # None where it is 1 for every row
    G: Array
    H: Array
    inherited: list[Inherited]


Search = Callable[[TreeInputs, Level], list[Found | None]]


def plain_search(inputs: TreeInputs, level: Level) -> list[Found | None]:
    """The split for each node, by scoring every candidate. None where nothing gains."""
    nodes = (level.rows[start:end] for start, end in pairwise(level.bounds))
    return [
        Candidates.of_node(inputs.within(limits), rows).worth_making() if len(rows) > 1 else None
        for rows, limits in zip(nodes, level.inherited, strict=True)
    ]
