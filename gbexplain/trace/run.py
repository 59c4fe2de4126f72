"""A whole run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np

from gbexplain.engine.algorithm import Algorithm, State
from gbexplain.engine.boosting import boost, overridden
from gbexplain.engine.conventions import Conventions, Fractions
from gbexplain.engine.forced_splits import ForcedSplits
from gbexplain.engine.forest import Comparing, Forest
from gbexplain.engine.formulas import Number
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import (
    GrownNode,
    GrownTree,
    TreePlace,
    finished,
    kept_paths,
    rows_by_leaf,
    with_outputs,
)
from gbexplain.losses import link_of, links
from gbexplain.losses.loss import Loss
from gbexplain.problem import InputError, Problem, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import require
from gbexplain.trace.nodes import StoredTree, Tree
from gbexplain.trees import held_out
from gbexplain.trees.importance import Importance, ranked_by_gain
from gbexplain.trees.model import Identity, Library, Model

Progress = Callable[[int, int], None]  # told how much is done, and of how much
_KEPT_MARGINS = 100_000  # a run with no more than this in all keeps every iteration's


class Score(NamedTuple):
    """The loss after an iteration. Under squared loss, `total` is the SSE and `mean` the MSE."""

    total: Number
    mean: Number
    held_out_mean: Number | None


@dataclass(frozen=True)
class Iteration:
    iteration: int
    trees: list[Tree]


class Trace:
    """Trees are grown as they are first asked for, so that output can start at once."""

    unknown: frozenset[str] = frozenset()  # a saved model's settings, for which defaults stand in

    def __init__(
        self,
        problem: Problem,
        conventions: Conventions | None = None,
        overrides: Overrides | None = None,
    ):
        self.problem = problem
        self.data = problem.data
        self.settings = problem.settings
        self.forced = ForcedSplits(problem.data, problem.settings)
        conventions = conventions or (Fractions() if problem.settings.fractions else Conventions())
        self.overrides = overrides or self.forced
        self.setup = Setup(problem.data, problem.settings, conventions, self.overrides.base)
        self._rounds = boost(self.setup, self.overrides)
        self._trees: list[list[GrownTree]] = []
        self.algorithm: Algorithm = problem.settings.method.kernel
        self._last = self.algorithm.start(self.setup)
        self._states = {0: self._last}  # what some of the iterations left
        self._held = self.setup.starts(problem.held_out) if problem.held_out else self._last.margins
        self._totals = [self._total(self._last.margins, self._last.margins)]
        self._scores: list[Score] = []
        self.ending: Any = None  # why it stopped early, if it did

    def until_it_stops(self, progress: Progress | None = None) -> "Trace":
        """A method that may stop early is run at once, to know how many iterations there are."""
        wanted = self.settings.iterations
        while self.algorithm.may_stop_early and not self.ending and len(self._trees) < wanted:
            self.ending = self.grow(len(self._trees) + 1)._last.ending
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
            if self._last.margins.size * self.settings.iterations <= _KEPT_MARGINS:
                self._states[len(self._trees)] = self._last
            self._totals.append(self._total(before.margins, self._last.margins))
            if progress:
                progress(len(self._trees), wanted)
        return self

    def grown(self, iteration: int) -> list[GrownTree]:
        return self.grow(iteration)._trees[iteration - 1]

    @cached_property
    def _held_X(self) -> Array:
        assert self.problem.held_out
        return np.array([column.values for column in self.problem.held_out.features])

    def _total(self, before: Array, after: Array) -> tuple[Loss, Number]:
        """The latest iteration's loss, and its sum over the training rows."""
        setup = self.setup
        loss = setup.loss.for_iteration(setup.y, before, setup.weights)
        return loss, (setup.row_losses(loss, self._margins(after)) * setup.weights).sum()

    def _next_held_out_mean(self, loss: Loss, iteration: int) -> Number | None:
        held = self.problem.held_out
        if not held:
            return None
        trees = self.grown(iteration) if iteration else []
        reached = [rows_by_leaf(tree, self._held_X) for tree in trees]
        self._held = with_outputs(self._held, trees, reached)
        margins = self._margins(self._held, iteration)
        setup = self.setup
        return held_out.mean_loss(loss, setup.targets(held), margins, setup.row_weights(held))

    def _margins(self, sums: Array, iteration: int | None = None) -> Array:
        """After that iteration, or else after the latest."""
        count = len(self._trees) if iteration is None else iteration
        return self.algorithm.margins(self.setup, sums, count)

    def _state_after(self, iteration: int) -> State:
        """A large run keeps only the one last asked for, and works on from there."""
        if iteration == len(self._trees):
            return self._last
        if iteration not in self._states:
            nearest = max(number for number in self._states if number < iteration)
            state = self._states[nearest]
            for number in range(nearest + 1, iteration + 1):
                trees = self.grown(number)
                reached = [rows_by_leaf(tree, self.setup.X) for tree in trees]
                before = overridden(state, self.overrides, number)
                state = self.algorithm.advance(self.setup, before, trees, reached)
            self._states = {0: self._states[0], iteration: state}
        return self._states[iteration]

    def stored(self, place: TreePlace) -> StoredTree | None:
        """A saved model's own figures for a tree."""
        return None

    def stored_settings(self) -> dict[str, Any]:
        return self.settings.stored()

    def iteration(self, number: int) -> Iteration:
        if not 1 <= number <= self.settings.iterations:
            raise InputError(
                f"There is no iteration {number}: this run has {self.settings.iterations}. "
                + ("It stopped there." if self.ending else "--iterations sets how many.")
            )
        before = overridden(self.grow(number - 1)._state_after(number - 1), self.overrides, number)
        grown = self.grown(number)
        after = self._state_after(number)
        trees = [
            Tree(
                inputs=inputs,
                grown=grown[k],
                reached=after.reached[k],
                stored=self.stored(inputs.place),
                before=self._margins(before.margins, number - 1),
                after=self._margins(after.margins, number),
                class_name=self.tree_classes[k] if self.tree_classes else None,
            )
            for k, inputs in enumerate(
                self.algorithm.inputs(self.setup, self.overrides, number, before)
            )
        ]
        return Iteration(number, trees)

    def class_index(self, class_name: str | None) -> int:
        if class_name is None:
            return 0
        if not self.tree_classes:
            raise InputError("--class needs softmax loss, which has a tree for each class.")
        return require(str(class_name), self.tree_classes, "class", "--class")

    def tree(self, iteration: int = 1, class_name: str | None = None) -> Tree:
        return self.iteration(iteration).trees[self.class_index(class_name)]

    def score(self, iteration: int) -> Score:
        """Held-out rows go down the trees only now, since a rerun for marking seldom asks."""
        for number in range(len(self.grow(iteration)._scores), iteration + 1):
            loss, total = self._totals[number]
            mean = total / self.setup.weights.sum()
            self._scores.append(Score(total, mean, self._next_held_out_mean(loss, number)))
        return self._scores[iteration]

    @property
    def scores(self) -> list[Score]:
        """From the base, which is iteration 0, to the last iteration."""
        self.score(self.settings.iterations)
        return self._scores

    @property
    def best_iteration(self) -> int | None:
        """Where the held-out loss is lowest. Losses under different δ cannot be compared."""
        is_series = self.algorithm.corrects_earlier_trees
        if not self.problem.held_out or self.setup.loss.clips_errors or not is_series:
            return None
        return held_out.best_of([score.held_out_mean for score in self.scores])

    @property
    def predictions(self) -> Array:
        """On the target's scale: (n_rows,), or (n_rows, n_classes) under softmax."""
        margins = self._margins(self.grow()._last.margins)
        predictions = self.algorithm.predictions(self.setup, margins, lambda: self.model)
        return predictions.T if self.margin_classes else predictions[0]

    @cached_property
    def model(self) -> Model:
        setup = self.setup
        trees = {
            TreePlace(iteration, k): tree
            for iteration, each in enumerate(self.grow()._trees, start=1)
            for k, tree in enumerate(each)
        }
        is_second_order = self.settings.has("lambda")
        library = Library(
            key="gbexplain",
            name="gbexplain",
            cover="hessians" if is_second_order else "row weights",
            importance="gain" if is_second_order else "tree_gain",
        )
        lists = [finished(tree, place) for place, tree in trees.items()]
        plain_sum = Model(
            identity=Identity(library, objective=self.settings.loss),
            features=self.data.features,
            base=setup.base_margins(1)[:, 0],
            forest=Forest(lists, Comparing(float32=setup.conventions.float32)),
            link=links.Link(link_of(self.settings.loss), kernel=setup.loss.predict),
            classes=self.data.classes,
            eta=self.settings.eta,
            leaf_weights=[
                tree[path].weight for tree in trees.values() for path in kept_paths(tree)
            ],
            offset=self.data.offset.name if self.data.offset else None,
        )
        return self.algorithm.finished(setup, list(trees.values()), plain_sum)

    def splits(self, iterations: int) -> Iterator[GrownNode]:
        """The nodes whose splits were kept, in the first trees."""
        trees = (tree for m in range(1, iterations + 1) for tree in self.grown(m))
        return (node for tree in trees for node in tree.values() if node.split and not node.stop)

    def importance(self) -> list[Importance]:
        """Gains are added in the order of the run's own nodes, which fixes a total's last digit."""
        forest = self.model.forest
        position = {node: i for i, node in enumerate(self.model.own_splits.tolist())}
        trees = np.flatnonzero(~forest.is_copy).tolist()
        order = []
        for tree, grown in zip(trees, chain.from_iterable(self._trees), strict=False):
            splits = {path: position[i] for path, i in forest.nodes(tree) if i in position}
            paths = splits if self.stored(TreePlace(1)) else grown
            order += [splits[path] for path in paths if path in splits]
        return ranked_by_gain(self.model, order)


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
