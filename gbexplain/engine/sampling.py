"""The rows and the features that each tree sees. A draw depends only on the seed and the tree."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbexplain.engine.tree import TreePlace
from gbexplain.problem import Settings
from gbexplain.problem.dataset import Array


class Draw(NamedTuple):
    """Each in the table's order. None is all of them."""

    rows: Array | None = None
    features: tuple[int, ...] | None = None


class Sampler:
    """Draws a fixed number, without replacement: the share rounded down, but at least one."""

    def __init__(self, settings: Settings, n_rows: int, n_features: int, n_trees: int):
        self.seed = settings.seed
        self.n_rows = n_rows
        self.n_features = n_features
        self.subsample = settings.subsample or 1
        self.colsample = settings.colsample or 1
        self.n_trees = n_trees  # in an iteration

    @cached_property
    def _random(self) -> "np.random.RandomState":
        """NumPy promises never to change its stream, so a stored seed keeps its rows."""
        return np.random.RandomState()

    def draw(self, place: TreePlace) -> Draw:
        def some(count: int, share: float, stream: int) -> Array:
            random = self._random
            random.seed([self.seed, *place, stream])  # far quicker than making a new one
            return np.sort(random.permutation(count)[: max(1, math.floor(share * count + 1e-9))])

        rows = some(self.n_rows, self.subsample, 0) if self.subsample < 1 else None
        if self.colsample == 1:
            return Draw(rows)
        return Draw(rows, tuple(some(self.n_features, self.colsample, 1).tolist()))


class OneStream(Sampler):
    """A library draws for tree after tree from one generator, so its draws are kept."""

    def __init__(self, settings: Settings, n_rows: int, n_features: int, n_trees: int):
        super().__init__(settings, n_rows, n_features, n_trees)
        self._coming = self.stream()
        self._kept: list[tuple[Array, tuple[int, ...] | None]] = []

    def stream(self) -> Iterator[tuple[Array, tuple[int, ...] | None]]:
        """For each tree in turn: whether each row is drawn, and the features."""
        raise NotImplementedError

    def draw(self, place: TreePlace) -> Draw:
        number = (place.iteration - 1) * self.n_trees + place.tree
        while len(self._kept) <= number:
            is_drawn, features = next(self._coming)
            self._kept.append((np.packbits(is_drawn), features))
        bits, features = self._kept[number]
        return Draw(np.flatnonzero(np.unpackbits(bits)) if self.subsample < 1 else None, features)
