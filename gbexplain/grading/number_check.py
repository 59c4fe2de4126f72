"""Whether a number, as someone wrote it, is a given value, and if not, which slip gives it.

`render/answers.js` compares numbers in the same way, and a test holds the two to one verdict.
"""

import math
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbexplain.grading import rounding
from gbexplain.grading.slips import EARLY, NEGATIVE, Slip, pairs_of
from gbexplain.grading.student_run import Paper
from gbexplain.grading.typed_answers import Written
from gbexplain.steps.step import Step

_FLOAT_NOISE = 1e-9
_FLOAT32_NOISE = 2e-6  # a program's answer may have been computed in float32


class Closeness(IntEnum):
    NONE = 0
    CLOSE = 1  # right, unless a slip explains it better
    EXACT = 2  # to the digit, what one steady way of working gives


class Target:
    """A number, and what each pencil of `rounding.py` makes of it."""

    def __init__(self, pencils: list[float]):
        self.pencils, self.value = pencils, pencils[0]

    def _of(self, part: slice) -> list[float]:
        return [value for value in self.pencils[part] if math.isfinite(value)]

    @property
    def steady(self) -> list[float]:
        return self._of(rounding.STEADY)

    @property
    def hasty(self) -> list[float]:
        return self._of(rounding.HASTY)

    @cached_property
    def spread(self) -> tuple[float, float]:
        """The range of careful work. The pencils are a sample, so it is widened a little."""
        careful = self.steady + self._of(rounding.MIXED) or [math.nan]
        low, high = min(careful), max(careful)
        return low - (high - low) / 4, high + (high - low) / 4

    def negated(self) -> "Target":
        return Target([-value for value in self.pencils])


class Diagnosis(NamedTuple):
    written: Written  # the reading that is likeliest to be meant
    slips: list[Slip]  # likeliest first
    lacks_digits: bool = False


def _to_the_digit(written: Written, values: list[float], cut_off: bool = True) -> bool:
    """Whether some value, rounded or cut off, is what was written."""
    noise = 1e-12 * abs(written.value) + 1e-7 * written.last_digit
    low = -written.last_digit / 2 - noise
    high = (written.last_digit if cut_off else written.last_digit / 2) - noise
    return any(
        low <= (value - written.value) * math.copysign(1, written.value or value) < high
        for value in values
    )


class Judge:
    def __init__(self, paper: Paper, can_ask_again: bool = False):
        """A paper may round its answer to one decimal fewer than it carries. A tutor asks again."""
        self.paper, self.tolerance = paper, paper.key.problem.tolerance
        self.carried_digit = 10.0**-paper.decimals
        self.coarsest_digit = self.carried_digit * (1 if can_ask_again else 10)
        setup = paper.key.setup
        blur = _FLOAT32_NOISE * float(np.abs(setup.y).max()) if setup.y.dtype == np.float32 else 0
        self.noise = blur + 1e3 * setup.noise + _FLOAT_NOISE * self.carried_digit

    def target(self, step: Step, slip: Slip | None = None, since: int = 0) -> Target:
        return Target(self.paper.working(slip, since).answers(step).tolist())

    def has_enough_digits(self, written: Written) -> bool:
        return written.last_digit <= 1.001 * self.coarsest_digit or written.digits >= 3

    def _is_short(self, written: Written) -> bool:
        return written.last_digit > 1.01 * self.carried_digit

    def _is_rough(self, written: Written, target: Target) -> bool:
        """Whether it may be the right value, cut down to fewer decimals than should be carried."""
        is_near = abs(written.value - target.value) < 0.1 * abs(target.value)
        has_a_decimal = written.last_digit <= 10.01 * self.carried_digit
        return (
            self._is_short(written)
            and (is_near or has_a_decimal)
            and _to_the_digit(written, [target.value])
        )

    def _shows(self, written: Written, step: Step, slip: Slip, value: float) -> bool:
        """Whether there are digits enough to blame a slip. One digit fits too many far-off ones."""
        if abs(written.value - value) <= self.noise or not self._is_short(written):
            return True
        is_far_fetched = written.digits < 2 and step.name not in slip.steps
        return not is_far_fetched and not self._is_rough(written, self.target(step))

    def fit(self, written: Written, target: Target) -> Closeness:
        gap, size = abs(written.value - target.value), abs(target.value)
        if not math.isfinite(gap):
            return Closeness.NONE
        if gap <= self.noise + 1e-12 * size:
            return Closeness.EXACT
        if 0 < written.last_digit <= 1.01 * self.carried_digit:
            is_exact = _to_the_digit(written, target.steady)
        else:
            is_exact = any(abs(value - written.value) <= self.noise for value in target.steady)
        if self.tolerance:
            allowed = max(self.tolerance.get("abs", 0), self.tolerance.get("rel", 0) * size)
            if gap > allowed * (1 + _FLOAT_NOISE):
                return Closeness.NONE
            return Closeness.EXACT if is_exact else Closeness.CLOSE
        if is_exact:
            return Closeness.EXACT
        low, high = target.spread
        is_close = (
            low - self.noise <= written.value <= high + self.noise
            or (written.digits > 6 and gap <= _FLOAT32_NOISE * size)
            or (self.has_enough_digits(written) and _to_the_digit(written, target.steady))
        )
        return Closeness.CLOSE if is_close else Closeness.NONE

    def closeness(self, written: Written, step: Step, target: Target) -> Closeness:
        """As `fit`, but a close answer is no answer if a mistake accounts for it better."""
        fit = self.fit(written, target)
        if fit == Closeness.CLOSE and self._nearer_slip(written, step, target):
            return Closeness.NONE
        return fit

    def slip_values(self, step: Step, since: int = 0, in_pairs: bool = False) -> dict[Slip, float]:
        """What each slip makes of a step, where that differs from the right value."""
        slips = pairs_of(self.paper.slips) if in_pairs else self.paper.slips
        if since:  # to change a convention midway is a mistake, and earns nothing
            slips = tuple(slip for slip in slips if not slip.is_convention)
        right = float(self.paper.working().answers(step)[0])
        values = {slip: value for slip, _, value in self.paper.under_each(slips, [step], since)}
        return {slip: value for slip, value in values.items() if abs(value - right) > self.noise}

    def pair_values(self, step: Step, since: int = 0) -> dict[Slip, float]:
        """Those pairs that give what no one slip does, and the ones made in this step first."""
        if not self.paper.is_by_hand:
            return {}
        singles = self.slip_values(step, since).values()
        pairs = [
            (pair, value)
            for pair, value in self.slip_values(step, since, in_pairs=True).items()
            if all(abs(value - single) > self.noise for single in singles)
        ]
        return dict(sorted(pairs, key=lambda x: -sum(step.name in s.steps for s in x[0].parts)))

    def starts(self, step: Step) -> list[int]:
        """A slip may have been made all along, or only in this iteration."""
        return [0, step.at.iteration] if step.at.iteration > 1 else [0]

    def _nearer_slip(self, written: Written, step: Step, target: Target) -> Slip | None:
        """The right value to fewer digits may be nearer to a slip's, but is not that slip."""
        is_rounding = _to_the_digit(written, [target.value], cut_off=False)
        best, least = None, self.noise if is_rounding else abs(written.value - target.value)
        for slip, value in self.slip_values(step).items():
            if not slip.is_convention and abs(written.value - value) < least:
                best, least = slip, abs(written.value - value)
        return best

    def diagnose(self, options: list[Written], step: Step) -> Diagnosis:
        """For an answer that is not right under any reading."""
        target = self.target(step)
        for written in options:
            slips = self._single_slips(written, step, target)
            if self.fit(written, target):
                nearer = None if slips else self._nearer_slip(written, step, target)
                if nearer and self._shows(written, step, nearer, self.slip_values(step)[nearer]):
                    slips = [nearer]
            elif not slips and self._rounded_early(written, target):
                slips = [EARLY]
            if not slips and not self._is_rough(written, target):
                slips = self._two_at_once(written, step)
            if slips:
                return Diagnosis(written, slips)
        written = min(options, key=lambda written: abs(written.value - target.value))
        return Diagnosis(written, [], self._is_rough(written, target))

    def _single_slips(self, written: Written, step: Step, target: Target) -> list[Slip]:
        (low, high), ranked = target.spread, list[tuple[tuple[float, ...], Slip]]()
        reach = 30 * (high - low + written.last_digit) + max(
            (self.tolerance or {}).values(), default=0
        )
        for since in self.starts(step):
            for slip, value in self.slip_values(step, since).items():
                gap = abs(written.value - value)
                if gap <= reach + 0.2 * abs(value) and gap < abs(written.value - target.value):
                    fit = self.fit(written, self.target(step, slip, since))
                    digits_off = math.floor(gap / self.carried_digit + 0.5)
                    if fit and self._shows(written, step, slip, value):
                        ranked.append(((-fit, digits_off, step.name not in slip.steps), slip))
            if ranked:
                break
        found = [slip for _, slip in sorted(ranked, key=lambda entry: entry[0])]
        return [*found, NEGATIVE] if self.fit(written, target.negated()) else found

    def _two_at_once(self, written: Written, step: Step) -> list[Slip]:
        """There are hundreds of pairs, so one must give the number exactly."""
        return [
            pair
            for since in self.starts(step)
            for pair, value in self.pair_values(step, since).items()
            if abs(written.value - value) <= self.noise
            or (
                written.digits >= 3
                and abs(written.value - value) <= min(5 * written.last_digit, 0.01 * abs(value))
                and self.fit(written, self.target(step, pair, since)) == Closeness.EXACT
            )
        ]

    def _rounded_early(self, written: Written, target: Target) -> bool:
        if self.tolerance or not target.hasty or not self.has_enough_digits(written):
            return False
        gap, size = abs(written.value - target.value), abs(target.value)
        # One-decimal work gives it exactly and has not ruined it, or comes about as far out.
        nearest = min(abs(value - written.value) for value in target.hasty)
        furthest = max(abs(value - target.value) for value in target.hasty)
        is_exact = nearest <= written.last_digit / 2 + self.noise
        return (is_exact and gap <= 0.1 * size) or (gap <= 1.5 * furthest and gap <= 5e-4 * size)
