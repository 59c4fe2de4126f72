"""How a row gets its prediction: the base, then each tree's comparisons and leaf."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from gbexplain.problem import NewRow, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NEARLY_ZERO, ROOT, UNSEEN, child
from gbexplain.trees.rows import Rows, plain
from gbexplain.trees.thresholds import readable

Reason = Literal["compared", "missing", "unseen", "rounded"]
Numbers = float | list[float]  # with several outputs, one for each


@dataclass(frozen=True)
class Fork:
    node: str
    split: str
    feature: str
    value: float | str | None
    went: str  # left or right; or, where each value has a branch, the value of the one it took
    reason: Reason
    is_multiway: bool = False


@dataclass(frozen=True)
class TreePath:
    iteration: int
    class_name: str | None
    comparisons: list[Fork]
    leaf: str
    weight: float | None  # None where η is unknown
    output: float
    margin: float  # the running total


@dataclass(frozen=True)
class ByFeature:
    """Each comparison moves the row to leaves with another mean. Its feature gets the change."""

    average: Numbers  # the base, plus the mean of every tree
    totals: dict[str, Numbers]


@dataclass(frozen=True)
class Ledger:
    name: str
    values: NewRow
    base: Numbers
    steps: list[TreePath]
    margin: Numbers
    prediction: Numbers
    predicted_class: str | None
    by_feature: ByFeature | None  # None for linear leaves, or a file with no covers


class Ledgers:
    def __init__(self, rows: Rows):
        self.rows, self.model, self.forest = rows, rows.model, rows.model.forest
        self._splits: dict[int, tuple[Split, Split, str]] = {}

    def __iter__(self) -> Iterator[Ledger]:
        return map(self.ledger, range(len(self.rows)))

    def leaves(self, row: int) -> Array:
        return self.model.reach(self.rows.X[:, [row]])[:, 0]

    def ledger(self, row: int) -> Ledger:
        model, forest, rows, leaves = self.model, self.forest, self.rows, self.leaves(row)
        added = forest.added(leaves[:, None], rows.X[:, [row]])
        running = np.empty(len(leaves), dtype=rows.starts.dtype)
        for trees, sums in model.running_totals(rows.starts[:, [row]], added):
            running[trees] = sums[1:, 0]
        steps = []
        for tree, leaf, output, margin in zip(
            model.trees, leaves.tolist(), added[:, 0].tolist(), running.tolist(), strict=True
        ):
            forks = []
            path = ROOT
            for node, below in pairwise(forest.way_to(leaf)):
                if node in forest.multiway:
                    forks.append(self._by_value(forest.multiway[node], path, row))
                elif not forest.continues[node]:
                    forks.append(self._fork(node, path, forest.left[node] == below, row))
                side = "L" if forest.left[node] == below else "R"
                path = forest.path(below) if forest.multiway else child(path, side)
            name, weight = model.output_names[forest.outputs[tree]], self._weight(leaf, output)
            steps.append(
                TreePath(int(forest.iterations[tree]), name, forks, path, weight, output, margin)
            )
        return Ledger(
            rows.names[row],
            rows.cells[row],
            plain(rows.starts[:, row]),
            steps,
            plain(rows.margins[:, row]),
            plain(rows.predictions[:, row]),
            rows.classes[row] if rows.classes else None,
            None if forest.linear or not forest.has_covers else self._by_feature(leaves, row),
        )

    def _weight(self, leaf: int, output: float) -> float | None:
        if self.model.leaf_weights is not None:
            return self.model.leaf_weights[leaf]
        return output / self.model.eta if self.model.eta else None

    def _by_value(self, split: Split, path: str, row: int) -> Fork:
        """One comparison, for the whole chain of splits that stands for it."""
        features = self.model.features
        name = features[split.feature].name
        cell = self.rows.cells[row].get(name)
        code = self.rows.X[split.feature, [row]]
        reason: Reason = "missing" if cell is None else "unseen"
        if code[0] in (split.categories or ()):
            reason = "compared"
        went = split.answers(features)[split.branch_of(code)[0]]
        return Fork(path, name, name, cell, went=went, reason=reason, is_multiway=True)

    def _fork(self, node: int, path: str, went_left: bool, row: int) -> Fork:
        columns = self.model.columns
        if node not in self._splits:
            split = self.forest.split(node, columns)
            shown = readable(split, self.rows.X[split.feature])
            self._splits[node] = split, shown, shown.text(columns)
        split, shown, text = self._splits[node]
        column, code = columns[split.feature], float(self.rows.X[split.feature, row])
        cell = (
            self.rows.cells[row].get(column.name)
            if split.feature < len(self.model.features)
            else code
        )
        reason: Reason = "compared"
        if column.levels is not None and cell is not None and (code == UNSEEN or code != code):
            reason = "unseen"
        elif code != code or (split.zero_is_missing and abs(code) <= NEARLY_ZERO):
            reason = "missing"
        elif (
            shown.float32
            and shown._replace(float32=None).goes_left(np.array([code]))[0] != went_left
        ):
            reason = "rounded"
        return Fork(path, text, column.name, cell, "left" if went_left else "right", reason)

    def _by_feature(self, leaves: Array, row: int) -> ByFeature:
        forest, nodes = self.forest, leaves
        totals = np.zeros((len(self.model.players), len(self.model.base)), dtype=forest.mean.dtype)
        asked = set()
        while len(nodes := nodes[forest.parent[nodes] >= 0]):
            above = forest.parent[nodes]
            places = self.model.player_at[above], forest.outputs[forest.tree_of[nodes]]
            np.add.at(totals, places, forest.mean[nodes] - forest.mean[above])
            asked |= set(places[0].tolist())
            nodes = above
        average = self.rows.starts[:, row] + self.model.mean_of_trees
        return ByFeature(
            plain(average), {self.model.player_names[i]: plain(totals[i]) for i in sorted(asked)}
        )
