"""The boosting loop, the same for gradient boosting and XGBoost. Next: `growth.py`.

Start every row from one constant. Then, again and again: work out how each row's prediction
should move to lower the loss, fit a small tree to those moves, and add a share η of it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gbexplain.engine.fast import search_for
from gbexplain.engine.growth import grow_tree
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import Place, Tree
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array


class Round(NamedTuple):
    trees: list[Tree]  # one, or one for each class
    before: Array  # (K, n_rows) margins
    after: Array


def boost(setup: Setup, overrides: Overrides) -> Iterator[Round]:
    margins, search = setup.starts(setup.data), search_for(setup)
    for iteration in range(1, setup.settings.iterations + 1):
        before = overrides.margins(iteration, margins)
        grown = [
            grow_tree(inputs, search, overrides)
            for inputs in inputs_for(setup, overrides, iteration, before)
        ]
        margins = before + np.array([outputs for _, outputs in grown])
        _check_converging(setup, margins, iteration)
        yield Round([tree for tree, _ in grown], before, margins)


def inputs_for(
    setup: Setup, overrides: Overrides, iteration: int, margins: Array
) -> list[TreeInputs]:
    """The residuals and hessians for each tree of an iteration, all from the same margins."""
    predictions = setup.predictions(margins)
    loss = setup.loss.for_iteration(setup.y, predictions, setup.weights)
    residuals = loss.residuals(setup.y, predictions)
    hessians = loss.hessians(setup.y, predictions)
    each = []
    for k in range(len(margins)):
        place = Place(iteration, k)
        derivatives = overrides.derivatives(place, residuals[k], hessians[k])
        each.append(TreeInputs(setup, place, loss, predictions[k], *derivatives, setup.bounds))
    return each


def _check_converging(setup: Setup, margins: Array, iteration: int) -> None:
    """Stop before the next iteration's squares could overflow."""
    largest = 1e200 if setup.data.classes else 1e110
    overflows = setup.settings.loss == "poisson" and margins.max() > 80
    if overflows or np.abs(margins).max() > (1e16 if margins.dtype == np.float32 else largest):
        raise InputError(
            f"The predictions run away to infinity at iteration {iteration}: each step overshoots "
            "by more than it corrects. Lower --eta, or run fewer --iterations."
        )
