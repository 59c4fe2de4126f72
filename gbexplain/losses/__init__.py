"""The losses, a file each. Read `loss.py`, then `squared.py` and `logistic.py`.

A file that ends in `LOSS = ...` is found here, so adding a loss takes no other edit.
"""

import pkgutil
from functools import cache
from importlib import import_module

from gbexplain.losses import links
from gbexplain.losses.loss import Loss, Parameter


@cache
def every_loss() -> dict[str, type[Loss]]:
    modules = [import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
    return {module.LOSS.name: module.LOSS for module in modules if hasattr(module, "LOSS")}


def loss_named(name: str) -> type[Loss]:
    return every_loss()[name]


def link_of(name: str | None) -> links.Formula:
    return loss_named(name).link.formula if name else links.identity


@cache
def every_parameter() -> dict[str, Parameter]:
    return {loss.takes.name: loss.takes for loss in every_loss().values() if loss.takes}


def objectives_of(library: str) -> dict[str, str]:
    """Our name for each of a library's objectives whose gradients we have.

    >>> objectives_of("xgboost")["count:poisson"]
    'poisson'
    """
    return {
        objective: loss.name
        for loss in every_loss().values()
        for objective in loss.objectives.get(library, ())
    }


def settings_of(library: str, objective: str) -> dict[str, str]:
    """Our name for each of a library's settings that shapes this objective.

    >>> settings_of("catboost", "Tweedie")
    {'variance_power': 'tweedie_variance_power'}
    """
    aims = (loss for loss in every_loss().values() if loss.is_aim_of(objective))
    return next(aims, Loss).library_settings.get(library, {})


def usual_loss(n_classes: int) -> str:
    """For a target that names no loss. A target of numbers has no classes."""
    if n_classes == 0:
        return "squared"
    return "logistic" if n_classes <= 2 else "softmax"
