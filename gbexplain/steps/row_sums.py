"""Sums, counts and quantiles over some rows, each of which counts by its weight."""

from collections.abc import Callable

from gbexplain.expression import (
    HALF,
    Constant,
    Each,
    Expression,
    Value,
    apply,
    total,
)
from gbexplain.steps.givens import Givens
from gbexplain.steps.step import (
    Given,
)
from gbexplain.trace import Trace

Term = Callable[[int | None], Expression]


class RowSums(Givens):
    def __init__(self, trace: Trace):
        super().__init__(trace)
        self.loss = self.setup.loss

    @property
    def parameter(self) -> Given:
        """The loss's own."""
        assert self.loss.takes is not None
        return self.setting(self.loss.takes.name)

    def weighted(self, term: Expression, row: int | None) -> Expression:
        weight = self.row_weight(self.data, row)
        return weight * term if weight else term

    def weighted_sum(self, term: Term, rows: Value) -> Expression:
        return total(Each(lambda row: self.weighted(term(row), row), rows))

    def count(self, rows: Value) -> Expression:
        """How many rows these count as."""
        if not self.is_weighted:
            return Constant(len(rows), "n")
        return total(self._weights(rows))

    def _weights(self, rows: Value) -> Each:
        return Each(lambda row: self.row_weight(self.data, row) or Constant(1), rows)

    def quantile(self, q: Expression, term: Term, rows: Value, lower: bool) -> Expression:
        weights = [self._weights(rows)] if self.is_weighted else []
        if q is HALF and not lower and not weights:
            return apply("Median", Each(term, rows))
        return apply("LowerQuantile" if lower else "Quantile", q, Each(term, rows), *weights)
