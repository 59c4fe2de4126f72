"""Similarity, gain and leaf weight under each algorithm. `engine/formulas.py` has the kernels.

Equation numbers are those of Chen and Guestrin, "XGBoost: A Scalable Tree Boosting System" (2016).
"""

from typing import NamedTuple

from gbexplain.expression import Constant, Expression, total
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row
from gbexplain.steps.splits import Division
from gbexplain.steps.totals import NewRow, Totals
from gbexplain.steps.votes import Round, VoteDivision, VoteNewRow, VoteRow, VoteTotals


class LeastSquaresGroup(Group):
    """Gradient boosting fits a tree to the residuals."""

    @property
    def curvature(self) -> Expression:
        return self.size

    def similarity_formula(self) -> Expression:
        return self.residual_sum**2 / self.curvature

    def weight_formula(self) -> Expression:
        curvature = self.H if self.run.data.classes else self.size
        if self.run.classes:
            K = Constant(len(self.run.classes), "K")
            return (K - 1) / K * self.residual_sum / curvature
        return self.residual_sum / curvature


class LeastSquaresDivision(Division):
    group_kind, score_name = LeastSquaresGroup, "split_sse"

    def gain_formula(self) -> Expression:
        return self.parent.sse - self.split_sse

    def lead(self, ahead: Expression, behind: Expression) -> Expression:
        return behind - ahead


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
        """Twice what the best weight for these rows takes off the loss (equation 6)."""
        if self.run.settings.bounds_weights:  # the weight may not be the best, so equation 4
            w, terms = self.bounded_weight, []
            if self.run.settings.alpha and self.run.setup.conventions.bounded_alpha:
                terms.append(2 * self.run.setting("alpha") * abs(w))
            return -total([2 * self.G * w, self.curvature * w**2, *terms])
        return Constant(0) if self.is_flat else self.T**2 / self.curvature

    def weight_formula(self) -> Expression:
        """Equation 5, before the learning rate is applied."""
        return -self.T / self._curvature(self.smooths_weight)


class SecondOrderDivision(Division):
    group_kind, score_name = SecondOrderGroup, "gain"

    def gain_formula(self) -> Expression:
        """The bracket of equation 7, with no ½ and no γ."""
        return self.left.similarity + self.right.similarity - self.parent.similarity

    def lead(self, ahead: Expression, behind: Expression) -> Expression:
        return ahead - behind


class AlgorithmSteps(NamedTuple):
    division: type[Division]
    of_rows: tuple[str, ...]  # what a worksheet asks of each row
    of_leaves: tuple[str, ...]  # and of each leaf
    of_nodes: tuple[str, ...]  # the steps from a node's rows to its score
    of_rounds: tuple[str, ...] = ()  # what it asks once in an iteration
    row: type[Row] = Row
    totals: type[Totals] = Totals
    new_row: type[NewRow] = NewRow


ALGORITHMS = {
    "gb": AlgorithmSteps(
        LeastSquaresDivision, ("residuals", "predictions"), ("weight",), ("mean", "sse")
    ),
    "xgb": AlgorithmSteps(
        SecondOrderDivision,
        ("gradients", "predictions"),
        ("G", "H", "weight"),
        ("G", "H", "similarity"),
    ),
    "adaboost": AlgorithmSteps(
        VoteDivision,
        ("weights",),
        (),
        (),
        tuple(Round.definitions()),
        VoteRow,
        VoteTotals,
        VoteNewRow,
    ),
}
