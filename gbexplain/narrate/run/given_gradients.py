"""A worked example that starts midway: one tree, from gradients that are in the table."""

from gbexplain.document import Equations, Paragraph
from gbexplain.expression import Symbol, in_symbols
from gbexplain.narrate.page import Blocks, Page, table
from gbexplain.narrate.run import introduction, rows
from gbexplain.narrate.run.narrator import narrator_of
from gbexplain.steps.given_rows import GivenRow
from gbexplain.trace.nodes import Tree


def what_is_predicted(page: Page) -> str:
    data = page.data
    gradients = f"Each row's gradient g is given in the column {data.target.name}"
    if not page.settings.has("lambda"):
        return f"{gradients}, and its residual is r = −g. One tree is fitted to those."
    hessians = f"in {data.hessians.name}" if data.hessians else "1, since no --hessians are given"
    return f"{gradients}, and its hessian h is {hessians}. One tree is grown from those."


def method(page: Page) -> Blocks:
    yield Paragraph((what_is_predicted(page), " ", introduction.settings_sentence(page)))


def where_rows_start(page: Page) -> str:
    offset = page.data.offset
    return f"Each row's raw score starts from {f'its {offset.name}' if offset else '0'}."


def start(page: Page) -> Blocks:
    yield Paragraph(where_rows_start(page))


def before_tree(page: Page, tree: Tree) -> Blocks:
    shown = rows.shown_rows(page, 1)
    columns = narrator_of(page).row_columns(shown) or [
        page.numbers(Symbol("g"), [row.gradients for row in shown]),
        page.numbers(Symbol("r"), [row.residuals for row in shown]),
    ]
    yield table([page.id_column(), *columns])
    yield from page.rows_left_out()


def progress(page: Page, iteration: int) -> Paragraph:
    return Paragraph("A further tree would need new gradients, and so the loss that gave these.")


def result(page: Page) -> Blocks:
    row = page.steps.row(1, 0, 0)
    assert isinstance(row, GivenRow)
    change = in_symbols(row.change_by(narrator_of(page).root.output_formula()))
    yield Paragraph(("To second order, the tree changes a row's loss by ", change, ". In all:"))
    yield Equations([("", page.line(page.steps.totals(1).loss))])
