"""A number's expression, and those of its inputs, as far as the data. Shaped like MathJSON."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gbexplain.expression import (
    OPERATIONS,
    Constant,
    Each,
    Expression,
    Operation,
    Quantity,
    decided,
)
from gbexplain.problem import Dataset
from gbexplain.steps.step import Step

MOST_STEPS = 100_000
OPERATORS = [*(name for name in OPERATIONS if name != "Sum"), "Best"]


@dataclass
class Derived:
    value: float | str | list[float] | None
    expression: list[Any] | None


class Derivation:
    def __init__(self, data: Dataset | None):
        self.data = data
        self.steps: dict[str, Derived] = {}
        self.complete = True
        self._waiting: deque[Step] = deque()

    def add(self, quantity: Quantity) -> str:
        """Its expression is filled in by `finish`."""
        if quantity.key not in self.steps:
            value = quantity.value
            self.steps[quantity.key] = Derived(
                value if isinstance(value, str | None) else value + 0, None
            )
            if isinstance(quantity, Step):
                self._waiting.append(quantity)
        return quantity.key

    def finish(self) -> None:
        """Nearest inputs first, so that a derivation which is cut short has its top whole."""
        while self._waiting and len(self.steps) <= MOST_STEPS:
            step = self._waiting.popleft()
            written = self._written(step.expression, step)
            self.steps[step.key].expression = (
                written if isinstance(written, list) else ["Add", written]
            )
        self.complete &= not self._waiting

    def _terms(self, terms: Each, step: Step) -> Iterator[Any]:
        """Where one more column would pass the limit, these cells need only keys and values."""
        column = terms.term(None)
        data = self.data
        is_long = len(terms.rows) > MOST_STEPS / 100
        if not (data and data.n_rows >= MOST_STEPS and is_long and isinstance(column, Step)):
            yield from (self._written(term, step) for term in terms.listed().operands)
            return
        self.complete = False
        ids = data.ids
        for row, value in zip(terms.rows.tolist(), column.value[terms.rows].tolist(), strict=True):
            self.steps.setdefault(key := f"{column.key}.{ids[row]}", Derived(value + 0, None))
            yield key

    def _written(self, expression: Expression, step: Step) -> Any:
        expression = decided(expression, step.value_of)
        if isinstance(expression, Constant):
            return expression.value
        if isinstance(expression, Quantity):
            return self.add(expression) if expression.key else float(expression.value)
        if isinstance(expression, Each):
            return ["List", *self._terms(expression, step)]
        assert isinstance(expression, Operation)
        operands = [self._written(operand, step) for operand in expression.operands]
        if expression.operator in ("Sum", "Median"):
            return ["Add" if expression.operator == "Sum" else "Median", *(operands[0][1:] or [0])]
        return [expression.operator, *operands]
