"""The answers that a quiz takes for a question, where our marker is not there to judge."""

from typing import NamedTuple

from gbexplain.grading.marking import Exam
from gbexplain.grading.number_check import Judge
from gbexplain.grading.prices import worth
from gbexplain.grading.slips import Slip
from gbexplain.steps.step import Key


class Accepted(NamedTuple):
    text: str
    tolerance: float
    credit: float
    slip: Slip | None = None


def accepted(exam: Exam, key: Key) -> list[Accepted]:
    return _choices(exam, key) if key.field in ("split", "pruned") else _numbers(exam, key)


def _choices(exam: Exam, key: Key) -> list[Accepted]:
    node = exam.paper.steps.node(key.iteration, key.tree, key.path or "")
    if key.field == "pruned":
        return [Accepted("yes", 0, bool(node.stop)), Accepted("no", 0, not node.stop)]
    table, chosen = node.table, node.split
    shown = table.records(table.scored.listed(table.top(20)))
    rights = [chosen.text] if chosen else ["none"]
    if chosen and not node.chosen_by:
        rights = [candidate.text for candidate in shown if candidate.rank == 1]
    offered = [candidate.text for candidate in shown]
    if not offered:  # a choice needs a wrong answer too
        above = node.tree.root.table
        offered = [candidate.text for candidate in above.records(above.top(3))] or ["a split"]
    texts = dict.fromkeys([*offered, *rights])
    if "no split" not in texts:  # which is the same answer
        texts["none"] = None
    return [Accepted(text, 0, text in rights) for text in texts]


def _numbers(exam: Exam, key: Key) -> list[Accepted]:
    judge, step = Judge(exam.paper), exam.paper.steps.step(key)
    target = judge.target(step)
    right, (low, high) = target.value, target.spread
    given = exam.trace.problem.tolerance or {}
    tolerance = max(given.get("abs", 0), given.get("rel", 0) * abs(right)) or max(
        right - low, high - right, judge.carried_digit / 2
    )
    slips = {
        round(value, 6): slip
        for slip, value in reversed(judge.slip_values(step).items())
        if step.name in slip.steps
    }
    # A quiz takes the first answer that fits, so no slip may lie within reach of the right one.
    for value, slip in slips.items():
        if not slip.is_convention:
            tolerance = min(tolerance, max(abs(value - right) / 2, judge.carried_digit))
    prices = exam.trace.problem.prices
    others = [Accepted(f"{x + 0.0:.10g}", tolerance, worth(s, prices), s) for x, s in slips.items()]
    return [Accepted(f"{right + 0.0:.10g}", tolerance, 1), *others]
