"""A finished model."""

from collections.abc import Sequence
from dataclasses import dataclass

from gbexplain.engine.formulas import Number
from gbexplain.engine.losses import Loss
from gbexplain.engine.tree import Tree
from gbexplain.problem import Column
from gbexplain.problem.dataset import Array


@dataclass(frozen=True)
class Model:
    """All that it takes to predict a new row."""

    features: Sequence[Column]  # for their names and levels
    classes: tuple[str, ...] | None
    loss: Loss
    eta: Number
    base: Array  # (K,) margins, in the kind of number that the model adds up in
    trees: Sequence[Sequence[Tree]]  # by iteration, then class
