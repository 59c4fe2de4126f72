"""Quantile loss: q(y − F) where F is too low, and (1 − q)(F − y) where it is too high."""

from typing import ClassVar

import numpy as np

from gbexplain.expression import Expression, apply, clip
from gbexplain.losses.loss import Array, Named
from gbexplain.losses.robust import Q, Robust


class Quantile(Robust):
    name = "quantile"
    objectives: ClassVar = {"sklearn": ("quantile",)}
    other_objectives = ("reg:quantileerror", "Quantile")
    takes = Q
    library_settings: ClassVar = {
        "xgboost": {"quantile_alpha": Q.name},
        "lightgbm": {"alpha": Q.name},
        "catboost": {"alpha": Q.name},
        "sklearn": {"alpha": Q.name},
        "sklearn-hist": {"quantile": Q.name},
    }

    @property
    def centre_share(self) -> float:
        return self.parameter

    def residuals(self, y: Array, predictions: Array) -> Array:
        q = self.parameter
        sign = super().residuals(y, predictions)
        return sign * np.where(sign > 0, q, 1 - q)

    def values(self, y: Array, margins: Array) -> Array:
        return (self.residuals(y, margins) * (y - margins))[..., 0, :]

    def of_error(self, error: Expression, named: Named) -> Expression:
        q = named(Q.name)
        return apply("Max", q * error, (q - 1) * error)

    def residual_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        q = named(Q.name)
        return clip(super().residual_formula(y, prediction, named), q - 1, q)

    def centre_formula(self, named: Named) -> Expression:
        return named(Q.name)

    def line_search_words(self) -> str:
        return f"their {self.parameter}-quantile"


LOSS = Quantile
