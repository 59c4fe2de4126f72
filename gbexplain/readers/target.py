"""The loss that a target calls for, and the target as numbers."""

import re

import numpy as np

from gbexplain.losses import loss_named, usual_loss
from gbexplain.problem import Column, InputError, limits
from gbexplain.problem.dataset import Array, distinct
from gbexplain.problem.errors import quoted, require
from gbexplain.problem.method import Method
from gbexplain.problem.numbers import typed_number, written
from gbexplain.problem.options import Options
from gbexplain.readers.cells import DATES

_POSITIVE = re.compile(
    r"yes|y|true|t|\+?1|\(?\+\)?|\+ ?ve|\+ive|⊕|plus|pos\.?|positiv[eoa]?|positif"
)
_MINUS = re.compile("[-−–]")


def _first_is_positive(first: str, second: str) -> bool:
    """Otherwise the second is, as in the libraries.

    >>> _first_is_positive("+ve", "-ve"), _first_is_positive("Rh+", "Rh−")
    (True, True)
    >>> _first_is_positive("65+", "under 65")
    False
    """
    differs_in_sign = first.replace("+", "-") == _MINUS.sub("-", second) and "+" in first
    return differs_in_sign or bool(_POSITIVE.fullmatch(first.casefold()))


def read_target(
    target: Column, method: Method, options: Options, where: str, notices: list[str]
) -> tuple[str, Array, tuple[str, ...] | None]:
    """The loss, y, and the classes if there are any."""
    name = quoted(target.name)
    positive = options.get("positive")
    if target.remark == DATES:
        raise InputError(f"{where}: the target {name} holds dates. Choose another with --target.")
    loss = method.choose_loss(target, options, where, notices)
    # Three values are enough to show that numbers are no classes, so a long column is not sorted.
    has_classes = target.levels or positive is not None or (loss and loss_named(loss).for_classes())
    values = distinct(target.values[:1000])
    if has_classes or len(values) <= 2:
        values = distinct(target.values)
    if loss is None:
        loss = _usual_loss(target, values, positive, notices)
    kind = loss_named(loss)
    if not kind.for_classes():
        if target.levels:
            raise InputError(
                f"{where}: {loss} loss needs numbers, but the target {name} holds text."
            )
        if needs := kind.refuses_target(target.values):
            raise InputError(
                f"{where}: {loss} loss needs {needs}. The target {name} goes from "
                f"{written(target.values.min())} to {written(target.values.max())}."
            )
        _check_scale(target.values, f"{where}: the target {name}", notices)
        return loss, target.values, None

    limits.check_count(len(values), limits.CLASSES, "classes", f"{where}, target {name}")
    classes = target.levels or tuple(map(written, values))
    if len(classes) == 1:
        raise InputError(
            f"{where}: the target {name} is always {quoted(classes[0])}, so there are no classes "
            "to tell apart. Add rows of another class, or choose another --target."
        )
    codes = values.searchsorted(target.values).astype(float)
    has_several = kind.target == "any classes" and len(classes) > 2 and positive is None
    if kind.has_tree_per_class() or has_several:
        return loss, codes, classes
    if positive is not None:
        number = None if target.levels else typed_number(positive)
        chosen = require(
            positive if number is None else written(number), classes, "class", "--positive"
        )
    elif len(classes) > 2:
        raise InputError(
            f"{where}: logistic loss needs two classes, but the target {name} has {len(classes)}. "
            "Use --loss softmax, or set one against the rest with --positive."
        )
    else:
        chosen = 0 if target.levels and _first_is_positive(*classes) else 1
    negative = classes[1 - chosen] if len(classes) == 2 else f"not {classes[chosen]}"
    return loss, (codes == chosen).astype(float), (negative, classes[chosen])


def _usual_loss(target: Column, values: Array, positive: str | None, notices: list[str]) -> str:
    if positive is not None or values.tolist() == [0, 1]:
        return usual_loss(n_classes=2)
    if target.levels is not None:
        return usual_loss(n_classes=len(values))
    if len(values) == 2:
        notices.append(
            f"{target.name} is always {written(values[0])} or {written(values[1])}, and "
            "is fitted as a number. If those are two classes, add --loss logistic."
        )
    return usual_loss(n_classes=0)


def _check_scale(values: Array, subject: str, notices: list[str]) -> None:
    size = np.abs(values).max()
    if size > limits.LARGEST or 0 < size < limits.SMALLEST:
        raise InputError(
            f"{subject} reaches {size:g}. Its size must be between the limits of "
            f"{limits.SMALLEST:g} and {limits.LARGEST:g}, or its squares would not fit in a "
            "number. Rescale it."
        )
    if 0 < np.ptp(values) < 1e-11 * size:
        notices.append(
            f"{subject} varies only in its last few digits, where floating point is unreliable. "
            "Subtract a constant from it, or use --fractions."
        )
