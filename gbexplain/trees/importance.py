"""Feature importance under each of its definitions."""

from dataclasses import dataclass

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model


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


def _change(model: Model, pairs_leaves: bool) -> Array:
    """CatBoost's PredictionValuesChange: W₁W₂ / (W₁ + W₂) × (v₁ − v₂)², for each split.

    In a symmetric tree it is summed over the pairs of leaves that differ only at the split.
    """
    forest, owner = model.forest, np.arange(len(model.own_splits))
    one, other, change = (
        forest.left[model.own_splits],
        forest.right[model.own_splits],
        np.zeros(len(owner)),
    )
    while len(owner):
        done = forest.is_leaf[one] | (not pairs_leaves)
        W1, W2 = forest.cover[one[done]], forest.cover[other[done]]
        gaps = forest.mean[one[done]] - forest.mean[other[done]]
        np.add.at(change, owner[done], W1 * W2 / np.maximum(W1 + W2, 1e-300) * gaps**2)
        one, other = (np.r_[forest.left[x[~done]], forest.right[x[~done]]] for x in (one, other))
        owner = np.tile(owner[~done], 2)
    return change


def of_each_split(model: Model, definition: str) -> Array | None:
    """What each split adds to its feature's total."""
    forest, splits = model.forest, model.own_splits
    if definition.startswith("change"):
        return _change(model, pairs_leaves=definition == "change")
    if definition == "weight":
        return np.ones(len(splits))
    if "cover" in definition and not forest.has_covers:
        return None
    figures = forest.cover if "cover" in definition else forest.gain
    if figures is None:
        return None
    each = figures[splits].astype(float)
    if definition == "votes":
        trees = forest.tree_of[splits]
        in_tree = np.bincount(trees, each)[trees]
        shares = np.divide(each, in_tree, out=np.ones(len(each)), where=in_tree != 0)
        if model.identity.library.key != "gbexplain":  # which gives a tree that gains nothing none
            shares *= in_tree > 0
        return shares * np.array(forest.scales)[trees]
    return (
        each / forest.cover[forest.roots[forest.tree_of[splits]]].astype(float)
        if definition == "tree_gain"
        else each
    )


def by_feature(model: Model, definition: str) -> Array | None:
    """A split on a target statistic is shared equally among the statistic's features."""
    each, n_features = of_each_split(model, definition), len(model.features)
    if each is None:
        return None
    sums = np.bincount(model.forest.feature[model.own_splits], each, len(model.columns)).astype(
        float
    )
    for statistic, amount in zip(model.statistics, sums[n_features:], strict=True):
        np.add.at(
            sums,
            list(statistic.features),
            amount / (1 if definition == "weight" else len(statistic.features)),
        )
    sums = sums[:n_features]
    counts = by_feature(model, "weight") if definition in ("gain", "cover") else None
    return sums if counts is None else sums / np.maximum(counts, 1)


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
    columns = [
        *(
            by_feature(model, name)
            for name in ("weight", "gain", "total_gain", "cover", "total_cover")
        ),
        own,
    ]
    found = []
    for i, feature in enumerate(model.features):
        weight, gain, total_gain, cover, total_cover, default = (
            None if x is None else float(x[i]) for x in columns
        )
        found.append(
            FeatureImportance(
                feature.name,
                round(weight or 0),
                gain,
                total_gain,
                cover,
                total_cover,
                default,
            )
        )
    return found
