"""XGBoost (Chen and Guestrin 2016): score splits and weigh leaves by G and H, with penalties.

LightGBM shares those formulas, so it is one of this method's presets.
"""

from typing import Any, ClassVar

from gbexplain.engine.algorithm import GradientBoosting
from gbexplain.engine.criteria.gradients import SecondOrder
from gbexplain.losses.loss import Loss
from gbexplain.methods.gradient_boosting import SHARED_SETTINGS, GradientMethod
from gbexplain.methods.xgb.narrator import SecondOrderNarrator
from gbexplain.methods.xgb.steps import STEPS
from gbexplain.problem import Dataset, Settings, limits
from gbexplain.problem.options import Options

_XGBOOST = {"eta": 0.3, "depth": 6, "min_child_weight": 1.0, "xgboost_version": "3.2"}
_OF_LIGHTGBM_ALONE = {
    "min_data_in_bin": 3,
    "min_data_per_group": 100,
    "cat_smooth": 10.0,
    "cat_l2": 10.0,
}
_LIGHTGBM = {
    "eta": 0.1,
    "lambda": 0.0,
    "depth": limits.DEPTH,
    "max_leaves": 31,
    "max_bin": 255,
    "min_leaf": 20,
    "min_child_weight": 0.001,
    **_OF_LIGHTGBM_ALONE,
}


class SecondOrderBoosting(GradientMethod):
    name = "xgb"
    settings = (
        *SHARED_SETTINGS,
        *("lambda", "gamma", "alpha", "min_child_weight", "gain", "max_delta_step"),
        *("monotone", "scale_pos_weight", "hessians", "xgboost_version"),
        *_OF_LIGHTGBM_ALONE,
    )
    defaults: ClassVar = {"eta": 1.0, "lambda": 1.0}
    presets: ClassVar = {"xgboost": _XGBOOST, "xgboost-exact": _XGBOOST, "lightgbm": _LIGHTGBM}

    kernel = GradientBoosting(SecondOrder)
    steps = STEPS
    narrator = SecondOrderNarrator

    def trainer(self, settings: Settings) -> Any:
        from gbexplain.libraries.lightgbm.training import LightGBMTrainer
        from gbexplain.libraries.xgboost.training import XGBoostTrainer

        return LightGBMTrainer() if settings.like == "lightgbm" else XGBoostTrainer()

    def takes(self, loss: type[Loss]) -> bool:
        return not loss.by_line_search and loss.target != "any classes"

    def why_not(self, loss: type[Loss], owner: str) -> str:
        why = ", because xgb needs a hessian that is not 0" if loss.by_line_search else ""
        return super().why_not(loss, owner) + why

    def defaults_for(self, like: str | None, loss: str, data: Dataset) -> Options:
        defaults = super().defaults_for(like, loss, data)
        if loss == "poisson" and "xgboost_version" in defaults:
            defaults["max_delta_step"] = 0.7
        return defaults

    def refuses(self, name: str, value: Any, like: str | None, loss: str | None) -> str | None:
        return super().refuses(name, value, like, loss) or _not_in_preset(name, value, like or "")


def _not_in_preset(name: str, value: Any, like: str) -> str | None:
    if name == "xgboost_version" and not like.startswith("xgboost"):
        return "needs --like xgboost or --like xgboost-exact"
    if name in _OF_LIGHTGBM_ALONE and like != "lightgbm":
        return "needs --like lightgbm"
    if name == "min_leaf" and value != 1 and like.startswith("xgboost"):
        return "is not a setting of XGBoost, which has --min-child-weight instead"
    if like == "xgboost-exact" and name in ("max_leaves", "max_bin"):
        return "is ignored by XGBoost's exact method; use --like xgboost"
    if like == "lightgbm" and name in ("subsample", "colsample", "monotone", "scale_pos_weight"):
        return "is not among the settings that --like lightgbm follows"
    return None


METHOD = SecondOrderBoosting()
