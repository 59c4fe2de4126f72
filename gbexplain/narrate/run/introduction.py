"""The start of a worked example: the data, the set-up and the base prediction."""

import numpy as np

from gbexplain.document import Code, Equations, Heading, Math, Paragraph, Table
from gbexplain.engine.losses import Robust
from gbexplain.narrate.arithmetic import SIGMOID, SOFTMAX
from gbexplain.narrate.number_format import LONGEST_SUM, equals, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Page, left_out, table
from gbexplain.problem import Column, NewRow
from gbexplain.problem.errors import counted, listing

_LOSSES = {
    "squared": "½ (y − F)²",
    "logistic": "−y ln(p) − (1 − y) ln(1 − p)",
    "softmax": '−ln("p of the true class")',
    "absolute": "|y − F|",
    "quantile": "max(q (y − F), (q − 1) (y − F))",
    "huber": '½ (y − F)² "within" δ, "and beyond it" δ (|y − F| − δ / 2)',
}
RESIDUALS = {
    "squared": "y − F",
    "logistic": "y − p",
    "softmax": "y − p",
    "absolute": "sign(y − F)",
    "quantile": 'q "if y is above F," q − 1 "if below"',
    "huber": 'y − F "clipped to" ±δ',
}

CLASS_SCORES = (
    "A class's score is the logarithm of its probability, less the mean of those logarithms."
)


def cell_text(cell: float | str | None) -> str:
    if cell is None:
        return "missing"
    return cell if isinstance(cell, str) else in_full(cell)


def row_text(row: NewRow) -> str:
    return ", ".join(f"{name} = {cell_text(value)}" for name, value in row.items())


def _read_as(column: Column) -> str:
    kind = "numbers" if column.levels is None else f"text: {listing(column.levels, 4, 'or')}"
    return "; ".join(
        filter(
            None, [kind, column.remark, f"{column.n_missing:,} missing" * bool(column.n_missing)]
        )
    )


def the_data(page: Page) -> Blocks:
    data, problem = page.data, page.problem
    origin = problem.origin
    about = [
        f"This is the bundled example {origin.name}." * origin.is_example,
        origin.description,
        origin.source,
    ]
    if any(about):
        yield Paragraph(" ".join(filter(None, about)), "aside")
    yield Heading("The data")
    held = f" for training and {problem.held_out.n_rows:,} held out" if problem.held_out else ""
    last = ", the last column" + " with no other use" * bool(
        problem.chosen & {"features", "ignore", "weight"}
    )
    is_default = "target" not in problem.chosen
    choice = (f"{last} (", Code("--target"), " chooses another).") if is_default else (".",)
    opening = (f"{counted(data.n_rows, 'row')}{held}. The target is {data.target.name}", *choice)
    roles = [
        *((c, "feature") for c in data.features),
        *[(data.weights, "row weight")] * bool(data.weights),
        (data.target, "target"),
    ]
    if data.left_out or any(
        _read_as(c) != "numbers" or role == "row weight" for c, role in roles if c
    ):
        yield Paragraph(opening)
        rows = [(data.label_name, "row label", "")] if data.label_name else []
        rows += [(column.name, role, _read_as(column)) for column, role in roles if column]
        if data.classes:
            rows[-1] = data.target.name, "target", f"classes: {listing(data.classes, 4, 'or')}"
        rows += [(name, "left out", reason) for name, reason in data.left_out]
        shown = rows if page.view.all else rows[:40]
        yield Table(("Column", "Used as", "Read as"), shown, "lll")
        yield from left_out(len(shown), len(rows), "column", "--json")
    else:
        names = listing(data.feature_names, EVERYTHING if page.view.all else 30)
        features = (
            f"The feature is {names}, a number."
            if len(data.features) == 1
            else f"The features are {names}, all numbers."
        )
        yield Paragraph(
            (
                *opening,
                f" {features}",
                f" {data.label_name} labels the rows." * bool(data.label_name),
            )
        )
    if page.detail != "brief" and (page.view.all or len(data.columns) <= 9):
        yield table([page.id_column(), *data_columns(page)])
        yield from page.rows_left_out()


def data_columns(page: Page) -> list[tuple[str, str, list[str]]]:
    rows = range(page.data.n_rows)[page.shown_rows]
    return [
        (c.name, "l" if c.levels else "r", [cell_text(c.cell(row)) for row in rows])
        for c in page.data.columns
    ]


def _what_is_predicted(page: Page) -> str:
    classes, target, loss = page.data.classes or (), page.data.target.name, page.settings.loss
    if loss == "logistic":
        return (
            f"The loss is logistic: y is 1 where {target} is {classes[1]}, and 0 where it is "
            f"{classes[0]}. The model adds up log-odds F, and p is the probability that y is 1."
        )
    if loss == "softmax":
        return (
            f"The loss is softmax, over K = {len(classes)} classes. "
            "Each class k has its own score F and probability p, and a tree of its own in every "
            "iteration. For that tree, y is 1 in the rows of class k and 0 in the others."
        )
    share = f", with q = {in_full(page.settings.quantile)}" if loss in ("huber", "quantile") else ""
    return (
        f"The loss is {'Huber' if loss == 'huber' else loss}{share}: "
        f"y is a row's {target}, and F is its prediction."
    )


def formulas_of_rows(page: Page) -> list[tuple[str, str]]:
    loss, is_softmax = page.settings.loss, page.settings.loss == "softmax"
    lines = (
        [("Probability", f"p_k = {SOFTMAX}" if is_softmax else f"p = {SIGMOID}")]
        if page.data.classes
        else []
    )
    lines += [("Loss", f"L = {_LOSSES[loss]}"), ("Residual", f"r = {RESIDUALS[loss]}")]
    if page.is_xgb:
        doubled = "2 " if getattr(page.trace.setup.loss, "hessian_scale", 1) == 2 else ""
        gradient, hessian = (
            ("p − y", f"{doubled}p (1 − p)") if page.data.classes else ("F − y", "1")
        )
        lines += [("Gradient", f"g = {gradient} = −r"), ("Hessian", f"h = {hessian}")]
    return [*lines, ("Update", f"F_m = F_(m−1) + η × {page.tree_letter}_m(x)")]


def settings_sentence(page: Page) -> str:
    settings = page.settings
    shape = (
        "is a stump, with one split"
        if settings.depth == 1
        else f"has at most {settings.depth} levels of splits"
    )
    if settings.max_leaves:
        shape = (
            f"grows best first to at most {settings.max_leaves} leaves"
            + f" and {settings.depth} levels" * (settings.depth < 32)
        )
    text = f"The learning rate is η = {in_full(settings.eta)}, and each tree {shape}."
    if page.is_xgb:
        text += (
            f" The penalty on leaf weights is λ = {in_full(settings.reg_lambda)}, and the gain "
            f"that a split must reach is γ = {in_full(settings.gamma)}."
        )
        if settings.alpha:
            text += f" α = {in_full(settings.alpha)} is the L1 penalty."
    limits = [counted(settings.min_leaf, "row")] if settings.min_leaf > 1 else []
    if settings.min_child_weight:
        limits.append(f"an H of {in_full(settings.min_child_weight)}")
    return text + f" Each side of a split needs at least {listing(limits)}." * bool(limits)


def method(page: Page) -> Blocks:
    yield Paragraph(
        (
            f"{_what_is_predicted(page)} Iteration m adds a tree ",
            Math(f"{page.tree_letter}_m"),
            ", fitted to the errors that remain.",
        )
    )
    yield Equations(formulas_of_rows(page))
    yield Paragraph(settings_sentence(page))
    if isinstance(loss := page.trace.setup.loss, Robust):
        yield Paragraph(_robust_conventions(page, loss))
    if page.trace.setup.weighted:
        counted_by = (
            "a row's g and h are multiplied by its weight"
            if page.is_xgb
            else "a row of weight 2 counts as two rows in every sum, mean, share and quantile"
        )
        yield Paragraph(f"Rows are weighted: {counted_by}.")


def _robust_conventions(page: Page, loss: Robust) -> str:
    text = (
        "The q-quantile is the first value, going up, that covers a share q of the rows, and the "
        "median has q = ½. "
    ) + (
        "Only the base may be interpolated, as the library does."
        if loss.like_sklearn
        else "Where that share is met exactly, it is halfway to the next value."
    )
    if page.settings.loss == "huber":
        return f"{text} At each iteration, δ is the first |y − F| that covers a share q."
    return f"{text} A row with y = F {'counts as above F' if loss.like_sklearn else 'has r = 0'}."


def where_rows_start(page: Page) -> str:
    loss, weighted = page.trace.setup.loss, "weighted " * page.trace.setup.weighted
    if page.settings.base:
        start = "the base given in the settings"
    elif isinstance(loss, Robust):
        share = loss.centre_share
        start = f"the {weighted}{'median' if share == 0.5 else f'{in_full(share)}-quantile'} of y"
    else:
        start = (
            "the constant with the lowest loss: "
            + {
                "squared": f"the {weighted}mean of y",
                "logistic": f"the {weighted}share of rows with y = 1",
                "softmax": f"each class's {weighted}share of the rows",
            }[page.settings.loss]
        )
    return f"Every row starts from {start}."


def set_up(page: Page) -> Blocks:
    yield Heading("Set-up")
    yield from method(page)
    if not page.settings.fractions:
        yield Paragraph(
            f"Numbers are shown to {counted(page.figures.digits, 'decimal')} but never rounded in "
            "the working, so your last digits may differ.",
            "aside",
        )


def base(page: Page, from_model: bool = False) -> Blocks:
    yield Heading("The base prediction", 2)
    trace, figures = page.trace, page.figures
    setup, classes = trace.setup, page.data.classes
    if from_model:
        scale = ", as a raw score" if classes else ""
        yield Paragraph(f"Every row starts from the base that is saved in the model{scale}.")
        names = trace.tree_classes or ("",)
        yield Equations(
            [
                (name, f"F_0 = {figures.short(value)}")
                for name, value in zip(names, trace.base, strict=True)
            ]
        )
        return
    in_order = listing(map(in_full, np.sort(page.data.y[: LONGEST_SUM + 1])), LONGEST_SUM)
    is_quantile = isinstance(setup.loss, Robust) and not page.settings.base
    is_listed = is_quantile and page.data.n_rows <= LONGEST_SUM
    yield Paragraph(where_rows_start(page) + f" In order, y is {in_order}." * is_listed)
    totals, count = (setup.y * setup.weights).sum(axis=1), figures.operand(setup.weights.sum())
    is_mean = not page.settings.base and not isinstance(setup.loss, Robust)
    shares = [f"{figures.short(total)} / {count}" if is_mean else None for total in totals]
    if trace.tree_classes:
        yield Paragraph(CLASS_SCORES)
        yield table(
            [
                ("Class", "l", trace.tree_classes),
                (
                    Math("p_0"),
                    "r",
                    [
                        equals(share, figures.fixed(p))
                        for share, p in zip(shares, setup.start, strict=True)
                    ],
                ),
                (Math("ln(p_0)"), "r", figures.column(np.log(setup.start))),
                (Math("F_0"), "r", figures.column(trace.base)),
            ]
        )
    elif classes:
        p = figures.short(setup.start[0])
        odds = equals("F_0", f"ln({p} / (1 − {p}))", figures.short(trace.base[0]))
        yield Equations([("Probability", equals("p_0", shares[0], p)), ("Log-odds", odds)])
    else:
        terms = figures.sum_of(setup.y[0]) if is_mean and not setup.weighted else None
        spelled = f"({terms}) / {count}" if terms and len(terms) <= 56 else None
        yield Equations([("", equals("F_0", spelled, shares[0], figures.short(trace.base[0])))])
