"""Gradient boosting's similarity, gain and leaf weight. `engine/formulas.py` has the kernels."""

from dataclasses import replace

from gbexplain.expression import Constant, Expression, Symbol
from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row, RowSteps, times_weight
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Label


def _hessian_label(run: RowSteps) -> Label:
    """The letter h names the tree here."""
    p = Symbol("p")
    return times_weight(run, p * (1 - p) if run.data.classes else "Hessian")


class LeastSquaresRow(Row):
    hessians = replace(Row.hessians, label=_hessian_label)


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


STEPS = StepKinds(
    LeastSquaresDivision,
    of_rows=("residuals", "predictions"),
    of_leaves=("weight",),
    of_nodes=("mean", "sse"),
    practised=("residuals", "mean", "sse", "weight", "margins", "predictions", "loss"),
    row=LeastSquaresRow,
)
