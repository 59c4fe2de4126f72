"""The score of some rows of a tree, and the leaf that they would make. Next: `splits.py`."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import ClassVar

from gbexplain.engine.formulas import FLAT
from gbexplain.expression import (
    Constant,
    Each,
    Expression,
    Symbol,
    Value,
    apply,
    clip,
    total,
)
from gbexplain.problem.splits import ROOT, child
from gbexplain.steps.members import Member
from gbexplain.steps.node_sums import NodeSums
from gbexplain.steps.step import AnyRun, Definition, Key, Stage, Step, step
from gbexplain.trace.candidates import Side

_FOLLOW_FROM_G = ("G", "residual_sum", "mean", "similarity")


class Group(NodeSums):
    # What a page shows of a candidate's side.
    of_a_side: ClassVar[tuple[str, ...]] = (
        "n",
        "G",
        "H",
        "mean",
        "similarity",
        "sse",
        "weight",
        "output",
    )

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Group":
        node = key._replace(field="", side=None, cell=None, label=None)
        if not key.side:
            return run.group(node)
        return run.division(node).branch(key.side)

    @property
    def by_class(self) -> Sequence[Step]:
        """What each class weighs in it, where its score is made of those."""
        return ()

    @cached_property
    def identity(self) -> Hashable:
        smoothing = self.smooths_score, self.smooths_weight
        return self.at.iteration, self.at.tree, self.rows.tobytes(), *smoothing

    @property
    def smooths_score(self) -> bool:
        """Whether it is a side of a split at which LightGBM adds to λ."""
        return bool(self.split and self.split.smoothing)

    @property
    def smooths_weight(self) -> bool:
        return self.smooths_score if self.split else bool(self.grown.inherited.smoothing)

    def member(self, row: int | None) -> Member:
        return Member(self, row)

    @step("low", "the least weight allowed", "fixed")
    def low(self) -> Expression:
        return self._bound(0)

    @step("high", "the most weight allowed", "fixed")
    def high(self) -> Expression:
        return self._bound(1)

    def _bound(self, end: int) -> Expression:
        """The midpoint of the two weights at the split above that set it, or else ±Δ."""
        tree, path = self.node.tree.grown, self.path
        while path != ROOT:
            above = path[:-1] or ROOT
            if tree[above].bounds[end] != tree[path].bounds[end]:
                at = self.at._replace(path=above, candidate=None, side=None)
                sides = [type(self)(self.run, at._replace(path=child(above, x)), x) for x in "LR"]
                parent = type(self)(self.run, at, "P")
                left, right = (parent.bounded(side.free_weight) for side in sides)
                return (left + right) / 2
            path = above
        largest = self.run.setting("max_delta_step")
        return largest if end else -largest

    @step("u", "the weight before any limit", "fixed")
    def free_weight(self) -> Expression:
        return self.weight_formula()

    def bounded(self, weight: Expression) -> Expression:
        if self.has("low") and self.has("high"):
            return clip(weight, self.low, self.high)
        if self.has("low"):
            return apply("Max", weight, self.low)
        return apply("Min", weight, self.high) if self.has("high") else weight

    @step("w", "the weight within its limits", "fixed")
    def bounded_weight(self) -> Expression:
        return Constant(0) if self.why_no_weight else self.bounded(self.free_weight)

    @step(
        "S",
        "the similarity",
        "fixed",
        label="Similarity",
        hint=(
            "Similarity is high when the residuals point the same way: add first, then square.",
            "similarity",
        ),
        called="similarity( score)?",
    )
    def similarity(self) -> Expression:
        return self.similarity_formula() if len(self.rows) else Constant(0)

    @step(
        "SSE",
        "the SSE",
        after="clipped",
        label="SSE",
        hint=(
            "The SSE is what the node would still miss if it predicted its mean residual.",
            "splits",
        ),
        called="sse",
    )
    def sse(self) -> Expression:
        return total(Each(lambda row: self.member(row).squares, self.rows))

    @step("median", "the median error", "fixed", stage=Stage.LEAVES)
    def median(self) -> Expression:
        loss, run = self.run.loss, self.run

        def error(row: int | None) -> Expression:
            return self.row(row).before.errors

        return run.quantile(loss.centre_formula(run.setting), error, self.rows, loss.like_sklearn)

    @step("mean", "the mean clipped distance from the median", stage=Stage.LEAVES)
    def correction(self) -> Expression:
        return self.run.weighted_sum(lambda row: self.member(row).clipped, self.rows) / self.size

    @step(
        "w",
        "the weight",
        "fixed",
        stage=Stage.LEAVES,
        obscurity=0,
        label=("Weight ", Symbol("w")),
        hint=(
            "A leaf's weight is the one step that most lowers the loss of its rows.",
            "leaf-weight",
        ),
        called="weight",
        is_often_asked=True,
    )
    def weight(self) -> Expression:
        if self.is_stored:
            return self.output.expression / self.run.setting("eta")
        if self.run.loss.clips_errors:
            return self.median + self.correction
        if self.run.loss.by_line_search:
            return self.median.expression
        if self.run.settings.bounds_weights:
            return self.bounded_weight.expression
        return Constant(0) if self.why_no_weight else self.weight_formula()

    @step(
        "η × w",
        "η × w",
        "fixed",
        stage=Stage.LEAVES,
        is_product=True,
        label=Symbol("η") * Symbol("w"),
        hint=("Only a share of each leaf's weight is taken.", "eta"),
        called="η × w|output",
        is_inline=True,
    )
    def output(self) -> Expression:
        if self.is_stored:
            return self.run.stored(self.at._replace(field="leaf"))
        return self.output_formula()

    def output_formula(self) -> Expression:
        return self.run.setting("eta") * self.weight

    def added_to(self, k: int) -> Expression:
        """What it adds to one of a row's margins, as a leaf."""
        return self.output

    def similarity_formula(self) -> Expression:
        raise NotImplementedError

    def weight_formula(self) -> Expression:
        raise NotImplementedError

    @property
    def is_flat(self) -> bool:
        """Whether H + λ is 0, as it is once every probability has reached 0 or 1."""
        return self.run.loss.has_link and not self.run.setup.lam and self.sums.H <= FLAT

    @property
    def why_no_weight(self) -> str | None:
        if self.is_flat:
            return "because there is no curvature to divide by"
        settings, is_lone = self.run.settings, not self.split and self.path == ROOT
        if is_lone and self.grown.stop and not self.run.setup.conventions.weighs_lone_root:
            return "because LightGBM adds nothing where a tree has no split"
        if (
            settings.xgboost_version
            and settings.min_child_weight > self.sums.H
            and not self.sums.weight
        ):
            return "because H is below the minimum child weight" if self.sums.G else None
        return None

    @cached_property
    def is_stored(self) -> bool:
        """Whether this is a saved model's leaf, and the table does not give its weight."""
        if self.split or self.grown.stop != "model":
            return False
        from_table = self.sums.weight or 0
        return bool(abs(from_table - self.grown.weight) > 1e-5 * abs(from_table) + 1e-7)

    @cached_property
    def sums(self) -> Side:
        return self.split.side_sums(self.letter) if self.split else self.node.sums

    @property
    def is_noise(self) -> bool:
        """Gradients that sum to 0 by hand leave a remainder under a library's rounding."""
        setup = self.run.setup
        return bool(self.run.settings.like) and abs(self.sums.G) < setup.leftover(self.sums.W)

    def has(self, name: str) -> bool:
        if name in ("low", "high"):
            return self.grown.bounds[name == "high"] is not None
        needs = {
            "free_weight": self.run.settings.bounds_weights,
            "bounded_weight": self.run.settings.bounds_weights,
            "W": self.run.is_weighted,
            "ratio": bool(self.at.bins) and self.run.settings.cat_smooth is not None,
            "shrunk": bool(self.run.settings.alpha),
            "median": self.run.loss.clips_errors,
            "correction": self.run.loss.clips_errors,
        }
        return needs.get(name, super().has(name))

    def recorded(self, name: str) -> Value | None:
        is_leaf = not self.split and self.grown.weight is not None
        if name in ("weight", "output") and is_leaf and self.grown.stop == "model":
            return getattr(self.grown, name)
        is_newton_step = name in ("weight", "output") and not self.run.loss.by_line_search
        if (is_newton_step or name in _FOLLOW_FROM_G) and self.is_noise:
            return 0.0
        if name in ("weight", "output") and is_leaf:
            return getattr(self.grown, name)
        if name in ("low", "high"):
            return self.grown.bounds[name == "high"]
        if name == "bounded_weight":
            return self.sums.weight
        if name == "residual_sum":
            return 0 - self.sums.G
        return getattr(self.sums, name, None)

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "output":
            return Symbol("η") * self.weight.symbol
        if definition.name == "residual_sum":
            return apply("Sum", Symbol("r", self.letter))
        if definition.name == "shrunk":
            return apply("Call", Symbol("T"), self.G.symbol)
        return Symbol(definition.symbol, self.letter)
