"""Links: how a row's margins become its prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gbexplain.expression import Constant, Expression, apply, evaluate, exp, ln, sign, total

Array = NDArray[Any]
Margins = Sequence[Expression]  # one for each output; a formula gives output k


def identity(margins: Margins, k: int) -> Expression:
    return margins[k]


def sigmoid(margins: Margins, k: int) -> Expression:
    return 1 / (1 + exp(-margins[k]))


def softmax(margins: Margins, k: int) -> Expression:
    return exp(margins[k]) / total([exp(margin) for margin in margins])


def exponential(margins: Margins, k: int) -> Expression:
    return exp(margins[k])


def softplus(margins: Margins, k: int) -> Expression:
    return ln(1 + exp(margins[k]))


LEAST_RISE = 1e-6


def stacked(margins: Margins, k: int) -> Expression:
    """XGBoost's expectiles: each is the one before it plus a softplus, so that they never cross.

    The softplus is written so that its power cannot overflow.
    """
    prediction = margins[0]
    for margin in margins[1 : k + 1]:
        prediction = prediction + apply("Max", margin, 0) + ln(1 + exp(-abs(margin))) + LEAST_RISE
    return prediction


def signed_square(margins: Margins, k: int) -> Expression:
    return sign(margins[k]) * margins[k] ** 2


def sign_of(margins: Margins, k: int) -> Expression:
    return sign(margins[k])


def above_zero(margins: Margins, k: int) -> Expression:
    return apply("Max", sign(margins[k]), 0)


Formula = Callable[[Margins, int], Expression]


@dataclass(frozen=True)
class Link:
    formula: Formula = identity
    scale: float = 1  # the margin is first multiplied by this
    divisor: float = 1  # and divided by this, in a model that takes the mean of its trees
    kernel: Callable[[Array], Array] | None = None  # a run's own, with its rounding
    is_sorted: bool = False  # a row's predictions are its margins, put in rising order
    is_known: bool = True  # if it is not, the margin stands in for the prediction
    is_share: bool = False  # the margin is already a class's share, and so its probability

    @property
    def is_identity(self) -> bool:
        return replace(self, kernel=None, is_share=False) == Link()

    @property
    def gives_probabilities(self) -> bool:
        return self.is_share or self.formula in (sigmoid, softmax)

    def scaled(self, margin: Expression, divisor: Expression | None = None) -> Expression:
        """`divisor` is a way to write the link's own."""
        margin = margin / (divisor or self.divisor) if divisor or self.divisor != 1 else margin
        return self.scale * margin if self.scale != 1 else margin

    def of(self, margins: Margins, k: int, divisor: Expression | None = None) -> Expression:
        return self.formula([self.scaled(margin, divisor) for margin in margins], k)

    def predict(self, margins: Array) -> Array:
        """From (K, n_rows) margins."""
        if self.kernel:
            return self.kernel(margins)
        if self.is_sorted:
            return np.sort(margins, axis=0)
        if self.is_identity:
            return margins
        margins = margins.astype(float)
        if self.formula is softmax:  # the same shares, from powers that cannot overflow
            margins = margins - margins.max(axis=0)
        rows: list[Expression] = [Constant(row) for row in margins]
        with np.errstate(over="ignore"):
            return np.array(
                [evaluate(self.of(rows, k), lambda x: x.value) for k in range(len(rows))]
            )


def likeliest(probabilities: Array) -> Array:
    """Each row's class. With one probability, it is class 1 above one half."""
    if len(probabilities) == 1:
        return (probabilities[0] > 0.5).astype(int)
    return probabilities.argmax(axis=0)
