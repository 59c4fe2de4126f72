"""A node's candidate splits as records, or as columns when there are very many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, overload

import numpy as np

from gbexplain.engine.lines import Line
from gbexplain.engine.search import BLOCKED, Candidates
from gbexplain.engine.tree_inputs import Blocked, SideColumns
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

    @property
    def impurity(self) -> float:
        """Its part of a split's score, by whatever measure. The SSE is that of residuals."""
        return self.sse


@dataclass(frozen=True)
class Candidate:
    """Rows that satisfy it go left. The gain has no ½ and no γ; under gb it is the drop in SSE.

    AdaBoost's "no split" has no feature and the operator "none", and all its rows go left.
    """

    feature: str | None
    operator: Operator
    threshold: float | None
    categories: tuple[str, ...] | None
    missing: Direction
    left: Side
    right: Side
    sse: float
    gain: float
    rank: int | None
    blocked: Blocked | None
    text: str  # as it can be typed
    rule: Split


def side_columns(table: Candidates, line: Line, is_split: bool = True) -> list[SideColumns]:
    """Every field of the left and the right `Side`, for each cut of a line."""
    is_brief = len(line.rows) <= LINE_SEARCH_ROWS or len(table) <= 2
    return table.inputs.sides(line, is_split, is_brief)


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
        gains = self.gains(indices).tolist()
        ranks = self.ranks(indices).tolist()
        blocked = [BLOCKED[code] for code in self.scored.blocked.take(indices).tolist()]
        for positions, line in self._by_line(indices):
            lefts, rights = (
                map(Side, *(column.tolist() for column in side))
                for side in side_columns(self.scored, line)
            )
            thresholds = self._thresholds(line).tolist()
            for i, threshold, left, right in zip(
                positions.tolist(), thresholds, lefts, rights, strict=True
            ):
                split = line.split or setup.conventions.split(line.feature, threshold, line.missing)
                found[i] = Candidate(
                    feature=self._feature_name(split),
                    operator=split.operator,
                    threshold=split.threshold,
                    categories=split.names(features),
                    missing=split.missing or "left",
                    left=left,
                    right=right,
                    sse=left.sse + right.sse,
                    gain=gains[i],
                    rank=None if blocked[i] else ranks[i],
                    blocked=blocked[i],
                    text=split.text(features, with_missing=line.missing is not None),
                    rule=split,
                )
        return [found[i] for i in range(len(indices))]

    def columns(self) -> dict[str, Array]:
        """The whole table, a column for each field. A missing number is NaN."""
        setup = self.inputs.setup
        parts = []
        for line in self.scored.lines:
            split = line.split or setup.conventions.split(line.feature, 0.0, line.missing)
            thresholds = self._thresholds(line)
            labels: dict[str, Any] = {
                "feature": self._feature_name(split),
                "operator": split.operator,
                "category": (split.names(setup.data.features) or [None])[0],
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
                part |= {f"{prefix}_{name}": column for name, column in side._asdict().items()}
            parts.append(part)
        if not parts:
            return {}
        table = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        everything = np.arange(len(self))
        blocked = self.scored.blocked
        by_gain = np.argsort(self.scored.gains)  # looking sorted values up is many times faster
        ranks = np.empty(len(self))
        ranks[by_gain] = self.ranks(by_gain)
        table["sse"] = table["left_sse"] + table["right_sse"]
        table["gain"] = self.gains(everything)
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
