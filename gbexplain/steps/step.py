"""One number of a run: its key, its symbol, its formula and its value."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, NamedTuple, overload

import numpy as np

from gbexplain.expression import (
    OPERATIONS,
    Constant,
    Expression,
    Quantity,
    Symbol,
    Value,
    evaluate,
)
from gbexplain.problem import Split

# How it is printed: 961.00, or 961 where that is exact, or with every digit that it was given.
Style = Literal["fixed", "short", "whole"]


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
    label: int | None = None  # the class whose weight it is, in a node of AdaBoost's
    bins: Bins | None = None


class NoSuchNumber(Exception):
    """The tree has no such node, or the node no split."""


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
    name: str
    formula: Callable[[Any], Expression]
    symbol: str
    words: str
    style: Style
    is_rounded: bool  # by someone who works by hand; a count or a plain fraction is not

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
    symbol: str, words: str, style: Style = "short", is_rounded: bool = True
) -> Callable[[Callable[[Any], Expression]], Definition]:
    """Make a method that returns a formula into a number with a key, which is the method's name.

    A class's steps are written in the order in which they are worked out.
    """
    return lambda formula: Definition(formula.__name__, formula, symbol, words, style, is_rounded)


class Place:
    """What some steps belong to: a row, a node, a split or an iteration."""

    at: Key  # with no field
    is_column: ClassVar[bool] = False  # its steps have a value for each row of the table
    in_fractions = False

    @classmethod
    @cache
    def definitions(cls) -> dict[str, Definition]:
        members = (member for owner in cls.__mro__[::-1] for member in vars(owner).values())
        return {member.name: member for member in members if isinstance(member, Definition)}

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
    def identity(self) -> Hashable:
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
        return Fraction(leaf.value) if is_exact else leaf.value
