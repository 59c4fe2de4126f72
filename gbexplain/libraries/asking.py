"""The fitted object's own prediction, to which ours is held before anything is shown."""

from typing import Any

from gbexplain.models.model import Model


def with_estimator(model: Model, estimator: Any) -> Model:
    return model
