"""Runs side by side: the first decision at which two of them part."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gbexplain.trace.nodes import Node
from gbexplain.trace.run import Trace

_SAME = 1e-5  # relative; a preset's float32 is no difference


@dataclass(frozen=True)
class Parting:
    what: Literal["base", "split", "stop", "threshold", "weight", "output"]
    nodes: tuple[Node, Node] | None = None


def _differ(one: float, other: float) -> bool:
    return abs(one - other) > _SAME * max(abs(one), abs(other)) + 1e-9


def _at_node(one: Node, other: Node) -> Parting | None:
    if one.kind != other.kind:
        return Parting("stop", (one, other))
    if one.kind == "split" and one.grown.split and other.grown.split:
        parts = [[x.tree.rows_under(below.path) for below in x.children] for x in (one, other)]
        if len(parts[0]) != len(parts[1]) or not all(map(np.array_equal, *parts)):
            return Parting("split", (one, other))
        first = one.grown.split
        second = other.grown.split
        names = [x.inputs.setup.data.feature_names for x in (one, other)]
        is_same_feature = names[0][first.feature] == names[1][second.feature]
        is_named_alike = first.branches == second.branches
        if (
            not is_same_feature
            or not is_named_alike
            or _differ(first.threshold or 0, second.threshold or 0)
        ):
            return Parting("threshold", (one, other))
    return None


def are_comparable(one: Trace, other: Trace) -> bool:
    """Whether both have the same rows, and as many scores and trees in an iteration."""
    sizes = [(len(trace.base), trace.setup.n_trees) for trace in (one, other)]
    return sizes[0] == sizes[1] and one.data.ids == other.data.ids


def partings(one: Trace, other: Trace) -> list[Parting]:
    """The first difference and then, if that was only a number, the first in a tree's shape."""
    if not are_comparable(one, other):
        return [Parting("base")]
    bases_differ = any(_differ(a, b) for a, b in zip(one.base, other.base, strict=True))
    found = [Parting("base")] if bases_differ else []
    for first, second in zip(one.iterations, other.iterations, strict=False):
        for left, right in zip(first.trees, second.trees, strict=True):
            pairs = [
                (n, right.by_path[n.path])
                for n in left.nodes
                if n.kind != "removed" and n.path in right.by_path
            ]
            for pair in pairs:
                parting = _at_node(*pair)
                if parting and parting.what != "threshold":
                    return [*found, parting]
                found = found or ([parting] if parting else [])
            for a, b in (pair for pair in pairs if pair[0].kind == "leaf" and not found):
                if _differ(a.weight, b.weight) or _differ(a.output, b.output):
                    found = [Parting("weight" if _differ(a.weight, b.weight) else "output", (a, b))]
    return found
