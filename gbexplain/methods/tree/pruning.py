"""Cost-complexity pruning (Breiman and others, 1984, chapter 3), on scikit-learn's scale.

A node's cost R is its impurity, times its share of the root's weight. A split's effective α is
what making it a leaf would add to the tree's cost, for each leaf that this saves. The split with
the least is the weakest link. It is cut, those above it are worked out again, and so on.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from gbexplain.engine.formulas import Number
from gbexplain.engine.tree import GrownTree, children_of
from gbexplain.problem.splits import ROOT


class Link(NamedTuple):
    path: str
    alpha: Number
    splits: list[str]  # those that go when it is cut, with its own first
    leaves: list[str]  # those that it has by then


def weakest_links(tree: GrownTree) -> Iterator[Link]:
    """In the order of their cutting, from the tree as it was grown.

    Of tied links, the one nearest the root goes first. A forced split is never cut.
    """
    below = {path: children_of(tree, path) for path in tree}
    above = {node: path for path, children in below.items() for node in children}
    in_order = _under(ROOT, below)
    position = {path: i for i, path in enumerate(in_order)}
    saving: dict[str, Number] = {}  # the gains of all the splits from a node down
    n_leaves: dict[str, int] = {}
    is_held: dict[str, bool] = {}
    queue: list[tuple[Number, int, int]] = []

    def alpha(path: str) -> Number:
        return saving[path] / tree[ROOT].cover / (n_leaves[path] - 1)

    def work_out(path: str) -> None:
        children = below[path]
        saving[path] = tree[path].gain + sum(saving[x] for x in children) if children else 0
        n_leaves[path] = sum(n_leaves[x] for x in children) or 1
        is_held[path] = tree[path].by == "force" or any(is_held[x] for x in children)
        if children and not is_held[path]:
            heapq.heappush(queue, (_without_noise(alpha(path)), position[path], n_leaves[path]))

    for path in reversed(in_order):
        work_out(path)
    while queue:
        _, i, had = heapq.heappop(queue)
        path = in_order[i]
        if not below[path] or had != n_leaves[path]:  # it is gone, or has a newer entry
            continue
        nodes = _under(path, below)
        splits = [node for node in nodes if below[node]]
        yield Link(path, alpha(path), splits, leaves=[node for node in nodes if not below[node]])
        below |= {node: [] for node in splits}
        work_out(path)
        while path in above:
            path = above[path]
            work_out(path)


def _under(path: str, below: dict[str, list[str]]) -> list[str]:
    """A node and all below it, parents first."""
    nodes = [path]
    for node in nodes:
        nodes += below[node]
    return nodes


def _without_noise(alpha: Number) -> float:
    return float(f"{float(alpha):.11g}")


def is_cut(link: Link, ccp_alpha: float) -> bool:
    """An α of 0 prunes nothing, even a split that gains nothing."""
    return ccp_alpha > 0 and _without_noise(link.alpha) <= _without_noise(ccp_alpha)


def splits_to_cut(tree: GrownTree, ccp_alpha: float) -> Iterator[str]:
    for link in weakest_links(tree):
        if not is_cut(link, ccp_alpha):
            return
        yield from link.splits
