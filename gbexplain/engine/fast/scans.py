"""Searching small nodes: one running sum along all of a level's nodes, for several features.

Gradients are scaled to 64-bit integers, node by node. Integer running sums are several times
faster than float ones, and exact, so one sum can run across all nodes without mixing them.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gbexplain.engine.fast.shortlist import UNIT, Entry, Shortlist, each
from gbexplain.engine.setup import Setup
from gbexplain.engine.sorting import SortedFeature
from gbexplain.problem.dataset import Array

BLOCK_VALUES = 16_000  # what a scan's working arrays can hold and stay in the processor's cache


class _Scaled:
    """A level's gradients and hessians as integers, and the scoring of running sums of them."""

    def __init__(self, shortlist: Shortlist):
        self.shortlist = shortlist
        self.setup = shortlist.inputs.setup
        level = shortlist.level
        spread = shortlist.spread
        starts = shortlist.starts
        self.g_scale = UNIT / (np.sqrt(shortlist.sizes * shortlist.squares) + 1e-130)
        self.h_scale = UNIT / shortlist.curvature
        self.to_similarity = self.h_scale / self.g_scale**2
        is_whole_table = len(level.paths) == 1 and len(level.rows) == self.setup.data.n_rows
        self.node_of = None if is_whole_table else shortlist.node_of_rows()
        g = (shortlist.g * spread(self.g_scale)).astype(np.int64)
        # Hessians are made even and λ odd, so that no H + λ is ever 0.
        if level.h is None:
            h = spread(self.h_scale.astype(np.int64) & -2)
        else:
            h = (level.h * spread(self.h_scale)).astype(np.int64) & -2
        self.lam = (self.setup.lam * self.h_scale).astype(np.int64) | 1
        self.g = shortlist.by_row(g)
        # With h = 1 throughout, the running H is the same for every feature.
        self.h = h.cumsum() if level.h is None else shortlist.by_row(h)
        G = np.add.reduceat(g, starts)
        H = np.add.reduceat(h, starts)
        self.g_after = G.cumsum()
        self.h_after = H.cumsum()  # these may wrap round, and wrap back
        ends = self.g_after - G, self.g_after, self.h_after - H - self.lam, self.h_after + self.lam
        self.ends = spread(np.array(ends))

    def score(self, G: Array, H: Array, n_missing: Array | int = 0) -> Array:
        """Scores from running sums, in each node's own units; 0 where blocked."""
        setup = self.setup
        shortlist = self.shortlist
        spread = self.shortlist.spread
        g_before, g_after, h_before, h_after = self.ends
        left, right = (G - g_before).astype(float), (g_after - G).astype(float)
        H_left, H_right = (H - h_before).astype(float), (h_after - H).astype(float)
        for side, H_side in ((left, H_left), (right, H_right)):
            if setup.alpha:
                alpha = spread(setup.alpha * self.g_scale)
                side -= side.clip(-alpha, alpha)
            side *= side
            side /= H_side
        left += right
        if setup.min_child_weight:
            least = setup.min_child_weight * (1 - setup.conventions.tie) * self.h_scale + self.lam
            left *= np.minimum(H_left, H_right) >= spread(least)
        if setup.settings.min_leaf > 1:
            n_left = np.arange(1, G.shape[1] + 1) - spread(shortlist.starts) + n_missing
            left *= np.minimum(n_left, spread(shortlist.sizes) - n_left) >= setup.settings.min_leaf
        return left


class _Block:
    """Some number features that are scanned together. Arrays have a line for each."""

    def __init__(self, features: list[SortedFeature]):
        self.features = features
        self.has_missing = bool(len(features[0].missing_rows))
        self.order = np.array([feature.order for feature in features], dtype=np.intp)
        self.offsets = np.arange(0, self.order.size, self.order.shape[1])[:, None]
        repeats = features[0].ranks is not None
        self.ranks = np.array([feature.ranks for feature in features]) if repeats else None

    def _lined_up(self, scaled: _Scaled) -> Array:
        """The level's rows, node after node, and within a node by value."""
        n_rows = len(scaled.shortlist.g)
        order = self.order
        if scaled.node_of is None:
            return order
        nodes = scaled.node_of.take(order)
        # Rows outside the level sort last. Where they are many, it pays to drop them first.
        if n_rows < 0.7 * order.shape[1]:
            inside = (nodes < len(scaled.lam)).ravel()
            order, nodes = (both.compress(inside).reshape(-1, n_rows) for both in (order, nodes))
        moves = nodes.argsort(axis=1, kind="stable")[:, :n_rows]
        return order.take(moves + np.arange(0, order.size, order.shape[1])[:, None])

    def scan(self, scaled: _Scaled) -> Iterator[Entry]:
        order = self._lined_up(scaled)
        starts = scaled.shortlist.starts
        G = scaled.g.take(order).cumsum(axis=1)
        H = (
            scaled.h[None]
            if scaled.shortlist.level.h is None
            else scaled.h.take(order).cumsum(axis=1)
        )
        scores = scaled.score(G, H)
        if self.ranks is None:
            yield from self._entries(scaled, order, scores, False)
            return
        ranks = self.ranks.take(order + self.offsets)
        rises = np.zeros(order.shape, dtype=bool)
        np.less(ranks[:, :-1], ranks[:, 1:], out=rises[:, :-1])
        scores *= rises
        yield from self._entries(scaled, order, scores, self.has_missing)
        if self.has_missing:
            # Missing rows stand at the end of each node. Move their sums to the left side.
            spread = scaled.shortlist.spread
            present = ranks != self.ranks.max(axis=1)[:, None]
            n_present = np.add.reduceat(present, starts, axis=1, dtype=np.intp)
            last = starts + n_present - 1
            scores = scaled.score(
                G + spread(scaled.g_after - np.take_along_axis(G, last, axis=1)),
                H + spread(scaled.h_after - np.take_along_axis(H, last, axis=1)),
                spread(scaled.shortlist.sizes - n_present),
            )
            rises[:, :-1] &= present[:, 1:]
            scores *= rises
            yield from self._entries(scaled, order, scores, False)

    def _entries(
        self, scaled: _Scaled, order: Array, scores: Array, missing_right: bool
    ) -> Iterator[Entry]:
        shortlist = scaled.shortlist
        unit = scaled.to_similarity
        scores[:, shortlist.starts - 1] = 0  # after a node's last row there is nothing to cut off
        best = np.maximum.reduceat(np.maximum.reduce(scores), shortlist.starts) * unit
        bar = shortlist.spread(shortlist.bar(best) / unit + 1e-300)
        close = (scores >= bar).ravel().nonzero()[0]
        lines, positions = np.divmod(close, scores.shape[1])
        nodes = shortlist.starts.searchsorted(positions, side="right") - 1
        found = (
            lines,
            nodes,
            scores.take(close) * unit[nodes],
            order.take(close),
            order.take(close + 1),
        )
        so_far = [0.0] * len(unit)
        for line, node, score, row, above in zip(*map(np.ndarray.tolist, found), strict=True):
            if score > so_far[node]:  # they come in the order that breaks ties
                so_far[node] = score
                index = self.features[line].index
                value = self.features[line].values.item
                yield Entry(
                    feature=index,
                    low=value(row),
                    missing_right=missing_right,
                    node=node,
                    score=score,
                    high=partial(value, above),
                )


def make_blocks(setup: Setup, features: list[SortedFeature]) -> list[_Block]:
    kinds: dict[tuple[bool, bool], list[SortedFeature]] = {}
    for feature in features:
        kind = feature.ranks is None, not len(feature.missing_rows)
        kinds.setdefault(kind, []).append(feature)
    height = max(1, BLOCK_VALUES // setup.data.n_rows)
    return [
        _Block(alike[i : i + height])
        for alike in kinds.values()
        for i in range(0, len(alike), height)
    ]


def search_blocks(shortlist: Shortlist, blocks: list[_Block]) -> None:
    scaled = _Scaled(shortlist)
    for entries in each(scaled.setup, lambda block: list(block.scan(scaled)), blocks):
        shortlist.entries += entries
