"""Searching large nodes under `--max-bin`, as the libraries do.

Of two siblings only the smaller is summed from its rows. The other's histogram is their parent's
less that. Histograms have the axes (sums, features, bins), with the missing values in a last bin.
"""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbexplain.engine.fast.bins import FeatureBlock, positions
from gbexplain.engine.fast.bounds import Cells, LevelRows, offer
from gbexplain.engine.fast.shortlist import Shortlist, each
from gbexplain.engine.setup import Setup
from gbexplain.engine.sorting import SortedFeature
from gbexplain.engine.tree import TreePlace
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT

_LEAST_SHARE = 1e-4  # of what was summed; a smaller part of it would have too few digits left


class BinBlock(FeatureBlock):
    """Features whose bins are given. A bin's number stands for all its values."""

    def __init__(self, features: list[SortedFeature]):
        self.features = features
        self.is_text = False
        edges = [np.zeros(0) if x.edges is None else x.edges for x in features]
        self.n_bins = max(map(len, edges)) + 1
        self.lowest = np.tile(np.arange(self.n_bins, dtype=float), (len(features), 1))
        self.has_one_value = np.ones(self.lowest.shape, dtype=bool)
        kind = np.min_scalar_type(self.n_bins - all(not len(x.missing_rows) for x in features))
        self.codes = [
            positions(x.values, own).astype(kind) for x, own in zip(features, edges, strict=True)
        ]
        for feature, codes in zip(features, self.codes, strict=True):
            if len(feature.missing_rows):
                codes[feature.missing_rows] = self.n_bins

    @cached_property
    def as_features(self) -> list[SortedFeature]:
        """For the other searches, which then find only the gaps between bins."""
        return [
            SortedFeature(feature.index, np.where(np.isnan(feature.values), np.nan, codes), False)
            for feature, codes in zip(self.features, self.codes, strict=True)
        ]


class _Kept(NamedTuple):
    sums: Array
    squares: float  # Σg² and H of the node that was summed from its rows, this or an ancestor
    H: float


class Histograms:
    def __init__(self, setup: Setup, block: BinBlock):
        self.setup = setup
        self.block = block
        self._tree = TreePlace(0)
        self._kept: dict[str, _Kept] = {}

    def search(self, shortlist: Shortlist, drawn: tuple[int, ...] | None) -> bool:
        """False if it cannot be done exactly."""
        level = shortlist.level
        inputs = shortlist.inputs
        lines = [i for i, x in enumerate(self.block.features) if not drawn or x.index in drawn]
        if inputs.place != self._tree:
            self._tree = inputs.place
            self._kept = {}
        parents = [self._kept.pop(path[:-1] or ROOT, None) for path in level.paths[::2]]
        # Beside hessians this small, an empty bin could not be told from the others.
        if not lines or inputs.lightest < 1e-9 * level.H.sum():
            return False
        raw_squares = (
            np.add.reduceat(level.g * level.g, shortlist.starts)
            if shortlist.is_centred
            else shortlist.squares
        )
        # With λ = 0 a node's mean is taken off, and what is left must be worth its digits too.
        if (shortlist.squares < _LEAST_SHARE * raw_squares).any():
            return False
        sizes = shortlist.sizes.tolist()
        derived = {}
        for first, parent in zip(range(0, len(sizes), 2), parents, strict=True):
            if parent is not None:
                large = first + (sizes[first] <= sizes[first + 1])
                if (
                    min(shortlist.squares[large] / (parent.squares or 1), level.H[large] / parent.H)
                    > _LEAST_SHARE
                ):
                    derived[large] = parent
        summed = [i for i in range(len(sizes)) if i not in derived]
        sums = self._summed(shortlist, summed, lines)
        for i, path in enumerate(level.paths):
            if i in derived:
                sums[:, :, i] = derived[i].sums - sums[:, :, i - 1 if i % 2 else i + 1]
                sums[:, :, i] *= sums[1, :, i] > inputs.lightest / 2
            origin = derived.get(i) or _Kept(sums, raw_squares[i], level.H[i])
            self._kept[path] = origin._replace(sums=sums[:, :, i].copy())
        sums[0] -= shortlist.mean[:, None] * sums[1]
        block = copy(self.block)
        block.features = [block.features[line] for line in lines]
        block.lowest = block.lowest[lines]
        block.has_one_value = block.has_one_value[lines]
        offer(shortlist, [Cells(block, LevelRows(shortlist), sums[None, ..., :-1], sums[..., -1:])])
        return True

    def _summed(self, shortlist: Shortlist, nodes: list[int], lines: list[int]) -> Array:
        """(sums, features, nodes, bins), with 0 for the nodes that are not listed."""
        level = shortlist.level
        n_slots = self.block.n_bins + 1
        spans = [slice(level.bounds[i], level.bounds[i + 1]) for i in nodes]
        rows, g = (np.concatenate([x[span] for span in spans]) for x in (level.rows, level.g))
        h = None if level.h is None else np.concatenate([level.h[span] for span in spans])
        terms = [g, h, None] if h is not None and self.setup.settings.min_leaf > 1 else [g, h]
        first_slot = (np.array(nodes) * n_slots).repeat(shortlist.sizes[nodes])
        is_whole = len(level.paths) == 1 and len(rows) == self.setup.data.n_rows

        def of_feature(line: int) -> list[Array]:
            codes = self.block.codes[line]
            slots = codes.astype(np.intp) if is_whole else first_slot + codes.take(rows)
            return [np.bincount(slots, x, len(level.paths) * n_slots) for x in terms]

        sums = np.array(each(self.setup, of_feature, lines), dtype=float)
        return sums.reshape(len(lines), len(terms), -1, n_slots).swapaxes(0, 1)
