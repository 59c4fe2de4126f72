"""Arithmetic as data. It knows nothing of boosting.

A formula is written once, with Python's own operators, and the result is a tree:

    >>> G, H = Symbol("G"), Symbol("H")
    >>> weight = -G / (H + 1)
    >>> weight.operator, evaluate(weight, lambda leaf: {G: 62, H: 3}.get(leaf, 1))
    ('Divide', -15.5)

That one tree is then evaluated, printed in symbols or with numbers in it, and written as JSON.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

Value = Any  # a float, a Fraction, or an array whose first axis is the rows of a table
Operand: TypeAlias = "Expression | float"


class Expression:
    def __add__(self, other: Operand) -> "Operation":
        return _joined("Add", self, other)

    def __radd__(self, other: float) -> "Operation":
        return apply("Add", other, self)

    def __sub__(self, other: Operand) -> "Operation":
        return apply("Subtract", self, other)

    def __rsub__(self, other: float) -> "Operation":
        return apply("Subtract", other, self)

    def __mul__(self, other: Operand) -> "Operation":
        return _joined("Multiply", self, other)

    def __rmul__(self, other: float) -> "Operation":
        return apply("Multiply", other, self)

    def __truediv__(self, other: Operand) -> "Operation":
        return apply("Divide", self, other)

    def __rtruediv__(self, other: float) -> "Operation":
        return apply("Divide", other, self)

    def __pow__(self, other: Operand) -> "Operation":
        return apply("Power", self, other)

    def __neg__(self) -> "Operation":
        return apply("Negate", self)

    def __abs__(self) -> "Operation":
        return apply("Abs", self)


class Operation(Expression):
    def __init__(self, operator: str, operands: tuple[Expression, ...]):
        self.operator, self.operands = operator, operands


class Constant(Expression):
    """Part of the formula itself: a count, 1, 2 or ½."""

    def __init__(self, value: float, letter: str = ""):
        self.value, self.letter = value, letter


class Symbol(Expression):
    """A letter or a short name, with any subscript. Never a user's text."""

    def __init__(self, name: str, subscript: object = ""):
        self.name, self.subscript = name, str(subscript)


class Words(Expression):
    """Words inside a formula. They may be a user's, and are always shown as they are."""

    def __init__(self, text: str):
        self.text = text


class Name(Words):
    """What a function is of, as in Entropy(Sunny). It has no space around it."""


class Quantity(Expression):
    """A number with a name, which other formulas use without repeating its own."""

    @property
    def key(self) -> str:
        raise NotImplementedError

    @property
    def symbol(self) -> Expression:
        raise NotImplementedError

    @property
    def value(self) -> Value:
        raise NotImplementedError


class Numeral(Expression):
    """A number as it is printed, and the quantity that it stands for."""

    def __init__(self, text: str, source: Quantity | None = None):
        self.text, self.source = text, source


@dataclass(eq=False)
class Each(Expression):
    """A list with a term for each of some rows. `term(None)` is the whole column at once."""

    term: Callable[[int | None], Expression]
    rows: Value

    def listed(self, most: int | None = None) -> Operation:
        return apply("List", *map(self.term, self.rows[:most].tolist()))


HALF = Constant(0.5)


def apply(operator: str, *operands: Operand) -> Operation:
    return Operation(
        operator, tuple(x if isinstance(x, Expression) else Constant(x) for x in operands)
    )


def _joined(operator: str, left: Expression, right: Operand) -> Operation:
    """a + b + c is one sum of three terms."""
    if isinstance(left, Operation) and left.operator == operator:
        return apply(operator, *left.operands, right)
    return apply(operator, left, right)


def total(terms: Each | list[Expression]) -> Operation:
    return apply("Sum", terms if isinstance(terms, Each) else apply("List", *terms))


def exp(x: Operand) -> Operation:
    return apply("Exp", x)


def ln(x: Operand) -> Operation:
    return apply("Ln", x)


def log2(x: Operand) -> Operation:
    return apply("Lb", x)  # MathJSON's name for the binary logarithm


def sign(x: Operand) -> Operation:
    return apply("Sign", x)


def clip(x: Expression, low: Operand, high: Operand) -> Operation:
    return apply("Max", low, apply("Min", high, x))


def equal(*sides: Operand) -> Operation:
    return apply("Equal", *sides)


def phrase(*parts: Expression | str) -> Operation:
    """Formulas and words, one after another."""
    return apply("Phrase", *(Words(x) if isinstance(x, str) else x for x in parts))


def quantile(values: Value, weights: Value, q: float, lower: bool = False) -> float:
    """The first value, going up, at which the rows so far hold a share q of the weight.

    Where they hold exactly q, anything up to the next value is as good. The midpoint is taken,
    which makes a median the mean of the middle two, unless `lower` asks for the first.

    >>> values, weights = np.array([1.0, 2.0, 3.0, 10.0]), np.ones(4)
    >>> quantile(values, weights, 0.5), quantile(values, weights, 0.5, lower=True)
    (2.5, 2.0)
    """
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    wanted = q * reached[-1]
    slack = 0 if lower else 1e-12 * reached[-1]
    first = int(np.searchsorted(reached, wanted - slack))
    exactly = not lower and first + 1 < len(order) and reached[first] <= wanted + slack
    return float(values[order[first]] + values[order[first + exactly]]) / 2


def _floats(values: Value) -> Value:
    return np.asarray(values, dtype=float)


def _quantiles(lower: bool) -> Callable[..., Value]:
    def of(q: Value, values: Value, weights: Value = None) -> Value:
        weights = np.ones(len(values)) if weights is None else _floats(weights).ravel()
        share = float(np.max(q))
        return np.apply_along_axis(quantile, 0, _floats(values), weights, share, lower)[()]

    return of


Operations = Mapping[str, Callable[..., Value]]

OPERATIONS: Operations = {
    "Add": lambda *terms: reduce(operator.add, terms),
    "Subtract": operator.sub,
    "Negate": operator.neg,
    "Multiply": lambda *factors: reduce(operator.mul, factors),
    "Divide": operator.truediv,
    "Power": operator.pow,
    "Exp": lambda x: np.exp(_floats(x)),
    "Ln": lambda x: np.log(_floats(x)),
    "Lb": lambda x: np.log2(_floats(x)),
    "Sqrt": lambda x: np.sqrt(_floats(x)),
    "Abs": abs,
    "Sign": np.sign,
    "Min": lambda *values: reduce(np.minimum, values),
    "Max": lambda *values: reduce(np.maximum, values),
    # 1 or 0. Numbers that differ only by rounding noise are equal.
    "Less": lambda a, b: (a < b - 1e-9 * abs(b)) * 1,
    "List": lambda *items: np.array(np.broadcast_arrays(*items)),
    "Sum": lambda items: items.sum(axis=0),
    "Median": lambda items: np.median(_floats(items), axis=0),
    "Quantile": _quantiles(lower=False),
    "LowerQuantile": _quantiles(lower=True),
    "Percentile": lambda q, items: np.quantile(_floats(items), float(np.max(q)), axis=0),
}


def evaluate(
    expression: Expression,
    value_of: Callable[[Any], Value],
    operations: Operations = OPERATIONS,
) -> Value:
    """`value_of` gives each leaf's value. `If` works out only the branches that it needs."""
    if isinstance(expression, Each):
        return evaluate(expression.term(None), value_of, operations)[expression.rows]
    if not isinstance(expression, Operation):
        return value_of(expression)
    if expression.operator == "If":
        condition, one, other = expression.operands
        holds = np.asarray(evaluate(condition, value_of, operations))
        if holds.all() or not holds.any():
            return evaluate(one if holds.all() else other, value_of, operations)
        return np.where(holds, *(evaluate(x, value_of, operations) for x in (one, other)))
    values = [evaluate(operand, value_of, operations) for operand in expression.operands]
    return operations[expression.operator](*values)


def rewrite(expression: Expression, leaf: Callable[[Any], Expression]) -> Expression:
    """The same formula, with each leaf replaced."""
    if isinstance(expression, Operation):
        operands = tuple(rewrite(operand, leaf) for operand in expression.operands)
        return Operation(expression.operator, operands)
    return leaf(expression)


def decided(expression: Expression, value_of: Callable[[Any], Value]) -> Expression:
    """The formula with each `If` replaced by the branch that applies."""
    if not isinstance(expression, Operation):
        return expression
    if expression.operator == "If":
        condition, one, other = expression.operands
        holds = evaluate(condition, value_of)
        if np.ndim(holds) == 0:  # a whole column may take both
            return decided(one if holds else other, value_of)
    return Operation(expression.operator, tuple(decided(x, value_of) for x in expression.operands))


def leaves(expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from leaves(operand)
    else:
        yield expression


def in_symbols(expression: Expression, subscripts: bool = True) -> Expression:
    def leaf(part: Expression) -> Expression:
        if isinstance(part, Each):
            return rewrite(part.term(None), leaf)
        if isinstance(part, Constant) and part.letter:
            return Symbol(part.letter)
        part = part.symbol if isinstance(part, Quantity) else part
        return Symbol(part.name) if isinstance(part, Symbol) and not subscripts else part

    return rewrite(expression, leaf)
