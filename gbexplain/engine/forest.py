"""Finished trees: all their nodes in arrays, so that many rows can walk them at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, Literal, NamedTuple

import numpy as np

from gbexplain.engine import sweep
from gbexplain.problem import Column, InputError, Split, limits
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NEARLY_ZERO, ROOT, Boundary, Direction, child

LEAF = -1  # in place of a child
FAR = 1e300  # stands for infinity in a threshold, which JSON cannot hold
# More than any category's code. Its type is given, since a browser's integers have only 32 bits.
_CODES = np.int64(2**32)
_BLOCK = 8192  # pairs of a tree and a row that walk together: few enough to stay in the cache


class Damaged(ValueError):
    """A model's parts do not fit together. The message completes "it is damaged: "."""


class Linear(NamedTuple):
    """A leaf that adds constant + Σ slope × x, or its plain value if any x is missing."""

    constant: float
    features: Sequence[int]
    slopes: Sequence[float]


@dataclass
class NodeLists:
    """One tree, loaded or grown. Each list has an entry per node, and node 0 is the root."""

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
    # For a Pipeline's splits, restated. The threshold is the last of these: see `Split`.
    boundaries: dict[int, tuple[Boundary, ...]] = field(default_factory=dict)
    # A split with a branch for each value is a chain of two-way splits, and is kept with the first.
    multiway: dict[int, Split] = field(default_factory=dict)
    continues: Sequence[int] = ()  # the later splits of such chains
    names: dict[int, str] = field(default_factory=dict)  # where L and R do not name the nodes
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
        self.roots = np.array([0, *accumulate(sizes[:-1])])
        self.iterations = np.array([tree.iteration for tree in trees])
        self.outputs = np.array([tree.output for tree in trees], dtype=int)
        self.scales = [tree.scale for tree in trees]
        self.is_copy = np.array([tree.is_copy for tree in trees], dtype=bool)
        self.tree_of = np.arange(len(trees)).repeat(sizes)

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
            if nodes := [root + i for root, tree in placed for i in getattr(tree, name)]:
                marks[nodes] = True
            return marks

        placed = list(zip(self.roots.tolist(), trees, strict=True))
        left = joined("left", np.int64)
        right = joined("right", np.int64)
        self.is_leaf: Array = left == LEAF
        start = self.roots[self.tree_of]
        is_outside = (np.minimum(left, right) < 0) | (
            np.maximum(left, right) >= np.repeat(sizes, sizes)
        )
        if (is_outside & ~self.is_leaf).any():
            raise Damaged("a node's child is not in its tree")
        # A leaf is its own child, so that rows can all take the same number of steps.
        own = np.arange(len(left))
        self.left = np.where(self.is_leaf, own, left + start).astype(np.intp)
        self.right = np.where(self.is_leaf, own, right + start).astype(np.intp)
        self.feature = np.where(self.is_leaf, 0, joined("feature", np.intp))
        self.threshold = joined("threshold", float)
        self.missing_left = joined("missing_left", bool)
        self.value: Array = joined("value", None)
        self.H = joined("H", None)
        self.count = joined("count", None)
        self.gain = joined("gain", None)
        self.categories = {root + i: x for root, t in placed for i, x in t.categories.items()}
        self.linear = {root + i: x for root, t in placed for i, x in t.linear.items()}
        self.boundaries = {root + i: x for root, t in placed for i, x in t.boundaries.items()}
        self.multiway = {root + i: x for root, t in placed for i, x in t.multiway.items()}
        self.continues = marked("continues")
        self._names = {root + i: x for root, t in placed for i, x in t.names.items()}
        self.zero_missing = marked("zero_missing")
        self._has_zero_missing = bool(self.zero_missing.any())
        self.odd = marked("odd")
        self.inclusive = marked("inclusive") | comparing.inclusive
        self.by_category = marked("categories")
        self._trace_parents()
        n_reached = len(self.splits) + len(self.leaves)
        if n_reached + sum(tree.n_pruned for tree in trees) != sum(sizes):
            raise Damaged("part of a tree is cut off from its root")

    def _trace_parents(self) -> None:
        """From the roots down, because pruned nodes may stay in a file."""
        self.parent = np.full(len(self.left), -1)
        self.levels = [self.roots]
        self.depths = np.zeros(len(self.roots), dtype=int)  # of each tree
        reached = np.zeros(len(self.left), dtype=bool)
        reached[self.roots] = True
        count = len(self.roots)
        while len(above := self.levels[-1][~self.is_leaf[self.levels[-1]]]):
            below = np.concatenate([self.left[above], self.right[above]])
            self.parent[below] = np.concatenate([above, above])
            reached[below] = True
            count += len(below)
            if np.count_nonzero(reached) != count:
                raise Damaged("a tree leads to one of its nodes twice")
            depth = len(self.levels)
            limits.check_count(depth, limits.MODEL_DEPTH, "levels in a tree", "The model")
            self.depths[self.tree_of[above]] = depth
            self.levels.append(below)
        self.splits = np.flatnonzero(reached & ~self.is_leaf)
        self.leaves = np.flatnonzero(reached & self.is_leaf)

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
        cuts = self.held(self.threshold) if self.comparing.float32 == "both" else self.threshold
        with np.errstate(over="ignore"):
            return np.where(self.inclusive, np.nextafter(cuts, np.inf), cuts)

    @cached_property
    def _listed(self) -> Array:
        """Each pair of a node and a code that it lists, as one number. The last is no pair."""
        pairs = [node * _CODES + code for node, codes in self.categories.items() for code in codes]
        return np.sort(np.array([*pairs, 2**62], dtype=np.int64))

    @cached_property
    def _bands(self) -> Array | None:
        """(2, n_nodes). Values from the first to below the second go right, whatever the cut."""
        several = {node: each for node, each in self.boundaries.items() if len(each) > 1}
        if not several:
            return None
        bands = np.zeros((2, len(self.left)))
        for node, each in several.items():
            bands[:, node] = [-np.inf, *(boundary.least for boundary in each[:-1])][-2:]
        return bands

    def held(self, values: Array) -> Array:
        """Values as the library compares them."""
        if not self.comparing.float32:
            return values.clip(-FAR, FAR) if self.comparing.inclusive else values
        with np.errstate(over="ignore"):
            return values.astype(np.float32).astype(float)

    def goes_left(self, nodes: Array, values: Array) -> Array:
        """`Split.goes_left` for many splits at once. The values are already `held`."""
        left = values < self.cuts.take(nodes)
        missing = np.isnan(values)
        if self.boundaries and self._bands is not None:
            left &= (values < self._bands[0].take(nodes)) | (values >= self._bands[1].take(nodes))
        if self.categories:
            here = np.nonzero(self.by_category.take(nodes) & ~missing)
            pairs = np.broadcast_to(nodes, left.shape)[here] * _CODES
            pairs += np.broadcast_to(values, left.shape)[here].astype(np.int64)
            is_listed = self._listed[self._listed.searchsorted(pairs)] == pairs
            left[here] = is_listed == (self.comparing.listed_go == "left")
        if self._has_zero_missing:
            missing = missing | (self.zero_missing.take(nodes) & (np.abs(values) <= NEARLY_ZERO))
        if missing.any():
            return (left & ~missing) | (missing & self.missing_left.take(nodes))
        return left

    @cached_property
    def _children(self) -> Array:
        """Node i's right child is at 2i, and its left at 2i + 1."""
        return np.array([self.right, self.left]).T.ravel()

    def _walk(self, X: Array, roots: Array) -> Iterator[tuple[slice, slice, Array]]:
        """Block by block: some of the trees, some of the rows, and the leaves where they meet."""
        if sweep.pays(self, roots, X.shape[1]):
            yield from sweep.sweep(self, X, roots)
            return
        depths = self.depths[self.tree_of[roots]]
        for first_row in range(0, X.shape[1], _BLOCK):
            rows = slice(first_row, first_row + _BLOCK)
            block = self.held(X[:, rows])
            cells = block.ravel()
            n_rows = block.shape[1]
            in_column = np.arange(n_rows)
            n_trees = _BLOCK // n_rows
            for first_tree in range(0, len(roots), n_trees):
                trees = slice(first_tree, first_tree + n_trees)
                nodes = roots[trees, None]
                for _ in range(max(depths[trees].max(), 1)):
                    values = cells.take(self.feature.take(nodes) * n_rows + in_column)
                    nodes = self._children.take(2 * nodes + self.goes_left(nodes, values))
                yield trees, rows, nodes

    def reach(self, X: Array, roots: Array) -> Array:
        """The (n_trees, n_rows) leaves that rows reach. X is (n_columns, n_rows)."""
        reached = np.empty((len(roots), X.shape[1]), dtype=np.intp)
        for trees, rows, leaves in self._walk(X, roots):
            reached[trees, rows] = leaves
        return reached

    def margins(self, X: Array, starts: Array, trees: Array) -> Array:
        """From (K, n_rows) starts. Trees are added one by one, so as to round as a library does."""
        margins = starts.copy()
        for some, rows, leaves in self._walk(X, self.roots[trees]):
            added = self.added(leaves, X[:, rows]).astype(margins.dtype, copy=False)
            for k, outputs in zip(self.outputs[trees[some]].tolist(), added, strict=True):
                margins[k, rows] += outputs
        return margins

    def added(self, leaves: Array, X: Array) -> Array:
        """What each of those leaves adds to its row."""
        added = self.value.take(leaves)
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
        cover = self.cover
        if self.value.dtype == object:
            cover = cover.astype(object) * Fraction(1)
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

    def branches(self, node: int) -> list[int]:
        """A split's children. Those of a multiway split are gathered from its chain, in order."""
        if node not in self.multiway:
            return [int(self.left[node]), int(self.right[node])]
        found = [int(self.left[node]), int(self.right[node])]
        for below in found:
            if self.continues[below]:
                found += int(self.left[below]), int(self.right[below])
        return sorted(below for below in found if not self.continues[below])

    def way_to(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        way = [node]
        while (above := int(self.parent[way[-1]])) >= 0:
            way.append(above)
        return way[::-1]

    def path(self, node: int) -> str:
        if node in self._names:
            return self._names[node]
        below_root = self.way_to(node)[1:]
        return "".join("L" if self.left[self.parent[x]] == x else "R" for x in below_root) or ROOT

    def nodes(self, tree: int) -> Iterator[tuple[str, int]]:
        """A tree's paths and nodes, parents first."""
        waiting = [(ROOT, int(self.roots[tree]))]
        for path, node in waiting:
            yield self._names.get(node, path), node
            if not self.is_leaf[node]:
                waiting += [
                    (child(path, "L"), int(self.left[node])),
                    (child(path, "R"), int(self.right[node])),
                ]

    def split(self, node: int, columns: Sequence[Column]) -> Split:
        feature = int(self.feature[node])
        threshold = float(self.threshold[node])
        missing: Direction = "left" if self.missing_left[node] else "right"
        if node in self.categories:
            codes = range(len(columns[feature].levels or ()))
            listed = set(self.categories[node])
            others_left = self.comparing.listed_go == "right"
            left = tuple(code for code in codes if (code in listed) != others_left)
            return Split(feature, "in", categories=left, missing=missing, unseen_left=others_left)
        if boundaries := self.boundaries.get(node):
            last = boundaries[-1]
            whole = Split(feature, "<", last.short, missing=missing, boundaries=boundaries)
            return whole._replace(operator="<=") if last.is_inclusive else whole
        if threshold >= limits.LARGEST and missing == "right" and not self.zero_missing[node]:
            return Split(feature, "present", missing="right")
        if self.comparing.float32 == "both":
            threshold = float(str(np.float32(threshold)))  # 0.15, not 0.15000000596
        return Split(
            feature,
            "<=" if self.inclusive[node] else "<",
            threshold,
            missing=missing,
            float32=self.comparing.float32,
            zero_is_missing=bool(self.zero_missing[node]),
        )


def codes_in(words: Array) -> tuple[int, ...]:
    """The categories that a split lists, from 32-bit words with a bit for each code.

    >>> codes_in(np.array([0b101, 0b10]))
    (0, 2, 33)
    """
    bits = np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little")
    return tuple(np.flatnonzero(bits).tolist())
