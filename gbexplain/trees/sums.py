"""G, H and similarity of a tree's nodes, from what its file stores and with no table."""

from dataclasses import dataclass

import numpy as np

from gbexplain.engine import formulas
from gbexplain.trees.model import Model


@dataclass(frozen=True)
class Sums:
    G: float
    H: float
    weight: float
    similarity: float
    cat_l2: float  # what LightGBM adds to λ for each side of a split among many categories
    as_side: float  # its similarity in its parent's gain, which has that penalty


def stored_sums(
    model: Model, tree: int, eta: float, lam: float, alpha: float
) -> dict[int, Sums] | None:
    """A leaf is η × −G / (H + λ), which gives its G. A split's is the sum of its children's.

    None unless the gains that follow are the ones that the file stores.
    """
    forest, sums = model.forest, dict[int, Sums]()
    splits = [node for _, node in forest.nodes(tree) if not forest.is_leaf[node]]
    is_checked = [node for node in splits if not (forest.odd[node] and forest.H is None)]
    if forest.gain is None or forest.linear or not is_checked:
        return None

    def of(G: float, H: float, cat_l2: float) -> Sums:
        return Sums(
            G,
            H,
            weight=float(formulas.leaf_weight(G, H, lam + cat_l2, alpha)),
            similarity=float(formulas.similarity(G, H, lam, alpha)),
            cat_l2=cat_l2,
            as_side=float(formulas.similarity(G, H, lam + cat_l2, alpha)),
        )

    def side(node: int, cat_l2: float) -> Sums:
        if not forest.is_leaf[node]:
            return of(sums[node].G, sums[node].H, cat_l2)
        weight = float(forest.value[node]) / eta
        H = float((forest.count if forest.H is None else forest.H)[node])
        return of(0 - weight * (H + lam + cat_l2) - alpha * float(np.sign(weight)), H, cat_l2)

    def family(node: int, cat_l2: float) -> tuple[float, Sums, Sums, Sums]:
        """How far the gain is from the stored one, and the sums of both sides and the parent."""
        left = side(forest.left[node], cat_l2)
        right = side(forest.right[node], cat_l2)
        G = left.G + right.G
        G = 0.0 if abs(G) < 3e-7 * abs(left.G) else G  # all that float32 leaves of 0
        parent = of(G, left.H + right.H, 0)
        gain = formulas.gain(left.as_side, right.as_side, parent.similarity)
        return abs(gain - forest.gain[node]), left, right, parent

    for node in reversed(splits):
        # The file does not say which splits were among many categories. Their gains do.
        penalties = [0, model.training.known.get("cat_l2", 0)] if forest.by_category[node] else [0]
        gap, left, right, parent = min((family(node, x) for x in penalties), key=lambda x: x[0])
        allowed = 1e-4 * abs(forest.gain[node]) + 2e-5 * (left.as_side + right.as_side)
        if gap > allowed and node in is_checked:
            return None
        sums |= {forest.left[node]: left, forest.right[node]: right, node: parent}
    return sums
