"""Exercises: the questions to ask, and each student's own numbers."""

import hashlib
import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from gbexplain.exercises.questions import for_a_worksheet
from gbexplain.grading.marking import Exam
from gbexplain.losses.loss import Loss
from gbexplain.problem import Column, Dataset, InputError, Problem
from gbexplain.problem.dataset import Array
from gbexplain.steps.step import Key
from gbexplain.trace import Trace
from gbexplain.trace.nodes import Node

NEAR_TIE = 0.02  # gains closer than this share are too close to tell apart by hand
_TRIES = 400
_SAME_FEATURES = 250  # of those tries change only the target
_BEFORE_BORROWING = 4
COMPARED = 4  # usable tables, of which a student gets the one that hides the fewest slips

Tracer = Callable[[Problem], Trace]


class Flaw(IntEnum):
    """Why a table is only used if there is no better."""

    NONE = 0
    CLOSE_CALL = 1
    RESIZED = 2


def _is_close_call(node: Node) -> bool:
    if node.grown.split is None:
        return False
    gains, setup = np.sort(node.table.scored.allowed_gains.astype(float)), node.tree.inputs.setup
    rivals = [setup.needed_gain] if setup.needed_gain else []
    rivals += [*gains[-2:-1]] if node.chosen_by is None else []
    own = node.split.merit if node.split else 0
    is_small = setup.loss.has_link or setup.data.classes or not setup.loss.has_target()
    least = max(NEAR_TIE * own, 0.02 if is_small else 0.2)
    return any(abs(own - rival) < least for rival in rivals)


@dataclass(frozen=True)
class Variant:
    exam: Exam
    has_close_call: bool
    hidden: list[str]  # slips that change none of the asked answers
    lucky: int  # answers on which a slip in that very step lands

    @property
    def faults(self) -> tuple[int, int]:
        """The fewer, the better it shows what a student did wrong."""
        return len(self.hidden), self.lucky


def exam_on(trace: Trace) -> Exam:
    """With every step, if the problem does not say what to ask."""
    if trace.problem.ask is None:
        trace.problem = replace(trace.problem, ask=for_a_worksheet(trace))
    return Exam(trace)


def assess(exam: Exam, asked: list[int]) -> Variant:
    trace = exam.trace
    judge = exam.judge
    shown: set[str] = set()
    possible: set[str] = set()
    lucky = 0
    for key in exam.points or ():
        if key.field not in ("split", "pruned"):
            step = exam.paper.steps.step(key)
            low, high = judge.target(step).spread
            differs = {
                slip
                for slip, value in judge.slip_values(step).items()
                if not low - judge.carried_digit <= value <= high + judge.carried_digit
            }
            direct = {
                slip
                for slip in exam.paper.slips
                if step.name in slip.steps and not slip.is_convention
            }
            shown |= {slip.code for slip in differs}
            possible |= {slip.code for slip in direct}
            lucky += len(direct - differs)
    possible |= {"forgot-eta"} & {slip.code for slip in exam.paper.slips}
    possible |= {"forgot-parent"} if trace.settings.has("gamma") else set()
    possible -= {"count-as-hessian"} if not trace.data.classes else set()
    possible -= {"stale-residuals"} if max(asked) < 2 else set()
    return Variant(exam, _has_close_call(trace, asked), sorted(possible - shown), lucky)


def asked_iterations(trace: Trace) -> list[int]:
    """The iterations up to the last that is asked about."""
    keys = (Exam(trace).points or ()) if trace.problem.ask is not None else [Key("predict")]
    asked = [trace.settings.iterations if key.field == "predict" else key.iteration for key in keys]
    return list(range(1, max([1, *asked]) + 1))


def _has_close_call(trace: Trace, asked: list[int]) -> bool:
    return any(
        _is_close_call(node)
        for number in asked
        for tree in trace.iteration(number).trees
        for node in tree.nodes
    )


def _sizes(trace: Trace, asked: list[int]) -> list[int]:
    """How many nodes each tree has."""
    return [len(tree) for number in asked for tree in trace.grown(number)]


class Maker:
    """Variants of one problem. Each depends only on the problem, the seed and the student's id."""

    def __init__(self, original: Trace, tracer: Tracer, keeps_force: bool = True, name: str = ""):
        self.name = name  # among an assignment's problems
        self.problem = original.problem
        self.tracer = tracer
        self.asked = asked_iterations(original)
        if not keeps_force:
            self.problem = replace(self.problem, settings=replace(self.problem.settings, force=()))
        self.sizes = _sizes(original, self.asked)
        self.ending = original.ending
        names_splits = any("candidate[" in key.lower() for key in self.problem.ask or ())
        self.keeps_features = bool(self.problem.settings.force) or names_splits
        self.good_enough = (0, 0)  # faults, with which no other table needs to be compared

    def _stream(self, student: str, seed: int, purpose: str = "") -> Callable[[], float]:
        parts = filter(None, [str(seed), self.name.lower(), student.casefold(), purpose])
        digest = hashlib.sha256(":".join(parts).encode(errors="replace")).digest()
        # Only `random()` is promised to give the same stream in every version of Python.
        return random.Random(int.from_bytes(digest)).random

    def tables(self, student: str, seed: int, keeps_features: bool) -> Iterator[Dataset]:
        """Those from which a student's is chosen."""
        draw = self._stream(student, seed)
        for attempt in range(_TRIES):
            may_move = bool(self.problem.data.classes) or attempt >= _SAME_FEATURES
            yield self._drawn(draw, moves_features=may_move and not keeps_features)

    def bolder_tables(
        self, student: str, seed: int, models: Sequence[Dataset]
    ) -> Iterator[Dataset]:
        """For when those give the answers of too many others. Features and rows move too.

        Classes can be arranged in few ways, and the rarer ones take long to come up. So after a
        few tries, every second table has the arrangement of one of the `models`.
        """
        draw = self._stream(student, seed, "bolder")
        for attempt in range(_TRIES):
            is_borrowed = bool(models) and attempt >= _BEFORE_BORROWING and attempt % 2 == 0
            if is_borrowed:
                data = models[int(draw() * len(models))]
            else:
                data = self._drawn(draw, moves_features=not self.keeps_features)
            order = np.argsort([draw() for _ in range(data.n_rows)])
            features = [feature.take(order) for feature in data.features]
            if not self.keeps_features:
                pairs = zip(features, self.problem.data.features, strict=True)
                features = [_shifted(feature, original, draw) for feature, original in pairs]
            if data.classes and not is_borrowed:
                order = _with_other_shares(order, data.y, draw)
            yield replace(
                data, features=tuple(features), y=data.y[order], target=data.target.take(order)
            )

    def again(self, table: Dataset) -> Variant:
        """Today's questions on the numbers that a student has already."""
        data = replace(self.problem.data, features=table.features, target=table.target, y=table.y)
        return assess(exam_on(self.tracer(replace(self.problem, data=data)).grow()), self.asked)

    def tried(self, data: Dataset) -> tuple[Flaw, Trace] | None:
        """The run on a table, unless it cannot stand in for the original at all."""
        try:
            trace = self.tracer(replace(self.problem, data=data)).grow()
        except InputError:  # a forced split does not fit these numbers
            return None
        if trace.settings.iterations < self.asked[-1] or trace.ending != self.ending:
            return None  # AdaBoost stopped where the original does not
        # Trees of the same size make the same questions, worth the same points.
        if _sizes(trace, self.asked) != self.sizes:
            return Flaw.RESIZED, trace
        return Flaw.CLOSE_CALL if _has_close_call(trace, self.asked) else Flaw.NONE, trace

    def make(self, student: str, seed: int | None = None) -> Variant:
        seed = self.problem.settings.seed if seed is None else seed
        good: list[Variant] = []
        fallbacks: list[tuple[Flaw, Trace]] = []
        tables = self.tables(student, seed, self.keeps_features)
        for flaw, trace in filter(None, map(self.tried, tables)):
            if flaw:
                fallbacks.append((flaw, trace))
                continue
            with suppress(InputError):  # a question does not fit these numbers
                good.append(assess(exam_on(trace), self.asked))
                if len(good) == COMPARED or good[-1].faults <= self.good_enough:
                    break
        for _, trace in sorted(fallbacks, key=lambda entry: entry[0]):
            with suppress(InputError):
                good = good or [assess(exam_on(trace), self.asked)]
        if not good:
            raise InputError(
                "No variant of this problem has the nodes that its ask and force name."
            )
        return min(good, key=lambda variant: variant.faults)

    def _drawn(self, draw: Callable[[], float], moves_features: bool) -> Dataset:
        data = self.problem.data
        if moves_features:
            data = replace(data, features=tuple(_moved(feature, draw) for feature in data.features))
        if data.classes:
            order = np.argsort([draw() for _ in range(data.n_rows)])
            return replace(data, y=data.y[order], target=data.target.take(order))
        y = _new_targets(self.problem.settings.loss_kind(), data.y, draw)
        return replace(data, y=y, target=Column(data.target.name, y))


def _grid(values: Array, steps: int) -> float:
    """A round whole step that cuts the values' range into about this many."""
    rough = max(float(np.ptp(values)) / steps, 1)
    power = 10 ** math.floor(math.log10(rough))
    return float(max(size * power for size in (1, 2, 5) if size * power <= rough))


def _jittered(values: Array, step: float, reach: int, draw: Callable[[], float]) -> Array:
    moved = np.round(values / step) + [int(draw() * (2 * reach + 1)) - reach for _ in values]
    stays_positive = np.nanmin(values) > 0
    return step * (np.abs(moved - 1) + 1 if stays_positive else moved) + 0.0


def _pleasant_targets(y: Array, draw: Callable[[], float]) -> Array:
    """Whole numbers near the original ones, with a whole mean."""
    step = _grid(y, 16)
    drawn = _jittered(y, step, max(4, round(float(np.ptp(y)) / step / 3)), draw)
    row = int(draw() * len(y))
    while drawn.sum() % len(y):
        drawn[row] += step if math.gcd(int(step), len(y)) == 1 else 1
    return drawn


def _counts(y: Array, draw: Callable[[], float]) -> Array:
    return np.abs(_jittered(y, _grid(y, 16), 3, draw)) + (np.arange(len(y)) == 0)


def _gradients(g: Array, draw: Callable[[], float]) -> Array:
    """With no more decimals than the original ones, and within the same largest size."""
    decimals = next((d for d in range(4) if np.array_equal(g.round(d), g)), 4)
    largest = max(float(np.abs(g).max()), 5 * 10.0**-decimals)
    moved = g + [(draw() - 0.5) * largest for _ in g]
    return moved.clip(-largest, largest).round(decimals) + 0.0


def _new_targets(loss: Loss, y: Array, draw: Callable[[], float]) -> Array:
    if not loss.has_target():
        return _gradients(y, draw)
    return _counts(y, draw) if loss.has_link else _pleasant_targets(y, draw)


def _moved(feature: Column, draw: Callable[[], float]) -> Column:
    present = feature.values[~np.isnan(feature.values)]
    if feature.levels or len(np.unique(present)) <= 2:
        return feature.take(np.argsort([draw() for _ in feature.values]))
    step = _grid(present, 12)
    return Column(
        feature.name,
        _jittered(feature.values, step, max(1, round(float(np.ptp(present)) / step / 6)), draw),
    )


def _shifted(feature: Column, original: Column, draw: Callable[[], float]) -> Column:
    """All its values moved alike, to start a few steps above the original's. Thresholds follow."""
    present = original.values[~np.isnan(original.values)]
    if feature.levels or len(np.unique(present)) <= 2:
        return feature
    step = _grid(present, 12)
    lowest = step * (math.ceil(present.min() / step) + int(4 * draw()))
    return Column(feature.name, feature.values - np.nanmin(feature.values) + lowest)


def _with_other_shares(order: Array, y: Array, draw: Callable[[], float]) -> Array:
    """A few rows take another row's class, as long as every class is left."""
    changed = order.copy()
    for _ in range(int(draw() * (2 + len(y) / 3))):
        changed[int(draw() * len(y))] = int(draw() * len(y))
    return changed if len(np.unique(y[changed])) == len(np.unique(y)) else order
