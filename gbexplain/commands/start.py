"""From DATA and options to a trace: the file's settings, the flags, and any saved model."""

from dataclasses import dataclass, replace
from typing import Any

from gbexplain.commands.given_model import check_beside_model, given_model, inputs_of, read_data
from gbexplain.commands.given_rows import training_rows
from gbexplain.commands.report import notify
from gbexplain.commands.unseen_rows import read_test_rows
from gbexplain.libraries import replay
from gbexplain.libraries.presets import conventions_for
from gbexplain.methods.choosing import merge_options
from gbexplain.narrate.models.saved import fit_of_replay
from gbexplain.problem import InputError, Problem
from gbexplain.problem.errors import find, listing
from gbexplain.problem.options import OPTIONS, Options
from gbexplain.problem.settings import make_settings
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.new_rows import read_row
from gbexplain.readers.table import Source
from gbexplain.trace import Trace
from gbexplain.trace.run import Progress
from gbexplain.trees.model import Model
from gbexplain.trees.rows import GivenRows, Rows


def trace_of(problem: Problem, progress: Progress | None = None) -> Trace:
    return Trace(problem, conventions_for(problem.settings, problem.data)).until_it_stops(progress)


def prepare(
    source: Source, flags: Options, model: Model | None = None, progress: Progress | None = None
) -> Trace:
    """A trace whose trees are not grown yet. `model` saves loading one that the options name."""
    model = model or given_model(flags, source)
    if model is None:
        problem = _problem(source, flags)
        return trace_of(_with_test_rows(problem, flags) if "test" in flags else problem, progress)
    check_beside_model(flags, model)
    replay.check_replayable(model)
    model, given = training_rows(source, model, flags)
    # A file's training settings describe some other model, unless it is the trace of this one.
    is_from_trace = "model" not in source.options | flags
    kept = {
        name: value
        for name, value in source.options.items()
        if is_from_trace or (OPTIONS[name].group != "Model" and name != "holdout")
    }
    options = replay.model_options(model) | kept
    options |= _columns_for(model, source, options | flags)
    problem = _problem(replace(source, options=options), flags, model, given)
    problem = replace(problem, chosen=frozenset(kept | flags))
    found = replay.replay(problem, model, kept | flags, is_from_trace)
    if model.ask:
        model.ask(Rows(replace(found.saved, offset=model.offset), given))
    if "test" in flags:
        tested = _with_test_rows(found.problem, flags, found.model)
        added = [note for note in tested.notices if note not in found.problem.notices]
        saved = replace(found.saved, notes=(*found.saved.notes, *added))
        return replay.Replay(tested, saved, found.recovered)
    return found


def _with_test_rows(problem: Problem, flags: Options, model: Model | None = None) -> Problem:
    if problem.held_out:
        raise InputError("Give --test or --holdout, not both.")
    notices = list(problem.notices)
    held_out = read_test_rows(problem.data, flags, model, notices)
    return replace(problem, held_out=held_out, notices=tuple(dict.fromkeys(notices)))


def _columns_for(model: Model, source: Source, options: Options) -> Options:
    """The model's features by name, and as the target the one column that it lacks."""
    names = source.table.names
    columns = {"features": tuple(feature.name for feature in model.features)}
    spare = [names[i] for i in Roles(source.table, options | columns, []).spare_columns()]
    if "target" not in options and not spare:
        raise replay.CannotReplay(model, "the table has no column for the target")
    if "target" not in options and len(spare) > 1:
        raise InputError(
            "Name the column that the model was trained to predict, with --target. "
            f"It could be {listing(spare, last='or')}."
        )
    return columns


def _problem(
    source: Source, flags: Options, model: Model | None = None, given: GivenRows | None = None
) -> Problem:
    """`given` has a saved model's features, as they were read for it."""
    notices = list(model.notes if model else source.table.notices)
    method, options = merge_options(flags, _still_fitting(source, flags), notices)
    like = [given.columns[feature.name] for feature in model.features] if model and given else []
    data, loss = Roles(source.table, options, notices, like).dataset(method)
    training, held_out = data, None
    if "holdout" in options:
        training, held_out = data.hold_out(options["holdout"], options.get("seed", 0))
    others = [name for name in source.table.names if name not in data.feature_names]
    return Problem(
        training,
        make_settings(method, options, loss, training),
        source.origin,
        held_out,
        source.ask,
        {
            name: read_row(
                cells,
                data.inputs,
                options,
                where=f"{source.table.where}, new row {name}",
                notes=notices,
                others=others,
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
        return inputs_of(self.source, self.options)


def start(data: Any, options: Options, progress: Progress | None = None) -> Run:
    """A run whose trees are grown only as they are needed."""
    source, model = read_data(data, options)
    run = start_from(source, options, model, progress)
    notify_of_misfit(run.trace)
    return run


def notify_of_misfit(trace: Trace) -> None:
    if isinstance(trace, replay.Replay) and trace.mismatches:
        notify([fit_of_replay(trace).text])


def start_from(
    source: Source, options: Options, model: Model | None, progress: Progress | None = None
) -> Run:
    trace = prepare(source, options, model, progress)
    notify(trace.problem.notices)
    return Run(source, options, trace)
