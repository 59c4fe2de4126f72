"""A trained model in a form of our own, whichever library it came from. A trace stores this."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from gbexplain.engine.tree import Node, Tree
from gbexplain.problem import Column, InputError, Split, limits
from gbexplain.problem.splits import ROOT, Direction, child, depth_of, node_path


@dataclass(frozen=True)
class SavedNode:
    cover: float
    value: float  # a leaf's output, which includes η; otherwise the node's weight, which does not
    feature: int | None = None  # None in a leaf
    threshold: float | None = None
    go_right: tuple[int, ...] | None = None  # category codes
    missing: Direction = "left"
    gain: float = 0.0


SavedTree = dict[str, SavedNode]


@dataclass(frozen=True)
class SavedModel:
    library: Literal["xgboost", "sklearn"]
    version: str
    loss: Literal["squared", "logistic", "softmax", "absolute", "huber", "quantile"]
    n_features: int
    names: tuple[str, ...] | None
    base: tuple[float, ...]  # margins
    trees: list[list[SavedTree]]  # by iteration, then class
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)  # empty if not named
    classes: tuple[str, ...] | None = None
    known: dict[str, float] = field(default_factory=dict)  # settings that the library kept
    scale_pos_weight: float = 1.0
    best_iteration: int | None = None  # counted from 1

    def splits(self) -> list[SavedNode]:
        return [
            n
            for trees in self.trees
            for tree in trees
            for n in tree.values()
            if n.feature is not None
        ]

    @property
    def depth(self) -> int:
        return max(depth_of(path) for trees in self.trees for tree in trees for path in tree)

    def checked(self, where: str) -> "SavedModel":
        if not self.trees:
            raise InputError(f"{where} has no trees.")
        limits.check_count(len(self.trees), limits.ITERATIONS, "iterations", where)
        limits.check_count(self.n_features, limits.COLUMNS, "features", where)
        limits.check_count(len(self.base), limits.CLASSES, "classes", where)
        trees = [tree for trees in self.trees for tree in trees]
        if not (
            all(len(trees) == len(self.base) for trees in self.trees)
            and (len(self.base) > 1) == (self.loss == "softmax")
            and all(abs(margin) < 1e30 for margin in self.base)
            and 0 < self.scale_pos_weight < 1e12
            and self.n_features == len(self.names or range(self.n_features)) > 0
            and all(
                ROOT in tree and all(self._is_sound(tree, path) for path in tree) for tree in trees
            )
        ):
            raise InputError(f"{where} is damaged: its trees do not fit together.")
        return self

    def _is_sound(self, tree: SavedTree, path: str) -> bool:
        node = tree[path]
        numbers = (node.cover, node.value, node.gain, node.threshold or 0)
        if node_path(path) != path or not all(abs(number) < 3.5e38 for number in numbers):
            return False
        return node.feature is None or (
            0 <= node.feature < self.n_features
            and (node.threshold is None) != (node.go_right is None)
            and all(0 <= code < limits.TEXT_VALUES for code in node.go_right or ())
            and all(child(path, side) in tree for side in "LR")
        )

    def engine_tree(self, tree: SavedTree, features: Sequence[Column], eta: float) -> Tree:
        """A saved tree in the engine's form. Row counts and G are not saved, and are given as 0."""
        return {
            path: Node(0, 0, node.cover, "model", weight=node.value / eta, output=node.value)
            if node.feature is None
            else Node(0, 0, node.cover, None, self._split(node, features), node.gain, "model")
            for path, node in tree.items()
        }

    def _split(self, node: SavedNode, features: Sequence[Column]) -> Split:
        feature = node.feature or 0
        if self.library == "sklearn":
            return Split(feature, "<=", node.threshold, None, "left", "value")
        if node.go_right is None:
            return Split(feature, "<", node.threshold, None, node.missing, "both")
        left = tuple(
            code for code in range(len(features[feature].levels or ())) if code not in node.go_right
        )
        return Split(feature, "in", None, left, node.missing)


def from_trace(stored: Any, where: str) -> SavedModel:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(SavedModel).validate_python(stored).checked(where)
    except ValidationError:
        raise InputError(f"{where} is a damaged trace: its saved model is incomplete.") from None
