"""`--like`: each library's conventions, as rules for the one engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbexplain.engine import formulas, losses
from gbexplain.engine.formulas import Number
from gbexplain.engine.rules import Fractions, Rules
from gbexplain.engine.sorting import SortedFeature
from gbexplain.problem import Dataset, InputError, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import listing
from gbexplain.problem.splits import Direction

HISTOGRAM_BINS = 256
f32 = np.float32


def single(value: Number) -> Number:
    """Rounded to float32, and held as float64."""
    return value.astype(f32).astype(float) if isinstance(value, np.ndarray) else float(f32(value))


def shortest(values: Array) -> Array:
    """Each float32 as the short decimal that rounds to it: 0.15, not 0.15000000596."""
    return values.astype(f32).astype(str).astype(float)


def _exp(values: Array) -> Array:
    # NumPy's float32 exp differs from C's in the last bit on many inputs; this way hardly ever.
    return np.exp(values.astype(float)).astype(f32)


@dataclass(frozen=True)
class _Logistic32(losses.Logistic):
    def margins_for(self, predictions: Any) -> list[Number]:
        return [0 - single(np.log(float(1 / f32(p) - 1))) for p in predictions]

    def predict(self, margins: Array) -> Array:
        return 1 / (1 + _exp(np.minimum(-margins, f32(88.7))))

    def hessians(self, y: Array, predictions: Array) -> Array:
        return np.maximum(super().hessians(y, predictions), f32(1e-16))


@dataclass(frozen=True)
class _Softmax32(losses.Softmax):
    def predict(self, margins: Array) -> Array:
        powers = _exp(margins - margins.max(axis=-2, keepdims=True))
        return powers / powers.sum(axis=-2, keepdims=True, dtype=float).astype(f32)

    def hessians(self, y: Array, predictions: Array) -> Array:
        return np.maximum(super().hessians(y, predictions), f32(1e-16))

    def margins_for(self, predictions: Any) -> list[Number]:
        logs = np.log((np.array(predictions, dtype=f32) + f32(1e-6)).astype(float)).astype(f32)
        return list((logs - sum(logs / f32(len(logs)))).tolist())


class XGBoost(Rules):
    """What XGBoost's two methods share: float32, and a strict > between gains."""

    float32 = "both"
    tie = noise = 0
    tidy = fast = False
    least_gain = single(1e-6)

    def __init__(self, version: str, scale_pos_weight: float = 1.0):
        self.version, self.scale_pos_weight = version, scale_pos_weight

    def hold(self, values: Array) -> Array:
        return values.astype(f32)

    def hold_feature(self, values: Array) -> Array:
        return single(values)

    def row_weights(self, data: Dataset) -> Array:
        scale = self.hold(np.where(data.y == 1, self.scale_pos_weight, 1))
        return super().row_weights(data) * scale

    def loss(self, settings: Settings, n_classes: int) -> losses.Loss:
        own = {"logistic": _Logistic32(), "softmax": _Softmax32(n_classes, hessian_scale=2)}
        return own.get(settings.loss, losses.Loss())

    def start(self, loss: losses.Loss, y: Array, weights: Array, weighted: bool) -> list[Number]:
        if isinstance(loss, losses.Softmax):  # the shares are summed in float32
            return list(
                (np.cumsum(y * weights, axis=1)[:, -1] / f32(weights.sum(dtype=float))).tolist()
            )
        return [single(mean) for mean in loss.best_constant(y.astype(float), weights.astype(float))]

    def rounded(self, value: Number) -> Number:
        return single(value)

    def similarity(self, G: Number, H: Number, lam: Number, alpha: Number) -> Number:
        """G² / (H + λ), rounded where the library rounds. From 3.4 it is reached through w."""
        if self.version == "3.2":
            return single(
                single(formulas.shrink(G, alpha) ** 2) / np.maximum(single(H + lam), 1e-30)
            )
        w = single(formulas.leaf_weight(G, H, lam, alpha))
        return single(-(2 * G * w + (H + lam) * single(w * w) + 2 * alpha * abs(w)))

    def leaf_weight(
        self, G: Number, H: Number, lam: Number, alpha: Number, least_H: Number
    ) -> Number:
        weight = single(formulas.leaf_weight(G, H, lam, alpha))
        # Before 3.4, a root lighter than min_child_weight gets no weight at all.
        return weight * (least_H <= H) if self.version == "3.2" else weight


class XGBoostExact(XGBoost):
    """Scans each column downwards, after a scan upwards if it has missing values."""

    def missing_first(self, feature: SortedFeature) -> bool:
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

    def usual_direction(self, feature: SortedFeature) -> Direction:
        return "right"

    def thresholds(
        self, feature: SortedFeature, low: Array, high: Array, missing: Direction | None
    ) -> Array:
        if missing == "left":
            return shortest(high)
        top = feature.distinct[-1]
        cuts = np.append(feature.distinct, top + (abs(top) + 1e-5))
        return shortest(cuts[feature.distinct.searchsorted(low, side="right")])

    prefer = XGBoostExact.prefer


class Sklearn(Rules):
    operator = "<="
    float32 = "value"
    tidy = fast = False
    splits_without_gain = True
    same_value = 1e-7

    def hold_feature(self, values: Array) -> Array:
        return single(values)

    def loss(self, settings: Settings, n_classes: int) -> losses.Loss:
        loss = super().loss(settings, n_classes)
        return replace(loss, like_sklearn=True) if isinstance(loss, losses.Robust) else loss

    def start(self, loss: losses.Loss, y: Array, weights: Array, weighted: bool) -> list[Number]:
        if isinstance(loss, losses.Robust) and not weighted:  # only then does it interpolate
            return [float(np.percentile(y[0], 100 * loss.centre_share))]
        return super().start(loss, y, weights, weighted)

    def thresholds(
        self, feature: SortedFeature, low: Array, high: Array, missing: Direction | None
    ) -> Array:
        return low / 2 + high / 2


def rules_for(settings: Settings, data: Dataset, scale_pos_weight: float = 1.0) -> Rules:
    if settings.like is None:
        return Fractions() if settings.fractions else Rules()
    check_library_takes(data, settings.like)
    if settings.like == "sklearn":
        return Sklearn()
    numbers = [
        settings.eta,
        settings.reg_lambda,
        settings.alpha,
        settings.gamma,
        settings.min_child_weight,
    ]
    if max(map(abs, [*numbers, *(settings.base or ())])) > 1e12:
        raise InputError("XGBoost computes in float32, so its settings must be below 1e12.")
    method = XGBoostHist if settings.like == "xgboost" else XGBoostExact
    return method(settings.xgboost_version or "3.2", scale_pos_weight)


def check_library_takes(data: Dataset, like: str) -> None:
    if like == "sklearn" and (gaps := [f.name for f in data.features if f.n_missing]):
        raise InputError(
            "scikit-learn's GradientBoosting refuses missing values, and there are some in "
            f"{listing(gaps)}. Leave those columns out with --ignore, or use --like "
            "xgboost-exact, which takes them."
        )
    largest = dict.fromkeys(data.features, 1e37)
    if like != "sklearn":
        largest |= {column: 1e12 for column in data.columns if column not in largest}
    for column, limit in largest.items():
        if (np.abs(column.values) > limit).any():
            raise InputError(
                f"{column.name} is beyond {limit:g}, too large for the library's float32. "
                "Rescale it."
            )


def beyond_histogram(data: Dataset, settings: Settings) -> str | None:
    """A warning, if XGBoost's default method would have to bin a column."""
    crowded = [
        feature.name
        for feature in data.features
        if settings.like == "xgboost"
        and len(np.unique(single(feature.values))) - bool(feature.n_missing) > HISTOGRAM_BINS
    ]
    if not crowded:
        return None
    return (
        f"XGBoost's default method tries at most {HISTOGRAM_BINS} cuts in a column, and there are "
        f"more values in {listing(crowded)}, so its trees may differ from these. "
        "--like xgboost-exact matches its exact method, and --model explains a model that it "
        "trained."
    )
