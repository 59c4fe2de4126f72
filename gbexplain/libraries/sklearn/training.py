"""Training scikit-learn itself with our settings."""

import warnings
from dataclasses import replace
from typing import Any

from gbexplain.engine import losses
from gbexplain.engine.conventions import Conventions
from gbexplain.engine.formulas import Number
from gbexplain.libraries import loading
from gbexplain.libraries.sklearn.conventions import Sklearn
from gbexplain.libraries.sklearn.estimators import LOSS_NAMES
from gbexplain.libraries.trainer import Trainer, call
from gbexplain.models.model import Model
from gbexplain.problem import Dataset, InputError, Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra
from gbexplain.problem.methods import ROBUST_LOSSES
from gbexplain.trace import Trace


def _parameters(settings: Settings) -> dict[str, Any]:
    parameters = {
        "loss": LOSS_NAMES[settings.loss],
        "n_estimators": settings.iterations,
        "learning_rate": settings.eta,
        "max_depth": settings.depth,
        "min_samples_leaf": settings.min_leaf,
        "random_state": settings.seed if settings.is_sampled else 0,
    }
    if settings.is_sampled:
        parameters["subsample"] = settings.subsample
    if settings.loss in ("huber", "quantile"):
        parameters["alpha"] = settings.quantile
    if settings.max_leaves:
        parameters["max_leaf_nodes"] = settings.max_leaves
    return parameters


class _Textbook(Conventions):
    tidy, same_value = Sklearn.tidy, Sklearn.same_value

    def loss(self, settings: Settings, n_classes: int) -> losses.Loss:
        return Sklearn().loss(settings, n_classes)

    def start(self, loss: losses.Loss, y: Array, weights: Array, weighted: bool) -> list[Number]:
        return Sklearn().start(loss, y, weights, weighted)


def _estimator(data: Dataset) -> str:
    return "GradientBoostingClassifier" if data.classes else "GradientBoostingRegressor"


class SklearnTrainer(Trainer):
    preset = "sklearn"

    def refusal(self, problem: Problem) -> str | None:
        settings, classes = problem.settings, problem.data.classes or ()
        if problem.data.offset:
            return "scikit-learn has no base margin."
        if settings.max_bin or (settings.colsample or 1) < 1:
            return "scikit-learn's GradientBoosting has neither --max-bin nor --colsample."
        if settings.is_sampled and not settings.like:
            return "scikit-learn draws its rows in its own way. Add --like sklearn."
        if settings.base and classes:
            return "scikit-learn has no setting for a classifier's --base."
        if settings.loss == "softmax" and len(classes) == 2:
            return "scikit-learn fits two classes with logistic loss, not softmax."
        return "scikit-learn needs two rows or more." if problem.data.n_rows < 2 else None

    def textbook(self) -> Conventions:
        return _Textbook()

    def departures(self, loss: str) -> list[str]:
        return ["medians"] if loss in ROBUST_LOSSES else []

    def train(self, trace: Trace) -> tuple[Model, Array]:
        data, settings = trace.data, trace.settings
        ensemble = import_extra("sklearn.ensemble", "verify", "verify")
        parameters = _parameters(settings)
        if settings.base:
            dummy = import_extra("sklearn.dummy", "verify", "verify").DummyRegressor
            parameters["init"] = dummy(strategy="constant", constant=settings.base[0])
        X, weights = data.matrix(), data.weights.values if data.weights else None
        with warnings.catch_warnings(action="ignore"):
            estimator = getattr(ensemble, _estimator(data))(**parameters).fit(X, data.y, weights)
            predictions = estimator.predict_proba(X) if data.classes else estimator.predict(X)
        if settings.loss == "logistic":
            predictions = predictions[:, 1]
        return loading.load_model(estimator), predictions

    def script(self, trace: Trace, table: list[str]) -> list[str] | None:
        data, settings = trace.data, trace.settings
        if data.offset or (settings.base and data.classes):
            return None
        imports = [f"from sklearn.ensemble import {_estimator(data)}"]
        arguments = [f"{key}={value!r}" for key, value in _parameters(settings).items()]
        if settings.base:
            imports.insert(0, "from sklearn.dummy import DummyRegressor")
            arguments.append(
                f"init=DummyRegressor(strategy='constant', constant={settings.base[0]!r})"
            )
        fitting = "model.fit(X, y, w)" if data.weights else "model.fit(X, y)"
        return [*imports, *table, call(f"model = {_estimator(data)}(", arguments, ")"), fitting]


def _of_trees(settings: Settings) -> dict[str, Any]:
    parameters = {"max_depth": settings.depth, "criterion": settings.stump}
    if settings.min_leaf > 1:
        parameters["min_samples_leaf"] = settings.min_leaf
    return parameters | ({"max_leaf_nodes": settings.max_leaves} if settings.max_leaves else {})


def _of_rounds(settings: Settings) -> dict[str, Any]:
    return {"n_estimators": settings.iterations, "learning_rate": settings.eta, "random_state": 0}


class AdaBoostTrainer(SklearnTrainer):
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
