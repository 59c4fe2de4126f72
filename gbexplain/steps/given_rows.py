"""A row under `--gradients`, whose gradient and hessian are in the table."""

from gbexplain.expression import (
    HALF,
    Constant,
    Expression,
)
from gbexplain.steps.rows import Row


class GivenRow(Row):
    @Row.residuals.redefined()
    def residuals(self) -> Expression:
        return -self.gradients

    @Row.gradients.redefined(is_rounded=False)
    def gradients(self) -> Expression:
        data = self.run.data
        return self.run.cell(data, data.target.name, data.y, self.at.cell, "g")

    @Row.hessians.redefined(is_rounded=False)
    def hessians(self) -> Expression:
        data, column = self.run.data, self.run.data.hessians
        if column is None:
            return Constant(1)
        return self.run.cell(data, column.name, column.values, self.at.cell, "h")

    @Row.losses.redefined(symbol="ΔL", words="the change in the loss")
    def losses(self) -> Expression:
        return self.change_by(self.added) if self.at.iteration else Constant(0)

    def change_by(self, added: Expression) -> Expression:
        return self.gradients * added + HALF * self.hessians * added**2

    def has(self, name: str) -> bool:
        return name != "errors" and super().has(name)
