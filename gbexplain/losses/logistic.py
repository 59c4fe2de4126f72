"""Logistic loss: −ln of the probability given to a row's own class. F is the log-odds."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from gbexplain.expression import Expression, apply, ln
from gbexplain.losses import links
from gbexplain.losses.loss import Array, ByClass, Loss, Named, Number, P, Target, Y


class Logistic(Loss):
    name = "logistic"
    objectives: ClassVar = {
        "xgboost": ("binary:logistic",),
        "lightgbm": ("binary",),
        "sklearn": ("log_loss",),
    }
    other_objectives: ClassVar[tuple[str, ...]] = (
        "binary:logitraw",
        "reg:logistic",
        "cross_entropy",
        "multiclassova",
        "Logloss",
        "CrossEntropy",
        "MultiClassOneVsAll",
    )
    target: ClassVar[Target] = "two classes"
    link = links.Link(links.sigmoid)

    letter = "p"
    total_name = "log loss"
    mean_name = "mean log loss"
    prediction_name = "Probability"
    margin_name = "Log-odds"
    margin_heading = "Log-odds "
    start_name = "the starting probability"
    link_lesson = "sigmoid"

    @classmethod
    def refuses_base(cls, base: Sequence[float]) -> str | None:
        if all(0 < share < 1 for share in base):
            return None
        return (
            f"is a probability under {cls.name} loss, so it must be between 0 and 1. "
            "For log-odds of 0, use --base 0.5"
        )

    def margins_for(self, predictions: Sequence[Number]) -> list[Number]:
        return [float(np.log(p / (1 - p))) for p in predictions]

    def predict(self, margins: Array) -> Array:
        # Below a margin of −700 the probability is 0 anyway, and exp would overflow.
        return 1 / (1 + np.exp(np.minimum(-margins, 700)))

    def hessians(self, y: Array, predictions: Array) -> Array:
        return predictions * (1 - predictions)

    def values(self, y: Array, margins: Array) -> Array:
        """ln(1 + e^F) − yF, written so that no power overflows."""
        F = margins[..., 0, :]
        return np.maximum(F, 0) - y[..., 0, :] * F + np.log1p(np.exp(-np.abs(F)))

    def gradient_size(self, y: Array) -> float:
        return 1.0

    def definition(self, named: Named) -> Expression:
        return -Y * ln(P) - (1 - Y) * ln(1 - P)

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        return apply("If", y[0], -ln(p[0]), -ln(1 - p[0]))

    def margin_formula(self, prediction: Expression) -> Expression:
        return ln(prediction / (1 - prediction))

    def hessian_formula(self, y: Expression, prediction: Expression, named: Named) -> Expression:
        return prediction * (1 - prediction)

    def introduction(self, target: str, classes: Sequence[str]) -> str:
        return (
            f"The loss is logistic: y is 1 where {target} is {classes[1]}, and 0 where it is "
            f"{classes[0]}. The model adds up log-odds F, and p is the probability that y is 1."
        )

    def best_constant_words(self, weighted: str) -> str:
        return f"the constant with the lowest loss: the {weighted}share of rows with y = 1"


LOSS = Logistic
