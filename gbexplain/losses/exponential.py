"""AdaBoost's loss: e to the power of the votes against a row's class, less those for it.

With two classes there is one margin, whose sign is the prediction. With more, each class has the
total of the votes for it.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gbexplain.expression import Expression, apply, exp, total
from gbexplain.losses import links
from gbexplain.losses.loss import Array, ByClass, Loss, Named, Target


@dataclass(frozen=True)
class Exponential(Loss):
    name = "exponential"
    target: ClassVar[Target] = "any classes"
    link = links.Link(links.sign_of)
    has_base = False
    has_fractions = True

    letter = "ŷ"
    total_name = "exponential loss"
    mean_name = "mean exponential loss"

    has_half: bool = True  # an α without its ½ makes every margin twice as large

    def predict(self, margins: Array) -> Array:
        return np.sign(margins.astype(float)) if self.n_classes == 2 else margins

    def values(self, y: Array, margins: Array) -> Array:
        lead = (margins * (2 * y - 1)).sum(axis=-2).astype(float)
        return np.exp(np.minimum(-lead if self.has_half else -lead / 2, 600))

    def gradient_size(self, y: Array) -> float:
        return 1.0

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        if len(F) == 1:
            return apply("If", y[0], self._trailing_by(-F[0]), self._trailing_by(F[0]))
        each = [self._trailing_by(total([x for x in F if x is not own]) - own) for own in F]
        found = each[-1]
        for is_own, loss in zip(y[:-1], each, strict=False):
            found = apply("If", is_own, loss, found)
        return found

    def _trailing_by(self, votes: Expression) -> Expression:
        return exp(votes if self.has_half else votes / 2)

    def prediction_formula(self, margins: ByClass, k: int) -> Expression:
        return super().prediction_formula(margins, k) if len(margins) == 1 else margins[k]


LOSS = Exponential
