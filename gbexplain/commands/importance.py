"""`importance`: every feature under every definition."""

from dataclasses import dataclass, replace

from gbexplain.commands.report import Report, notify, notify_of_no_keys
from gbexplain.commands.subject import Subject, warnings_of
from gbexplain.models.importance import FeatureImportance, importances
from gbexplain.narrate.models.importance import explain_importance
from gbexplain.problem.errors import require
from gbexplain.trace.json_text import Shape, envelope


@dataclass
class ImportanceJson(Shape):
    library_definition: str | None
    features: list[FeatureImportance]


def importance(subject: Subject, feature: str | None = None) -> Report:
    notify_of_no_keys(subject.options, "importance")
    model = subject.model
    if "iterations" not in subject.options:  # the libraries count the trees after the best too
        model = replace(model, used=None)
    notify(warnings_of(subject))
    entries = importances(model)
    index = (
        None
        if feature is None
        else require(feature, [x.feature for x in entries], "feature", "--feature")
    )
    fields = ImportanceJson(model.identity.library.importance, entries)
    return Report(
        lambda view, _: explain_importance(
            model, entries, index, subject.name, subject.figures(view), view
        ),
        {"json": lambda _: envelope("importance", fields)},
        subject.options,
        subject.inputs,
    )
