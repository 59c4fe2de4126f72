"""Training scikit-learn's decision tree with our settings."""

import warnings
from typing import Any

import numpy as np

from gbexplain.engine.conventions import Conventions
from gbexplain.engine.forest import Forest, NodeLists
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.libraries.agreement import NodeChecker
from gbexplain.libraries.sklearn.conventions import SklearnArithmetic
from gbexplain.libraries.sklearn.estimators import COMPARING, LIBRARY, identity_of
from gbexplain.libraries.sklearn.forests import read_answers
from gbexplain.libraries.sklearn.training import predictions_of
from gbexplain.libraries.trainer import Trainer
from gbexplain.methods.tree.agreement import TreeChecker
from gbexplain.problem import Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra
from gbexplain.trace import Trace
from gbexplain.trees.averaging import mean_model
from gbexplain.trees.model import Model


class _Textbook(SklearnArithmetic):
    splits_without_gain = True


def fitted(inputs: TreeInputs, X: Array, weights: Array, **changes: Any) -> Any:
    """A row of weight 0 takes no part."""
    trees = import_extra("sklearn.tree", "verify", "verify")
    settings = inputs.setup.settings
    parameters = {
        "max_depth": settings.depth,
        "min_samples_leaf": settings.min_leaf,
        "max_leaf_nodes": settings.max_leaves,
        "random_state": 0,
        **changes,
    }
    if settings.criterion:
        estimator = trees.DecisionTreeClassifier(criterion=settings.criterion, **parameters)
    else:
        estimator = trees.DecisionTreeRegressor(**parameters)
    with warnings.catch_warnings(action="ignore"):
        return estimator.fit(X, inputs.setup.data.y, weights)


class TreeTrainer(Trainer):
    """Our engine follows the library's tree as it is before pruning, and prunes it for itself."""

    preset = "sklearn"
    name = "scikit-learn's decision tree"
    takes_missing = True

    def __init__(self) -> None:
        self.pruned: dict[int, set[str]] = {}  # by iteration, the nodes that the library keeps

    def refusal(self, problem: Problem) -> str | None:
        settings = problem.settings
        if settings.multiway and any(feature.levels for feature in problem.data.features):
            return "scikit-learn's trees only split two ways. Add --no-multiway."
        if settings.criterion not in (None, "gini", "entropy"):
            return f"scikit-learn has no --criterion {settings.criterion}. Use gini or entropy."
        return None

    def textbook(self, settings: Settings) -> Conventions:
        return _Textbook()

    def checker(self, trace: Trace, saved: Model) -> NodeChecker:
        return TreeChecker(trace, saved, self.pruned)

    def grow(self, inputs: TreeInputs, X: Array) -> tuple[NodeLists, Array | None]:
        """One tree before pruning, and the library's own predictions after it, if it makes any."""
        iteration = inputs.place.iteration
        estimator = fitted(inputs, X, inputs.cover)
        whole = read_answers(estimator, iteration)
        if ccp_alpha := inputs.setup.settings.ccp_alpha:
            estimator = fitted(inputs, X, inputs.cover, ccp_alpha=ccp_alpha)
            kept = Forest([read_answers(estimator, iteration)], COMPARING)
            self.pruned[iteration] = {path for path, _ in kept.nodes(0)}
        return whole, predictions_of(estimator, X)

    def train(self, trace: Trace) -> tuple[Model, Array]:
        data = trace.data
        X = data.matrix()
        start = trace.algorithm.start(trace.setup)
        grown = [
            self.grow(trace.algorithm.inputs(trace.setup, Overrides(), number, start)[0], X)
            for number in range(1, trace.settings.iterations + 1)
        ]
        identity = identity_of(LIBRARY, "")
        trees = [tree for tree, _ in grown]
        model = mean_model(identity, data.features, data.classes, trees, COMPARING)
        if any(own is None for _, own in grown):
            return model, model.margins(X.T, start.margins).T
        return model, np.mean([own for _, own in grown if own is not None], axis=0)

    def script(self, trace: Trace, table: list[str]) -> None:
        """Only a run with --like has one."""
