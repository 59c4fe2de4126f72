"""The steps that have a line for each row: the residuals before a tree, and the update after it."""

import numpy as np

from gbexplain.document import Equations, Paragraph
from gbexplain.expression import Expression, Symbol, equal, in_symbols
from gbexplain.narrate.page import Blocks, Column, Page, table
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.narrate.worked_line import symbols_of, worked
from gbexplain.steps.rows import Row
from gbexplain.trace.nodes import Tree


def shown_rows(page: Page, iteration: int, k: int = 0) -> list[Row]:
    return [page.steps.row(iteration, k, row) for row in page.shown_rows]


def margin_column(page: Page, rows: list[Row]) -> Column:
    symbol = Symbol("F", rows[0].at.iteration)
    header = (heading, symbol) if (heading := page.steps.loss.margin_heading) else symbol
    return page.numbers(header, [row.margin for row in rows])


def residuals(page: Page, tree: Tree) -> Blocks:
    narrator, is_robust = narrator_of(page), page.steps.loss.by_line_search
    rows = shown_rows(page, tree.iteration, tree.index)
    before = [row.before for row in rows]
    if page.first("residuals"):
        meaning = page.steps.loss.residual_meaning
        yield Paragraph(f"A row's residual is {meaning}.{narrator.about_rows}")
    if page.steps.loss.clips_errors:
        yield Equations([("", page.line(page.steps.clipping(tree.iteration).delta))])
    columns = [
        page.id_column(),
        page.numbers(Symbol("y"), [row.y for row in rows]),
        margin_column(page, before),
    ]
    if page.steps.loss.has_link:
        columns.append(
            page.numbers(before[0].prediction.symbol, [row.prediction for row in before])
        )
    header: Expression = Symbol("r")
    if is_robust:
        columns.append(
            page.numbers(
                symbols_of(before[0].errors, subscripts=False), [row.errors for row in before]
            )
        )
    else:
        header = equal(header, symbols_of(rows[0].residuals, subscripts=False))
    columns.append(page.numbers(header, [row.residuals for row in rows]))
    if page.steps.is_weighted:
        columns.append(page.numbers(("Weight ", Symbol("v")), [row.weight for row in rows]))
    yield table(columns + narrator.row_columns(rows) + _drawn(page, tree))
    yield from page.rows_left_out()


def update(page: Page, tree: Tree) -> Blocks:
    rows = shown_rows(page, tree.iteration, tree.index)
    if page.first("update"):
        yield from _first_update(page, tree, rows[0])
    if tree.inputs.draw.rows is not None:
        yield from _left_out(page, tree)
    leaves = [page.steps.group(tree.by_path[tree.rows.leaves[row]]) for row in page.shown_rows]
    columns = [
        page.id_column(),
        ("Leaf", "l", [leaf.path for leaf in leaves]),
        margin_column(page, [row.before for row in rows]),
        page.numbers(Symbol("w"), [leaf.weight for leaf in leaves]),
        page.numbers(narrator_of(page).root.output.symbol, [leaf.output for leaf in leaves]),
        margin_column(page, rows),
    ]
    if page.steps.loss.has_link:
        columns.append(page.numbers(rows[0].prediction.symbol, [row.prediction for row in rows]))
    if rows[0].has("errors"):
        columns.append(page.numbers(Symbol("y"), [row.y for row in rows]))
        columns.append(page.numbers(rows[0].errors.symbol, [row.errors for row in rows]))
    yield table(columns + _drawn(page, tree))


def _drawn(page: Page, tree: Tree) -> list[Column]:
    drawn = tree.inputs.draw.rows
    if drawn is None:
        return []
    return [("Drawn", "l", ["yes" if x else "no" for x in np.isin(page.shown_rows, drawn)])]


def draw(page: Page, tree: Tree) -> Blocks:
    return narrator_of(page).draw(tree)


def _left_out(page: Page, tree: Tree) -> Blocks:
    others = np.setdiff1d(page.steps.all_rows, tree.inputs.rows)
    if len(others) and page.first("left out"):
        row = page.steps.row(tree.iteration, tree.index, int(others[0]))
        yield Paragraph(
            f"Row {page.data.row_id(int(others[0]))} was not drawn, so it had no part in the "
            "splits "
            f"or the weights. It still follows the splits, to leaf {tree.rows.leaves[others[0]]}, "
            "and gets that leaf's update:"
        )
        yield Equations([("", page.line(row.margin))])


def _first_update(page: Page, tree: Tree, row: Row) -> Blocks:
    then = ""
    if page.data.classes:
        when = ", once every class's tree has been added" if tree.class_name else ""
        then = f" The new probability follows from that{when}."
    yield Paragraph(f"Each row moves by η times the weight w of its leaf.{then} For the first row:")
    formula = in_symbols(row.moved_by(narrator_of(page).root.output_formula()))
    is_stored = page.steps.group(tree.by_path[tree.rows.leaves[0]]).is_stored
    inline = [] if is_stored else ["output"]
    lines = [worked(page.figures, row.margin, row.margin.symbol, formula, inline=inline)]
    if page.steps.loss.has_link:
        lines.append(page.line(row.prediction))
    yield Equations([("", line) for line in lines])
