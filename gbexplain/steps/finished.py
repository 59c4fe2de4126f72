"""The numbers of finished trees, from what a model stores and with no table.

`predicted.py`, `importance.py` and `shap.py` build on these. Where a run grew the trees,
`finished_run.py` puts its own steps in their place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gbexplain.expression import Constant, Expression, Symbol, Value, apply, sign, total
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.problem.splits import ROOT
from gbexplain.steps import second_order
from gbexplain.steps.givens import node_name
from gbexplain.steps.step import Definition, Given, Key, Place, Step, Style, step
from gbexplain.trees.importance import by_feature
from gbexplain.trees.ledger import Ledger, Ledgers
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows
from gbexplain.trees.sums import Sums, stored_sums

SETTINGS = {"eta": "η", "lambda": "λ", "alpha": "α", "cat_l2": "c"}  # and their symbols


def dotted(*parts: str | None) -> str:
    return ".".join(filter(None, parts))


def tree_name(model: Model, tree: int) -> str:
    name = model.output_names[model.forest.outputs[tree]]
    name = f"class {name}" if name and name.isdecimal() else name
    word = "tree" if model.is_mean else "iteration"
    return f"{word} {model.forest.iterations[tree]}" + (f", {name}" if name else "")


def the_tree(model: Model, tree: int) -> str:
    """A forest's tree serves every class, so it goes by its number alone."""
    if model.is_mean:
        return f"tree {model.forest.iterations[tree]}"
    return f"the tree of {tree_name(model, tree)}"


def _item(values: Array, index: int) -> Value:
    """As a plain float, or a Fraction."""
    return values[index : index + 1].tolist()[0]


class Finished:
    """A node is named by its place in the forest's arrays, and `k` is one of the outputs."""

    def __init__(self, model: Model, recovered: Options, importance_head: str = "importance"):
        """`recovered` has the settings that the trees give away, where the file lacks them."""
        self.model = model
        self.forest = model.forest
        self.is_exact = model.forest.value.dtype == object
        self.importance_head = importance_head
        self.settings = recovered | model.training.known
        if model.eta:
            self.settings |= {"eta": model.eta}
        if not model.identity.library.has_penalties:
            self.settings |= {"lambda": 0}
        self._sums: dict[int, dict[int, Sums] | None] = {}
        self._stored: dict[tuple[int, str], Given] = {}
        self._outputs: dict[int, Step] = {}
        self._by_feature: dict[str, Array | None] = {}

    def setting(self, name: str) -> Given:
        value = self.settings[name]
        return Given(f"settings.{name}", SETTINGS[name], value, f"the setting {name}")

    def sums(self, tree: int) -> dict[int, Sums] | None:
        """None where the leaves do not give G and H away."""
        known = self.settings
        if tree not in self._sums and known.keys() >= {"eta", "lambda"}:
            penalties = known["lambda"], known.get("alpha", 0)
            self._sums[tree] = stored_sums(self.model, tree, known["eta"], *penalties)
        return self._sums.get(tree)

    def by_feature(self, definition: str) -> Array | None:
        if definition not in self._by_feature:
            self._by_feature[definition] = by_feature(self.model, definition)
        return self._by_feature[definition]

    def iteration_key(self, tree: int) -> str:
        """Where an iteration grows several trees for one output, they are numbered."""
        forest = self.forest
        iteration = forest.iterations[tree]
        alike = (forest.iterations == iteration) & (forest.outputs == forest.outputs[tree])
        which = f"tree{alike[: tree + 1].sum()}" if alike.sum() > 1 else None
        return dotted(f"iteration{iteration}", which)

    def tree_key(self, tree: int) -> str:
        name = self.model.output_names[self.forest.outputs[tree]]
        return dotted(self.iteration_key(tree), name and f"class[{name}]")

    def stored(self, node: int, field: str, values: Array, style: Style = "fixed") -> Given:
        if (node, field) not in self._stored:
            key = f"settings.model.{StoredNode(self, node).key(field)}"
            words = f"the {field} that the model stores"
            self._stored[node, field] = Given(key, field, _item(values, node), words, style)
        return self._stored[node, field]

    def stored_size(self, node: int) -> Given:
        """The sum of a node's hessians, or its count of rows where the file has only that."""
        sizes = self.forest.count if self.forest.H is None else self.forest.H
        return self.stored(node, "cover", sizes, "short")

    def base(self, k: int) -> Step:
        return OfOutput(self, k).base

    def start(self, row: "Followed", k: int) -> Expression:
        if not self.model.offset:
            return self.base(k)
        value = _item(row.rows.starts[k], row.index)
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

    def gain(self, node: int) -> Step | Given:
        return self.stored(node, "gain", self.forest.gain)

    def cover(self, node: int) -> Expression:
        if self.forest.count is None or self.forest.H is None:
            return self.stored_size(node)
        return self.stored(node, "count", self.forest.count, "short")

    def share(self, node: int) -> Expression:
        """A node's part of its parent's cover."""
        above = int(self.forest.parent[node])
        if not self.forest.cover[above]:
            return Constant(float(self.forest.share[node]))
        return self.cover(node) / self.cover(above)

    def say(self, iteration: int) -> Step | Given:
        """What the vote of an iteration's tree counts for."""
        key = f"settings.model.iteration{iteration}.alpha"
        return Given(key, "α", self.scales[iteration - 1], "the α that the model stores", "fixed")

    @cached_property
    def scales(self) -> list[float]:
        return self.model.scales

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
        value = _item(self.model.base, self.k)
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


class AtNode(InModel):
    def __init__(self, steps: Finished, node: int, letter: str | None = None):
        """`letter` is its symbols' subscript, if that is not its path."""
        path = steps.forest.path(node)
        self.node = node
        self.letter = path.replace(ROOT, "") if letter is None else letter
        self.tree = int(steps.forest.tree_of[node])
        self.is_leaf = bool(steps.forest.is_leaf[node])
        iteration = int(steps.forest.iterations[self.tree])
        k = int(steps.forest.outputs[self.tree])
        super().__init__(steps, Key("", iteration, k, path))

    @property
    def sides(self) -> tuple[int, int]:
        return int(self.forest.left[self.node]), int(self.forest.right[self.node])

    def key(self, name: str) -> str:
        return dotted(self.steps.tree_key(self.tree), self.at.path, name)

    def symbol(self, definition: Definition) -> Expression:
        return Symbol(definition.symbol, self.letter)

    def describe(self, definition: Definition) -> str:
        where = f"{node_name(self.at.path or '')} in {tree_name(self.model, self.tree)}"
        return f"{definition.words} of {where}"


class LeavesBelow(AtNode):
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


class StoredNode(AtNode):
    """A run's steps in reverse: a leaf gives its weight, and that gives G."""

    @property
    def sums(self) -> Sums:
        return (self.steps.sums(self.tree) or {})[self.node]

    @cached_property
    def family(self) -> tuple["StoredNode", "StoredNode", "StoredNode"]:
        """A split's two sides, and itself as their parent."""
        left, right = self.sides
        return (
            StoredNode(self.steps, left, "L"),
            StoredNode(self.steps, right, "R"),
            StoredNode(self.steps, self.node, "P"),
        )

    @step("t", "the threshold", "whole", obscurity=0)
    def threshold(self) -> Expression:
        value = self.forest.split(self.node, self.model.columns).threshold
        key = f"settings.model.{self.key('threshold')}"
        return Given(key, "t", value, "the threshold that the model stores")

    @step("output", "the output", "fixed", obscurity=0)
    def output(self) -> Expression:
        return self.steps.stored(self.node, "leaf", self.model.held_by_leaves)

    @step("w", "the weight", "fixed", obscurity=0)
    def weight(self) -> Expression:
        if self.is_leaf:
            return self.output / self.steps.setting("eta")
        return second_order.weight(self.T, self._curvature(as_side=True))

    @step("H", "H")
    def H(self) -> Expression:
        if self.is_leaf:
            return self.steps.stored_size(self.node)
        return total([StoredNode(self.steps, side).H for side in self.sides])

    @step("G", "G")
    def G(self) -> Expression:
        if not self.is_leaf:
            return total([StoredNode(self.steps, side).G for side in self.sides])
        G = -self.weight * self._curvature(as_side=True)
        return G - self.steps.setting("alpha") * sign(self.weight) if self.has("shrunk") else G

    @step("T", "G shrunk by α")
    def shrunk(self) -> Expression:
        return second_order.shrunk(self.G, self.steps.setting("alpha"))

    @property
    def T(self) -> Expression:
        return self.shrunk if self.has("shrunk") else self.G

    def _curvature(self, as_side: bool) -> Expression:
        curvature = self.H + self.steps.setting("lambda")
        is_smoothed = as_side and self.sums.cat_l2
        return curvature + self.steps.setting("cat_l2") if is_smoothed else curvature

    @step("S", "the similarity", "fixed")
    def similarity(self) -> Expression:
        return second_order.similarity(self.T, self._curvature(as_side=False))

    @step("S", "the similarity, with cat_l2 added to λ,", "fixed")
    def side_similarity(self) -> Expression:
        return second_order.similarity(self.T, self._curvature(as_side=True))

    @property
    def as_side(self) -> Step:
        """The similarity that it brings to its parent's gain."""
        return self.side_similarity if self.has("side_similarity") else self.similarity

    @step("Gain", "the gain", "fixed", obscurity=0)
    def gain(self) -> Expression:
        if not self.has("G"):
            return self.steps.gain(self.node)
        left, right, parent = self.family
        return second_order.gain(left.as_side, right.as_side, parent.similarity)

    def has(self, name: str) -> bool:
        if name == "threshold":
            split = None if self.is_leaf else self.forest.split(self.node, self.model.columns)
            return split is not None and split.threshold is not None
        if name == "output":
            return self.is_leaf
        if name == "gain":
            return not self.is_leaf and self.forest.gain is not None
        if name == "weight" and self.is_leaf and self.model.eta:
            return True
        if self.steps.sums(self.tree) is None:
            return False
        if name == "shrunk":
            return bool(self.steps.settings.get("alpha"))
        return bool(self.sums.cat_l2) if name == "side_similarity" else super().has(name)

    def step_named(self, name: str) -> Step:
        """Its similarity is the one that it brings to its parent's gain."""
        return self.as_side if name == "similarity" else super().step_named(name)

    def recorded(self, name: str) -> Value | None:
        if name == "weight" and self.is_leaf:
            return None
        if name == "side_similarity":
            return self.sums.as_side
        return getattr(self.sums, name) if name in ("G", "H", "weight", "similarity") else None

    def symbol(self, definition: Definition) -> Expression:
        if definition.name == "shrunk":
            return apply("Call", Symbol("T"), self.G.symbol)
        return super().symbol(definition)
