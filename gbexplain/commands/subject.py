"""What `predict` and its kin explain: a model, perhaps with its table, and some rows."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from gbexplain.commands.given_model import (
    check_beside_model,
    given_model,
    inputs_of,
    read_data,
    read_table_for,
)
from gbexplain.commands.report import Report, notify
from gbexplain.commands.start import Run, start_from
from gbexplain.commands.unseen_rows import reading_options
from gbexplain.document import Document, Paragraph
from gbexplain.libraries.recovery import recover
from gbexplain.libraries.replay import PENALTIES, CannotReplay, Replay
from gbexplain.models import fit
from gbexplain.models.model import Model
from gbexplain.models.rows import Rows, as_named_in, name_them
from gbexplain.narrate.models import saved as told
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.introduction import row_text
from gbexplain.problem import InputError, NewRow, View
from gbexplain.problem.errors import listing, quoted, require
from gbexplain.problem.options import Options
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.new_rows import parse_row, read_row, read_rows_table
from gbexplain.readers.table import Source, Table
from gbexplain.trace.json_text import Shape, envelope
from gbexplain.trace.run import Progress


@dataclass(frozen=True)
class Subject:
    model: Model
    options: Options
    source: Source | None = None
    run: Run | None = None  # if the table gives a trace
    table: Rows | None = None  # if it does not
    why_no_run: str | None = None
    recovered: Options = field(default_factory=dict)
    fit: told.Fit | None = None  # how the table fits a saved model

    @property
    def name(self) -> str:
        if self.run:
            return Page(self.run.trace, View()).subject()
        return f"the saved model {self.model.identity.file or ''}".strip()

    def figures(self, view: View) -> Figures:
        if self.run:
            return Page(self.run.trace, view).figures
        return Figures(4 if view.digits is None else view.digits)

    @property
    def inputs(self) -> list[Any]:
        return inputs_of(self.source, self.options)


def open_subject(data: Any, options: Options, progress: Progress | None = None) -> Subject:
    if data is None:
        if "model" not in options:
            raise InputError("Give DATA to train on, or a saved --model.")
        model = given_model(options)
        assert model is not None
        check_beside_model(options, model)
        return _with_settings(Subject(model, options))
    source, model = read_data(data, options)
    try:
        return of_run(start_from(source, options, model), progress)
    except CannotReplay as refusal:
        return without_run(refusal, source, options)


def of_run(run: Run, progress: Progress | None = None) -> Subject:
    trace = run.trace.grow(progress=progress)
    checked = told.fit_of_replay(trace) if isinstance(trace, Replay) else None
    return Subject(trace.model, run.options, run.source, run, fit=checked)


def without_run(refusal: CannotReplay, source: Source, options: Options) -> Subject:
    notify(source.table.notices)
    model, cells = rows_in(source.table, refusal.model, options)
    weights: Any = 1
    if "weight" in options:
        roles = Roles(source.table, options, [])
        weights = np.nan_to_num(roles.column(roles.weight or 0).values)
    if model.unnamed:
        model = fit.with_categories_named(model, cells, weights)
    rows = Rows(model, cells)
    checked = (
        told.fit_of_rows(rows, fit.first_misfit(rows, weights))
        if fit.can_check(model)
        else told.UNCHECKED
    )
    return _with_settings(
        Subject(rows.model, options, source, None, rows, refusal.reason, fit=checked)
    )


def _with_settings(subject: Subject) -> Subject:
    """The flags' settings over the file's, and any that the trees themselves give away."""
    model, options = subject.model, subject.options
    names = (*PENALTIES, "max_delta_step")
    known = model.training.known | {name: options[name] for name in names if name in options}
    model, found = replace(model, training=replace(model.training, known=known)), {}
    if (
        not known.keys() >= set(PENALTIES)
        and model.identity.library.has_penalties
        and model.training.is_newton
    ):
        found = {
            name: value for name, value in (recover(model, {}) or {}).items() if name not in known
        }
    eta = None if model.alphas else (found | known).get("eta")
    return replace(subject, model=replace(model, eta=eta), recovered=found)


def rows_in(table: Table, model: Model, options: Options) -> tuple[Model, dict[str, NewRow]]:
    """A table's rows, and the model with that table's names for its features."""
    in_order: list[str] = []
    if not model.has_names:
        roles = Roles(table, options, [])
        spare = [
            table.names[i]
            for i in roles.wanted or roles.spare_columns()
            if table.names[i] != options.get("target")
        ]
        in_order = (
            spare[:-1]
            if len(spare) == len(model.features) + 1 and "target" not in options
            else spare
        )
    model = as_named_in(model, table.names, in_order)
    return model, read_rows_table(table, model.inputs, options)


@dataclass(frozen=True)
class Asked:
    """The rows that a command is asked about."""

    typed: Sequence[str] = ()
    ids: Sequence[str] = ()
    table: Any = None

    @classmethod
    def of(cls, model: Model, rows: Any, row: Any, ids: Any) -> "Asked":
        """From the arguments of a Python method."""
        rows = row if rows is None else rows
        named = [] if ids is None else [str(each) for each in np.ravel(ids).tolist()]
        if isinstance(rows, str) and "=" in rows and not os.path.exists(rows):
            return cls([rows], named)
        if hasattr(rows, "items") and not hasattr(rows, "columns"):  # a dict or a Series
            cells = dict(rows.items())
            rows = cells if any(np.ndim(cell) for cell in cells.values()) else [cells]
        elif (
            isinstance(rows, np.ndarray | list | tuple)
            and len(rows)
            and not isinstance(rows[0], Mapping)
        ):
            columns = np.atleast_2d(np.array(rows, dtype=object)).T
            if not model.transform and len(columns) != len(model.inputs):
                raise InputError(
                    f"The model takes {len(model.inputs)} features, and the rows have "
                    f"{len(columns)}."
                )
            names = (
                range(len(columns)) if model.transform else [column.name for column in model.inputs]
            )
            rows = dict(zip(names, columns.tolist(), strict=True))
        return cls((), named, rows)


def rows_asked(subject: Subject, asked: Asked, command: str = "predict") -> Rows:
    model, options, rows = subject.model, subject.options, dict[str, NewRow]()
    others = subject.source.table.names if subject.source else []
    if asked.table is not None:
        table = read_table_for(model, asked.table, reading_options(options)).table
        notify(table.notices)
        model, rows = rows_in(table, model, reading_options(options))
    typed: dict[str, NewRow] = {}
    for text in asked.typed:
        cells = parse_row(text)
        spelled = as_named_in(model, list(cells)).inputs
        row = read_row(cells, spelled, others, options, "--row")
        row = {
            own.name: row[f.name]
            for own, f in zip(model.inputs, spelled, strict=True)
            if f.name in row
        }
        typed[row_text(row)] = row
    rows = typed | dict(_by_id(subject, name) for name in asked.ids) | rows
    rows = rows or (subject.run.trace.problem.new_rows if subject.run else {})
    if not rows:
        example = ",".join(f"{feature.name}=..." for feature in model.features[:2])
        raise InputError(
            f"Say which row to {command}: --row {quoted(example)}, a training row's --id, or "
            "--rows FILE."
        )
    found = Rows(model, rows)
    found.notes += _notices(subject, found, len(typed))
    notify(found.notes)
    return found


@dataclass(kw_only=True)
class RowsJson(Shape):
    """The JSON of a command about rows. `report_on_rows` fills in the notes."""

    notes: list[str] = field(default_factory=list)


def report_on_rows(
    command: str,
    subject: Subject,
    asked: Asked,
    rows: Rows,
    *,
    document: Callable[[View, bool], Document],
    fields: Callable[[], RowsJson],
) -> Report:
    """A page and its JSON, each with the rows' notes."""

    def page(view: View, pictures: bool) -> Document:
        return with_notes(document(view, pictures), rows.notes)

    def as_json(view: View) -> Iterable[str]:
        return envelope(command, replace(fields(), notes=rows.notes))

    return Report(page, {"json": as_json}, subject.options, [asked.table, *subject.inputs])


def with_notes(document: Document, notes: Sequence[str]) -> Document:
    """The notes come first, since they bear on all that follows."""
    warnings = [Paragraph(note, "warning") for note in notes]
    return replace(document, blocks=chain(warnings, document.blocks)) if notes else document


def _by_id(subject: Subject, name: str) -> tuple[str, NewRow]:
    if subject.table:
        position = require(name, subject.table.names, "row", "--id")
        return f"ID {subject.table.names[position]}", subject.table.cells[position]
    if subject.run is None:
        raise InputError("--id names a row of the training table, so it needs DATA.")
    problem = subject.run.trace.problem
    held = problem.held_out if problem.settings.holdout else None
    part = held if held and name in held.ids else problem.data
    position = require(name, part.ids, "row", "--id")
    return f"{part.label_name or 'ID'} {part.ids[position]}", {
        c.name: c.cell(position) for c in part.inputs
    }


def _notices(subject: Subject, rows: Rows, n_typed: int) -> list[str]:
    model, notices = rows.model, warnings_of(subject)
    used = [
        model.features[i]
        for i in sorted(set(model.forest.feature[model.splits].tolist()))
        if i < len(model.features)
    ]
    if absent := [f.name for f in used if any(f.name not in row for row in rows.cells)]:
        apart = (
            " Each --row is a row of its own: join a row's values with commas."
            if n_typed > 1
            else ""
        )
        notices.append(
            f"No value is given for {listing(absent)}, which the model uses. It is taken as "
            f"missing.{apart}"
        )
    for i, feature in enumerate(model.features):
        if feature.levels is not None and feature in used and i not in model.coded:
            cells = (rows.cells[row].get(feature.name) for row in np.flatnonzero(~(rows.X[i] >= 0)))
            if strangers := sorted({str(cell) for cell in cells if cell is not None}):
                notices.append(
                    f"No training row has {feature.name} = {listing(strangers, 4, 'or')}."
                )
    if guessed := [
        f.name
        for i, f in enumerate(model.features)
        if i in model.unnamed & model.coded and f in used
    ]:
        notices.append(
            f"The model does not name the categories of {listing(guessed)}, so the values are "
            f"taken as their codes, from 0. {name_them(guessed[0])}"
        )
    return notices


def warnings_of(subject: Subject) -> list[str]:
    misfit = subject.fit.text if subject.fit and subject.fit.differs else None
    return list(filter(None, [misfit, told.early_stopping(subject.model)]))
