"""An expression as plain text, LaTeX or MathML. `Notation` decides where brackets go."""

import html
import re
from collections.abc import Callable, Iterator

from gbexplain.expression import Constant, Expression, Name, Numeral, Operation, Symbol, Words
from gbexplain.render.safe_text import visible

SYMBOLS = {
    **{"λ": r"\lambda", "η": r"\eta", "γ": r"\gamma", "α": r"\alpha", "δ": r"\delta"},
    "ρ": r"\rho",
    **{"ε": r"\varepsilon", "φ": r"\varphi", "Σ": r"\Sigma", "Π": r"\Pi", "∂": r"\partial"},
    **{"−": "-", "×": r"\times", "·": r"\cdot", "≈": r"\approx", "±": r"\pm"},
    **{"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "→": r"\to", "←": r"\leftarrow", "…": r"\ldots"},
    **{"Δ": r"\Delta", "μ": r"\mu", "ŷ": r"\hat{y}", "½": r"\frac{1}{2}"},
}
_RELATIONS = {"Equal": "=", "Approximately": "≈", "Less": "<"}
_FUNCTIONS = {"LowerQuantile": "lower quantile", "Percentile": "interpolated quantile"}
_FRACTION_WIDTH = 36  # characters that fit across a phone
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

# How tightly an expression holds together. An operand looser than its place allows is bracketed.
_SUM, _SIGNED, _PRODUCT, _WHOLE, _ATOM = range(5)


def _is(expression: Expression, *operators: str) -> bool:
    return isinstance(expression, Operation) and expression.operator in operators


def _terms(expression: Expression) -> list[tuple[str, Expression]]:
    """A sum's terms, each with the sign before it. Anything else is its own one term."""
    if not isinstance(expression, Operation):
        return [("", expression)]
    first, *others = expression.operands
    if expression.operator == "Sum" and isinstance(first, Operation) and _is(first, "List"):
        first, *others = first.operands
    elif expression.operator not in ("Add", "Subtract"):
        return [("", expression)]
    terms = _terms(first) if _is(first, "Add", "Subtract") else [("", first)]
    for other in others:
        if expression.operator == "Subtract":
            terms.append(("−", other))
        elif isinstance(other, Operation) and other.operator == "Negate":
            terms.append(("−", other.operands[0]))
        else:
            terms.append(("+", other))
    return terms


class Notation:
    """Plain text, as it is typed into a calculator.

    >>> G, H = Symbol("G", "L"), Numeral("−58")
    >>> TEXT.write(-G / (H + 1)), TEXT.write(G - H**2)
    ('−G_L / (−58 + 1)', 'G_L − (−58)²')
    """

    stacks = False  # whether a fraction has a line, and so needs no brackets

    def number(self, numeral: Numeral) -> str:
        return numeral.text

    def symbol(self, name: str, subscript: str) -> str:
        if subscript.isdecimal() or not subscript:
            return name + subscript.translate(_SUBSCRIPTS)
        return f"{name}_{subscript}" if subscript.isalnum() else f"{name}_({subscript})"

    def words(self, text: str) -> str:
        return text

    def name(self, text: str) -> str:
        return text

    def sign(self, sign: str) -> str:
        return sign

    def spaced(self, *parts: str) -> str:
        return " ".join(parts)

    def touching(self, *parts: str) -> str:
        return "".join(parts)

    def between(self, opening: str, inner: str, closing: str) -> str:
        return f"{opening}{inner}{closing}"

    def fraction(self, top: str, bottom: str) -> str:
        return f"{top} / {bottom}"

    def stacked(self, expression: Expression) -> str:
        """What stands above or below a fraction's line."""
        return self.write(expression)

    def power(self, base: str, exponent: str) -> str:
        return f"{base}²" if exponent == "2" else f"{base}^({exponent})"

    def write(self, expression: Expression) -> str:
        return self.spaced(*(term for side in self.sides(expression) for term in side))

    def sides(self, expression: Expression) -> Iterator[list[str]]:
        """Each side of an equation as its terms, between which a line may break."""
        if isinstance(expression, Operation) and expression.operator in _RELATIONS:
            first, *others = expression.operands
            yield from self.sides(first)
            for other in others:
                relation = self.sign(_RELATIONS[expression.operator])
                (term, *terms), *rest = self.sides(other)
                yield [self.spaced(relation, term), *terms]
                yield from rest
        else:
            (_, first), *signed = _terms(expression)
            yield [
                self._term(first) if first is expression else self._operand(first, _SIGNED),
                *(self.spaced(self.sign(s), self._operand(x, _PRODUCT)) for s, x in signed),
            ]

    def _grip(self, expression: Expression) -> int:
        if isinstance(expression, Numeral):
            if expression.text.startswith("−"):
                return _SIGNED
            return _PRODUCT if re.search("[/e]", expression.text) else _ATOM
        if not isinstance(expression, Operation):
            return _ATOM
        terms = _terms(expression)
        if len(terms) > 1 or expression.operator in _RELATIONS:
            return _SUM
        if terms[0][1] is not expression:
            return self._grip(terms[0][1])
        if expression.operator in ("Multiply", "Divide"):
            is_signed = self._grip(expression.operands[0]) == _SIGNED
            return _SIGNED if is_signed else _PRODUCT
        loose = {"Negate": _SIGNED, "Power": _WHOLE, "Exp": _WHOLE, "Sum": _WHOLE}
        return loose.get(expression.operator, _ATOM)

    def _operand(self, expression: Expression, least: int) -> str:
        written = self.write(expression)
        return self.between("(", written, ")") if self._grip(expression) < least else written

    def _term(self, expression: Expression) -> str:
        match expression:
            case Numeral():
                return self.number(expression)
            case Constant(value=0.5):
                return self.number(Numeral("½"))
            case Constant(value=value):
                return self.number(Numeral(f"{float(value):.15g}".replace("-", "−")))
            case Symbol(name=name, subscript=subscript):
                return self.symbol(name, subscript)
            case Name(text=text):
                return self.name(visible(text))
            case Words(text=text):
                return self.words(visible(text))
        assert isinstance(expression, Operation), "a quantity is shown by its symbol or its value"
        return self._operation(expression.operator, *expression.operands)

    def _operation(self, operator: str, first: Expression, *others: Expression) -> str:
        arguments: tuple[Expression, ...]
        match operator:
            case "Negate":
                return self.touching(self.sign("−"), self._operand(first, _PRODUCT))
            case "Multiply":
                factors = (self.spaced(self.sign("×"), self._operand(x, _WHOLE)) for x in others)
                return self.spaced(self._operand(first, _SIGNED), *factors)
            case "Divide" if self.stacks:
                return self.fraction(self.stacked(first), self.stacked(others[0]))
            case "Divide":
                is_fraction = isinstance(first, Numeral) and "/" in first.text
                top = self._operand(first, _WHOLE if is_fraction else _SIGNED)
                return self.fraction(top, self._operand(others[0], _WHOLE))
            case "Power":
                return self.power(self._operand(first, _ATOM), self.write(others[0]))
            case "Exp":
                return self.power(self.symbol("e", ""), self.write(first))
            case "Abs":
                return self.between("|", self.write(first), "|")
            case "Sum":
                return self.touching(self.symbol("Σ", ""), self._operand(first, _WHOLE))
            case "Phrase":
                return self.spaced(*map(self.write, (first, *others)))
            case "List":
                return self._listed(",", first, *others)
            case "Lb":
                name, arguments = self.symbol("log", "2"), (first,)
            case "Call":  # of a function that has only a name, such as f(x)
                name, arguments = self.write(first), others
            case _:
                name = self.symbol(_FUNCTIONS.get(operator, operator.lower()), "")
                arguments = first, *others
        has_lists = any(_is(argument, "List") for argument in arguments)
        inner = self._listed(";" if has_lists else ",", *arguments)
        return self.touching(name, self.between("(", inner, ")"))

    def _listed(self, mark: str, *items: Expression) -> str:
        *before, last = map(self.write, items)
        return self.spaced(*(self.touching(item, self.sign(mark)) for item in before), last)


class Latex(Notation):
    r"""Words may be a user's, and TeX and a browser each need them escaped in their own way.

    >>> print(Latex(escape=str).write(-Numeral("−58") / (Symbol("ΔG", "L") + 1)))
    \frac{{-(-58)}}{\mathrm{\Delta G}_{L} + 1}
    """

    stacks = True

    def __init__(self, escape: Callable[[str], str]):
        self.escape = escape

    def number(self, numeral: Numeral) -> str:
        text = numeral.text.replace("−", "-")
        text = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text)
        return SYMBOLS.get(text, re.sub(r"e(-?\d+)", r" \\times 10^{\1}", text))

    def symbol(self, name: str, subscript: str) -> str:
        def letters(text: str) -> str:
            return "".join(f"{SYMBOLS[c]} " if c in SYMBOLS else c for c in text.replace(" ", "~"))

        if len(name) > 1:
            name = rf"\{name}" if name in ("ln", "log") else rf"\mathrm{{{letters(name)}}}"
        name = SYMBOLS.get(name, name)
        return f"{name}_{{{letters(subscript)}}}" if subscript else name

    def words(self, text: str) -> str:
        return rf"~\text{{{self.escape(text)}}}~".replace("…", r"}\ldots\text{")

    def name(self, text: str) -> str:
        return self.words(text).strip("~")

    def sign(self, sign: str) -> str:
        return SYMBOLS.get(sign, sign)

    def touching(self, *parts: str) -> str:
        joined = "".join(f"{part} " if re.search(r"\\[A-Za-z]+$", part) else part for part in parts)
        # In braces, a minus sign is set close to what it negates.
        return f"{{{joined}}}" if parts[0] == "-" else joined

    def between(self, opening: str, inner: str, closing: str) -> str:
        if r"\frac" in inner or opening == "|":
            return rf"\left{opening} {inner} \right{closing}"
        return f"{opening}{inner}{closing}"

    def fraction(self, top: str, bottom: str) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{{{exponent}}}"


class _MathML(Notation):
    stacks = True

    def number(self, numeral: Numeral) -> str:
        size = numeral.text.removeprefix("−").replace("½", "1/2")
        if "/" in size:
            written = self.fraction(*(f"<mn>{part}</mn>" for part in size.split("/")))
        elif "e" in size:
            digits, exponent = size.split("e")
            written = f"<mn>{digits}</mn><mo>×</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>"
        else:
            written = f"<mn>{size}</mn>"
        minus = "<mo>−</mo>" if numeral.text.startswith("−") else ""
        return f"<mrow{key_attribute(numeral)}>{minus}{written}</mrow>"

    def symbol(self, name: str, subscript: str) -> str:
        name = f"<mi>{name}</mi>"
        return f"<msub>{name}<mi>{subscript}</mi></msub>" if subscript else name

    def words(self, text: str) -> str:
        return f"<mtext>\u00a0{html.escape(text)}\u00a0</mtext>"

    def name(self, text: str) -> str:
        return f"<mtext>{html.escape(text)}</mtext>"

    def sign(self, sign: str) -> str:
        return f"<mo>{html.escape(sign)}</mo>"

    def spaced(self, *parts: str) -> str:
        return "".join(parts)

    def touching(self, *parts: str) -> str:
        return f"<mrow>{''.join(parts)}</mrow>"

    def between(self, opening: str, inner: str, closing: str) -> str:
        return self.touching(self.sign(opening), self.touching(inner), self.sign(closing))

    def fraction(self, top: str, bottom: str) -> str:
        return f"<mfrac>{self.touching(top)}{self.touching(bottom)}</mfrac>"

    def stacked(self, expression: Expression) -> str:
        """A browser cannot wrap a fraction, so a long sum in one is set on several lines."""
        lines = break_formula(expression, _FRACTION_WIDTH, self)
        rows = "".join(f"<mtr><mtd>{line}</mtd></mtr>" for line in lines)
        return lines[0] if len(lines) == 1 else f'<mtable displaystyle="true">{rows}</mtable>'

    def power(self, base: str, exponent: str) -> str:
        return f"<msup>{self.touching(base)}{self.touching(exponent)}</msup>"


TEXT = Notation()
MATHML = _MathML()


def key_attribute(numeral: Numeral) -> str:
    """What lets a script find a number in HTML, MathML or SVG."""
    return f' data-key="{html.escape(visible(numeral.source.key))}"' if numeral.source else ""


def break_formula(formula: Expression, width: int, notation: Notation = TEXT) -> list[str]:
    """Lines of about `width` characters, broken before an equals sign if that is enough.

    >>> from gbexplain.expression import equal
    >>> break_formula(equal(Symbol("G"), Numeral("4") + Numeral("−16"), Numeral("−12")), 14)
    ['G = 4 + (−16)', '= −12']
    """
    plain_sides = list(TEXT.sides(formula))
    written_sides = plain_sides if notation is TEXT else notation.sides(formula)
    sides = [
        list(zip(plain, written, strict=True))
        for plain, written in zip(plain_sides, written_sides, strict=True)
    ]
    if len(sides) > 1 and len(sides[0]) == 1:  # a name stays with the start of its formula
        sides[:2] = [sides[0] + sides[1]]
    lines: list[list[str]] = [[]]
    used = 0
    for side in sides:
        fits = sum(len(plain) + 1 for plain, _ in side) <= width + 1
        for piece in [side] if fits else [[term] for term in side]:
            size = sum(len(plain) + 1 for plain, _ in piece)
            if used and used + size > width + 1:
                lines.append([])
                used = 0
            lines[-1] += [written for _, written in piece]
            used += size
    return [notation.spaced(*line) for line in lines]
