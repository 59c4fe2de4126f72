"""What a decision tree predicts for each row, and how much of the table it gets wrong."""

from dataclasses import replace

import numpy as np

from gbexplain.expression import Constant, Expression, Symbol, Value
from gbexplain.steps.rows import Row
from gbexplain.steps.step import Definition, step
from gbexplain.steps.totals import Totals

_FOLLOW = "Follow the row from the root to its leaf, and take what that predicts.", "trees"


class TreeRow(Row):
    predictions = replace(Row.predictions, label="Prediction", hint=_FOLLOW)

    def moved_by(self, added: Expression) -> Expression:
        return added

    @Row.losses.redefined()
    def losses(self) -> Expression:
        if not self.run.classes:
            return self.errors**2
        rows = self.of_each_class
        shares = [row.prediction for row in rows]
        y = [row.y for row in rows]
        return self.run.loss.of_row(y, shares, shares, self.run.named(self.at.iteration))

    def has(self, name: str) -> bool:
        return name in ("predictions", "errors", "losses") and super().has(name)

    def recorded(self, name: str) -> Value | None:
        if name != "predictions":
            return super().recorded(name) if name == "losses" else None
        column = self.run.tree(self.at.iteration).after[self.at.tree]
        return column if self.at.cell is None else column[self.at.cell]

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "predictions":
            return Symbol(self.run.loss.letter)
        return super().symbol(definition)


class TreeTotals(Totals):
    @property
    def is_wrong(self) -> Value:
        return self.run.tree(self.at.iteration).predicted_classes != self.run.data.y

    def _share(self, is_counted: Value) -> Expression:
        run = self.run
        rows = np.flatnonzero(is_counted)
        part = run.count(rows) if len(rows) and run.is_weighted else Constant(len(rows))
        return part / run.count(run.all_rows)

    @Totals.accuracy.redefined()
    def accuracy(self) -> Expression:
        return self._share(~self.is_wrong)

    @step(
        "Error",
        "the share of the training rows that are predicted wrongly",
        "fixed",
        hint=("Follow each row to its leaf, and see how far off the prediction is.", "overfitting"),
    )
    def training_error(self) -> Expression:
        """For a number, it is the MSE."""
        return self._share(self.is_wrong) if self.run.data.classes else self.mean_loss.expression

    @step("Error", "the share of the held-out rows that are predicted wrongly", "fixed")
    def held_out_error(self) -> Expression:
        run = self.run
        held = run.trace.problem.held_out
        assert held is not None
        model = run.trace.model.first(self.at.iteration)
        shares = model.margins(held.matrix().T, run.setup.base_margins(held.n_rows))
        weights = run.setup.row_weights(held)
        return Constant(weights[model.class_of(shares) != held.y].sum()) / Constant(weights.sum())

    def has(self, name: str) -> bool:
        if name == "held_out_error" and not self.run.data.classes:
            return False
        return self.at.iteration > 0 and super().has(name)

    def _named(self, definition: Definition) -> Definition:
        is_mse = definition.name == "training_error" and not self.run.data.classes
        return Totals.mean_loss if is_mse else definition

    def symbol(self, definition: Definition) -> Expression:
        return super().symbol(self._named(definition))

    def describe(self, definition: Definition) -> str:
        return super().describe(self._named(definition))
