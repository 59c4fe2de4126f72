"""What one tree is fitted to, and how its splits and leaves are scored. Next: `growth.py`."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import Line
from gbexplain.engine.losses import Huber, Loss, Robust
from gbexplain.engine.sampling import Draw
from gbexplain.engine.setup import Setup
from gbexplain.engine.sorting import SortedFeature
from gbexplain.engine.tree import Bounds, Inherited, Place
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import ROOT

PURE = 2.0**-52  # a variance that counts as none


Pair = tuple[Number, Number]  # for the left side of a split, and for the right


class Sums(NamedTuple):
    """A node, while its tree is being grown."""

    rows: Array
    G: Number
    H: Number
    inherited: Inherited


class Leaf(NamedTuple):
    weight: Number
    output: Number
    adds_to: int


@dataclass(frozen=True, eq=False)
class TreeInputs:
    """One tree's rows, scored as XGBoost does. Every array has shape (n_rows,)."""

    setup: Setup
    place: Place
    loss: Loss
    predictions: Array  # before this tree
    residuals: Array
    row_hessians: Array
    inherited: Inherited = field(default_factory=Inherited)  # by one node
    draw: Draw = field(default_factory=Draw)

    def within(self, inherited: Inherited) -> "TreeInputs":
        return self if inherited == self.inherited else replace(self, inherited=inherited)

    def for_sides(self, feature: int) -> "TreeInputs":
        """What scores and weighs the two sides of a split on a feature."""
        smoothing = self.setup.conventions.smoothing(self.setup.features[feature])
        return self.within(self.inherited._replace(smoothing=smoothing))

    @property
    def bounds(self) -> Bounds:
        return self.inherited.bounds

    @property
    def rows(self) -> Array:
        """Those that the tree is grown from."""
        return np.arange(len(self.residuals)) if self.draw.rows is None else self.draw.rows

    @property
    def features(self) -> list[SortedFeature]:
        """Those that it may split on."""
        drawn, features = self.draw.features, self.setup.features
        return features if drawn is None else [features[index] for index in drawn]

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
        return self.h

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

    def similarity(self, G: Number, H: Number, smoothing: float = 0) -> Number:
        setup, conventions = self.setup, self.setup.conventions
        lam = setup.lam + smoothing
        if not setup.settings.bounds_weights:
            return conventions.similarity(G, H, lam, setup.alpha)
        alpha = setup.alpha if conventions.bounded_alpha else 0
        return conventions.similarity_at(self._step(G, H, lam), G, H, lam, alpha)

    def gain(self, line: Line, G: Pair, H: Pair) -> Number:
        """For each cut of a line, given the sums on its left and on its right."""
        conventions = self.setup.conventions
        smoothing = conventions.smoothing(line.feature)
        left, right = (self.similarity(*side, smoothing) for side in zip(G, H, strict=True))
        parent = self.similarity(G[0] + G[1], H[0] + H[1])
        return conventions.rounded(formulas.gain(conventions.rounded(left + right), 0, parent))

    def gain_of(self, line: Line, G: Pair, H: Pair) -> Number:
        """The same for a line with one cut, which may leave a side empty."""
        return self.gain(line, G, H)

    @property
    def offers_no_split(self) -> bool:
        """Whether leaving the node whole is a candidate, listed after the splits."""
        return False

    def splits_without_gain(self, rows: Array) -> bool:
        """Whether a node makes its best split even if that gains nothing."""
        return self.setup.conventions.splits_without_gain and self.residuals[rows].var() > PURE

    def newton_step(self, G: Number, H: Number) -> Number:
        return self._step(G, H, self.setup.lam + self.inherited.smoothing)

    def _step(self, G: Number, H: Number, lam: Number) -> Number:
        setup = self.setup
        step = setup.conventions.leaf_weight(G, H, lam, setup.alpha, setup.min_child_weight)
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

    def leaves(self, sums: dict[str, Sums]) -> dict[str, Leaf]:
        """A `Leaf` for each node that stopped."""
        setup, nodes = self.setup, list(sums.values())
        if ROOT in sums and not setup.conventions.weighs_lone_root:
            weights = np.zeros(len(nodes))
        elif self.scores_by_hessians and all(x.inherited is self.inherited for x in nodes):
            weights = self.newton_step(
                np.array([x.G for x in nodes]), np.array([x.H for x in nodes])
            )
        else:
            weights = np.array([self.within(x.inherited).weight(x.rows, x.G, x.H) for x in nodes])
        outputs, trees = (
            setup.conventions.rounded(setup.eta * weights),
            [self.place.tree] * len(nodes),
        )
        return dict(zip(sums, map(Leaf, weights.tolist(), outputs.tolist(), trees), strict=True))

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


class LeastSquaresInputs(TreeInputs):
    """Friedman (2001): fit a tree to the residuals by least squares, which is h = 1."""

    @cached_property
    def split_h(self) -> Array:
        return self.setup.weights

    def _step(self, G: Number, H: Number, lam: Number) -> Number:
        return super()._step(G, H, lam) * self.loss.step_scale
