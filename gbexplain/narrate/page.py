"""What all parts of one page share: the run, how much to show, and what has been said already."""

import math
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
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
from gbexplain.steps.finished import Finished, Followed
from gbexplain.steps.run import Steps
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Step
from gbexplain.trace import Trace
from gbexplain.trees.thresholds import readable

Blocks = Iterator[Block]

LESSON_ROWS = 20  # a table up to this long is shown whole
_LESSON_NODES = 500
EVERYTHING = 10**12
Column = tuple[Text, str, Sequence[Text]]  # a header, an alignment and the cells


def usual_digits(trace: Trace) -> int:
    """Enough that a typical residual has three significant digits."""
    if trace.setup.loss.has_link or trace.data.classes:
        return 4
    sizes = np.abs(trace.data.y[:10_000] - trace.setup.starts(trace.data)[0, :10_000].astype(float))
    typical = float(
        max(np.sort(sizes)[(len(sizes) - 1) // 2 : len(sizes) // 2 + 1].mean(), sizes.max() / 100)
    )
    return min(12, max(2, 2 - math.floor(math.log10(typical)))) if typical else 2


def command(verb: str, problem: Problem, changes: Options | None = None, *more: str) -> Code:
    """The command line for this problem, with some settings changed."""
    return command_line(verb, problem.origin.name, problem.given | (changes or {}), *more)


def command_line(verb: str, data: str | None, options: Options, *more: str) -> Code:
    typed = {
        name: value
        for name, value in options.items()
        if isinstance(value, str | int | float | tuple) and OPTIONS[name].group != "View"
    }
    table = [] if data is None else [shlex.quote(data)]
    return Code(" ".join(["gbexplain", verb, *table, *as_flags(typed), *more]))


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


class AnyPage:
    """What a run's page and a model's have in common."""

    view: View
    pictures: bool
    figures: Figures
    is_full: bool
    is_small: bool  # so that every number's derivation can be put behind it
    max_rows: int
    _said: set[str]
    _worked: set[str]

    @property
    def of_run(self) -> "Page | None":
        raise NotImplementedError

    def subject(self) -> str:
        raise NotImplementedError

    def how_to_derive(self) -> Code:
        raise NotImplementedError

    def first(self, topic: str) -> bool:
        """True only the first time a topic comes up, so that it is explained once."""
        is_new = topic not in self._said
        self._said.add(topic)
        return is_new

    def numbers(
        self, header: Text, items: Iterable[Quantity | Number], fixed: bool = False
    ) -> Column:
        return header, "r", self.figures.column(items, fixed)

    def line(self, step: Step, symbols: bool = False, inline: Sequence[str] = ()) -> Expression:
        """Its symbol, perhaps its formula, the formula with numbers in it, and the result."""
        self._worked.add(step.key)
        before = [step.symbol, symbols_of(step, inline)] if symbols else [step.symbol]
        return worked(self.figures, step, *before, inline=inline)

    def keyed(
        self, cells: Sequence[Numeral], numbers: Iterable[Expression | None]
    ) -> list[Numeral]:
        """Figures that are at hand, with their steps, which are made only if keys can be seen."""
        if not self.view.keys and not self.pictures:
            return list(cells)
        return [
            Numeral(cell.text, number if isinstance(number, Quantity) else None)
            for cell, number in zip(cells, numbers, strict=True)
        ]


@dataclass
class ModelPage(AnyPage):
    steps: Finished
    row: Callable[[int], Followed]  # of those that were asked about
    _: KW_ONLY
    view: View
    pictures: bool
    figures: Figures
    name: str
    run: "Page | None"
    derive: Code

    def __post_init__(self) -> None:
        self.model = self.steps.model
        has_few_nodes = len(self.model.forest.value) <= _LESSON_NODES
        self.is_small = self.run.is_small if self.run else has_few_nodes
        self.is_full = self.view.all or self.view.detail == "full"
        self.max_rows = self.view.max_rows or EVERYTHING
        self._said = set()
        self._worked = set()

    @property
    def of_run(self) -> "Page | None":
        return self.run

    def subject(self) -> str:
        return self.name

    def how_to_derive(self) -> Code:
        return self.derive


class Page(AnyPage):
    def __init__(
        self, trace: Trace, view: View, pictures: bool = False, steps: Steps | None = None
    ):
        self.trace, self.view, self.pictures = trace, view, pictures
        self.problem, self.data, self.settings = trace.problem, trace.data, trace.settings
        self.steps, self.is_small = steps or Steps(trace), self.data.n_rows <= LESSON_ROWS
        self.detail = view.detail or ("full" if view.all else "normal")
        self.is_full = self.detail == "full"
        digits = usual_digits(trace) if view.digits is None else view.digits
        self.figures = Figures(digits, self.settings.fractions)
        self.max_rows = view.max_rows or (EVERYTHING if view.all or self.is_small else 5)
        self.introduces_model = False  # whether the page has a section on the saved model
        self._said = set()
        self._worked = set()

    @property
    def of_run(self) -> "Page":
        return self

    def how_to_derive(self) -> Code:
        return command("derive", self.problem)

    def has_worked(self, step: Step) -> bool:
        return step.key in self._worked

    @property
    def shown_rows(self) -> range:
        return range(min(self.max_rows, self.data.n_rows))

    def id_column(self) -> Column:
        return self.data.label_name or "ID", "l", list(map(self.data.row_id, self.shown_rows))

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
            identity = self.trace.model.identity
            method = f"a {'saved' if identity.file else 'trained'} {identity.library.name} model"
        parts = name, f"target {self.data.target.name}", method, self.penalties()
        return ", ".join(filter(None, parts))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
