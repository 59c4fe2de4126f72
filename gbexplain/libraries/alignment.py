"""A training table, made ready for a saved model: its columns, category codes and gaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gbexplain.models.model import Model
from gbexplain.models.rows import encode, name_them
from gbexplain.problem import Column, Dataset, InputError, NewRow, limits
from gbexplain.problem.errors import find, listing, quoted
from gbexplain.problem.numbers import typed_number
from gbexplain.problem.splits import UNSEEN
from gbexplain.readers.new_rows import as_numbers

SAVE_ENCODED = (
    "If the table was encoded before training, save what the model saw: "
    "X.assign(target=y).to_csv('train.csv', index=False)"
)


def feature_columns(model: Model, columns: Sequence[str], where: str) -> tuple[str, ...]:
    """The table's columns for a model's named features, in the model's order."""
    names = tuple(feature.name for feature in model.features)
    if absent := [name for name in names if find(name, columns) is None]:
        raise InputError(
            f"{where} lacks the model's {listing(map(quoted, absent))}. {SAVE_ENCODED}"
        )
    return names


def check_shape(model: Model, data: Dataset) -> None:
    if len(data.features) != len(model.features):
        raise InputError(
            f"The model has {len(model.features)} unnamed features, but the table gives "
            f"{len(data.features)}: {listing(data.feature_names)}. "
            f"List its columns in order with --features. {SAVE_ENCODED}"
        )
    if len(model.base) > 1 and len(data.classes or ()) != len(model.base):
        raise InputError(
            f"The model has {len(model.base)} classes, but {data.target.name} has "
            f"{len(data.classes or ())}."
        )


def as_rows(data: Dataset) -> dict[str, NewRow]:
    columns = [*data.features, *filter(None, [data.offset])]
    names, cells = [c.name for c in columns], zip(*(c.cells() for c in columns), strict=True)
    return {
        label: dict(zip(names, row, strict=True))
        for label, row in zip(data.ids, cells, strict=True)
    }


def with_numbers(model: Model, data: Dataset) -> Dataset:
    features = []
    for own, column in zip(model.features, data.features, strict=True):
        numbers = column if own.levels is not None else as_numbers(column)
        if numbers is None:
            raise InputError(
                f"{column.name} holds text, but the model was trained on numbers. {SAVE_ENCODED}"
            )
        if model.missing_value is not None and own.levels is None:
            is_gap = model.forest.held(numbers.values) == model.forest.held(
                np.array(model.missing_value)
            )
            numbers = replace(numbers, values=np.where(is_gap, np.nan, numbers.values))
        features.append(numbers)
    return replace(data, features=tuple(features))


def with_model_codes(model: Model, data: Dataset) -> Dataset:
    return replace(data, features=tuple(_recoded(model, i, c) for i, c in enumerate(data.features)))


def _recoded(model: Model, index: int, column: Column) -> Column:
    feature, cells = model.features[index], column.cells()
    if feature.levels is None:
        return column
    if index in model.coded:  # the table may have codes above any that a split lists
        numbers = (typed_number(cell) if isinstance(cell, str) else cell for cell in set(cells))
        count = max([len(feature.levels), *(int(n) + 1 for n in numbers if n)])
        limits.check_count(count, limits.MODEL_CATEGORIES, "categories", column.name)
        feature = replace(feature, levels=tuple(map(str, range(count))))
    codes = encode(feature, cells)
    if unknown := sorted({str(cells[row]) for row in np.flatnonzero(codes == UNSEEN)}):
        if model.identity.library.unseen == "refused" or index in model.coded:
            advice = f" {name_them(column.name)}" if index in model.coded else ""
            raise InputError(
                f"{column.name} has {listing(map(quoted, unknown), 4)}, which the model never "
                f"saw.{advice}"
            )
        codes = np.where(codes == UNSEEN, np.nan, codes)
    return Column(column.name, codes, feature.levels, column.remark)
