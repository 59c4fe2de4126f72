"""Why the rows on which two models disagree most have moved."""

import math

from gbexplain.document import Heading, Paragraph, Text
from gbexplain.expression import Constant, Numeral
from gbexplain.narrate.models.shap import bars
from gbexplain.narrate.number_format import read_back, rounded
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, ModelPage, left_out, table
from gbexplain.narrate.run.introduction import cell_text
from gbexplain.problem.errors import counted, listing
from gbexplain.steps.compared import LISTED_MOVES, Compared, Moved, Side, moves
from gbexplain.steps.step import Step
from gbexplain.trees.comparison import Comparison, factor

_ROWS = 3


def explain_moves(page: ModelPage, compared: Compared) -> Blocks:
    comparison = compared.comparison
    if comparison.why_no_moves:
        yield Paragraph(f"The gaps are not split by feature. {comparison.why_no_moves}", "aside")
        return
    moved = comparison.order[comparison.gaps[comparison.order] > 0]
    shown = moved[: page.view.max_rows or (EVERYTHING if page.view.all else _ROWS)]
    if not len(shown):
        return
    yield Heading("Why they moved")
    yield Paragraph(
        "Under each model, the base and the features' SHAP values add up to the raw score F. So "
        "their changes add up to its move."
    )
    for side in compared.sides:
        yield from _remarks(side, comparison)
    tables = moves(compared, shown)
    if not any(each.sizes.any() for each in tables):
        yield Paragraph("For the widest gaps, neither the base nor any SHAP value changed.")
        return
    for row, each in zip(shown.tolist(), tables, strict=True):
        output = comparison.output_names[comparison.widest[row]]
        yield Heading(f"Row {comparison.ids[row]}" + (f", for {output}" if output else ""), 2)
        yield from _one_row(page, each)
    yield from left_out(len(shown), len(moved), "row", "--max-rows")


def _remarks(side: Side, comparison: Comparison) -> Blocks:
    model = comparison.rows[side.position].model
    places = comparison.places[side.position]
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
        yield Paragraph(f"{side.label}: {' '.join(said)}", "aside")


def _one_row(page: ModelPage, moved: Moved) -> Blocks:
    comparison = moved.row.comparison
    sides = moved.row.sides
    is_whole = page.is_full or len(moved.ranked) <= LISTED_MOVES + 1
    shown = moved.ranked if is_whole else moved.ranked[:LISTED_MOVES]
    cells: dict[int, float | str | None] = {}
    for rows, positions, places in zip(
        comparison.rows, comparison.positions, comparison.places, strict=True
    ):
        own = zip(places, rows.columns, strict=True)
        cells |= {1 + at: column.cell(int(positions[moved.row.row])) for at, column in own}
    names = [f"{moved.names[i]} = {cell_text(cells[i])}" for i in shown]
    labels: list[Text] = ["Base", *names, "Sum, F"]
    # Each line has a number for each model, and then their change.
    lines = [
        [*(moved.part(side, i) for side in sides), moved.change(i)] for i in (0, *shown, moved.last)
    ]
    if not is_whole:
        labels.insert(-1, f"{counted(len(moved.ranked) - len(shown), 'other')} (--all)")
        lines.insert(-1, [moved.others(side).others for side in (*sides, None)])
    # Enough decimals for the largest change to have three digits.
    largest = max(moved.sizes.max(), 1e-9) if moved.sizes.any() else 100
    decimals = max(page.figures.digits, 2 - math.floor(math.log10(largest)))
    printed = [[read_back(rounded(x.value, decimals)) for x in line[:2]] for line in lines]
    # One more line takes what rounding leaves, and a change is that of the printed numbers. So
    # every line and column adds up as it is printed.
    rests = [column[-1] - sum(column[:-1]) for column in zip(*printed, strict=True)]
    if any(rests):
        labels.insert(-1, "Rounding")
        printed.insert(-1, rests)
        lines.insert(-1, [Constant(0)] * 3)
    printed = [[before, after, after - before] for before, after in printed]
    columns: list[Column] = [("", "l", labels)]
    for i, header in enumerate([*(side.label for side in sides), "Change"]):
        steps = [line[i] for line in lines]
        figures = [
            Numeral(rounded(numbers[i], decimals), step if isinstance(step, Step) else None)
            for numbers, step in zip(printed, steps, strict=True)
        ]
        columns.append((header, "r", figures))
    columns.append(("", "l", [*bars([float(numbers[-1]) for numbers in printed[:-1]]), ""]))
    yield table(columns)
