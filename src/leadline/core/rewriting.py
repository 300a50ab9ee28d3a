"""Changing every string in a record, whatever fields it has or gains."""

from collections.abc import Callable
from typing import Any

from leadline.core.records import Record


def rewritten(value: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    """A copy in which each string is `change(field, string)`. A dict's key is its value's field, and a string too."""
    if isinstance(value, str):
        return change(field, value)
    if isinstance(value, Record):
        return value.replace(
            **{name: rewritten(getattr(value, name), change, name) for name in value.__struct_fields__}
        )
    if isinstance(value, dict):
        return {rewritten(key, change, field): rewritten(inner, change, str(key)) for key, inner in value.items()}
    if type(value) in (list, tuple):
        return type(value)(rewritten(inner, change, field) for inner in value)
    return value
