"""The steps that have a line for each row: the residuals before a tree, and the update after it."""

from gbexplain.document import Equations, Math, Paragraph, Text
from gbexplain.engine.losses import Robust
from gbexplain.narrate.number_format import bracketed, equals, in_full
from gbexplain.narrate.page import Blocks, Page, table
from gbexplain.narrate.run.introduction import RESIDUALS
from gbexplain.trace.nodes import Tree


def _margin_header(page: Page, iteration: int) -> Text:
    symbol = Math(f"F_{iteration}")
    return ("Log-odds ", symbol) if page.settings.loss == "logistic" else symbol


def residuals(page: Page, tree: Tree) -> Blocks:
    rows, setup, before = tree.rows, page.trace.setup, tree.iteration - 1
    figures, is_robust = page.figures, isinstance(setup.loss, Robust)
    y = setup.y[tree.index]
    if page.first("residuals"):
        meaning = (
            "the direction in which its loss falls"
            if is_robust
            else "what its prediction still misses"
        )
        more = (
            " The gradient is the slope of the loss, and the hessian is its curvature."
            if page.is_xgb
            else ""
        )
        yield Paragraph(f"A row's residual is {meaning}.{more}")
    if tree.inputs.delta is not None:
        yield Paragraph(f"In this iteration δ = {figures.short(tree.inputs.delta)}.")
    columns = [
        page.id_column(),
        page.numbers(Math("y"), y),
        page.numbers(_margin_header(page, before), rows.margins_before),
    ]
    if page.data.classes:
        columns.append(page.numbers(Math("p"), rows.predictions_before))
    if is_robust:
        columns.append(page.numbers(Math("y − F"), rows.errors))
    header = "r" if is_robust else f"r = {RESIDUALS[page.settings.loss]}"
    columns.append(page.numbers(Math(header), rows.residuals))
    if setup.weighted:
        columns.append(page.numbers("Row weight", setup.weights))
    if page.is_xgb:
        columns += [page.numbers(Math("g"), rows.gradients), page.numbers(Math("h"), rows.hessians)]
    elif page.data.classes:
        columns.append(
            page.numbers(("Weighted " * setup.weighted, Math("p (1 − p)")), rows.hessians)
        )
    yield table(columns)
    yield from page.rows_left_out()


def update(page: Page, tree: Tree) -> Blocks:
    rows, m, figures = tree.rows, tree.iteration, page.figures
    if page.first("update"):
        then = " The new probability follows from that" if page.data.classes else ""
        then += ", once every class's tree has been added." if tree.class_name else "." * bool(then)
        yield Paragraph(
            f"Each row moves by η times the weight w of its leaf.{then} For the first row:"
        )
        step = (
            f"{figures.short(rows.margins_before[0])} + {in_full(page.settings.eta)} × "
            f"{bracketed(figures.fixed(rows.weights[0]))}"
        )
        lines = [("", equals(f"F_{m}", f"F_{m - 1} + η × w", step, figures.fixed(rows.margins[0])))]
        if page.settings.loss == "logistic":
            lines.append(
                ("", equals("p", page.arithmetic.sigmoid(rows.margins[0], rows.predictions[0])))
            )
        elif tree.class_name and len(tree.after) <= 4:
            powers = [f"e^({figures.short(margin)})" for margin in tree.after[:, 0]]
            lines.append(
                (
                    "",
                    equals(
                        "p",
                        f"{powers[tree.index]} / ({' + '.join(powers)})",
                        figures.fixed(rows.predictions[0]),
                    ),
                )
            )
        yield Equations(lines)
    columns = [
        page.id_column(),
        ("Leaf", "l", list(rows.leaves[page.shown_rows])),
        page.numbers(_margin_header(page, m - 1), rows.margins_before),
        page.numbers(Math("w"), rows.weights),
        page.numbers(Math("η × w"), rows.outputs),
        page.numbers(_margin_header(page, m), rows.margins),
        *([page.numbers(Math("p"), rows.predictions)] if page.data.classes else []),
        page.numbers(Math("y"), page.trace.setup.y[tree.index]),
        page.numbers(Math("y − p" if page.data.classes else f"y − F_{m}"), rows.errors_after),
    ]
    yield table(columns)
