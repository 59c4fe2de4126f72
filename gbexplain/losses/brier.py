"""The Brier score: the squared error of predicted class shares. It measures a decision tree.

A margin is a class's share, with no link. Two classes need only the second's.
"""

from typing import ClassVar

from gbexplain.expression import Expression, total
from gbexplain.losses import links
from gbexplain.losses.loss import Array, ByClass, Loss, Named, Target


class Brier(Loss):
    name = "brier"
    target: ClassVar[Target] = "any classes"
    link = links.Link(is_share=True)
    has_base = False
    has_fractions = True

    letter = "p"
    total_name = "summed Brier score"
    mean_name = "Brier score"

    def values(self, y: Array, margins: Array) -> Array:
        return ((y - margins) ** 2).sum(axis=-2)

    def of_error(self, error: Expression, named: Named) -> Expression:
        return error**2

    def of_row(self, y: ByClass, F: ByClass, p: ByClass, named: Named) -> Expression:
        return total([(own - share) ** 2 for own, share in zip(y, p, strict=True)])


LOSS = Brier
