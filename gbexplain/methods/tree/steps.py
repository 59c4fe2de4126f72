"""A decision tree's steps for a split: its gain, and the weakest links. See `node_steps.py` first.

`criteria.py` and `pruning.py` have the kernels.
"""

from functools import cached_property

import numpy as np

from gbexplain.expression import (
    Constant,
    Expression,
    Name,
    Symbol,
    Value,
    apply,
    log2,
    total,
)
from gbexplain.methods.tree.node_steps import (
    ClassCount,
    Log,
    TreeGroup,
    entropy_of,
    links_of,
    measure,
    measure_word,
    of_tree,
)
from gbexplain.methods.tree.pruning import Link
from gbexplain.methods.tree.totals import TreeRow, TreeTotals
from gbexplain.problem import Settings
from gbexplain.problem.splits import branches_of
from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Definition, Stage, Step, step
from gbexplain.trace import Trace


class TreeDivision(Division):
    group_kind = TreeGroup
    score_name = "gain"

    @property
    def whole_node(self) -> TreeGroup:
        return of_tree(self.parent)

    @property
    def parts(self) -> list[TreeGroup]:
        return list(map(of_tree, self.branches))

    @property
    def score(self) -> Step:
        return self.gain_ratio if self.run.settings.criterion == "gain-ratio" else self.gain

    @property
    def merit(self) -> Step:
        return self.score

    @property
    def worth(self) -> Step:
        return self.weighted_gain

    @step(
        "After",
        "the weighted {measure}",
        "fixed",
        after="split_sse",
        also=("impurity", "gini", "entropy", "error", "mse"),
        label=lambda run: f"Weighted {measure_word(run.settings)}",
        hint=("Each branch counts by its share of the node's rows.", "information-gain"),
        called="after|weighted (impurity|gini|entropy|error|mse)",
        rounds_terms=True,
        is_often_asked=True,
    )
    def split_impurity(self) -> Expression:
        return total([part.size / self.whole_node.size * part.impurity for part in self.parts])

    @Division.gain.redefined(
        hint=("The gain is how much impurity a split takes away.", "information-gain")
    )
    def gain(self) -> Expression:
        return self.whole_node.impurity - self.split_impurity

    @step(
        "SplitInfo",
        "the split information",
        "fixed",
        label="Split information",
        hint=(
            "It is the entropy of the branches' sizes, whatever their classes.",
            "information-gain",
        ),
        called="split ?info(rmation)?",
        rounds_terms=True,
    )
    def split_information(self) -> Expression:
        return self.information_formula()

    def information_formula(self, log: Log = log2) -> Expression:
        return entropy_of([part.size / self.whole_node.size for part in self.parts], log)

    @step(
        "Ratio",
        "the gain ratio",
        "fixed",
        obscurity=0,
        also=("ratio",),
        label="Gain ratio",
        hint=(
            "Dividing by the split information holds back splits with many branches.",
            "information-gain",
        ),
        called="(gain )?ratio",
        is_often_asked=True,
    )
    def gain_ratio(self) -> Expression:
        return self.gain / self.split_information

    @step("n × Gain", "the gain times the size", "fixed", obscurity=0.6)
    def weighted_gain(self) -> Expression:
        return self.whole_node.size * self.gain

    def lead(self, ahead: Expression, behind: Expression) -> Expression:
        return ahead - behind

    # Cost-complexity pruning.

    @property
    def link(self) -> Link | None:
        """The one with which it would go."""
        return None if self.at.candidate else links_of(self.run, self.at.iteration).get(self.path)

    @cached_property
    def leaves_then(self) -> list[TreeGroup]:
        """Those below it, once the weaker links are cut."""
        own = branches_of(self.path)
        leaves = self.link.leaves if self.link else []
        paths = [path for path in leaves if branches_of(path)[: len(own)] == own]
        return [self.group_kind(self.run, self.at._replace(path=path), path) for path in paths]

    @step("R(leaves)", "the cost of the leaves", "fixed", stage=Stage.PRUNING)
    def leaves_cost(self) -> Expression:
        return total([leaf.cost for leaf in self.leaves_then])

    @step(
        "α",
        "the effective α",
        "fixed",
        stage=Stage.PRUNING,
        obscurity=0,
        label=("Effective ", Symbol("α")),
        hint=(
            "It is the cost that cutting the split adds, for each leaf that it saves.",
            "pruning",
        ),
        called="(effective )?(α|alpha)",
    )
    def effective_alpha(self) -> Expression:
        n_leaves = Constant(len(self.leaves_then), "leaves")
        return (self.whole_node.cost - self.leaves_cost) / (n_leaves - 1)

    @Division.pruned.redefined(
        words="the verdict on pruning",
        after="effective_alpha",
        hint=("A link is cut if its effective α is no more than the setting.", "pruning"),
    )
    def pruned(self) -> Expression:
        if not self.run.settings.ccp_alpha or self.link is None:
            return Constant(0)
        weakest = type(self)(self.run, self.at._replace(path=self.link.path))
        return 1 - apply("Less", self.run.setting("ccp_alpha"), weakest.effective_alpha)

    def has(self, name: str) -> bool:
        if name in ("split_information", "gain_ratio"):
            return measure(self.run.settings) == "Entropy"
        if name in ("leaves_cost", "effective_alpha"):
            return self.link is not None
        return not self.run.data.classes if name == "split_sse" else super().has(name)

    def recorded(self, name: str) -> Value | None:
        if name in ("gain", "split_information", "gain_ratio"):
            return getattr(self.record, name)
        if name == "weighted_gain" and self.at.candidate is None:
            return self.grown.gain
        if name == "effective_alpha" and self.link and self.link.path == self.path:
            return self.link.alpha
        return self.record.impurity if name == "split_impurity" else super().recorded(name)

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "weighted_gain":
            return Symbol("n") * Symbol("Gain")
        if definition.name == "leaves_cost":
            return apply("Call", Symbol("R"), Name("leaves"))
        if definition.name == "effective_alpha":
            return apply("Call", Symbol("α"), Name(self.path))
        return super().symbol(definition)

    def describe(self, definition: Definition) -> str:
        words = definition.words.format(measure=measure_word(self.run.settings))
        return f"{words} of {self.where()}"


class TreeKinds(StepKinds):
    def of_splits(self, settings: Settings) -> list[str]:
        score = "gain_ratio" if settings.criterion == "gain-ratio" else "gain"
        return ["impurity", "split", score, *(["pruned"] if settings.ccp_alpha else [])]

    def decimals(self, trace: Trace) -> tuple[int, int]:
        if trace.data.classes:
            return 3, 4
        # A gain is in the target's units, squared.
        spread = float(np.var(trace.data.y))
        least = max(2, 2 - int(np.floor(np.log10(spread)))) if spread else 2
        return least, least


STEPS = TreeKinds(
    TreeDivision,
    of_rows=(),
    of_leaves=("output",),
    of_nodes=(),
    of_the_end=("training_error",),
    practised=("impurity", "split_impurity"),
    row=TreeRow,
    totals=TreeTotals,
    more=(ClassCount,),
)
