"""Sums over some rows of a tree. Next: `nodes.py`."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar, Protocol

from gbexplain.engine.tree import GrownNode
from gbexplain.expression import (
    Constant,
    Each,
    Expression,
    Symbol,
    Value,
    apply,
    total,
)
from gbexplain.problem.splits import ROOT
from gbexplain.steps import second_order
from gbexplain.steps.givens import InRun, node_name
from gbexplain.steps.rows import Row, RowSteps
from gbexplain.steps.step import Definition, Key, NoSuchNumber, Scope, Stage, step
from gbexplain.trace.candidates import Side
from gbexplain.trace.nodes import Node


class Parted(Protocol):
    """A split, as one of its sides sees it; or a histogram, as some of its bins do."""

    @property
    def smoothing(self) -> float: ...

    def side_rows(self, letter: str) -> Value: ...
    def side_sums(self, letter: str) -> Side: ...
    def where(self) -> str: ...


class OfNode(InRun):
    run: RowSteps
    scope: ClassVar[Scope] = "node"
    stage = Stage.GROWING

    @property
    def path(self) -> str:
        return self.at.path or ROOT

    @property
    def node(self) -> Node:
        return self.run.node(self.at.iteration, self.at.tree, self.path)

    @property
    def grown(self) -> GrownNode:
        """What the trace stores of the node, which takes no pass over the rows."""
        tree = self.run.trace.grown(self.at.iteration)[self.at.tree]
        if self.path not in tree:
            raise NoSuchNumber(f"this tree has no node {self.path}")
        return tree[self.path]


class NodeSums(OfNode):
    """Some rows of one tree: a node, or one side of a candidate split."""

    fitted_letter: ClassVar[str] = "r"

    def __init__(self, run: RowSteps, at: Key, letter: str, split: Parted | None = None):
        super().__init__(run, at)
        self.letter = letter
        self.split = split

    @cached_property
    def rows(self) -> Value:
        return self.split.side_rows(self.letter) if self.split else self.node.rows

    def check(self) -> None:
        if not len(self.rows):
            raise NoSuchNumber(f"no row of this table reaches node {self.path}")

    def row(self, row: int | None) -> Row:
        return self.run.row(self.at.iteration, self.at.tree, row)

    def fitted(self, row: Row) -> Expression:
        """What the tree is fitted to, in one row."""
        return row.residuals

    def weighted(self, term: Expression, row: int | None) -> Expression:
        return self.run.weighted(term, row)

    def sum_of(self, term: Callable[[Row], Expression]) -> Expression:
        return total(Each(lambda row: term(self.row(row)), self.rows))

    @step("n", "the number of rows", is_rounded=False, is_sum=True, obscurity=1)
    def n(self) -> Expression:
        return Constant(len(self.rows))

    @step("n", "the sum of the row weights", is_rounded=False, is_sum=True)
    def W(self) -> Expression:
        return self.run.count(self.rows)

    @property
    def size(self) -> Expression:
        """A row of weight 2 counts as two rows."""
        return self.W if self.run.is_weighted else self.n

    @property
    def cover(self) -> Expression:
        return self.size

    @step(
        "G",
        "G",
        is_sum=True,
        label=Symbol("G"),
        hint=("G gathers the gradients of the node's rows, signs and all.", "similarity"),
        called="g",
    )
    def G(self) -> Expression:
        return self.sum_of(lambda row: row.gradients)

    @step("Σr", "the sum of the residuals", is_sum=True, label=apply("Sum", Symbol("r")))
    def residual_sum(self) -> Expression:
        return self.run.weighted_sum(lambda row: self.row(row).residuals, self.rows)

    @step(
        "H",
        "H",
        is_product=True,
        is_sum=True,
        label=Symbol("H"),
        hint=("H gathers the hessians of the node's rows.", "similarity"),
        called="h",
    )
    def H(self) -> Expression:
        return self.sum_of(lambda row: row.hessians)

    @step(
        "mean",
        "the mean residual",
        hint=("A side predicts the one number that is nearest to all its residuals.", "splits"),
    )
    def mean(self) -> Expression:
        return self.residual_sum / self.size

    @step("ratio", "the ratio by which categories are sorted", "fixed")
    def ratio(self) -> Expression:
        return self.G / (self.H + self.run.setting("cat_smooth"))

    @step("T(G)", "G shrunk by α")
    def shrunk(self) -> Expression:
        return second_order.shrunk(self.G, self.run.setting("alpha"))

    def where(self) -> str:
        if self.split is None:
            return f"{node_name(self.path)} {self.when()}".rstrip()
        if self.at.bins:
            return self.split.where()
        side = {"L": "left side", "R": "right side"}.get(self.letter, f"branch {self.letter}")
        return f"the {side} of {self.split.where()}"

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} of {self.where()}"
