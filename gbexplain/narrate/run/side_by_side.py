"""`compare`: runs of different methods, by one measure that none of them owns."""

import math

from gbexplain.document import Code, Heading, Paragraph
from gbexplain.narrate.page import Blocks, Column, Page, capitalised, table
from gbexplain.problem.errors import listing
from gbexplain.trace.errors import errors_of, measure_of

_MEANINGS = {
    "error": "The error is the {}share of the rows that are given the wrong class.",
    "MSE": "The MSE is the {}mean of the squared gaps between the predictions and the targets.",
}


def by_one_measure(runs: dict[str, Page]) -> Blocks:
    first = next(iter(runs.values()))
    measure = measure_of(first.trace)
    tasks = {(measure_of(page.trace), page.data.target.name) for page in runs.values()}
    if measure is None or len(tasks) > 1:
        return
    models = [page.trace.model for page in runs.values()]
    errors = {label: errors_of(page.trace) for label, page in runs.items()}
    held = {label: x.held_out for label, x in errors.items() if x.held_out is not None}
    is_own = [~model.forest.is_copy[model.forest.tree_of[model.leaves]] for model in models]
    columns: list[Column] = [
        ("Run", "l", list(runs)),
        ("Trees", "r", [f"{(~model.forest.is_copy).sum():,}" for model in models]),
        ("Leaves", "r", [f"{each.sum():,}" for each in is_own]),
        first.numbers(f"Training {measure}", [x.training for x in errors.values()], True),
    ]
    tables = [page.problem.held_out for page in runs.values()]
    has_one_test = all(each and tables[0] and each.ids == tables[0].ids for each in tables)
    if len(held) == len(runs):
        columns.append(first.numbers(f"Held-out {measure}", held.values(), True))
    if has_one_test:
        start, *others = held.values()
        changes = first.figures.column([error - start for error in others], True)
        columns.append(("Against the first", "r", ["", *changes]))
    yield Heading("By one measure")
    yield Paragraph(_MEANINGS[measure].format("weighted " if first.data.weights else ""))
    yield table(columns)
    if not held:
        yield Paragraph(
            (
                f"A low training {measure} may be memory and no more. ",
                Code("--holdout 0.3"),
                " keeps some rows out of training, to show which run predicts best.",
            )
        )
        return
    if not has_one_test or not tables[0]:
        return
    least = min(held.values())
    best = [label for label, error in held.items() if math.isclose(error, least, abs_tol=1e-12)]
    where = f"on the {tables[0].n_rows:,} held-out rows"
    if len(best) == len(runs):
        yield Paragraph(f"{capitalised(where)}, every run has the same {measure}.", "verdict")
    else:
        yield Paragraph(
            f"The {measure} {where} is lowest with {listing(best, len(best))}. Other held-out "
            "rows (--seed) may rank the runs otherwise.",
            "verdict",
        )
