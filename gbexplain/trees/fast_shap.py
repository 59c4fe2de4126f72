"""The SHAP values of `shap.py`, leaf by leaf, without listing subsets.

For each feature on the way to a leaf, let z be the share of cover that its splits pass, and o be 1
if the row passes them all, or else 0. The leaf is reached with chance Π o × Π z, over the known
and the unknown features. Summed over subsets with Shapley's weights, that gives feature i

    value × (oᵢ − zᵢ) × ∫₀¹ Π (zⱼ + t × (oⱼ − zⱼ)) dt,  with the product over the other features.

The integrand is a polynomial, so a few Gauss points give the integral exactly.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from gbexplain.problem import limits
from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model

_ROWS, _NUMBERS = 2048, 500_000  # at once
_MOST_FEATURES = 62  # on one path, as each takes a bit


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


class _Paths:
    """The ways to some leaves. Each distinct feature on a way has a slot."""

    def __init__(self, model: Model, leaves: Array):
        forest = model.forest
        self.forest, self.leaves, every = forest, leaves, np.arange(len(leaves))
        self.steps: list[tuple[Array, Array, Array]] = []  # which leaves, a node of each, its slot
        features = np.full((max(forest.depth, 1), len(leaves)), -1)
        z, used, nodes = np.ones(features.shape), np.zeros(len(leaves), dtype=int), leaves
        while (has_parent := forest.parent[nodes] >= 0).any():
            every, nodes = every[has_parent], nodes[has_parent]
            feature = model.player_at[forest.parent[nodes]]
            is_same = features[:, every] == feature
            slots = np.where(is_same.any(axis=0), is_same.argmax(axis=0), used[every])
            used[every] = np.maximum(used[every], slots + 1)
            features[slots, every] = feature
            z[slots, every] *= forest.share[nodes].astype(float)
            self.steps.append((every, nodes, slots))
            nodes = forest.parent[nodes]
        width = max(int(used.max()), 1)
        limits.check_count(width, _MOST_FEATURES, "features on one path", "SHAP")
        self.features, self.z = features[:width].clip(0), z[:width, :, None]

    def failures(self, X: Array) -> Array:
        """(n_leaves, n_rows), with a bit set for each slot whose splits the row fails."""
        forest, kind = self.forest, np.uint8 if len(self.z) <= 8 else np.uint64
        failed = np.zeros((len(self.leaves), X.shape[1]), dtype=kind)
        for every, nodes, slots in self.steps:
            above, each = np.unique(forest.parent[nodes], return_inverse=True)
            left = forest.goes_left(above[:, None], X[forest.feature[above]])
            strays = left[each] != (forest.left[above][each] == nodes)[:, None]
            failed[every] |= strays * np.left_shift(np.int64(1), slots).astype(kind)[:, None]
        return failed

    def _for(self, failed: Array) -> Array:
        bits = np.arange(len(self.z), dtype=failed.dtype)[:, None, None]
        o = 1.0 - (failed >> bits & 1)
        values = self.forest.value[self.leaves].astype(float)[:, None]
        return values * (o - self.z) * subset_weights(self.z, o)

    def contributions(self, X: Array) -> Array:
        """(n_slots, n_leaves, n_rows). With many rows, each pattern of failures is done once."""
        failed, n_patterns = self.failures(X), 2 ** len(self.z)
        if n_patterns >= X.shape[1]:
            return self._for(failed)
        table = self._for(np.arange(n_patterns)[None, :]).reshape(len(self.z), -1)
        starts = n_patterns * np.arange(len(self.leaves))[:, None]
        return table.take(starts + failed.astype(np.intp), axis=1)


def _summed(
    model: Model, X: Array, group: Array, progress: Callable[[int, int], None] | None
) -> Array:
    """(n_groups, n_players, n_rows), where `group` gives each tree's."""
    forest, n_features, n_rows = model.forest, len(model.players), X.shape[1]
    sums = np.zeros(((group.max() + 1) * n_features, n_rows))
    size = max(1, min(2000, _NUMBERS // (max(forest.depth, 1) * min(n_rows, _ROWS))))
    X = forest.held(X)
    for start in range(0, len(model.leaves), size):
        paths = _Paths(model, model.leaves[start : start + size])
        places = group[forest.tree_of[paths.leaves]] * n_features + paths.features
        targets, each = np.unique(places.ravel(), return_inverse=True)
        adds_to = (each == np.arange(len(targets))[:, None]).astype(float) if n_rows > 1 else None
        for first in range(0, n_rows, _ROWS):
            rows = slice(first, first + _ROWS)
            parts = paths.contributions(X[:, rows]).reshape(places.size, -1)
            sums[targets, rows] += (
                np.bincount(each, parts[:, 0])[:, None] if adds_to is None else adds_to @ parts
            )
        if progress:
            progress(start, len(model.leaves))
    return sums.reshape(-1, n_features, n_rows)


def shap_values(
    model: Model, X: Array, progress: Callable[[int, int], None] | None = None
) -> Array:
    """(K, n_features, n_rows). A combination's value is shared equally among its features."""
    values, n_features = _summed(model, X, model.forest.outputs, progress), len(model.features)
    for i, features in enumerate(model.players[n_features:], start=n_features):
        values[:, list(features)] += values[:, [i]] / len(features)
    return values[:, :n_features]


def by_tree(model: Model, x: Array) -> Array:
    """(n_trees, n_players), for one row."""
    return _summed(model, x[:, None], np.arange(len(model.forest.roots)), None)[:, :, 0]
