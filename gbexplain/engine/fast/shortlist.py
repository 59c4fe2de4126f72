"""The candidates that may be the best of their node, and the choice among them.

A *score* is the similarity of a split's two sides. The parent's is the same for all candidates of
a node, so it is subtracted only from the winner's.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

from gbexplain.engine.conventions import midpoints
from gbexplain.engine.criteria.gradients import GradientLevel, SecondOrder
from gbexplain.engine.noise import gain_tolerance
from gbexplain.engine.search import Found
from gbexplain.engine.setup import Setup
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array

THREAD_ROWS = 50_000  # on fewer rows, threads only wait for each other
UNIT = 2.0**60  # what a sum is scaled to, when it is done in 64-bit integers

Item = TypeVar("Item")
Done = TypeVar("Done")

_threads = cache(ThreadPoolExecutor)


def each(setup: Setup, work: Callable[[Item], Done], items: Iterable[Item]) -> list[Done]:
    """The work on each item, in order, on `--jobs` threads where that pays."""
    jobs = setup.settings.jobs if setup.data.n_rows >= THREAD_ROWS else 1
    return list(_threads(jobs).map(work, items) if jobs > 1 else map(work, items))


class Entry(NamedTuple):
    """The first three fields are in the order that breaks ties."""

    feature: int
    low: float  # the highest value that goes left, or a text value's code
    missing_right: bool
    node: int
    score: float
    high: Callable[[], float]  # the next value up in the node; NaN if only missing ones are left


class Shortlist:
    def __init__(self, inputs: SecondOrder, level: GradientLevel):
        self.inputs = inputs
        self.level = level
        setup = inputs.setup
        self.starts = level.starts
        self.sizes = level.sizes
        self.curvature = level.H + setup.lam
        self.mean = level.G / self.curvature
        # With no penalty the gradients are centred on their node, as in `Candidates`.
        self.is_centred = not (setup.lam or setup.alpha)
        self.g = level.g
        if self.is_centred:
            self.g = level.g - self.spread(self.mean) * (1 if level.h is None else level.h)
        self.squares = np.add.reduceat(self.g * self.g, self.starts)
        G = np.add.reduceat(self.g, self.starts) if self.is_centred else level.G
        self.parent = inputs.similarity(G, level.H)
        self.tolerance = gain_tolerance(setup, squares=self.squares, n_rows=self.sizes, H=level.H)
        self.entries: list[Entry] = []

    def spread(self, per_node: Array) -> Array:
        """Each node's value, for each of the level's rows."""
        return per_node.repeat(self.sizes, -1)

    def by_row(self, values: Array, elsewhere: int = 0) -> Array:
        """Values of the level's rows, in the table's order. One more stands for no row at all."""
        result = np.empty(len(self.inputs.g) + 1, dtype=values.dtype)
        result.fill(elsewhere)
        result[self.level.rows] = values
        return result

    def node_of_rows(self) -> Array:
        """Rows outside the level are in a node after the last."""
        count = len(self.sizes)
        return self.by_row(self.spread(np.arange(count, dtype=np.min_scalar_type(count))), count)

    def bar(self, best: Array) -> Array:
        """What a candidate must score to be worth entering, if another one scores `best`."""
        tolerance = self.tolerance(np.maximum(best, self.parent))
        return np.maximum(best - 2 * tolerance, self.parent + tolerance / 2) + 1e-300

    def winners(self) -> list[Found | None]:
        found: list[Found | None] = [None] * len(self.sizes)
        if not self.entries:
            return found
        best = [0.0] * len(found)
        for entry in self.entries:
            if entry.score > best[entry.node]:
                best[entry.node] = entry.score
        tolerance = self.tolerance(np.array(best)).tolist()
        parent = self.parent.tolist()
        first: dict[int, Entry] = {}
        for entry in self.entries:
            i = entry.node
            is_tied = entry.score >= best[i] - tolerance[i] > parent[i]
            if is_tied and (i not in first or entry[:3] < first[i][:3]):
                first[i] = entry
        low = np.array([won.low for won in first.values()])
        high = np.array([won.high() for won in first.values()])
        setup = self.inputs.setup
        for (i, won), threshold in zip(first.items(), midpoints(low, high).tolist(), strict=True):
            feature = setup.features[won.feature]
            if feature.edges is not None and threshold == threshold:
                threshold = float(feature.edges[int(won.low)])
            split = setup.conventions.split(
                feature, threshold, "right" if won.missing_right else "left"
            )
            if feature.is_text and split.operator != "present":
                split = Split(won.feature, "in", categories=(int(won.low),), missing=split.missing)
            found[i] = Found(split, won.score - parent[i], tolerance[i])
        self.entries.clear()  # they refer back to this level's arrays, and would keep them alive
        return found
