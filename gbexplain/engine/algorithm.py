"""What a method supplies to the boosting loop. All the rest of the engine is shared."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gbexplain.engine.criteria.gradients import SecondOrder
from gbexplain.engine.fast import search_for
from gbexplain.engine.growth import Pruning
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.search import Search, plain_search
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownTree, Inherited, Reached, TreePlace, with_outputs
from gbexplain.engine.tree_inputs import Leaf, TreeInputs
from gbexplain.problem.dataset import Array

Model = Any  # a `trees.model.Model`, which belongs to a later layer


class State(NamedTuple):
    """What one iteration leaves for the next."""

    margins: Array  # (K, n_rows)
    weights: Array  # of the rows
    reached: Sequence[Reached] = ()  # the rows in the leaves of its trees
    ending: str | None = None  # why no iteration can follow, if none can


class Algorithm(ABC):
    may_stop_early = False
    corrects_earlier_trees = True  # otherwise each tree is a whole model by itself

    def start(self, setup: Setup) -> State:
        return State(setup.starts(setup.data), setup.weights)

    def search(self, setup: Setup) -> Search:
        return plain_search

    def pruning(self, setup: Setup) -> Pruning | None:
        """A way of its own to cut back a grown tree."""
        return None

    @abstractmethod
    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> Sequence[TreeInputs]:
        """For each tree of an iteration."""

    def advance(
        self, setup: Setup, before: State, trees: Sequence[GrownTree], reached: Sequence[Reached]
    ) -> State:
        """What an iteration's trees leave for the next."""
        return State(with_outputs(before.margins, trees, reached), before.weights, reached)

    # The trace asks these.

    def margins(self, setup: Setup, sums: Array, iteration: int) -> Array:
        """From a state's, which add up the outputs of that many iterations."""
        return sums

    def iteration_fields(self, trace: Any, first_tree: Any) -> dict[str, Any]:
        """What a trace's JSON holds of an iteration, beyond its trees and its loss."""
        return {}

    def finished(self, setup: Setup, trees: Sequence[GrownTree], plain_sum: Model) -> Model:
        """The run's model, given the one that adds up its trees as they are."""
        return plain_sum

    def predictions(self, setup: Setup, margins: Array, model: Callable[[], Model]) -> Array:
        """The training rows', from their last margins."""
        return setup.predictions(margins)

    def stored_leaf(self, model: Model, node: int, eta: float) -> Leaf:
        """A saved model's leaf, as if it had been grown here."""
        forest = model.forest
        output = float(forest.value[node])
        return Leaf(output / eta, output, adds_to=int(forest.outputs[forest.tree_of[node]]))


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
