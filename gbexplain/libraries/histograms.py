"""The conventions that LightGBM and scikit-learn's HistGradientBoosting share."""

from gbexplain.engine import losses
from gbexplain.engine.conventions import Conventions
from gbexplain.problem import Settings


class Histograms(Conventions):
    """XGBoost's formulas in float64, with a value equal to the threshold on the left."""

    operator = "<="
    tidy = fast = False

    def __init__(self, hessian_scale: float):
        self.hessian_scale = hessian_scale

    def loss(self, settings: Settings, n_classes: int) -> losses.Loss:
        scaled: dict[str, losses.Loss] = {
            "softmax": losses.Softmax(n_classes, self.hessian_scale),
            "poisson": losses.Poisson(self.hessian_scale),
        }
        return scaled.get(settings.loss) or super().loss(settings, n_classes)
