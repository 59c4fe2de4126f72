"""Text -> rows: what separates the cells, and the cells themselves."""

import csv
import io
import re
from collections import Counter
from functools import reduce

import numpy as np

from gbexplain.problem import InputError, limits
from gbexplain.problem.dataset import Array
from gbexplain.readers.cells import is_missing, looks_numeric
from gbexplain.readers.find_table import SAMPLE
from gbexplain.readers.grid import Grid
from gbexplain.readers.text_cells import TextCells

SPACES = " "  # as a delimiter, any run of spaces and tabs

_DELIMITERS = "\t;|,"  # when two fit, the rarer in running text wins
_AT_ONCE = 250_000  # bytes, so that the work stays in the processor's cache
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def first_lines(text: str) -> list[str]:
    """Enough lines to judge by, without comments, and with each quoted cell as a bare quote."""
    *whole, last = text[:100_000].split("\n")
    lines = [*whole, last] if len(text) <= 100_000 or not whole else whole
    lines = [_QUOTED.sub('"', line) for line in lines[:SAMPLE] if line.strip()]
    return [line for line in lines if not line.startswith("#")] or lines


def find_delimiter(text: str, given: str | None, where: str) -> tuple[str, str]:
    """The text without any `sep=` line, and the mark that splits most lines alike."""
    if declared := re.match(r'"?sep=(.)"?[,;\t ]*(?=\n)', text, re.IGNORECASE):
        return text[declared.end() :], given or declared[1]
    lines = first_lines(text)

    def agreeing(mark: str) -> int:
        widths = Counter(line.count(mark) for line in lines)
        return max((count for width, count in widths.items() if width), default=0)

    best = max(_DELIMITERS, key=agreeing)
    if not given and best in ";|" and agreeing(best) == agreeing(","):
        best = _comma_or(best, [line for line in lines if best in line], where)
    if not agreeing(best):
        is_spaced = all(re.search(r"\S +\S", line) for line in lines) or _is_titled(lines)
    else:
        is_spaced = _line_up(lines) and _is_incidental(best, lines)
    return text, given or (SPACES if is_spaced else best)


def _comma_or(rival: str, lines: list[str], where: str) -> str:
    """Commas and a rival each split these lines alike. Which of them is only part of the cells?"""
    header, *rows = lines
    if not rows or all(looks_numeric(cell.strip()) for cell in header.split(rival) if "," in cell):
        return rival  # no name has a comma, so there is no sign of a header with commas
    comma_gives_numbers = _has_number_column(rows, ",")
    rival_gives_numbers = _has_number_column(rows, rival)
    is_prose = "," not in re.sub(r", |\(.*?\)|\[.*?\]", "", header)  # as in "Price, EUR"
    if comma_gives_numbers and not rival_gives_numbers and not is_prose:
        return ","
    are_decimal = rival_gives_numbers and not any(", " in row for row in rows)
    if is_prose and (are_decimal or not comma_gives_numbers):
        return rival
    raise InputError(
        f"{where}: its cells may be separated by ',' or by '{rival}', as every line has both. "
        f"Say which with --delimiter, or with a first line of sep=, or sep={rival}"
    )


def _has_number_column(rows: list[str], mark: str) -> bool:
    for column in zip(*(row.split(mark) for row in rows), strict=False):
        present = [cell for cell in map(str.strip, column) if not is_missing(cell)]
        if 2 * sum(map(looks_numeric, present)) > len(present):
            return True
    return False


def _line_up(lines: list[str]) -> bool:
    """Whether lines have as many words as each other. A header may be one short, as R's is."""
    counts = [len(re.findall(r"[^ \t]+", line)) for line in lines]
    return (
        len(counts) > 1
        and len(set(counts[1:])) == 1
        and counts[1] > 1
        and counts[1] - counts[0] in (0, 1)
    )


def _is_titled(lines: list[str]) -> bool:
    """Whether one word stands over a header and rows of numbers, and not over a column of text."""
    return (
        _line_up(lines[1:])
        and not any(map(looks_numeric, lines[1].split()))
        and all(_is_value(word) for line in lines[2:] for word in line.split())
    )


def _is_incidental(mark: str, lines: list[str]) -> bool:
    """Whether a mark is only padding, or part of a cell, in lines that spaces would split alike."""
    if mark != "\t":
        # A title over a table with no header lacks the mark too, but then the mark is everywhere.
        is_decimal = mark == "," and not any(re.search(r"\D,|,\D|,\d+,", line) for line in lines)
        is_rare = 2 * sum(mark in line for line in lines) < len(lines)
        return mark not in lines[0] and " " in lines[0].strip() and (is_decimal or is_rare)
    spaced = [c for line in lines[1:] for c in map(str.strip, line.split("\t")) if " " in c]
    if not spaced:
        return len({line.rstrip().count("\t") for line in lines if "\t" in line}) > 1 and any(
            "\t\t" in line.strip() for line in lines
        )
    return all(map(_is_several_values, spaced))


def _is_several_values(cell: str) -> bool:
    """
    >>> [_is_several_values(cell) for cell in ("12.5   4  ?", "1 200", "New York", "800 sqft")]
    [True, False, False, False]
    """
    return not looks_numeric(cell) and all(map(_is_value, cell.split()))


def _is_value(word: str) -> bool:
    return word == '"' or is_missing(word) or looks_numeric(word)


def split_rows(text: str, delimiter: str, where: str) -> Grid:
    """Cut the text at each delimiter and line end that is outside quotes."""
    data = _as_bytes(text)
    quotes = _positions(data, '"')
    if delimiter == SPACES or not delimiter.isascii() or not _is_standard(data, quotes, delimiter):
        data = _as_bytes(_made_standard(text, delimiter, where))
        quotes = _positions(data, '"')
        delimiter = ","
    characters = np.frombuffer(data, np.uint8)
    cuts = _positions(data, delimiter + "\n")
    ends_line = characters[cuts] == ord("\n")
    n_lines = int(np.count_nonzero(ends_line))
    if n_lines > limits.ROWS + SAMPLE:
        limits.check_count(n_lines - 1, limits.ROWS, "rows", where)
    last_lines = np.arange(1, n_lines + 1)  # of each row
    if len(quotes):
        is_outside = _outside_quotes(cuts, quotes)
        last_lines = last_lines[is_outside[ends_line]]
        cuts = cuts[is_outside]
        ends_line = ends_line[is_outside]
    starts = np.zeros(len(cuts) + 1, cuts.dtype)
    np.add(cuts, 1, out=starts[1:])
    ends = np.append(cuts, starts[-1:])
    lasts = np.flatnonzero(ends_line)
    firsts = np.r_[0, lasts[:-1] + 1]
    is_blank = starts[firsts] == ends[lasts]
    quoted = starts.searchsorted(quotes[::2], "right") - 1
    starts[quoted] += 1  # once, however many times a cell is listed
    ends[quoted] -= 1
    return Grid(
        cells=TextCells(data, starts, ends),
        firsts=firsts,
        widths=np.where(is_blank, 0, lasts + 1 - firsts),
        lines=np.r_[1, last_lines[:-1] + 1],
    )


def _as_bytes(text: str) -> bytes:
    return (text if text.endswith("\n") else text + "\n").encode(errors="surrogatepass")


def _positions(data: bytes, marks: str) -> Array:
    found = [np.empty(0, np.int32)]
    if any(ord(mark) in data for mark in marks):
        characters = np.frombuffer(data, np.uint8)
        for start in range(0, len(characters), _AT_ONCE):
            part = characters[start : start + _AT_ONCE]
            is_mark = reduce(np.logical_or, [part == ord(mark) for mark in marks])
            found.append(np.flatnonzero(is_mark).astype(np.int32) + np.int32(start))
    return np.concatenate(found)


def _outside_quotes(cuts: Array, quotes: Array) -> Array:
    """Which cuts have an even number of quotes before them."""
    run_lengths = np.diff(np.r_[0, cuts.searchsorted(quotes), len(cuts)])
    return np.repeat(np.arange(len(run_lengths)) % 2 == 0, run_lengths)


def _is_standard(data: bytes, quotes: Array, delimiter: str) -> bool:
    """Whether each quote opens a cell, closes it or is doubled inside it, as RFC 4180 has it."""
    if not len(quotes):
        return True
    opening = quotes[::2]
    beside = np.frombuffer(data, np.uint8)[np.r_[opening[opening > 0] - 1, quotes[1::2] + 1]]
    are_in_place = np.isin(beside, list(f'{delimiter}\n"'.encode())).all()
    has_comment = b"#" in data and re.search(rb'\n# .*"', b"\n" + data)
    return len(quotes) % 2 == 0 and bool(are_in_place) and not has_comment


def _made_standard(text: str, delimiter: str, where: str) -> str:
    """The same cells on the same lines, with commas between them and every quote in its place."""
    if '\\"' in text:  # R's write.table has a backslash before a quote inside a cell
        doubled = text.replace('\\"', '""')
        if _quotes_are_whole(doubled, delimiter) and not _quotes_are_whole(text, delimiter):
            text = doubled
    if delimiter == SPACES:
        text = re.sub(rf"((?<!\S){_QUOTED.pattern})|\t", lambda found: found[1] or " ", text)
        text = re.sub(r"(?m)(?<! ) +$", "", text)
    elif '" ' in text:  # spaces after a closing quote would be an error to the csv module
        text = re.sub(rf'(?<!")" +(?=[{re.escape(delimiter)}\n]|\Z)', '"', text)
    lines = (line.replace('"', "") if line.startswith("# ") else line for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    standard = io.StringIO()
    writer = csv.writer(standard, lineterminator="\n")
    line = 1
    try:
        for cells in reader:
            writer.writerow(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{where}, line {line}: a quote is not closed, or is out of place ({error})."
        ) from None
    return standard.getvalue()


def _quotes_are_whole(text: str, delimiter: str) -> bool:
    """Whether each quote opens a cell, closes it, or is doubled inside it."""
    inside = rf"[^\s{re.escape(delimiter)}]"
    return '"' not in re.sub(rf"(?<!{inside}){_QUOTED.pattern}(?!{inside})", "", text)
