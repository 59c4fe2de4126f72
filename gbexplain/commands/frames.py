"""A result's numbers as a table: a pandas DataFrame, or the same as CSV, which needs no pandas."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbexplain.commands.report import Report
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.numbers import typed_number, written

_BATCH = 2_000  # lines that are turned into text at once


@dataclass(frozen=True)
class Frame:
    columns: Mapping[str, Sequence[Any] | Array]  # None or NaN is an empty cell
    index: Any = None  # a name for each line: the user's own index, if the rows had one
    index_name: str | None = None  # unless the index has its own

    @classmethod
    def of_rows(cls, rows: Any, columns: Mapping[str, Sequence[Any] | Array]) -> "Frame":
        """With a line for each of some `Rows`."""
        return cls(columns, rows.names, "row") if rows.index is None else cls(columns, rows.index)

    def to_pandas(self) -> Any:
        try:
            import pandas
        except ImportError:
            raise InputError("A DataFrame needs pandas: pip install pandas") from None
        frame = pandas.DataFrame(self.columns, index=self.index, copy=False)
        return frame.rename_axis(self.index_name) if self.index_name else frame

    def to_csv(self) -> Iterator[str]:
        levels = [self.index]
        if getattr(self.index, "nlevels", 1) > 1:  # pandas' MultiIndex has a column for each level
            levels = list(map(self.index.get_level_values, range(self.index.nlevels)))
        names = [getattr(level, "name", None) or self.index_name or "row" for level in levels]
        yield as_csv([[*names, *self.columns]], _cell)
        for start in range(0, len(self.index), _BATCH):
            parts = (each[start : start + _BATCH] for each in (*levels, *self.columns.values()))
            cells = (part.tolist() if hasattr(part, "tolist") else part for part in parts)
            yield as_csv(zip(*cells, strict=True), _cell)


def as_csv(rows: Iterable[Iterable[Any]], cell_text: Callable[[Any], str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell_text, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else written(float(value))
    text = "" if value is None else str(value)
    return text if typed_number(text) is not None else inert(text)


def inert(cell: str) -> str:
    """A cell that no spreadsheet will take for a formula, even if it splits lines at semicolons."""
    cell = "".join(c if c.isprintable() else " " for c in cell)
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(("=", "+", "-", "@")) else part
        for part in cell.split(";")
    )


class FrameReport(Report):
    """A report that also has its numbers as a table. `save("FILE.csv")` writes that table."""

    def __init__(self, report: Report, frame: Callable[[], Frame]):
        vars(self).update(vars(report))
        self._formats = report._formats | {"csv": lambda _: frame().to_csv()}
        self._frame = frame

    def to_frame(self) -> Any:
        """As a pandas DataFrame."""
        return self._frame().to_pandas()
