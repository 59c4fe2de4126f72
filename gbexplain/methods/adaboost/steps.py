"""AdaBoost's steps."""

from gbexplain.steps.kinds import StepKinds
from gbexplain.steps.votes import Round, VoteDivision, VoteNewRow, VoteRow, VoteTotals

STEPS = StepKinds(
    VoteDivision,
    of_rows=("weights",),
    of_leaves=(),
    of_nodes=(),
    of_rounds=tuple(Round.definitions()),
    row=VoteRow,
    totals=VoteTotals,
    new_row=VoteNewRow,
)
