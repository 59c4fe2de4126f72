"""A forest's steps: a tree's, with each row counted as often as it is drawn; the mean; the votes.

Iteration m is tree m. A row's numbers there are those of the first m trees together.
"""

from dataclasses import replace

import numpy as np

from gbexplain.expression import Constant, Expression, Symbol, Value, apply, total
from gbexplain.methods.forest import out_of_bag
from gbexplain.methods.forest.drawing import times_drawn
from gbexplain.methods.tree import steps as tree
from gbexplain.methods.tree.node_steps import TreeGroup
from gbexplain.methods.tree.totals import TreeRow, TreeTotals
from gbexplain.problem.dataset import Array
from gbexplain.steps.rows import RowSteps
from gbexplain.steps.step import AnyRun, Definition, Given, Key, Stage, Step, step

_MEAN = "Follow the row to its leaf in every tree so far, and take the mean.", "forests"
_OUT_OF_BAG = "Each row is predicted by only those trees whose samples left it out.", "bagging"


def counts_of(run: RowSteps, iteration: int) -> Array:
    return run.once(("draws", iteration), lambda: times_drawn(run.data, run.settings, iteration))


def forest_row(run: RowSteps, iteration: int, k: int, row: int | None) -> "ForestRow":
    found = run.row(iteration, k, row)
    assert isinstance(found, ForestRow)
    return found


def mean_of(answers: list[Expression]) -> Expression:
    return total(answers) / Constant(len(answers)) if len(answers) > 1 else answers[0]


class ForestRow(TreeRow):
    @classmethod
    def cells(cls, run: AnyRun, key: Key) -> list[Key]:
        if key.field == "out_of_bag_predictions" and key.cell is None:
            tested = out_of_bag.tally_after(run.trace, key.iteration).tested
            return [key._replace(cell=row) for row in tested.tolist()]
        return super().cells(run, key)

    def _own(self, column: Array) -> Value:
        return column if self.at.cell is None else column.item(self.at.cell)

    @property
    def tally(self) -> out_of_bag.Tally:
        return out_of_bag.tally_after(self.run.trace, self.at.iteration)

    @property
    def so_far(self) -> list["ForestRow"]:
        """The same row under each tree up to this one."""
        trees = range(1, self.at.iteration + 1)
        return [forest_row(self.run, m, self.at.tree, self.at.cell) for m in trees]

    @step(
        "c",
        "the number of draws",
        is_rounded=False,
        stage=Stage.BEFORE_TREE,
        has_class=False,
        label="Times drawn",
        obscurity=None,
    )
    def draws(self) -> Expression:
        return Constant(self._own(counts_of(self.run, self.at.iteration)), "c")

    @step("h", "the tree's own answer", "fixed", stage=Stage.AFTER_TREE, label="This tree")
    def answers(self) -> Expression:
        return self.added

    @TreeRow.predictions.redefined(label="Mean so far", hint=_MEAN, words="the mean of the trees")
    def predictions(self) -> Expression:
        return mean_of([row.answers for row in self.so_far])

    @step("votes", "the number of votes", is_rounded=False, label="Votes", obscurity=0.9)
    def votes(self) -> Expression:
        """For its class: of two, the second."""
        return Constant(self._own(self.tally.votes[self.at.tree if self.run.classes else 1]))

    @property
    def left_out_by(self) -> list["ForestRow"]:
        return [row for row in self.so_far if not self._own(counts_of(self.run, row.at.iteration))]

    @step(
        "oob",
        "the out-of-bag prediction",
        "fixed",
        label="Out of bag",
        hint=_OUT_OF_BAG,
        obscurity=None,
    )
    def out_of_bag_predictions(self) -> Expression:
        if self.at.cell is not None:
            return mean_of([row.answers for row in self.left_out_by])
        answers = [
            apply(
                "If", Given("", "out", counts_of(self.run, row.at.iteration) == 0), row.answers, 0
            )
            for row in self.so_far
        ]
        return total(list(answers)) / Given("", "trees", np.maximum(self.tally.n_out, 1))

    def has(self, name: str) -> bool:
        if not self.at.iteration:
            return False
        if name == "draws":
            return self.at.tree == 0
        if name == "votes":
            return bool(self.run.data.classes)
        if name == "out_of_bag_predictions":
            return bool(np.any(self._own(self.tally.n_out)))
        return name == "answers" or super().has(name)

    def recorded(self, name: str) -> Value | None:
        if name == "out_of_bag_predictions":
            return self._own(self.tally.predictions[self.at.tree])
        if name == "answers":
            iteration = self.at.iteration
            own = self.run.once(
                ("answers", iteration), lambda: out_of_bag.answers(self.run.trace, iteration)
            )
            return self._own(own[self.at.tree])
        return super().recorded(name)

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "answers":
            return Symbol("h", self.at.iteration)
        if definition.name == "out_of_bag_predictions":
            return Symbol(self.run.loss.letter, "oob")
        return super().symbol(definition)

    def describe(self, definition: Definition) -> str:
        classes = self.run.data.classes
        if definition.name == "votes" and classes and not self.run.classes:
            definition = replace(definition, words=f"{definition.words} for {classes[1]}")
        if definition.name in ("answers", "draws"):
            row = (
                "each row" if self.at.cell is None else f"row {self.run.data.row_id(self.at.cell)}"
            )
            return f"{definition.words} for {row} {self.when('in', definition.name)}"
        return super().describe(definition)


class ForestGroup(TreeGroup):
    @property
    def is_weighted(self) -> bool:
        return True

    @property
    def cover(self) -> Step:
        return self.W

    def row_weight(self, row: int | None) -> Expression:
        draws = forest_row(self.run, self.at.iteration, 0, row).draws
        weight = super().row_weight(row)
        return draws * weight if weight else draws


class ForestDivision(tree.TreeDivision):
    group_kind = ForestGroup


class ForestTotals(TreeTotals):
    @property
    def tally(self) -> out_of_bag.Tally:
        return out_of_bag.tally_after(self.run.trace, self.at.iteration)

    @step(
        "OOB error",
        "the out-of-bag error",
        "fixed",
        obscurity=0,
        hint=_OUT_OF_BAG,
        called="(oob|out.of.bag)( error| mse)?",
    )
    def out_of_bag_error(self) -> Expression:
        """Over the rows that some tree left out: the share with the wrong class, or the MSE."""
        run = self.run
        tested = self.tally.tested
        if run.data.classes:
            wrong = tested[out_of_bag.misses(run.trace, self.tally)[tested] > 0]
            return (run.count(wrong) if len(wrong) else Constant(0)) / run.count(tested)

        def square(row: int | None) -> Expression:
            own = forest_row(run, self.at.iteration, 0, row)
            return (own.y - own.out_of_bag_predictions) ** 2

        return run.weighted_sum(square, tested) / run.count(tested)

    def has(self, name: str) -> bool:
        return super().has(name) and (name != "out_of_bag_error" or len(self.tally.tested) > 0)

    def recorded(self, name: str) -> Value | None:
        if name == "out_of_bag_error":
            return out_of_bag.error_after(self.run.trace, self.at.iteration)
        return super().recorded(name)


STEPS = replace(
    tree.STEPS,
    division=ForestDivision,
    of_rows=("predictions",),
    of_the_end=("out_of_bag_error",),
    practised=("impurity", "split_impurity", "output", "predictions"),
    row=ForestRow,
    totals=ForestTotals,
)
