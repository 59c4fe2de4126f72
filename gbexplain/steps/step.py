"""One number of a run: its key, its symbol, its formula and its value."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, NamedTuple, overload

import numpy as np

from gbexplain.expression import OPERATIONS, Constant, Expression, Quantity, Symbol, Value, evaluate
from gbexplain.problem import Split
from gbexplain.problem.errors import find

# How it is printed: 961.00, or 961 where that is exact, or with every digit that it was given.
Style = Literal["fixed", "short", "whole"]

AnyRun = Any  # a `run.Steps`, which is built on all the places and so cannot be imported
Scope = Literal["run", "iteration", "tree", "node", "split"]
Hint = tuple[str, str]  # the idea behind a step, and the topic of `learn` that teaches it
Label = str | Expression | tuple[str | Expression, ...]
Formula = Callable[[Any], Expression]  # of a place


class Stage(IntEnum):
    """When a step is worked out. Those of one stage come in the order in which they are written."""

    START = 0
    BEFORE_TREE = 1
    GROWING = 2  # from the root down
    GROWN = 3
    PRUNING = 4  # from the leaves up
    LEAVES = 5
    AFTER_TREE = 6
    UPDATE = 7  # of each row's prediction
    TOTALS = 8
    END = 9  # after the last iteration


class Bins(NamedTuple):
    """A run of one feature's bins, from 0. A text feature has a bin for each value."""

    feature: int
    first: int | None  # None for the missing values
    last: int | None


class Key(NamedTuple):
    field: str
    iteration: int = 0
    tree: int = 0
    path: str | None = None
    candidate: Split | None = None
    side: str | None = None  # of the candidate
    name: str | None = None  # of a new row or a feature
    cell: int | None = None  # a row; or for the base and a new row under softmax, a class
    label: int | None = None  # the class whose weight it is, in a node
    bins: Bins | None = None


class NoSuchNumber(Exception):
    """The tree has no such node, or the node no split."""


class NoSuchKey(Exception):
    """The text has no key's form."""


def one_of(text: str, names: Sequence[str]) -> str:
    position = find(text, names)
    if position is None:
        raise NoSuchKey
    return names[position]


def starts_with(text: str, names: Sequence[str], mark: str = ".") -> tuple[int, str]:
    """Which name the text opens with, and what follows its dot. A name may hold dots itself."""
    ends = [len(text), *(i for i in reversed(range(min(len(text), 500))) if text[i] == mark)]
    for end in ends:
        if (position := find(text[:end], names)) is not None:
            return position, text[end + 1 :]
    raise NoSuchKey


class Given(Quantity):
    """A number that is not worked out: a cell of the table, or a setting."""

    def __init__(
        self,
        key: str,
        symbol: str,
        value: Value,
        words: str = "",
        style: Style = "whole",
        row: int | None = None,
    ):
        self._key, self.letter, self._value = key, symbol, value
        self.words, self.style, self.row = words, style, row

    @property
    def key(self) -> str:
        return self._key

    @property
    def symbol(self) -> Expression:
        return Symbol(*self.letter.split("_"))

    @property
    def value(self) -> Value:
        return self._value


@dataclass(frozen=True, eq=False)
class Definition:
    """All that is known of one kind of number. Nothing else lists steps by name."""

    name: str
    formula: Formula
    symbol: str
    words: str
    style: Style = "short"
    is_rounded: bool = True  # by someone who works by hand; a count or a plain fraction is not
    is_product: bool = False  # which even a hasty student writes out, as in 0.7 × 0.3 = 0.21
    is_sum: bool = False  # over some rows, so an empty bin or side has it too: it is 0
    rounds_terms: bool = False  # a student writes down each of its products, and adds those up

    stage: Stage | None = None  # where it is not its place's
    after: str = ""  # the step of another place that it follows
    has_class: bool = True  # where each class has a margin, each has this number too
    also: tuple[str, ...] = ()  # other names that a key may give it
    obscurity: float | None = 0.3  # 0 for a headline figure; None keeps it out of `why`'s search
    is_often_asked: bool = False  # so that `why` expects a slip in it

    # For students. A label or a hint that depends on the run is a function of it.
    label: Label | Callable[[AnyRun], Label] = (
        ""  # over its column; without one it is asked in words
    )
    hint: Hint | Callable[[AnyRun], Hint] | None = None
    note: str = ""  # under any formula that it is part of, in a hint
    called: str = ""  # a pattern for the headings that may stand for its key, in lower case
    is_inline: bool = False  # a hint writes it out within the line that uses it
    guides_tree: bool = False  # a column that leaves nothing to grow if it is all one number

    @property
    def is_taught(self) -> bool:
        """Whether it is one of a lesson's own steps, in which `why` looks for slips."""
        return bool(self.hint or self.called)

    def redefined(self, **changes: Any) -> Callable[[Formula], "Definition"]:
        """For a subclass, which has another formula for the same number."""
        return lambda formula: replace(self, formula=formula, **changes)

    @overload
    def __get__(self, place: None, owner: type) -> "Definition": ...
    @overload
    def __get__(self, place: "Place", owner: type) -> "Step": ...
    def __get__(self, place: "Place | None", owner: type) -> "Step | Definition":
        if place is None:
            return self
        made = vars(place)[self.name] = Step(place, self)  # found there from now on
        return made


def step(
    symbol: str, words: str, style: Style = "short", **more: Any
) -> Callable[[Formula], Definition]:
    """Make a method that returns a formula into a number with a key, which is the method's name.

    `more` is any other field of a `Definition`.
    """
    return lambda formula: Definition(formula.__name__, formula, symbol, words, style, **more)


class Entry(NamedTuple):
    quantity: "Step | Given"  # a whole column's value is an array
    obscurity: float  # 0 for a page's headline figures


class Place:
    """What some steps belong to: a row, a node, a split or an iteration.

    A kind of place is also a family of keys, which its class methods write, read and find. A run
    has the kinds that `StepKinds.all` lists, and no two of them have a step of the same name.
    """

    # What a key names before the step: `iteration2`, then its `class[a]`, then a node or a split.
    # Keys of the whole run start with `head`, or else with the step's name.
    scope: ClassVar[Scope] = "run"
    head: ClassVar[str] = ""
    stage: ClassVar[Stage] = Stage.END

    at: Key  # with no field
    is_column: ClassVar[bool] = False  # its steps have a value for each row of the table
    in_fractions = False

    @classmethod
    @cache
    def definitions(cls) -> dict[str, Definition]:
        members = (member for owner in cls.__mro__[::-1] for member in vars(owner).values())
        return {member.name: member for member in members if isinstance(member, Definition)}

    @classmethod
    def write(cls, run: AnyRun, key: Key) -> list[str | None]:
        """The parts of a key, between its dots."""
        raise NotImplementedError

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        """Finish a key from the `rest` of the `text`, which follows its head or its step's name."""
        if rest:
            raise NoSuchKey
        return key

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Place":
        raise NotImplementedError

    @classmethod
    def cells(cls, run: AnyRun, key: Key) -> list[Key]:
        """The items of a key that names a list. Any other key is its own one item."""
        return [key]

    @classmethod
    def listed(cls, run: AnyRun) -> Iterator[Entry]:
        """For a kind of the whole run: the numbers among which `why` looks."""
        return iter(())

    def every_step(self) -> Iterator["Step"]:
        return (getattr(self, name) for name in self.definitions() if self.has(name))

    def entries(self, obscurity: float, names: Sequence[str] = ()) -> Iterator[Entry]:
        later = 0.1 * min(self.at.iteration, 5)
        for name in filter(self.has, names or self.definitions()):
            minor = self.definitions()[name].obscurity
            if names or minor is not None:
                yield Entry(
                    getattr(self, name), obscurity + later + (0.3 if minor is None else minor)
                )

    def details(self) -> Iterator["Step"]:
        """The steps of its working whose keys extend its own. They are many, and seldom wanted."""
        return iter(())

    def as_number(self, name: str, answer: str) -> str:
        """Where a step's answer may also be given as a word."""
        return answer

    def step_named(self, name: str) -> "Step":
        if not self.has(name):
            raise NoSuchNumber(f"this run has no {name} there")
        return getattr(self, name)

    @property
    def identity(self) -> Hashable:
        """Equal for places whose steps must be equal, such as two sides with the same rows."""
        return self.at

    @property
    def whole(self) -> "Place":
        """For one row, the place that stands for all rows."""
        return self

    def of_row(self, row: int) -> "Place":
        """For a whole column, one of its rows."""
        return self

    @property
    def row_number(self) -> int | None:
        return self.at.cell if self.is_column else None

    @property
    def is_noise(self) -> bool:
        """Whether its sum is recorded as 0, though a library's rounding leaves a remainder."""
        return False

    def check(self) -> None:
        """Raises `NoSuchNumber` if the run has no such place."""

    def has(self, name: str) -> bool:
        return name in self.definitions()

    def recorded(self, name: str) -> Value | None:
        """The engine's own result, where the trace has one."""
        return None

    def key(self, name: str) -> str:
        raise NotImplementedError

    def symbol(self, definition: Definition) -> Expression:
        return Symbol(definition.symbol)

    def describe(self, definition: Definition) -> str:
        """Completes "it is ...", as in "the weight of node L in iteration 1"."""
        return definition.words


def _subtract(one: Value, other: Value) -> Value:
    """Numbers that are equal but for binary noise have a difference of 0."""
    return np.where(abs(one - other) <= 1e-14 * abs(one), 0 * one, one - other)[()]


_TIDY = {**OPERATIONS, "Subtract": _subtract}


class Step(Quantity):
    def __init__(self, place: Place, definition: Definition):
        self.place, self.definition = place, definition
        self.name, self.style = definition.name, definition.style

    @property
    def at(self) -> Key:
        return self.place.at._replace(field=self.name)

    @cached_property
    def key(self) -> str:
        return self.place.key(self.name)

    @cached_property
    def identity(self) -> tuple[Hashable, str]:
        """The same for all cells of a column."""
        return self.place.whole.identity, self.name

    @property
    def symbol(self) -> Expression:
        return self.place.symbol(self.definition)

    @property
    def words(self) -> str:
        return self.place.describe(self.definition)

    @cached_property
    def expression(self) -> Expression:
        return self.definition.formula(self.place)

    @cached_property
    def value(self) -> Value:
        value = self.place.recorded(self.name)
        if value is None:
            with np.errstate(all="ignore"):
                value = evaluate(self.expression, self.value_of, _TIDY)
        return value.item() if isinstance(value, np.generic) else value

    def value_of(self, leaf: Constant | Quantity) -> Value:
        is_exact = self.place.in_fractions and (
            isinstance(leaf, Constant) or type(leaf.value) is int
        )
        if is_exact and isinstance(leaf.value, np.ndarray):  # a whole column of counts
            return np.array(list(map(Fraction, leaf.value.tolist())), dtype=object)
        return Fraction(leaf.value) if is_exact else leaf.value
