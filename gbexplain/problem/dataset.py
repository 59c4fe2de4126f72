"""The table, once read: features, a target, and a label for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gbexplain.problem.errors import InputError
from gbexplain.problem.numbers import written

Array = NDArray[Any]
ANY_TEXT = "any text"  # the remark on a model's feature that does not list its categories


def distinct(values: Array) -> Array:
    """The values that occur, in order, without NaN.

    The first call of `np.unique` loads a module, which takes longer than a lesson's arithmetic.
    """
    in_order = np.sort(values[~np.isnan(values)])
    return in_order[np.r_[True, in_order[1:] != in_order[:-1]][: len(in_order)]]


@dataclass(frozen=True, eq=False)
class Column:
    """One column. A text column holds each cell's position in `levels`. NaN is a missing cell."""

    name: str
    values: Array  # (n_rows,) float64
    levels: tuple[str, ...] | None = None
    remark: str = ""  # anything about how it was read that the user should know
    unit: str = ""  # what was written with each number, such as %
    has_decimal_comma: bool = False
    seen: Sequence[float] | None = None  # in training, if a model tells: both ends, or every code

    @staticmethod
    def of_texts(name: str, texts: Sequence[str | None], codes: Array) -> "Column":
        """Row i holds `texts[codes[i]]`. The levels are the texts that occur, in order."""
        used = np.flatnonzero(np.bincount(codes)).tolist()
        levels = sorted({text for code in used if (text := texts[code]) is not None})
        position: dict[str | None, int] = {level: i for i, level in enumerate(levels)}
        values = np.array([position.get(text, np.nan) for text in texts], dtype=float)
        return Column(name, values[codes], tuple(levels))

    def recoded(self, by_level: Sequence[Any], kind: type = float) -> Array:
        """Each row's value, given one for each level. A gap stays NaN."""
        codes = np.nan_to_num(self.values, nan=-1).astype(int)
        return np.array([*by_level, np.nan], dtype=kind)[codes]

    @cached_property
    def n_missing(self) -> int:
        return int(np.isnan(self.values).sum())

    def cell(self, row: int) -> float | str | None:
        value = float(self.values[row])
        if np.isnan(value):
            return None
        return value if self.levels is None else self.levels[int(value)]

    def cells(self) -> list[float | str | None]:
        if self.levels is None and not self.n_missing:
            return list(self.values.tolist())
        return [self.cell(row) for row in range(len(self.values))]

    def take(self, rows: Array) -> "Column":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False)
class Dataset:
    features: tuple[Column, ...]
    target: Column
    y: Array  # (n_rows,) the target as a number, or as a position in `classes`
    labels: Array  # (n_rows,) numbers or text; see `row_id`
    classes: tuple[str, ...] | None = None  # with logistic loss: negative, then positive
    weights: Column | None = None
    label_name: str | None = None  # the column that the labels came from
    left_out: tuple[tuple[str, str], ...] = ()  # (column, reason)
    positions: Array | None = None  # where these rows stood before some were held out
    offset: Column | None = None  # the margin that each row starts from
    hessians: Column | None = None  # with given gradients, which then stand as the target

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def columns(self) -> tuple[Column, ...]:
        return (
            *self.features,
            *filter(None, [self.weights, self.offset, self.hessians]),
            self.target,
        )

    @property
    def inputs(self) -> tuple[Column, ...]:
        """What it takes to predict a row."""
        return (*self.features, self.offset) if self.offset else self.features

    def matrix(self) -> Array:
        """(n_rows, n_features), as a library takes it."""
        return np.column_stack([feature.values for feature in self.features])

    def row_id(self, row: int) -> str:
        label = self.labels[row]
        return label if isinstance(label, str) else written(label)

    @cached_property
    def ids(self) -> list[str]:
        if self.labels.dtype.kind == "i":
            return list(map(str, self.labels.tolist()))
        return [self.row_id(row) for row in range(self.n_rows)]

    def take(self, rows: Array) -> "Dataset":
        return replace(
            self,
            features=tuple(feature.take(rows) for feature in self.features),
            target=self.target.take(rows),
            y=self.y[rows],
            labels=self.labels[rows],
            weights=self.weights.take(rows) if self.weights else None,
            positions=rows,
            offset=self.offset.take(rows) if self.offset else None,
            hessians=self.hessians.take(rows) if self.hessians else None,
        )

    def hold_out(self, share: float, seed: int) -> tuple["Dataset", "Dataset"]:
        """Training rows and held-out rows. Every class keeps a training row."""
        # NumPy promises never to change RandomState's stream, so a stored seed keeps its rows.
        shuffled = np.random.RandomState(seed).permutation(self.n_rows)
        kept = np.unique(self.y[shuffled], return_index=True)[1] if self.classes else [0]
        spare = np.delete(shuffled, kept)
        count = max(1, round(share * self.n_rows))
        if count > len(spare):
            raise InputError(
                f"--holdout {written(share)} leaves too few of the {self.n_rows:,} rows to train "
                "on."
            )
        held = np.zeros(self.n_rows, dtype=bool)
        held[spare[:count]] = True
        return self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(held))
