"""Values of any length by key, in a table. Milvus's strings are short, so a long value takes several rows."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

import msgspec

from leadline.core.errors import StoreError
from leadline.index.milvus.filters import literal
from leadline.index.milvus.tables import LONGEST, NARROW_PAGE, PAGE, Layout, Row, Table, pages

T = TypeVar("T")
Sort = Literal["shelf", "claim", "stamp", "document", "listed", "text", "tally"]
"""What a value is, as it is stored. A `shelf` is a collection's manifest, and a `stamp` a source's sync record."""

_KEY = ("VARCHAR", {"max_length": 64})
LAYOUT = Layout(
    fields={
        "sort": _KEY,
        "source": _KEY,
        "document": _KEY,
        "part": ("INT32", {}),
        "parts": ("INT32", {}),
        "body": ("VARCHAR", {"max_length": LONGEST}),
        "vector": ("FLOAT_VECTOR", {"dim": 2}),  # Milvus has no table without one.
    },
    indexes={
        "vector": {"index_type": "AUTOINDEX", "metric_type": "L2"},
        "source": {"index_type": "INVERTED"},
        "document": {"index_type": "INVERTED"},
    },
)
_FIELDS = ("id", "part", "parts", "body")
_OFTEN_LONG = ("text", "tally")
_FEW_VALUES = 4
_LIKELY_PARTS = 16
"""About 1 MB. Milvus Lite looks up this many ids as fast as one, and takes several times as long for twice as many."""


class Item(NamedTuple):
    """A value to keep. It can also be found, or deleted, by its sort and by the keys of its source and document."""

    sort: Sort
    key: str
    value: object
    source: str = ""
    document: str = ""


def digest(*names: str) -> str:
    """A key for any names. Filters hold only these, so no user's text is ever part of one."""
    return hashlib.blake2b(ascii(names).encode(), digest_size=16).hexdigest()


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=str)
    except UnicodeEncodeError as error:
        raise StoreError(f"The library cannot hold {error.object[:80]!r}, which is not valid Unicode.") from error


class KeyValueTable:
    def __init__(self, table: Table) -> None:
        self.table = table

    def put(self, items: Iterable[Item]) -> None:
        """In order. A value is found only by its first row, which is written last."""
        for page in pages(row for item in items for row in reversed(_rows(item))):
            self.table.upsert(page)

    def get(self, sort: Sort, keys: Iterable[str], shape: type[T]) -> dict[str, T]:
        """A few long values are asked for with the further rows that they may have, which saves a request."""
        firsts = [f"{sort}-{key}" for key in keys]
        parts = _LIKELY_PARTS if sort in _OFTEN_LONG and len(firsts) <= _FEW_VALUES else 1
        further = (each for first in firsts for each in _further(first, parts))
        return self._joined(self.table.get([*firsts, *further], _FIELDS), shape)

    def find(self, sort: Sort, shape: type[T], *sources: str) -> Iterator[tuple[str, T]]:
        """The key and value of all of one sort, or of those that belong to these sources."""
        where = f"sort == {literal(sort)} and part == 0" + (f" and source in {literal(sources)}" if sources else "")
        return self._values(self.table.every(where, _FIELDS, NARROW_PAGE if sort == "document" else PAGE), shape, {})

    def of_documents(self, sort: Sort, documents: Iterable[str], shape: type[T]) -> dict[str, T]:
        """Long values come with all their rows in the same reply."""
        where = f"sort == {literal(sort)} and document in {literal(list(documents))}"
        return self._joined(list(self.table.every(where, _FIELDS)), shape)

    def keep_only(self, sort: Sort, sources: Iterable[str]) -> None:
        """Delete the values of one sort that belong to any other source."""
        self.table.delete(f"sort == {literal(sort)} and source not in {literal([*sources, ''])}")

    def count(self, sort: Sort) -> int:
        return self.table.count(f"sort == {literal(sort)} and part == 0")

    def _joined(self, rows: Sequence[Row], shape: type[T]) -> dict[str, T]:
        return dict(self._values((row for row in rows if not row["part"]), shape, {row["id"]: row for row in rows}))

    def _values(self, firsts: Iterable[Row], shape: type[T], read: Mapping[str, Row]) -> Iterator[tuple[str, T]]:
        for first in firsts:
            ids = _further(first["id"], first["parts"])
            rest = [read[each] for each in ids if each in read]
            rest += self.table.get((each for each in ids if each not in read), _FIELDS)
            if len(rest) == len(ids):  # Else it is being deleted.
                body = "".join(row["body"] for row in sorted([first, *rest], key=lambda row: row["part"]))
                yield first["id"].partition("-")[2], msgspec.json.decode(body, type=shape)


def _further(first: str, parts: int) -> list[str]:
    """The ids of a value's rows after the first."""
    return [f"{first}-{part}" for part in range(1, parts)]


def _rows(item: Item) -> list[Row]:
    data, bodies, start = encode(item.value), [], 0
    while start < len(data):
        # A character that the cut splits is dropped here, and begins the next part.
        bodies.append(data[start : start + LONGEST].decode(errors="ignore"))
        start += len(bodies[-1].encode())
    shared = {"sort": item.sort, "source": item.source, "document": item.document, "parts": len(bodies)}
    first = f"{item.sort}-{item.key}"
    return [
        {"id": f"{first}-{part}" if part else first, "part": part, "body": body, "vector": [0.0, 0.0], **shared}
        for part, body in enumerate(bodies)
    ]
