"""The split search of `engine/search.py`, for long tables. It finds the same splits and ties."""

import numpy as np

from gbexplain.engine.conventions import midpoints
from gbexplain.engine.criteria.impurity import impurity
from gbexplain.engine.fast import search_for
from gbexplain.engine.search import Candidates, Found, Search
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree_inputs import Level
from gbexplain.methods.tree.criteria import ByClasses, ByTarget
from gbexplain.problem.dataset import Array

LONG_ROWS = 200  # a shorter table is searched plainly


def tree_search(setup: Setup) -> Search:
    is_long = setup.data.n_rows > LONG_ROWS and setup.conventions.fast
    by_value = setup.settings.splits_by_value and any(x.is_text for x in setup.features)
    quick: Search | None = None
    if is_long and not by_value:
        quick = _by_classes if setup.data.classes else search_for(setup)

    def search(inputs: ByTarget, level: Level) -> list[Found | None]:
        """What the quick search leaves open, such as a split that gains nothing, goes plainly."""
        found: list[Found | None] = [None] * len(level.paths)
        if quick and (setup.data.classes or not inputs.node_draw):
            found = quick(inputs, level)
        for i, (rows, inherited) in enumerate(zip(level.groups, level.inherited, strict=True)):
            if found[i] is None and inputs.is_mixed(rows):
                found[i] = Candidates.of_node(inputs.within(inherited), rows).worth_making()
        return found

    return search


def _by_classes(inputs: ByClasses, level: Level) -> list[Found | None]:
    """One running sum along all the nodes of a level, for each feature.

    That takes numbers with no gaps, and whole weights, whose sums are exact.
    """
    setup = inputs.setup
    found: list[Found | None] = [None] * len(level.paths)
    is_plain = not any(x.is_text or len(x.missing_rows) for x in inputs.features)
    is_whole = not (inputs.row_weights % 1).any() and inputs.row_weights.sum() < 2**52
    if not is_plain or not is_whole or inputs.by_ratio:
        return found
    n_nodes = len(found)
    starts = np.array(level.bounds[:-1])
    sizes = np.diff(level.bounds)
    nodes = np.arange(n_nodes, dtype=np.min_scalar_type(n_nodes))
    node_of = np.full(setup.data.n_rows, n_nodes, dtype=nodes.dtype)
    node_of[level.rows] = nodes.repeat(sizes)
    totals = np.add.reduceat(inputs.by_class.take(level.rows, axis=1), starts, axis=1)
    through = totals.cumsum(axis=1).repeat(sizes, axis=1)  # the running sum at each node's end
    before = through - totals.repeat(sizes, axis=1)
    n_left = np.arange(1, len(level.rows) + 1) - starts.repeat(sizes)
    is_allowed = np.minimum(n_left, sizes.repeat(sizes) - n_left) >= setup.settings.min_leaf

    orders: list[Array] = []
    scores: list[Array] = []  # of the cut after each row: the impurity of its two sides
    for feature in inputs.features:
        by_node = node_of.take(feature.order).argsort(kind="stable")[: len(level.rows)]
        order = feature.order.take(by_node)
        values = feature.values.take(order)
        running = inputs.by_class.take(order, axis=1).cumsum(axis=1)
        score = impurity(running - before, inputs.measure)
        score += impurity(through - running, inputs.measure)
        is_gap = np.append(values[1:] > values[:-1], False)
        orders.append(order)
        scores.append(np.where(is_allowed & is_gap, score, np.inf))

    lowest = np.array([np.minimum.reduceat(score, starts) for score in scores])
    for i, node in enumerate(level.inherited if inputs.node_draw else ()):
        lowest[[x not in (node.drawn or ()) for x in range(len(lowest))], i] = np.inf
    tolerances = setup.conventions.tie * totals.sum(axis=0)
    bars = lowest.min(axis=0) + tolerances
    winners = (lowest <= bars).argmax(axis=0)
    parents = impurity(totals, inputs.measure)
    for i in np.flatnonzero(np.isfinite(bars) & (parents > 0)).tolist():
        feature = inputs.features[winners[i]]
        score = scores[winners[i]]
        cut = starts[i] + (score[starts[i] : starts[i] + sizes[i]] <= bars[i]).argmax()
        around = feature.values.take(orders[winners[i]][cut : cut + 2])
        split = setup.conventions.split(feature, midpoints(around[:1], around[1:]).item(), None)
        found[i] = Found(split, parents[i] - score[cut], tolerances[i])
    return found
