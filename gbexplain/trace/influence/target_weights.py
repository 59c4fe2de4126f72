"""Under squared loss, with the splits held fixed, a prediction is Σ k × y over the training rows.

Geertsema and Lu, "Instance-based Explanations for Gradient Boosting Machine Predictions with AXIL
Weights" (arXiv 2301.01864). Here every k comes from one pass, from the last tree to the first.

A tree is fitted to y − F. So whatever weight later trees put on a row's y, they put the opposite on
its F, and each leaf of this tree is part of the F of all its rows. A leaf's output therefore counts

    (1 if the asked row reaches it, else 0) − Σ k over its rows, from the later trees

times in the prediction, and each row that made the leaf gains that, times its part in the output.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.tree import TreePlace, rows_by_leaf
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.problem.dataset import Array
from gbexplain.trace.influence.credits import Credits, rate_of
from gbexplain.trace.run import Trace


def why_no_target_weights(trace: Trace) -> str | None:
    if not trace.setup.loss.is_linear:
        return "they need squared loss"
    if not trace.model.link.is_identity:
        return "they need each tree to be added to those before it"
    if trace.setup.alpha or trace.settings.bounds_weights:
        return "with α or a limit on the weights, a leaf is not linear in the targets"
    return None


@dataclass(frozen=True)
class TargetWeights:
    credits: Credits

    @cached_property
    def _kept(self) -> dict[int, Array]:
        return {}

    def from_tree(self, first: int) -> Array:
        """Each target's weight through the trees from this iteration on."""
        if first not in self._kept:
            trace = self.credits.trace
            k = 0 * trace.setup.weights.astype(object if trace.settings.fractions else float)
            for iteration in range(trace.settings.iterations, first - 1, -1):
                self._add_tree(k, iteration)
            self._kept[first] = k
        return self._kept[first]

    def _add_tree(self, k: Array, iteration: int) -> None:
        trace, place = self.credits.trace, TreePlace(iteration)
        setup, tree = trace.setup, trace.grown(iteration)[0]
        weights = setup.weights.astype(k.dtype)
        if (drawn := setup.draw(place).rows) is not None:
            weights = weights * np.bincount(drawn, minlength=len(k)).astype(k.dtype)
        for path, rows in rows_by_leaf(tree, setup.X).items():
            times = (path == self.credits.leaves[place]) - k.take(rows).sum()
            own = weights.take(rows)
            k[rows] += own * (times * rate_of(self._inputs, tree, path, H=own.sum()))

    @cached_property
    def _inputs(self) -> TreeInputs:
        """Any tree's will do, since a leaf's rate depends only on the settings and its H."""
        return self.credits.trace.tree(1).inputs

    @cached_property
    def base_is_mean(self) -> bool:
        """Otherwise the start does not come from the targets."""
        trace, setup = self.credits.trace, self.credits.trace.setup
        if trace.settings.base or not setup.has_base:
            return False
        mean = np.average(setup.y[0].astype(float), weights=setup.weights.astype(float))
        return bool(abs(float(trace.base[0]) - mean) <= 1e-6 * setup.gradient_size)

    @property
    def of_start(self) -> Number:
        """What the trees leave of the whole weight, which is 1."""
        return 1 - self.from_tree(1).sum()

    @cached_property
    def values(self) -> Array:
        k = self.from_tree(1)
        weights = self.credits.trace.setup.weights.astype(k.dtype)
        return k + self.of_start * weights / weights.sum() if self.base_is_mean else k
