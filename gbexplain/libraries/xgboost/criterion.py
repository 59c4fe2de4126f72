"""XGBoost's similarity, gain and leaf weight, rounded to float32 where the library rounds them."""

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.criteria.gradients import Pair, SecondOrder
from gbexplain.engine.formulas import Number
from gbexplain.libraries.float32 import single


class WithoutBoundedAlpha(SecondOrder):
    """Before 3.4, α is left out of the similarity where weights are limited."""

    def similarity_with(self, G: Number, H: Number, lam: Number) -> Number:
        if self.setup.settings.bounds_weights:
            return formulas.similarity_at(self.step_with(G, H, lam), G, H, lam)
        return super().similarity_with(G, H, lam)


class InFloat32(SecondOrder):
    def similarity_with(self, G: Number, H: Number, lam: Number) -> Number:
        if self.setup.settings.bounds_weights:
            return _similarity_at(self.step_with(G, H, lam), G, H, lam, alpha=0)
        square = single(formulas.shrink(G, self.setup.alpha) ** 2)
        return single(square / np.maximum(single(H + lam), 1e-30))

    def gain(self, feature: int, G: Pair, H: Pair) -> Number:
        children = single(self.similarity(G[0], H[0]) + self.similarity(G[1], H[1]))
        return single(children - self.similarity(G[0] + G[1], H[0] + H[1]))

    def step_with(self, G: Number, H: Number, lam: Number) -> Number:
        """A root that is lighter than min_child_weight gets no weight at all."""
        weight = single(formulas.leaf_weight(G, H, lam, self.setup.alpha))
        return self.within_bounds(weight * (self.setup.min_child_weight <= H))


class InFloat32Since34(InFloat32):
    """From 3.4, every similarity is reached through the weight, and every root has one."""

    def similarity_with(self, G: Number, H: Number, lam: Number) -> Number:
        return _similarity_at(self.step_with(G, H, lam), G, H, lam, self.setup.alpha)

    def step_with(self, G: Number, H: Number, lam: Number) -> Number:
        return self.within_bounds(single(formulas.leaf_weight(G, H, lam, self.setup.alpha)))


def _similarity_at(w: Number, G: Number, H: Number, lam: Number, alpha: Number) -> Number:
    return single(-(2 * G * w + (H + lam) * single(w * w) + 2 * alpha * abs(w)))
