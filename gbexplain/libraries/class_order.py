"""Which class a model means by 0, 1, 2 and so on. Its file does not name them."""

from dataclasses import replace

import numpy as np

from gbexplain.problem import Dataset
from gbexplain.trees.model import Model

_ITERATIONS = 10  # enough to see which rows each class's trees raise


def likeliest_order(model: Model, data: Dataset) -> list[int] | None:
    """For each of the model's classes, ours whose rows it raises most. None if two share one."""
    first = replace(model, used=min(_ITERATIONS, model.n_iterations))
    raised = first.margins(data.matrix().T, np.zeros((len(model.base), data.n_rows)))
    if len(raised) == 1:
        raised = np.r_[-raised, raised]
    order = [
        int((np.bincount(data.y.astype(int), row) / np.bincount(data.y.astype(int))).argmax())
        for row in raised
    ]
    return order if len(set(order)) == len(order) else None


def renumbered(data: Dataset, order: list[int]) -> Dataset:
    classes = tuple((data.classes or ())[k] for k in order)
    return replace(data, classes=classes, y=np.argsort(order)[data.y.astype(int)].astype(float))
