"""Rows for a Pipeline: the user's own columns, taken through its steps."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.libraries.asking import as_matrix
from gbexplain.libraries.pipelines.probes import categorical
from gbexplain.libraries.pipelines.steps import columns_named
from gbexplain.libraries.pipelines.user_columns import with_types
from gbexplain.problem import Column, InputError
from gbexplain.problem.errors import find, import_extra, listing
from gbexplain.problem.numbers import typed_number
from gbexplain.problem.options import Options
from gbexplain.readers.cells import ColumnReader
from gbexplain.readers.frames import Pairs, TypedTable, Values, columns_of, is_gap, read_columns
from gbexplain.readers.new_rows import FeatureReader, HasSeen, category_text, cells_in
from gbexplain.readers.table import Table
from gbexplain.trees.model import Model
from gbexplain.trees.preparation import Preparation


def through_steps(model: Model, source: Any, options: Options) -> TypedTable:
    """A column for each of the model's inputs, then any that no step takes, such as a target.

    `source` is a DataFrame or a matrix, which the steps are given as it is, or else a table.
    """
    steps = model.transform
    assert steps is not None
    if not hasattr(source, "columns"):
        source = _matrix_for(steps, source, model)
    is_table = isinstance(source, Table)
    where = source.where if is_table else "data"
    notes = list(source.notices) if is_table else []
    data = _frame_of(source, model, steps, options, notes) if is_table else source
    is_frame = hasattr(data, "columns")
    if is_frame and steps.columns is None and "target" in options:
        data = data[[name for name in data.columns if name != options["target"]]]
    taken, made = steps.apply(data)
    if hasattr(made, "columns"):
        columns = [values for _, values in columns_of(made, where)]
    else:
        columns = list(as_matrix(made, model).T)
    own = _users_columns(taken, [*steps.origins, *steps.besides])
    count = len(steps.origins)
    columns = [*own[:count], *(columns[i] for i in steps.kept), *own[count:]]
    names = [column.name for column in model.inputs][: len(columns)]
    pairs = list(zip(names, columns, strict=True))
    if is_frame:
        used = list(map(str, getattr(taken, "columns", data.columns[: taken.shape[1]])))
        spare = _columns_besides(source, [*names, *used])
        labels = [pair for pair in spare if pair[0] == ""]  # a first column with no name has ids
        pairs = [*labels, *pairs, *spare[len(labels) :]]
        if steps.columns is None:
            notes.append(
                "The Pipeline does not name the columns that it takes. It is given "
                f"{listing(used)}, in that order."
            )
    return replace(
        read_columns(pairs, where),
        notices=notes,
        index=getattr(source, "index", None) if is_frame else None,
        before_steps=taken,
    )


def _users_columns(taken: Any, keys: Sequence[str | int]) -> list[Any]:
    if not keys:
        return []
    if not hasattr(taken, "columns"):
        matrix = taken.toarray() if hasattr(taken, "tocoo") else taken
        return [matrix[:, key] for key in keys]
    found = columns_named(keys, taken)
    if absent := [str(key) for key, name in zip(keys, found, strict=True) if name is None]:
        raise InputError(f"The Pipeline needs the columns {listing(absent)}.")
    return [taken[name] for name in found]


def _matrix_for(steps: Preparation, data: Any, model: Model) -> Any:
    """Steps that pick their columns by name need an array's columns named."""
    if hasattr(data, "tocoo"):
        return data
    matrix = as_matrix(data, model)
    if steps.columns is None or len(steps.columns) != matrix.shape[1]:
        return matrix
    return read_columns(list(zip(steps.columns, matrix.T, strict=True)), "data")


def _columns_besides(source: Any, used: list[str]) -> Pairs:
    if isinstance(source, TypedTable):
        pairs: Pairs = list(zip(source.names, source.exact, strict=True))
    elif isinstance(source, Table):
        pairs = list(zip(source.names, source.columns, strict=True))
    else:
        pairs = columns_of(source, "data")
    return [(name, values) for name, values in pairs if find(str(name), used) is None]


def _frame_of(
    table: Table, model: Model, steps: Preparation, options: Options, notes: list[str]
) -> Any:
    """The DataFrame that a table stands for."""
    pandas = import_extra("pandas", "verify", "A Pipeline")
    reader = FeatureReader(table, options, is_exact=True)
    spelled = {find(name, table.names): name for name in steps.columns or ()}
    named = [i for i, name in enumerate(table.names) if name and (i in spelled or not spelled)]
    passed = _passed_on(table, model)
    frame = {}
    for position, i in enumerate(named):
        name = spelled.get(i, table.names[i])
        has_seen = model.seen_tests.get(passed[name].name) if name in passed else None
        known = steps.categories.get(name, steps.categories.get(position))
        if known is None and name in passed:
            known = [] if has_seen else with_types(passed[name].levels or ())
        if isinstance(table, TypedTable):
            column = pandas.Series(_typed_values(table.exact[i], pandas))
        else:
            column = pandas.Series(_text_values(reader, i, known, has_seen))
        if name in passed and column.dtype != "category":
            column = pandas.Series(categorical(column.tolist(), known or ()))
        is_text = any(isinstance(value, str) for value in known or ())
        frame[name] = column if is_text else column.infer_objects()
    notes += reader.notes
    return pandas.DataFrame(frame)


def _passed_on(table: Table, model: Model) -> dict[str, Column]:
    """The model's categorical features, by the column that seems to reach each as it is."""
    if model.transform and model.transform.own:
        model = model.transform.own
    names = [feature.name.rpartition("__")[2] for feature in model.features]
    positions = [find(name, table.names) for name in names]

    def cells_of(feature: int) -> list[Any]:
        at = positions[feature]
        return [] if at is None else cells_in(table, at).distinct

    model = model.settle(model, cells_of, None) if model.settle else model
    return {
        name: feature
        for i, (name, feature) in enumerate(zip(names, model.features, strict=True))
        if feature.levels is not None and i not in model.coded
    }


def _typed_values(column: Any, pandas: Any) -> Any:
    if not isinstance(column, Values):
        return column
    values = np.array([np.nan if is_gap(x) else x for x in column.distinct], dtype=object)
    if column.is_declared:
        return pandas.Categorical(values[column.codes], column.distinct[:-1])
    return values[column.codes]


def _text_values(reader: FeatureReader, index: int, known: Any, has_seen: HasSeen | None) -> Any:
    """As the categories of the step that encodes the column, or else as pandas would read it."""
    name = reader.table.names[index]
    if known is None:
        cells = cells_in(reader.table, index).distinct
        column = ColumnReader(reader.table, reader.options).read(index, name)
        has_codes = any(re.fullmatch(r"0\d+", str(cell)) for cell in cells)  # such as 010
        if column.levels is None and not has_codes:
            is_whole = not any("." in cell for cell in cells if isinstance(cell, str))
            is_whole = is_whole and ((column.values % 1 == 0) & (abs(column.values) < 1e15)).all()
            return column.values.astype(np.int64) if is_whole else column.values
        is_truth = {level.casefold() for level in column.levels or ("",)} <= {"true", "false"}
        known = [True, False] if is_truth else []
    by_text = {category_text(value): value for value in known if not is_gap(value)}
    column = reader.read(index, Column(name, np.zeros(0), tuple(by_text)), has_seen)
    texts = column.levels or ()
    is_numeric = bool(by_text) and not any(isinstance(x, str | bool) for x in by_text.values())
    values = [by_text.get(text, _number_or(text) if is_numeric else text) for text in texts]
    return column.recoded(values, object)


def _number_or(text: str) -> float | str:
    number = typed_number(text)
    return text if number is None else number
