"""Records as table rows, and back."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from leadline.core.records import Block, Document, Heading, Hit, Page, Record, Scope
from leadline.index.base import SourceState, no_collection
from leadline.index.listing import Listing, Selection, sort_key
from leadline.index.sqlite.formats import DamageError

# As one row, since Python lets go of the GIL for each, and among busy threads that costs more than the row does.
_HITS = """
    SELECT json_group_object(CAST(chunks.id AS TEXT), json_object(
        'id', passage, 'text', chunks.text, 'kind', kind, 'context', context, 'table', json(CAST(grid AS TEXT)),
        'start', start, 'end', "end", 'page', page, 'headings', json(CAST(headings AS TEXT)),
        'collection', collections.name, 'source', source, 'document_id', documents.name, 'title', title,
        'metadata', json(CAST(metadata AS TEXT))
    ))
    FROM json_each(?) AS wanted
    CROSS JOIN chunks ON chunks.id = wanted.value
    CROSS JOIN documents ON documents.id = chunks.document
    CROSS JOIN collections ON collections.id = chunks.collection
"""
_COLLECTIONS = "(SELECT id FROM collections WHERE name IN (SELECT value FROM json_each(?)))"
_HITS_PER_READ = 64
LARGEST = 2**62
"""Python's numbers can be larger than SQLite's."""
Ids = NDArray[np.int64]
Headings = tuple[str, ...]
_Layout = tuple[tuple[Page, ...], tuple[Heading, ...], tuple[Block, ...]]
encode = msgspec.json.Encoder(enc_hook=str).encode


def decode(stored: object, shape: Any = dict) -> Any:
    """A column of JSON. Damage can leave a value of any type there."""
    if not isinstance(stored, bytes | str):
        raise DamageError("a value is missing")
    return _decoder(shape).decode(stored)


@cache  # Working out a shape takes longer than decoding a page of hits does.
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


class CollectionRow(Record, frozen=True):
    """A collection's row, as one transaction sees it."""

    id: int
    name: str
    dimensions: int
    generation: int

    @property
    def words(self) -> str:
        """The name of its FTS5 table."""
        return f"words_{self.id}"


def find_collection(db: sqlite3.Connection, name: str) -> CollectionRow | None:
    row = db.execute("SELECT id, name, dimensions, generation FROM collections WHERE name = ?", (name,)).fetchone()
    return CollectionRow(*row) if row else None


def required_collection(db: sqlite3.Connection, name: str) -> CollectionRow:
    if found := find_collection(db, name):
        return found
    raise no_collection(name, [str(known) for (known,) in db.execute("SELECT name FROM collections")])


def size(db: sqlite3.Connection, collection: int) -> int:
    """How many chunks a collection has now."""
    return int(db.execute("SELECT chunks FROM collections WHERE id = ?", (collection,)).fetchone()[0])


class PackRow(NamedTuple):
    """See packs.sql."""

    generation: int
    last: int
    trained: int


def has_packs(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'packs'").fetchone())


def find_pack(db: sqlite3.Connection, collection: int) -> PackRow | None:
    sql = "SELECT generation, last, trained FROM packs WHERE collection = ?"
    return PackRow(*row) if has_packs(db) and (row := db.execute(sql, (collection,)).fetchone()) else None


def tombstones(db: sqlite3.Connection, collection: int) -> Ids:
    return np.sort(ids(db, "SELECT chunk FROM tombstones WHERE collection = ?", collection))


def ids(db: sqlite3.Connection, sql: str, *parameters: object) -> Ids:
    """A query's one column of whole numbers, in no certain order."""
    (joined,) = db.execute(f"WITH found(id) AS ({sql}) SELECT group_concat(id) FROM found", parameters).fetchone()
    return integers(joined)


def integers(joined: str | None) -> Ids:
    """Parse a `group_concat`, which crosses into Python several times faster than its rows would."""
    return np.fromstring(joined or "", np.int64, sep=",")


def unpacked(blobs: Sequence[bytes], dtype: DTypeLike, count: int | None = None) -> NDArray[Any]:
    """Blobs, end to end, as an array of so many items."""
    try:
        items = np.frombuffer(b"".join(blobs), dtype)
    except (TypeError, ValueError) as error:
        raise DamageError("an array is garbled") from error
    if count not in (None, len(items)):
        raise DamageError("a part of an array is missing")
    return items


def located(ordered: NDArray[Any], sought: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each of the `sought` is in a sorted array that is not empty, and whether it is there at all."""
    places = ordered[:-1].searchsorted(sought)
    return places, ordered[places] == sought


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """In order. `np.unique` hashes them first, and takes several times as long."""
    ordered = np.sort(numbers)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def ranges(starts: NDArray[np.intp], ends: NDArray[np.intp]) -> NDArray[np.intp]:
    """The numbers from each start to before its end, one range after another."""
    sizes = ends - starts
    return np.arange(sizes.sum()) + np.repeat(ends - np.cumsum(sizes), sizes)


def listed(values: Iterable[int] | Iterable[str]) -> str:
    """Values as one parameter, for `json_each`: a statement can take only so many."""
    return msgspec.json.encode(list(values)).decode()


def hits(db: sqlite3.Connection, chunk_ids: Collection[int]) -> dict[int, Hit]:
    """The hit of each of these distinct chunks, with no score."""
    wanted, found = list(chunk_ids), dict[int, Hit]()
    for page in range(0, len(wanted), _HITS_PER_READ):
        (stored,) = db.execute(_HITS, (listed(wanted[page : page + _HITS_PER_READ]),)).fetchone()
        found |= decode(stored, dict[int, Hit])
    if len(found) < len(chunk_ids):
        raise DamageError("a passage is missing")
    return found


def chunks(db: sqlite3.Connection, source: str, name: str | None, scope: Scope) -> list[Hit]:
    """The hits of a source, or of its document with this name, in reading order."""
    held = db.execute(
        f"SELECT id FROM documents WHERE collection IN {_COLLECTIONS} AND source = ? "
        f"AND {'? IS NULL' if name is None else 'name = ?'}",
        (listed(scope.collections), source, name),
    )
    found = db.execute(
        "SELECT id FROM chunks WHERE document IN (SELECT value FROM json_each(?)) ORDER BY document, start",
        (listed(_allowed(db, {document for (document,) in held}, scope)),),
    )
    in_order = [chunk for (chunk,) in found]
    return list(map(hits(db, in_order).__getitem__, in_order))


def vectors(db: sqlite3.Connection, passages: Iterable[str], scope: Scope) -> dict[str, NDArray[np.float32]]:
    found = db.execute(
        "SELECT document, passage, vector FROM json_each(?) AS wanted CROSS JOIN chunks ON passage = wanted.value "
        f"CROSS JOIN vectors ON chunk = chunks.id WHERE +chunks.collection IN {_COLLECTIONS}",
        (listed(passages), listed(scope.collections)),
    ).fetchall()
    allowed = _allowed(db, {document for document, _, _ in found}, scope)
    return {passage: np.frombuffer(vector, "<f4") for document, passage, vector in found if document in allowed}


def _allowed(db: sqlite3.Connection, documents: set[int], scope: Scope) -> set[int]:
    """Those of a few documents that a scope allows. It costs less than a snapshot, which each write makes stale."""
    if not (scope.where or scope.sources):
        return documents
    sql = "SELECT id, source, metadata FROM documents WHERE id IN (SELECT value FROM json_each(?))"
    return {
        row
        for row, source, metadata in db.execute(sql, (listed(documents),))
        if scope.allows(Document(id="", source=source, title="", text="", metadata=decode(metadata)))
    }


def sources(db: sqlite3.Connection, collection: int) -> dict[str, SourceState]:
    """Those with no sync record are looked for only if the others do not account for every document."""
    finished = db.execute(
        "SELECT source, stamp, (SELECT count(*) FROM documents WHERE collection = :own AND source = stamps.source) "
        "FROM stamps WHERE collection = :own",
        {"own": collection},
    )
    found = {source: SourceState(record, count) for source, record, count in finished}
    (documents,) = db.execute("SELECT documents FROM collections WHERE id = ?", (collection,)).fetchone()
    if sum(state.documents for state in found.values()) != documents:
        counts = db.execute("SELECT source, count(*) FROM documents WHERE collection = ? GROUP BY 1", (collection,))
        found |= {source: SourceState("", count) for source, count in counts if source not in found}
    return found


def listing(db: sqlite3.Connection, collection: int, selection: Selection) -> Listing:
    """The index is in the listing's order, and holds all that the filter reads. Only a filter has to be counted."""
    where, counted = "collection = ?", "SELECT documents FROM collections WHERE id = ?"
    parameters: list[int | str] = [collection]
    if wanted := selection.contains.casefold():
        prefixes = [*selection.hidden, ""]
        shown = f"substr(folded_source, 1 + CASE {'WHEN instr(source, ?) = 1 THEN ? ' * len(prefixes)}END)"
        where += f" AND (instr(folded_title, ?) OR instr({shown}, ?))"
        parameters += [wanted, *(value for each in prefixes for value in (each, len(each.casefold()))), wanted]
        counted = f"SELECT count(*) FROM documents WHERE {where}"
    (total,) = db.execute(counted, parameters).fetchone()
    if selection.after:
        where += " AND (folded_source, source, name) > (?, ?, ?)"
        parameters += sort_key(*selection.after)
    limit = LARGEST if selection.limit is None else selection.limit
    found = db.execute(
        f"SELECT name, source, title, metadata FROM documents WHERE {where} "
        "ORDER BY folded_source, source, name LIMIT ? OFFSET ?",
        (*parameters, min(limit, LARGEST), min(selection.offset, LARGEST)),
    )
    documents = [
        Document(id=name, source=source, title=title, text="", metadata=decode(metadata))
        for name, source, title, metadata in found
    ]
    return Listing(documents, total)


def document(name: str, source: str, title: str, text: str, layout: bytes, metadata: bytes) -> Document:
    pages, headings, blocks = decode(layout, _Layout)
    return Document(
        id=name,
        source=source,
        title=title,
        text=text,
        pages=pages,
        headings=headings,
        blocks=blocks,
        metadata=decode(metadata),
    )
