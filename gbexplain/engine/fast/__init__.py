"""The split search of `search.py`, tuned. Read that first: this finds the same splits and ties.

All nodes of a level are searched at once, in one of three ways:

    bounds.py     for large nodes: sum the rows into bins, and open only those that could win
    histograms.py under --max-bin, where no bin is ever opened
    scans.py      for small nodes: one running sum along all of them

Each offers only candidates close to a node's best, and `shortlist.py` applies the tie rule.
"""

from functools import lru_cache

import numpy as np

from gbexplain.engine.criteria.gradients import GradientLevel, SecondOrder
from gbexplain.engine.fast.bins import make_groups
from gbexplain.engine.fast.bounds import search_bins
from gbexplain.engine.fast.histograms import BinBlock, Histograms
from gbexplain.engine.fast.scans import make_blocks, search_blocks
from gbexplain.engine.fast.shortlist import Shortlist
from gbexplain.engine.search import Found, Search, plain_search
from gbexplain.engine.setup import Setup
from gbexplain.engine.sorting import SortedFeature

BINNED_ROWS = 5_000  # on fewer rows, the bins' own overhead outweighs their saving
ROWS_PER_BIN = 4  # and so it does once the nodes are too small to put this many in a bin


def _among(features: list[SortedFeature], drawn: tuple[int, ...] | None) -> list[SortedFeature]:
    return [feature for feature in features if drawn is None or feature.index in drawn]


def search_for(setup: Setup) -> Search:
    """The tuned search, unless the rules break ties or round in a way of their own."""
    if not setup.conventions.fast or setup.settings.bounds_weights:
        return plain_search
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise every
    # level's working arrays come fresh from the system, which can take a third of the time.
    np.empty(8_000_000, dtype=np.uint8)
    texts = [feature for feature in setup.features if feature.is_text]
    numbers = [feature for feature in setup.features if not feature.is_text]
    histograms = (
        Histograms(setup, BinBlock(numbers)) if setup.settings.max_bin and numbers else None
    )
    # More bins take longer to bound, and fewer take longer to open.
    n_bins = setup.settings.max_bin or max(2, int(0.8 * setup.data.n_rows**0.5))

    def of_numbers(drawn: tuple[int, ...] | None) -> list[SortedFeature]:
        return _among(histograms.block.as_features if histograms else numbers, drawn)

    # Each is made when it is first needed, and kept while the trees draw the same features.
    latest = lru_cache(maxsize=1)
    text_bins = latest(lambda drawn: make_groups(setup, _among(texts, drawn), n_bins))
    number_bins = latest(lambda drawn: make_groups(setup, of_numbers(drawn), n_bins))
    number_blocks = latest(lambda drawn: make_blocks(setup, of_numbers(drawn)))

    def search(inputs: SecondOrder, level: GradientLevel) -> list[Found | None]:
        # Integers cannot hold hessians of wildly different sizes, unless λ swamps the small ones.
        if inputs.lightest + setup.lam <= max(1e-6 * inputs.heaviest, 1e-20):
            return plain_search(inputs, level)
        drawn = inputs.draw.features
        is_large = len(level.rows) >= max(BINNED_ROWS, ROWS_PER_BIN * len(level.G) * n_bins)
        shortlist = Shortlist(inputs, level)
        search_bins(shortlist, text_bins(drawn))
        if not is_large:
            search_blocks(shortlist, number_blocks(drawn))
        elif not (histograms and histograms.search(shortlist, drawn)):
            search_bins(shortlist, number_bins(drawn))
        return shortlist.winners()

    return search
