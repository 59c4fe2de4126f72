"""A forest, or one decision tree, as a model whose leaves add to margins, like any other.

Each of n trees adds 1/n of its own answer, so a row's margin is the mean of the answers: a number,
or a class's share. No link follows, and SHAP values are in the prediction's own units.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gbexplain.engine.forest import LEAF, Comparing, Forest, NodeLists
from gbexplain.losses.links import Link, likeliest
from gbexplain.problem import Column
from gbexplain.trees.model import Identity, Model


def mean_model(
    identity: Identity,
    features: Sequence[Column],
    classes: tuple[str, ...] | None,
    trees: Sequence[NodeLists],
    comparing: Comparing,
) -> Model:
    """A tree's `value` has each node's answer: a number, or a list with a share for each class.

    Two classes need only the second's share. Any further output has a copy of every tree.
    """
    copies = []
    for tree in trees:
        is_leaf = np.array(tree.left) == LEAF
        answers = np.array(tree.value).reshape(len(is_leaf), -1).T * is_leaf
        outputs = answers[-1:] if classes and len(classes) == 2 else answers
        copies += [
            replace(tree, output=k, value=value, is_copy=k > 0) for k, value in enumerate(outputs)
        ]
    forest = Forest(copies, comparing)
    model = Model(
        identity=identity,
        features=features,
        base=np.zeros(forest.outputs.max() + 1, dtype=forest.value.dtype),
        forest=forest,
        link=Link(is_share=bool(classes)),
        classes=classes,
        leaves_hold="answers",
        answers=forest.value,
    )
    return model.first(len(trees))


def votes_of(model: Model, leaves: Sequence[int]) -> list[int]:
    """Each tree's class, from the leaf that a row reaches in every copy of every tree."""
    shares = model.held_by_leaves[list(leaves)].reshape(-1, len(model.base))
    return list(likeliest(shares.T).tolist())
