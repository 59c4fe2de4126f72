"""Reading a fitted scikit-learn estimator."""

from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.libraries.sklearn.conventions import Sklearn
from gbexplain.models.saved import SavedModel, SavedNode, SavedTree
from gbexplain.problem import InputError, Settings
from gbexplain.problem.errors import import_extra
from gbexplain.problem.numbers import written
from gbexplain.problem.splits import ROOT, child

LOSS_NAMES = {
    "squared": "squared_error",
    "absolute": "absolute_error",
    "huber": "huber",
    "quantile": "quantile",
    "logistic": "log_loss",
    "softmax": "log_loss",
}


def read_estimator(estimator: Any) -> SavedModel:
    where = f"This {type(estimator).__name__}"
    if not hasattr(estimator, "estimators_"):
        raise InputError(f"{where} has not been fitted.")
    n_trees = estimator.estimators_.shape[1]
    losses: list[Any] = [ours for ours, theirs in LOSS_NAMES.items() if theirs == estimator.loss]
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
