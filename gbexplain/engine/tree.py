"""The grower's record of what it decided at each node. `forest.py` has the finished tree."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from gbexplain.engine.forest import LEAF, Comparing, Forest, NodeLists
from gbexplain.engine.formulas import Number
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, UNSEEN, child

Stop = Literal[
    "max_depth",
    "max_leaves",
    "one_row",
    "pure",  # its rows have one target, in a tree that is fitted to the target itself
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
    drawn: tuple[int, ...] | None = None  # its own features, where each node draws some


class GrownNode(NamedTuple):
    n_rows: int
    cover: Number  # see `TreeInputs.cover`
    G: Number = None  # where the tree is fitted to gradients
    stop: Stop | None = None  # why this is a leaf; None if it is not
    split: Split | None = None  # kept when the split is pruned
    gain: Number = None  # see `TreeInputs.worth`
    by: str | None = None  # the override that chose the split
    weight: Number = None  # leaves only
    output: Number = None  # η × weight
    adds_to: int = 0  # which of a row's margins
    inherited: Inherited = Inherited()
    shares: tuple[Number, ...] | None = None  # see `Leaf`

    @property
    def bounds(self) -> Bounds:
        return self.inherited.bounds


GrownTree = dict[str, GrownNode]  # by path; nodes below a pruned split are kept
Reached = dict[str, Array]  # the rows in each leaf, by its path


class TreePlace(NamedTuple):
    """Which tree: iterations count from 1, and an iteration's trees from 0."""

    iteration: int
    tree: int = 0


def children_of(tree: GrownTree, path: str) -> list[str]:
    """Those of a pruned split too."""
    node = tree[path]
    if node.split is None or node.stop not in (None, "pruned"):
        return []
    return [child(path, branch) for branch in node.split.branches]


def unpruned(tree: GrownTree) -> GrownTree:
    """With its pruned splits put back, so that the walker goes on to the nodes below them."""
    return {path: x._replace(stop=None) if x.stop == "pruned" else x for path, x in tree.items()}


def kept_paths(tree: GrownTree) -> list[str]:
    """Parents first, and without the nodes below a pruned split."""
    paths = [ROOT]
    for path in paths:
        if not tree[path].stop:
            paths += children_of(tree, path)
    return paths


def finished(tree: GrownTree, place: TreePlace) -> NodeLists:
    """Its nodes are numbered in the order of `kept_paths`. Any that `_chain` adds come last."""
    paths = kept_paths(tree)
    number = {path: i for i, path in enumerate(paths)}
    nodes = [tree[path] for path in paths]
    below = [
        [LEAF, LEAF] if tree[path].stop else [number[x] for x in children_of(tree, path)]
        for path in paths
    ]
    kept = {i: node.split for i, node in enumerate(nodes) if node.split and not node.stop}
    multiway = {i: split for i, split in kept.items() if split.is_multiway}
    for head, split in multiway.items():
        _chain(split, head, nodes, below, paths)
    mirrored = [i for i, split in kept.items() if split.mirrored and not split.is_multiway]
    for i in mirrored:  # a student's L, under Size > 950, is the side that the walker calls right
        below[i].reverse()
    splits = [Split(0, "<", 0.0) if node.stop or not node.split else node.split for node in nodes]
    return NodeLists(
        iteration=place.iteration,
        output=place.tree,
        left=[left for left, _ in below],
        right=[right for _, right in below],
        feature=[split.feature for split in splits],
        threshold=[np.inf if split.threshold is None else split.threshold for split in splits],
        missing_left=[split.missing == "left" for split in splits],
        value=[node.output if node.stop else 0 for node in nodes],
        H=[node.cover for node in nodes],
        gain=[0 if node.stop else node.gain for node in nodes],
        categories={
            i: (*split.categories, int(UNSEEN)) if split.unseen_left else split.categories
            for i, split in enumerate(splits)
            if split.categories is not None
        },
        zero_missing=[i for i, split in enumerate(splits) if split.zero_is_missing],
        inclusive=[i for i, split in enumerate(splits) if split.operator == "<="],
        multiway=multiway,
        continues=range(len(number), len(nodes)),
        names=dict(enumerate(paths)) if multiway or mirrored else {},
    )


def _chain(
    split: Split, at: int, nodes: list[GrownNode], below: list[list[int]], names: list[str]
) -> None:
    """Turn a multiway split into two-way splits, each of which parts one branch from the rest.

    The largest branch is left to the last, so it gets every value that no split asks for.
    """
    children = dict(enumerate(below[at]))
    codes = split.categories or ()
    for branch in [x for x in children if x != split.largest]:
        parted = children.pop(branch)
        rest = children[split.largest]
        if len(children) > 1:
            rest = len(nodes)
            cover = sum(nodes[i].cover for i in children.values())
            nodes.append(GrownNode(n_rows=0, cover=cover, gain=0 * cover))
            below.append([])
            names.append(f"{names[at]} without {split.labels[branch]}")
        if branch < len(codes):
            link = Split(split.feature, "in", categories=(codes[branch],), missing="right")
            below[at] = [parted, rest]
        else:
            link = Split(split.feature, "present", missing="right")
            below[at] = [rest, parted]
        nodes[at] = nodes[at]._replace(split=link)
        at = rest


def as_forest(tree: GrownTree) -> Forest:
    """One tree by itself, which compares values as its splits do."""
    roundings = (node.split.float32 for node in tree.values() if node.split)
    comparing = Comparing(float32=next(filter(None, roundings), None))
    return Forest([finished(tree, TreePlace(1))], comparing)


def rows_by_leaf(tree: GrownTree, X: Array) -> Reached:
    """For rows that the grower did not divide itself. X is (n_features, n_rows)."""
    forest = as_forest(tree)
    leaves = forest.reach(X, forest.roots)[0]
    rows = leaves.astype(np.min_scalar_type(len(tree))).argsort(kind="stable")  # small sorts fast
    ends = [0, *accumulate(np.bincount(leaves, minlength=len(tree)).tolist())]
    paths = enumerate(kept_paths(tree))
    return {path: rows[ends[i] : ends[i + 1]] for i, path in paths if tree[path].stop}


def with_outputs(margins: Array, trees: Sequence[GrownTree], reached: Sequence[Reached]) -> Array:
    """The (K, n_rows) margins after the rows of each leaf have had its output added."""
    outputs = np.zeros_like(margins)
    for tree, leaves in zip(trees, reached, strict=True):
        for path, rows in leaves.items():
            leaf = tree[path]
            outputs[leaf.adds_to][rows] = leaf.output
            for k, share in enumerate(leaf.shares or ()) if len(margins) > 1 else ():
                outputs[k][rows] = share
    return margins + outputs
