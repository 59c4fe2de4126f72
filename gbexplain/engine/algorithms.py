"""What each algorithm fits its trees to. All the rest of the engine is shared.

To add one, give it a class here, its defaults in `problem/methods.py`, its formulas in
`steps/algorithms.py` and its narrator in `narrate/run/algorithms.py`.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from gbexplain.engine.overrides import Overrides
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import Inherited, Place, Tree
from gbexplain.engine.tree_inputs import LeastSquaresInputs, TreeInputs
from gbexplain.engine.voting import VoteInputs, round_of
from gbexplain.problem.dataset import Array


class State(NamedTuple):
    """What one iteration leaves for the next."""

    margins: Array  # (K, n_rows)
    weights: Array  # of the rows; only AdaBoost changes them


class Algorithm(ABC):
    def start(self, setup: Setup) -> State:
        return State(setup.starts(setup.data), setup.weights)

    @abstractmethod
    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> list[TreeInputs]:
        """For each tree of an iteration."""

    def reweigh(self, setup: Setup, weights: Array, trees: list[Tree]) -> Array:
        return weights


class GradientBoosting(Algorithm):
    """Each tree is fitted to the derivatives of the loss."""

    def __init__(self, kind: type[TreeInputs]):
        self.kind = kind

    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> list[TreeInputs]:
        predictions = setup.predictions(state.margins)
        loss = setup.loss.for_iteration(setup.y, predictions, setup.weights)
        residuals = loss.residuals(setup.y, predictions)
        hessians = loss.hessians(setup.y, predictions)
        each = []
        for k in range(setup.n_trees):
            place = Place(iteration, k)
            r, h = overrides.derivatives(place, residuals[k], hessians[k])
            limits, draw = Inherited(setup.bounds), setup.draw(place)
            each.append(self.kind(setup, place, loss, predictions[k], r, h, limits, draw))
        return each


class AdaBoost(Algorithm):
    """Freund and Schapire (1997): each tree is fitted to the classes, with the rows reweighed."""

    def start(self, setup: Setup) -> State:
        return State(setup.starts(setup.data).astype(float), setup.weights / setup.weights.sum())

    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> list[TreeInputs]:
        predictions, signs = setup.predictions(state.margins)[0], 2 * setup.y[-1] - 1
        # A perfect tree is given enough to outvote all before it, except in scikit-learn.
        lead = 0 if setup.settings.like else math.ceil(np.abs(state.margins).max())
        given = setup, Place(iteration), setup.loss, predictions, signs, state.weights
        return [VoteInputs(*given, perfect_alpha=lead + 1)]

    def reweigh(self, setup: Setup, weights: Array, trees: list[Tree]) -> Array:
        return round_of(setup, weights, trees[0]).weights


ALGORITHMS = {
    "gb": GradientBoosting(LeastSquaresInputs),
    "xgb": GradientBoosting(TreeInputs),
    "adaboost": AdaBoost(),
}
