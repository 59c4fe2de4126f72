"""The fields of a trace's JSON. `as_json.py` fills them in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from gbexplain.engine.tree import Stop
from gbexplain.problem import NewRow
from gbexplain.trace.candidates import Candidate
from gbexplain.trace.json_text import Later, Predictions, Shape
from gbexplain.trace.nodes import Kind
from gbexplain.trees.importance import Importance

Cells = dict[str, Later[list[float | str | None]]]
Ending = Literal["perfect", "chance"]  # why a run stopped before its last iteration


class StoredSettings(dict[str, Any]):
    """What `Settings.stored` gives. Its schema is made from the fields of `Settings`."""


@dataclass
class Stored:
    """A saved model's own figures."""

    cover: float
    gain: float | None
    leaf: float | None


@dataclass
class NodeJson(Shape):
    """A removed node is below a pruned split. The output is eta × weight."""

    path: str
    kind: Kind
    stop: Stop | None
    n: int
    G: float
    H: float
    similarity: float
    sse: float
    weight: float
    output: float
    split: Candidate | None
    forced: bool
    stored: Stored | None
    n_candidates: int
    candidates: Iterable[Candidate]
    # The rest is a decision tree's, as in a candidate's side.
    impurity: float | None = None
    counts: list[float] | None = None
    drawn_features: list[str] | None = None  # under max_features


@dataclass
class RowsJson(Shape):
    """In the order of data.ids. Margins and predictions are those after the update.

    Under AdaBoost with three or more classes, each row has a list of them, in class order.
    """

    residuals: Iterable[float]
    gradients: Iterable[float]
    hessians: Iterable[float]
    leaves: Iterable[str]
    margins: Predictions
    predictions: Predictions


@dataclass
class TreeJson(Shape):
    class_name: str | None
    delta: float | None
    rows: RowsJson
    nodes: Iterable[NodeJson]
    drawn_rows: Iterable[int] | None = None  # positions in data.ids, under subsample or in a forest
    drawn_features: list[str] | None = None  # under colsample


@dataclass
class IterationJson(Shape):
    """Under squared loss, loss is the SSE and mean_loss the MSE."""

    iteration: int
    loss: float
    mean_loss: float
    held_out_mean_loss: float | None
    trees: Iterable[TreeJson]
    # These four are AdaBoost's. The weights are those after the update.
    error: float | None = None
    alpha: float | None = None
    Z: float | None = None
    weights: Iterable[float] | None = None
    # A forest's: how often this tree drew each row, and the error of the trees so far.
    draws: Iterable[int] | None = None
    out_of_bag_error: float | None = None


@dataclass
class HeldOut(Shape):
    positions: Iterable[int] | None
    ids: Later[list[str]]
    columns: Cells


@dataclass
class Data(Shape):
    """The training rows."""

    target: str
    features: list[str]
    weight: str | None
    n_rows: int
    classes: tuple[str, ...] | None
    ids: Later[list[str]]
    columns: Cells
    held_out: HeldOut | None
    base_margin: str | None = None
    gradients: str | None = None
    hessians: str | None = None


@dataclass
class WholeTrace(Shape):
    complete: bool
    title: str | None
    source: str | None
    description: str | None
    settings: StoredSettings
    data: Data
    ask: dict[str, float] | None
    new_rows: dict[str, NewRow]
    tolerance: dict[str, float] | None
    slip_cost: dict[str, float]
    base: list[float]
    iterations: Iterable[IterationJson]
    predictions: Later[Predictions]
    best_iteration: Later[int | None]
    importance: Later[list[Importance]]
    stopped: Ending | None = None  # why AdaBoost's last iteration was its last
    bins: dict[str, list[float]] | None = None  # the edges of each feature that has bins
    notes: list[str] = field(default_factory=list)  # what bears on a saved model's numbers
