"""`verify`'s checks: is each of the library's numbers ours, a tie, rounding, or different?"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gbexplain.engine.lines import line_for
from gbexplain.engine.tree import GrownNode, GrownTree
from gbexplain.engine.tree_inputs import PURE
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT
from gbexplain.trace import Trace
from gbexplain.trace.candidates import Candidate, Side
from gbexplain.trace.nodes import Node, Tree
from gbexplain.trees.model import Model

Kind = Literal["tie", "rounding", "difference"]
NO_SPLIT = "no split"


@dataclass(frozen=True)
class Finding:
    kind: Kind
    what: str  # base, split, threshold, gain, cover, leaf, pruning, vote, alpha or prediction
    iteration: int | None
    class_name: str | None
    node: str | None
    ours: float | str
    theirs: float | str
    our_gain: float | None = None  # for a split, the evidence: both gains, as we compute them
    their_gain: float | None = None


class NodeChecker:
    def __init__(self, trace: Trace, saved: Model):
        self.trace, self.setup = trace, trace.setup
        self.findings: list[Finding] = []
        self.checked: Counter[str] = Counter()
        is_float32 = saved.base.dtype == np.float32
        self.digit, self.least_gain = (2.0**-23, 1e-6) if is_float32 else (2.0**-46, 0.0)
        if trace.settings.like == "lightgbm":  # its sums are float64, but g and h are float32
            self.digit, self.least_gain = 2.0**-23, 1e-12
        # Our own sum of leaves, and how far the library's rounding can have moved it.
        self.margins = self.setup.starts(trace.data).astype(float)
        self.drift = np.zeros_like(self.margins)
        self.size = self.setup.gradient_size
        for ours, theirs in zip(
            () if trace.data.offset else trace.base, saved.base.tolist(), strict=False
        ):
            self._number(None, "base", ours, theirs, 16 * self.digit * (self.size + abs(ours)))

    def _note(
        self,
        kind: Kind,
        node: Node | None,
        what: str,
        ours: float | str,
        theirs: float | str,
        *gains: float,
    ) -> None:
        iteration = node.tree.iteration if node else None
        class_name, path = (node.tree.class_name, node.path) if node else (None, None)
        self.findings.append(Finding(kind, what, iteration, class_name, path, ours, theirs, *gains))

    def _number(
        self, node: Node | None, what: str, ours: float, theirs: float, slack: float
    ) -> None:
        self.checked[what] += 1
        if not abs(ours - theirs) <= slack + 16 * self.digit * abs(ours):
            self._note("difference", node, what, float(ours), float(theirs))

    def _blur(self, node: Node, side: Side) -> tuple[float, float, float]:
        """How far the library's rounding of g and h can move H, the weight and the similarity."""
        size = (
            self.size
            if self.trace.data.classes
            else max(self.size, float(np.abs(node.tree.before).max()))
        )
        dG = 2 * self.digit * size * side.W
        dH = dG if self.setup.loss.has_link else self.digit * side.W
        by_hessians = self.trace.settings.has("lambda")
        curvature = (side.H if by_hessians or self.trace.data.classes else side.W) + self.setup.lam
        w = abs(side.weight or 0) if by_hessians else abs(side.mean)
        dw = (dG + abs(side.weight or 0) * dH) / max(curvature, 1e-300)
        return (
            dH,
            dw,
            2 * w * dG
            + w * w * dH
            + 4 * self.digit * (side.similarity + (0 if self.least_gain else side.sse)),
        )

    def _gain_blur(self, node: Node, candidate: Candidate) -> float:
        return sum(
            self._blur(node, side)[2] for side in (candidate.left, candidate.right, node.sums)
        )

    def check_tree(self, tree: Tree, theirs: GrownTree) -> None:
        for path, stored in theirs.items():
            node = tree.by_path[path]
            dH, dw, _ = self._blur(node, node.sums)
            if stored.split:
                self._check_split(node, stored, theirs)
            elif node.kind == "split":
                self._explain_leaf(node)
            is_idle = len(theirs) == 1 and not self.setup.conventions.weighs_lone_root
            if not is_idle:
                self._number(node, "cover", node.grown.cover, stored.cover, dH)
            if stored.stop:
                output = 0 if is_idle else self.setup.eta * (node.sums.weight or 0)
                rows = tree.rows_under(path)
                self._number(node, "leaf", output, stored.output or 0, self.setup.eta * dw)
                self.margins[tree.index, rows] += output
                self.drift[tree.index, rows] += self.setup.eta * dw + 32 * self.digit * abs(output)
        if self.trace.settings.max_leaves:
            self._check_best_first(tree)

    def _check_split(self, node: Node, stored: GrownNode, theirs: GrownTree) -> None:
        self.checked["split"] += 1
        chosen = node.split
        if chosen is None:
            self._note("difference", node, "split", NO_SPLIT, "a split with an empty side")
            return
        contest, blur = node.contest(chosen), self._gain_blur(node, chosen)
        best = contest.best
        above_leaves = all(theirs[below.path].stop for below in node.children)
        needed = (
            self.setup.needed_gain if above_leaves or not self.setup.conventions.gamma_prunes else 0
        )
        if best is None or chosen.blocked:
            kind: Kind = "rounding" if self._barely_blocked(node, chosen) else "difference"
            self._note(kind, node, "split", best.text if best else NO_SPLIT, chosen.text)
        elif chosen.gain < needed or not (
            self.setup.conventions.splits_without_gain or best.gain > 0
        ):
            kind = "difference" if chosen.gain + blur < max(needed, self.least_gain) else "rounding"
            # scikit-learn makes a split that gains nothing, which ties with making none.
            self._note(
                kind if self.least_gain else "tie",
                node,
                "split",
                NO_SPLIT,
                chosen.text,
                needed,
                chosen.gain,
            )
        elif contest.listed_as != node.table.scored.best:
            reach = blur + self._gain_blur(node, best)
            if chosen.rank == 1:
                kind = "tie"
            elif best.gain - chosen.gain <= reach or self._barely_blocked(node, best):
                kind = "rounding"
            else:
                kind = "difference"
            self._note(kind, node, "split", best.text, chosen.text, best.gain, chosen.gain)
        if contest.listed_as is not None:
            ours = node.table.scored.split(contest.listed_as)
            # Under a constraint, the library may part off missing values the other way round.
            is_turned = ours.feature in self.setup.directions and ours.missing != chosen.missing
            if ours.threshold is not None and chosen.threshold is not None and not is_turned:
                reach = float(
                    np.nanmax(np.abs(self.trace.data.features[ours.feature].values[node.rows]))
                )
                if self.trace.settings.like == "lightgbm" and not np.isclose(
                    ours.threshold, chosen.threshold, 1e-9, 0
                ):
                    # Both are edges with only empty bins between them, and so they tie.
                    self._note("tie", node, "threshold", ours.threshold, chosen.threshold)
                else:
                    self._number(
                        node, "threshold", ours.threshold, chosen.threshold, 2.0**-22 * reach
                    )
        self._number(node, "gain", chosen.gain, stored.gain or 0, blur)

    def _barely_blocked(self, node: Node, candidate: Candidate) -> bool:
        """Whether a side's H is min_child_weight but for rounding, or a constraint is just met."""
        least, sides = self.setup.min_child_weight, (candidate.left, candidate.right)
        gap = abs((candidate.left.weight or 0) - (candidate.right.weight or 0))
        if self.trace.settings.like == "lightgbm" and self._turns_on_rounding(node, candidate):
            return True
        is_level = gap <= sum(self._blur(node, side)[1] for side in sides)
        if is_level and candidate.rule.feature in self.setup.directions:
            return True
        return any(
            abs(side.H - least) <= self._blur(node, side)[0]
            for side in (candidate.left, candidate.right)
        )

    def _turns_on_rounding(self, node: Node, candidate: Candidate) -> bool:
        """LightGBM may round a bin's half a row either way, or see a gain in one of 0."""
        index, h = candidate.rule.feature, node.inputs.cover[node.rows]
        if candidate.blocked == "dropped":
            above = [n for n in node.tree.nodes if node.is_under(n.path)]
            last = [n for n in above if index not in n.inputs.inherited.dropped][-1]
            scored = last.table.scored
            bar = self.setup.needed_gain - 8 * self.digit * (last.sse + last.similarity)
            return index in scored.features_that_gain(bar - 2 * scored.tolerance)
        feature = self.setup.features[index]
        bins = np.nan_to_num(feature.bins_of(feature.values[node.rows]) + 1).astype(int)
        halves = int((np.abs(np.bincount(bins, h) * node.n / h.sum() % 1 - 0.5) < 1e-5).sum())
        line = line_for(feature, node.rows, candidate.rule)
        fewer = min(node.inputs.counts(line))[0]
        return bool(-halves <= fewer - self.trace.settings.min_leaf < halves)

    def _explain_leaf(self, node: Node) -> None:
        """We split a node that the library left as a leaf."""
        below = [
            (n, n.split)
            for n in node.tree.nodes
            if n.is_under(node.path) and n.kind == "split" and n.split
        ]
        top = below[0][1]
        needed = max(self.setup.needed_gain, self.least_gain)
        kind: Kind = "difference"
        is_pure = not self.least_gain and node.sse <= 2 * PURE * node.sums.W
        if (
            is_pure
            or top.gain <= self.least_gain + self._gain_blur(node, top)
            or all(c.gain <= needed + self._gain_blur(n, c) for n, c in below)
            or any(self._barely_blocked(*b) for b in below)
        ):
            kind = "rounding"
        elif top.gain < needed and any(c.gain < needed and self._has_rival(n, c) for n, c in below):
            kind = "tie"  # the other of two tied splits may lead to nothing that survives pruning
        self._note(kind, node, "split", top.text, NO_SPLIT, top.gain, needed)

    def _has_rival(self, node: Node, candidate: Candidate) -> bool:
        gains = node.table.scored.allowed_gains
        return int((gains >= candidate.gain - 2 * self._gain_blur(node, candidate)).sum()) > 1

    def _check_best_first(self, tree: Tree) -> None:
        """No node that stayed a leaf may have gained more than one that was split in its place."""
        settings, frontier = self.trace.settings, [tree.by_path[ROOT]]
        best = {
            n.path: n.split or next(iter(n.table.records(n.table.top(1))), None) for n in tree.nodes
        }
        for _ in range((settings.max_leaves or 0) - 1):
            splits = [n for n in frontier if n.grown.split and n.split]
            made = max(splits, key=lambda n: n.grown.gain or 0, default=None)
            taken = best[made.path] if made else None
            bar = (
                taken.gain + self._gain_blur(made, taken)
                if made and taken
                else max(self.setup.needed_gain, self.least_gain)
            )
            for node in frontier:
                own = best[node.path]
                if (
                    node.kind == "leaf"
                    and own
                    and not own.blocked
                    and len(node.path.replace(ROOT, "")) < settings.depth
                    and own.gain - self._gain_blur(node, own) > bar
                ):
                    kind: Kind = "rounding" if self._barely_blocked(node, own) else "difference"
                    self._note(kind, node, "split", own.text, NO_SPLIT, own.gain, bar)
                    return
            if made is None:
                return
            frontier = [n for n in frontier if n is not made] + made.children

    def check_predictions(self, theirs: Array) -> float:
        """The largest gap between the library's predictions and ours."""
        ours = self.setup.loss.predict(self.margins).astype(float)
        steps = self.trace.settings.iterations + 16
        slack = 2 * self.drift.max(axis=0) + steps * self.digit * (
            self.size + np.abs(self.margins).max()
        )
        slack = slack * (np.maximum(ours, 1) if self.setup.loss.has_link else 1)
        return self._compare_predictions(ours, theirs, slack)

    def _compare_predictions(self, ours: Array, theirs: Array, slack: Array) -> float:
        theirs = theirs.reshape(ours.T.shape).T
        gaps = np.abs(ours - theirs)
        self.checked["prediction"] += gaps.shape[1]
        if not (gaps <= slack).all():
            worst = int((gaps - slack).argmax())
            self._note(
                "difference", None, "prediction", float(ours.flat[worst]), float(theirs.flat[worst])
            )
        return float(gaps.max())
