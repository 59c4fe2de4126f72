"""Reading scikit-learn's decision trees, random forests and extra trees."""

from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.engine.forest import FAR, NodeLists
from gbexplain.libraries.sklearn.estimators import (
    COMPARING,
    LIBRARY,
    classes_of,
    features_of,
    identity_of,
    levels_of,
    read_tree,
)
from gbexplain.problem import InputError
from gbexplain.trees.averaging import mean_model
from gbexplain.trees.model import Model, Training


def read_forest(estimator: Any, where: str) -> Model:
    """A lone tree is a forest of one."""
    if not hasattr(estimator, "predict") or not hasattr(estimator, "criterion"):
        raise InputError(f"{where} has trees, but predicts no target.")
    members = getattr(estimator, "estimators_", [estimator])
    is_classifier = hasattr(estimator, "classes_")
    if is_classifier and estimator.n_outputs_ > 1:
        raise InputError(
            f"{where} predicts classes for {estimator.n_outputs_} targets at once, which is not "
            "explained. Fit one model for each target."
        )
    if is_classifier and len(estimator.classes_) < 2:
        raise InputError(f"{where} was fitted to one class, so it has nothing to tell apart.")
    levels = levels_of(members[0])
    trees = [read_answers(each, m, levels) for m, each in enumerate(members, start=1)]
    library = replace(
        LIBRARY,
        importance="tree_gain" if len(members) == 1 else "mean_share",
        takes_missing=_takes_missing(members[0]),
        unseen="missing",
    )
    model = mean_model(
        identity=identity_of(library, f"{type(estimator).__name__} ({estimator.criterion})"),
        features=features_of(estimator, levels),
        classes=classes_of(estimator) or None,
        trees=trees,
        comparing=COMPARING,
    )
    # Otherwise a row's weight in a tree is not the one that a table gives it.
    has_plain_covers = not any(getattr(estimator, x, None) for x in ("bootstrap", "class_weight"))
    training = Training(
        obstacle="scikit-learn tries the features in a random order, which it does not store",
        hessians=np.ones_like if has_plain_covers else None,
        is_newton=False,
    )
    return replace(model, training=training, has_names=hasattr(estimator, "feature_names_in_"))


def read_answers(
    member: Any, iteration: int, levels: dict[int, list[str]] | None = None
) -> NodeLists:
    """One fitted tree, as `mean_model` takes it."""
    saved = member.tree_
    tree = read_tree(saved, iteration, levels or {})
    is_classifier = hasattr(member, "classes_")
    answers = saved.value[:, 0, :] if is_classifier else saved.value[:, :, 0]
    if is_classifier and not np.isclose(answers[0].sum(), 1):  # before 1.4, they are weights
        answers = answers / answers.sum(axis=1, keepdims=True)
    return replace(
        tree,
        value=answers,
        threshold=saved.threshold.clip(max=FAR),  # infinity parts off the missing values
        missing_left=getattr(saved, "missing_go_to_left", tree.missing_left),
    )


def _takes_missing(first: Any) -> bool:
    """That depends on its settings and its version, so its first tree is asked."""
    is_supported = getattr(first, "_support_missing_values", None)
    return bool(is_supported and is_supported(np.zeros((1, 1))))
