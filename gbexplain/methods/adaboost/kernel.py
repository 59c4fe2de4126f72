"""AdaBoost's arithmetic."""

import math
from typing import Any

import numpy as np

from gbexplain.engine.algorithm import Algorithm, State
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownTree, TreePlace
from gbexplain.engine.voting import Ending, VoteInputs, round_of
from gbexplain.problem.dataset import Array


class Reweighing(Algorithm):
    may_stop_early = True

    def start(self, setup: Setup) -> State:
        return State(setup.starts(setup.data).astype(float), setup.weights / setup.weights.sum())

    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> list[VoteInputs]:
        # A perfect tree is given enough to outvote all before it, except in scikit-learn.
        lead = 0 if setup.settings.like else math.ceil(np.abs(state.margins).max())
        inputs = VoteInputs(
            setup=setup,
            place=TreePlace(iteration),
            loss=setup.loss,
            predictions=setup.predictions(state.margins)[0],
            row_weights=state.weights,
            measure=setup.settings.stump or "error",
            perfect_alpha=lead + 1,
        )
        return [inputs]

    def reweigh(self, setup: Setup, weights: Array, trees: list[GrownTree]) -> Array:
        return round_of(setup, weights, trees[0]).weights

    def ending(self, setup: Setup, weights: Array, trees: list[GrownTree]) -> Ending | None:
        return round_of(setup, weights, trees[0]).ending

    def iteration_fields(self, inputs: VoteInputs, tree: GrownTree) -> dict[str, Any]:
        own = inputs.round_of(tree)
        return {"error": own.error, "alpha": own.alpha, "Z": own.Z, "weights": own.weights}
