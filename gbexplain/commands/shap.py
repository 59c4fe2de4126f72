"""`shap`: each feature's part in a prediction."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from gbexplain.commands.background import background_for
from gbexplain.commands.frames import Frame, FrameReport
from gbexplain.commands.model_numbers import model_keys, model_page
from gbexplain.commands.report import Report
from gbexplain.commands.subject import Asked, RowsJson, Subject, report_on_rows, rows_asked
from gbexplain.document import Document, Heading, Paragraph
from gbexplain.narrate.models import shap as told
from gbexplain.narrate.models.background_shap import BackgroundPage, about_sampling
from gbexplain.narrate.page import Blocks, ModelPage, left_out
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.problem import Column, InputError, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import require
from gbexplain.steps.background_shap import ExplainedAgainst, explained
from gbexplain.steps.mean_shap import mean_sizes
from gbexplain.trace.run import Progress
from gbexplain.trees import fast_shap
from gbexplain.trees.background_shap import Background
from gbexplain.trees.ledger import Numbers
from gbexplain.trees.rows import Rows, by_row, plain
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
    background_rows: int | None = None  # null where the values are by cover


@dataclass
class _Shap:
    """The numbers, which are worked out when they are first needed."""

    rows: Rows
    background: Background | None
    progress: Progress | None

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.rows.model.features]

    @cached_property
    def values(self) -> Array:
        """(K, n_features, n_rows)"""
        return fast_shap.shap_values(self.rows.model, self.rows.X, self.progress, self.background)

    @cached_property
    def bases(self) -> Array:
        """(K, n_rows)"""
        means = (self.background or self.rows.model).mean_of_trees
        return np.asarray(self.rows.starts + means[:, None])

    @cached_property
    def mean_sizes(self) -> Array:
        """(K, n_features), taken one feature at a time so that the values are not copied."""
        return np.array([[np.abs(own).mean() for own in output] for output in self.values])

    def _by_feature(self, numbers: Array) -> dict[str, Numbers]:
        return dict(zip(self.names, by_row(numbers).tolist(), strict=True))

    def _json_rows(self) -> Iterator[ShapRow]:
        for i, name in enumerate(self.rows.names):
            yield ShapRow(
                name=name,
                base=plain(self.bases[:, i]),
                values=self._by_feature(self.values[:, :, i]),
                margin=plain(self.rows.margins[:, i]),
                prediction=plain(self.rows.predictions[:, i]),
            )

    def as_json(self) -> ShapJson:
        return ShapJson(
            classes=self.rows.model.classes,
            rows=self._json_rows(),
            mean_absolute=self._by_feature(self.mean_sizes),
            background_rows=len(self.background) if self.background else None,
        )

    def frame(self) -> Frame:
        columns = {
            name if output is None else f"{name}[{output}]": self.values[k, i]
            for i, name in enumerate(self.names)
            for k, output in enumerate(self.rows.model.output_names)
        }
        return Frame.of_rows(self.rows, columns)


def _for_plots(column: Column) -> Array:
    """shap sorts a feature's texts, so a gap among them has to be a text too."""
    if column.levels is None:
        return column.values
    return np.array(["(missing)" if x is None else x for x in column.cells()], dtype=object)


class ShapValues(FrameReport):
    """A row's values and its base add up to its raw score. The frame has a column per feature."""

    def __init__(self, report: Report, numbers: _Shap):
        super().__init__(report, numbers.frame)
        self._numbers = numbers

    @property
    def values(self) -> Array:
        """(n_rows, n_features), or (n_rows, n_features, n_classes) with a raw score for each."""
        values = self._numbers.values
        return values.T if len(values) > 1 else values[0].T

    @property
    def base_values(self) -> Array:
        """(n_rows,), or (n_rows, n_classes)."""
        return by_row(self._numbers.bases).astype(float)

    def to_shap(self) -> Any:
        """As a `shap.Explanation`, which shap's own plots take."""
        try:
            shap = import_module("shap")
        except ImportError:
            raise InputError("An Explanation needs shap: pip install shap") from None
        rows = self._numbers.rows
        outputs = rows.model.output_names
        return shap.Explanation(
            self.values.copy(),
            base_values=self.base_values,
            data=np.column_stack(list(map(_for_plots, rows.columns))),
            feature_names=list(self._numbers.names),
            output_names=list(outputs) if len(outputs) > 1 else None,
        )


def _telling(page: ModelPage, i: int, chosen: int | None, numbers: _Shap) -> told.ShapPage:
    """Of the chosen output, or else of the row's likeliest."""
    k = int(numbers.rows.predictions[:, i].argmax()) if chosen is None else chosen
    kind = BackgroundPage if numbers.background else told.ShapPage
    return kind(page, explained(page.row(i), numbers.background), k)


def shap(
    subject: Subject,
    asked: Asked,
    *,
    iteration: int | None = None,
    feature: str | None = None,
    class_name: str | None = None,
    progress: Progress | None = None,
) -> ShapValues:
    check_defined(subject.model, by_cover=asked.background is None)
    rows = rows_asked(subject, asked, "explain")
    model = rows.model
    _ = rows.predictions  # any error comes before any output
    if iteration is not None and not 1 <= iteration <= model.n_iterations:
        raise InputError(f"There is no iteration {iteration}: the model has {model.n_iterations}.")
    background = None if asked.background is None else background_for(subject, asked, model)
    rows.notes += background.notes if background else []
    numbers = _Shap(rows, background, progress)
    index = None if feature is None else require(feature, numbers.names, "feature", "--feature")
    outputs = [name or "" for name in model.output_names]
    if class_name is not None and len(outputs) == 1:
        raise InputError("--class needs a model with a raw score for each class.")
    chosen = None if class_name is None else require(str(class_name), outputs, "class", "--class")

    def blocks(page: ModelPage) -> Blocks:
        yield Paragraph(f"From {subject.name}.", "aside")
        view = page.view
        first = _telling(page, 0, chosen, numbers)
        if len(rows) > 1:
            sizes = mean_sizes(page.row, numbers.background, lambda: numbers.values)
            yield from told.over_all_rows(page, sizes, len(rows))
        count = min(len(rows), view.max_rows or (len(rows) if page.is_full else _ROWS))
        for i in range(count):
            telling = _telling(page, i, chosen, numbers) if i else first
            if len(rows) > 1:
                yield Heading(f"Row {rows.names[i]}", in_sequence=True)
            yield from telling.answer()
            if not i and isinstance(first.row, ExplainedAgainst):
                yield from about_sampling(page, first.row, first.k)
            if view.detail != "brief" and (page.is_full or not i):
                yield from telling.working(*telling.row.weightiest(telling.k, iteration, index))
        yield from left_out(count, len(rows), "row", "--max-rows")
        yield from told.about(first.row)

    def document(view: View, pictures: bool) -> Document:
        title = f"SHAP values for {rows.names[0] if len(rows) == 1 else f'{len(rows):,} rows'}"
        page = model_page(subject, asked, model_keys(subject, asked, rows), view, pictures)
        return Document(title, with_keys(page, blocks(page)))

    report = report_on_rows("shap", subject, asked, rows, document=document, fields=numbers.as_json)
    return ShapValues(report, numbers)
