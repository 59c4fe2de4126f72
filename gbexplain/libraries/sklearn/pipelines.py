"""A Pipeline: its last step is the model, and the steps before it make that model's features."""

from dataclasses import replace
from typing import Any

import numpy as np

from gbexplain.models.model import Model
from gbexplain.problem import InputError
from gbexplain.problem.errors import import_extra, listing


def behind(steps: Any, model: Model) -> Model:
    """The model, with the columns' names as the steps give them, and a way through the steps."""
    if not model.has_names:
        try:
            names = list(steps.get_feature_names_out())
        except (AttributeError, ValueError):  # a step that does not name its columns
            names = [feature.name for feature in model.features]
        features = [
            replace(f, name=str(name)) for f, name in zip(model.features, names, strict=True)
        ]
        model = replace(model, features=features, has_names=True)
    names = [feature.name for feature in model.features]

    def transform(table: Any) -> Any:
        """Columns that the steps do not take, such as the target, are kept."""
        pandas = import_extra("pandas", "verify", "A Pipeline")
        table = pandas.DataFrame(table)
        taken = list(getattr(steps, "feature_names_in_", table.columns[: steps.n_features_in_]))
        if absent := [name for name in taken if name not in table.columns]:
            raise InputError(f"The Pipeline needs the columns {listing(absent)}.")
        try:
            made = steps.transform(
                table[taken] if hasattr(steps, "feature_names_in_") else table[taken].to_numpy()
            )
        except (ValueError, TypeError) as error:
            raise InputError(f"The Pipeline refuses these rows: {error}") from None
        if hasattr(made, "tocoo"):
            entries, gap = made.tocoo(), np.nan if model.identity.library.key == "xgboost" else 0
            made = np.full(
                made.shape, gap, dtype=float
            )  # XGBoost takes what is not stored for missing
            made[entries.row, entries.col] = entries.data
        made = pandas.DataFrame(made).set_axis(names, axis=1).set_axis(table.index).infer_objects()
        return pandas.concat([made, table.drop(columns=[*taken, *names], errors="ignore")], axis=1)

    return replace(model, transform=transform)
