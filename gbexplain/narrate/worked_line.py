"""A step as a line of arithmetic that is true on a calculator.

The result is the exact value, rounded. The operands get the fewest digits that lead to it:
(−32.17)² / (3 + 1) is 258.73, so the line for 258.67 is written with −32.1667.
Where no digits lead to it, as under a library's float32, `≈` covers that rounding and no more.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.expression import (
    Constant,
    Each,
    Expression,
    Numeral,
    Operation,
    Quantity,
    Value,
    Words,
    apply,
    decided,
    equal,
    evaluate,
    in_symbols,
    leaves,
    phrase,
    rewrite,
    total,
)
from gbexplain.narrate.number_format import (
    HUGE,
    TINY,
    Figures,
    as_fraction,
    decimals_needed,
    in_full,
    read_back,
    rounded,
    scientific,
)
from gbexplain.steps.step import Given, Step, Style

LONGEST_LIST = 12  # terms that are written out
_FIRST_TERMS = 2
_FEW_VALUES = 4
_MOST_EXTRA_DIGITS = 10
_FLOAT32_ERROR = 1e-6  # as a share of a number, after a few operations
_IN_ORDER = ("Median", "Quantile", "LowerQuantile", "Percentile")

ValueOf = Callable[[Any], Value]


def formula_of(
    step: Step, inline: Sequence[str] = (), value_of: ValueOf | None = None
) -> Expression:
    """A step's expression, with the steps named in `inline` replaced by theirs."""
    value_of = value_of or step.value_of

    def opened(part: Expression) -> Expression:
        if isinstance(part, Each):
            return Each(lambda row: settled(part.term(row)), part.rows)
        is_inlined = isinstance(part, Step) and part.name in inline
        return settled(part.expression) if isinstance(part, Step) and is_inlined else part

    def settled(expression: Expression) -> Expression:
        return rewrite(decided(expression, value_of), opened)

    formula = settled(step.expression)
    match formula:
        case Operation(operator="Negate", operands=(Operation(operator="Subtract") as inner,)):
            return inner.operands[1] - inner.operands[0]  # −(y − F) is F − y
    return formula


def symbols_of(step: Step, inline: Sequence[str] = (), subscripts: bool = True) -> Expression:
    def one_row(part: Expression) -> Expression:
        return part.term(int(part.rows[0])) if isinstance(part, Each) and len(part.rows) else part

    return in_symbols(rewrite(formula_of(step, inline), one_row), subscripts)


def worked(
    figures: Figures,
    step: Step,
    *before: Expression,
    inline: Sequence[str] = (),
    value_of: ValueOf | None = None,
    show_copy: bool = False,
) -> Expression:
    """`before` are the sides to open with, such as the step's symbol.

    With `value_of`, the step is worked from other numbers than the run's own. With
    `show_copy`, the result of a step that only repeats a number leads on to that number.
    """
    formula = formula_of(step, inline, value_of)
    with np.errstate(all="ignore"):
        result = evaluate(formula, value_of) if value_of else step.value
        line = Line(figures, formula, result, value_of or step.value_of, step.style)
        return line.write(None if value_of else step, before, show_copy)


def calculated(
    figures: Figures,
    name: Expression,
    formula: Expression,
    symbols: bool = False,
    result: Number = None,
) -> Expression:
    """A formula whose numbers are no steps of a run. `result` is its value, if that is at hand."""

    def value_of(leaf: Any) -> Value:
        return leaf.value

    with np.errstate(all="ignore"):
        line = Line(
            figures, formula, evaluate(formula, value_of) if result is None else result, value_of
        )
        return line.write(before=[name, in_symbols(formula)] if symbols else [name])


def sum_line(figures: Figures, parts: Sequence[Step], whole: Step) -> Expression:
    """A sum over some rows, from the sums over its parts."""
    line = Line(figures, total(list(parts)), whole.value, whole.value_of, whole.style)
    return line.write(whole, [whole.symbol])


@dataclass
class Line:
    figures: Figures
    formula: Expression
    result: Number
    value_of: ValueOf
    style: Style = "fixed"

    def write(
        self,
        source: Quantity | None = None,
        before: Sequence[Expression] = (),
        show_copy: bool = False,
    ) -> Expression:
        shown = self._written_out(self.formula)
        is_abridged = any(isinstance(leaf, Words) for leaf in leaves(shown))
        sides = [shown, self._summed(self.formula)] if is_abridged else [shown]
        numerals, result, is_true = self._with_digits(sides)
        middle = None if is_abridged else _middle_step(numerals[0])
        kept = [side for side in [*numerals, middle] if side and not _is_one_number(side)]
        copied = [x for x in leaves(numerals[0]) if isinstance(x, Numeral)]
        if show_copy and copied and not kept:
            source = copied[0].source
        answer = Numeral(result, source)
        if is_true:
            return equal(*before, *kept, answer)
        if self._is_only_rounding(sides[-1]):
            return apply("Approximately", equal(*before, *kept), answer)
        working = equal(*before, *kept)
        if (value := _calculate(numerals[-1])) is not None:
            working = equal(*before, *kept, Numeral(self.figures.fixed(value)))
        if isinstance(source, Step) and source.place.is_noise:
            return phrase(working, "which but for the library's rounding is", answer)
        # No run should come here. If one does, the page shows both numbers.
        return phrase(working, "but the value in use is", answer)

    def _is_only_rounding(self, side: Expression) -> bool:
        """Whether float32's rounding of each number explains the gap between side and result."""

        def value_with(nudged: Quantity | None) -> float:
            def value_of(leaf: Any) -> float:
                return float(self.value_of(leaf)) * (1 + _FLOAT32_ERROR * (leaf is nudged))

            with np.errstate(all="ignore"):
                return float(evaluate(side, lambda leaf: np.float64(value_of(leaf))))

        value = value_with(None)
        result = float(self.result)
        if value == result:
            return True
        gap = abs(value - result)
        gap -= _FLOAT32_ERROR * abs(result) + 0.5 * 10.0**-self.figures.digits
        quantities = {leaf for leaf in leaves(side) if isinstance(leaf, Quantity)}
        return gap <= 0 or gap <= sum(abs(value_with(each) - value) for each in quantities)

    def _terms(self, items: Expression) -> tuple[int, Callable[[int], list[Expression]]] | None:
        """A list's length, and a way to get its first terms."""
        if isinstance(items, Each):
            return len(items.rows), lambda most: list(items.listed(most).operands)
        if isinstance(items, Operation) and items.operator == "List":
            return len(items.operands), lambda most: list(items.operands[:most])
        return None

    def _written_out(self, formula: Expression) -> Expression:
        """Each list as its terms, or its first terms and how many more there are."""
        if listed := self._terms(formula):
            count, first = listed
            if count <= LONGEST_LIST:
                return apply("List", *(first(count) or [Constant(0)]))
            return apply("List", *first(_FIRST_TERMS), Words(f"… ({count - _FIRST_TERMS:,} more)"))
        if not isinstance(formula, Operation):
            return formula
        operands = formula.operands
        if formula.operator in _IN_ORDER:
            values = next(operand for operand in operands if isinstance(operand, Each))
            rows = values.rows[np.argsort(evaluate(values, self.value_of), kind="stable")]
            operands = tuple(replace(x, rows=rows) if isinstance(x, Each) else x for x in operands)
        return Operation(formula.operator, tuple(map(self._written_out, operands)))

    def _summed(self, formula: Expression) -> Expression:
        """The formula with each long list worked out, so that there is something to check."""
        if not isinstance(formula, Operation):
            return formula
        lengths = [listed[0] for listed in map(self._terms, formula.operands) if listed]
        if max(lengths, default=0) <= LONGEST_LIST:
            operands = (x if self._terms(x) else self._summed(x) for x in formula.operands)
            return self._written_out(Operation(formula.operator, tuple(operands)))
        if formula is not self.formula:
            return Given("", "", evaluate(formula, self.value_of), style="short")
        return self._by_value(formula) or Given("", "", self.result, style=self.style)

    def _by_value(self, formula: Operation) -> Expression | None:
        """A long sum of a few distinct values, as how many there are of each."""
        terms = formula.operands[0]
        if formula.operator != "Sum" or not isinstance(terms, Each):
            return None
        values = evaluate(terms, self.value_of).astype(float)
        if len(np.unique(values[:100])) > _FEW_VALUES:
            return None
        _, firsts, counts = np.unique(values, return_index=True, return_counts=True)
        if len(counts) > _FEW_VALUES:
            return None
        rows = terms.rows[firsts].tolist()
        return total(
            [Constant(n) * terms.term(row) for n, row in zip(counts.tolist(), rows, strict=True)]
        )

    def _with_digits(self, sides: list[Expression]) -> tuple[list[Expression], str, bool]:
        """The sides with numbers in them, the result, and whether the last side gives it."""
        quantities = [x for side in sides for x in leaves(side) if isinstance(x, Quantity)]
        values = {x: self.value_of(x) for x in quantities}
        if self.figures.fractions and all(map(as_fraction, [self.result, *values.values()])):
            texts = {x: self.figures.text(value, _style(x)) for x, value in values.items()}
            return (
                _filled(sides, texts),
                self.figures.fixed(self.result),
                self._is_only_rounding(sides[-1]),
            )
        usual = self.figures.digits
        for result in self._results():
            least = usual if "e" in result else max(usual, len(result.partition(".")[2]))
            least = usual if self.style == "whole" else least
            for digits in range(least, least + _MOST_EXTRA_DIGITS + 1):
                texts = {
                    x: _operand(v, _style(x), digits, digits - least) for x, v in values.items()
                }
                filled = _filled(sides, texts)
                if _is_one_number(filled[-1]):  # which is not printed beside the result
                    return filled, result, self._is_only_rounding(sides[-1])
                if _gives(filled[-1], result):
                    return filled, result, True
        texts = {x: _operand(value, _style(x), usual + 2, 2) for x, value in values.items()}
        return _filled(sides, texts), next(self._results()), False

    def _results(self) -> Iterator[str]:
        """The result as usual, and then as it may have to be written to be true."""
        usual, size = Figures(self.figures.digits), abs(float(self.result))
        yield usual.text(self.result, self.style)
        if 0 < size < min(TINY, 0.5 * 10.0**-usual.digits):
            yield usual.text(0, self.style)  # what is left of 12.8 − 12.8 in binary
        if self.style != "whole" and TINY <= size < HUGE:
            # A value exactly halfway, which rounded operands only ever creep up on.
            yield rounded(self.result, usual.digits + 1)
            # A library's float32 holds only about seven digits.
            fewer = [d for d in reversed(range(usual.digits)) if size >= 10.0 ** (3 - d)]
            yield from (rounded(self.result, decimals) for decimals in fewer)
            yield from (scientific(self.result, d) for d in (6, 5, 4, 3) if size >= 10.0 ** (d + 1))


def _style(quantity: Quantity) -> Style:
    if isinstance(quantity, Step) and quantity.place.is_column:
        return "short"
    return quantity.style if isinstance(quantity, Step | Given) else "short"


def _operand(value: Number, style: Style, digits: int, extra: int) -> str:
    if style == "whole":
        return in_full(value)
    if value and not TINY <= abs(value) < HUGE and (extra or abs(value) > 1 or digits < 6):
        return scientific(value, 1 + extra if abs(value) < 1 else 6 + extra)
    return rounded(value, digits if style == "fixed" else decimals_needed(value, digits))


def _filled(sides: list[Expression], texts: dict[Quantity, str]) -> list[Expression]:
    def leaf(part: Expression) -> Expression:
        if isinstance(part, Quantity):
            return Numeral(texts[part], part if part.key else None)
        return part

    return [_without_idle_signs(rewrite(side, leaf)) for side in sides]


def _without_idle_signs(side: Expression, is_exponent: bool = False) -> Expression:
    """−0 is 0, and e^(−(−0.6)) is e^(0.6). Elsewhere −(−58) stays, since it is the point."""
    if not isinstance(side, Operation):
        return side
    first = side.operands[0]
    if side.operator == "Negate" and isinstance(first, Numeral):
        value = read_back(first.text)
        if value == 0 or (is_exponent and value < 0):
            return Numeral(first.text.removeprefix("−"), first.source)
    is_power = side.operator == "Exp"
    return Operation(side.operator, tuple(_without_idle_signs(x, is_power) for x in side.operands))


def _calculate(side: Expression) -> Number | None:
    """What a calculator makes of it."""

    def typed(leaf: Numeral | Constant) -> Fraction:
        return read_back(leaf.text) if isinstance(leaf, Numeral) else Fraction(leaf.value)

    try:
        value = evaluate(side, typed)
        return value if isinstance(value, Fraction) else Fraction(f"{float(value):.15g}")
    except (ArithmeticError, ValueError):
        return None


def _gives(side: Expression, result: str) -> bool:
    value = _calculate(side)
    if value is None:
        return False
    last_place = int(Decimal(result.replace("−", "-")).as_tuple().exponent)
    # 27 stands for 27.00, so a line that gives 27.4 does not give it.
    half = Fraction(10) ** (last_place if "." in result else -2) / 2
    beyond = (value - read_back(result)) * (-1 if value < 0 else 1)
    return bool(-half <= beyond < half)


def _is_one_number(side: Expression) -> bool:
    if not isinstance(side, Operation):
        return True
    only, *others = side.operands
    if side.operator == "Negate":
        return isinstance(only, Numeral) and not only.text.startswith("−")
    return side.operator in ("Sum", "List") and not others and _is_one_number(only)


def _middle_step(side: Expression) -> Expression | None:
    """62² / (3 + 1) is 3844 / 4. That is shown where both are whole numbers."""
    if not isinstance(side, Operation) or side.operator != "Divide":
        return None
    top = side.operands[0]
    if (
        not isinstance(top, Operation)
        or top.operator not in ("Power", "Sum")
        or _is_one_number(top)
    ):
        return None
    parts = [_calculate(part) for part in side.operands]
    if not all(part is not None and part.denominator == 1 and abs(part) < 1e12 for part in parts):
        return None
    return apply("Divide", *(Numeral(in_full(part)) for part in parts))
