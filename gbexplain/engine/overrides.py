"""Overrides replace the result of one step and let the rest follow.

A forced split, a saved model and a student's earlier answers are all overrides.
"""

from typing import Literal, NamedTuple

from gbexplain.engine.formulas import Number
from gbexplain.engine.tree import TreePlace
from gbexplain.engine.tree_inputs import Leaf, TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import NO_SPLIT


class Choice(NamedTuple):
    """What an override does with a node. With None or `NO_SPLIT`, the node is a leaf."""

    rule: Split | None
    by: Literal["force", "model", "answer"]  # only an answer's split can still be pruned

    @property
    def split(self) -> Split | None:
        return None if self.rule == NO_SPLIT else self.rule


class Overrides:
    """Each method is offered one step's result, and returns what the run goes on with."""

    def base(self, margins: list[Number]) -> list[Number]:
        return margins

    def margins(self, iteration: int, margins: Array) -> Array:
        """The (K, n_rows) margins that an iteration starts from."""
        return margins

    def row_weights(self, iteration: int, weights: Array) -> Array:
        """The (n_rows,) weights that it starts from."""
        return weights

    def derivatives(
        self, place: TreePlace, residuals: Array, hessians: Array
    ) -> tuple[Array, Array]:
        """Each row's −g and h, before its weight is applied."""
        return residuals, hessians

    def split(self, inputs: TreeInputs, path: str, rows: Array) -> Choice | None:
        """None leaves the node to the search."""
        return None

    def leaf(self, place: TreePlace, path: str, leaf: Leaf) -> Leaf:
        return leaf
