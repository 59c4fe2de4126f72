"""What all trees of a run share: the data and the settings, ready to compute with."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from gbexplain.engine.conventions import Conventions
from gbexplain.engine.formulas import Number
from gbexplain.engine.lines import divided
from gbexplain.engine.sampling import Draw
from gbexplain.engine.sorting import SortedFeature
from gbexplain.engine.tree import Bounds, TreePlace
from gbexplain.losses.loss import Loss
from gbexplain.problem import Dataset, Settings, Split
from gbexplain.problem.dataset import Array
from gbexplain.problem.splits import branch_names


class Setup:
    """The data and settings in the numbers that the rules compute with, and the base margins."""

    def __init__(
        self,
        data: Dataset,
        settings: Settings,
        conventions: Conventions,
        own_base: Callable[[list[Number]], list[Number]],
    ):
        """`own_base` may replace the starting margins."""
        self.data = data
        self.settings = settings
        self.conventions = conventions
        hold = conventions.hold

        textbook = settings.method.make_loss(settings, len(data.classes or ()))
        self.loss = conventions.loss(textbook).for_table(
            hessians=hold(data.hessians.values) if data.hessians else None,
            starts=hold(data.offset.values) if data.offset else None,
        )
        self.features = [self._feature(index) for index in range(len(data.features))]
        self.y = self.targets(data)
        self.weights = self.row_weights(data)
        self.weighted = bool((self.weights != 1).any())
        self.n_trees = len(self.y) if self.loss.has_tree_per_class() else 1  # in an iteration
        self.sampler = conventions.sampler(settings, data.n_rows, len(self.features), self.n_trees)

        self.eta = self._held(settings.eta)
        self.lam = self._held(settings.reg_lambda)
        self.alpha = self._held(settings.alpha)
        self.gamma = self._held(settings.gamma)
        self.min_child_weight = self._held(settings.min_child_weight)
        self.needed_gain = 2 * self.gamma if settings.gain == "paper" else self.gamma
        names = data.feature_names
        self.directions = {names.index(name): way for name, way in settings.directions.items()}
        largest = self._held(settings.max_delta_step or 0)
        self.bounds: Bounds = (-largest, largest) if largest else (None, None)

        # `start` is on the target's scale, and `base` is the same as margins.
        if settings.base:
            self.start = hold(np.array(settings.base)).tolist()
        else:
            has_weights = data.weights is not None
            self.start = conventions.start(self.loss, self.y, self.weights, has_weights)
        margins = [0.0] if data.offset else own_base(self.loss.margins_for(self.start))
        self.base: list[Number] = hold(np.array(margins)).tolist()

        # How far rounding may have moved each prediction, any residual, and a sum of gradients.
        self.row_noise = conventions.noise * np.maximum(np.abs(self.y), abs(self.base[0]))
        has_units = self.loss.residuals_have_units
        self.noise = float(self.row_noise.max() if has_units else conventions.noise)
        self.noise_per_row = self.noise * float(self.weights.mean()) if conventions.tidy else 0.0

    def _held(self, setting: float) -> Number:
        return self.conventions.hold(np.array([float(setting)])).item()

    def _feature(self, index: int) -> SortedFeature:
        column = self.data.features[index]
        values = column.values
        if self.conventions.rounds_features:
            values = values.astype(np.float32).astype(float)
        edges = partial(self.conventions.edges, settings=self.settings)
        return SortedFeature(index, values, column.levels is not None, edges)

    @cached_property
    def X(self) -> Array:
        """The features' values, as (n_features, n_rows)."""
        return np.array([feature.values for feature in self.features])

    @property
    def has_base(self) -> bool:
        """Whether all rows start from one number that is worked out or chosen."""
        return not self.data.offset and self.loss.has_base

    def draw(self, place: TreePlace) -> Draw:
        return self.sampler.draw(place) if self.settings.is_sampled else Draw()

    def divide(self, rows: Array, split: Split) -> tuple[Array, ...]:
        """The rows of each branch: those that go left, and those that go right."""
        return divided(self.features[split.feature], rows, split)

    @cached_property
    def branch_names(self) -> list[str]:
        """What may name a node, besides L and R."""
        return branch_names(self.data.features) if self.settings.splits_by_value else []

    def leftover(self, weight: float) -> float:
        """The most that rounding each prediction can leave of a sum of gradients that is 0.

        On a long table that can be large enough to matter, and then it is no longer called noise.
        """
        return min(float(np.finfo(self.y.dtype).eps) * weight, 1e-4) * self.gradient_size

    @cached_property
    def gradient_size(self) -> float:
        return self.loss.gradient_size(self.y)

    def targets(self, data: Dataset) -> Array:
        """Shape (K, n_rows), as `losses/loss.py` describes."""
        if self.loss.has_tree_per_class() or len(data.classes or ()) > 2:
            classes = np.arange(len(data.classes or ()))
            return self.conventions.hold((data.y == classes[:, None]).astype(float))
        return self.conventions.hold(data.y[None, :])

    def row_weights(self, data: Dataset) -> Array:
        hold = self.conventions.hold
        scale = self.settings.scale_pos_weight
        weights = hold(data.weights.values if data.weights else np.ones(data.n_rows))
        return weights * hold(np.where(data.y == 1, scale, 1)) if scale else weights

    def starts(self, data: Dataset) -> Array:
        """The (K, n_rows) margins of a table's rows before any tree."""
        if data.offset:
            return self.conventions.hold(data.offset.values[None, :])
        return self.base_margins(data.n_rows)

    def base_margins(self, n_rows: int) -> Array:
        return np.repeat(np.array(self.base, dtype=self.y.dtype)[:, None], n_rows, axis=1)

    def row_losses(self, loss: Loss, margins: Array) -> Array:
        margins = margins if loss.has_link else self.predictions(margins)
        return loss.values(
            self.y, margins.astype(float) if margins.dtype == np.float32 else margins
        )

    def predictions(self, margins: Array) -> Array:
        predictions = self.loss.predict(margins)
        if self.conventions.tidy and not self.loss.has_link and self.loss.has_target():
            # A row that is fitted exactly has a residual of 0, whose sign must not be noise.
            return np.where(np.abs(self.y - predictions) <= self.row_noise, self.y, predictions)
        return predictions
