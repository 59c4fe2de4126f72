"""What trees are fitted to: a `Setup` for the whole run, and a `Fit` for each tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbexplain.engine import formulas
from gbexplain.engine.formulas import Number
from gbexplain.engine.losses import Huber, Loss, Robust
from gbexplain.engine.rules import Overrides, Place, Rules
from gbexplain.engine.sorting import SortedFeature
from gbexplain.problem import Dataset, Settings
from gbexplain.problem.dataset import Array


class Setup:
    """The data and settings in the numbers that the rules compute with, and the base margins."""

    def __init__(self, data: Dataset, settings: Settings, rules: Rules, overrides: Overrides):
        self.data, self.settings, self.rules, self.overrides = data, settings, rules, overrides
        self.loss = rules.loss(settings, len(data.classes or ()))
        self.features = [
            SortedFeature(index, rules.hold_feature(column.values), column.levels is not None)
            for index, column in enumerate(data.features)
        ]
        self.y, self.weights = self.targets(data), rules.row_weights(data)
        self.weighted = bool((self.weights != 1).any())
        penalties = [settings.reg_lambda, settings.alpha, settings.gamma, settings.min_child_weight]
        held = rules.hold(np.array([settings.eta, *penalties])).tolist()
        self.eta, self.lam, self.alpha, self.gamma, self.min_child_weight = held
        self.needed_gain = 2 * self.gamma if settings.gain == "paper" else self.gamma

        if settings.base:
            self.start = rules.hold(np.array(settings.base)).tolist()
        else:
            self.start = rules.start(self.loss, self.y, self.weights, data.weights is not None)
        margins = overrides.base(self.loss.margins_for(self.start))
        self.base: list[Number] = rules.hold(np.array(margins)).tolist()

        # How far rounding may have moved each prediction, any residual, and a sum of gradients.
        self.row_noise = rules.noise * np.maximum(np.abs(self.y), abs(self.base[0]))
        follows_target = settings.loss in ("squared", "huber")
        self.noise = float(self.row_noise.max() if follows_target else rules.noise)
        self.noise_per_row = self.noise * float(self.weights.mean()) if rules.tidy else 0.0

    def targets(self, data: Dataset) -> Array:
        """Shape (K, n_rows), as `losses.py` describes."""
        if self.settings.loss == "softmax":
            classes = np.arange(len(data.classes or ()))
            return self.rules.hold((data.y == classes[:, None]).astype(float))
        return self.rules.hold(data.y[None, :])

    def base_margins(self, n_rows: int) -> Array:
        return np.repeat(np.array(self.base, dtype=self.y.dtype)[:, None], n_rows, axis=1)

    def predictions(self, margins: Array) -> Array:
        predictions = self.loss.predict(margins)
        if self.rules.tidy and not self.data.classes:
            # A row that is fitted exactly has a residual of 0, whose sign must not be noise.
            return np.where(np.abs(self.y - predictions) <= self.row_noise, self.y, predictions)
        return predictions

    def fits(self, iteration: int, margins: Array) -> list["Fit"]:
        """The residuals and hessians for each tree of an iteration, all from the same margins."""
        predictions = self.predictions(margins)
        loss = self.loss.for_iteration(self.y, predictions, self.weights)
        residuals, hessians = (
            loss.residuals(self.y, predictions),
            loss.hessians(self.y, predictions),
        )
        fits = []
        for k in range(len(margins)):
            place = Place(iteration, k)
            derivatives = self.overrides.derivatives(place, residuals[k], hessians[k])
            fits.append(Fit(self, place, loss, predictions[k], *derivatives))
        return fits


@dataclass(frozen=True, eq=False)
class Fit:
    """One tree's rows. Every array has shape (n_rows,)."""

    setup: Setup
    place: Place
    loss: Loss
    predictions: Array  # before this tree
    residuals: Array
    row_hessians: Array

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
        """The h that scores splits. Gradient boosting fits by least squares, which is h = 1."""
        return self.h if self.setup.settings.algo == "xgb" else self.setup.weights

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
        return self.setup.rules.similarity(G, H, self.setup.lam, self.setup.alpha)

    def gain(self, G_left: Number, H_left: Number, G_right: Number, H_right: Number) -> Number:
        rounded = self.setup.rules.rounded
        left, right = self.similarity(G_left, H_left), self.similarity(G_right, H_right)
        parent = self.similarity(G_left + G_right, H_left + H_right)
        return rounded(formulas.gain(rounded(left + right), 0, parent))

    def newton_step(self, G: Number, H: Number) -> Number:
        setup = self.setup
        step = setup.rules.leaf_weight(G, H, setup.lam, setup.alpha, setup.min_child_weight)
        return step if setup.settings.algo == "xgb" else step * self.loss.step_scale

    def weight(self, rows: Array, G: Number, split_H: Number) -> Number:
        """The weight of a leaf that holds these rows."""
        if isinstance(self.loss, Robust) and len(rows):
            return self.loss.line_search(self.errors[rows], self.setup.weights[rows])
        return self.newton_step(G, split_H if self.split_h is self.h else self.h[rows].sum())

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
        if not setup.rules.tie:
            return 0
        spread = n_rows * squares / (H + setup.lam + formulas.FLAT)
        return setup.rules.tie * (spread + score) + 2 * setup.noise * (H * score) ** 0.5
