"""The table as cells to edit. Once one is edited, the cells are a CSV file like any other."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from gbexplain.commands.posing import still_fitting
from gbexplain.playground.state import TEXT, Fields, State, as_fields
from gbexplain.problem import InputError, limits
from gbexplain.problem.numbers import written
from gbexplain.problem.options import READING
from gbexplain.readers import files
from gbexplain.readers.separators import find_delimiter, split_rows
from gbexplain.readers.table import Cell, Source, Table

# Not an example's name, or the command for it would run on the example.
EDITED = "my-table.csv"


@dataclass
class Sheet:
    rows: list[list[str]]  # the header first
    lines: list[int]  # where each row stands in its file
    delimiter: str
    keeps: Fields  # what the file said beside its cells, which an edit turns into options


def sheet_of(state: State, source: Source | None) -> Sheet | None:
    """`source` is None where the file holds no table that can be read."""
    name = state.get("data") or ""
    if source is None or name == EDITED:
        return _as_typed(state.files().get(name), name)
    if source.model is not None:  # a trace of a saved model, which a CSV file could not hold
        return None
    table = source.table
    columns = [list(map(_text, column)) for column in table.columns]
    dropped = (*READING, "force") if state.get("no_force") == "true" else READING
    fitting = still_fitting(source, {"target": state.get("target")})
    options = {x: value for x, value in fitting.items() if x not in dropped}
    if texts := _declared_text(table):
        options["categorical"] = texts
    return Sheet(
        rows=[list(table.names), *map(list, zip(*columns, strict=True))],
        lines=[0, *map(int, table.lines)],
        delimiter="," if table.point_is_usual else ";",  # which keeps 1,200 the number that it was
        keeps=as_fields(options),
    )


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return str(cell)
    return "" if np.isnan(cell) else written(float(cell))


def _declared_text(table: Table) -> tuple[str, ...]:
    """The columns that the file says are text, whatever their cells look like."""
    return tuple(
        name
        for i, (name, cells) in enumerate(zip(table.names, table.columns, strict=True))
        if name
        and (
            i in table.categories
            or (table.curated and any(x and isinstance(x, str) for x in cells))
        )
    )


def _as_typed(content: bytes | None, name: str) -> Sheet | None:
    """Every line as it stands, so that none is lost and a fault can be mended."""
    if content is None or not name.lower().endswith((".csv", ".tsv", ".txt")):
        return None
    try:
        text, delimiter = find_delimiter(files.decode(content, name), None, name)
        grid = split_rows(text, delimiter, name)
    except InputError:
        return None
    width = int(grid.widths.max(initial=0))
    if len(grid) > limits.PLAYGROUND_ROWS + 1 or len(grid) * width > 2 * limits.PLAYGROUND_CELLS:
        return None
    rows = list(grid.with_width(width))
    while rows and rows[-1][0] > text.count("\n") and not any(rows[-1][1]):  # after the last line
        rows.pop()
    cells = [list(map(_text, row)) for _, row in rows]
    has_commas = any("," in cell for row in cells for cell in row)
    mark = ";" if delimiter == ";" or (delimiter != "," and has_commas) else ","
    return Sheet(cells, [line for line, _ in rows], mark, keeps=()) if cells else None


def as_edited(state: State, sheet: Sheet) -> State:
    """The same problem, with the sheet's cells in place of its file."""
    text = io.StringIO()
    csv.writer(text, delimiter=sheet.delimiter, lineterminator="\n").writerows(sheet.rows)
    unset = tuple(field for field in sheet.keeps if state.get(field[0]) is None)
    table = ("data", EDITED), (TEXT + EDITED, text.getvalue()), ("header", "true")
    return state.without_file(state.get("data") or "").without(READING).with_fields(unset + table)


def cell_named(message: str, table: Table, sheet: Sheet) -> tuple[int, int] | None:
    """The row and the column of the sheet that a message is about, if it names just one cell."""
    named = [
        (row, column)
        for column, name in enumerate(table.names)
        if f"column {name or column + 1}:" in message
        for row in range(len(table.lines))
        if f"{table.place(row, column)}:" in message
    ]
    if len(named) != 1:
        return None
    row, column = named[0]
    if table.names[column] not in sheet.rows[0]:
        return None
    return sheet.lines.index(int(table.lines[row]), 1), sheet.rows[0].index(table.names[column])
