"""Checks part of a source against a pydantic model, and turns pydantic's errors into faults with a cure."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from leadline.core.errors import did_you_mean
from leadline.flow.faults import InvalidFlowError
from leadline.flow.source import Address, Source

M = TypeVar("M", bound=BaseModel)

SYNONYMS = {
    "from": "source",
    "to": "target",
    "if": "condition",
    "when": "condition",
    "condition": "when",
    "type": "processor",
    "id": "name",
    "top_k": "k",
    **dict.fromkeys(("conf", "config", "params", "settings", "options"), "processor_conf"),
}
"""What other tools call our keys."""
WORDING = {
    "Input should be": "should be",
    "valid ": "",
    "an array": "a list",
    "a array": "a list",
    "a integer": "an integer",
}


def validate(
    model: type[M], source: Source, address: Address, context: Any, hints: Mapping[str, str] | None = None
) -> M | None:
    """The model, or None once its faults are recorded. Nothing is coerced: `"5"` is no number, nor `1` a boolean.

    `hints` are cures for particular unknown keys.
    """
    data = source.get(address)
    try:
        return model.model_validate_json(json.dumps({} if data is None else data), strict=True, context=context)
    except InvalidFlowError as error:  # From a file that the model includes.
        source.faults.extend(error.faults)
    except ValidationError as error:
        _record(error.errors(), model, source, address, hints or {})
    return None


def _record(
    errors: list[ErrorDetails], model: type[BaseModel], source: Source, base: Address, hints: Mapping[str, str]
) -> None:
    located = [(_address(source, base, error["loc"]), error) for error in errors]
    # Each member of a union reports its own error. Those of the member that got furthest are the ones that help.
    inner = {address[:end] for address, _ in located for end in range(len(address))}
    inner |= {address for address, error in located if not error["type"].endswith("_type")}
    suggested = set()
    expected: dict[Address, list[str]] = {}
    for address, error in sorted(located, key=lambda pair: pair[1]["type"] == "missing"):
        if error["type"] == "extra_forbidden":
            key, known = str(address[-1]), _keys(model, address[len(base) : -1])
            cure = did_you_mean(SYNONYMS[key] if SYNONYMS.get(key) in known else key, known)
            suggested.add((address[:-1], cure))
            fallback = f" The keys here are {', '.join(known)}." if known else " No keys belong here."
            source.fault(
                address, f"Unknown key {key!r}.{hints.get(key) or cure or fallback}", key=True, code="unknown_key"
            )
        elif error["type"] == "missing":
            key = str(error["loc"][-1])
            if (address, did_you_mean(key, [key])) not in suggested:
                source.fault(address, f"The key {key!r} is missing{_within(address)}.", code="missing_key")
        elif error["type"] in ("value_error", "rule"):
            column = error.get("ctx", {}).get("column")
            code = "rule" if error["type"] == "rule" else "wrong_value"
            source.fault(address, error["msg"].removeprefix("Value error, "), column=column, code=code)
        elif address not in inner or not error["type"].endswith("_type"):
            expected.setdefault(address, []).append(_reword(error["msg"]))
    for address, messages in expected.items():
        name = next((repr(part) for part in reversed(address) if isinstance(part, str)), "the flow")
        subject = f"Each item of {name}" if address and isinstance(address[-1], int) else name[0].upper() + name[1:]
        wanted = " or ".join(dict.fromkeys(messages)).replace(" or should be ", " or ")
        found = json.dumps(source.get(address), ensure_ascii=False)
        source.fault(
            address,
            f"{subject} {wanted}" + (f", not {found}." if len(found) < 40 and ", not " not in wanted else "."),
            code="wrong_value",
        )


def _within(address: Address) -> str:
    return f" from {address[-1]!r}" if address and isinstance(address[-1], str) else ""


def _reword(message: str) -> str:
    for theirs, ours in WORDING.items():
        message = message.replace(theirs, ours)
    return message[message.find("should") :].replace(" after validation", "") if "should" in message else message


def _address(source: Source, address: Address, location: Address) -> Address:
    """Pydantic's location, without the names of union members and missing keys."""
    for part in location:
        value = source.get(address)
        if (isinstance(value, dict) and part in value) or (isinstance(value, list) and isinstance(part, int)):
            address = (*address, part)
    return address


def _keys(model: type[BaseModel], address: Address) -> list[str]:
    for part in ("root", *address):
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if part in fields:
            model = next(models_in(fields[str(part)].annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """The models that a type is made of."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)
