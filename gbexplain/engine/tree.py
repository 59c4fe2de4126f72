"""A finished tree, and how a row finds its leaf."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, child

Stop = Literal[
    "max_depth",
    "max_leaves",
    "one_row",
    "no_candidates",  # the rows agree on every feature
    "blocked",  # every candidate is
    "no_gain",
    "gamma",  # the best gain is below γ, under rules that stop early
    "pruned",
    "model",  # a saved model has a leaf here
    "forced",  # the user chose no split
]


Bounds = tuple[Number, Number]  # the least and the most that a weight may be; None for no limit


class Inherited(NamedTuple):
    """What the splits above a node pass down to it."""

    bounds: Bounds = (None, None)  # on its weight, and on those of its candidates' sides
    dropped: frozenset[int] = frozenset()  # features that are no longer tried
    smoothing: float = 0  # added to λ in its weight


class GrownNode(NamedTuple):
    n_rows: int
    cover: Number  # see `TreeInputs.cover`
    G: Number = None  # where the tree is fitted to gradients
    stop: Stop | None = None  # why this is a leaf; None if it is not
    split: Split | None = None  # kept when the split is pruned
    gain: Number = None
    by: str | None = None  # the override that chose the split
    weight: Number = None  # leaves only
    output: Number = None  # η × weight
    adds_to: int = 0  # which of a row's margins
    inherited: Inherited = Inherited()

    @property
    def bounds(self) -> Bounds:
        return self.inherited.bounds


GrownTree = dict[str, GrownNode]  # by path; nodes below a pruned split are kept


def walk(
    tree: GrownTree, features: Sequence[Array], pruned: bool = False, start: Array | None = None
) -> Iterator[tuple[str, Array]]:
    """Each node and the rows that reach it, parents first. `pruned` goes on below pruned splits.

    All rows take part, unless `start` lists some.
    """
    waiting = [(ROOT, np.arange(len(features[0])) if start is None else start)]
    for path, rows in waiting:
        yield path, rows
        node = tree[path]
        if node.split and (node.stop is None or (pruned and node.stop == "pruned")):
            left = node.split.goes_left(features[node.split.feature].take(rows))
            waiting.append((child(path, "L"), rows.compress(left)))
            waiting.append((child(path, "R"), rows.compress(~left)))


def leaves_reached(tree: GrownTree, features: Sequence[Array]) -> list[tuple[GrownNode, Array]]:
    return [(tree[path], rows) for path, rows in walk(tree, features) if tree[path].stop]


def add_leaves(margins: Array, leaves: Iterable[tuple[GrownNode, Array]]) -> Array:
    """The (K, n_rows) margins after the rows of each leaf have had its output added."""
    outputs = np.zeros_like(margins)
    for leaf, rows in leaves:
        outputs[leaf.adds_to][rows] = leaf.output
    return margins + outputs


def add_trees(margins: Array, trees: Sequence[GrownTree], features: Sequence[Array]) -> Array:
    """The same, for one iteration's trees and any rows."""
    return add_leaves(margins, (x for tree in trees for x in leaves_reached(tree, features)))


class TreePlace(NamedTuple):
    """Which tree: iterations count from 1, and an iteration's trees from 0."""

    iteration: int
    tree: int = 0
