"""A library's classes and categories, as the text that a table would hold."""

from typing import Any

import numpy as np

from gbexplain.problem.numbers import written


def label(value: Any) -> str:
    """
    >>> [label(x) for x in (2.0, np.int64(3), "a", True)]
    ['2', '3', 'a', 'True']
    """
    return written(float(value)) if isinstance(value, float | np.floating) else str(value)
