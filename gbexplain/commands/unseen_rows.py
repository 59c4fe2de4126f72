"""`--test`: rows that the model has not seen, with their targets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gbexplain.commands.given_model import read_table_for
from gbexplain.commands.report import notify
from gbexplain.models.model import Model
from gbexplain.models.rows import Rows, encode
from gbexplain.problem import Column, Dataset, InputError, NewRow
from gbexplain.problem.dataset import Array, distinct
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.options import Options
from gbexplain.problem.splits import UNSEEN
from gbexplain.readers.new_rows import read_rows_table
from gbexplain.readers.table import Table


def reading_options(options: Options) -> Options:
    """Those that hold for a second table too."""
    return {name: options[name] for name in ("missing", "decimal", "encoding") if name in options}


def table_to_test(options: Options, model: Model | None) -> Table:
    table = read_table_for(model, options["test"], reading_options(options)).table
    notify(table.notices)
    return table


def targets(
    rows: Sequence[NewRow], name: str, classes: Sequence[str] | None, where: str, rest: bool = False
) -> Array:
    """As numbers, or as positions in `classes`. With `rest`, any other value is class 0."""
    cells = [row[name] for row in rows]
    y = encode(Column(name, np.zeros(0), tuple(classes) if classes else None), cells)
    if np.isnan(y).any():
        raise InputError(f"{where}: row {int(np.isnan(y).argmax()) + 1} has no {name}.")
    if classes and not rest and (y == UNSEEN).any():
        stranger = cells[int((y == UNSEEN).argmax())]
        raise InputError(
            f"{where}: {name} is {quoted(stranger)}, but the classes are {listing(classes)}."
        )
    return np.maximum(y, 0) if classes else y


def read_test_rows(data: Dataset, options: Options, model: Model | None) -> Dataset:
    """The rows, coded as the training table is."""
    table, target = table_to_test(options, model), replace(data.target, levels=data.classes)
    weights = data.weights if data.weights and data.weights.name in table.names else None
    wanted = [*data.inputs, *filter(None, [weights]), target]
    rows = read_rows_table(table, wanted, reading_options(options))
    cells = list(rows.values())
    columns = {c.name: replace(c, values=encode(c, [row[c.name] for row in cells])) for c in wanted}
    if model:
        columns |= {
            c.name: replace(c, values=x)
            for c, x in zip(data.features, Rows(model, rows).X, strict=True)
        }
    offset, weights = (columns.get(c.name) if c else None for c in (data.offset, data.weights))
    for column in filter(None, [offset, weights]):
        if column.n_missing or (column is weights and (column.values <= 0).any()):
            raise InputError(
                f"{table.where}: {column.name} needs a number in every row, and a weight must be "
                "above 0."
            )
    is_one_against_rest = bool(data.classes) and len(distinct(data.target.values)) > len(
        data.classes or ()
    )
    y = targets(cells, target.name, data.classes, table.where, is_one_against_rest)
    return replace(
        data,
        features=tuple(columns[name] for name in data.feature_names),
        target=replace(target, values=y),
        y=y,
        labels=np.array([f"test-{label}" for label in rows], dtype=object),
        weights=weights,
        offset=offset,
        positions=None,
    )
