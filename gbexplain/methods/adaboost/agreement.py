"""`verify`'s checks for AdaBoost: each split, each leaf's vote, each α, and where it stops."""

import numpy as np

from gbexplain.engine.tree import GrownTree
from gbexplain.libraries.agreement import NO_SPLIT, Kind, NodeChecker
from gbexplain.methods.adaboost.kernel import VoteInputs, class_of, round_of
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import depth_of
from gbexplain.trace import Trace
from gbexplain.trace.candidates import Side
from gbexplain.trace.nodes import Node, Tree
from gbexplain.trees.model import Model
from gbexplain.trees.voting import probabilities

_BLUR = 1e-11  # of sums of row weights, which add up to 1


class VoteChecker(NodeChecker):
    def __init__(self, trace: Trace, saved: Model):
        super().__init__(trace, saved)
        self.alphas: list[float] = []
        self.was_perfect = False

    def _blur(self, node: Node, side: Side) -> tuple[float, float, float]:
        return _BLUR, 0, _BLUR

    def check_tree(self, tree: Tree, theirs: GrownTree) -> None:
        ours = round_of(tree, by_formula=True)
        if not theirs:  # it keeps a perfect tree, and drops one that is no better than chance
            if not self.was_perfect:
                self._number(tree.root, "alpha", ours.alpha, 0, 1e-9)
            return
        for path, stored in theirs.items():
            node = tree.by_path[path]
            self._number(node, "cover", node.sums.W, stored.cover, _BLUR)
            if stored.split:
                self._check_split(node, stored, theirs)
            else:
                self._check_leaf(node)
        if self.trace.settings.max_leaves:
            self._check_best_first(tree)
        self.was_perfect = ours.ending == "perfect"
        self.alphas.append(1 if self.was_perfect else ours.alpha)
        self._number(tree.root, "alpha", self.alphas[-1], abs(tree.leaves[0].output), 1e-8)
        for leaf in tree.leaves:
            direction = leaf.weight if len(self.margins) == 1 else 1
            self.margins[leaf.grown.adds_to, leaf.rows] += direction * self.alphas[-1]

    def _check_leaf(self, node: Node) -> None:
        inputs = node.inputs
        settings = self.trace.settings
        assert isinstance(inputs, VoteInputs)
        weights = inputs.class_weights(node.rows)
        ours = int(inputs.majority(weights))
        theirs = class_of(node.weight, self.setup)
        self.checked["vote"] += 1
        if ours != theirs:
            kind: Kind = "tie" if weights[ours] - weights[theirs] <= _BLUR else "difference"
            names = self.trace.data.classes or ()
            self._note(kind, node, "vote", names[ours], names[theirs])
        if depth_of(node.path) < settings.depth and not settings.max_leaves:
            best = node.table.scored.worth_making()
            if best and best.gain > _BLUR:
                split = best.split.text(self.trace.data.features)
                self._note("difference", node, "split", split, NO_SPLIT, best.gain, 0)

    def check_predictions(self, theirs: Array) -> float:
        link = probabilities(len(self.trace.data.classes or ()), self.alphas)
        ours = link.predict(self.margins)
        slack = 1e-8 / (sum(self.alphas) + 1e-300) + 1e-9
        return self._compare_predictions(ours, theirs, np.array(slack))
