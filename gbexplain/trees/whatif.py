"""One row's prediction as each feature changes by itself: a step function, found exactly."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from gbexplain.problem import InputError
from gbexplain.problem.dataset import ANY_TEXT, Array
from gbexplain.problem.splits import NEARLY_ZERO
from gbexplain.trees.model import Model, is_unnamed
from gbexplain.trees.rows import Rows


@dataclass(frozen=True)
class Edge:
    threshold: float
    inclusive: bool  # the threshold itself is on the lower side


@dataclass(frozen=True)
class Piece:
    """Values of one feature that all give the same margin."""

    low: Edge | None
    high: Edge | None
    categories: tuple[str, ...] | None
    example: float | str
    margin: Array
    prediction: Array
    is_own: bool  # whether the row's value is among them

    def distance(self, value: float) -> float:
        below = self.low.threshold - value if self.low else 0
        return max(below, value - self.high.threshold if self.high else 0, 0)


@dataclass(frozen=True)
class Change:
    feature: int
    piece: Piece
    size: float  # a share of the span of the feature's thresholds and value; 1 for a category


def _edges(model: Model, feature: int) -> list[tuple[float, Edge]]:
    """Each threshold, with the least value that the library puts above it."""
    forest = model.forest
    splits = model.splits[forest.feature[model.splits] == feature]
    _, firsts = np.unique(forest.cuts[splits], return_index=True)
    edges = {}
    for node in splits[firsts].tolist():
        split, least = forest.split(node, model.columns), float(forest.cuts[node])
        if forest.comparing.float32:
            rounded = np.float32(np.clip(least, -3e38, 3e38))
            least = float(
                rounded if float(rounded) >= least else np.nextafter(rounded, np.float32(np.inf))
            )
        if split.threshold is not None and abs(least) < 1e38:
            edges[least] = Edge(
                split.threshold,
                bool(
                    split._replace(zero_is_missing=False).goes_left(np.array([split.threshold]))[0]
                ),
            )
    for border in (x for each in model.statistics for i, x in each.borders if i == feature):
        least = float(np.nextafter(np.float32(border), np.float32(np.inf)))
        edges[least] = Edge(float(str(np.float32(border))), True)
    if forest.zero_missing[splits].any():
        edges |= {-NEARLY_ZERO: Edge(0, False), float(np.nextafter(NEARLY_ZERO, 1)): Edge(0, True)}
    return sorted(edges.items())


def _changed(rows: Rows, feature: int, values: Sequence[float | str | None]) -> Rows:
    """The row, once with each of these values of a feature."""
    model = rows.model
    gap = model.missing_value
    row = {name: None if cell == gap else cell for name, cell in rows.cells[0].items()}
    tried = {str(i): row | {model.features[feature].name: x} for i, x in enumerate(values)}
    return Rows(replace(model, missing_value=None), tried)


def is_open_ended(model: Model, feature: int) -> bool:
    """Whether a feature may have categories that the model does not list."""
    return model.features[feature].remark == ANY_TEXT or feature in model.coded


def pieces_of(rows: Rows, feature: int) -> list[Piece]:
    model = rows.model
    if model.forest.linear:
        raise InputError(
            "With linear leaves the prediction is no step function, so whatif has no answer."
        )
    if model.features[feature].levels is None:
        return _ranges(rows, feature)
    levels = model.features[feature].levels or ()
    codes = [code for code, level in enumerate(levels) if not is_unnamed(level)]
    if not codes:
        return []
    tried = _changed(rows, feature, [levels[code] for code in codes])
    groups: dict[tuple[float, ...], list[int]] = {}
    for i, margin in enumerate(tried.margins.T.tolist()):
        groups.setdefault(tuple(margin), []).append(i)
    return [
        Piece(
            low=None,
            high=None,
            categories=tuple(levels[codes[i]] for i in same),
            example=levels[codes[same[0]]],
            margin=tried.margins[:, same[0]],
            prediction=tried.predictions[:, same[0]],
            is_own=any(codes[i] == rows.X[feature, 0] for i in same),
        )
        for same in groups.values()
    ]


def _ranges(rows: Rows, feature: int) -> list[Piece]:
    edges = _edges(rows.model, feature)
    least = [value for value, _ in edges]
    examples = [least[0] - max(1.25, abs(least[0])), *least] if edges else [0.0]
    tried = _changed(rows, feature, examples)
    margins = tried.margins.T
    starts = [0, *(np.flatnonzero((margins[1:] != margins[:-1]).any(axis=1)) + 1).tolist()]
    bounds = [None, *(edges[i - 1][1] for i in starts[1:]), None]
    value = rows.model.forest.held(rows.X[feature])[0]
    own = None if np.isnan(value) else sum(examples[i] <= value for i in starts[1:])
    return [
        Piece(
            low=bounds[n],
            high=bounds[n + 1],
            categories=None,
            example=examples[i],
            margin=margins[i],
            prediction=tried.predictions[:, i],
            is_own=n == own,
        )
        for n, i in enumerate(starts)
    ]


def changes(
    rows: Rows, pieces: dict[int, list[Piece]], is_reached: Callable[[Array], bool]
) -> list[Change]:
    """For each feature that can reach the goal, its nearest piece that does. The smallest first."""
    found = []
    for feature, each in pieces.items():
        value = float(rows.X[feature, 0])
        reaching = [piece for piece in each if is_reached(piece.prediction)]
        if reaching and reaching[0].categories is None and not np.isnan(value):
            nearest = min(reaching, key=lambda piece: piece.distance(value))
            span = np.ptp([value, *(edge.threshold for _, edge in _edges(rows.model, feature))])
            # LightGBM puts a threshold a hair above a value, which is then no distance at all.
            is_on_it = span <= 3 * NEARLY_ZERO + 1e-14 * abs(value)
            size = 0.0 if is_on_it else float(nearest.distance(value) / span)
            found.append(Change(feature, nearest, size))
        elif reaching:
            found.append(Change(feature, reaching[0], 1.0))
    return sorted(found, key=lambda change: change.size)


def gaps_that_reach(
    rows: Rows, features: Iterable[int], is_reached: Callable[[Array], bool]
) -> list[int]:
    """The features that would reach the goal by going missing, if the model allows that."""
    found = []
    for feature in features:
        with suppress(InputError):
            if is_reached(_changed(rows, feature, [None]).predictions[:, 0]):
                found.append(feature)
    return found
