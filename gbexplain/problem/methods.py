"""Each algorithm and each preset: its defaults, and the settings that it lacks."""

from typing import Any, NamedTuple

from gbexplain.problem import limits
from gbexplain.problem.errors import InputError, listing
from gbexplain.problem.options import LOSSES, Options

ROBUST_LOSSES = ("absolute", "huber", "quantile")


class AlgorithmSettings(NamedTuple):
    defaults: Options
    losses: tuple[str, ...]
    settings: tuple[str, ...]  # of those that some other algorithm lacks


_OF_GRADIENTS = ("base", "base_margin", "gradients", "subsample", "colsample", "max_bin")
_PENALTIES = ("lambda", "gamma", "alpha", "min_child_weight", "gain", "max_delta_step")
ALGORITHMS = {
    "gb": AlgorithmSettings(
        {"eta": 0.1}, ("squared", "logistic", "softmax", *ROBUST_LOSSES, "given"), _OF_GRADIENTS
    ),
    "xgb": AlgorithmSettings(
        {"eta": 1.0, "lambda": 1.0},
        ("squared", "logistic", "softmax", "poisson", "given"),
        (*_OF_GRADIENTS, *_PENALTIES, "monotone", "scale_pos_weight", "hessians"),
    ),
    "adaboost": AlgorithmSettings(
        {"eta": 1.0, "stump": "error", "vote": "half"},
        ("exponential",),
        ("stump", "vote", "always_split"),
    ),
}


class Preset(NamedTuple):
    defaults: dict[str, Options]  # for each algorithm that the library has, the usual one first
    refuses: dict[str, str]  # settings, and why


_XGBOOST = {"xgb": {"eta": 0.3, "depth": 6, "min_child_weight": 1.0, "xgboost_version": "3.2"}}
_OF_LIGHTGBM_ALONE = {
    "min_data_in_bin": 3,
    "min_data_per_group": 100,
    "cat_smooth": 10.0,
    "cat_l2": 10.0,
}
_LIGHTGBM = {
    **{"eta": 0.1, "lambda": 0.0, "depth": limits.DEPTH, "max_leaves": 31, "max_bin": 255},
    **{"min_leaf": 20, "min_child_weight": 0.001, **_OF_LIGHTGBM_ALONE},
}
PRESETS = {
    "xgboost": Preset(_XGBOOST, {}),
    "xgboost-exact": Preset(
        _XGBOOST,
        dict.fromkeys(
            ["max_leaves", "max_bin"], "is ignored by XGBoost's exact method; use --like xgboost"
        ),
    ),
    "sklearn": Preset(
        {"gb": {"eta": 0.1, "depth": 3}, "adaboost": {"stump": "gini", "vote": "full"}},
        dict.fromkeys(
            ["colsample", "max_bin"], "is not a setting of scikit-learn's GradientBoosting"
        ),
    ),
    "lightgbm": Preset(
        {"xgb": _LIGHTGBM},
        dict.fromkeys(
            ["subsample", "colsample", "monotone", "scale_pos_weight"],
            "is not among the settings that --like lightgbm follows",
        ),
    ),
}
REGRESSION = (
    "AdaBoost for regression (AdaBoost.R2) is not covered: use --algo gb to predict a number"
)
# Given gradients take the place of a target and a loss, and so of all that needs one.
_NOT_WITH_GRADIENTS = ("base", "weight", "holdout", "test", "like", "positive")


def lacks(name: str, value: Any, algo: str, like: str | None, loss: str | None) -> str | None:
    """Why a setting has no place in this run, if it has none."""
    owners = [owner for owner, its in ALGORITHMS.items() if name in its.settings]
    if owners and algo not in owners:
        return f"belongs to {listing(owners)}, and this run uses {algo}"
    if name == "loss" and value and value not in ALGORITHMS[algo].losses:
        return _why_not_the_loss(value, algo)
    if name == "quantile" and loss not in ("huber", "quantile"):
        return "needs --loss quantile or --loss huber"
    if loss == "given" and name in _NOT_WITH_GRADIENTS and value is not None:
        return "has no part in one tree from given --gradients"
    if name == "hessians" and loss != "given":
        return "needs --gradients"
    is_two_class = loss in (None, "logistic", "exponential")
    if name in ("positive", "scale_pos_weight") and not is_two_class:
        return f"needs logistic loss, and this run uses {loss}"
    return _lacked_by_the_preset(name, value, like or "")


def _why_not_the_loss(loss: str, algo: str) -> str:
    if algo == "adaboost":
        is_for_numbers = loss in LOSSES and loss not in ("logistic", "softmax")
        more = f". {REGRESSION}" if is_for_numbers else ""
        return f"{loss} is not for adaboost, whose loss is exponential{more}"
    owner = next(name for name, its in ALGORITHMS.items() if loss in its.losses)
    why = f", because {algo} needs a hessian that is not 0" if loss in ROBUST_LOSSES else ""
    return f"{loss} needs --algo {owner}{why}"


def _lacked_by_the_preset(name: str, value: Any, like: str) -> str | None:
    if name == "xgboost_version" and not like.startswith("xgboost"):
        return "needs --like xgboost or --like xgboost-exact"
    if name in _OF_LIGHTGBM_ALONE and like != "lightgbm":
        return "needs --like lightgbm"
    if name == "min_leaf" and value != 1 and like.startswith("xgboost"):
        return "is not a setting of XGBoost, which has --min-child-weight instead"
    if like == "sklearn" and (name, value) in (("stump", "error"), ("vote", "half")):
        return f"{value} is not a setting of scikit-learn's AdaBoost"
    return PRESETS[like].refuses.get(name) if like else None


def choose_algorithm(flags: Options, from_file: Options) -> tuple[str, str | None]:
    """The algorithm, and the preset if there is one."""
    algo, like = flags.get("algo"), flags.get("like")
    if like and algo and algo not in PRESETS[like].defaults:
        its = listing(PRESETS[like].defaults, last="or")
        raise InputError(f"--like {like} is {its}, so it cannot be --algo {algo}.")
    inherited = from_file.get("like")
    if not like and inherited and algo in (None, *PRESETS[inherited].defaults):
        like = inherited
    algo = algo or from_file.get("algo")
    if like and algo not in PRESETS[like].defaults:
        algo = next(iter(PRESETS[like].defaults))
    return algo or "xgb", like
