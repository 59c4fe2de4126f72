"""The losses: what each measures, where it starts, and its derivatives. Next: `boosting.py`.

The model's raw output F is the *margin*. A *prediction* is F on the target's scale: F itself, or
a probability. The gradient is g = ∂loss/∂F, the residual is −g, and the hessian is h = ∂²loss/∂F².

Margins, predictions and targets have shape (K, n_rows), for the K trees of an iteration. K is 1,
except under softmax, which has a tree for each class and a target of 1 in the row's own class.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.expression import quantile
from gbexplain.problem.dataset import Array


@dataclass(frozen=True)
class Loss:
    """Squared loss, ½(y − F)². The other losses replace what differs."""

    @property
    def has_link(self) -> bool:
        """Whether a prediction is anything but the margin itself."""
        return isinstance(self, Logistic | Poisson | Exponential)

    @property
    def step_scale(self) -> Number:
        """What gradient boosting multiplies a leaf's Newton step by."""
        return 1

    def best_constant(self, y: Array, weights: Array) -> list[Number]:
        """The prediction that is best for all rows at once: the mean, or each class's share."""
        return list((y * weights).sum(axis=-1) / weights.sum())

    def margins_for(self, predictions: Sequence[Number]) -> list[Number]:
        return list(predictions)

    def predict(self, margins: Array) -> Array:
        return margins

    def residuals(self, y: Array, predictions: Array) -> Array:
        return y - predictions

    def hessians(self, y: Array, predictions: Array) -> Array:
        return np.ones_like(predictions)

    def values(self, y: Array, margins: Array) -> Array:
        """Each row's loss as it is reported. Squared loss is reported without its ½, as the SSE."""
        return ((y - margins) ** 2)[..., 0, :]

    def for_iteration(self, y: Array, margins: Array, weights: Array) -> "Loss":
        return self


@dataclass(frozen=True)
class Logistic(Loss):
    """−ln of the probability given to the row's own class. The margin is the log-odds."""

    def margins_for(self, predictions: Sequence[Number]) -> list[Number]:
        return [float(np.log(p / (1 - p))) for p in predictions]

    def predict(self, margins: Array) -> Array:
        # Below a margin of −700 the probability is 0 anyway, and exp would overflow.
        return 1 / (1 + np.exp(np.minimum(-margins, 700)))

    def hessians(self, y: Array, predictions: Array) -> Array:
        return predictions * (1 - predictions)

    def values(self, y: Array, margins: Array) -> Array:
        against = (margins * (1 - 2 * y))[..., 0, :]  # the log-odds of the wrong class
        return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))


@dataclass(frozen=True)
class Softmax(Logistic):
    """The same loss for several classes, each with a margin of its own."""

    n_classes: int
    hessian_scale: float = 1  # XGBoost doubles the hessian
    is_centred: bool = True

    @property
    def step_scale(self) -> Number:
        return (self.n_classes - 1) / self.n_classes

    def margins_for(self, predictions: Sequence[Number]) -> list[Number]:
        """Adding a constant to every margin changes no probability, so they are centred on 0."""
        logs = np.log(np.array(predictions, dtype=float))
        if not self.is_centred:
            return list(logs.tolist())
        return list((logs - logs[0] - (logs - logs[0]).mean()).tolist())

    def predict(self, margins: Array) -> Array:
        powers = np.exp(margins - margins.max(axis=-2, keepdims=True))
        return powers / powers.sum(axis=-2, keepdims=True)

    def hessians(self, y: Array, predictions: Array) -> Array:
        return self.hessian_scale * super().hessians(y, predictions)

    def values(self, y: Array, margins: Array) -> Array:
        shifted = margins - margins.max(axis=-2, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=-2)) - (y * shifted).sum(axis=-2)


@dataclass(frozen=True)
class Poisson(Loss):
    """For counts: μ − y + y ln(y/μ), where μ is the expected count. The margin is ln μ."""

    hessian_scale: float = 1  # XGBoost and LightGBM enlarge the hessian, to take shorter steps

    def margins_for(self, predictions: Sequence[Number]) -> list[Number]:
        return [float(np.log(count)) for count in predictions]

    def predict(self, margins: Array) -> Array:
        return np.exp(margins.astype(float)).astype(margins.dtype)

    def hessians(self, y: Array, predictions: Array) -> Array:
        return self.hessian_scale * predictions

    def values(self, y: Array, margins: Array) -> Array:
        log_y = np.log(np.where(y > 0, y, 1).astype(float))
        return (np.exp(margins) - y + y * (log_y - margins))[..., 0, :]


@dataclass(frozen=True)
class Exponential(Loss):
    """AdaBoost's: e to the power of the votes against a row's class, less those for it.

    With two classes there is one margin, whose sign is the prediction. With more, each class has
    the total of the votes for it.
    """

    n_classes: int
    scale: float  # ½ where α lacks its own ½, and so is twice as large

    def best_constant(self, y: Array, weights: Array) -> list[Number]:
        return [0.0] * len(y)

    def predict(self, margins: Array) -> Array:
        return np.sign(margins.astype(float)) if self.n_classes == 2 else margins

    def values(self, y: Array, margins: Array) -> Array:
        lead = (margins * (2 * y - 1)).sum(axis=-2).astype(float)
        return np.exp(np.minimum(-self.scale * lead, 600))


@dataclass(frozen=True, eq=False)
class Given(Loss):
    """All that given gradients say of a loss: a step w changes it by about g × w + ½ h × w².

    The target holds each row's g.
    """

    h: Number = 1
    start: Number = 0  # each row's margin before the step

    def best_constant(self, y: Array, weights: Array) -> list[Number]:
        return [0.0]

    def residuals(self, y: Array, predictions: Array) -> Array:
        return 0 - y

    def hessians(self, y: Array, predictions: Array) -> Array:
        return self.h + 0 * y

    def values(self, y: Array, margins: Array) -> Array:
        w = margins - self.start
        return (y * w + self.h * w * w / 2)[..., 0, :]


@dataclass(frozen=True)
class Robust(Loss):
    """A loss with straight parts, where h = 0. A leaf is found by line search instead.

    Below, the *errors* are y − F. With `like_sklearn`, a quantile is the lower of two equally good
    values, and an error of exactly 0 counts as positive.
    """

    q: float = 0.5
    like_sklearn: bool = False

    def best_constant(self, y: Array, weights: Array) -> list[Number]:
        return [self.centre(y[0], weights)]

    def hessians(self, y: Array, predictions: Array) -> Array:
        return np.zeros_like(predictions)

    def sign(self, errors: Array) -> Array:
        return np.where(errors >= 0, 1.0, -1.0) if self.like_sklearn else np.sign(errors)

    @property
    def centre_share(self) -> float:
        return 0.5

    def centre(self, errors: Array, weights: Array) -> float:
        return quantile(errors, weights, self.centre_share, self.like_sklearn)

    def line_search(self, errors: Array, weights: Array) -> float:
        """The one number that, added to these rows' predictions, lowers their loss most."""
        return self.centre(errors, weights)


@dataclass(frozen=True)
class Absolute(Robust):
    """|y − F|."""

    def residuals(self, y: Array, predictions: Array) -> Array:
        return self.sign(y - predictions)

    def values(self, y: Array, margins: Array) -> Array:
        return np.abs(y - margins)[..., 0, :]


@dataclass(frozen=True)
class Quantile(Robust):
    """q(y − F) where the prediction is too low, and (1 − q)(F − y) where it is too high."""

    @property
    def centre_share(self) -> float:
        return self.q

    def residuals(self, y: Array, predictions: Array) -> Array:
        sign = self.sign(y - predictions)
        return sign * np.where(sign > 0, self.q, 1 - self.q)

    def values(self, y: Array, margins: Array) -> Array:
        return (self.residuals(y, margins) * (y - margins))[..., 0, :]


@dataclass(frozen=True)
class Huber(Robust):
    """½(y − F)² within δ of the target, and a straight line beyond (Friedman 2001, section 4.4)."""

    delta: float = 0.0

    def for_iteration(self, y: Array, margins: Array, weights: Array) -> "Huber":
        """δ is renewed at each iteration, as the q-quantile of |y − F|."""
        sizes = np.abs(y - margins)[0]
        return replace(self, delta=quantile(sizes, weights, self.q, lower=True))

    def clip(self, errors: Array) -> Array:
        return np.clip(errors, -self.delta, self.delta)

    def residuals(self, y: Array, predictions: Array) -> Array:
        return self.clip(y - predictions)

    def hessians(self, y: Array, predictions: Array) -> Array:
        inside: Array = np.abs(y - predictions) <= self.delta
        return inside.astype(float)

    def values(self, y: Array, margins: Array) -> Array:
        clipped = self.clip(y - margins)
        return (clipped * (y - margins - clipped / 2))[..., 0, :]

    def line_search(self, errors: Array, weights: Array) -> float:
        """One step from the median towards the minimum, as Friedman takes."""
        median = self.centre(errors, weights)
        return median + float(np.average(self.clip(errors - median), weights=weights))


def likeliest(probabilities: Array) -> Array:
    """Each row's class. With one probability, it is class 1 above one half."""
    if len(probabilities) == 1:
        return (probabilities[0] > 0.5).astype(int)
    return probabilities.argmax(axis=0)
