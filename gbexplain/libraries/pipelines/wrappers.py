"""A fitted object, taken apart into its steps, its trees and what follows them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gbexplain.libraries.asking import with_estimator
from gbexplain.libraries.labels import label
from gbexplain.libraries.pipelines.after import Averaged, Calibration, TargetRestored
from gbexplain.libraries.pipelines.steps import Named, Steps, working
from gbexplain.libraries.pipelines.user_columns import FOLDS_ADVICE, UserColumns, side_by_side
from gbexplain.losses.links import Link
from gbexplain.problem import InputError
from gbexplain.trees.model import Model

# By the name of a class: the attribute that holds what it wraps, once it is fitted.
_INSIDE = {
    "sklearn.BaseSearchCV": "best_estimator_",
    "sklearn.FrozenEstimator": "estimator",
    "sklearn.TunedThresholdClassifierCV": "estimator_",
    "sklearn.FixedThresholdClassifier": "estimator_",
    "sklearn.TransformedTargetRegressor": "regressor_",
    "sklearn.CalibratedClassifierCV": "calibrated_classifiers_",
}


class Layers(NamedTuple):
    steps: Named
    wrappers: list[Any]  # the outermost first
    estimator: Any


def kinds_of(fitted: Any) -> list[str]:
    return [f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(fitted).__mro__]


def _peeled(fitted: Any, steps: Named, wrappers: list[Any]) -> list[Layers]:
    """One for each model inside."""
    kinds = kinds_of(fitted)
    if "sklearn.Pipeline" in kinds:
        return _peeled(fitted.steps[-1][1], steps + working(fitted.steps[:-1]), wrappers)
    kind = next((kind for kind in kinds if kind in _INSIDE), None)
    if kind is None:
        return [Layers(steps, wrappers, fitted)]
    # A fixed threshold may be put on a fitted model, and then needs no fitting of its own.
    unfitted = fitted.estimator if kind == "sklearn.FixedThresholdClassifier" else None
    inside = getattr(fitted, _INSIDE[kind], unfitted)
    if inside is None:
        refit = " with refit=True" if hasattr(fitted, "cv_results_") else ""
        raise InputError(f"This {type(fitted).__name__} has not been fitted{refit}.")
    if kind in ("sklearn.BaseSearchCV", "sklearn.FrozenEstimator"):
        return _peeled(inside, steps, wrappers)
    if not _calibrates(fitted):
        return _peeled(inside, steps, [*wrappers, fitted])
    if any(map(_calibrates, wrappers)):
        raise InputError("One CalibratedClassifierCV holds another. Pass the inner one.")
    return [x for each in inside for x in _peeled(each.estimator, steps, [*wrappers, fitted])]


def _calibrates(wrapper: Any) -> bool:
    return hasattr(wrapper, "calibrated_classifiers_")


def read_fitted(fitted: Any, read: Callable[[Any], Model], transformed: bool) -> Model:
    """`read` gives the model of a bare estimator."""
    layers = _peeled(fitted, [], [])
    first = layers[0]
    models = [read(each.estimator) for each in layers]
    has_own_steps = any(each.steps != first.steps for each in layers)
    _check_folds(models, has_own_steps, transformed)
    bare = models if has_own_steps else [side_by_side(models)]
    model = bare[0]
    if first.steps:
        steps = [Steps(each.steps, own) for each, own in zip(layers, bare, strict=False)]
        parts = [(each, each.before(own)) for each, own in zip(steps, bare, strict=True)]
        model = parts[0][1] if transformed else UserColumns(parts).model()
    for wrapper in reversed(first.wrappers):
        if _calibrates(wrapper):
            model = _calibrated(model, wrapper, models)
        elif hasattr(wrapper, "regressor_"):
            step = TargetRestored(wrapper.transformer_, Link() if model.last_steps else model.link)
            model = replace(model, last_steps=(*model.last_steps, step))
        else:
            model = _with_threshold(model, wrapper)
        obstacle = f"a {type(wrapper).__name__} holds it, so pass the estimator inside that"
        model = replace(model, training=replace(model.training, obstacle=obstacle))
    return with_estimator(model, first.estimator, fitted if first.steps or first.wrappers else None)


def _check_folds(models: list[Model], has_own_steps: bool, transformed: bool) -> None:
    first = models[0]
    if len(models) == 1:
        return
    levels = [[feature.levels for feature in model.features] for model in models]
    faults = {
        "that each vote": first.leaves_hold == "votes",
        "that each have target statistics of their own": first.statistics or first.hashes,
        "that did not all see every class": any(x.classes != first.classes for x in models),
        "that each transform the columns in their own way": has_own_steps and transformed,
        "that number their categories differently": not has_own_steps
        and levels.count(levels[0]) < len(levels),
    }
    if fault := next((words for words, is_so in faults.items() if is_so), None):
        raise InputError(
            f"This CalibratedClassifierCV averages {len(models)} models {fault}. {FOLDS_ADVICE}"
        )


def _score_scale(model: Model) -> float:
    """From a raw score to the estimator's decision_function."""
    if model.leaves_hold != "votes":
        return 1
    if len(model.base) > 1:
        raise InputError(
            "CalibratedClassifierCV is not followed on AdaBoost with more than two classes. Pass "
            "the estimator inside it."
        )
    return model.link.scale / model.link.divisor


def _calibrated(model: Model, wrapper: Any, bare: list[Model]) -> Model:
    classes = tuple(map(label, wrapper.classes_))
    if len(classes) != len(bare[0].classes or ()) or not model.link.gives_probabilities:
        raise InputError(
            "This CalibratedClassifierCV holds a model that gives no probability for some class. "
            "Pass the estimator inside it."
        )
    folds = [
        Calibration(
            method=each.method,
            calibrators=each.calibrators,
            link=own.link,
            scale=_score_scale(own) if hasattr(each.estimator, "decision_function") else None,
            names=classes if len(classes) > 2 else [""],
        )
        for each, own in zip(wrapper.calibrated_classifiers_, bare, strict=True)
    ]
    step = Averaged(folds) if len(folds) > 1 else folds[0]
    return replace(model, last_steps=(step,), classes=classes, cutoff=0.5, takes_cutoff=False)


def _with_threshold(model: Model, wrapper: Any) -> Model:
    """scikit-learn predicts its positive class at or above the threshold. Ours is the second."""
    if hasattr(wrapper, "best_threshold_"):
        threshold = wrapper.best_threshold_
        positive = wrapper._curve_scorer._get_pos_label()
    else:
        threshold = wrapper.threshold
        positive = wrapper.pos_label
    is_second = positive is None or positive == wrapper.classes_[1]
    if threshold == "auto":
        cutoff = 0.5
    elif wrapper.response_method == "decision_function":
        margin = (threshold if is_second else -threshold) / _score_scale(model)
        cutoff = model.link.predict(np.array([[margin]]))[0, 0]
    else:
        cutoff = threshold if is_second else round(1 - float(threshold), 15)
    return replace(model, cutoff=float(cutoff), takes_cutoff=bool(is_second))
