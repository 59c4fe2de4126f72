"""From DATA and options to a trace: the file's settings, the flags, and any saved model."""

from dataclasses import dataclass, replace
from typing import Any

from gbexplain.commands.report import notify
from gbexplain.libraries import replay
from gbexplain.libraries.loading import load_model
from gbexplain.libraries.presets import conventions_for
from gbexplain.models import saved
from gbexplain.problem import InputError, Problem
from gbexplain.problem.errors import find, listing
from gbexplain.problem.options import OPTIONS, Options, flag
from gbexplain.problem.settings import choose_algorithm, make_settings, merge_options
from gbexplain.readers import read_source
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.new_rows import read_row
from gbexplain.readers.table import Source
from gbexplain.trace import Trace

# What a saved model leaves open. All else about its trees is settled by the model.
_BESIDE_A_MODEL = (
    "model",
    "jobs",
    "iterations",
    "eta",
    "lambda",
    "alpha",
    "min_child_weight",
    "like",
)


def trace_of(problem: Problem) -> Trace:
    return Trace(problem, conventions_for(problem.settings, problem.data))


def prepare(source: Source, flags: Options) -> Trace:
    """A trace whose trees are not grown yet."""
    named = flags.get("model", source.options.get("model"))
    if named is None and source.model is None:
        return trace_of(_problem(source, flags))
    model = (
        saved.from_trace(source.model, source.table.where) if named is None else load_model(named)
    )
    check_beside_model(flags, model)
    # A file's training settings describe some other model, unless it is the trace of this one.
    kept = {
        name: value
        for name, value in source.options.items()
        if named is None or OPTIONS[name].group != "Model"
    }
    options = replay.model_options(model) | kept
    if model.names:
        options |= _columns_for(model, source, options | flags)
    problem = _problem(replace(source, options=options), flags)
    return replay.replay(replace(problem, chosen=frozenset(kept | flags)), model, kept | flags)


def check_beside_model(flags: Options, model: saved.SavedModel) -> None:
    implied = replay.model_options(model)
    implied["algo"] = choose_algorithm(implied, {})[0]
    for name, value in flags.items():
        is_open = name in _BESIDE_A_MODEL and (name != "like" or value.startswith(model.library))
        if (
            (OPTIONS[name].group == "Model" or name == "fractions")
            and not is_open
            and implied.get(name) != value
        ):
            raise InputError(
                f"{flag(name)} cannot be used with a saved model, whose trees are already made."
            )


def _columns_for(model: saved.SavedModel, source: Source, options: Options) -> Options:
    """The model's features by name, and as the target the one column that it lacks."""
    names = source.table.names
    features = replay.feature_columns(model, names, source.table.where)
    text = tuple(
        features[i]
        for i, levels in model.categories.items()
        if levels and not levels[0].lstrip("-").isdecimal()
    )
    columns = {"features": features, "categorical": (*options.get("categorical", ()), *text)}
    spare = [names[i] for i in Roles(source.table, options | columns, []).spare_columns()]
    if "target" not in options and len(spare) != 1:
        which = (
            f"It could be {listing(spare, last='or')}."
            if spare
            else "The table has only the model's features."
        )
        raise InputError(
            f"Name the column that the model was trained to predict, with --target. {which}"
        )
    return columns


def _problem(source: Source, flags: Options) -> Problem:
    notices = list(source.table.notices)
    options = merge_options(flags, _still_fitting(source, flags), notices)
    data, loss = Roles(source.table, options, notices).dataset()
    training, held_out = data, None
    if "holdout" in options:
        training, held_out = data.hold_out(options["holdout"], options.get("seed", 0))
    others = [name for name in source.table.names if name not in data.feature_names]
    return Problem(
        training,
        make_settings(options, loss, training),
        source.origin,
        held_out,
        source.ask,
        {
            name: read_row(
                cells, data.features, others, options, f"{source.table.where}, new row {name}"
            )
            for name, cells in source.new_rows.items()
        },
        source.tolerance,
        flags,
        frozenset(options),
        tuple(notices),
    )


def _still_fitting(source: Source, flags: Options) -> Options:
    """The file's settings, less those that were about another target than the one now chosen."""
    theirs, ours = source.options.get("target"), flags.get("target")
    if theirs is None or ours is None or find(ours, [theirs]) is not None:
        return source.options
    return {
        name: value
        for name, value in source.options.items()
        if name not in ("loss", "positive", "base", "quantile")
    }


@dataclass(frozen=True)
class Run:
    """What a command starts from."""

    source: Source
    options: Options
    trace: Trace

    @property
    def inputs(self) -> list[Any]:
        """The files that no output may overwrite."""
        return [*self.source.files, self.options.get("model", self.source.options.get("model"))]


def start(data: Any, options: Options) -> Run:
    """A run whose trees are grown only as they are needed."""
    source = read_source(data, options)
    trace = prepare(source, options)
    notify(trace.problem.notices)
    return Run(source, options, trace)
