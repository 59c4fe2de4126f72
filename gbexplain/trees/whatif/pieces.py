"""One row's prediction as one feature changes by itself: a step function, found exactly."""

from dataclasses import dataclass

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NEARLY_ZERO
from gbexplain.trees.rows import Cell, Rows
from gbexplain.trees.whatif.axes import Axis, Categories, Numbers, varied


@dataclass(frozen=True)
class Edge:
    threshold: float
    inclusive: bool  # the threshold itself is on the lower side


@dataclass(frozen=True)
class Piece:
    """Values of one feature that all give the same margin."""

    margin: Array
    prediction: Array
    low: Edge | None = None
    high: Edge | None = None
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Pieces:
    axis: Axis
    all: list[Piece]
    starts: Array  # for a number, the least value of each piece but the first

    def position(self, value: Cell) -> int | None:
        """Of the piece that holds a value."""
        if isinstance(value, float):
            held = self.axis.model.forest.held(np.array([value]))[0]
            return int(self.starts.searchsorted(held, side="right"))
        return next((i for i, x in enumerate(self.all) if value in (x.categories or ())), None)

    def holding(self, value: Cell) -> Piece:
        return self.all[self.position(value) or 0]


def pieces_of(rows: Rows, axis: Axis) -> Pieces:
    """For the first of the rows."""
    return _ranges(rows, axis) if isinstance(axis, Numbers) else _groups(rows, axis)


def _groups(rows: Rows, axis: Categories) -> Pieces:
    if not axis.names:
        return Pieces(axis, [], np.zeros(0))
    tried = varied(rows, [(0, {axis.feature: name}) for name in axis.names])
    groups: dict[tuple[float, ...], list[int]] = {}
    for i, margin in enumerate(tried.margins.T.tolist()):
        groups.setdefault(tuple(margin), []).append(i)
    pieces = [
        Piece(
            tried.margins[:, same[0]],
            tried.predictions[:, same[0]],
            categories=tuple(axis.names[i] for i in same),
        )
        for same in groups.values()
    ]
    return Pieces(axis, pieces, np.zeros(0))


def _ranges(rows: Rows, axis: Numbers) -> Pieces:
    edges = axis.edges
    examples = np.r_[edges[0] - max(1.25, abs(edges[0])), edges] if len(edges) else np.ones(1)
    if (gap := rows.model.missing_value) is not None:  # that one number would be read as missing
        examples[examples == np.float32(gap)] = np.nextafter(np.float32(gap), np.float32(np.inf))
    tried = varied(rows, [(0, {axis.feature: value}) for value in examples.tolist()])
    margins = tried.margins
    steps = np.flatnonzero((margins[:, 1:] != margins[:, :-1]).any(axis=0))
    bounds = [None, *_thresholds(axis, edges[steps]), None]
    pieces = [
        Piece(margins[:, i], tried.predictions[:, i], low=bounds[n], high=bounds[n + 1])
        for n, i in enumerate([0, *(steps + 1).tolist()])
    ]
    return Pieces(axis, pieces, edges[steps])


def _thresholds(axis: Numbers, edges: Array) -> list[Edge]:
    """Each edge, as the model writes it."""
    model, forest = axis.model, axis.model.forest
    split_at = dict(zip(axis.cuts.tolist(), axis.splits.tolist(), strict=True))
    has_zero_apart = forest.zero_missing[axis.splits].any()
    found = []
    for edge in edges.tolist():
        if edge in axis.restated:
            found.append(Edge(axis.restated[edge].short, axis.restated[edge].is_inclusive))
        elif has_zero_apart and abs(edge) < 2 * NEARLY_ZERO:
            found.append(Edge(0, inclusive=edge > 0))
        elif edge in split_at:
            split = forest.split(split_at[edge], model.columns)._replace(zero_is_missing=False)
            threshold = split.threshold or 0.0
            found.append(Edge(threshold, bool(split.goes_left(np.array([threshold]))[0])))
        else:  # a statistic's border
            border = np.nextafter(np.float32(edge), np.float32(-np.inf))
            found.append(Edge(float(str(border)), inclusive=True))
    return found
