"""What `predict` and its kin explain: a model, perhaps with its table, and some rows."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gbexplain.commands.given_model import check_beside_model, given_model
from gbexplain.commands.given_rows import (
    checked_rows,
    rows_in,
    table_for,
    training_rows,
    typed_for_steps,
    typed_rows,
)
from gbexplain.commands.report import Report, notify, with_notes
from gbexplain.commands.start import Run, inputs_of, read_data, start_from
from gbexplain.commands.unseen_rows import reading_options
from gbexplain.document import Document
from gbexplain.libraries.alignment import as_rows
from gbexplain.libraries.recovery import recover
from gbexplain.libraries.replay import PENALTIES, CannotReplay, Replay
from gbexplain.narrate.models import saved as told
from gbexplain.narrate.models.links import unknown_link
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import Page
from gbexplain.problem import InputError, NewRow, View
from gbexplain.problem.errors import listing, quoted, require
from gbexplain.problem.options import Options
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.table import Source
from gbexplain.trace.json_text import Shape, envelope
from gbexplain.trace.run import Progress
from gbexplain.trees import fit
from gbexplain.trees.model import Model
from gbexplain.trees.rows import GivenRows, Rows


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
        identity = self.model.identity
        if identity.file:
            return f"the saved model {identity.file}"
        return f"the fitted {identity.library.name} model"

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
        return of_run(start_from(source, options, model, progress), progress)
    except CannotReplay as refusal:
        return without_run(refusal, source, options)


def of_run(run: Run, progress: Progress | None = None) -> Subject:
    trace = run.trace.grow(progress=progress)
    checked = told.fit_of_replay(trace) if isinstance(trace, Replay) else None
    return Subject(trace.model, run.options, run.source, run, fit=checked)


def without_run(refusal: CannotReplay, source: Source, options: Options) -> Subject:
    model, given = training_rows(source, refusal.model, options)
    notify(model.notes)
    weights: Any = 1
    if "weight" in options:
        roles = Roles(source.table, options, [])
        weights = np.nan_to_num(roles.column(roles.weight or 0).values)
    if model.unnamed:
        model = fit.with_categories_named(model, given.by_name(), weights)
    rows = checked_rows(model, given)
    checked = told.UNCHECKED
    if fit.can_check(model):
        misfit = fit.first_misfit(rows.model, rows.X, rows.starts, weights)
        checked = told.fit_of_rows(rows, misfit, weights)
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
    eta = (found | known).get("eta") if model.leaves_hold == "amounts" else None
    return replace(subject, model=replace(model, eta=eta), recovered=found)


@dataclass(frozen=True)
class Asked:
    """The rows that a command is asked about."""

    typed: Sequence[str] = ()
    ids: Sequence[str] = ()
    table: Any = None
    background: Any = None  # the rows that SHAP values are taken against

    @property
    def has_rows(self) -> bool:
        return bool(self.typed or self.ids) or self.table is not None

    @classmethod
    def of(cls, rows: Any, row: Any, ids: Any, background: Any = None) -> "Asked":
        """From the arguments of a Python method."""
        rows = row if rows is None else rows
        named = [] if ids is None else [str(each) for each in np.ravel(ids).tolist()]
        if isinstance(rows, str) and "=" in rows and not os.path.exists(rows):
            return cls([rows], named, None, background)
        return cls((), named, rows, background)


def rows_asked(subject: Subject, asked: Asked, command: str = "predict") -> Rows:
    rows = read_rows(subject, asked, command)
    notify(rows.notes)
    return rows


def table_rows(subject: Subject) -> Rows:
    if subject.run:
        return Rows(subject.model, as_rows(subject.run.trace.data))
    assert subject.table is not None
    return subject.table


def read_rows(subject: Subject, asked: Asked, command: str) -> Rows:
    """Every command's rows come through here, however they were given."""
    model, reading, notes = subject.model, reading_options(subject.options), list[str]()
    given: GivenRows | None = None
    typed: dict[str, NewRow] = {}
    if asked.table is not None:
        model, given = rows_in(table_for(model, asked.table, reading).table, model, reading)
    if model.transform and asked.typed:
        model, given = typed_for_steps(model, asked.typed[0], reading)
    else:
        others = subject.source.table.names if subject.source else []
        model, typed = typed_rows(model, asked.typed, reading, others, notes)
    singly = typed | dict(_by_id(subject, name) for name in asked.ids)
    if singly and given:
        notes += given.notes
        singly |= given.by_name()
    rows = singly or given or (subject.run.trace.problem.new_rows if subject.run else {})
    if not rows:
        example = ",".join(f"{feature.name}=..." for feature in model.features[:2])
        raise InputError(
            f"Say which row to {command}: --row {quoted(example)}, a training row's --id, or "
            "--rows FILE."
        )
    found = checked_rows(model, rows)
    if not isinstance(rows, GivenRows):
        notes += _absent_notes(found, len(typed))
    # The rows may have settled what the model alone left in doubt.
    everything = [*warnings_of(replace(subject, model=model)), *notes, *found.notes]
    found.notes = list(dict.fromkeys(everything))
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

    return Report(
        page, {"json": as_json}, subject.options, [asked.table, asked.background, *subject.inputs]
    )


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


def _absent_notes(rows: Rows, n_typed: int) -> Iterable[str]:
    model = rows.model
    split_on = set(model.forest.feature[model.splits].tolist())
    used = [feature.name for i, feature in enumerate(model.features) if i in split_on]
    if absent := [name for name in used if any(name not in row for row in rows.cells)]:
        apart = " Each --row is a row of its own: join a row's values with commas."
        yield (
            f"No value is given for {listing(absent)}, which the model uses. It is taken as "
            f"missing.{apart if n_typed > 1 else ''}"
        )


def warnings_of(subject: Subject) -> list[str]:
    misfit = subject.fit.text if subject.fit and subject.fit.differs else None
    model = subject.model
    said = [*model.notes, misfit, told.early_stopping(model), unknown_link(model)]
    return list(filter(None, said))
