"""A number as a student types it, arithmetic included. It is parsed here, and never run.

`render/answers.js` reads answers in the same way, and a test holds the two to one verdict.
"""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from gbexplain.problem.numbers import Mark, plain

LONGEST, DEEPEST, HIGHEST_POWER, LARGEST = 300, 12, 100, 1e150

_SPELLINGS = str.maketrans(
    {
        **dict.fromkeys("−–‒‐‑－", "-"),
        **dict.fromkeys("×·∙⋅", "*"),
        **{"÷": "/", "⁄": "/", "²": "^2", "³": "^3", "[": "(", "]": ")", "√": "sqrt"},
        **{"½": " 1/2", "⅓": " 1/3", "⅔": " 2/3", "¼": " 1/4", "¾": " 3/4"},
        **dict.fromkeys("$€£~'\"“”‘", ""),
    }
)
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "ln": math.log,
    "log": math.log,  # as boosting's papers and libraries mean it
    "exp": math.exp,
    "sqrt": math.sqrt,
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?"
_TOKEN = re.compile(rf"\d+ +\d+/\d+(?![\d.])|{_NUMBER}|[a-z]+|\*\*|\S", re.ASCII)
_PLAIN = re.compile(r"-?(\d{1,15})\.(\d{1,2}|\d{4,15})", re.ASCII)  # 1.962 may be 1962
_ABOUT = re.compile(r"^(?:about|approx\.?|approximately|roughly) +")
_REMARK = re.compile(r"(?<=[\d).%])(?: *\([a-z][a-z .]*\)|(?: +[a-z]{2,}\.?)+)$")


@dataclass(frozen=True)
class Written:
    value: float
    last_digit: float  # what one in its last place is worth; 0 for a fraction
    digits: int  # significant ones


def readings(text: str) -> list[Written]:
    """What an answer may mean: 1,962 has two readings. There is none if it is no number.

    >>> typed = "−58/3", "19,33", "35%", "26 1/3", "(5)", "-14.75 (left)", "9^9^9"
    >>> [[round(r.value, 2) for r in readings(text)] for text in typed]
    [[-19.33], [19.33], [0.35], [26.33], [-5.0], [-14.75], []]
    """
    if plainly := _PLAIN.fullmatch(text):  # as most are
        digits = (plainly[1] + plainly[2]).lstrip("0") or "0"
        return [Written(float(text), float(f"1e-{len(plainly[2])}"), len(digits))]
    text = re.split("(?<![<>!])=|≈", text)[-1]  # the result of a line, not the end of a comparison
    if len(text) > LONGEST:
        return []
    text = " ".join(text.translate(_SPELLINGS).lower().split())
    text = _REMARK.sub("", _ABOUT.sub("", text))
    text = re.sub(r"(?<=[\d)])(?:\.\.+|…|[;,])$|(?<=\.\d)\.$|(?<=\.\d\d)\.$", "", text)
    # A spreadsheet writes a negative number in brackets, and a ledger with the minus last.
    text = re.sub(r"^\(([\d., ]+)\)$|^([\d., ]+)-$", r"-\1\2", text)
    text = re.sub(r"^- ", "-", text)
    alone = _one_number(text, "."), _one_number(text, ",")
    return list(dict.fromkeys(filter(None, alone))) or _arithmetic(text)


def _one_number(text: str, mark: Mark) -> Written | None:
    digits, shift = plain(text.removesuffix("%"), mark), -2 if text.endswith("%") else 0
    if not digits or len(digits.partition("e")[2]) > 4 or abs(float(digits)) >= LARGEST:
        return None
    _, places, exponent = Decimal(digits).as_tuple()
    last_digit = float(f"1e{min(int(exponent) + shift, 150)}")
    return Written(float(digits) * 10.0**shift, last_digit, len(places))


def _arithmetic(text: str) -> list[Written]:
    """Its exact value and, if the operands have been rounded, that value to as many decimals."""
    if "." in text or re.search(r"[1-9],\d{3}(?!\d)", text):
        text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    else:
        text = text.replace(",", ".")
    with suppress(ArithmeticError, ValueError, IndexError):
        value = _Parser(text).whole()
        decimals = max(map(len, re.findall(r"\.(\d+)", text)), default=0)
        if not decimals:
            return [Written(value, 0, 99)]
        rounded = _one_number(f"{value:.{min(max(decimals, 2), 12)}f}", ".")
        return [Written(value, 0, 99), *filter(None, [rounded])]
    return []


class _Parser:
    """Each method reads one level of precedence. Anything absurd raises at once."""

    def __init__(self, text: str):
        self.tokens, self.depth = ["", *reversed(_TOKEN.findall(text))], 0

    def _take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def whole(self) -> float:
        value = self._sum()
        if self.tokens != [""] or not abs(value) < LARGEST:
            raise ValueError
        return value

    def _sum(self) -> float:
        value = self._product()
        while sign := self._take("+", "-"):
            value += self._product() if sign == "+" else -self._product()
        return value

    def _product(self) -> float:
        value = self._signed()
        while (sign := self._take("*", "x", "/")) or self.tokens[-1] == "(":
            value = value / self._signed() if sign == "/" else value * self._signed()
        return value

    def _signed(self) -> float:
        self.depth += 1
        if self.depth > DEEPEST:
            raise ValueError
        if sign := self._take("+", "-"):
            value = self._signed() if sign == "+" else -self._signed()
        else:
            value = self._atom()
            if self._take("^", "**"):
                if abs(exponent := self._signed()) > HIGHEST_POWER:
                    raise ValueError
                value = math.pow(value, exponent)
        self.depth -= 1
        return value

    def _atom(self) -> float:
        token = self.tokens.pop()
        if token == "(":
            value = self._sum()
            if not self._take(")"):
                raise ValueError
            return value
        if token in _FUNCTIONS:
            return _FUNCTIONS[token](self._atom() if self.tokens[-1] == "(" else self._signed())
        if mixed := re.fullmatch(r"(\d+) +(\d+)/(\d+)", token):
            return int(mixed[1]) + int(mixed[2]) / int(mixed[3])
        if token != "e" and not re.fullmatch(_NUMBER, token, re.ASCII):
            raise ValueError
        return math.e if token == "e" else float(token)
