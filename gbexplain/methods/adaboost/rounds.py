"""AdaBoost's steps for a whole tree and for each row: ε, α, Z and the row weights."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gbexplain.expression import (
    HALF,
    Constant,
    Each,
    Expression,
    Symbol,
    Value,
    apply,
    evaluate,
    exp,
    ln,
    total,
)
from gbexplain.methods.adaboost import kernel
from gbexplain.problem.errors import find
from gbexplain.steps.givens import ALL_TREES, InRun
from gbexplain.steps.rows import Row, RowSteps
from gbexplain.steps.run import Steps
from gbexplain.steps.step import Definition, Given, Key, NoSuchNumber, Stage, Step, step

WRONG_ROWS = "In an error, Σ runs over the rows that get the wrong vote."


VOTING = "Each tree votes with the say α, and the total decides.", "adaboost"


def n_classes(run: RowSteps) -> int:
    return len(run.data.classes or ())


def weight_of(run: RowSteps, iteration: int, rows: Value) -> Expression:
    """The total of some rows' weights, as an iteration finds them."""
    return total(Each(lambda row: vote_row(run, iteration - 1, row).weights, rows))


def vote_row(run: RowSteps, iteration: int, row: int | None) -> "VoteRow":
    found = run.row(iteration, 0, row)
    assert isinstance(found, VoteRow)
    return found


def round_at(run: RowSteps, iteration: int) -> "Round":
    at = Key("", iteration, ALL_TREES)
    return run.once((Round, at), lambda: Round(run, at))


def as_sign(run: RowSteps, answer: str) -> str:
    """Where the answer is +1 or −1, the class's name will do."""
    position = None if run.classes else find(answer, run.data.classes or ())
    return answer if position is None else str(2 * position - 1)


class Round(InRun):
    """How one tree did, and so how much say it gets."""

    run: RowSteps
    scope = "iteration"
    stage = Stage.AFTER_TREE

    @classmethod
    def find(cls, run: Steps, key: Key) -> "Round":
        return round_at(run, key.iteration)

    @cached_property
    def record(self) -> kernel.Round:
        if not self.at.iteration:
            raise NoSuchNumber("the first tree is that of iteration 1")
        return kernel.round_of(self.run.tree(self.at.iteration))

    def check(self) -> None:
        _ = self.record

    @property
    def wrong_rows(self) -> Value:
        return np.flatnonzero(self.record.is_wrong)

    @step(
        "ε",
        "the weighted error",
        "fixed",
        obscurity=0,
        hint=("A tree's error counts each wrong row by its weight.", "adaboost"),
        note=WRONG_ROWS,
        called="(weighted )?error|ε|epsilon",
        is_often_asked=True,
    )
    def error(self) -> Expression:
        return weight_of(self.run, self.at.iteration, self.wrong_rows)

    def alpha_formula(self, has_half: bool) -> Expression:
        log_odds: Expression = ln((1 - self.error) / self.error)
        if n_classes(self.run) > 2:
            log_odds = log_odds + ln(Constant(n_classes(self.run), "K") - 1)
        alpha = HALF * log_odds if has_half else log_odds
        return alpha if self.run.settings.eta == 1 else self.run.setting("eta") * alpha

    @step(
        "α",
        "the tree's say α",
        "fixed",
        obscurity=0,
        hint=("The lower its error, the more say a tree gets. At chance it gets none.", "adaboost"),
        called="(tree's )?(say )?(α|alpha)|say",
        is_often_asked=True,
    )
    def alpha(self) -> Expression:
        if self.record.ending:
            return Constant(self.record.alpha)
        formula = self.alpha_formula(self.run.settings.vote == "half")
        if self.run.has_saved_model:  # whose α another table would not give
            ours = evaluate(formula, lambda leaf: leaf.value)
            if abs(ours - self.record.alpha) > 1e-6:
                key, words = f"settings.model.{self.alpha.key}", "the α that the model stores"
                return Given(key, "α", self.record.alpha, words, "fixed")
        return formula

    @step(
        "Z",
        "the total Z of the scaled weights",
        "fixed",
        obscurity=0,
        after="scaled",
        hint=("Scale each row's weight, up if it was wrong, and add them all up.", "adaboost"),
        called="z|normali[sz]er",
        is_often_asked=True,
    )
    def Z(self) -> Expression:
        run = self.run
        return total(Each(lambda row: vote_row(run, self.at.iteration, row).scaled, run.all_rows))

    def recorded(self, name: str) -> Value | None:
        return getattr(self.record, name)

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.when()}"


class VoteRow(Row):
    """Its weight at iteration 0 is the one that the first tree finds."""

    margins = replace(Row.margins, words="the total vote", hint=VOTING)
    predictions = replace(Row.predictions, hint=VOTING)

    def as_number(self, name: str, answer: str) -> str:
        return as_sign(self.run, answer) if name == "predictions" else answer

    @property
    def round(self) -> Round:
        return round_at(self.run, self.at.iteration)

    @property
    def old_weight(self) -> Step:
        return vote_row(self.run, self.at.iteration - 1, self.at.cell).weights

    @property
    def next_weight(self) -> Step:
        return self.weights

    def if_wrong(self, wrong: Expression, right: Expression) -> Expression:
        is_wrong = self.round.record.is_wrong
        own = is_wrong if self.at.cell is None else bool(is_wrong[self.at.cell])
        return apply("If", Given("", "wrong", own), wrong, right)

    def scalings(self, alpha: Expression, has_half: bool) -> tuple[Expression, Expression]:
        """For a wrong row and a right one. Without the ½, only the wrong ones move."""
        w = self.old_weight
        return w * exp(alpha), w * exp(-alpha) if has_half else w

    def scaled_by(self, alpha: Expression, has_half: bool) -> Expression:
        return self.if_wrong(*self.scalings(alpha, has_half))

    @property
    def normalised(self) -> Expression:
        return self.scaled / self.round.Z

    @step(
        "u",
        "the scaled weight",
        "fixed",
        stage=Stage.AFTER_TREE,
        has_class=False,
        label=Symbol("u"),
        hint=("A wrong row's weight is scaled up, against a right row's.", "adaboost"),
    )
    def scaled(self) -> Expression:
        return self.scaled_by(self.round.alpha, self.run.settings.vote == "half")

    @step(
        "w",
        "the weight",
        "fixed",
        obscurity=0,
        stage=Stage.AFTER_TREE,
        has_class=False,
        label=("New ", Symbol("w")),
        hint=("Wrong rows gain weight, and all the weights must add up to 1 again.", "adaboost"),
        called="new w|(new )?weights",
        guides_tree=True,
    )
    def weights(self) -> Expression:
        run = self.run
        if not self.at.iteration:
            return (run.row_weight(run.data, self.at.cell) or Constant(1)) / run.count(run.all_rows)
        if not run.settings.fractions or self.round.record.ending:
            return self.normalised
        # The same with α and Z worked in, which leaves fractions.
        w, error, K = self.old_weight, self.round.error, n_classes(run)
        return self.if_wrong((w if K == 2 else (K - 1) * w) / (K * error), w / (K * (1 - error)))

    def has(self, name: str) -> bool:
        if name in ("scaled", "weights"):
            return self.at.tree == 0 and (name == "weights" or self.at.iteration > 0)
        return name in ("margins", "predictions", "losses") and super().has(name)

    def recorded(self, name: str) -> Value | None:
        tree = self.run.tree(max(self.at.iteration, 1))
        margins = tree.after if self.at.iteration else tree.before
        if name == "weights":
            column = self.round.record.weights if self.at.iteration else tree.inputs.cover
        elif name == "margins":
            column = margins[self.at.tree]
        elif name == "predictions":
            column = self.run.setup.predictions(margins)[self.at.tree]
        else:
            return None if name == "scaled" else super().recorded(name)
        return column if self.at.cell is None else column[self.at.cell]

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "weights":
            return Symbol("w", self.at.iteration)
        return super().symbol(definition)

    def describe(self, definition: Definition) -> str:
        if definition.name == "predictions" and not self.run.classes:
            definition = replace(definition, words="the sign of the total vote")
        return super().describe(definition)
