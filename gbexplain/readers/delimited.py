"""CSV and its relatives, and the choice between those and a workbook."""

import csv
import io
import re
import warnings
from collections import Counter
from itertools import islice

import numpy as np

from gbexplain.problem import InputError, limits
from gbexplain.problem.options import Options
from gbexplain.readers import files
from gbexplain.readers.cells import tidy
from gbexplain.readers.find_table import SAMPLE, Layout
from gbexplain.readers.table import Row, Table

_DELIMITERS = "\t;|,"  # when two fit, the rarer in running text wins
_QUICK_FROM = 200_000  # characters
_DECIMAL_POINT = re.compile(r"\.(\d{1,2}|\d{4,})(?!\d)|(?<!\d)0\.")


def read_table(content: bytes, where: str, options: Options) -> Table:
    if files.is_workbook(content):
        from gbexplain.readers.workbook import read_workbook

        rows, notices = read_workbook(content, where, options.get("sheet"))
        table = Layout(rows, where, "row", options.get("header")).table()
        table.notices[:0] = notices
        return table
    return read_delimited(
        files.decode(content, where, options.get("encoding")), where, options, content
    )


def read_rows(content: bytes, where: str) -> list[Row]:
    """Every row that is not empty, with nothing decided about it."""
    if files.is_workbook(content):
        from gbexplain.readers.workbook import read_workbook

        rows = read_workbook(content, where, None)[0]
    else:
        text, delimiter = _delimiter(files.decode(content, where), None)
        rows = _split(text, delimiter, where)
    return [row for row in rows if any(cell != "" for cell in row[1])]


def read_delimited(text: str, where: str, options: Options, content: bytes = b"") -> Table:
    if (
        len(text) > limits.ROWS
        and (n_lines := _count_lines(content or text.encode())) > limits.ROWS + SAMPLE
    ):
        limits.check_count(n_lines - 1, limits.ROWS, "rows", where)
    text, delimiter = _delimiter(text, options.get("delimiter"))
    if len(text) > _QUICK_FROM and (
        table := _all_numbers(text, content, delimiter, where, options)
    ):
        return table
    rows = _split(text, delimiter, where)
    has_commas = delimiter != "," and any(
        "," in str(c) for _, cells in rows[1:SAMPLE] for c in cells
    )
    return Layout(rows, where, "line", options.get("header")).table(
        delimiter != ";" and not has_commas
    )


def _count_lines(content: bytes) -> int:
    """Without the empty ones at the end."""
    characters, tail = np.frombuffer(content, np.uint8), content[-1000:]
    blocks = np.array_split(characters, len(content) // 2**18 + 1)
    ends = sum(np.count_nonzero(block == ord("\n")) for block in blocks)
    return int(ends + 1 - tail[len(tail.rstrip()) :].count(b"\n"))


def _delimiter(text: str, given: str | None) -> tuple[str, str]:
    """The text without any `sep=` line, and the mark that splits most lines alike."""
    if declared := re.match(r'"?sep=(.)"?[,;\t ]*(?=\n)', text, re.IGNORECASE):
        return text[declared.end() :], given or declared[1]
    lines = [line for line in text[:100_000].split("\n")[:SAMPLE] if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines

    def agreeing(mark: str) -> int:
        widths = Counter(re.sub(r'"[^"]*"', "", line).count(mark) for line in lines)
        return max((count for width, count in widths.items() if width), default=0)

    best = max(_DELIMITERS, key=agreeing)
    spaced = not agreeing(best) and all(re.search(r"\S +\S", line) for line in lines)
    return text, given or (" " if spaced else best)


def _split(text: str, delimiter: str, where: str, most: int | None = None) -> list[Row]:
    # Spaces after a closing quote would be an error to the csv module.
    if '" ' in text and delimiter != " ":
        text = re.sub(rf'(?<!")" +(?=[{re.escape(delimiter)}\n]|\Z)', '"', text)
    lines = (line.replace('"', "") if line.startswith("# ") else line for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in islice(reader, most):
            rows.append((line, [*map(tidy, cells)]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{where}, line {line}: a quote is not closed, or is out of place ({error})."
        ) from None
    return rows


def _all_numbers(
    text: str, content: bytes, delimiter: str, where: str, options: Options
) -> Table | None:
    """A long file with plain numbers in every cell, read by NumPy. None if it is anything else."""
    if {"categorical", "decimal"} & options.keys() or delimiter == " ":
        return None
    head = text[: text.rfind("\n", 0, _QUICK_FROM // 2) + 1]
    try:
        layout = Layout(
            _split(head, delimiter, where, SAMPLE), where, "line", options.get("header")
        )
        sample = layout.table()
    except InputError:
        return None
    cells = [str(cell) for column in sample.columns for cell in column]
    clear_point = (
        any(map(_DECIMAL_POINT.search, cells)) or text.find(".", len(head.partition("\n")[0])) < 0
    )
    if not clear_point or any(re.match(r"0\d", cell) for cell in cells):
        return None
    first = sample.lines[0]
    plain_bytes = content if len(content) == len(text) else text.encode()
    try:
        with warnings.catch_warnings(action="ignore"):
            values = np.loadtxt(
                io.BytesIO(plain_bytes),
                delimiter=delimiter,
                skiprows=first - 1,
                comments=None,
                ndmin=2,
            )
    except ValueError:
        return None
    lines = range(first, _count_lines(plain_bytes) + 1)
    if values.shape != (len(lines), len(sample.names)):
        return None
    return Table(where, sample.names, list(values.T.copy()), lines, notices=sample.notices)
