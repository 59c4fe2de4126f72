"""A finished tree, and how a row finds its leaf."""

from collections.abc import Iterator, Sequence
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
]


class Node(NamedTuple):
    n_rows: int
    G: Number
    H: Number  # the H that scores splits; see `TreeInputs.split_h`
    stop: Stop | None = None  # why this is a leaf; None if it is not
    split: Split | None = None  # kept when the split is pruned
    gain: Number = None
    by: str | None = None  # the override that chose the split
    weight: Number = None  # leaves only
    output: Number = None  # η × weight
    bounds: tuple[Number, Number] = (None, None)  # on its weight


Tree = dict[str, Node]  # by path; nodes below a pruned split are kept


def walk(
    tree: Tree, features: Sequence[Array], pruned: bool = False
) -> Iterator[tuple[str, Array]]:
    """Each node and the rows that reach it, parents first. `pruned` goes on below pruned splits."""
    waiting = [(ROOT, np.arange(len(features[0])))]
    for path, rows in waiting:
        yield path, rows
        node = tree[path]
        if node.split and (node.stop is None or (pruned and node.stop == "pruned")):
            left = node.split.goes_left(features[node.split.feature].take(rows))
            waiting.append((child(path, "L"), rows.compress(left)))
            waiting.append((child(path, "R"), rows.compress(~left)))


def add_tree(margins: Array, tree: Tree, features: Sequence[Array]) -> Array:
    """The (n_rows,) margins after each row has had its leaf's output added."""
    outputs = np.empty_like(margins)
    for path, rows in walk(tree, features):
        if tree[path].stop:
            outputs[rows] = tree[path].output
    return margins + outputs


class Place(NamedTuple):
    """Which tree: iterations count from 1, and an iteration's trees from 0."""

    iteration: int
    tree: int = 0
