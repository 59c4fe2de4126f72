"""The parts of SHAP's definition. `steps/shap.py` follows it, and `fast_shap.py` is a short cut.

With only some features known, a tree is expected to add what the row's own way gives at splits on
those features, and the cover-weighted mean of both sides at the others. A feature's SHAP value is
how much knowing it moves that expectation, averaged over every order of learning the features.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import factorial

import numpy as np

from gbexplain.engine.forest import Forest
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model


def check_defined(model: Model, by_cover: bool = True) -> None:
    if model.n_folds > 1:
        raise InputError(
            f"This CalibratedClassifierCV averages {model.n_folds} models after calibrating each, "
            "so it has no one raw score for SHAP values to add up to. Pass one of "
            "calibrated_classifiers_[i].estimator, or calibrate with ensemble=False."
        )
    if model.forest.linear:
        raise InputError(
            "SHAP values are not defined for linear leaves, which have no one value to average. "
            "predict works them out."
        )
    if by_cover:
        _ = model.forest.cover  # a file that stores none is refused before any output


def own_side(forest: Forest, node: int, x: Array) -> int:
    """The child that the row x goes to."""
    goes_left = forest.goes_left(np.array([node]), forest.held(x[[forest.feature[node]]]))[0]
    return int(forest.left[node] if goes_left else forest.right[node])


def features_of(model: Model, tree: int) -> list[int]:
    """As players: CatBoost's combinations of features each count as one."""
    forest = model.forest
    return sorted({int(model.player_at[i]) for _, i in forest.nodes(tree) if not forest.is_leaf[i]})


def subsets(features: Sequence[int]) -> Iterator[tuple[int, ...]]:
    for size in range(len(features) + 1):
        yield from combinations(features, size)


def shapley_weight(n_known: int, n_features: int) -> Fraction:
    """The share of all orders in which a feature comes just after one given set of others.

    >>> [str(shapley_weight(size, 3)) for size in range(3)]
    ['1/3', '1/6', '1/3']
    """
    return Fraction(factorial(n_known) * factorial(n_features - n_known - 1), factorial(n_features))
