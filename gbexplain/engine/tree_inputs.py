"""What one tree is fitted to, and how its splits and leaves are scored. Next: `growth.py`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.formulas import Number
from gbexplain.engine.losses import Huber, Loss, Robust
from gbexplain.engine.setup import Bounds, Setup
from gbexplain.engine.tree import Place
from gbexplain.problem.dataset import Array


@dataclass(frozen=True, eq=False)
class TreeInputs:
    """One tree's rows. Every array has shape (n_rows,)."""

    setup: Setup
    place: Place
    loss: Loss
    predictions: Array  # before this tree
    residuals: Array
    row_hessians: Array
    bounds: Bounds = (None, None)  # on the weights of one node, and of its candidates' sides

    def within(self, bounds: Bounds) -> "TreeInputs":
        return self if bounds == self.bounds else replace(self, bounds=bounds)

    def _weighted(self, values: Array) -> Array:
        values = values * self.setup.weights if self.setup.weighted else values
        return values.astype(np.float64) if values.dtype == np.float32 else values

    @cached_property
    def g(self) -> Array:
        return self._weighted(0 - self.residuals)

    @cached_property
    def h(self) -> Array:
        return self._weighted(self.row_hessians)

    @cached_property
    def split_h(self) -> Array:
        """The h that scores splits."""
        return self.setup.algorithm.split_hessians(self.h, self.setup.weights)

    @property
    def scores_by_hessians(self) -> bool:
        return self.split_h is self.h

    @cached_property
    def counts_rows(self) -> bool:
        """Whether a node's H, for scoring splits, is just its number of rows."""
        return self.g.dtype != object and self.lightest == 1 == self.heaviest

    @cached_property
    def lightest(self) -> float:
        return float(self.split_h.min())

    @cached_property
    def heaviest(self) -> float:
        return float(self.split_h.max())

    @cached_property
    def errors(self) -> Array:
        return self.setup.y[self.place.tree] - self.predictions

    @property
    def delta(self) -> float | None:
        return self.loss.delta if isinstance(self.loss, Huber) else None

    def similarity(self, G: Number, H: Number) -> Number:
        setup, conventions = self.setup, self.setup.conventions
        if not setup.settings.bounds_weights:
            return conventions.similarity(G, H, setup.lam, setup.alpha)
        alpha = setup.alpha if conventions.bounded_alpha else 0
        return conventions.similarity_at(self.newton_step(G, H), G, H, setup.lam, alpha)

    def gain(self, G_left: Number, H_left: Number, G_right: Number, H_right: Number) -> Number:
        rounded = self.setup.conventions.rounded
        left, right = self.similarity(G_left, H_left), self.similarity(G_right, H_right)
        parent = self.similarity(G_left + G_right, H_left + H_right)
        return rounded(formulas.gain(rounded(left + right), 0, parent))

    def newton_step(self, G: Number, H: Number) -> Number:
        setup = self.setup
        step = setup.conventions.leaf_weight(G, H, setup.lam, setup.alpha, setup.min_child_weight)
        step = setup.algorithm.leaf_weight(step, self.loss)
        return step if self.bounds == (None, None) else np.clip(step, *self.bounds)

    def bounds_below(self, feature: int, left: Number, right: Number) -> tuple[Bounds, Bounds]:
        """Given both sides' weights. Under a constraint, neither side may cross their midpoint."""
        (low, high), way = self.bounds, self.setup.directions[feature]
        middle = self.setup.conventions.rounded((left + right) / 2)
        under, over = (low, middle), (middle, high)
        return (under, over) if left < right or (left == right and way > 0) else (over, under)

    def weight(self, rows: Array, G: Number, split_H: Number) -> Number:
        """The weight of a leaf that holds these rows."""
        if isinstance(self.loss, Robust) and len(rows):
            return self.loss.line_search(self.errors[rows], self.setup.weights[rows])
        return self.newton_step(G, split_H if self.scores_by_hessians else self.h[rows].sum())

    def tidy(self, G: Number, n_rows: Number) -> Number:
        """A sum of gradients, or 0 if it is nothing but rounding noise."""
        noise = self.setup.noise_per_row
        return G * (abs(G) > noise * n_rows) + 0.0 if noise else G

    def tidy_squares(self, sse: Number, n_rows: Number) -> Number:
        noise = self.setup.noise**2 * float(self.setup.weights.mean())
        return sse * (sse > noise * n_rows) if noise else sse

    def tolerance(self, score: Number, squares: Number, n_rows: Number, H: Number) -> Number:
        """How far apart rounding alone can put two gains of a node.

        `score` is the children's similarity under the best split, and `squares` is Σg². The first
        term is the rounding of the sums, and the second that of the predictions behind them.
        """
        setup = self.setup
        if not setup.conventions.tie:
            return 0
        spread = n_rows * squares / (H + setup.lam + formulas.FLAT)
        return (
            setup.conventions.tie * (spread + abs(score))
            + 2 * setup.noise * (H * abs(score)) ** 0.5
        )
