"""Numbers such as -999, which an instrument or a survey writes where it has no value."""

import re
from collections.abc import Sequence

import numpy as np

from gbexplain.problem import Column
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import counted, listing
from gbexplain.problem.numbers import written

_NINES = re.compile(r"-?9{2,}(\.9+|\.25)?|-32768|32767|65535")
_ROUND_AND_NEGATIVE = re.compile(r"-([1-9]0{2,}|[19])")


def sentinel_notices(columns: Sequence[Column], where: str) -> list[str]:
    numbers = [column for column in columns if column.levels is None]
    suspects = {
        value
        for column in numbers
        for value in (np.fmin.reduce(column.values), np.fmax.reduce(column.values))
        if _is_sentinel(float(value), column.values, numbers)
    }
    notices = []
    for value in sorted(suspects):
        counts = {c.name: int((c.values == value).sum()) for c in numbers if _is_extreme(value, c)}
        notices.append(
            f"{where}: {written(value)} stands apart from the other values of {listing(counts, 5)} "
            f"({counted(sum(counts.values()), 'cell')}), and is used as a number. If it means that "
            f"there is no value, add --missing {written(value)}."
        )
    return notices


def _is_extreme(value: float, column: Column) -> bool:
    return value in (np.fmin.reduce(column.values), np.fmax.reduce(column.values))


def _is_sentinel(value: float, values: Array, columns: list[Column]) -> bool:
    """Whether a column's lowest or highest value looks like a code, and is far from the rest."""
    is_nines = _NINES.fullmatch(written(value))
    if not (is_nines or _ROUND_AND_NEGATIVE.fullmatch(written(value))):
        return False
    others = np.where(values == value, np.nan, values)
    low, high = float(np.fmin.reduce(others)), float(np.fmax.reduce(others))
    if not ((low < others) & (others < high)).any():
        return False  # two other values say too little about what is usual
    is_far = max(low - value, value - high) > 2 * (high - low)
    if is_nines and value < 0:
        return is_far or low >= 0
    # One price of 999, or one loss of 200, is no reason for doubt.
    return is_far and sum(int((column.values == value).sum()) for column in columns) > 1
