"""What the robust losses share. They have straight parts, where h = 0 and no Newton step exists.

A leaf is found by line search instead, from its rows' *errors* y − F.
"""

import numpy as np

from gbexplain.expression import HALF, Constant, Expression, quantile, sign
from gbexplain.losses.loss import Array, Loss, Named, Number, Parameter

Q = Parameter("quantile", "q", 0.9, (0, 1), "The quantile for quantile and huber loss.")


class Robust(Loss):
    by_line_search = True
    residual_meaning = "the direction in which its loss falls"

    @property
    def residuals_have_units(self) -> bool:
        return False

    @property
    def centre_share(self) -> float:
        """Which quantile of its rows' errors a line search starts from."""
        return 0.5

    def line_search(self, errors: Array, weights: Array) -> float:
        return self.centre(errors, weights)

    def centre(self, errors: Array, weights: Array) -> float:
        return quantile(errors, weights, self.centre_share, self.like_sklearn)

    def best_constant(self, y: Array, weights: Array) -> list[Number]:
        return [self.centre(y[0], weights)]

    def residuals(self, y: Array, predictions: Array) -> Array:
        """The sign of the error."""
        errors = y - predictions
        return np.where(errors >= 0, 1.0, -1.0) if self.like_sklearn else np.sign(errors)

    def hessians(self, y: Array, predictions: Array) -> Array:
        return np.zeros_like(predictions)

    def residual_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        direction = sign(y - prediction)
        return sign(direction + HALF) if self.like_sklearn else direction

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return Constant(0)

    def centre_formula(self, named: Named) -> Expression:
        return HALF

    @property
    def title(self) -> str:
        return f"{self.name}, with q = {self.parameter}" if self.takes else self.name

    def best_constant_words(self, weighted: str) -> str:
        centre = "median" if self.centre_share == 0.5 else f"{self.centre_share}-quantile"
        return f"the {weighted}{centre} of y"

    def line_search_words(self) -> str:
        return "their median"

    def remarks(self, is_weighted: bool) -> str:
        sentences = [
            "The q-quantile is the first value, going up, that covers a share q of the rows, and "
            "the median has q = ½."
        ]
        if self.like_sklearn:
            sentences.append("Only the base may be interpolated, as the library does.")
        else:
            sentences.append("Where that share is met exactly, it is halfway to the next value.")
        if is_weighted:
            sentences.append("It is written quantile(q; values; their rows' weights).")
        elif self.takes or self.like_sklearn:
            sentences.append("It is written quantile(q; values).")
        return " ".join([*sentences, self.about_the_bend()])

    def about_the_bend(self) -> str:
        return f"A row with y = F {'counts as above F' if self.like_sklearn else 'has r = 0'}."
