"""A Pipeline: its last step is the model, and the steps before it make that model's features."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from gbexplain.libraries.asking import reason, with_estimator
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing
from gbexplain.trees.model import Model
from gbexplain.trees.preparation import Preparation
from gbexplain.trees.rows import spelling


def behind(pipeline: Any, model: Model) -> Model:
    """The last step's model, with its columns as the steps name them, and a way through those."""
    working = [step for _, step in pipeline.steps[:-1] if step not in (None, "passthrough")]
    if not working:
        return model
    steps = pipeline[:-1]
    # A step of the user's own may not say what it takes. The next that does is a fair clue.
    lists = [getattr(step, "feature_names_in_", None) for step in working]
    own_names = [feature.name for feature in model.features] if model.has_names else None
    likely = next((list(names) for names in lists if names is not None), own_names)
    columns = None if lists[0] is None else likely
    width = getattr(working[0], "n_features_in_", None)
    if not model.has_names:
        with suppress(AttributeError, ValueError):  # a step may not name its columns
            model = model.with_names(list(map(str, steps.get_feature_names_out())))
    categories = dict(_categories(steps, columns or range(width or 0)))
    apply = partial(_apply, steps, columns, likely, width, len(model.features))
    model = replace(model, has_names=True, transform=Preparation(columns, categories, apply))
    return with_estimator(model, pipeline[-1], pipeline)


def _categories(step: Any, columns: Sequence[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """The categories of each column that reaches an encoder as one column still."""
    if hasattr(step, "categories_"):
        yield from zip(columns, (values.tolist() for values in step.categories_), strict=False)
    for name, inner, _ in getattr(step, "transformers_", ()):  # a ColumnTransformer
        positions = step._transformer_to_input_indices.get(name, ())
        yield from _categories(inner, [columns[i] for i in positions if i < len(columns)])
    for _, inner in getattr(step, "transformer_list", ()):  # a FeatureUnion
        yield from _categories(inner, columns)
    for _, inner in getattr(step, "steps", ()):
        names = getattr(inner, "feature_names_in_", None)
        if names is None and getattr(inner, "n_features_in_", len(columns)) != len(columns):
            return
        yield from _categories(inner, columns if names is None else list(names))
        if hasattr(inner, "transformers_"):  # which moves the columns about
            return


def _apply(
    steps: Any,
    columns: Sequence[str] | None,
    likely: Sequence[str] | None,
    width: int | None,
    n_features: int,
    table: Any,
) -> tuple[Any, Any]:
    """What the steps take of a DataFrame or a matrix, and what they make of that."""
    if not hasattr(table, "columns"):
        choices = [table]
    elif columns is not None:
        if absent := [name for name in columns if name not in table.columns]:
            raise InputError(f"The Pipeline needs the columns {listing(absent)}.")
        choices = [table[columns]]
    elif width is not None:  # it was fitted on an array
        choices = [table[list(table.columns[:width])].to_numpy()]
    else:
        own = {spelling(str(name)): name for name in table.columns}
        names = [x if x in table.columns else own.get(spelling(x)) for x in likely or ()]
        choices = [table[names], table] if names and None not in names else [table]
    if hasattr(choices[0], "to_pandas"):  # polars, for steps that may know only pandas
        choices.append(choices[0].to_pandas)
    reasons = []
    for choice in choices:
        try:
            taken = choice() if callable(choice) else choice
            with warnings.catch_warnings(action="ignore"):
                made = steps.transform(taken.copy() if hasattr(taken, "copy") else taken)
        except Exception as error:  # a user's own step may raise anything
            reasons.append(reason(error))
            continue
        if made.shape == (taken.shape[0], n_features):
            return taken, made
        reasons.append(
            f"its steps make {made.shape[1]} columns of them, and its model takes {n_features}. "
            "Give only the columns that it was fitted on, and name any --target."
        )
    raise InputError(f"The Pipeline refuses these rows: {reasons[0]}")
