"""What a method supplies to the steps of a run."""

from typing import NamedTuple

from gbexplain.steps.rows import Row
from gbexplain.steps.splits import Division
from gbexplain.steps.totals import NewRow, Totals


class StepKinds(NamedTuple):
    division: type[Division]
    of_rows: tuple[str, ...]  # what a worksheet asks of each row
    of_leaves: tuple[str, ...]  # and of each leaf
    of_nodes: tuple[str, ...]  # the steps from a node's rows to its score
    of_rounds: tuple[str, ...] = ()  # what it asks once in an iteration
    row: type[Row] = Row
    totals: type[Totals] = Totals
    new_row: type[NewRow] = NewRow
