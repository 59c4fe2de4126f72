"""Conventions: how numbers are held, where thresholds sit, how ties break and when γ applies.

`Conventions` itself is the textbook. Each folder of `gbexplain.libraries` has its library's.
"""

from fractions import Fraction
from typing import Any, Literal

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.sampling import Sampler
from gbexplain.engine.sorting import SortedFeature
from gbexplain.losses.loss import Loss
from gbexplain.problem import Settings, Split
from gbexplain.problem.dataset import Array, distinct
from gbexplain.problem.splits import Direction, Operator

_SIZES = 10.0 ** np.arange(-7, 15)
# What gives a number below each size 15 digits before the point. A float holds these exactly.
_SCALES = np.array([float(10**k) for k in range(22, -1, -1)])


def midpoints(low: Array, high: Array) -> Array:
    """Halfway between values, less the binary noise that a pencil would not produce.

    >>> midpoints(np.array([0.1]), np.array([0.2])).item(), (0.1 + 0.2) / 2
    (0.15, 0.15000000000000002)
    """
    half_low = low / 2
    half_high = high / 2
    middle = half_low + half_high
    half_gap = half_high - half_low
    scale = _SCALES[_SIZES.searchsorted(np.abs(middle) + half_gap, side="right")]
    tidied = np.rint(middle * scale) / scale
    middle = np.where(np.abs(tidied - middle) < half_gap / 1000, tidied, middle)
    return np.where(middle <= low, high, middle)  # neighbouring floats have nothing between them


def equal_bins(values: Array, n_bins: int) -> Array:
    """The edges of bins with equal numbers of rows, as nearly as equal values allow.

    >>> equal_bins(np.array([1.0, 2, 3, 4, 5, 6]), 3).tolist()
    [2.5, 4.5]
    """
    in_order = np.sort(values)
    in_order = in_order[: in_order.searchsorted(np.nan)]
    gaps = np.flatnonzero(in_order[1:] > in_order[:-1]) + 1  # the number of rows below each
    if len(gaps) >= n_bins:
        # Each edge goes in the gap nearest to its share of the rows, or the lower of two.
        wanted = np.arange(1, n_bins) * len(in_order) / n_bins
        above = gaps.searchsorted(wanted).clip(1, len(gaps) - 1)
        is_lower = wanted - gaps[above - 1] <= gaps[above] - wanted
        gaps = distinct(gaps[above - is_lower])
    return midpoints(in_order[gaps - 1], in_order[gaps])


Criterion = Any  # a kind of `TreeInputs`, which is built on these conventions


class Conventions:
    """The textbook's conventions, in float64."""

    operator: Operator = "<"
    float32: Literal["value", "both"] | None = None  # see `Split`
    tie = 1e-12  # gains this close, as a share of the node's squared gradients, are tied
    noise = 4 * 2.0**-52  # how far rounding may have moved a prediction, as a share of its size
    tidy = True  # what is zero but for that noise is made zero
    least_gain = 0.0  # a split needs more than this
    splits_without_gain = False  # unless this is set, and the residuals are not all equal
    gamma_prunes = True  # γ is applied to the grown tree from the bottom up, not while growing
    rounds_features = False  # to float32, before thresholds are placed between them
    same_value = 0.0  # no threshold goes between values this close
    starts_by_newton = False  # the base is one Newton step from log-odds of 0
    bounded_alpha = True  # α is taken off the similarity at a bounded weight
    centres_scores = True  # the classes' starting scores have their mean taken off
    weighs_lone_root = True  # a tree that makes no split still adds its root's weight
    sampler = Sampler
    fast = True  # the search in `fast/` finds the same splits under these rules

    def hold(self, values: Array) -> Array:
        """Targets, weights and settings, in the kind of number that the run computes with."""
        return values

    def loss(self, textbook: Loss) -> Loss:
        """A loss, as the run computes it."""
        return textbook

    def start(self, loss: Loss, y: Array, weights: Array, weighted: bool) -> list[Number]:
        """The starting prediction, when the settings give none."""
        return loss.best_constant(y, weights)

    def rounded(self, value: Number) -> Number:
        """A result as it is stored."""
        return value

    def criterion(self, textbook: Criterion) -> Criterion:
        """The class that scores splits and weighs leaves. A library may have its own."""
        return textbook

    def edges(self, feature: SortedFeature, settings: Settings) -> Array | None:
        """Those between a number feature's bins, or None if every gap is searched."""
        return equal_bins(feature.values, settings.max_bin) if settings.max_bin else None

    def smoothing(self, feature: SortedFeature) -> float:
        """What is added to λ on both sides of a split on this feature."""
        return 0

    def thresholds(
        self, feature: SortedFeature, low: Array, high: Array, missing: Direction | None
    ) -> Array:
        """The thresholds between neighbouring values of a node.

        `missing` is where missing values go, or None if the node has none. One neighbour is NaN
        for the split of all values from the missing ones, and so is that split's threshold.
        """
        if feature.edges is None:
            return midpoints(low, high)
        above_low = np.append(feature.edges, np.nan)[feature.edges.searchsorted(low, side="right")]
        return np.where(np.isnan(high), np.nan, above_low)

    def missing_first(self, feature: SortedFeature, lowest: float) -> bool:
        """Whether the split of missing values from all others has them on the left."""
        return False

    def parts_missing_one_way(self, feature: SortedFeature) -> bool:
        """Whether a monotone constraint takes missing values for lower than all others."""
        return False

    def usual_direction(self, feature: SortedFeature) -> Direction:
        """Where a missing value would go from a node that has none. Both ways tie; left wins."""
        return "left"

    def split(self, feature: SortedFeature, threshold: float, missing: Direction | None) -> Split:
        if threshold != threshold:
            return Split(feature.index, "present", missing="right")
        missing = missing or self.usual_direction(feature)
        return Split(feature.index, self.operator, threshold, missing=missing, float32=self.float32)

    def prefer(self, feature: SortedFeature, tied: list[Direction | None]) -> int:
        """Which of one feature's tied candidates wins, given where each sends missing values.

        They are listed by threshold, with missing-left first.
        """
        return 0


class Fractions(Conventions):
    """The textbook in exact arithmetic, where only equal gains are tied."""

    tie = noise = least_gain = 0
    tidy = fast = False

    def hold(self, values: Array) -> Array:
        exact = [Fraction(str(value)) for value in values.ravel().tolist()]
        return np.array(exact, dtype=object).reshape(values.shape)
