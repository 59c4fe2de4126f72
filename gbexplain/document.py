"""What a page is made of. `narrate` writes documents, and `render` turns them into each format.

Text is a string, a formula, or a tuple of those. A plain string is always shown literally, so
users' names and cells are safe in one.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from gbexplain.expression import Expression, Numeral, leaves


class Code(str):
    """Something to type."""


class Blank(str):
    """An empty place to write an answer in. A quiz format also needs to know how to mark it."""

    key: str  # as an answer file has it
    is_prose: bool = False  # it wants sentences, which a person marks
    is_split: bool = False
    in_list: str = ""  # the key of the list of which it is a cell
    words: Sequence[str] = ()  # that can be read in it, right or wrong, besides numbers
    points: float
    is_choice: bool
    answers: Sequence[tuple[str, float, float, str]]  # text, tolerance, share of credit, feedback


class Link(str):
    """A way to a heading of the same page, where the format has links."""

    anchor: str


class Button(str):
    """Something to press. Only a page that is backed by the program has any."""

    action: str
    value: str
    spoken: str  # its whole name, for a screen reader

    @staticmethod
    def of(text: str, *, action: str, value: str, spoken: str) -> "Button":
        button = Button(text)
        button.action = action
        button.value = value
        button.spoken = spoken
        return button


Span = str | Expression
Text = Span | tuple["Text", ...]


def spans(text: Text) -> Iterator[Span]:
    if isinstance(text, tuple):
        for part in text:
            yield from spans(part)
    else:
        yield text


def joined(parts: Iterable[Text], separator: str = ", ") -> Text:
    return tuple(piece for part in parts for piece in (separator, part))[1:]


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1  # a section, or a step within one
    in_sequence: bool = False  # one of a series that a reader may step through
    anchor: str = ""
    is_folded: bool = False  # its section opens only when a link leads to it


@dataclass(frozen=True)
class NewPage:
    """The start of another document within this one, on a fresh sheet of paper."""

    title: str


@dataclass(frozen=True)
class Paragraph:
    text: Text
    tone: Literal["plain", "aside", "verdict", "warning"] = "plain"
    ends_sequence: bool = False  # it says why a series of steps stops short


@dataclass(frozen=True)
class Equations:
    lines: Sequence[tuple[Text, Expression]]  # each with its label


@dataclass(frozen=True)
class Cases:
    name: Expression
    cases: Sequence[tuple[Expression, Text]]  # a value, and the condition for it


@dataclass(frozen=True)
class Table:
    headers: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    align: str  # a letter a column: l for text, which may wrap; r for numbers, which never do
    marked: frozenset[int] = frozenset()  # rows to stress; a cell must also say why
    is_alarm: bool = False  # those rows are wrong, and not the best
    keys: int = 1  # the first columns, repeated if the table has to be shown in parts
    for_writing: bool = False  # empty cells are to be filled in by hand
    answers: int = 0  # the last columns, which come first if a phone has to show it in parts


@dataclass(frozen=True)
class Branch:
    """A node of a drawn tree, and all below it."""

    label: Text
    details: Sequence[Text] = ()
    edge: Text = ""  # on the line from its parent; at the root, the name of the tree
    children: Sequence["Branch"] = ()
    muted: bool = False
    is_cut_off: bool = False  # it has children, which are not drawn


Style = Literal[
    "line",
    "dashed",
    "cycle",  # the next line style
    "steps",
    "points",
    "rings",
    "star",
    "sized",  # points whose areas are `sizes`, in the next colour and shape
    "stems",
    "bars",  # from 0 up to y, at whole numbers x
    "waterfall",
    "rule",  # down the whole panel, at x[0]
    "level",  # across the whole panel, at y[0]
]


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style
    start: Sequence[float] = ()  # where stems begin
    sizes: Sequence[float] = ()  # shares, which add up to 1 over the panel


@dataclass(frozen=True)
class Region:
    """A shaded rectangle behind a panel's series. An infinite side reaches the panel's edge."""

    left: float
    right: float
    bottom: float
    top: float
    colour: int  # that of the first "sized" series is 0
    strength: float  # from 0 to 1
    label: str  # written in it, if there is room


@dataclass(frozen=True)
class Panel:
    x_label: str
    y_label: str
    series: Sequence[Series]
    row_labels: Sequence[str] = ()  # in place of numbers down the y axis
    column_labels: Sequence[str] = ()  # and along the x axis
    regions: Sequence[Region] = ()


@dataclass(frozen=True)
class Chart:
    """Drawn only in HTML. Its numbers are always in a table as well."""

    caption: str
    panels: Sequence[Panel]
    same_scale: bool = False  # all panels share a y axis, so that heights can be compared
    is_overview: bool = False  # of the whole model, so a page may draw it in a place of its own


@dataclass(frozen=True)
class Listing:
    code: str


@dataclass(frozen=True)
class Derivations:
    """What opens when a reader clicks a number. Only a page with a script shows them."""

    lines: Mapping[str, Sequence[Paragraph | Equations]]  # by key
    command: str  # for a key that has none here, with the key to follow


@dataclass(frozen=True)
class Question:
    prompt: Sequence["Block"]
    hints: Sequence[Sequence["Block"]]
    solution: Sequence["Block"]
    verdicts: Mapping[str, Any]  # for `practice.js`


@dataclass(frozen=True)
class Quiz:
    """Questions to be answered in the page. Only HTML has it."""

    questions: Sequence[Question]
    shared: Mapping[str, Any]


Block = (
    Heading
    | Quiz
    | NewPage
    | Paragraph
    | Equations
    | Cases
    | Table
    | Branch
    | Chart
    | Listing
    | Derivations
)


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Iterable[Block] = field(default=())  # may be made as they are read, and so only once
    # Whose answers its blanks take, where a format can be filled in. "" asks for the student's id.
    filled_in_by: str | None = None


def _texts(block: Block) -> Iterator[Text]:
    match block:
        case Paragraph(text):
            yield text
        case Equations(lines):
            yield tuple(lines)
        case Cases(_, cases):
            yield tuple(cases)
        case Table(_, rows):
            yield from map(tuple, rows)
        case Branch(label, details, _, children):
            yield label, *details
            for below in children:
                yield from _texts(below)


def numerals(blocks: Iterable[Block]) -> Iterator[Numeral]:
    """Every number that these blocks print as one."""
    for span in spans(tuple(text for block in blocks for text in _texts(block))):
        if isinstance(span, Expression):
            yield from (leaf for leaf in leaves(span) if isinstance(leaf, Numeral))


def bound_together(documents: Sequence[Document]) -> Document:
    """One after another to be printed, so with nothing to step through."""
    blocks: list[Block] = []
    for document in documents:
        blocks.append(NewPage(document.title))
        for block in document.blocks:
            blocks.append(
                replace(block, in_sequence=False) if isinstance(block, Heading) else block
            )
    return Document(documents[0].title, blocks[1:])
