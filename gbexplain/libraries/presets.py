"""`--like`: which conventions a run follows, and whether that library takes the table."""

import numpy as np

from gbexplain.engine.conventions import Conventions, Fractions
from gbexplain.engine.forest import Forest
from gbexplain.libraries.lightgbm.conventions import LightGBM
from gbexplain.libraries.sklearn.conventions import Sklearn
from gbexplain.libraries.xgboost.conventions import XGBoostExact, XGBoostHist
from gbexplain.libraries.xgboost.cuts import Cuts
from gbexplain.problem import Dataset, InputError, Settings
from gbexplain.problem.errors import listing


def conventions_for(settings: Settings, data: Dataset, saved: Forest | None = None) -> Conventions:
    if settings.like is None:
        return Fractions() if settings.fractions else Conventions()
    check_library_takes(data, settings.like)
    if settings.like == "sklearn":
        return Sklearn()
    if settings.like == "lightgbm":
        return LightGBM(settings, len(data.classes or ()))
    numbers = [
        settings.eta,
        settings.reg_lambda,
        settings.alpha,
        settings.gamma,
        settings.min_child_weight,
    ]
    if max(map(abs, [*numbers, *(settings.base or ())])) > 1e12:
        raise InputError("XGBoost computes in float32, so its settings must be below 1e12.")
    version = settings.xgboost_version or "3.2"
    is_scaled = settings.scale_pos_weight not in (None, 1)
    largest_step = settings.max_delta_step or 0
    if settings.like == "xgboost":
        return XGBoostHist(version, is_scaled, largest_step, Cuts(data, settings, saved))
    return XGBoostExact(version, is_scaled, largest_step)


def check_library_takes(data: Dataset, like: str, takes_missing: bool = False) -> None:
    gaps = [feature.name for feature in data.features if feature.n_missing]
    if like == "sklearn" and gaps and not takes_missing:
        raise InputError(
            "scikit-learn's boosting refuses missing values, and there are some in "
            f"{listing(gaps)}. Leave those columns out with --ignore, or use --like "
            "xgboost-exact, which takes them."
        )
    largest = dict.fromkeys(data.features, 1e37)
    if like != "sklearn":
        largest |= {column: 1e12 for column in data.columns if column not in largest}
    for column, limit in largest.items():
        if (np.abs(column.values) > limit).any():
            raise InputError(
                f"{column.name} is beyond {limit:g}, too large for the library's float32. "
                "Rescale it."
            )
