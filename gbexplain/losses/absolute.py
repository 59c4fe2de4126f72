"""Absolute loss, |y − F|. A leaf takes the median of its rows' errors."""

from typing import ClassVar

import numpy as np

from gbexplain.expression import Expression
from gbexplain.losses.loss import Array, Named
from gbexplain.losses.robust import Robust


class Absolute(Robust):
    name = "absolute"
    objectives: ClassVar = {"sklearn": ("absolute_error",)}
    other_objectives = ("reg:absoluteerror", "regression_l1", "MAE")
    long_name = "absolute error"

    def values(self, y: Array, margins: Array) -> Array:
        return np.abs(y - margins)[..., 0, :]

    def of_error(self, error: Expression, named: Named) -> Expression:
        return abs(error)


LOSS = Absolute
