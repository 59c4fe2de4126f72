"""The libraries themselves: training them with our settings, and reading their fitted objects."""

import json
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.libraries.presets import Sklearn
from gbexplain.libraries.saved import SavedModel, SavedNode, SavedTree
from gbexplain.libraries.xgboost_json import OBJECTIVES, read_model
from gbexplain.problem import Dataset, InputError, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra
from gbexplain.problem.numbers import written
from gbexplain.problem.splits import ROOT, child

_SKLEARN_LOSSES = {
    "squared": "squared_error",
    "absolute": "absolute_error",
    "huber": "huber",
    "quantile": "quantile",
    "logistic": "log_loss",
    "softmax": "log_loss",
}


def xgboost_parameters(
    settings: Settings, base_score: list[float] | None, n_classes: int
) -> dict[str, Any]:
    parameters: dict[str, Any] = {
        "objective": next(name for name, loss in OBJECTIVES.items() if loss == settings.loss),
        "tree_method": "hist" if settings.like == "xgboost" else "exact",
        "eta": settings.eta,
        "max_depth": settings.depth,
        "lambda": settings.reg_lambda,
        "alpha": settings.alpha,
        "gamma": settings.gamma * (2 if settings.gain == "paper" else 1),
        "min_child_weight": settings.min_child_weight,
    }
    if settings.loss == "softmax":
        parameters["num_class"] = n_classes
    if settings.max_leaves:
        parameters |= {"grow_policy": "lossguide", "max_leaves": settings.max_leaves}
    if base_score:
        parameters["base_score"] = base_score if len(base_score) > 1 else base_score[0]
    return parameters


def sklearn_parameters(settings: Settings) -> dict[str, Any]:
    parameters = {
        "loss": _SKLEARN_LOSSES[settings.loss],
        "n_estimators": settings.iterations,
        "learning_rate": settings.eta,
        "max_depth": settings.depth,
        "min_samples_leaf": settings.min_leaf,
        "random_state": 0,
    }
    if settings.loss in ("huber", "quantile"):
        parameters["alpha"] = settings.quantile
    if settings.max_leaves:
        parameters["max_leaf_nodes"] = settings.max_leaves
    return parameters


def _matrix(data: Dataset) -> Array:
    return np.column_stack([feature.values for feature in data.features])


def train_xgboost(
    data: Dataset, settings: Settings, base_score: list[float] | None
) -> tuple[SavedModel, Array]:
    """The model, and its own predictions for the training rows."""
    xgboost = import_extra("xgboost", "verify", "verify")
    rows = xgboost.DMatrix(
        _matrix(data), data.y, weight=data.weights.values if data.weights else None
    )
    parameters = xgboost_parameters(settings, base_score, len(data.classes or ()))
    booster = xgboost.train({**parameters, "nthread": 1}, rows, settings.iterations)
    return from_object(booster), booster.predict(rows)


def train_sklearn(data: Dataset, settings: Settings) -> tuple[SavedModel, Array]:
    ensemble = import_extra("sklearn.ensemble", "verify", "verify")
    parameters = sklearn_parameters(settings)
    if settings.base:
        dummy = import_extra("sklearn.dummy", "verify", "verify")
        parameters["init"] = dummy.DummyRegressor(strategy="constant", constant=settings.base[0])
    kind = (
        ensemble.GradientBoostingClassifier if data.classes else ensemble.GradientBoostingRegressor
    )
    X = _matrix(data)
    with warnings.catch_warnings(action="ignore"):
        estimator = kind(**parameters).fit(X, data.y, data.weights.values if data.weights else None)
        predictions = estimator.predict_proba(X) if data.classes else estimator.predict(X)
    return from_object(estimator), predictions[:, 1] if settings.loss == "logistic" else predictions


def read_ubj(content: bytes, where: str) -> SavedModel:
    xgboost = import_extra(
        "xgboost", "verify", f"{where} is in XGBoost's binary format. Reading it"
    )
    booster = xgboost.Booster()
    try:
        booster.load_model(bytearray(content))
    except ValueError:
        raise InputError(f"{where} is damaged: XGBoost cannot load it.") from None
    return read_model(json.loads(booster.save_raw("json")), where)


def from_object(model: Any) -> SavedModel:
    """A Booster, an XGBoost estimator, or one of scikit-learn's GradientBoosting estimators."""
    name = type(model).__name__
    if any(kind.__name__ == "BaseGradientBoosting" for kind in type(model).__mro__):
        return _from_sklearn(model)
    try:
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        document = json.loads(booster.save_raw("json"))
    except (AttributeError, ValueError):
        raise InputError(
            "model must be a path, a fitted XGBoost Booster or estimator, or a fitted "
            "GradientBoostingRegressor or GradientBoostingClassifier. "
            f"This {name} is none of those."
        ) from None
    # A Booster that was loaded from a file reports default settings, so they are recovered instead.
    return read_model(document, f"This {name}")


def _from_sklearn(estimator: Any) -> SavedModel:
    where = f"This {type(estimator).__name__}"
    if not hasattr(estimator, "estimators_"):
        raise InputError(f"{where} has not been fitted.")
    n_trees = estimator.estimators_.shape[1]
    losses: list[Any] = [
        ours for ours, theirs in _SKLEARN_LOSSES.items() if theirs == estimator.loss
    ]
    if not losses:
        raise InputError(f"{where} uses {estimator.loss} loss, which is not explained.")
    loss, start = losses[-1] if n_trees > 1 else losses[0], estimator.init_
    link = Sklearn().loss(Settings("gb", loss, 1), n_trees)
    if isinstance(start, str):
        base = [0.0] * n_trees
    elif hasattr(start, "constant_"):
        base = [float(np.ravel(start.constant_)[0])]
    elif getattr(start, "strategy", None) == "prior":
        base = link.margins_for(start.class_prior_[-n_trees:].tolist())
    else:
        raise InputError(
            f"{where} starts from another model's predictions, which is not explained."
        )
    eta = float(estimator.learning_rate)
    known = (
        {"eta": eta, "quantile": float(estimator.alpha)}
        if loss in ("huber", "quantile")
        else {"eta": eta}
    )
    if isinstance(estimator.min_samples_leaf, int):
        known["min_leaf"] = estimator.min_samples_leaf
    model = SavedModel(
        "sklearn",
        import_extra("sklearn", "verify", where).__version__,
        loss,
        int(estimator.n_features_in_),
        tuple(getattr(estimator, "feature_names_in_", ())) or None,
        tuple(base),
        [[_sklearn_tree(tree.tree_, eta) for tree in trees] for trees in estimator.estimators_],
        known=known,
    ).checked(where)
    labels = getattr(estimator, "classes_", np.zeros(0)).tolist()
    return replace(
        model, classes=tuple(written(c) if isinstance(c, float) else str(c) for c in labels) or None
    )


def _sklearn_tree(saved: Any, eta: float) -> SavedTree:
    covers = saved.weighted_n_node_samples.tolist()
    sse = (saved.impurity * saved.weighted_n_node_samples).tolist()
    tree: SavedTree = {}
    waiting = [(ROOT, 0)]
    for path, i in waiting:
        left, right, value = (
            saved.children_left[i],
            saved.children_right[i],
            float(saved.value[i, 0, 0]),
        )
        if left == -1:
            tree[path] = SavedNode(covers[i], eta * value)
        else:
            gain = sse[i] - sse[left] - sse[right]
            tree[path] = SavedNode(
                covers[i], value, int(saved.feature[i]), float(saved.threshold[i]), gain=gain
            )
            waiting += [(child(path, "L"), left), (child(path, "R"), right)]
    return tree
