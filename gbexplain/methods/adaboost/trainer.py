"""Training scikit-learn's AdaBoostClassifier with our settings."""

import warnings
from dataclasses import replace
from typing import Any

from gbexplain.libraries import loading
from gbexplain.libraries.sklearn.training import SklearnTrainer
from gbexplain.libraries.trainer import call
from gbexplain.methods.adaboost.agreement import VoteChecker
from gbexplain.problem import InputError, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra
from gbexplain.trace import Trace
from gbexplain.trees.model import Model


def _of_trees(settings: Settings) -> dict[str, Any]:
    parameters = {"max_depth": settings.depth, "criterion": settings.stump}
    if settings.min_leaf > 1:
        parameters["min_samples_leaf"] = settings.min_leaf
    return parameters | ({"max_leaf_nodes": settings.max_leaves} if settings.max_leaves else {})


def _of_rounds(settings: Settings) -> dict[str, Any]:
    return {"n_estimators": settings.iterations, "learning_rate": settings.eta, "random_state": 0}


class AdaBoostTrainer(SklearnTrainer):
    name = "scikit-learn's AdaBoostClassifier"

    def checker(self, trace: Trace, saved: Model) -> VoteChecker:
        return VoteChecker(trace, saved)

    def nearest(self, settings: Settings) -> tuple[Settings, list[str]]:
        changes = ["gini"] if settings.stump == "error" else []
        changes += ["full_vote"] if settings.vote == "half" else []
        stump = "gini" if settings.stump == "error" else settings.stump
        return replace(settings, stump=stump, vote="full"), changes

    def train(self, trace: Trace) -> tuple[Model, Array]:
        data, settings = trace.data, trace.settings
        ensemble = import_extra("sklearn.ensemble", "verify", "verify")
        tree = import_extra("sklearn.tree", "verify", "verify").DecisionTreeClassifier
        estimator = ensemble.AdaBoostClassifier(tree(**_of_trees(settings)), **_of_rounds(settings))
        try:
            with warnings.catch_warnings(action="ignore"):
                estimator.fit(data.matrix(), data.y, data.weights.values if data.weights else None)
        except ValueError as error:
            if "worse than random" not in str(error):
                raise
            raise InputError(
                "verify has nothing to compare: scikit-learn refuses to train where the first "
                "tree is no better than chance."
            ) from None
        shares = estimator.predict_proba(data.matrix())
        return loading.load_model(estimator), shares if shares.shape[1] > 2 else shares[:, 1]

    def script(self, trace: Trace, table: list[str]) -> list[str] | None:
        of_trees, of_rounds = (
            [f"{key}={value!r}" for key, value in each(trace.settings).items()]
            for each in (_of_trees, _of_rounds)
        )
        return [
            "from sklearn.ensemble import AdaBoostClassifier",
            "from sklearn.tree import DecisionTreeClassifier",
            *table,
            call("tree = DecisionTreeClassifier(", of_trees, ")"),
            call("model = AdaBoostClassifier(", ["tree", *of_rounds], ")"),
            "model.fit(X, y, w)" if trace.data.weights else "model.fit(X, y)",
        ]
