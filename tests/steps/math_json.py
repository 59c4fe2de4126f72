"""Works out an expression from `derive`'s JSON. It shares no code with the product."""

import math
import statistics

import numpy as np


def quantile(q, values, weights=None, lower=False):
    pairs, reached = sorted(zip(values, weights or [1] * len(values), strict=True)), 0
    wanted = q * sum(weight for _, weight in pairs)
    for i, (value, weight) in enumerate(pairs):  # noqa: B007
        reached += weight
        if reached >= wanted - (0 if lower else 1e-9):
            break
    return (value + pairs[i + 1][0]) / 2 if abs(reached - wanted) < 1e-9 and not lower else value


OPERATORS = {
    "Add": lambda *terms: math.fsum(terms),
    "Subtract": lambda a, b: a - b if abs(a - b) > 1e-12 else 0,
    "Negate": lambda a: -a,
    "Multiply": lambda *factors: math.prod(factors),
    "Divide": lambda a, b: a / b,
    "Power": pow,
    "Exp": math.exp,
    "Ln": math.log,
    "Lb": math.log2,
    "Abs": abs,
    "Sign": lambda a: (a > 0) - (a < 0),
    "Min": min,
    "Max": max,
    "Median": lambda *values: statistics.median(values),
    "Less": lambda a, b: int(a < b - 1e-9),
    "List": lambda *items: list(items),
    "Quantile": quantile,
    "LowerQuantile": lambda *operands: quantile(*operands, lower=True),
    "Percentile": lambda q, values: np.quantile(values, q),
}


def calculate(expression, steps):
    """A key among the operands stands for its value in `steps`."""
    if isinstance(expression, list):
        operator, *operands = expression
        return OPERATORS[operator](*(calculate(operand, steps) for operand in operands))
    return steps[expression]["value"] if isinstance(expression, str) else expression
