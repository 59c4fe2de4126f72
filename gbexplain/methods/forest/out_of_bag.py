"""Testing a forest on its own training rows: each is predicted by the trees that left it out."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.tree import rows_by_leaf, with_outputs
from gbexplain.losses.links import likeliest
from gbexplain.methods.forest.drawing import times_drawn
from gbexplain.problem.dataset import Array
from gbexplain.trace import Trace

_TIE = 1e-12


def evened(shares: Array) -> Array:
    """Classes that tie but for rounding get the same share. Two have only the second's."""
    if shares.dtype == object:
        return shares
    top = shares.max(axis=0) if len(shares) > 1 else 0.5
    return np.where(np.abs(shares - top) <= _TIE, top, shares)


def answers(trace: Trace, tree: int) -> Array:
    """(K, n_rows): what one tree predicts for the training rows, whether it drew them or not."""
    grown = trace.grown(tree)
    reached = [rows_by_leaf(grown[0], trace.setup.X)]
    return with_outputs(trace.setup.starts(trace.data), grown, reached)


class Tally(NamedTuple):
    """Of the first trees."""

    n_trees: int
    votes: Array  # (n_classes, n_rows)
    n_out: Array  # for each row, how many of the trees left it out
    out_sums: Array  # (K, n_rows): the answers of those trees, added up

    @property
    def tested(self) -> Array:
        """A row that every sample has drawn cannot be tested, and is not counted."""
        return np.flatnonzero(self.n_out)

    @property
    def predictions(self) -> Array:
        """Meaningful for the `tested` rows."""
        means = self.out_sums / np.maximum(self.n_out, 1).astype(self.out_sums.dtype)
        return evened(means) if len(self.votes) else means


def _with_next_tree(trace: Trace, tally: Tally) -> Tally:
    tree = tally.n_trees + 1
    own = answers(trace, tree)
    is_out = times_drawn(trace.data, trace.settings, tree) == 0
    votes = tally.votes
    if trace.data.classes:
        votes = votes + (likeliest(own) == np.arange(len(votes))[:, None])
    return Tally(tree, votes, n_out=tally.n_out + is_out, out_sums=tally.out_sums + own * is_out)


# Each tally is worked out from the one before, and a large table keeps only the latest.
_LATEST: WeakKeyDictionary[Trace, Tally] = WeakKeyDictionary()


def tally_after(trace: Trace, n_trees: int) -> Tally:
    data = trace.data
    tally = _LATEST.get(trace)
    if tally is None or tally.n_trees > n_trees:
        tally = Tally(
            n_trees=0,
            votes=np.zeros((len(data.classes or ()), data.n_rows), dtype=int),
            n_out=np.zeros(data.n_rows, dtype=int),
            out_sums=trace.setup.starts(data),
        )
    while tally.n_trees < n_trees:
        tally = _with_next_tree(trace, tally)
    _LATEST[trace] = tally
    return tally


def misses(trace: Trace, tally: Tally) -> Array:
    """For each row: 1 if its class is wrong, or the square of a number's error."""
    if trace.data.classes:
        return 1 * (likeliest(tally.predictions) != trace.data.y)
    return (trace.setup.y[0] - tally.predictions[0]) ** 2


def error_after(trace: Trace, n_trees: int) -> Number | None:
    """The mean of the `misses`. None while every sample has drawn every row."""
    tally = tally_after(trace, n_trees)
    weights = trace.setup.weights[tally.tested]
    if not weights.sum():
        return None
    return (weights * misses(trace, tally)[tally.tested]).sum() / weights.sum()
