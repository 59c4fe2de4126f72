"""What is to be explained: a dataset and its settings, validated.

Everything else builds on this package, and it imports only `gbexplain.losses`.
Read `dataset.py` and `settings.py`, then go on to `gbexplain.engine`.
"""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from gbexplain.problem.dataset import Column, Dataset
from gbexplain.problem.errors import InputError
from gbexplain.problem.settings import Settings, View
from gbexplain.problem.splits import Split

__all__ = ["Column", "Dataset", "InputError", "Origin", "Problem", "Settings", "Split", "View"]

# A row to predict: a number or a text for each feature it names, and None for a missing value.
NewRow = dict[str, float | str | None]


@dataclass(frozen=True)
class Origin:
    """Where a problem came from, and what its author said about it."""

    name: str  # as it would be typed on the command line
    is_example: bool = False
    title: str | None = None
    source: str | None = None
    description: str | None = None

    @property
    def where(self) -> str:
        return "standard input" if self.name == "-" else self.name

    @property
    def label(self) -> str:
        """For a page, which may be handed out, and so does not show the folder."""
        return PurePath(self.where).name


@dataclass(frozen=True)
class Problem:
    data: Dataset  # the training rows
    settings: Settings
    origin: Origin
    held_out: Dataset | None = None
    ask: dict[str, float] | None = None  # answer key -> points
    new_rows: dict[str, NewRow] = field(default_factory=dict)
    tolerance: dict[str, float] | None = None  # "abs", "rel" or both
    given: dict[str, Any] = field(default_factory=dict)  # the options that the caller passed
    chosen: frozenset[str] = frozenset()  # the names of those, and of the file's
    notices: tuple[str, ...] = ()
    slip_cost: dict[str, float] | None = None  # what its author said of "first" and "repeats"

    @property
    def prices(self) -> dict[str, float]:
        """The share of its points that an answer loses by a slip. See `grading/prices.py`."""
        return {"first": 1.0, "repeats": 0.5} | (self.slip_cost or {})
