"""A SHAP value leaf by leaf, for a tree with too many features to list their subsets.

The terms are those of `trees/fast_shap.py`.
"""

import operator
from collections.abc import Iterator
from functools import cached_property, reduce

import numpy as np

from gbexplain.expression import Constant, Expression, Symbol, Value, total
from gbexplain.steps.finished import Followed
from gbexplain.steps.model_figures import dotted
from gbexplain.steps.step import Definition, Key, Place, Step, step
from gbexplain.trees import fast_shap, shap


class OfLeaf(Place):
    """What one leaf gives one feature. `value` is that feature's SHAP value in the tree."""

    def __init__(self, value: Step, row: Followed, leaf: int, feature: int):
        self.value = value
        self.steps = row.steps
        self.feature = feature
        self.path = row.steps.forest.path(leaf)
        self.output = row.steps.output(leaf)
        self.at = Key("", path=self.path, name=value.key)

    @step("part", "the part of leaf", "fixed")
    def leaf_part(self) -> Expression:
        return self.formula()

    def formula(self) -> Expression:
        raise NotImplementedError

    def key(self, name: str) -> str:
        return dotted(self.value.key, f"leaf[{self.path}]", None if name == "leaf_part" else name)

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.path} in {self.value.words}"


class LeafPart(OfLeaf):
    """By cover. A feature passes its splits on the way with chance z, or once known, o."""

    def __init__(self, value: Step, row: Followed, leaf: int, feature: int):
        super().__init__(value, row, leaf, feature)
        forest = row.steps.forest
        x = row.rows.X[:, row.index]
        self.sides: dict[int, list[int]] = {}  # by feature, the nodes that its splits lead to
        self.o: dict[int, int] = {}
        for node in forest.way_to(leaf)[1:]:
            above = int(forest.parent[node])
            own = int(row.steps.model.player_at[above])
            self.sides.setdefault(own, []).append(node)
            self.o[own] = self.o.get(own, 1) * (shap.own_side(forest, above, x) == node)
        self.others = [each for each in self.sides if each != feature]

    @cached_property
    def z(self) -> dict[int, Step]:
        return {feature: Passing(self, feature).chance for feature in self.sides}

    def formula(self) -> Expression:
        change = Constant(self.o[self.feature], "o") - self.z[self.feature]
        return self.output * change * self.reach

    @step("R", "the chance of passing the other features' splits on the way to leaf")
    def reach(self) -> Expression:
        terms: list[Expression] = []
        for size in range(len(self.sides)):
            weight = shap.shapley_weight(size, len(self.sides))
            subsets = Subsets(self, size, len(self.others)).subsets
            terms.append(Constant(weight.numerator) / weight.denominator * subsets)
        return total(terms)

    def recorded(self, name: str) -> Value | None:
        if name != "reach":
            return None
        z = np.array([chance.value for chance in self.z.values()])
        o = np.array(list(self.o.values()), dtype=float)
        return float(fast_shap.subset_weights(z, o)[list(self.z).index(self.feature)].round(15))

    def details(self) -> Iterator[Step]:
        yield from (self.reach, *self.z.values())
        for among in reversed(range(len(self.sides))):
            yield from (Subsets(self, size, among).subsets for size in range(among + 1))


class Passing(Place):
    """One feature's splits on the way to a leaf."""

    def __init__(self, leaf: LeafPart, feature: int):
        self.leaf = leaf
        self.nodes = leaf.sides[feature]
        self.name = leaf.steps.model.player_names[feature]
        self.at = Key("", name=self.key("chance"))

    @step("z", "the share of the cover that passes the splits on")
    def chance(self) -> Expression:
        return reduce(operator.mul, map(self.leaf.steps.share, self.nodes))

    def recorded(self, name: str) -> Value | None:
        return float(self.leaf.steps.forest.share[self.nodes].astype(float).prod())

    def key(self, name: str) -> str:
        return self.leaf.key(f"{name}[{self.name}]")

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.name}, on the way to leaf {self.leaf.path}"


class Subsets(Place):
    """Every way to know `size` of the first `among` other features on the way to a leaf."""

    def __init__(self, leaf: LeafPart, size: int, among: int):
        self.leaf = leaf
        self.size = size
        self.among = among
        self.at = Key("", name=self.key("subsets"))

    @step("P", "the chance of passing the splits on")
    def subsets(self) -> Expression:
        """The last of those features is either unknown or known."""
        if not self.among:
            return Constant(1)
        leaf = self.leaf
        last = leaf.others[self.among - 1]
        terms: list[Expression] = []
        if self.size < self.among:
            terms.append(leaf.z[last] * Subsets(leaf, self.size, self.among - 1).subsets)
        if self.size:
            fewer = Subsets(leaf, self.size - 1, self.among - 1).subsets
            terms.append(Constant(leaf.o[last], "o") * fewer)
        return total(terms)

    def recorded(self, name: str) -> Value | None:
        sums = np.ones(1)
        for feature in self.leaf.others[: self.among]:
            sums = np.convolve(sums, [self.leaf.z[feature].value, self.leaf.o[feature]])
        return sums[self.size]

    def key(self, name: str) -> str:
        return self.leaf.key(f"{name}[{self.size},{self.among}]")

    def symbol(self, definition: Definition) -> Expression:
        return Symbol("P", f"{self.size},{self.among}")

    def describe(self, definition: Definition) -> str:
        names = [self.leaf.steps.model.player_names[i] for i in self.leaf.others[: self.among]]
        return (
            f"{definition.words} {', '.join(names) or 'no feature'} on the way to leaf "
            f"{self.leaf.path}, summed over every way to know {self.size} of them"
        )
