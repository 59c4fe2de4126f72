"""Training scikit-learn itself with our settings."""

import warnings
from typing import Any

from gbexplain.engine.conventions import Conventions
from gbexplain.libraries import loading
from gbexplain.libraries.sklearn.conventions import SklearnArithmetic
from gbexplain.libraries.trainer import Trainer, call
from gbexplain.losses import loss_named
from gbexplain.problem import Dataset, Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra
from gbexplain.trace import Trace
from gbexplain.trees.model import Model


def _parameters(settings: Settings) -> dict[str, Any]:
    parameters = {
        "loss": settings.loss_kind.objectives["sklearn"][0],
        "n_estimators": settings.iterations,
        "learning_rate": settings.eta,
        "max_depth": settings.depth,
        "min_samples_leaf": settings.min_leaf,
        "random_state": settings.seed if settings.is_sampled else 0,
    }
    if settings.is_sampled:
        parameters["subsample"] = settings.subsample
    for name in settings.loss_kind.library_settings.get("sklearn", ()):
        parameters[name] = settings.parameter
    if settings.max_leaves:
        parameters["max_leaf_nodes"] = settings.max_leaves
    return parameters


def predictions_of(estimator: Any, X: Array) -> Array:
    """A number, the second of two classes' probabilities, or a column for each class."""
    if not hasattr(estimator, "classes_"):
        return estimator.predict(X)
    shares = estimator.predict_proba(X)
    return shares if shares.shape[1] > 2 else shares[:, 1]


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

    def textbook(self, settings: Settings) -> Conventions:
        return SklearnArithmetic()

    def departures(self, loss: str) -> list[str]:
        return ["medians"] if loss_named(loss).by_line_search else []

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
            predictions = predictions_of(estimator, X)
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
