"""The JSON form of a trace, written in pieces so that it never has to fit in memory."""

import json
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import islice
from typing import Any

import numpy as np

from gbexplain.problem import Dataset, View
from gbexplain.problem.limits import TABLE_BYTES
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.nodes import Node, Tree
from gbexplain.trace.run import Trace

VERSION = 1
MOST_CANDIDATES = 200_000  # beyond this, each node keeps its best few unless all are asked for
BEST_FEW = 100
LARGE_BYTES = 100_000_000
_CANDIDATE_BYTES, _NUMBER_BYTES = 600, 20


def _plain(value: Any) -> Any:
    if isinstance(value, Candidate):
        fields = vars(value).copy()
        del fields["rule"]
        return fields
    if is_dataclass(value):
        return vars(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else float(value)


dumps = json.JSONEncoder(allow_nan=False, default=_plain).encode


def pieces(value: Any) -> Iterator[str]:
    """JSON text. An iterator becomes a list, read as it is written, with an item on each line."""
    if isinstance(value, dict):
        for i, (key, item) in enumerate(value.items()):
            yield f"{', ' if i else '{'}{dumps(key)}: "
            yield from pieces(item() if callable(item) else item)
        yield "}" if value else "{}"
    elif isinstance(value, Iterator):
        separator = "[\n"
        for item in value:
            yield separator
            yield from pieces(item)
            separator = ",\n"
        yield "[]" if separator == "[\n" else "]"
    else:
        yield dumps(value)


def envelope(name: str, fields: dict[str, Any]) -> Iterator[str]:
    """Any command's JSON."""
    stream = pieces({"format": f"gbexplain-{name}", "version": VERSION, **fields})
    yield next(stream)
    while batch := "".join(islice(stream, 16)):
        yield batch
    yield "\n"


def shown_iterations(trace: Trace, view: View) -> list[int]:
    everything = range(1, trace.settings.iterations + 1)
    if view.show and view.show[0] not in everything:
        trace.iteration(view.show[0])  # raises, saying how many there are
    return [number for number in view.show or everything if number in everything]


class TraceJson:
    def __init__(self, trace: Trace, view: View):
        self.trace, self.max_rows, self.notices = trace, view.max_rows, list[str]()
        self.shown, self.most = shown_iterations(trace, view), view.max_candidates
        if self.most is None and not view.all and self._too_many():
            self.most = BEST_FEW
            self.notices.append(
                f"The trace has over {MOST_CANDIDATES:,} candidates, so each node lists its best "
                f"{BEST_FEW}. --all lists them all."
            )
        if (size := self._estimated_size()) > LARGE_BYTES:
            fate = "too large" if size > TABLE_BYTES else "small enough"
            self.notices.append(
                f"Writing about {size / 1e6:,.0f} MB, which is {fate} for gbexplain to read back. "
                "--show, --max-candidates and --max-rows make it smaller."
            )

    def _searched(self) -> Iterator[Node]:
        for number in self.shown:
            for tree in self.trace.iteration(number).trees:
                yield from (node for node in tree.nodes if node.was_searched)

    def _at_most(self, n_rows: int) -> int:
        """A bound on a node's candidates that takes no search."""
        return sum(
            min(len(feature.distinct), n_rows) * (1 + bool(len(feature.missing_rows)))
            for feature in self.trace.setup.features
        )

    def _too_many(self) -> bool:
        trees = (tree for number in self.shown for tree in self.trace.grown(number))
        if (
            sum(self._at_most(node.n_rows) for tree in trees for node in tree.values())
            <= MOST_CANDIDATES
        ):
            return False
        count = 0
        return any(
            (count := count + len(node.candidates)) > MOST_CANDIDATES for node in self._searched()
        )

    def _estimated_size(self) -> int:
        """From the first iteration, so that the others need not be grown yet."""
        data, trees = self.trace.data, self.trace.grown(1)
        searched = [node for tree in trees for node in tree.values() if node.split]
        listed = sum(min(self._at_most(node.n_rows), self.most or 10**12) for node in searched)
        row_numbers = 5 * len(trees) * min(data.n_rows, self.max_rows or data.n_rows)
        each = listed * _CANDIDATE_BYTES + row_numbers * _NUMBER_BYTES
        return each * len(self.shown) + data.n_rows * (len(data.columns) + 2) * _NUMBER_BYTES

    def _complete(self) -> bool:
        return (
            len(self.shown) == self.trace.settings.iterations
            and (self.max_rows is None or self.max_rows >= self.trace.data.n_rows)
            and (
                self.most is None
                or all(len(node.candidates) <= self.most for node in self._searched())
            )
        )

    def __iter__(self) -> Iterator[str]:
        trace, problem = self.trace, self.trace.problem
        data, held = trace.data, problem.held_out
        return envelope(
            "trace",
            {
                "complete": self._complete(),
                "title": problem.origin.title,
                "source": problem.origin.source,
                "description": problem.origin.description,
                "settings": trace.stored_settings(),
                "data": {
                    "target": data.target.name,
                    "features": data.feature_names,
                    "weight": data.weights.name if data.weights else None,
                    "n_rows": data.n_rows,
                    "classes": data.classes,
                    **_cells(data),
                    "held_out": {"positions": held.positions, **_cells(held)} if held else None,
                },
                "ask": problem.ask,
                "new_rows": problem.new_rows,
                "tolerance": problem.tolerance,
                "base": trace.base,
                "iterations": map(self._iteration, self.shown),
                "predictions": lambda: trace.predictions,
                "best_iteration": lambda: trace.best_iteration,
                "importance": lambda: [entry._asdict() for entry in trace.importance()],
            },
        )

    def _iteration(self, number: int) -> dict[str, Any]:
        iteration = self.trace.iteration(number)
        return {
            "iteration": number,
            "loss": iteration.score.total,
            "mean_loss": iteration.score.mean,
            "held_out_mean_loss": iteration.score.held_out_mean,
            "trees": map(self._tree, iteration.trees),
        }

    def _tree(self, tree: Tree) -> dict[str, Any]:
        names = ("residuals", "gradients", "hessians", "leaves", "margins", "predictions")
        return {
            "class_name": tree.class_name,
            "delta": tree.fit.delta,
            "rows": {name: getattr(tree.rows, name)[: self.max_rows] for name in names},
            "nodes": map(self._node, tree.nodes),
        }

    def _node(self, node: Node) -> dict[str, Any]:
        table, stored = node.candidates, node.stored
        whole = self.most is None or len(table) <= self.most
        names = ("path", "kind", "stop", "n", "G", "H", "similarity", "sse", "weight", "output")
        return {
            **{name: getattr(node, name) for name in names},
            "split": node.split if node.children else None,
            "forced": node.chosen_by == "force",
            "stored": stored and {"cover": stored.H, "gain": stored.gain, "leaf": stored.output},
            "n_candidates": len(table),
            "candidates": iter(
                table if whole else table.records(table.scored.listed(table.top(self.most or 0)))
            ),
        }


def _cells(data: Dataset) -> dict[str, Any]:
    return {
        "ids": lambda: data.ids,
        "columns": {column.name: column.cells for column in data.columns},
    }
