"""Tweedie loss, for amounts that are often exactly 0, such as insurance claims.

It is half the deviance, and lies between Poisson loss, at ρ = 1, and gamma loss, at ρ = 2.
"""

from typing import ClassVar

from gbexplain.expression import Expression
from gbexplain.losses.log_link import LogLinked
from gbexplain.losses.loss import Array, ByClass, Named, Number, Parameter

POWER = Parameter(
    "tweedie_variance_power", "ρ", 1.5, (1, 2), "The power of tweedie loss, between 1 and 2."
)


# These take arrays or expressions alike, so each serves as both kernel and formula.


def _loss(y: Number, mu: Number, rho: Number) -> Number:
    at_best = y ** (2 - rho) / ((1 - rho) * (2 - rho))  # which makes the loss 0 where μ = y
    return at_best - y * mu ** (1 - rho) / (1 - rho) + mu ** (2 - rho) / (2 - rho)


def _residual(y: Number, mu: Number, rho: Number) -> Number:
    return y * mu ** (1 - rho) - mu ** (2 - rho)


def _hessian(y: Number, mu: Number, rho: Number) -> Number:
    return (rho - 1) * y * mu ** (1 - rho) + (2 - rho) * mu ** (2 - rho)


class Tweedie(LogLinked):
    name = "tweedie"
    objectives: ClassVar = {"xgboost": ("reg:tweedie",), "lightgbm": ("tweedie",)}
    other_objectives = ("Tweedie",)
    long_name = "Tweedie loss"
    takes = POWER
    library_settings: ClassVar = {
        "xgboost": {"tweedie_variance_power": POWER.name},
        "lightgbm": {"tweedie_variance_power": POWER.name},
        "catboost": {"variance_power": POWER.name},
    }

    @property
    def title(self) -> str:
        return f"Tweedie, with ρ = {self.parameter}"

    def residuals(self, y: Array, predictions: Array) -> Array:
        return _residual(y, predictions, self.parameter)

    def hessians(self, y: Array, predictions: Array) -> Array:
        return _hessian(y, predictions, self.parameter)

    def values(self, y: Array, margins: Array) -> Array:
        return _loss(y.astype(float), self.predict(margins), self.parameter)[..., 0, :]

    def gradient_size(self, y: Array) -> float:
        return float(y.max() * y.mean() ** (1 - self.parameter))

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        return _loss(y[0], p[0], named(POWER.name))

    def residual_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return _residual(y, prediction, named(POWER.name))

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return _hessian(y, prediction, named(POWER.name))


LOSS = Tweedie
