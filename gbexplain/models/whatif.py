"""One row's prediction as each feature changes by itself: a step function, found exactly."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gbexplain.models.model import Model
from gbexplain.models.rows import Rows
from gbexplain.problem import InputError, NewRow
from gbexplain.problem.dataset import ANY_TEXT, Array
from gbexplain.problem.splits import NEARLY_ZERO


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

    def distance(self, value: float) -> float:
        below = self.low.threshold - value if self.low else 0
        return max(below, value - self.high.threshold if self.high else 0, 0)


@dataclass(frozen=True)
class Change:
    feature: int
    piece: Piece
    size: float  # as a share of the span of the feature's thresholds; 1 for another category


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


def pieces_of(model: Model, row: NewRow, feature: int) -> list[Piece]:
    column = model.features[feature]
    if model.forest.linear:
        raise InputError(
            "With linear leaves the prediction is no step function, so whatif has no answer."
        )
    edges = [] if column.levels is not None else _edges(model, feature)
    examples: list[float | str] = [least for least, _ in edges]
    if column.levels is None:
        examples.insert(0, edges[0][0] - max(1.25, abs(edges[0][0])) if edges else 0.0)
    else:  # a category known only by its hash cannot be typed
        examples = [x for x in column.levels if column.remark != ANY_TEXT or not x.startswith("#")]
    if not examples:
        return []
    tried = Rows(
        replace(model, missing_value=None),
        {str(i): _with_gaps(model, row) | {column.name: x} for i, x in enumerate(examples)},
    )
    margins, predictions = tried.margins.T, tried.predictions.T
    if column.levels is not None:
        groups: dict[tuple[float, ...], list[int]] = {}
        for i, margin in enumerate(margins.tolist()):
            groups.setdefault(tuple(margin), []).append(i)
        return [
            Piece(
                None,
                None,
                tuple(str(examples[i]) for i in same),
                examples[same[0]],
                margins[same[0]],
                predictions[same[0]],
            )
            for same in groups.values()
        ]
    starts = [0, *(np.flatnonzero((margins[1:] != margins[:-1]).any(axis=1)) + 1).tolist()]
    bounds = [None, *(edges[i - 1][1] for i in starts[1:]), None]
    return [
        Piece(bounds[n], bounds[n + 1], None, examples[i], margins[i], predictions[i])
        for n, i in enumerate(starts)
    ]


def _with_gaps(model: Model, row: NewRow) -> NewRow:
    return {name: None if cell == model.missing_value else cell for name, cell in row.items()}


def changes(
    model: Model, row: NewRow, pieces: dict[int, list[Piece]], is_reached: Callable[[Array], bool]
) -> list[Change]:
    """For each feature that can reach the goal, its nearest piece that does. The smallest first."""
    found = []
    for feature, each in pieces.items():
        value, reaching = (
            _with_gaps(model, row).get(model.features[feature].name),
            [p for p in each if is_reached(p.prediction)],
        )
        if reaching and isinstance(value, float):
            nearest = min(reaching, key=lambda piece: piece.distance(value))
            span = np.ptp([value, *(edge.threshold for _, edge in _edges(model, feature))])
            found.append(Change(feature, nearest, float(nearest.distance(value) / (span or 1))))
        elif reaching:
            found.append(Change(feature, reaching[0], 1.0))
    return sorted(found, key=lambda change: change.size)
