"""The values that a feature can be given. Next: `boxes.py`.

A model's thresholds cut a number's line into *cells*, inside which no tree sees a difference. So a
change need only try one value in each: the nearest that the feature really takes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from gbexplain.problem import Column
from gbexplain.problem.dataset import ANY_TEXT, Array, distinct
from gbexplain.problem.splits import NEARLY_ZERO, Boundary
from gbexplain.trees.model import Model, is_unnamed
from gbexplain.trees.rows import Cell, GivenRows, Rows, as_column, column_for

Changes = Mapping[int, Cell]  # by feature, its new value
_LARGEST = 1e38  # a threshold beyond this only parts the missing values from the rest
_MOST_DECIMALS = 40
_ENOUGH = 8  # thresholds, for a pattern in them to be no accident
_BLUR = 4e-7  # as a share of a number, what a few roundings to float32 can do to it


def varied(rows: Rows, trials: Sequence[tuple[int, Changes]]) -> Rows:
    """For each trial, the row at that position with those changes."""
    model = rows.model
    positions = np.array([position for position, _ in trials])
    columns = [column.take(positions) for column in rows.columns]
    cells: dict[int, list[float | str | None]] = {}
    for i, (_, changes) in enumerate(trials):
        for feature, value in changes.items():
            if feature not in cells:
                cells[feature] = columns[feature].cells()
            cells[feature][i] = value
    for feature, own in cells.items():
        columns[feature] = as_column(model.features[feature], own)
    by_name = {feature.name: x for feature, x in zip(model.features, columns, strict=True)}
    if model.offset and model.offset not in by_name:
        by_name[model.offset] = Column(model.offset, rows.starts[0, positions].astype(float))
    return Rows(model, GivenRows([f"{rows.names[i]}, changed" for i in positions], by_name))


@dataclass(frozen=True)
class Moves:
    """The values that one row's feature may be changed to. Numbers are in rising order."""

    values: Array  # numbers, or the texts of categories
    held: Array  # the same, as the trees compare them
    sizes: Array  # each as a share of the feature's span; 1 for a category, or for filling a gap

    def take(self, which: Array) -> "Moves":
        return Moves(self.values[which], self.held[which], self.sizes[which])


@dataclass(frozen=True)
class Categories:
    model: Model
    feature: int
    taken: Column | None  # by the rows of the model's table

    @cached_property
    def names(self) -> list[str]:
        """Those that exist, and that a user can type."""
        model = self.model
        feature = model.features[self.feature]
        if self.taken:
            levels = self.taken.levels or ()
            return [levels[int(code)] for code in distinct(self.taken.values)]
        if self.feature in model.coded and feature.seen:
            return [str(int(code)) for code in sorted(feature.seen) if code >= 0]
        has_seen = model.seen_tests.get(feature.name, lambda _: True)
        named = (level for level in feature.levels or () if not is_unnamed(level))
        return [name for name in named if has_seen(name) is not False]

    @property
    def is_open_ended(self) -> bool:
        """Whether there may be others, of which the model does not tell."""
        feature = self.model.features[self.feature]
        is_unlisted = self.feature in self.model.coded and not feature.seen
        return not self.taken and (feature.remark == ANY_TEXT or is_unlisted)

    @property
    def nameless(self) -> list[str]:
        """Stand-ins for the categories that the trees tell apart, and that have no name."""
        levels = self.model.features[self.feature].levels or ()
        if not self.is_open_ended:
            return []
        if self.feature in self.model.coded:
            return [str(len(levels))]
        return list(filter(is_unnamed, levels))

    @cached_property
    def _all(self) -> Moves:
        column = as_column(self.model.features[self.feature], self.names)
        held = column_for(self.model, self.feature, column) if self.names else np.zeros(0)
        return Moves(np.array(self.names, dtype=object), held, np.ones(len(held)))

    def moves(self, own: float, direction: int = 0) -> Moves:
        held = self._all.held
        return self._all.take(~np.isnan(held) & (held != own))


@dataclass(frozen=True)
class Numbers:
    model: Model
    feature: int
    taken: Column | None

    @cached_property
    def splits(self) -> Array:
        return self.model.splits[self.model.forest.feature[self.model.splits] == self.feature]

    @cached_property
    def cuts(self) -> Array:
        """For each split, the least value that the library holds and puts on its upper side."""
        cuts = self.model.forest.cuts[self.splits]
        if not self.model.forest.comparing.float32:
            return cuts
        rounded = cuts.clip(-3e38, 3e38).astype(np.float32)
        above = np.nextafter(rounded, np.float32(np.inf))
        return np.where(rounded >= cuts, rounded, above).astype(float)

    @cached_property
    def restated(self) -> dict[float, Boundary]:
        """Where a Pipeline's splits fall in the user's own numbers, by the least value above."""
        boundaries = self.model.forest.boundaries
        nodes = self.splits.tolist() if boundaries else []
        return {each.least: each for node in nodes for each in boundaries.get(node, ())}

    @cached_property
    def borders(self) -> Array:
        """Where a statistic of categories changes with this feature, in the form of `cuts`."""
        own = [x for each in self.model.statistics for i, x in each.borders if i == self.feature]
        return distinct(np.nextafter(np.array(own, np.float32), np.float32(np.inf)).astype(float))

    @cached_property
    def edges(self) -> Array:
        """The least value of each cell but the first."""
        forest = self.model.forest
        has_zero_apart = forest.zero_missing[self.splits].any()
        round_zero = [-NEARLY_ZERO, np.nextafter(NEARLY_ZERO, 1)] if has_zero_apart else []
        edges = distinct(np.r_[self.cuts, list(self.restated), self.borders, round_zero])
        return edges[np.abs(edges) < _LARGEST]

    def cell_of(self, values: Array) -> Array:
        return self.edges.searchsorted(self.model.forest.held(values), side="right")

    @cached_property
    def _inner_edges(self) -> Array:
        """Those that have real values on both sides.

        To part the missing values from all the rest, XGBoost puts a threshold beyond the last value
        x, at x ± (|x| + 0.00001). That is far from the other thresholds, and is no round number.
        """
        forest, edges = self.model.forest, self.edges
        if self.model.identity.library.key != "xgboost":
            return edges
        for end, outwards in ((-1, 1), (0, -1)):
            if not len(edges):
                break
            others = np.delete(edges, end)
            gaps_go_left = forest.missing_left[self.splits[self.cuts == edges[end]]]
            gaps_go_out = (gaps_go_left == (outwards < 0)).all()
            is_far = (outwards * (edges[end] - others) >= np.abs(others)).all()
            is_nudged = 0 < outwards * (edges[end] - edges[end].round(3)) < 2e-5
            is_nudged &= not _is_on_grid(edges[[end]], 3, blur=1e-7)
            if gaps_go_out and is_far and (is_nudged or len(others) >= _ENOUGH):
                edges = others
        return edges

    @property
    def has_no_known_value(self) -> bool:
        """The trees may ask only whether it is missing, which shows nothing of what it takes."""
        return bool(len(self.splits)) and not len(self._real_values(np.nan))

    def decimals(self, own: float) -> int:
        """The fewest that explain a row's value and every threshold, as values or as midpoints."""
        counts = range(self._least_decimals, _MOST_DECIMALS)
        fitting = (n for n in counts if np.isnan(own) or _is_on_grid(np.array([own]), n, _BLUR / 4))
        return next(fitting, _MOST_DECIMALS)

    @cached_property
    def _least_decimals(self) -> int:
        restated = self.restated
        edges = [restated[x].short if x in restated else x for x in self._inner_edges.tolist()]
        # Enough thresholds show that values come in tens or hundreds, which is −1 or −2 decimals.
        counts = range(-9 if len(edges) >= _ENOUGH else 0, _MOST_DECIMALS)
        fitting = (n for n in counts if _is_on_grid(2 * np.array(edges), n, _BLUR))
        return next(fitting, _MOST_DECIMALS)

    @cached_property
    def _by_decimals(self) -> Callable[[int], Array]:
        return cache(self._round_numbers)

    @cached_property
    def _in_table(self) -> Array:
        assert self.taken is not None
        return distinct(column_for(self.model, self.feature, self.taken))

    def _real_values(self, own: float) -> Array:
        """In order. Without a table, the round numbers next to each threshold stand in."""
        return self._in_table if self.taken else self._by_decimals(self.decimals(own))

    def _round_numbers(self, decimals: int) -> Array:
        edges = self._inner_edges
        # Among large numbers, float32's own steps are wider than a unit.
        is_float32 = self.model.forest.comparing.float32
        below = np.nextafter(edges.astype(np.float32), -np.inf) if is_float32 else edges
        near = np.round(np.r_[edges, below] * 10.0**decimals)
        values = np.add.outer(near, [-2, -1, 0, 1, 2]).ravel()
        values = values * 10.0 ** max(-decimals, 0) / 10.0 ** max(decimals, 0)
        seen = self.model.features[self.feature].seen
        values = values if len(edges) else np.array(seen or (), dtype=float)
        values = distinct(column_for(self.model, self.feature, Column("", values)))
        low, high = seen or (-np.inf, np.inf)
        if len(edges):  # nothing lies beyond an outer edge
            first, last = self.cell_of(edges[[0, -1]])
            values = values[(self.cell_of(values) >= first - 1) & (self.cell_of(values) <= last)]
        slack = _BLUR * np.abs(values)  # the ends may have been float32
        return values[(values + slack >= low) & (values - slack <= high)]

    def moves(self, own: float, direction: int = 0) -> Moves:
        """`direction` is +1 if it may only rise, and −1 if it may only fall."""
        real = self._real_values(own)
        if not len(real) or not (len(self.splits) or len(self.edges)):
            return Moves(real[:0], real[:0], real[:0])
        starts = self._held(real).searchsorted(self.edges)
        firsts, lasts = np.r_[0, starts], np.r_[starts, len(real)] - 1
        cells = np.flatnonzero(firsts <= lasts)
        lowest, highest = real[firsts[cells]], real[lasts[cells]]
        if np.isnan(own):  # a gap neither rises nor falls
            values = np.r_[highest[0], lowest[1:]][: 0 if direction else None]
            return Moves(values, self._held(values), np.ones(len(values)))
        side = np.sign(cells - self.cell_of(np.array([own]))[0])
        values = np.where(side > 0, lowest, highest)[(side != 0) & (side != -direction)]
        ends = self.model.features[self.feature].seen or (highest[0], lowest[-1])
        span = np.ptp([own, *((real[0], real[-1]) if self.taken else ends)])
        return Moves(values, self._held(values), np.abs(values - own) / (span or 1))

    def _held(self, values: Array) -> Array:
        return self.model.forest.held(values)


def _is_on_grid(values: Array, decimals: int, blur: float) -> bool:
    """
    >>> [_is_on_grid(np.array([2.5, 7.500000000000001]), d, 4e-7) for d in (0, 1)]
    [False, True]
    """
    sizes = np.abs(values)
    slack = blur * (sizes + np.median(sizes) if len(sizes) else 0) + 3 * NEARLY_ZERO
    scaled = values.clip(-_LARGEST, _LARGEST) * 10.0**decimals
    return bool((np.abs(scaled - scaled.round()) <= slack * 10.0**decimals).all())


Axis = Categories | Numbers


def axis_of(model: Model, feature: int, taken: Column | None) -> Axis:
    kind = Numbers if model.features[feature].levels is None else Categories
    return kind(model, feature, taken)
