"""The split search of `search.py`, tuned. Read that first: this finds the same splits, ties included.

What makes it quick:

- All nodes of a level are searched at once. Each feature keeps its rows sorted within each node,
  and passing to the next level only deals them into left and right.
- Gradients are scaled to 64-bit integers, node by node. Integer running sums are five times
  faster than float ones, and exact, so one sum can run across all nodes without mixing them.
- Short features are scanned several at a time, and a feature with few values by a histogram.
- Only scores close to a node's best leave a scan. The tie rule is applied to that shortlist.

A *score* here is the children's similarity in the node's scaled units. The parent's is the same
for all candidates, so it is subtracted only from the winner's.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from typing import NamedTuple, Protocol

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.fitting import Fit, Setup
from gbexplain.engine.rules import midpoints
from gbexplain.engine.search import Found, Level, Search
from gbexplain.engine.sorting import SortedFeature
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array

BLOCK_VALUES = 32_000  # what a scan's working arrays can hold and stay in the processor's cache
HISTOGRAM_ROWS = 2_000  # on fewer rows, a histogram's own overhead outweighs its saving
HISTOGRAM_VALUES = 256
THREAD_ROWS = 20_000  # on fewer rows, threads only wait for each other
_UNIT = 2.0**60


class _Ends(NamedTuple):
    """What turns a running sum into the two sides of a split, for each node or each position."""

    g_before: Array  # G_L = running − g_before
    g_after: Array  # G_R = g_after − running
    h_before: Array  # the same for H, with λ folded in
    h_after: Array


class _Scaled:
    """A level's gradients and hessians as integers, and the scoring of running sums of them."""

    def __init__(self, fit: Fit, level: Level):
        self.fit, self.level, setup = fit, level, fit.setup
        bounds = np.array(level.bounds)
        self.starts, self.sizes = bounds[:-1], bounds[1:] - bounds[:-1]
        g = fit.g.take(level.rows)
        self.level_h = None if fit.counts_rows else fit.split_h.take(level.rows)
        if not (setup.lam or setup.alpha):  # centred, as in `Candidates`
            step = self.spread(-level.G / level.H)
            g += step if self.level_h is None else step * self.level_h
        self.squares = np.add.reduceat(g * g, self.starts)
        self.g_scale = _UNIT / (np.sqrt(self.sizes * self.squares) + 1e-130)
        self.h_scale = _UNIT / (level.H + setup.lam)
        self.level_g = (g * self.spread(self.g_scale)).astype(np.int64)
        self.G = np.add.reduceat(self.level_g, self.starts)
        self.to_similarity = self.h_scale / self.g_scale**2
        self.parent = formulas.similarity(self.G / self.g_scale, level.H, setup.lam, setup.alpha)

    def spread(self, per_node: Array) -> Array:
        return per_node.repeat(self.sizes, axis=-1)

    def by_row(self, values: Array) -> Array:
        result = np.empty(len(self.fit.g), dtype=values.dtype)
        result[self.level.rows] = values
        return result

    @cached_property
    def g(self) -> Array:
        return self.by_row(self.level_g)

    @cached_property
    def scaled_h(self) -> Array:
        """Even numbers, while λ is made odd, so that no H + λ is ever 0."""
        if self.level_h is None:
            return self.spread(self.h_scale.astype(np.int64) & -2)
        return (self.level_h * self.spread(self.h_scale)).astype(np.int64) & -2

    @cached_property
    def h(self) -> Array:
        return self.by_row(self.scaled_h)

    @cached_property
    def running_count_h(self) -> Array:
        """The running H when every row has h = 1, which is the same for all features."""
        return self.scaled_h.cumsum()

    @cached_property
    def lam(self) -> Array:
        return (self.fit.setup.lam * self.h_scale).astype(np.int64) | 1

    @cached_property
    def ends(self) -> _Ends:
        H = np.add.reduceat(self.scaled_h, self.starts)
        g_after, h_after = self.G.cumsum(), H.cumsum()  # these may wrap round, and so wrap back
        return _Ends(g_after - self.G, g_after, h_after - H - self.lam, h_after + self.lam)

    @cached_property
    def ends_by_position(self) -> _Ends:
        return _Ends(*np.array(self.ends).repeat(self.sizes, axis=1))

    @cached_property
    def count_sides(self) -> tuple[Array, Array]:
        ends, running = self.ends_by_position, self.running_count_h
        return (running - ends.h_before).astype(float), (ends.h_after - running).astype(float)

    @cached_property
    def nodes(self) -> Array:
        """The node at each position."""
        return self.spread(np.arange(len(self.sizes)))

    def score(
        self,
        G: Array,
        H: Array | None,
        n_left: Callable[[], Array],
        ends: _Ends,
        widen: Callable[[Array], Array],
    ) -> Array:
        """Scores from running sums; 0 where blocked. `widen` lines a per-node array up with them."""
        setup = self.fit.setup
        left, right = (G - ends.g_before).astype(float), (ends.g_after - G).astype(float)
        if H is None:
            H_left, H_right = self.count_sides
        else:
            H_left, H_right = (H - ends.h_before).astype(float), (ends.h_after - H).astype(float)
        for side, H_side in ((left, H_left), (right, H_right)):
            if setup.alpha:
                alpha = widen(setup.alpha * self.g_scale)
                side -= side.clip(-alpha, alpha)
            side *= side
            side /= H_side
        left += right
        if setup.min_child_weight:
            least = setup.min_child_weight * (1 - setup.rules.tie) * self.h_scale + self.lam
            left *= np.minimum(H_left, H_right) >= widen(least)
        if setup.settings.min_leaf > 1:
            count = n_left()
            left *= np.minimum(count, widen(self.sizes) - count) >= setup.settings.min_leaf
        return left

    def judge(self, best: Array) -> tuple[Array, Array]:
        """Each node's tolerance, and the lowest score tied with `best` (infinite if no gain)."""
        score = best * self.to_similarity
        tolerance = self.fit.tolerance(score, self.squares, self.sizes, self.level.H)
        tied = (score - tolerance) / self.to_similarity
        return tolerance, np.where(score - self.parent > tolerance, tied, np.inf)


class _Entry(NamedTuple):
    """A shortlisted candidate. The first three fields are in the order that breaks ties."""

    feature: int
    position: int
    missing_right: bool
    node: int
    score: float
    neighbours: Callable[[int, int], tuple[float, float]]  # the values on each side of the cut


class _Scanner(Protocol):
    def scan(self, scaled: _Scaled) -> Iterator[_Entry]: ...

    def dealt(self, sides: Array) -> "_Scanner": ...


class _Block(NamedTuple):
    """Some number features, with the level's rows sorted by each: (n_features, n_level_rows)."""

    features: list[SortedFeature]
    order: Array
    ranks: Array | None  # (n_features, n_rows); None if no value repeats

    @classmethod
    def of(cls, features: list[SortedFeature]) -> "_Block":
        if len(features) == 1:
            ranks = features[0].ranks
            return cls(features, features[0].order[None], None if ranks is None else ranks[None])
        order = np.array([feature.order for feature in features], dtype=np.intp)
        repeats = features[0].ranks is not None
        return cls(features, order, np.array([f.ranks for f in features]) if repeats else None)

    def dealt(self, sides: Array) -> "_Block":
        side, height = sides.take(self.order).ravel(), len(self.order)
        halves = [self.order.compress(side == code).reshape(height, -1) for code in (1, 2)]
        return self._replace(order=np.concatenate(halves, axis=1))

    def scan(self, scaled: _Scaled) -> Iterator[_Entry]:
        order, ends = self.order.astype(np.intp, copy=False), scaled.ends_by_position
        G = scaled.g.take(order).cumsum(axis=1)
        H = None if scaled.level_h is None else scaled.h.take(order).cumsum(axis=1)

        def n_left() -> Array:
            return np.arange(1, order.shape[1] + 1) - scaled.spread(scaled.starts)

        scores = scaled.score(G, H, n_left, ends, scaled.spread)
        if self.ranks is None:
            yield from self._shortlist(scaled, scores, False)
            return
        offsets = np.arange(0, self.ranks.size, self.ranks.shape[1])[:, None]
        ranks = self.ranks.take(order + offsets if len(order) > 1 else order)
        rises = np.zeros(order.shape, dtype=bool)
        np.less(ranks[:, :-1], ranks[:, 1:], out=rises[:, :-1])
        scores *= rises
        has_missing = bool(len(self.features[0].missing_rows))
        yield from self._shortlist(scaled, scores, has_missing)
        if has_missing:
            # Missing rows stand at the end of each node. Move their sums to the left side.
            present = ranks != ranks.dtype.type(0) + self.ranks.max(axis=1, keepdims=True)
            n_present = np.add.reduceat(present, scaled.starts, axis=1, dtype=np.intp)
            last, H = (
                scaled.starts + n_present - 1,
                scaled.running_count_h[None] if H is None else H,
            )
            G_missing = scaled.ends.g_after - np.take_along_axis(G, last, axis=1)
            H_missing = scaled.ends.h_after - scaled.lam - np.take_along_axis(H, last, axis=1)
            scores = scaled.score(
                G + scaled.spread(G_missing),
                H + scaled.spread(H_missing),
                lambda: n_left() + scaled.spread(scaled.sizes - n_present),
                ends,
                scaled.spread,
            )
            rises[:, :-1] &= present[:, 1:]
            scores *= rises
            yield from self._shortlist(scaled, scores, False)

    def _shortlist(self, scaled: _Scaled, scores: Array, missing_right: bool) -> Iterator[_Entry]:
        best = np.maximum.reduceat(scores, scaled.starts, axis=1).max(axis=0)
        close = np.flatnonzero(scores >= scaled.spread(scaled.judge(best)[1]))
        lines, positions = np.divmod(close, scores.shape[1])
        nodes = scaled.starts.searchsorted(positions, side="right") - 1
        neighbours = partial(self._neighbours, scaled.fit.setup)
        found = (lines.tolist(), positions.tolist(), nodes.tolist(), scores.take(close).tolist())
        for line, position, node, score in zip(*found, strict=True):
            yield _Entry(
                self.features[line].index, position, missing_right, node, score, neighbours
            )

    def _neighbours(self, setup: Setup, index: int, position: int) -> tuple[float, float]:
        feature = setup.features[index]
        line, value = self.features.index(feature), feature.values.item
        return value(self.order.item(line, position)), value(self.order.item(line, position + 1))


class _Histogram(NamedTuple):
    """A text feature, or one with few values: a bin for each value, and a last for missing."""

    feature: SortedFeature
    bins: Array  # (n_rows,)

    @classmethod
    def of(cls, feature: SortedFeature) -> "_Histogram":
        bins = feature.distinct.searchsorted(feature.values)
        return cls(feature, bins.astype(np.min_scalar_type(len(feature.distinct))))

    def dealt(self, sides: Array) -> "_Histogram":
        return self

    def scan(self, scaled: _Scaled) -> Iterator[_Entry]:
        shape = (len(scaled.sizes), len(self.feature.distinct) + 1)
        cells = scaled.nodes * shape[1] + self.bins.take(scaled.level.rows)

        def totals(values: Array | int) -> Array:
            sums = np.zeros(shape[0] * shape[1], dtype=np.int64)
            np.add.at(sums, cells, values)
            return sums.reshape(shape)

        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        unit = scaled.level_h is None
        H = counts * scaled.scaled_h[scaled.starts, None] if unit else totals(scaled.scaled_h)
        sums = np.array([totals(scaled.level_g), H, counts])
        missing, present = sums[:, :, -1:], sums[:, :, :-1].sum(axis=2, keepdims=True)
        # The last column is the split of the present rows from the missing ones.
        own = sums[:, :, :-1] if self.feature.is_text else sums[:, :, :-1].cumsum(axis=2)
        left = np.concatenate([own, present], axis=2)
        divides = (counts > 0) & (left[2] < present[2])
        ends = _Ends(*(end[:, None] for end in scaled.ends))
        neighbours = partial(self._neighbours, counts)
        for missing_right in (False, True) if missing[2].any() else (False,):
            G, H, n_left = left if missing_right else left + missing
            G, H = G + ends.g_before, H + ends.h_before + scaled.lam[:, None]
            scores = scaled.score(G, H, n_left.copy, ends, lambda per_node: per_node[:, None])
            divides[:, -1] = missing_right & (counts[:, -1] > 0) & (present[2, :, 0] > 0)
            scores *= divides
            close = scores >= scaled.judge(scores.max(axis=1))[1][:, None]
            for cell, score in zip(
                np.flatnonzero(close).tolist(), scores[close].tolist(), strict=True
            ):
                yield _Entry(
                    self.feature.index, cell, missing_right, cell // shape[1], score, neighbours
                )

    def _neighbours(self, counts: Array, index: int, cell: int) -> tuple[float, float]:
        node, position = divmod(cell, counts.shape[1])
        values = np.append(self.feature.distinct, np.nan)
        if self.feature.is_text or position == len(values) - 1:
            return values[position], values[position]
        above = position + 1 + np.flatnonzero(counts[node, position + 1 :])[0]
        return values[position], values[above]


@cache
def _threads(jobs: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(jobs)


class FastSearch(Search):
    def __init__(
        self, fit: Fit, scanners: Callable[[], list[_Scanner]], sides: Array | None = None
    ):
        """`sides` says where each row of the level above went: 1 left, 2 right, 0 nowhere."""
        super().__init__(fit)
        self._above, self._sides = scanners, sides
        self._scanners: list[_Scanner] = []

    def _each(self, work: Callable[[_Scanner], list[_Entry]], n_rows: int) -> list[_Entry]:
        """Deal each scanner down to this level and put it to work, while it is in the cache."""
        above, sides = self._above(), self._sides

        def job(scanner: _Scanner) -> tuple[_Scanner, list[_Entry]]:
            scanner = scanner if sides is None else scanner.dealt(sides)
            return scanner, work(scanner)

        jobs = self.fit.setup.settings.jobs
        each = _threads(jobs).map if jobs > 1 and n_rows >= THREAD_ROWS else map
        done = list(each(job, above))
        scanners = [scanner for scanner, _ in done]
        self._above, self._sides = (lambda: scanners), None
        return [entry for _, entries in done for entry in entries]

    def _dealt(self) -> list[_Scanner]:
        if self._sides is not None:
            self._each(lambda scanner: [], 0)
        return self._above()

    def below(self, left_rows: Array, right_rows: Array) -> Search:
        sides = np.zeros(len(self.fit.g), dtype=np.int8)
        sides[left_rows], sides[right_rows] = 1, 2
        return FastSearch(self.fit, self._dealt, sides)

    def best(self, level: Level, nodes: list[int]) -> list[Found | None]:
        scaled = _Scaled(self.fit, level)
        entries = self._each(lambda scanner: list(scanner.scan(scaled)), len(level.rows))
        best = [0.0] * len(level.paths)
        for entry in entries:
            best[entry.node] = max(best[entry.node], entry.score)
        tolerance, lowest = (array.tolist() for array in scaled.judge(np.array(best)))
        tied = sorted((e for e in entries if e.score >= lowest[e.node]), key=lambda e: e[:3])
        winners = list({entry.node: entry for entry in reversed(tied)}.values())
        if not winners:
            return [None] * len(nodes)
        low, high = np.array([won.neighbours(won.feature, won.position) for won in winners]).T
        scale, parent = scaled.to_similarity.tolist(), scaled.parent.tolist()
        setup, found = self.fit.setup, {}
        for won, value, threshold in zip(
            winners, low.tolist(), midpoints(low, high).tolist(), strict=True
        ):
            feature, i = setup.features[won.feature], won.node
            split = setup.rules.split(feature, threshold, "right" if won.missing_right else "left")
            if feature.is_text and split.operator != "present":
                split = Split(won.feature, "in", None, (int(value),), split.missing)
            found[i] = Found(split, won.score * scale[i] - parent[i], tolerance[i])
        return [found.get(i) for i in nodes]


def _scanners(setup: Setup) -> list[_Scanner]:
    scanners: list[_Scanner] = []
    kinds: dict[tuple[bool, bool], list[SortedFeature]] = {}
    n_rows = setup.data.n_rows
    for feature in setup.features:
        few = n_rows >= HISTOGRAM_ROWS and feature.has_at_most(HISTOGRAM_VALUES)
        if feature.is_text or few:
            scanners.append(_Histogram.of(feature))
        else:
            kind = (feature.ranks is None, not len(feature.missing_rows))
            kinds.setdefault(kind, []).append(feature)
    height = max(1, BLOCK_VALUES // n_rows)
    for features in kinds.values():
        scanners += [_Block.of(features[i : i + height]) for i in range(0, len(features), height)]
    return scanners


def searcher(setup: Setup) -> Callable[[Fit], Search]:
    """Gives each tree the tuned search where it finds the same splits, and else the plain one."""
    scanners = cache(lambda: _scanners(setup))

    def search_for(fit: Fit) -> Search:
        if not setup.rules.fast:
            return Search(fit)
        # Integers cannot hold hessians of wildly different sizes, unless λ swamps the small ones.
        lightest = 1 if fit.counts_rows else fit.split_h.min() + setup.lam
        if not fit.counts_rows and lightest <= max(1e-6 * fit.split_h.max(), 1e-20):
            return Search(fit)
        return FastSearch(fit, scanners)

    return search_for
