"""What honest rounding can do to a result, found by doing it.

Every number in a piece of working has an entry for each of several imagined students, or
*pencils*. The first never rounds. The next few round or cut off every step in one way. Three keep
only one decimal, and the last of those writes a product out, as lessons do: 0.7 × 0.3 = 0.21.
The rest mix their habits from step to step.
"""

import zlib
from collections.abc import Hashable
from functools import cache

import numpy as np

from gbexplain.problem.dataset import Array

ROUND, HALF_DOWN, CUT = 0.5 + 1e-9, 0.5 - 1e-9, 1e-9

# Decimals beyond the least that a student should carry, and how the rest is dropped.
_STEADY = [(0, ROUND), (0, HALF_DOWN), (0, CUT), (1, ROUND), (1, CUT), (2, ROUND), (2, CUT)]
_HASTY = [(-1, ROUND), (-1, CUT), (-1, ROUND)]
_MIXED, _STEPS = 30, 97

STEADY = slice(0, 1 + len(_STEADY))
# What the last digit of each steady pencil is worth, if the least to be carried is worth 1.
STEADY_DIGITS = [0.0, *(10.0**-extra for extra, _ in _STEADY)]
HASTY = slice(STEADY.stop, STEADY.stop + len(_HASTY))
COUNT = HASTY.stop + _MIXED
MIXED = slice(HASTY.stop, COUNT)
CAREFUL = np.r_[STEADY, MIXED]

# A number as written may stand for one with more digits, up to a last digit away.
_WOBBLE = np.r_[np.zeros(HASTY.stop), np.linspace(-0.75, 0.75, _MIXED)]


@cache
def _habits(decimals: int) -> list[tuple[Array, Array]]:
    """For each step and pencil: the power of ten to round at, and what to add before cutting."""
    chosen = np.random.RandomState(0).randint(3, size=(_STEPS, _MIXED))
    mixed = np.array([(0, ROUND), (0, CUT), (6, ROUND)])[chosen]
    steady = np.broadcast_to([(0, ROUND), *_STEADY, *_HASTY], (_STEPS, HASTY.stop, 2))
    extra, nudge = np.concatenate([steady, mixed], axis=1).transpose(2, 0, 1)
    return list(zip(10.0 ** (decimals + extra), nudge, strict=True))


class Pencils:
    def __init__(self, decimals: int | None):
        """With None there is only the first pencil."""
        self.decimals = decimals
        self.count = 1 if decimals is None else COUNT
        self.wobble = _WOBBLE[: self.count]

    def write(self, values: Array, name: str, place: Hashable = None, *, is_product: bool) -> Array:
        """Values as each pencil writes them down. Only the step decides its habit."""
        if self.decimals is None:
            return values
        scale, nudge = _habits(self.decimals)[zlib.crc32(repr((place, name)).encode()) % _STEPS]
        written: Array = np.trunc(values * scale + np.copysign(nudge, values)) / scale
        written[..., 0] = values[..., 0] if np.ndim(values) else values
        if is_product and np.ndim(values):
            written[..., HASTY.stop - 1] = values[..., HASTY.stop - 1]
        return written
