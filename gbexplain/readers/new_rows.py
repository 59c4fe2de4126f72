"""Rows for a model. Each cell is read by the type of the model's own feature, and none is tidied.

A typed table's category is taken exactly as it is. Text has no types, so there a category that
matches none exactly may take the one that it nearly matches, and a note says so.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gbexplain.problem import Column, InputError, NewRow
from gbexplain.problem.categories import NearMatches, spellings
from gbexplain.problem.errors import find, listing, quoted, require
from gbexplain.problem.numbers import plain, typed_number, written
from gbexplain.problem.options import Options
from gbexplain.readers.cells import ColumnReader, amount, is_currency, is_missing, tidy
from gbexplain.readers.frames import TypedTable, Values, as_written, is_gap
from gbexplain.readers.table import Cell, Coded, Table

SAVE_ENCODED = (
    "If the table was encoded before training, save what the model saw: "
    "X.assign(target=y).to_csv('train.csv', index=False)"
)
_TRUTH = {"false": 0.0, "true": 1.0}
_FAR = 1e300  # stands for infinity, which JSON cannot hold
_INFINITE: dict[Cell, Cell] = {"inf": _FAR, "-inf": -_FAR, np.inf: _FAR, -np.inf: -_FAR}

# Whether a model that keeps only hashes has seen a text. None where its file cannot tell.
HasSeen = Callable[[str], bool | None]


def category_text(value: Any) -> str:
    """
    >>> [category_text(x) for x in (2.0, np.int64(3), "a ", True)]
    ['2', '3', 'a ', 'True']
    """
    return written(float(value)) if isinstance(value, float | np.floating) else as_written(value)


def _declared_missing(text: str, options: Options) -> bool:
    """Whether --missing names it."""
    words = [word.strip() for words in options.get("missing", ()) for word in words.split(",")]
    number = typed_number(text) if words else None
    return any(
        word.casefold() == tidy(text).casefold()
        or (number is not None and number == typed_number(word))
        for word in words
    )


class Categories:
    """Reads the cells of one categorical feature. None is a missing value."""

    def __init__(self, feature: Column, options: Options, has_seen: HasSeen | None = None):
        self.feature = feature
        self.options = options
        self.has_seen = has_seen
        self._levels = set(feature.levels or ())
        self._taken_as: dict[str, str] = {}
        self._has_blank = False

    def knows(self, text: str) -> bool:
        return text in self._levels or bool(self.has_seen and self.has_seen(text))

    def of_value(self, value: Any) -> str | None:
        if is_gap(value):
            return None
        text = category_text(value)
        if isinstance(value, bool | np.bool_) and not self.knows(text):
            return str(int(value)) if self.has_seen else self._as_bit(text) or text
        return None if not self.knows(text) and _declared_missing(text, self.options) else text

    def of_text(self, cell: Cell, column: Sequence[Cell] = ()) -> str | None:
        """`column` has the other texts that were given for this feature."""
        if is_gap(cell):
            return None
        text = category_text(cell)
        if self.knows(text):
            self._has_blank |= not text
            return text
        if _declared_missing(text, self.options):
            return None
        if bit := self._as_bit(tidy(text)):
            match: str | None = bit
        elif self.has_seen:
            match = self._near_a_hash(text, column, self.has_seen)
        elif is_missing(tidy(text)) and not self.knows(tidy(text)):
            return None
        else:
            match = self._near.of(text)
        if match is not None:
            self._taken_as[text] = match
        return text if match is None else match

    def _as_bit(self, text: str) -> str | None:
        """CatBoost and scikit-learn keep the categories True and False as 1 and 0."""
        has_bits = self.knows("0") or self.knows("1")
        truth = _TRUTH.get(text.casefold())
        return written(truth) if has_bits and truth is not None else None

    @cached_property
    def _near(self) -> NearMatches:
        return NearMatches(self._levels)

    def _near_a_hash(self, text: str, column: Sequence[Cell], has_seen: HasSeen) -> str | None:
        match = NearMatches(filter(has_seen, spellings(text))).of(text) or self._near.of(text)
        # The file may just not list this text. Rows that have both spellings mean two categories.
        return None if not text or (has_seen(text) is None and match in column) else match

    @property
    def notes(self) -> list[str]:
        name, notes = self.feature.name, []
        if pairs := [f"{quoted(a)} as {quoted(b)}" for a, b in self._taken_as.items()]:
            notes.append(
                f"In {name}, no category matches exactly, so the model's own spelling is taken: "
                f"{listing(pairs, 4)}."
            )
        if self._has_blank:
            notes.append(
                f'A blank {name} is taken as the model\'s category "", and not as a missing value.'
            )
        return notes


def cells_in(table: Table, index: int) -> Values:
    """A column as it was given: a typed table's own values, or a file's text with its spaces."""
    return Values.of(table.exact[index] if isinstance(table, TypedTable) else table.untidied(index))


class FeatureReader:
    """Reads a table's columns as a model's features.

    `is_exact` is for a library's model. One that was trained here learned from tidied cells, so
    it is given tidied cells.
    """

    def __init__(
        self, table: Table, options: Options, is_exact: bool, takes_infinite: bool = False
    ):
        self.takes_infinite = takes_infinite and "missing" not in options
        self.table = table
        self.options = options
        self.is_exact = is_exact
        self.notes: list[str] = []

    def read(self, index: int, feature: Column, has_seen: HasSeen | None = None) -> Column:
        """A categorical column's levels are the texts that it holds, known to the model or not."""
        if feature.levels is None:
            return self._numbers(index, feature)
        categories = Categories(feature, self.options, has_seen)
        cells = cells_in(self.table, index) if self.is_exact else self._tidied(index)
        if self.is_exact and isinstance(self.table, TypedTable):
            texts = [categories.of_value(value) for value in cells.distinct]
        else:
            texts = [categories.of_text(cell, cells.distinct) for cell in cells.distinct]
        self.notes += categories.notes
        return Column.of_texts(feature.name, texts, cells.codes)

    def _tidied(self, index: int) -> Values:
        column = self.table.columns[index]
        return Values.of(column if isinstance(column, np.ndarray) else Coded.of(column))

    @cached_property
    def _readers(self) -> dict[bool, ColumnReader]:
        """By whether the training table had decimal commas, which puts 1.200 in doubt."""
        table = replace(self.table, columns=list(self.table.columns), categories={}, curated=False)
        if self.is_exact and isinstance(table, TypedTable):
            table.columns = [
                exact.astype(float, copy=False) if isinstance(exact, np.ndarray) else tidied
                for exact, tidied in zip(table.exact, table.columns, strict=True)
            ]
        doubting = replace(table, point_is_usual=False)
        return {
            False: ColumnReader(table, self.options, may_be_text=False),
            True: ColumnReader(doubting, self.options, may_be_text=False),
        }

    def _finite(self, reader: ColumnReader, index: int, name: str) -> Column:
        """Infinite cells are looked for only once the column has been refused, to save time."""
        try:
            return reader.read(index, name)
        except InputError:
            cells = reader.table.columns[index]
            if not self.takes_infinite or _INFINITE.keys().isdisjoint(cells):
                raise
        finite = [_INFINITE.get(cell, cell) for cell in cells]
        reader.table.columns[index] = np.array(finite) if isinstance(cells, np.ndarray) else finite
        self.notes.append(
            f"{name} is infinite in a row. That is written as 1e+300, which goes the same way at "
            "each split."
        )
        return reader.read(index, name)

    def _numbers(self, index: int, feature: Column) -> Column:
        column = self._finite(self._readers[feature.has_decimal_comma], index, feature.name)
        _check_unit(column.unit, feature, self.table.where)
        if column.levels is None:
            return column
        if texts := [level for level in column.levels if level.casefold() not in _TRUTH]:
            raise InputError(
                f"{self.table.where}: {feature.name} holds text, such as {quoted(texts[0])}, but "
                f"the model was trained on numbers. {SAVE_ENCODED}"
            )
        numbers = column.recoded([_TRUTH[level.casefold()] for level in column.levels])
        return Column(feature.name, numbers, remark="true is 1")


def parse_row(text: str, known: Sequence[str] = ()) -> dict[str, Cell]:
    """A comma starts a new pair only where a name and = follow it, so a value may hold one.

    A name may hold a comma or = too, if it is `known`.

    >>> parse_row("Town=Bath, UK,Price, EUR=3,sky=sun=1", ["Price, EUR", "sky=sun"])
    {'Town': 'Bath, UK', 'Price, EUR': '3', 'sky=sun': '1'}
    """
    awkward = sorted((name for name in known if re.search("[,;=]", name)), key=len, reverse=True)
    any_name = "|".join([*(rf"\s*{re.escape(name)}\s*" for name in awkward), "[^,;=]*"])
    next_pair = re.compile(rf"({any_name})=(.*?)(?:[,;](?=(?:{any_name})=)|\Z)", re.DOTALL)
    row: dict[str, Cell] = {}
    position = 0
    while position < len(text) or not row:
        pair = next_pair.match(text, position)
        name = tidy(pair[1]) if pair else ""
        if not pair or not name:
            raise InputError(
                f"--row {quoted(text)}: write it as NAME=VALUE, such as Size=1000,Beds=3."
            )
        if name in row:
            raise InputError(f"--row {quoted(text)}: {name} is given twice.")
        row[name] = re.sub(r"[,;]+\s*$", "", pair[2])
        position = pair.end()
    return row


def read_row(
    cells: Mapping[str, Cell],
    features: Sequence[Column],
    options: Options,
    *,
    where: str,
    notes: list[str],
    others: Sequence[str] = (),
    has_seen: Mapping[str, HasSeen] | None = None,
) -> NewRow:
    """One typed row. `others` are the table's columns that are no features. It may have them."""
    names = [feature.name for feature in features]
    row: NewRow = {}
    for key, cell in cells.items():
        if find(key, names) is None and find(key, others) is not None:
            continue
        feature = features[require(key, names, "feature", where)]
        if feature.name in row:
            raise InputError(f"{where}: {feature.name} is given twice.")
        if feature.levels is None:
            row[feature.name] = _typed_number(cell, feature, options, where)
        else:
            categories = Categories(feature, options, (has_seen or {}).get(feature.name))
            row[feature.name] = categories.of_text(cell)
            notes += categories.notes
    return row


def _typed_number(cell: Cell, feature: Column, options: Options, where: str) -> float | None:
    text = tidy(category_text(cell)) if not is_gap(cell) else ""
    if is_missing(text) or _declared_missing(text, options):
        return None
    number = cell if isinstance(cell, float) else _number(text, feature, options, where)
    if number is None or abs(number) == float("inf"):
        raise InputError(
            f"{where}: {feature.name} must be a number such as 1200 or 2.5, not {quoted(text)}."
        )
    return None if _declared_missing(written(number), options) else number


def _number(cell: str, feature: Column, options: Options, where: str) -> float | None:
    if cell.casefold() in _TRUTH:
        return _TRUTH[cell.casefold()]
    digits, unit = amount(cell)
    point, comma = plain(digits, "."), plain(digits, ",")
    if point or comma:
        _check_unit(unit, feature, where)
    if point and comma and float(point) != float(comma):
        if "decimal" in options:
            return float(comma if options["decimal"] == "," else point)
        if feature.has_decimal_comma or "," in digits:
            raise InputError(
                f"{where}: {feature.name} = {cell} may be {point} or {comma}. "
                "Say which with --decimal point or --decimal comma."
            )
    return typed_number(digits)


def _check_unit(unit: str, feature: Column, where: str) -> None:
    """10% may stand for 10 or for 0.1, unless the training table has the sign too."""
    if unit not in ("", feature.unit) and not is_currency(unit):
        raise InputError(
            f"{where}: {feature.name} is given in {unit}, which its training values were not. "
            "Write a plain number, on the scale that the run shows."
        )
