"""JSON and JSON Lines. A record with `text` is a document of its own; other data is spelled out as `key: value`.

A record is a line of a JSONL file or an item of a JSON array, such as `{"_id": "a17", "title": "Tides", "text": "They
follow the moon.", "year": 2024}`. Its id is `_id` or `id`, or else the file's path with the record's number. Its other
keys become metadata. Data without `text` is read as `key: value` lines. Comments and trailing commas are allowed, and a
JSONL line that is not valid is left out with a warning.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

import msgspec

from leadline.core.errors import ReadError
from leadline.parsers.characters import clean, one_line
from leadline.parsers.draft import Draft, File, Part
from leadline.parsers.plain import layout

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_NOT_BRACKET = re.compile(rf'{_STRING}|[^\[\]{{}}"]+')
_COMMENTS = re.compile(rf"({_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMAS = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s,\ufeff\x1a\x1e]*")
# Strings may hold raw tabs, and NaN has no place in metadata that is written out as JSON again.
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def read(file: File) -> Iterator[Draft]:
    values = _values(file)
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    rest: list[Part] = []
    seen: set[str] = set()
    repeated: list[str] = []
    empty = 0
    for number, value in enumerate(values, 1):
        if (draft := _record(value)) is None:
            rest += (Part(line, glue="\n" if n else "\n\n") for n, line in enumerate(_spelled(value)))
        elif not draft.parts:
            empty += 1
        else:
            draft.id = draft.id or f"{file.source}#{number}"
            if draft.id in seen:
                repeated.append(draft.id)
                draft.id = f"{draft.id}#{number}"
            seen.add(draft.id)
            yield draft
    if repeated:
        file.warnings.append(
            f"{len(repeated)} of its records repeat an id, such as {repeated[0]!r}. Their numbers were added to it."
        )
    if empty:
        file.warnings.append(f"{empty} of its records have an empty `text`, and were left out.")
    if rest:
        yield Draft(rest)


def _values(file: File) -> list[Any]:
    """The values in a file, whether it has one, one on each line, or several that were pretty-printed."""
    text = file.text()
    lines = text.split("\n")
    try:
        for line in lines:
            _check_depth(line, file)
        return [msgspec.json.decode(line) for line in lines if line.strip()]
    except (msgspec.DecodeError, RecursionError):
        pass

    by_line = file.name.suffix.lower() != ".json" or sum(line[:1] == "{" and "}" in line[-3:] for line in lines) > 1
    if not by_line or "{" in map(str.strip, lines[:2]) or text.lstrip().startswith("["):
        _check_depth(text, file)
        by_line = False
    values: list[Any] = []
    faults: list[str] = []
    for number, piece in enumerate(lines if by_line else [text]):
        try:
            values += _sequence(_strict(piece))
        except json.JSONDecodeError as error:
            faults.append(f"line {number + error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}")
        except ValueError:
            faults.append(f"line {number + 1}{'' if by_line else ' or below'}: a number has too many digits")
    if faults and not values:
        raise ReadError(f"It is not valid JSON: {faults[0]}.", code="invalid_json")
    if faults:
        file.warn(
            f"{len(faults)} of its lines are not valid JSON and were left out, first {faults[0]}.", "invalid_json"
        )
    return values


def _strict(text: str) -> str:
    """JSON with spaces for its comments and trailing commas, so that errors keep their lines and columns."""
    for laxity in (_COMMENTS, _LAST_COMMAS):
        text = laxity.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    return text


def _sequence(text: str) -> list[Any]:
    values = []
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        value, at = _LENIENT.raw_decode(text, space.end())
        if _SURROGATE.search(written := json.dumps(value, ensure_ascii=False)):
            value = json.loads(_SURROGATE.sub("", written))
        values.append(value)
    return values


def _check_depth(text: str, file: File) -> None:
    limit = file.limits.json_depth
    if text.count("[") + text.count("{") > limit:
        steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKET.sub("", text))
        if any(depth > limit for depth in accumulate(steps)):
            raise ReadError(f"It nests deeper than {limit} levels. Flatten it, or raise limits.json_depth.")


def _record(value: Any) -> Draft | None:
    if not isinstance(value, dict):
        return None
    keys = {key.strip().lower(): key for key in value} | {key: key for key in value}
    if not isinstance(value.get(keys.get("text")), str):
        return None
    metadata = dict(value)

    def take(name: str) -> str:
        key = keys.get(name)
        if isinstance(metadata.get(key), dict | list):
            return ""
        found = metadata.pop(key, None)
        return "" if found is None else str(found).strip()

    text, title, own_id = take("text"), take("title"), take("_id") or take("id")
    text = text or title
    parts = layout(text) if "\n" in text else [Part(text)] if text else []
    return Draft(parts, title, clean(own_id), metadata)


def _spelled(value: Any, path: str = "") -> Iterable[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _spelled(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and any(isinstance(inner, dict | list) or len(str(inner)) > 60 for inner in value):
        for inner in value:
            yield from _spelled(inner, path)
    elif value not in (None, "", []):
        items = value if isinstance(value, list) else [value]
        text = ", ".join(item if isinstance(item, str) else json.dumps(item) for item in items)
        yield one_line(f"{path}: {text}" if path else text)
