"""The pictures a teacher would draw. They are made only for formats that can show them."""

import numpy as np

from gbexplain.document import Chart, Panel, Series
from gbexplain.narrate.page import Blocks, Page
from gbexplain.narrate.run.algorithms import narrator_of
from gbexplain.problem.dataset import Array
from gbexplain.trace.nodes import Node, Tree

_POINTS, _PANELS = 250, 12


def thinned(count: int) -> Array:
    return np.unique(np.linspace(0, count - 1, min(count, _POINTS)).astype(int))


def gains(page: Page, node: Node) -> Blocks:
    if not page.pictures:
        return
    by_feature: dict[str, list[Series]] = {}
    for name, missing, thresholds, values in node.table.curves():
        if len(values):
            kept = np.union1d(thinned(len(values)), [values.argmax()])
            label, is_second = f"missing {missing}" if missing else "candidates", name in by_feature
            series = Series(
                label,
                thresholds[kept].tolist(),
                values[kept].tolist(),
                "dashed" if is_second else "line",
            )
            by_feature.setdefault(name, []).append(series)
    chosen = node.split
    if chosen and chosen.threshold is not None and chosen.feature in by_feature:
        by_feature[chosen.feature].append(
            Series("chosen", [chosen.threshold], [float(chosen.gain)], "star")
        )
    names = sorted(by_feature, key=lambda name: -max(max(series.y) for series in by_feature[name]))[
        :_PANELS
    ]
    if names:
        what = narrator_of(page).gain_axis
        text = (
            f" The chosen split, {chosen.text}, has no threshold to mark."
            if chosen and chosen.threshold is None
            else ""
        )
        yield Chart(
            f"{what} against threshold, for each number feature.{text}",
            [Panel(name, what, by_feature[name]) for name in names],
            True,
        )


def fit(page: Page, tree: Tree) -> Blocks:
    """The data and the model after a tree, along the number feature that matters most."""
    numeric = {
        feature.name: i for i, feature in enumerate(page.data.features) if feature.levels is None
    }
    name = (
        next((feature for feature in page.steps.importance if feature in numeric), None)
        if page.pictures
        else None
    )
    if name is None:
        return
    index, iteration, k = numeric[name], tree.iteration, tree.index
    x = page.data.features[index].values
    rows = np.flatnonzero(~np.isnan(x))
    if not len(rows):
        return
    rows = rows[thinned(len(rows))]
    y, predicted = (
        values[rows].astype(float).tolist()
        for values in (page.steps.y(page.data, k, None).value, tree.rows.predictions)
    )
    series = [
        Series("data", x[rows].tolist(), y, "points"),
        Series("residual", x[rows].tolist(), y, "stems", predicted),
    ]
    splits = [node.split for node in page.trace.splits(iteration) if node.split]
    caption = f"The data and the model after iteration {iteration}."
    if not page.data.offset and all(split.feature == index for split in splits):
        edges = sorted(
            {
                split.threshold
                for split in splits
                if split.threshold is not None and np.nanmin(x) < split.threshold <= np.nanmax(x)
            }
        )
        corners = np.array([np.nanmin(x), *edges, np.nanmax(x)])
        middles = [np.append(corners[:-1] / 2 + corners[1:] / 2, corners[-1])] * len(
            page.data.features
        )
        heights = page.trace.predict(middles, iteration)[k].astype(float)
        series.append(Series("model", corners.tolist(), heights.tolist(), "steps"))
    else:
        series.append(Series("prediction", x[rows].tolist(), predicted, "rings"))
        caption += (
            " The model uses other features too, so each row's prediction is drawn by itself."
        )
    if len(rows) > 40:
        del series[1]
    if len(rows) < page.data.n_rows:
        caption += f" {len(rows)} of the rows are drawn."
    classes = page.data.classes
    target = page.data.target.name
    y_label = f"p({target} = {tree.class_name or classes[1]})" if classes else target
    panels = [Panel(name, y_label, series)]
    errors = tree.rows.errors_after[rows].astype(float).tolist()
    left_over = [Series("residual", x[rows].tolist(), errors, "points")]
    if len(rows) <= 40:
        left_over.append(Series("", x[rows].tolist(), errors, "stems", [0.0] * len(rows)))
    yield Chart(caption, [*panels, Panel(name, "Left to fit", left_over)])


def losses(page: Page, name: str) -> Blocks:
    if not page.pictures:
        return
    scores, best = page.trace.scores, page.trace.best_iteration
    shown = thinned(len(scores)).tolist()
    series = [Series("training", shown, [float(scores[i].mean) for i in shown], "line")]
    if best is not None:
        series.append(
            Series(
                "held out", shown, [float(scores[i].held_out_mean or 0) for i in shown], "dashed"
            )
        )
        series.append(Series("best", [best], [float(scores[best].held_out_mean or 0)], "star"))
    yield Chart("The loss after each iteration.", [Panel("Iteration", name, series)])
