"""Feature importance under each of its definitions."""

from dataclasses import dataclass

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model

_FIGURES = ("gain", "total_gain", "cover", "total_cover")


@dataclass(frozen=True)
class FeatureImportance:
    """A figure that the model does not hold is None."""

    feature: str
    weight: int  # how many splits
    gain: float | None  # their mean
    total_gain: float | None
    cover: float | None
    total_cover: float | None
    library_default: float | None  # the estimator's feature_importances_


@dataclass(frozen=True)
class Importance:
    """A feature's total gain, as a run reports it."""

    feature: str
    splits: int
    gain: Number
    share: float


def _change(model: Model, pairs_leaves: bool) -> Array:
    """CatBoost's PredictionValuesChange: W₁W₂ / (W₁ + W₂) × (v₁ − v₂)², for each split.

    In a symmetric tree it is summed over the pairs of leaves that differ only at the split.
    """
    forest = model.forest
    one = forest.left[model.own_splits]
    other = forest.right[model.own_splits]
    owner = np.arange(len(one))  # the split that each pair of nodes belongs to
    change = np.zeros(len(one))
    while len(owner):
        done = forest.is_leaf[one] | (not pairs_leaves)
        W1 = forest.cover[one[done]]
        W2 = forest.cover[other[done]]
        gaps = forest.mean[one[done]] - forest.mean[other[done]]
        np.add.at(change, owner[done], W1 * W2 / np.maximum(W1 + W2, 1e-300) * gaps**2)
        one, other = (np.r_[forest.left[x[~done]], forest.right[x[~done]]] for x in (one, other))
        owner = np.tile(owner[~done], 2)
    return change


def of_each_split(model: Model, definition: str, kind: type = float) -> Array | None:
    """What each split adds to its feature's total. With `object` for `kind`, Fractions stay."""
    forest = model.forest
    splits = model.own_splits
    trees = forest.tree_of[splits]
    if definition.startswith("change"):
        return _change(model, pairs_leaves=definition == "change")
    if definition == "weight":
        return np.ones(len(splits))
    if "cover" in definition and not forest.has_covers:
        return None
    figures = forest.cover if "cover" in definition else forest.gain
    if figures is None:
        return None
    each: Array = figures[splits].astype(kind)
    if definition == "votes":
        in_tree = np.bincount(trees, each)[trees]
        shares = np.divide(each, in_tree, out=np.ones(len(each)), where=in_tree != 0)
        if model.identity.library.key != "gbexplain":  # which gives a tree that gains nothing none
            shares *= in_tree > 0
        return shares * np.array(forest.scales)[trees]
    if definition == "mean_share":
        in_tree = np.bincount(trees, each)[trees]
        return np.divide(each, in_tree, out=np.zeros(len(each)), where=in_tree > 0)
    if definition == "tree_gain":
        return each / forest.cover[forest.roots[trees]].astype(float)
    return each


def by_feature(
    model: Model, definition: str, kind: type = float, order: list[int] | slice = slice(None)
) -> Array | None:
    """A split on a target statistic is shared equally among the statistic's features.

    `order` is that in which the model's own splits are added up.
    """
    each = of_each_split(model, definition, kind)
    if each is None:
        return None
    n_features = len(model.features)
    sums: Array = np.zeros(len(model.columns), dtype=kind)
    np.add.at(sums, model.forest.feature[model.own_splits][order], each[order])
    for statistic, amount in zip(model.statistics, sums[n_features:], strict=True):
        sharers = 1 if definition == "weight" else len(statistic.features)
        np.add.at(sums, list(statistic.features), amount / sharers)
    sums = sums[:n_features]
    counts = by_feature(model, "weight") if definition in ("gain", "cover") else None
    return sums if counts is None else sums / np.maximum(counts, 1)


def ranked_by_gain(model: Model, order: list[int]) -> list[Importance]:
    """Highest first. A total below 0, which forced splits can give, has no share."""
    counts = by_feature(model, "weight")
    totals = by_feature(model, "total_gain", object, order)
    assert counts is not None
    assert totals is not None
    whole = sum(max(total, 0) for total in totals) or 1
    found = [
        Importance(feature.name, round(count), total, share=float(max(total, 0) / whole))
        for feature, count, total in zip(model.features, counts, totals, strict=True)
    ]
    return sorted(found, key=lambda entry: -entry.gain)


def whole_of(model: Model, sums: Array) -> float:
    """What the library's own figures are divided by."""
    is_mean_of_trees = model.identity.library.importance == "votes"
    scales = model.scales[: model.n_iterations] if is_mean_of_trees else []
    return float(sum(scales) or sums.sum())


def importances(model: Model) -> list[FeatureImportance]:
    library = model.identity.library
    own = by_feature(model, library.importance) if library.importance else None
    if own is not None and library.scales_importance_to and own.sum():
        own = own / whole_of(model, own) * library.scales_importance_to
    columns = {name: by_feature(model, name) for name in _FIGURES} | {"library_default": own}
    counts = by_feature(model, "weight")
    assert counts is not None
    return [
        FeatureImportance(
            feature.name,
            weight=round(counts[i]),
            **{name: None if x is None else float(x[i]) for name, x in columns.items()},
        )
        for i, feature in enumerate(model.features)
    ]
