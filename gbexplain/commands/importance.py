"""`importance`: every feature under every definition."""

from dataclasses import dataclass, replace

import numpy as np

from gbexplain.commands.frames import Frame, FrameReport
from gbexplain.commands.model_numbers import model_keys, model_page
from gbexplain.commands.report import Report, notify, with_notes
from gbexplain.commands.subject import Asked, RowsJson, Subject, warnings_of
from gbexplain.document import Document
from gbexplain.narrate.models.importance import explain_importance
from gbexplain.problem import View
from gbexplain.problem.errors import require
from gbexplain.trace.json_text import envelope
from gbexplain.trees.importance import FeatureImportance, importances

_IN_OWN_COLUMNS = (
    "Each of your columns counts the splits on all the columns that the Pipeline makes from it. "
    "The estimator's own importances are for those made columns: transformed=True gives them."
)


@dataclass
class ImportanceJson(RowsJson):
    library_definition: str | None
    features: list[FeatureImportance]


def importance(subject: Subject, feature: str | None = None) -> FrameReport:
    keys = model_keys(subject, None)
    model = keys.counted.model
    counted = replace(model, used=None) if keys.counts_every_tree else model
    notes = warnings_of(replace(subject, model=counted))
    if model.transform and model.transform.own:
        notes = [*notes, _IN_OWN_COLUMNS]
    notify(notes)
    entries = importances(model)
    index = (
        None
        if feature is None
        else require(feature, [x.feature for x in entries], "feature", "--feature")
    )
    fields = ImportanceJson(model.identity.library.importance, entries, notes=notes)

    def document(view: View, pictures: bool) -> Document:
        page = replace(model_page(subject, Asked(), keys, view, pictures), steps=keys.counted)
        return with_notes(explain_importance(page, entries, index), notes)

    def frame() -> Frame:
        names = [name for name in vars(entries[0]) if name != "feature"]
        columns = {
            name: np.array([getattr(x, name) for x in entries], int if name == "weight" else float)
            for name in names
        }
        return Frame(columns, [x.feature for x in entries], "feature")

    report = Report(
        document,
        {"json": lambda _: envelope("importance", fields)},
        subject.options,
        subject.inputs,
    )
    return FrameReport(report, frame)
