"""`influence`: the training rows behind one prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbexplain.commands.frames import Frame, FrameReport
from gbexplain.commands.report import notify
from gbexplain.commands.start import Run
from gbexplain.commands.subject import Asked, RowsJson, Subject, report_on_rows, rows_asked
from gbexplain.document import Document, Paragraph
from gbexplain.narrate.models.influence import InfluencePage, OwnNames
from gbexplain.narrate.page import Blocks, Page
from gbexplain.narrate.run.keyed import with_keys
from gbexplain.problem import InputError, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import require
from gbexplain.steps.influence import Influence
from gbexplain.steps.step import Key
from gbexplain.trace.influence.credits import Credits, NoCredit
from gbexplain.trace.influence.target_weights import TargetWeights, why_no_target_weights
from gbexplain.trace.run import Progress
from gbexplain.trees.ledger import Numbers
from gbexplain.trees.rows import Rows, by_row, plain


@dataclass
class TrainingRow:
    id: str
    target: float | str
    credit: Numbers
    target_weight: float | None


@dataclass
class InfluenceJson(RowsJson):
    """With a raw score for each class, `base`, `margin` and `credit` are lists."""

    name: str
    classes: tuple[str, ...] | None
    base: Numbers
    margin: Numbers
    prediction: Numbers
    rows: list[TrainingRow]  # in the table's order


def _run_of(subject: Subject) -> Run:
    if subject.source is None:
        raise InputError(
            "influence needs the model's training table: give it as DATA, or in Python use "
            "gbexplain.run(table, model=model)."
        )
    if subject.run is None:
        raise NoCredit(
            f"its leaves cannot be worked out from the table, since {subject.why_no_run}"
        )
    if subject.fit and subject.fit.differs:
        raise NoCredit(f"the table does not give its trees. {subject.fit.text.removesuffix('.')}")
    return subject.run


def influence(
    subject: Subject,
    asked: Asked,
    *,
    credit: str | None = None,
    class_name: str | None = None,
    progress: Progress | None = None,
) -> FrameReport:
    run = _run_of(subject)
    trace, data = run.trace, run.trace.data
    rows = rows_asked(subject, asked, "explain")
    if len(rows) != 1:
        raise InputError(f"influence takes one row, not {len(rows):,}.")
    chosen = None if credit is None else require(credit, data.ids, "training row", "--credit")
    k = int(rows.margins[:, 0].argmax()) if class_name is None else trace.class_index(class_name)
    weights = TargetWeights(Credits(trace, rows.X[:, 0], progress))
    credits = by_row(weights.credits.totals.credits).astype(float)
    _check_sum(rows, credits)
    target_weights = None if why_no_target_weights(trace) else weights.values.astype(float)
    # Only a training row's numbers have keys.
    own_id = rows.names[0].removeprefix(f"{data.label_name or 'ID'} ")
    has_keys = bool(asked.ids) and own_id in data.ids
    if subject.options.get("keys") and not has_keys:
        notify(["Only a training row's credits have keys. Name one with --id."])

    def blocks(page: Page) -> Blocks:
        yield Paragraph(f"From {subject.name}.", "aside")
        whole = Influence(page.steps, Key("", tree=k, name=own_id), weights)
        yield from InfluencePage(page, rows, whole, _own_names(run)).blocks(chosen)

    def document(view: View, pictures: bool) -> Document:
        page, title = Page(trace, view), f"The training rows behind {rows.names[0]}"
        is_keyed = has_keys and view.keys
        return Document(title, with_keys(page, blocks(page)) if is_keyed else blocks(page))

    def fields() -> InfluenceJson:
        of_targets = [None] * data.n_rows if target_weights is None else target_weights.tolist()
        return InfluenceJson(
            name=rows.names[0],
            classes=data.classes,
            base=plain(rows.starts[:, 0]),
            margin=plain(rows.margins[:, 0]),
            prediction=plain(rows.predictions[:, 0]),
            rows=list(map(TrainingRow, data.ids, _targets(run), credits.tolist(), of_targets)),
        )

    report = report_on_rows("influence", subject, asked, rows, document=document, fields=fields)
    return FrameReport(report, lambda: _frame(run, credits, target_weights))


def _check_sum(rows: Rows, credits: Array) -> None:
    """The last guard against a model whose leaves are not what its trace takes them for."""
    starts, margins = rows.starts[:, 0].astype(float), rows.margins[:, 0].astype(float)
    size = np.abs(starts) + np.abs(credits).sum(axis=0)
    if (np.abs(starts + credits.sum(axis=0) - margins) > 1e-4 * size + 1e-9).any():
        raise NoCredit("their terms do not add up to this row's raw score")


def _targets(run: Run) -> list[Any]:
    data = run.trace.data
    return list((np.array(data.classes)[data.y.astype(int)] if data.classes else data.y).tolist())


def _frame(run: Run, credits: Array, target_weights: Array | None) -> Frame:
    """A line for each training row, under the table's own index if it has one."""
    data, classes = run.trace.data, run.trace.margin_classes
    names = [f"credit_{name}" for name in classes] or ["credit"]
    columns: dict[str, Any] = {"target": _targets(run)}
    columns |= zip(names, np.atleast_2d(credits.T), strict=True)
    columns["target_weight"] = (
        np.full(data.n_rows, np.nan) if target_weights is None else target_weights
    )
    index = _index(run)
    if index is None:
        return Frame(columns, data.ids, "id")
    return Frame({"id": data.ids} | columns, index)


def _index(run: Run) -> Any:
    """The DataFrame's index, for the rows that were trained on."""
    data = run.trace.data
    index = getattr(run.source.table, "index", None)
    # Rows may have been held out, or left out for want of a target.
    if index is not None and data.label_name is None and data.labels.dtype.kind == "i":
        index = index.take(data.labels - 1) if hasattr(index, "take") else None
    return index if index is not None and len(index) == data.n_rows else None


def _own_names(run: Run) -> OwnNames | None:
    """Where ids only count the rows, the user knows them by the index."""
    data = run.trace.data
    index = _index(run)
    if index is None or data.label_name is not None:
        return None
    names = list(map(str, index))
    if names == list(data.ids):
        return None
    return OwnNames(str(getattr(index, "name", None) or "index"), names)
