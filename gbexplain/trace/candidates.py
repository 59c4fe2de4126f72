"""A node's candidate splits as records, or as columns when there are very many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, overload

import numpy as np

from gbexplain.engine.lines import Line
from gbexplain.engine.search import BLOCKED, Candidates
from gbexplain.engine.tree_inputs import Blocked, SideColumns, TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NO_SPLIT, Direction, Operator

LINE_SEARCH_ROWS = 500  # in a larger node, a line search for every candidate would take too long
_CHUNK = 20_000


@dataclass(frozen=True)
class Side:
    """The rows on one side of a split. Under --fractions the numbers are `Fraction`s."""

    n: int
    G: float
    H: float
    similarity: float
    sse: float
    weight: float | None
    W: float  # the sum of the row weights, which is n where there are none
    mean: float  # of the residuals
    # The rest is a decision tree's, whose `sse` is W × impurity.
    impurity: float | None = None
    counts: list[float] | None = None  # the weight of each class


@dataclass(frozen=True)
class Candidate:
    """Rows that satisfy it go left. The gain has no ½ and no γ; under gb it is the drop in SSE.

    AdaBoost's "no split" has no feature and the operator "none", and all its rows go left.
    Under the operator "each", left is the first of its branches and right is all the others.
    """

    feature: str | None
    operator: Operator
    threshold: float | None
    categories: tuple[str, ...] | None
    missing: Direction | None
    left: Side
    right: Side
    sse: float
    gain: float
    rank: int | None
    blocked: Blocked | None
    text: str  # as it can be typed
    rule: Split
    merit: float  # what the search compares
    # The rest is a decision tree's, whose gain is per row.
    impurity: float | None = None  # the mean of its branches', weighted by their sizes
    split_information: float | None = None
    gain_ratio: float | None = None
    branches: dict[str, Side] | None = None


NOT_WRITTEN = ("rule", "merit")  # in JSON


def side_columns(table: Candidates, line: Line) -> list[SideColumns]:
    """Every field of the left and the right `Side`, for each cut of a line."""
    is_brief = len(line.rows) <= LINE_SEARCH_ROWS or len(table) <= 2
    return table.inputs.sides(line, is_split=True, is_brief=is_brief)


def _records_of(side: SideColumns) -> Iterator[Side]:
    return map(Side, *(column.tolist() for column in side if column is not None))


def sums_of(inputs: TreeInputs, rows: Array) -> Side:
    """Some rows, scored by themselves."""
    if not len(rows):
        return Side(n=0, G=0, H=0, similarity=0, sse=0, weight=0, W=0, mean=0)
    # They are the left side of a cut after the last of them. One row stands in on the right.
    line = Line(inputs.setup.features[0], np.append(rows, rows[0]), np.array([len(rows)]), None)
    return next(_records_of(inputs.sides(line, is_split=False, is_brief=True)[0]))


class CandidateTable(Sequence[Candidate]):
    """Listed by feature, then threshold. Methods that take `indices` use the engine's numbering."""

    def __init__(self, scored: Candidates, rivals: Candidates | None = None):
        self.scored = scored
        self.rivals = scored if rivals is None else rivals
        self.inputs = scored.inputs

    def __len__(self) -> int:
        return len(self.scored)

    @cached_property
    def order(self) -> Array:
        everything = np.arange(len(self))
        in_order = all(line.missing is None for line in self.scored.lines)
        return everything if in_order else self.scored.listed(everything)

    @overload
    def __getitem__(self, index: int) -> Candidate: ...
    @overload
    def __getitem__(self, index: slice) -> list[Candidate]: ...
    def __getitem__(self, index: int | slice) -> Candidate | list[Candidate]:
        if isinstance(index, slice):
            return self.records(self.order[index])
        return self.records(self.order[[index]])[0]

    def __iter__(self) -> Iterator[Candidate]:
        for start in range(0, len(self), _CHUNK):
            yield from self[start : start + _CHUNK]

    def gains(self, indices: Array) -> Array:
        gains = self.scored.gains.take(indices)
        return gains * (np.abs(gains) > self.rivals.tolerance) + 0

    def top(self, count: int) -> Array:
        """The best few, best first. Blocked candidates come last."""
        scored = self.scored
        merit = np.where(scored.blocked == 0, scored.gains.astype(float), -np.inf)
        least = np.partition(merit, -count)[-count] if count < len(self) else -np.inf
        indices = scored.listed(np.flatnonzero(merit >= least - float(scored.tolerance)))
        ranks = np.where(scored.blocked[indices] == 0, self.ranks(indices), len(self) + 1)
        return indices[np.lexsort((indices != scored.best, ranks))][:count]

    def best_of_each_feature(self) -> Array:
        """Best first. A feature whose candidates are all blocked is left out."""
        scored = self.scored
        spans = ((line, span) for line, span in self._spans() if line.split != NO_SPLIT)
        best = []
        for _, of_feature in groupby(spans, key=lambda entry: entry[0].feature.index):
            own = np.concatenate([span for _, span in of_feature])
            allowed = own[scored.blocked[own] == 0]
            if len(allowed):
                gains = scored.gains[allowed]
                tied = scored.listed(allowed[gains >= gains.max() - scored.tolerance])
                best.append(scored.best if scored.best in tied else tied[0])
        indices = np.array(best, dtype=int)
        return indices[np.argsort(self.ranks(indices), kind="stable")]

    def _spans(self) -> Iterator[tuple[Line, Array]]:
        """Each line, and the indices of its cuts."""
        for line, start in zip(self.scored.lines, self.scored.starts.tolist(), strict=False):
            yield line, np.arange(start, start + len(line.cuts))

    def ranks(self, indices: Array) -> Array:
        """One more than the number of allowed candidates that are clearly better."""
        bars = self.scored.gains.take(indices) + self.rivals.tolerance
        if len(indices) <= 30:
            return np.array(
                [1 + np.count_nonzero(self.rivals.allowed_gains > bar) for bar in bars], int
            )
        return 1 + len(self._ascending) - self._ascending.searchsorted(bars, side="right")

    @cached_property
    def _ascending(self) -> Array:
        return np.sort(self.rivals.allowed_gains)

    def _by_line(self, indices: Array) -> Iterator[tuple[Array, Line]]:
        """Positions in `indices` that share a line, and that line with only their cuts."""
        starts = self.scored.starts
        which = starts.searchsorted(indices, side="right") - 1
        for number in np.flatnonzero(np.bincount(which)):
            positions = np.flatnonzero(which == number)
            line = self.scored.lines[number]
            yield positions, line._replace(cuts=line.cuts.take(indices[positions] - starts[number]))

    def _thresholds(self, line: Line) -> Array:
        if line.split:
            return np.array([np.nan if line.split.threshold is None else line.split.threshold])
        return self.inputs.setup.conventions.thresholds(
            line.feature, *line.neighbours(), line.missing
        )

    def _feature_name(self, split: Split) -> str | None:
        return None if split == NO_SPLIT else self.inputs.setup.data.features[split.feature].name

    def records(self, indices: Array) -> list[Candidate]:
        setup = self.inputs.setup
        found = {}
        features = setup.data.features
        merits = self.gains(indices)
        ranks = self.ranks(indices).tolist()
        blocked = [BLOCKED[code] for code in self.scored.blocked.take(indices).tolist()]
        for positions, line in self._by_line(indices):
            lefts, rights = map(_records_of, side_columns(self.scored, line))
            thresholds = self._thresholds(line).tolist()
            figures = self.inputs.figures(line, merits[positions])
            for at, (i, left, right) in enumerate(
                zip(positions.tolist(), lefts, rights, strict=True)
            ):
                threshold = thresholds[at]
                split = line.split or setup.conventions.split(line.feature, threshold, line.missing)
                parts = [sums_of(self.inputs, rows) for rows in line.branches]
                sse = sum(side.sse for side in parts or (left, right))
                found[i] = Candidate(
                    feature=self._feature_name(split),
                    operator=split.operator,
                    threshold=split.threshold,
                    categories=split.names(features),
                    missing=None if parts else split.missing or "left",
                    left=left,
                    right=right,
                    sse=sse,
                    rank=None if blocked[i] else ranks[i],
                    blocked=blocked[i],
                    text=split.text(features, with_missing=line.missing is not None),
                    rule=split,
                    merit=merits.item(i),
                    impurity=None if left.impurity is None else sse / (left.W + right.W),
                    branches=dict(zip(split.labels, parts, strict=True)) or None,
                    **{name: column.item(at) for name, column in figures.items()},
                )
        return [found[i] for i in range(len(indices))]

    def columns(self) -> dict[str, Array]:
        """The whole table, a column for each field. A missing number is NaN."""
        setup = self.inputs.setup
        parts = []
        for line, span in self._spans():
            split = line.split or setup.conventions.split(line.feature, 0.0, line.missing)
            thresholds = self._thresholds(line)
            labels: dict[str, Any] = {
                "feature": self._feature_name(split),
                "operator": split.operator,
                "category": None
                if split.is_multiway
                else (split.names(setup.data.features) or [None])[0],
                "missing": split.missing,
            }
            part = {
                name: np.array([label], object).repeat(len(line.cuts))
                for name, label in labels.items()
            }
            if not line.split:
                part["operator"][np.isnan(thresholds)] = "present"
            part["threshold"] = thresholds
            for prefix, side in zip(
                ("left", "right"), side_columns(self.scored, line), strict=True
            ):
                flat = {name: x for name, x in side._asdict().items() if np.ndim(x) == 1}
                part |= {f"{prefix}_{name}": column for name, column in flat.items()}
            part["sse"] = part["left_sse"] + part["right_sse"]
            if branches := line.branches:
                part["sse"][0] = sum(sums_of(self.inputs, rows).sse for rows in branches)
            part |= self.inputs.figures(line, self.gains(span))
            parts.append(part)
        if not parts:
            return {}
        table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        everything = np.arange(len(self))
        blocked = self.scored.blocked
        by_gain = np.argsort(self.scored.gains)  # looking sorted values up is many times faster
        ranks = np.empty(len(self))
        ranks[by_gain] = self.ranks(by_gain)
        table["rank"] = np.where(blocked == 0, ranks, np.nan)
        table["blocked"] = np.array(BLOCKED, dtype=object).take(blocked)
        if np.array_equal(self.order, everything):
            return table
        return {name: column.take(self.order) for name, column in table.items()}

    def find(self, candidate: Candidate) -> int | None:
        """The listed candidate that divides the rows as this one does, on the same feature.

        Failing one with the same left side, it is one whose left side is this one's right.
        """
        rule = candidate.rule
        own = [(line, span) for line, span in self._spans() if line.feature.index == rule.feature]
        for n_rows, goes_left in ((candidate.left.n, True), (candidate.right.n, False)):
            for line, span in own:
                # Only a cut after as many rows as the side has can match it.
                for index in span[line.cuts == n_rows].tolist():
                    before_cut = line.feature.values[line.rows[:n_rows]]
                    if (rule.goes_left(before_cut) == goes_left).all():
                        return int(index)
        return None
