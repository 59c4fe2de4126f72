"""`compare`: one run for each value of a setting."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbexplain.commands.compare_models import Disagreement, notes_on, side_by_side, table_rows
from gbexplain.commands.model_numbers import model_keys, model_page
from gbexplain.commands.report import Report, notify, with_notes
from gbexplain.commands.start import inputs_of, prepare, read_data
from gbexplain.commands.subject import Asked, RowsJson, open_subject
from gbexplain.document import Document
from gbexplain.libraries.replay import Replay
from gbexplain.methods.choosing import choose_method, why_not
from gbexplain.narrate.models.compare import explain_disagreement
from gbexplain.narrate.models.saved import fit_of_replay
from gbexplain.narrate.page import Page
from gbexplain.narrate.run import compare as comparing
from gbexplain.problem import InputError, View
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import Options, find_option, parse_options
from gbexplain.trace import Trace
from gbexplain.trace.differences import partings
from gbexplain.trace.errors import errors_of, measure_of
from gbexplain.trace.json_shapes import StoredSettings
from gbexplain.trace.json_text import Predictions, envelope
from gbexplain.trace.run import Progress
from gbexplain.trees.rows import by_row

_MOST_RUNS = 12
_UNSET = ("none", "textbook", "default")


@dataclass
class ComparedRun:
    value: str
    settings: StoredSettings | None  # null, with no losses, for a saved model that has no trace
    losses: list[float]
    held_out_mean_losses: list[float | None]
    predictions: Predictions
    # Whatever the method: the share of the rows with the wrong class, or else the MSE.
    training_error: float | None = None
    held_out_error: float | None = None


@dataclass
class PartingJson:
    between: list[str]
    what: str
    iteration: int | None = None
    class_name: str | None = None
    node: str | None = None


@dataclass
class CompareJson(RowsJson):
    setting: str
    runs: list[ComparedRun]
    partings: list[PartingJson]
    disagreements: list[Disagreement] | None = None  # between saved models, the widest first


def compare(data: Any, options: Options, vary: str, progress: Progress | None = None) -> Report:
    typed, _, listed = vary.partition("=")
    values = list(dict.fromkeys(value.strip() for value in listed.split(",") if value.strip()))
    if not 2 <= len(values) <= _MOST_RUNS:
        raise InputError(
            f"--vary takes a setting and 2 to {_MOST_RUNS} values, such as lambda=0,1,10, not "
            f"{quoted(vary)}."
        )
    option = find_option(typed, "--vary: ")
    name = option.name
    if option.group == "View" or name in ("delimiter", "encoding", "header", "sheet"):
        raise InputError(f"--vary: {name} does not change the model.")
    if name == "model":
        return _compare_models(data, options, values, progress)
    source, _ = read_data(data, options)
    rest = {key: value for key, value in options.items() if key != name}
    each = {
        f"{name} = {value}": rest
        | parse_options({name: None if value.lower() in _UNSET else value})
        for value in values
    }

    def is_lacking(key: str, flags: Options) -> bool:
        method, like = choose_method(flags, source.options)
        return bool(why_not(method, key, flags.get(key), source.options | flags | {"like": like}))

    # A setting goes to the runs that have it. If none has, the first run says so.
    wanted = {key for key in rest if not all(is_lacking(key, flags) for flags in each.values())}
    traces = {
        label: prepare(
            source, {k: v for k, v in flags.items() if not (k in wanted and is_lacking(k, flags))}
        ).grow(progress=progress)
        for label, flags in each.items()
    }
    notify(notice for trace in traces.values() for notice in trace.problem.notices)
    fits = {label: fit_of_replay(t) for label, t in traces.items() if isinstance(t, Replay)}
    notify(f"With {label}: {fit.text}" for label, fit in fits.items() if fit.differs)

    return Report(
        lambda view, pictures: comparing.explain_comparison(
            name, {label: Page(t, view, pictures) for label, t in traces.items()}
        ),
        {"json": lambda _: envelope("compare", _as_json(name, values, list(traces.values())))},
        options,
        inputs_of(source, options),
    )


def _compare_models(
    data: Any, options: Options, files: list[str], progress: Progress | None
) -> Report:
    """Saved models need not be alike inside, so it is their predictions that are compared."""
    rest = {name: value for name, value in options.items() if name != "model"}
    subjects = {
        file: open_subject(
            data, rest if file.lower() in _UNSET else rest | {"model": file}, progress
        )
        for file in files
    }
    notes = [f"{file}: {text}" for file, each in subjects.items() for text in notes_on(each)]
    notify(notes)
    runs = {file: table_rows(subject) for file, subject in subjects.items()}
    ids, predictions = side_by_side(runs)
    gaps = np.ptp(predictions, axis=0).max(axis=0)
    order = np.argsort(-gaps, kind="stable").tolist()

    def as_json(view: View) -> Iterable[str]:
        traces = [each.run.trace for each in subjects.values() if each.run]
        whole = (
            _as_json("model", files, traces)
            if len(traces) == len(files)
            else CompareJson(
                "model",
                [
                    ComparedRun(
                        file,
                        None,
                        [],
                        [],
                        by_row(rows.predictions).tolist(),
                    )
                    for file, rows in runs.items()
                ],
                [],
            )
        )
        whole.disagreements = [Disagreement(ids[i], float(gaps[i])) for i in order]
        whole.notes = notes
        return envelope("compare", whole)

    def document(view: View, pictures: bool) -> Document:
        pages = {
            file: model_page(each, Asked(), model_keys(each, None, runs[file]), view)
            for file, each in subjects.items()
        }
        return with_notes(explain_disagreement(pages, ids, predictions, order), notes)

    return Report(
        document, {"json": as_json}, options, [x for each in subjects.values() for x in each.inputs]
    )


def _as_json(setting: str, values: list[str], traces: list[Trace]) -> CompareJson:
    runs = [
        ComparedRun(
            value,
            StoredSettings(trace.settings.stored()),
            [score.total for score in trace.scores],
            [score.held_out_mean for score in trace.scores],
            trace.predictions.tolist(),
            *(errors_of(trace) if measure_of(trace) else ()),
        )
        for value, trace in zip(values, traces, strict=True)
    ]
    found = []
    for i in range(len(traces) - 1):
        for parting in partings(traces[i], traces[i + 1]):
            found.append(entry := PartingJson(values[i : i + 2], parting.what))
            if parting.nodes:
                node = parting.nodes[0]
                entry.iteration, entry.class_name = node.tree.iteration, node.tree.class_name
                entry.node = node.path
    return CompareJson(setting, runs, found)
