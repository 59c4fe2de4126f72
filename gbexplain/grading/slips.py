"""The usual mistakes, and the other conventions that are no mistakes.

Each row swaps the formula of one or more steps of `working.py`. All later steps follow from it, so
a slip is recognised even when the step in which it was made is not among the answers. To add one,
add a row here and its value on a worked example to `tests/grading/test_slips.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gbexplain.engine import formulas
from gbexplain.grading.working import Formula, Group, Rows, Whole
from gbexplain.problem import Settings
from gbexplain.problem.dataset import Array

NOT_BEST, ROUNDED_EARLY, SIGN = "not-best", "rounded-early", "sign"


@dataclass(frozen=True, eq=False)
class Slip:
    code: str
    formula: str  # completes "−29 is ..."
    message: str
    steps: dict[str, Formula]
    applies: Callable[[Settings], bool] = lambda settings: True
    is_convention: bool = False
    spreads: bool = True  # to the steps after it; a way of writing a number does not
    charged_once: bool = True


def _xgb(settings: Settings) -> bool:
    return settings.algo == "xgb"


def _classifies(settings: Settings) -> bool:
    return settings.loss in ("logistic", "softmax")


def _sum_of_squares(at: Group) -> Array:
    squares: Array = at.write(at.tree.gradients[:, at.rows] ** 2).sum(axis=1)
    return squares * formulas.similarity(1, at.split_H, at.lam)


def _stale(at: Rows) -> Array:
    return (
        at.working.tree(at.iteration - 1, at.k).residuals
        if at.iteration > 1
        else at.right_way("residuals")
    )


def _without_base(at: Whole) -> Array:
    return at.setup.loss.predict((at.new_margins - Whole(at.working, 0).base)[..., None])


def _mean_loss(at: Whole) -> Array:
    return at.right_way("loss") / at.setup.weights.sum()


# fmt: off
SLIPS = (
    Slip("half-gain", "½ × gain", "the paper's form has the ½, and the gain here does not",
         {"gain": lambda at: formulas.half_gain(at.right_way("gain"))}, _xgb, is_convention=True),
    Slip("half-gain", "½ × gain − γ",
         "the paper's form has the ½ and the γ, and the gain here has neither",
         {"gain": lambda at: formulas.half_gain(at.right_way("gain"), at.gamma)},
         lambda s: s.gamma > 0, is_convention=True, spreads=False),
    Slip("gain-less-gamma", "gain − γ", "the gain here is given before γ is taken off",
         {"gain": lambda at: at.right_way("gain") - at.gamma},
         lambda s: s.gamma > 0, is_convention=True, spreads=False),
    Slip("eta-in-weight", "η × w", "a library's dump shows that, and the weight here is before η",
         {"weight": lambda at: at.eta * at.write(at.right_way("weight"))},
         is_convention=True, spreads=False),
    Slip("loss-scale", "the mean loss", "the loss here is the sum over the rows",
         {"loss": _mean_loss}, is_convention=True, spreads=False),
    Slip("loss-scale", "½ × SSE", "the loss here is reported without its ½",
         {"loss": lambda at: at.right_way("loss") / 2},
         lambda s: s.loss == "squared", is_convention=True, spreads=False),
    Slip("uncentred-base", "ln(p)", "the scores here have their mean taken off, which changes no p",
         {"base": lambda at: at.same_for_all(np.log(at.setup.start))},
         lambda s: s.loss == "softmax", is_convention=True),
    Slip("forgot-lambda", "−G/H", "you left out λ",
         {"weight": lambda at: at.newton_step(at.H, 0)}, _xgb),
    Slip("forgot-lambda", "G²/H", "you left out λ",
         {"similarity": lambda at: formulas.similarity(at.residual_sum, at.H, 0, at.alpha),
          "weight": lambda at: at.newton_step(at.H, 0)}, _xgb),
    Slip("lambda-outside", "−G/H + λ", "λ belongs under the line, with H",
         {"weight": lambda at: at.newton_step(at.H, 0) + at.lam}, _xgb),
    Slip("lambda-outside", "G²/H + λ", "λ belongs under the line, with H",
         {"similarity": lambda at: formulas.similarity(at.residual_sum, at.H, 0, at.alpha) + at.lam,
          "weight": lambda at: at.newton_step(at.H, 0) + at.lam}, _xgb),
    Slip("sum-of-squares", "Σr² in place of (Σr)²", "add the residuals first, then square",
         {"similarity": _sum_of_squares}),
    Slip("forgot-to-divide", "(Σr)² alone", "a similarity has H + λ under the line",
         {"similarity": lambda at: at.residual_sum ** 2}, _xgb),
    Slip(SIGN, "F − y", "a residual is the target minus the prediction",
         {"residuals": lambda at: -at.right_way("residuals")}),
    Slip(SIGN, "g = r", "the gradient is the negative of the residual",
         {"gradients": lambda at: -at.right_way("gradients")}),
    Slip(SIGN, "the weight with its sign turned",
         "a leaf moves against the gradient, with the residuals",
         {"weight": lambda at: -at.right_way("weight")}),
    Slip("forgot-parent", "the gain without the parent", "subtract the parent's similarity",
         {"gain": lambda at: at.left.similarity + at.right.similarity}),
    Slip("forgot-eta", "w in place of η × w", "you left out the learning rate",
         {"output": lambda at: at.weight}),
    Slip("forgot-base", "the trees' outputs alone", "add them to the base",
         {"margins": lambda at: at.outputs if at.iteration == 1 else at.right_way("margins"),
          "predict": _without_base}),
    Slip("forgot-base", "this tree's output alone", "add it to the prediction so far",
         {"margins": lambda at: at.outputs}, lambda s: s.iterations > 1),
    Slip("stale-residuals", "the previous iteration's residuals",
         "work them out again after each update",
         {"residuals": _stale}, lambda s: s.iterations > 1),
    Slip("no-update", "the prediction from before this tree", "add η × w to it",
         {"margins": lambda at: at.margins_before}, charged_once=False),
    Slip("mse-for-sse", "a mean of the squares", "the SSE is their sum",
         {"sse": lambda at: at.right_way("sse") / at.W}),
    Slip("mse-for-sse", "the SSE divided by the rows", "the SSE is a sum, not a mean",
         {"split_sse": lambda at: at.right_way("split_sse") / at.parent.W}, spreads=False),
    Slip("count-as-hessian", "the row count in place of H", "each row adds its own hessian, not 1",
         {"hessians": lambda at: at.same_for_all(np.ones(len(at.y)))}, _classifies),
    Slip("count-as-hessian", "the row count in place of H", "each row adds its own hessian, not 1",
         {"H": lambda at: at.same_for_all(len(at.rows))}),
    Slip("margin-as-probability", "the log-odds", "turn them into a probability",
         {"predictions": lambda at: at.margins, "predict": lambda at: at.new_margins}, _classifies),
    Slip("margin-as-probability", "a probability", "the trees add to the log-odds",
         {"base": lambda at: at.setup.loss.predict(at.right_way("base")[..., None])[..., 0]},
         _classifies),
    Slip("margin-as-probability", "η × w added to the probability", "add it to the log-odds",
         {"predictions": lambda at: at.predictions_before + at.outputs}, _classifies),
    Slip("margin-as-probability", "the probability", "this asks for the log-odds",
         {"margins": lambda at: at.setup.loss.predict(at.right_way("margins")[:, None])[:, 0]},
         lambda s: s.loss == "logistic", spreads=False),
    Slip("margin-as-probability", "y − F", "a residual needs the probability, not the log-odds",
         {"residuals": lambda at: at.y - at.margins_before}, _classifies),
)
# fmt: on

# Found without swapping a formula.
NEGATIVE = Slip(SIGN, "the negative of the answer", "check the sign", {})
EARLY = Slip(
    ROUNDED_EARLY,
    "what rounding along the way gives",
    "carry another decimal",
    {},
    is_convention=True,
)
WEAKER = Slip(NOT_BEST, "a valid split, but not the best", "compare all the candidates", {})


def slips_for(settings: Settings) -> list[Slip]:
    return [slip for slip in SLIPS if slip.applies(settings)]
