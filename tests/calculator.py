"""A pocket calculator for printed lines. It shares no code with the product."""

import decimal
import html
import re
from decimal import Decimal
from xml.etree import ElementTree

NUMBER = r"\d+(?:\.\d+)?(?:e−?\d+)?"
TOKEN = re.compile(rf"{NUMBER}|e\^|log₂|(?:lower |interpolated )?[a-z]+(?=\()|[−+×/²½|(),;^]|\S")


class NotArithmetic(Exception):
    """It has a symbol in it, or terms that are left out."""


def _quantile(share, values, weights=None, lower=False):
    pairs = sorted(zip(values, weights or [1] * len(values), strict=True))
    wanted, reached = share[0] * sum(weight for _, weight in pairs), 0
    for i, (value, weight) in enumerate(pairs):
        reached += weight
        if reached == wanted and not lower and i + 1 < len(pairs):
            return (value + pairs[i + 1][0]) / 2
        if reached >= wanted:
            return value
    raise NotArithmetic


def _interpolated(share, values):
    values, position = sorted(values), share[0] * (len(values) - 1)
    low = int(position)
    return values[low] + (position - low) * (values[min(low + 1, len(values) - 1)] - values[low])


FUNCTIONS = {
    "ln": lambda x: x[0].ln(),
    "log₂": lambda x: x[0].ln() / Decimal(2).ln(),
    "sqrt": lambda x: x[0].sqrt(),
    "sign": lambda x: x[0].compare(0),
    "min": min,
    "max": max,
    "median": lambda values: _quantile([Decimal("0.5")], values),
    "quantile": _quantile,
    "lower quantile": lambda *lists: _quantile(*lists, lower=True),
    "interpolated quantile": _interpolated,
}


def _rounding(number, is_rounded=True):
    """Half a unit of the last digit, and what float32 loses in a few operations."""
    half = Decimal("0.5").scaleb(number.as_tuple().exponent)
    return half * is_rounded + abs(number) * Decimal("1e-6")


class _Reader:
    def __init__(self, text, nudged=None):
        self.nudged = nudged  # which number, counting from 1, is moved by its rounding
        self.n_numbers = 0
        self.tokens = [None, *reversed(TOKEN.findall(text))]

    def takes(self, *wanted):
        return self.tokens.pop() if self.tokens[-1] in wanted else None

    def until(self, closing, value):
        if self.tokens.pop() != closing:
            raise NotArithmetic
        return value

    def sum(self):
        value = self.product()
        while sign := self.takes("+", "−"):
            value += self.product() if sign == "+" else -self.product()
        return value

    def product(self):
        value = self.signed()
        while sign := self.takes("×", "/"):
            value = value * self.signed() if sign == "×" else value / self.signed()
        return value

    def signed(self):
        if self.takes("−"):
            return -self.signed()
        value = self.atom()
        if self.takes("^"):
            return value ** self.atom()
        return value * value if self.takes("²") else value

    def atom(self):
        token = self.tokens.pop() or ""
        if re.fullmatch(NUMBER, token):
            self.n_numbers += 1
            number = Decimal(token.replace("−", "-"))
            is_rounded = "." in token
            return number + _rounding(number, is_rounded) * (self.n_numbers == self.nudged)
        if token == "½":
            return Decimal("0.5")
        if token in ("(", "|"):
            return self.until(")", self.sum()) if token == "(" else abs(self.until("|", self.sum()))
        if token == "e^":
            return self.atom().exp()
        if token not in FUNCTIONS or not self.takes("("):
            raise NotArithmetic
        lists = [[self.sum()]]
        while mark := self.takes(",", ";"):
            lists += [[]] if mark == ";" else []
            lists[-1].append(self.sum())
        return self.until(")", FUNCTIONS[token](*lists))


def calculate(text, nudged=None):
    with decimal.localcontext(prec=60):
        reader = _Reader(text, nudged)
        return reader.until(None, reader.sum())


def is_true(side, result):
    """Whether typing the side gives the result, to the digits that the result shows."""
    try:
        value, shown = calculate(side), calculate(result)
    except ArithmeticError:
        return False
    if "/" in result:
        return abs(value - shown) < Decimal("1e-40")
    last = Decimal(result.replace("−", "-")).as_tuple().exponent
    with decimal.localcontext(prec=400):
        value = round(value, 45 - max(value.adjusted(), 0))  # 1/3 × 3 is 1
        return value.quantize(Decimal(1).scaleb(last), decimal.ROUND_HALF_UP) == shown


def is_near(side, result):
    """Whether the rounding of the printed numbers can explain the gap, which is all that ≈ may."""
    try:
        value, shown = calculate(side), calculate(result)
        count = len(re.findall(NUMBER, side))
        slack = sum(abs(calculate(side, nudged=n + 1) - value) for n in range(count))
    except ArithmeticError:
        return False
    if "/" not in result:
        slack += _rounding(Decimal(result.replace("−", "-")))
    return abs(value - shown) <= slack


def claims(line):
    """Each side of a line that has only numbers in it, with the result that it is said to give."""
    *sides, result = (side.replace("≈", "").strip() for side in re.split("=| ≈ ", line))
    result = re.match(rf"−?{NUMBER}(?:/\d+)?(?=$|[.,)]|\s+(?:if|otherwise|which|but))", result)
    for side in sides if result else ():
        try:
            calculate(side)
        except NotArithmetic:
            continue
        except ArithmeticError:
            pass
        if side != result[0]:
            yield side, result[0]


def lines_of_text(page):
    """Lines with their labels cut off. The page must be wide enough for no formula to wrap."""
    for line in page.splitlines():
        if line.startswith("  "):
            yield re.split(r"\s{3,}", line.strip())[-1]
        else:
            yield from (
                found[0]
                for found in re.finditer(
                    rf"(?<=[ (])−?[\d½](?:[−+×/²½()\d. ]|(?<=\d)e)* [=≈] −?{NUMBER}", line
                )
            )


def _group(latex, start):
    depth = 0
    for end in range(start, len(latex)):
        depth += {"{": 1, "}": -1}.get(latex[end], 0)
        if not depth:
            return latex[start + 1 : end], end + 1
    raise ValueError(latex)


def from_latex(latex):
    latex = re.sub(r" \\times 10\^\{(-?\d+)\}", r"e\1", latex)
    latex = re.sub(r"\\(displaystyle|left|right)|\{\}", "", latex).replace("^{2}", "²")
    latex = re.sub(r"~|\\space ", " ", latex)
    for command in (r"\frac", "^"):
        while (start := latex.find(command + "{")) >= 0:
            inner, end = _group(latex, start + len(command))
            if command == "^":
                latex = f"{latex[:start]}^({inner}){latex[end:]}"
            else:
                bottom, end = _group(latex, end)
                latex = f"{latex[:start]}(({inner}) / ({bottom})){latex[end:]}"
    for command, sign in {
        "times": "×",
        "ln ": "ln",
        "log_{2}": "log₂",
        "vert": "|",
        "approx": "≈",
        "mathrm": "",
    }.items():
        latex = latex.replace("\\" + command, sign)
    return re.sub("[{}]", "", latex).replace("-", "−")


def lines_of_latex(page):
    """For Markdown too. A line's pieces are set one after another."""
    for line in page.replace("$ $", " ").splitlines():
        yield from map(from_latex, re.findall(r"(?<!\\)\$(.+?)(?<!\\)\$", line))


def _from_mathml(element):
    parts = [_from_mathml(child) for child in element]
    if element.tag == "mfrac":
        return "(({}) / ({}))".format(*parts)
    if element.tag == "msub" and parts == ["log", "2"]:
        return "log₂"
    if element.tag == "msup":
        return "{}^({})".format(*parts)
    if element.tag == "mo" and element.text == "≈":
        return " ≈ "
    return "".join(parts) or element.text or ""


def lines_of_html(page):
    for run in re.findall(r"(?:<math.*?</math> ?)+", page):
        line = _from_mathml(ElementTree.fromstring(f"<mrow>{run}</mrow>"))
        yield re.sub(r"×10\^\((−?\d+)\)", r"e\1", html.unescape(line))


def check(lines):
    """The claims that are false, how many there are in all, and the lines that use ≈."""
    lines = list(lines)
    # Among fractions, a number that is too long to be one is written as ≈1.23.
    found = [(claim, "≈" in line) for line in lines for claim in claims(line)]
    return (
        [claim for claim, is_loose in found if not (is_near if is_loose else is_true)(*claim)],
        len(found),
        [line for line in lines if " ≈ " in line],
    )
