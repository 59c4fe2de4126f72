"""AdaBoost's trees as a model whose leaves add to margins, like any other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gbexplain.engine.forest import LEAF, Comparing, Forest, NodeLists
from gbexplain.losses import links
from gbexplain.problem import Column
from gbexplain.trees.model import Identity, Model

REGRESSION = (
    "AdaBoost for regression (AdaBoost.R2) is not covered: use --algo gb to predict a number"
)


class Voter(NamedTuple):
    tree: NodeLists
    votes: Any  # by node: +1 or −1, or with three or more classes a class's number
    alpha: float


def voting_model(
    identity: Identity,
    features: Sequence[Column],
    classes: tuple[str, ...],
    voters: Sequence[Voter],
    comparing: Comparing,
    gives_probabilities: bool,
) -> Model:
    """With three or more classes, each has a copy of every tree, which adds α where it wins."""
    n_margins = len(classes) if len(classes) > 2 else 1
    trees = []
    for tree, votes, alpha in voters:
        is_leaf = np.array(tree.left) == LEAF
        votes = np.nan_to_num(np.array(votes, dtype=float))
        H = np.array(tree.H, dtype=float)
        gain = np.array(tree.gain)
        for k in range(n_margins):
            value = alpha * is_leaf * (votes if n_margins == 1 else votes == k)
            copy = replace(tree, output=k, value=value, H=H, gain=gain)
            trees.append(replace(copy, scale=float(alpha), is_copy=k > 0))
    alphas = tuple(float(voter.alpha) for voter in voters)
    link = links.Link(links.identity if n_margins > 1 else links.sign_of)
    if gives_probabilities:
        link = probabilities(len(classes), alphas)
    forest = Forest(trees, comparing)
    base = np.zeros(n_margins)
    return Model(identity, features, base, forest, link=link, classes=classes, leaves_hold="votes")


def probabilities(K: int, alphas: Sequence[float]) -> links.Link:
    """scikit-learn's: from each class's share of all the votes."""
    if K == 2:
        return links.Link(links.sigmoid, 2, sum(alphas) or 1)
    return links.Link(links.softmax, K / (K - 1) ** 2, sum(alphas) or 1)


def voted(model: Model, leaf: int) -> int:
    """The class that a leaf of a tree's first copy votes for."""
    forest = model.forest
    tree = model.forest.tree_of[leaf]
    values = forest.value[forest.roots[tree : tree + len(model.base)] + leaf - forest.roots[tree]]
    return int(values[0] > 0) if len(values) == 1 else int(values.argmax())
