"""What one tree is fitted to, as the grower sees it. Next: `criteria/gradients.py`.

The grower and the search know nothing of gradients or classes. They ask these questions, and each
criterion in `criteria/` answers them in its own way.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import Line, line_for, number_lines, text_lines
from gbexplain.engine.sampling import Draw
from gbexplain.engine.setup import Setup
from gbexplain.engine.sorting import SortedFeature
from gbexplain.engine.tree import GrownTree, Inherited, TreePlace
from gbexplain.losses.loss import Loss
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array, distinct
from gbexplain.problem.splits import GAPS, branch_name

Blocked = Literal[
    "min_leaf",
    "min_child_weight",
    "zero_hessian",
    "monotone",
    "min_data_per_group",
    "dropped",  # by LightGBM, since the feature gained nothing further up
    "not_drawn",  # this and the next are never listed, and can only be typed
    "inside_bin",
]
Rules = dict[Blocked, Any]  # whether each blocks the cuts of a line: all, none, or one by one

PURE = 2.0**-52  # an impurity that counts as none


class Sums(NamedTuple):
    """A node, while its tree is being grown."""

    rows: Array
    inherited: Inherited
    cover: Number
    G: Number = None  # where the tree is fitted to gradients


class Leaf(NamedTuple):
    weight: Number
    output: Number  # what it adds to a row's margin
    adds_to: int  # which of the margins
    shares: tuple[Number, ...] | None = None  # of each class, where a leaf predicts those


class Level:
    """Nodes that are searched together. Their rows stand in one array, node after node."""

    def __init__(self, paths: list[str], groups: list[Array], inherited: list[Inherited]):
        self.paths = paths
        self.groups = groups
        self.inherited = inherited
        self.rows = np.concatenate(groups)
        # Node i has rows[bounds[i] : bounds[i + 1]].
        self.bounds = np.array([0, *accumulate(map(len, groups))])
        self.starts = self.bounds[:-1]
        self.sizes = self.bounds[1:] - self.starts

    def totals(self, values: Array) -> Array:
        """Each node's sum, of values that are in the order of `rows`."""
        if all(map(len, self.groups)):
            return np.add.reduceat(values, self.starts)
        # A saved model may have a node that no row reaches, which `reduceat` gets wrong.
        return np.array([values[start:end].sum() for start, end in pairwise(self.bounds)])


class SideColumns(NamedTuple):
    """One side of each cut of a line, under the names of a trace's `Side`."""

    n: Array
    G: Array
    H: Array
    similarity: Array
    sse: Array
    weight: Array
    W: Array
    mean: Array
    impurity: Array | None = None  # per row, where the tree is fitted to the target itself
    counts: Array | None = None  # (n_cuts, n_classes)


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeInputs(ABC):
    """Every array has shape (n_rows,)."""

    setup: Setup
    place: TreePlace
    loss: Loss
    predictions: Array  # before this tree
    inherited: Inherited = field(default_factory=Inherited)  # by one node
    draw: Draw = field(default_factory=Draw)
    node_draw: Callable[[str, Array], tuple[int, ...]] | None = None  # from its path and its rows

    def within(self, inherited: Inherited) -> Self:
        return self if inherited == self.inherited else replace(self, inherited=inherited)

    @property
    def rows(self) -> Array:
        """Those that the tree is grown from."""
        return np.arange(self.setup.data.n_rows) if self.draw.rows is None else self.draw.rows

    @property
    def features(self) -> list[SortedFeature]:
        """Those that it may split on."""
        drawn = self.inherited.drawn or self.draw.features
        if drawn is None:
            return self.setup.features
        return [self.setup.features[index] for index in sorted(drawn)]

    @cached_property
    def errors(self) -> Array:
        return self.setup.y[self.place.tree] - self.predictions

    @property
    @abstractmethod
    def cover(self) -> Array:
        """How much each row counts for when splits are scored."""

    def level(
        self, paths: list[str], groups: list[Array], inherited: list[Inherited]
    ) -> tuple[Level, list[Sums]]:
        """Some new nodes, ready for the search, and the sums of each."""
        level = Level(paths, groups, inherited)
        covers = level.totals(self.cover.take(level.rows)).tolist()
        return level, list(map(Sums, groups, inherited, covers))

    # The search asks these.

    def lines(self, feature: SortedFeature, rows: Array) -> Iterator[Line]:
        """A node's candidates on one feature. Its rows are in the feature's order."""
        if feature.is_text and self.setup.settings.splits_by_value:
            line = self.line_for(rows, Split(feature.index, "each"))
            return iter([line] if line.cuts[0] < len(rows) else [])
        if feature.is_text:
            return text_lines(feature, rows)
        conventions = self.setup.conventions
        first = conventions.missing_first(feature, feature.values[rows[0]])
        return number_lines(feature, rows, conventions.same_value, first)

    def line_for(self, rows: Array, split: Split) -> Line:
        """One split of a node, as a line with one cut."""
        split = self._by_value(rows, split.feature) if split.is_multiway else split
        return line_for(self.setup.features[split.feature], rows, split)

    def _by_value(self, rows: Array, feature: int) -> Split:
        """A branch for each value that these rows hold, and one for their gaps."""
        values = self.setup.features[feature].values.take(rows)
        levels = self.setup.data.features[feature].levels or ()
        codes = tuple(map(int, distinct(values)))
        labels = [branch_name(levels[code]) for code in codes]
        labels += [GAPS] if np.isnan(values).any() else []
        split = Split(feature, "each", categories=codes, missing=None, labels=tuple(labels))
        sizes = np.array([self.cover[each].sum() for each in self.setup.divide(rows, split)])
        is_largest = sizes >= sizes.max() * (1 - self.setup.conventions.tie)
        return split._replace(largest=int(is_largest.argmax()))

    @property
    def offers_no_split(self) -> bool:
        """Whether leaving the node whole is a candidate, listed after the splits."""
        return False

    def counts(self, line: Line) -> tuple[Array, Array]:
        """The rows on each side of each cut, as the least size of a leaf is held against them."""
        if sizes := list(map(len, line.branches)):
            return np.array([min(sizes)]), np.array([max(sizes)])
        return line.cuts, len(line.rows) - line.cuts

    @abstractmethod
    def score(self, rows: Array, lines: list[Line]) -> Iterator[tuple[Array, Rules]]:
        """For each of a node's lines: the gain of every cut, and this criterion's own rules."""

    @abstractmethod
    def tolerance(self, rows: Array, best_gain: Number) -> Number:
        """How far apart rounding alone can put two gains of a node."""

    @abstractmethod
    def is_mixed(self, rows: Array) -> bool:
        """Whether these rows differ in what the tree is fitted to."""

    def splits_without_gain(self, rows: Array) -> bool:
        """Whether a node makes its best split even if that gains nothing."""
        return self.setup.conventions.splits_without_gain and self.is_mixed(rows)

    # The grower asks these.

    @abstractmethod
    def gain_of(self, rows: Array, split: Split) -> Number:
        """The gain of a split that the search did not choose. It may leave a side empty."""

    def is_pure(self, rows: Array) -> bool:
        """Whether a node is finished, so that it need not be searched."""
        return False

    def worth(self, rows: Array, split: Split, score: Number, tolerance: Number) -> Number:
        """What a split that the search chose takes off the whole tree's loss or impurity."""
        return score

    def passed_down(self, node: Sums, split: Split) -> tuple[Inherited, ...]:
        """What each child of a split inherits."""
        return (node.inherited,) * len(split.branches)

    @abstractmethod
    def leaves(self, sums: dict[str, Sums]) -> dict[str, Leaf]:
        """A `Leaf` for each node that stopped."""

    # The trace asks these, for what it shows beside a tree.

    @abstractmethod
    def sides(self, line: Line, is_split: bool, is_brief: bool) -> list[SideColumns]:
        """The left and the right side of every cut.

        Unless it `is_split`, the left side is a node, which is scored by itself. A line that
        `is_brief` is worth slow work for each of its cuts.
        """

    def figures(self, line: Line, scores: Array) -> dict[str, Array]:
        """The fields of a trace's `Candidate` that follow from the scores of a line's cuts."""
        return {"gain": scores}

    @abstractmethod
    def row_columns(self) -> tuple[Array, Array, Array]:
        """What a trace gives as `residuals`, `gradients` and `hessians`."""

    @property
    def why_no_sum(self) -> str | None:
        """Why a leaf's output is no sum with a term for each of its rows, if it is none."""
        return "a leaf is its rows' vote for a class, and no sum with a term for each"

    def leaf_rate(self, H: Number, is_lone: bool) -> Number:
        """Where it is one: what a leaf adds for each unit of −G, short of α and any limit."""
        raise NotImplementedError

    @abstractmethod
    def output_for(self, weight: Number, tree: GrownTree) -> Number:
        """What a node of this weight would add, as a leaf of the tree."""
