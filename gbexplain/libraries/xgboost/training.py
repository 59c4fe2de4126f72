"""Training XGBoost itself with our settings."""

from typing import Any

from gbexplain.engine.conventions import Conventions, Criterion
from gbexplain.engine.sorting import SortedFeature
from gbexplain.libraries import loading
from gbexplain.libraries.trainer import Trainer, call
from gbexplain.libraries.xgboost.conventions import XGBoostExact, with_longer_hessians
from gbexplain.libraries.xgboost.criterion import WithoutBoundedAlpha
from gbexplain.libraries.xgboost.model_file import release
from gbexplain.losses.loss import Loss
from gbexplain.problem import InputError, Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import import_extra
from gbexplain.trace import Trace
from gbexplain.trees.model import Model


def _parameters(trace: Trace) -> dict[str, Any]:
    settings = trace.settings
    parameters: dict[str, Any] = {
        "objective": settings.loss_kind.objectives["xgboost"][0],
        "tree_method": "hist" if settings.like == "xgboost" else "exact",
        "eta": settings.eta,
        "max_depth": settings.depth,
        "lambda": settings.reg_lambda,
        "alpha": settings.alpha,
        "gamma": settings.gamma * (2 if settings.gain == "paper" else 1),
        "min_child_weight": settings.min_child_weight,
    }
    if settings.loss == "softmax":
        parameters["num_class"] = len(trace.tree_classes)
    for name in settings.loss_kind.library_settings.get("xgboost", ()):
        parameters[name] = settings.parameter
    if settings.max_delta_step or settings.loss == "poisson":
        parameters["max_delta_step"] = settings.max_delta_step or 0
    if settings.scale_pos_weight:
        parameters["scale_pos_weight"] = settings.scale_pos_weight
    if settings.monotone:
        ways = (settings.directions.get(name, 0) for name in trace.data.feature_names)
        parameters["monotone_constraints"] = f"({','.join(map(str, ways))})"
    if settings.is_sampled:
        shares = {"subsample": settings.subsample, "colsample_bytree": settings.colsample}
        parameters |= {name: x for name, x in shares.items() if x} | {"seed": settings.seed}
    if settings.max_bin:
        parameters["max_bin"] = settings.max_bin
    if settings.max_leaves:
        parameters |= {"grow_policy": "lossguide", "max_leaves": settings.max_leaves}
    if not trace.data.offset and (
        settings.base or not settings.like
    ):  # otherwise the library starts there by itself
        start = trace.base if trace.tree_classes else settings.base or trace.setup.start
        base_score = list(map(float, start))
        parameters["base_score"] = base_score if len(base_score) > 1 else base_score[0]
    return parameters


class _Textbook(Conventions):
    def __init__(self, max_delta_step: float):
        self.max_delta_step = max_delta_step

    def criterion(self, textbook: Criterion) -> Criterion:
        return textbook if self.bounded_alpha else WithoutBoundedAlpha

    def parts_missing_one_way(self, feature: SortedFeature) -> bool:
        return XGBoostExact("3.2").parts_missing_one_way(feature)

    def loss(self, textbook: Loss) -> Loss:
        return with_longer_hessians(textbook, self.max_delta_step)


class XGBoostTrainer(Trainer):
    preset = "xgboost-exact"

    def refusal(self, problem: Problem) -> str | None:
        settings = problem.settings
        if settings.min_leaf > 1:
            return "XGBoost would ignore --min-leaf. It has --min-child-weight instead."
        if settings.max_leaves and settings.like != "xgboost":
            return "XGBoost's exact method would ignore --max-leaves. Add --like xgboost."
        if (settings.is_sampled or settings.max_bin) and not settings.like:
            return "XGBoost draws samples and makes bins in its own way. Add --like xgboost."
        return None

    def textbook(self, settings: Settings) -> Conventions:
        return _Textbook(settings.max_delta_step or 0)

    def departures(self, loss: str) -> list[str]:
        return [f"{loss}_hessian"] if loss in ("softmax", "poisson") else []

    def train(self, trace: Trace) -> tuple[Model, Array]:
        xgboost, data = import_extra("xgboost", "verify", "verify"), trace.data
        if release(xgboost.__version__) < (3, 2):
            raise InputError(
                f"verify needs XGBoost 3.2 or later, and {xgboost.__version__} is too old. "
                "Upgrade it: pip install -U xgboost"
            )
        weights = data.weights.values if data.weights else None
        starts = data.offset.values if data.offset else None
        rows = xgboost.DMatrix(data.matrix(), data.y, weight=weights, base_margin=starts)
        parameters = {**_parameters(trace), "nthread": 1}
        booster = xgboost.train(parameters, rows, trace.settings.iterations)
        # Not from `rows`, for which the library would give what it kept while training.
        return loading.load_model(booster), booster.predict(
            xgboost.DMatrix(data.matrix(), base_margin=starts)
        )

    def script(self, trace: Trace, table: list[str]) -> list[str] | None:
        parameters = [f"{key!r}: {value!r}" for key, value in _parameters(trace).items()]
        weights = ", weight=w" if trace.data.weights else ""
        weights += ", base_margin=start" if trace.data.offset else ""
        return [
            "import numpy as np",
            "import xgboost",
            *table,
            call("params = {", parameters, "}"),
            f"rows = xgboost.DMatrix(np.array(X), y{weights})",
            f"model = xgboost.train(params, rows, {trace.settings.iterations})",
        ]
