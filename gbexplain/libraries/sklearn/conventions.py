"""How scikit-learn's GradientBoosting places thresholds and takes medians."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gbexplain.engine.conventions import Conventions
from gbexplain.engine.formulas import Number
from gbexplain.engine.sampling import OneStream
from gbexplain.engine.sorting import SortedFeature
from gbexplain.losses.loss import Loss
from gbexplain.losses.robust import Robust
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import Direction


class SklearnSampler(OneStream):
    """One draw of rows serves all the trees of an iteration."""

    def stream(self) -> Iterator[tuple[Array, None]]:
        random = np.random.RandomState(self.seed)
        while True:
            wanted, is_drawn = max(1, int(self.subsample * self.n_rows)), []
            # Each row is taken with the chance that the rows still wanted have among those left.
            for i, chance in enumerate(random.uniform(size=self.n_rows).tolist()):
                is_drawn.append(chance * (self.n_rows - i) < wanted)
                wanted -= is_drawn[-1]
            for _ in range(self.n_trees):
                random.randint(0, 2**31 - 1)  # each tree's own seed
                yield np.array(is_drawn), None


class SklearnArithmetic(Conventions):
    """How it takes medians and tells values apart. `verify` adds only this to the textbook."""

    tidy = False
    same_value = 1e-7

    def loss(self, textbook: Loss) -> Loss:
        return replace(textbook, like_sklearn=True)

    def start(self, loss: Loss, y: Array, weights: Array, weighted: bool) -> list[Number]:
        if isinstance(loss, Robust) and not weighted:  # only then does it interpolate
            return [float(np.percentile(y[0], 100 * loss.centre_share))]
        return super().start(loss, y, weights, weighted)


class Sklearn(SklearnArithmetic):
    operator = "<="
    float32 = "value"
    fast = False
    rounds_features = True
    splits_without_gain = True
    sampler = SklearnSampler

    def thresholds(
        self, feature: SortedFeature, low: Array, high: Array, missing: Direction | None
    ) -> Array:
        return low / 2 + high / 2
