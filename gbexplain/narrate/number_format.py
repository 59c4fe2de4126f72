"""Numbers as they are printed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from gbexplain.engine.formulas import Number
from gbexplain.problem.numbers import written

LONGEST_SUM = 12  # terms that are written out
_FRACTION_DIGITS = 12
_HALF_UP = Context(prec=60, rounding=ROUND_HALF_UP)


def in_full(value: Number) -> str:
    """A setting, or a value from the table."""
    return written(value).replace("-", "−")


def bracketed(text: str) -> str:
    """A number as an operand: (−58)² is not −58²."""
    return f"({text})" if text.startswith(("−", "≈")) or "/" in text or "e" in text else text


def added(text: str) -> str:
    """A number after a plus or minus sign."""
    return f"({text})" if text.startswith(("−", "≈")) else text


def equals(*sides: str | None) -> str:
    """A chain of equal things, without a step that says nothing new.

    >>> equals("G_L", "34", None, "34")
    'G_L = 34'
    """
    steps = [side for side in sides if side]
    kept = [
        step for i, step in enumerate(steps) if step.strip("()") != "".join(steps[i + 1 : i + 2])
    ]
    return " = ".join(kept).replace("= ≈", "≈ ")


@dataclass(frozen=True)
class Figures:
    digits: int = 2
    fractions: bool = False

    def fixed(self, value: Number, digits: int | None = None) -> str:
        """Halves round up, as by hand. A small number never reads as zero, and zero has no sign.

        >>> [Figures().fixed(x) for x in (841, 2.675, -0.0, -0.00034, 3e-9)]
        ['841.00', '2.68', '0.00', '−0.00034', '3.0e−9']
        """
        if self.fractions:
            exact = value if isinstance(value, Fraction | int) else Fraction(str(value))
            if (
                len(f"{abs(exact.numerator)}{exact.denominator}") <= _FRACTION_DIGITS
                or exact.denominator == 1
            ):
                return str(exact).replace("-", "−")
            return "≈" + Figures(self.digits).fixed(value)
        digits, value = self.digits if digits is None else digits, float(value) + 0.0
        size = abs(value)
        if size >= 1e15 or 0 < size < min(1e-6, 0.5 * 10.0**-digits):
            mantissa, power = f"{value:.{max(digits, 6) if size > 1 else 1}e}".split("e")
            return f"{mantissa}e{int(power)}".replace("-", "−")
        if 0 < size < 0.5 * 10.0**-digits:
            digits = 1 - math.floor(math.log10(size))
        # Binary noise is dropped first, or 2.675 would round down.
        clean = Decimal(f"{value:.13g}" if size < 10.0 ** (11 - digits) else repr(value))
        return f"{_HALF_UP.quantize(clean, Decimal(1).scaleb(-digits)):f}".replace("-", "−")

    def _needed(self, value: Number) -> int:
        """Fewer decimals than usual, if they show the value exactly."""
        value = float(value)
        exact = (
            d
            for d in range(self.digits)
            if abs(round(value, d) - value) <= 1e-13 * min(abs(value), 1e4)
        )
        return next(exact, self.digits)

    def short(self, value: Number) -> str:
        """
        >>> [Figures().short(x) for x in (58.0, 8.5, 58 / 3, 2.001)]
        ['58', '8.5', '19.33', '2.00']
        """
        return self.fixed(value, self._needed(value))

    def operand(self, value: Number) -> str:
        return bracketed(self.short(value))

    def column(self, values: Iterable[Number]) -> list[str]:
        """With the same decimals all the way down."""
        values = list(values)
        digits = max(map(self._needed, values), default=0)
        return [self.fixed(value, digits) for value in values]

    def apart(self, one: Number, other: Number) -> tuple[str, str]:
        """Two numbers that are being compared, with enough digits to tell them apart."""
        for digits in range(self.digits, 13):
            pair = self.fixed(one, digits), self.fixed(other, digits)
            if pair[0] != pair[1]:
                return pair
        return self.fixed(one), self.fixed(other)

    def sum_of(self, values: Sequence[Number]) -> str | None:
        """The terms of a sum, if there are few enough to write out."""
        if not 0 < len(values) <= LONGEST_SUM:
            return None
        first, *rest = map(self.short, values)
        return " + ".join([first, *map(added, rest)])
