"""Finished trees whose numbers are those of the run that grew them, and so lead to its table."""

import math
from collections.abc import Iterator

from gbexplain.expression import Expression
from gbexplain.steps.finished import Finished, Followed
from gbexplain.steps.givens import ALL_TREES
from gbexplain.steps.step import AnyRun, Given, Key, NoSuchNumber, Step
from gbexplain.trees.model import Model


class FinishedRun(Finished):
    def __init__(self, run: AnyRun, model: Model):
        super().__init__(model, {})
        self.run = run

    def _at(self, node: int) -> Key:
        tree = self.forest.tree_of[node]
        k = int(self.forest.outputs[tree]) if self.run.n_trees > 1 else 0
        return Key("", int(self.forest.iterations[tree]), k, self.forest.path(node))

    def base(self, k: int) -> Step:
        return super().base(k) if self.model.is_mean else self.run.base(k).base

    def start(self, row: Followed, k: int) -> Expression:
        if self.model.offset and row.cell is not None:
            return self.run.offset(self.run.data, row.cell)
        return super().start(row, k)

    def answer(self, leaf: int) -> Expression:
        k = int(self.forest.outputs[self.forest.tree_of[leaf]])
        return self.run.group(self._at(leaf)).added_to(k)

    def weight(self, leaf: int) -> Step:
        return self.run.group(self._at(leaf)).weight

    def gain(self, node: int) -> Step | Given:
        """A saved model's own, if this table does not give it."""
        at = self._at(node)
        gain = self.run.division(at).worth
        try:
            stored = self.run.stored(at._replace(field="gain"))
        except NoSuchNumber:
            return gain
        return gain if math.isclose(gain.value, stored.value, rel_tol=1e-6) else stored

    def stored_size(self, node: int) -> Given:
        return self.run.stored(self._at(node)._replace(field="cover"))

    def numbers_of(self, node: int) -> Iterator[Expression]:
        yield self.output(node) if self.forest.is_leaf[node] else self.gain(node)
        yield self.cover(node)

    def cover(self, node: int) -> Expression:
        if self.run.has_saved_model:
            return super().cover(node)
        if self.forest.continues[node]:  # the rest of a multiway split's branches
            return self.cover(self.forest.left[node]) + self.cover(self.forest.right[node])
        return self.run.group(self._at(node)).cover

    def say(self, iteration: int) -> Step | Given:
        key = Key("alpha", iteration, ALL_TREES)
        return self.run.kind(key).find(self.run, key).step_named(key.field)

    def margin_in_table(self, row: Followed, tree: int) -> Step | None:
        if row.cell is None or self.model.is_mean:
            return None
        iteration = int(self.forest.iterations[tree])
        return self.run.row(iteration, int(self.forest.outputs[tree]), row.cell).margin
