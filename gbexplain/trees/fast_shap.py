"""The SHAP values that `shap.py` defines, leaf by leaf, without listing subsets.

For each feature on the way to a leaf, let z be the share of cover that its splits pass, and o be 1
if the row passes them all, or else 0. The leaf is reached with chance Π o × Π z, over the known
and the unknown features. Summed over subsets with Shapley's weights, that gives feature i

    value × (oᵢ − zᵢ) × ∫₀¹ Π (zⱼ + t × (oⱼ − zⱼ)) dt,  with the product over the other features.

The integrand is a polynomial, so a few Gauss points give the integral exactly.
"""

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.trees import deep_shap
from gbexplain.trees.background_shap import Against, Background
from gbexplain.trees.leaf_paths import Leaves, Progress, summed
from gbexplain.trees.model import Model

_DEEP = 24  # levels, beyond which it is quicker for the leaves to share their work


def subset_weights(z: Array, o: Array) -> Array:
    """The integral, for each feature. Both arrays have the features on their first axis."""
    integral, rise = np.zeros(np.broadcast_shapes(z.shape, o.shape)), o - z
    for point, weight in zip(*deep_shap.gauss(len(z)), strict=True):
        factors = np.maximum(z + point * rise, 1e-100)
        integral += weight * factors.prod(axis=0) / factors
    return integral


def _by_cover(leaves: Leaves, patterns: Array) -> Array:
    z = leaves.paths.shares[leaves.which, : leaves.width].T[:, :, None]
    o = 1.0 - leaves.bits(patterns)
    return (o - z) * subset_weights(z, o)


def _summed(
    model: Model, X: Array, group: Array, background: Background | None, progress: Progress | None
) -> Array:
    if background:
        return summed(model, X, group, Against(background), progress)
    if model.forest.depth > _DEEP:
        return deep_shap.summed(model, X, group, progress)
    return summed(model, X, group, _by_cover, progress)


def shap_values(
    model: Model, X: Array, progress: Progress | None = None, background: Background | None = None
) -> Array:
    """(K, n_features, n_rows). A combination's value is shared equally among its features."""
    values = _summed(model, X, model.forest.outputs, background, progress)
    n_features = len(model.features)
    for i, features in enumerate(model.players[n_features:], start=n_features):
        values[:, list(features)] += values[:, [i]] / len(features)
    return values[:, :n_features]


def by_tree(model: Model, x: Array, background: Background | None = None) -> Array:
    """(n_trees, n_players), for one row."""
    trees = np.arange(len(model.forest.roots))
    return _summed(model, x[:, None], trees, background, None)[:, :, 0]
