"""A file's rows before its table is found, so that they may differ in length.

Rules that look at every row ask about a whole column at once, which keeps a long file quick.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_letters, digits
from typing import Any
from unicodedata import normalize

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.problem.numbers import typed_number
from gbexplain.readers.cells import amount, as_text
from gbexplain.readers.table import Cell, Coded, Row
from gbexplain.readers.text_cells import TextCells


@dataclass(eq=False)
class Grid(Sequence[Row]):
    cells: TextCells | list[Cell]  # row after row, and then one that is empty
    firsts: Array  # where each row starts in `cells`
    widths: Array
    lines: Array
    least_width: int = 0  # a shorter row is filled up with empty cells

    @staticmethod
    def of(rows: Sequence[Row]) -> "Grid":
        if isinstance(rows, Grid):
            return rows
        widths = np.array([len(cells) for _, cells in rows], int)
        return Grid(
            cells=[*(cell for _, cells in rows for cell in cells), ""],
            firsts=np.cumsum(widths) - widths,
            widths=widths,
            lines=np.array([line for line, _ in rows], int),
        )

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Any) -> Any:
        """One row, or a grid of those that a slice or an array picks."""
        if isinstance(rows, slice | np.ndarray):
            return replace(
                self, firsts=self.firsts[rows], widths=self.widths[rows], lines=self.lines[rows]
            )
        first = self.firsts[rows]
        cells = self.cells[first : first + self.widths[rows]]
        return int(self.lines[rows]), [*cells, *[""] * (self.least_width - len(cells))]

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def on(self, lines: list[int]) -> "Grid":
        return self[np.isin(self.lines, lines)]

    def with_width(self, width: int) -> "Grid":
        return replace(self, widths=np.minimum(self.widths, width), least_width=width)

    def column(self, index: int | Array, rows: Array | slice = slice(None)) -> Sequence[Cell]:
        """With an array, one cell of each row. A row that is too short gives an empty one."""
        places = self.firsts[rows] + index
        places[self.widths[rows] <= index] = -1
        if isinstance(self.cells, TextCells):
            return self.cells.take(places)
        return [self.cells[place] for place in places.tolist()]

    def first_filled(self, start: int = 0) -> Array:
        """Each row's first column from `start` on whose cell is not empty, or else −1."""
        found = np.full(len(self), -1)
        waiting = np.flatnonzero(self.widths > start)
        for index in range(start, self.widths.max(initial=0)):
            if not len(waiting):
                break
            is_empty = _are_empty(self.column(index, waiting))
            found[waiting[~is_empty]] = index
            waiting = waiting[is_empty]
        return found


def _are_empty(cells: Sequence[Cell]) -> Array:
    if not isinstance(cells, TextCells):
        return np.array([cell == "" for cell in cells], bool)
    first_bytes = cells.first_bytes()
    is_empty = (cells.starts == cells.ends) | (first_bytes <= ord(" ")) | (first_bytes > 127)
    is_empty[is_empty] = Coded.of(cells.take(is_empty)).each(lambda cell: cell == "", bool)
    return is_empty


def _plain_numbers(cells: Sequence[Cell]) -> tuple[Array, Coded]:
    """The cells that are quick to read as numbers, with NaN for the others; and those others."""
    if not isinstance(cells, TextCells):
        return np.full(len(cells), np.nan), Coded.of(cells)
    return cells.numbers.values, Coded.of(cells.take(np.isnan(cells.numbers.values)))


def texts_that(test: Callable[[Cell], bool], cells: Sequence[Cell]) -> Array:
    """Which cells pass a test that no plain number could pass."""
    numbers, others = _plain_numbers(cells)
    passes = np.zeros(len(cells), bool)
    passes[np.isnan(numbers)] = others.each(test, bool)
    return passes


def are_among(cells: Sequence[Cell], wanted: set[Cell]) -> Array:
    is_possible = np.ones(len(cells), bool)
    if isinstance(cells, TextCells):
        # Most cells are ruled out by their first character. An accent may come after its letter.
        openings = {normalize("NFD", as_text(cell))[:1] for cell in wanted}
        is_ruled_out = np.zeros(256, bool)
        is_ruled_out[[ord(x) for x in "-" + digits + ascii_letters if x not in openings]] = True
        is_possible = ~is_ruled_out.take(cells.first_bytes())
        cells = cells.take(is_possible)
    is_possible[is_possible] = Coded.of(cells).each(wanted.__contains__, bool)
    return is_possible


def amounts(cells: Sequence[Cell]) -> Array:
    """Each cell's number without its unit, or 0 if it has none."""
    numbers, others = _plain_numbers(cells)
    found = numbers.copy()
    found[np.isnan(numbers)] = others.each(
        lambda x: typed_number(amount(as_text(x))[0]) or 0, float
    )
    return found
