"""AdaBoost's steps: row weights, the votes of a tree's leaves, and ε, α and Z.

`kernel.py` has the arithmetic. With two classes y and a vote are +1 or −1.
"""

import math
from collections.abc import Callable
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
    sign,
    total,
)
from gbexplain.methods.adaboost import kernel
from gbexplain.problem import Settings
from gbexplain.problem.errors import find
from gbexplain.problem.splits import NO_SPLIT
from gbexplain.steps.classes import OfClass
from gbexplain.steps.givens import ALL_TREES, InRun
from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row, RowSteps
from gbexplain.steps.run import Steps
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Definition, Given, Key, NoSuchNumber, Stage, Step, step
from gbexplain.steps.totals import NewRow, Totals
from gbexplain.trace import Trace

Term = Callable[[Expression], Expression]

_WRONG_ROWS = "In an error, Σ runs over the rows that get the wrong vote."
_VOTING = "Each tree votes with the say α, and the total decides.", "adaboost"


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


def measure(run: RowSteps) -> str:
    """What a stump is chosen by, as it is written within a sentence."""
    return "Gini" if run.settings.stump == "gini" else run.settings.stump or ""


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
        note=_WRONG_ROWS,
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

    margins = replace(Row.margins, words="the total vote", hint=_VOTING)
    predictions = replace(Row.predictions, hint=_VOTING)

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


class ClassWeight(OfClass):
    @step("W", "the weight of class", "fixed")
    def class_weight(self) -> Expression:
        return weight_of(self.run, self.at.iteration, self.rows)

    def symbol(self, definition: Definition) -> Expression:
        own = "−+"[self.label] if n_classes(self.run) == 2 else str(self.label + 1)
        return Symbol("W", self.group.letter + own)


class VoteGroup(Group):
    of_a_side = ("n", "output", "missed", "impurity")

    @cached_property
    def by_class(self) -> list[Step]:
        return [ClassWeight(self, k).class_weight for k in range(n_classes(self.run))]

    @property
    def voted(self) -> int:
        """The class that it votes for."""
        is_leaf = not self.split and self.grown.weight is not None
        return kernel.class_of(self.grown.weight if is_leaf else self.sums.weight, self.run.setup)

    @property
    def wrong_rows(self) -> Value:
        return self.rows[self.run.data.y[self.rows] != self.voted]

    @step("W", "the weight of the rows", "fixed")
    def W(self) -> Expression:
        return total(list(self.by_class))

    @property
    def cover(self) -> Expression:
        return self.W

    @step("I", "the impurity", "fixed")
    def impurity(self) -> Expression:
        shares = [weight / self.W for weight in self.by_class if weight.value > 0]
        return self.impurity_formula(lambda term: total([term(share) for share in shares]))

    def impurity_formula(self, summed: Callable[[Term], Expression]) -> Expression:
        """`summed` adds up a term over the classes' shares."""
        if self.run.settings.stump == "gini":
            return 1 - summed(lambda share: share**2)
        return summed(lambda share: -(share * ln(share))) / ln(2)

    @step("ε", "the weight of the wrong rows", "fixed", note=_WRONG_ROWS)
    def missed(self) -> Expression:
        return weight_of(self.run, self.at.iteration, self.wrong_rows)

    @property
    def part_of_score(self) -> Expression:
        return self.W * self.impurity if self.has("impurity") else self.missed

    @step("h", "the vote", is_rounded=False, stage=Stage.LEAVES, after="weight", label="Vote")
    def vote(self) -> Expression:
        """The sign of its lead for +1, less the other side's where the two must differ."""
        minus, plus = self.by_class
        lead = plus - minus
        if (other := self.rival) is not None:
            lead = lead - (other.by_class[1] - other.by_class[0])
        own = 2 * self.voted - 1
        return sign(lead) if own * evaluate(lead, lambda x: x.value) > 1e-9 else Constant(own)

    @property
    def rival(self) -> "VoteGroup | None":
        """The other side, where that must vote the other way."""
        inputs = self.node.inputs
        assert isinstance(inputs, kernel.VoteInputs)
        if not inputs.is_two_way or len(self.rows) == self.run.data.n_rows:
            return None
        letter = "R" if self.letter == "L" else "L"
        at = self.at._replace(side=letter) if self.split else self.at._replace(path=letter)
        return VoteGroup(self.run, at, letter, self.split)

    @Group.output.redefined(
        symbol="α × h", words="α × the vote", label=Symbol("α") * Symbol("h"), hint=_VOTING
    )
    def output(self) -> Expression:
        alpha = round_at(self.run, self.at.iteration).alpha
        return alpha * self.vote if self.has("vote") else alpha

    def as_number(self, name: str, answer: str) -> str:
        return as_sign(self.run, answer) if name == "vote" else answer

    def added_to(self, k: int) -> Expression:
        return self.output if self.has("vote") or k == self.voted else Constant(0)

    def has(self, name: str) -> bool:
        needs = {"vote": n_classes(self.run) == 2, "impurity": self.run.settings.stump != "error"}
        return needs.get(name, name in ("n", "W", "missed", "output"))

    def recorded(self, name: str) -> Value | None:
        return 2 * self.voted - 1 if name == "vote" else None

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "output":
            return Symbol("α") * self.vote.symbol if self.has("vote") else Symbol("α")
        if definition.name == "impurity":
            return Symbol("Gini" if self.run.settings.stump == "gini" else "Entropy", self.letter)
        return super().symbol(definition)


class VoteDivision(Division):
    group_kind, score_name = VoteGroup, "split_impurity"

    @property
    def groups(self) -> tuple[VoteGroup, VoteGroup, VoteGroup]:
        """Left, right and parent."""
        left, right, parent = self.left, self.right, self.parent
        assert isinstance(left, VoteGroup)
        assert isinstance(right, VoteGroup)
        assert isinstance(parent, VoteGroup)
        return left, right, parent

    @step(
        "",
        "the weighted {stump}",
        "fixed",
        also=("error", "gini", "entropy", "impurity"),
        label=lambda run: f"Weighted {measure(run)}",
        hint=("Divide the rows, and weigh up what each side gets wrong.", "adaboost"),
    )
    def split_impurity(self) -> Expression:
        return self.groups[0].part_of_score if self.split == NO_SPLIT else self.of_both_sides

    @property
    def of_both_sides(self) -> Expression:
        left, right, _ = self.groups
        return left.part_of_score + right.part_of_score

    def gain_formula(self) -> Expression:
        return self.groups[2].part_of_score - self.split_impurity

    def lead(self, ahead: Expression, behind: Expression) -> Expression:
        return behind - ahead

    def has(self, name: str) -> bool:
        return name != "split_sse" and super().has(name)

    def recorded(self, name: str) -> Value | None:
        return self.record.sse if name == "split_impurity" else super().recorded(name)

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "split_impurity":
            return Symbol((self.run.settings.stump or "").capitalize())
        return super().symbol(definition)

    def describe(self, definition: Definition) -> str:
        words = definition.words.format(stump=measure(self.run))
        return f"{words} of {self.where()}"


class VoteTotals(Totals):
    @step("Error", "the training error", "fixed")
    def training_error(self) -> Expression:
        run, predicted = self.run, self.run.tree(self.at.iteration).predicted_classes
        wrong = np.flatnonzero(predicted != run.data.y)
        return run.count(wrong) / run.count(run.all_rows)

    def bound_factor(self, has_half: bool) -> Expression:
        own = round_at(self.run, self.at.iteration)
        return own.Z if has_half else own.Z * exp(-own.alpha / 2)

    def bound_formula(self, has_half: bool) -> Expression:
        factor = self.bound_factor(has_half)
        if self.at.iteration == 1:
            return factor
        before = self.at._replace(iteration=self.at.iteration - 1)
        return VoteTotals(self.run, before, self.reach).bound * factor

    @step(
        "Bound",
        "the bound on the training error",
        "fixed",
        hint=("Each tree shrinks the bound on the training error by a factor.", "adaboost"),
    )
    def bound(self) -> Expression:
        return self.bound_formula(self.run.settings.vote == "half")

    def has(self, name: str) -> bool:
        return self.at.iteration > 0 if name in ("training_error", "bound") else super().has(name)

    def recorded(self, name: str) -> Value | None:
        """The bound is also the mean exponential loss."""
        return super().recorded("mean_loss" if name == "bound" else name)


class VoteNewRow(NewRow):
    def as_number(self, name: str, answer: str) -> str:
        is_sign = name == "predict" and not self.run.settings.like
        return as_sign(self.run, answer) if is_sign else answer


class VoteKinds(StepKinds):
    def of_splits(self, settings: Settings) -> list[str]:
        """A stump's weighted error is asked for as ε."""
        return ["split"] if settings.stump == "error" else super().of_splits(settings)

    def to_practise(self, settings: Settings) -> list[str]:
        of_sides = [] if settings.stump == "error" else ["impurity"]
        of_rows = ["scaled", "weights", "margins"]
        return [*of_sides, "split_impurity", "split", "vote", *self.of_rounds, *of_rows]

    def decimals(self, trace: Trace) -> tuple[int, int]:
        """A row's weight is about 1/n."""
        least = max(3, 2 + math.ceil(math.log10(trace.data.n_rows / 3)))
        return least, least + 1


STEPS = VoteKinds(
    VoteDivision,
    of_rows=("weights",),
    of_leaves=(),
    of_nodes=(),
    of_rounds=tuple(Round.definitions()),
    of_the_end=("bound",),
    of_new_rows=("predict_margin", "predict"),
    practises_candidates=False,  # a stump's error is asked for once it is chosen
    row=VoteRow,
    totals=VoteTotals,
    new_row=VoteNewRow,
    more=(Round, ClassWeight),
)
