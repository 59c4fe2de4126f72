"""The numbers of models side by side. `trees/comparison.py` has the kernels.

Models have the same keys, so here each starts with its model's letter: `a.predict.row1`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

import numpy as np

from gbexplain.expression import Constant, Each, Expression, Symbol, Value, phrase, rewrite, total
from gbexplain.steps.finished import Followed
from gbexplain.steps.model_figures import dotted
from gbexplain.steps.others import Others
from gbexplain.steps.predicted import Predicted
from gbexplain.steps.shap import Explained, base_name
from gbexplain.steps.step import Definition, Given, Key, Place, Step, step
from gbexplain.trees.comparison import Comparison, class_order, factor

LISTED_MOVES = 8  # features in a row's table, before the others


@dataclass
class Side:
    """One of the models."""

    position: int
    label: str
    row: Callable[[int], Followed]

    @property
    def letter(self) -> str:
        return ascii_lowercase[self.position]

    def own(self, part: Expression) -> Expression:
        """One of its numbers, under the key that it has here."""
        if isinstance(part, Each):
            return Each(lambda row: rewrite(part.term(row), self.own), part.rows)
        if isinstance(part, Given) and part.key:
            key = f"{self.letter}.{part.key}"
            return Given(key, part.letter, part.value, f"{part.words} ({self.label})", part.style)
        return OfSide(self, part) if isinstance(part, Step) else part


class OfSide(Step):
    def __init__(self, side: Side, own: Step):
        super().__init__(own.place, own.definition)
        self.side = side
        self.own = own

    @cached_property
    def key(self) -> str:
        return f"{self.side.letter}.{self.own.key}"

    @property
    def words(self) -> str:
        return f"{self.own.words} ({self.side.label})"

    @cached_property
    def expression(self) -> Expression:
        return rewrite(self.own.expression, self.side.own)

    @cached_property
    def value(self) -> Value:
        return self.own.value


class Named(OfSide):
    """For a formula that has the same number of another model too."""

    @property
    def symbol(self) -> Expression:
        return phrase(self.own.symbol, f"of {self.side.letter}")


class Aligned(Place):
    """A model's number, put in the first model's terms."""

    def __init__(self, own: Step, formula: Expression):
        self.own = own
        self.formula = formula
        self.at = Key("", name=own.key)

    @step("aligned", "for the first model's class and on the scale that the link takes", "fixed")
    def aligned(self) -> Expression:
        return self.formula

    def key(self, name: str) -> str:
        return f"{self.own.key}.{name}"

    def describe(self, definition: Definition) -> str:
        return f"{self.own.words}, {definition.words}"


class Compared(Place):
    """Over all the rows."""

    def __init__(self, comparison: Comparison, sides: Sequence[Side]):
        self.comparison = comparison
        self.sides = sides
        self.at = Key("")

    @step("mean", "the mean gap between the models' predictions", "fixed", obscurity=0)
    def mean_gap(self) -> Expression:
        gaps = self.comparison.gaps

        def gap(row: int | None) -> Expression:
            return Given("", "gap", gaps) if row is None else OneRow(self, row).gap

        return total(Each(gap, np.arange(len(gaps)))) / Constant(len(gaps), "n")

    def recorded(self, name: str) -> Value | None:
        return self.comparison.gaps.mean()

    def key(self, name: str) -> str:
        return name


class OneRow(Place):
    """For the output whose gap is widest."""

    def __init__(self, compared: Compared, row: int):
        self.comparison = compared.comparison
        self.sides = compared.sides
        self.row = row
        self.first = self.comparison.rows[0].model
        self.at = Key("", name=self.followed(self.sides[0]).label)

    def followed(self, side: Side) -> Followed:
        return side.row(int(self.comparison.positions[side.position][self.row]))

    def output(self, side: Side) -> int:
        rows = self.comparison.rows[side.position]
        k = int(self.comparison.widest[self.row])
        order = class_order(rows.model, self.first)
        return order[k] if order and len(rows.predictions) > 1 else k

    def prediction(self, side: Side) -> Step:
        row = self.followed(side)
        own = Named(side, Predicted(row, self.output(side)).predict)
        is_reversed = len(row.rows.predictions) == 1 and class_order(row.rows.model, self.first)
        return Aligned(own, 1 - own).aligned if is_reversed else own

    @step("gap", "the gap between the models' predictions for", "fixed", obscurity=0)
    def gap(self) -> Expression:
        predictions = sorted(map(self.prediction, self.sides), key=lambda each: each.value)
        return predictions[-1] - predictions[0]

    def recorded(self, name: str) -> Value | None:
        return self.comparison.gaps[self.row]

    def key(self, name: str) -> str:
        return dotted(name, self.at.name)

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.followed(self.sides[0]).name}"


class Moved:
    """Why a row's raw score moved between two models, in lines: the base, each feature, their sum.

    `numbers` has each model's lines, as `Comparison.parts` gives them.
    """

    def __init__(self, row: OneRow, numbers: Sequence[list[float]]):
        self.row = row
        self.numbers = numbers
        names = row.comparison.feature_names
        self.names = [base_name(names), *names]
        self.last = len(self.names)
        self.sizes = np.abs(np.subtract(numbers[1], numbers[0]))
        self.ranked = sorted(range(1, self.last), key=lambda line: -self.sizes[line])
        self.explained = [Explained(row.followed(side)) for side in row.sides]

    def part(self, side: Side, line: int) -> Step | Constant:
        """A feature that a model lacks counts for 0."""
        if line == self.last:
            return OfLine(self, line, side).sum_of_parts
        explained = self.explained[side.position]
        places = self.row.comparison.places[side.position]
        if line and line - 1 not in places:
            return Constant(0)
        whole = explained.whole(self.row.output(side), places.index(line - 1) if line else None)
        own = Named(side, whole.shap if line else whole.shap_base)
        scale = factor(explained.model, self.row.first)
        times = Given("", "scale", scale, style="short")
        return own if scale == 1 else Aligned(own, times * own).aligned

    def change(self, line: int) -> Step:
        return OfLine(self, line).change

    def others(self, side: Side | None) -> Others:
        """Of one model's values, or else of the changes."""
        lines = self.ranked[LISTED_MOVES:]
        whole = OfLine(self, self.last, side).sum_of_parts if side else self.change(self.last)
        terms = [self.part(side, line) if side else self.change(line) for line in lines]
        return Others(whole.key, "features", terms, whole.words)

    def every_step(self) -> Iterator[Expression]:
        for line in range(self.last + 1):
            yield from (self.change(line), *(self.part(side, line) for side in self.row.sides))
        for side in (None, *self.row.sides):
            yield from self.others(side).every_step()


class OfLine(Place):
    def __init__(self, moved: Moved, line: int, side: Side | None = None):
        self.moved = moved
        self.line = line
        self.side = side
        self.name = None if line == moved.last else moved.names[line]
        self.at = Key("", name=moved.row.at.name, cell=line)

    @step("change", "the change from the first model to the second in", "fixed", obscurity=0)
    def change(self) -> Expression:
        before, after = (self.moved.part(side, self.line) for side in self.moved.row.sides)
        return after - before

    @step("F", "the sum of", "fixed")
    def sum_of_parts(self) -> Expression:
        assert self.side is not None
        return total([self.moved.part(self.side, line) for line in range(self.moved.last)])

    def recorded(self, name: str) -> Value | None:
        before, after = (own[self.line] for own in self.moved.numbers)
        return (before, after)[self.side.position] if self.side else after - before

    def key(self, name: str) -> str:
        return dotted(self.side.letter if self.side else None, name, self.at.name, self.name)

    def symbol(self, definition: Definition) -> Expression:
        return Symbol(definition.symbol, self.side.letter if self.side else "")

    def describe(self, definition: Definition) -> str:
        what = f"the SHAP value of {self.name}" if self.line else "the SHAP base"
        what = what if self.name else "the base and the SHAP values"
        whose = f" ({self.side.label})" if self.side else ""
        return f"{definition.words} {what} for {self.moved.explained[0].followed.name}{whose}"


def moves(compared: Compared, rows: Value) -> list[Moved]:
    """For these rows, whose SHAP values are worked out together."""
    columns = [
        np.vstack([each.bases, each.values, each.margins]).T.tolist()
        for each in compared.comparison.parts(rows)
    ]
    return [
        Moved(OneRow(compared, row), numbers)
        for row, *numbers in zip(rows.tolist(), *columns, strict=True)
    ]
