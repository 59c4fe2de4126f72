"""Squared loss, ½(y − F)². It is reported without its ½, as the SSE. Next: `logistic.py`."""

from typing import ClassVar

import numpy as np

from gbexplain.expression import HALF, Constant, Expression
from gbexplain.losses.loss import Array, F, Loss, Named, Y


class Squared(Loss):
    name = "squared"
    objectives: ClassVar = {
        "xgboost": ("reg:squarederror", "reg:linear"),
        "lightgbm": ("regression",),
        "sklearn": ("squared_error",),
    }
    other_objectives = ("RMSE",)
    has_fractions = True
    is_linear = True
    total_name = "SSE"
    mean_name = "MSE"

    def hessians(self, y: Array, predictions: Array) -> Array:
        return np.ones_like(predictions)

    def values(self, y: Array, margins: Array) -> Array:
        return ((y - margins) ** 2)[..., 0, :]

    def definition(self, named: Named) -> Expression:
        return HALF * self.summed_term()

    def of_error(self, error: Expression, named: Named) -> Expression:
        return error**2

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return Constant(1)

    def summed_term(self) -> Expression:
        return self.of_error(Y - F, self.symbol)


LOSS = Squared
