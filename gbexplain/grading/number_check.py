"""Whether a number, as someone wrote it, is a given value, and if not, which slip gives it.

Credit gets the benefit of the doubt, and blame does not: `Judge.fit` says whether a number earns
the mark, and `Judge.gives` whether a slip may be named for it. `grade`, `why` and `practice` all
ask those two.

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
# How far uneven rounding is believed to have moved a number, as a share of it.
FOR_CREDIT = 0.02
FOR_BLAME = 0.0005


class Closeness(IntEnum):
    NONE = 0
    CLOSE = 1  # right, unless a slip explains it better
    EXACT = 2  # to the digit, what one steady way of working gives


class Target:
    """A number, and what each pencil of `rounding.py` makes of it."""

    def __init__(self, pencils: list[float]):
        self.pencils = pencils
        self.value = pencils[0]

    def _of(self, part: slice) -> list[float]:
        return [value for value in self.pencils[part] if math.isfinite(value)]

    @property
    def steady(self) -> list[float]:
        """In the order of `rounding.STEADY_DIGITS`."""
        return [x if math.isfinite(x) else self.value for x in self.pencils[rounding.STEADY]]

    @property
    def hasty(self) -> list[float]:
        return self._of(rounding.HASTY)

    @cached_property
    def spread(self) -> tuple[float, float]:
        """The range of careful work. The pencils are a sample, so it is widened a little."""
        careful = self.steady + self._of(rounding.MIXED)
        low, high = min(careful), max(careful)
        return low - (high - low) / 4, high + (high - low) / 4

    def nearest(self, written: Written, among: slice = slice(None)) -> int:
        """The first pencil that has the digits written, or else the one that comes nearest."""

        def distance(pencil: int) -> float:
            value = self.pencils[pencil]
            gap = abs(value - written.value) if math.isfinite(value) else math.inf
            return 0 if to_the_digit(written, [value]) else gap

        return min(range(len(self.pencils))[among], key=distance)

    def negated(self) -> "Target":
        return Target([-value for value in self.pencils])


class Cause(NamedTuple):
    """A slip, and the way of working in which it gives a number."""

    slip: Slip
    since: int = 0  # the iteration from which it was made
    pencil: int = 0


class Diagnosis(NamedTuple):
    written: Written  # the reading that is likeliest to be meant
    causes: list[Cause]  # likeliest first
    lacks_digits: bool = False


def to_the_digit(written: Written, values: list[float], cut_off: bool = True) -> bool:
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
        self.paper = paper
        self.tolerance = paper.key.problem.tolerance
        self.carried_digit = 10.0**-paper.decimals
        self.coarsest_digit = self.carried_digit * (1 if can_ask_again else 10)
        setup = paper.key.setup
        blur = _FLOAT32_NOISE * float(np.abs(setup.y).max()) if setup.y.dtype == np.float32 else 0
        self.noise = blur + 1e3 * setup.noise + _FLOAT_NOISE * self.carried_digit

    def target(self, step: Step, slip: Slip | None = None, since: int = 0) -> Target:
        if slip is EARLY:
            return self.target(step)
        if slip is NEGATIVE:
            return self.target(step).negated()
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
            and to_the_digit(written, [target.value])
        )

    def _is_exact(self, written: Written, target: Target, steady: list[float]) -> bool:
        """Whether a steady way of working gives every digit. A short number has none to drop."""
        if abs(written.value - target.value) <= self.noise + 1e-12 * abs(target.value):
            return True
        if written.last_digit and not self._is_short(written):
            return to_the_digit(written, steady)
        return any(abs(value - written.value) <= self.noise for value in steady)

    def _is_close(self, written: Written, target: Target, reach: float) -> bool:
        """Whether it is the value to fewer digits, or uneven rounding has moved it within reach."""
        gap = abs(written.value - target.value)
        low, high = target.spread
        is_shortened = self._is_short(written) and self.has_enough_digits(written)
        return (
            (gap <= reach and low - self.noise <= written.value <= high + self.noise)
            or (written.digits > 6 and gap <= _FLOAT32_NOISE * abs(target.value))
            or (is_shortened and to_the_digit(written, target.steady))
        )

    def fit(self, written: Written, target: Target, rounded_at: float = 0) -> Closeness:
        """Whether it earns the mark. `rounded_at` is the coarsest last digit earlier on the paper.

        Someone who writes four decimals did not work to two, so their rounding has moved the
        number a hundredth as far.
        """
        gap = abs(written.value - target.value)
        size = abs(target.value)
        if not math.isfinite(gap):
            return Closeness.NONE
        if self.tolerance:
            allowed = max(self.tolerance.get("abs", 0), self.tolerance.get("rel", 0) * size)
            is_close = gap <= max(allowed * (1 + _FLOAT_NOISE), self.noise + 1e-12 * size)
            if not is_close:
                return Closeness.NONE
        if self._is_exact(written, target, target.steady):
            return Closeness.EXACT
        low, high = target.spread
        finer = max(written.last_digit, rounded_at) / self.carried_digit
        reach = max(finer * (high - low), FOR_CREDIT * size)
        is_close = bool(self.tolerance) or self._is_close(written, target, reach)
        return Closeness.CLOSE if is_close else Closeness.NONE

    def gives(self, written: Written, slip: Slip, target: Target) -> Closeness:
        """Whether a slip, whose values are `target`, gives the digits that were written."""
        if slip.is_convention:  # it earns the mark
            return self.fit(written, target)
        if self._is_exact(written, target, self._steady_for(written, target)):
            return Closeness.EXACT
        is_close = self._is_close(written, target, FOR_BLAME * abs(target.value))
        return Closeness.CLOSE if is_close else Closeness.NONE

    def _steady_for(self, written: Written, target: Target) -> list[float]:
        """What the pencils get that carry as many decimals as were written."""
        finest = written.last_digit / self.carried_digit or math.inf
        pencils = zip(target.steady, rounding.STEADY_DIGITS, strict=False)
        return [value for value, digit in pencils if digit <= 1.01 * finest]

    def closeness(
        self, written: Written, step: Step, target: Target, rounded_at: float = 0
    ) -> Closeness:
        """As `fit`, but a close answer is no answer if a mistake accounts for it better."""
        fit = self.fit(written, target, rounded_at)
        if fit == Closeness.CLOSE and self._is_nearer_a_slip(written, step, target):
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

    def _is_nearer_a_slip(self, written: Written, step: Step, target: Target) -> bool:
        """The right value to fewer digits may be nearer to a slip's, but is not that slip."""
        is_rounding = to_the_digit(written, [target.value], cut_off=False)
        least = self.noise if is_rounding else abs(written.value - target.value)
        return any(
            not slip.is_convention and abs(written.value - value) < least
            for slip, value in self.slip_values(step).items()
        )

    def diagnose(self, options: list[Written], step: Step) -> Diagnosis:
        """For an answer that is not right under any reading."""
        target = self.target(step)
        for written in options:
            causes = self._single_slips(written, step, target)
            if (
                not causes
                and not self.fit(written, target)
                and self._rounded_early(written, target)
            ):
                causes = [Cause(EARLY, pencil=target.nearest(written, rounding.HASTY))]
            if not causes and not self._is_rough(written, target):
                causes = self._two_at_once(written, step)
            if causes:
                return Diagnosis(written, causes)
        written = min(options, key=lambda written: abs(written.value - target.value))
        return Diagnosis(written, [], self._is_rough(written, target))

    def _shows(self, written: Written, step: Step, slip: Slip, value: float) -> bool:
        """Whether there are digits enough to blame a slip. One digit fits too many far-off ones."""
        if abs(written.value - value) <= self.noise or not self._is_short(written):
            return True
        is_far_fetched = written.digits < 2 and step.name not in slip.steps
        return not is_far_fetched and not self._is_rough(written, self.target(step))

    def _single_slips(self, written: Written, step: Step, target: Target) -> list[Cause]:
        low, high = target.spread
        allowed = max((self.tolerance or {}).values(), default=0)
        worth_working_out = 30 * (high - low + written.last_digit) + allowed
        ranked: list[tuple[tuple[float, ...], Cause]] = []
        for since in self.starts(step):
            for slip, value in self.slip_values(step, since).items():
                gap = abs(written.value - value)
                is_nearer = gap < abs(written.value - target.value)
                if not is_nearer or gap > worth_working_out + 0.2 * abs(value):
                    continue
                slipped = self.target(step, slip, since)
                fit = self.gives(written, slip, slipped)
                if fit and self._shows(written, step, slip, value):
                    digits_off = math.floor(gap / self.carried_digit + 0.5)
                    cause = Cause(slip, since, slipped.nearest(written))
                    ranked.append(((-fit, digits_off, step.name not in slip.steps), cause))
            if ranked:
                break
        found = [cause for _, cause in sorted(ranked, key=lambda entry: entry[0])]
        negative = target.negated()
        if written.value * target.value < 0 and self.gives(written, NEGATIVE, negative):
            found.append(Cause(NEGATIVE, pencil=negative.nearest(written)))
        return found

    def _two_at_once(self, written: Written, step: Step) -> list[Cause]:
        """There are hundreds of pairs, so one must give many digits with no rounding on the way."""
        found = []
        for since in self.starts(step):
            for pair, value in self.pair_values(step, since).items():
                has_digits = written.digits >= (3 if step.name in pair.steps else 5)
                if abs(written.value - value) <= self.noise or (
                    has_digits and to_the_digit(written, [value])
                ):
                    found.append(Cause(pair, since))
        return found

    def _rounded_early(self, written: Written, target: Target) -> bool:
        if self.tolerance or not target.hasty or not self.has_enough_digits(written):
            return False
        gap, size = abs(written.value - target.value), abs(target.value)
        # One-decimal work gives it exactly and has not ruined it, or comes about as far out.
        nearest = min(abs(value - written.value) for value in target.hasty)
        furthest = max(abs(value - target.value) for value in target.hasty)
        is_exact = nearest <= written.last_digit / 2 + self.noise
        return (is_exact and gap <= 0.1 * size) or (gap <= 1.5 * furthest and gap <= 5e-4 * size)
