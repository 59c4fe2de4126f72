"""What a method supplies to the steps of a run."""

from typing import NamedTuple

from gbexplain.steps.nodes import Member
from gbexplain.steps.rows import Base, Clipping, Row
from gbexplain.steps.shap import InTree, Whole
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Place
from gbexplain.steps.totals import FeatureTotals, HeldOutRow, NewRow, Totals

_OF_THE_RUN: tuple[type[Place], ...] = (FeatureTotals, InTree, Whole)
# The first words of the keys that name no iteration, whatever the method.
SHARED_HEADS = {
    kind.head or name for kind in (Base, NewRow, *_OF_THE_RUN) for name in kind.definitions()
}


class StepKinds(NamedTuple):
    division: type[Division]
    of_rows: tuple[str, ...]  # what a worksheet asks of each row
    of_leaves: tuple[str, ...]  # and of each leaf
    of_nodes: tuple[str, ...]  # the steps from a node's rows to its score
    of_rounds: tuple[str, ...] = ()  # what it asks once in an iteration
    row: type[Row] = Row
    totals: type[Totals] = Totals
    new_row: type[NewRow] = NewRow
    more: tuple[type[Place], ...] = ()  # kinds of place that only this method has

    @property
    def all(self) -> tuple[type[Place], ...]:
        """Every family of keys. Within a stage, their steps are worked out in this order."""
        return (
            *(Base, Clipping, *self.more, self.row, HeldOutRow, self.totals),
            *(self.division.group_kind, Member, self.division),
            *(self.new_row, *_OF_THE_RUN),
        )
