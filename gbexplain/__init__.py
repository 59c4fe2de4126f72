"""Gradient boosting and XGBoost, one checkable step at a time. Start reading at `api.py`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gbexplain.api import Model, Result, compare, grade, load, run
    from gbexplain.problem import InputError

__all__ = ["InputError", "Model", "Result", "compare", "grade", "load", "run"]


def __getattr__(name: str) -> Any:
    """The library loads on first use, so that `__main__.py` is in charge before it does."""
    if name in __all__:
        return getattr(import_module("gbexplain.api"), name)
    raise AttributeError(f"module 'gbexplain' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
