"""`predict`: rows, followed through the trees."""

from collections.abc import Iterable
from dataclasses import dataclass

from gbexplain.commands.model_numbers import model_keys, model_page
from gbexplain.commands.report import Report
from gbexplain.commands.subject import Asked, RowsJson, Subject, report_on_rows, rows_asked
from gbexplain.document import Document
from gbexplain.narrate.models.predict import explain_predictions
from gbexplain.problem import View
from gbexplain.trees.ledger import Ledger, Ledgers


@dataclass
class PredictJson(RowsJson):
    classes: tuple[str, ...] | None
    rows: Iterable[Ledger]


def predict(subject: Subject, asked: Asked) -> Report:
    rows = rows_asked(subject, asked)
    ledgers, _ = Ledgers(rows), rows.predictions  # any error comes before any output

    def document(view: View, pictures: bool) -> Document:
        keys = model_keys(subject, asked, rows)
        return explain_predictions(model_page(subject, asked, keys, view, pictures), rows)

    return report_on_rows(
        "predict",
        subject,
        asked,
        rows,
        document=document,
        fields=lambda: PredictJson(rows.model.classes, iter(ledgers)),
    )
