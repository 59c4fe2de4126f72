"""What a wrapper does after the trees and their link, such as calibrating a probability.

`libraries/pipelines/wrappers.py` makes these from scikit-learn's objects.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from gbexplain.expression import Expression
from gbexplain.problem.dataset import Array

Written = Callable[[float], Expression]  # how a page writes a number


class Arithmetic(NamedTuple):
    """One line of a page: name = formula = result."""

    label: str
    name: Expression
    formula: Expression
    result: float


class LastStep(Protocol):
    @property
    def words(self) -> str:
        """What it does, in a sentence or two that name the wrapper."""

    def apply(self, margins: Array, predictions: Array) -> Array:
        """New predictions, from the raw scores and the predictions so far. All are (K, n_rows)."""

    def lines(self, margins: Array, predictions: Array, written: Written) -> list[Arithmetic]:
        """The same for one row, as arithmetic. Both arrays are (K, 1)."""
