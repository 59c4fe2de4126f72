"""Cutting features into bins, once for a whole run. Equal values always share a bin."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from gbexplain.engine.fast.shortlist import each
from gbexplain.engine.setup import Setup
from gbexplain.engine.sorting import SortedFeature
from gbexplain.problem.dataset import Array

_GROUP_FEATURES = 16
_JOINT_BINS = 400
_FEW_EDGES = 40
_SQUARES = 2**14


class _Cuts(NamedTuple):
    feature: SortedFeature
    lowest: Array  # each bin's lowest value
    has_one_value: Array
    bounds: Array | None = None  # where bins start in the sorted order, and where the last ends


def _cut(n_bins: int, feature: SortedFeature) -> _Cuts:
    if feature.is_text or feature.has_at_most(n_bins):
        lowest = np.append(feature.distinct, np.inf) if feature.is_text else feature.distinct
        return _Cuts(feature, lowest, np.ones(len(lowest), dtype=bool))
    values = feature.values.take(feature.order[: len(feature.order) - len(feature.missing_rows)])
    size = -(-len(values) // n_bins)
    starts, ends = (values.searchsorted(values[::size], side) for side in ("left", "right"))
    # A common value gets a bin of its own, which never has to be opened.
    bounds = np.unique(np.r_[starts, ends[ends - starts > size / 2], len(values)])
    lowest = values[bounds[:-1]]
    return _Cuts(feature, lowest, lowest == values[bounds[1:] - 1], bounds)


def positions(values: Array, edges: Array) -> Array:
    """How many edges are at or below each value. What it gives for a missing one means nothing.

    A binary search is slow because it must branch. So a few edges are compared one by one. Many
    are laid on an even grid, and only values that share a square of it with an edge are searched.
    """
    if len(edges) < _FEW_EDGES:
        found = np.zeros(len(values), dtype=np.uint8)
        for edge in edges:
            found += values >= edge
        return found
    low = edges[0] / 2
    span = edges[-1] / 2 - edges[0] / 2

    def square(x: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.fmax(np.fmin((x / 2 - low) / span * _SQUARES, _SQUARES), 0).astype(np.intp)

    in_square = np.bincount(square(edges), minlength=_SQUARES + 1)
    squares = square(values)
    found = in_square.cumsum().take(squares)
    unsure = np.flatnonzero((in_square > 0).take(squares))
    found[unsure] = edges.searchsorted(values.take(unsure), side="right")
    return found


class FeatureBlock:
    """Features with about as many bins as each other. Arrays have a line for each."""

    def __init__(self, cuts: list[_Cuts]):
        self.features = [c.feature for c in cuts]
        self.is_text = cuts[0].feature.is_text
        self.n_bins = max(1, *(len(c.lowest) for c in cuts))
        shape = (len(cuts), self.n_bins)
        n_rows = len(cuts[0].feature.values)
        self.lowest = np.full(shape, np.inf)
        self.has_one_value = np.ones(shape, dtype=bool)
        # Each row's bin. Missing values have one after the last.
        bins = np.empty((len(cuts), n_rows), dtype=np.min_scalar_type(self.n_bins))
        mixed = [np.diff(c.bounds)[~c.has_one_value] for c in cuts if c.bounds is not None]
        width = max((sizes.max(initial=0) for sizes in mixed), default=0)
        # The sorted rows of each bin that has several values, filled up with one past the last row.
        self.members = np.full((*shape, width), n_rows, dtype=np.int32)
        for line, (feature, lowest, has_one_value, bounds) in enumerate(cuts):
            self.lowest[line, : len(lowest)] = lowest
            self.has_one_value[line, : len(lowest)] = has_one_value
            if bounds is None:
                bins[line] = positions(feature.values, lowest[1:])
            else:
                numbers = np.arange(len(lowest), dtype=bins.dtype)
                bins[line][feature.order[: bounds[-1]]] = numbers.repeat(np.diff(bounds))
                for bin in np.flatnonzero(~has_one_value):
                    rows = feature.order[bounds[bin] : bounds[bin + 1]]
                    self.members[line, bin, : len(rows)] = rows
            bins[line][feature.missing_rows] = self.n_bins
        # Features with very few bins share a code, so that one pass over the rows sums them all.
        self.packed = min(len(cuts), max(1, int(math.log(_JOINT_BINS, self.n_bins + 1))))
        self.codes = [
            self._code(bins[i : i + self.packed]) for i in range(0, len(cuts), self.packed)
        ]

    def _code(self, bins: Array) -> Array:
        if self.packed == 1:
            return bins[0]
        places = (self.n_bins + 1) ** np.arange(self.packed, dtype=np.uint16)[::-1]
        return (bins * places[: len(bins), None]).sum(axis=0, dtype=np.uint16)

    def values(self, rows: Array, bounds: Array) -> Array:
        """Each feature's values for its own stretch of the rows."""
        parts = zip(self.features, bounds[:-1], bounds[1:], strict=True)
        return np.concatenate([feature.values.take(rows[a:b]) for feature, a, b in parts])


def make_groups(setup: Setup, features: list[SortedFeature], n_bins: int) -> list[FeatureBlock]:
    kinds: dict[tuple[bool, bool, int], list[_Cuts]] = {}
    for cuts in each(setup, partial(_cut, n_bins), features):
        size = len(cuts.lowest).bit_length() // 3
        kind = cuts.bounds is None, not len(cuts.feature.missing_rows), size
        kinds.setdefault(kind, []).append(cuts)
    return [
        FeatureBlock(alike[i : i + _GROUP_FEATURES])
        for alike in kinds.values()
        for i in range(0, len(alike), _GROUP_FEATURES)
    ]
