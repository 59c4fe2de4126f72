"""A model's loss on rows whose targets are known, iteration by iteration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap

import numpy as np

from gbexplain.losses import every_loss, links, loss_named, usual_loss
from gbexplain.losses.loss import Loss, Number
from gbexplain.problem import InputError
from gbexplain.problem.dataset import Array
from gbexplain.trees.model import Model
from gbexplain.trees.rows import Rows


def mean_loss(loss: Loss, targets: Array, margins: Array, weights: Array) -> Number:
    """Targets and margins are (K, n_rows)."""
    margins = margins.astype(float) if margins.dtype == np.float32 else margins
    return (loss.values(targets, margins) * weights).sum() / weights.sum()


def best_of(by_iteration: Sequence[Number]) -> int:
    """Of equal losses, the one that takes the fewest trees."""
    return by_iteration.index(min(by_iteration))


@dataclass(frozen=True)
class Losses:
    rows: Rows
    targets: Array  # (K, n_rows)
    loss: Loss
    is_own: bool  # whether it is what the model was trained to lower

    @property
    def is_one_against_rest(self) -> bool:
        """Each class is a problem of its own, and their losses add up."""
        is_one_problem = self.loss.has_tree_per_class() or self.rows.model.link.is_share
        return len(self.targets) > 1 and self.loss.for_classes() and not is_one_problem

    @property
    def measures_predictions(self) -> bool:
        """Where the loss has no link, the model's comes first."""
        return not self.is_own and not self.loss.has_link

    @property
    def name(self) -> str:
        mean = "mean one-against-the-rest " if self.is_one_against_rest else "mean "
        return self.loss.measure_name().replace("mean ", mean)

    def margins(self) -> Iterator[Array]:
        """At the base, which is iteration 0, and after each iteration."""
        return self.rows.model.by_iteration(self.rows.X, self.rows.starts)

    def scored(self, iteration: int, margins: Array) -> tuple[Array, Array]:
        """The targets and the margins, as the loss takes them."""
        model = self.rows.model
        F = model.link.scale * margins.astype(float) / model.link_after(iteration).divisor
        if self.measures_predictions:
            F = links.Link(model.link.formula).predict(F)
        return (
            (self.targets[:, None], F[:, None]) if self.is_one_against_rest else (self.targets, F)
        )

    @cached_property
    def by_iteration(self) -> list[float]:
        weights = np.ones(len(self.rows))
        each = starmap(self.scored, enumerate(self.margins()))
        return [float(mean_loss(self.loss, y, F, weights)) for y, F in each]

    @property
    def best(self) -> int | None:
        return best_of(self.by_iteration) if self.is_own else None


def _own_loss(model: Model, targets: Array) -> Loss | None:
    if model.link.formula is links.signed_square:  # it was fitted to the target's square root
        return None
    kinds = [kind for kind in every_loss().values() if kind.is_aim_of(model.identity.objective)]
    # One name may stand for the log loss of two classes and for that of many.
    kinds.sort(key=lambda kind: kind.has_tree_per_class() != (len(model.base) > 1))
    loss = kinds[0].as_trained(model.training.known) if kinds else None
    with np.errstate(all="ignore"):
        is_defined = loss and np.isfinite(loss.values(targets, np.zeros(targets.shape))).all()
    return loss if is_defined else None


def losses_on(rows: Rows, y: Array) -> Losses:
    """The model's own loss if that is known. If not, the log loss of classes, or else the MSE."""
    model = rows.model
    link = model.link
    if not link.is_known:
        raise InputError("--test needs predictions, and this model's link is unknown.")
    n_outputs = len(model.base)
    targets = 1.0 * (y == np.arange(n_outputs)[:, None]) if n_outputs > 1 else y[None, :]
    own = _own_loss(model, targets)
    is_classifier = model.classes and link.gives_probabilities
    n_classes = 2 if n_outputs == 1 else max(n_outputs, 3)  # with a margin for each, as for many
    loss = own or loss_named(usual_loss(n_classes if is_classifier else 0))()
    if link.is_share:  # a share may be 0, whose log loss is infinite
        loss = next(kind for kind in every_loss().values() if kind.link.is_share)()
    return Losses(rows, targets, loss, is_own=bool(own))
