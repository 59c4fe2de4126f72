"""A node's score and weight from its G and H, whether a table gave those or a model's leaves.

Equation numbers are those of Chen and Guestrin, "XGBoost: A Scalable Tree Boosting System" (2016).
T is G, shrunk by any L1 penalty, and the curvature is H + λ. `engine/formulas.py` has the kernels.
"""

from gbexplain.expression import Expression, apply, sign


def shrunk(G: Expression, alpha: Expression) -> Expression:
    return sign(G) * apply("Max", abs(G) - alpha, 0)


def weight(T: Expression, curvature: Expression) -> Expression:
    """Equation 5, before the learning rate is applied."""
    return -T / curvature


def similarity(T: Expression, curvature: Expression) -> Expression:
    """Twice what the best weight for these rows takes off the loss (equation 6)."""
    return T**2 / curvature


def gain(left: Expression, right: Expression, parent: Expression) -> Expression:
    """From three similarities: the bracket of equation 7, with no ½ and no γ."""
    return left + right - parent
