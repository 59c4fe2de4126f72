"""`predict`: rows, followed through the trees."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gbexplain.commands.frames import Frame, FrameReport
from gbexplain.commands.ledger_json import LedgerTexts
from gbexplain.commands.model_numbers import model_keys, model_page
from gbexplain.commands.report import Report
from gbexplain.commands.subject import Asked, RowsJson, Subject, report_on_rows, rows_asked
from gbexplain.document import Document
from gbexplain.narrate.models.predict import explain_predictions
from gbexplain.problem import View
from gbexplain.problem.dataset import Array
from gbexplain.trace.run import Progress
from gbexplain.trees.ledger import Ledger, Ledgers
from gbexplain.trees.rows import Rows, by_row


@dataclass
class PredictJson(RowsJson):
    classes: tuple[str, ...] | None
    rows: Iterable[Ledger]


def _as_labels(classes: Sequence[str]) -> Array:
    """Whole numbers and truth values as such, so that they equal the user's own labels."""
    if set(classes) == {"False", "True"}:
        return np.array([name == "True" for name in classes])
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes):
        return np.array(list(map(int, classes)), dtype=np.int64)
    return np.array(classes, dtype=object)


def _frame(rows: Rows) -> Frame:
    model = rows.model
    columns: dict[str, Any] = {}
    for word, numbers, names in (
        ("prediction", rows.predictions, rows.prediction_names),
        ("margin", rows.margins, model.output_names),
    ):
        headers = [f"{word}_{name}" for name in names] if len(numbers) > 1 else [word]
        columns |= zip(headers, numbers.astype(float), strict=True)
    if model.classes:
        classes = _as_labels(model.classes)
        columns["predicted_class"] = classes.take(model.class_of(rows.predictions))
    return Frame.of_rows(rows, columns)


class Predictions(FrameReport):
    """The frame has each row's prediction, its raw score and any class."""

    def __init__(self, report: Report, rows: Rows):
        super().__init__(report, lambda: _frame(rows))
        self._rows = rows

    @cached_property
    def values(self) -> Array:
        """For each row: a number, the second class's probability, or a column for each class."""
        return by_row(self._rows.predictions).astype(float)

    @cached_property
    def margins(self) -> Array:
        """The raw scores: (n_rows,), or a column for each."""
        return by_row(self._rows.margins).astype(float)


def predict(subject: Subject, asked: Asked, progress: Progress | None = None) -> Predictions:
    rows = rows_asked(subject, asked)
    _ = rows.predictions  # any error comes before any output

    def document(view: View, pictures: bool) -> Document:
        keys = model_keys(subject, asked, rows)
        return explain_predictions(model_page(subject, asked, keys, view, pictures), rows)

    def fields() -> PredictJson:
        texts: Any = LedgerTexts(Ledgers(rows)).each(progress)  # each is a ledger's JSON
        return PredictJson(rows.model.classes, texts)

    report = report_on_rows("predict", subject, asked, rows, document=document, fields=fields)
    return Predictions(report, rows)
