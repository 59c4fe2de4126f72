"""Growing one tree: split while that gains, prune, then weigh the leaves. Next: `search.py`."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.search import Found, Level, Search
from gbexplain.engine.setup import Bounds
from gbexplain.engine.tree import Node, Stop, Tree
from gbexplain.engine.tree_inputs import TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, child, depth_of


class Plan(NamedTuple):
    """A split that is waiting to be made."""

    path: str
    rows: Array
    found: Found
    by: str | None


def falls_short(gain: Number, needed: Number, tolerance: Number = 0) -> Number:
    """γ's verdict. A gain that equals γ is enough."""
    return (gain < needed - tolerance) & (needed > 0)


def grow_tree(inputs: TreeInputs, search: Search, overrides: Overrides) -> tuple[Tree, Array]:
    """The tree, and the (n_rows,) output that it gives each training row."""
    return _Grower(inputs, search, overrides).grow()


class _Grower:
    def __init__(self, inputs: TreeInputs, search: Search, overrides: Overrides):
        self.inputs, self.setup, self.search = inputs, inputs.setup, search
        self.overrides = overrides
        self.sums: dict[str, tuple[Array, Number, Number]] = {}  # each node's rows, G and H
        self.plans: dict[str, Plan] = {}
        self.stops: dict[str, Stop] = {}
        self.bounds = {ROOT: inputs.bounds}

    def grow(self) -> tuple[Tree, Array]:
        max_leaves = self.setup.settings.max_leaves
        waiting = self.plan([ROOT], self.level([ROOT], [np.arange(self.setup.data.n_rows)]))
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

    def level(self, paths: list[str], groups: list[Array]) -> Level:
        inputs, rows = self.inputs, np.concatenate(groups)
        sizes, bounds = np.array(list(map(len, groups))), [0, *accumulate(map(len, groups))]

        def sums(values: Array) -> Array:
            if sizes.all():
                return np.add.reduceat(values, bounds[:-1])
            # A saved model may have a node that no row reaches.
            return np.array([values[start:end].sum() for start, end in pairwise(bounds)])

        g, h = inputs.g.take(rows), None if inputs.counts_rows else inputs.split_h.take(rows)
        return Level(
            rows,
            bounds,
            g,
            h,
            inputs.tidy(sums(g), sizes),
            sizes * 1.0 if h is None else sums(h),
            [self.bounds[path] for path in paths],
        )

    def plan(self, paths: list[str], level: Level) -> list[Plan]:
        """Find a split for each of these nodes, or the reason why it stays a leaf."""
        setup, stops = self.setup, self.stops
        groups = [level.rows[start:end] for start, end in pairwise(level.bounds)]
        sums = zip(groups, level.G.tolist(), level.H.tolist(), strict=True)
        self.sums.update(zip(paths, sums, strict=True))
        at_bottom = depth_of(paths[0]) >= setup.settings.depth
        best: list[Found | None] = []  # for all the nodes at once, as soon as one needs it
        plans = []
        for i, (path, rows) in enumerate(zip(paths, groups, strict=True)):
            choice = self.overrides.split(self.inputs, path, rows)
            if choice and choice.split:
                plans.append(Plan(path, rows, self.score(path, rows, choice.split), choice.by))
            elif choice:
                stops[path] = "model"
            elif at_bottom:
                stops[path] = "max_depth"
            elif len(rows) == 1:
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

    def side_sums(self, rows: Array, split: Split) -> list[Number]:
        """G and H on the left, and then on the right."""
        left = split.goes_left(self.setup.features[split.feature].values.take(rows))
        g, h = self.inputs.g.take(rows), self.inputs.split_h.take(rows)
        return [values.compress(side).sum() for side in (left, ~left) for values in (g, h)]

    def score(self, path: str, rows: Array, split: Split) -> Found:
        gain = self.inputs.within(self.bounds[path]).gain(*self.side_sums(rows, split))
        return Found(split, gain, self.setup.conventions.tie * abs(gain))

    def divide(self, plans: list[Plan]) -> list[Plan]:
        """Make these splits, all of one level, and plan the children's."""
        self.plans.update((plan.path, plan) for plan in plans)
        paths = [child(plan.path, side) for plan in plans for side in "LR"]
        below = [bounds for plan in plans for bounds in self.bounds_below(plan)]
        self.bounds.update(zip(paths, below, strict=True))
        groups = [rows for plan in plans for rows in self.sides(plan)]
        return self.plan(paths, self.level(paths, groups))

    def bounds_below(self, plan: Plan) -> tuple[Bounds, Bounds]:
        bounds, split = self.bounds[plan.path], plan.found.split
        if split.feature not in self.setup.directions:
            return bounds, bounds
        inputs, sums = self.inputs.within(bounds), self.side_sums(plan.rows, split)
        left, right = inputs.newton_step(*sums[:2]), inputs.newton_step(*sums[2:])
        return inputs.bounds_below(split.feature, left, right)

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

    def weigh(self) -> tuple[Tree, Array]:
        inputs, setup = self.inputs, self.setup
        tree: Tree = {}
        outputs = np.empty(setup.data.n_rows, dtype=setup.y.dtype)
        # Children come first, so a pruned node's output replaces those of the nodes below it.
        for path, (rows, G, H) in reversed(self.sums.items()):
            stop, plan = self.stops.get(path), self.plans.get(path)
            weight = output = None
            if stop:
                weight = inputs.within(self.bounds[path]).weight(rows, G, H)
                output = setup.conventions.rounded(setup.eta * weight)
                weight, output = self.overrides.leaf(inputs.place, path, weight, output)
                outputs[rows] = output
            split, gain, by = (
                (plan.found.split, plan.found.gain, plan.by) if plan else (None, None, None)
            )
            tree[path] = Node(
                len(rows), G, H, stop, split, gain, by, weight, output, self.bounds[path]
            )
        return tree, outputs


def _most_urgent(plans: list[Plan]) -> int:
    """Best first: a forced split, or else the highest gain. Of tied nodes, the oldest."""
    for i, plan in enumerate(plans):
        if plan.by == "force":
            return i
    top = max((plan.found for plan in plans), key=lambda found: found.gain)
    return next(i for i, plan in enumerate(plans) if plan.found.gain >= top.gain - top.tolerance)
