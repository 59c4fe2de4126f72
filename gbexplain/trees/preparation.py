"""A Pipeline's steps, and how a model's features are related to the columns that they take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gbexplain.problem import Column


@dataclass(frozen=True)
class Preparation:
    """The model's features are first the user's columns `origins`, and then the columns `kept`."""

    columns: Sequence[str] | None  # that the steps take, if they say
    categories: Mapping[str | int, Sequence[Any]]  # by a column's name, or else its position
    apply: Callable[[Any], tuple[Any, Any]]  # a table -> the part taken, and what is made of it
    titles: str = ""  # the steps, as a message names them
    origins: Sequence[str | int] = ()  # by name, or else by position
    kept: Sequence[int] = ()  # positions among the columns that the steps make
    # The user's columns that are no features, but from which kept columns are made.
    besides: Mapping[str | int, Column] = field(default_factory=dict)
    tied: frozenset[int] = frozenset()  # features that no user's row can change by themselves
    needs_value: frozenset[int] = frozenset()  # features in which a gap is refused
    # From a model and the rows taken: the model, restated for those rows' types and spellings.
    suited: Callable[[Any, Any], Any] | None = None
    table_of: Callable[[Any], Any] | None = None  # from `Rows`, what the steps take
    own: Any = None  # the model in its own columns, if this one is restated
