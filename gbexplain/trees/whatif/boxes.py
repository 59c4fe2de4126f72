"""A row's raw score after every change of one or two features, without a walk for each.

Put the values that features i and j may take along the sides of a grid. A leaf is reached from a
box on that grid, provided that the row passes the tests on all the other features on the way to it.
Let D be 1 where a feature's new value passes its tests and its own does not, −1 the other way
round, and otherwise 0. Summing over those leaves,

    raw score = own score + Σ output × D(i) + Σ output × D(j) + Σ output × D(i) × D(j)

Each D is flat but for a few steps. So each sum is made by marking only those steps, which are the
corners of the boxes, and then taking running totals along the grid. Next: `search.py`.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model
from gbexplain.trees.whatif.axes import Moves

_NONE = -1  # in place of a feature


class _Steps(NamedTuple):
    """Where one feature's D steps, leaf after leaf."""

    leaf: Array  # a position among the leaves that can be reached
    at: Array  # a position among the feature's moves
    rise: Array
    also_fails: Array  # another feature that the leaf needs changed, if there is one

    def take(self, which: Array) -> "_Steps":
        return _Steps(*(each.take(which) for each in self))


class Grid(NamedTuple):
    """Neighbouring moves that no leaf tells apart share a line. The smallest stands for them."""

    first: Array  # positions among the first feature's moves
    second: Array
    margins: Array  # (K, len(first), len(second))


def _reachable(model: Model, x: Array, features: list[int], most: int) -> tuple[Array, Array]:
    """Leaves that need at most that many of these features changed, and for each, which two."""
    forest = model.forest
    x = forest.held(x)
    may_change = np.isin(np.arange(len(x)), features)
    nodes = forest.roots[model.trees]
    fails = np.full((len(nodes), 2), _NONE)
    leaves, leaves_fail = [], []
    while len(nodes):
        is_leaf = forest.is_leaf[nodes]
        leaves.append(nodes[is_leaf])
        leaves_fail.append(fails[is_leaf])
        nodes, fails = nodes[~is_leaf], fails[~is_leaf]
        feature = forest.feature[nodes]
        goes_left = forest.goes_left(nodes, x[feature])
        own_way = np.where(goes_left, forest.left[nodes], forest.right[nodes])
        other_way = np.where(goes_left, forest.right[nodes], forest.left[nodes])
        count = (fails != _NONE).sum(axis=1)
        is_new = (fails != feature[:, None]).all(axis=1)
        can_turn = may_change[feature] & (count + is_new <= most)
        turned, noted = fails.copy(), np.flatnonzero(can_turn & is_new)
        turned[noted, count[noted]] = feature[noted]
        nodes = np.concatenate([own_way, other_way[can_turn]])
        fails = np.concatenate([fails, turned[can_turn]])
    return np.concatenate(leaves), np.concatenate(leaves_fail)


class Boxes:
    """For the row `x`, whose margins start from `start`, with at most `most` features changed."""

    def __init__(self, model: Model, x: Array, start: Array, moves: Mapping[int, Moves], most: int):
        forest = model.forest
        self.forest = forest
        self.moves = moves
        self.leaves, self.fails = _reachable(model, x, list(moves), most)
        self.value = forest.value[self.leaves].astype(float)
        self.output = forest.outputs[forest.tree_of[self.leaves]]
        is_own = self.fails[:, 0] == _NONE
        added = np.bincount(self.output[is_own], self.value[is_own], len(start))
        self.own = start.astype(float) + added
        self._steps: dict[int, _Steps] = {}
        self._along: dict[int, Array] = {}

    @cached_property
    def _tests(self) -> tuple[Array, Array, Array, Array]:
        """Every test on the way to every leaf: its feature, the leaf, the split and the side."""
        forest, found = self.forest, []
        leaf, node = np.arange(len(self.leaves)), self.leaves
        while len(node):
            has_parent = forest.parent[node] >= 0
            leaf, node = leaf[has_parent], node[has_parent]
            split = forest.parent[node]
            found.append((forest.feature[split], leaf, split, forest.left[split] == node))
            node = split
        feature, leaf, split, is_left = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((leaf, feature))
        return feature[order], leaf[order], split[order], is_left[order]

    def steps(self, feature: int) -> _Steps:
        if feature not in self._steps:
            self._steps[feature] = self._find_steps(feature)
        return self._steps[feature]

    def _find_steps(self, feature: int) -> _Steps:
        on_it = slice(*self._tests[0].searchsorted([feature, feature + 1]))
        leaf, split, is_left = (each[on_it] for each in self._tests[1:])
        if not len(leaf):
            return _Steps(leaf, leaf, leaf, leaf)
        held = self.moves[feature].held
        splits, which = np.unique(split, return_inverse=True)
        # A bit for each move, so that a leaf's tests are combined eight at a time.
        left = np.packbits(self.forest.goes_left(splits[:, None], held[None, :]), axis=1)[which]
        leaves, firsts = np.unique(leaf, return_index=True)
        passes_all = np.bitwise_and.reduceat(np.where(is_left[:, None], left, ~left), firsts)
        passes = np.unpackbits(passes_all, axis=1, count=len(held)).view(np.int8)
        fails = self.fails[leaves]
        own_passes = (fails != feature).all(axis=1).astype(np.int8)
        rises = np.diff(passes, axis=1, prepend=own_passes[:, None]).ravel()
        stepping = np.flatnonzero(rises != 0)
        row, at = np.divmod(stepping, len(held))
        others = np.where(fails == feature, _NONE, fails)
        is_possible = others.min(axis=1) == _NONE  # with two others, it cannot change as well
        steps = _Steps(leaves[row], at, rises[stepping], others.max(axis=1)[row])
        return steps.take(np.flatnonzero(is_possible[row]))

    def _totals(self, leaf: Array, rise: Array, at: Array, size: int) -> Array:
        """(K, size): each leaf's output times a rise, added up by place."""
        places = self.output[leaf] * size + at
        totals = np.bincount(places, self.value[leaf] * rise, len(self.own) * size)
        return totals.astype(float).reshape(-1, size)  # with no steps, NumPy gives integers

    def along(self, feature: int) -> Array:
        """The (K, n_moves) margins with this feature changed alone."""
        if feature not in self._along:
            steps = self.steps(feature)
            steps = steps.take(np.flatnonzero(steps.also_fails == _NONE))
            rises = self._totals(steps.leaf, steps.rise, steps.at, len(self.moves[feature].held))
            self._along[feature] = self.own[:, None] + rises.cumsum(axis=1)
        return self._along[feature]

    def grid(self, first: int, second: int) -> Grid:
        one, other = self._with(first, second), self._with(second, first)
        # A corner is a step of one leaf along the first feature, with one along the second.
        starts = other.leaf.searchsorted(one.leaf)
        counts = other.leaf.searchsorted(one.leaf, side="right") - starts
        ends = counts.cumsum()
        other = other.take(np.arange(counts.sum()) + np.repeat(starts - ends + counts, counts))
        one = one.take(np.repeat(np.arange(len(counts)), counts))
        rows, row_of = self._lines(first, one.at)
        columns, column_of = self._lines(second, other.at)
        places = row_of[one.at] * len(columns) + column_of[other.at]
        corners = self._totals(one.leaf, one.rise * other.rise, places, len(rows) * len(columns))
        margins = corners.reshape(-1, len(rows), len(columns)).cumsum(axis=1).cumsum(axis=2)
        margins += self.along(first)[:, rows, None]
        margins += (self.along(second)[:, columns] - self.own[:, None])[:, None, :]
        return Grid(rows, columns, margins)

    def _with(self, feature: int, partner: int) -> _Steps:
        steps = self.steps(feature)
        is_open = (steps.also_fails == _NONE) | (steps.also_fails == partner)
        return steps.take(np.flatnonzero(is_open))

    def _lines(self, feature: int, corners: Array) -> tuple[Array, Array]:
        """The smallest move of each line of the grid, and the line of each move."""
        along = self.along(feature)
        starts_line = np.ones(along.shape[1], dtype=bool)
        starts_line[1:] = (along[:, 1:] != along[:, :-1]).any(axis=0)
        starts_line[corners] = True
        line_of = starts_line.cumsum() - 1
        by_size = np.lexsort((self.moves[feature].sizes, line_of))
        return by_size[starts_line], line_of
