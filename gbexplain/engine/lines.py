"""A node's rows lined up by one feature, and the places where that line may be cut.

Each gap between two different values is a candidate: the rows before it go left. With bins, only
the gaps between two bins are. Missing values are tried at the front of the line, and at the back.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gbexplain.engine.sorting import SortedFeature
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array, distinct
from gbexplain.problem.splits import NO_SPLIT, Direction


class Line(NamedTuple):
    feature: SortedFeature
    rows: Array
    cuts: Array  # how many rows each candidate sends left
    missing: Direction | None  # None if the node has no missing values
    split: Split | None = None  # for a line with one cut that no threshold describes
    is_small_group: bool = False  # of categories, and so passed over

    def sums(self, values: Array) -> tuple[Array, Array]:
        """The sum of `values` to the left of each cut, and to the right. Rows are the last axis."""
        lined_up = values.take(self.rows, axis=-1)
        from_left = lined_up.cumsum(axis=-1)
        if self.split == NO_SPLIT:
            return from_left[..., -1:], 0 * from_left[..., -1:]
        from_right = lined_up[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return from_left.take(self.cuts - 1, axis=-1), from_right.take(self.cuts, axis=-1)

    @property
    def sizes(self) -> tuple[Array, Array]:
        """The same for values that are all 1."""
        return self.cuts * 1.0, (len(self.rows) - self.cuts) * 1.0

    @property
    def branches(self) -> list[Array]:
        """The rows of each, if its one split is multiway. Its cut is after the first of them."""
        if self.split is None or not self.split.is_multiway:
            return []
        return list(divided(self.feature, self.rows, self.split))

    def neighbours(self) -> tuple[Array, Array]:
        """The values on either side of each cut."""
        low, high = (self.feature.values.take(self.rows.take(self.cuts + i)) for i in (-1, 0))
        return low, high

    @property
    def cuts_a_bin(self) -> bool:
        """Only a split that was typed can."""
        if self.split is None or self.feature.edges is None:
            return False
        bins = self.feature.bins_of(self.feature.values[self.rows])
        return bool(np.isin(bins[: self.cuts[0]], bins[self.cuts[0] :]).any())


def divided(feature: SortedFeature, rows: Array, split: Split) -> tuple[Array, ...]:
    """The rows of each branch."""
    values = feature.values.take(rows)
    if not split.is_multiway:
        left = split.goes_left(values)
        return rows.compress(left), rows.compress(~left)
    taken = split.branch_of(values)
    return tuple(rows.compress(taken == branch) for branch in range(len(split.branches)))


def line_for(feature: SortedFeature, rows: Array, split: Split) -> Line:
    values = feature.values[rows]
    left = split.goes_left(values)
    missing = split.missing if np.isnan(values).any() else None
    in_order = np.concatenate([rows[left], rows[~left]])
    return Line(feature, in_order, cuts=np.array([left.sum()]), missing=missing, split=split)


def text_lines(feature: SortedFeature, rows: Array) -> Iterator[Line]:
    """Each value against the rest."""
    values = feature.values.take(rows)
    codes = distinct(values)
    has_missing = len(codes) > 0 and np.isnan(values).any()
    directions: list[Direction] = ["left", "right"] if has_missing else ["left"]
    # With two values, "is the first" and "is the second" are the same split.
    for code in codes if len(codes) > 2 else codes[:-1]:
        for missing in directions:
            split = Split(feature.index, "in", categories=(int(code),), missing=missing)
            yield line_for(feature, rows, split)
    if has_missing:
        yield line_for(feature, rows, Split(feature.index, "present", missing="right"))


def number_lines(
    feature: SortedFeature, rows: Array, same_value: float, missing_first: bool
) -> Iterator[Line]:
    """`rows` are in the feature's order."""
    values = feature.values.take(rows)
    n_present = int(values.searchsorted(np.nan))
    present = feature.bins_of(values[:n_present])
    cuts = (present[1:] > present[:-1] + same_value).nonzero()[0] + 1
    if not 0 < n_present < len(rows):
        yield Line(feature, rows, cuts, None)
        return
    # One more cut parts the missing values from all the others.
    n_missing = len(rows) - n_present
    after_missing = n_missing + (np.r_[0, cuts] if missing_first else cuts)
    yield Line(feature, np.roll(rows, n_missing), after_missing, "left")
    yield Line(feature, rows, cuts if missing_first else np.r_[cuts, n_present], "right")
