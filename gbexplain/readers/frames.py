"""A DataFrame, a dict of columns or a list of rows, handed over from Python."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import quoted
from gbexplain.readers.cells import EXACT_BELOW, tidy
from gbexplain.readers.table import Cell, Coded, Table


def read_frame(data: Any, where: str = "data", curated: bool = False) -> Table:
    if isinstance(data, list) and all(isinstance(row, Mapping) for row in data):
        data = {name: [row.get(name) for row in data] for row in data for name in row}
    if not hasattr(data, "columns") and not isinstance(data, Mapping):
        raise InputError(
            f"{where} must be a path, a DataFrame or a dict of columns, not {type(data).__name__}."
        )
    pairs = list(data.items()) if hasattr(data, "items") else [(n, data[n]) for n in data.columns]
    return read_columns(pairs, where, curated)


def read_columns(pairs: list[tuple[Any, Any]], where: str, curated: bool = False) -> Table:
    columns = [
        _column(values, f"{where}, column {quoted(name)}", curated) for name, values in pairs
    ]
    lines = range(1, len(columns[0]) + 1 if columns else 0)
    return Table(
        where, [tidy(str(name)) for name, _ in pairs], columns, lines, "row", curated=curated
    )


def to_cell(value: Any, as_float: bool = False) -> Cell:
    """A whole number that a float may not hold stays as its digits, unless `as_float`."""
    if isinstance(value, Integral) and not as_float and EXACT_BELOW <= abs(int(value)) < 1e300:
        return str(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        try:
            return float(value)
        except OverflowError:
            return math.inf
    return "" if value is None or str(value) == "NaT" else tidy(str(value))


def _column(values: Any, where: str, curated: bool) -> Sequence[Cell] | Array:
    if isinstance(values, Coded):
        return values
    if isinstance(values, str | Mapping) or not hasattr(values, "__len__"):
        raise InputError(f"{where} must be a list of values.")
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind in "iuf" and np.ndim(values) == 1:
        numbers = np.ascontiguousarray(values, dtype=np.float64)
        if kind == "f" or not (np.abs(numbers) >= EXACT_BELOW).any():
            return numbers
    if any(isinstance(value, list | tuple | dict | np.ndarray) for value in values):
        raise InputError(f"{where} must have one value in each row.")
    return [to_cell(value, curated) for value in values]
