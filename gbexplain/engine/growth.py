"""Growing one tree: split while that gains, prune, then weigh the leaves. Next: `search.py`."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import Line, line_for
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.search import Candidates, Found, Level, Search
from gbexplain.engine.tree import Inherited, Node, Stop, Tree, leaves_reached
from gbexplain.engine.tree_inputs import Leaf, Pair, Sums, TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, child, depth_of

_NO_LEAF = Leaf(None, None, 0)


class Plan(NamedTuple):
    """A split that is waiting to be made."""

    path: str
    rows: Array
    found: Found
    by: str | None


def falls_short(gain: Number, needed: Number, tolerance: Number = 0) -> Number:
    """γ's verdict. A gain that equals γ is enough."""
    return (gain < needed - tolerance) & (needed > 0)


Leaves = list[tuple[Node, Array]]  # each with the training rows that reach it


def grow_tree(inputs: TreeInputs, search: Search, overrides: Overrides) -> tuple[Tree, Leaves]:
    return _Grower(inputs, search, overrides).grow()


class _Grower:
    def __init__(self, inputs: TreeInputs, search: Search, overrides: Overrides):
        self.inputs, self.setup, self.search = inputs, inputs.setup, search
        self.overrides = overrides
        self.sums: dict[str, Sums] = {}
        self.plans: dict[str, Plan] = {}
        self.stops: dict[str, Stop] = {}

    def grow(self) -> tuple[Tree, Leaves]:
        max_leaves = self.setup.settings.max_leaves
        waiting = self.plan(self.level([ROOT], [self.inputs.rows], [self.inputs.inherited]))
        if max_leaves is None:
            while waiting:
                waiting = self.divide(waiting)
        else:
            for _ in range(max_leaves - 1):
                if waiting:
                    waiting += self.divide([waiting.pop(_most_urgent(waiting))])
            for plan in waiting:
                self.stops[plan.path] = "max_leaves"
        self.prune()
        return self.weigh()

    def level(self, paths: list[str], groups: list[Array], inherited: list[Inherited]) -> Level:
        inputs, rows = self.inputs, np.concatenate(groups)
        counts = list(map(len, groups))
        sizes, bounds = np.array(counts), [0, *accumulate(counts)]

        def sums(values: Array) -> Array:
            if all(counts):
                return np.add.reduceat(values, bounds[:-1])
            # A saved model may have a node that no row reaches.
            return np.array([values[start:end].sum() for start, end in pairwise(bounds)])

        g, h = inputs.g.take(rows), None if inputs.counts_rows else inputs.split_h.take(rows)
        return Level(
            paths,
            rows,
            bounds,
            g,
            h,
            inputs.tidy(sums(g), sizes),
            sizes * 1.0 if h is None else sums(h),
            inherited,
        )

    def plan(self, level: Level) -> list[Plan]:
        """Find a split for each of these nodes, or the reason why it stays a leaf."""
        setup, stops, paths = self.setup, self.stops, level.paths
        groups = [level.rows[start:end] for start, end in pairwise(level.bounds)]
        sums = map(Sums, groups, level.G.tolist(), level.H.tolist(), level.inherited)
        self.sums.update(zip(paths, sums, strict=True))
        at_bottom = depth_of(paths[0]) >= setup.settings.depth
        best: list[Found | None] = []  # for all the nodes at once, as soon as one needs it
        plans = []
        for i, (path, rows) in enumerate(zip(paths, groups, strict=True)):
            choice = self.overrides.split(self.inputs, path, rows)
            if choice and choice.split:
                plans.append(Plan(path, rows, self.score(path, rows, choice.split), choice.by))
            elif choice:
                stops[path] = "model" if choice.by == "model" else "forced"
            elif at_bottom:
                stops[path] = "max_depth"
            elif len(rows) <= 1:
                stops[path] = "one_row"
            else:
                best = best or self.search(self.inputs, level)
                if (found := best[i]) is None:
                    stops[path] = "no_gain"
                elif setup.conventions.gamma_prunes or not falls_short(
                    found.gain, setup.needed_gain
                ):
                    plans.append(Plan(path, rows, found, None))
                else:
                    self.plans[path], stops[path] = Plan(path, rows, found, None), "gamma"
        return plans

    def side_sums(self, rows: Array, split: Split) -> tuple[Line, Pair, Pair]:
        """The split as a line, its two G and its two H."""
        line = line_for(self.setup.features[split.feature], rows, split)
        left, right = line.rows[: line.cuts[0]], line.rows[line.cuts[0] :]
        g, h = self.inputs.g, self.inputs.split_h
        return line, (g[left].sum(), g[right].sum()), (h[left].sum(), h[right].sum())

    def score(self, path: str, rows: Array, split: Split) -> Found:
        gain = self.inputs.within(self.sums[path].inherited).gain_of(*self.side_sums(rows, split))
        return Found(split, gain, self.setup.conventions.tie * abs(gain))

    def divide(self, plans: list[Plan]) -> list[Plan]:
        """Make these splits, all of one level, and plan the children's."""
        self.plans.update((plan.path, plan) for plan in plans)
        paths = [child(plan.path, side) for plan in plans for side in "LR"]
        below = [each for plan in plans for each in self.passed_down(plan)]
        groups = [rows for plan in plans for rows in self.sides(plan)]
        return self.plan(self.level(paths, groups, below))

    def passed_down(self, plan: Plan) -> tuple[Inherited, Inherited]:
        setup, split, own = self.setup, plan.found.split, self.sums[plan.path].inherited
        if not (setup.directions or setup.conventions.drops_features):
            return own, own
        inputs, dropped = self.inputs.within(own), own.dropped
        if setup.conventions.drops_features:
            useful = Candidates.of_node(inputs, plan.rows).features_that_gain(setup.needed_gain)
            dropped = frozenset(range(len(setup.features))) - useful
        bounds = own.bounds, own.bounds
        if split.feature in setup.directions:
            _, G, H = self.side_sums(plan.rows, split)
            bounds = inputs.bounds_below(split.feature, *map(inputs.newton_step, G, H))
        smoothing = setup.conventions.smoothing(setup.features[split.feature])
        return Inherited(bounds[0], dropped, smoothing), Inherited(bounds[1], dropped, smoothing)

    def sides(self, plan: Plan) -> tuple[Array, Array]:
        split = plan.found.split
        left = split.goes_left(self.setup.features[split.feature].values.take(plan.rows))
        return plan.rows.compress(left), plan.rows.compress(~left)

    def prune(self) -> None:
        """Undo weak splits from the bottom up, so that a weak split above a strong one stays."""
        if not self.setup.needed_gain:
            return
        for path, plan in reversed(self.plans.items()):
            if (
                path not in self.stops
                and plan.by in (None, "answer")
                and child(path, "L") in self.stops
                and child(path, "R") in self.stops
                and falls_short(plan.found.gain, self.setup.needed_gain, plan.found.tolerance)
            ):
                self.stops[path] = "pruned"

    def weigh(self) -> tuple[Tree, Leaves]:
        inputs, tree, reached = self.inputs, Tree(), Leaves()
        leaves = inputs.leaves({path: self.sums[path] for path in self.stops})
        # Children come first, so a pruned node's output replaces those of the nodes below it.
        for path, (rows, G, H, inherited) in reversed(self.sums.items()):
            plan, stop = self.plans.get(path), self.stops.get(path)
            split, gain, by = (plan.found.split, plan.found.gain, plan.by) if plan else (None,) * 3
            leaf = self.overrides.leaf(inputs.place, path, leaves[path]) if stop else _NO_LEAF
            tree[path] = Node(len(rows), G, H, stop, split, gain, by, *leaf, inherited)
            if stop:
                reached.append((tree[path], rows))
        if inputs.draw.rows is not None:  # a row that was left out still gets its update
            reached = leaves_reached(tree, [feature.values for feature in self.setup.features])
        return tree, reached


def _most_urgent(plans: list[Plan]) -> int:
    """Best first: a forced split, or else the highest gain. Of tied nodes, the oldest."""
    for i, plan in enumerate(plans):
        if plan.by == "force":
            return i
    top = max((plan.found for plan in plans), key=lambda found: found.gain)
    return next(i for i, plan in enumerate(plans) if plan.found.gain >= top.gain - top.tolerance)
