"""Which field of an outside index holds what: as the user says, or else as its name and type suggest."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from leadline.core.errors import UsageError, did_you_mean
from leadline.core.records import Record

Type = Literal["text", "string", "number", "vector", "list", "object", "json", "other"]
"""`text` can be searched by its words. An `object` lists its own fields, and `json` may hold any."""

_USUAL = {
    "text": ("text", "content", "page_content", "body", "passage", "chunk"),
    "vector": ("embedding", "vector", "vector_field", "dense_vector"),
    "title": ("title", "name"),
    "source": ("source", "reference", "url", "path", "file_path"),
    "page": (),  # Many loaders count from 0, so a guess would cite the wrong page.
    "metadata": ("metadata", "meta"),
}
_TYPES: dict[str, tuple[Type, ...]] = {
    "text": ("text",),
    "vector": ("vector", "number"),
    "title": ("text", "string"),
    "source": ("text", "string"),
    "page": ("number",),
    "metadata": ("object", "json"),
}
ROLES = tuple(_USUAL)


class Column(Record, frozen=True):
    """`native` is the server's own name for the type. `dimensions` is 0 if the schema does not say."""

    type: Type
    native: str
    dimensions: int = 0


class Schema(Record, frozen=True):
    """Every field by its dotted path. The rows of a `dynamic` index may have more."""

    columns: dict[str, Column]
    description: str = ""
    dynamic: bool = False

    def is_open(self, path: str) -> bool:
        """Whether a field that is not listed may still be in the rows."""
        outer = [name for name in self.columns if path.startswith(f"{name}.")]
        return any(self.columns[name].type == "json" for name in outer) or (self.dynamic and not outer)


class Fields(Record, frozen=True, kw_only=True):
    """The path of the field that has each role, or nothing."""

    text: str
    vector: str = ""
    title: str = ""
    source: str = ""
    page: str = ""
    metadata: str = ""

    def named(self) -> dict[str, str]:
        return msgspec.structs.asdict(self)


def lay_out(schema: Schema, given: Mapping[str, str | None], index: str) -> Fields:
    """Check the fields that are given and guess the rest. An empty name means that no field has the role."""
    if unknown := next((role for role in given if role not in ROLES), None):
        raise UsageError(f"No field has the role {unknown!r}. The roles are {', '.join(ROLES)}.")
    chosen: dict[str, str] = {}
    for role in ROLES:
        if (path := given.get(role)) is None:
            path = _guess(schema, role, {*chosen.values(), *given.values()}, index)
        elif path or role == "text":
            _check(schema, role, path, index)
        chosen[role] = path
    return Fields(**chosen)


def unindexed_vector(schema: Schema) -> str:
    """A plain number field that is named as a vector is. It is never guessed, since searching it reads every row."""
    return next((path for path in _USUAL["vector"] if path in schema.columns), "")


def dig(values: Any, path: str) -> Any:
    """The value at a dotted path, whether the dots stand in a key or between keys. None if there is none."""
    if not path or not isinstance(values, Mapping):
        return None
    if path in values:
        return values[path]
    inner = (dig(value, path[len(key) + 1 :]) for key, value in values.items() if path.startswith(f"{key}."))
    return next((value for value in inner if value is not None), None)


def _guess(schema: Schema, role: str, taken: set[str | None], index: str) -> str:
    types = ("vector",) if role == "vector" else _TYPES[role]
    fitting = [path for path, column in schema.columns.items() if column.type in types and path not in taken]
    by_name = {path.lower(): path for path in fitting}
    if usual := next((by_name[name] for name in _USUAL[role] if name in by_name), None):
        return usual
    if role not in ("text", "vector") or (role == "vector" and not fitting):
        return ""
    likely = [path for path in fitting if path.lower() not in (*_USUAL["title"], *_USUAL["source"])] or fitting
    if len(likely) == 1:
        return likely[0]
    cure = f"Name one of: {', '.join(fitting)}." if fitting else f"Its fields are: {', '.join(schema.columns)}."
    raise UsageError(f"Cannot tell which field of {index} holds the {role}. {cure}")


def _check(schema: Schema, role: str, path: str, index: str) -> None:
    column = schema.columns.get(path)
    if column and column.type in _TYPES[role]:
        return
    if not column and role not in ("text", "vector") and schema.is_open(path):
        return
    fitting = [name for name, other in schema.columns.items() if other.type in _TYPES[role]]
    choices = f" These could be: {', '.join(fitting)}." if fitting else ""
    if column:
        raise UsageError(f"The field {path!r} of {index} is {column.native}, so it cannot be the {role}.{choices}")
    raise UsageError(f"{index} has no field {path!r} to be the {role}.{did_you_mean(path, fitting) or choices}")
