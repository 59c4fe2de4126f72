"""`verify`: train the real library, and compare it with our engine node by node.

Our engine is made to follow the library's splits, and to start each iteration from the library's
predictions. At every node it still searches for itself, so each choice is checked, and one tie
broken the other way does not hide the rest.
"""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.overrides import Choice
from gbexplain.engine.tree import GrownNode, GrownTree, Stop, TreePlace
from gbexplain.engine.tree_inputs import Leaf, TreeInputs
from gbexplain.libraries import presets
from gbexplain.libraries.agreement import Finding
from gbexplain.libraries.float32 import single
from gbexplain.libraries.replay import Follow
from gbexplain.libraries.trainer import Trainer
from gbexplain.libraries.xgboost.model_file import followed_version
from gbexplain.problem import Column, Dataset, InputError, Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT
from gbexplain.trace import Trace
from gbexplain.trace.run import Progress
from gbexplain.trees.model import Model


@dataclass(frozen=True)
class Verdict:
    problem: Problem  # as the library saw it, with text encoded
    library: str
    library_version: str
    departures: list[str]  # conventions of the library that were used in place of the textbook's
    checked: dict[str, int]
    findings: list[Finding]
    largest_prediction_gap: float

    @property
    def differences(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == "difference"]


def trainer_for(settings: Settings) -> Trainer:
    return settings.method.trainer(settings)


class _Shadow(Follow):
    """Takes the library's splits. Its leaves are searched, in case we would have split them."""

    def __init__(self, saved: Model, data: Dataset, settings: Settings):
        super().__init__(saved, data.features, settings)
        self.follows_leaves = saved.leaves_hold == "votes"  # a vote is a choice, like a split
        self.searches_leaves = not settings.max_leaves and not self.follows_leaves
        starts = (
            data.offset.values[None, :]
            if data.offset
            else saved.base[:, None].repeat(data.n_rows, axis=1)
        )
        self.coming = saved.by_iteration(data.matrix().T, starts.astype(saved.base.dtype))
        self.known: list[Array] = []

    def base(self, margins: list[Number]) -> list[Number]:
        return margins

    def margins(self, iteration: int, margins: Array) -> Array:
        while len(self.known) < iteration:
            self.known.append(next(self.coming))
        return self.known[iteration - 1].astype(margins.dtype)

    def split(self, inputs: TreeInputs, path: str, rows: Array) -> Choice | None:
        choice = super().split(inputs, path, rows) if self._has(inputs.place, path) else None
        return choice if choice and (choice.split or not self.searches_leaves) else None

    def _has(self, place: TreePlace, path: str) -> bool:
        """The library may have stopped before this tree, or above this node."""
        is_grown = place.iteration <= self.saved.n_iterations
        return is_grown and self.saved.forest.path(self.node(place, path)) == path

    def tree(self, place: TreePlace) -> GrownTree:
        """The library's decisions as the grower records its own, to be compared with those."""
        forest = self.saved.forest
        found = {}
        for path, i in forest.nodes(self.number(place)) if self._has(place, ROOT) else ():
            cover, gain, leaf = self.figures(place, path)
            split = None if forest.is_leaf[i] else forest.split(i, self.features)
            stop: Stop | None = None if split else "model"
            found[path] = GrownNode(0, cover, stop=stop, split=split, gain=gain, output=leaf)
        return found

    def leaf(self, place: TreePlace, path: str, leaf: Leaf) -> Leaf:
        is_followed = self.follows_leaves and self._has(place, path)
        return super().leaf(place, path, leaf) if is_followed else leaf


def one_hot(data: Dataset) -> Dataset:
    """Text as a 0/1 column for each value, which the libraries can split one against the rest."""
    features = []
    for column in data.features:
        if column.levels is None:
            features.append(column)
        for code, level in enumerate(column.levels or ()):
            values = np.where(np.isnan(column.values), np.nan, column.values == code)
            features.append(Column(f"{column.name}={level}", values))
    return replace(data, features=tuple(features))


def _refusal(problem: Problem) -> str | None:
    if problem.settings.force:
        return "No library takes a forced split. Leave it out, or add --no-force."
    if not problem.settings.loss_kind.has_target():
        return "The libraries work their gradients out from a target. Leave out --gradients."
    if problem.settings.fractions:
        return "No library computes in fractions. Leave out --fractions."
    return trainer_for(problem.settings).refusal(problem)


def verify(problem: Problem, progress: Progress | None = None) -> Verdict:
    if refusal := _refusal(problem):
        raise InputError(f"verify cannot compare this run. {refusal}")
    trainer = trainer_for(problem.settings)
    settings, changes = trainer.nearest(problem.settings)
    presets.check_library_takes(problem.data, trainer.preset, trainer.takes_missing)
    problem = replace(problem, settings=settings, held_out=None)
    if any(feature.levels for feature in problem.data.features) and not trainer.takes_text:
        problem = replace(problem, data=one_hot(problem.data))
        changes = [*changes, "one_hot"]
    conventions = presets.conventions_for(settings, problem.data)
    saved, predictions = trainer.train(Trace(problem, conventions))
    if settings.xgboost_version:
        installed = replace(settings, xgboost_version=followed_version(saved.identity.version))
        problem = replace(problem, settings=installed)
    verdict = compare(problem, saved, predictions, progress, trainer)
    verdict.departures.extend(changes)
    return verdict


def compare(
    problem: Problem,
    saved: Model,
    predictions: Array,
    progress: Progress | None = None,
    trainer: Trainer | None = None,
) -> Verdict:
    data = problem.data
    settings = problem.settings
    trainer = trainer or trainer_for(settings)
    departures = []
    if settings.like:
        conventions = presets.conventions_for(settings, data)
    else:
        conventions = trainer.textbook(settings)
        departures = trainer.departures(settings.loss)
        values = [feature.values for feature in data.features]
        if any(len(np.unique(single(each))) < len(np.unique(each)) for each in values):
            conventions.rounds_features = True
            departures.append("merged_values")
        if (
            settings.bounds_weights
            and settings.alpha
            and followed_version(saved.identity.version) != "3.4"
        ):
            conventions.bounded_alpha = False
            departures.append("bounded_alpha")
    shadow = _Shadow(saved, data, settings)
    checker = trainer.checker(Trace(problem, conventions, shadow), saved)
    for iteration in islice(checker.trace.iterations, saved.n_iterations + 1):
        for k, tree in enumerate(iteration.trees):
            checker.check_tree(tree, shadow.tree(TreePlace(iteration.iteration, k)))
        if progress:
            progress(iteration.iteration, settings.iterations)
    gap = checker.check_predictions(predictions)
    return Verdict(
        problem=problem,
        library=saved.identity.library.key,
        library_version=saved.identity.version,
        departures=departures,
        checked=dict(checker.checked),
        findings=checker.findings,
        largest_prediction_gap=gap,
    )
