"""How far a finished run is off, by a measure that depends on neither its method nor its loss."""

from typing import Literal, NamedTuple

import numpy as np

from gbexplain.engine.formulas import Number
from gbexplain.problem import Dataset
from gbexplain.trace.run import Trace


class Errors(NamedTuple):
    training: Number
    held_out: Number | None


def measure_of(trace: Trace) -> Literal["error", "MSE"] | None:
    """The share of rows with the wrong class, or the mean squared error."""
    if not trace.setup.loss.has_target():
        return None
    return "error" if trace.data.classes else "MSE"


def errors_of(trace: Trace) -> Errors:
    held = trace.problem.held_out
    return Errors(_error(trace, trace.data), _error(trace, held) if held else None)


def _error(trace: Trace, data: Dataset) -> Number:
    model = trace.model
    hold = trace.setup.conventions.hold
    predictions = model.predict(model.margins(data.matrix().T, trace.setup.starts(data)))
    if data.classes:
        misses = model.class_of(predictions) != data.y
    else:
        misses = (predictions[0] - hold(data.y)) ** 2
    weights = hold(data.weights.values if data.weights else np.ones(data.n_rows))
    return (weights * misses).sum() / weights.sum()
