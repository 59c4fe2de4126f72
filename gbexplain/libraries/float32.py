"""Rounding to float32, in which the libraries hold feature values."""

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.problem.dataset import Array

f32 = np.float32


def single(value: Number) -> Number:
    """Rounded to float32, and held as float64."""
    return value.astype(f32).astype(float) if isinstance(value, np.ndarray) else float(f32(value))


def shortest(values: Array) -> Array:
    """Each float32 as the short decimal that rounds to it: 0.15, not 0.15000000596."""
    return values.astype(f32).astype(str).astype(float)
