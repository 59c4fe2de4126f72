"""Finding a number of models side by side, by its key."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from gbexplain.problem import InputError
from gbexplain.steps.compared import Compared, OneRow, Side, moves
from gbexplain.steps.finished_run import FinishedRun
from gbexplain.steps.keys import Keys
from gbexplain.steps.model_keys import (
    FOLLOWED_ROWS,
    SEARCHED_ROWS,
    ModelKeys,
    Numbers,
    entries_of,
    named_in,
)
from gbexplain.steps.step import Entry, Given, Step
from gbexplain.trees.comparison import Comparison


class ComparedKeys(ModelKeys):
    """It has no rows of its own: they are each model's."""

    def __init__(self, models: dict[str, ModelKeys], comparison: Comparison):
        self.models = list(models.values())
        first = self.models[0]
        super().__init__(first.steps, [], first.row, False, lambda: None, lambda: None)
        sides = [Side(i, label, models[label].row) for i, label in enumerate(models)]
        self.compared = Compared(comparison, sides)
        self.comparison = comparison

    def _gaps(self, rows: list[int]) -> Numbers:
        yield self.compared.mean_gap
        for row in (OneRow(self.compared, row) for row in rows):
            yield from (row.gap, *map(row.prediction, row.sides))

    def _moves(self, rows: list[int]) -> Numbers:
        if rows and not self.comparison.why_no_moves:
            for moved in moves(self.compared, np.array(rows)):
                yield from moved.every_step()

    def _numbers_like(self, text: str) -> Numbers:
        labels = self.models[0].labels
        rows = named_in(text, [labels[i] for i in self.comparison.positions[0].tolist()])
        yield from self._gaps(rows)
        yield from self._moves(rows)

    def find(self, typed: str) -> Step | Given:
        letter, _, rest = typed.strip().partition(".")
        sides = [side for side in self.compared.sides if side.letter == letter.lower()]
        if not sides or rest.endswith(".aligned") or rest.startswith("sum_of_parts."):
            return super().find(typed)
        own = sides[0].own(_of_model(self.models[sides[0].position], rest))
        assert isinstance(own, Step | Given)
        return own

    def of_rows(self) -> Iterator[Entry]:
        widest = self.comparison.order.tolist()
        yield from entries_of(self._gaps(widest[:SEARCHED_ROWS]), 0)
        yield from entries_of(self._moves(widest[:FOLLOWED_ROWS]), 0.3)

    def of_trees(self) -> Iterator[Entry]:
        for side, model in zip(self.compared.sides, self.models, strict=True):
            yield from entries_of((side.own(entry.quantity) for entry in model.of_trees()), 0.9)


def _of_model(model: ModelKeys, typed: str) -> Step | Given:
    """What a finished model does not know may be a number of the run that grew it."""
    try:
        return model.find(typed)
    except InputError:
        if isinstance(model.steps, FinishedRun):
            with suppress(InputError):
                return Keys(model.steps.run).number(typed)
        raise
