"""The SHAP values of `fast_shap.py`, node by node, for deep trees.

There, each leaf multiplies out a factor z + t × (o − z) for every feature on its way. Here the
leaves share that work. Going down, each step multiplies its feature's factor into a running
product, in place of any factor that the feature had further up. Coming back, the leaves' products
are added up, and each step's feature takes its part of the sum below it. The idea is that of Yu,
Xu, Bifet and Read's Linear TreeShap (2022).
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model

_NUMBERS = 300_000  # in one array of the working
_NODES = 10_000  # in the trees that are taken at once


@cache
def gauss(n_features: int) -> tuple[Array, Array]:
    """Points in (0, 1) and their weights, which integrate a way's polynomial exactly."""
    points, weights = np.polynomial.legendre.leggauss(max(1, (n_features + 1) // 2))
    return (points + 1) / 2, weights / 2


class _Steps:
    """The ways down some trees. Step 0 stands for every root; each other step leads to a node."""

    def __init__(self, model: Model, trees: Array, matters: Array):
        """`matters` says which nodes have a leaf under them that adds anything."""
        forest = model.forest
        self.forest = forest
        nodes = [forest.roots[trees]]
        numbers = np.zeros(len(trees), dtype=int)
        before = [numbers[:1]]
        self.levels: list[slice] = []
        self.n_lefts: list[int] = []  # in a level, these steps come first
        count = 1
        while (is_split := ~forest.is_leaf[nodes[-1]]).any():
            above = nodes[-1][is_split]
            below = np.r_[forest.left[above], forest.right[above]]
            is_kept = matters[below]
            nodes.append(below[is_kept])
            before.append(np.tile(numbers[is_split], 2)[is_kept])
            numbers = count + np.arange(len(nodes[-1]))
            self.levels.append(slice(count, count + len(numbers)))
            self.n_lefts.append(int(is_kept[: len(above)].sum()))
            count += len(numbers)
        self.nodes = np.concatenate([nodes[0][:1], *nodes[1:]])
        self.before = np.concatenate(before)
        self.splits = np.r_[self.nodes[0], forest.parent[self.nodes[1:]]]
        self.players = model.player_at[self.splits]
        self.earlier = self._earlier_on_same_feature()
        self.share = forest.share[self.nodes].astype(float)
        self.z = np.ones(count)
        n_features = np.zeros(count, dtype=int)
        for level in self.levels:
            self.z[level] = self.z[self.earlier[level]] * self.share[level]
            n_features[level] = n_features[self.before[level]] + (self.earlier[level] == 0)
        self.most_features = int(n_features.max())  # on one way

    def _earlier_on_same_feature(self) -> Array:
        earlier = self.before.copy()
        looking = np.flatnonzero(earlier)
        while len(looking := looking[self.players[earlier[looking]] != self.players[looking]]):
            earlier[looking] = self.before[earlier[looking]]
            looking = looking[earlier[looking] > 0]
        return earlier

    def _tables(self, t: Array, weights: Array) -> tuple[Array, Array]:
        """What a step multiplies the product by, and what part of the sum below it takes.

        Each has three lines for a step: the row had already failed a split on its feature, it
        first fails here, or it has passed them all.
        """
        z = self.z[:, None]
        factor = z + t * (1 - z)
        part = (1 - z) / factor
        old_factor = factor[self.earlier]
        old_part = part[self.earlier]
        unchanged = np.broadcast_to(self.share[:, None], factor.shape)
        ratios = np.hstack([unchanged, z * (1 - t) / old_factor, factor / old_factor])
        parts = np.hstack([np.zeros(factor.shape), -1 / (1 - t) - old_part, part - old_part])
        return ratios.reshape(-1, len(t)), parts.reshape(-1, len(t)) * weights

    def _lines(self, X: Array) -> Array:
        """(n_steps, n_rows): each row's line in the tables."""
        forest = self.forest
        goes_left = forest.goes_left(self.splits[:, None], X[forest.feature[self.splits]])
        o = goes_left == (forest.left[self.splits] == self.nodes)[:, None]
        o[0] = True
        for level in self.levels:
            o[level] &= o[self.earlier[level]]
        return 3 * np.arange(len(o))[:, None] + o + o[self.earlier]

    def add_to(self, sums: Array, places: Array, X: Array) -> None:
        """`places` has the line of `sums` that each step's contributions go to."""
        ratios, parts = self._tables(*gauss(self.most_features))
        outputs = self.forest.value[self.nodes].astype(float) * self.forest.is_leaf[self.nodes]
        order = 1 + places[1:].argsort()
        targets, starts = np.unique(places[order], return_index=True)
        n_rows = max(1, 3 * _NUMBERS // ratios.size)
        for first in range(0, X.shape[1], n_rows):
            rows = slice(first, first + n_rows)
            lines = self._lines(X[:, rows])
            products = ratios.take(lines, axis=0)
            for level in self.levels[1:]:
                products[level] *= products.take(self.before[level], axis=0)
            products *= outputs[:, None, None]
            for level, n_lefts in zip(self.levels[:0:-1], self.n_lefts[:0:-1], strict=True):
                middle = level.start + n_lefts
                for side in (slice(level.start, middle), slice(middle, level.stop)):
                    products[self.before[side]] += products[side]
            each = np.einsum("srt,srt->sr", products, parts.take(lines, axis=0))
            sums[targets, rows] += np.add.reduceat(each[order], starts)


def summed(
    model: Model, X: Array, group: Array, progress: Callable[[int, int], None] | None = None
) -> Array:
    """(n_groups, n_players, n_rows), where `group` gives each tree's."""
    forest = model.forest
    n_players = len(model.players)
    sums = np.zeros(((group.max() + 1) * n_players, X.shape[1]))
    X = forest.held(X)
    matters = forest.sum_upwards(1 * (forest.is_leaf & (forest.value != 0))) > 0
    roots = forest.roots[model.trees]
    trees = model.trees[matters[roots] & ~forest.is_leaf[roots]]
    batch = np.bincount(forest.tree_of, matters)[trees].cumsum() // _NODES
    for number in np.unique(batch):
        steps = _Steps(model, trees[batch == number], matters)
        steps.add_to(sums, group[forest.tree_of[steps.nodes]] * n_players + steps.players, X)
        if progress:
            progress(int((batch <= number).sum()), len(trees))
    return sums.reshape(-1, n_players, X.shape[1])
