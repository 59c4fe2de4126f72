"""`predict`: rows, followed through the trees."""

from collections.abc import Iterable
from dataclasses import dataclass

from gbexplain.commands.report import Report, notify_of_no_keys
from gbexplain.commands.subject import Asked, RowsJson, Subject, report_on_rows, rows_asked
from gbexplain.narrate.models.predict import explain_predictions
from gbexplain.trees.ledger import Ledger, Ledgers


@dataclass
class PredictJson(RowsJson):
    classes: tuple[str, ...] | None
    rows: Iterable[Ledger]


def predict(subject: Subject, asked: Asked) -> Report:
    notify_of_no_keys(subject.options, "predict")
    rows = rows_asked(subject, asked)
    ledgers, _ = Ledgers(rows), rows.predictions  # any error comes before any output
    return report_on_rows(
        "predict",
        subject,
        asked,
        rows,
        document=lambda view, _: explain_predictions(
            ledgers, subject.name, subject.figures(view), view
        ),
        fields=lambda: PredictJson(rows.model.classes, iter(ledgers)),
    )
