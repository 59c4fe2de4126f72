"""`shap`: each feature's part in a prediction."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from gbexplain.commands.model_numbers import model_keys, model_page
from gbexplain.commands.report import Report
from gbexplain.commands.subject import Asked, RowsJson, Subject, report_on_rows, rows_asked
from gbexplain.document import Document, Heading, Paragraph
from gbexplain.narrate.models import shap as told
from gbexplain.narrate.page import Blocks, ModelPage, left_out
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.problem import InputError, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import require
from gbexplain.steps.shap import Explained
from gbexplain.trace.run import Progress
from gbexplain.trees import fast_shap
from gbexplain.trees.ledger import Numbers
from gbexplain.trees.rows import Rows, plain
from gbexplain.trees.shap import check_defined

_ROWS = 3


@dataclass
class ShapRow:
    name: str
    base: Numbers
    values: dict[str, Numbers]
    margin: Numbers
    prediction: Numbers


@dataclass
class ShapJson(RowsJson):
    classes: tuple[str, ...] | None
    rows: Iterable[ShapRow]
    mean_absolute: dict[str, Numbers]


def _as_json(rows: Rows, values: Array) -> ShapJson:
    model, names = rows.model, [feature.name for feature in rows.model.features]

    def by_feature(numbers: Array) -> dict[str, Numbers]:
        return dict(
            zip(names, (numbers.T if len(numbers) > 1 else numbers[0]).tolist(), strict=True)
        )

    def each() -> Iterator[ShapRow]:
        for i, name in enumerate(rows.names):
            base = plain(rows.starts[:, i] + model.mean_of_trees)
            yield ShapRow(
                name,
                base,
                by_feature(values[:, :, i]),
                plain(rows.margins[:, i]),
                plain(rows.predictions[:, i]),
            )

    return ShapJson(model.classes, each(), by_feature(np.abs(values).mean(axis=2)))


def _weightiest(
    row: Explained, k: int, iteration: int | None, feature: int | None
) -> tuple[int, int]:
    """The feature that matters most, and the tree that gives it most, unless they are chosen."""
    trees = [t for t in row.trees(k) if iteration in (None, row.forest.iterations[t])]
    parts = row.by_tree[trees, : len(row.model.features)]
    feature = int(np.abs(parts.sum(axis=0)).argmax()) if feature is None else feature
    return trees[int(np.abs(parts[:, feature]).argmax())], feature


def shap(
    subject: Subject,
    asked: Asked,
    iteration: int | None = None,
    feature: str | None = None,
    class_name: str | None = None,
    progress: Progress | None = None,
) -> Report:
    check_defined(subject.model)
    rows = rows_asked(subject, asked, "explain")
    model, predictions = rows.model, rows.predictions
    if iteration is not None and not 1 <= iteration <= model.n_iterations:
        raise InputError(f"There is no iteration {iteration}: the model has {model.n_iterations}.")
    names, outputs = [f.name for f in model.features], [name or "" for name in model.output_names]
    index = None if feature is None else require(feature, names, "feature", "--feature")
    if class_name is not None and len(outputs) == 1:
        raise InputError("--class needs a model with a raw score for each class.")
    chosen = None if class_name is None else require(str(class_name), outputs, "class", "--class")

    @cache
    def values() -> Array:
        return fast_shap.shap_values(model, rows.X, progress)

    def blocks(page: ModelPage) -> Blocks:
        yield Paragraph(f"From {subject.name}.", "aside")
        view = page.view
        everything = page.is_full
        first = Explained(page.row(0))
        if len(rows) > 1:
            yield from told.over_all_rows(first, values(), page.figures, view)
        count = min(len(rows), view.max_rows or (len(rows) if everything else _ROWS))
        for i in range(count):
            row = Explained(page.row(i))
            k = int(predictions[:, i].argmax()) if chosen is None else chosen
            telling = told.ShapPage(page, row, k)
            if len(rows) > 1:
                yield Heading(f"Row {rows.names[i]}", in_sequence=True)
            yield from telling.answer()
            if view.detail != "brief" and (everything or not i):
                yield from telling.working(*_weightiest(row, k, iteration, index))
        yield from left_out(count, len(rows), "row", "--max-rows")
        yield from told.about(first)

    def document(view: View, pictures: bool) -> Document:
        title = f"SHAP values for {rows.names[0] if len(rows) == 1 else f'{len(rows):,} rows'}"
        page = model_page(subject, asked, model_keys(subject, asked, rows), view, pictures)
        return Document(title, with_keys(page, blocks(page)))

    return report_on_rows(
        "shap", subject, asked, rows, document=document, fields=lambda: _as_json(rows, values())
    )
