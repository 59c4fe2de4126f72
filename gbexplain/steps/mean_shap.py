"""The mean size of a feature's SHAP values, over all the rows that are explained."""

import operator
from collections.abc import Callable
from functools import cache, reduce

import numpy as np

from gbexplain.expression import Constant, Each, Expression, Value, total
from gbexplain.problem.dataset import Array
from gbexplain.steps.background_shap import explained
from gbexplain.steps.finished import Followed
from gbexplain.steps.shap import Explained
from gbexplain.steps.step import Definition, Given, Key, Place, Step, step
from gbexplain.trees.background_shap import Background


class MeanSize(Place):
    def __init__(self, row: Callable[[int], Explained], values: Callable[[], Array], feature: int):
        """`values` gives every row's at once, as (K, n_features, n_rows)."""
        self.row = row
        self.values = values
        self.feature = feature
        self.first = row(0)
        self.at = Key("", name=self.first.names[feature])

    @step("mean", "the mean size of the SHAP values of", "fixed", obscurity=0)
    def mean_shap(self) -> Expression:
        """With several outputs, their means are added up."""
        rows = np.arange(len(self.first.rows))
        sums = [total(Each(self._size(k), rows)) for k in range(len(self.first.model.base))]
        return reduce(operator.add, sums) / Constant(len(rows), "n")

    def _size(self, k: int) -> Callable[[int | None], Expression]:
        def of(row: int | None) -> Expression:
            if row is None:
                return abs(Given("", "φ", self.values()[k, self.feature]))
            return abs(self.row(row).whole(k, self.feature).shap)

        return of

    def recorded(self, name: str) -> Value | None:
        return sum(np.abs(output[self.feature]).mean() for output in self.values())

    def key(self, name: str) -> str:
        return f"mean_{self.first.head}.{self.at.name}"

    def describe(self, definition: Definition) -> str:
        over = f"over all {len(self.first.rows):,} rows{self.first.against}"
        return f"{definition.words} {self.at.name}, {over}"


def mean_sizes(
    row: Callable[[int], Followed], background: Background | None, values: Callable[[], Array]
) -> list[Step]:
    """Each feature's."""
    explain = cache(lambda i: explained(row(i), background))
    features = range(len(explain(0).model.features))
    return [MeanSize(explain, values, feature).mean_shap for feature in features]
