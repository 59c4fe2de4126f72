"""Numbers as people write them, and written back in full."""

import math
import re
from decimal import Decimal
from typing import Literal

Mark = Literal[".", ","]

_TO_ASCII = str.maketrans("−–‒‐‑－０１２３４５６７８９．", "------0123456789.")
_SPACES = " \u00a0\u202f\u2009'’"


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<by>[{other}{_SPACES}])(?:\d{{2,3}}(?P=by))*\d{{3}}"
    digits = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    return re.compile(rf"[+-]?{digits}(?:[eE][+-]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def plain(text: str, mark: Mark) -> str | None:
    """`text` in the form that `float` reads, given its decimal mark. None if it is no number.

    >>> plain("−1.234,5", ","), plain("1 200", "."), plain("1,5", ".")
    ('-1234.5', '1200', None)
    """
    text = text.strip().translate(_TO_ASCII)
    match = _PATTERNS[mark].fullmatch(text)
    if match is None:
        return None
    return (text.replace(match["by"], "") if match["by"] else text).replace(",", ".")


def typed_number(text: str) -> float | None:
    """A number typed by itself. A comma is a decimal mark where it can be nothing else.

    >>> typed_number("0,5"), typed_number("1,200.5"), typed_number("1,200"), typed_number("nan")
    (0.5, 1200.5, None, None)
    """
    with_point, with_comma = plain(text, "."), plain(text, ",")
    if with_point and with_comma and "," in text:
        return None
    reading = with_point or with_comma
    return float(reading) if reading and math.isfinite(float(reading)) else None


def written(value: float) -> str:
    """Every digit of a value that came from the user, or of a threshold.

    >>> written(950.0), written(0.00001), written(-0.0), written(1e30)
    ('950', '0.00001', '0', '1e+30')
    """
    value = float(value) + 0.0
    if value and not 1e-9 <= abs(value) < 1e16:
        return repr(value)
    return f"{Decimal(repr(value)):f}".removesuffix(".0")
