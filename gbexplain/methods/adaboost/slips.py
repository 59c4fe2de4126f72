"""AdaBoost's usual mistakes, and its other α. `grading/slips.py` says how they work."""

from typing import Any

from gbexplain.expression import Constant, Expression
from gbexplain.grading.slips import Slip, in_base_ten


def _has_half(at: Any) -> bool:
    return bool(at.run.settings.vote == "half")


def _wrong_share(at: Any) -> Expression:
    return Constant(len(at.wrong_rows)) / at.run.data.n_rows


def _other_alpha(vote: str, formula: str, message: str) -> Slip:
    """Its update goes with it, so the weights come out the same."""
    has_half = vote != "half"
    return Slip(
        "other-alpha",
        formula,
        message,
        {
            "alpha": lambda at: at.alpha_formula(has_half),
            "scaled": lambda at: at.scaled_by(at.round.alpha, has_half),
            "bound": lambda at: at.bound_formula(has_half),
        },
        applies=lambda s: s.vote == vote,
        is_convention=True,
    )


def _equal_weights(exam: Any) -> str | None:
    is_first = len(exam.trace.iterations) == 1 and not exam.trace.data.weights
    return "the first weights are equal" if is_first else None


# fmt: off
SLIPS = (
    _other_alpha("half", "α without its ½", "the α here has it, and the weights are the same"),
    _other_alpha("full", "α with a ½", "the α here has none, and the weights are the same"),
    Slip("not-normalised", "the weights before they are divided by Z", "they must add up to 1",
         {"weights": lambda at: at.scaled}),
    Slip("update-sign", "the update with its sign reversed",
         "it is the wrong rows that gain weight",
         {"scaled": lambda at: at.scaled_by(-at.round.alpha, _has_half(at))}),
    Slip("unweighted-error", "the share of the rows that are wrong", "add up their weights",
         {"error": _wrong_share, "missed": _wrong_share}, hidden_by=_equal_weights),
    in_base_ten("alpha"),
)
# fmt: on
