"""`why`: what in a run, or near it, gives a number."""

import gc
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from gbexplain.expression import Operation, evaluate
from gbexplain.grading.finder import Finder, asked_rows, cell_of, is_explained, is_of_its_size
from gbexplain.grading.matches import (
    ELSEWHERE,
    SETTINGS,
    THRESHOLD,
    Match,
    is_own,
)
from gbexplain.grading.number_check import Cause, Judge, Target
from gbexplain.grading.slips import Slip, pairs_of
from gbexplain.grading.student_run import Paper
from gbexplain.grading.typed_answers import Written
from gbexplain.problem import InputError, Settings
from gbexplain.problem.options import Options
from gbexplain.steps.catalogue import catalogue
from gbexplain.steps.keys import Keys
from gbexplain.steps.model_keys import ModelKeys
from gbexplain.steps.predicted import AlongPaths
from gbexplain.steps.run import Steps
from gbexplain.steps.splits import Division
from gbexplain.steps.step import Entry, Given, Key, NoSuchNumber, Step
from gbexplain.trace import Trace
from gbexplain.trees.fast_shap import shap_values

DEEP_ITERATIONS = 3  # slips and other settings are tried this far, or as far as --key says
_SLIPPED_STEPS = 1_500
_RERUN_ROWS = 5_000
_EXPLAINED_ROWS = 200  # whose SHAP values and totals by feature are searched,
_EXPLAINED_NODES = 500_000  # or fewer, so that rows × nodes stays below this

Rerun = Callable[[Options], Trace]


def _library_settings(settings: Settings) -> Iterator[Options]:
    """Our settings under each library's conventions, and then the library's own defaults."""
    stored = settings.stored()
    ours = {
        name: stored[name] for name in ("eta", "depth", "min_child_weight") if settings.has(name)
    }
    for like in settings.method.presets:
        yield {"like": like, **ours}
        yield {"like": like}


class Search(Finder):
    def __init__(
        self,
        trace: Trace,
        got: list[Written],
        key: str | None,
        rerun: Rerun | None,
        model: ModelKeys,
    ):
        """`rerun` gives the run with other settings. A saved model has none."""
        super().__init__(got, has_key=bool(key))
        self.trace = trace
        self.model = model
        self.rerun = rerun
        self.paper = Paper(trace)
        self.paper.slips += trace.settings.method.misreadings(trace.settings)
        self.steps = self.paper.steps
        self.judge = Judge(self.paper)
        self.noise = self.judge.noise
        self.has_tolerance = bool(self.judge.tolerance)
        self.is_by_hand = self.paper.is_by_hand
        self.keys = Keys(self.steps)
        self.key = self.keys.parse(key) if key else None
        if self.key and self.key.field in ("split", "pruned"):
            self.key = self.key._replace(field="threshold")
        self.wanted = [] if self.key is None else self._wanted(self.steps, self.key)
        if self.key and not self.wanted and self.key.field != "threshold":
            self.keys.step(self.keys.cells(self.key)[0])  # raises, with the reason
        self.deep = min(trace.settings.iterations, DEEP_ITERATIONS)
        self.is_short = trace.data.n_rows <= _RERUN_ROWS  # enough to train it many times over
        self.explained_rows = 0  # how many rows' parts by feature were searched

    def _wanted(self, steps: Steps, key: Key) -> list[Step]:
        try:
            is_column = len(self.keys.cells(key)) == self.trace.data.n_rows > 100
            return list(map(steps.step, [key] if is_column else self.keys.cells(key)))
        except NoSuchNumber:
            return []

    def _key_of(self, number: Step | Given) -> str:
        is_threshold = isinstance(number, Step) and number.name == "threshold"
        if isinstance(number, Step) and is_threshold and number.at.candidate is None:
            return self.keys.text(number.at._replace(field="split"))
        return number.key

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
        found: list[Match] = []
        for entry in catalogue(self.steps):
            # With a λ, a mean residual is more likely to be a weight with λ left out.
            is_mean = isinstance(entry.quantity, Step) and entry.quantity.name == "mean"
            is_suspect = is_mean and bool(self.trace.settings.reg_lambda)
            found += self._hits([entry], self._own, surcharge=float(is_suspect))
            found += self._on_the_way([entry])
        found += self._hits(self.model.of_rows(), self._own)
        if not _has_own(found):
            found += self._by_feature()
        if not _has_own(found):
            found += self._hits(self.model.beyond_the_run(), self._own, surcharge=0.6)
        if not _has_own(found):
            in_table = [self.steps.explained(row).followed for row in range(self.explained_rows)]
            found += self._against_backgrounds(self.model, asked_rows(self.model) + in_table)
        return [*found, *self._in_the_table()]

    def _by_feature(self) -> Iterator[Match]:
        """A feature's part in a row's raw score: its SHAP value, or its total in `predict`."""
        model = self.trace.model
        affordable = max(1, _EXPLAINED_NODES // len(model.forest.value))
        count = min(self.trace.data.n_rows, _EXPLAINED_ROWS, affordable)
        try:
            rows = [self.steps.explained(row) for row in range(count)]
        except InputError:  # the model has no SHAP values
            return
        self.explained_rows = count
        values = shap_values(model, np.column_stack([row.x for row in rows])).astype(float)
        self._own.add(values.ravel(), 1.5)
        for k, feature, row in np.argwhere(self._is(values))[:1].tolist():
            yield self._match(rows[row].whole(k, feature).shap, values[k, feature, row], 1.5)
        for number, row in enumerate(rows):
            by_feature = row.followed.ledger.by_feature
            for name, totals in by_feature.totals.items() if by_feature else ():
                of_each_output = np.ravel(totals).astype(float)
                self._own.add(of_each_output, 1.6)
                for k in np.flatnonzero(self._is(of_each_output)).tolist():
                    step = AlongPaths(row.followed, k, row.names.index(name)).predict_total
                    yield replace(self._match(step, step.value, 1.6), predicted_row=number)

    def _slip_targets(self) -> list[Step]:
        entries = catalogue(self.steps, self.deep, with_candidates=self.paper.is_by_hand)
        steps = [
            step
            for step, _ in sorted(entries, key=lambda entry: entry.obscurity)
            if isinstance(step, Step) and step.definition.is_taught and step.name != "margins"
        ]
        steps += [self.steps.new_row(name).predict for name in self.trace.problem.new_rows]
        if not self.paper.is_by_hand:
            return [step for step in steps if not step.place.is_column and step.name != "sse"][:30]
        rows = range(min(self.trace.data.n_rows, 30))
        cells = (
            cell_of(step, row) for step in steps for row in (rows if step.place.is_column else [0])
        )
        return [cell for cell in cells if isinstance(cell, Step)][:_SLIPPED_STEPS]

    def _slips(self, slips: tuple[Slip, ...], targets: list[Step]) -> Iterator[Match]:
        last = max((step.at.iteration for step in targets), default=0)
        since = last if last > DEEP_ITERATIONS and not self.paper.is_by_hand else 0
        targets = [
            step
            for step in targets
            if step.place.row_number is not None or not step.place.is_column
        ]
        for slip, step, value in self.paper.under_each(slips, targets, since):
            if not any(is_of_its_size(value, written) for written in self.got):
                continue
            cost = _cost_of(slip, step)
            self._guesses.add(np.array([value]), cost)
            gives = any(self.judge.gives(written, slip, Target([value])) for written in self.got)
            if gives and self._is(value) and not self._is(float(step.value)):
                yield replace(self._match(step, value, cost, slip), cause=Cause(slip, since))

    def _as_marked(self) -> Iterator[Match]:
        """Told which number it is, ask the marker, which allows for rounding along the way."""
        for step, written in product(self.wanted, self.got):
            if step.name == "threshold" or (step.place.is_column and step.place.row_number is None):
                continue
            target = self.judge.target(step)
            if self.judge.closeness(written, step, target):
                yield self._match(step, target.value, 1)
                continue
            for rank, cause in enumerate(self.judge.diagnose([written], step).causes[:2]):
                value = self.judge.target(step, cause.slip, cause.since).pencils[cause.pencil]
                cost = 1.2 * len(cause.slip.parts) + 0.6 * rank
                yield replace(self._match(step, value, cost, cause.slip), cause=cause)

    def _under_other_settings(self, rerun: Rerun) -> Iterator[Match]:
        settings, is_short = self.trace.settings, self.is_short
        tried = [(x, 2.5 if len(x) > 1 else 3) for x in _library_settings(settings)]
        tried += (
            [(x, 1.5 + len(x)) for x in settings.method.usual_changes(settings)] if is_short else []
        )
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
        for match in self._hits(entries, self._guesses, surcharge=cost):
            if (
                match.slip
                or not match.step
                or not (match.step.definition.is_taught or match.step.name == "threshold")
            ):
                continue
            place, ours = match.step.place, self._wanted(self.steps, match.step.at)
            match = replace(match, step=ours[0] if ours else None, changes=changes)
            if isinstance(place, Division) and match.key.endswith(".split") and "like" in changes:
                split = place.split.text(other.data.features)
                found.append(
                    replace(match, slip=THRESHOLD, cost=1 + match.cost - cost, split=split)
                )
            else:
                found.append(replace(match, slip=SETTINGS))
        return found

    def matches(self) -> list[Match]:
        asks_the_marker = self.key is not None and self.paper.is_by_hand
        if self.key:
            found = list(self._hits(Entry(step, 0) for step in self.wanted))
        else:
            found = self._in_this_run()
        targets = self.wanted if self.key else self._slip_targets()
        if not (self.key and _has_own(found)):
            found += (
                self._as_marked() if asks_the_marker else self._slips(self.paper.slips, targets)
            )
        if self.key and not _has_own(found):
            found += self._mistaken_places(self.key)
        if self.rerun and not _has_own(found):
            found += self._under_other_settings(self.rerun)
        may_be_two = not self.key and self.got[0].digits >= 4 and self.paper.is_by_hand
        if may_be_two and not is_explained(self._weighed(found)):
            found += self._slips(pairs_of(self.paper.slips), targets[: _SLIPPED_STEPS // 5])
        return self._likeliest(found)

    def _mistaken_places(self, key: Key) -> Iterator[Match]:
        """The right number for another node, row or step."""
        for entry in catalogue(self.steps):
            is_same_kind = isinstance(entry.quantity, Step) and entry.quantity.name == key.field
            if is_same_kind or self.got[0].digits >= 3:
                hits = self._hits([entry], self._guesses, surcharge=1.5 if is_same_kind else 2.5)
                yield from (replace(hit, slip=ELSEWHERE) for hit in hits if hit.slip is None)


def _has_own(found: list[Match]) -> bool:
    return any(map(is_own, found))


def _cost_of(slip: Slip, step: Step) -> float:
    """A slip in a leaf's weight is likelier than an obscure number that is right."""
    cost = sum(0.7 if part.is_convention else 1.2 for part in slip.parts) + 1.5 * bool(slip.both)
    cost += 0.8 * sum(step.name not in part.steps for part in slip.parts)
    cost += 0.5 * len([x for x in (step.at.candidate, step.at.side) if x])
    cost += 0.4 * (not step.definition.is_often_asked)
    return cost + 0.1 * min(step.at.iteration, 5)
