"""`compare`: one run for each value of a setting."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from gbexplain.commands.compare_models import (
    Disagreement,
    Move,
    disagreements,
    frame_of,
    widest_moves,
)
from gbexplain.commands.derive import derive
from gbexplain.commands.frames import FrameReport
from gbexplain.commands.model_numbers import Several, model_keys, model_page
from gbexplain.commands.report import Report, notify, with_notes
from gbexplain.commands.start import inputs_of, prepare, read_data
from gbexplain.commands.subject import (
    Asked,
    RowsJson,
    Subject,
    open_subject,
    read_rows,
    table_rows,
    warnings_of,
)
from gbexplain.document import Document
from gbexplain.libraries.replay import Replay
from gbexplain.methods.choosing import choose_method, why_not
from gbexplain.narrate.models.compare import explain_disagreement
from gbexplain.narrate.models.saved import fit_of_replay
from gbexplain.narrate.page import Page
from gbexplain.narrate.run import compare as comparing
from gbexplain.problem import InputError, View
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import READING, Options, find_option, parse_options
from gbexplain.steps.compared_keys import ComparedKeys
from gbexplain.trace import Trace
from gbexplain.trace.differences import partings
from gbexplain.trace.errors import errors_of, measure_of
from gbexplain.trace.json_shapes import StoredSettings
from gbexplain.trace.json_text import Predictions, envelope
from gbexplain.trace.run import Progress
from gbexplain.trees.comparison import Comparison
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
    moves: list[Move] | None = None  # between two of them, for the first of those rows


class ModelsCompared(FrameReport):
    """The frame has each row's predictions and gap, and any move by feature."""

    def __init__(self, report: Report, several: Several, asked: Asked):
        super().__init__(report, lambda: frame_of(several.keys.comparison))
        self._several = several
        self._asked = asked

    def derive(self, key: str) -> Report:
        """Show where one of its numbers comes from, input by input."""
        return derive(self._several, key, asked=self._asked)

    def why(self, got: float | str | None = None, *, key: str | None = None) -> Report:
        """Find the step that gives a number."""
        from gbexplain.commands.why import why  # slow to load

        return why(self._several, None if got is None else str(got), key, asked=self._asked)


def _varied(vary: str) -> tuple[str, list[str]]:
    """The setting's name, and its values."""
    typed, _, listed = vary.partition("=")
    values = list(dict.fromkeys(value.strip() for value in listed.split(",") if value.strip()))
    if not 2 <= len(values) <= _MOST_RUNS:
        raise InputError(
            f"--vary takes a setting and 2 to {_MOST_RUNS} values, such as lambda=0,1,10, not "
            f"{quoted(vary)}."
        )
    option = find_option(typed, "--vary: ")
    if option.group == "View" or option.name in READING:
        raise InputError(f"--vary: {option.name} does not change the model.")
    return option.name, values


def _opened(
    data: Any, options: Options, files: list[str], progress: Progress | None
) -> dict[str, Subject]:
    rest = {key: value for key, value in options.items() if key != "model"}
    flags = {x: rest if x.lower() in _UNSET else rest | {"model": x} for x in files}
    return {file: open_subject(data, own, progress) for file, own in flags.items()}


def several_models(
    data: Any, options: Options, vary: str, asked: Asked, progress: Progress | None = None
) -> Subject:
    """What `derive` and `why` are asked about under --vary."""
    name, files = _varied(vary)
    if name != "model":
        raise InputError(
            f"Here --vary takes only model=A,B. For one run's number, give its --{name} instead."
        )
    return compare_models(_opened(data, options, files, progress), asked, options)._several


def compare(
    data: Any,
    options: Options,
    vary: str,
    progress: Progress | None = None,
    asked: Asked | None = None,
) -> Report:
    asked = asked or Asked()
    name, values = _varied(vary)
    if name == "model":
        return compare_models(_opened(data, options, values, progress), asked, options, progress)
    if data is None or asked.has_rows:
        raise InputError(
            f"--vary {name} needs DATA, and compares its rows. Only --vary model takes others."
        )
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


def compare_models(
    subjects: dict[str, Subject], asked: Asked, options: Options, progress: Progress | None = None
) -> ModelsCompared:
    """Finished models need not be alike inside, so it is their predictions that are compared."""
    # The rows need not be those that a model was trained on, so a misfit is no news.
    subjects = {label: replace(each, fit=None) for label, each in subjects.items()}
    runs = {}
    notes = []
    for label, subject in subjects.items():
        is_on_table = not asked.has_rows and (subject.run or subject.table)
        try:
            rows = table_rows(subject) if is_on_table else read_rows(subject, asked, "compare")
        except InputError as error:
            raise InputError(f"{label}: {error}" if asked.has_rows else str(error)) from None
        runs[label] = rows
        warnings = warnings_of(replace(subject, model=rows.model))
        notes += [f"{label}: {x}" for x in dict.fromkeys([*warnings, *rows.notes])]
    notify(notes)
    comparison = Comparison(runs, progress)

    def as_json(view: View) -> Iterable[str]:
        traces = [each.run.trace for each in subjects.values() if each.run]
        if len(traces) == len(runs) and not asked.has_rows:
            whole = _as_json("model", list(runs), traces)
        else:
            plain = [
                ComparedRun(
                    value=label,
                    settings=None,
                    losses=[],
                    held_out_mean_losses=[],
                    predictions=by_row(rows.predictions).tolist(),
                )
                for label, rows in runs.items()
            ]
            whole = CompareJson("model", plain, [])
        whole.disagreements = disagreements(comparison)
        whole.moves = widest_moves(comparison, view)
        whole.notes = notes
        return envelope("compare", whole)

    named = asked if asked.has_rows else None
    keys = {label: model_keys(each, named, runs[label]) for label, each in subjects.items()}
    first = next(iter(subjects.values()))
    several = Several(
        first.model,
        {name: value for name, value in options.items() if name != "model"},
        first.source,
        subjects=subjects,
        keys=ComparedKeys(keys, comparison),
    )

    def document(view: View, pictures: bool) -> Document:
        page = model_page(several, asked, several.keys, view, pictures)
        return with_notes(explain_disagreement(page, several.keys.compared), notes)

    report = Report(document, {"json": as_json}, options, [asked.table, *several.inputs])
    return ModelsCompared(report, several, asked)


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
