"""`predict`: the rows to predict, and the model to follow them through."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from gbexplain.commands.report import Report, notify
from gbexplain.commands.start import check_beside_model, start
from gbexplain.libraries import replay
from gbexplain.libraries.loading import load_model
from gbexplain.models.ledger import Ledger, Ledgers
from gbexplain.models.model import Model
from gbexplain.narrate.models import libraries
from gbexplain.narrate.models.predict import explain_predictions
from gbexplain.narrate.number_format import Figures
from gbexplain.narrate.page import Page
from gbexplain.narrate.run.introduction import row_text
from gbexplain.problem import InputError, NewRow, Problem, View
from gbexplain.problem.errors import listing, quoted, require
from gbexplain.problem.options import Options
from gbexplain.readers import read_source
from gbexplain.readers.new_rows import parse_row, read_row, read_rows_table
from gbexplain.trace.json_text import Shape, envelope
from gbexplain.trace.run import Progress


@dataclass
class PredictJson(Shape):
    classes: tuple[str, ...] | None
    rows: Iterable[Ledger]


def predict(
    data: Any,
    options: Options,
    typed: Sequence[str],
    ids: Sequence[str],
    table: str | None,
    progress: Progress | None = None,
) -> Report:
    problem, inputs = None, [table, options.get("model")]
    if data is not None:
        run = start(data, options)
        problem, inputs = run.trace.problem, [*inputs, *run.inputs]
        page = Page(
            run.trace.grow(progress=None if "model" in options else progress), View.of(options)
        )
        model, subject, figures = run.trace.model, page.subject(), page.figures
        saved = getattr(run.trace, "saved", None)
    elif "model" in options:
        saved = load_model(options["model"])
        check_beside_model(options, saved)
        model, subject = replay.model_alone(saved, options), f"the saved model {options['model']}"
        figures = Figures(options.get("digits", 4))
    else:
        raise InputError("predict needs DATA to train on, or a saved --model.")
    rows = _rows_to_predict(model, problem, options, typed, ids, table)
    ledgers = Ledgers(model, rows)
    for feature, codes in zip(model.features, ledgers.values, strict=True):
        if saved and feature.levels and (codes < 0).any():
            value = ledgers.rows[int((codes < 0).argmax())][feature.name]
            raise InputError(
                f"The model never saw {feature.name} = {value}, and XGBoost would refuse it. "
                f"It knows {listing(feature.levels)}."
            )
    used = {
        model.features[n.split.feature].name
        for trees in model.trees
        for tree in trees
        for n in tree.values()
        if n.split and not n.stop
    }
    absent = [
        f.name
        for f in model.features
        if f.name in used and any(f.name not in row for row in rows.values())
    ]
    if absent:
        lacking = listing(absent)
        notify([f"No value is given for {lacking}, which the model uses. It is taken as missing."])
    notify(
        filter(None, [saved and libraries.early_stopping(saved.best_iteration, len(model.trees))])
    )
    return Report(
        lambda view, _: explain_predictions(ledgers, subject, figures, view),
        {"json": lambda _: envelope("predict", PredictJson(model.classes, iter(ledgers)))},
        options,
        inputs,
    )


def _rows_to_predict(
    model: Model,
    problem: Problem | None,
    options: Options,
    typed: Sequence[str],
    ids: Sequence[str],
    table: str | None,
) -> dict[str, NewRow]:
    rows: dict[str, NewRow] = {}
    data = problem.data if problem else None
    others = (
        [
            data.target.name,
            data.label_name or "",
            *(name for name, _ in data.left_out),
            *(c.name for c in data.columns),
        ]
        if data
        else []
    )
    for text in typed:
        row = read_row(parse_row(text), model.features, others, options, "--row")
        rows[row_text(row)] = row
    for name in ids:
        if problem is None:
            raise InputError("--id names a row of the training table, so it needs DATA.")
        held = problem.held_out
        part = held if held and name in held.ids else problem.data
        position = require(name, part.ids, "row", "--id")
        rows[f"{part.label_name or 'ID'} {part.ids[position]}"] = {
            f.name: f.cell(position) for f in part.features
        }
    if table is not None:
        reading = {
            name: value
            for name, value in options.items()
            if name in ("missing", "decimal", "encoding")
        }
        source = read_source(table, reading)
        notify(source.table.notices)
        rows |= read_rows_table(source.table, model.features, reading)
    if not rows and not (problem and problem.new_rows):
        example = ",".join(f"{feature.name}=..." for feature in model.features[:2])
        raise InputError(
            f"Say which row to predict: --row {quoted(example)}, a training row's --id, or --rows "
            "FILE."
        )
    return rows or (problem.new_rows if problem else {})
