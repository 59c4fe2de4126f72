"""Finished models on the same rows: where they disagree most, and why those rows moved."""

from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import numpy as np

from gbexplain.commands.frames import Frame
from gbexplain.problem import View
from gbexplain.trees.comparison import Comparison

_MOVES = 10  # rows whose moves the JSON has, unless more are asked for


@dataclass
class Disagreement:
    id: str
    gap: float  # between the highest and the lowest prediction, in the class where that is widest


@dataclass
class Move:
    """From the first model to the second. `base` and `changes` add up to `move`."""

    id: str
    class_name: str | None  # whose raw score it is, where each class has one
    margins: list[float]
    move: float
    base: float
    changes: dict[str, float]  # in each feature's SHAP value


def disagreements(comparison: Comparison) -> list[Disagreement]:
    gaps = comparison.gaps.tolist()
    return [Disagreement(comparison.ids[i], gaps[i]) for i in comparison.order.tolist()]


def widest_moves(comparison: Comparison, view: View) -> list[Move] | None:
    if comparison.why_no_moves:
        return None
    shown = comparison.order[: view.max_rows or (None if view.all else _MOVES)]
    a, b = comparison.parts(shown)
    changes = (b.values - a.values).T.tolist()
    return [
        Move(
            id=comparison.ids[row],
            class_name=comparison.output_names[comparison.widest[row]],
            margins=[a.margins[i], b.margins[i]],
            move=b.margins[i] - a.margins[i],
            base=b.bases[i] - a.bases[i],
            changes=dict(zip(comparison.feature_names, changes[i], strict=True)),
        )
        for i, row in enumerate(shown.tolist())
    ]


def frame_of(comparison: Comparison) -> Frame:
    """A line for each row. With several classes, it is about the one whose gap is widest."""
    every = np.arange(len(comparison.ids))
    own: dict[str, Any] = {}
    if len(comparison.output_names) > 1:
        own["class"] = np.take(np.array(comparison.output_names), comparison.widest)
    for letter, predictions in zip(ascii_lowercase, comparison.predictions, strict=False):
        own[f"prediction_{letter}"] = predictions[comparison.widest, every]
    own["gap"] = comparison.gaps
    changes = {}
    if not comparison.why_no_moves:
        a, b = comparison.parts(every)
        own["move"] = b.margins - a.margins
        own["base"] = b.bases - a.bases
        changes = dict(zip(comparison.feature_names, b.values - a.values, strict=True))
    columns = {}
    for name, column in own.items():
        while name in changes:  # a feature keeps its name
            name = f"_{name}"
        columns[name] = column
    first = comparison.rows[0]
    if len(first) == len(every):
        return Frame.of_rows(first, columns | changes)
    return Frame(columns | changes, comparison.ids, "row")
