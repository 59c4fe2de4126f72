"""G, H and similarity of a tree's nodes, from what its file stores and with no table."""

from dataclasses import dataclass

import numpy as np

from gbexplain.engine import formulas
from gbexplain.models.model import Model


@dataclass(frozen=True)
class Sums:
    G: float
    H: float
    weight: float
    similarity: float


def stored_sums(
    model: Model, tree: int, eta: float, lam: float, alpha: float
) -> dict[int, Sums] | None:
    """A leaf is η × −G / (H + λ), which gives its G. A split's is the sum of its children's.

    None unless the gains that follow are the ones that the file stores.
    """
    forest, sums = model.forest, dict[int, Sums]()
    nodes = [node for _, node in forest.nodes(tree)]
    if forest.gain is None or forest.linear or len(nodes) == 1:
        return None
    checked = 0
    for node in reversed(nodes):
        if forest.is_leaf[node]:
            weight, H = (
                float(forest.value[node]) / eta,
                float((forest.count if forest.H is None else forest.H)[node]),
            )
            G = 0 - weight * (H + lam) - alpha * float(np.sign(weight))
        else:
            left, right = sums[forest.left[node]], sums[forest.right[node]]
            G, H = left.G + right.G, left.H + right.H
            G = 0.0 if abs(G) < 3e-7 * abs(left.G) else G  # all that float32 leaves of 0
        sums[node] = Sums(
            G,
            H,
            float(formulas.leaf_weight(G, H, lam, alpha)),
            float(formulas.similarity(G, H, lam, alpha)),
        )
        if not forest.is_leaf[node] and not (forest.odd[node] and forest.H is None):
            gain = formulas.gain(left.similarity, right.similarity, sums[node].similarity)
            if abs(gain - forest.gain[node]) > 1e-4 * abs(gain) + 2e-5 * (
                left.similarity + right.similarity
            ):
                return None
            checked += 1
    return sums if checked else None
