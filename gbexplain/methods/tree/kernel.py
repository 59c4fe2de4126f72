"""What the engine is given to grow one decision tree: no base, no η, and one iteration."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from gbexplain.engine.algorithm import Algorithm, Model, State
from gbexplain.engine.growth import Pruning
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.search import Search
from gbexplain.engine.setup import Setup
from gbexplain.engine.tree import GrownTree, Reached, TreePlace, finished, kept_paths
from gbexplain.losses.squared import Squared
from gbexplain.methods.tree.criteria import ByClasses, ByNumbers, ByTarget
from gbexplain.methods.tree.pruning import splits_to_cut
from gbexplain.methods.tree.search import tree_search
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.trees.averaging import mean_model

DEEPEST = 100  # the depth of a tree that is given no limit. One that reaches it is refused
MOST_BRANCHES = 50


class SquaredFromZero(Squared):
    """A leaf is the whole prediction, and not a correction to a base."""

    has_base = False
    letter = "ŷ"


def tree_inputs(
    setup: Setup, place: TreePlace, row_weights: Array | None = None, **more: Any
) -> ByTarget:
    """`row_weights` replace the table's. `more` is any other field, such as the tree's `draw`."""
    if row_weights is not None:
        setup = copy(setup)
        setup.weights = row_weights
        setup.weighted = True
    y = setup.y[0]
    shared = {"setup": setup, "place": place, "loss": setup.loss, "predictions": 0 * y, **more}
    criterion = setup.settings.criterion
    if criterion is None:
        return ByNumbers(**shared, residuals=y, row_hessians=0 * y + 1)
    by_ratio = criterion == "gain-ratio"
    measure = "entropy" if by_ratio else criterion
    return ByClasses(**shared, row_weights=setup.weights, measure=measure, by_ratio=by_ratio)


class OneTree(Algorithm):
    corrects_earlier_trees = False

    def search(self, setup: Setup) -> Search:
        return tree_search(setup)

    def pruning(self, setup: Setup) -> Pruning | None:
        ccp_alpha = setup.settings.ccp_alpha
        return partial(splits_to_cut, ccp_alpha=ccp_alpha) if ccp_alpha else None

    def inputs(
        self, setup: Setup, overrides: Overrides, iteration: int, state: State
    ) -> Sequence[ByTarget]:
        return [tree_inputs(setup, TreePlace(iteration))]

    def advance(
        self, setup: Setup, before: State, trees: Sequence[GrownTree], reached: Sequence[Reached]
    ) -> State:
        check_depth(setup, trees[0])
        return super().advance(setup, before, trees, reached)

    def finished(self, setup: Setup, trees: Sequence[GrownTree], plain_sum: Model) -> Model:
        classes = setup.data.classes
        lists = []
        for iteration, tree in enumerate(trees, start=1):
            nodes = finished(tree, TreePlace(iteration))
            if classes:
                none = (0,) * len(classes)
                shares = [tree[path].shares or none for path in kept_paths(tree)]
                nodes = replace(nodes, value=shares + [none] * len(nodes.continues))
            lists.append(nodes)
        comparing = plain_sum.forest.comparing
        return mean_model(plain_sum.identity, plain_sum.features, classes, lists, comparing)


def check_depth(setup: Setup, tree: GrownTree) -> None:
    if setup.settings.depth == DEEPEST and any(x.stop == "max_depth" for x in tree.values()):
        raise InputError(
            f"The tree is not pure after {DEEPEST} levels, which is the limit. Stop it sooner with "
            "--depth, --min-leaf or --max-leaves."
        )
