"""A finished model, from any library or from a run here. It holds nothing of any file format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from gbexplain.engine.forest import Damaged, Forest
from gbexplain.engine.formulas import Number
from gbexplain.losses.links import Link, likeliest
from gbexplain.problem import Column, limits
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.trees.last_steps import LastStep
from gbexplain.trees.preparation import Preparation

Cells = Sequence[float | str | None]  # a row, in the order of the features
CellsOf = Callable[[int], Iterable[Any]]  # a feature's distinct cells in some rows
Declared = Mapping[int, Sequence[Any]]  # by feature, the categories of a DataFrame's column
_UNNAMED = "(unnamed category "


@dataclass(frozen=True)
class Library:
    key: str
    name: str
    cover: str  # what a node's cover adds up
    unseen: Literal["other", "missing", "refused"] = "other"  # a category that it never saw
    importance: str | None = None  # the definition behind its feature_importances_
    scales_importance_to: float | None = 1
    has_penalties: bool = True  # λ and α
    takes_missing: bool = True


@dataclass(frozen=True)
class Identity:
    library: Library
    version: str = ""
    objective: str = ""
    file: str | None = None
    sha256: str | None = None


@dataclass(frozen=True)
class Training:
    """What is known of how a model was trained."""

    loss: str | None = None  # the engine's name for it, if the engine has its gradients
    known: Options = field(default_factory=dict)  # settings, by our names
    obstacle: str | None = None  # why its trees cannot be grown again from a table
    hessian_scale: float = 1
    hessians: Callable[[Array], Array] | None = None  # from predictions, where H needs no target
    start_in_first_trees: bool = False  # so that the base is taken out of their leaves
    is_newton: bool = True  # each leaf is η × −G / (H + λ), as far as is known
    remarks: tuple[str, ...] = ()  # where the library departs from our formulas


@dataclass(frozen=True)
class Statistic:
    """A number made from categories: ((hits + prior) / (rows + prior_rows) + shift) × scale."""

    name: str
    features: tuple[int, ...]
    meaning: str  # of the hits and the rows
    counts: Callable[[Cells], tuple[float, float]]
    prior: float
    prior_rows: float
    shift: float
    scale: float
    borders: tuple[tuple[int, float], ...]  # a number takes part as above a border, or not
    player: tuple[int, ...]  # the features that take part with all their categories

    def formula(self, hits: Any, rows: Any, number: Callable[[float], Any]) -> Any:
        share = (hits + number(self.prior)) / (rows + number(self.prior_rows))
        return (share + number(self.shift) if self.shift else share) * number(self.scale)

    def value(self, row: Cells) -> float:
        hits, rows = map(np.float32, self.counts(row))
        return float(self.formula(hits, rows, np.float32))


@dataclass(frozen=True)
class Model:
    """All that it takes to predict a new row."""

    identity: Identity
    features: Sequence[Column]  # for their names and levels
    base: Array  # (K,) margins, in the kind of number that the model adds up in
    forest: Forest
    link: Link = field(default_factory=Link)
    classes: tuple[str, ...] | None = None
    training: Training = field(default_factory=Training)
    eta: Number | None = None
    leaf_weights: Sequence[Number] | None = None  # by node, where they are not just output / η
    # A vote counts for its tree's scale. Answers are averaged: see `averaging.py`.
    leaves_hold: Literal["amounts", "votes", "answers"] = "amounts"
    answers: Array | None = None  # by node, before each is divided by the number of trees
    used: int | None = None  # how many iterations count, if not all
    best_iteration: int | None = None
    has_names: bool = True  # for its features
    has_class_names: bool = True
    coded: frozenset[int] = frozenset()  # features whose categories are given as their codes
    unnamed: frozenset[int] = frozenset()  # features whose categories' names the file may lack
    doubt: str | None = None  # why no row can be read until categories are named
    # Where a file lists categories but not whose they are: the model as some rows show it to be.
    settle: "Callable[[Model, CellsOf, Declared | None], Model] | None" = None
    missing_value: float | None = None  # a number that stands for a gap
    offset: str | None = None  # the column that takes the place of the base
    statistics: Sequence[Statistic] = ()
    hashes: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # of a feature's levels
    hash_of: Callable[[str], int] | None = None
    has_seen: Callable[[int, str], bool | None] | None = None  # a hashed feature's text, if known
    ask: Callable[[Any], None] | None = None  # holds `Rows` to the fitted object's own prediction
    transform: Preparation | None = None
    last_steps: Sequence[LastStep] = ()  # after the link
    n_folds: int = 1  # models that a last step averages. Each has raw scores of its own
    cutoff: float = 0.5  # with two classes, the probability above which the second is predicted
    takes_cutoff: bool = False  # whether a probability equal to the cutoff counts as above it
    notes: tuple[str, ...] = ()  # what was taken from a table, and bears on every answer

    @property
    def n_iterations(self) -> int:
        return self.used or int(self.forest.iterations.max())

    @cached_property
    def trees(self) -> Array:
        """Those that count."""
        return np.flatnonzero(self.forest.iterations <= self.n_iterations)

    @cached_property
    def splits(self) -> Array:
        return self._counted(self.forest.splits)

    @cached_property
    def own_splits(self) -> Array:
        """Each split once, though its tree may be copied for every output."""
        forest = self.forest
        is_repeat = forest.is_copy[forest.tree_of[self.splits]] | forest.continues[self.splits]
        return self.splits[~is_repeat]

    @cached_property
    def scales(self) -> list[float]:
        """How much the trees of each iteration count beside the others."""
        by_iteration = dict(zip(self.forest.iterations.tolist(), self.forest.scales, strict=True))
        return list(by_iteration.values())

    def link_after(self, iterations: int) -> Link:
        """Where the link takes a mean of the trees, it is the mean of those so far."""
        if self.link.divisor == 1:
            return self.link
        return replace(self.link, divisor=sum(self.scales[:iterations]) or 1)

    @property
    def is_mean(self) -> bool:
        """Whether it takes the mean of its trees' answers, with no base, η or link."""
        return self.answers is not None

    @property
    def held_by_leaves(self) -> Array:
        """By node: its answer, or else what it adds."""
        return self.forest.value if self.answers is None else self.answers

    def first(self, iterations: int) -> "Model":
        """The model that its first iterations make by themselves."""
        forest = self.forest
        if self.answers is not None:
            forest = forest_with(forest, self.answers / iterations)
        return replace(self, forest=forest, used=iterations, link=self.link_after(iterations))

    @cached_property
    def leaves(self) -> Array:
        return self._counted(self.forest.leaves)

    def _counted(self, nodes: Array) -> Array:
        return nodes[self.forest.iterations[self.forest.tree_of[nodes]] <= self.n_iterations]

    @cached_property
    def columns(self) -> list[Column]:
        """What the trees split on."""
        return [*self.features, *(Column(each.name, np.zeros(0)) for each in self.statistics)]

    @cached_property
    def players(self) -> list[tuple[int, ...]]:
        """What shares a prediction: each feature, and each set that a statistic combines."""
        singly = [(i,) for i in range(len(self.features))]
        return list(dict.fromkeys([*singly, *(each.player for each in self.statistics)]))

    @cached_property
    def player_names(self) -> list[str]:
        return [" with ".join(self.features[i].name for i in each) for each in self.players]

    @cached_property
    def player_at(self) -> Array:
        """For each node, the player that its split is on."""
        of_statistics = [self.players.index(each.player) for each in self.statistics]
        return np.array([*range(len(self.features)), *of_statistics])[
            self.forest.feature.clip(0, len(self.columns) - 1)
        ]

    @property
    def inputs(self) -> list[Column]:
        """What a row gives."""
        is_extra = self.offset and all(feature.name != self.offset for feature in self.features)
        offset = [Column(self.offset or "", np.zeros(0))] if is_extra else []
        besides = self.transform.besides.values() if self.transform else ()
        return [*self.features, *besides, *offset]

    @property
    def output_names(self) -> Sequence[str | None]:
        if len(self.base) == 1:
            return [None]
        if self.n_folds > 1:
            ends = [f", {name}" for name in self.classes or ()]
            ends = ends if len(self.base) > self.n_folds else [""]
            return [f"model {fold + 1}{end}" for fold in range(self.n_folds) for end in ends]
        return self.classes or [f"output {k + 1}" for k in range(len(self.base))]

    @cached_property
    def mean_of_trees(self) -> Array:
        """For each output, what all the trees add on average, by cover."""
        means = self.forest.mean[self.forest.roots[self.trees]]
        outputs = self.forest.outputs[self.trees]
        return np.array([means[outputs == k].sum() for k in range(len(self.base))])

    @property
    def seen_tests(self) -> dict[str, Callable[[str], bool | None]]:
        """`has_seen`, by the name of each feature whose categories are known by their hashes."""
        seen = self.has_seen
        return {self.features[i].name: partial(seen, i) for i in self.hashes} if seen else {}

    def with_importance(self, definition: str) -> "Model":
        library = replace(self.identity.library, importance=definition)
        return replace(self, identity=replace(self.identity, library=library))

    def with_names(self, names: Sequence[str]) -> "Model":
        pairs = zip(self.features, names, strict=True)
        return replace(self, features=[replace(feature, name=name) for feature, name in pairs])

    def with_levels(self, levels: Mapping[int, Sequence[str]]) -> "Model":
        features = [
            replace(column, levels=tuple(levels[i])) if i in levels else column
            for i, column in enumerate(self.features)
        ]
        named = frozenset(levels)
        return replace(
            self, features=features, coded=self.coded - named, unnamed=self.unnamed - named
        )

    def starting_from(self, base: Array, eta: float) -> "Model":
        """The same predictions from another base, with the difference in the first trees."""
        forest = self.forest
        is_first = forest.iterations[forest.tree_of] == 1
        shift = (self.base - base)[forest.outputs[forest.tree_of]] * is_first
        values = forest.value + np.where(forest.is_leaf, shift, shift / eta)
        return replace(self, base=base, forest=forest_with(forest, values))

    def reach(self, X: Array) -> Array:
        return self.forest.reach(X, self.forest.roots[self.trees])

    def running_totals(self, starts: Array, added: Array) -> Iterator[tuple[Array, Array]]:
        """For each output: its trees, and the margins at the start and after each of them."""
        for k, start in enumerate(starts):
            trees = np.flatnonzero(self.forest.outputs[self.trees] == k)
            yield trees, np.cumsum(np.vstack([start, added[trees].astype(start.dtype)]), axis=0)

    def margins(self, X: Array, starts: Array) -> Array:
        if self.answers is None:
            return self.forest.margins(X, starts, self.trees)
        # Dividing last keeps an even vote at exactly one half.
        return self._unscaled.margins(X, starts, self.trees) / self.n_iterations

    @cached_property
    def _unscaled(self) -> Forest:
        return self.forest if self.answers is None else forest_with(self.forest, self.answers)

    def by_iteration(self, X: Array, starts: Array) -> Iterator[Array]:
        """The (K, n_rows) margins at the start, and after each iteration."""
        margins = starts
        yield margins
        for iteration in range(1, self.n_iterations + 1):
            trees = np.flatnonzero(self.forest.iterations == iteration)
            margins = self._unscaled.margins(X, margins, trees)
            yield margins if self.answers is None else margins / iteration

    def predict(self, margins: Array) -> Array:
        """Through the link, and then any last steps."""
        predictions = self.link.predict(margins)
        for step in self.last_steps:
            predictions = step.apply(margins, predictions)
        return predictions

    def class_of(self, predictions: Array) -> Array:
        """Each row's position among the classes."""
        if len(predictions) > 1:
            return likeliest(predictions)
        is_above = np.greater_equal if self.takes_cutoff else np.greater
        return np.asarray(is_above(predictions[0], self.cutoff), dtype=int)

    def predicted_classes(self, predictions: Array) -> list[str] | None:
        return [self.classes[k] for k in self.class_of(predictions)] if self.classes else None

    def checked(self, where: str) -> "Model":
        """Raises `Damaged` if the parts do not fit together."""
        forest = self.forest
        n_outputs = len(self.base)
        limits.check_count(self.n_iterations, limits.ITERATIONS, "iterations", where)
        limits.check_count(len(self.features), limits.MODEL_FEATURES, "features", where)
        limits.check_count(n_outputs, limits.CLASSES, "outputs", where)
        nodes = np.r_[forest.splits, forest.leaves]
        figures = [
            x[nodes] for x in (forest.value, forest.H, forest.count, forest.gain) if x is not None
        ]
        split_on = forest.feature[forest.splits]
        in_lines = [i for line in forest.linear.values() for i in line.features]
        faults = {
            "a number is out of range": not all(
                (np.abs(x) < limits.LARGEST).all() for x in (self.base, *figures)
            )
            or np.isnan(forest.threshold[forest.splits][~forest.by_category[forest.splits]]).any()
            or (forest.has_covers and (forest.cover[nodes] < 0).any()),
            "a tree uses a feature that it lacks": not self.features
            or not np.isin(np.r_[split_on, in_lines], range(len(self.columns))).all(),
            "its trees do not match its outputs": set(forest.outputs.tolist())
            != set(range(n_outputs))
            or len(self.classes or range(max(n_outputs, 2))) != max(n_outputs, 2),
            "a split lists categories of a number": any(
                self.columns[i].levels is None
                for i in set(split_on[forest.by_category[forest.splits]].tolist())
                if 0 <= i < len(self.columns)
            ),
        }
        if fault := next((words for words, is_so in faults.items() if is_so), None):
            raise Damaged(fault)
        return self


def forest_with(forest: Forest, values: Array) -> Forest:
    """The same trees, with other values at their nodes."""
    changed = copy(forest)
    changed.value = values
    vars(changed).pop("mean", None)  # which was worked out from the old values
    return changed


def features_named(
    names: Sequence[str], count: int, levels: Mapping[int, Sequence[str]]
) -> list[Column]:
    """A model's features. Without names, they are f0, f1 and so on."""
    limits.check_count(count, limits.MODEL_FEATURES, "features", "The model")
    if len(names) not in (0, count):
        raise Damaged("it names too few or too many features")
    return [
        Column(str(name), np.zeros(0), tuple(levels[i]) if i in levels else None)
        for i, name in enumerate(names or [f"f{i}" for i in range(count)])
    ]


def codes_used(forest: Forest, feature: int) -> list[str]:
    """As levels: every code up to the highest that a split lists."""
    listed = (codes for node, codes in forest.categories.items() if forest.feature[node] == feature)
    count = max((max(codes, default=0) for codes in listed), default=0) + 1
    limits.check_count(count, limits.MODEL_CATEGORIES, "categories", "The model")
    return list(map(str, range(count)))


def unnamed_level(number: int) -> str:
    """What a page calls a category that the file knows only by its hash."""
    return f"{_UNNAMED}{number})"


def is_unnamed(level: str) -> bool:
    return level.startswith(_UNNAMED)


def numbered_classes(n_outputs: int) -> tuple[str, ...]:
    return tuple(map(str, range(max(n_outputs, 2))))
