"""`verify`'s checks for a decision tree: each split, each leaf, and what is pruned."""

import numpy as np

from gbexplain.engine.tree import GrownTree
from gbexplain.libraries.agreement import NO_SPLIT, Kind, NodeChecker
from gbexplain.methods.tree.pruning import weakest_links
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, depth_of
from gbexplain.trace import Trace
from gbexplain.trace.candidates import Candidate, Side
from gbexplain.trace.nodes import Node, Tree
from gbexplain.trees.model import Model

_DIGIT = 1e-12  # the library gets an MSE as a mean of squares less a squared mean, losing digits


class TreeChecker(NodeChecker):
    """Gains are per row here, as on a tree's page."""

    def __init__(self, trace: Trace, saved: Model, pruned: dict[int, set[str]]):
        super().__init__(trace, saved)
        del self.checked["base"]
        self.saved = saved
        self.pruned = pruned
        self.size = 1.0 if trace.data.classes else float(np.abs(trace.data.y).max())

    def _blur(self, node: Node, side: Side) -> tuple[float, float, float]:
        return _DIGIT * side.W, _DIGIT * self.size, _DIGIT * self.size**2

    def check_tree(self, tree: Tree, theirs: GrownTree) -> None:
        for path, stored in theirs.items():
            node = tree.by_path[path]
            self._number(node, "cover", node.sums.W, stored.cover, _DIGIT * stored.cover)
            if stored.split:
                self._check_split(node, stored._replace(gain=stored.gain / stored.cover), theirs)
            elif not self.trace.settings.max_leaves:
                self._check_unsplit(node, bar=0)
        if self.trace.settings.max_leaves:
            self._check_order(tree, theirs)
        kept = self.pruned.get(tree.iteration, theirs.keys())
        if tree.iteration in self.pruned:
            self._check_pruning(tree, theirs, self.pruned[tree.iteration])
        self._check_leaves(tree, set(kept))

    def _best(self, node: Node) -> Candidate | None:
        may_split = depth_of(node.path) < self.trace.settings.depth
        best = node.table.scored.best if may_split and node.inputs.is_mixed(node.rows) else None
        return None if best is None else node.table.records(np.array([best]))[0]

    def _check_unsplit(self, node: Node, bar: float) -> None:
        """The library made a leaf, so no split may take more than `bar` off the whole tree."""
        best = self._best(node)
        if best is None:
            return
        lead = best.gain - bar / node.sums.W
        if lead > self._gain_blur(node, best):
            self._note(
                "difference", node, "split", best.text, NO_SPLIT, best.gain, best.gain - lead
            )
        elif not bar:
            self._note("rounding", node, "split", best.text, NO_SPLIT, best.gain, 0)

    def _check_order(self, tree: Tree, theirs: GrownTree) -> None:
        """Best first: no leaf gains more than a split that was made while it waited."""
        waiting = [ROOT]
        bars: dict[str, float] = {}
        while splits := [path for path in waiting if theirs[path].split]:
            made = max(splits, key=lambda path: tree.grown[path].gain)
            gain = tree.grown[made].gain + _DIGIT * self.size**2 * tree.root.sums.W
            bars |= {path: min(bars.get(path, gain), gain) for path in waiting}
            waiting.remove(made)
            waiting += [below.path for below in tree.by_path[made].children]
        has_room = len(waiting) < (self.trace.settings.max_leaves or 0)
        for path in waiting:
            self._check_unsplit(tree.by_path[path], 0 if has_room else bars.get(path, np.inf))

    def _check_pruning(self, tree: Tree, theirs: GrownTree, kept: set[str]) -> None:
        ccp_alpha = self.trace.settings.ccp_alpha or 0
        alphas = {path: link.alpha for link in weakest_links(tree.grown) for path in link.splits}
        for path in theirs:
            node = tree.by_path[path]
            if not theirs[path].split or path not in kept or node.kind == "removed":
                continue
            self.checked["pruning"] += 1
            is_kept = [node.kind == "split", node.children[0].path in kept]
            if is_kept[0] != is_kept[1]:
                is_near = abs(alphas[path] - ccp_alpha) <= 10 * _DIGIT * self.size**2
                kind: Kind = "rounding" if is_near else "difference"
                ours, other = ("to keep the split" if x else "to cut the split" for x in is_kept)
                self._note(kind, node, "pruning", ours, other)

    def _check_leaves(self, tree: Tree, kept: set[str]) -> None:
        """Those of the library's finished tree. Each row gets our answer for its leaf."""
        forest = self.saved.forest
        copies = np.flatnonzero(forest.iterations == tree.iteration)
        numbers = dict(forest.nodes(copies[0]))
        waiting = [(tree.root, np.arange(self.trace.data.n_rows))]
        for node, rows in waiting:
            if node.grown.split and node.children and node.children[0].path in kept:
                waiting += zip(
                    node.children, self.setup.divide(rows, node.grown.split), strict=True
                )
                continue
            sums = node.sums
            ours = np.array(sums.counts) / sums.W if sums.counts else np.array([sums.mean])
            ours = ours[-len(copies) :]
            self.margins[:, rows] += ours[:, None]
            if forest.is_leaf[numbers[node.path]]:  # and not one that pruning made
                leaves = numbers[node.path] + forest.roots[copies] - forest.roots[copies[0]]
                theirs = self.saved.held_by_leaves[leaves]
                k = int(np.abs(ours - theirs).argmax())
                self._number(node, "leaf", ours[k], theirs[k], _DIGIT * self.size)

    def check_predictions(self, theirs: Array) -> float:
        ours = self.margins / self.trace.settings.iterations
        return self._compare_predictions(ours, theirs, np.array(_DIGIT * self.size))
