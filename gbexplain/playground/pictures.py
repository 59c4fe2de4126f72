"""The picture beside the arithmetic: the model over one feature or two, and its loss."""

from dataclasses import dataclass

import numpy as np

from gbexplain.document import Chart, Panel, Paragraph, Region, Series, Text
from gbexplain.narrate.page import Blocks, Page
from gbexplain.narrate.run import charts
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.narrate.run.summary import chart_of_run
from gbexplain.playground.state import State
from gbexplain.problem import Column
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import listing

_LEVELS = 12  # of a text feature that can be an axis
_COLOURED_CLASSES = 3
_STRIPS = 40  # along each axis


@dataclass
class Axes:
    """What the picture shows, and what else it could."""

    features: list[str]
    across: str
    up: str  # or "" for a picture along one feature
    classes: list[str]  # to choose from, if only one is drawn at a time
    shown_class: str


def axes_for(page: Page, state: State) -> Axes:
    """At first, the features that gain most: one for a number, and two for classes."""
    drawable = [
        feature.name
        for feature in page.data.features
        if feature.n_missing < page.data.n_rows and len(feature.levels or ()) <= _LEVELS
    ]
    by_use = [name for name in page.steps.importance if name in drawable]
    asked = state.get("across")
    across = asked if asked in drawable else next(iter(by_use), "")
    others = [name for name in by_use if name != across]
    up = state.get("up")
    if up not in ("", *others):
        up = others[0] if others and page.data.classes else ""
    classes = list(page.trace.margin_classes)
    if up and len(classes) <= _COLOURED_CLASSES:
        classes = []
    shown = state.get("class")
    shown = shown if shown in classes else next(iter(classes), "")
    return Axes(drawable, across or "", up or "", classes, shown or "")


def the_model(page: Page, axes: Axes, iteration: int) -> Blocks:
    if not axes.across or not page.steps.loss.has_target():
        return
    index = page.data.feature_names.index
    k = axes.classes.index(axes.shown_class) if axes.classes else 0
    if axes.up:
        one_class = k if axes.classes else None
        yield from _over_two(page, index(axes.across), index(axes.up), iteration, one_class)
    else:
        yield from charts.fit_along(page, index(axes.across), iteration=iteration, k=k)


def the_loss(page: Page, iteration: int) -> Blocks:
    loss = page.steps.loss
    if not loss.has_target():
        return
    totals = page.steps.totals(iteration)
    said: Text = f"The training {loss.mean_name} is now ", page.figures.of(totals.mean_loss)
    if page.problem.held_out:
        held = page.figures.of(totals.held_out_mean_loss)
        said = said, f", and the held-out {loss.mean_name} ", held
    yield Paragraph((said, "."))
    if page.settings.iterations > 1:
        yield chart_of_run(page, marked=iteration)


@dataclass
class _Strips:
    """A feature's axis, cut where the prediction may change."""

    edges: list[float]  # from −∞ to ∞
    middles: Array  # a value within each strip
    is_exact: bool

    @classmethod
    def of(cls, page: Page, index: int, iteration: int) -> "_Strips":
        feature = page.data.features[index]
        if feature.levels:
            codes = np.arange(len(feature.levels), dtype=float)
            return cls([-np.inf, *(codes[1:] - 0.5), np.inf], codes, is_exact=True)
        low = np.nanmin(feature.values)
        high = np.nanmax(feature.values)
        cuts = charts.thresholds_on(page, index, iteration)
        is_exact = len(cuts) < _STRIPS
        if not is_exact:
            cuts = np.linspace(low, high, _STRIPS + 1)[1:-1].tolist()
        room = (high - low) / 100  # so that a threshold at an end has a strip beyond it
        ends = np.array([low - room, *cuts, high + room])
        return cls([-np.inf, *cuts, np.inf], ends[:-1] / 2 + ends[1:] / 2, is_exact)


def _typical(column: Column) -> float:
    """The commonest text, or a median that some row has."""
    values = np.sort(column.values[~np.isnan(column.values)])
    if not len(values):
        return np.nan
    if column.levels:
        return float(np.bincount(values.astype(int)).argmax())
    return float(values[(len(values) - 1) // 2])


def _shades(page: Page, predictions: Array, k: int | None) -> list[tuple[int, float, str]]:
    """For each cell of the grid: its colour, the strength of that, and its label."""
    classes = page.data.classes
    if classes and k is None:
        winners = page.trace.model.class_of(predictions)
        shares = predictions if len(predictions) > 1 else np.vstack([1 - predictions, predictions])
        even = 1 / len(classes)
        return [
            (winner, max(0, (share - even) / (1 - even)), classes[winner])
            for winner, share in zip(winners.tolist(), shares.max(axis=0).tolist(), strict=True)
        ]
    values = predictions[k or 0]
    low, high = (0, 1) if classes else (float(page.data.y.min()), float(page.data.y.max()))
    strengths = np.clip((values - low) / (high - low or 1), 0, 1)
    labels = map(page.figures.short, values.tolist())
    return [(0, x, label) for x, label in zip(strengths.tolist(), labels, strict=True)]


def _regions(across: _Strips, up: _Strips, shades: list[tuple[int, float, str]]) -> list[Region]:
    """Neighbours that are alike are joined: first along each line, and then line upon line."""
    width = len(across.middles)
    bottoms: dict[tuple[int, int, int, tuple[int, float, str]], int] = {}
    for line in range(len(up.middles)):
        own = shades[line * width : (line + 1) * width]
        starts = [i for i in range(width) if i == 0 or own[i] != own[i - 1]]
        for start, end in zip(starts, [*starts[1:], width], strict=True):
            bottom = bottoms.pop((line, start, end, own[start]), line)
            bottoms[line + 1, start, end, own[start]] = bottom
    return [
        Region(across.edges[start], across.edges[end], up.edges[bottom], up.edges[top], *shade)
        for (top, start, end, shade), bottom in bottoms.items()
    ]


def _spread(feature: Column, rows: Array, turn: float) -> Array:
    """Rows that share a text would hide each other, so each is moved a little to one side."""
    offsets = (np.arange(len(rows)) * turn % 1 - 0.5) / 2 if feature.levels else 0
    return feature.values[rows] + offsets


def _points(page: Page, across: Column, up: Column, rows: Array, k: int | None) -> list[Series]:
    x = _spread(across, rows, turn=0.7549)  # two steps that fill a square evenly
    y = _spread(up, rows, turn=0.5698)
    classes = page.data.classes
    if not classes:
        return [Series("data", x.tolist(), y.tolist(), "points")]
    targets = page.data.y[rows]
    groups = {name: targets == i for i, name in enumerate(classes)}
    if k is not None:
        groups = {classes[k]: targets == k, "the other classes": targets != k}
    return [
        Series(name, x[own].tolist(), y[own].tolist(), "sized", sizes=[1 / len(rows)] * own.sum())
        for name, own in groups.items()
    ]


def _over_two(page: Page, across: int, up: int, iteration: int, k: int | None) -> Blocks:
    """With `k`, the shade is that class's probability. Otherwise each class has a colour."""
    data = page.data
    one = data.features[across]
    other = data.features[up]
    rows = np.flatnonzero(~np.isnan(one.values + other.values))
    if not len(rows):
        return
    rows = rows[charts.thinned(len(rows))]
    columns = _Strips.of(page, across, iteration)
    lines = _Strips.of(page, up, iteration)
    typical = [_typical(feature) for feature in data.features]
    n_cells = len(columns.middles) * len(lines.middles)
    X = np.repeat(np.array(typical)[:, None], n_cells, axis=1)
    X[across] = np.tile(columns.middles, len(lines.middles))
    X[up] = np.repeat(lines.middles, len(columns.middles))
    starts = page.trace.setup.base_margins(n_cells)
    used = {node.split.feature for node in page.trace.splits(iteration) if node.split}
    held = [(data.features[i], typical[i]) for i in sorted(used - {across, up})]
    if data.offset:
        held.append((data.offset, _typical(data.offset)))
        starts = page.trace.setup.conventions.hold(np.full((1, n_cells), held[-1][1]))
    shades = _shades(page, charts.predictions_for(page, X, starts, iteration), k)

    what = f"the predicted {charts.predicted_name(page, k or 0)}, stronger where it is higher"
    if data.classes and k is None:
        what = "the predicted class, stronger where its probability is higher"
    if data.classes and charts.only_votes(page):
        what = (
            "the predicted class" if k is None else f"strong where {data.classes[k]} is predicted"
        )
    caption = f"After iteration {iteration}, the shade is {what}."
    if held:
        values = (
            f"{x.name} = {cell_text(x.levels[int(at)] if x.levels else at)}" for x, at in held
        )
        caption += f" It is for a row with {listing(values, 4)}, so other rows may differ."
    if not (columns.is_exact and lines.is_exact):
        caption += f" It is sampled in {_STRIPS} steps, so a thin region may be missed."
    if len(rows) < data.n_rows:
        caption += f" Only {len(rows)} of the rows are drawn."
    panel = Panel(
        one.name,
        other.name,
        _points(page, one, other, rows, k),
        row_labels=other.levels or (),
        column_labels=one.levels or (),
        regions=_regions(columns, lines, shades),
    )
    yield Chart(caption, [panel])
