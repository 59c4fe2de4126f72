"""What a column holds: numbers, text or dates. A stray cell never changes a column's kind."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

import numpy as np

from gbexplain.problem import Column, InputError
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import quoted
from gbexplain.problem.numbers import Mark, plain, typed_number, written
from gbexplain.problem.options import Options
from gbexplain.readers.sentinels import sentinel_notices
from gbexplain.readers.table import Cell, Coded, Table
from gbexplain.readers.text_cells import EXACT_BELOW, TextCells
from gbexplain.readers.text_cells import tidy as tidy

MISSING = frozenset(["", "na", "n/a", "nan", ".nan", "null", "?", "<na>", "#n/a"])
YES_NO = frozenset(["true", "false", "yes", "no", "y", "n", "t", "f"])
DATES = "dates"  # the remark on a column of them
UNCALCULATED = "#UNCALCULATED FORMULA!"
WITNESSES = 2000  # the rows that show a file's decimal mark

_SYMBOL = r"[$€£¥₹]|USD|EUR|GBP|CHF"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+−(]?)\s?(?P<before>{_SYMBOL})?\s?(?P<digits>[-+−–]?[\d.,](?:.*[\d.,])?)\s?"
    rf"(?P<after>{_SYMBOL}|%|(?<=\s)[^\W\d][\w²³/]*)?(?P<close>\)?)"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?:z| ?[+-]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|(?:19|20)\d\d-\d\d|\d\d?[- ]{_MONTH}(?:[- ,]+\d{{2,4}})?"
    rf"|{_MONTH}[- ]\d{{1,4}}(?:, ?\d{{4}})?)(?:[t ]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
_BROKEN = re.compile(r"#[A-Z][A-Z/0_ ]+[!?]|#{3,}|[-+]?\.?inf(inity)?|Err:\d+", re.IGNORECASE)
_ONLY_DIGITS = re.compile(r"[-+\d.eE\n]*", re.ASCII)
_ZERO_DECIMALS = re.compile(r"^(\d+)\.0+$")
_THREE_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")


def amount(text: str) -> tuple[str, str]:
    """The digits of a cell, and its unit if it has one.

    >>> amount("-$1,200"), amount("(35)"), amount("12 %"), amount("800 sqft"), amount("red")
    (('-1,200', '$'), ('-35', ''), ('12', '%'), ('800', 'sqft'), ('red', ''))
    """
    text = text.removeprefix("'")  # how a spreadsheet marks a number kept as text
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    match = _AMOUNT.fullmatch(text) if len(text) < 400 else None
    if match is None or (match["sign"] == "(") != bool(match["close"]):
        return text, ""
    unit = match["before"] or match["after"] or ""
    return match["sign"].replace("(", "-") + match["digits"], unit


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_SYMBOL, unit))


def looks_numeric(cell: Cell) -> bool:
    if not isinstance(cell, str):
        return True
    digits, unit = amount(cell)
    return not unit[:1].isalpha() and bool(plain(digits, ".") or plain(digits, ","))


def is_missing(cell: Cell) -> bool:
    return cell.casefold() in MISSING if isinstance(cell, str) else math.isnan(cell)


def as_text(cell: Cell) -> str:
    return str(cell) if isinstance(cell, str) else written(cell)


def _marks_shown(cells: Iterable[Cell]) -> dict[Mark, str]:
    """Each decimal mark that some cell can only be read with, and that cell."""
    shown: dict[Mark, str] = {}
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or ("." in cell and "." not in shown)):
            point, comma = (plain(amount(cell)[0], mark) for mark in (".", ","))
            if bool(point) != bool(comma):
                shown.setdefault("." if point else ",", cell)
    return shown


class ColumnReader:
    def __init__(self, table: Table, options: Options, may_be_text: bool = True):
        self.table = table
        self.decimal = options.get("decimal")
        self.may_be_text = may_be_text  # not where a model has settled that these are numbers
        given = [word.strip() for words in options.get("missing", ()) for word in words.split(",")]
        self.given_words = {word.casefold() for word in given}
        self.missing_words = MISSING | self.given_words
        self.missing_numbers = [n for word in given if (n := typed_number(word)) is not None]
        self.notices: dict[str, str] = {}  # by the name of a column that has been read

    def read(self, index: int, name: str, as_categories: bool = False) -> Column:
        raw = self.table.columns[index]
        if isinstance(raw, np.ndarray) and not as_categories:
            return self._checked(Column(name, raw), index)
        if isinstance(raw, np.ndarray):
            raw = self._checked(Column(name, raw), index).values.tolist()
        if isinstance(raw, TextCells) and not as_categories and self._are_plain(raw):
            return self._checked(Column(name, raw.numbers.values), index)
        cells, declared = Coded.of(raw), self.table.categories.get(index, set())
        present = [
            cell
            for cell in cells.distinct
            if not self._is_missing(cell)
            or (cell in declared and cell and str(cell).casefold() not in self.given_words)
        ]
        texts = [cell for cell in present if isinstance(cell, str)]
        if as_categories or declared or (texts and self.table.curated):
            return self._text(name, cells, present)
        numbers, remark, unit = self._plain_numbers(present, texts), "", ""
        mark: Mark = "."
        if numbers is None:
            if all(_DATE.fullmatch(cell) for cell in texts[:1000]) and len(texts) == len(present):
                return self._text(name, cells, present, DATES)
            strays, unit = self._strays(present, texts)
            if strays:
                return self._text(name, cells, present, self._mixed(index, cells, present, strays))
            mark = self._mark(index, present)
            numbers = {cell: self._number(cell, mark, index) for cell in present}
            remarks = [f"without its {unit}"] if unit else []
            if mark == ",":
                remarks.append("decimal comma")
            if mark == "." and (grouped := next((cell for cell in texts if "," in cell), None)):
                remarks.append(f"{grouped} is {written(numbers[grouped])}")
            remark = "; ".join(remarks)
        values = cells.each(lambda cell: numbers.get(cell, np.nan), float)
        column = self._checked(Column(name, values, None, remark, unit, mark == ","), index)
        if (np.abs(values) >= EXACT_BELOW).any():
            self._note_merged(name, numbers, mark)
        return column

    def _are_plain(self, cells: TextCells) -> bool:
        """Whether a column has only gaps and numbers that `float` reads as they were meant."""
        # A glance at the first rows spares a long column of text the rest.
        if len(cells) > WITNESSES and self._has_text(cells.take(slice(WITNESSES))):
            return False
        values, has_point = cells.numbers
        if self._has_text(cells) or (np.abs(values) >= EXACT_BELOW).any():
            return False
        pointed = cells.take(np.flatnonzero(has_point)[:WITNESSES])
        return not len(pointed) or self._has_decimal_points(pointed)

    def _has_text(self, cells: TextCells) -> bool:
        others = cells.take(np.isnan(cells.numbers.values) & (cells.starts < cells.ends))
        return not all(map(self._is_missing, Coded.of(others).distinct))

    def _has_decimal_points(self, pointed: Iterable[str]) -> bool:
        """Whether these numbers' points are sure to be decimal ones: 1.500 may be 1500."""
        if self.decimal:
            return bool(self.decimal == ".")
        is_shown = any(not (self._is_missing(x) or _THREE_DECIMALS.fullmatch(x)) for x in pointed)
        return is_shown or self._file_marks == {"."}

    def _note_merged(self, name: str, numbers: dict[Cell, float], mark: Mark) -> None:
        """Two whole numbers that differ in the file, and not as floats."""
        first: dict[float, Decimal] = {}
        for cell, number in numbers.items():
            if isinstance(cell, str) and abs(number) >= EXACT_BELOW:
                exact = Decimal(plain(amount(cell)[0], mark) or cell)
                if first.setdefault(number, exact) != exact:
                    self.notices[name] = (
                        f"{self.table.where}: {name} has {first[number]} and {exact}, which become "
                        "the same number, as only about 16 digits are kept. Subtract a constant "
                        f"from the column, or read it as text with --categorical {quoted(name)}."
                    )
                    return

    def _is_missing(self, cell: Cell) -> bool:
        return cell.casefold() in self.missing_words if isinstance(cell, str) else cell != cell

    def _place(self, cell: Cell, index: int) -> str:
        return self.table.place(list(self.table.columns[index]).index(cell), index)

    def _checked(self, column: Column, index: int) -> Column:
        if (infinite := np.isinf(column.values)).any():
            place = self.table.place(int(infinite.argmax()), index)
            raise InputError(f"{place}: the value is infinite, or too large to compute with.")
        if not self.missing_numbers:
            return column
        values = np.where(np.isin(column.values, self.missing_numbers), np.nan, column.values)
        return replace(column, values=values)

    def _plain_numbers(self, present: list[Cell], texts: list[str]) -> dict[Cell, float] | None:
        """The quick way through, for digits and a point that is clearly a decimal point."""
        if not _ONLY_DIGITS.fullmatch("\n".join(texts)):
            return None
        pointed = [cell for cell in texts if "." in cell]
        if pointed and not self._has_decimal_points(pointed):
            return None
        try:
            return dict(zip(present, map(float, present), strict=True))
        except ValueError:
            return None

    def _strays(self, present: list[Cell], texts: list[str]) -> tuple[list[str], str]:
        """The cells that are no numbers, and the unit that the numbers carry."""
        amounts = {cell: amount(cell) for cell in texts}
        units = Counter(unit for _, unit in amounts.values() if unit)
        unit = units.most_common(1)[0][0] if units else ""
        # 5 beside $5 is the same amount, but 5 beside 5% or 5 kg need not be.
        if unit and not is_currency(unit) and units[unit] < len(present):
            unit = unit if 2 * units[unit] > len(present) else ""
            allowed = {unit}
        else:
            allowed = {unit, ""}
        return [
            cell
            for cell, (digits, own) in amounts.items()
            if own not in allowed or not (plain(digits, ".") or plain(digits, ","))
        ], unit

    def _mixed(self, index: int, cells: Coded, present: list[Cell], strays: list[str]) -> str:
        """Refuse a number column with stray cells. For a text column, the remark on it."""
        n_numbers, counts = len(present) - len(strays), cells.counts()
        share = sum(counts[cell] for cell in strays) / sum(counts[cell] for cell in present)
        broken = [cell for cell in strays if _BROKEN.fullmatch(cell)]
        mangled = all(re.match(r"[-+]?\d", cell) for cell in strays) and share < 0.5
        if not broken and (
            n_numbers < len(strays) or (share > 0.2 and len(strays) > 2 and not mangled)
        ):
            return f"{1 - share:.0%} of its cells look like numbers" if n_numbers else ""
        cell, name = (broken or strays)[0], self.table.names[index]
        place, declare = self._place(cell, index), f"declare it with --missing {quoted(cell)}"
        if cell == UNCALCULATED:
            raise InputError(
                f"{place}: the formula has no stored result. Open the file in a spreadsheet "
                "program, and save it again."
            )
        if broken or not self.may_be_text:
            what = "a value" if broken else "a number"
            raise InputError(f"{place}: {quoted(cell)} is not {what}. Correct it, or {declare}.")
        raise InputError(
            f"{place}: {quoted(cell)} is not a number. Correct it, {declare}, or read the column "
            f"as text with --categorical {quoted(name)}."
        )

    @cached_property
    def _file_marks(self) -> set[Mark]:
        columns = [set(c[:WITNESSES]) for c in self.table.columns if not isinstance(c, np.ndarray)]
        numeric = [c for c in columns if all(looks_numeric(x) or self._is_missing(x) for x in c)]
        return {mark for cells in numeric for mark in _marks_shown(cells)}

    def _mark(self, index: int, present: list[Cell]) -> Mark:
        """The column's decimal mark: as given, as its own cells show, or as the file's do."""
        if self.decimal:
            return "," if self.decimal == "," else "."
        shown = _marks_shown(present)
        if len(shown) == 2:
            raise InputError(
                f"{self._place(shown[','], index)}: {quoted(shown[','])} has a decimal comma, but "
                f"{quoted(shown['.'])} in the same column has a point. Write them the same way."
            )
        marked = [c for c in present if isinstance(c, str) and ("." in c or "," in c)]
        if shown or not marked:
            return next(iter(shown), ".")
        if len(self._file_marks) == 1:
            return next(iter(self._file_marks))
        # Neither a fixed format nor a general one would write 800 beside a decimal 1.200.
        pointed = [amount(cell)[0] for cell in marked if "." in cell]
        like_thousands = len(marked) < len(present) and any(c.endswith("0") for c in pointed)
        if self.table.point_is_usual and not like_thousands:
            return "."
        as_point, as_comma = (self._number(marked[0], mark, index) for mark in (".", ","))
        raise InputError(
            f"{self._place(marked[0], index)}: {quoted(marked[0])} may be {written(as_point)} or "
            f"{written(as_comma)}. Say which with --decimal point or --decimal comma."
        )

    def _number(self, cell: Cell, mark: Mark, index: int) -> float:
        reading = plain(amount(cell)[0], mark) if isinstance(cell, str) else cell
        if reading is None:
            raise InputError(
                f"{self._place(cell, index)}: {quoted(cell)} is not a number with --decimal "
                f"'{mark}'."
            )
        return float(reading)

    def _text(self, name: str, cells: Coded, present: list[Cell], remark: str = "") -> Column:
        spelling = {cell: as_text(cell) for cell in present}
        if {text.casefold() for text in spelling.values()} <= YES_NO:
            first: dict[str, str] = {}  # TRUE and True are one value
            spelling = {c: first.setdefault(t.casefold(), t) for c, t in sorted(spelling.items())}
        levels = sorted(set(spelling.values()))
        if all(typed_number(level) is not None for level in levels):
            levels.sort(key=lambda level: typed_number(level) or 0)
        position = {level: float(i) for i, level in enumerate(levels)}
        codes = {cell: position[text] for cell, text in spelling.items()}
        values = cells.each(lambda cell: codes.get(cell, np.nan), float)
        return Column(name, values, tuple(levels), remark)

    def raw_text(self, index: int) -> Array:
        cells = self.table.columns[index]
        if isinstance(cells, np.ndarray):
            return cells
        if isinstance(cells, TextCells) and not cells.numbers.has_point.any():
            return np.fromiter(cells, object, len(cells))
        return Coded.of(cells).each(lambda cell: _ZERO_DECIMALS.sub(r"\1", as_text(cell)), object)

    def doubts(self, columns: list[Column]) -> list[str]:
        """Notices about the numbers of these columns, which are the ones in use."""
        if self.table.curated:
            return []
        merged = [self.notices[c.name] for c in columns if c.name in self.notices]
        return [*merged, *sentinel_notices(columns, self.table.where)]
