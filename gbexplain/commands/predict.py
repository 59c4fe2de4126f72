"""`predict`: rows, followed through the trees."""

from collections.abc import Iterable
from dataclasses import dataclass

from gbexplain.commands.report import Report, notify_of_no_keys
from gbexplain.commands.subject import Asked, Subject, rows_asked
from gbexplain.models.ledger import Ledger, Ledgers
from gbexplain.narrate.models.predict import explain_predictions
from gbexplain.trace.json_text import Shape, envelope


@dataclass
class PredictJson(Shape):
    classes: tuple[str, ...] | None
    rows: Iterable[Ledger]


def predict(subject: Subject, asked: Asked) -> Report:
    notify_of_no_keys(subject.options, "predict")
    rows = rows_asked(subject, asked)
    ledgers, _ = Ledgers(rows), rows.predictions  # any error comes before any output
    return Report(
        lambda view, _: explain_predictions(ledgers, subject.name, subject.figures(view), view),
        {"json": lambda _: envelope("predict", PredictJson(rows.model.classes, iter(ledgers)))},
        subject.options,
        [asked.table, *subject.inputs],
    )
