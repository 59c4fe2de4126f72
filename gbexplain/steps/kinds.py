"""What a method supplies to the steps of a run."""

import math
from dataclasses import dataclass

import numpy as np

from gbexplain.problem import Settings
from gbexplain.steps.base import Base
from gbexplain.steps.importance import FeatureTotals
from gbexplain.steps.influence import Influence
from gbexplain.steps.members import Member
from gbexplain.steps.rows import Clipping, Row
from gbexplain.steps.shap import InTree, Whole
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Place
from gbexplain.steps.totals import HeldOutRow, NewRow, Totals
from gbexplain.trace import Trace

# The first words of the keys that name no iteration, whatever the method.
SHARED_HEADS = (*Base.definitions(), *NewRow.definitions(), FeatureTotals.head, Whole.head)
SHARED_HEADS += (Influence.head,)


@dataclass(frozen=True)
class StepKinds:
    division: type[Division]
    of_rows: tuple[str, ...]  # what a worksheet asks of each row
    of_leaves: tuple[str, ...]  # and of each leaf
    of_nodes: tuple[str, ...]  # the steps from a node's rows to its score
    of_rounds: tuple[str, ...] = ()  # what it asks once in an iteration
    of_the_end: tuple[str, ...] = ()  # and after the last; practice asks these, or else the loss
    of_new_rows: tuple[str, ...] = ("predict",)
    practises_candidates: bool = True
    # The ten or so questions of `practice`, beside the split. Default: the main ones of the above.
    practised: tuple[str, ...] = ()
    row: type[Row] = Row
    totals: type[Totals] = Totals
    new_row: type[NewRow] = NewRow
    more: tuple[type[Place], ...] = ()  # kinds of place that only this method has

    @property
    def all(self) -> tuple[type[Place], ...]:
        """Every family of keys. Within a stage, their steps are worked out in this order."""
        kinds: list[type[Place]] = [Base, Clipping, *self.more, self.row, HeldOutRow, self.totals]
        kinds += [self.division.group_kind, Member, self.division]
        return (*kinds, self.new_row, FeatureTotals, InTree, Whole, Influence)

    def of_splits(self, settings: Settings) -> list[str]:
        """What a worksheet asks of each split."""
        return ["split", self.division.score_name, *(["pruned"] if settings.gamma else [])]

    def to_practise(self, settings: Settings) -> list[str]:
        main = [*self.of_rows, *self.of_nodes[-1:], *self.of_leaves[-1:], *self.of_rounds]
        return [*(self.practised or [*main, *self.of_the_end]), *self.of_splits(settings)]

    def decimals(self, trace: Trace) -> tuple[int, int]:
        """The fewest that a student must carry, and how many a sheet asks for.

        Two, or more where the residuals are so small that two would lose them.
        """
        setup = trace.setup
        size = float(np.abs(setup.y - setup.loss.predict(setup.base_margins(1))).max())
        least = max(2, 1 - math.floor(math.log10(size))) if size else 2
        return least, least + 2 if trace.data.classes else least
