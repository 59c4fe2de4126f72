"""How LightGBM searches: by bins, with row counts estimated from H, and categories in groups."""

from dataclasses import replace

import numpy as np

from gbexplain.engine.conventions import Criterion
from gbexplain.engine.sorting import SortedFeature
from gbexplain.libraries.histograms import Histograms
from gbexplain.libraries.lightgbm import bins
from gbexplain.libraries.lightgbm.criterion import MOST_ONE_BY_ONE, LightGBMInputs, categories
from gbexplain.losses.loss import Loss
from gbexplain.losses.softmax import Softmax
from gbexplain.problem import Settings, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import Direction


def hessian_scale(loss: str, n_classes: int, poisson_step: float = 0.7) -> float:
    if loss == "softmax":
        return n_classes / max(n_classes - 1, 1)
    return float(np.exp(poisson_step)) if loss == "poisson" else 1


class LightGBM(Histograms):
    gamma_prunes = centres_scores = weighs_lone_root = False

    def __init__(self, settings: Settings, n_classes: int):
        super().__init__(hessian_scale(settings.loss, n_classes))
        self.settings = settings

    def loss(self, textbook: Loss) -> Loss:
        loss = super().loss(textbook)
        return replace(loss, is_centred=False) if isinstance(loss, Softmax) else loss

    def edges(self, feature: SortedFeature, settings: Settings) -> Array | None:
        return bins.number_edges(feature, settings.max_bin or 255, settings.min_data_in_bin or 1)

    def smoothing(self, feature: SortedFeature) -> float:
        is_grouped = feature.is_text and len(categories(feature, self.settings)) > MOST_ONE_BY_ONE
        return (self.settings.cat_l2 or 0) if is_grouped else 0

    def criterion(self, textbook: Criterion) -> Criterion:
        return LightGBMInputs

    def missing_first(self, feature: SortedFeature, lowest: float) -> bool:
        """The scan downwards reaches that split only if there is an empty bin below the node's."""
        return feature.edges is not None and bool(feature.bins_of(np.array(lowest)) > 0)

    def thresholds(
        self, feature: SortedFeature, low: Array, high: Array, missing: Direction | None
    ) -> Array:
        if feature.edges is None or missing == "right":
            return super().thresholds(feature, low, high, missing)
        return feature.edges[feature.edges.searchsorted(high, side="right") - 1]

    def split(self, feature: SortedFeature, threshold: float, missing: Direction | None) -> Split:
        if missing is None and not len(feature.missing_rows):  # a gap would then count as 0
            missing = "left" if threshold >= 0 else "right"
        return super().split(feature, threshold, missing)

    def prefer(self, feature: SortedFeature, tied: list[Direction | None]) -> int:
        """It scans downwards with missing values on the left, and then upwards."""
        downwards = [i for i, way in enumerate(tied) if way != "right"]
        return downwards[-1] if downwards and not feature.is_text else 0
