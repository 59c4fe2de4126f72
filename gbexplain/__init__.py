"""Gradient boosting and XGBoost, one checkable step at a time. Start reading at `api.py`."""

from gbexplain.api import Result, grade, load, run
from gbexplain.problem import InputError

__all__ = ["InputError", "Result", "grade", "load", "run"]
