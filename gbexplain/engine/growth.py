"""Growing one tree: split while that gains, prune, then weigh the leaves. Next: `search.py`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.engine.overrides import Overrides
from gbexplain.engine.search import Found, Search
from gbexplain.engine.tree import GrownNode, GrownTree, Inherited, Reached, Stop, kept_paths
from gbexplain.engine.tree_inputs import Leaf, Sums, TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT, child, depth_of

Pruning = Callable[[GrownTree], Iterable[str]]  # the splits to undo, in a tree with no weights yet


class Plan(NamedTuple):
    """A split that is waiting to be made."""

    path: str
    split: Split
    gain: Number
    tolerance: Number  # another gain as near as this is tied with it
    by: str | None = None  # the override that chose it, if the search did not


def falls_short(gain: Number, needed: Number, tolerance: Number = 0) -> Number:
    """γ's verdict. A gain that equals γ is enough."""
    return (gain < needed - tolerance) & (needed > 0)


def grow_tree(
    inputs: TreeInputs, search: Search, overrides: Overrides, pruning: Pruning | None = None
) -> tuple[GrownTree, Reached]:
    grower = _Grower(inputs, search, overrides)
    grower.grow()
    grower.prune()
    if pruning:
        grower.stops |= dict.fromkeys(pruning(grower.record({})), "pruned")
    return grower.weigh()


class _Grower:
    def __init__(self, inputs: TreeInputs, search: Search, overrides: Overrides):
        self.inputs = inputs
        self.setup = inputs.setup
        self.search = search
        self.overrides = overrides
        # All three are by path. A pruned node has both a plan and a stop.
        self.sums: dict[str, Sums] = {}
        self.plans: dict[str, Plan] = {}
        self.stops: dict[str, Stop] = {}
        # A row that was not drawn has no say in the tree, but goes down it to get its update.
        self.is_sampled = inputs.draw.rows is not None
        self.all_rows = {ROOT: np.arange(self.setup.data.n_rows)} if self.is_sampled else {}

    def grow(self) -> None:
        """Level by level, or best first where the leaves are limited."""
        waiting = self.add_nodes([ROOT], [self.inputs.rows], [self.inputs.inherited])
        max_leaves = self.setup.settings.max_leaves
        if max_leaves is None:
            while waiting:
                waiting = self.divide(waiting)
            return
        room = max_leaves - 1
        while fitting := [plan for plan in waiting if len(plan.split.branches) - 1 <= room]:
            plan = fitting[_most_urgent(fitting)]
            room -= len(plan.split.branches) - 1
            waiting.remove(plan)
            waiting += self.divide([plan])
        for plan in waiting:
            self.stops[plan.path] = "max_leaves"

    def divide(self, plans: list[Plan]) -> list[Plan]:
        """Make these splits, all of one level, and plan the children's."""
        paths: list[str] = []
        groups: list[Array] = []
        inherited: list[Inherited] = []
        for plan in plans:
            self.plans[plan.path] = plan
            node = self.sums[plan.path]
            children = [child(plan.path, branch) for branch in plan.split.branches]
            paths += children
            groups += self.setup.divide(node.rows, plan.split)
            inherited += self.inputs.passed_down(node, plan.split)
            if self.is_sampled:
                parts = self.setup.divide(self.all_rows[plan.path], plan.split)
                self.all_rows.update(zip(children, parts, strict=True))
        return self.add_nodes(paths, groups, inherited)

    def add_nodes(
        self, paths: list[str], groups: list[Array], inherited: list[Inherited]
    ) -> list[Plan]:
        """Find a split for each of these nodes, or the reason why it stays a leaf."""
        if draw := self.inputs.node_draw:
            nodes = zip(paths, groups, inherited, strict=True)
            inherited = [own._replace(drawn=draw(path, rows)) for path, rows, own in nodes]
        level, sums = self.inputs.level(paths, groups, inherited)
        self.sums.update(zip(paths, sums, strict=True))
        at_bottom = depth_of(paths[0]) >= self.setup.settings.depth
        best: list[Found | None] = []  # for all the nodes at once, as soon as one needs it
        plans = []
        for i, (path, node) in enumerate(zip(paths, sums, strict=True)):
            choice = self.overrides.split(self.inputs, path, node.rows)
            if choice and choice.split:
                plans.append(self.scored(path, choice.split, choice.by))
            elif choice:
                self.stops[path] = "model" if choice.by == "model" else "forced"
            elif self.inputs.is_pure(node.rows):
                self.stops[path] = "pure"
            elif at_bottom:
                self.stops[path] = "max_depth"
            elif len(node.rows) <= 1:
                self.stops[path] = "one_row"
            else:
                best = best or self.search(self.inputs, level)
                found = best[i]
                if found is None:
                    self.stops[path] = "no_gain"
                elif self.is_stopped_by_gamma(found):
                    self.plans[path] = Plan(path, *found)
                    self.stops[path] = "gamma"
                else:
                    worth = self.inputs.worth(node.rows, *found)
                    plans.append(Plan(path, found.split, worth, found.tolerance))
        return plans

    def scored(self, path: str, split: Split, by: str) -> Plan:
        node = self.sums[path]
        gain = self.inputs.within(node.inherited).gain_of(node.rows, split)
        return Plan(path, split, gain, tolerance=self.setup.conventions.tie * abs(gain), by=by)

    def is_stopped_by_gamma(self, found: Found) -> bool:
        """The textbook lets a weak split be made, and leaves it to `prune`."""
        waits = self.setup.conventions.gamma_prunes
        return not waits and falls_short(found.gain, self.setup.needed_gain)

    def prune(self) -> None:
        """Undo weak splits from the bottom up, so that a weak split above a strong one stays."""
        if not self.setup.needed_gain:
            return
        for path, plan in reversed(self.plans.items()):
            may_go = path not in self.stops and plan.by in (None, "answer")
            is_above_leaves = child(path, "L") in self.stops and child(path, "R") in self.stops
            is_weak = falls_short(plan.gain, self.setup.needed_gain, plan.tolerance)
            if may_go and is_above_leaves and is_weak:
                self.stops[path] = "pruned"

    def weigh(self) -> tuple[GrownTree, Reached]:
        tree = self.record(self.inputs.leaves({path: self.sums[path] for path in self.stops}))
        is_pruned = "pruned" in self.stops.values()  # then some stops lie below others
        leaves = filter(self.stops.get, kept_paths(tree)) if is_pruned else self.stops
        return tree, {path: self.all_rows.get(path, self.sums[path].rows) for path in leaves}

    def record(self, leaves: dict[str, Leaf]) -> GrownTree:
        tree: GrownTree = {}
        for path, sums in reversed(self.sums.items()):
            plan = self.plans.get(path)
            leaf = leaves.get(path)
            leaf = leaf and self.overrides.leaf(self.inputs.place, path, leaf)
            tree[path] = GrownNode(
                len(sums.rows),
                sums.cover,
                sums.G,
                inherited=sums.inherited,
                stop=self.stops.get(path),
                split=plan.split if plan else None,
                gain=plan.gain if plan else None,
                by=plan.by if plan else None,
                weight=leaf.weight if leaf else None,
                output=leaf.output if leaf else None,
                adds_to=leaf.adds_to if leaf else 0,
                shares=leaf.shares if leaf else None,
            )
        return tree


def _most_urgent(plans: list[Plan]) -> int:
    """Best first: a forced split, or else the highest gain. Of tied nodes, the oldest."""
    for i, plan in enumerate(plans):
        if plan.by == "force":
            return i
    top = max(plans, key=lambda plan: plan.gain)
    return next(i for i, plan in enumerate(plans) if plan.gain >= top.gain - top.tolerance)
