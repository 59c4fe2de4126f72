"""The edges of XGBoost's bins. Its sketch of a column is not imitated: the library is asked."""

from functools import cached_property
from importlib.util import find_spec

import numpy as np

from gbexplain.engine.forest import Forest
from gbexplain.engine.sorting import SortedFeature
from gbexplain.libraries.float32 import single
from gbexplain.problem import Dataset, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra

USUAL_BINS = 256


class Cuts:
    def __init__(self, data: Dataset, settings: Settings, saved: Forest | None = None):
        """A saved model is given the cuts only if its own thresholds are among them."""
        self.data, self.saved, self.max_bin = data, saved, settings.max_bin or USUAL_BINS
        if settings.max_bin and self.crowded:
            import_extra("xgboost", "verify", "--max-bin with XGBoost's own cuts")

    @cached_property
    def crowded(self) -> list[int]:
        """The features with more values than there are bins."""
        return [
            i
            for i, column in enumerate(self.data.features)
            if column.levels is None
            and not SortedFeature(i, single(column.values), False).has_at_most(self.max_bin)
        ]

    @property
    def can_ask(self) -> bool:
        return find_spec("xgboost") is not None

    @cached_property
    def edges(self) -> dict[int, Array]:
        """For each of those. Empty if they are not known."""
        if not self.crowded or not self.can_ask:
            return {}
        xgboost, data = import_extra("xgboost", "verify", "This run"), self.data
        columns = np.column_stack([data.features[i].values for i in self.crowded])
        weights = data.weights.values if data.weights else None
        table = xgboost.QuantileDMatrix(columns, weight=weights, max_bin=self.max_bin, nthread=1)
        starts, cuts = table.get_quantile_cut()
        # A column's first cut is below all its values, and its last is above them.
        each = np.split(cuts.astype(float), starts[1:-1].astype(int))
        edges = {i: own[1:-1] for i, own in zip(self.crowded, each, strict=True)}
        return edges if all(self._fits(i, own) for i, own in edges.items()) else {}

    def _fits(self, index: int, edges: Array) -> bool:
        if self.saved is None:
            return True
        forest, values = self.saved, single(self.data.features[index].values)
        used = single(forest.threshold[forest.splits[forest.feature[forest.splits] == index]])
        inside = (used > np.nanmin(values)) & (used <= np.nanmax(values))
        return bool(np.isin(used[inside], edges).all())
