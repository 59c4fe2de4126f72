"""A model's loss on rows whose targets are known, iteration by iteration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gbexplain.losses import links, loss_named
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows


class Measure(NamedTuple):
    name: str
    objectives: str  # each library's names for those that minimise it
    of_rows: Callable[..., Array]  # from y and F, both (K, n_rows), and then its setting
    setting: str | None = None


def _huber(y: Array, F: Array, delta: float) -> Array:
    size = np.abs(y - F)
    return np.where(size <= delta, size**2 / 2, delta * (size - delta / 2))


def _tweedie(y: Array, F: Array, power: float) -> Array:
    return np.exp((2 - power) * F) / (2 - power) - y * np.exp((1 - power) * F) / (1 - power)


def _log_loss(y: Array, F: Array) -> Array:
    return loss_named("softmax")(len(F)).values(y, F) if len(F) > 1 else _each_log_loss(y, F)


def _each_log_loss(y: Array, F: Array) -> Array:
    return (np.logaddexp(0, F) - y * F).sum(axis=0)


_MSE = Measure(
    "MSE",
    "reg:squarederror reg:linear regression squared_error RMSE",
    loss_named("squared")().values,
)
_LOG_LOSS = Measure(
    "mean log loss",
    "binary:logistic binary:logitraw reg:logistic multi:softprob multi:softmax binary multiclass "
    "cross_entropy log_loss Logloss CrossEntropy MultiClass",
    _log_loss,
)
_MEASURES = (
    _MSE,
    _LOG_LOSS,
    Measure(
        "mean one-against-the-rest log loss", "multiclassova MultiClassOneVsAll", _each_log_loss
    ),
    Measure(
        "mean absolute error",
        "reg:absoluteerror regression_l1 absolute_error MAE",
        lambda y, F: np.abs(y - F),
    ),
    Measure(
        "mean quantile loss",
        "reg:quantileerror quantile Quantile",
        lambda y, F, q: np.maximum(q * (y - F), (q - 1) * (y - F)),
        "quantile",
    ),
    Measure("mean Huber loss", "huber Huber", _huber, "delta"),
    Measure("mean Poisson loss", "count:poisson poisson Poisson", loss_named("poisson")().values),
    Measure("mean gamma loss", "reg:gamma gamma", lambda y, F: y * np.exp(-F) + F),
    Measure("mean Tweedie loss", "reg:tweedie tweedie Tweedie", _tweedie, "tweedie_variance_power"),
)


@dataclass(frozen=True)
class Losses:
    name: str
    by_iteration: list[float]  # from the base, which is iteration 0
    is_own: bool  # whether it is what the model was trained to lower

    @property
    def best(self) -> int | None:
        return int(np.argmin(self.by_iteration)) if self.is_own else None


def _own_measure(model: Model) -> Measure | None:
    if model.link.formula is links.signed_square:  # it was fitted to the target's square root
        return None
    for measure in _MEASURES:
        if model.identity.objective in measure.objectives.split():
            is_known = measure.setting is None or measure.setting in model.training.known
            return measure if is_known else None
    return None


def losses_on(rows: Rows, y: Array) -> Losses:
    """The model's own loss if that is known. If not, the log loss of classes, or else the MSE."""
    model, link = rows.model, rows.model.link
    if not link.is_known:
        raise InputError("--test needs predictions, and this model's link is unknown.")
    own = _own_measure(model)
    measure = own or (_LOG_LOSS if model.classes and link.gives_probabilities else _MSE)
    setting = [model.training.known[measure.setting]] if measure.setting else []
    n_outputs = len(model.base)
    targets = 1.0 * (y == np.arange(n_outputs)[:, None]) if n_outputs > 1 else y[None, :]
    found = []
    for iteration, margins in enumerate(model.by_iteration(rows.X, rows.starts)):
        F = link.scale * margins.astype(float)
        F /= model.link_after(iteration).divisor
        if not own and measure is _MSE:
            F = links.Link(link.formula).predict(F)
        found.append(float(measure.of_rows(targets, F, *setting).mean()))
    return Losses(measure.name, found, is_own=bool(own))
