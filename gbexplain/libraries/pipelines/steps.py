"""The fitted steps that make a model's columns from the user's own."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gbexplain.libraries.asking import reason
from gbexplain.problem import InputError
from gbexplain.problem.errors import listing
from gbexplain.trees.model import Model
from gbexplain.trees.preparation import Preparation
from gbexplain.trees.rows import spelling

Named = list[tuple[str, Any]]


def working(steps: Named) -> Named:
    return [(name, step) for name, step in steps if step is not None and not isinstance(step, str)]


def step_title(name: str, step: Any) -> str:
    return f"{name} ({type(step).__name__})"


def columns_named(keys: Sequence[Any], frame: Any) -> list[Any]:
    """The frame's own name for each key, or None where it has no such column."""
    own = {spelling(str(name)): name for name in frame.columns}
    return [key if key in frame.columns else own.get(spelling(str(key))) for key in keys]


class Steps:
    def __init__(self, named: Named, model: Model):
        self.named = named
        self.n_made = len(model.features)
        # A step of the user's own may not say what it takes. The next that does is a fair clue.
        lists = [getattr(step, "feature_names_in_", None) for _, step in named]
        own_names = [feature.name for feature in model.features] if model.has_names else None
        self.likely = next((list(names) for names in lists if names is not None), own_names)
        self.columns = None if lists[0] is None else self.likely
        self.width: int | None = getattr(named[0][1], "n_features_in_", None)

    @property
    def keys(self) -> Sequence[Any]:
        """The columns taken, by name, or by position if the steps were fitted on an array."""
        if self.columns is None and self.width is not None:
            return range(self.width)
        return self.likely or ()

    @property
    def titles(self) -> str:
        return f"the step {listing((step_title(*each) for each in self.named), last='or')}"

    def before(self, model: Model) -> Model:
        """The model in its own columns, as the steps name them."""
        names = None
        for _, step in self.named:
            is_told = names is not None or hasattr(step, "feature_names_in_")
            try:
                is_first = step is self.named[0][1]
                names = step.get_feature_names_out(names) if is_told or is_first else None
            except (AttributeError, TypeError, ValueError):  # a step may not name its columns
                names = None
        if not model.has_names and names is not None and len(names) == self.n_made:
            model = model.with_names(list(map(str, names)))
        way = Preparation(
            self.columns, self.categories, self.apply, self.titles, kept=range(self.n_made)
        )
        return replace(model, has_names=True, transform=way)

    @property
    def categories(self) -> dict[Any, list[Any]]:
        return {
            key: values.tolist()
            for step, keys in self.with_columns()
            for key, values in zip(keys, getattr(step, "categories_", ()), strict=False)
        }

    def with_columns(self) -> Iterator[tuple[Any, Sequence[Any]]]:
        """Each step that the user's columns reach as those columns still, and which they are."""
        return _in_series(self.named, self.keys)

    def transform(self, table: Any) -> Any:
        made = table.copy() if hasattr(table, "copy") else table
        with warnings.catch_warnings(action="ignore"):
            for _, step in self.named:
                made = step.transform(made)
        return made

    def apply(self, table: Any) -> tuple[Any, Any]:
        """What the steps take of a DataFrame or a matrix, and what they make of that."""
        reasons = []
        for choice in self._choices(table):
            try:
                taken = choice() if callable(choice) else choice
                made = self.transform(taken)
            except Exception as error:  # a user's own step may raise anything
                reasons.append(reason(error))
                continue
            if made.shape == (taken.shape[0], self.n_made):
                return taken, made
            reasons.append(
                f"its steps make {made.shape[1]} columns of them, and its model takes "
                f"{self.n_made}. Give only the columns that it was fitted on, and name any "
                "--target."
            )
        raise InputError(f"The Pipeline refuses these rows: {reasons[0]}")

    def _choices(self, table: Any) -> list[Any]:
        if not hasattr(table, "columns"):
            choices = [table]
        elif self.columns is not None:
            if absent := [name for name in self.columns if name not in table.columns]:
                raise InputError(f"The Pipeline needs the columns {listing(absent)}.")
            choices = [table[self.columns]]
        elif self.width is not None:  # it was fitted on an array
            choices = [table[list(table.columns[: self.width])].to_numpy()]
        else:
            names = columns_named(self.likely or (), table)
            choices = [table[names], table] if names and None not in names else [table]
        if hasattr(choices[0], "to_pandas"):  # polars, for steps that may know only pandas
            choices.append(choices[0].to_pandas)
        return choices


def branches(step: Any) -> Iterator[tuple[str, Any, Sequence[int] | None]]:
    """The steps that a ColumnTransformer or a FeatureUnion runs side by side, and their columns."""
    for name, inner, _ in getattr(step, "transformers_", ()):
        positions = step._transformer_to_input_indices.get(name, ())
        if len(positions) and not isinstance(inner, str):
            yield name, inner, positions
    for name, inner in working(getattr(step, "transformer_list", [])):
        yield name, inner, None


def _in_series(steps: Named, keys: Sequence[Any]) -> Iterator[tuple[Any, Sequence[Any]]]:
    for _, step in working(steps):
        names = getattr(step, "feature_names_in_", None)
        if names is None and getattr(step, "n_features_in_", len(keys)) != len(keys):
            return
        keys = keys if names is None else list(names)
        yield step, keys
        yield from _in_series(getattr(step, "steps", []), keys)
        for name, inner, positions in branches(step):
            own = keys if positions is None else [keys[i] for i in positions if i < len(keys)]
            yield from _in_series([(name, inner)], own)
        # These move the columns about, or change what their values are.
        if any(hasattr(step, x) for x in ("transformers_", "bin_edges_", "scale_", "categories_")):
            return
