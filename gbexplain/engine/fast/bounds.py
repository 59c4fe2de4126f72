"""Searching large nodes: sum the rows into bins, and open only the bins that could hold the best.

Each feature is cut once into bins of neighbouring values. A *cell* is one node's rows in one bin.
Summing the cells scores every split between two bins, as a histogram method does. But the search
stays exact, because the splits inside a cell have a bound. Wherever the cell is cut, a side's
G lies between what it would be with only the cell's negative gradients and with only its positive
ones, and its H is at least what it is without the cell. A cell is opened, and each split in it
scored, only if the most that this allows reaches the best score known.

*Sums* have a first axis: G of the gradients centred on their node, which keeps the bound low;
then H; and last the number of rows, where that is needed and is not H.
"""

from collections.abc import Iterator
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.fast.bins import FeatureBlock
from gbexplain.engine.fast.shortlist import UNIT, Entry, Shortlist, each
from gbexplain.problem.dataset import Array

_OPENED_AT_ONCE = 60_000  # rows
_WEIGHTLESS = 1e-300  # stands in for a hessian of 0, so that H is 0 only where there are no rows


class LevelRows:
    """What a level's rows add to the sums, and which splits are allowed."""

    def __init__(self, shortlist: Shortlist):
        self.shortlist = shortlist
        self.inputs = shortlist.inputs
        setup = shortlist.inputs.setup
        self.n_nodes = len(shortlist.sizes)
        self.h = None if self.inputs.counts_rows else self.inputs.cover
        if self.inputs.lightest < _WEIGHTLESS:
            self.h = np.maximum(self.inputs.cover, _WEIGHTLESS)
        self.min_leaf = setup.settings.min_leaf
        flat = 0 if setup.lam > formulas.FLAT else np.nextafter(formulas.FLAT, 1)
        self.least = max(setup.min_child_weight * (1 - setup.conventions.tie), flat, _WEIGHTLESS)
        self.lightest = max(self.least, self.min_leaf if self.h is None else self.inputs.lightest)
        self.mean = np.append(shortlist.mean, 0)

    @cached_property
    def node_of(self) -> Array:
        return self.shortlist.node_of_rows()

    @cached_property
    def summed(self) -> tuple[Array | slice, list[Any], Array]:
        """The rows to sum, their terms, and for each twice its node plus the sign of its g."""
        level = self.shortlist.level
        n_rows = self.inputs.setup.data.n_rows
        # Passing over rows outside the level is quicker than picking out the others, up to a point.
        rows: Array | slice = slice(n_rows) if 2 * len(level.rows) > n_rows else level.rows
        nodes = self.node_of[rows].astype(np.int32)
        terms = self.terms_of(rows, self.mean.take(nodes))
        return rows, terms, 2 * nodes + (terms[0] > 0)

    def terms_of(self, rows: Array | slice, mean: Array) -> list[Any]:
        """What these rows add to each sum. None is 1 for every row."""
        h = None if self.h is None else self.h[rows]
        g = self.inputs.g[rows] - (mean if h is None else mean * h)
        return [g, h, None] if h is not None and self.min_leaf > 1 else [g, h]

    def similarity(self, sums: Array, mean: Array) -> Array:
        G, H = sums[:2]
        return self.inputs.similarity(G if self.shortlist.is_centred else G + mean * H, H)

    def score(self, left: Array, right: Array, mean: Array) -> Array:
        """0 where blocked, or where a side is empty."""
        scores = self.similarity(left, mean) + self.similarity(right, mean)
        scores *= np.minimum(left[1], right[1]) >= self.least
        if self.min_leaf > 1:
            scores *= np.minimum(left[-1], right[-1]) >= self.min_leaf
        return scores

    def bound(self, before: Array, signed: Array, after: Array, mean: Array) -> Array:
        """No split within a cell scores more. `signed` has its negative G, then its positive.

        With G centred on the node's m = G / (H + λ), a score is m²H for the node, plus each side's
        (G − mλ)² / (H + λ). α is left out, as it only lowers a score.
        """
        lam = self.inputs.setup.lam
        shortlist = self.shortlist
        middle = (signed[1] + signed[0]) / 2 - mean * lam
        reach = (signed[1] - signed[0]) / 2
        left, right = (
            formulas.similarity(abs(G + middle) + reach, np.maximum(H, self.lightest), lam)
            for G, H in (before[:2], after[:2])
        )
        return left + right + (0 if shortlist.is_centred else mean**2 * shortlist.level.H[:, None])


def _signed_sums(group: FeatureBlock, level: LevelRows) -> tuple[Array, Array]:
    """Each cell's sums, with negative and positive gradients apart; and the missing rows'.."""
    rows, all_terms, node_and_sign = level.summed
    n_halves = 2 * (level.n_nodes + 1)
    n_slots = group.n_bins + 1  # the last slot is "missing"
    first_slot = np.multiply(node_and_sign, n_slots**group.packed, dtype=np.intp)
    shape = len(all_terms), len(group.features), level.n_nodes
    signed = np.empty((2, *shape, group.n_bins))
    missing = np.zeros((*shape, 1))

    def add_up(pack: int) -> None:
        slots = first_slot + group.codes[pack][rows]
        axes = range(2, 2 + group.packed)
        for k, terms in enumerate(all_terms):
            joint = np.bincount(slots, terms, n_halves * n_slots**group.packed)
            joint = joint.reshape(-1, 2, *[n_slots] * group.packed)[:-1].swapaxes(0, 1)
            for line, own in zip(range(pack * group.packed, shape[1]), axes, strict=False):
                others = tuple(axis for axis in axes if axis != own)
                sums = joint.sum(axis=others) if others else joint
                signed[:, k, line] = sums[..., :-1]
                if len(group.features[line].missing_rows):
                    missing[k, line] = sums[..., -1:].sum(axis=0)

    each(level.inputs.setup, add_up, range(len(group.codes)))
    return signed, missing


class Cells:
    """A group's cells. Arrays end with the axes (features, nodes, bins)."""

    def __init__(self, group: FeatureBlock, rows: LevelRows, signed: Array, missing: Array):
        """`signed` may have just one part, if no cell will be opened."""
        self.group = group
        self.rows = rows
        self.mean = rows.shortlist.mean[:, None]
        self.signed = signed
        self.missing = missing
        self.own = reduce(np.add, signed)
        self.before, self.after = _before_and_after(self.own)
        self.is_filled = self.own[1] > 0
        self.ways = (False, True) if self.missing[1].any() else (False,)
        self.scores = [self._between_bins(missing_right) for missing_right in self.ways]

    def _sides(self, left: Array, right: Array, missing: Array, way: bool) -> tuple[Array, Array]:
        if len(self.ways) == 1:
            return left, right
        return (left, right + missing) if way else (left + missing, right)

    def _between_bins(self, missing_right: bool) -> Array:
        left = self.before + self.own
        right = self.after
        counts = self.is_filled
        if self.group.is_text:
            # One value against the rest. The last bin has no value: it stands for "is present".
            left, right = self.own.copy(), self.before + self.after
            left[..., -1], right[..., -1] = right[..., -1], 0
            counts = counts & (right[1] > 0)
            counts[..., -1] = missing_right
        sides = self._sides(left, right, self.missing, missing_right)
        return self.rows.score(*sides, self.mean) * counts

    def entries(self, bar: Array) -> Iterator[Entry]:
        group = self.group
        for way, scores in zip(self.ways, self.scores, strict=True):
            close = np.nonzero((scores >= bar[:, None]) & group.has_one_value[:, None])
            if len(close[0]):
                lows = group.lowest[close[0], close[2]]
                yield from self._entries(close, lows, lows, way, scores[close])
        if group.has_one_value.all():
            return
        promising = np.zeros_like(self.is_filled)
        for way in self.ways:
            before, after = self._sides(self.before, self.after, self.missing, way)
            bound = self.rows.bound(before, self.signed[:, 0], after, self.mean)
            is_allowed = np.minimum(before[1], after[1]) + self.own[1] >= self.rows.least
            promising |= (bound >= bar[:, None]) & is_allowed
        cells = np.nonzero(promising & self.is_filled & ~group.has_one_value[:, None])
        step = max(1, _OPENED_AT_ONCE // group.members.shape[2])
        for start in range(0, len(cells[0]), step):
            yield from self._opened(tuple(axis[start : start + step] for axis in cells), bar)

    def _opened(self, cells: tuple[Array, ...], bar: Array) -> Iterator[Entry]:
        lines, nodes, bins = cells
        members = self.group.members[lines, bins]
        node_of = self.rows.node_of
        inside = np.flatnonzero(node_of.take(members) == nodes.astype(node_of.dtype)[:, None])
        rows = members.take(inside).astype(np.intp)  # cell after cell, and by value within each
        bounds = inside.searchsorted(np.arange(0, members.size + 1, members.shape[1]))
        counts = np.diff(bounds)
        mean = self.rows.mean.take(nodes)
        values = self.group.values(rows, bounds[lines.searchsorted(range(len(self.own[0]) + 1))])
        is_cut = np.append(values[1:] > values[:-1], True)
        is_cut[bounds[1:] - 1] = True

        mean = mean.repeat(counts)
        sizes = np.abs(self.signed[..., lines, nodes, bins]).sum(axis=0)
        terms = self.rows.terms_of(rows, mean)
        within = [_running(*pair, bounds) for pair in zip(terms, sizes, strict=True)]
        before = self.before[:, lines, nodes, bins]
        after = self.after[:, lines, nodes, bins]
        for way in self.ways:
            sides = self._sides(before, after, self.missing[:, lines, nodes, 0], way)
            left, right = (side.repeat(counts, axis=1) for side in sides)
            for k, (so_far, to_come) in enumerate(within):
                left[k] += so_far
                right[k] += to_come
            scores = self.rows.score(left, right, mean) * is_cut
            best = np.zeros(len(bar))
            np.maximum.at(best, nodes, np.maximum.reduceat(scores, bounds[:-1]))
            np.maximum(bar, self.rows.shortlist.bar(best), out=bar)
            close = np.flatnonzero(scores >= bar.take(nodes).repeat(counts))
            cell = bounds.searchsorted(close, side="right") - 1
            at = tuple(axis.take(cell) for axis in cells)
            above = np.minimum(close + 1, bounds.take(cell + 1) - 1)
            yield from self._entries(at, values[close], values[above], way, scores[close])

    def _entries(
        self,
        cells: tuple[Array, ...],
        lows: Array,
        above: Array,
        missing_right: bool,
        scores: Array,
    ) -> Iterator[Entry]:
        """`above` has the cell's next value, or the low one again at the top of a cell."""
        columns = (column.tolist() for column in (*cells, lows, above, scores))
        for line, node, bin, low, known, score in zip(*columns, strict=True):
            high = (
                partial(float, known) if known > low else partial(self._next_value, line, node, bin)
            )
            yield Entry(
                feature=self.group.features[line].index,
                low=low,
                missing_right=missing_right,
                node=node,
                score=score,
                high=high,
            )

    def _next_value(self, line: int, node: int, below: int) -> float:
        """The lowest value in the node's next cell that has any."""
        group = self.group
        if group.is_text:
            return np.nan if below == group.n_bins - 1 else float(group.lowest[line, below])
        later = self.is_filled[line, node, below + 1 :].nonzero()[0]
        if not len(later):
            return np.nan
        bin = below + 1 + later[0]
        if group.has_one_value[line, bin]:
            return float(group.lowest[line, bin])
        members = group.members[line, bin]
        first = (self.rows.node_of.take(members) == node).argmax()
        return float(group.features[line].values[members[first]])


def _running(terms: Array | None, sizes: Array, bounds: Array) -> tuple[Array, Array]:
    """For each row, the sum of its cell's terms up to and with its own, and of those after it.

    `sizes` has each cell's sum without signs. As in `scans.py`, integers keep the cells apart.
    """
    counts = np.diff(bounds)
    if terms is None:
        running = np.arange(bounds[-1] + 1)
    else:
        unit = (sizes / UNIT + _WEIGHTLESS).repeat(counts)
        running = np.zeros(len(terms) + 1, dtype=np.int64)
        np.cumsum((terms / unit).astype(np.int64) | (terms > 0), out=running[1:])
    ends = running.take(bounds)
    so_far = running[1:] - ends[:-1].repeat(counts)
    to_come = ends[1:].repeat(counts) - running[1:]
    return (so_far, to_come) if terms is None else (so_far * unit, to_come * unit)


def _before_and_after(sums: Array) -> tuple[Array, Array]:
    """What comes before each place on the last axis, and after it. Nothing is subtracted."""
    before = np.empty_like(sums)
    after = np.empty_like(sums)
    before[..., 0] = after[..., -1] = 0
    np.cumsum(sums[..., :-1], axis=-1, out=before[..., 1:])
    np.cumsum(sums[..., :0:-1], axis=-1, out=after[..., :-1][..., ::-1])
    return before, after


def search_bins(shortlist: Shortlist, groups: list[FeatureBlock]) -> None:
    if groups:
        rows = LevelRows(shortlist)
        offer(shortlist, [Cells(group, rows, *_signed_sums(group, rows)) for group in groups])


def offer(shortlist: Shortlist, groups: list[Cells]) -> None:
    best = [scores.max(axis=(0, 2)) for cells in groups for scores in cells.scores]
    bar = shortlist.bar(np.max(best, axis=0))  # it rises as cells are opened
    for cells in groups:
        shortlist.entries += cells.entries(bar)
