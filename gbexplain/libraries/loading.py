"""A saved model from a file or a fitted object, whichever library made it."""

import json
import os
import re
from pathlib import Path
from typing import Any

from gbexplain.libraries.sklearn.estimators import read_estimator
from gbexplain.libraries.xgboost.model_file import read_model
from gbexplain.models import saved
from gbexplain.models.saved import SavedModel
from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import import_extra
from gbexplain.readers import files
from gbexplain.readers.yaml_text import parse_json


def read_ubj(content: bytes, where: str) -> SavedModel:
    xgboost = import_extra(
        "xgboost", "verify", f"{where} is in XGBoost's binary format. Reading it"
    )
    booster = xgboost.Booster()
    try:
        booster.load_model(bytearray(content))
    except ValueError:
        raise InputError(f"{where} is damaged: XGBoost cannot load it.") from None
    return read_model(json.loads(booster.save_raw("json")), where)


def from_object(model: Any) -> SavedModel:
    """A Booster, an XGBoost estimator, or one of scikit-learn's GradientBoosting estimators."""
    name = type(model).__name__
    if any(kind.__name__ == "BaseGradientBoosting" for kind in type(model).__mro__):
        return read_estimator(model)
    try:
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        document = json.loads(booster.save_raw("json"))
    except (AttributeError, ValueError):
        raise InputError(
            "model must be a path, a fitted XGBoost Booster or estimator, or a fitted "
            "GradientBoostingRegressor or GradientBoostingClassifier. "
            f"This {name} is none of those."
        ) from None
    # A Booster that was loaded from a file reports default settings, so they are recovered instead.
    return read_model(document, f"This {name}")


def load_model(model: Any) -> saved.SavedModel:
    if not isinstance(model, str | os.PathLike):
        return from_object(model)
    where = os.fspath(model)
    content = files.read_bytes(Path(where), where, limits.TABLE_BYTES, "a saved model")
    if re.match(rb"\{[LliUI#$]", content):
        return read_ubj(content, where)
    if not content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"{", b"[")):
        raise InputError(
            f"{where} is not an XGBoost model in JSON or UBJSON. "
            "A pickle is never opened, because it can run code: "
            "load it yourself and call save_model('model.json')."
        )
    return read_model(parse_json(files.decode(content, where, "utf-8"), where), where)
