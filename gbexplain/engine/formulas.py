"""The formulas that score a split and weigh a leaf. Next: `boosting.py`.

Equation numbers are those of Chen and Guestrin, "XGBoost: A Scalable Tree Boosting System" (2016).

    G, H   the sums of the gradients g and the hessians h of a node's rows
    lam    λ, the L2 penalty on a leaf's weight
    alpha  α, the L1 penalty

Plain gradient boosting uses the same formulas with h = 1 and no penalties. Similarity is then
(Σr)² / n, and the gain is the drop in the SSE of the residuals r.
"""

from typing import Any

import numpy as np

from gbexplain.problem.dataset import Array

Number = Any  # a float, a Fraction, or an array of either

FLAT = 1e-150  # at or below this, H + λ counts as 0: the loss has no curvature to step along


def shrink(G: Number, alpha: Number) -> Number:
    """T(G): G moved α towards zero, and no further.

    >>> float(shrink(58, 10)), float(shrink(-4, 10))
    (48.0, 0.0)
    """
    return G - np.minimum(np.maximum(G, -alpha), alpha) if alpha else G


def _over_curvature(value: Number, H: Number, lam: Number) -> Number:
    """value / (H + λ), or 0 where that would divide by 0."""
    if lam > FLAT:
        return value / (H + lam)
    return value / (H + lam + (H <= FLAT)) * (H > FLAT)


def similarity(G: Number, H: Number, lam: Number = 0, alpha: Number = 0) -> Number:
    """G² / (H + λ): twice what the best weight for these rows takes off the loss (equation 6).

    >>> similarity(G=-58, H=3, lam=1)
    841.0
    """
    return _over_curvature(shrink(G, alpha) ** 2, H, lam)


def gain(left: Number, right: Number, parent: Number) -> Number:
    """How much a split adds to the similarity: the bracket of equation 7, with no ½ and no γ.

    >>> round(gain(left=3364 / 3, right=841, parent=0), 2)
    1962.33
    """
    return left + right - parent


def leaf_weight(G: Number, H: Number, lam: Number = 0, alpha: Number = 0) -> Number:
    """−G / (H + λ), before the learning rate is applied (equation 5).

    >>> leaf_weight(G=-58, H=3, lam=1)
    14.5
    """
    return _over_curvature(0 - shrink(G, alpha), H, lam)


def similarity_at(w: Number, G: Number, H: Number, lam: Number, alpha: Number = 0) -> Number:
    """Twice what any weight w takes off the loss (equation 4). At the best, it is `similarity`.

    >>> similarity_at(14.5, G=-58, H=3, lam=1), similarity_at(2, G=-58, H=3, lam=1)
    (841.0, 216)
    """
    return 0 - (2 * G * w + (H + lam) * w * w + 2 * alpha * abs(w))


def running_sse(residuals: Array, weights: Array) -> Array:
    """The SSE about their own mean of the first row, the first two rows, and so on.

    Each row adds its squared distance from the mean of those before it (Welford's method).
    The shorter Σr² − (Σr)²/n would lose every digit on residuals near 1e9.

    >>> running_sse(np.array([-34.0, -24.0, -4.0]), np.ones(3)).round(2).tolist()
    [0.0, 50.0, 466.67]
    """
    offsets = residuals - residuals[0]
    seen = np.cumsum(weights)
    means = np.cumsum(weights * offsets) / seen
    added = weights[1:] * seen[:-1] / seen[1:] * (offsets[1:] - means[:-1]) ** 2
    return np.concatenate([offsets[:1], np.cumsum(added)])
