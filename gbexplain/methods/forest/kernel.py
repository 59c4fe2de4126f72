"""Bagging: each tree is fitted to the target, on a sample of its own. None corrects another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gbexplain.engine.algorithm import Model, State
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.sampling import Draw
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownTree, TreePlace
from gbexplain.methods.forest.drawing import draws_features, features_at, times_drawn
from gbexplain.methods.forest.out_of_bag import error_after, evened
from gbexplain.methods.tree.criteria import ByTarget
from gbexplain.methods.tree.kernel import OneTree, tree_inputs
from gbexplain.problem.dataset import Array


class Bagging(OneTree):
    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> Sequence[ByTarget]:
        """A row that is drawn twice counts as two rows."""
        counts = times_drawn(setup.data, setup.settings, iteration)
        inputs = tree_inputs(
            setup,
            TreePlace(iteration),
            row_weights=setup.weights * counts.astype(setup.weights.dtype),
            draw=Draw(np.flatnonzero(counts)),
            node_draw=partial(features_at, setup, iteration) if draws_features(setup) else None,
        )
        return [inputs]

    def margins(self, setup: Setup, sums: Array, iteration: int) -> Array:
        means = sums / max(iteration, 1)
        return evened(means) if setup.data.classes else means

    def iteration_fields(self, trace: Any, first_tree: Any) -> dict[str, Any]:
        number = first_tree.iteration
        draws = times_drawn(trace.data, trace.settings, number)
        return {"draws": draws, "out_of_bag_error": error_after(trace, number)}

    def finished(self, setup: Setup, trees: Sequence[GrownTree], plain_sum: Model) -> Model:
        model = super().finished(setup, trees, plain_sum.with_importance("mean_share"))
        return replace(model, link=replace(model.link, kernel=evened)) if model.classes else model
