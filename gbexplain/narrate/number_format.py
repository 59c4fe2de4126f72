"""Numbers as they are printed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from gbexplain.engine.formulas import Number
from gbexplain.expression import Numeral, Quantity
from gbexplain.problem.numbers import written
from gbexplain.steps.step import Given, Step, Style

TINY, HUGE = 1e-6, 1e15  # beyond these, a number is written with a power of ten
_FRACTION_DIGITS = 12
_HALF_UP = Context(prec=400, rounding=ROUND_HALF_UP)


def in_full(value: Number) -> str:
    """A setting, or a value from the table."""
    return written(value).replace("-", "−")


def _value(item: Quantity | Number) -> Number:
    return item.value if isinstance(item, Quantity) else item


def _numeral(text: str, item: Quantity | Number) -> Numeral:
    return Numeral(text, item if isinstance(item, Quantity) else None)


def read_back(text: str) -> Fraction:
    """A printed number, exactly as a calculator would take it."""
    return Fraction(text.replace("−", "-"))


def rounded(value: Number, decimals: int) -> str:
    """Halves round up, as by hand, and zero has no sign."""
    value = float(value)
    # Binary noise is dropped first, or 2.675 would round down.
    clean = Decimal(f"{value:.13g}" if abs(value) < 10.0 ** (11 - decimals) else repr(value))
    text = f"{_HALF_UP.quantize(clean, Decimal(1).scaleb(-decimals)):f}"
    return text.replace("-", "−" if text.strip("-0.") else "")


def scientific(value: Number, decimals: int) -> str:
    mantissa, power = f"{float(value):.{decimals}e}".split("e")
    return f"{mantissa}e{int(power)}".replace("-", "−")


def decimals_needed(value: Number, most: int) -> int:
    """Fewer than `most`, if they show the value exactly."""
    value = float(value)
    noise = 1e-13 * min(abs(value), 1e4)
    return next((d for d in range(most) if abs(round(value, d) - value) <= noise), most)


def as_fraction(value: Number) -> str | None:
    """None if it is too long to read."""
    exact = value if isinstance(value, Fraction | int) else Fraction(str(value))
    if (
        exact.denominator > 1
        and len(f"{abs(exact.numerator)}{exact.denominator}") > _FRACTION_DIGITS
    ):
        return None
    return str(exact).replace("-", "−")


def column_in_full(values: Iterable[float]) -> list[str]:
    """Every digit of a table's cells, padded to the same decimals."""
    texts = list(map(in_full, values))
    decimals = max((len(text.partition(".")[2]) for text in texts), default=0)
    if not decimals or any("e" in text for text in texts):
        return texts
    return [f"{whole}.{part:0<{decimals}}" for whole, _, part in (t.partition(".") for t in texts)]


@dataclass(frozen=True)
class Figures:
    digits: int = 2
    fractions: bool = False

    def fixed(self, value: Number, digits: int | None = None) -> str:
        """A small number never reads as zero.

        >>> [Figures().fixed(x) for x in (841, 2.675, -0.0, -0.00034, 3e-9)]
        ['841.00', '2.68', '0.00', '−0.00034', '3.0e−9']
        """
        if self.fractions:
            return as_fraction(value) or "≈" + Figures(self.digits).fixed(value)
        digits, size = self.digits if digits is None else digits, abs(float(value))
        if size >= HUGE or 0 < size < min(TINY, 0.5 * 10.0**-digits):
            return scientific(value, max(digits, 6) if size > 1 else 1)
        if 0 < size < 0.5 * 10.0**-digits:
            digits = 1 - math.floor(math.log10(size))
        return rounded(value, digits)

    def short(self, value: Number) -> str:
        """
        >>> [Figures().short(x) for x in (58.0, 8.5, 58 / 3, 2.001)]
        ['58', '8.5', '19.33', '2.00']
        """
        return self.fixed(value, decimals_needed(value, self.digits))

    def text(self, value: Number, style: Style) -> str:
        if style == "whole":
            return in_full(value)
        return self.fixed(value) if style == "fixed" else self.short(value)

    def of(self, quantity: Step | Given, style: Style | None = None) -> Numeral:
        return Numeral(self.text(quantity.value, style or quantity.style), quantity)

    def column(self, items: Iterable[Quantity | Number], fixed: bool = False) -> list[Numeral]:
        """With the same decimals all the way down, and a few more if that shows a small number.

        >>> [numeral.text for numeral in Figures().column([12.5, 0.004, 1e-9])]
        ['12.500', '0.004', '0.000']
        """
        items = list(items)
        values = list(map(_value, items))
        sizes = [abs(float(value)) for value in values if value]
        largest = max(sizes, default=1)
        if self.fractions or not TINY <= largest < HUGE:
            return [_numeral(self.fixed(_value(item)), item) for item in items]
        digits = (
            self.digits
            if fixed
            else max((decimals_needed(x, self.digits) for x in sizes), default=0)
        )
        if largest < 0.5 * 10.0**-digits:
            digits = 1 - math.floor(math.log10(largest))
        first_digits = (-math.floor(math.log10(2 * size)) for size in sizes)
        digits = max([digits, *(place for place in first_digits if place <= self.digits + 2)])
        return [_numeral(rounded(_value(item), digits), item) for item in items]

    def apart(self, one: Quantity | Number, other: Quantity | Number) -> tuple[Numeral, Numeral]:
        """Two numbers that are being compared, with enough digits to tell them apart."""
        for digits in [*range(self.digits, 13), self.digits]:
            first, second = self.fixed(_value(one), digits), self.fixed(_value(other), digits)
            if first != second:
                break
        return _numeral(first, one), _numeral(second, other)

    def digits_beside(self, value: Number, limit: float, is_below: bool) -> int:
        """Enough for a number to be on the right side of a limit as it is printed.

        >>> Figures().digits_beside(129.996, 130, is_below=True)
        3
        """
        for digits in range(self.digits, 16):
            if (read_back(rounded(value, digits)) < read_back(in_full(limit))) == is_below:
                return digits
        return self.digits
