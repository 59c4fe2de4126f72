"""How rows get their predictions: the base, then each tree's comparisons and leaf."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.losses import likeliest
from gbexplain.engine.tree import Tree, walk
from gbexplain.models.model import Model
from gbexplain.problem import Column, NewRow
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, Direction

Reason = Literal["compared", "missing", "unseen", "rounded"]
UNSEEN = -1.0  # the code of a text value that no training row had


@dataclass(frozen=True)
class Fork:
    node: str
    split: str
    feature: str
    value: float | str | None
    went: Direction
    reason: Reason


@dataclass(frozen=True)
class TreePath:
    iteration: int
    class_name: str | None
    comparisons: list[Fork]
    leaf: str
    weight: float
    output: float
    margin: float  # the running total


@dataclass(frozen=True)
class Ledger:
    """`base`, `margin` and `prediction` are numbers, or under softmax lists with one per class."""

    name: str
    values: NewRow
    base: float | list[float]
    steps: list[TreePath]
    margin: float | list[float]
    prediction: float | list[float]
    predicted_class: str | None


def encode(feature: Column, rows: list[NewRow]) -> Array:
    cells = [row.get(feature.name) for row in rows]
    if feature.levels is None:
        return np.array(cells, dtype=float)
    codes = {level: float(i) for i, level in enumerate(feature.levels)}
    return np.array([np.nan if cell is None else codes.get(str(cell), UNSEEN) for cell in cells])


class Ledgers:
    def __init__(self, model: Model, rows: Mapping[str, NewRow]):
        self.model, self.names, self.rows = model, list(rows), list(rows.values())
        self.values = [encode(feature, self.rows) for feature in model.features]
        self.margins = np.repeat(model.base[:, None], len(rows), axis=1)
        self.leaves: list[tuple[int, int, Tree, Array]] = []
        for iteration, trees in enumerate(model.trees, start=1):
            for k, tree in enumerate(trees):
                leaves = np.empty(len(rows), dtype=object)
                for path, reached in walk(tree, self.values):
                    if tree[path].stop:
                        leaves[reached] = path
                        self.margins[k, reached] += tree[path].output
                self.leaves.append((iteration, k, tree, leaves))
        self.predictions = model.loss.predict(self.margins)

    def predicted_class(self, row: int) -> str | None:
        if self.model.classes is None:
            return None
        return self.model.classes[likeliest(self.predictions[:, [row]])[0]]

    def __iter__(self) -> Iterator[Ledger]:
        return map(self.ledger, range(len(self.rows)))

    def ledger(self, row: int) -> Ledger:
        model, steps = self.model, []
        running = model.base.copy()
        for iteration, k, tree, leaves in self.leaves:
            path = leaves[row]
            running[k] += tree[path].output
            name = model.classes[k] if model.classes and len(running) > 1 else None
            way = [
                self._compare(tree, path[:i] or ROOT, side, row)
                for i, side in enumerate("" if path == ROOT else path)
            ]
            steps.append(
                TreePath(
                    iteration,
                    name,
                    way,
                    path,
                    tree[path].weight,
                    tree[path].output,
                    running.tolist()[k],
                )
            )

        def plain(values: Array) -> Number:
            return values.tolist() if len(values) > 1 else values.tolist()[0]

        return Ledger(
            self.names[row],
            self.rows[row],
            plain(model.base),
            steps,
            plain(running),
            plain(self.predictions[:, row]),
            self.predicted_class(row),
        )

    def _compare(self, tree: Tree, path: str, side: str, row: int) -> Fork:
        split = tree[path].split
        assert split is not None
        feature, code = self.model.features[split.feature], self.values[split.feature][row]
        reason: Reason = "missing" if np.isnan(code) else "compared"
        if feature.levels is not None and code == UNSEEN:
            reason = "unseen"
        elif split._replace(float32=None).goes_left(np.array([code]))[0] != (side == "L"):
            reason = "rounded"
        return Fork(
            path,
            split.text(self.model.features),
            feature.name,
            self.rows[row].get(feature.name),
            "left" if side == "L" else "right",
            reason,
        )
