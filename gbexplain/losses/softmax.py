"""Softmax loss: logistic loss for several classes, each with a margin and a tree of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gbexplain.expression import Expression, Symbol, apply, exp, ln, phrase
from gbexplain.losses import links
from gbexplain.losses.logistic import Logistic
from gbexplain.losses.loss import Array, ByClass, Named, Number, P, Target


@dataclass(frozen=True)
class Softmax(Logistic):
    name = "softmax"
    objectives: ClassVar = {
        "xgboost": ("multi:softprob", "multi:softmax"),
        "lightgbm": ("multiclass",),
        "sklearn": ("log_loss",),
    }
    other_objectives = ("MultiClass",)
    target: ClassVar[Target] = "each class"
    link = links.Link(links.softmax)
    margin_heading = ""
    link_lesson = "softmax"

    hessian_scale: float = 1  # the libraries enlarge the hessian, to take shorter steps
    is_centred: bool = True

    @classmethod
    def refuses_base(cls, base: Sequence[float]) -> str | None:
        if reason := super().refuses_base(base):
            return reason
        adds_up = abs(sum(base) - 1) <= 0.011
        return None if adds_up else "gives each class a probability, and they must add up to 1"

    @property
    def step_scale(self) -> Number:
        return (self.n_classes - 1) / self.n_classes

    def margins_for(self, predictions: Sequence[Number]) -> list[Number]:
        """Adding a constant to every margin changes no probability, so they are centred on 0."""
        logs = np.log(np.array(predictions, dtype=float))
        if not self.is_centred:
            return list(logs.tolist())
        above_first = logs - logs[0]  # so that equal shares give exactly 0
        return list((above_first - above_first.mean()).tolist())

    def predict(self, margins: Array) -> Array:
        powers = np.exp(margins - margins.max(axis=-2, keepdims=True))
        return powers / powers.sum(axis=-2, keepdims=True)

    def hessians(self, y: Array, predictions: Array) -> Array:
        return self.hessian_scale * super().hessians(y, predictions)

    def values(self, y: Array, margins: Array) -> Array:
        shifted = margins - margins.max(axis=-2, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=-2)) - (y * shifted).sum(axis=-2)

    def definition(self, named: Named) -> Expression:
        return -ln(phrase(P, "of the true class"))

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        if len(p) == 1:
            return -ln(p[0])
        return apply("If", y[0], -ln(p[0]), self.of_row(y[1:], F[1:], p[1:], named))

    def margin_formula(self, prediction: Expression) -> Expression:
        return ln(prediction)

    def link_in_symbols(self) -> tuple[Expression, Expression]:
        return Symbol("p", "k"), exp(Symbol("F", "k")) / apply("Sum", exp(Symbol("F", "j")))

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        if self.hessian_scale == 1:
            return super().hessian_formula(y, prediction, named)
        return self.hessian_scale * prediction * (1 - prediction)

    def introduction(self, target: str, classes: Sequence[str]) -> str:
        return (
            f"The loss is softmax, over K = {len(classes)} classes. "
            "Each class k has its own score F and probability p, and a tree of its own in every "
            "iteration. For that tree, y is 1 in the rows of class k and 0 in the others."
        )

    def best_constant_words(self, weighted: str) -> str:
        return f"the constant with the lowest loss: each class's {weighted}share of the rows"


LOSS = Softmax
