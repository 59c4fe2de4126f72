"""Rows as a model reads them: a number for each column that its trees split on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from gbexplain.models.model import Model
from gbexplain.problem import Column, InputError, NewRow
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import find, listing, quoted
from gbexplain.problem.numbers import typed_number, written
from gbexplain.problem.splits import UNSEEN

Cell = float | str | None


def name_them(feature: str) -> str:
    return (
        f"List them in the order of their codes, as in --categories {quoted(feature + '=A,B,C')}."
    )


def encode(feature: Column, cells: Sequence[Cell]) -> Array:
    """A category that is a number is found however it is written: 3, 3.0 or 03.

    A table's cells are read without the spaces around them, so a level is found without its own.
    """
    if feature.levels is None:
        return np.array(cells, dtype=float)
    codes: dict[Cell, float] = {level: float(i) for i, level in enumerate(feature.levels)}
    if strangers := set(cells) - codes.keys() - {None}:
        by_number: dict[float | None, float] = {}
        for level, code in codes.items():
            number = _number(level)
            by_number[number] = UNSEEN if number is None or number in by_number else code
        trimmed: dict[Cell, float] = {
            " ".join(level.split()): codes[level] for level in feature.levels
        }
        codes |= {x: trimmed.get(x, by_number.get(_number(x), UNSEEN)) for x in strangers}
    return np.array([np.nan if cell is None else codes[cell] for cell in cells])


def _number(cell: Cell) -> float | None:
    return typed_number(cell) if isinstance(cell, str) else cell


def _text(cell: Cell) -> str:
    return written(cell) if isinstance(cell, float) else cell or ""


def _column(model: Model, index: int, cells: Sequence[Cell]) -> Array:
    feature, library = model.features[index], model.identity.library
    if index in model.hashes:
        if None in cells:
            raise InputError(
                f"{feature.name} is missing, and {library.name} takes no missing category. Give "
                "the text that stood for one in training."
            )
        found = {level: float(i) for i, level in enumerate(feature.levels or ())}
        return np.array([found[_text(cell)] for cell in cells])
    if model.missing_value is not None:
        gap = np.float32(model.missing_value)
        is_gap = {
            c: (n := _number(c)) is not None and abs(n) < 1e38 and np.float32(n) == gap
            for c in set(cells)
        }
        cells = [
            None if is_gap[cell] and (not feature.levels or index in model.coded) else cell
            for cell in cells
        ]
    codes = encode(feature, cells)
    if feature.levels is None:
        return codes
    for cell in {cells[row] for row in np.flatnonzero(codes == UNSEEN).tolist()}:
        number = _number(cell)
        if index in model.coded and number is not None and number.is_integer():
            continue
        if index in model.coded | model.unnamed:
            raise InputError(
                f"The model does not name the categories of {feature.name}, so it cannot place "
                f"{quoted(_text(cell))}. {name_them(feature.name)}"
            )
        if library.unseen == "refused":
            raise InputError(
                f"The model never saw {feature.name} = {_text(cell)}, and {library.name} has no "
                f"reliable answer for that. It knows {listing(feature.levels)}."
            )
    is_gap_then = library.unseen == "missing" and index not in model.coded
    return np.where(codes == UNSEEN, np.nan, codes) if is_gap_then else codes


def _with_hashes_named(model: Model, rows: Sequence[NewRow]) -> Model:
    """A model that knows categories only by their hashes takes their names from the rows."""
    if not model.hash_of:
        return model
    levels = {}
    for index, hashes in model.hashes.items():
        feature = model.features[index]
        named = dict(zip(hashes, feature.levels or (), strict=False))
        texts = sorted({_text(row.get(feature.name)) for row in rows})
        named |= {hashed: text for text in texts if (hashed := model.hash_of(text)) in named}
        levels[index] = list(
            dict.fromkeys([*named.values(), *(feature.levels or ())[len(hashes) :], *texts])
        )
    return model.with_levels(levels)


class Rows:
    """`X` is (n_columns, n_rows). Margins and predictions are (K, n_rows)."""

    def __init__(self, model: Model, rows: Mapping[str, NewRow]):
        if model.doubt:
            raise InputError(model.doubt)
        self.names, self.cells = list(rows), list(rows.values())
        self.notes: list[str] = []  # what bears on the answer, such as an unseen category
        self.model = model = _with_hashes_named(model, self.cells)
        self.in_order = [[row.get(f.name) for f in model.features] for row in self.cells]
        self.X = np.array(
            [
                *(
                    _column(model, i, [row[i] for row in self.in_order])
                    for i in range(len(model.features))
                ),
                *([each.value(row) for row in self.in_order] for each in model.statistics),
            ]
        )
        self.starts = np.repeat(model.base[:, None], len(rows), axis=1)
        if model.offset:
            offsets = [row.get(model.offset) for row in self.cells]
            if None in offsets:
                raise InputError(f"Each row needs its {model.offset}, the base margin.")
            self.starts[:] = offsets

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def margins(self) -> Array:
        return self.model.margins(self.X, self.starts)

    @cached_property
    def predictions(self) -> Array:
        predictions = self.model.link.predict(self.margins)
        if predictions.dtype != object and not np.isfinite(predictions).all():
            raise InputError("A prediction is too large for a number to hold.")
        return predictions

    @cached_property
    def classes(self) -> list[str] | None:
        return self.model.predicted_classes(self.predictions)


def as_named_in(model: Model, names: Sequence[str], in_order: Sequence[str] = ()) -> Model:
    """The model with a table's spelling of its features. LightGBM writes a space as _.

    Features that have no names take those `in_order`, if there are as many.
    """
    spellings = [" ".join(name.split()).replace(" ", "_") for name in names]
    features = list(model.features)
    for i, feature in enumerate(features):
        at = find(feature.name, names)
        at = find("_".join(feature.name.split()), spellings) if at is None else at
        features[i] = feature if at is None else replace(feature, name=names[at])
    is_by_position = (
        not model.has_names and len(in_order) == len(features) and features[0].name not in names
    )
    if is_by_position:
        features = [replace(f, name=name) for f, name in zip(features, in_order, strict=True)]
    return replace(model, features=features, has_names=model.has_names or is_by_position)


def plain(values: Array) -> float | list[float]:
    """One number for each output: a list, unless there is only one."""
    return values.tolist() if len(values) > 1 else values.tolist()[0]


def by_row(values: Array) -> Array:
    """(K, n_rows) as the libraries give it: (n_rows,), or (n_rows, K) with several outputs."""
    return values.T if len(values) > 1 else values[0]
