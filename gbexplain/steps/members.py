"""One row's part in a node's SSE, or in its line search."""

from collections.abc import Hashable

from gbexplain.expression import (
    Expression,
    Symbol,
    clip,
)
from gbexplain.problem.errors import require
from gbexplain.steps.node_sums import NodeSums, OfNode
from gbexplain.steps.step import AnyRun, Definition, Key, NoSuchNumber, step


class Member(OfNode):
    """With no row named, it stands for all of them."""

    is_column = True

    def __init__(self, group: NodeSums, row: int | None):
        super().__init__(group.run, group.at._replace(cell=row))
        self.group, self.row = group, group.row(row)

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        return key._replace(cell=require(rest, run.data.ids, "row", text))

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> "Member":
        group = run.algorithm.division.group_kind.find(run, key)
        if not group.has("sse"):
            raise NoSuchNumber("this run has no residuals")
        if key.cell not in group.rows:
            raise NoSuchNumber("that row is not among its rows")
        return group.member(key.cell)

    @property
    def identity(self) -> Hashable:
        return self.group.identity

    @property
    def whole(self) -> "Member":
        return Member(self.group, None)

    @step("distance", "{r} − mean", is_rounded=False)
    def distances(self) -> Expression:
        return self.group.fitted(self.row) - self.group.mean

    @step("square", "({r} − mean)²", is_inline=True)
    def squares(self) -> Expression:
        return self.group.weighted(self.distances**2, self.at.cell)

    @step("clipped", "the clipped distance from the median", is_rounded=False)
    def clipped(self) -> Expression:
        delta = self.run.named(self.at.iteration)("delta")
        return clip(self.row.before.errors - self.group.step_named("median"), -delta, delta)

    def has(self, name: str) -> bool:
        return self.group.has("median") if name == "clipped" else super().has(name)

    def symbol(self, definition: Definition) -> Expression:
        distance = Symbol(self.group.fitted_letter) - self.group.mean.symbol
        square = Symbol("v") * distance**2 if self.run.is_weighted else distance**2
        return {"distances": distance, "squares": square}.get(definition.name, Symbol("clipped"))

    def describe(self, definition: Definition) -> str:
        row = "each row" if self.at.cell is None else f"row {self.run.data.row_id(self.at.cell)}"
        words = definition.words.format(r=self.group.fitted_letter)
        return f"{words} for {row} of {self.group.where()}"
