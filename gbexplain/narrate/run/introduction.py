"""The start of a worked example: the data, the set-up and the base prediction."""

from gbexplain.document import Code, Equations, Heading, Paragraph, Table, Text
from gbexplain.expression import Numeral, Symbol, equal
from gbexplain.losses.loss import Y
from gbexplain.narrate.meanings import MEANINGS, spelled_out
from gbexplain.narrate.number_format import column_in_full, in_full
from gbexplain.narrate.page import EVERYTHING, Blocks, Column, Page, left_out, table
from gbexplain.narrate.run.narrator import Lines, narrator_of
from gbexplain.problem import NewRow, categories, dataset, limits
from gbexplain.problem.errors import counted, listing

_FEATURES = 15  # in the table of rows


def class_scores(page: Page) -> str:
    less = (
        ", less the mean of those logarithms" if page.trace.setup.conventions.centres_scores else ""
    )
    return f"A class's score is the logarithm of its probability{less}."


def cell_text(cell: float | str | None) -> str:
    if cell is None:
        return "missing"
    return categories.shown(cell) if isinstance(cell, str) else in_full(cell)


def row_text(row: NewRow) -> str:
    return ", ".join(f"{name} = {cell_text(value)}" for name, value in row.items())


def _read_as(column: dataset.Column) -> str:
    kind = (
        "numbers"
        if column.levels is None
        else f"text: {listing(map(categories.shown, column.levels), 4, 'or')}"
    )
    gaps = f"{column.n_missing:,} missing" if column.n_missing else ""
    return "; ".join(filter(None, [kind, column.remark, gaps]))


def the_data(page: Page) -> Blocks:
    data, problem = page.data, page.problem
    origin = problem.origin
    about = [
        f"This is the bundled example {origin.name}." if origin.is_example else None,
        origin.description,
        origin.source,
    ]
    if any(about):
        yield Paragraph(" ".join(filter(None, about)), "aside")
    yield Heading("The data")
    held = f" for training and {problem.held_out.n_rows:,} held out" if problem.held_out else ""
    last = ", the last column"
    if problem.chosen & {"features", "ignore", "weight"}:
        last += " with no other use"
    is_default = "target" not in problem.chosen
    choice = (f"{last} (", Code("--target"), " chooses another).") if is_default else (".",)
    opening: tuple[Text, ...] = (
        f"{counted(data.n_rows, 'row')}{held}. The target is {data.target.name}",
        *choice,
    )
    if is_given := not page.steps.loss.has_target():
        opening = (f"{counted(data.n_rows, 'row')}, with gradients in place of a target.",)
    roles = [
        *((c, "feature") for c in data.features),
        (data.weights, "row weight"),
        (data.offset, "base margin"),
        (data.hessians, "hessians"),
        (data.target, "gradients" if is_given else "target"),
    ]
    # How a column was read matters in the user's own table. A lesson's shows it at a glance.
    is_all_text = all(c.levels and not c.n_missing for c in data.columns)
    if is_all_text and origin.is_example and page.is_small and not data.left_out:
        yield Paragraph((*opening, " The other columns are the features."))
    elif data.left_out or any(
        _read_as(c) != "numbers" or role in ("row weight", "base margin") for c, role in roles if c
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
                f" {data.label_name} labels the rows." if data.label_name else "",
            )
        )
    if page.detail != "brief":
        columns = data_columns(page)
        n_features = len(data.features) if page.view.all else min(len(data.features), _FEATURES)
        yield table([page.id_column(), *columns[:n_features], *columns[len(data.features) :]])
        yield from page.rows_left_out()
        yield from left_out(n_features, len(data.features), "feature", "--json")


def data_columns(page: Page) -> list[Column]:
    columns: list[Column] = []
    for column in page.data.columns:
        cells: dict[int, Text] = {row: cell_text(column.cell(row)) for row in page.shown_rows}
        numbers = [row for row in page.shown_rows if isinstance(column.cell(row), float)]
        for row, text in zip(numbers, column_in_full(column.values[numbers]), strict=True):
            cells[row] = Numeral(
                text, page.steps.cell(page.data, column.name, column.values, row, "x")
            )
        columns.append((column.name, "l" if column.levels else "r", list(cells.values())))
    return columns


def what_is_predicted(page: Page) -> str:
    return page.steps.loss.introduction(page.data.target.name, page.data.classes or ())


def formulas_of_rows(page: Page) -> Lines:
    loss = page.steps.loss
    narrator = narrator_of(page)
    link = [(loss.prediction_name, equal(*loss.link_in_symbols()))] if loss.has_link else []
    residual = loss.residual_formula(Y, Symbol(loss.letter), loss.symbol)
    update = page.steps.row(1, 0, None).moved_by(narrator.root.output_formula())
    return [
        *link,
        ("Loss", equal(Symbol("L"), loss.definition(loss.symbol))),
        ("Residual", equal(Symbol("r"), residual)),
        *narrator.row_formulas(),
        ("Update", equal(Symbol("F", "m"), narrator.for_any_tree(update))),
    ]


def _about_sampling(page: Page) -> str:
    settings = page.settings
    shares = {"rows": settings.subsample or 1, "features": settings.colsample or 1}
    drawn = [f"a share {in_full(x)} of the {name}" for name, x in shares.items() if x < 1]
    seed = f", from the seed {settings.seed}" if page.first("seed") else ""  # a sheet hides it
    return f" Each tree draws {listing(drawn)}{seed}." if drawn else ""


def settings_sentence(page: Page) -> Text:
    settings = page.settings
    if not settings.has("eta"):
        return narrator_of(page).about_settings()
    if settings.max_leaves:
        levels = f" and {settings.depth} levels" if settings.depth < limits.DEPTH else ""
        shape = f"grows best first to at most {settings.max_leaves} leaves{levels}"
    elif settings.depth == 1:
        shape = "is a stump, with one split"
    else:
        shape = f"has at most {settings.depth} levels of splits"
    needs = [counted(settings.min_leaf, "row")] if settings.min_leaf > 1 else []
    if settings.min_child_weight and "min_child_weight" not in page.trace.unknown:
        needs.append(f"an H of {in_full(settings.min_child_weight)}")
    return (
        ("The learning rate is η = ", page.figures.of(page.steps.setting("eta"))),
        f", and each tree {shape}.",
        narrator_of(page).about_settings(),
        f" Each side of a split needs at least {listing(needs)}." if needs else "",
        _about_sampling(page),
    )


def the_trees(page: Page) -> Paragraph:
    """The settings, and the names of a tree's parts."""
    parts = " A row goes from a tree's top, or root, to an end, or leaf. η scales its step."
    nodes = f" {MEANINGS['node']}" if page.settings.depth > 1 else ""
    return Paragraph((settings_sentence(page), parts, nodes))


def method(page: Page) -> Blocks:
    narrator, loss = narrator_of(page), page.steps.loss
    opening = f"{what_is_predicted(page)} Iteration m adds a tree "
    purpose = ", fitted to the errors that remain. L is an error's cost."
    yield Paragraph((opening, Symbol(narrator.tree_letter, "m"), purpose))
    yield Equations(formulas_of_rows(page))
    yield the_trees(page)
    if remarks := loss.remarks(page.steps.is_weighted):
        yield Paragraph(remarks)
    if page.steps.is_weighted:
        yield Paragraph(f"Rows are weighted: {narrator.row_weights}.")


def where_rows_start(page: Page) -> str:
    weighted = "weighted " if page.steps.is_weighted else ""
    if page.data.offset:
        return (
            "There is no common base. Each row's raw score starts from its "
            f"{page.data.offset.name}."
        )
    if page.settings.base:
        start = "the base given in the settings"
    elif page.trace.setup.conventions.starts_by_newton:
        start = "one Newton step from log-odds of 0, as XGBoost does when it scales a class"
    else:
        start = page.steps.loss.best_constant_words(weighted)
    return f"Every row starts from {start}."


def base(page: Page) -> Blocks:
    yield Heading("The base prediction", 2)
    names = page.trace.tree_classes or ("",)
    bases = [page.steps.base(k) for k in range(len(names))]
    if page.data.offset:
        yield Paragraph(where_rows_start(page))
        return
    if page.steps.has_saved_model:
        scale = ", as a raw score" if page.steps.loss.has_link else ""
        yield Paragraph(f"Every row starts from the base that is saved in the model{scale}.")
        yield Equations([(name, page.line(at.base)) for name, at in zip(names, bases, strict=True)])
        return
    yield Paragraph(where_rows_start(page))
    if page.trace.tree_classes:
        yield Paragraph(class_scores(page))
        yield table(
            [
                ("Class", "l", names),
                page.numbers(Symbol("p", 0), [at.base_probability for at in bases]),
                page.numbers(bases[0].base_log.symbol, [at.base_log for at in bases]),
                page.numbers(Symbol("F", 0), [at.base for at in bases]),
            ]
        )
        yield Equations(
            [(names[0], page.line(bases[0].base_probability)), ("", page.line(bases[0].base))]
        )
    elif page.steps.loss.has_link:
        labels = page.steps.loss.prediction_name, page.steps.loss.margin_name
        lines = page.line(bases[0].base_probability), page.line(bases[0].base)
        yield Equations(list(zip(labels, lines, strict=True)))
    else:
        yield Equations([("", page.line(bases[0].base))])
    yield from _the_loss(page)


def _the_loss(page: Page) -> Blocks:
    loss = page.steps.loss
    each = " times its weight" if page.steps.is_weighted else ""
    opening = f"The training {spelled_out(loss.total_name)} adds up each row's "
    yield Paragraph((opening, loss.summed_term(), f"{each}. So far:"))
    lines = [page.line(page.steps.totals(0).loss, inline=["losses"])]
    if loss.clips_errors:
        lines.insert(0, page.line(page.steps.clipping(1).delta))
    yield Equations([("", line) for line in lines])
