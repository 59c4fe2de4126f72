"""What gradient boosting and XGBoost do differently. All the rest of the engine is shared.

To add an algorithm, give it a class here, its defaults in `problem/settings.py`, its formulas in
`steps/algorithms.py` and its narrator in `narrate/run/algorithms.py`.
"""

from abc import ABC, abstractmethod

from gbexplain.engine.formulas import Number
from gbexplain.engine.losses import Loss
from gbexplain.problem.dataset import Array


class Algorithm(ABC):
    @abstractmethod
    def split_hessians(self, hessians: Array, weights: Array) -> Array:
        """What each row adds to the H that scores a split."""

    @abstractmethod
    def leaf_weight(self, newton_step: Number, loss: Loss) -> Number:
        """A leaf's weight, given −G / (H + λ)."""


class GradientBoosting(Algorithm):
    """Friedman (2001): fit a tree to the residuals by least squares, which is h = 1."""

    def split_hessians(self, hessians: Array, weights: Array) -> Array:
        return weights

    def leaf_weight(self, newton_step: Number, loss: Loss) -> Number:
        return newton_step * loss.step_scale


class SecondOrderBoosting(Algorithm):
    """Chen and Guestrin (2016): the hessians choose the splits as well as the leaves."""

    def split_hessians(self, hessians: Array, weights: Array) -> Array:
        return hessians

    def leaf_weight(self, newton_step: Number, loss: Loss) -> Number:
        return newton_step


ALGORITHMS = {"gb": GradientBoosting(), "xgb": SecondOrderBoosting()}
