"""Rows to predict: typed as `Size=1000,Beds=3`, listed in a problem file, or in a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gbexplain.problem import Column, InputError, NewRow
from gbexplain.problem.dataset import ANY_TEXT
from gbexplain.problem.errors import find, listing, quoted, require
from gbexplain.problem.numbers import plain, typed_number
from gbexplain.problem.options import Options
from gbexplain.readers.cells import ColumnReader, amount, as_text, is_currency, is_missing, tidy
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.table import Cell, Table

_TRUTH = {"false": 0.0, "true": 1.0}


def as_numbers(column: Column) -> Column | None:
    """The column itself, or one of True and False as 1 and 0. None for any other text."""
    if column.levels is None:
        return column
    if any(level.casefold() not in _TRUTH for level in column.levels):
        return None
    numbers = np.array([*(_TRUTH[level.casefold()] for level in column.levels), np.nan])
    return Column(
        column.name, numbers[np.nan_to_num(column.values, nan=-1).astype(int)], None, "true is 1"
    )


def parse_row(text: str) -> dict[str, Cell]:
    """A comma starts a new pair only where a name and = follow it, so a value may hold one."""
    row: dict[str, Cell] = {}
    for pair in re.split(r"[,;](?=[^,;=]*=)", text):
        name, equals, value = map(tidy, pair.partition("="))
        if not equals or not name:
            raise InputError(
                f"--row {quoted(text)}: write it as NAME=VALUE, such as Size=1000,Beds=3."
            )
        if name in row:
            raise InputError(f"--row {quoted(text)}: {name} is given twice.")
        row[name] = value.rstrip(",;")
    return row


def read_row(
    cells: Mapping[str, Cell],
    features: Sequence[Column],
    others: Sequence[str],
    options: Options,
    where: str,
) -> NewRow:
    """`others` are the table's columns that are no features. A row may have them too."""
    names = [feature.name for feature in features]
    missing = [
        word.strip().casefold() for words in options.get("missing", ()) for word in words.split(",")
    ]
    row: NewRow = {}
    for key, cell in cells.items():
        if find(key, names) is None and find(key, others) is not None:
            continue
        feature = features[require(key, names, "feature", where)]
        number = cell if isinstance(cell, float) else _number(cell, feature, options, where)
        if feature.name in row:
            raise InputError(f"{where}: {feature.name} is given twice.")
        if feature.levels is not None and isinstance(cell, str) and feature.names_category(cell):
            row[feature.name] = cell
        elif (
            is_missing(cell)
            or as_text(cell).casefold() in missing
            or (number is not None and number in map(typed_number, missing))
        ):
            row[feature.name] = None
        elif feature.levels is not None:
            row[feature.name] = _spelled_as_trained(as_text(cell), feature)
        elif number is None or abs(number) == float("inf"):
            raise InputError(
                f"{where}: {feature.name} must be a number such as 1200 or 2.5, not {quoted(cell)}."
            )
        else:
            row[feature.name] = number
    return row


def _number(cell: str, feature: Column, options: Options, where: str) -> float | None:
    if cell.casefold() in _TRUTH:
        return _TRUTH[cell.casefold()]
    digits, unit = amount(cell)
    point, comma = plain(digits, "."), plain(digits, ",")
    if feature.levels is None and (point or comma):
        _check_unit(unit, feature, where)
    if point and comma and float(point) != float(comma):
        if "decimal" in options:
            return float(comma if options["decimal"] == "," else point)
        if feature.has_decimal_comma:
            raise InputError(
                f"{where}: {feature.name} = {cell} may be {point} or {comma}. "
                "Say which with --decimal point or --decimal comma."
            )
    return typed_number(digits)


def _check_unit(unit: str, feature: Column, where: str) -> None:
    """10% may stand for 10 or for 0.1, unless the training table has the sign too."""
    if unit not in ("", feature.unit) and not is_currency(unit):
        raise InputError(
            f"{where}: {feature.name} is given in {unit}, which its training values were not. "
            "Write a plain number, on the scale that the run shows."
        )


def _spelled_as_trained(text: str, feature: Column) -> str:
    position = None if feature.remark == ANY_TEXT else find(text, feature.levels or ())
    return text if position is None else (feature.levels or ())[position]


def read_rows_table(
    table: Table, features: Sequence[Column], options: Options
) -> dict[str, NewRow]:
    """Each row of a table, by its label."""
    positions = [find(feature.name, table.names) for feature in features]
    if absent := [
        f.name for f, position in zip(features, positions, strict=True) if position is None
    ]:
        raise InputError(
            f"{table.where} has no column for {listing(absent)}. "
            f"Its columns are {listing(table.names)}."
        )
    if any(feature.has_decimal_comma for feature in features):
        table = replace(table, point_is_usual=False)
    reader, columns = ColumnReader(table, options), []
    for feature, position in zip(features, positions, strict=True):
        column = reader.read(position or 0, feature.name, feature.levels is not None, feature)
        _check_unit(column.unit, feature, table.where)
        column = as_numbers(column) or column if feature.levels is None else column
        if column.levels and feature.levels is None:
            raise InputError(
                f"{table.where}: {feature.name} must hold numbers, not {quoted(column.levels[0])}."
            )
        columns.append(
            [_spelled_as_trained(c, feature) if isinstance(c, str) else c for c in column.cells()]
        )
    labels = [str(i + 1) for i in range(len(table.lines))]
    for index in Roles(table, {}, []).identifiers[:1]:
        cells = list(map(as_text, table.columns[index]))
        labels = cells if len(set(cells)) == len(cells) else labels
    names = [feature.name for feature in features]
    return {
        label: dict(zip(names, row, strict=True))
        for label, *row in zip(labels, *columns, strict=True)
    }
