"""A long CSV file, read by pyarrow. It gives what the careful reader would, or leaves it to that.

The careful reader takes the first rows, and so finds the header and what each column holds. A
column of many different numbers becomes an array. Any other keeps its text, for `cells.py` to read.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.numbers import typed_number
from gbexplain.problem.options import Options
from gbexplain.readers.cells import EXACT_BELOW, MISSING, WITNESSES, ColumnReader, tidy
from gbexplain.readers.column_roles import Roles
from gbexplain.readers.find_table import SAMPLE, Layout, may_be_no_data
from gbexplain.readers.separators import SPACES, split_rows
from gbexplain.readers.table import Cell, Coded, Table

BLOCK = 1_000_000  # characters read at a time, so that the table is never held twice

_DECIMALS, _WHOLE, _TEXT = pa.float64(), pa.string(), pa.dictionary(pa.int32(), pa.string())
_GAPS = sorted({"NaN", *MISSING, *map(str.upper, MISSING)})
_DIGITS = re.compile(r"0|-?[1-9][0-9]*|")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


class _NotPlain(Exception):
    """The file has something that only the careful reader understands."""


def end_of(text: str) -> int:
    """Where the text would end without its last empty lines."""
    tail = text[-1000:]
    return len(text) - len(tail) + len(tail.rstrip("\n"))


def read_plain(
    text: str, n_lines: int, delimiter: str, where: str, options: Options
) -> Table | None:
    """The table, if each line after the header is a row of data."""
    if delimiter == SPACES or not delimiter.isascii():
        return None
    try:
        top, header = _top(text, delimiter, where, options)
        lines = range(top.lines[0], n_lines + 1)
        start = 0
        for _ in range(lines[0] - 1):
            start = text.index("\n", start) + 1
        kinds = _kinds(top, options)
        columns = None
        while columns is None:
            columns = _columns(_blocks(text, start, delimiter), delimiter, kinds, len(lines))
        _check_rows(columns, header)
    except (_NotPlain, pa.ArrowInvalid, UnicodeError):
        return None
    return replace(top, columns=[*columns], lines=lines, as_written=top.columns)


def _top(text: str, delimiter: str, where: str, options: Options) -> tuple[Table, list[Cell]]:
    """The first rows as a table, and the cells of its header if it has one."""
    end = 0
    for _ in range(WITNESSES + SAMPLE):
        end = text.find("\n", end) + 1 or len(text)
    try:
        rows = split_rows(text[:end], delimiter, where)
        layout = Layout(rows, where, "line", options.get("header"), delimiter)
        top = layout.table()
    except InputError:
        raise _NotPlain from None
    none_left_out = list(top.lines) == list(range(top.lines[0], rows[-1][0] + 1))
    same_columns = top.names == layout.names and len(top.names) == len(layout.first)
    if not (none_left_out and same_columns):
        raise _NotPlain
    return top, layout.first if layout.has_header else []


def _kinds(top: Table, options: Options) -> list[Any]:
    """How to read each column. The spelling of a label or a category matters, as in 007."""
    roles = Roles(top, {"categorical": options.get("categorical", ())}, [])
    reader, kinds = ColumnReader(top, options), []
    for index, column in enumerate(top.columns):
        cells = {str(cell) for cell in column}
        if index in roles.as_text or 10 * len(cells) < len(column):
            kinds.append(_TEXT)
        elif all(map(_DIGITS.fullmatch, cells)):
            kinds.append(_WHOLE)
        elif (
            index not in roles.identifiers
            and all(map(_NUMBER.fullmatch, cells.difference(_GAPS)))
            and reader.has_decimal_points(index)
        ):
            kinds.append(_DECIMALS)
        else:
            kinds.append(_TEXT)
    return kinds


def _blocks(text: str, start: int, delimiter: str) -> Iterator[bytes]:
    """Whole lines."""
    end = end_of(text)
    while start < end:
        stop = min(text.find("\n", start + BLOCK) + 1 or end, end)
        block = text[start:stop].encode()
        if b'"' in block:
            _check_quotes(block, delimiter)
        yield block
        start = stop


def _check_quotes(block: bytes, delimiter: str) -> None:
    """pyarrow makes the best of a misplaced quote, where the careful reader mends or refuses it."""
    characters = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    outside = characters[np.r_[quotes[::2] - 1, quotes[1::2] + 1]]
    if len(quotes) % 2 or not np.isin(outside, list(f'{delimiter}\n"'.encode())).all():
        raise _NotPlain
    if b'" ' in block and re.search(f'" +[{re.escape(delimiter)}\n]'.encode(), block):
        raise _NotPlain


def _columns(
    blocks: Iterator[bytes], delimiter: str, kinds: list[Any], n_rows: int
) -> list[Array | Coded] | None:
    """None if a column turns out to need its text, which `kinds` then says for another try."""
    names = [str(i) for i in range(len(kinds))]
    settings = (
        csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * BLOCK),
        csv.ParseOptions(delimiter=delimiter),
        csv.ConvertOptions(column_types=dict(zip(names, kinds, strict=True)), null_values=_GAPS),
    )
    pool = pa.system_memory_pool()  # pyarrow's own would keep what it has used
    arrays = [np.empty(n_rows, np.int32 if kind is _TEXT else float) for kind in kinds]
    codes: list[dict[Cell, int]] = [{} for _ in kinds]
    row = 0
    for block in blocks:
        for batch in csv.read_csv(pa.py_buffer(block), *settings, pool).to_batches():
            for i, cells in enumerate(batch.columns):
                values = _encoded(cells, codes[i]) if kinds[i] is _TEXT else _numbers(cells)
                if values is None:
                    kinds[i] = _TEXT
                    return None
                arrays[i][row : row + len(batch)] = values
            row += len(batch)
    if row != n_rows:  # an empty line, or a cell of several lines
        raise _NotPlain
    return [
        Coded(list(known), array) if kind is _TEXT else array
        for array, known, kind in zip(arrays, codes, kinds, strict=True)
    ]


def _encoded(cells: Any, known: dict[Cell, int]) -> Array:
    codes = [known.setdefault(tidy(cell), len(known)) for cell in cells.dictionary.to_pylist()]
    return np.take(codes, np.from_dlpack(cells.indices).astype(int))


def _numbers(cells: Any) -> Array | None:
    """None if a number would lose something of its text."""
    # pyarrow's own to_numpy would load pandas, which takes as long as reading a million rows.
    if cells.type == _WHOLE:
        from pyarrow import compute

        present = np.from_dlpack(compute.binary_length(cells))
        digits = cells if present.all() else compute.ascii_lpad(cells, width=1, padding="0")
        try:
            whole = digits.cast(pa.int64())
        except pa.ArrowInvalid:
            return None
        if not whole.cast(pa.string()).equals(digits):
            return None
        values = np.from_dlpack(whole)
    else:
        bits, numbers = cells.buffers()
        values, present = np.frombuffer(numbers, float, len(cells)), np.ones(1)
        if cells.null_count:
            present = np.unpackbits(np.frombuffer(bits, "u1"), count=len(cells), bitorder="little")
    is_exact = (values > -EXACT_BELOW) & (values < EXACT_BELOW)
    return np.where(present, values, np.nan) if (is_exact | (present == 0)).all() else None


def _check_rows(columns: list[Array | Coded], header: list[Cell]) -> None:
    """Look for what `Layout` might leave out: an empty row, a comment, a total, a note."""
    empty_so_far = np.ones(len(columns[0]), bool)
    filled_in_last_row = 0
    for column in columns:
        if isinstance(column, Coded) and any(
            may_be_no_data(column.distinct[code]) for code in np.unique(column.codes[empty_so_far])
        ):
            raise _NotPlain
        is_empty = _may_hold(column, "")
        empty_so_far &= is_empty
        filled_in_last_row += not is_empty[-1]
    if empty_so_far.any() or filled_in_last_row < 2:
        raise _NotPlain
    if header and np.logical_and.reduce(list(map(_may_hold, columns, header))).any():
        raise _NotPlain


def _may_hold(column: Array | Coded, cell: Cell) -> Array:
    if isinstance(column, Coded):
        return column.each(lambda own: own == cell, bool)
    number = typed_number(str(cell))
    return np.isnan(column) if number is None else column == number
