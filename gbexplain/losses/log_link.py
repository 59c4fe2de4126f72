"""What the losses for counts and amounts share: F is the logarithm of the expected value μ."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from gbexplain.expression import Expression, Symbol, ln
from gbexplain.losses import links
from gbexplain.losses.loss import Array, Loss, Named, Number, Y

MU = Symbol("μ")


class LogLinked(Loss):
    link = links.Link(links.exponential)
    largest_margin = 80  # e to the power of 89 is too large for float32

    noun: ClassVar[str] = "amount"  # what y is
    letter = "μ"
    prediction_name = "Amount"
    margin_name = "Its logarithm"
    start_name = "the starting amount"
    residual_meaning = "how fast its loss falls as F rises"

    @classmethod
    def refuses_target(cls, y: Array) -> str | None:
        return None if y.min() >= 0 and y.any() else f"{cls.noun}s of 0 or more, and some above 0"

    @classmethod
    def refuses_base(cls, base: Sequence[float]) -> str | None:
        if base[0] > 0:
            return None
        return f"is an expected {cls.noun} under {cls.name} loss, so it must be above 0"

    def margins_for(self, predictions: Sequence[Number]) -> list[Number]:
        return [float(np.log(expected)) for expected in predictions]

    def predict(self, margins: Array) -> Array:
        return np.exp(margins.astype(float)).astype(margins.dtype)

    def definition(self, named: Named) -> Expression:
        return self.of_row([Y], [], [MU], named)

    def margin_formula(self, prediction: Expression) -> Expression:
        return ln(prediction)

    def introduction(self, target: str, classes: Sequence[str]) -> str:
        return (
            f"The loss is {self.title}: y is a row's {target}, and μ is its expected {self.noun}. "
            "The model adds up F = ln μ."
        )
