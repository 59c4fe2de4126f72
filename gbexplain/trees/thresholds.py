"""A library's threshold, without the binary noise in its last digits."""

import numpy as np

from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NEARLY_ZERO, Boundary


def readable(split: Split, in_play: Array | None = None) -> Split:
    """The split to print. It is the split itself if a value `in_play` would tell them apart.

    >>> from gbexplain.problem import Column
    >>> def text(threshold, *values):
    ...     split = readable(Split(0, "<=", threshold), np.array(values))
    ...     return split.text([Column("x", np.zeros(0))])
    >>> text(7.500000000000001), text(NEARLY_ZERO), text(-NEARLY_ZERO)
    ('x <= 7.5', 'x <= 0', 'x < 0')
    >>> text(NEARLY_ZERO, 1e-40)
    'x <= 1.0000000180025095e-35'
    """
    if split.boundaries:
        return _restated(split, np.zeros(0) if in_play is None else in_play)
    threshold = split.threshold
    if threshold is None or split.float32 == "both":  # that one is the shortest float32 already
        return split
    short = 0.0 if abs(threshold) < 2 * NEARLY_ZERO else float(f"{threshold:.15g}")
    if split.float32 and abs(threshold) < 1e6:  # the midpoint of two float32 values
        rounded = float(f"{threshold:.7g}")
        short = rounded if abs(rounded - threshold) <= 2.0**-23 * abs(threshold) else short
    if short == threshold:
        return split
    # The short number itself must stay on its own side.
    is_left = split._replace(zero_is_missing=False).goes_left(np.array([short]))[0]
    shown = split._replace(threshold=short, operator="<=" if is_left else "<", float32=None)
    if in_play is not None and (shown.goes_left(in_play) != split.goes_left(in_play)).any():
        return split
    return shown


def _restated(split: Split, in_play: Array) -> Split:
    """A boundary is written in full if a value lies between it and its short number."""
    shown = []
    for each in split.boundaries:
        seems_below = in_play <= each.short if each.is_inclusive else in_play < each.short
        misleads = (seems_below != (in_play < each.least)).any()
        shown.append(Boundary(each.least, each.least) if misleads else each)
    split = split._replace(threshold=shown[-1].short, boundaries=tuple(shown))
    return split._replace(operator="<=" if shown[-1].is_inclusive else "<")
