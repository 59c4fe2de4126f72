"""A trace as JSON: how much of it to write, and its fields."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

import numpy as np

from gbexplain.problem import Dataset, View
from gbexplain.problem.limits import TABLE_BYTES
from gbexplain.trace import json_shapes as shapes
from gbexplain.trace.json_text import envelope
from gbexplain.trace.nodes import Node, Tree
from gbexplain.trace.run import Trace, shown_iterations

MOST_CANDIDATES = 200_000  # beyond this, each node keeps its best few unless all are asked for
BEST_FEW = 100
LARGE_BYTES = 100_000_000
_CANDIDATE_BYTES = 600
_NUMBER_BYTES = 20


class TraceJson:
    def __init__(self, trace: Trace, view: View, notes: Sequence[str] = ()):
        """`notes` go into the JSON. Its `notices` are about the writing itself."""
        self.trace = trace
        self.notes = list(notes)
        self.notices: list[str] = []
        self.shown = shown_iterations(trace, view)
        self.max_rows = view.max_rows
        self.most = view.max_candidates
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
        data = self.trace.data
        trees = self.trace.grown(1)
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
        trace = self.trace
        problem = trace.problem
        data = trace.data
        held = problem.held_out
        held_out = None
        if held and problem.settings.holdout:
            held_out = shapes.HeldOut(held.positions, lambda: held.ids, _cells(held))
        table = shapes.Data(
            target=data.target.name,
            features=data.feature_names,
            weight=data.weights.name if data.weights else None,
            n_rows=data.n_rows,
            classes=data.classes,
            ids=lambda: data.ids,
            columns=_cells(data),
            held_out=held_out,
            base_margin=data.offset.name if data.offset else None,
            gradients=None if trace.setup.loss.has_target() else data.target.name,
            hessians=data.hessians.name if data.hessians else None,
        )
        whole = shapes.WholeTrace(
            complete=self._complete(),
            title=problem.origin.title,
            source=problem.origin.source,
            description=problem.origin.description,
            settings=shapes.StoredSettings(trace.stored_settings()),
            data=table,
            ask=problem.ask,
            new_rows=problem.new_rows,
            tolerance=problem.tolerance,
            slip_cost=problem.prices,
            base=trace.base,
            iterations=map(self._iteration, self.shown),
            predictions=lambda: trace.predictions,
            best_iteration=lambda: trace.best_iteration,
            importance=trace.importance,
            stopped=trace.ending,
            bins={
                data.features[feature.index].name: feature.edges.tolist()
                for feature in trace.setup.features
                if feature.edges is not None
            }
            or None,
            notes=self.notes,
        )
        return envelope("trace", whole)

    def _iteration(self, number: int) -> shapes.IterationJson:
        iteration = self.trace.iteration(number)
        more = self.trace.algorithm.iteration_fields(self.trace, iteration.trees[0])
        more = {name: x[: self.max_rows] if np.ndim(x) else x for name, x in more.items()}
        trees = map(self._tree, iteration.trees)
        return shapes.IterationJson(number, *self.trace.score(number), trees, **more)

    def _tree(self, tree: Tree) -> shapes.TreeJson:
        columns = [getattr(tree.rows, field.name) for field in fields(shapes.RowsJson)]
        rows = shapes.RowsJson(*(column[: self.max_rows] for column in columns))
        if self.trace.margin_classes and tree.class_name is None:
            rows.margins = rows.predictions = tree.after.T[: self.max_rows].tolist()
        drawn = tree.inputs.draw
        names = self.trace.data.feature_names
        return shapes.TreeJson(
            class_name=tree.class_name,
            delta=tree.inputs.loss.delta,
            rows=rows,
            nodes=map(self._node, tree.nodes),
            drawn_rows=drawn.rows,
            drawn_features=None if drawn.features is None else [names[i] for i in drawn.features],
        )

    def _node(self, node: Node) -> shapes.NodeJson:
        table = node.candidates
        stored = node.stored
        whole = self.most is None or len(table) <= self.most
        listed = table if whole else table.records(table.scored.listed(table.top(self.most or 0)))
        names = self.trace.data.feature_names
        own = ("path", "kind", "stop", "n", "G", "H", "similarity", "sse", "weight", "output")
        return shapes.NodeJson(
            **{name: getattr(node, name) for name in own},
            split=node.split if node.children else None,
            forced=node.chosen_by == "force",
            stored=stored and shapes.Stored(*stored),
            n_candidates=len(table),
            candidates=iter(listed),
            impurity=node.sums.impurity,
            drawn_features=[names[i] for i in node.grown.inherited.drawn or ()] or None,
            counts=node.sums.counts,
        )


def _cells(data: Dataset) -> shapes.Cells:
    return {column.name: column.cells for column in data.columns}
