"""The usual mistakes, and the other conventions that are no mistakes.

A slip is another expression for a step of `gbexplain.steps`. All later steps follow from it, so it
is recognised even when the step in which it was made is not among the answers. To add one, add a
row here and its value on a worked example to `tests/grading/test_slips.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import combinations
from typing import Any, TypeVar

from gbexplain.expression import HALF, Constant, Expression, ln
from gbexplain.problem import Settings
from gbexplain.steps.step import Step

NOT_BEST, ROUNDED_EARLY, SIGN = "not-best", "rounded-early", "sign"

Formula = TypeVar("Formula")


@dataclass(frozen=True, eq=False)
class Slip:
    code: str
    formula: str  # completes "−29 is ..."
    message: str
    instead: dict[str, Callable[[Any], Expression]] = field(default_factory=dict)  # of the place
    then: dict[str, Callable[[Any, Expression], Expression]] = field(default_factory=dict)
    applies: Callable[[Settings], bool] = lambda settings: True
    is_convention: bool = False
    spreads: bool = True  # to the steps after it; a way of writing a number does not
    charged_once: bool = True
    is_for_votes: bool = False  # made in AdaBoost, and not in gradient boosting
    both: tuple["Slip", ...] = ()  # if it is two slips at once

    @cached_property
    def parts(self) -> tuple["Slip", ...]:
        return self.both or (self,)

    @cached_property
    def steps(self) -> tuple[str, ...]:
        """The names of those in which it is made."""
        return tuple(name for part in self.parts for name in (*part.instead, *part.then))


def expression_under(slips: tuple[Slip, ...], step: Step, right: Expression) -> Expression:
    """`instead` replaces a step's formula, and `then` does something more to its result."""
    for slip in slips:
        if step.name in slip.instead:
            right = slip.instead[step.name](step.place)
    for slip in slips:
        if step.name in slip.then:
            right = slip.then[step.name](step.place, right)
    return right


def _penalised(settings: Settings) -> bool:
    return settings.has("lambda")


def _classifies(settings: Settings) -> bool:
    return settings.loss in ("logistic", "softmax")


def _setting(at: Any, name: str) -> Expression:
    return at.run.setting(name)


def _negated(at: Any, right: Expression) -> Expression:
    return -right


def _in_base_ten(at: Any, right: Expression) -> Expression:
    return right / ln(10)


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
        is_for_votes=True,
    )


# fmt: off
SLIPS = (
    Slip("half-gain", "½ × gain", "the paper's form has the ½, and the gain here does not",
         then={"gain": lambda at, gain: HALF * gain}, applies=_penalised, is_convention=True),
    Slip("half-gain", "½ × gain − γ",
         "the paper's form has the ½ and the γ, and the gain here has neither",
         then={"gain": lambda at, gain: HALF * gain - _setting(at, "gamma")},
         applies=lambda s: s.gamma > 0, is_convention=True, spreads=False),
    Slip("gain-less-gamma", "gain − γ", "the gain here is given before γ is taken off",
         then={"gain": lambda at, gain: gain - _setting(at, "gamma")},
         applies=lambda s: s.gamma > 0, is_convention=True, spreads=False),
    Slip("eta-in-weight", "η × w", "a library's dump shows that, and the weight here is before η",
         then={"weight": lambda at, w: _setting(at, "eta") * w},
         is_convention=True, spreads=False),
    Slip("loss-scale", "the mean loss", "the loss here is the sum over the rows",
         then={"loss": lambda at, loss: loss / at.run.count(at.run.all_rows)},
         is_convention=True, spreads=False),
    Slip("loss-scale", "½ × SSE", "the loss here is reported without its ½",
         then={"loss": lambda at, loss: HALF * loss},
         applies=lambda s: s.loss == "squared", is_convention=True, spreads=False),
    Slip("uncentred-base", "ln(p)", "the scores here have their mean taken off, which changes no p",
         {"base": lambda at: at.base_log}, applies=lambda s: s.loss == "softmax",
         is_convention=True),
    Slip("forgot-lambda", "−G/H", "you left out λ",
         {"weight": lambda at: -at.T / at.H}, applies=_penalised),
    Slip("forgot-lambda", "G²/H", "you left out λ",
         {"similarity": lambda at: at.T**2 / at.H, "weight": lambda at: -at.T / at.H},
         applies=_penalised),
    Slip("lambda-outside", "−G/H + λ", "λ belongs under the line, with H",
         {"weight": lambda at: -at.T / at.H + _setting(at, "lambda")}, applies=_penalised),
    Slip("lambda-outside", "G²/H + λ", "λ belongs under the line, with H",
         {"similarity": lambda at: at.T**2 / at.H + _setting(at, "lambda"),
          "weight": lambda at: -at.T / at.H + _setting(at, "lambda")}, applies=_penalised),
    Slip("sum-of-squares", "Σr² in place of (Σr)²", "add the residuals first, then square",
         {"similarity": lambda at: at.sum_of(lambda row: row.gradients**2) / at.curvature}),
    Slip("forgot-to-divide", "(Σr)² alone", "a similarity has H + λ under the line",
         {"similarity": lambda at: at.G**2}, applies=_penalised),
    Slip(SIGN, "F − y", "a residual is the target minus the prediction",
         then={"residuals": _negated}),
    Slip(SIGN, "the residual in place of the gradient", "the gradient is g = −r",
         then={"gradients": _negated}),
    Slip(SIGN, "the weight with its sign turned",
         "a leaf moves against the gradient, with the residuals", then={"weight": _negated}),
    Slip("forgot-parent", "the gain without the parent", "subtract the parent's similarity",
         {"gain": lambda at: at.left.similarity + at.right.similarity}),
    Slip("forgot-eta", "w in place of η × w", "you left out the learning rate",
         {"output": lambda at: at.weight}),
    Slip("forgot-base", "the trees' outputs alone", "add them to the base",
         then={"margins": lambda at, F: at.added if at.at.iteration == 1 else F,
               "predict_margin": lambda at, F: F - at.run.base(at.k).base}),
    Slip("forgot-base", "this tree's output alone", "add it to the prediction so far",
         {"margins": lambda at: at.added}, applies=lambda s: s.iterations > 1),
    Slip("stale-residuals", "the previous iteration's residuals",
         "work them out again after each update",
         then={"residuals": lambda at, r: at.before.residuals if at.at.iteration > 1 else r},
         applies=lambda s: s.iterations > 1),
    Slip("no-update", "the prediction from before this tree", "add η × w to it",
         {"margins": lambda at: at.before.margin}, charged_once=False),
    Slip("mse-for-sse", "a mean of the squares", "the SSE is their sum",
         then={"sse": lambda at, sse: sse / at.size}),
    Slip("mse-for-sse", "the SSE divided by the rows", "the SSE is a sum, not a mean",
         then={"split_sse": lambda at, sse: sse / at.parent.size}, spreads=False),
    Slip("count-as-hessian", "the row count in place of H", "each row adds its own hessian, not 1",
         {"hessians": lambda at: Constant(1)}, applies=_classifies),
    Slip("count-as-hessian", "the row count in place of H", "each row adds its own hessian, not 1",
         {"H": lambda at: at.n}),
    Slip("margin-as-probability", "the log-odds", "turn them into a probability",
         {"predictions": lambda at: at.margins, "predict": lambda at: at.predict_margin},
         applies=_classifies),
    Slip("margin-as-probability", "a probability", "the trees add to the log-odds",
         {"base": lambda at: at.base_probability}, applies=_classifies),
    Slip("margin-as-probability", "η × w added to the probability", "add it to the log-odds",
         {"predictions": lambda at: at.before.prediction + at.added}, applies=_classifies),
    Slip("margin-as-probability", "the probability", "this asks for the log-odds",
         then={"margins": lambda at, F: at.run.loss.prediction_formula([F], 0)},
         applies=lambda s: s.loss == "logistic", spreads=False),
    Slip("margin-as-probability", "y − F", "a residual needs the probability, not the log-odds",
         {"residuals": lambda at: at.y - at.before.margin}, applies=_classifies),
    Slip("log-base-ten", "log₁₀ in place of ln", "boosting uses the natural logarithm",
         then={"base": _in_base_ten, "losses": _in_base_ten}, applies=_classifies),
    Slip("forgot-log", "the odds", "the log-odds are their logarithm",
         {"base": lambda at: at.base_probability / (1 - at.base_probability)},
         applies=lambda s: s.loss == "logistic"),
    _other_alpha("half", "α without its ½", "the α here has it, and the weights are the same"),
    _other_alpha("full", "α with a ½", "the α here has none, and the weights are the same"),
    Slip("not-normalised", "the weights before they are divided by Z", "they must add up to 1",
         {"weights": lambda at: at.scaled}, is_for_votes=True),
    Slip("update-sign", "the update with its sign reversed",
         "it is the wrong rows that gain weight",
         {"scaled": lambda at: at.scaled_by(-at.round.alpha, _has_half(at))}, is_for_votes=True),
    Slip("unweighted-error", "the share of the rows that are wrong", "add up their weights",
         {"error": _wrong_share, "missed": _wrong_share}, is_for_votes=True),
    Slip("log-base-ten", "log₁₀ in place of ln", "boosting uses the natural logarithm",
         then={"alpha": _in_base_ten}, is_for_votes=True),
)
# What comes of reading a library's output with the textbook's formulas. Only `why` tries these.
MISREADINGS = (
    Slip("eta-in-gain", "η² × gain",
         "the leaves of a dump hold η already, so divide them by η before rebuilding a gain",
         then={"gain": lambda at, gain: _setting(at, "eta") ** 2 * gain},
         applies=_penalised, is_convention=True, spreads=False),
    Slip("textbook-hessian", "p(1 − p) as the hessian", "under softmax, XGBoost doubles it",
         then={"hessians": lambda at, h: HALF * h},
         applies=lambda s: s.loss == "softmax" and bool(s.xgboost_version), is_convention=True),
)
# fmt: on

# Found without swapping a formula.
NEGATIVE = Slip(SIGN, "the negative of the answer", "check the sign")
EARLY = Slip(
    ROUNDED_EARLY, "what rounding along the way gives", "carry another decimal", is_convention=True
)
WEAKER = Slip(NOT_BEST, "a valid split, but not the best", "compare all the candidates")


def _on_predictions(formulas: dict[str, Formula]) -> dict[str, Formula]:
    """Without a link, the margin is the prediction, and goes by that name."""
    names = {"margins": "predictions", "predict_margin": "predict"}
    return {names.get(name, name): formula for name, formula in formulas.items()}


@cache
def slips_for(settings: Settings, known: tuple[Slip, ...] = SLIPS) -> tuple[Slip, ...]:
    votes = settings.vote is not None
    slips = tuple(x for x in known if x.is_for_votes == votes and x.applies(settings))
    if _classifies(settings) or votes:
        return slips
    return tuple(
        replace(slip, instead=_on_predictions(slip.instead), then=_on_predictions(slip.then))
        for slip in slips
    )


@cache
def pairs_of(slips: tuple[Slip, ...]) -> tuple[Slip, ...]:
    """Every two that can be made together. A mistake comes before a convention."""
    in_order = sorted(slips, key=lambda slip: slip.is_convention)
    return tuple(
        Slip(
            one.code,
            f"{one.formula}, with {other.formula}",
            f"{one.message}, and {other.message}",
            is_convention=one.is_convention,
            spreads=one.spreads and other.spreads,
            both=(one, other),
        )
        for one, other in combinations(in_order, 2)
        if one.code != other.code and not one.instead.keys() & other.instead.keys()
    )
