"""From a table, its file's settings and the flags to the problem that they pose."""

from dataclasses import replace

from gbexplain.losses import every_parameter
from gbexplain.methods.choosing import merge_options
from gbexplain.problem import InputError, Problem
from gbexplain.problem.errors import find
from gbexplain.problem.options import Options
from gbexplain.problem.settings import make_settings
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.new_rows import read_row
from gbexplain.readers.table import Source
from gbexplain.trees.model import Model
from gbexplain.trees.rows import GivenRows


def problem_of(
    source: Source, flags: Options, model: Model | None = None, given: GivenRows | None = None
) -> Problem:
    """`given` has a saved model's features, as they were read for it."""
    notices = list(model.notes if model else source.table.notices)
    method, options = merge_options(flags, still_fitting(source, flags), notices)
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
        slip_cost=source.slip_cost,
    )


def still_fitting(source: Source, flags: Options) -> Options:
    """The file's settings, less those that were about another target than the one now chosen."""
    theirs, ours = source.options.get("target"), flags.get("target")
    if theirs is None or ours is None or find(ours, [theirs]) is not None:
        return source.options
    of_the_target = {"loss", "positive", "base", *every_parameter()}
    return {name: value for name, value in source.options.items() if name not in of_the_target}


def with_test_rows(problem: Problem, flags: Options, model: Model | None = None) -> Problem:
    from gbexplain.commands.unseen_rows import read_test_rows

    if problem.held_out:
        raise InputError("Give --test or --holdout, not both.")
    notices = list(problem.notices)
    held_out = read_test_rows(problem.data, flags, model, notices)
    return replace(problem, held_out=held_out, notices=tuple(dict.fromkeys(notices)))
