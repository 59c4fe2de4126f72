"""A saved model's loss on test rows, where there is no run. The keys are those of a run."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from gbexplain.expression import Constant, Each, Expression, Symbol, Value, total
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.steps.finished import Finished, Followed, InModel
from gbexplain.steps.model_figures import dotted
from gbexplain.steps.predicted import AfterTree
from gbexplain.steps.step import Definition, Given, Key, Step, step
from gbexplain.trees.held_out import Losses


class HeldOut:
    def __init__(self, losses: Losses, settings: Options):
        self.losses = losses
        self.steps = Finished(losses.rows.model, settings)
        self.labels = [f"test-{name}" for name in losses.rows.names]

    def row(self, index: int) -> Followed:
        return Followed(self.steps, self.losses.rows, index, self.labels[index])

    def mean_loss(self, iteration: int) -> Step:
        return AfterIteration(self, iteration).held_out_mean_loss


class AfterIteration(InModel):
    def __init__(self, held: HeldOut, iteration: int):
        super().__init__(held.steps, Key("", iteration))
        self.held = held
        self.losses = held.losses

    @cached_property
    def margins(self) -> Array:
        return next(islice(self.losses.margins(), self.at.iteration, None))

    @cached_property
    def of_rows(self) -> Array:
        each = self.losses.loss.values(*self.losses.scored(self.at.iteration, self.margins))
        return each.reshape(-1, len(self.held.labels)).sum(axis=0)

    @step("mean", "the held-out", "fixed", obscurity=0)
    def held_out_mean_loss(self) -> Expression:
        def loss(index: int | None) -> Expression:
            if index is None:
                return Given("", "L", self.of_rows)
            return HeldRow(self, self.held.row(index)).held_out_losses

        n_rows = len(self.held.labels)
        return total(Each(loss, np.arange(n_rows))) / Constant(n_rows, "n")

    def working(self, row: Followed) -> Iterator[Step]:
        yield HeldRow(self, row).held_out_losses
        yield from (HeldRow(self, row, k).held_out_margins for k in range(len(self.model.base)))

    def recorded(self, name: str) -> Value | None:
        return self.losses.by_iteration[self.at.iteration]

    def key(self, name: str) -> str:
        return f"iteration{self.at.iteration}.{name}"

    @property
    def when(self) -> str:
        return f"after iteration {self.at.iteration}" if self.at.iteration else "at the base"

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.losses.name} {self.when}"


class HeldRow(InModel):
    def __init__(self, after: AfterIteration, row: Followed, k: int = 0):
        super().__init__(after.steps, after.at._replace(tree=k, name=row.label))
        self.after = after
        self.row = row

    @step("F", "the raw score F", "fixed")
    def held_out_margins(self) -> Expression:
        iteration = self.at.iteration
        trees = [t for t in self.row.trees(self.at.tree) if self.forest.iterations[t] <= iteration]
        if self.model.is_mean and trees:
            return total([self.steps.answer(self.row.leaves[tree]) for tree in trees]) / iteration
        added = (AfterTree(self.row, tree).added for tree in trees)
        return total([self.steps.start(self.row, self.at.tree), *added])

    @step("L", "the loss")
    def held_out_losses(self) -> Expression:
        losses = self.after.losses
        link = self.model.link_after(self.at.iteration)
        outputs = range(len(self.model.base))
        F = [link.scaled(HeldRow(self.after, self.row, k).held_out_margins) for k in outputs]
        if losses.measures_predictions:
            F = [link.formula(F, k) for k in outputs]
        y = losses.targets[:, self.row.index].tolist()
        if losses.is_one_against_rest:
            return total([self._loss([y[k]], [F[k]]) for k in outputs])
        return self._loss(y, F)

    def _loss(self, y: list[float], F: list[Expression]) -> Expression:
        loss = self.after.losses.loss
        targets = [Given("", "y", each) for each in y]
        if loss.for_classes() and 0 < y[0] < 1:  # a share of each of the two classes
            return targets[0] * self._loss([1], F) + (1 - targets[0]) * self._loss([0], F)

        def named(name: str) -> Expression:
            value = loss.delta if name == "delta" else loss.parameter
            letter = loss.symbol(name)
            assert isinstance(letter, Symbol)
            return Given("", letter.name, value)

        p = [loss.prediction_formula(F, k) for k in range(len(F))]
        return loss.of_row(targets, F, p, named)

    def recorded(self, name: str) -> Value | None:
        column = (
            self.after.of_rows if name == "held_out_losses" else self.after.margins[self.at.tree]
        )
        return column[self.row.index]

    def key(self, name: str) -> str:
        output = self.model.output_names[self.at.tree] if name == "held_out_margins" else None
        of_class = output and f"class[{output}]"
        return dotted(f"iteration{self.at.iteration}", of_class, name, self.row.label)

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} of the held-out row {self.row.label} {self.after.when}"
