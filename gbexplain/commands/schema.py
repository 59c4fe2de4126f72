"""JSON Schemas of what the commands write, and of a problem file.

Fields may be added within a version, so no schema forbids ones it does not list.
"""

from dataclasses import fields, make_dataclass
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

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
