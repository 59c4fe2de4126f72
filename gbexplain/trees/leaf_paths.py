"""What each leaf gives the features on its way, added up over many leaves and rows.

Each distinct feature on the way to a leaf has a slot. All that a leaf knows of a row is a pattern:
a bit for each slot, set if the row fails a split on that feature. Many rows share a pattern, so a
leaf's parts are worked out once for each. `fast_shap.py` and `background_shap.py` say how.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from gbexplain.problem import limits
from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model

ROWS = 16_384  # that are taken at once
NUMBERS = 60_000  # in one array of the working, so that it stays in the cache
_NODES = 20_000  # in the trees that are taken at once,
_CELLS = 2_000_000  # or fewer, so that nodes × rows stays below this
_MANY_ROWS = 400  # from which a leaf is worth a turn of a Python loop
_MOST_FEATURES = 62  # on one path, as each takes a bit

Progress = Callable[[int, int], None]


class Paths:
    """The ways to every leaf of some trees."""

    def __init__(self, model: Model, trees: Array):
        forest = self.forest = model.forest
        self._levels: list[tuple[Array, Array, Array]] = []  # its nodes, its splits, their slots
        nodes = forest.roots[trees]
        features = np.full((len(nodes), max(forest.depth, 1)), -1)
        shares = np.ones(features.shape)
        widths = np.zeros(len(nodes), dtype=int)
        at_leaves = []
        while len(nodes):
            is_leaf = forest.is_leaf[nodes]
            at_leaves.append([each[is_leaf] for each in (nodes, features, shares, widths)])
            splits = nodes[~is_leaf]
            features = features[~is_leaf]
            is_same = features == model.player_at[splits, None]
            slots = np.where(is_same.any(axis=1), is_same.argmax(axis=1), widths[~is_leaf])
            features[np.arange(len(splits)), slots] = model.player_at[splits]
            self._levels.append((is_leaf, splits, slots))
            # The next level has every left child, and then every right one.
            nodes = np.concatenate([forest.left[splits], forest.right[splits]])
            features = np.tile(features, (2, 1))
            widths = np.tile(np.maximum(widths[~is_leaf], slots + 1), 2)
            shares = np.tile(shares[~is_leaf], (2, 1))
            if forest.has_covers:
                shares[np.arange(len(nodes)), np.tile(slots, 2)] *= forest.share[nodes].astype(
                    float
                )
        joined = [np.concatenate(each) for each in zip(*at_leaves, strict=True)]
        self.leaves = joined[0]
        self.features = joined[1]  # (n_leaves, n_slots)
        self.shares = joined[2]  # of the cover, that each slot's splits pass
        self.widths = joined[3]  # how many slots each leaf has
        widest = int(self.widths.max())
        limits.check_count(widest, _MOST_FEATURES, "features on one path", "SHAP")
        self._kind = np.min_scalar_type(2**widest - 1)

    def failures(self, X: Array) -> Array:
        """The (n_leaves, n_rows) patterns of rows that are already `held`."""
        forest = self.forest
        failed = np.zeros((len(self._levels[0][0]), X.shape[1]), dtype=self._kind)
        at_leaves = []
        for is_leaf, splits, slots in self._levels:
            at_leaves.append(failed[is_leaf])
            above = failed[~is_leaf]
            goes_left = forest.goes_left(splits[:, None], X[forest.feature[splits]])
            bit = (np.int64(1) << slots).astype(self._kind)[:, None]
            failed = np.concatenate([above | ~goes_left * bit, above | goes_left * bit])
        return np.concatenate(at_leaves)


@dataclass(frozen=True)
class Leaves:
    """Some leaves with the same number of slots."""

    paths: Paths
    which: Array  # of `paths.leaves`
    width: int

    def bits(self, patterns: Array) -> Array:
        """(width, n_leaves, n_patterns): 1 where a slot's splits are failed, and else 0."""
        return patterns >> np.arange(self.width, dtype=patterns.dtype)[:, None, None] & 1


# From (n_leaves, n_patterns), the (width, n_leaves, n_patterns) parts of a leaf whose value is 1.
Parts = Callable[[Leaves, Array], Array]


def distinct(failed: Array) -> tuple[Array, Array]:
    """Each leaf's distinct patterns, padded with 0, and where among them each row's is."""
    order = np.argsort(failed, axis=1, kind="stable")
    order += failed.shape[1] * np.arange(len(failed))[:, None]
    in_order = failed.take(order)
    ranks = np.zeros(failed.shape, dtype=np.intp)
    np.cumsum(in_order[:, 1:] != in_order[:, :-1], axis=1, out=ranks[:, 1:])
    patterns = np.zeros((len(failed), ranks[:, -1].max() + 1), dtype=failed.dtype)
    np.put_along_axis(patterns, ranks, in_order, axis=1)
    positions = np.empty_like(ranks)
    positions.put(order, ranks)
    return patterns, positions


def _batches(paths: Paths, failed: Array) -> Iterator[tuple[Leaves, Array, Array]]:
    """Some leaves, the patterns to work out for each, and where among those each row's is."""
    n_rows = failed.shape[1]
    matters = (paths.widths > 0) & (paths.forest.value[paths.leaves] != 0)
    for width in np.unique(paths.widths[matters]).tolist():
        alike = np.flatnonzero(matters & (paths.widths == width))
        takes_all = 8 * 2**width <= n_rows  # which is quicker than finding those that occur
        size = max(1, NUMBERS // (width * 2**width if takes_all else n_rows))
        for start in range(0, len(alike), size):
            leaves = Leaves(paths, alike[start : start + size], width)
            if takes_all:
                yield leaves, np.arange(2**width, dtype=failed.dtype)[None], failed[leaves.which]
            else:
                yield leaves, *distinct(failed[leaves.which])


def _add(sums: Array, places: Array, parts: Array, positions: Array) -> None:
    """Each slot of each leaf has a place: the line of `sums` that it adds to."""
    n_rows = sums.shape[1]
    if n_rows < _MANY_ROWS:
        cells = places[:, :, None] * n_rows + np.arange(n_rows)
        of_rows = np.take_along_axis(parts, positions[None], axis=2)
        np.add.at(sums.ravel(), cells.ravel(), of_rows.ravel())
        return
    for leaf, own_places in enumerate(places.T.tolist()):
        own_positions = positions[leaf].astype(np.intp)
        for slot, place in enumerate(own_places):
            sums[place] += parts[slot, leaf].take(own_positions, mode="clip")


def summed(
    model: Model, X: Array, group: Array, parts_of: Parts, progress: Progress | None = None
) -> Array:
    """(n_groups, n_players, n_rows), where `group` gives each tree's."""
    forest = model.forest
    n_players = len(model.players)
    n_rows = X.shape[1]
    result = np.empty((group.max() + 1, n_players, n_rows))
    largest_tree = int(np.bincount(forest.tree_of).max())
    most_rows = min(ROWS, 8 * _CELLS // largest_tree + 1)
    for first in range(0, n_rows, most_rows):
        block = forest.held(X[:, first : first + most_rows])
        size = block.shape[1]
        sums = np.zeros((len(result) * n_players, size))
        turns = forest.roots[model.trees] // min(_NODES, _CELLS // size)
        for trees in np.split(model.trees, np.flatnonzero(np.diff(turns)) + 1):
            paths = Paths(model, trees)
            for leaves, patterns, positions in _batches(paths, paths.failures(block)):
                nodes = paths.leaves[leaves.which]
                parts = parts_of(leaves, patterns) * forest.value[nodes, None].astype(float)
                players = paths.features[leaves.which, : leaves.width].T
                _add(sums, group[forest.tree_of[nodes]] * n_players + players, parts, positions)
            if progress:
                progress(first + size * int(trees[-1] + 1) // len(model.trees), n_rows)
        result[:, :, first : first + size] = sums.reshape(-1, n_players, size)
    return result
