"""What all parts of one page share: the run, how much to show, and what has been said already."""

import math
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gbexplain.document import Block, Code, Paragraph, Table, Text
from gbexplain.narrate.arithmetic import Arithmetic
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.problem import Problem, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted
from gbexplain.problem.options import OPTIONS, Options, as_flags
from gbexplain.trace import Trace

Blocks = Iterator[Block]

LESSON_ROWS = 20  # a table up to this long is shown whole
EVERYTHING = 10**12
ALGORITHMS = {"gb": "Gradient boosting", "xgb": "XGBoost"}


def usual_digits(trace: Trace) -> int:
    """Enough that a typical residual has three significant digits."""
    if trace.data.classes:
        return 4
    sizes = np.abs(trace.data.y[:10_000] - float(trace.base[0]))
    typical = float(max(np.median(sizes), sizes.max() / 100))
    return min(12, max(2, 2 - math.floor(math.log10(typical)))) if typical else 2


def command(verb: str, problem: Problem, changes: Options | None = None, *more: str) -> Code:
    """The command line for this problem, with some settings changed."""
    options = {
        name: value for name, value in problem.given.items() if OPTIONS[name].group != "View"
    }
    options = {
        name: value
        for name, value in (options | (changes or {})).items()
        if isinstance(value, str | int | float | tuple)
    }
    return Code(
        " ".join(["gbexplain", verb, shlex.quote(problem.origin.name), *as_flags(options), *more])
    )


def table(columns: Sequence[tuple[Text, str, Sequence[Text]]], **options: Any) -> Table:
    """A table from columns, each with its header and alignment."""
    headers, aligns, cells = zip(*columns, strict=True)
    return Table(headers, list(zip(*cells, strict=True)), "".join(aligns), **options)


def left_out(shown: int, total: int, noun: str, flag: str) -> Blocks:
    if shown < total:
        yield Paragraph(
            (
                f"Showing {shown} of "
                f"{counted(total, noun, 'leaves' if noun == 'leaf' else None)}. ",
                Code(flag),
                " or ",
                Code("--all"),
                " shows more.",
            ),
            "aside",
        )


class Page:
    def __init__(self, trace: Trace, view: View, pictures: bool = False):
        self.trace, self.view, self.pictures = trace, view, pictures
        self.problem, self.data, self.settings = trace.problem, trace.data, trace.settings
        self.is_xgb, self.is_small = self.settings.algo == "xgb", self.data.n_rows <= LESSON_ROWS
        self.detail = view.detail or ("full" if view.all else "normal")
        digits = usual_digits(trace) if view.digits is None else view.digits
        self.figures = Figures(digits, self.settings.fractions)
        self.arithmetic = Arithmetic(self.figures, self.settings, len(self.data.classes or ()))
        self.max_rows = view.max_rows or (EVERYTHING if view.all or self.is_small else 5)
        self.tree_letter = "f" if self.is_xgb else "h"
        self.introduces_model = False  # whether the page has a section on the saved model
        self._said: set[str] = set()

    def first(self, topic: str) -> bool:
        """True only the first time a topic comes up, so that it is explained once."""
        is_new = topic not in self._said
        self._said.add(topic)
        return is_new

    @property
    def shown_rows(self) -> slice:
        return slice(self.max_rows)

    def id_column(self) -> tuple[Text, str, list[str]]:
        rows = range(self.data.n_rows)[self.shown_rows]
        return self.data.label_name or "ID", "l", [self.data.row_id(row) for row in rows]

    def numbers(self, header: Text, values: Array) -> tuple[Text, str, list[str]]:
        return header, "r", self.figures.column(values[self.shown_rows])

    def rows_left_out(self) -> Blocks:
        if self.first("rows left out"):
            yield from left_out(
                min(self.max_rows, self.data.n_rows), self.data.n_rows, "row", "--max-rows"
            )

    def ids(self, rows: Array, separator: str = ", ") -> str | None:
        """The rows by name, if they are few."""
        names = [self.data.row_id(row) for row in rows[:13]]
        return separator.join(names) if len(rows) <= 12 and sum(map(len, names)) <= 30 else None

    def which_rows(self, rows: Array) -> str:
        ids = self.ids(rows)
        return f"ID{'s' * (len(rows) > 1)} {ids}" if ids else counted(len(rows), "row")

    def penalties(self) -> str:
        settings = self.settings
        values = {"η": settings.eta} | (
            {"λ": settings.reg_lambda, "γ": settings.gamma} if self.is_xgb else {}
        )
        values |= {"α": settings.alpha} if settings.alpha else {}
        return ", ".join(f"{symbol} = {in_full(value)}" for symbol, value in values.items())

    def subject(self) -> str:
        """One line that says which run this is."""
        origin, like = self.problem.origin, self.settings.like
        name = "example " * origin.is_example + origin.label
        return (
            f"{name}, target {self.data.target.name}, "
            f"{self.settings.algo}{f' like {like}' * bool(like)}, {self.penalties()}"
        )
