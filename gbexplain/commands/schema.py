"""JSON Schemas of what the commands write, and of a problem file.

Fields may be added within a version, so no schema forbids ones it does not list.
"""

from dataclasses import fields, make_dataclass
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from gbexplain.assignments.assignment import NAME
from gbexplain.commands.compare import CompareJson
from gbexplain.commands.derive import DeriveJson
from gbexplain.commands.gradebooks import GradeJson
from gbexplain.commands.importance import ImportanceJson
from gbexplain.commands.influence import InfluenceJson
from gbexplain.commands.model import ModelJson
from gbexplain.commands.predict import PredictJson
from gbexplain.commands.shap import ShapJson
from gbexplain.commands.split import SplitJson
from gbexplain.commands.verify import VerifyJson
from gbexplain.commands.whatif import WhatIfJson
from gbexplain.commands.why import WhyJson
from gbexplain.libraries.stored import SavedModel
from gbexplain.losses import every_parameter
from gbexplain.problem import Settings
from gbexplain.problem.errors import require
from gbexplain.problem.options import OPTIONS
from gbexplain.problem.settings import NOT_STORED
from gbexplain.steps.derivation import OPERATORS
from gbexplain.trace.candidates import NOT_WRITTEN, Candidate
from gbexplain.trace.json_shapes import WholeTrace
from gbexplain.trace.json_text import VERSION

SHAPES: dict[str, type] = {
    "trace": WholeTrace,
    "model": ModelJson,
    "split": SplitJson,
    "shap": ShapJson,
    "importance": ImportanceJson,
    "whatif": WhatIfJson,
    "influence": InfluenceJson,
    "predict": PredictJson,
    "compare": CompareJson,
    "why": WhyJson,
    "derive": DeriveJson,
    "verify": VerifyJson,
    "grade": GradeJson,
}


def _stored_settings() -> Any:
    always = ("algo", "loss")
    kinds: dict[str, Any] = {"algo": str} | {field.name: field.type for field in fields(Settings)}
    kinds["base"] = float | list[float]
    for name in NOT_STORED:
        del kinds[name]
    declared = [
        (
            name,
            Annotated[
                kind if name in always else kind | None, Field(alias=name.removeprefix("reg_"))
            ],
        )
        for name, kind in kinds.items()
    ]
    return make_dataclass(
        "Settings",
        [
            *declared,
            *((name, float | None, None) for name in every_parameter()),
            ("model", SavedModel | None, None),
        ],
        namespace={"__doc__": "A setting that does not apply to the run is null."},
    )


class _AsWritten(GenerateJsonSchema):
    """The two records whose JSON is not just their fields."""

    def is_instance_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(TypeAdapter(_stored_settings()).core_schema)

    def dataclass_schema(self, schema: Any) -> dict[str, Any]:
        if schema["cls"] is Candidate:
            written = [
                field for field in schema["schema"]["fields"] if field["name"] not in NOT_WRITTEN
            ]
            schema = {**schema, "schema": {**schema["schema"], "fields": written}}
        return super().dataclass_schema(schema)


def _problem() -> dict[str, Any]:
    settings = {
        name: {"description": option.help}
        for option in OPTIONS.values()
        for flag in option.flags
        for name in dict.fromkeys([flag.lstrip("-"), flag.lstrip("-").replace("-", "_")])
    }
    share = {"minimum": 0, "maximum": 1}
    amount = {"type": "number", "minimum": 0}
    words = {name: {"type": "string"} for name in ("title", "source", "description")}
    question = {
        "type": "object",
        "properties": {
            "points": amount,
            "text": {"type": "string", "description": "The question in your own words."},
            "by_hand": {"type": "boolean", "description": "Whether a person marks it."},
        },
        "additionalProperties": False,
    }
    nested = {"type": "object", "additionalProperties": {"$ref": "#/$defs/asked"}}
    one: dict[str, Any] = {
        "type": "object",
        "required": ["data"],
        "additionalProperties": False,
        "properties": {
            **words,
            "target": {"type": "string"},
            "data": {
                "type": ["object", "array", "string"],
                "description": "Columns, a list of rows, or the path of a CSV file.",
            },
            "settings": {"type": "object", "properties": settings, "additionalProperties": False},
            "ask": {
                "type": ["object", "array"],
                "description": "Answer keys, and for each its points or a whole question.",
                "additionalProperties": {"$ref": "#/$defs/asked"},
            },
            "new_rows": {"type": ["object", "array"], "description": "Rows to predict, by name."},
            "slip_cost": {
                "type": ["number", "object"],
                "description": "The share of its points that an answer loses by a slip.",
                **share,
                "properties": {name: {"type": "number", **share} for name in ("first", "repeats")},
                "additionalProperties": False,
            },
            "tolerance": {
                "type": "object",
                "properties": {"abs": amount, "rel": amount},
                "additionalProperties": False,
            },
        },
    }
    problems = {
        "type": "object",
        "description": "By name: a problem's fields, or the path of its file.",
        "minProperties": 1,
        "propertyNames": {"pattern": f"^{NAME.pattern}$"},
        "additionalProperties": {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/problem"}]},
    }
    return {
        "title": "gbexplain problem file",
        "type": "object",
        "if": {"required": ["problems"]},
        "then": {"properties": {**words, "problems": problems}, "additionalProperties": False},
        "else": {"$ref": "#/$defs/problem"},
        "properties": {**one["properties"], "problems": problems},
        "$defs": {"problem": one, "asked": {"anyOf": [amount, question, nested]}},
    }


def schema(name: str) -> dict[str, Any]:
    names = [*SHAPES, "problem"]
    name = names[require(name, names, "schema", "schema")]
    if name == "problem":
        body = _problem()
    else:
        literal: Any = Literal
        record = make_dataclass(
            f"Gbexplain{name.title()}",
            [("format", literal[f"gbexplain-{name}"]), ("version", literal[VERSION])],
            bases=(SHAPES[name],),
            kw_only=True,
            namespace={"__pydantic_config__": ConfigDict(arbitrary_types_allowed=True)},
        )
        body = TypeAdapter(record).json_schema(schema_generator=_AsWritten)
    if name == "derive":
        body["$defs"]["Derived"]["properties"]["expression"]["anyOf"][0]["prefixItems"] = [
            {"enum": OPERATORS}
        ]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **body}
