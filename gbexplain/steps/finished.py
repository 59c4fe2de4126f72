"""What finished trees add to a row, from what a model stores and with no table.

`predicted.py`, `importance.py` and `shap.py` build on these. Where a run grew the trees,
`finished_run.py` puts its own steps in their place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gbexplain.expression import Constant, Expression, Symbol, Value, apply, total
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.steps.model_figures import ModelFigures, dotted, item
from gbexplain.steps.step import Definition, Given, Key, Place, Step, step
from gbexplain.steps.stored_nodes import AtNode, StoredNode
from gbexplain.trees.importance import by_feature
from gbexplain.trees.ledger import Ledger, Ledgers
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows


class Finished(ModelFigures):
    def __init__(self, model: Model, recovered: Options, importance_head: str = "importance"):
        super().__init__(model, recovered)
        self.importance_head = importance_head
        self._outputs: dict[int, Step] = {}
        self._by_feature: dict[str, Array | None] = {}

    def by_feature(self, definition: str) -> Array | None:
        if definition not in self._by_feature:
            self._by_feature[definition] = by_feature(self.model, definition)
        return self._by_feature[definition]

    def base(self, k: int) -> Step:
        return OfOutput(self, k).base

    def start(self, row: "Followed", k: int) -> Expression:
        if not self.model.offset:
            return self.base(k)
        value = item(row.rows.starts[k], row.index)
        words = f"the {self.model.offset} of {row.name}"
        return Given(f"predict_offset.{row.label}", "F_0", value, words)

    def answer(self, leaf: int) -> Expression:
        """What a leaf holds."""
        if leaf not in self._outputs:
            self._outputs[leaf] = StoredNode(self, leaf).output
        return self._outputs[leaf]

    def output(self, leaf: int) -> Expression:
        """What it adds."""
        return self.averaged(self.answer(leaf))

    def averaged(self, amount: Expression) -> Expression:
        count = self.model.n_iterations
        return amount / Constant(count) if self.model.is_mean and count > 1 else amount

    def weight(self, leaf: int) -> Step:
        return StoredNode(self, leaf).weight

    def margin_in_table(self, row: "Followed", tree: int) -> Step | None:
        """A run has its own step for a training row's raw score after a tree."""
        return None

    def numbers_of(self, node: int) -> Iterator[Expression]:
        """All that is known of one node."""
        own = StoredNode(self, node)
        yield from (getattr(own, name) for name in own.definitions() if own.has(name))
        if self.forest.is_leaf[node]:
            yield own.output.expression
        elif self.forest.gain is not None:
            yield self.gain(node)
        if self.forest.has_covers:
            yield from (self.cover(node), self.stored_size(node))


@dataclass
class Followed:
    """One row on its way through the trees."""

    steps: Finished
    rows: Rows
    index: int
    label: str  # what its keys call it
    cell: int | None = None  # its place in a run's table, if it is a training row

    @property
    def name(self) -> str:
        return self.rows.names[self.index]

    @cached_property
    def leaves(self) -> list[int]:
        """The one that it reaches in each tree."""
        return list(self.steps.model.reach(self.rows.X[:, [self.index]])[:, 0].tolist())

    @cached_property
    def ledger(self) -> Ledger:
        return Ledgers(self.rows).ledger(self.index)

    def trees(self, k: int) -> list[int]:
        model = self.steps.model
        return list(model.trees[model.forest.outputs[model.trees] == k].tolist())


class InModel(Place):
    def __init__(self, steps: Finished, at: Key):
        self.steps = steps
        self.model = steps.model
        self.forest = steps.forest
        self.at = at
        self.in_fractions = steps.is_exact


class OfOutput(InModel):
    """Where one raw score starts."""

    def __init__(self, steps: Finished, k: int):
        super().__init__(steps, Key("", cell=k))
        self.k = k

    @step("F", "the base", "fixed", obscurity=0)
    def base(self) -> Expression:
        key = f"settings.model.{self.key('base')}"
        value = item(self.model.base, self.k)
        return Given(key, "base", value, "the base that the model stores", "short")

    def key(self, name: str) -> str:
        return dotted(name, self.model.output_names[self.k])

    def symbol(self, definition: Definition) -> Expression:
        return Symbol("F", 0)

    def describe(self, definition: Definition) -> str:
        name = self.model.output_names[self.k]
        return definition.words + (f" for {name}" if name else "")


class AllVotes(InModel):
    def __init__(self, steps: Finished):
        super().__init__(steps, Key("", steps.model.n_iterations))

    @step("α", "the total of every α", "fixed", is_rounded=False)
    def total_alpha(self) -> Expression:
        return total([self.steps.say(m + 1) for m in range(self.model.n_iterations)])

    def key(self, name: str) -> str:
        return name

    def symbol(self, definition: Definition) -> Expression:
        return apply("Sum", Symbol("α"))


class LeavesBelow(AtNode):
    steps: Finished

    @step("v", "the mean output, by cover, of the leaves", "fixed")
    def mean_output(self) -> Expression:
        steps = self.steps
        return total([steps.share(side) * mean_of(steps, side) for side in self.sides])

    def recorded(self, name: str) -> Value | None:
        return self.forest.mean[self.node]


def mean_of(steps: Finished, node: int) -> Expression:
    """What a node adds to a row that is known only to reach it."""
    is_leaf = steps.forest.is_leaf[node]
    return steps.output(node) if is_leaf else LeavesBelow(steps, node).mean_output
