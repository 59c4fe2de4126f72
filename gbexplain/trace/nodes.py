"""One tree of a run: its rows, and its nodes with what was decided at each and why."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.growth import falls_short
from gbexplain.engine.search import Candidates
from gbexplain.engine.tree import (
    GrownNode,
    GrownTree,
    Reached,
    Stop,
    children_of,
)
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.losses.links import likeliest
from gbexplain.problem import InputError, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.splits import NO_SPLIT, ROOT, branches_of, depth_of, node_path, parent_of
from gbexplain.trace.candidates import Candidate, CandidateTable, Side, sums_of

Kind = Literal["split", "leaf", "removed"]


class Stored(NamedTuple):
    """What a saved model says of a node."""

    cover: float  # H, or the rows where the library keeps no H
    gain: float | None = None  # of a split
    leaf: float | None = None  # a leaf's output


StoredTree = Callable[[str], Stored]  # looks a path up in a saved model's `Forest`


class Contest(NamedTuple):
    """How a split stands among the node's candidates."""

    best: Candidate | None
    tied: list[Candidate]  # the first few others with the same gain
    n_tied: int
    runner_up: Candidate | None  # the best of those with a lower gain
    listed_as: int | None  # the candidate that divides the rows the same way


@dataclass(frozen=True, eq=False)
class Node:
    tree: "Tree"
    path: str
    rows: Array
    kind: Kind

    @property
    def grown(self) -> GrownNode:
        return self.tree.grown[self.path]

    @cached_property
    def inputs(self) -> TreeInputs:
        return self.tree.inputs.within(self.grown.inherited)

    @property
    def stored(self) -> Stored | None:
        return self.tree.stored(self.path) if self.tree.stored else None

    @property
    def chosen_by(self) -> str | None:
        return "force" if self.grown.stop == "forced" else self.grown.by

    @cached_property
    def sums(self) -> Side:
        return sums_of(self.inputs, self.rows)

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def G(self) -> Number:
        return self.sums.G

    @property
    def H(self) -> Number:
        return self.sums.H

    @property
    def similarity(self) -> Number:
        return self.sums.similarity

    @property
    def sse(self) -> Number:
        return self.sums.sse

    @property
    def weight(self) -> Number:
        """For a node that is no leaf, what its weight would be."""
        return self.sums.weight if self.grown.weight is None else self.grown.weight

    @property
    def output(self) -> Number:
        if self.grown.output is not None:
            return self.grown.output
        return self.inputs.output_for(self.weight, self.tree.grown)

    @cached_property
    def stop(self) -> Stop | None:
        if self.grown.stop != "no_gain" or len(self.candidates.scored.allowed_gains):
            return self.grown.stop
        return "blocked" if len(self.candidates) else "no_candidates"

    @property
    def children(self) -> list["Node"]:
        """Those of a pruned split too."""
        return [self.tree.by_path[path] for path in children_of(self.tree.grown, self.path)]

    @property
    def was_searched(self) -> bool:
        return self.grown.stop not in ("max_depth", "one_row", "pure", "model")

    @property
    def candidates(self) -> CandidateTable:
        """Empty for a node that was never searched."""
        return (
            self.table
            if self.was_searched
            else CandidateTable(Candidates(self.inputs, self.rows, []))
        )

    @property
    def table(self) -> CandidateTable:
        """The candidates, searched or not. Only the latest node's are kept."""
        if self.path not in self.tree.latest:
            self.tree.latest.clear()
            self.tree.latest[self.path] = CandidateTable(Candidates.of_node(self.inputs, self.rows))
        return self.tree.latest[self.path]

    @cached_property
    def best_of_every_gap(self) -> Candidate | None:
        """The split that the search would find if there were no bins."""
        table = CandidateTable(Candidates.of_node(self.inputs, self.rows, with_bins=False))
        best = table.scored.best
        return None if best is None else table.records(np.array([best]))[0]

    def evaluate(self, split: Split) -> Candidate | None:
        """Any split, ranked among the candidates. None if it leaves one side empty."""
        alone = Candidates.of_split(self.inputs, self.rows, split)
        return CandidateTable(alone, self.table.scored)[0] if len(alone) else None

    @cached_property
    def split(self) -> Candidate | None:
        """The candidate that was chosen, even if it was then pruned, or is "no split"."""
        if self.grown.split is None:
            was_offered = self.inputs.offers_no_split and self.stop in ("no_gain", "forced")
            return self.evaluate(NO_SPLIT) if was_offered else None
        best = self.table.scored.best
        if best is not None and self.table.scored.split(best) == self.grown.split:
            return self.table.records(np.array([best]))[0]  # as it is listed, to the last bit
        return self.evaluate(self.grown.split)

    @property
    def split_text(self) -> str | None:
        """As `split.text`, without scoring the candidates."""
        split = self.grown.split
        features = self.inputs.setup.data.features
        if split is None:
            return None
        return split.text(features, bool(np.isnan(features[split.feature].values[self.rows]).any()))

    def contest(self, candidate: Candidate) -> Contest:
        table = self.table
        scored = table.scored
        own = table.find(candidate)
        gain = candidate.merit if own is None else scored.gains[own]
        tied = scored.tied_with(gain)
        tied = tied[tied != own]
        is_lower = scored.allowed_gains < gain - scored.tolerance
        second = scored.allowed_gains.max(where=is_lower, initial=-np.inf)
        next_best = scored.tied_with(second)[:1] if is_lower.any() else tied[:0]
        if scored.best is None:
            best = None
        elif scored.best == own and scored.split(scored.best) == candidate.rule:
            best = candidate
        else:
            best = table.records(np.array([scored.best]))[0]
        return Contest(
            best=best,
            tied=table.records(tied[:3]),
            n_tied=len(tied),
            runner_up=next(iter(table.records(next_best)), None),
            listed_as=own,
        )

    def sides(self, split: Split) -> tuple[Array, ...]:
        return self.inputs.setup.divide(self.rows, split)

    @property
    def is_tied(self) -> bool:
        scored = self.table.scored
        return scored.best is not None and len(scored.tied_with(scored.gains[scored.best])) > 1

    @property
    def is_below_gamma(self) -> bool:
        needed = self.inputs.setup.needed_gain
        return bool(
            falls_short(self.grown.gain, needed, self.inputs.setup.conventions.tie * needed)
        )

    def is_under(self, path: str) -> bool:
        if path == ROOT or not self.path.startswith(path):
            return path == ROOT
        above = branches_of(path)
        return branches_of(self.path)[: len(above)] == above


@dataclass(frozen=True, eq=False)
class RowColumns:
    """Each training row's numbers for one tree. Gradients and hessians include the row's weight."""

    residuals: Array
    gradients: Array
    hessians: Array
    leaves: Array
    weights: Array  # of each row's leaf
    outputs: Array
    margins_before: Array
    margins: Array
    predictions_before: Array
    predictions: Array
    errors: Array  # y − prediction, before this tree
    errors_after: Array


@dataclass(frozen=True, eq=False)
class Tree:
    inputs: TreeInputs
    grown: GrownTree
    reached: Reached  # every training row's leaf, whether or not the tree drew the row
    stored: StoredTree | None
    before: Array  # (K, n_rows) margins
    after: Array
    class_name: str | None  # under softmax

    @property
    def iteration(self) -> int:
        return self.inputs.place.iteration

    @property
    def index(self) -> int:
        """Among its iteration's trees."""
        return self.inputs.place.tree

    @cached_property
    def latest(self) -> dict[str, CandidateTable]:
        return {}

    @cached_property
    def by_path(self) -> dict[str, Node]:
        """The tree's own rows, divided again by the function with which the grower divided them."""
        root = Node(self, ROOT, self.inputs.rows, "leaf" if self.grown[ROOT].stop else "split")
        nodes = [root]
        for node in nodes:
            if node.grown.split and (paths := children_of(self.grown, node.path)):
                for path, rows in zip(paths, node.sides(node.grown.split), strict=True):
                    kind: Kind = "leaf" if self.grown[path].stop else "split"
                    nodes.append(
                        Node(self, path, rows, kind if node.kind == "split" else "removed")
                    )
        return {node.path: node for node in nodes}

    def rows_under(self, path: str) -> Array:
        """The rows of `reached` that pass through a node."""
        under = [rows for leaf, rows in self.reached.items() if self.by_path[leaf].is_under(path)]
        return np.sort(np.concatenate(under))

    @property
    def nodes(self) -> list[Node]:
        """Parents first."""
        return list(self.by_path.values())

    @property
    def root(self) -> Node:
        return self.by_path[ROOT]

    @property
    def leaves(self) -> list[Node]:
        """From left to right."""
        leaves = []
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            if node.kind == "leaf":
                leaves.append(node)
            else:
                waiting += reversed(node.children)
        return leaves

    @property
    def depth(self) -> int:
        return max(map(depth_of, self.grown))

    def node(self, name: str) -> Node:
        path = node_path(name, self.inputs.setup.branch_names)
        if path not in self.by_path:
            raise InputError(
                f"Iteration {self.inputs.place.iteration}'s tree has no node {quoted(name)}. "
                f"Its nodes are {listing(self.by_path)}."
            )
        return self.by_path[path]

    @property
    def splits_in_order(self) -> list[Node]:
        """As they were made. `grown` lists the newest nodes first."""
        parents = (parent_of(path) for path in reversed(self.grown) if path != ROOT)
        return [self.by_path[path] for path in dict.fromkeys(parents)]

    @cached_property
    def losses_before(self) -> Array:
        return self.inputs.setup.row_losses(self.inputs.loss, self.before)

    @cached_property
    def losses(self) -> Array:
        return self.inputs.setup.row_losses(self.inputs.loss, self.after)

    @cached_property
    def predicted_classes(self) -> Array:
        return likeliest(self.inputs.setup.predictions(self.after))

    @cached_property
    def rows(self) -> RowColumns:
        inputs = self.inputs
        k = self.index
        leaves = self.leaves
        leaf = np.empty(inputs.setup.data.n_rows, dtype=int)
        for number, node in enumerate(leaves):
            leaf[self.reached[node.path]] = number
        after = inputs.setup.predictions(self.after)[k]
        residuals, gradients, hessians = inputs.row_columns()
        return RowColumns(
            residuals=residuals,
            gradients=gradients,
            hessians=hessians,
            leaves=np.array([node.path for node in leaves], dtype=object)[leaf],
            weights=np.array([node.weight for node in leaves])[leaf],
            outputs=np.array([node.output for node in leaves])[leaf],
            margins_before=self.before[k],
            margins=self.after[k],
            predictions_before=inputs.predictions,
            predictions=after,
            errors=inputs.errors,
            errors_after=inputs.setup.y[k] - after,
        )
