"""AdaBoost's steps for a node and a split. `rounds.py` has ε, α, Z and the row weights.

`kernel.py` has the arithmetic. With two classes y and a vote are +1 or −1.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from gbexplain.expression import (
    Constant,
    Expression,
    Symbol,
    Value,
    evaluate,
    exp,
    ln,
    sign,
    total,
)
from gbexplain.methods.adaboost import kernel
from gbexplain.methods.adaboost.rounds import (
    VOTING,
    WRONG_ROWS,
    Round,
    VoteRow,
    as_sign,
    n_classes,
    round_at,
    weight_of,
)
from gbexplain.problem import Settings
from gbexplain.problem.splits import NO_SPLIT
from gbexplain.steps.classes import OfClass
from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import RowSteps
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Definition, Stage, Step, step
from gbexplain.steps.totals import NewRow, Totals
from gbexplain.trace import Trace

Term = Callable[[Expression], Expression]


def measure(run: RowSteps) -> str:
    """What a stump is chosen by, as it is written within a sentence."""
    return "Gini" if run.settings.stump == "gini" else run.settings.stump or ""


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

    @step("W", "the weight of the rows", "fixed", is_sum=True)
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

    @step("ε", "the weight of the wrong rows", "fixed", is_sum=True, note=WRONG_ROWS)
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
        symbol="α × h", words="α × the vote", label=Symbol("α") * Symbol("h"), hint=VOTING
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
