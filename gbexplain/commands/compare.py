"""`compare`: one run for each value of a setting."""

from dataclasses import dataclass
from typing import Any

from gbexplain.commands.report import Report, notify
from gbexplain.commands.start import prepare
from gbexplain.narrate.page import Page
from gbexplain.narrate.run import compare as comparing
from gbexplain.problem import InputError
from gbexplain.problem.errors import quoted
from gbexplain.problem.options import Options, find_option, parse_options
from gbexplain.problem.settings import choose_algorithm, lacks
from gbexplain.readers import read_source
from gbexplain.trace import Trace
from gbexplain.trace.differences import partings
from gbexplain.trace.json_shapes import StoredSettings
from gbexplain.trace.json_text import Predictions, Shape, envelope
from gbexplain.trace.run import Progress

_MOST_RUNS = 12


@dataclass
class ComparedRun:
    value: str
    settings: StoredSettings
    losses: list[float]
    held_out_mean_losses: list[float | None]
    predictions: Predictions


@dataclass
class PartingJson:
    between: list[str]
    what: str
    iteration: int | None = None
    class_name: str | None = None
    node: str | None = None


@dataclass
class CompareJson(Shape):
    setting: str
    runs: list[ComparedRun]
    partings: list[PartingJson]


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
    source = read_source(data, options)
    unset = ("none", "textbook", "default")
    rest = {key: value for key, value in options.items() if key != name}
    each = {
        f"{name} = {value}": rest | parse_options({name: None if value.lower() in unset else value})
        for value in values
    }

    def is_lacking(key: str, flags: Options) -> bool:
        algo, like = choose_algorithm(flags, source.options)
        return bool(
            lacks(key, flags.get(key), algo, like, flags.get("loss", source.options.get("loss")))
        )

    # A setting goes to the runs that have it. If none has, the first run says so.
    wanted = {key for key in rest if not all(is_lacking(key, flags) for flags in each.values())}
    traces = {
        label: prepare(
            source, {k: v for k, v in flags.items() if not (k in wanted and is_lacking(k, flags))}
        ).grow(progress=progress)
        for label, flags in each.items()
    }
    notify(notice for trace in traces.values() for notice in trace.problem.notices)

    return Report(
        lambda view, pictures: comparing.explain_comparison(
            name, {label: Page(t, view, pictures) for label, t in traces.items()}
        ),
        {"json": lambda _: envelope("compare", _as_json(name, values, list(traces.values())))},
        options,
        source.files,
    )


def _as_json(setting: str, values: list[str], traces: list[Trace]) -> CompareJson:
    runs = [
        ComparedRun(
            value,
            StoredSettings(trace.settings.stored()),
            [score.total for score in trace.scores],
            [score.held_out_mean for score in trace.scores],
            trace.predictions.tolist(),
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
