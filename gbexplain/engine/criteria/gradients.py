"""Scoring a tree by sums of gradients, as XGBoost does. Next: `../growth.py`.

Plain gradient boosting is the same with h = 1 and no penalties: see `LeastSquares`, at the end.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from gbexplain.engine import formulas, noise
from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import Line
from gbexplain.engine.tree import GrownTree, Inherited
from gbexplain.engine.tree_inputs import PURE, Leaf, Level, Rules, SideColumns, Sums, TreeInputs
from gbexplain.problem import Split
from gbexplain.problem.dataset import Array

Pair = tuple[Number, Number]  # for the left side of a split, and for the right


class GradientLevel(Level):
    g: Array  # in the order of `rows`
    h: Array | None  # None where it is 1 for every row
    G: Array  # for each node
    H: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class SecondOrder(TreeInputs):
    residuals: Array
    row_hessians: Array  # before any row weight is applied

    @cached_property
    def g(self) -> Array:
        return self._weighted(0 - self.residuals)

    @cached_property
    def h(self) -> Array:
        return self._weighted(self.row_hessians)

    def _weighted(self, values: Array) -> Array:
        values = values * self.setup.weights if self.setup.weighted else values
        return values.astype(np.float64) if values.dtype == np.float32 else values

    @property
    def cover(self) -> Array:
        return self.h

    # The three formulas, under this run's penalties and limits.

    def similarity(self, G: Number, H: Number) -> Number:
        return self.similarity_with(G, H, self.setup.lam)

    def similarity_with(self, G: Number, H: Number, lam: Number) -> Number:
        if self.setup.settings.bounds_weights:  # the weight that it gets may not be its best
            return formulas.similarity_at(
                w=self.step_with(G, H, lam), G=G, H=H, lam=lam, alpha=self.setup.alpha
            )
        return formulas.similarity(G, H, lam, self.setup.alpha)

    def gain(self, feature: int, G: Pair, H: Pair) -> Number:
        sides = self.for_sides(feature)
        return formulas.gain(
            left=sides.similarity(G[0], H[0]),
            right=sides.similarity(G[1], H[1]),
            parent=self.similarity(G[0] + G[1], H[0] + H[1]),
        )

    def newton_step(self, G: Number, H: Number) -> Number:
        return self.step_with(G, H, self.setup.lam)

    def step_with(self, G: Number, H: Number, lam: Number) -> Number:
        return self.within_bounds(formulas.leaf_weight(G, H, lam, self.setup.alpha))

    def within_bounds(self, weight: Number) -> Number:
        bounds = self.inherited.bounds
        return weight if bounds == (None, None) else np.clip(weight, *bounds)

    def for_sides(self, feature: int) -> "SecondOrder":
        """What scores and weighs the two sides of a split on a feature."""
        return self

    # Scoring a node's candidates.

    def level(
        self, paths: list[str], groups: list[Array], inherited: list[Inherited]
    ) -> tuple[Level, list[Sums]]:
        level = GradientLevel(paths, groups, inherited)
        level.g = self.g.take(level.rows)
        level.h = None if self.counts_rows else self.cover.take(level.rows)
        level.G = noise.tidy_sum(self.setup, level.totals(level.g), level.sizes)
        level.H = level.sizes.astype(float) if level.h is None else level.totals(level.h)
        return level, list(map(Sums, groups, inherited, level.H.tolist(), level.G.tolist()))

    def score(self, rows: Array, lines: list[Line]) -> Iterator[tuple[Array, Rules]]:
        setup = self.setup
        g = np.empty_like(self.g)
        g[rows] = self._centred(rows)
        for line in lines:
            G = line.sums(g)
            H = line.sizes if self.counts_rows else line.sums(self.cover)
            lighter = np.minimum(*H)
            is_constrained = line.feature.index in setup.directions
            rules: Rules = {
                "monotone": is_constrained and self._goes_the_wrong_way(line, G, H),
                "zero_hessian": lighter <= formulas.FLAT - setup.lam,
                "min_child_weight": lighter < setup.min_child_weight * (1 - setup.conventions.tie),
            }
            yield self.gain(line.feature.index, G, H), rules

    def _centred(self, rows: Array) -> Array:
        """These rows' gradients, centred on the node where that cannot change a gain.

        With no penalty, moving every residual by a constant leaves the gains as they are, and
        centring keeps their digits when the residuals are huge.
        """
        setup = self.setup
        g = self.g.take(rows)
        is_penalised = setup.lam or setup.alpha or setup.settings.cat_l2
        if is_penalised or setup.settings.bounds_weights or not setup.conventions.tie:
            return g
        h = self.cover.take(rows)
        return g + formulas.leaf_weight(g.sum(), h.sum()) * h

    def tolerance(self, rows: Array, best_gain: Number) -> Number:
        g = self._centred(rows)
        H = self.cover[rows].sum()
        score = best_gain + self.similarity(g.sum(), H)
        return noise.gain_tolerance(self.setup, squares=(g * g).sum(), n_rows=len(g), H=H)(score)

    def is_mixed(self, rows: Array) -> bool:
        return bool(self.residuals[rows].var() > PURE)

    def gain_of(self, rows: Array, split: Split) -> Number:
        return self.gain(split.feature, *self._side_sums(rows, split))

    def _side_sums(self, rows: Array, split: Split) -> tuple[Pair, Pair]:
        """G, and then H."""
        left, right = self.setup.divide(rows, split)
        G = self.g[left].sum(), self.g[right].sum()
        H = self.cover[left].sum(), self.cover[right].sum()
        return G, H

    # Monotone constraints.

    def _goes_the_wrong_way(self, line: Line, G: Pair, H: Pair) -> Array:
        rise = self.newton_step(G[1], H[1]) - self.newton_step(G[0], H[0])
        # Missing values have no place in the order, so they may be parted off either way.
        gap_left, gap_right = map(np.isnan, line.neighbours())
        has_order = ~(gap_left | gap_right)
        has_order |= self.setup.conventions.parts_missing_one_way(line.feature)
        way = self.setup.directions[line.feature.index]
        return (way * np.where(gap_right, -rise, rise) < 0) & has_order

    def passed_down(self, node: Sums, split: Split) -> tuple[Inherited, ...]:
        """Below a constrained split, no weight may cross the midpoint of the two sides' weights."""
        way = self.setup.directions.get(split.feature)
        if way is None:
            return super().passed_down(node, split)
        G, H = self._side_sums(node.rows, split)
        left, right = map(self.within(node.inherited).newton_step, G, H)
        middle = self.setup.conventions.rounded((left + right) / 2)
        low, high = node.inherited.bounds
        under = node.inherited._replace(bounds=(low, middle))
        over = node.inherited._replace(bounds=(middle, high))
        rises = left < right or (left == right and way > 0)
        return (under, over) if rises else (over, under)

    # Weighing the leaves.

    def weight(self, node: Sums) -> Number:
        if self.loss.by_line_search and len(node.rows):
            return self._line_search(node.rows)
        H = node.cover if self.scores_by_hessians else self.h[node.rows].sum()
        return self.within(node.inherited).newton_step(node.G, H)

    def _line_search(self, rows: Array) -> float:
        return self.loss.line_search(self.errors[rows], self.setup.weights[rows])

    def leaves(self, sums: dict[str, Sums]) -> dict[str, Leaf]:
        nodes = list(sums.values())
        if self.scores_by_hessians and all(node.inherited == self.inherited for node in nodes):
            # The same as below, but for all the leaves at once.
            G = np.array([node.G for node in nodes])
            weights = self.newton_step(G, np.array([node.cover for node in nodes]))
        else:
            weights = np.array([self.weight(node) for node in nodes])
        outputs = self.output_for(weights, {})
        leaves = map(Leaf, weights.tolist(), outputs.tolist(), repeat(self.place.tree))
        return dict(zip(sums, leaves, strict=True))

    def output_for(self, weight: Number, tree: GrownTree) -> Number:
        return self.setup.conventions.rounded(self.setup.eta * weight)

    # What the trace shows.

    @property
    def why_no_sum(self) -> str | None:
        if self.loss.by_line_search:
            return f"under {self.loss.name} loss a leaf rests on a quantile of its rows, not a sum"
        return None

    def leaf_rate(self, H: Number, is_lone: bool) -> Number:
        setup = self.setup
        # A library may give no weight to a tree with no split, whatever its G.
        if is_lone and not (
            setup.conventions.weighs_lone_root and self.newton_step(-1 - setup.alpha, H)
        ):
            return 0
        return setup.eta * formulas.leaf_weight(-1, H, setup.lam + self.inherited.smoothing)

    def row_columns(self) -> tuple[Array, Array, Array]:
        return self.residuals + 0, self.g + 0, self.h  # adding 0 turns −0.0 into 0.0

    def sides(self, line: Line, is_split: bool, is_brief: bool) -> list[SideColumns]:
        setup = self.setup
        scorer = self.for_sides(line.feature.index) if is_split else self
        counts = line.cuts, len(line.rows) - line.cuts
        totals = line.sums(setup.weights) if setup.weighted else counts
        hessians = totals if self.counts_rows and self.scores_by_hessians else line.sums(self.h)
        gradients = line.sums(self.g)
        kind = self.g.dtype  # float64, or Fractions
        found = []
        for side, in_order in enumerate((line.rows, line.rows[::-1])):
            n = counts[side]
            G = noise.tidy_sum(setup, gradients[side], n)
            H = hessians[side].astype(kind)
            W = totals[side].astype(kind)
            if not self.loss.by_line_search:
                weight = scorer.newton_step(G, H)
            elif is_brief:
                weight = np.array([self._line_search(in_order[:count]) for count in n])
            else:
                weight = np.full(len(n), None)
            residuals = self.residuals.take(in_order).astype(kind)
            sse = formulas.running_sse(residuals, setup.weights.take(in_order).astype(kind))
            columns = SideColumns(
                n=n,
                G=G,
                H=H,
                similarity=scorer.similarity(G, H if self.scores_by_hessians else W),
                sse=noise.tidy_squares(setup, sse.take(n - 1), n),
                weight=weight,
                W=W,
                mean=formulas.leaf_weight(G, W),
            )
            found.append(columns)
        return found

    # Facts about the rows, which allow short cuts.

    @property
    def scores_by_hessians(self) -> bool:
        return self.cover is self.h

    @cached_property
    def counts_rows(self) -> bool:
        """Whether a node's cover is just its number of rows."""
        return self.g.dtype != object and self.lightest == 1 == self.heaviest

    @cached_property
    def lightest(self) -> float:
        return float(self.cover.min())

    @cached_property
    def heaviest(self) -> float:
        return float(self.cover.max())


class LeastSquares(SecondOrder):
    """Friedman (2001): fit the tree to the residuals, so that the gain is the drop in their SSE.

    Only a leaf's weight uses the true hessians.
    """

    @property
    def cover(self) -> Array:
        return self.setup.weights

    def newton_step(self, G: Number, H: Number) -> Number:
        return super().newton_step(G, H) * self.loss.step_scale

    def leaf_rate(self, H: Number, is_lone: bool) -> Number:
        return super().leaf_rate(H, is_lone) * self.loss.step_scale
