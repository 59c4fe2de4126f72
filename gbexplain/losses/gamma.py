"""Gamma loss, for amounts whose errors grow with their size: y/μ − 1 − ln(y/μ).

That is half the deviance. It depends only on the ratio of y to μ, so it has no units.
"""

from typing import ClassVar

import numpy as np

from gbexplain.expression import Expression, ln
from gbexplain.losses.log_link import LogLinked
from gbexplain.losses.loss import Array, ByClass, Named


class Gamma(LogLinked):
    name = "gamma"
    objectives: ClassVar = {
        "xgboost": ("reg:gamma",),
        "lightgbm": ("gamma",),
        "sklearn": ("gamma",),
    }

    @classmethod
    def refuses_target(cls, y: Array) -> str | None:
        return None if y.min() > 0 else "amounts above 0"

    def residuals(self, y: Array, predictions: Array) -> Array:
        return y / predictions - 1

    def hessians(self, y: Array, predictions: Array) -> Array:
        return y / predictions

    def values(self, y: Array, margins: Array) -> Array:
        log_ratio = np.log(y.astype(float)) - margins
        return (np.expm1(log_ratio) - log_ratio)[..., 0, :]

    def gradient_size(self, y: Array) -> float:
        return float(y.max() / y.mean())

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        return y[0] / p[0] - 1 - ln(y[0] / p[0])

    def residual_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return y / prediction - 1

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return y / prediction


LOSS = Gamma
