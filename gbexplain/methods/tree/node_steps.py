"""A decision tree's steps for one node: its class counts, its impurity and what it predicts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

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
from gbexplain.problem import Settings
from gbexplain.steps.classes import OfClass
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import Row, RowSteps
from gbexplain.steps.step import Definition, Entry, Label, Stage, Step, step

Log = Callable[[Expression], Expression]


MEASURES = {"gini": "Gini", "entropy": "Entropy", "gain-ratio": "Entropy", "error": "Error"}


OF_EVERY_TREE = ("n", "impurity", "output")


def measure(settings: Settings) -> str:
    """The impurity's name, as it opens a sentence."""
    return MEASURES.get(settings.criterion or "", "MSE")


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
        return needs.get(name, name in OF_EVERY_TREE)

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
