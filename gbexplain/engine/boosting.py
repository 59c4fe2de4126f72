"""The boosting loop, the same for every algorithm. Next: `growth.py`.

Start every row from one constant. Then, again and again: work out how each row's prediction
should move to lower the loss, fit a small tree to those moves, and add a share η of it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gbexplain.engine.algorithm import Algorithm, State
from gbexplain.engine.growth import grow_tree
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownTree
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array


class Grown(NamedTuple):
    trees: list[GrownTree]  # one, or one for each class
    before: State
    after: State


def boost(setup: Setup, overrides: Overrides) -> Iterator[Grown]:
    algorithm: Algorithm = setup.settings.method.kernel
    search = algorithm.search(setup)
    after = algorithm.start(setup)
    for iteration in range(1, setup.settings.iterations + 1):
        before = overridden(after, overrides, iteration)
        grown = [
            grow_tree(inputs, search, overrides, algorithm.pruning(setup))
            for inputs in algorithm.inputs(setup, overrides, iteration, before)
        ]
        trees = [tree for tree, _ in grown]
        after = algorithm.advance(setup, before, trees, [reached for _, reached in grown])
        _check_converging(setup, after.margins, iteration)
        yield Grown(trees, before, after)


def overridden(state: State, overrides: Overrides, iteration: int) -> State:
    return State(
        overrides.margins(iteration, state.margins), overrides.row_weights(iteration, state.weights)
    )


def _check_converging(setup: Setup, margins: Array, iteration: int) -> None:
    """Stop before the next iteration's squares could overflow."""
    largest = 1e200 if setup.data.classes else 1e110
    overflows = margins.max() > setup.loss.largest_margin
    if overflows or np.abs(margins).max() > (1e16 if margins.dtype == np.float32 else largest):
        raise InputError(
            f"The predictions run away to infinity at iteration {iteration}: each step overshoots "
            "by more than it corrects. Lower --eta, or run fewer --iterations."
        )
