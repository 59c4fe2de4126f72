"""Finding the table among a file's rows: its header, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from gbexplain.problem import InputError, limits
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted, quoted
from gbexplain.readers.cells import as_text, is_missing, looks_numeric
from gbexplain.readers.grid import Grid, amounts, are_among, texts_that
from gbexplain.readers.row_names import counts_from_one, row_names
from gbexplain.readers.table import Cell, Row, Table, lines_phrase

SAMPLE = 200  # rows enough to tell what a column holds

IsData = Callable[[list[str], list[Cell]], bool]  # given the header's names, and a row

_TOTAL = r"(grand |sub-?)?totals?|sums?|summe|gesamt|totale|totaal|total général"
_SUMMARY = re.compile(rf"(.+ total|{_TOTAL}|averages?|avg|mean|median|min|max|count)( .*)?:?", re.I)
_YEAR = re.compile(r"(19|20)\d\d")


def _filled(cells: list[Cell]) -> int:
    return len(cells) - cells.count("")


def _is_comment(cells: list[Cell]) -> bool:
    return isinstance(cells[0], str) and cells[0].startswith(("#", "//"))


def _names_summary(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) <= 40 and bool(_SUMMARY.fullmatch(cell))


def _has_numbers(cells: list[Cell]) -> bool:
    return any(map(looks_numeric, cells))


class Layout:
    """`rows` have had their cells tidied. Short of an error, all that is skipped gets a notice."""

    def __init__(
        self,
        rows: Sequence[Row],
        where: str,
        unit: str,
        header: bool | None,
        delimiter: str = ",",
        starts_quoted: bool = False,
        is_data: IsData | None = None,
    ):
        self.where = where
        self.unit = unit
        self.delimiter = delimiter
        self.starts_quoted = starts_quoted
        self.is_data = is_data
        self.names: list[str] = []
        has_commas = any("," in str(cell) for _, cells in rows[1:SAMPLE] for cell in cells)
        self.point_is_usual = delimiter == "," or not (delimiter == ";" or has_commas)
        self.notices: list[str] = []
        every_row = Grid.of(rows)
        is_filled = every_row.first_filled() >= 0
        self.rows: Grid = every_row[is_filled]
        if not self.rows:
            raise InputError(f"{where} is empty.")
        limits.check_count(len(self.rows[0][1]), limits.MODEL_FEATURES, "columns", where)
        self._skip_preamble()
        self.has_header = self._first_row_is_header() if header is None else header
        first_line, self.first = self.rows[0]
        if self.has_header:
            self.names = [" ".join(as_text(cell).split()) for cell in self.first]
            self.names[0] = self.names[0].removeprefix("# ")
        else:
            self.names = [f"x{i + 1}" for i in range(len(self.first))]
            if header is not False:
                self.notices.append(
                    f"{where} seems to have no header, so its columns are x1, x2 and so on. "
                    "--header takes the first row as their names."
                )
        is_below = (
            every_row.lines > first_line if self.has_header else every_row.lines >= first_line
        )
        for position in np.flatnonzero(is_below & ~is_filled) if is_data else ():
            is_filled[position] = self._is_kept(every_row[position][1])
        self.rows = every_row[is_below & is_filled]

    def _is_kept(self, cells: list[Cell]) -> bool:
        """Whether the caller knows it for data, whatever it looks like."""
        is_whole = len(cells) == len(self.names)
        return is_whole and self.is_data is not None and self.is_data(self.names, cells)

    def _skip(self, lines: list[int], what: str) -> None:
        if not lines:
            return
        lines = [line for line, cells in self.rows.on(lines) if not self._is_kept(cells)]
        if lines:
            self.notices.append(
                f"{self.where}: left out {lines_phrase(self.unit, lines)} ({what})."
            )
            self.rows = self.rows[~np.isin(self.rows.lines, lines)]

    def _skip_preamble(self) -> None:
        """Titles and comments: rows at the top that fill too little of the table's width."""
        sample = [cells for _, cells in self.rows[:SAMPLE]]
        plain = [cells for cells in sample if not _is_comment(cells)] or sample
        widths = Counter(len(cells) for cells in plain if _filled(cells) > 1) or Counter([1])
        width = max(widths, key=lambda n: (widths[n], n))
        used = len(
            {i for cells in plain if len(cells) == width for i, c in enumerate(cells) if c != ""}
        )

        def is_full(cells: list[Cell]) -> bool:
            return 2 * _filled(cells) > used

        def is_header(cells: list[Cell]) -> bool:
            return _filled(cells) >= max(used - 1, 2) and not _has_numbers(cells)

        start = 0
        for start, cells in enumerate(sample[:-1]):
            below = sample[start + 1]
            if _is_comment(cells):
                heads = len(cells) == width and is_header(cells) and not _is_comment(below)
                skip = (
                    len(cells) != width
                    or (not heads and not _has_numbers(cells))
                    or is_header(below)
                )
            elif is_full(cells):
                skip = is_header(below) and _filled(cells) < _filled(below) and cells[0] != ""
                skip = skip and len(sample) > start + 2 and _has_numbers(sample[start + 2])
            else:
                indexed = used == 2 and cells[0] == "" and len(cells) == 2  # pandas' ",y"
                titled = next((is_header(c) for c in sample[start:] if is_full(c)), False)
                skip = titled or not (indexed or _has_numbers(cells))
            if not skip:
                break
        self.titles = [cells for _, cells in self.rows[:start]]
        self._skip([line for line, _ in self.rows[:start]], "above the table")

    def _first_row_is_header(self) -> bool:
        (line, first), body = self.rows[0], [cells for _, cells in self.rows[1:SAMPLE]]
        below = [[cells[i] for cells in body if i < len(cells)] for i in range(len(first))]
        numbers = [as_text(cell) for cell in first if looks_numeric(cell)]
        if not numbers:
            # With no numbers to go by, a first row is data if each of its cells comes again.
            repeats = all(cell in cells for cell, cells in zip(first, below, strict=True))
            return not repeats or any(map(_has_numbers, body))
        named = [
            cell
            for cell, cells in zip(first, below, strict=True)
            if not looks_numeric(cell)
            and not is_missing(cell)
            and 2 * sum(map(looks_numeric, cells)) > len(cells)
        ]
        from_0, from_1 = (numbers == [str(n + i) for i in range(len(numbers))] for n in (0, 1))
        are_years = all(map(_YEAR.fullmatch, numbers))
        if named and (len(named) > len(numbers) or (from_0 and len(numbers) > 1) or are_years):
            return True
        years_below = any(_YEAR.fullmatch(as_text(cell)) for cells in body for cell in cells)
        counts_up = (from_0 or from_1) and len(numbers) > 2
        if named or counts_up or (are_years and body and not years_below):
            raise InputError(
                f"{self.where}, {self.unit} {line}: this may be the header or a row of data. "
                "Say which with --header or --no-header."
            )
        return False

    def table(self) -> Table:
        if self.has_header:
            self._join_parts()
        self._skip_notes()
        self._take_row_names()
        self._even_out()
        sample = [self.rows[:SAMPLE].column(i)[:] for i in range(len(self.names))]
        self.is_number = [
            2 * sum(map(looks_numeric, cells)) >= sum(not is_missing(cell) for cell in cells) > 0
            for cells in sample
        ]
        self._skip_units()
        self._skip_summaries()
        columns = [self.rows.column(i) for i in range(len(self.names))]
        kept = [
            i
            for i, cells in enumerate(columns)
            if (self.has_header and self.names[i]) or any(cell != "" for cell in cells)
        ]
        names = [self.names[i] if self.has_header else f"x{n + 1}" for n, i in enumerate(kept)]
        return Table(
            where=self.where,
            names=names,
            columns=[columns[i] for i in kept],
            lines=self.rows.lines,
            unit=self.unit,
            point_is_usual=self.point_is_usual,
            notices=self.notices,
        )

    def _join_parts(self) -> None:
        """A table may come in parts, each with the header again, and a title above that."""
        headers: list[int] = []
        titles: list[int] = []
        names = set(self.first)
        for position in self._like_the_header():
            line, cells = self.rows[position]
            if cells == self.first:
                headers.append(line)
                for line, cells in self.rows[:position][::-1]:
                    if not self._is_title(cells):
                        break
                    titles.append(line)
            elif len(names) > 2 and set(cells) == names and not self._is_kept(cells):
                raise InputError(
                    f"{self.where}, {self.unit} {line}: the header comes again in another order. "
                    "Give every part of the table the same columns."
                )
        self._skip(titles, "a title")
        self._skip(headers, "the header again")

    def _like_the_header(self) -> Array:
        """The rows whose first cells are all among the header's."""
        positions = np.arange(len(self.rows))
        # Ten columns rule out nearly every row. The first is left to last: it may be all names.
        for index in reversed(range(min(len(self.first), 10))):
            cells = self.rows.column(index, positions)
            positions = positions[are_among(cells, {"", *self.first})]
        return positions

    def _is_title(self, cells: list[Cell]) -> bool:
        """One cell of text, or numbers and text in the same cells as in a title at the top."""

        def pattern(row: list[Cell]) -> list[tuple[int, bool]]:
            return [(i, looks_numeric(cell)) for i, cell in enumerate(row) if cell != ""]

        is_one_text = _filled(cells) == 1 and not _has_numbers(cells)
        is_like_the_first = pattern(cells) in map(pattern, self.titles)
        return _filled(cells) < _filled(self.first) and (is_one_text or is_like_the_first)

    def _skip_notes(self) -> None:
        """Comments among the rows, and a line of text below them."""
        if _filled(self.first) < 2:
            return
        sparse = self.rows[(self.rows.widths != len(self.names)) | (self.rows.first_filled(1) < 0)]
        comments = [
            line
            for line, cells in sparse[texts_that(lambda x: _is_comment([x]), sparse.column(0))]
            if not _has_numbers(cells[1:])
        ]
        self._skip(comments, "a comment")
        notes = []
        for line, cells in self.rows[:0:-1]:
            if _filled(cells) > 1 or _has_numbers(cells):
                break
            notes.append(line)
        self._skip(notes, "a note below the table")

    def _take_row_names(self) -> None:
        width = len(self.names)
        if not self.has_header or (self.rows.widths <= width).any():
            return
        rows = [cells for _, cells in self.rows]
        names = row_names(self.names, rows, self.delimiter, self.starts_quoted)
        if names is None:
            return
        if (self.rows.widths > width + 1).any():  # a name of several words
            named = zip(self.rows.lines.tolist(), names, rows, strict=True)
            self.rows = Grid.of([(line, [name, *cells[-width:]]) for line, name, cells in named])
        self.names.insert(0, "")
        if not counts_from_one(names):
            self.notices.append(
                f"{self.where}: the header is shorter than the rows, so each is taken to start "
                f"with its name, such as {quoted(names[0])}. If not, complete the header."
            )

    def _even_out(self) -> None:
        """Give every row the header's length, where that only adds or drops empty cells."""
        width = len(self.names)
        named = max((i + 1 for i, name in enumerate(self.names) if name), default=width)
        is_uneven = (self.rows.widths < named) | (self.rows.first_filled(named) >= 0)
        if not is_uneven.any():
            self.rows = self.rows.with_width(width)
            return
        line, cells = self.rows[int(is_uneven.argmax())]
        if len(cells) >= named and not _filled(cells[width:]):
            raise InputError(
                f"{self.where}, {self.unit} {line}: "
                f"{quoted(next(c for c in cells[named:] if c != ''))} is in a column that has "
                "no name. Name the column, or remove the value."
            )
        hint = " A value that holds the separator needs quotes." if len(cells) > width else ""
        if (self.rows.widths == width + 1).all():
            hint += " If each row starts with its name, add a name for that to the header."
        raise InputError(
            f"{self.where}, {self.unit} {line}: {counted(len(cells), 'cell')}, but the "
            f"{'header' if self.has_header else 'first row'} has {named}.{hint}"
        )

    def _skip_units(self) -> None:
        if len(self.rows) < 2 or not self.has_header:
            return
        line, cells = self.rows[0]
        under = [as_text(c) for c, number in zip(cells, self.is_number, strict=True) if number]
        units = [cell for cell in under if not is_missing(cell)]
        data_like = any(
            cell != "" and not number and cell in self.rows[1:SAMPLE].column(i)
            for i, (cell, number) in enumerate(zip(cells, self.is_number, strict=True))
        )
        mangled = any(
            looks_numeric(cell) or re.match(r"[-+]?\d+(?![\d /]|s\b|'s)|#\w", cell)
            for cell in units
        )
        if units and not mangled and not data_like:
            self._skip([line], "units, or a second header")

    def _skip_summaries(self) -> None:
        """Totals and averages: named in a number column, or named elsewhere and adding up."""
        found: list[int] = []
        columns = self.rows.first_filled().clip(0)
        labels = self.rows.column(columns)
        for position in np.flatnonzero(texts_that(_names_summary, labels)).tolist():
            column = columns[position]
            label = str(labels[position])
            is_last = position >= len(self.rows) - 4
            is_last = is_last and label not in self.rows[:position][-SAMPLE:].column(column)
            is_total = re.fullmatch(rf"({_TOTAL}):?", label, re.IGNORECASE)
            subtotal = "total" in label.lower() and len(self.rows) <= 100 * SAMPLE
            if (
                self.is_number[column]
                or (is_last and is_total)
                or ((is_last or subtotal) and self._adds_up(position, found))
            ):
                found.append(int(self.rows.lines[position]))
        self._skip(found, "a total or summary")

    def _adds_up(self, position: int, summaries: list[int]) -> bool:
        """Whether each number of a row is the sum or mean of a run of rows just above it."""
        above = self.rows[:position][::-1]
        above = above[~np.isin(above.lines, summaries)]

        def fits(column: int, cell: Cell) -> bool:
            own = amounts([cell])[0]
            with np.errstate(all="ignore"):
                sums = np.cumsum(amounts(above.column(column)))
                wanted = np.r_[sums[1:], sums[-1] / len(sums)]
                is_close = abs(wanted - own) <= 1e-3 * np.maximum(abs(wanted), abs(own))
            return bool((is_close & np.isfinite(wanted)).any())

        numbers = [
            (i, cell) for i, cell in enumerate(self.rows[position][1]) if looks_numeric(cell)
        ]
        return bool(above and numbers) and all(fits(column, cell) for column, cell in numbers)
