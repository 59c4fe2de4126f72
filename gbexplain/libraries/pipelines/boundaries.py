"""Where each split falls in the user's own numbers, found by bisection with the steps themselves.

A made column that is followed comes from just one of the user's, so one table of probes narrows
down the boundaries in all the columns at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from gbexplain.libraries.pipelines.probes import Probes, keeps_direction
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NEARLY_ZERO, Boundary

_PARTS = 8  # that a gap is cut into at each round
_SIGN = np.int64(2**63 - 1)


@dataclass
class Curve:
    """A made column along the user's: its values on both sides of wherever a split turns."""

    source: int
    x: Array
    values: Array
    boundaries: dict[float, Boundary] = field(default_factory=dict)  # by their least values


def _places(x: Array) -> Array:
    """Floats as whole numbers in the same order, with neighbours 1 apart."""
    bits = x.view(np.int64)
    return np.where(bits < 0, -(bits & _SIGN), bits)


def _floats(places: Array) -> Array:
    return np.copysign(np.abs(places).view(float), places)


def _cuts(probes: Probes, made: int) -> Array:
    """The values of a made column at which some row may go another way."""
    model = probes.model
    forest = model.forest
    if levels := model.features[made].levels:
        return np.arange(len(levels) + 1) - 0.5
    nodes = forest.splits[forest.feature[forest.splits] == made]
    gaps = [0, model.missing_value or 0]  # a sparse matrix leaves 0 out
    if forest.zero_missing[nodes].any():
        gaps += [-NEARLY_ZERO, np.nextafter(NEARLY_ZERO, 1)]
    return np.unique(np.r_[forest.cuts[nodes], gaps])


def trace_curves(
    probes: Probes, sources: Mapping[int, int], skips_undefined: bool
) -> dict[int, Curve]:
    """By made column, for those that keep their direction.

    With `skips_undefined`, a curve starts where its column does, as a logarithm's does at 0.
    """
    forest = probes.model.forest
    cuts = {made: _cuts(probes, made) for made in sources}
    first = probes.made(probes.grids)
    curves = {}
    for made, source in sources.items():
        x = probes.grids[source]
        values = first[made, : len(x)]
        is_undefined = np.logical_and.accumulate(np.isnan(values) & (x < 0))
        if skips_undefined and len(np.unique(values)) > 3:
            x = x[~is_undefined]
            values = values[~is_undefined]
        if keeps_direction(values):
            curves[made] = Curve(source, x, values)
    while True:
        wanted = {}
        for made, curve in list(curves.items()):
            ranks = cuts[made].searchsorted(forest.held(curve.values), side="right")
            turns = np.flatnonzero(np.diff(np.where(np.isnan(curve.values), -1, ranks)))
            if len(turns) > 10 * len(cuts[made]):  # it wavers between the first probes
                del curves[made]
            elif len(between := _narrowed(curve, turns)):
                wanted[made] = between
        if not wanted:
            break
        for made, values in _values_at(probes, curves, wanted).items():
            curve = curves[made]
            curve.x, order = np.unique(np.r_[curve.x, wanted[made]], return_index=True)
            curve.values = np.r_[curve.values, values][order]
    _shorten(probes, curves)
    return curves


def _narrowed(curve: Curve, turns: Array) -> Array:
    """Drops the points that are beside no turn, and gives new ones inside each turn."""
    places = _places(curve.x)
    low = places[turns, None]
    high = places[turns + 1, None]
    inside = low + np.maximum((high - low) // _PARTS, 1) * np.arange(1, _PARTS)
    beside = np.unique(np.r_[0, turns, turns + 1])
    curve.x = curve.x[beside]
    curve.values = curve.values[beside]
    return _floats(inside[inside < high])


def _values_at(
    probes: Probes, curves: Mapping[int, Curve], wanted: Mapping[int, Array]
) -> dict[int, Array]:
    cells: dict[int, Array] = {}
    rows = {}
    for made, x in wanted.items():
        before = cells.get(curves[made].source, np.zeros(0))
        cells[curves[made].source] = np.r_[before, x]
        rows[made] = slice(len(before), len(before) + len(x))
    values = probes.made(cells)
    return {made: values[made, rows[made]] for made in wanted}


def _candidates(least: float, scale: float) -> list[float]:
    """Numbers near a boundary, the shortest first. The last is the boundary itself."""
    rounded = [0.0, *(float(f"{least:.{digits}g}") for digits in range(1, 18))]
    return list(dict.fromkeys(x for x in rounded if abs(x - least) <= 1e-5 * scale))


def _shorten(probes: Probes, curves: Mapping[int, Curve]) -> None:
    """Gives each boundary the shortest number that the model's own rounding cannot tell from it."""
    precision = 1.2e-7 if probes.model.forest.comparing.float32 else 1e-13
    tries = {}
    for made, curve in curves.items():
        turns = np.flatnonzero(np.diff(_places(curve.x)) == 1) + 1
        if len(turns):
            usual = max(float(np.median(np.abs(curve.x[turns]))), 1)
            each = zip(turns.tolist(), curve.x[turns].tolist(), strict=True)
            tries[made] = [(i, x) for i, at in each for x in _candidates(at, max(abs(at), usual))]
    wanted = {made: np.array([x for _, x in each]) for made, each in tries.items()}
    for made, values in _values_at(probes, curves, wanted).items():
        curve = curves[made]
        floor = 0.1 * min(np.abs(np.nan_to_num(curve.values[1:])).max(), 1)
        for (i, x), value in zip(tries[made], values.tolist(), strict=True):
            below, least = curve.x[i - 1 : i + 1].tolist()
            before, after = curve.values[i - 1 : i + 1].tolist()
            noise = precision * max(abs(after), floor)
            is_as_good = (
                abs(x - least) <= 1e-13 * abs(least) + 1e-300
                or (abs(before - after) <= noise and abs(value - after) <= noise)
                or (
                    curve.source in probes.singles
                    and np.float32(x) in map(np.float32, (below, least))
                )
            )
            if is_as_good:
                curve.boundaries.setdefault(least, Boundary(least, x))
