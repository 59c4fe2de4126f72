"""JSON Schemas of what the commands write, and of a problem file.

Fields may be added within a version, so no schema forbids ones it does not list.
"""

from dataclasses import dataclass, fields, make_dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from gbexplain.engine.tree import Stop
from gbexplain.grading.classroom import Question
from gbexplain.grading.marks import Verdict
from gbexplain.libraries.comparison import Finding
from gbexplain.libraries.saved import SavedModel
from gbexplain.problem import NewRow, Settings
from gbexplain.problem.errors import require
from gbexplain.problem.options import OPTIONS
from gbexplain.trace import candidates
from gbexplain.trace.ledger import Ledger
from gbexplain.trace.nodes import Kind

Cell = float | str | None
Predictions = Annotated[
    list[float] | list[list[float]],
    Field(description="A number, the positive class's probability, or one probability per class."),
]
Candidate: Any = make_dataclass(
    "Candidate", [(f.name, f.type) for f in fields(candidates.Candidate) if f.name != "rule"]
)
Candidate.__doc__ = (
    "Rows that satisfy it go left. The gain has no ½ and no γ; under gb it is the drop in SSE."
)
_ALWAYS = ("algo", "loss", "eta", "depth", "iterations")
_KINDS: dict[str, Any] = {"base": float | list[float]}
StoredSettings: Any = make_dataclass(
    "Settings",
    [
        (
            f.name,
            Annotated[
                f.type if f.name in _ALWAYS else _KINDS.get(f.name, f.type) | None,
                Field(alias=f.name.removeprefix("reg_")),
            ],
        )
        for f in fields(Settings)
        if f.name not in ("fractions", "jobs")
    ]
    + [("model", SavedModel | None, None)],
)
StoredSettings.__doc__ = "A setting that does not apply to the run is null."


@dataclass
class Stored:
    """A saved model's own figures."""

    cover: float
    gain: float | None
    leaf: float | None


@dataclass
class Node:
    """A removed node is below a pruned split. The output is eta × weight."""

    path: Annotated[str, Field(pattern="^(root|[LR]+)$")]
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
    candidates: list[Candidate]


@dataclass
class Rows:
    """In the order of data.ids. Margins and predictions are those after the update."""

    residuals: list[float]
    gradients: list[float]
    hessians: list[float]
    leaves: list[str]
    margins: list[float]
    predictions: list[float]


@dataclass
class Tree:
    class_name: str | None
    delta: float | None
    rows: Rows
    nodes: list[Node]


@dataclass
class Iteration:
    """Under squared loss, loss is the SSE and mean_loss the MSE."""

    iteration: int
    loss: float
    mean_loss: float
    held_out_mean_loss: float | None
    trees: list[Tree]


@dataclass
class HeldOut:
    positions: list[int]
    ids: list[str]
    columns: dict[str, list[Cell]]


@dataclass
class Data:
    """The training rows."""

    target: str
    features: list[str]
    weight: str | None
    n_rows: int
    classes: list[str] | None
    ids: list[str]
    columns: dict[str, list[Cell]]
    held_out: HeldOut | None


def _record(name: str, /, **types: Any) -> Any:
    return make_dataclass(name, types.items())


def _many(record: Any) -> Any:
    return list[record]


_Text, _Value = str | None, float | str | bool | None
_Item = _record(
    "Item",
    key=str,
    given=_Text,
    expected=_Value,
    verdict=Verdict,
    slip=_Text,
    points=float,
    max_points=float,
    feedback=str,
)
_Student = _record(
    "Student",
    student=str,
    source=str,
    score=float,
    max_score=float,
    error=_Text,
    remarks=list[str],
    items=_many(_Item),
)
_Match = _record(
    "Match",
    key=str,
    slip=_Text,
    value=float,
    expected=float | None,
    settings=dict[str, Any],
    explanation=str,
)
_Importance = _record("Importance", feature=str, splits=int, gain=float, share=float)
_Run = _record(
    "Run",
    value=str,
    settings=StoredSettings,
    losses=list[float],
    held_out_mean_losses=list[float | None],
    predictions=Predictions,
)
_Parting = _record(
    "Parting", between=list[str], what=str, iteration=int | None, class_name=_Text, node=_Text
)
_SlipCount = _record("SlipCount", slip=str, students=int)


_OUTPUTS: dict[str, dict[str, Any]] = {
    "trace": {
        "complete": bool,
        **dict.fromkeys(["title", "source", "description"], _Text),
        "settings": StoredSettings,
        "data": Data,
        "ask": dict[str, float] | None,
        "new_rows": dict[str, NewRow],
        "tolerance": dict[str, float] | None,
        "base": list[float],
        "iterations": list[Iteration],
        "predictions": Predictions,
        "best_iteration": int | None,
        "importance": _many(_Importance),
    },
    "split": {
        "iteration": int,
        "class_name": _Text,
        "node": str,
        "parent": candidates.Side,
        **dict.fromkeys(["candidate", "best", "other_reading"], Candidate | None),
        "n_candidates": int,
    },
    "predict": {"classes": list[str] | None, "rows": list[Ledger]},
    "compare": {"setting": str, "runs": _many(_Run), "partings": _many(_Parting)},
    "why": {"got": float, "matches": _many(_Match)},
    "verify": {
        "agrees": bool,
        "library": str,
        "library_version": str,
        "differences": list[Finding],
        "explained": list[Finding],
        "departures": list[str],
        "checked": dict[str, int],
    },
    "grade": {
        "self_check": bool,
        "students": _many(_Student),
        "questions": list[Question],
        "slips": _many(_SlipCount),
        **dict.fromkeys(["absent", "doubled", "not_on_roster"], list[str]),
    },
}


def _problem() -> dict[str, Any]:
    settings = {
        name: {"description": option.help}
        for option in OPTIONS.values()
        for flag in option.flags
        for name in dict.fromkeys([flag.lstrip("-"), flag.lstrip("-").replace("-", "_")])
    }
    amount = {"type": "number", "minimum": 0}
    return {
        "title": "gbexplain problem file",
        "type": "object",
        "required": ["data"],
        "additionalProperties": False,
        "properties": {
            **{name: {"type": "string"} for name in ("title", "source", "description", "target")},
            "data": {
                "type": ["object", "array", "string"],
                "description": "Columns, a list of rows, or the path of a CSV file.",
            },
            "settings": {"type": "object", "properties": settings, "additionalProperties": False},
            "ask": {
                "type": ["object", "array"],
                "description": "Answer keys, and the points for each.",
            },
            "new_rows": {"type": ["object", "array"], "description": "Rows to predict, by name."},
            "tolerance": {
                "type": "object",
                "properties": {"abs": amount, "rel": amount},
                "additionalProperties": False,
            },
        },
    }


def schema(name: str) -> dict[str, Any]:
    names = [*_OUTPUTS, "problem"]
    name = names[require(name, names, "schema", "schema")]
    if name == "problem":
        body = _problem()
    else:
        literal: Any = Literal
        record = _record(
            f"gbexplain {name}".title().replace(" ", ""),
            format=literal[f"gbexplain-{name}"],
            version=Literal[1],
            **_OUTPUTS[name],
        )
        body = TypeAdapter(record).json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **body}
