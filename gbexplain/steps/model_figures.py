"""What a model stores, and what its trees and nodes are called. A derivation ends here."""

from functools import cached_property

from gbexplain.expression import Constant, Expression, Value
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.steps.step import Given, Step, Style
from gbexplain.trees.model import Model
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


def item(values: Array, index: int) -> Value:
    """As a plain float, or a Fraction."""
    return values[index : index + 1].tolist()[0]


class ModelFigures:
    """A node is named by its place in the forest's arrays, and `k` is one of the outputs."""

    def __init__(self, model: Model, recovered: Options):
        """`recovered` has the settings that the trees give away, where the file lacks them."""
        self.model = model
        self.forest = model.forest
        self.is_exact = model.forest.value.dtype == object
        self.settings = recovered | model.training.known
        if model.eta:
            self.settings |= {"eta": model.eta}
        if not model.identity.library.has_penalties:
            self.settings |= {"lambda": 0}
        self._sums: dict[int, dict[int, Sums] | None] = {}
        self._stored: dict[tuple[int, str], Given] = {}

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

    def node_key(self, node: int, name: str) -> str:
        return dotted(self.tree_key(int(self.forest.tree_of[node])), self.forest.path(node), name)

    def stored(self, node: int, field: str, values: Array, style: Style = "fixed") -> Given:
        if (node, field) not in self._stored:
            key = f"settings.model.{self.node_key(node, field)}"
            words = f"the {field} that the model stores"
            self._stored[node, field] = Given(key, field, item(values, node), words, style)
        return self._stored[node, field]

    def stored_size(self, node: int) -> Given:
        """The sum of a node's hessians, or its count of rows where the file has only that."""
        sizes = self.forest.count if self.forest.H is None else self.forest.H
        return self.stored(node, "cover", sizes, "short")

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
