"""A model from a file or a fitted object, whichever library made it."""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from gbexplain.engine.forest import Damaged
from gbexplain.libraries.catboost import model_file as catboost
from gbexplain.libraries.lightgbm import model_file as lightgbm
from gbexplain.libraries.lightgbm import text_format
from gbexplain.libraries.pipelines.wrappers import kinds_of, read_fitted
from gbexplain.libraries.sklearn import estimators as sklearn
from gbexplain.libraries.sklearn.forests import read_forest
from gbexplain.libraries.xgboost import estimators as xgboost_objects
from gbexplain.libraries.xgboost import model_file as xgboost
from gbexplain.problem import InputError, limits
from gbexplain.problem.errors import import_extra
from gbexplain.readers import files
from gbexplain.readers.yaml_text import parse_json
from gbexplain.trees.model import Model

_SAVE_XGBOOST = "model.save_model('model.json')"
_SAVE_CATBOOST = "model.save_model('model.json', format='json')"
_SAVE_ANY = (
    f"Save XGBoost with {_SAVE_XGBOOST}, LightGBM with model.booster_.save_model('model.txt'), "
    f"and CatBoost with {_SAVE_CATBOOST}."
)
_DUMP = f"an XGBoost dump, which leaves out the base score and the objective. Use {_SAVE_XGBOOST}."
# How a file that is not read begins, and what to say of it.
_NOT_READ = {
    rb"\x80[\x02-\x05]|ZF0x|\x78[\x01\x5e\x9c\xda]": (
        "a pickle. A pickle is never opened, because it can run code. If you trust it, use "
        f"gbexplain.load(joblib.load(path)) in Python, or save the model again. {_SAVE_ANY}"
    ),
    rb"CBM1": (
        "CatBoost's binary format. Use model = catboost.CatBoost().load_model(path), and then "
        f"{_SAVE_CATBOOST}."
    ),
    rb'\s*(booster\[|0:(\[|leaf)|\[\s*"?\s*\{\s*\\?"nodeid)': _DUMP,
    rb"(?s)binf|.{4}.\0\0\0.{3}\0.{128,160}(reg|binary|multi|count|rank):": (
        f"XGBoost's old binary format. Load it in XGBoost 3.0 or older, and use {_SAVE_XGBOOST}."
    ),
    rb"PK\x03\x04|\x1f\x8b": "a compressed file. Unpack it first.",
}
# By the name of a class that the object is, or derives from.
_OBJECTS: dict[str, Callable[[Any, str], Model]] = {
    "sklearn.BaseGradientBoosting": sklearn.read_estimator,
    "sklearn.BaseHistGradientBoosting": sklearn.read_histogram_estimator,
    "sklearn.BaseWeightBoosting": sklearn.read_adaboost,
    "sklearn.BaseDecisionTree": read_forest,
    "sklearn.BaseForest": read_forest,
    "xgboost.XGBModel": xgboost_objects.read_estimator,
    "xgboost.Booster": xgboost_objects.read_estimator,
    "lightgbm.LGBMModel": lightgbm.read_estimator,
    "lightgbm.Booster": lightgbm.read_estimator,
    "catboost.CatBoost": catboost.read_estimator,
}


class NotAModel(InputError):
    """A file in none of the formats that a library saves."""


def load_model(model: Any, transformed: bool = False) -> Model:
    """`transformed` leaves a Pipeline's model in the columns that its steps make."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        return read_fitted(model, _from_object, transformed)
    where = os.fspath(model)
    content = files.read_bytes(Path(where), where, limits.TABLE_BYTES, "a saved model")
    found = checked(lambda: _from_bytes(content, where), where)
    digest = hashlib.sha256(content).hexdigest()
    return replace(found, identity=replace(found.identity, file=Path(where).name, sha256=digest))


def checked(read: Callable[[], Model], where: str) -> Model:
    try:
        with np.errstate(all="ignore"):
            return read().checked(where)
    except InputError:
        raise
    except Damaged as fault:
        raise InputError(f"{where} is damaged: {fault}.") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        raise InputError(
            f"{where} is damaged: part of the model is missing or malformed."
        ) from None


def _from_bytes(content: bytes, where: str) -> Model:
    if re.match(rb"\{[LliUI#$]", content):
        return xgboost.read_model(_read_ubj(content, where), where)
    for start, what in _NOT_READ.items():
        if re.match(start, content):
            raise InputError(f"{where} appears to be {what}")
    start = content[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
    if re.match(rb"tree\s+version=", start):
        return lightgbm.read_model(
            text_format.read_text(files.decode(content, where, "utf-8")), where
        )
    document = parse_json(files.decode(content, where, "utf-8"), where) if start[:1] == b"{" else {}
    if "learner" in document and "learner_train_param" not in document["learner"]:
        return xgboost.read_model(document, where)
    if "tree_info" in document:
        return lightgbm.read_model(text_format.read_json(document), where)
    if "features_info" in document:
        return catboost.read_model(document, where)
    if "learner" in document:
        raise InputError(
            f"{where} appears to be XGBoost's settings, with no trees. Use {_SAVE_XGBOOST}."
        )
    raise NotAModel(f"{where} is not a saved model that can be read. {_SAVE_ANY}")


_CONVERT = """import sys, xgboost
booster = xgboost.Booster(model_file=bytearray(sys.stdin.buffer.read()))
sys.stdout.buffer.write(booster.save_raw("json"))"""


def _read_ubj(content: bytes, where: str) -> Any:
    """In a process of its own, because XGBoost crashes on a file that is cut short."""
    # The file ends with the version that saved it, on which its meaning depends.
    version = re.search(rb"(?s)version\[#L\0{7}\x03i(.)i(.)i(.)\}\Z", content[-40:])
    if not version:
        raise Damaged("it is cut short")
    if not find_spec("xgboost"):
        import_extra("xgboost", "verify", f"{where} is in XGBoost's binary format. Reading it")
    done = subprocess.run(
        [sys.executable, "-P", "-c", _CONVERT], input=content, capture_output=True, check=False
    )
    if done.returncode:
        raise InputError(
            f"The installed XGBoost cannot load {where}: it is damaged, or needs another version. "
            f"Where it was trained, use {_SAVE_XGBOOST}."
        )
    return json.loads(done.stdout) | {"version": list(map(ord, version.groups()))}


def _from_object(model: Any) -> Model:
    where = f"This {type(model).__name__}"
    read = next((_OBJECTS[kind] for kind in kinds_of(model) if kind in _OBJECTS), None)
    if read is None:
        raise InputError(
            "model must be a path, a fitted estimator or booster of XGBoost, LightGBM or CatBoost, "
            "scikit-learn's DecisionTree, RandomForest, ExtraTrees, GradientBoosting, "
            "HistGradientBoosting or AdaBoostClassifier, or a "
            f"Pipeline, search or calibration that holds one. {where} is none of those."
        )
    if not _is_fitted(model):
        raise InputError(f"{where} has not been fitted.")
    return checked(lambda: read(model, where), where)


def _is_fitted(model: Any) -> bool:
    for question in ("is_fitted", "__sklearn_is_fitted__"):
        if hasattr(model, question):
            return bool(getattr(model, question)())
    return not hasattr(model, "fit") or hasattr(model, "n_features_in_")
