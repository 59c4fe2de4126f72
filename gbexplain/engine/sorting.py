"""Each feature is sorted once. Every node of every tree then reuses that order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gbexplain.problem.dataset import Array, distinct


@dataclass(frozen=True, eq=False)
class SortedFeature:
    index: int
    values: Array  # (n_rows,) NaN where missing; a text feature holds positions in its levels
    is_text: bool
    find_edges: Callable[["SortedFeature"], Array | None] | None = None

    @cached_property
    def edges(self) -> Array | None:
        """Those between its bins, if only they are searched."""
        return self.find_edges(self) if self.find_edges and not self.is_text else None

    def bins_of(self, values: Array) -> Array:
        """Each value's bin, from 0, or NaN. Without bins, every value is a bin of its own."""
        if self.edges is None:
            return values
        return np.where(np.isnan(values), np.nan, self.edges.searchsorted(values, side="right"))

    @cached_property
    def unbinned(self) -> "SortedFeature":
        return self if self.edges is None else replace(self, find_edges=None)

    @cached_property
    def missing_rows(self) -> Array:
        return np.flatnonzero(np.isnan(self.values))

    @cached_property
    def distinct(self) -> Array:
        """The values that occur, in order."""
        return distinct(self.values)

    @cached_property
    def counts(self) -> Array:
        """How many rows have each of those."""
        in_order = np.sort(self.values)
        return np.diff(in_order.searchsorted(self.distinct, side="right"), prepend=0)

    def has_at_most(self, n_values: int) -> bool:
        # A glance at the first rows spares a continuous feature the full count.
        return (
            len(distinct(self.values[: 4 * n_values])) <= n_values
            and len(self.distinct) <= n_values
        )

    @cached_property
    def _sorted(self) -> tuple[Array, Array | None]:
        n_rows = len(self.values)
        # NumPy's vectorised sort is only used when there is no NaN.
        values = np.where(np.isnan(self.values), np.inf, self.values)
        order = np.argsort(values)
        in_order = values[order]
        rises = in_order[1:] != in_order[:-1]
        if rises.all() and not len(self.missing_rows):
            return order.astype(np.int32), None
        ranks = np.zeros(n_rows, np.min_scalar_type(int(rises.sum())))
        ranks[order[1:]] = np.cumsum(rises)
        # Equal values go in row order, so that sums round the same way on every machine.
        if ranks.itemsize <= 2:
            order = np.argsort(ranks, kind="stable")
        else:
            order = np.sort(ranks.astype(np.int64) * n_rows + np.arange(n_rows)) % n_rows
        return order.astype(np.int32), ranks

    @property
    def order(self) -> Array:
        """Row numbers from the lowest value to the highest, and then the missing ones."""
        return self._sorted[0]

    @property
    def ranks(self) -> Array | None:
        """Each row's position in `distinct`, or one past the end if missing.

        None if every row has a value of its own.
        """
        return self._sorted[1]
