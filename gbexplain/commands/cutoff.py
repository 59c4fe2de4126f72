"""`--cutoff`: the probability at which a model's class changes."""

from dataclasses import replace
from typing import Any

from gbexplain.problem import InputError
from gbexplain.problem.options import number, parse_value
from gbexplain.trees.model import Model


def with_cutoff(model: Model, cutoff: Any) -> Model:
    """None leaves the model its own."""
    if cutoff is None:
        return model
    has_probability = model.link.gives_probabilities or model.last_steps
    if len(model.classes or ()) != 2 or not has_probability:
        raise InputError("--cutoff needs a model that gives the probability of one of two classes.")
    return replace(model, cutoff=parse_value(number(0, 1, ends=False), cutoff, "--cutoff"))
