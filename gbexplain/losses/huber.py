"""Huber's loss: ½(y − F)² within δ of the target, and a straight line beyond.

The method is that of Friedman, "Greedy Function Approximation" (2001), section 4.4.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from gbexplain.expression import HALF, Expression, apply, clip, phrase, quantile
from gbexplain.losses.loss import Array, F, Named, Y
from gbexplain.losses.robust import Q, Robust


@dataclass(frozen=True)
class Huber(Robust):
    name = "huber"
    objectives: ClassVar = {"sklearn": ("huber",)}
    other_objectives = ("Huber",)
    long_name = "Huber loss"
    takes = Q
    library_settings: ClassVar = {
        "lightgbm": {"alpha": "delta"},
        "catboost": {"delta": "delta"},
        "sklearn": {"alpha": Q.name},
    }
    clips_errors = True

    delta: float = 0.0

    @classmethod
    def as_trained(cls, known: Mapping[str, Any]) -> "Huber | None":
        """LightGBM and CatBoost keep one δ throughout."""
        return cls(delta=known["delta"]) if "delta" in known else None

    @property
    def residuals_have_units(self) -> bool:
        return True

    def for_iteration(self, y: Array, margins: Array, weights: Array) -> "Huber":
        """δ is renewed at each iteration, as the q-quantile of |y − F|."""
        sizes = np.abs(y - margins)[0]
        return replace(self, delta=quantile(sizes, weights, self.parameter, lower=True))

    def clipped(self, errors: Array) -> Array:
        return np.clip(errors, -self.delta, self.delta)

    def residuals(self, y: Array, predictions: Array) -> Array:
        return self.clipped(y - predictions)

    def hessians(self, y: Array, predictions: Array) -> Array:
        return (np.abs(y - predictions) <= self.delta).astype(float)

    def values(self, y: Array, margins: Array) -> Array:
        clipped = self.clipped(y - margins)
        return (clipped * (y - margins - clipped / 2))[..., 0, :]

    def line_search(self, errors: Array, weights: Array) -> float:
        """One step from the median towards the minimum."""
        median = self.centre(errors, weights)
        return median + float(np.average(self.clipped(errors - median), weights=weights))

    def definition(self, named: Named) -> Expression:
        delta = named("delta")
        beyond = delta * (abs(Y - F) - delta / 2)
        return phrase(HALF * (Y - F) ** 2, "within", delta, "of y, and otherwise", beyond)

    def of_error(self, error: Expression, named: Named) -> Expression:
        within = apply("Min", abs(error), named("delta"))
        return within * (abs(error) - within / 2)

    def residual_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return clip(y - prediction, -named("delta"), named("delta"))

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return 1 - apply("Less", named("delta"), abs(y - prediction))

    @property
    def title(self) -> str:
        return super().title.capitalize()

    def line_search_words(self) -> str:
        return "their median, plus the mean of their distances from it, each clipped to ±δ"

    def about_the_bend(self) -> str:
        return "At each iteration, δ is the first |y − F| that covers a share q."


LOSS = Huber
