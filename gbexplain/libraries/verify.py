"""`verify`: train the real library, and compare it with our engine node by node.

Our engine is made to follow the library's splits, and to start each iteration from the library's
predictions. At every node it still searches for itself, so each choice is checked, and one tie
broken the other way does not hide the rest.
"""

from dataclasses import dataclass, replace

import numpy as np

from gbexplain.engine import losses
from gbexplain.engine import tree as engine
from gbexplain.engine.fitting import Fit
from gbexplain.engine.formulas import Number
from gbexplain.engine.rules import Choice, Overrides, Place, Rules
from gbexplain.libraries import fitted, presets
from gbexplain.libraries.comparison import Comparison, Finding
from gbexplain.libraries.replay import Follow, engine_trees, rounding_version
from gbexplain.libraries.saved import SavedModel
from gbexplain.problem import Column, Dataset, InputError, Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.trace import Trace
from gbexplain.trace.run import Progress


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


class _TextbookWithTheirLoss(Rules):
    def __init__(self, settings: Settings, merges: bool):
        self.theirs = presets.Sklearn() if settings.algo == "gb" else None
        self.merges = merges
        self.tidy = self.theirs is None
        self.same_value = self.theirs.same_value if self.theirs else 0.0

    def hold_feature(self, values: Array) -> Array:
        return presets.single(values) if self.merges else values

    def loss(self, settings: Settings, n_classes: int) -> losses.Loss:
        if self.theirs is None and settings.loss == "softmax":
            return losses.Softmax(n_classes, hessian_scale=2)
        return (self.theirs or Rules()).loss(settings, n_classes)

    def start(self, loss: losses.Loss, y: Array, weights: Array, weighted: bool) -> list[Number]:
        return (self.theirs or Rules()).start(loss, y, weights, weighted)


class _Shadow(Follow):
    """Takes the library's splits. Its leaves are searched, in case we would have split them."""

    def __init__(self, saved: SavedModel, data: Dataset, settings: Settings):
        super().__init__(saved, engine_trees(saved, data.features, settings.eta))
        self.values, self.searches_leaves = (
            [f.values for f in data.features],
            not settings.max_leaves,
        )
        kind = np.float32 if saved.library == "xgboost" else float
        self.known = [np.repeat(np.array(saved.base, dtype=kind)[:, None], data.n_rows, axis=1)]

    def base(self, margins: list[Number]) -> list[Number]:
        return margins

    def margins(self, iteration: int, margins: Array) -> Array:
        while len(self.known) < iteration:
            pairs = zip(self.known[-1], self.trees[len(self.known) - 1], strict=True)
            self.known.append(np.array([engine.add_tree(*pair, self.values) for pair in pairs]))
        return self.known[iteration - 1].astype(margins.dtype)

    def split(self, fit: Fit, path: str, rows: Array) -> Choice | None:
        node = self.tree(fit.place).get(path)
        return (
            Choice(node.split, "model")
            if node and (node.split or not self.searches_leaves)
            else None
        )

    leaf = Overrides.leaf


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


def _refuse_what_it_ignores(problem: Problem) -> None:
    settings, is_xgb = problem.settings, problem.settings.algo == "xgb"
    classes, crowded = problem.data.classes or (), presets.beyond_histogram(problem.data, settings)
    refusals = [
        (settings.force, "No library takes a forced split. Leave it out, or add --no-force."),
        (settings.fractions, "No library computes in fractions. Leave out --fractions."),
        (
            is_xgb and settings.min_leaf > 1,
            "XGBoost would ignore --min-leaf. It has --min-child-weight instead.",
        ),
        (
            is_xgb and settings.max_leaves and settings.like != "xgboost",
            "XGBoost's exact method would ignore --max-leaves. Add --like xgboost.",
        ),
        (
            not is_xgb and settings.base and classes,
            "scikit-learn has no setting for a classifier's --base.",
        ),
        (
            not is_xgb and settings.loss == "softmax" and len(classes) == 2,
            "scikit-learn fits two classes with logistic loss, not softmax.",
        ),
        (not is_xgb and problem.data.n_rows < 2, "scikit-learn needs two rows or more."),
        (crowded, crowded),
    ]
    for applies, message in refusals:
        if applies:
            raise InputError(f"verify cannot compare this run. {message}")
    presets.check_library_takes(problem.data, "xgboost" if is_xgb else "sklearn")


def base_score(trace: Trace) -> list[float] | None:
    """What XGBoost needs to start where a run starts. None where it would do so by itself."""
    if trace.settings.like and not trace.settings.base:
        return None
    return list(
        map(float, trace.base if trace.tree_classes else trace.settings.base or trace.setup.start)
    )


def verify(problem: Problem, progress: Progress | None = None) -> Verdict:
    _refuse_what_it_ignores(problem)
    has_text = any(feature.levels for feature in problem.data.features)
    problem = replace(problem, data=one_hot(problem.data), held_out=None)
    data, settings = problem.data, problem.settings
    if settings.algo == "gb":
        saved, predictions = fitted.train_sklearn(data, settings)
    else:
        ours = Trace(problem, presets.rules_for(settings, data))
        saved, predictions = fitted.train_xgboost(data, settings, base_score(ours))
        if settings.like:
            problem = replace(
                problem, settings=replace(settings, xgboost_version=rounding_version(saved.version))
            )
    verdict = compare(problem, saved, predictions, progress)
    return replace(verdict, departures=verdict.departures + ["one_hot"] * has_text)


def compare(
    problem: Problem, saved: SavedModel, predictions: Array, progress: Progress | None = None
) -> Verdict:
    data, settings = problem.data, problem.settings
    merges = any(
        len(np.unique(presets.single(f.values))) < len(np.unique(f.values)) for f in data.features
    )
    rules = (
        presets.rules_for(settings, data)
        if settings.like
        else _TextbookWithTheirLoss(settings, merges)
    )
    shadow = _Shadow(saved, data, settings)
    comparison = Comparison(Trace(problem, rules, shadow), saved)
    for iteration in comparison.trace.iterations:
        for k, tree in enumerate(iteration.trees):
            comparison.check_tree(tree, shadow.tree(Place(iteration.iteration, k)))
        if progress:
            progress(iteration.iteration, settings.iterations)
    gap = comparison.check_predictions(predictions)
    departures = {
        "softmax_hessian": settings.algo == "xgb" and settings.loss == "softmax",
        "medians": settings.loss in ("absolute", "huber", "quantile"),
        "merged_values": merges,
    }
    used = [name for name, applies in departures.items() if applies and not settings.like]
    return Verdict(
        problem,
        saved.library,
        saved.version,
        used,
        dict(comparison.checked),
        comparison.findings,
        gap,
    )
