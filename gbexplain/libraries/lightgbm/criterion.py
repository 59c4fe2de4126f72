"""How LightGBM scores a node: row counts from H, categories in groups, and features dropped."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from gbexplain.engine.lines import Line, line_for
from gbexplain.engine.search import Candidates
from gbexplain.engine.sorting import SortedFeature
from gbexplain.engine.tree import Inherited
from gbexplain.engine.tree_inputs import Leaf, Sums
from gbexplain.libraries.histograms import Smoothed
from gbexplain.libraries.lightgbm import bins
from gbexplain.problem import Settings, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT

MOST_ONE_BY_ONE = 3  # with more categories than this, they are grouped
_LARGEST_GROUP = 32
_CATEGORIES: WeakKeyDictionary[SortedFeature, list[int]] = WeakKeyDictionary()


def categories(feature: SortedFeature, settings: Settings) -> list[int]:
    """Those that have a bin of their own."""
    if feature not in _CATEGORIES:
        binning = settings.max_bin or 255, settings.min_data_in_bin or 1
        _CATEGORIES[feature] = bins.binned_categories(feature, *binning)
    return _CATEGORIES[feature]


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


class LightGBMInputs(Smoothed):
    def counts(self, line: Line) -> tuple[Array, Array]:
        """The side that the scan adds up is estimated, and the other has the rest."""
        if line.feature.edges is None and not line.feature.is_text:
            return super().counts(line)
        own, n_rows = self.h.take(line.rows), len(line.rows)
        numbers = line.feature.bins_of(line.feature.values.take(line.rows))
        places = np.nan_to_num(numbers + 1).astype(int)
        estimates = _estimated_rows(np.bincount(places, own), n_rows, own.sum())
        so_far = np.cumsum(estimates[places] / np.bincount(places)[places])
        left = np.rint(so_far.take(line.cuts - 1))
        if not line.feature.is_text and (line.missing != "right" or _omits_first(line.feature)):
            left += n_rows - np.rint(so_far[-1])
        return left, n_rows - left

    def lines(self, feature: SortedFeature, rows: Array) -> Iterator[Line]:
        if not feature.is_text:
            yield from super().lines(feature, rows)
            return
        for codes, is_small in self._groups(feature, rows):
            line = line_for(feature, rows, Split(feature.index, "in", None, codes, "right"))
            if 0 < line.cuts[0] < len(rows):
                yield line._replace(is_small_group=is_small)

    def in_order(self, feature: SortedFeature, rows: Array) -> dict[int, float]:
        """The categories with cat_smooth rows or more, by G / (H + cat_smooth), and their rows."""
        smooth, values = self.setup.settings.cat_smooth or 0, feature.values[rows]
        codes = categories(feature, self.setup.settings)
        G, H = (
            np.array([x[rows[values == code]].sum() for code in codes]) for x in (self.g, self.h)
        )
        sizes = _estimated_rows(H, len(rows), self.h[rows].sum())
        ratios = np.divide(G, H + smooth, out=np.zeros(len(G)), where=H + smooth > 0)
        # Equal ratios keep the bins' order, whatever rounding has done to their last digits.
        order = np.argsort((ratios / (np.abs(ratios).max() or 1)).round(10), kind="stable").tolist()
        return {codes[i]: float(sizes[i]) for i in order if sizes[i] >= smooth}

    def _groups(
        self, feature: SortedFeature, rows: Array
    ) -> Iterator[tuple[tuple[int, ...], bool]]:
        """The categories that each candidate sends left, and whether it is passed over."""
        settings, codes = self.setup.settings, categories(feature, self.setup.settings)
        if len(codes) <= MOST_ONE_BY_ONE:
            yield from (((code,), False) for code in codes)
            return
        sizes, least = self.in_order(feature, rows), settings.min_data_per_group or 1
        values = feature.values[rows]
        for order in (list(sizes), list(sizes)[::-1]):
            on_left = gathered = H = 0.0
            for i, code in enumerate(order[: min(_LARGEST_GROUP, (len(order) + 1) // 2)]):
                on_left, gathered = on_left + sizes[code], gathered + sizes[code]
                H += self.h[rows[values == code]].sum()
                is_small = min(gathered, len(rows) - on_left) < least
                if not is_small and on_left >= settings.min_leaf and settings.min_child_weight <= H:
                    gathered = 0
                yield tuple(sorted(order[: i + 1])), is_small

    def line_for(self, rows: Array, split: Split) -> Line:
        """A typed group of categories is passed over if the search would pass it over."""
        line = super().line_for(rows, split)
        if not line.feature.is_text:
            return line
        codes = tuple(sorted(split.categories or ()))
        listed = {each.split: each.is_small_group for each in self.lines(line.feature, rows)}
        is_small = listed.get(split._replace(missing="right", categories=codes), False)
        return line._replace(is_small_group=is_small)

    def passed_down(self, node: Sums, split: Split) -> tuple[Inherited, Inherited]:
        """A feature with no split that gains is not tried further down."""
        candidates = Candidates.of_node(self.within(node.inherited), node.rows)
        useful = candidates.features_that_gain(self.setup.needed_gain)
        dropped = frozenset(range(len(self.setup.features))) - useful
        left, right = super().passed_down(node, split)
        return left._replace(dropped=dropped), right._replace(dropped=dropped)

    def leaves(self, sums: dict[str, Sums]) -> dict[str, Leaf]:
        """A tree that makes no split adds nothing."""
        if ROOT in sums:
            return {path: Leaf(0.0, 0.0, self.place.tree) for path in sums}
        return super().leaves(sums)
