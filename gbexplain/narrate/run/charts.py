"""The pictures a teacher would draw. They are made only for formats that can show them."""

import numpy as np

from gbexplain.document import Chart, Panel, Series, Style
from gbexplain.narrate.page import Blocks, Page
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.problem.dataset import Array
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.nodes import Node, Tree

_POINTS = 250
_STEMS = 40  # the most rows whose residuals are drawn as lines
_PANELS = 12
_TAKEN = {"force": "forced", "model": "model"}  # as the table marks them


def thinned(count: int) -> Array:
    """Evenly spread positions among so many, no more than a chart can show apart."""
    return np.linspace(0, count - 1, min(count, _POINTS)).round().astype(int)


def gains(page: Page, node: Node) -> Blocks:
    """The score that the table of candidates gives each threshold, with a star on the one taken."""
    if not page.pictures:
        return
    narrator = narrator_of(page)
    chosen = node.split
    panels = []
    for name, candidates in _along_thresholds(node).items():
        groups: dict[tuple[str, Style], list[Candidate]] = {}
        for candidate in candidates:
            groups.setdefault(_curve_of(candidate), []).append(candidate)
        if chosen and chosen.threshold is not None and chosen.feature == name:
            groups[_TAKEN.get(node.chosen_by or "", "best"), "star"] = [chosen]
        series = [
            Series(
                label,
                [candidate.threshold or 0 for candidate in group],
                [float(page.steps.division(node, candidate).score.value) for candidate in group],
                style,
            )
            for (label, style), group in groups.items()
        ]
        panels.append(Panel(name, narrator.score_header, series))
    wins = "lowest" if narrator.ahead == "less" else "highest"
    allowed = " that is not blocked" if node.table.scored.blocked.any() else ""
    caption = f"The {narrator.score_word} at each threshold. The {wins}{allowed} is the best."
    if chosen and chosen.threshold is None:
        caption += f" What was chosen ({chosen.text}) has no threshold to mark."
    if panels:
        yield Chart(caption, panels, same_scale=True)


def _curve_of(candidate: Candidate) -> tuple[str, Style]:
    if candidate.blocked:
        return "blocked", "rings"
    if not candidate.text.endswith(("missing left", "missing right")):
        return "candidates", "line"
    return f"missing {candidate.missing}", "line" if candidate.missing == "left" else "dashed"


def _along_thresholds(node: Node) -> dict[str, list[Candidate]]:
    """The best number features, each with its best candidate and an even spread of the others."""
    scored = node.table.scored
    best = node.table.best_of_each_feature()
    indices: dict[int, list[int]] = {scored.locate(i)[0].feature.index: [] for i in best.tolist()}
    for line, start in zip(scored.lines, scored.starts.tolist(), strict=False):
        if line.split is None:
            own_best = best[(start <= best) & (best < start + len(line.cuts))]
            kept = sorted({*(start + thinned(len(line.cuts))).tolist(), *own_best.tolist()})
            indices.setdefault(line.feature.index, []).extend(kept)
    order = [feature for feature, own in indices.items() if own]
    if (
        node.split and node.split.rule.feature in order[_PANELS:]
    ):  # a forced split may be a poor one
        order.insert(0, node.split.rule.feature)
    found: dict[str, list[Candidate]] = {}
    for feature in order[:_PANELS]:
        for candidate in node.table.records(np.array(indices[feature])):
            if candidate.feature and candidate.threshold is not None:
                found.setdefault(candidate.feature, []).append(candidate)
    return found


def fit(page: Page, tree: Tree) -> Blocks:
    """Along the number feature that matters most."""
    if not page.pictures:
        return
    by_use = map(page.data.feature_names.index, page.steps.importance)
    index = next((i for i in by_use if page.data.features[i].levels is None), None)
    if index is not None:
        yield from fit_along(page, index, iteration=tree.iteration, k=tree.index)


def predictions_for(page: Page, X: Array, starts: Array, iteration: int) -> Array:
    """What the trees up to an iteration predict: (K, n_rows), for X of (n_features, n_rows).

    Where a vote gives a class and no probability, that class has 1 and the others 0.
    """
    model = page.trace.model.first(iteration)
    predictions = model.predict(model.margins(X, starts)).astype(float)
    if not only_votes(page):
        return predictions
    classes = np.arange(len(predictions)) if len(predictions) > 1 else np.array([1])
    return (model.class_of(predictions) == classes[:, None]).astype(float)


def only_votes(page: Page) -> bool:
    return bool(page.data.classes) and not page.trace.model.link.gives_probabilities


def thresholds_on(page: Page, index: int, iteration: int) -> list[float]:
    """Those of the trees up to an iteration that lie within a feature's values, in order."""
    values = page.data.features[index].values
    splits = [node.split for node in page.trace.splits(iteration) if node.split]
    thresholds = {x.threshold for x in splits if x.feature == index and x.threshold is not None}
    low = np.nanmin(values)
    high = np.nanmax(values)
    return sorted(threshold for threshold in thresholds if low <= threshold <= high)


def predicted_name(page: Page, k: int) -> str:
    """Of the k-th of a row's predictions."""
    target = page.data.target.name
    if page.data.classes is None:
        return target
    is_of_class = f"{target} = {(page.trace.margin_classes or page.data.classes[1:])[k]}"
    return f"1 where {is_of_class}" if only_votes(page) else f"p({is_of_class})"


def fit_along(page: Page, index: int, *, iteration: int, k: int) -> Blocks:
    """The data and the model after an iteration, and what is left to fit."""
    data = page.data
    feature = data.features[index]
    rows = np.flatnonzero(~np.isnan(feature.values))
    if not len(rows):
        return
    rows = rows[thinned(len(rows))]
    X = np.array([each.values[rows] for each in data.features])
    x = X[index].tolist()
    y = data.y[rows].astype(float)
    if data.classes:
        y = (y == (k if page.trace.margin_classes else 1)).astype(float)
    predicted = predictions_for(page, X, page.trace.setup.starts(data)[:, rows], iteration)[k]
    errors = (y - predicted).tolist()
    fitted = [Series("data", x, y.tolist(), "points")]
    left_over = [Series("residual", x, errors, "points")]
    if len(rows) <= _STEMS:
        fitted.append(Series("residual", x, y.tolist(), "stems", predicted.tolist()))
        left_over.append(Series("", x, errors, "stems", [0.0] * len(rows)))
    caption = f"The data and the model after iteration {iteration}."
    used = {node.split.feature for node in page.trace.splits(iteration) if node.split}
    if data.offset or not used <= {index}:
        fitted.append(Series("prediction", x, predicted.tolist(), "rings"))
        caption += (
            " The model uses other features too, so each row's prediction is drawn by itself."
        )
    elif feature.levels:
        fitted.append(Series("prediction", x, predicted.tolist(), "rings"))
    else:
        fitted.append(_staircase(page, index, iteration, k))
    if len(rows) < data.n_rows:
        caption += f" Only {len(rows)} of the rows are drawn."
    names = feature.levels or ()
    panels = [
        Panel(feature.name, predicted_name(page, k), fitted, column_labels=names),
        Panel(feature.name, "Left to fit", left_over, column_labels=names),
    ]
    yield Chart(caption, panels, is_overview=True)


def _staircase(page: Page, index: int, iteration: int, k: int) -> Series:
    """A model that splits on one feature alone is level between its thresholds."""
    values = page.data.features[index].values
    low = np.nanmin(values)
    edges = [x for x in thresholds_on(page, index, iteration) if x > low]
    corners = np.array([low, *edges, np.nanmax(values)])
    middles = np.append(corners[:-1] / 2 + corners[1:] / 2, corners[-1])
    X = np.tile(middles, (len(page.data.features), 1))
    heights = predictions_for(page, X, page.trace.setup.base_margins(len(middles)), iteration)[k]
    return Series("model", corners.tolist(), heights.tolist(), "steps")
