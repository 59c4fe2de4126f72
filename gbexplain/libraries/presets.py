"""`--like`: which conventions a run follows, and whether that library takes the table."""

import numpy as np

from gbexplain.engine.conventions import Conventions, Fractions
from gbexplain.libraries.float32 import single
from gbexplain.libraries.sklearn.conventions import Sklearn
from gbexplain.libraries.xgboost.conventions import (
    XGBoostExact,
    XGBoostHist,
)
from gbexplain.problem import Dataset, InputError, Settings
from gbexplain.problem.errors import listing

HISTOGRAM_BINS = 256


def conventions_for(settings: Settings, data: Dataset) -> Conventions:
    if settings.like is None:
        return Fractions() if settings.fractions else Conventions()
    check_library_takes(data, settings.like)
    if settings.like == "sklearn":
        return Sklearn()
    numbers = [
        settings.eta,
        settings.reg_lambda,
        settings.alpha,
        settings.gamma,
        settings.min_child_weight,
    ]
    if max(map(abs, [*numbers, *(settings.base or ())])) > 1e12:
        raise InputError("XGBoost computes in float32, so its settings must be below 1e12.")
    method = XGBoostHist if settings.like == "xgboost" else XGBoostExact
    return method(settings.xgboost_version or "3.2", settings.scale_pos_weight not in (None, 1))


def check_library_takes(data: Dataset, like: str) -> None:
    if like == "sklearn" and (gaps := [f.name for f in data.features if f.n_missing]):
        raise InputError(
            "scikit-learn's GradientBoosting refuses missing values, and there are some in "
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


def beyond_histogram(data: Dataset, settings: Settings) -> str | None:
    """A warning, if XGBoost's default method would have to bin a column."""
    crowded = [
        feature.name
        for feature in data.features
        if settings.like == "xgboost"
        and len(np.unique(single(feature.values))) - bool(feature.n_missing) > HISTOGRAM_BINS
    ]
    if not crowded:
        return None
    return (
        f"XGBoost's default method tries at most {HISTOGRAM_BINS} cuts in a column, and there are "
        f"more values in {listing(crowded)}, so its trees may differ from these. "
        "--like xgboost-exact matches its exact method, and --model explains a model that it "
        "trained."
    )
