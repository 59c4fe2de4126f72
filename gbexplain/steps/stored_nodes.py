"""A finished tree's nodes, worked back from the leaves that a model stores."""

from functools import cached_property

from gbexplain.expression import Expression, Symbol, Value, apply, sign, total
from gbexplain.problem.splits import ROOT
from gbexplain.steps import second_order
from gbexplain.steps.givens import node_name
from gbexplain.steps.model_figures import ModelFigures, tree_name
from gbexplain.steps.step import Definition, Given, Key, Place, Step, step
from gbexplain.trees.sums import Sums


class AtNode(Place):
    def __init__(self, steps: ModelFigures, node: int, letter: str | None = None):
        """`letter` is its symbols' subscript, if that is not its path."""
        path = steps.forest.path(node)
        self.steps = steps
        self.model = steps.model
        self.forest = steps.forest
        self.in_fractions = steps.is_exact
        self.node = node
        self.letter = path.replace(ROOT, "") if letter is None else letter
        self.tree = int(steps.forest.tree_of[node])
        self.is_leaf = bool(steps.forest.is_leaf[node])
        iteration = int(steps.forest.iterations[self.tree])
        k = int(steps.forest.outputs[self.tree])
        self.at = Key("", iteration, k, path)

    @property
    def sides(self) -> tuple[int, int]:
        return int(self.forest.left[self.node]), int(self.forest.right[self.node])

    def key(self, name: str) -> str:
        return self.steps.node_key(self.node, name)

    def symbol(self, definition: Definition) -> Expression:
        return Symbol(definition.symbol, self.letter)

    def describe(self, definition: Definition) -> str:
        where = f"{node_name(self.at.path or '')} in {tree_name(self.model, self.tree)}"
        return f"{definition.words} of {where}"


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
