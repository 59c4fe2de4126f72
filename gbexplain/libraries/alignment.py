"""A training table, made ready for a saved model: its columns, category codes and gaps."""

from dataclasses import replace

import numpy as np

from gbexplain.problem import Column, Dataset, InputError, limits
from gbexplain.problem.errors import listing, quoted
from gbexplain.problem.numbers import typed_number
from gbexplain.trees.model import Model
from gbexplain.trees.rows import GivenRows, column_for, name_them


def check_shape(model: Model, data: Dataset) -> None:
    if len(model.base) > 1 and len(data.classes or ()) != len(model.base):
        raise InputError(
            f"The model has {len(model.base)} classes, but {data.target.name} has "
            f"{len(data.classes or ())}."
        )


def as_rows(data: Dataset) -> GivenRows:
    return GivenRows(data.ids, {column.name: column for column in data.inputs})


def with_model_codes(model: Model, data: Dataset) -> Dataset:
    return replace(data, features=tuple(_recoded(model, i, c) for i, c in enumerate(data.features)))


def _recoded(model: Model, index: int, column: Column) -> Column:
    if index in model.coded:  # the table may have codes above any that a split lists
        numbers = [typed_number(text) for text in column.levels or ()]
        if strangers := [
            quoted(text)
            for text, number in zip(column.levels or (), numbers, strict=True)
            if number is None
        ]:
            raise InputError(
                f"{column.name} has {listing(strangers, 4)}, which the model never saw. "
                f"{name_them(column.name)}"
            )
        count = max([len(model.features[index].levels or ()), *(int(n) + 1 for n in numbers if n)])
        limits.check_count(count, limits.MODEL_CATEGORIES, "categories", column.name)
        coded = model.with_levels({index: list(map(str, range(count)))})
        model = replace(coded, coded=model.coded)
    levels, values = model.features[index].levels, column_for(model, index, column)
    if levels is not None:
        values = np.where(values < 0, np.nan, values)  # a negative code is a gap
    return replace(column, values=values, levels=levels)
