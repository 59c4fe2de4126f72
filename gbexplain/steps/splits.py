"""A node's rows divided into branches, by its own split or by a candidate."""

from collections.abc import Hashable
from functools import cached_property
from typing import ClassVar

import numpy as np

from gbexplain.engine.forced_splits import settle
from gbexplain.expression import HALF, Constant, Expression, Symbol, Value, apply, evaluate
from gbexplain.problem import InputError, Split
from gbexplain.problem.splits import NO_SPLIT, child
from gbexplain.steps.givens import node_name
from gbexplain.steps.node_sums import OfNode
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import RowSteps
from gbexplain.steps.step import AnyRun, Definition, Given, Key, NoSuchNumber, Stage, Step, step
from gbexplain.trace.candidates import Candidate, Side


def _no_number(place: "Division") -> Expression:
    raise NoSuchNumber("a split is not a number")


# It is asked for as a step is.
SPLIT = Definition(
    "split",
    _no_number,
    "",
    "the split",
    stage=Stage.GROWING,
    label="Split",
    hint=("Each candidate has a score, and the best one wins.", "splits"),
    called="(best )?split",
)


class Division(OfNode):
    scope = "split"
    stage = Stage.GROWN
    group_kind: ClassVar[type[Group]]
    score_name: ClassVar[str]  # the step by which a split wins

    def __init__(self, run: RowSteps, at: Key, record: Candidate | None = None):
        super().__init__(run, at)
        self._record = record

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Division":
        return run.division(key._replace(field="", side=None, cell=None, label=None))

    @cached_property
    def split(self) -> Split:
        if self._record:
            return self._record.rule
        if self.at.candidate is None:
            if self.grown.split is None:
                raise NoSuchNumber(f"node {self.path} has no split")
            return self.grown.split
        try:
            return settle(self.node.inputs, self.node.rows, self.at.candidate, "")
        except InputError:
            raise NoSuchNumber(f"that split leaves one side of node {self.path} empty") from None

    @cached_property
    def record(self) -> Candidate:
        is_own = self.split == self.grown.split
        record = self._record or (self.node.split if is_own else self.node.evaluate(self.split))
        if record is None:
            raise NoSuchNumber(f"no row of this table goes to one side of node {self.path}")
        return record

    @cached_property
    def sides(self) -> tuple[Value, ...]:
        return self.node.sides(self.split)

    @cached_property
    def identity(self) -> Hashable:
        return self.at.iteration, self.at.tree, *sorted(rows.tobytes() for rows in self.sides)

    def check(self) -> None:
        for side in self.branches[: 1 if self.split == NO_SPLIT else None]:
            side.check()

    @property
    def smoothing(self) -> float:
        setup = self.run.setup
        return setup.conventions.smoothing(setup.features[self.split.feature])

    def _side(self, letter: str) -> Group:
        is_own = self.at.candidate is None and self.grown.stop in (None, "pruned")
        if is_own and not self.smoothing:
            return self.group_kind(
                self.run, self.at._replace(path=child(self.path, letter)), letter
            )
        at = self.at._replace(candidate=self.at.candidate or self.split, side=letter)
        return self.group_kind(self.run, at, letter, self)

    @cached_property
    def branches(self) -> list[Group]:
        if not (self.at.candidate or self.split).is_multiway:
            return [self.left, self.right]
        return list(map(self._side, self.split.branches))

    def branch(self, name: str) -> Group:
        if name not in self.split.branches:
            raise NoSuchNumber(f"that split has no branch {name}")
        return self.branches[self.split.branches.index(name)]

    @cached_property
    def left(self) -> Group:
        return self._side("L")

    @cached_property
    def right(self) -> Group:
        return self._side("R")

    @cached_property
    def parent(self) -> Group:
        return self.group_kind(self.run, self.at._replace(candidate=None), "P")

    def side_rows(self, letter: str) -> Value:
        return self.sides[self.split.branches.index(letter)]

    def side_sums(self, letter: str) -> Side:
        if self.record.branches:
            return self.record.branches[letter]
        return self.record.right if letter == "R" else self.record.left

    def other(self, record: Candidate) -> "Division":
        """Another split of the same node."""
        candidate = None if record.rule == self.grown.split else record.rule
        return type(self)(self.run, self.at._replace(candidate=candidate), record)

    @property
    def score(self) -> Step:
        return getattr(self, self.score_name)

    @property
    def merit(self) -> Step:
        """Of a node's candidates, the one with the most of this wins."""
        return self.gain

    @property
    def worth(self) -> Step:
        """What it takes off the whole tree's loss or impurity, which is what importance adds up."""
        return self.gain

    @step("t", "the threshold", "whole", is_rounded=False, obscurity=0)
    def threshold(self) -> Expression:
        """Whichever rule of the textbook or a library gives it. Otherwise it was given."""
        split, feature = self.split, self.run.data.features[self.split.feature]
        assert split.threshold is not None
        options: list[Expression] = []
        edges: list[Expression] = []
        ends = ("x_low", np.nanargmax), ("x_high", np.nanargmin)
        for rows, (symbol, nearest) in zip(self.sides, ends, strict=True):
            if not np.isnan(feature.values[rows]).all():
                edges.append(
                    self.run.feature(split.feature, rows[nearest(feature.values[rows])], symbol)
                )
        if len(edges) == 2:
            options.append((edges[0] + edges[1]) / 2)
        if self.run.settings.max_bin:  # an edge lies between two values of the whole column
            whole = split._replace(missing="left").goes_left(feature.values)
            below = np.where(whole & ~np.isnan(feature.values), feature.values, -np.inf).argmax()
            above = np.where(whole, np.inf, feature.values).argmin()
            low = self.run.feature(split.feature, int(below), "x_low")
            options.append((low + self.run.feature(split.feature, int(above), "x_high")) / 2)
        if self.run.settings.like:
            gaps = np.nan_to_num(np.abs(feature.values - split.threshold), nan=np.inf)
            nearest_value = self.run.feature(split.feature, int(gaps.argmin()))
            options += [nearest_value, nearest_value + (abs(nearest_value) + 1e-5)]
            options += [x + (abs(x) + 1e-6) for x in edges] + [x - (abs(x) + 1e-6) for x in edges]
        gaps = np.array([abs(evaluate(x, lambda x: x.value) - split.threshold) for x in options])
        gaps = np.nan_to_num(gaps, nan=np.inf)
        noise = 3e-7 if self.run.settings.like else 1e-14
        if len(gaps) and gaps.min() <= noise * abs(split.threshold):
            return options[
                int(np.argmax(gaps <= max(gaps.min(), noise * abs(split.threshold) / 2)))
            ]
        return Given(f"settings.{self.threshold.key}", "t", split.threshold, "a given threshold")

    @step(
        "SSE",
        "the SSE",
        obscurity=0,
        also=("sse",),
        label="SSE of the split",
        hint=("Divide the rows, and add up what each side would still miss.", "splits"),
        called="sse split|split sse",
        is_often_asked=True,
    )
    def split_sse(self) -> Expression:
        return apply("Add", *(side.sse for side in self.branches))

    @step(
        "Gain",
        "the gain",
        "fixed",
        obscurity=0,
        label="Gain",
        hint=(
            "The gain is how much better the two sides score than their parent does alone.",
            "gain",
        ),
        called="gain( split)?",
        is_often_asked=True,
    )
    def gain(self) -> Expression:
        return self.gain_formula()

    def gain_formula(self) -> Expression:
        raise NotImplementedError

    @step("lead", "how far the best split is ahead", "fixed")
    def shortfall(self) -> Expression:
        best = self.other(self.node.contest(self.record).best or self.record)
        return self.lead(best.score, self.score)

    @step("lost", "the gain that is lost to the bins", "fixed", obscurity=None)
    def lost_gain(self) -> Expression:
        return self.other(self.node.best_of_every_gap or self.record).gain - self.gain

    def lead(self, ahead: Expression, behind: Expression) -> Expression:
        raise NotImplementedError

    @step("rank", "the rank", is_rounded=False, obscurity=1)
    def rank(self) -> Expression:
        return Constant(self.record.rank or 0)

    @step("", "half the gain", "fixed", obscurity=None)
    def half_gain(self) -> Expression:
        return HALF * self.gain

    @step("", "the paper's form of the gain", "fixed", obscurity=None)
    def paper_gain(self) -> Expression:
        return HALF * self.gain - self.run.setting("gamma")

    @property
    def compared_with_gamma(self) -> Step:
        return self.half_gain if self.run.settings.gain == "paper" else self.gain

    @step(
        "pruned",
        "γ's verdict",
        is_rounded=False,
        stage=Stage.PRUNING,
        obscurity=None,
        label="Pruned?",
        hint=("γ is the price of a leaf, and a split has to be worth it.", "gamma"),
        called="pruned",
    )
    def pruned(self) -> Expression:
        """1 if it is. A weak split stays while one below it does."""
        if not self.run.settings.gamma or self.grown.by in ("force", "model"):
            return Constant(0)
        is_weak = apply("Less", self.compared_with_gamma, self.run.setting("gamma"))
        below = [
            type(self)(self.run, self.at._replace(path=node.path)).pruned
            for node in self.node.children
            if node.children
        ]
        return apply("Min", is_weak, *below) if below else is_weak

    def has(self, name: str) -> bool:
        if name == "threshold":
            return self.split.threshold is not None
        if name == "lost_gain":
            is_binned = any(feature.edges is not None for feature in self.run.setup.features)
            return is_binned and self.at.candidate is None
        if name in ("half_gain", "paper_gain"):
            return self.run.settings.has("gamma")
        return self.at.candidate is None if name == "pruned" else super().has(name)

    def recorded(self, name: str) -> Value | None:
        if name == "threshold":
            return self.split.threshold
        if name == "pruned":
            return int(self.grown.stop in ("pruned", "gamma"))
        if name == "gain":
            is_at_hand = self._record or self.at.candidate
            return self.record.gain if is_at_hand else self.grown.gain
        return self.record.sse if name == "split_sse" else None

    def symbol(self, definition: Definition) -> Expression:
        halved = HALF * Symbol("Gain")
        own = {"half_gain": halved, "paper_gain": halved - Symbol("γ")}
        return own.get(definition.name, Symbol(definition.symbol))

    def where(self) -> str:
        with_missing = bool(
            self.at.candidate and self.run.data.features[self.split.feature].n_missing
        )
        text = self.split.text(self.run.data.features, with_missing)
        return f"{text} at {node_name(self.path)} {self.when()}".rstrip()

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} of {self.where()}"
