"""A Pipeline's trees, with each split restated on one of the user's columns, in the user's units.

A scaled threshold becomes a boundary, a test of an encoded column a set of categories, and an
imputer the side that gaps take. A made column that cannot be followed stays as it is.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gbexplain.engine.forest import FAR, LEAF, Comparing, Forest, NodeLists
from gbexplain.libraries.labels import label
from gbexplain.libraries.pipelines.boundaries import Curve, trace_curves
from gbexplain.libraries.pipelines.probes import Probes, objects
from gbexplain.problem.dataset import Array
from gbexplain.problem.errors import listing
from gbexplain.problem.splits import Boundary
from gbexplain.trees.thresholds import readable


@dataclass(frozen=True)
class Test:
    """A restated split. With neither boundaries nor categories, it asks if a value is present."""

    is_swapped: bool  # its left side is the model's right
    missing_left: bool
    boundaries: tuple[Boundary, ...] = ()
    categories: tuple[int, ...] | None = None
    is_telling: bool = True  # some value goes each way


@dataclass(eq=False)
class Restatement:
    probes: Probes
    # Values that no usual row has, such as a negative one under a logarithm, are left out of the
    # splits, to keep those short. `skipped` lists them, so that such a row can ask for all.
    is_whole: bool = False
    usual: "Restatement | None" = None  # if this one is for rows of other types or spellings
    skipped: list[tuple[int, float, float]] = field(default_factory=list)  # column, from, to below

    @cached_property
    def _nodes(self) -> dict[int, list[list[int]]]:
        """By made column, its splits, with those that are alike together."""
        forest = self.probes.model.forest
        alike: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        parts = (forest.feature, forest.cuts, forest.missing_left, forest.zero_missing)
        keys = zip(*(part[forest.splits].tolist() for part in parts), strict=True)
        for node, key in zip(forest.splits.tolist(), keys, strict=True):
            alike[*key, forest.categories.get(node)].append(node)
        found = defaultdict(list)
        for (made, *_), nodes in alike.items():
            found[made].append(nodes)
        return dict(found)

    @cached_property
    def tests(self) -> dict[int, list[Test]]:
        """For each made column that can be followed, a test for each group of its splits."""
        probes = self.probes
        sources = {i: min(probes.sources[i]) for i in self._nodes if len(probes.sources[i]) == 1}
        numeric = {made: j for made, j in sources.items() if j not in probes.known}
        of_categories = probes.made({j: objects(values) for j, values in probes.known.items()})
        found = {}
        for made, curve in trace_curves(probes, numeric, not self.is_whole).items():
            found[made] = list(self._on_numbers(made, curve))
            if curve.x[0] > probes.grids[curve.source][0]:
                self.skipped.append((curve.source, -np.inf, curve.x[0]))
        for made, j in sources.items():
            if j in probes.known:
                values = of_categories[made, : len(probes.known[j])]
                found[made] = list(self._on_categories(made, j, values))
        if self.usual:  # in float32, a step's result may fall short of a threshold for every row
            found = {made: tests for made, tests in found.items() if made in self.usual.tests}
        return {
            made: tests
            for made, tests in found.items()
            if self._are_believable(tests, is_of_categories=sources[made] in probes.known)
        }

    def _are_believable(self, tests: list[Test], is_of_categories: bool) -> bool:
        """The trees did split on the column, so a test that tells nothing shows a missed probe.

        Of categories, one telling test is enough: a TargetEncoder trains on other numbers than it
        gives afterwards, so a split may lie beyond them all.
        """
        enough = any if is_of_categories else all
        is_traced = bool(self.usual) or enough(test.is_telling for test in tests)
        return is_traced and all(len(test.boundaries) <= 3 for test in tests)

    def _sides(self, made: int, values: Array) -> Iterator[Array]:
        """For each group of splits, whether each value goes left."""
        forest = self.probes.model.forest
        held = forest.held(values)
        for nodes in self._nodes[made]:
            yield forest.goes_left(np.full(len(held), nodes[0]), held)

    def _side_of(self, made: int, row: Array | None) -> list[bool | None]:
        if row is None:
            return [None] * len(self._nodes[made])
        return [bool(left[0]) for left in self._sides(made, row[[made]])]

    def _on_numbers(self, made: int, curve: Curve) -> Iterator[Test]:
        gaps = self._side_of(made, self.probes.of_gap.get(curve.source))
        for left, gap in zip(self._sides(made, curve.values), gaps, strict=True):
            turns = curve.x[np.flatnonzero(left[1:] != left[:-1]) + 1].tolist()
            boundaries = self._without_noise(curve, [curve.boundaries[x] for x in turns])
            # The largest values go right. With no boundary, all that are present go left.
            is_swapped = bool(left[-1]) == bool(boundaries)
            yield Test(
                is_swapped,
                missing_left=gap is not None and gap != is_swapped,
                boundaries=tuple(boundaries),
                is_telling=bool(boundaries) or gap not in (None, left[-1]),
            )

    def _without_noise(self, curve: Curve, boundaries: list[Boundary]) -> list[Boundary]:
        """Without a point that only a long number can hit, such as a mean that scales to 0."""
        kept: list[Boundary] = []
        for each in boundaries:
            is_point = kept and each.least - kept[-1].least <= 1e-13 * abs(each.least)
            if is_point and float(f"{each.short:.9g}") != each.short and not self.is_whole:
                self.skipped.append((curve.source, kept.pop().least, each.least))
            else:
                kept.append(each)
        return kept

    def _on_categories(self, made: int, source: int, values: Array) -> Iterator[Test]:
        gaps = self._side_of(made, self.probes.of_gap.get(source))
        unseens = self._side_of(made, self.probes.of_unseen.get(source))
        for left, gap, unseen in zip(self._sides(made, values), gaps, unseens, strict=True):
            # The listed categories go left and unseen ones right. If those are refused, list few.
            is_swapped = bool(left.mean() > 0.5) if unseen is None else unseen
            listed = tuple(np.flatnonzero(left != is_swapped).tolist())
            missing_left = gap is not None and gap != is_swapped
            if listed:
                yield Test(is_swapped, missing_left, categories=listed)
            else:
                yield Test(not is_swapped, missing_left=not missing_left, is_telling=missing_left)

    @cached_property
    def kept(self) -> list[int]:
        """The made columns that stay as they are."""
        return [
            made
            for made, sources in enumerate(self.probes.sources)
            if len(sources) > 1 or (made in self._nodes and made not in self.tests)
        ]

    @cached_property
    def origins(self) -> list[int]:
        """The user's columns that are features: those from which some column is made alone."""
        kept = set(self.kept)
        sources = (each for made, each in enumerate(self.probes.sources) if made not in kept)
        return sorted(frozenset().union(*sources))

    def reasons(self, names: Sequence[str]) -> Iterator[str]:
        """Why the kept columns, which have these names, are not restated."""
        probes = self.probes
        by_sources = defaultdict(list)
        for made, name in zip(self.kept, names, strict=True):
            by_sources[probes.sources[made]].append(name)
        mixed = frozenset().union(*(each for each in by_sources if len(each) > 1))
        mixers = probes.mixers(mixed) if mixed else []
        groups: dict[str, list[str]] = defaultdict(list)
        for sources, each in by_sources.items():
            if len(sources) > 1:
                steps, does = mixers, "mixes columns"
            elif sources and min(sources) in probes.grids:
                steps, does = probes.benders(min(sources)), "both rises and falls along a column"
            else:
                steps, does = [], ""
            why = f"the step {listing(steps, last='or')} {does}" if steps else None
            groups[why or f"what {probes.steps.titles} makes there cannot be traced back"] += each
        for why, each in groups.items():
            stay = "stays as the Pipeline makes it"
            stay = stay if len(each) == 1 else "stay as the Pipeline makes them"
            yield f"{listing(each, 4)} {stay}, because {why}."

    def forest(self, origins: Sequence[int]) -> Forest:
        """On the user's columns `origins`, and then the kept ones."""
        old = self.probes.model.forest
        new = copy(old)
        for name in ("left", "right", "feature", "threshold", "missing_left"):
            setattr(new, name, getattr(old, name).copy())
        is_kept = np.isin(old.feature, self.kept)
        new.inclusive = old.inclusive & is_kept & (not old.comparing.float32)
        new.zero_missing = old.zero_missing & is_kept
        new.categories = {}
        new.boundaries = {}
        for made, groups in self._nodes.items():
            if made in self.tests:
                feature = origins.index(min(self.probes.sources[made]))
                tests = self.tests[made]
            else:
                feature = len(origins) + self.kept.index(made)
                tests = [self._as_it_is(nodes[0]) for nodes in groups]
            for nodes, test in zip(groups, tests, strict=True):
                new.feature[nodes] = feature
                new.missing_left[nodes] = test.missing_left
                if test.is_swapped:
                    new.left[nodes] = old.right[nodes]
                    new.right[nodes] = old.left[nodes]
                if test.categories is not None:
                    new.categories |= dict.fromkeys(nodes, test.categories)
                elif test.boundaries:
                    new.boundaries |= dict.fromkeys(nodes, test.boundaries)
                    new.threshold[nodes] = test.boundaries[-1].least
                elif made in self.tests:
                    new.threshold[nodes] = np.inf if test.is_telling else FAR
        return Forest(trees_of(new), Comparing())

    def _as_it_is(self, node: int) -> Test:
        """A kept column's split, for a forest that rounds nothing and lists what goes left."""
        model = self.probes.model
        forest = model.forest
        missing_left = bool(forest.missing_left[node])
        if node in forest.categories:
            swaps = forest.comparing.listed_go == "right"
            return Test(swaps, missing_left != swaps, categories=forest.categories[node])
        cut = forest.cuts[node]
        if not forest.comparing.float32 or not abs(cut) < 3e38:
            return Test(False, missing_left)
        above = np.float32(cut)
        above = above if float(above) >= cut else np.nextafter(above, np.float32(np.inf))
        middle = (float(above) + float(np.nextafter(above, np.float32(-np.inf)))) / 2
        least = middle if np.float32(middle) == above else float(np.nextafter(middle, np.inf))
        short = readable(forest.split(node, model.columns)).threshold
        return Test(False, missing_left, (Boundary(least, short or 0.0),))

    def needs_whole(self, columns: Sequence[Any]) -> bool:
        """Whether these columns of the user's have a value that was skipped."""
        numbers = {j: np.asarray(columns[j], dtype=float) for j in {x[0] for x in self.skipped}}
        return any(
            ((numbers[j] >= low) & (numbers[j] < high)).any() for j, low, high in set(self.skipped)
        )

    def tidied(self, column: int, cells: Any) -> list[Any]:
        """Values that are unknown, yet are not treated as unseen: a step may tidy them."""
        probes = self.probes
        if column in probes.unprobed:
            return []
        known = set(map(label, probes.known[column]))
        distinct = dict.fromkeys(np.asarray(cells, dtype=object).tolist())
        strangers = [x for x in distinct if label(x) not in known | {"nan", "<NA>", "NaT"}]
        made = probes.tried({column: objects(strangers)}) if strangers else None
        if made is None:
            return []
        usual = [(probes.of_gap if x is None else probes.of_unseen).get(column) for x in strangers]
        return [
            value
            for value, own, other in zip(strangers, made.T, usual, strict=True)
            if other is None or not np.array_equal(own, other, equal_nan=True)
        ]


def trees_of(forest: Forest) -> list[NodeLists]:
    """A forest's trees, taken apart again."""
    n_reached = np.bincount(forest.tree_of[np.r_[forest.splits, forest.leaves]])
    ends = [*forest.roots[1:].tolist(), len(forest.left)]
    trees = []
    for t, (root, end) in enumerate(zip(forest.roots.tolist(), ends, strict=True)):
        own = slice(root, end)
        lists: dict[str, Any] = {
            name: None if getattr(forest, name) is None else getattr(forest, name)[own]
            for name in ("feature", "threshold", "missing_left", "value", "H", "count", "gain")
        }
        for name in ("left", "right"):
            lists[name] = np.where(forest.is_leaf[own], LEAF, getattr(forest, name)[own] - root)
        for name in ("zero_missing", "inclusive", "odd"):
            lists[name] = np.flatnonzero(getattr(forest, name)[own]).tolist()
        for name in ("categories", "linear", "boundaries"):
            by_node = getattr(forest, name)
            lists[name] = {i - root: by_node[i] for i in range(root, end) if i in by_node}
        lists["n_pruned"] = end - root - int(n_reached[t])
        lists["scale"] = forest.scales[t]
        lists["is_copy"] = bool(forest.is_copy[t])
        trees.append(NodeLists(int(forest.iterations[t]), int(forest.outputs[t]), **lists))
    return trees
