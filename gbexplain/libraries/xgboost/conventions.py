"""How XGBoost rounds, places thresholds and breaks ties, under each of its two methods."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbexplain.engine.conventions import Conventions, Criterion
from gbexplain.engine.formulas import Number
from gbexplain.engine.sorting import SortedFeature
from gbexplain.libraries.float32 import f32, shortest, single
from gbexplain.libraries.xgboost.criterion import InFloat32, InFloat32Since34
from gbexplain.libraries.xgboost.cuts import Cuts
from gbexplain.libraries.xgboost.sampling import XGBoostSampler
from gbexplain.losses.logistic import Logistic
from gbexplain.losses.loss import Loss
from gbexplain.losses.poisson import Poisson
from gbexplain.losses.softmax import Softmax
from gbexplain.problem import Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import Direction


def _exp(values: Array) -> Array:
    # NumPy's float32 exp differs from C's in the last bit on many inputs; this way hardly ever.
    return np.exp(values.astype(float)).astype(f32)


@dataclass(frozen=True)
class _Logistic32(Logistic):
    def margins_for(self, predictions: Any) -> list[Number]:
        return [0 - single(np.log(float(1 / f32(p) - 1))) for p in predictions]

    def predict(self, margins: Array) -> Array:
        return 1 / (1 + _exp(np.minimum(-margins, f32(88.7))))

    def hessians(self, y: Array, predictions: Array) -> Array:
        return np.maximum(super().hessians(y, predictions), f32(1e-16))


@dataclass(frozen=True)
class _Softmax32(Softmax):
    def predict(self, margins: Array) -> Array:
        powers = _exp(margins - margins.max(axis=-2, keepdims=True))
        return powers / powers.sum(axis=-2, keepdims=True, dtype=float).astype(f32)

    def hessians(self, y: Array, predictions: Array) -> Array:
        return np.maximum(super().hessians(y, predictions), f32(1e-16))

    def margins_for(self, predictions: Any) -> list[Number]:
        logs = np.log((np.array(predictions, dtype=f32) + f32(1e-6)).astype(float)).astype(f32)
        return list((logs - sum(logs / f32(len(logs)))).tolist())


def with_longer_hessians(loss: Loss, max_delta_step: float) -> Loss:
    """XGBoost enlarges two losses' hessians, to take shorter steps."""
    if isinstance(loss, Softmax):
        return replace(loss, hessian_scale=2)
    if isinstance(loss, Poisson):
        return replace(loss, hessian_scale=math.exp(max_delta_step))
    return loss


class XGBoost(Conventions):
    """What XGBoost's two methods share: float32, and a strict > between gains."""

    float32 = "both"
    tie = noise = 0
    tidy = fast = False
    rounds_features = True
    least_gain = single(1e-6)
    sampler = XGBoostSampler

    def __init__(self, version: str, starts_by_newton: bool = False, max_delta_step: float = 0):
        self.starts_by_newton = starts_by_newton
        self.max_delta_step = max_delta_step
        self.is_new = self.bounded_alpha = version == "3.4"

    def hold(self, values: Array) -> Array:
        return values.astype(f32)

    def loss(self, textbook: Loss) -> Loss:
        if isinstance(textbook, Softmax):
            return _Softmax32(textbook.n_classes, hessian_scale=2)
        if isinstance(textbook, Logistic):
            return _Logistic32(textbook.n_classes)
        return with_longer_hessians(textbook, single(self.max_delta_step))

    def start(self, loss: Loss, y: Array, weights: Array, weighted: bool) -> list[Number]:
        if isinstance(loss, Softmax):  # the shares are summed in float32
            return list(
                (np.cumsum(y * weights, axis=1)[:, -1] / f32(weights.sum(dtype=float))).tolist()
            )
        means = np.array(loss.best_constant(y.astype(float), weights.astype(float)))
        return list(
            single(loss.predict(4 * (means - 0.5)) if self.starts_by_newton else means).tolist()
        )

    def rounded(self, value: Number) -> Number:
        return single(value)

    def criterion(self, textbook: Criterion) -> Criterion:
        return InFloat32Since34 if self.is_new else InFloat32


class XGBoostExact(XGBoost):
    """Scans each column downwards, after a scan upwards if it has missing values."""

    def missing_first(self, feature: SortedFeature, lowest: float) -> bool:
        return self.parts_missing_one_way(feature)

    def parts_missing_one_way(self, feature: SortedFeature) -> bool:
        return len(feature.distinct) == 1

    def usual_direction(self, feature: SortedFeature) -> Direction:
        return "right" if len(feature.missing_rows) else "left"

    def thresholds(
        self, feature: SortedFeature, low: Array, high: Array, missing: Direction | None
    ) -> Array:
        low, high = low.astype(f32), high.astype(f32)
        middle = (low + high) * f32(0.5)
        middle = np.where(middle <= low, high, middle)
        middle = np.where(np.isnan(high), low + (np.abs(low) + f32(1e-6)), middle)
        return shortest(np.where(np.isnan(low), high - (np.abs(high) + f32(1e-6)), middle))

    def prefer(self, feature: SortedFeature, tied: list[Direction | None]) -> int:
        if feature.is_text:
            return 0
        ways = [way or self.usual_direction(feature) for way in tied]
        return ways.index("right") if "right" in ways else len(ways) - 1


class XGBoostHist(XGBoost):
    """Cuts at the column's own values. Scans upwards, then downwards if values are missing."""

    gamma_prunes = False

    def __init__(self, version: str, starts_by_newton: bool, max_delta_step: float, cuts: Cuts):
        super().__init__(version, starts_by_newton, max_delta_step)
        self.cuts = cuts

    def edges(self, feature: SortedFeature, settings: Settings) -> Array | None:
        return self.cuts.edges.get(feature.index)

    def usual_direction(self, feature: SortedFeature) -> Direction:
        return "right"

    def thresholds(
        self, feature: SortedFeature, low: Array, high: Array, missing: Direction | None
    ) -> Array:
        values, top = feature.distinct, feature.distinct[-1]
        lowest = values if feature.edges is None else np.append(values[0], feature.edges)
        if missing == "left":
            return shortest(lowest[lowest.searchsorted(high, side="right") - 1])
        cuts = np.append(lowest, top + (abs(top) + 1e-5))
        return shortest(cuts[lowest.searchsorted(low, side="right")])

    prefer = XGBoostExact.prefer
