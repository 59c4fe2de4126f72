"""All the nodes of all a model's trees, in arrays, so that many rows can walk them at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from gbexplain.engine.tree import GrownNode, GrownTree
from gbexplain.problem import Column, InputError, Split, limits
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NEARLY_ZERO, ROOT, UNSEEN, Direction, child

LEAF = -1  # in place of a child
FAR = 1e300  # stands for infinity in a threshold, which JSON cannot hold
# More than any category's code. Its type is given, since a browser's integers have only 32 bits.
_CODES = np.int64(2**32)


class Damaged(ValueError):
    """A model's parts do not fit together. The message completes "it is damaged: "."""


class Linear(NamedTuple):
    """A leaf that adds constant + Σ slope × x, or its plain value if any x is missing."""

    constant: float
    features: Sequence[int]
    slopes: Sequence[float]


@dataclass
class NodeLists:
    """One tree as a loader gives it. Each list has an entry per node, and node 0 is the root."""

    iteration: int  # from 1
    output: int  # which margin it adds to
    left: Any
    right: Any
    feature: Any
    threshold: Any
    missing_left: Any
    value: Any  # what a leaf adds, with η in it; for a split, its weight without η
    H: Any = None  # None where the file does not say
    count: Any = None
    gain: Any = None
    categories: dict[int, tuple[int, ...]] = field(default_factory=dict)  # the codes listed
    linear: dict[int, Linear] = field(default_factory=dict)
    zero_missing: Sequence[int] = ()  # splits that take 0 for a missing value
    inclusive: Sequence[int] = ()  # splits by <=, where the others are by <
    odd: Sequence[int] = ()  # nodes whose stored gain or leaf is by a formula of the library's own
    n_pruned: int = 0  # nodes that stay in the lists, though no split leads to them
    scale: float = 1  # how much it counts beside the other trees; its values include this
    is_copy: bool = False  # it repeats the splits of the tree before it, for a further output


class Comparing(NamedTuple):
    """How a library reads its splits."""

    inclusive: bool = False  # a value equal to the threshold goes left
    float32: Literal["value", "both"] | None = None  # see `Split`
    listed_go: Direction = "left"  # the categories that a split lists


class Forest:
    """Raises `Damaged` if the nodes do not form trees."""

    def __init__(self, trees: Sequence[NodeLists], comparing: Comparing):
        sizes = [len(tree.left) for tree in trees]
        self.comparing = comparing
        self.roots = np.cumsum([0, *sizes[:-1]])
        self.iterations = np.array([tree.iteration for tree in trees])
        self.outputs = np.array([tree.output for tree in trees], dtype=int)
        self.scales = [tree.scale for tree in trees]
        self.is_copy = np.array([tree.is_copy for tree in trees], dtype=bool)
        self.tree_of = np.repeat(np.arange(len(trees)), sizes)

        def joined(name: str, kind: Any) -> Any:
            parts = [getattr(tree, name) for tree in trees]
            if any(part is None for part in parts):
                return None
            if list(map(len, parts)) != sizes or not all(sizes):
                raise Damaged("its lists of nodes differ in length")
            if isinstance(parts[0], np.ndarray):
                return np.concatenate(parts, dtype=kind, casting="unsafe")
            return np.array(list(chain.from_iterable(parts)), dtype=kind)

        def marked(name: str) -> Array:
            marks = np.zeros(sum(sizes), dtype=bool)
            marks[[root + i for root, t in placed for i in getattr(t, name)]] = True
            return marks

        placed = list(zip(self.roots.tolist(), trees, strict=True))
        left, right = joined("left", np.int64), joined("right", np.int64)
        self.is_leaf: Array = left == LEAF
        size, start = np.repeat(sizes, sizes), self.roots[self.tree_of]
        if (
            ~self.is_leaf & ((np.minimum(left, right) < 0) | (np.maximum(left, right) >= size))
        ).any():
            raise Damaged("a node's child is not in its tree")
        # A leaf is its own child, so that rows can all take the same number of steps.
        own = np.arange(len(left))
        self.left = np.where(self.is_leaf, own, left + start).astype(np.intp)
        self.right = np.where(self.is_leaf, own, right + start).astype(np.intp)
        self.feature = np.where(self.is_leaf, 0, joined("feature", np.intp))
        self.threshold = joined("threshold", float)
        self.missing_left = joined("missing_left", bool)
        self.value: Array = joined("value", None)
        self.H, self.count, self.gain = (joined(name, None) for name in ("H", "count", "gain"))
        self.categories = {root + i: x for root, t in placed for i, x in t.categories.items()}
        self.linear = {root + i: x for root, t in placed for i, x in t.linear.items()}
        self.zero_missing, self.odd = marked("zero_missing"), marked("odd")
        self.inclusive = marked("inclusive") | comparing.inclusive
        self.by_category = marked("categories")
        self._trace_parents()
        n_reached = len(self.splits) + len(self.leaves)
        if n_reached + sum(tree.n_pruned for tree in trees) != sum(sizes):
            raise Damaged("part of a tree is cut off from its root")

    def _trace_parents(self) -> None:
        """From the roots down, because pruned nodes may stay in a file."""
        self.parent = np.full(len(self.left), -1)
        self.levels, reached = [self.roots], np.zeros(len(self.left), dtype=bool)
        reached[self.roots], count = True, len(self.roots)
        while len(above := self.levels[-1][~self.is_leaf[self.levels[-1]]]):
            below = np.r_[self.left[above], self.right[above]]
            self.parent[below], reached[below] = np.r_[above, above], True
            count += len(below)
            if reached.sum() != count:
                raise Damaged("a tree leads to one of its nodes twice")
            limits.check_count(
                len(self.levels), limits.MODEL_DEPTH, "levels in a tree", "The model"
            )
            self.levels.append(below)
        self.splits, self.leaves = (
            np.flatnonzero(reached & x) for x in (~self.is_leaf, self.is_leaf)
        )

    @property
    def depth(self) -> int:
        return len(self.levels) - 1

    @property
    def has_covers(self) -> bool:
        return self.count is not None or self.H is not None

    @property
    def cover(self) -> Array:
        """How much of the training table reached each node: its rows if counted, or else its H."""
        if not self.has_covers:
            raise InputError(
                "This needs each node's cover, which the model's file does not store. XGBoost "
                "stores it for multi_output_tree from 3.2 on, so train the model again there."
            )
        return self.H if self.count is None else self.count

    @cached_property
    def cuts(self) -> Array:
        """For each split, the least value that goes right."""
        with np.errstate(over="ignore"):
            cuts = self.threshold
            cuts = (
                cuts.astype(np.float32).astype(float) if self.comparing.float32 == "both" else cuts
            )
            return np.where(self.inclusive, np.nextafter(cuts, np.inf), cuts)

    @cached_property
    def _listed(self) -> Array:
        """Each pair of a node and a code that it lists, as one number. The last is no pair."""
        pairs = [node * _CODES + code for node, codes in self.categories.items() for code in codes]
        return np.sort(np.array([*pairs, 2**62], dtype=np.int64))

    def held(self, values: Array) -> Array:
        """Values as the library compares them."""
        if not self.comparing.float32:
            return values.clip(-FAR, FAR) if self.comparing.inclusive else values
        with np.errstate(over="ignore"):
            return values.astype(np.float32).astype(float)

    def goes_left(self, nodes: Array, values: Array) -> Array:
        """`Split.goes_left` for many splits at once. The values are already `held`."""
        left, missing = values < self.cuts[nodes], np.isnan(values)
        if self.categories:
            codes = np.where(missing | ~self.by_category[nodes], UNSEEN, values)
            pairs = nodes * _CODES + codes.astype(np.int64)
            is_listed = self._listed[self._listed.searchsorted(pairs)] == pairs
            left = np.where(
                self.by_category[nodes], is_listed == (self.comparing.listed_go == "left"), left
            )
        if self.zero_missing.any():
            missing = missing | (self.zero_missing[nodes] & (np.abs(values) <= NEARLY_ZERO))
        return np.where(missing, self.missing_left[nodes], left) if missing.any() else left

    def reach(self, X: Array, roots: Array) -> Array:
        """The (n_trees, n_rows) leaves that rows reach. X is (n_columns, n_rows)."""
        X, rows = self.held(X), np.arange(X.shape[1])
        nodes = np.repeat(roots[:, None], len(rows), axis=1)
        while not self.is_leaf[nodes].all():
            left = self.goes_left(nodes, X[self.feature[nodes], rows])
            nodes = np.where(left, self.left[nodes], self.right[nodes])
        return nodes

    def added(self, leaves: Array, X: Array) -> Array:
        """What each of those leaves adds to its row."""
        added = self.value[leaves]
        for tree, row in np.ndindex(leaves.shape) if self.linear else ():
            if line := self.linear.get(int(leaves[tree, row])):
                on_line = line.constant + X[list(line.features), row] @ np.array(line.slopes)
                added[tree, row] = added[tree, row] if np.isnan(on_line) else on_line
        return added

    def sum_upwards(self, at_leaves: Array) -> Array:
        """For each node, the sum over the leaves under it."""
        sums = at_leaves.copy()
        for level in reversed(self.levels):
            above = level[~self.is_leaf[level]]
            sums[above] = sums[self.left[above]] + sums[self.right[above]]
        return sums

    @cached_property
    def share(self) -> Array:
        """Each node's part of its parent's cover. Where no row reached the parent, it is a half."""
        sibling = self.left[self.parent] + self.right[self.parent] - np.arange(len(self.left))
        cover = (
            self.cover.astype(object) * Fraction(1) if self.value.dtype == object else self.cover
        )
        both = cover + cover[np.where(self.parent < 0, 0, sibling)]
        return np.where(both > 0, cover, 1) / np.where(both > 0, both, 2)

    @cached_property
    def mean(self) -> Array:
        """What each node's leaves add on average, by cover."""
        mean = self.value.astype(np.result_type(self.value, float))
        for level in reversed(self.levels):
            above = level[~self.is_leaf[level]]
            mean[above] = sum(
                self.share[x[above]] * mean[x[above]] for x in (self.left, self.right)
            )
        return mean

    def way_to(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        way = [node]
        while (above := int(self.parent[way[-1]])) >= 0:
            way.append(above)
        return way[::-1]

    def path(self, node: int) -> str:
        below_root = self.way_to(node)[1:]
        return "".join("L" if self.left[self.parent[x]] == x else "R" for x in below_root) or ROOT

    def nodes(self, tree: int) -> Iterator[tuple[str, int]]:
        """A tree's paths and nodes, parents first."""
        waiting = [(ROOT, int(self.roots[tree]))]
        for path, node in waiting:
            yield path, node
            if not self.is_leaf[node]:
                waiting += [
                    (child(path, "L"), int(self.left[node])),
                    (child(path, "R"), int(self.right[node])),
                ]

    def split(self, node: int, columns: Sequence[Column]) -> Split:
        feature, threshold = int(self.feature[node]), float(self.threshold[node])
        missing: Direction = "left" if self.missing_left[node] else "right"
        if node in self.categories:
            codes, listed = range(len(columns[feature].levels or ())), set(self.categories[node])
            others_left = self.comparing.listed_go == "right"
            left = tuple(code for code in codes if (code in listed) != others_left)
            return Split(feature, "in", None, left, missing, unseen_left=others_left)
        if threshold >= limits.LARGEST and missing == "right" and not self.zero_missing[node]:
            return Split(feature, "present", missing="right")
        float32 = self.comparing.float32
        return Split(
            feature,
            "<=" if self.inclusive[node] else "<",
            float(str(np.float32(threshold)))
            if float32 == "both"
            else threshold,  # 0.15, not 0.15000000596
            None,
            missing,
            float32,
            zero_is_missing=bool(self.zero_missing[node]),
        )

    def engine_tree(self, tree: int, columns: Sequence[Column], eta: float) -> GrownTree:
        """A tree in the engine's form. G is not stored, and is given as 0."""
        sizes, found = self.count if self.H is None else self.H, {}
        k = int(self.outputs[tree])
        for path, i in self.nodes(tree):
            size, value = float(sizes[i]), float(self.value[i])
            found[path] = (
                GrownNode(0, size, stop="model", weight=value / eta, output=value, adds_to=k)
                if self.is_leaf[i]
                else GrownNode(
                    0, size, split=self.split(i, columns), gain=float(self.gain[i]), by="model"
                )
            )
        return found


def codes_in(words: Array) -> tuple[int, ...]:
    """The categories that a split lists, from 32-bit words with a bit for each code.

    >>> codes_in(np.array([0b101, 0b10]))
    (0, 2, 33)
    """
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return tuple(np.flatnonzero(bits).tolist())


def kept_paths(grown: GrownTree) -> list[str]:
    """Without the nodes below a pruned split."""
    paths = [ROOT]
    for path in paths:
        paths += [] if grown[path].stop else [child(path, "L"), child(path, "R")]
    return paths


def from_engine(grown: GrownTree, iteration: int, output: int) -> NodeLists:
    paths = kept_paths(grown)
    nodes, index = [grown[path] for path in paths], {path: i for i, path in enumerate(paths)}
    splits = [Split(0, "<", 0.0) if node.stop or not node.split else node.split for node in nodes]
    return NodeLists(
        iteration,
        output,
        [index.get(child(path, "L"), LEAF) for path in paths],
        [index.get(child(path, "R"), LEAF) for path in paths],
        [split.feature for split in splits],
        [np.inf if split.threshold is None else split.threshold for split in splits],
        [split.missing == "left" for split in splits],
        [node.output if node.stop else 0 for node in nodes],
        H=[node.cover for node in nodes],
        gain=[0 if node.stop else node.gain for node in nodes],
        categories={i: s.categories for i, s in enumerate(splits) if s.categories is not None},
        inclusive=[i for i, split in enumerate(splits) if split.operator == "<="],
    )
