"""What a method supplies to the boosting loop. All the rest of the engine is shared."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from gbexplain.engine.criteria.gradients import SecondOrder
from gbexplain.engine.fast import search_for
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.search import Search, plain_search
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownTree, Inherited, TreePlace
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.problem.dataset import Array


class State(NamedTuple):
    """What one iteration leaves for the next."""

    margins: Array  # (K, n_rows)
    weights: Array  # of the rows


class Algorithm(ABC):
    may_stop_early = False

    def start(self, setup: Setup) -> State:
        return State(setup.starts(setup.data), setup.weights)

    def search(self, setup: Setup) -> Search:
        return plain_search

    @abstractmethod
    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> Sequence[TreeInputs]:
        """For each tree of an iteration."""

    def reweigh(self, setup: Setup, weights: Array, trees: list[GrownTree]) -> Array:
        """The row weights that these trees leave for the next."""
        return weights

    def ending(self, setup: Setup, weights: Array, trees: list[GrownTree]) -> str | None:
        """Why no iteration can follow these trees, if none can."""
        return None

    def iteration_fields(self, inputs: Any, tree: GrownTree) -> dict[str, Any]:
        """What a trace's JSON holds of an iteration, beyond its trees and its loss."""
        return {}


class GradientBoosting(Algorithm):
    """Each tree is fitted to the derivatives of the loss."""

    def __init__(self, criterion: type[SecondOrder]):
        self.criterion = criterion

    def search(self, setup: Setup) -> Search:
        return search_for(setup)

    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> Sequence[TreeInputs]:
        predictions = setup.predictions(state.margins)
        loss = setup.loss.for_iteration(setup.y, predictions, setup.weights)
        residuals = loss.residuals(setup.y, predictions)
        hessians = loss.hessians(setup.y, predictions)
        criterion = setup.conventions.criterion(self.criterion)
        each = []
        for k in range(setup.n_trees):
            place = TreePlace(iteration, k)
            own_residuals, own_hessians = overrides.derivatives(place, residuals[k], hessians[k])
            inputs = criterion(
                setup=setup,
                place=place,
                loss=loss,
                predictions=predictions[k],
                residuals=own_residuals,
                row_hessians=own_hessians,
                inherited=Inherited(setup.bounds),
                draw=setup.draw(place),
            )
            each.append(inputs)
        return each
