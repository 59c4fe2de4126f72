"""Why the rows on which two models disagree most have moved."""

import math
from collections.abc import Sequence

import numpy as np

from gbexplain.document import Heading, Paragraph, Text
from gbexplain.expression import Numeral
from gbexplain.narrate.models.shap import bars
from gbexplain.narrate.number_format import read_back, rounded
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.predicted import Predicted
from gbexplain.steps.shap import Explained
from gbexplain.steps.step import Step
from gbexplain.trees.comparison import Comparison, Parts, class_order, factor

_ROWS = 3
_FEATURES = 8


def explain_moves(pages: dict[str, ModelPage], comparison: Comparison) -> Blocks:
    if comparison.why_no_moves:
        yield Paragraph(f"The gaps are not split by feature. {comparison.why_no_moves}", "aside")
        return
    page = next(iter(pages.values()))
    moved = comparison.order[comparison.gaps[comparison.order] > 0]
    shown = moved[: page.view.max_rows or (EVERYTHING if page.view.all else _ROWS)]
    if not len(shown):
        return
    yield Heading("Why they moved")
    yield Paragraph(
        "Under each model, the base and the features' SHAP values add up to the raw score F. So "
        "their changes add up to its move."
    )
    for label, places in zip(pages, comparison.places, strict=True):
        yield from _remarks(label, pages[label], comparison, places)
    parts = comparison.parts(shown)
    if all(np.array_equal(a, b) for a, b in zip(*(vars(x).values() for x in parts), strict=True)):
        yield Paragraph("For the widest gaps, neither the base nor any SHAP value changed.")
        return
    for i, row in enumerate(shown.tolist()):
        output = comparison.output_names[comparison.widest[row]]
        yield Heading(f"Row {comparison.ids[row]}" + (f", for {output}" if output else ""), 2)
        yield from _one_row(pages, comparison, row, [_of_row(each, i) for each in parts])
    yield from left_out(len(shown), len(moved), "row", "--max-rows")


def _remarks(label: str, page: ModelPage, comparison: Comparison, places: list[int]) -> Blocks:
    model = page.model
    scale = factor(model, comparison.rows[0].model)
    said = []
    if lacking := [name for i, name in enumerate(comparison.feature_names) if i not in places]:
        said.append(f"It has no {listing(lacking, last='or')}, so their values are 0 there.")
    if scale < 0:
        said.append("It has the classes in the other order, so its signs are reversed here.")
    if abs(scale) != 1:
        said.append(
            f"Its numbers are multiplied by {abs(scale):.6g}, as its prediction takes them."
        )
    if model.last_steps:
        said.append("A last step comes after F, and its part in the gap is not shown.")
    if said:
        yield Paragraph(f"{label}: {' '.join(said)}", "aside")


def _of_row(parts: Parts, i: int) -> list[float]:
    """The base, each feature's value, and the raw score."""
    return [float(parts.bases[i]), *parts.values[:, i].tolist(), float(parts.margins[i])]


def _steps(page: ModelPage, comparison: Comparison, side: int, row: int) -> dict[int, Step]:
    """By their places in `_of_row`. There are none unless the numbers are the model's own."""
    model = page.model
    first = comparison.rows[0].model
    if factor(model, first) != 1 or not page.view.keys:
        return {}
    k = int(comparison.widest[row])
    k = order[k] if (order := class_order(model, first)) else k
    explained = Explained(page.row(int(comparison.positions[side][row])))
    steps = {1 + at: explained.whole(k, i).shap for i, at in enumerate(comparison.places[side])}
    margin = Predicted(explained.followed, k).predict_margin
    return steps | {0: explained.whole(k).shap_base, 1 + len(comparison.feature_names): margin}


def _one_row(
    pages: dict[str, ModelPage], comparison: Comparison, row: int, numbers: Sequence[list[float]]
) -> Blocks:
    page = next(iter(pages.values()))
    sizes = np.abs(np.subtract(numbers[1], numbers[0]))
    last = len(sizes) - 1
    ranked = sorted(range(1, last), key=lambda i: -sizes[i])
    shown = ranked if page.is_full or len(ranked) <= _FEATURES + 1 else ranked[:_FEATURES]
    lines = [0, *shown, last]
    # Enough decimals for the largest change to have three digits.
    largest = max(sizes.max(), 1e-9) if sizes.any() else 100
    decimals = max(page.figures.digits, 2 - math.floor(math.log10(largest)))
    printed = [[read_back(rounded(own[i], decimals)) for i in lines] for own in numbers]
    cells: dict[int, float | str | None] = {}
    for rows, positions, places in zip(
        comparison.rows, comparison.positions, comparison.places, strict=True
    ):
        own = zip(places, rows.columns, strict=True)
        cells |= {1 + at: column.cell(int(positions[row])) for at, column in own}
    names = [f"{comparison.feature_names[i - 1]} = {cell_text(cells[i])}" for i in shown]
    labels: list[Text] = ["Base", *names, "Sum, F"]
    # One more line takes what is left, so that every line and column adds up as it is printed.
    rests = [own[-1] - sum(own[:-1]) for own in printed]
    n_others = len(ranked) - len(shown)
    if n_others or any(rests):
        others = f"{counted(n_others, 'other')} (--all), and rounding"
        labels.insert(-1, others if n_others else "Rounding")
        lines.insert(-1, -1)
        for column, rest in zip(printed, rests, strict=True):
            column.insert(-1, rest)
    columns: list[Column] = [("", "l", labels)]
    for side, label in enumerate(pages):
        steps = _steps(pages[label], comparison, side, row)
        pairs = zip(printed[side], lines, strict=True)
        columns.append(
            (label, "r", [Numeral(rounded(x, decimals), steps.get(i)) for x, i in pairs])
        )
    changes = [b - a for a, b in zip(*printed, strict=True)]
    columns.append(("Change", "r", [rounded(change, decimals) for change in changes]))
    columns.append(("", "l", [*bars(list(map(float, changes[:-1]))), ""]))
    yield table(columns)
