"""What all parts of one page share: the run, how much to show, and what has been said already."""

import math
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from gbexplain.document import Block, Code, Paragraph, Table, Text
from gbexplain.engine.formulas import Number
from gbexplain.expression import Expression, Numeral, Quantity
from gbexplain.narrate.number_format import Figures, in_full
from gbexplain.narrate.worked_line import symbols_of, worked
from gbexplain.problem import Problem, View
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted
from gbexplain.problem.numbers import written
from gbexplain.problem.options import OPTIONS, Options, as_flags
from gbexplain.steps.run import Steps
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step
from gbexplain.trace import Trace
from gbexplain.trees.thresholds import readable

Blocks = Iterator[Block]

LESSON_ROWS = 20  # a table up to this long is shown whole
EVERYTHING = 10**12
Column = tuple[Text, str, Sequence[Text]]  # a header, an alignment and the cells


def usual_digits(trace: Trace) -> int:
    """Enough that a typical residual has three significant digits."""
    if trace.setup.loss.has_link:
        return 4
    sizes = np.abs(trace.data.y[:10_000] - trace.setup.starts(trace.data)[0, :10_000].astype(float))
    typical = float(
        max(np.sort(sizes)[(len(sizes) - 1) // 2 : len(sizes) // 2 + 1].mean(), sizes.max() / 100)
    )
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


def table(columns: Sequence[Column], **options: Any) -> Table:
    """A table from columns, each with its header and alignment."""
    headers, aligns, cells = zip(*columns, strict=True)
    return Table(headers, list(zip(*cells, strict=True)), "".join(aligns), **options)


def left_out(shown: int, total: int, noun: str, flag: str, ends_sequence: bool = False) -> Blocks:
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
            ends_sequence,
        )


class Page:
    def __init__(
        self, trace: Trace, view: View, pictures: bool = False, steps: Steps | None = None
    ):
        self.trace, self.view, self.pictures = trace, view, pictures
        self.problem, self.data, self.settings = trace.problem, trace.data, trace.settings
        self.steps, self.is_small = steps or Steps(trace), self.data.n_rows <= LESSON_ROWS
        self.detail = view.detail or ("full" if view.all else "normal")
        digits = usual_digits(trace) if view.digits is None else view.digits
        self.figures = Figures(digits, self.settings.fractions)
        self.max_rows = view.max_rows or (EVERYTHING if view.all or self.is_small else 5)
        self.introduces_model = False  # whether the page has a section on the saved model
        self._said: set[str] = set()
        self._worked: set[str] = set()

    def first(self, topic: str) -> bool:
        """True only the first time a topic comes up, so that it is explained once."""
        is_new = topic not in self._said
        self._said.add(topic)
        return is_new

    def line(self, step: Step, symbols: bool = False, inline: Sequence[str] = ()) -> Expression:
        """Its symbol, perhaps its formula, the formula with numbers in it, and the result."""
        self._worked.add(step.key)
        before = [step.symbol, symbols_of(step, inline)] if symbols else [step.symbol]
        return worked(self.figures, step, *before, inline=inline)

    def has_worked(self, step: Step) -> bool:
        return step.key in self._worked

    @property
    def shown_rows(self) -> range:
        return range(min(self.max_rows, self.data.n_rows))

    def id_column(self) -> Column:
        return self.data.label_name or "ID", "l", list(map(self.data.row_id, self.shown_rows))

    def numbers(
        self, header: Text, items: Iterable[Quantity | Number], fixed: bool = False
    ) -> Column:
        return header, "r", self.figures.column(items, fixed)

    def count(self, step: Step) -> Numeral:
        return Numeral(f"{int(step.value):,}", step)

    def split_text(self, division: Division, with_missing: bool | None = None) -> Text:
        """A split, whose threshold has a key."""
        split, features = division.split, self.data.features
        if with_missing is None:
            with_missing = division.record.text != split.text(features)
        if self.steps.has_saved_model:
            split = readable(split, features[split.feature].values)
        text = split.text(features, with_missing)
        if split.threshold is None:
            return text
        before, number, after = text.rpartition(written(split.threshold))
        return before, Numeral(number, division.threshold), after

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
        return f"{'IDs' if len(rows) > 1 else 'ID'} {ids}" if ids else counted(len(rows), "row")

    def penalties(self) -> str:
        names = ["eta", "lambda", "gamma", *(["alpha"] if self.settings.alpha else [])]
        known = [name for name in names if name not in self.trace.unknown]
        given = [self.steps.setting(name) for name in known if self.settings.has(name)]
        return ", ".join(f"{each.letter} = {in_full(each.value)}" for each in given)

    def subject(self) -> str:
        """One line that says which run this is."""
        origin, settings = self.problem.origin, self.settings
        name = f"example {origin.label}" if origin.is_example else origin.label
        method = settings.method.name + (f" like {settings.like}" if settings.like else "")
        if self.steps.has_saved_model:
            method = f"a saved {self.trace.model.identity.library.name} model"
        return f"{name}, target {self.data.target.name}, {method}, {self.penalties()}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
