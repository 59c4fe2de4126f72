"""The rows of one class in a node, for methods that score a split by how its classes fall."""

from collections.abc import Hashable
from typing import Self

from gbexplain.expression import Value
from gbexplain.problem.errors import require
from gbexplain.steps.givens import InRun
from gbexplain.steps.nodes import Group
from gbexplain.steps.rows import RowSteps
from gbexplain.steps.step import AnyRun, Definition, Key, Stage


class OfClass(InRun):
    """Its keys end with the class."""

    run: RowSteps
    scope = "node"
    stage = Stage.GROWING

    def __init__(self, group: Group, label: int):
        super().__init__(group.run, group.at._replace(label=label))
        self.group = group
        self.label = label

    @classmethod
    def write(cls, run: AnyRun, key: Key) -> list[str | None]:
        return [*super().write(run, key), run.data.classes[key.label or 0]]

    @classmethod
    def read(cls, run: AnyRun, key: Key, rest: str, text: str) -> Key:
        return key._replace(label=require(rest, run.data.classes or (), "class", text))

    @classmethod
    def find(cls, run: AnyRun, key: Key) -> Self:
        return cls(Group.find(run, key), key.label or 0)

    @property
    def identity(self) -> Hashable:
        return self.group.identity, self.label

    @property
    def name(self) -> str:
        return (self.run.data.classes or ())[self.label]

    @property
    def rows(self) -> Value:
        rows = self.group.rows
        return rows[self.run.data.y[rows] == self.label]

    def describe(self, definition: Definition) -> str:
        return f"{definition.words} {self.name} in {self.group.where()}"
