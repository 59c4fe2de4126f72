"""Poisson loss, for counts: μ − y + y ln(y/μ), which is half the deviance."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gbexplain.expression import Expression, apply, exp, ln
from gbexplain.losses.log_link import MU, LogLinked
from gbexplain.losses.loss import Array, ByClass, Loss, Named, Y


@dataclass(frozen=True)
class Poisson(LogLinked):
    name = "poisson"
    objectives: ClassVar = {
        "xgboost": ("count:poisson",),
        "lightgbm": ("poisson",),
        "sklearn": ("poisson",),
    }
    other_objectives = ("Poisson",)
    long_name = "Poisson loss"
    noun = "count"
    prediction_name = "Count"
    start_name = "the starting count"
    residual_meaning = Loss.residual_meaning

    hessian_scale: float = 1  # the libraries enlarge the hessian, to take shorter steps

    @property
    def title(self) -> str:
        return "Poisson"

    def hessians(self, y: Array, predictions: Array) -> Array:
        return self.hessian_scale * predictions

    def values(self, y: Array, margins: Array) -> Array:
        log_y = np.log(np.where(y > 0, y, 1).astype(float))
        return (np.exp(margins) - y + y * (log_y - margins))[..., 0, :]

    def definition(self, named: Named) -> Expression:
        return _loss(Y, MU)

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        """Where y is 0, so is y ln y."""
        return apply("If", y[0], _loss(y[0], p[0]), p[0])

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        if self.hessian_scale == 1:
            return prediction
        return prediction * exp(round(math.log(self.hessian_scale), 7))


def _loss(y: Expression, mu: Expression) -> Expression:
    return mu - y + y * ln(y / mu)


LOSS = Poisson
