"""The usual mistakes in growing a tree by hand. `grading/slips.py` says how they work."""

from typing import Any

from gbexplain.expression import Expression, ln, total
from gbexplain.grading.slips import Slip
from gbexplain.methods.tree.node_steps import Log, measure
from gbexplain.problem import Settings


def _other_log(code: str, name: str, log: Log) -> Slip:
    return Slip(
        code,
        f"what {name} gives in place of log₂",
        "entropy is in bits, and log₂(p) is ln(p) / ln(2)",
        {
            "impurity": lambda at: at.impurity_formula(log),
            "split_information": lambda at: at.information_formula(log),
        },
        applies=lambda settings: measure(settings) == "Entropy",
    )


def _summed(at: Any) -> Expression:
    return total([part.impurity for part in at.parts])


def _is_for_numbers(settings: Settings) -> bool:
    return settings.criterion is None


_WEIGH = "each branch counts by its share of the node's rows"

# fmt: off
SLIPS = (
    _other_log("natural-log", "ln", ln),
    _other_log("log-base-ten", "log₁₀", lambda share: ln(share) / ln(10)),
    Slip("unweighted-children", "what the plain mean of the branches gives", _WEIGH,
         {"split_impurity": lambda at: _summed(at) / len(at.parts)}),
    Slip("unweighted-children", "what the plain sum of the branches gives", _WEIGH,
         {"split_impurity": _summed}),
    Slip("impurity-for-gain", "the impurity that is left after the split",
         "the gain is the node's own impurity less that",
         {"gain": lambda at: at.split_impurity}),
    Slip("summed-impurity", "what the SSE gives in place of the MSE",
         "the impurity here is per row, and the same split wins",
         {"impurity": lambda at: at.sse, "split_impurity": _summed},
         applies=_is_for_numbers, is_convention=True),
)
# fmt: on
