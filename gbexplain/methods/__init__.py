"""The algorithms, a folder each. A folder's `__init__.py` ends in `METHOD = ...`.

Start at `gb/`, then `xgb/`. `problem/method.py` lists what a method has to answer.
"""

from importlib import import_module

from gbexplain.problem.method import Method


def method_named(name: str) -> Method:
    return import_module(f"{__name__}.{name}").METHOD
