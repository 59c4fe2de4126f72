"""A fitted XGBoost estimator or Booster, which knows more than its file does."""

import json
import math
from dataclasses import replace
from typing import Any

from gbexplain.libraries.xgboost.cuts import USUAL_BINS
from gbexplain.libraries.xgboost.model_file import read_model
from gbexplain.problem.options import Options
from gbexplain.trees.model import Model

_DEFAULTS = {
    "eta": 0.3,
    "lambda": 1,
    "alpha": 0,
    "gamma": 0,
    "min_child_weight": 1,
    "max_delta_step": 0,
}
_SHARES = {"subsample": "subsample", "colsample_bytree": "colsample"}


def read_estimator(estimator: Any, where: str) -> Model:
    booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
    model = read_model(json.loads(booster.save_raw("json")), where)
    known = _settings(json.loads(booster.save_config()), model)
    model = replace(model, training=replace(model.training, known=known | model.training.known))
    if booster is estimator:
        return replace(model, used=None)  # even one that was loaded from an estimator's file
    missing, model = estimator.missing, model.with_importance(estimator.importance_type or "gain")
    return replace(
        model,
        used=model.best_iteration,
        missing_value=None if missing is None or math.isnan(missing) else float(missing),
    )


def _settings(config: dict[str, Any], model: Model) -> Options:
    """None of them if all are the defaults, which a Booster loaded from a file also reports."""
    booster = config["learner"]["gradient_booster"]
    given = booster.get("gbtree", booster).get("tree_train_param", {})
    found: Options = {
        name: float(f"{float(given[name]):.7g}") for name in _DEFAULTS if name in given
    }
    ways = [
        way for way in given.get("monotone_constraints", "").strip("()").split(",") if way.strip()
    ]
    rising = [
        f"{f.name}={int(way):+}" for f, way in zip(model.features, ways, strict=False) if int(way)
    ]
    if rising:
        found["monotone"] = tuple(rising)
    shares = {name: float(f"{float(given.get(theirs, 1)):.7g}") for theirs, name in _SHARES.items()}
    if min(shares.values()) < 1:
        found |= shares | {"seed": int(config["learner"]["generic_param"]["seed"]) % 2**32}
    if int(given.get("max_bin", USUAL_BINS)) != USUAL_BINS:
        found["max_bin"] = int(given["max_bin"])
    usual = _DEFAULTS | model.training.known
    if all(value == usual.get(name) for name, value in found.items()):
        return {}
    return {name: value for name, value in found.items() if value or name != "max_delta_step"}
