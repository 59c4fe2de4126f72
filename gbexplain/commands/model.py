"""`run` on a saved model that has no trace: what the file itself holds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from gbexplain.commands.model_numbers import model_keys, model_page
from gbexplain.commands.report import Report, with_notes
from gbexplain.commands.subject import Asked, RowsJson, Subject, warnings_of
from gbexplain.document import Document
from gbexplain.libraries.replay import PENALTIES
from gbexplain.narrate.models.stored import StoredPage
from gbexplain.problem import View
from gbexplain.trace.json_text import Predictions, envelope
from gbexplain.trees.model import Model
from gbexplain.trees.rows import by_row


@dataclass
class StoredNode:
    """A figure that the file does not hold is null."""

    path: str
    split: str | None
    missing: str | None
    output: float | None
    gain: float | None
    H: float | None
    count: float | None


@dataclass
class StoredTree:
    iteration: int
    class_name: str | None
    nodes: list[StoredNode]


@dataclass
class ModelJson(RowsJson):
    library: str
    library_version: str
    objective: str
    sha256: str | None
    features: list[str]
    classes: tuple[str, ...] | None
    settings: dict[str, Any]  # null where unknown
    base: list[float]
    trees: Iterable[StoredTree]
    table_fits: bool | None
    predictions: Predictions | None  # for the table
    held_out_mean_losses: list[float] | None
    best_iteration: int | None


def _trees(model: Model) -> Iterator[StoredTree]:
    forest = model.forest

    def node(path: str, i: int) -> StoredNode:
        split = None if forest.is_leaf[i] else forest.split(i, model.columns)
        gain, H, count = (
            None if x is None else float(x[i]) for x in (forest.gain, forest.H, forest.count)
        )
        if split is None:
            return StoredNode(path, None, None, float(forest.value[i]), None, H, count)
        return StoredNode(path, split.text(model.columns), split.missing, None, gain, H, count)

    for tree in model.trees.tolist():
        name = model.output_names[forest.outputs[tree]]
        yield StoredTree(
            int(forest.iterations[tree]), name, [node(*each) for each in forest.nodes(tree)]
        )


class ModelReport(Report):
    def __init__(self, subject: Subject):
        self.subject = subject
        self.keys = model_keys(subject, None)
        self.test = self.keys.held_out()
        self.notes = [*subject.model.notes, *(subject.table.notes if subject.table else ())]
        self.notes += self.test.losses.rows.notes if self.test else []
        super().__init__(self._page, {"json": self._json}, subject.options, subject.inputs)

    def _page(self, view: View, pictures: bool) -> Document:
        subject = self.subject
        page = model_page(subject, Asked(), self.keys, view, pictures)
        stored = StoredPage(page, subject.recovered)
        return with_notes(stored.document(subject.fit, subject.why_no_run, self.test), self.notes)

    def _json(self, view: View) -> Iterable[str]:
        subject = self.subject
        test = self.test.losses if self.test else None
        model, table, identity = subject.model, subject.table, subject.model.identity
        fields = ModelJson(
            identity.library.key,
            identity.version,
            identity.objective,
            identity.sha256,
            [feature.name for feature in model.features],
            model.classes,
            dict.fromkeys(PENALTIES) | subject.recovered | model.training.known,
            model.base.tolist(),
            _trees(model),
            subject.fit.agrees if subject.fit else None,
            by_row(table.predictions).tolist() if table else None,
            test.by_iteration if test else None,
            test.best if test else None,
            notes=list(dict.fromkeys([*warnings_of(subject), *self.notes])),
        )
        return envelope("model", fields)
