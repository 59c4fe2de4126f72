"""The SHAP values of `shap.py`, leaf by leaf, without listing subsets.

For each feature on the way to a leaf, let z be the share of cover that its splits pass, and o be 1
if the row passes them all, or else 0. The leaf is reached with chance Π o × Π z, over the known
and the unknown features. Summed over subsets with Shapley's weights, that gives feature i

    value × (oᵢ − zᵢ) × ∫₀¹ Π (zⱼ + t × (oⱼ − zⱼ)) dt,  with the product over the other features.

The integrand is a polynomial, so a few Gauss points give the integral exactly.
"""

from functools import cache

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.trees.background_shap import Against, Background
from gbexplain.trees.leaf_paths import Leaves, Progress, summed
from gbexplain.trees.model import Model


@cache
def _gauss(n_features: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss(max(1, (n_features + 1) // 2))
    return (points + 1) / 2, weights / 2


def subset_weights(z: Array, o: Array) -> Array:
    """The integral, for each feature. Both arrays have the features on their first axis."""
    integral, rise = np.zeros(np.broadcast_shapes(z.shape, o.shape)), o - z
    for point, weight in zip(*_gauss(len(z)), strict=True):
        factors = np.maximum(z + point * rise, 1e-100)
        integral += weight * factors.prod(axis=0) / factors
    return integral


def _by_cover(leaves: Leaves, patterns: Array) -> Array:
    z = leaves.paths.shares[leaves.which, : leaves.width].T[:, :, None]
    o = 1.0 - leaves.bits(patterns)
    return (o - z) * subset_weights(z, o)


def shap_values(
    model: Model, X: Array, progress: Progress | None = None, background: Background | None = None
) -> Array:
    """(K, n_features, n_rows). A combination's value is shared equally among its features."""
    parts = Against(background) if background else _by_cover
    values = summed(model, X, model.forest.outputs, parts, progress)
    n_features = len(model.features)
    for i, features in enumerate(model.players[n_features:], start=n_features):
        values[:, list(features)] += values[:, [i]] / len(features)
    return values[:, :n_features]


def by_tree(model: Model, x: Array, background: Background | None = None) -> Array:
    """(n_trees, n_players), for one row."""
    parts = Against(background) if background else _by_cover
    return summed(model, x[:, None], np.arange(len(model.forest.roots)), parts)[:, :, 0]
