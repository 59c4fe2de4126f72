"""AdaBoost's arithmetic."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gbexplain.engine.algorithm import Algorithm, Model, State
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownTree, Reached, TreePlace, finished, kept_paths, with_outputs
from gbexplain.engine.tree_inputs import Leaf
from gbexplain.engine.voting import Round, VoteInputs, leaf_for, round_from, say_of
from gbexplain.problem.dataset import Array
from gbexplain.trace.nodes import Tree
from gbexplain.trees.voting import Voter, voted, voting_model


def round_of(tree: Tree, by_formula: bool = False) -> Round:
    """A tree's error, its α, and the row weights that it leaves."""
    return round_from(tree.inputs.setup, tree.inputs.cover, tree.grown, tree.reached, by_formula)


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

    def advance(
        self, setup: Setup, before: State, trees: Sequence[GrownTree], reached: Sequence[Reached]
    ) -> State:
        own = round_from(setup, before.weights, trees[0], reached[0])
        return State(with_outputs(before.margins, trees, reached), own.weights, own.ending)

    def iteration_fields(self, first_tree: Tree) -> dict[str, Any]:
        own = round_of(first_tree)
        return {"error": own.error, "alpha": own.alpha, "Z": own.Z, "weights": own.weights}

    def finished(self, setup: Setup, trees: Sequence[GrownTree], plain_sum: Model) -> Model:
        voters = []
        for iteration, tree in enumerate(trees, start=1):
            votes = [tree[path].weight for path in kept_paths(tree)]
            voters.append(Voter(finished(tree, TreePlace(iteration)), votes, say_of(tree)))
        return voting_model(
            plain_sum.with_importance("votes").identity,
            plain_sum.features,
            plain_sum.classes,
            voters,
            comparing=plain_sum.forest.comparing,
            gives_probabilities=bool(setup.settings.like),
        )

    def predictions(self, setup: Setup, margins: Array, model: Callable[[], Model]) -> Array:
        """A probability is a share of all the votes, so it takes the finished model."""
        return model().link.predict(margins)

    def stored_leaf(self, model: Model, node: int, eta: float) -> Leaf:
        alpha = model.forest.scales[model.forest.tree_of[node]]
        return leaf_for(voted(model, node), len(model.classes), alpha)
