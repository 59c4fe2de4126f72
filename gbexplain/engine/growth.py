"""Growing one tree: split while that gains, prune, then weigh the leaves. Next: `search.py`."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gbexplain.engine.fitting import Fit
from gbexplain.engine.formulas import Number
from gbexplain.engine.search import Found, Level, Search
from gbexplain.engine.tree import Node, Stop, Tree
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, child, depth_of


class Plan(NamedTuple):
    """A split that is waiting to be made."""

    path: str
    rows: Array
    found: Found
    by: str | None
    search: Search


def falls_short(gain: Number, needed: Number, tolerance: Number = 0) -> Number:
    """γ's verdict. A gain that equals γ is enough."""
    return (gain < needed - tolerance) & (needed > 0)


def grow_tree(fit: Fit, search: Search) -> tuple[Tree, Array]:
    """The tree, and the (n_rows,) output that it gives each training row."""
    return _Grower(fit).grow(search)


class _Grower:
    def __init__(self, fit: Fit):
        self.fit, self.setup = fit, fit.setup
        self.sums: dict[str, tuple[Array, Number, Number]] = {}  # each node's rows, G and H
        self.plans: dict[str, Plan] = {}
        self.stops: dict[str, Stop] = {}

    def grow(self, search: Search) -> tuple[Tree, Array]:
        max_leaves = self.setup.settings.max_leaves
        waiting = self.plan(self.level([ROOT], [np.arange(self.setup.data.n_rows)]), search)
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
        rows, bounds = np.concatenate(groups), [0, *accumulate(map(len, groups))]
        sizes = np.array([len(group) for group in groups])

        def sums(values: Array) -> Array:
            if sizes.all():
                return np.add.reduceat(values.take(rows), bounds[:-1])
            return np.array([values[group].sum() for group in groups])  # a saved model's empty node

        G = self.fit.tidy(sums(self.fit.g), sizes)
        H = sizes * 1.0 if self.fit.counts_rows else sums(self.fit.split_h)
        self.sums.update(zip(paths, zip(groups, G.tolist(), H.tolist(), strict=True), strict=True))
        return Level(paths, rows, bounds, G, H)

    def plan(self, level: Level, search: Search) -> list[Plan]:
        """Find a split for each node of a level, or the reason why it stays a leaf."""
        setup, stops = self.setup, self.stops
        plans, searched = {}, []
        at_bottom = depth_of(level.paths[0]) >= setup.settings.depth
        for i, path in enumerate(level.paths):
            rows = self.sums[path][0]
            choice = setup.overrides.split(self.fit, path, rows)
            if choice and choice.split:
                plans[i] = Plan(path, rows, self.score(rows, choice.split), choice.by, search)
            elif choice:
                stops[path] = "model"
            elif at_bottom:
                stops[path] = "max_depth"
            elif len(rows) == 1:
                stops[path] = "one_row"
            else:
                searched.append(i)
        winners = search.best(level, searched) if searched else []
        for i, found in zip(searched, winners, strict=True):
            path = level.paths[i]
            if found is None:
                stops[path] = "no_gain"
                continue
            plan = Plan(path, self.sums[path][0], found, None, search)
            if setup.rules.gamma_prunes or not falls_short(found.gain, setup.needed_gain):
                plans[i] = plan
            else:
                self.plans[path], stops[path] = plan, "gamma"
        return [plans[i] for i in sorted(plans)]

    def score(self, rows: Array, split: Split) -> Found:
        left = split.goes_left(self.setup.features[split.feature].values.take(rows))
        g, h = self.fit.g.take(rows), self.fit.split_h.take(rows)
        sums = [values.compress(side).sum() for side in (left, ~left) for values in (g, h)]
        gain = self.fit.gain(*sums)
        return Found(split, gain, self.setup.rules.tie * abs(gain))

    def divide(self, plans: list[Plan]) -> list[Plan]:
        """Make these splits, all of one level, and plan the children's."""
        lefts, rights = [], []
        for plan in plans:
            self.plans[plan.path] = plan
            split = plan.found.split
            left = split.goes_left(self.setup.features[split.feature].values.take(plan.rows))
            lefts.append(plan.rows.compress(left))
            rights.append(plan.rows.compress(~left))
        paths = [child(plan.path, side) for side in "LR" for plan in plans]
        level = self.level(paths, lefts + rights)
        middle = level.bounds[len(plans)]
        return self.plan(level, plans[0].search.below(level.rows[:middle], level.rows[middle:]))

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
        fit, setup = self.fit, self.setup
        tree: Tree = {}
        outputs = np.empty(setup.data.n_rows, dtype=setup.y.dtype)
        # Children come first, so a pruned node's output replaces those of the nodes below it.
        for path, (rows, G, H) in reversed(self.sums.items()):
            stop, plan = self.stops.get(path), self.plans.get(path)
            weight = output = None
            if stop:
                weight = fit.weight(rows, G, H)
                output = setup.rules.rounded(setup.eta * weight)
                weight, output = setup.overrides.leaf(fit.place, path, weight, output)
                outputs[rows] = output
            split, gain, by = (
                (plan.found.split, plan.found.gain, plan.by) if plan else (None, None, None)
            )
            tree[path] = Node(len(rows), G, H, stop, split, gain, by, weight, output)
        return tree, outputs


def _most_urgent(plans: list[Plan]) -> int:
    """Best first: a forced split, or else the highest gain. Of tied nodes, the oldest."""
    for i, plan in enumerate(plans):
        if plan.by == "force":
            return i
    top = max((plan.found for plan in plans), key=lambda found: found.gain)
    return next(i for i, plan in enumerate(plans) if plan.found.gain >= top.gain - top.tolerance)
