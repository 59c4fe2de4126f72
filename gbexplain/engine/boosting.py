"""The boosting loop, the same for gradient boosting and XGBoost. Next: `growth.py`.

Start every row from one constant. Then, again and again: work out how each row's prediction
should move to lower the loss, fit a small tree to those moves, and add a share η of it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gbexplain.engine.fast import search_for
from gbexplain.engine.fitting import Setup
from gbexplain.engine.growth import grow_tree
from gbexplain.engine.tree import Tree
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array


class Round(NamedTuple):
    trees: list[Tree]  # one, or one for each class
    before: Array  # (K, n_rows) margins
    after: Array


def boost(setup: Setup) -> Iterator[Round]:
    margins, search = setup.base_margins(setup.data.n_rows), search_for(setup)
    for iteration in range(1, setup.settings.iterations + 1):
        before = setup.overrides.margins(iteration, margins)
        grown = [grow_tree(fit, search) for fit in setup.fits(iteration, before)]
        margins = before + np.array([outputs for _, outputs in grown])
        _check_converging(setup, margins, iteration)
        yield Round([tree for tree, _ in grown], before, margins)


def _check_converging(setup: Setup, margins: Array, iteration: int) -> None:
    """Stop before the next iteration's squares could overflow."""
    largest = 1e200 if setup.data.classes else 1e110
    if np.abs(margins).max() > (1e16 if margins.dtype == np.float32 else largest):
        raise InputError(
            f"The predictions run away to infinity at iteration {iteration}: each step overshoots "
            "by more than it corrects. Lower --eta, or run fewer --iterations."
        )
