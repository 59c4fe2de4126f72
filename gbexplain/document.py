"""What a page is made of. `narrate` writes documents, and `render` turns them into each format.

Text is a string or a tuple of strings. A plain string is always shown literally, so users' names
and cells are safe in one. `Math` is only ever built from our own symbols and numbers.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal


class Math(str):
    """A formula as a terminal shows it: `w_L = −58 / (2 + 1)`, `F_(m−1)`, `58²`, `e^(−F)`.

    A slash makes a fraction of its two neighbours. Words go in double quotes.
    """


class Code(str):
    """Something to type."""


class Blank(str):
    """An empty place to write an answer in. A quiz format also needs to know how to mark it."""

    points: float
    is_choice: bool
    answers: Sequence[tuple[str, float, float, str]]  # text, tolerance, share of credit, feedback


Text = str | tuple[str, ...]


def spans(text: Text) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else text


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1  # a section, or a step within one
    in_sequence: bool = False  # one of a series that a reader may step through


@dataclass(frozen=True)
class Paragraph:
    text: Text
    tone: Literal["plain", "aside", "verdict", "warning"] = "plain"


@dataclass(frozen=True)
class Equations:
    lines: Sequence[tuple[str, str]]  # a label, and a formula in `Math` notation


@dataclass(frozen=True)
class Cases:
    name: str  # in `Math` notation, as are the values
    cases: Sequence[tuple[str, str]]  # a value, and the condition for it


@dataclass(frozen=True)
class Table:
    headers: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    align: str  # a letter a column: l for text, which may wrap; r for numbers, which never do
    marked: frozenset[int] = frozenset()  # rows to stress; a cell must also say why
    keys: int = 1  # the first columns, repeated if the table has to be shown in parts
    for_writing: bool = False  # empty cells are to be filled in by hand


@dataclass(frozen=True)
class Branch:
    """A node of a drawn tree, and all below it."""

    label: str
    detail: str = ""
    edge: str = ""  # on the line from its parent
    children: Sequence["Branch"] = ()
    muted: bool = False


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Literal[
        "line", "dashed", "steps", "points", "rings", "star", "stems", "cycle"
    ]  # cycle: the next line style
    start: Sequence[float] = ()  # where stems begin


@dataclass(frozen=True)
class Panel:
    x_label: str
    y_label: str
    series: Sequence[Series]


@dataclass(frozen=True)
class Chart:
    """Drawn only in HTML. Its numbers are always in a table as well."""

    caption: str
    panels: Sequence[Panel]
    same_scale: bool = False  # all panels share a y axis, so that heights can be compared


@dataclass(frozen=True)
class Listing:
    code: str


Block = Heading | Paragraph | Equations | Cases | Table | Branch | Chart | Listing


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Iterable[Block] = field(default=())  # may be made as they are read, and so only once
