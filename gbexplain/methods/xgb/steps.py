"""XGBoost's similarity, gain and leaf weight. `steps/second_order.py` has the formulas.

Equation numbers are those of Chen and Guestrin, "XGBoost: A Scalable Tree Boosting System" (2016).
"""

from gbexplain.expression import Constant, Expression, total
from gbexplain.steps import second_order
from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.nodes import Group
from gbexplain.steps.splits import Division


class SecondOrderGroup(Group):
    """XGBoost works from G and H, with its penalties."""

    @property
    def cover(self) -> Expression:
        return self.H

    @property
    def T(self) -> Expression:
        """G, moved towards 0 by any L1 penalty."""
        return self.shrunk if self.run.settings.alpha else self.G

    @property
    def curvature(self) -> Expression:
        return self._curvature(self.smooths_score)

    def _curvature(self, is_smoothed: bool) -> Expression:
        curvature = self.H + self.run.setting("lambda")
        return curvature + self.run.setting("cat_l2") if is_smoothed else curvature

    def similarity_formula(self) -> Expression:
        if self.run.settings.bounds_weights:  # the weight may not be the best, so equation 4
            w, terms = self.bounded_weight, []
            if self.run.settings.alpha and self.run.setup.conventions.bounded_alpha:
                terms.append(2 * self.run.setting("alpha") * abs(w))
            return -total([2 * self.G * w, self.curvature * w**2, *terms])
        return Constant(0) if self.is_flat else second_order.similarity(self.T, self.curvature)

    def weight_formula(self) -> Expression:
        return second_order.weight(self.T, self._curvature(self.smooths_weight))


class SecondOrderDivision(Division):
    group_kind, score_name = SecondOrderGroup, "gain"

    def gain_formula(self) -> Expression:
        return second_order.gain(
            self.left.similarity, self.right.similarity, self.parent.similarity
        )

    def lead(self, ahead: Expression, behind: Expression) -> Expression:
        return ahead - behind


STEPS = StepKinds(
    SecondOrderDivision,
    of_rows=("gradients", "predictions"),
    of_leaves=("G", "H", "weight"),
    of_nodes=("G", "H", "similarity"),
    practised=(
        *("residuals", "gradients", "hessians", "similarity"),
        *("weight", "margins", "predictions", "loss"),
    ),
)
