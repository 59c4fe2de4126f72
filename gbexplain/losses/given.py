"""All that given gradients say of a loss: a step w changes it by about g × w + ½ h × w².

Each row's g stands in the place of its target.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

from gbexplain.losses.loss import Array, Loss, Number, Target


@dataclass(frozen=True, eq=False)
class GivenGradients(Loss):
    name = "given"
    target: ClassVar[Target] = "gradients"
    has_base = False
    has_fractions = True
    total_name = "change in loss"
    mean_name = "mean change in loss"

    h: Number = 1
    start: Number = 0  # each row's margin before the step

    def for_table(self, hessians: Array | None, starts: Array | None) -> Loss:
        h = 1 if hessians is None else hessians
        return replace(self, h=h, start=0 if starts is None else starts)

    def residuals(self, y: Array, predictions: Array) -> Array:
        return 0 - y

    def hessians(self, y: Array, predictions: Array) -> Array:
        return self.h + 0 * y

    def values(self, y: Array, margins: Array) -> Array:
        w = margins - self.start
        return (y * w + self.h * w * w / 2)[..., 0, :]


LOSS = GivenGradients
