"""A whole run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, overload

from gbexplain.engine.algorithm import Algorithm, State
from gbexplain.engine.boosting import boost, overridden
from gbexplain.engine.conventions import Conventions, Fractions
from gbexplain.engine.forced_splits import ForcedSplits
from gbexplain.engine.forest import Comparing, Forest, from_engine, kept_paths
from gbexplain.engine.formulas import Number
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownNode, GrownTree, TreePlace, add_trees
from gbexplain.losses import link_of, links
from gbexplain.problem import Dataset, InputError, Problem, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import require
from gbexplain.trace.nodes import Tree
from gbexplain.trees.model import Identity, Library, Model
from gbexplain.trees.voting import Voter, voting_model

Progress = Callable[[int, int], None]  # told how much is done, and of how much


class Score(NamedTuple):
    """The loss after an iteration. Under squared loss, `total` is the SSE and `mean` the MSE."""

    total: Number
    mean: Number
    held_out_mean: Number | None


@dataclass(frozen=True)
class Importance:
    feature: str
    splits: int
    gain: Number
    share: float


@dataclass(frozen=True)
class Iteration:
    iteration: int
    trees: list[Tree]
    score: Score


class Trace:
    """Trees are grown as they are first asked for, so that output can start at once."""

    unknown: frozenset[str] = frozenset()  # a saved model's settings, for which defaults stand in

    def __init__(
        self,
        problem: Problem,
        conventions: Conventions | None = None,
        overrides: Overrides | None = None,
    ):
        self.problem, self.data, self.settings = problem, problem.data, problem.settings
        self.forced = ForcedSplits(problem.data, problem.settings)
        conventions = conventions or (Fractions() if problem.settings.fractions else Conventions())
        self.overrides = overrides or self.forced
        self.setup = Setup(problem.data, problem.settings, conventions, self.overrides.base)
        self._rounds = boost(self.setup, self.overrides)
        self._trees: list[list[GrownTree]] = []
        self.algorithm: Algorithm = problem.settings.method.kernel
        self._last = self.algorithm.start(self.setup)
        self._cursor = 1, self._last  # an iteration, and the state that the one before it left
        self._held = self.setup.starts(problem.held_out) if problem.held_out else self._last.margins
        self._scores = [self._score(self._last.margins, self._last.margins)]
        self.ending: Any = None  # why it stopped early, if it did

    def until_it_stops(self, progress: Progress | None = None) -> "Trace":
        """A method that may stop early is run at once, to know how many iterations there are."""
        wanted = self.settings.iterations
        while self.algorithm.may_stop_early and not self.ending and len(self._trees) < wanted:
            weights = self._last.weights
            trees = self.grown(len(self._trees) + 1)
            self.ending = self.algorithm.ending(self.setup, weights, trees)
            if progress:
                progress(len(self._trees), wanted)
        if self.ending:
            self.settings = replace(self.settings, iterations=len(self._trees))
            self.problem = replace(self.problem, settings=self.settings)
        return self

    @property
    def iterations(self) -> Sequence[Iteration]:
        return _Iterations(self)

    @property
    def base(self) -> list[Number]:
        return self.setup.base

    @property
    def prunes_afterwards(self) -> bool:
        return self.setup.conventions.gamma_prunes

    @property
    def tree_classes(self) -> tuple[str, ...]:
        """The class of each of an iteration's trees, if there is a tree for each."""
        return (self.data.classes or ()) if self.setup.loss.has_tree_per_class() else ()

    @property
    def margin_classes(self) -> tuple[str, ...]:
        """The class of each of a row's margins, if it has one for each."""
        return self.data.classes if self.data.classes and len(self.base) > 1 else ()

    def grow(self, iterations: int | None = None, progress: Progress | None = None) -> "Trace":
        wanted = self.settings.iterations if iterations is None else iterations
        while len(self._trees) < wanted:
            trees, before, self._last = next(self._rounds)
            self._trees.append(trees)
            self.forced.check_made(len(self._trees), trees)
            if self.problem.held_out:
                self._held = self._add(self._held, trees, self.problem.held_out)
            self._scores.append(self._score(before.margins, self._last.margins))
            if progress:
                progress(len(self._trees), wanted)
        return self

    def grown(self, iteration: int) -> list[GrownTree]:
        return self.grow(iteration)._trees[iteration - 1]

    def _add(self, margins: Array, trees: list[GrownTree], data: Dataset) -> Array:
        return add_trees(margins, trees, [column.values for column in data.features])

    def _score(self, before: Array, after: Array) -> Score:
        setup, held = self.setup, self.problem.held_out
        loss = setup.loss.for_iteration(setup.y, before, setup.weights)

        total = (setup.row_losses(loss, after) * setup.weights).sum()
        held_mean = None
        if held:
            weights = setup.row_weights(held)
            held_total = (setup.row_losses(loss, self._held, setup.targets(held)) * weights).sum()
            held_mean = held_total / weights.sum()
        return Score(total, total / setup.weights.sum(), held_mean)

    def stored(self, place: TreePlace) -> GrownTree:
        """A saved model's own figures for a tree."""
        return {}

    def stored_settings(self) -> dict[str, Any]:
        return self.settings.stored()

    def iteration(self, number: int) -> Iteration:
        if not 1 <= number <= self.settings.iterations:
            raise InputError(
                f"There is no iteration {number}: this run has {self.settings.iterations}. "
                + ("It stopped there." if self.ending else "--iterations sets how many.")
            )
        setup, algorithm = self.setup, self.algorithm
        at, after = self._cursor if self._cursor[0] <= number else (1, algorithm.start(setup))
        for step in range(at, number + 1):
            before, trees = overridden(after, self.overrides, step), self.grown(step)
            if step == len(self._trees):
                after = self._last
            else:
                margins = self._add(before.margins, trees, self.data)
                after = State(margins, algorithm.reweigh(setup, before.weights, trees))
        self._cursor = number + 1, after
        names = self.tree_classes or (None,)
        return Iteration(
            number,
            [
                Tree(inputs, grown, self.stored(inputs.place), before.margins, after.margins, name)
                for inputs, grown, name in zip(
                    algorithm.inputs(setup, self.overrides, number, before),
                    trees,
                    names,
                    strict=True,
                )
            ],
            self._scores[number],
        )

    def class_index(self, class_name: str | None) -> int:
        if class_name is None:
            return 0
        if not self.tree_classes:
            raise InputError("--class needs softmax loss, which has a tree for each class.")
        return require(str(class_name), self.tree_classes, "class", "--class")

    def tree(self, iteration: int = 1, class_name: str | None = None) -> Tree:
        return self.iteration(iteration).trees[self.class_index(class_name)]

    def predict(self, features: Sequence[Array], iterations: int) -> Array:
        """(K, n_rows) predictions for any rows, from the first trees."""
        margins = self.setup.base_margins(len(features[0]))
        for trees in self.grow(iterations)._trees[:iterations]:
            margins = add_trees(margins, trees, features)
        return self.setup.loss.predict(margins)

    def score(self, iteration: int) -> Score:
        return self.grow(iteration)._scores[iteration]

    @property
    def scores(self) -> list[Score]:
        """From the base, which is iteration 0, to the last iteration."""
        return self.grow()._scores

    @property
    def best_iteration(self) -> int | None:
        """Where the held-out loss is lowest."""
        held = [score.held_out_mean for score in self.scores]
        return held.index(min(held, key=lambda loss: loss or 0)) if self.problem.held_out else None

    @property
    def predictions(self) -> Array:
        """On the target's scale: (n_rows,), or (n_rows, n_classes) under softmax."""
        margins = self.grow()._last.margins
        predict = self.model.link.predict if self.settings.stump else self.setup.predictions
        return predict(margins).T if self.margin_classes else predict(margins)[0]

    @cached_property
    def model(self) -> Model:
        setup, data, conventions = self.setup, self.data, self.setup.conventions
        placed = [
            (tree, m, k)
            for m, trees in enumerate(self.grow()._trees, start=1)
            for k, tree in enumerate(trees)
        ]
        if self.settings.stump:
            trees = [from_engine(*each) for each in placed]
            votes = [[tree[path].weight for path in kept_paths(tree)] for tree, _, _ in placed]
            alphas = [abs(next(x.output for x in tree.values() if x.stop)) for tree, _, _ in placed]
            library = Library("gbexplain", "gbexplain", "row weights", importance="votes")
            return voting_model(
                Identity(library, objective=self.settings.loss),
                data.features,
                data.classes or (),
                list(map(Voter, trees, votes, alphas)),
                Comparing(float32=conventions.float32),
                gives_probabilities=bool(self.settings.like),
            )
        is_second_order = self.settings.has("lambda")
        return Model(
            Identity(
                Library(
                    "gbexplain",
                    "gbexplain",
                    "hessians" if is_second_order else "row weights",
                    importance="gain" if is_second_order else "tree_gain",
                ),
                objective=self.settings.loss,
            ),
            data.features,
            setup.base_margins(1)[:, 0],
            Forest([from_engine(*each) for each in placed], Comparing(float32=conventions.float32)),
            links.Link(link_of(self.settings.loss), kernel=setup.loss.predict),
            data.classes,
            eta=self.settings.eta,
            leaf_weights=[tree[path].weight for tree, _, _ in placed for path in kept_paths(tree)],
            offset=data.offset.name if data.offset else None,
        )

    def splits(self, iterations: int) -> Iterator[GrownNode]:
        """The nodes whose splits were kept, in the first trees."""
        trees = (
            self.stored(TreePlace(m, k)) or tree
            for m in range(1, iterations + 1)
            for k, tree in enumerate(self.grown(m))
        )
        return (node for tree in trees for node in tree.values() if node.split and not node.stop)

    def importance(self) -> list[Importance]:
        """The gain of each feature's splits, summed over all trees. Highest first."""
        gains: dict[str, list[Number]] = {name: [] for name in self.data.feature_names}
        for node in self.splits(self.settings.iterations):
            assert node.split is not None
            gains[self.data.features[node.split.feature].name].append(node.gain)
        total = sum(max(sum(each), 0) for each in gains.values()) or 1
        found = [
            Importance(name, len(each), sum(each), float(max(sum(each), 0) / total))
            for name, each in gains.items()
        ]
        return sorted(found, key=lambda entry: -entry.gain)


class _Iterations(Sequence[Iteration]):
    def __init__(self, trace: Trace):
        self.trace = trace

    def __len__(self) -> int:
        return self.trace.settings.iterations

    @overload
    def __getitem__(self, index: int) -> Iteration: ...
    @overload
    def __getitem__(self, index: slice) -> list[Iteration]: ...
    def __getitem__(self, index: int | slice) -> Iteration | list[Iteration]:
        numbers = range(1, len(self) + 1)[index]
        if isinstance(numbers, int):
            return self.trace.iteration(numbers)
        return [self.trace.iteration(number) for number in numbers]


def shown_iterations(trace: Trace, view: View) -> list[int]:
    everything = range(1, trace.settings.iterations + 1)
    if view.show and view.show[0] not in everything:
        trace.iteration(view.show[0])  # raises, saying how many there are
    return [number for number in view.show or everything if number in everything]
