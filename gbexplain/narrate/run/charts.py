"""The pictures a teacher would draw. They are made only for formats that can show them."""

from dataclasses import replace

import numpy as np

from gbexplain.document import Chart, Panel, Series, Style
from gbexplain.narrate.page import Blocks, Page
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.problem.dataset import Array
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.nodes import Node, Tree

_POINTS = 250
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
        middles = np.append(corners[:-1] / 2 + corners[1:] / 2, corners[-1])
        X = np.tile(middles, (len(page.data.features), 1))
        model = replace(page.trace.model, used=iteration)
        margins = model.margins(X, page.trace.setup.base_margins(len(middles)))
        heights = page.trace.setup.loss.predict(margins)[k].astype(float)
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
    shown = sorted({*thinned(len(scores)).tolist(), best or 0})
    series = [Series("training", shown, [float(scores[i].mean) for i in shown], "line")]
    if page.problem.held_out:
        held = [float(scores[i].held_out_mean or 0) for i in shown]
        series.append(Series("held out", shown, held, "dashed"))
    if best is not None:
        series.append(Series("best", [best], [float(scores[best].held_out_mean or 0)], "star"))
    yield Chart("The loss after each iteration.", [Panel("Iteration", name, series)])
