"""`why`: what in a run, or near it, gives a number."""

import gc
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from gbexplain.expression import Operation, evaluate
from gbexplain.grading.number_check import Judge
from gbexplain.grading.slips import MISREADINGS, NEGATIVE, SLIPS, Slip, pairs_of, slips_for
from gbexplain.grading.student_run import Paper
from gbexplain.grading.typed_answers import Written
from gbexplain.problem import InputError, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.options import Options
from gbexplain.steps.catalogue import Entry, catalogue
from gbexplain.steps.keys import Keys
from gbexplain.steps.run import Steps
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Given, Key, NoSuchNumber, Step
from gbexplain.trace import Trace

MOST_MATCHES = 5
DEEP_ITERATIONS = 3  # slips and other settings are tried this far, or as far as --key says
_COMPARABLE = 0.5  # a difference in cost that leaves two matches about as likely
_SLIPPED_STEPS, _RERUN_ROWS = 1_500, 5_000
_SLIPPED_FIELDS = (
    *("base", "residuals", "gradients", "hessians", "G", "H", "similarity", "sse", "split_sse"),
    *("gain", "weight", "output", "margins", "predictions", "loss", "predict"),
    *("error", "alpha", "Z", "scaled", "weights", "bound", "split_impurity"),
)

Rerun = Callable[[Options], Trace]

# What a match may be, besides the run's own number or a slip.
THRESHOLD = Slip("library-threshold", "", "", is_convention=True)
SETTINGS = Slip("other-settings", "", "", is_convention=True)
NEARLY = Slip("nearly", "", "")
ELSEWHERE = Slip("another-place", "", "")
CHANCE = Slip("by-chance", "", "")


@dataclass(frozen=True)
class Match:
    key: str
    words: str
    value: float
    cost: float  # lower is likelier
    slip: Slip | None = None
    step: Step | None = None  # in this run
    changes: Options = field(default_factory=dict)  # the settings that give it
    split: str = ""  # whose threshold it is, under those settings
    rivals: int = 0  # how many numbers of about its size were searched


def _usual_settings(settings: Settings) -> Iterator[Options]:
    """What lessons commonly assume, fewest changes first."""
    if settings.vote:
        others = (stump for stump in ("error", "gini", "entropy") if stump != settings.stump)
        yield from ({"stump": stump} for stump in others)
        return
    bases = {"logistic": [(0.5,)], "softmax": []}.get(settings.loss, [(0.0,), (0.5,)])
    lambdas = (0.0, 1.0) if settings.has("lambda") else ()
    choices: dict[str, list[Any]] = {
        "base": [base for base in bases if base != settings.base],
        "eta": [eta for eta in (0.1, 0.3, 1.0) if eta != settings.eta],
        "lambda": [lam for lam in lambdas if lam != settings.reg_lambda],
    }
    combined = [
        {name: value for name, value in zip(choices, values, strict=True) if value is not None}
        for values in product(*([None, *values] for values in choices.values()))
    ]
    yield from sorted(combined, key=len)[1:]


def _library_settings(settings: Settings) -> Iterator[Options]:
    """Our settings under each library's conventions, and then the library's own defaults."""
    stored = settings.stored()
    ours = {
        name: stored[name] for name in ("eta", "depth", "min_child_weight") if settings.has(name)
    }
    for like in settings.presets:
        yield {"like": like, **ours}
        yield {"like": like}


class Search:
    def __init__(self, trace: Trace, got: list[Written], key: str | None, rerun: Rerun | None):
        """`rerun` gives the run with other settings. A saved model has none."""
        self.trace, self.got, self.rerun, self.paper = trace, got, rerun, Paper(trace)
        self.steps, self.judge = self.paper.steps, Judge(self.paper)
        self.keys = Keys(self.steps)
        self.key = self.keys.parse(key) if key else None
        if self.key and self.key.field in ("split", "pruned"):
            self.key = self.key._replace(field="threshold")
        self.wanted = [] if self.key is None else self._wanted(self.steps, self.key)
        if self.key and not self.wanted and self.key.field != "threshold":
            self.keys.step(self.keys.cells(self.key)[0])  # raises, with the reason
        self.deep = min(trace.settings.iterations, DEEP_ITERATIONS)
        self.is_short = trace.data.n_rows <= _RERUN_ROWS  # enough to train it many times over
        self._nearby: list[tuple[float, Array]] = []  # each cost, and values of about this size

    def _wanted(self, steps: Steps, key: Key) -> list[Step]:
        try:
            is_column = len(self.keys.cells(key)) == self.trace.data.n_rows > 100
            return list(map(steps.step, [key] if is_column else self.keys.cells(key)))
        except NoSuchNumber:
            return []

    def _digit(self, written: Written) -> float:
        """How far a value may be from the number. A short one must be exact."""
        is_long = written.digits >= 3 or (
            written.last_digit < 1 and (written.digits > 1 or bool(self.key))
        )
        return written.last_digit if is_long else 0.0

    def _is(self, values: Any) -> Any:
        """Whether each value, rounded or cut off, is the number."""
        found: Any = False
        for written in self.got:
            digit = self._digit(written)
            # Nine digits of a float32 say no more than its first seven.
            share = 1.2e-7 if written.digits > 6 else 1e-12
            noise = 1e-9 * digit + share * abs(written.value) + (0 if digit else self.judge.noise)
            beyond = (values - written.value) * np.copysign(1, written.value)
            found = found | ((beyond >= -digit / 2 - noise) & (beyond < max(digit - noise, noise)))
        return found

    def _is_nearly(self, values: Any) -> Any:
        written = self.got[0]
        reach = min(
            max(5 * written.last_digit, 1e-4 * abs(written.value)), 1e-3 * abs(written.value)
        )
        return np.abs(values - written.value) <= reach

    def _hits(self, entries: Iterable[Entry], count_nearby: bool = False) -> Iterator[Match]:
        """The entries that are the number, or nearly. Of a column, the first such row."""
        got = self.got[0].value
        for quantity, cost in entries:
            values = np.ravel(np.asarray(quantity.value, dtype=float))
            nearby = values[np.abs(values - got) <= 0.1 * abs(got)]
            if count_nearby and len(nearby):
                self._nearby.append((cost, np.unique(nearby)))
            for slip, test in ((None, self._is), (NEARLY, self._is_nearly)):
                if (len(nearby) or len(self.got) > 1 or not got) and (hits := test(values)).any():
                    row = int(hits.argmax())
                    yield self._match(_cell(quantity, row), values[row], cost, slip)
                    break

    def _match(
        self, at: Step | Given, value: float, cost: float, slip: Slip | None = None
    ) -> Match:
        step = at if isinstance(at, Step) else None
        key = at.key
        if step and step.name == "threshold" and step.at.candidate is None:
            key = self.keys.text(step.at._replace(field="split"))
        return Match(key, at.words, float(value) + 0.0, cost, slip, step)

    def _on_the_way(self, entries: list[Entry]) -> Iterator[Match]:
        """The top and the bottom of a fraction, such as 3844 / 4, are printed too."""
        for step, cost in entries:
            if isinstance(step, Step) and step.name in ("base", "base_probability", "similarity"):
                formula = step.expression
                if cost < 1 and isinstance(formula, Operation) and formula.operator == "Divide":
                    for name, part in zip(("top", "bottom"), formula.operands, strict=True):
                        value = float(evaluate(part, step.value_of))
                        if self._is(value):
                            words = f"the {name} of the fraction for {step.words}"
                            yield replace(self._match(step, value, cost + 1), words=words)

    def _in_the_table(self) -> Iterator[Match]:
        data = self.trace.data
        for column in (column for column in data.columns if not column.levels):
            for row in np.flatnonzero(column.values == self.got[0].value)[:1].tolist():
                cell = self.steps.cell(data, column.name, column.values, row, "x")
                yield self._match(cell, cell.value, 1.6)

    def _in_this_run(self) -> list[Match]:
        found = []
        for entry in catalogue(self.steps):
            found += [*self._hits([entry], count_nearby=True), *self._on_the_way([entry])]
        return [*found, *self._in_the_table()]

    def _slip_targets(self) -> list[Step]:
        entries = catalogue(self.steps, self.deep, with_candidates=self.paper.is_by_hand)
        steps = [
            step
            for step, _ in sorted(entries, key=lambda entry: entry.obscurity)
            if isinstance(step, Step) and step.name in _SLIPPED_FIELDS and step.name != "margins"
        ]
        steps += [self.steps.new_row(name).predict for name in self.trace.problem.new_rows]
        if not self.paper.is_by_hand:
            return [step for step in steps if not step.place.is_column and step.name != "sse"][:30]
        rows = range(min(self.trace.data.n_rows, 30))
        cells = (
            _cell(step, row) for step in steps for row in (rows if step.place.is_column else [0])
        )
        return [cell for cell in cells if isinstance(cell, Step)][:_SLIPPED_STEPS]

    def _slips(self, slips: tuple[Slip, ...], targets: list[Step]) -> Iterator[Match]:
        got, last = self.got[0].value, max((step.at.iteration for step in targets), default=0)
        since = last if last > DEEP_ITERATIONS and not self.paper.is_by_hand else 0
        targets = [
            step
            for step in targets
            if step.place.row_number is not None or not step.place.is_column
        ]
        for slip, step, value in self.paper.under_each(slips, targets, since):
            is_near = abs(value - got) <= 0.2 * abs(got) or len(self.got) > 1 or not got
            if is_near and not self.key:
                self._nearby.append((3 if slip.both else 2, np.array([value])))
            if is_near and self._is(value) and not self._is(float(step.value)):
                cost = sum(0.7 if part.is_convention else 2 for part in slip.parts)
                cost += 0.8 * sum(step.name not in part.steps for part in slip.parts)
                cost += 0.5 * len([x for x in (step.at.candidate, step.at.side) if x])
                yield self._match(step, value, cost + 0.1 * min(step.at.iteration, 5), slip)

    def _by_hand(self) -> Iterator[Match]:
        """Told which number it is, allow for rounding along the way, as marking does."""
        for step, written in product(self.wanted if self.paper.is_by_hand else (), self.got):
            if step.name == "threshold" or (step.place.is_column and step.place.row_number is None):
                continue
            target = self.judge.target(step)
            if self.judge.closeness(written, step, target):
                yield self._match(step, target.value, 1)
                continue
            for slip in self.judge.diagnose([written], step).slips[:2]:
                value = self.judge.slip_values(step).get(slip, written.value)
                cost = 2.4 * len(slip.parts)
                yield self._match(step, -target.value if slip is NEGATIVE else value, cost, slip)

    def _under_other_settings(self, rerun: Rerun) -> Iterator[Match]:
        settings, is_short = self.trace.settings, self.is_short
        tried = [(x, 2.5 if len(x) > 1 else 3) for x in _library_settings(settings)]
        tried += [(x, 1.5 + len(x)) for x in _usual_settings(settings)] if is_short else []
        for changes, cost in tried:
            try:
                yield from self._under(
                    Steps(rerun(changes)), changes, cost, self.deep if is_short else 1
                )
            except InputError:
                continue
            if not is_short:
                gc.collect()  # a tree and its nodes refer to each other, and hold the rows

    def _under(self, other: Steps, changes: Options, cost: float, deep: int) -> list[Match]:
        if self.key:
            entries: Iterable[Entry] = [Entry(step, 0) for step in self._wanted(other, self.key)]
        else:
            entries = catalogue(other, deep, with_candidates=other.data.n_rows <= 30)
        found = []
        for match in self._hits(entries):
            if (
                match.slip
                or not match.step
                or match.step.name not in (*_SLIPPED_FIELDS, "threshold")
            ):
                continue
            place, ours = match.step.place, self._wanted(self.steps, match.step.at)
            match = replace(match, step=ours[0] if ours else None, changes=changes)
            if isinstance(place, Division) and match.key.endswith(".split") and "like" in changes:
                split = place.split.text(other.data.features)
                found.append(replace(match, slip=THRESHOLD, cost=1 + match.cost, split=split))
            else:
                found.append(replace(match, slip=SETTINGS, cost=cost + match.cost))
        return found

    def matches(self) -> list[Match]:
        slips = slips_for(self.trace.settings, SLIPS + MISREADINGS)
        if self.key:
            found = list(self._hits(Entry(step, 0) for step in self.wanted))
        else:
            found = self._in_this_run()
        targets = self.wanted if self.key else self._slip_targets()
        if not (self.key and _has_own(found)):
            found += [*self._slips(slips, targets), *self._by_hand()]
        if self.key and not _has_own(found):
            found += self._mistaken_places(self.key)
        if self.rerun and not _has_own(found):
            found += self._under_other_settings(self.rerun)
        is_precise = self.key or self.got[0].digits >= 4
        if is_precise and self.paper.is_by_hand and not _is_explained(found):
            found += self._slips(pairs_of(slips), targets[: _SLIPPED_STEPS // 5])
        exact = [match for match in found if match.slip is not NEARLY]
        near = [replace(match, cost=match.cost + 2) for match in found if match.slip is NEARLY]
        return _few(
            list(map(self._weighed, exact if _is_explained(exact) else exact + near)),
            self.got[0].value,
        )

    def _mistaken_places(self, key: Key) -> Iterator[Match]:
        """The right number for another node, row or step."""
        for match in self._in_this_run():
            is_same_kind = match.step is not None and match.step.name == key.field
            if match.slip is None and (is_same_kind or self.got[0].digits >= 3):
                yield replace(
                    match, slip=ELSEWHERE, cost=match.cost + (1.5 if is_same_kind else 2.5)
                )

    def _weighed(self, match: Match) -> Match:
        """Among very many numbers, some have any few digits. Such a match is not called right."""
        if self.key and match.slip is not ELSEWHERE:
            return match
        written = self.got[0]
        likelier = [values for cost, values in self._nearby if cost <= match.cost + 1e-9]
        rivals = len(np.unique(np.concatenate([[match.value], *likelier])))
        width = self._digit(written) * (10 if match.slip is NEARLY else 1.5)
        if self.paper.is_by_hand and match.value == written.value:
            return match
        by_chance = rivals * width / (0.2 * abs(written.value) or np.inf)
        if by_chance <= (0.5 if self.paper.is_by_hand else 0.02):
            return match
        if match.slip not in (None, ELSEWHERE):
            return replace(
                match, cost=np.inf if not self.paper.is_by_hand else match.cost, rivals=rivals
            )
        return replace(match, slip=CHANCE, rivals=rivals)


def _cell(quantity: Step | Given, row: int) -> Step | Given:
    """One row of a whole column. Anything else is its own one cell."""
    if isinstance(quantity, Step) and quantity.place.is_column and quantity.at.cell is None:
        return getattr(quantity.place.of_row(row), quantity.name)
    return quantity


def _has_own(found: list[Match]) -> bool:
    return any(match.slip is None and match.step for match in found)


def _is_explained(found: list[Match]) -> bool:
    return any(match.slip not in (NEARLY, SETTINGS, ELSEWHERE) for match in found)


def _within(reach: float, found: list[Match]) -> list[Match]:
    least = min((match.cost for match in found), default=0)
    return [match for match in found if match.cost <= least + reach + 1e-9]


def _few(found: list[Match], got: float) -> list[Match]:
    """The likeliest matches, with one of each kind, and none far behind the first."""
    alike = {
        "output": "weight",
        "margins": "predictions",
        "residual_sum": "G",
        "errors": "residuals",
    }

    def place(match: Match) -> tuple[float, bool]:
        """Of comparable matches, the number itself comes before one that rounds to it."""
        is_rounded = abs(match.value - got) > 1e-9 * abs(got) + 1e-12
        return round(match.cost + _COMPARABLE * is_rounded, 6), is_rounded

    kinds: dict[Any, Match] = {}
    for match in sorted(found, key=place):
        kind: Any = match.slip and tuple(part.code for part in match.slip.parts)
        if kind is None and match.step:
            at = match.step.at
            is_split = isinstance(match.step.place, Division)
            kind = at.iteration, is_split and at.path, alike.get(at.field, at.field)
        if match.cost < np.inf:
            kinds.setdefault(kind, match)
    ranked = list(kinds.values())
    ranked = _within(2, ranked)
    if own := [match for match in ranked if match.slip is None and match.step]:
        mistakes = [m for m in ranked if m.slip and m.slip.steps and not m.slip.is_convention]
        ranked = _within(_COMPARABLE, own) + mistakes[:1]
    return ranked[:MOST_MATCHES]
