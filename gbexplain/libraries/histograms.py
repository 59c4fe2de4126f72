"""The conventions that LightGBM and scikit-learn's HistGradientBoosting share."""

from dataclasses import dataclass, replace

from gbexplain.engine.conventions import Conventions, Criterion
from gbexplain.engine.criteria.gradients import SecondOrder
from gbexplain.engine.formulas import Number
from gbexplain.engine.tree import Inherited
from gbexplain.engine.tree_inputs import Sums
from gbexplain.losses.loss import Loss
from gbexplain.losses.poisson import Poisson
from gbexplain.losses.softmax import Softmax
from gbexplain.problem import Split


@dataclass(frozen=True, eq=False, kw_only=True)
class Smoothed(SecondOrder):
    """LightGBM adds cat_l2 to λ on both sides of a split among many categories.

    The two children keep that in their weights, but not when they are scored as parents in turn.
    """

    is_side: bool = False

    def _smoothing(self, feature: int) -> float:
        return self.setup.conventions.smoothing(self.setup.features[feature])

    def for_sides(self, feature: int) -> SecondOrder:
        inherited = self.inherited._replace(smoothing=self._smoothing(feature))
        if not (inherited.smoothing or self.inherited.smoothing):
            return self
        return replace(self, inherited=inherited, is_side=True)

    def similarity(self, G: Number, H: Number) -> Number:
        more = self.inherited.smoothing if self.is_side else 0
        return self.similarity_with(G, H, self.setup.lam + more)

    def newton_step(self, G: Number, H: Number) -> Number:
        return self.step_with(G, H, self.setup.lam + self.inherited.smoothing)

    def passed_down(self, node: Sums, split: Split) -> tuple[Inherited, Inherited]:
        smoothing = self._smoothing(split.feature)
        left, right = super().passed_down(node, split)
        return left._replace(smoothing=smoothing), right._replace(smoothing=smoothing)


class Histograms(Conventions):
    """XGBoost's formulas in float64, with a value equal to the threshold on the left."""

    operator = "<="
    tidy = fast = False

    def __init__(self, hessian_scale: float):
        self.hessian_scale = hessian_scale

    def criterion(self, textbook: Criterion) -> Criterion:
        return Smoothed

    def loss(self, textbook: Loss) -> Loss:
        if isinstance(textbook, Softmax | Poisson):
            return replace(textbook, hessian_scale=self.hessian_scale)
        return textbook
