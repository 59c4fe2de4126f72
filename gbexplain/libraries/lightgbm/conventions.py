"""How LightGBM searches: by bins, with row counts estimated from H, and categories in groups."""

from collections.abc import Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from gbexplain.engine import losses
from gbexplain.engine.lines import Line, line_for
from gbexplain.engine.sorting import SortedFeature
from gbexplain.libraries.histograms import Histograms
from gbexplain.libraries.lightgbm import bins
from gbexplain.problem import Settings, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import Direction

MOST_ONE_BY_ONE = 3  # with more categories than this, they are grouped
_LARGEST_GROUP = 32


def hessian_scale(loss: str, n_classes: int, poisson_step: float = 0.7) -> float:
    if loss == "softmax":
        return n_classes / max(n_classes - 1, 1)
    return float(np.exp(poisson_step)) if loss == "poisson" else 1


def _estimated_rows(H_of_bins: Array, n_rows: int, H: float) -> Array:
    """A histogram holds no counts, so each bin is taken to have its share of H."""
    return np.floor(H_of_bins * (n_rows / H if H else 0) + 0.5)


def _omits_first(feature: SortedFeature) -> bool:
    """A histogram leaves out the bin for 0, or else one that holds 70% of the rows."""
    bins = feature.bins_of(feature.distinct).astype(int)
    sizes = np.append(np.bincount(bins, feature.counts), len(feature.missing_rows))
    if sizes.max() >= 0.7 * len(feature.values):
        return bool(sizes.argmax() == 0)
    return bool(feature.bins_of(np.array(0.0)) == 0)


class LightGBM(Histograms):
    gamma_prunes = centres_scores = weighs_lone_root = False
    drops_features = True

    def __init__(self, settings: Settings, n_classes: int):
        super().__init__(hessian_scale(settings.loss, n_classes))
        self.settings = settings
        self._binning = settings.max_bin or 255, settings.min_data_in_bin or 1
        self._categories: WeakKeyDictionary[SortedFeature, list[int]] = WeakKeyDictionary()

    def loss(self, settings: Settings, n_classes: int) -> losses.Loss:
        loss = super().loss(settings, n_classes)
        return replace(loss, is_centred=False) if isinstance(loss, losses.Softmax) else loss

    def edges(self, feature: SortedFeature, settings: Settings) -> Array | None:
        return bins.number_edges(feature, *self._binning)

    def categories(self, feature: SortedFeature) -> list[int]:
        if feature not in self._categories:
            self._categories[feature] = bins.binned_categories(feature, *self._binning)
        return self._categories[feature]

    def smoothing(self, feature: SortedFeature) -> float:
        is_grouped = feature.is_text and len(self.categories(feature)) > MOST_ONE_BY_ONE
        return (self.settings.cat_l2 or 0) if is_grouped else 0

    def counts(self, line: Line, h: Array) -> tuple[Array, Array]:
        """The side that the scan adds up is estimated, and the other has the rest."""
        if line.feature.edges is None and not line.feature.is_text:
            return super().counts(line, h)
        own, n_rows = h.take(line.rows), len(line.rows)
        numbers = line.feature.bins_of(line.feature.values.take(line.rows))
        places = np.nan_to_num(numbers + 1).astype(int)
        estimates = _estimated_rows(np.bincount(places, own), n_rows, own.sum())
        so_far = np.cumsum(estimates[places] / np.bincount(places)[places])
        left = np.rint(so_far.take(line.cuts - 1))
        if not line.feature.is_text and (line.missing != "right" or _omits_first(line.feature)):
            left += n_rows - np.rint(so_far[-1])
        return left, n_rows - left

    def lines(self, feature: SortedFeature, rows: Array, g: Array, h: Array) -> Iterator[Line]:
        if not feature.is_text:
            yield from super().lines(feature, rows, g, h)
            return
        for codes, is_small in self._groups(feature, rows, g, h):
            line = line_for(feature, rows, Split(feature.index, "in", None, codes, "right"))
            if 0 < line.cuts[0] < len(rows):
                yield line._replace(is_small_group=is_small)

    def in_order(self, feature: SortedFeature, rows: Array, g: Array, h: Array) -> dict[int, float]:
        """The categories with cat_smooth rows or more, by G / (H + cat_smooth), and their rows."""
        smooth, values = self.settings.cat_smooth or 0, feature.values[rows]
        codes = self.categories(feature)
        G, H = (np.array([x[rows[values == code]].sum() for code in codes]) for x in (g, h))
        sizes = _estimated_rows(H, len(rows), h[rows].sum())
        ratios = np.divide(G, H + smooth, out=np.zeros(len(G)), where=H + smooth > 0)
        # Equal ratios keep the bins' order, whatever rounding has done to their last digits.
        order = np.argsort((ratios / (np.abs(ratios).max() or 1)).round(10), kind="stable").tolist()
        return {codes[i]: float(sizes[i]) for i in order if sizes[i] >= smooth}

    def _groups(
        self, feature: SortedFeature, rows: Array, g: Array, h: Array
    ) -> Iterator[tuple[tuple[int, ...], bool]]:
        """The categories that each candidate sends left, and whether it is passed over."""
        settings, codes = self.settings, self.categories(feature)
        if len(codes) <= MOST_ONE_BY_ONE:
            yield from (((code,), False) for code in codes)
            return
        sizes, least = self.in_order(feature, rows, g, h), settings.min_data_per_group or 1
        values = feature.values[rows]
        for order in (list(sizes), list(sizes)[::-1]):
            on_left = gathered = H = 0.0
            for i, code in enumerate(order[: min(_LARGEST_GROUP, (len(order) + 1) // 2)]):
                on_left, gathered = on_left + sizes[code], gathered + sizes[code]
                H += h[rows[values == code]].sum()
                is_small = min(gathered, len(rows) - on_left) < least
                if not is_small and on_left >= settings.min_leaf and settings.min_child_weight <= H:
                    gathered = 0
                yield tuple(sorted(order[: i + 1])), is_small

    def missing_first(self, feature: SortedFeature, lowest: float) -> bool:
        """The scan downwards reaches that split only if there is an empty bin below the node's."""
        return feature.edges is not None and bool(feature.bins_of(np.array(lowest)) > 0)

    def thresholds(
        self, feature: SortedFeature, low: Array, high: Array, missing: Direction | None
    ) -> Array:
        if feature.edges is None or missing == "right":
            return super().thresholds(feature, low, high, missing)
        return feature.edges[feature.edges.searchsorted(high, side="right") - 1]

    def split(self, feature: SortedFeature, threshold: float, missing: Direction | None) -> Split:
        if missing is None and not len(feature.missing_rows):  # a gap would then count as 0
            missing = "left" if threshold >= 0 else "right"
        return super().split(feature, threshold, missing)

    def prefer(self, feature: SortedFeature, tied: list[Direction | None]) -> int:
        """It scans downwards with missing values on the left, and then upwards."""
        downwards = [i for i, way in enumerate(tied) if way != "right"]
        return downwards[-1] if downwards and not feature.is_text else 0
