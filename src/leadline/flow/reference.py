"""What can be written in a flow, taken from the processors' own classes: as records and as JSON Schema."""

import inspect
import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from leadline.core.records import Record
from leadline.flow.processor import Processor, Recall
from leadline.flow.spec import FlowSpec
from leadline.flow.validation import models_in

BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


class Setting(Record, frozen=True):
    """A key of a `processor_conf`. A nested one is named by its path, and `default` is JSON, or None if required."""

    name: str
    type: str
    default: str | None
    description: str


class Description(Record, frozen=True):
    name: str
    kind: str
    instant: bool
    description: str
    settings: list[Setting]

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]


def describe(name: str, processor: type[Processor]) -> Description:
    kind = "recall" if issubclass(processor, Recall) else "transform"
    about = inspect.cleandoc(processor.__doc__ or "")
    return Description(name, kind, processor.instant, about, list(_settings(processor)))


def _settings(model: type[BaseModel], prefix: str = "", outer: tuple[type, ...] = ()) -> Iterator[Setting]:
    schema = model.model_json_schema()
    properties = schema.get("properties") or schema.get("$defs", {}).get(model.__name__, {}).get("properties", {})
    for name, field in model.model_fields.items():
        key = field.alias or name
        shape = properties.get(key, {})
        default = shape.get("default", field.get_default(call_default_factory=True, validated_data={}))
        written = None if field.is_required() else json.dumps(default, ensure_ascii=False, default=str)
        yield Setting(prefix + key, _type(shape), written, " ".join((field.description or "").split()))
        for inner in models_in(field.annotation):
            if inner not in (model, *outer):
                yield from _settings(inner, f"{prefix}{key}{'[]' * ('items' in shape)}.", (model, *outer))


def _type(shape: Mapping[str, Any]) -> str:
    if "anyOf" in shape:
        return " or ".join(_type(option) for option in shape["anyOf"] if option.get("type") != "null")
    if "enum" in shape or "const" in shape:
        return " or ".join(map(json.dumps, shape.get("enum") or [shape["const"]]))
    if "items" in shape:
        return f"list of {_type(shape['items']).replace(' or ', ', ')}"
    if isinstance(shape.get("additionalProperties"), dict):
        return f"map of {_type(shape['additionalProperties'])}"
    bounds = ", ".join(f"{sign} {shape[key]:g}" for key, sign in BOUNDS.items() if key in shape)
    name = shape.get("format") or shape.get("type") or ("object" if "$ref" in shape else "any")
    return f"{name} {bounds}".strip()


def json_schema(processors: Mapping[str, type[Processor]]) -> dict[str, Any]:
    """A schema for flow files, in which each node's `processor` decides what its `processor_conf` may hold."""
    models: list[type[BaseModel]] = [FlowSpec, *processors.values()]
    references, schema = models_json_schema([(model, "validation") for model in models])
    definitions = schema["$defs"]
    node = definitions["NodeSpec"]
    node["properties"]["processor"]["enum"] = list(processors)
    node["allOf"] = []
    for name, processor in processors.items():
        then: dict[str, Any] = {"properties": {"processor_conf": references[processor, "validation"]}}
        if any(field.is_required() for field in processor.model_fields.values()):
            then["required"] = ["processor_conf"]
        chosen = {"properties": {"processor": {"const": name}}, "required": ["processor"]}
        node["allOf"].append({"if": chosen, "then": then})
    top = definitions.pop("FlowSpec") | {"title": "Leadline flow", "$defs": definitions}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **top,
        "allowComments": True,
        "allowTrailingCommas": True,
    }
