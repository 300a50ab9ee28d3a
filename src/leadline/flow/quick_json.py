"""JSON with comments and trailing commas, read by the standard library. It is fast, but gives no positions."""

import json
import re
from typing import Any

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
# Each keeps its group. What is left open runs to the end and is kept, so that no text is scanned twice.
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*[\s\S]*?\*/|(/\*[\s\S]*)")
_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*,)|,(?=\s*[\]}}])")


def read_json(text: str) -> Any:
    """Raises `ValueError` or `RecursionError` for whatever may be a slip."""
    try:
        return _decoded(text)
    except json.JSONDecodeError:
        bare = _COMMENT.sub(lambda found: found[1] or found[2] or " ", text)
        return _decoded(_TRAILING_COMMA.sub(lambda found: found[1] or "", bare))


def _decoded(text: str) -> Any:
    data = json.loads(text, object_pairs_hook=_without_repeats)
    json.dumps(data, ensure_ascii=False, allow_nan=False).encode()  # Refuses infinity and half a surrogate pair.
    return data


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("A key is repeated.")
    return members
