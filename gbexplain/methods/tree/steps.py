"""A decision tree's steps: class counts, impurity, gain, and the weakest links.

`criteria.py` and `pruning.py` have the kernels.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from gbexplain.expression import (
    Constant,
    Each,
    Expression,
    Name,
    Symbol,
    Value,
    apply,
    log2,
    total,
)
from gbexplain.methods.tree.pruning import Link, weakest_links
from gbexplain.methods.tree.totals import TreeRow, TreeTotals
from gbexplain.problem import Settings
from gbexplain.problem.splits import branches_of
from gbexplain.steps.classes import OfClass
from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row, RowSteps
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Definition, Entry, Label, Stage, Step, step
from gbexplain.trace import Trace

Log = Callable[[Expression], Expression]

_MEASURES = {"gini": "Gini", "entropy": "Entropy", "gain-ratio": "Entropy", "error": "Error"}
_OF_EVERY_TREE = ("n", "impurity", "output")


def measure(settings: Settings) -> str:
    """The impurity's name, as it opens a sentence."""
    return _MEASURES.get(settings.criterion or "", "MSE")


def measure_word(settings: Settings) -> str:
    name = measure(settings)
    return name if name in ("Gini", "MSE") else name.lower()


def entropy_of(shares: Sequence[Expression], log: Log = log2) -> Expression:
    first, *others = shares
    return total([-first * log(first), *(-(share * log(share)) for share in others)])


def links_of(run: RowSteps, iteration: int) -> dict[str, Link]:
    """For each split, the weakest link that takes it away. They are in the order of the cutting."""
    if run.settings.ccp_alpha is None:
        return {}

    def make() -> dict[str, Link]:
        links = weakest_links(run.trace.grown(iteration)[0])
        return {path: link for link in links for path in link.splits}

    return run.always_once((Link, iteration), make)


def _leaf_label(run: RowSteps) -> Label:
    classes = run.data.classes
    if classes is None:
        return "Mean"
    return f"Share of {classes[1]}" if len(classes) == 2 else "Largest share"


class ClassCount(OfClass):
    group: "TreeGroup"

    @step("n", "the count of class", is_rounded=False)
    def count(self) -> Expression:
        return self.group.weight_of(self.rows)

    @step("p", "the share of class", "fixed", is_rounded=False)
    def probability(self) -> Expression:
        return self.count / self.group.size

    def recorded(self, name: str) -> Value | None:
        counts = self.group.sums.counts
        return counts[self.label] if counts and name == "count" else None

    def has(self, name: str) -> bool:
        return bool(self.run.data.classes)

    def symbol(self, definition: Definition) -> Expression:
        return apply("Call", Symbol(definition.symbol), Name(self.group.name), Name(self.name))


class TreeGroup(Group):
    fitted_letter = "y"
    of_a_side = ("n", "W", "mean", "sse", "impurity")

    @property
    def is_weighted(self) -> bool:
        return self.run.is_weighted

    def row_weight(self, row: int | None) -> Expression | None:
        """What a row counts for in this tree. None where every row counts once."""
        return self.run.row_weight(self.run.data, row)

    def weighted(self, term: Expression, row: int | None) -> Expression:
        weight = self.row_weight(row)
        return weight * term if weight else term

    def weight_of(self, rows: Value) -> Expression:
        if not self.is_weighted or not len(rows):
            return Constant(len(rows))
        return total(Each(lambda row: self.row_weight(row) or Constant(1), rows))

    def fitted(self, row: Row) -> Expression:
        return row.y

    @Group.W.redefined()
    def W(self) -> Expression:
        return self.weight_of(self.rows)

    @property
    def size(self) -> Step:
        return self.W if self.is_weighted else self.n

    @cached_property
    def classes(self) -> list[ClassCount]:
        return [ClassCount(self, k) for k in range(len(self.run.data.classes or ()))]

    @property
    def by_class(self) -> list[Step]:
        return [each.count for each in self.classes]

    @property
    def heaviest(self) -> list[ClassCount]:
        """More than one if they tie. The first is predicted."""
        counts = self.sums.counts or []
        least = max(counts) * (1 - self.run.setup.conventions.tie)
        return [each for each in self.classes if counts[each.label] >= least]

    @Group.mean.redefined(
        words="the mean", hint=("A node predicts the mean of its rows' targets.", "trees")
    )
    def mean(self) -> Expression:
        targets = Each(lambda row: self.weighted(self.row(row).y, row), self.rows)
        return total(targets) / self.size

    sse = replace(
        Group.sse, hint=("The SSE is what a node would miss by predicting its mean.", "impurity")
    )

    @step(
        "{measure}",
        "the {measure}",
        "fixed",
        obscurity=0,
        after="sse",
        label=lambda run: measure(run.settings),
        hint=("Impurity is 0 where the rows all agree, and grows as they differ.", "impurity"),
        called="impurity|gini|entropy|mse",
        rounds_terms=True,
        is_often_asked=True,
    )
    def impurity(self) -> Expression:
        return self.impurity_formula()

    def impurity_formula(self, log: Log = log2) -> Expression:
        name = measure(self.run.settings)
        if name == "MSE":
            return self.sse / self.size
        if name == "Error":
            return 1 - self.heaviest[0].count / self.size
        shares = [count / self.size for count in self.by_class if count.value > 0]
        if name == "Gini":
            return 1 - total([share**2 for share in shares])
        return entropy_of(shares, log)

    @step("R", "the cost", "fixed", stage=Stage.PRUNING)
    def cost(self) -> Expression:
        root = type(self)(self.run, self.at._replace(path="root", candidate=None, side=None), "")
        return self.size / root.size * self.impurity

    @Group.output.redefined(
        words="the prediction",
        label=_leaf_label,
        hint=("A leaf predicts the mean of its rows, or each class's share of them.", "trees"),
        called="prediction|output|mean|(largest )?share",
        obscurity=0,
        is_product=False,
    )
    def output(self) -> Expression:
        return self._predicted.probability.expression if self.classes else self.mean.expression

    @property
    def _predicted(self) -> ClassCount:
        """The class whose share is its output."""
        return self.classes[1] if len(self.classes) == 2 else self.heaviest[0]

    def added_to(self, k: int) -> Expression:
        return self.classes[k].probability if len(self.classes) > 2 else self.output

    def has(self, name: str) -> bool:
        needs = {
            "W": self.is_weighted,
            "mean": not self.classes,
            "sse": not self.classes,
            "cost": self.run.settings.ccp_alpha is not None,
        }
        return needs.get(name, name in _OF_EVERY_TREE)

    def entries(self, obscurity: float, names: Sequence[str] = ()) -> Iterator[Entry]:
        yield from super().entries(obscurity, names)
        for each in () if names else self.classes:
            yield from each.entries(obscurity, ["probability"])

    @property
    def name(self) -> str:
        """In a formula. A candidate's sides are no nodes, so they are not called L and R."""
        if self.split is None:
            return self.path
        return {"L": "left", "R": "right"}.get(self.letter, self.letter)

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "output":
            return (self._predicted.probability if self.classes else self.mean).symbol
        letter = definition.symbol.format(measure=measure(self.run.settings))
        return apply("Call", Symbol(letter), Name(self.name))

    def describe(self, definition: Definition) -> str:
        if definition.name == "output" and len(self.classes) > 2:
            return f"the largest class's share in {self.where()}"
        if definition.name == "output" and self.classes:
            return self._predicted.probability.words
        words = definition.words.format(measure=measure_word(self.run.settings))
        return f"{words} of {self.where()}"


def of_tree(group: Group) -> TreeGroup:
    assert isinstance(group, TreeGroup)
    return group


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
