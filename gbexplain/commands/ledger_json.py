"""The JSON of many rows' ledgers, put together from text that is made once for each node.

It is what `dumps` makes of each `Ledger`, without building the millions of records in them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NEARLY_ZERO, UNSEEN
from gbexplain.trace.json_text import Encoded, dumps
from gbexplain.trace.run import Progress
from gbexplain.trees.ledger import Fork, Ledgers

_REMEMBERED = 200_000  # comparisons that have a reason of their own


def _around(text: str, field: str) -> tuple[str, str]:
    """An object's text before and after the value of a field, which is null or an empty list."""
    before, name, after = text.partition(f'"{field}": ')
    return before + name, after.removeprefix("null").removeprefix("[]")


class LedgerTexts:
    def __init__(self, ledgers: Ledgers):
        self.ledgers = ledgers
        self.model = ledgers.model
        self.forest = ledgers.forest
        n_nodes = len(self.forest.left)
        # For each node: the comparison that leads to it, before and after the row's cell.
        self._before = np.full(n_nodes, "", dtype=object)
        self._after = np.full(n_nodes, "", dtype=object)
        self._threshold = np.full(n_nodes, np.nan)  # of that comparison, if it is in float32
        self._is_written = np.zeros(n_nodes, dtype=bool)
        self._ends: dict[int, tuple[str, str]] = {}  # for each leaf, around its comparisons
        self._unusual: dict[tuple[int, str], str] = {}

    def each(self, progress: Progress | None) -> Iterator[Encoded]:
        n_rows = len(self.ledgers.rows)
        for row in range(n_rows):
            yield Encoded(self._text(row))
            if progress:
                progress(row + 1, n_rows)

    def _text(self, row: int) -> str:
        if self.forest.multiway:  # one comparison there stands for a chain of nodes
            return dumps(self.ledgers.ledger(row))
        leaves = self.ledgers.leaves(row)
        before, after = _around(dumps(self.ledgers.without_steps(row, leaves)), "steps")
        return f"{before}[{self._steps(row, leaves)}]{after}"

    def _fork(self, node: int, row: int) -> Fork:
        """With no value, as that is filled in for each row."""
        path = self.forest.path(int(self.forest.parent[node]))
        return replace(self.ledgers.fork(node, path, row), value=None)

    def _write(self, node: int, row: int) -> None:
        fork = replace(self._fork(node, row), reason="compared")
        before, self._after[node] = _around(dumps(fork), "value")
        is_first = self.forest.parent[self.forest.parent[node]] < 0
        self._before[node] = before if is_first else f", {before}"
        shown = self.ledgers.shown(int(self.forest.parent[node]))
        if shown.float32 and shown.threshold is not None:
            self._threshold[node] = shown.threshold
        self._is_written[node] = True

    def _may_have_reason(self, nodes: Array, x: Array) -> Array:
        """Whether a comparison may be other than a plain one. The ledger is asked about those."""
        forest = self.forest
        above = forest.parent[nodes]
        codes = x[forest.feature[above]]
        thresholds = self._threshold[nodes]
        is_near = np.abs(codes - thresholds) <= 1e-6 * np.abs(thresholds) + 1e-37
        is_zero = forest.zero_missing[above] & (np.abs(codes) <= NEARLY_ZERO)
        return np.asarray(np.isnan(codes) | (codes == UNSEEN) | is_zero | is_near)

    def _after_reason(self, node: int, cell: str, row: int) -> str:
        if len(self._unusual) > _REMEMBERED:
            self._unusual.clear()
        if (node, cell) not in self._unusual:
            self._unusual[node, cell] = _around(dumps(self._fork(node, row)), "value")[1]
        return self._unusual[node, cell]

    def _around_comparisons(self, leaf: int, output: float) -> tuple[str, str]:
        if leaf not in self._ends or leaf in self.forest.linear:
            path = self.ledgers.path(leaf, [], output, margin=0)
            before, after = _around(dumps(path), "comparisons")
            self._ends[leaf] = f"{before}[", f"]{after.removesuffix('0}')}"
        return self._ends[leaf]

    def _steps(self, row: int, leaves: Array) -> str:
        forest = self.forest
        ledgers = self.ledgers
        # (n_trees, depth): the nodes on the way to each leaf. A short way is padded with its root.
        upwards = [leaves]
        for _ in range(forest.depth - 1):
            above = forest.parent[upwards[-1]]
            upwards.append(np.where(above < 0, upwards[-1], above))
        ways = np.column_stack(upwards[::-1])
        is_fork = forest.parent[ways] >= 0
        nodes = ways[is_fork]
        for node in nodes[~self._is_written[nodes]].tolist():
            self._write(node, row)
        cells = np.array(list(map(dumps, ledgers.compared_cells(row))), dtype=object)
        cells = cells[forest.feature[forest.parent[nodes]]]
        after = self._after[nodes]
        for i in np.flatnonzero(self._may_have_reason(nodes, ledgers.rows.X[:, row])).tolist():
            after[i] = self._after_reason(int(nodes[i]), cells[i], row)
        forks = np.full((*ways.shape, 3), "", dtype=object)
        forks[is_fork] = np.column_stack([self._before[nodes], cells, after])
        outputs, margins = ledgers.outputs_and_margins(row, leaves)
        ends = map(self._around_comparisons, leaves.tolist(), outputs)
        texts = map("".join, forks.reshape(len(leaves), -1).tolist())
        totals = dumps(margins)[1:-1].split(", ")
        return ", ".join(
            f"{opening}{text}{closing}{total}}}"
            for (opening, closing), text, total in zip(ends, texts, totals, strict=True)
        )
