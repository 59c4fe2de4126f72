"""What a run comes to: its loss and accuracy, and rows that it never saw."""

from collections.abc import Callable, Iterator, Sequence

from gbexplain.expression import Constant, Expression, Symbol, Value, total
from gbexplain.problem import Dataset
from gbexplain.problem.errors import require
from gbexplain.steps.finished import Followed
from gbexplain.steps.givens import InRun, OfEachClass
from gbexplain.steps.predicted import Predicted
from gbexplain.steps.rows import RowSteps
from gbexplain.steps.step import (
    AnyRun,
    Definition,
    Entry,
    Key,
    NoSuchKey,
    NoSuchNumber,
    Stage,
    starts_with,
    step,
)

# What a tree adds to a row that has these values of the features.
Reach = Callable[[int, int, Sequence[Value]], Expression]


class NewRow(Predicted, OfEachClass):
    """One of a problem's new rows. Its leaves are the run's, where a student may have pruned."""

    run: RowSteps

    def __init__(self, run: AnyRun, row: Followed, k: int):
        super().__init__(row, k)
        self.run = run
        self.reach: Reach = run.reach

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        names = list(run.trace.problem.new_rows)
        index, label = starts_with(rest, names)
        return super().read(run, key._replace(name=names[index]), label, text)

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "NewRow":
        return run.new_row(key.name or "", key.cell or 0)

    @classmethod
    def listed(cls, run: AnyRun) -> Iterator[Entry]:
        for name in run.trace.problem.new_rows:
            for k in range(run.n_margins):
                yield from run.new_row(name, k).entries(0)

    def of_class(self, k: int) -> "NewRow":
        return type(self)(self.run, self.row, k)

    def added(self, tree: int) -> Expression:
        return self.reach(int(self.forest.iterations[tree]), self.k, list(self.row.rows.X))


class HeldOutRow(InRun):
    """A row that was not trained on, after some iterations."""

    run: RowSteps
    scope = "tree"
    stage = Stage.UPDATE

    def __init__(self, run: RowSteps, at: Key, reach: Reach):
        self.data = _held_out(run)
        row = slice(at.cell, (at.cell or 0) + 1)
        super().__init__(run, at)
        self.values = [feature.values[row] for feature in self.data.features]
        self.reach = reach

    @classmethod
    def row_id(cls, run: AnyRun, row: int) -> str:
        return _held_out(run).row_id(row)

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        if (held := run.trace.problem.held_out) is None:
            raise NoSuchKey
        return key._replace(cell=require(rest, held.ids, "held-out row", text))

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "HeldOutRow":
        return cls(run, key._replace(field=""), run.reach)

    def of_class(self, k: int) -> "HeldOutRow":
        return HeldOutRow(self.run, self.at._replace(tree=k), self.reach)

    @step("F", "the raw score F", "fixed")
    def held_out_margins(self) -> Expression:
        run, k = self.run, self.at.tree
        start = run.offset(self.data, self.at.cell) if self.data.offset else run.base(k).base
        added = [self.reach(m + 1, k, self.values) for m in range(self.at.iteration)]
        if len(added) > 1 and not run.trace.algorithm.corrects_earlier_trees:
            return total(added) / len(added)
        return total([start, *added])

    @step("p", "the prediction", "fixed")
    def held_out_predictions(self) -> Expression:
        margins = [self.of_class(k).held_out_margins for k in range(self.run.n_margins)]
        return self.run.loss.prediction_formula(margins, self.at.tree)

    @step("L", "the loss", has_class=False)
    def held_out_losses(self) -> Expression:
        run, classes = self.run, range(self.run.n_margins)
        y = [run.y(self.data, k, self.at.cell) for k in classes]
        F = [self.of_class(k).held_out_margins for k in classes]
        p = [self.of_class(k).held_out_predictions for k in classes] if run.loss.has_link else F
        return run.loss.of_row(y, F, p, run.named(self.at.iteration))

    def describe(self, definition: Definition) -> str:
        row = self.data.row_id(self.at.cell or 0)
        return f"{definition.words} of the held-out row {row} {self.when('after')}"


def _held_out(run: RowSteps) -> Dataset:
    if run.trace.problem.held_out is None:
        raise NoSuchNumber("no rows are held out")
    return run.trace.problem.held_out


class Totals(InRun):
    """Over all rows, after an iteration."""

    run: RowSteps
    scope = "iteration"
    stage = Stage.TOTALS

    def __init__(self, run: RowSteps, at: Key, reach: Reach):
        super().__init__(run, at)
        self.reach = reach

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Totals":
        return run.totals(key.iteration)

    @step(
        "",
        "the training {total}",
        "fixed",
        obscurity=0,
        hint=lambda run: (
            "Work out each row's loss from its new prediction, and add them up.",
            "log-loss" if run.loss.link_lesson else "overfitting",
        ),
        called="(training )?loss",
    )
    def loss(self) -> Expression:
        run, iteration = self.run, self.at.iteration
        return run.weighted_sum(lambda row: run.row(iteration, 0, row).losses, run.all_rows)

    @step("", "the training {mean}", "fixed")
    def mean_loss(self) -> Expression:
        return self.loss / self.run.count(self.run.all_rows)

    @step("", "the held-out {mean}", "fixed")
    def held_out_mean_loss(self) -> Expression:
        data = _held_out(self.run)
        terms: list[Expression] = []
        weights: list[Expression] = []
        for row in range(data.n_rows):
            at = self.at._replace(tree=0, cell=row)
            loss = HeldOutRow(self.run, at, self.reach).held_out_losses
            weight = self.run.row_weight(data, row)
            terms.append(weight * loss if weight else loss)
            weights += [weight] if weight else []
        return total(terms) / (total(weights) if weights else data.n_rows)

    @step("Accuracy", "the share of the training rows whose class is predicted", "fixed")
    def accuracy(self) -> Expression:
        predicted = self.run.tree(self.at.iteration).predicted_classes
        return Constant(int((predicted == self.run.data.y).sum())) / len(predicted)

    def has(self, name: str) -> bool:
        if name == "accuracy":
            return bool(self.run.data.classes and self.at.iteration)
        return bool(self.run.trace.problem.held_out) if "held_out" in name else super().has(name)

    def recorded(self, name: str) -> Value | None:
        score = self.run.trace.score(self.at.iteration)
        return dict(zip(Totals.definitions(), score, strict=False)).get(name)

    def symbol(self, definition: Definition) -> Expression:
        loss = self.run.loss
        own = loss.total_name if definition.name == "loss" else loss.mean_name
        return Symbol(definition.symbol or own)

    def describe(self, definition: Definition) -> str:
        words = definition.words.format(
            total=self.run.loss.total_name, mean=self.run.loss.mean_name
        )
        return f"{words} {self.when('after')}"
