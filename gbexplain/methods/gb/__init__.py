"""Gradient boosting (Friedman 2001): fit each tree to the residuals, by least squares."""

from typing import Any, ClassVar

from gbexplain.engine.algorithm import GradientBoosting
from gbexplain.engine.criteria.gradients import LeastSquares
from gbexplain.losses.loss import Loss
from gbexplain.methods.gb.narrator import LeastSquaresNarrator
from gbexplain.methods.gb.steps import STEPS
from gbexplain.methods.gradient_boosting import SHARED_SETTINGS, GradientMethod
from gbexplain.problem import Settings

_LOSSES = ("squared", "logistic", "softmax", "absolute", "huber", "quantile", "given")


class PlainGradientBoosting(GradientMethod):
    name = "gb"
    settings = SHARED_SETTINGS
    defaults: ClassVar = {"eta": 0.1}
    presets: ClassVar = {"sklearn": {"eta": 0.1, "depth": 3}}

    kernel = GradientBoosting(LeastSquares)
    steps = STEPS
    narrator = LeastSquaresNarrator

    def trainer(self, settings: Settings) -> Any:
        from gbexplain.libraries.sklearn.training import SklearnTrainer

        return SklearnTrainer()

    def takes(self, loss: type[Loss]) -> bool:
        return loss.name in _LOSSES

    def refuses(self, name: str, value: Any, like: str | None, loss: str | None) -> str | None:
        if like and name in ("colsample", "max_bin"):
            return "is not a setting of scikit-learn's GradientBoosting"
        return super().refuses(name, value, like, loss)


METHOD = PlainGradientBoosting()
