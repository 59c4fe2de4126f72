"""A model's loss on rows whose targets are known, iteration by iteration."""

from dataclasses import dataclass, replace

import numpy as np

from gbexplain.engine import losses
from gbexplain.models.rows import Rows
from gbexplain.problem.dataset import Array


@dataclass(frozen=True)
class Losses:
    name: str
    by_iteration: list[float]  # from the base, which is iteration 0

    @property
    def best(self) -> int:
        return int(np.argmin(self.by_iteration))


def losses_on(rows: Rows, y: Array) -> Losses:
    """The log loss where the model gives probabilities of classes, and otherwise the MSE."""
    model, found = rows.model, []
    has_shares = bool(model.classes) and model.link.gives_probabilities
    for iteration, margins in enumerate(model.by_iteration(rows.X, rows.starts)):
        link = (
            replace(model.link, divisor=max(iteration, 1)) if model.link.divisor > 1 else model.link
        )
        predictions = link.predict(margins.astype(float))
        if has_shares:
            shares = predictions if len(predictions) > 1 else np.r_[1 - predictions, predictions]
            each = -np.log(shares[y.astype(int), np.arange(len(y))].clip(1e-300))
        else:
            each = losses.Loss().values(y[None, :], predictions)
        found.append(float(each.mean()))
    return Losses("mean log loss" if has_shares else "MSE", found)
