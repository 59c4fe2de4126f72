"""Whether a number, as someone wrote it, is a given value."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum

import numpy as np

from gbexplain.grading import rounding
from gbexplain.grading.slips import EARLY, NEGATIVE, Slip, pairs_of
from gbexplain.grading.student_run import Paper
from gbexplain.problem.dataset import Array
from gbexplain.problem.numbers import plain
from gbexplain.steps.step import Step

_FLOAT_NOISE = 1e-9
_FLOAT32_NOISE = 2e-6  # a program's answer may have been computed in float32


@dataclass(frozen=True)
class Written:
    value: float
    last_digit: float  # what one in its last place is worth; 0 for a fraction
    digits: int  # significant ones


def readings(text: str) -> list[Written]:
    """What a written number may mean: 1,962 has two readings. Nothing is ever evaluated.

    >>> [[round(r.value, 2) for r in readings(text)] for text in ("−58/3", "19,33", "35%", "2**9")]
    [[-19.33], [19.33], [0.35], []]
    """
    text = re.split("[=≈]", text)[-1].strip().lstrip("~' ").replace("- ", "-").replace("− ", "-")
    if len(text) > 60:
        return []
    if text.count("/") == 1:
        top, bottom = (readings(part.strip("() ")) for part in text.split("/"))
        ratio = top[0].value / bottom[0].value if top and bottom and bottom[0].value else math.inf
        return [Written(ratio, 0, 99)] if abs(ratio) < 1e150 else []
    shift = -2 if text.endswith("%") else 0
    found = []
    for digits in dict.fromkeys(plain(text.removesuffix("%"), mark) for mark in (".", ",")):
        if digits and len(digits.lower().partition("e")[2]) <= 4 and abs(float(digits)) < 1e150:
            _, places, exponent = Decimal(digits).as_tuple()
            last_digit = float(f"1e{min(int(exponent) + shift, 150)}")
            found.append(Written(float(digits) * 10.0**shift, last_digit, len(places)))
    return found


class Closeness(IntEnum):
    NONE = 0
    CLOSE = 1  # right, unless a slip explains it better
    EXACT = 2  # to the digit, what one steady way of working gives


def _to_the_digit(written: Written, values: Array | float) -> bool:
    """Whether some value, rounded or cut off, is what was written."""
    beyond = (values - written.value) * np.copysign(1, written.value or values)
    noise = _FLOAT_NOISE * abs(written.value) * 1e-3 + written.last_digit * 1e-7
    low, high = -written.last_digit / 2 - noise, written.last_digit - noise
    return any(low <= each < high for each in np.ravel(beyond).tolist())


def spread(values: Array) -> tuple[float, float]:
    """The range that careful work can give. The pencils are a sample, so it is widened a little."""
    careful = values[rounding.CAREFUL] if len(values) > 1 else values
    careful = np.where(np.isfinite(careful), careful, values[0])
    low, high = float(careful.min()), float(careful.max())
    return low - (high - low) / 4, high + (high - low) / 4


class Judge:
    def __init__(self, paper: Paper):
        self.paper, self.tolerance = paper, paper.key.problem.tolerance
        self.carried_digit = 10.0**-paper.decimals
        setup = paper.key.setup
        blur = _FLOAT32_NOISE * float(np.abs(setup.y).max()) if setup.y.dtype == np.float32 else 0
        self.noise = blur + 1e3 * setup.noise + _FLOAT_NOISE * self.carried_digit

    def has_enough_digits(self, written: Written) -> bool:
        return written.last_digit <= 10.01 * self.carried_digit or written.digits >= 3

    def fit(self, written: Written, values: Array) -> Closeness:
        gap, key = abs(written.value - values[0]), abs(values[0])
        if not np.isfinite(values[0]):
            return Closeness.NONE
        values = np.where(np.isfinite(values), values, values[0])
        if gap <= self.noise + 1e-12 * key:
            return Closeness.EXACT
        is_precise = written.last_digit <= 1.01 * self.carried_digit
        steady = values[rounding.STEADY]
        exact = (
            _to_the_digit(written, steady)
            if is_precise
            else np.abs(steady - written.value).min() <= self.noise
        )
        if self.tolerance:
            allowed = max(self.tolerance.get("abs", 0), self.tolerance.get("rel", 0) * key)
            if gap > allowed * (1 + _FLOAT_NOISE):
                return Closeness.NONE
            return Closeness.EXACT if exact else Closeness.CLOSE
        if exact:
            return Closeness.EXACT
        low, high = spread(values)
        close = (
            low - self.noise <= written.value <= high + self.noise
            or (written.digits > 6 and gap <= _FLOAT32_NOISE * key)
            or (self.has_enough_digits(written) and _to_the_digit(written, steady))
        )
        return Closeness.CLOSE if close else Closeness.NONE

    def is_near_miss(self, written: Written, values: Array) -> bool:
        return (
            not self.has_enough_digits(written)
            and abs(written.value - values[0]) < 0.1 * abs(values[0])
            and _to_the_digit(written, values[0])
        )

    def slip_values(
        self, step: Step, since: int = 0, in_pairs: bool = False
    ) -> list[tuple[Slip, float]]:
        """What each slip makes of a step, where that differs from the right value."""
        slips = pairs_of(self.paper.slips) if in_pairs else self.paper.slips
        right = float(self.paper.working().answers(step)[0])
        return [
            (slip, value)
            for slip, _, value in self.paper.under_each(slips, [step], since)
            if abs(value - right) > self.noise
        ]

    def nearer_slip(self, written: Written, step: Step, right: float) -> Slip | None:
        """A mistake that accounts for a close answer better than the right value does."""
        gaps = {
            slip: abs(written.value - value)
            for slip, value in self.slip_values(step)
            if not slip.is_convention
        }
        slip = min(gaps, key=gaps.__getitem__, default=None)
        return slip if slip and gaps[slip] < abs(written.value - right) else None

    def diagnoses(self, written: Written, step: Step) -> list[Slip]:
        """The slips that give a wrong answer, likeliest first."""
        values, ranked = self.paper.working().answers(step), list[tuple[tuple[float, ...], Slip]]()
        low, high = spread(values)
        reach = 30 * (high - low + written.last_digit) + max(
            (self.tolerance or {}).values(), default=0
        )
        # A slip may have been made all along, or only in this iteration.
        for since in (0, step.at.iteration) if step.at.iteration > 1 else (0,):
            for slip, value in self.slip_values(step, since):
                gap = abs(written.value - value)
                if gap <= reach + 0.2 * abs(value) and gap < abs(written.value - values[0]):
                    fit = self.fit(written, self.paper.working(slip, since).answers(step))
                    order = -fit, round(gap / self.carried_digit), step.name not in slip.steps
                    ranked += [(order, slip)] if fit else []
            if ranked:
                break
        found = [slip for _, slip in sorted(ranked, key=lambda entry: entry[0])]
        if self.fit(written, -values):
            found.append(NEGATIVE)
        if not found and self._rounded_early(written, values):
            return [EARLY]
        return found or self._two_at_once(written, step)

    def _two_at_once(self, written: Written, step: Step) -> list[Slip]:
        """There are hundreds of pairs, so only a precise number that one gives exactly counts."""
        if not self.paper.is_by_hand or (written.digits < 3 and written.last_digit != 1):
            return []
        singles = [value for _, value in self.slip_values(step)]
        pairs = [
            pair
            for pair, value in self.slip_values(step, in_pairs=True)
            if abs(written.value - value)
            <= min(5 * written.last_digit, 0.01 * abs(value)) + self.noise
            and all(abs(value - single) > self.noise for single in singles)
            and self.fit(written, self.paper.working(pair).answers(step)) == Closeness.EXACT
        ]
        return sorted(pairs, key=lambda pair: -sum(step.name in x.steps for x in pair.parts))

    def _rounded_early(self, written: Written, values: Array) -> bool:
        is_by_hand = len(values) > 1 and np.isfinite(values).all()
        if self.tolerance or not is_by_hand or not self.has_enough_digits(written):
            return False
        hasty, gap = values[rounding.HASTY], abs(written.value - values[0])
        # One-decimal work gives it exactly and has not ruined it, or comes about as far out.
        exactly = np.abs(hasty - written.value).min() <= written.last_digit / 2 + self.noise
        as_far = gap <= 1.5 * np.abs(hasty - values[0]).max()
        return bool(
            (exactly and gap <= 0.1 * abs(values[0])) or (as_far and gap <= 5e-4 * abs(values[0]))
        )
