"""`importance`: every feature under every definition."""

from dataclasses import dataclass, replace

from gbexplain.commands.report import Report, notify, notify_of_no_keys, with_notes
from gbexplain.commands.subject import RowsJson, Subject, warnings_of
from gbexplain.narrate.models.importance import explain_importance
from gbexplain.problem.errors import require
from gbexplain.trace.json_text import envelope
from gbexplain.trees.importance import FeatureImportance, importances


@dataclass
class ImportanceJson(RowsJson):
    library_definition: str | None
    features: list[FeatureImportance]


def importance(subject: Subject, feature: str | None = None) -> Report:
    notify_of_no_keys(subject.options, "importance")
    model = subject.model
    if "iterations" not in subject.options:  # the libraries count the trees after the best too
        model = replace(model, used=None)
    notes = warnings_of(replace(subject, model=model))
    notify(notes)
    entries = importances(model)
    index = (
        None
        if feature is None
        else require(feature, [x.feature for x in entries], "feature", "--feature")
    )
    fields = ImportanceJson(model.identity.library.importance, entries, notes=notes)
    return Report(
        lambda view, _: with_notes(
            explain_importance(model, entries, index, subject.name, subject.figures(view), view),
            notes,
        ),
        {"json": lambda _: envelope("importance", fields)},
        subject.options,
        subject.inputs,
    )
