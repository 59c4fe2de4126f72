"""`why`: what in a run, or near it, gives a number."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from gbexplain.grading.number_check import Closeness, Judge, Written
from gbexplain.grading.slips import NEGATIVE, Slip
from gbexplain.grading.student_run import Paper
from gbexplain.grading.working import NoSuchNumber
from gbexplain.problem import InputError, Settings
from gbexplain.problem.options import Options
from gbexplain.steps.keys import AFTER_TREE, BEFORE_TREE, OF_LEAF, OF_SPLIT, SUMS, Key, Keys
from gbexplain.trace import Trace
from gbexplain.trace.nodes import Node

MOST_MATCHES = 5
DEEP_ITERATIONS = 3  # slips and other settings are tried this far, or as far as --key says
_NODES, _CANDIDATES, _ROWS = 15, 12, 30

Rerun = Callable[[Options], Trace]

THRESHOLD = Slip("library-threshold", "", "", {}, is_convention=True)
SETTINGS = Slip("other-settings", "", "", {}, is_convention=True)


@dataclass(frozen=True)
class Match:
    at: Key
    key: str
    value: float
    slip: Slip | None
    right: float | None  # the key's own value in this run
    cost: float  # lower is likelier
    changes: Options  # the settings that give it, where they differ from the run's
    place: Any = None  # the step of the working, or for a threshold the split's text


def _node_keys(at: Key, node: Node, with_candidates: bool) -> Iterator[Key]:
    at, is_xgb = at._replace(path=node.path), node.tree.inputs.setup.settings.algo == "xgb"
    fields = ["gain", *["split_sse"] * (not is_xgb)]
    yield from (at._replace(field=name) for name in fields * bool(node.grown.split))
    yield from (at._replace(field=name) for name in (*OF_LEAF, *SUMS))
    for index in node.candidates.top(_CANDIDATES) if with_candidates and node.was_searched else ():
        candidate = at._replace(candidate=node.table.scored.split(index))
        yield from (candidate._replace(field=name) for name in fields)
        for side, name in product(
            "LR", ("weight", "output", "similarity" if is_xgb else "sse", "G")
        ):
            yield candidate._replace(field=name, side=side)


def _keys(trace: Trace, iterations: range, thorough: bool) -> Iterator[Key]:
    keys = Keys(trace)
    yield from keys.cells(Key("base"))
    for iteration in iterations:
        for k, tree in enumerate(trace.iteration(iteration).trees[:_NODES]):
            for position, node in enumerate(tree.nodes[:_NODES]):
                yield from (
                    _node_keys(Key("", iteration, k), node, thorough and position < 3)
                    if node.n
                    else ()
                )
            for name in (*AFTER_TREE[::-1], *BEFORE_TREE):
                yield from (
                    Key(name, iteration, k, cell=row)
                    for row in range(min(trace.data.n_rows, _ROWS))
                )
        yield Key("loss", iteration)
    if iterations.stop > trace.settings.iterations:
        yield from (
            cell
            for name in trace.problem.new_rows
            for cell in keys.cells(Key("predict", name=name))
        )


def _usual_settings(settings: Settings) -> Iterator[Options]:
    """What lessons commonly assume, fewest changes first."""
    bases = {"logistic": [(0.5,)], "softmax": []}.get(settings.loss, [(0.0,), (0.5,)])
    choices: dict[str, list[Any]] = {
        "base": [base for base in bases if base != settings.base],
        "eta": [eta for eta in (0.1, 0.3, 1.0) if eta != settings.eta],
        "lambda": [
            lam for lam in (0.0, 1.0) if lam != settings.reg_lambda and settings.algo == "xgb"
        ],
    }
    combined = [
        {name: value for name, value in zip(choices, values, strict=True) if value is not None}
        for values in product(*([None, *values] for values in choices.values()))
    ]
    yield from sorted(combined, key=len)[1:]


class Search:
    def __init__(self, trace: Trace, got: list[Written], key: str | None, rerun: Rerun | None):
        """`rerun` gives the run with other settings. A saved model has none."""
        self.trace, self.got, self.rerun = trace, got, rerun
        self.keys, self.paper = Keys(trace), Paper(trace)
        self.judge = Judge(self.paper)
        self.key = self.keys.parse(key) if key else None
        self.deep = range(1, min(trace.settings.iterations, DEEP_ITERATIONS) + 1)
        self.expected = None
        if self.key and self.key.field in ("split", "pruned"):
            self.key = self.key._replace(field="threshold")
        elif self.key:
            try:
                values = [
                    float(self.paper.working().value(cell)[0]) for cell in self.keys.cells(self.key)
                ]
            except NoSuchNumber as reason:
                raise InputError(f"--key {key} has no value, because {reason}.") from None
            self.expected = values[0] if len(values) == 1 else None

    def _is(self, values: Any) -> Any:
        """Whether each value, rounded or cut off, is the number. A short one must be exact."""
        found: Any = False
        for written in self.got:
            digit = written.last_digit * (
                written.digits >= 3
                or (written.last_digit < 1 and (written.digits > 1 or bool(self.key)))
            )
            noise = (
                1e-9 * digit
                + (2e-6 if written.digits > 6 else 1e-12) * abs(written.value)
                + self.judge.noise
            )
            beyond = (values - written.value) * np.copysign(1, written.value)
            found = found | ((beyond >= -digit / 2 - noise) & (beyond < max(digit - noise, noise)))
        return found

    def _match(
        self, key: Key, value: float, slip: Slip | None, cost: float, changes: Options | None = None
    ) -> Match:
        place = right = None
        if key.field != "threshold" and not changes and (self.key or key.iteration <= 100):
            place = self.paper.working(rounding=False).at(key)
            right = float(self.paper.working(rounding=False).value(key)[0])
        cost += 0.5 * bool(key.candidate) + 0.5 * bool(key.side) + 0.1 * min(key.iteration, 5)
        return Match(key, self.keys.text(key), value + 0.0, slip, right, cost, changes or {}, place)

    def _in_working(
        self, paper: Paper, keys: list[Key], slip: Slip | None = None
    ) -> Iterator[tuple[Key, float]]:
        for key in keys:
            try:
                if slip is None or slip.spreads or key.field in slip.steps:
                    value = float(paper.value_under(slip, key)[0])
                    if self._is(value):
                        yield key, value
            except NoSuchNumber:
                continue

    def _direct(self) -> Iterator[Match]:
        """Every iteration's figures, and the rows and candidates too many for the working."""
        trace, small = (
            self.trace,
            self.trace.data.n_rows * self.trace.settings.iterations <= 2_000_000,
        )
        for number in range(1, trace.settings.iterations + 1):
            for k, grown in enumerate(trace.model.trees[number - 1]):
                for path, node in grown.items():
                    figures = {
                        "gain": node.gain,
                        "weight": node.weight,
                        "output": node.output,
                        "H": node.H if trace.settings.algo == "xgb" else None,
                    }
                    for name, value in figures.items():
                        if value is not None and self._is(float(value)):
                            key = Key(name, number, k, path)
                            yield Match(key, self.keys.text(key), float(value), None, None, 0.6, {})
            if self._is(float(trace.scores[number].total)):
                yield self._match(Key("loss", number), float(trace.scores[number].total), None, 0)
            for k, tree in enumerate(
                trace.iteration(number).trees if small or number in self.deep else ()
            ):
                for name in ("predictions", "margins", "residuals"):
                    values = getattr(tree.rows, name).astype(float)
                    for row in np.flatnonzero(self._is(values))[:1].tolist():
                        yield self._match(Key(name, number, k, cell=row), values[row], None, 0.6)
                table = tree.root.candidates.scored if number in self.deep else None
                for index in (
                    np.flatnonzero(self._is(table.gains.astype(float)))[:1].tolist()
                    if table
                    else ()
                ):
                    key = Key("gain", number, k, "root", table.split(index) if table else None)
                    yield self._match(key, float(table.gains[index]) if table else 0, None, 0.6)

    def _thresholds(self, trace: Trace, changes: Options) -> Iterator[Match]:
        for number, trees in enumerate(trace.model.trees, start=1):
            for k, tree in enumerate(trees):
                for path, node in tree.items():
                    key = Key("split", number, k, path)
                    wanted = self.key is None or self.key._replace(field="split") == key
                    if (
                        wanted
                        and node.split
                        and node.split.threshold is not None
                        and self._is(node.split.threshold)
                    ):
                        ours = self.trace.model.trees[number - 1][k].get(path)
                        texts = [
                            s.text(trace.data.features) if s else None
                            for s in (node.split, ours and ours.split)
                        ]
                        cost = 0.1 * number + bool(changes)
                        yield Match(
                            key,
                            self.keys.text(key),
                            node.split.threshold,
                            THRESHOLD if changes else None,
                            None,
                            cost,
                            changes,
                            texts,
                        )

    def _libraries(self, rerun: Rerun) -> Iterator[Match]:
        """Our settings under each library's conventions, and then the library's own defaults."""
        settings = self.trace.settings
        ours = {"eta": settings.eta, "depth": settings.depth}
        ours |= {"min_child_weight": settings.min_child_weight} if settings.algo == "xgb" else {}
        for like in ("xgboost", "xgboost-exact") if settings.algo == "xgb" else ("sklearn",):
            for changes in ({"like": like, **ours}, {"like": like}):
                try:
                    other = rerun(changes)
                except InputError:
                    continue
                yield from self._thresholds(other, changes)
                yield from self._elsewhere(other, changes, 2.5 if len(changes) > 1 else 3)

    def _elsewhere(self, other: Trace, changes: Options, cost: float) -> Iterator[Match]:
        if self.key and self.key.field == "threshold":
            return
        keys = (
            self.keys.cells(self.key)
            if self.key
            else list(_keys(other, self.deep, other.data.n_rows <= _ROWS))
        )
        for key, value in self._in_working(Paper(other), keys):
            yield self._match(key, value, SETTINGS, cost, changes)

    def matches(self) -> list[Match]:
        found = list(self._thresholds(self.trace, {}))
        if self.key is None:
            keys = list(_keys(self.trace, self.deep, True))
            found += self._direct()
        else:
            keys = self.keys.cells(self.key) * (self.key.field != "threshold")
        found += [
            self._match(key, value, None, 0) for key, value in self._in_working(self.paper, keys)
        ]
        if not any(match.slip is None for match in found) or self.key is None:
            found += self._slips(keys)
        if self.rerun and not any(match.slip is None for match in found):
            found += self._libraries(self.rerun)
            for changes in _usual_settings(self.trace.settings):
                try:
                    found += self._elsewhere(self.rerun(changes), changes, 1.5 + len(changes))
                except InputError:
                    continue
        return _few(found)

    def _slips(self, keys: list[Key]) -> Iterator[Match]:
        for slip in self.paper.slips:
            for key, value in self._in_working(self.paper, keys, slip):
                match = self._match(
                    key,
                    value,
                    slip,
                    (0.7 if slip.is_convention else 2) + 0.8 * (key.field not in slip.steps),
                )
                if not self._is(match.right):
                    yield match
        # Told which number it is, allow for rounding by hand as marking does.
        for key, written in product(keys if self.key else (), self.got):
            values = self.paper.working().value(key)
            if self.judge.fit(written, values) > Closeness.NONE and not self.judge.nearer_slip(
                written, key, values[0]
            ):
                yield self._match(key, float(values[0]), None, 1)
            else:
                for slip in self.judge.diagnoses(written, key)[:2]:
                    value = (
                        -values[0]
                        if slip is NEGATIVE
                        else dict(self.judge.slip_values(key)).get(slip, written.value)
                    )
                    yield self._match(key, float(value), slip, 2.4)


def _few(found: list[Match]) -> list[Match]:
    """The likeliest matches, with one of each kind, and none far behind the first."""
    kinds: dict[Any, Match] = {}
    for match in sorted(found, key=lambda match: match.cost):
        at = match.at
        field = {"output": "weight", "margins": "predictions", "residual_sum": "G"}.get(
            at.field, at.field
        )
        kind = (
            (match.slip.code,)
            if match.slip
            else (at.iteration, field in (*OF_SPLIT, "split") and at.path, field)
        )
        kinds.setdefault(kind, match)
    ranked = list(kinds.values())
    margin = 1.5 if ranked and ranked[0].slip is None else 2
    return [m for m in ranked if m.cost <= ranked[0].cost + margin][:MOST_MATCHES]
