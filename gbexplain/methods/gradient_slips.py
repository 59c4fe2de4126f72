"""The usual mistakes under `gb` and `xgb`, and their other conventions.

`grading/slips.py` says how they work. In their words, {F} is what the trees add to, and {p} is the
prediction's letter.
"""

from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from gbexplain.expression import HALF, Constant, Expression
from gbexplain.grading.slips import SIGN, Slip, in_base_ten
from gbexplain.losses import loss_named
from gbexplain.problem import Settings

Formula = TypeVar("Formula")


def _penalised(settings: Settings) -> bool:
    return settings.has("lambda")


def _classifies(settings: Settings) -> bool:
    return settings.loss in ("logistic", "softmax")


def _setting(at: Any, name: str) -> Expression:
    return at.run.setting(name)


def _negated(at: Any, right: Expression) -> Expression:
    return -right


def _residual_is_a_difference(settings: Settings) -> bool:
    return settings.loss in ("squared", "logistic", "softmax", "poisson")


def _no_lambda(exam: Any) -> str | None:
    return None if exam.trace.settings.reg_lambda else "λ is 0"


def _no_eta(exam: Any) -> str | None:
    return "η is 1" if exam.trace.settings.eta == 1 else None


def _no_base(exam: Any) -> str | None:
    return None if any(exam.trace.base) or exam.trace.data.offset else "the base is 0"


def _no_parent(exam: Any) -> str | None:
    nodes = [key._replace(candidate=None) for key in exam.points or () if key.field == "gain"]
    if not nodes:
        return "no gain is asked for"
    parents = [exam.paper.steps.step(key._replace(field="similarity")) for key in nodes]
    is_zero = all(abs(parent.value) < 5 * exam.judge.carried_digit for parent in parents)
    return "the parent's similarity is about 0" if is_zero else None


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
         {"weight": lambda at: -at.T / at.H}, applies=_penalised,
         topic="lambda", hidden_by=_no_lambda),
    Slip("forgot-lambda", "G²/H", "you left out λ",
         {"similarity": lambda at: at.T**2 / at.H, "weight": lambda at: -at.T / at.H},
         applies=_penalised, topic="lambda", hidden_by=_no_lambda),
    Slip("lambda-outside", "−G/H + λ", "λ belongs under the line, with H",
         {"weight": lambda at: -at.T / at.H + _setting(at, "lambda")}, applies=_penalised,
         topic="lambda", hidden_by=_no_lambda),
    Slip("lambda-outside", "G²/H + λ", "λ belongs under the line, with H",
         {"similarity": lambda at: at.T**2 / at.H + _setting(at, "lambda"),
          "weight": lambda at: -at.T / at.H + _setting(at, "lambda")}, applies=_penalised,
         topic="lambda", hidden_by=_no_lambda),
    Slip("sum-of-squares", "Σr² in place of (Σr)²", "add the residuals first, then square",
         {"similarity": lambda at: at.sum_of(lambda row: row.gradients**2) / at.curvature},
         topic="similarity"),
    Slip("forgot-to-divide", "(Σr)² alone", "a similarity has H + λ under the line",
         {"similarity": lambda at: at.G**2}, applies=_penalised, topic="similarity"),
    Slip(SIGN, "{p} − y", "a residual is the target minus the prediction",
         then={"residuals": _negated}, applies=_residual_is_a_difference),
    Slip(SIGN, "the gradient in place of the residual", "the residual is r = −g",
         then={"residuals": _negated}, applies=lambda s: not _residual_is_a_difference(s)),
    Slip(SIGN, "the residual in place of the gradient", "the gradient is g = −r",
         then={"gradients": _negated}),
    Slip(SIGN, "the weight with its sign turned",
         "a leaf moves against the gradient, with the residuals", then={"weight": _negated}),
    Slip("forgot-parent", "the gain without the parent", "subtract the parent's similarity",
         {"gain": lambda at: at.left.similarity + at.right.similarity},
         topic="gain", hidden_by=_no_parent),
    Slip("forgot-eta", "w in place of η × w", "you left out the learning rate",
         {"output": lambda at: at.weight}, topic="eta", hidden_by=_no_eta),
    Slip("forgot-base", "the trees' outputs alone", "add them to the base",
         then={"margins": lambda at, F: at.added if at.at.iteration == 1 else F,
               "predict_margin": lambda at, F: F - at.run.base(at.k).base},
         topic="residuals", hidden_by=_no_base),
    Slip("forgot-base", "this tree's output alone", "add it to the {F} so far",
         {"margins": lambda at: at.added}, applies=lambda s: s.iterations > 1,
         topic="residuals", hidden_by=_no_base),
    Slip("stale-residuals", "the previous iteration's residuals",
         "work them out again after each update",
         then={"residuals": lambda at, r: at.before.residuals if at.at.iteration > 1 else r},
         applies=lambda s: s.iterations > 1, topic="residuals"),
    Slip("no-update", "the {F} from before this tree", "add η × w to it",
         {"margins": lambda at: at.before.margin}, charged_once=False, topic="residuals"),
    Slip("mse-for-sse", "a mean of the squares", "the SSE is their sum",
         then={"sse": lambda at, sse: sse / at.size}),
    Slip("mse-for-sse", "the SSE divided by the rows", "the SSE is a sum, not a mean",
         then={"split_sse": lambda at, sse: sse / at.parent.size}, spreads=False),
    Slip("count-as-hessian", "the row count in place of H", "each row adds its own hessian, not 1",
         {"hessians": lambda at: Constant(1)}, applies=_classifies, topic="gradients"),
    Slip("count-as-hessian", "the row count in place of H", "each row adds its own hessian, not 1",
         {"H": lambda at: at.n}, topic="gradients"),
    Slip("margin-as-probability", "the log-odds", "turn them into a probability",
         {"predictions": lambda at: at.margins, "predict": lambda at: at.predict_margin},
         applies=_classifies, topic="log-odds"),
    Slip("margin-as-probability", "a probability", "the trees add to the log-odds",
         {"base": lambda at: at.base_probability}, applies=_classifies, topic="log-odds"),
    Slip("margin-as-probability", "η × w added to the probability", "add it to the log-odds",
         {"predictions": lambda at: at.before.prediction + at.added}, applies=_classifies,
         topic="log-odds"),
    Slip("margin-as-probability", "the probability", "this asks for the log-odds",
         then={"margins": lambda at, F: at.run.loss.prediction_formula([F], 0)},
         applies=lambda s: s.loss == "logistic", spreads=False, topic="log-odds"),
    Slip("margin-as-probability", "y − F", "a residual needs the probability, not the log-odds",
         {"residuals": lambda at: at.y - at.before.margin}, applies=_classifies, topic="log-odds"),
    in_base_ten("base", "losses", applies=_classifies, topic="log-odds"),
    Slip("forgot-log", "the odds", "the log-odds are their logarithm",
         {"base": lambda at: at.base_probability / (1 - at.base_probability)},
         applies=lambda s: s.loss == "logistic", topic="log-odds"),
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


def _on_predictions(formulas: dict[str, Formula]) -> dict[str, Formula]:
    """Without a link, the margin is the prediction, and goes by that name."""
    names = {"margins": "predictions", "predict_margin": "predict"}
    return {names.get(name, name): formula for name, formula in formulas.items()}


@cache
def slips_for(settings: Settings, known: tuple[Slip, ...]) -> tuple[Slip, ...]:
    loss = loss_named(settings.loss)()
    words = {"F": "raw score" if loss.has_link else "prediction", "p": loss.letter}
    slips = []
    for slip in known:
        if not loss.has_link:
            slip = replace(
                slip, instead=_on_predictions(slip.instead), then=_on_predictions(slip.then)
            )
        formula = slip.formula.format(**words)
        slips.append(replace(slip, formula=formula, message=slip.message.format(**words)))
    return tuple(slip for slip in slips if slip.applies(settings))
