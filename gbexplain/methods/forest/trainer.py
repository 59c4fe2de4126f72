"""A forest against scikit-learn, which takes neither our samples nor our draws of features.

So each tree is a DecisionTree of its own, with a sample's counts for weights, which is how its
RandomForest grows them. Where features are drawn, it is asked for one split at a time.
"""

from dataclasses import replace

import numpy as np

from gbexplain.engine.forest import LEAF, NodeLists
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.libraries.sklearn.forests import read_answers
from gbexplain.methods.tree.trainer import TreeTrainer, fitted
from gbexplain.problem import Problem, Settings
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, child, depth_of

_OF_A_NODE = ("feature", "threshold", "missing_left", "value", "H", "gain")


class ForestTrainer(TreeTrainer):
    name = "scikit-learn's decision tree, once for each sample,"

    def refusal(self, problem: Problem) -> str | None:
        if problem.settings.max_features and any(x.levels for x in problem.data.features):
            return (
                "scikit-learn takes text as a 0/1 column for each value, and --max-features would "
                "draw among those. Leave out one or the other."
            )
        return super().refusal(problem)

    def nearest(self, settings: Settings) -> tuple[Settings, list[str]]:
        if not settings.max_features:
            return settings, ["samples"]
        whole = ["whole_trees"] if settings.max_leaves or settings.ccp_alpha else []
        return replace(settings, max_leaves=None, ccp_alpha=None), ["samples", "by_node", *whole]

    def grow(self, inputs: TreeInputs, X: Array) -> tuple[NodeLists, Array | None]:
        if inputs.node_draw is None:
            return super().grow(inputs, X)
        settings = inputs.setup.settings
        of_nodes: dict[str, list[object]] = {name: [] for name in _OF_A_NODE}
        left = []
        waiting = [(ROOT, inputs.rows)]
        for path, rows in waiting:
            drawn = list(inputs.node_draw(path, rows))
            weights = np.zeros(len(X))
            weights[rows] = inputs.cover[rows]
            stump = fitted(inputs, X[:, drawn], weights, max_depth=1)
            own = read_answers(stump, inputs.place.iteration)
            own.feature = [drawn[max(own.feature[0], 0)]]
            for name, column in of_nodes.items():
                column.append(getattr(own, name)[0])
            is_leaf = own.left[0] == LEAF or depth_of(path) >= settings.depth
            left.append(LEAF if is_leaf else len(waiting))
            if not is_leaf:
                goes_left = stump.apply(X[rows][:, drawn]) == own.left[0]
                waiting += [
                    (child(path, "L"), rows[goes_left]),
                    (child(path, "R"), rows[~goes_left]),
                ]
        right = [LEAF if each == LEAF else each + 1 for each in left]
        return NodeLists(inputs.place.iteration, 0, left=left, right=right, **of_nodes), None  # type: ignore[arg-type]
