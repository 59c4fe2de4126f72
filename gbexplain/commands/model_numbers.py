"""The keys of a subject's model and rows, and the page that prints them."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from gbexplain.commands.background import background_for
from gbexplain.commands.start import Run
from gbexplain.commands.subject import Asked, Subject, of_run, rows_asked
from gbexplain.commands.unseen_rows import rows_and_targets
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import ModelPage, Page, command_line
from gbexplain.problem import InputError, View
from gbexplain.problem.errors import listing
from gbexplain.steps.compared_keys import ComparedKeys
from gbexplain.steps.finished import Finished, Followed
from gbexplain.steps.finished_run import FinishedRun
from gbexplain.steps.held_out import HeldOut
from gbexplain.steps.model_keys import ModelKeys
from gbexplain.steps.run import Steps
from gbexplain.trees.held_out import losses_on
from gbexplain.trees.rows import Rows


@dataclass(frozen=True, kw_only=True)
class Several(Subject):
    """Models side by side, for `derive` and `why`. The other fields are the first one's."""

    subjects: dict[str, Subject]
    keys: ComparedKeys

    @property
    def name(self) -> str:
        return f"the comparison of {listing(self.subjects, len(self.subjects))}"

    def figures(self, view: View) -> Figures:
        return next(iter(self.subjects.values())).figures(view)

    @property
    def inputs(self) -> list[Any]:
        return [each for subject in self.subjects.values() for each in subject.inputs]


def model_keys(subject: Subject, asked: Asked | None, rows: Rows | None = None) -> ModelKeys:
    """With nothing `asked`, any rows are those of the subject's table."""
    model = rows.model if rows else subject.model
    steps = Finished(model, subject.recovered)
    if subject.run:
        steps = FinishedRun(Steps(subject.run.trace), model)
    labels = rows.names if rows else []
    if rows and asked and rows is not subject.table:
        labels = _labels(subject, asked, rows)
    data = subject.run.trace.data if subject.run else None

    def row(index: int) -> Followed:
        assert rows is not None
        label = labels[index]
        is_trained_on = data and asked and asked.ids and label in data.ids
        cell = data.ids.index(label) if data and is_trained_on else None
        return Followed(steps, rows, index, label, cell)

    return ModelKeys(
        steps,
        labels,
        cache(row),
        counts_every_tree="iterations" not in subject.options,
        background=lambda: background_for(subject, asked or Asked(), model),
        held_out=cache(lambda: _held_out(subject)),
    )


def _held_out(subject: Subject) -> HeldOut | None:
    """A run has its own."""
    model = subject.model
    if subject.run or "test" not in subject.options:
        return None
    if len(model.base) > 1 and not model.classes:
        raise InputError("--test takes one target, and the model predicts several.")
    return HeldOut(losses_on(*rows_and_targets(model, subject.options)), subject.recovered)


def _table_ids(subject: Subject) -> list[str]:
    if subject.run:
        return list(subject.run.trace.data.ids)
    return subject.table.names if subject.table else []


def _labels(subject: Subject, asked: Asked, rows: Rows) -> list[str]:
    """A table's row goes by its id, a problem's new row by its name, any other by its place."""
    problem = subject.run.trace.problem if subject.run else None
    new_rows = problem.new_rows if problem else {}
    ids = set(_table_ids(subject))
    own: Mapping[str, str] = {}
    if asked.ids:
        word = (problem.data.label_name if problem else None) or "ID"
        own = {f"{word} {name}": name for name in ids if name not in new_rows}
    elif not asked.typed and asked.table is None:
        own = {name: name for name in new_rows if name not in ids}
    stem = "row"
    while any(name.lower().startswith(stem) for name in (*ids, *new_rows)):
        stem = f"new_{stem}"
    return [own.get(name, f"{stem}{i + 1}") for i, name in enumerate(rows.names)]


def keys_for(start: Run | Subject, asked: Asked, key: str | None) -> tuple[Subject, ModelKeys]:
    """For `derive` and `why`, where a row of the table needs no --id if the key names it."""
    if isinstance(start, Several):
        return start, start.keys
    subject = of_run(start) if isinstance(start, Run) else start
    if not asked.has_rows:
        rest = f"{(key or '').strip().partition('.')[2]}."
        is_of_a_row = (key or "").strip().lower().startswith(("predict", "shap"))
        named = [
            name for name in _table_ids(subject) if is_of_a_row and rest.startswith(f"{name}.")
        ]
        if subject.table:
            return subject, model_keys(subject, Asked(background=asked.background), subject.table)
        if not named and not (subject.run and subject.run.trace.problem.new_rows):
            return subject, model_keys(subject, asked)
        asked = replace(asked, ids=named)
    return subject, model_keys(subject, asked, rows_asked(subject, asked))


def model_page(
    subject: Subject, asked: Asked, keys: ModelKeys, view: View, pictures: bool = False
) -> ModelPage:
    steps = keys.steps
    run = (
        Page(steps.run.trace, view, pictures, steps.run) if isinstance(steps, FinishedRun) else None
    )
    flags = [word for row in asked.typed for word in ("--row", row)]
    flags += [word for name in asked.ids for word in ("--id", name)]
    flags += ["--rows", asked.table] if isinstance(asked.table, str) else []
    flags += ["--background", asked.background] if isinstance(asked.background, str) else []
    flags += (
        ["--vary", f"model={','.join(subject.subjects)}"] if isinstance(subject, Several) else []
    )
    data = subject.source.origin.name if subject.source else None
    return ModelPage(
        steps,
        keys.row,
        view=view,
        pictures=pictures,
        figures=subject.figures(view),
        name=subject.name,
        run=run,
        derive=command_line("derive", data, subject.options, *map(shlex.quote, flags)),
    )
