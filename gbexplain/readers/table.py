"""What every reader returns: cells not yet interpreted, and whatever else the file said."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gbexplain.problem import InputError, Origin, limits
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.options import Options
from gbexplain.readers.text_cells import TextCells, tidy

Cell = str | float  # a float where the file itself says that it is a number
Row = tuple[int, list[Cell]]  # with its line number


class Tidied(str):
    """A spreadsheet's cell, which remembers how it was written."""

    untidied: str

    @staticmethod
    def of(text: str) -> str:
        if tidy(text) == text:
            return text
        cell = Tidied(tidy(text))
        cell.untidied = text
        return cell


@dataclass(eq=False)
class Coded(Sequence[Cell]):
    """A column that holds each different cell once, so that each is judged once."""

    distinct: list[Cell]  # in the order that they first come
    codes: Array  # (n_rows,) positions in `distinct`

    @staticmethod
    def of(cells: Sequence[Cell], then: Callable[[str], str] = tidy) -> "Coded":
        """`then` is for cells that are still a file's bytes."""
        if isinstance(cells, Coded):
            return cells
        if isinstance(cells, TextCells):
            distinct, codes = cells.coded(then)
            return Coded([*distinct], codes)
        known: dict[Cell, int] = {}
        codes = np.array([known.setdefault(cell, len(known)) for cell in cells], np.int32)
        return Coded(list(known), codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, slice):
            return [self.distinct[code] for code in self.codes[rows].tolist()]
        return self.distinct[self.codes[rows]]

    def __iter__(self) -> Iterator[Cell]:
        return map(self.distinct.__getitem__, self.codes)

    def each(self, function: Callable[[Cell], Any], dtype: type) -> Array:
        """The function's value for every row."""
        return np.array(list(map(function, self.distinct)), dtype)[self.codes]

    def counts(self) -> dict[Cell, int]:
        return dict(zip(self.distinct, np.bincount(self.codes).tolist(), strict=True))


@dataclass
class Table:
    where: str
    names: list[str]  # "" for a column with no name
    columns: list[Sequence[Cell] | Array]
    lines: Sequence[int] | Array
    unit: str = "line"
    point_is_usual: bool = True  # whether 1,200 is twelve hundred unless something says otherwise
    curated: bool = False  # written by this program: text is text, and every column is wanted
    notices: list[str] = field(default_factory=list)
    categories: dict[int, set[str]] = field(default_factory=dict)  # where the file declares them

    def __post_init__(self) -> None:
        limits.check_count(len(self.names), limits.MODEL_FEATURES, "columns", self.where)
        limits.check_count(len(self.lines), limits.ROWS, "rows", self.where)
        if not len(self.lines) or not self.names:
            raise InputError(f"{self.where} has no rows of data.")
        for name, count in Counter(self.names).items():
            if name and count > 1:
                raise InputError(
                    f"{self.where}: {count} columns are named {quoted(name)}. Rename one."
                )
        for name, column in zip(self.names, self.columns, strict=True):
            if len(column) != len(self.lines):
                raise InputError(
                    f"{self.where}: column {quoted(name)} has {len(column)} values, but "
                    f"{quoted(self.names[0])} has {len(self.lines)}."
                )

    def untidied(self, index: int) -> Coded:
        """A column's cells as the file has them, with the spaces around them."""
        cells = self.columns[index]
        if isinstance(cells, TextCells):
            return Coded.of(cells, then=str)
        return Coded.of([cell.untidied if isinstance(cell, Tidied) else cell for cell in cells])

    def place(self, row: int, column: int) -> str:
        line = getattr(self.columns[column][row], "line", None)  # a YAML cell knows its own
        at = f"line {line}" if line else f"{self.unit} {self.lines[row]}"
        return f"{self.where}, {at}, column {self.names[column] or column + 1}"

    def at(self, rows: Sequence[int] | Array) -> str:
        return lines_phrase(self.unit, [self.lines[row] for row in rows])


def lines_phrase(unit: str, numbers: Sequence[int]) -> str:
    return f"{unit}{'s' if len(numbers) > 1 else ''} {listing(numbers, most=5)}"


@dataclass(frozen=True)
class Wording:
    """What a teacher adds under `ask`. Keys are as they were typed."""

    texts: dict[str, str] = field(default_factory=dict)  # a question in the teacher's own words
    by_hand: dict[str, float] = field(default_factory=dict)  # points that a person gives


@dataclass
class Source:
    table: Table
    origin: Origin
    options: Options = field(default_factory=dict)  # the file's own settings
    ask: dict[str, float] | None = None
    new_rows: dict[str, dict[str, Cell]] = field(default_factory=dict)
    tolerance: dict[str, float] | None = None
    slip_cost: dict[str, float] | None = None
    model: Any = None  # a trace's copy of a saved model
    files: list[Path] = field(default_factory=list)  # all that were read
    wording: Wording = field(default_factory=Wording)
