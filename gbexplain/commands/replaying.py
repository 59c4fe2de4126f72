"""A run that follows a saved model. A run without one never loads this, nor the libraries' code."""

from dataclasses import replace
from typing import Any

from gbexplain.commands.given_model import check_beside_model, given_model
from gbexplain.commands.given_rows import table_for, training_rows
from gbexplain.commands.posing import problem_of, with_test_rows
from gbexplain.libraries import replay
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing
from gbexplain.problem.options import OPTIONS, Options
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.table import Source
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows


def read_with_model(
    data: Any, options: Options, source: Source | None
) -> tuple[Source, Model | None]:
    """`source` is DATA if it has been read already, and was found to name or hold a model."""
    model = given_model(options, source)
    if source is None:
        return table_for(model, data, options), model
    if len(source.files) > 1:  # a problem file that names both a table and a model
        source.table = table_for(model, source.files[0], source.options | options).table
    return source, model


def replay_on(source: Source, flags: Options, model: Model | None) -> replay.Replay:
    model = model or given_model(flags, source)
    assert model is not None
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
    problem = problem_of(replace(source, options=options), flags, model, given)
    problem = replace(problem, chosen=frozenset(kept | flags))
    found = replay.replay(problem, model, kept | flags, is_from_trace)
    if model.ask:
        model.ask(Rows(replace(found.saved, offset=model.offset), given))
    if "test" in flags:
        tested = with_test_rows(found.problem, flags, found.model)
        added = [note for note in tested.notices if note not in found.problem.notices]
        saved = replace(found.saved, notes=(*found.saved.notes, *added))
        return replay.Replay(tested, saved, found.recovered)
    return found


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
