"""Rows as a model reads them: a number for each column that its trees split on."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gbexplain.problem import Column, InputError, NewRow
from gbexplain.problem.categories import NearMatches, shown
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import find, listing, quoted, require
from gbexplain.problem.numbers import typed_number, written
from gbexplain.problem.splits import UNSEEN
from gbexplain.trees.model import Cells, Model, Statistic

Cell = float | str | None


def name_them(feature: str) -> str:
    return (
        f"List them in the order of their codes, as in --categories {quoted(feature + '=A,B,C')}."
    )


def as_column(feature: Column, cells: Sequence[Cell]) -> Column:
    if feature.levels is None:
        return Column(feature.name, np.array(cells, dtype=float))
    texts = [written(cell) if isinstance(cell, float) else cell for cell in cells]
    return Column.of_texts(feature.name, texts, np.arange(len(texts)))


def encode(feature: Column, cells: Sequence[Cell] | Column, nearly: bool = False) -> Array:
    """Numbers as they are, and categories as positions in the feature's levels.

    `nearly` is for classes, which are found however they are written: 3, 3.0 or 03.
    """
    column = cells if isinstance(cells, Column) else as_column(feature, cells)
    if feature.levels is None:
        return column.values
    codes: dict[str | None, int] = {level: i for i, level in enumerate(feature.levels)}
    texts: Sequence[str | None] = column.levels or ()
    if nearly:
        near = NearMatches(feature.levels)
        texts = [text if text in codes else near.of(text) for text in column.levels or ()]
    return column.recoded([codes.get(text, UNSEEN) for text in texts])


@dataclass(eq=False)
class GivenRows(Sequence[NewRow]):
    """Rows held by column. A row's cells are gathered only when that row is asked for."""

    names: list[str]
    columns: dict[str, Column]  # a categorical one has the texts that it holds for its levels
    notes: list[str] = field(default_factory=list)
    index: Any = None  # the user's own
    original: Any = None  # what the library itself would be given, if the user gave such a thing

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, row: Any) -> Any:
        return {name: column.cell(row) for name, column in self.columns.items()}

    def by_name(self) -> dict[str, NewRow]:
        return dict(zip(self.names, self, strict=True))


def _is_missing_value(model: Model, numbers: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.float32(numbers) == np.float32(model.missing_value)


def column_for(model: Model, index: int, given: Column, refuses_gaps: bool = True) -> Array:
    """What the trees are given for one feature."""
    feature, library = model.features[index], model.identity.library
    way = model.transform
    is_restated = way is not None and index < len(way.origins)
    needs_value = index in model.hashes or not library.takes_missing
    if way and is_restated:
        needs_value = index in way.needs_value
    if given.n_missing and needs_value and refuses_gaps:
        row = int(np.isnan(given.values).argmax()) + 1
        advice = "the text that stood for one" if index in model.hashes else "what filled a gap"
        raise InputError(
            f"{feature.name} is missing{f' in row {row}' if len(given.values) > 1 else ''}, and "
            f"this {library.name} model takes no missing value there. Give {advice} in training."
        )
    if feature.levels is None and (model.missing_value is None or is_restated):
        return given.values
    if feature.levels is None:
        return np.where(_is_missing_value(model, given.values), np.nan, given.values)
    codes = {level: float(i) for i, level in enumerate(feature.levels)}
    return given.recoded([_code(model, index, text, codes) for text in given.levels or ()])


def _code(model: Model, index: int, text: str, codes: Mapping[str, float]) -> float:
    feature, library = model.features[index], model.identity.library
    if index in model.coded and (number := typed_number(text)) is not None:
        if model.missing_value is not None and _is_missing_value(model, number):
            return np.nan
        if number.is_integer():
            return codes.get(written(number), UNSEEN)
    if text in codes:
        return codes[text]
    if index in model.coded | model.unnamed:
        raise InputError(
            f"The model does not name the categories of {feature.name}, so it cannot place "
            f"{quoted(text)}. {name_them(feature.name)}"
        )
    if library.unseen == "refused":
        raise InputError(
            f"The model never saw {feature.name} = {shown(text)}, and {library.name} has no "
            f"reliable answer for that. It knows {listing(map(shown, codes))}."
        )
    return np.nan if library.unseen == "missing" else UNSEEN


def _with_hashes_named(model: Model, columns: Sequence[Column]) -> Model:
    """A model that knows categories only by their hashes takes their names from the rows."""
    if not model.hash_of:
        return model
    levels = {}
    for index, hashes in model.hashes.items():
        feature, texts = model.features[index], columns[index].levels or ()
        named = dict(zip(hashes, feature.levels or (), strict=False))
        named |= {hashed: text for text in texts if (hashed := model.hash_of(text)) in named}
        levels[index] = list(
            dict.fromkeys([*named.values(), *(feature.levels or ())[len(hashes) :], *texts])
        )
    return model.with_levels(levels)


class Rows:
    """`X` is (n_columns, n_rows). Margins and predictions are (K, n_rows)."""

    def __init__(self, model: Model, rows: GivenRows | Mapping[str, NewRow]):
        if model.doubt:
            raise InputError(model.doubt)
        self.cells: Sequence[NewRow] = rows if isinstance(rows, GivenRows) else list(rows.values())
        if not isinstance(rows, GivenRows):
            columns = [as_column(c, [row.get(c.name) for row in self.cells]) for c in model.inputs]
            rows = GivenRows(list(rows), {column.name: column for column in columns})
        self.names = rows.names
        self.by_name = rows.columns
        self.index = rows.index
        self.original = rows.original
        self.notes = list(rows.notes)  # what bears on the answer, such as an unseen category
        self.columns = [rows.columns[feature.name] for feature in model.features]
        self.model = model = _with_hashes_named(model, self.columns)
        features = [column_for(model, i, column) for i, column in enumerate(self.columns)]
        statistics = [self._statistic(each, features) for each in model.statistics]
        self.X = np.array([*features, *statistics])
        self.starts = np.repeat(model.base[:, None], len(rows), axis=1)
        if model.offset:
            if rows.columns[model.offset].n_missing:
                raise InputError(f"Each row needs its {model.offset}, the base margin.")
            self.starts[:] = rows.columns[model.offset].values

    def _statistic(self, statistic: Statistic, features: list[Array]) -> Array:
        """Worked out once for each kind of row: its categories, and its side of each border."""
        with np.errstate(over="ignore"):
            parts = [
                np.sign(features[i].astype(np.float32) - np.float32(border))
                for i, border in statistic.borders
            ]
        parts += [features[i] for i in statistic.features if i in self.model.hashes]
        kinds = np.zeros(len(self), dtype=int)
        for part in parts:
            codes = np.unique(part, return_inverse=True)[1]
            _, firsts, kinds = np.unique(
                kinds * len(self) + codes, return_index=True, return_inverse=True
            )
        return np.array([statistic.value(self.in_order[row]) for row in firsts])[kinds]

    @cached_property
    def in_order(self) -> list[Cells]:
        """Each row's cells, in the order of the features."""
        return list(zip(*(column.cells() for column in self.columns), strict=True))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def margins(self) -> Array:
        return self.model.margins(self.X, self.starts)

    @cached_property
    def predictions(self) -> Array:
        predictions = self.model.predict(self.margins)
        if predictions.dtype != object and not np.isfinite(predictions).all():
            raise InputError("A prediction is too large for a number to hold.")
        return predictions

    @property
    def prediction_names(self) -> Sequence[str | None]:
        """Folds have raw scores of their own, but share their predictions."""
        if len(self.predictions) == 1:
            return [None]
        return self.model.classes or self.model.output_names

    @cached_property
    def classes(self) -> list[str] | None:
        return self.model.predicted_classes(self.predictions)


def spelling(name: str) -> str:
    """LightGBM writes each space in a name as _."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFC", name)).strip("_")


def as_named_in(model: Model, names: Sequence[str]) -> Model:
    """The model with a table's spelling of its features."""
    exact = set(names) & {feature.name for feature in model.features}
    free = [name for name in names if name not in exact]
    spellings = list(map(spelling, free))
    spelled = []
    for feature in model.features:
        at = None
        if feature.name not in exact:
            at = find(feature.name, free)
            at = find(spelling(feature.name), spellings) if at is None else at
        spelled.append(feature.name if at is None else free[at])
    return model.with_names(spelled) if len(set(spelled)) == len(spelled) else model


def position_of(model: Model, name: str, flag: str) -> int:
    """Of the feature that a flag names, in any of its spellings."""
    names = [feature.name for feature in as_named_in(model, [name]).features]
    return require(name, names, "feature", flag)


def plain(values: Array) -> float | list[float]:
    """One number for each output: a list, unless there is only one."""
    return values.tolist() if len(values) > 1 else values.tolist()[0]


def by_row(values: Array) -> Array:
    """(K, n_rows) as the libraries give it: (n_rows,), or (n_rows, K) with several outputs."""
    return values.T if len(values) > 1 else values[0]
