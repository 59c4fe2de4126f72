"""The leaves that very many rows reach, found a whole column at a time.

A walk looks up one cell for each row and level. Comparing a whole column with one threshold is so
much quicker that, for small trees, it pays to put every split to every row.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gbexplain.problem.dataset import Array

AnyForest = Any  # a `forest.Forest`, which uses this module and so cannot be imported

_FEWEST_ROWS = 12_000
_MOST_ROWS = 50_000  # at once
_MOST_LEAVES = 256  # as a leaf's number takes one byte
_SPLITS_PER_LEVEL = 30  # that cost as much as one level of a walk
_SLOW_SPLIT = 15  # what a split counts for that is more than one comparison


def _is_slow(forest: AnyForest) -> Array:
    is_slow = forest.by_category | forest.zero_missing
    is_slow[[node for node, each in forest.boundaries.items() if len(each) > 1]] = True
    return is_slow


def pays(forest: AnyForest, roots: Array, n_rows: int) -> bool:
    if n_rows < _FEWEST_ROWS or not len(roots):
        return False
    trees = forest.tree_of[roots]
    owners = forest.tree_of[forest.splits]
    n_splits = np.bincount(owners, minlength=len(forest.roots))[trees]
    n_slow = np.bincount(owners, _is_slow(forest)[forest.splits], len(forest.roots))[trees]
    cost = n_splits.sum() + _SLOW_SPLIT * n_slow.sum()
    is_quicker = cost <= _SPLITS_PER_LEVEL * forest.depths[trees].sum()
    return bool(is_quicker and n_splits.max() < _MOST_LEAVES)


def sweep(forest: AnyForest, X: Array, roots: Array) -> Iterator[tuple[slice, slice, Array]]:
    """Block by block: one tree, some of the rows, and the leaves where they meet."""
    n_blocks = -(-X.shape[1] // _MOST_ROWS)
    size = -(-X.shape[1] // n_blocks)
    for first in range(0, X.shape[1], size):
        rows = slice(first, first + size)
        block = _Block(forest, X[:, rows])
        for position, root in enumerate(roots.tolist()):
            leaves: list[int] = []
            numbers = np.broadcast_to(block.below(root, leaves), block.n_rows)
            yield slice(position, position + 1), rows, np.array(leaves).take(numbers[None])


class _Block:
    def __init__(self, forest: AnyForest, X: Array):
        self.forest = forest
        self.n_rows = X.shape[1]
        self.is_slow = _is_slow(forest)
        kind = np.float32 if forest.comparing.float32 else np.float64
        with np.errstate(over="ignore"):
            self.columns = [forest.held(column).astype(kind, copy=False) for column in X]
            cuts = forest.cuts.astype(kind)
            # The least value of that kind that goes right.
            self.cuts = np.where(cuts < forest.cuts, np.nextafter(cuts, kind(np.inf)), cuts)
        self.has_gaps = [bool(np.isnan(column).any()) for column in self.columns]

    def _goes_right(self, node: int) -> Array:
        forest = self.forest
        feature = forest.feature[node]
        values = self.columns[feature]
        if self.is_slow[node]:
            return ~forest.goes_left(np.full(len(values), node), values.astype(float))
        # Any comparison with a missing value is false.
        if self.has_gaps[feature] and not forest.missing_left[node]:
            return ~(values < self.cuts[node])
        return np.asarray(values >= self.cuts[node])

    def below(self, node: int, leaves: list[int]) -> Array | int:
        """The leaf that each row would reach from here, by its place in `leaves`.

        Leaves are listed from left to right, so any on the right has a larger number.
        """
        forest = self.forest
        if forest.is_leaf[node]:
            leaves.append(node)
            return len(leaves) - 1
        on_left = self.below(forest.left[node], leaves)
        on_right = self.below(forest.right[node], leaves)
        numbers = self._goes_right(node).view(np.uint8)
        if isinstance(on_left, int):
            if not isinstance(on_right, int):
                numbers *= on_right - on_left
            numbers += on_left
            return numbers
        numbers *= on_right
        return np.maximum(numbers, on_left, out=numbers)
