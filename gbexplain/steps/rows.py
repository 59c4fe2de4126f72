"""The steps that have a number for each row. Next: `nodes.py`.

A `Row` is one row of the table under one tree. With no row named, it stands for the whole column,
so that the same formula is printed for one row and worked out for all of them at once.
"""

from gbexplain.expression import (
    Expression,
    Quantity,
    Symbol,
    Value,
)
from gbexplain.losses.loss import Named
from gbexplain.problem.errors import require
from gbexplain.steps.base import Base
from gbexplain.steps.givens import ALL_TREES, InRun
from gbexplain.steps.row_sums import RowSums
from gbexplain.steps.step import (
    AnyRun,
    Definition,
    Given,
    Hint,
    Key,
    Label,
    NoSuchNumber,
    Stage,
    Step,
    step,
)


class RowSteps(RowSums):
    row_kind: type["Row"]

    def base(self, k: int = 0) -> Base:
        at = Key("", cell=k if self.classes else None)
        return self.once(at, lambda: Base(self, at))

    def row(self, iteration: int, k: int, row: int | None) -> "Row":
        return self.once(
            (iteration, k, row), lambda: self.row_kind(self, Key("", iteration, k, cell=row))
        )

    def added(self, iteration: int, k: int, row: int | None) -> Expression:
        """What a tree adds to a row: the output of its leaf."""
        raise NotImplementedError

    def clipping(self, iteration: int) -> "Clipping":
        return Clipping(self, Key("", max(iteration, 1), ALL_TREES))

    def named(self, iteration: int) -> Named:
        def number(name: str) -> Expression:
            return self.clipping(iteration).delta if name == "delta" else self.setting(name)

        return number


class Clipping(InRun):
    """Huber's loss is given a new δ at each iteration."""

    run: RowSteps

    scope = "iteration"
    stage = Stage.BEFORE_TREE

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Clipping":
        if not run.loss.clips_errors or not key.iteration:
            raise NoSuchNumber("only an iteration under Huber's loss has a δ")
        return run.clipping(key.iteration)

    @step("δ", "the size at which errors are clipped", is_rounded=False, obscurity=0.6)
    def delta(self) -> Expression:
        run = self.run

        def size(row: int | None) -> Expression:
            return abs(run.row(self.at.iteration - 1, 0, row).errors)

        return run.quantile(run.parameter, size, run.all_rows, lower=True)

    def recorded(self, name: str) -> Value | None:
        return self.run.tree(self.at.iteration).inputs.loss.delta

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.when()}"


def times_weight(run: RowSteps, *label: str | Expression) -> Label:
    return (*label, " × weight") if run.is_weighted else label


def _margin_hint(run: RowSteps) -> Hint:
    topic = "log-odds" if run.loss.for_classes() else "eta"
    return "Find the row's leaf, and add its share to the score so far.", topic


def _prediction_hint(run: RowSteps) -> Hint:
    if not run.loss.has_link:
        return "Find the row's leaf, and add its share to the prediction so far.", "eta"
    wanted = "a probability" if run.loss.for_classes() else f"the prediction {run.loss.letter}"
    idea = f"The trees add to F, and that has still to be made {wanted}."
    return idea, run.loss.link_lesson or "boosting"


class Row(InRun):
    """Iteration 0 is the base, before any tree."""

    run: RowSteps
    scope = "tree"
    stage = Stage.UPDATE
    is_column = True

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        return key._replace(cell=require(rest, run.data.ids, "row", text)) if rest else key

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Row":
        return run.row(key.iteration, max(key.tree, 0), key.cell)

    @classmethod
    def cells(cls, run: AnyRun, key: Key) -> list[Key]:
        rows = range(run.data.n_rows) if key.cell is None else [key.cell]
        return [key._replace(cell=row) for row in rows]

    def step_named(self, name: str) -> Step:
        if name in ("margins", "predictions"):
            return self.margin if name == "margins" else self.prediction
        return super().step_named(name)

    @property
    def whole(self) -> "Row":
        return self.run.row(self.at.iteration, self.at.tree, None)

    def of_row(self, row: int) -> "Row":
        return self.run.row(self.at.iteration, self.at.tree, row)

    @property
    def before(self) -> "Row":
        if not self.at.iteration:
            raise NoSuchNumber("the first tree is that of iteration 1")
        return self.run.row(self.at.iteration - 1, self.at.tree, self.at.cell)

    @property
    def of_each_class(self) -> list["Row"]:
        return [self.run.row(self.at.iteration, k, self.at.cell) for k in range(self.run.n_margins)]

    @property
    def y(self) -> Given:
        return self.run.y(self.run.data, self.at.tree, self.at.cell)

    @property
    def weight(self) -> Quantity | float:
        """The table's own, unless it is scaled."""
        weight = self.run.row_weight(self.run.data, self.at.cell)
        return weight if isinstance(weight, Given) else float(self.run.setup.weights[self.at.cell])

    @property
    def next_weight(self) -> Step | None:
        """Its weight for the next tree, where the trees change that."""
        return None

    @property
    def added(self) -> Expression:
        return self.run.added(self.at.iteration, self.at.tree, self.at.cell)

    @property
    def margin(self) -> Step:
        """F after this tree. Without a link, that is the prediction."""
        if not self.at.iteration and not self.run.data.offset:
            return self.run.base(self.at.tree).base
        return self.margins if self.run.loss.has_link else self.predictions

    @property
    def prediction(self) -> Step:
        return self.predictions if self.run.loss.has_link else self.margin

    @step(
        "r",
        "the residual",
        stage=Stage.BEFORE_TREE,
        label=("Residual ", Symbol("r")),
        hint=("A residual is the direction in which a row's prediction should move.", "residuals"),
        called="residuals?",
        is_inline=True,
        guides_tree=True,
    )
    def residuals(self) -> Expression:
        named = self.run.named(self.at.iteration)
        return self.run.loss.residual_formula(self.y, self.before.prediction, named)

    @step(
        "g",
        "the gradient",
        stage=Stage.BEFORE_TREE,
        label=lambda run: times_weight(run, "Gradient ", Symbol("g")),
        hint=(
            "The gradient is the slope of the loss, so it points against the residual.",
            "gradients",
        ),
        called="gradients?",
        guides_tree=True,
    )
    def gradients(self) -> Expression:
        return -self.run.weighted(self.residuals, self.at.cell)

    @step(
        "h",
        "the hessian",
        stage=Stage.BEFORE_TREE,
        is_product=True,
        label=lambda run: times_weight(run, "Hessian ", Symbol("h")),
        hint=("The hessian is the curvature of the loss at the row's prediction.", "gradients"),
        called="hessians?",
    )
    def hessians(self) -> Expression:
        named = self.run.named(self.at.iteration)
        hessian = self.run.loss.hessian_formula(self.y, self.before.prediction, named)
        return self.run.weighted(hessian, self.at.cell)

    @step(
        "F",
        "the raw score F",
        "fixed",
        label=("New ", Symbol("F")),
        hint=_margin_hint,
        called="new f|margins?|raw scores?",
    )
    def margins(self) -> Expression:
        if not self.at.iteration and self.run.data.offset:
            return self.run.offset(self.run.data, self.at.cell)
        return self.moved_by(self.added) if self.at.iteration else self.margin

    def moved_by(self, added: Expression) -> Expression:
        return self.before.margin + added

    @step(
        "p",
        "the prediction",
        "fixed",
        label=lambda run: ("New ", Symbol(run.loss.letter)),
        hint=_prediction_hint,
        called="new [pμ]|(new )?predictions?",
        is_often_asked=True,
    )
    def predictions(self) -> Expression:
        if not self.run.loss.has_link:
            return self.margins.expression
        return self.run.loss.prediction_formula(
            [row.margin for row in self.of_each_class], self.at.tree
        )

    @step("error", "the error", is_inline=True)
    def errors(self) -> Expression:
        return self.y - self.prediction

    @step("L", "the loss", has_class=False, is_inline=True)
    def losses(self) -> Expression:
        loss, rows = self.run.loss, self.of_each_class
        if loss.has_link:
            y, F = [row.y for row in rows], [row.margin for row in rows]
            p = [row.prediction for row in rows]
            return loss.of_row(y, F, p, self.run.named(self.at.iteration))
        return loss.of_error(self.errors, self.run.named(self.at.iteration))

    def has(self, name: str) -> bool:
        if name == "losses":
            return self.at.tree == 0
        if name in ("margins", "predictions"):  # the margin may be the base, or the prediction
            return name in (self.margin.name, self.prediction.name)
        return super().has(name) and (self.at.iteration > 0 or not self._is_before_tree(name))

    def _is_before_tree(self, name: str) -> bool:
        return self.definitions()[name].stage == Stage.BEFORE_TREE

    def recorded(self, name: str) -> Value | None:
        iteration, k, row = self.at.iteration, self.at.tree, self.at.cell
        tree = self.run.tree(max(iteration, 1), k)
        if name == "losses":
            column = tree.losses if iteration else tree.losses_before
        elif name == "errors":
            column = tree.rows.errors_after if iteration else tree.rows.errors
        else:
            column = getattr(tree.rows, name if iteration else f"{name}_before")
        return column if row is None else column[row]

    def symbol(self, definition: Definition) -> Expression:
        has_link = self.run.loss.has_link
        if definition.name == "margins" or (definition.name == "predictions" and not has_link):
            return Symbol("F", self.at.iteration)
        if definition.name == "predictions":
            return Symbol(self.run.loss.letter)
        if definition.name == "errors":
            return self.y.symbol - self.prediction.symbol
        return Symbol(definition.symbol)

    def describe(self, definition: Definition) -> str:
        row = "each row" if self.at.cell is None else f"row {self.run.data.row_id(self.at.cell)}"
        when = self.when(
            "in" if self._is_before_tree(definition.name) else "after", definition.name
        )
        return f"{definition.words} of {row} {when}"
