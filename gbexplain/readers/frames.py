"""Tables whose cells have types: a DataFrame, a dict of columns, a list of rows, or Parquet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import quoted
from gbexplain.readers.table import Cell, Coded, Table
from gbexplain.readers.text_cells import EXACT_BELOW, tidy

Pairs = list[tuple[Any, Any]]  # each column's name and values


class Values(NamedTuple):
    """A column's cells just as they were given, with each different one held once."""

    distinct: list[Any]
    codes: Array  # (n_rows,) positions in `distinct`
    is_declared: bool = False  # `distinct` has a pandas column's categories in order, then None

    @staticmethod
    def of(cells: Any) -> "Values":
        if isinstance(cells, Values):
            return cells
        if isinstance(cells, Coded):
            return Values(cells.distinct, cells.codes)
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            distinct, codes = np.unique(cells, return_inverse=True)
            return Values(distinct.tolist(), codes)
        known: dict[tuple[type, Any], int] = {}  # by type too, because True == 1
        positions = [known.setdefault((type(cell), cell), len(known)) for cell in cells]
        return Values([cell for _, cell in known], np.array(positions, dtype=int))

    @staticmethod
    def declared(categories: list[Any], codes: Array) -> "Values":
        """A code of −1 is a gap."""
        return Values([*categories, None], codes.astype(int) % (len(categories) + 1), True)


@dataclass
class TypedTable(Table):
    """`columns` are tidied, for a learner. A model reads `exact`."""

    exact: list[Array | Values] = field(default_factory=list)  # an array holds numbers
    index: Any = None  # pandas', or the one that a Parquet file keeps
    original: Any = None  # the DataFrame or matrix itself
    is_matrix: bool = False  # an array of numbers, whose columns have no names of their own
    before_steps: Any = None  # what a Pipeline's steps made these columns from


def read_frame(data: Any, where: str = "data", curated: bool = False) -> TypedTable:
    table = read_columns(columns_of(data, where), where, curated)
    if hasattr(data, "columns"):
        table.original = data
        table.index = getattr(data, "index", None)
    return table


def columns_of(data: Any, where: str) -> Pairs:
    if isinstance(data, list) and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return [(name, [row.get(name) for row in data]) for name in names]
    if isinstance(data, Mapping) or (hasattr(data, "columns") and hasattr(data, "items")):
        return list(data.items())
    if hasattr(data, "get_columns"):  # polars
        return [(column.name, column) for column in data.get_columns()]
    raise InputError(
        f"{where} must be a path, a DataFrame or a dict of columns, not {type(data).__name__}."
    )


def read_columns(pairs: Pairs, where: str, curated: bool = False) -> TypedTable:
    exact = [_exact(values, f"{where}, column {quoted(name)}") for name, values in pairs]
    columns = [_tidied(column, curated) for column in exact]
    names = [tidy(str(name)) for name, _ in pairs]
    if len(set(names)) < len(names):  # one-hot columns may differ only in a space
        names = [str(name) for name, _ in pairs]
    return TypedTable(
        where,
        names=names,
        columns=columns,
        lines=range(1, len(columns[0]) + 1 if columns else 0),
        unit="row",
        curated=curated,
        exact=exact,
    )


def _exact(values: Any, where: str) -> Array | Values:
    if isinstance(values, Values):
        return values
    if isinstance(values, str | Mapping) or not hasattr(values, "__len__"):
        raise InputError(f"{where} must be a list of values.")
    dtype = getattr(values, "dtype", None)
    if hasattr(dtype, "is_numeric"):  # polars
        return _exact(values.to_numpy() if values.dtype.is_numeric() else values.to_list(), where)
    if getattr(dtype, "name", "") == "category":
        categorical = getattr(values, "cat", values)
        return Values.declared(categorical.categories.tolist(), np.asarray(categorical.codes))
    if getattr(dtype, "kind", "O") in "iuf" and np.ndim(values) == 1:
        numbers = np.asarray(values)
        is_rounded = values.dtype.kind != "f" and (np.abs(numbers) >= EXACT_BELOW).any()
        if not is_rounded:
            return numbers
    try:
        column = Values.of(values if getattr(values, "ndim", 1) == 1 else [[]])
        if not any(isinstance(value, tuple) for value in column.distinct):
            return column
    except TypeError:  # a list or a dict has no hash
        pass
    raise InputError(f"{where} must have one value in each row.")


def _tidied(column: Array | Values, curated: bool) -> Sequence[Cell] | Array:
    if isinstance(column, np.ndarray):
        return np.ascontiguousarray(column, dtype=np.float64)
    used, first_rows = np.unique(column.codes, return_index=True)
    used = used[first_rows.argsort()]
    cells = Coded.of([to_cell(column.distinct[code], curated) for code in used.tolist()])
    new_codes = np.zeros(len(column.distinct), dtype=np.int32)
    new_codes[used] = cells.codes
    return Coded(cells.distinct, new_codes[column.codes])


def is_gap(value: Any) -> bool:
    """None, or what NumPy and pandas have for it. No text is a gap."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "NaT", "<NA>")


def to_cell(value: Any, as_float: bool = False) -> Cell:
    """A whole number that a float may not hold stays as its digits, unless `as_float`."""
    if isinstance(value, Integral) and not as_float and EXACT_BELOW <= abs(int(value)) < 1e300:
        return str(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        try:
            return float(value)
        except OverflowError:
            return math.inf
    return "" if is_gap(value) else tidy(as_written(value))


def as_written(value: Any) -> str:
    """Bytes that are not text are shown with escapes."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
