"""How a row gets its prediction: the base, then each tree's comparisons and leaf."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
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
    by_feature: ByFeature | None  # None for linear leaves, several folds, or no covers


class Ledgers:
    def __init__(self, rows: Rows):
        self.rows, self.model, self.forest = rows, rows.model, rows.model.forest
        self._splits: dict[int, tuple[Split, Split, str]] = {}
        self._cells: tuple[int | None, list[float | str | None]] = (None, [])  # of the last row

    def leaves(self, row: int) -> Array:
        return self.model.reach(self.rows.X[:, [row]])[:, 0]

    def ledger(self, row: int) -> Ledger:
        leaves = self.leaves(row)
        outputs, margins = self.outputs_and_margins(row, leaves)
        steps = []
        for leaf, output, margin in zip(leaves.tolist(), outputs, margins, strict=True):
            forks = list(self._forks(leaf, row))
            steps.append(self.path(leaf, forks, output, margin))
        return replace(self.without_steps(row, leaves), steps=steps)

    def without_steps(self, row: int, leaves: Array) -> Ledger:
        rows = self.rows
        has_means = self.forest.has_covers and not self.forest.linear and self.model.n_folds == 1
        return Ledger(
            name=rows.names[row],
            values=rows.cells[row],
            base=plain(rows.starts[:, row]),
            steps=[],
            margin=plain(rows.margins[:, row]),
            prediction=plain(rows.predictions[:, row]),
            predicted_class=rows.classes[row] if rows.classes else None,
            by_feature=self._by_feature(leaves, row) if has_means else None,
        )

    def outputs_and_margins(self, row: int, leaves: Array) -> tuple[list[float], list[float]]:
        """What each tree adds, and the running total after it."""
        rows = self.rows
        added = self.forest.added(leaves[:, None], rows.X[:, [row]])
        running = np.empty(len(leaves), dtype=rows.starts.dtype)
        for trees, sums in self.model.running_totals(rows.starts[:, [row]], added):
            running[trees] = sums[1:, 0]
        return added[:, 0].tolist(), running.tolist()

    def path(self, leaf: int, forks: list[Fork], output: float, margin: float) -> TreePath:
        tree = self.forest.tree_of[leaf]
        return TreePath(
            iteration=int(self.forest.iterations[tree]),
            class_name=self.model.output_names[self.forest.outputs[tree]],
            comparisons=forks,
            leaf=self.forest.path(leaf),
            weight=self._weight(leaf, output),
            output=output,
            margin=margin,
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

    def _forks(self, leaf: int, row: int) -> Iterator[Fork]:
        forest = self.forest
        path = ROOT
        for node, below in pairwise(forest.way_to(leaf)):
            if node in forest.multiway:
                yield self._by_value(forest.multiway[node], path, row)
            elif not forest.continues[node]:
                yield self.fork(below, path, row)
            side = "L" if forest.left[node] == below else "R"
            path = forest.path(below) if forest.multiway else child(path, side)

    def shown(self, node: int) -> Split:
        return self._split(node)[1]

    def _split(self, node: int) -> tuple[Split, Split, str]:
        """As it is, as it is printed, and in words."""
        if node not in self._splits:
            split = self.forest.split(node, self.model.columns)
            shown = readable(split, self.rows.X[split.feature])
            self._splits[node] = split, shown, shown.text(self.model.columns)
        return self._splits[node]

    def compared_cells(self, row: int) -> list[float | str | None]:
        """The row's cell in each column that the trees split on."""
        if self._cells[0] != row:
            given = self.rows.cells[row]
            cells = [given.get(feature.name) for feature in self.model.features]
            self._cells = row, [*cells, *self.rows.X[len(cells) :, row].tolist()]
        return self._cells[1]

    def fork(self, below: int, path: str, row: int) -> Fork:
        """The comparison, at `path`, that sends the row to the node `below`."""
        node = int(self.forest.parent[below])
        went_left = self.forest.left[node] == below
        split, shown, text = self._split(node)
        column = self.model.columns[split.feature]
        code = float(self.rows.X[split.feature, row])
        cell = self.compared_cells(row)[split.feature]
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
        return Fork(
            node=path,
            split=text,
            feature=column.name,
            value=cell,
            went="left" if went_left else "right",
            reason=reason,
        )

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
