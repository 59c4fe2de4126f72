"""`--test`: rows that the model has not seen, with their targets."""

from dataclasses import replace

import numpy as np

from gbexplain.commands.given_rows import checked_rows, columns_for, row_names, rows_in, table_for
from gbexplain.commands.report import notify
from gbexplain.problem import Column, Dataset, InputError
from gbexplain.problem.dataset import Array, distinct
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.options import Options
from gbexplain.problem.splits import UNSEEN
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.new_rows import FeatureReader
from gbexplain.readers.table import Table
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows, encode


def reading_options(options: Options) -> Options:
    """Those that hold for a second table too."""
    return {name: options[name] for name in ("missing", "decimal", "encoding") if name in options}


def _rows_to_test(model: Model, options: Options) -> tuple[Table, Rows]:
    if model.last_steps:
        raise InputError(
            "--test gives the loss after each iteration, but this model's calibration or target "
            "transformer comes after them all. Pass the estimator inside it."
        )
    reading = reading_options(options)
    reading |= {"target": options["target"]} if "target" in options else {}
    table = table_for(model, options["test"], reading).table
    rows = checked_rows(*rows_in(table, model, reading))
    notes = [note for note in (*rows.model.notes, *rows.notes) if note not in model.notes]
    rows.notes = [f"Test rows: {note}" for note in notes]
    return table, rows


def _targets(table: Table, target: Column, options: Options, rest: bool = False) -> Array:
    """As numbers, or as positions in the target's levels. With `rest`, any other is class 0."""
    reader = FeatureReader(table, reading_options(options), is_exact=False)
    column = reader.read(columns_for([target], table)[0], target)
    y, name, where = encode(target, column), target.name, table.where
    if np.isnan(y).any():
        raise InputError(f"{where}: row {int(np.isnan(y).argmax()) + 1} has no {name}.")
    if target.levels and not rest and (y == UNSEEN).any():
        stranger = column.cell(int((y == UNSEEN).argmax()))
        raise InputError(
            f"{where}: {name} is {quoted(stranger)}, but the classes are {listing(target.levels)}."
        )
    return np.maximum(y, 0) if target.levels else y


def rows_and_targets(model: Model, options: Options) -> tuple[Rows, Array]:
    """For a model with no training table, whose target is the one column that it lacks."""
    table, rows = _rows_to_test(model, options)
    notify(rows.notes)
    taken = set(columns_for(rows.model.inputs, table))
    spare = [table.names[i] for i in Roles(table, {}, []).spare_columns() if i not in taken]
    if "target" not in options and len(spare) != 1:
        could = f" It could be {listing(spare, last='or')}." if spare else ""
        raise InputError(
            f"{table.where}: name the column that the model predicts, with --target.{could}"
        )
    target = Column(options.get("target") or spare[0], np.zeros(0), model.classes)
    return rows, _targets(table, target, options)


def read_test_rows(
    data: Dataset, options: Options, model: Model | None, notes: list[str]
) -> Dataset:
    """The rows, coded as the training table is. `model` is a saved one."""
    reading = reading_options(options)
    if model:
        table, rows = _rows_to_test(model, options)
        notes += rows.notes
    else:
        table = table_for(None, options["test"], reading).table
    reader = FeatureReader(table, reading, is_exact=False)

    def read(like: Column) -> Column:
        column = reader.read(columns_for([like], table)[0], like)
        return replace(like, values=encode(like, column))

    if model:
        features = [replace(c, values=x) for c, x in zip(data.features, rows.X, strict=True)]
    else:
        features = list(map(read, data.features))
        notes += [*table.notices, *reader.notes]
    offset = read(data.offset) if data.offset else None
    weights = read(data.weights) if data.weights and data.weights.name in table.names else None
    for column in filter(None, [offset, weights]):
        if column.n_missing or (column is weights and (column.values <= 0).any()):
            raise InputError(
                f"{table.where}: {column.name} needs a number in every row, and a weight must be "
                "above 0."
            )
    target = replace(data.target, levels=data.classes)
    is_one_against_rest = len(distinct(data.target.values)) > len(data.classes or ())
    y = _targets(table, target, options, is_one_against_rest)
    return replace(
        data,
        features=tuple(features),
        target=replace(target, values=y),
        y=y,
        labels=np.array([f"test-{x}" for x in row_names(table, by_index=False)], dtype=object),
        weights=weights,
        offset=offset,
        positions=None,
    )
