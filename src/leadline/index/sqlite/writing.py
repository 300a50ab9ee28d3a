"""Changes to the tables. Each function runs inside its caller's transaction."""

import sqlite3
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from leadline.core.records import Chunk
from leadline.core.text.words import terms_version
from leadline.index import lexical
from leadline.index.base import Entry, passage_id, wrong_size
from leadline.index.facets import facets
from leadline.index.sqlite import packing, rows
from leadline.index.sqlite.rows import CollectionRow

_VECTORS_HELD = 2000
"""FTS5 writes out all that it holds before each statement that has a trigger, so those are run many at a time."""
# A later entry may have replaced the chunk by then.
_VECTOR = "INSERT INTO vectors SELECT id, ? FROM chunks WHERE id = ?"
_UNEMBEDDED = "INSERT INTO unembedded SELECT id, collection, ? FROM chunks WHERE id = ?"


def create_words(db: sqlite3.Connection, collection: CollectionRow) -> None:
    """Terms arrive ready, with spaces between them, so the tokeniser only splits. `_postings` reads the index back."""
    db.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {collection.words} "
        "USING fts5(terms, columnsize = 0, tokenize = \"ascii tokenchars '._'\")"
    )
    db.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {collection.words}_postings USING fts5vocab({collection.words}, instance)"
    )


def drop_words(db: sqlite3.Connection, collection: CollectionRow) -> None:
    packing.drop(db, collection)
    db.execute(f"DROP TABLE {collection.words}_postings")
    db.execute(f"DROP TABLE {collection.words}")


def empty(db: sqlite3.Connection, collection: CollectionRow) -> None:
    """Remove all of a collection's documents. Its sync records stay."""
    drop_words(db, collection)
    create_words(db, collection)
    db.execute("DELETE FROM documents WHERE collection = ?", (collection.id,))
    db.execute(
        "UPDATE collections SET documents = 0, chunks = 0, dimensions = 0, generation = generation + 1 WHERE id = ?",
        (collection.id,),
    )


def delete(db: sqlite3.Connection, collection: CollectionRow, documents: Sequence[int]) -> int:
    """Remove these documents and all that hangs on them. Returns how many they were."""
    if documents:
        which = (rows.listed(documents),)
        chunks = db.execute(
            "SELECT id FROM chunks WHERE document IN (SELECT value FROM json_each(?))", which
        ).fetchall()
        db.executemany(f"DELETE FROM {collection.words} WHERE rowid = ?", chunks)
        db.execute("DELETE FROM documents WHERE id IN (SELECT value FROM json_each(?))", which)
        _count(db, collection, -len(documents), -len(chunks))
        if not rows.size(db, collection.id):  # It may now get another embedder.
            packing.drop(db, collection)
    return len(documents)


def put(db: sqlite3.Connection, collection: CollectionRow, entries: Iterable[Entry]) -> None:
    """Add documents, each in place of the one with its source and id."""
    vectors: list[tuple[bytes, int | None]] = []
    unembedded: list[tuple[str, int | None]] = []
    for entry in entries:
        document = entry.document
        collection = _fit_dimensions(db, collection, entry)
        identity = (collection.id, document.source, document.id)
        old = db.execute("SELECT id FROM documents WHERE collection = ? AND source = ? AND name = ?", identity)
        delete(db, collection, [row for (row,) in old])
        metadata = rows.encode(document.metadata)
        folded = document.source.casefold(), document.title.casefold()
        row = db.execute(
            "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*identity, entry.fingerprint, document.title, metadata, *folded),
        ).lastrowid
        layout = rows.encode((document.pages, document.headings, document.blocks))
        db.execute("INSERT INTO texts VALUES (?, ?, ?)", (row, layout, document.text))
        digests = facets(msgspec.json.decode(metadata))
        db.executemany("INSERT INTO facets VALUES (?, ?)", [(digest, row) for digest in digests])
        matrix = np.asarray(entry.vectors, "<f4")
        for at, (chunk, vector, (terms, keys)) in enumerate(zip(entry.chunks, matrix, entry.words(), strict=True)):
            place = (chunk.start, chunk.end, chunk.page, rows.encode(chunk.headings), chunk.context, chunk.text)
            grid = rows.encode(chunk.table) if chunk.table else None
            chunk_id = db.execute(
                "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    collection.id,
                    row,
                    passage_id(collection.name, document, chunk),
                    chunk.kind,
                    len(terms),
                    *place,
                    grid,
                ),
            ).lastrowid
            if at in entry.unembedded:
                unembedded.append((entry.unembedded[at], chunk_id))
            else:
                vectors.append((vector.tobytes(), chunk_id))
            _index(db, collection, chunk_id, terms, keys)
        _count(db, collection, 1, len(entry.chunks))
        if len(vectors) >= _VECTORS_HELD:
            db.executemany(_VECTOR, vectors)
            vectors.clear()
    db.executemany(_VECTOR, vectors)
    if unembedded:
        db.executemany(_UNEMBEDDED, unembedded)


def terms_are_current(db: sqlite3.Connection) -> bool:
    """Whether the file's terms were made as this process makes them."""
    return bool(db.execute("SELECT value FROM properties WHERE name = 'terms'").fetchone() == (index_version(),))


def renew_terms(db: sqlite3.Connection) -> None:
    """Derive all terms and subjects from the stored chunks again, if they are not current. No model is needed."""
    if terms_are_current(db):
        return
    db.execute("DELETE FROM subjects")
    for (name,) in db.execute("SELECT name FROM collections").fetchall():
        collection = rows.required_collection(db, name)
        drop_words(db, collection)
        create_words(db, collection)
        for document, source, document_id, title in db.execute(
            "SELECT id, source, name, title FROM documents WHERE collection = ? ORDER BY id", (collection.id,)
        ):
            chunks = _stored_chunks(db, document)
            words = lexical.indexed(source, document_id, title, list(chunks.values()))
            for chunk_id, (terms, keys) in zip(chunks, words, strict=True):
                db.execute("UPDATE chunks SET terms = ? WHERE id = ?", (len(terms), chunk_id))
                _index(db, collection, chunk_id, terms, keys)
        _count(db, collection, 0, 0)
        packing.keep_up(db, name)
    db.execute("INSERT OR REPLACE INTO properties VALUES ('terms', ?)", (index_version(),))


def index_version() -> str:
    return f"{terms_version()} lexical {lexical.VERSION}"


def _stored_chunks(db: sqlite3.Connection, document: int) -> dict[int, Chunk]:
    found = db.execute(
        'SELECT id, text, start, "end", headings, kind, context FROM chunks WHERE document = ? ORDER BY id', (document,)
    )
    return {
        row: Chunk(
            text=text, start=start, end=end, headings=rows.decode(above, rows.Headings), kind=kind, context=context
        )
        for row, text, start, end, above, kind, context in found
    }


def _index(
    db: sqlite3.Connection, collection: CollectionRow, chunk: int | None, terms: list[str], subjects: set[str]
) -> None:
    db.execute(f"INSERT INTO {collection.words} (rowid, terms) VALUES (?, ?)", (chunk, " ".join(terms)))
    db.executemany("INSERT INTO subjects VALUES (?, ?)", [(key, chunk) for key in subjects])


def _fit_dimensions(db: sqlite3.Connection, collection: CollectionRow, entry: Entry) -> CollectionRow:
    if not entry.chunks:
        return collection
    dimensions = entry.vectors.shape[1]
    if not collection.dimensions:
        db.execute("UPDATE collections SET dimensions = ? WHERE id = ?", (dimensions, collection.id))
        return collection.replace(dimensions=dimensions)
    if dimensions != collection.dimensions:
        raise wrong_size(collection.name, collection.dimensions, dimensions)
    return collection


def _count(db: sqlite3.Connection, collection: CollectionRow, documents: int, chunks: int) -> None:
    db.execute(
        "UPDATE collections SET documents = documents + ?, chunks = chunks + ?, generation = generation + 1 "
        "WHERE id = ?",
        (documents, chunks, collection.id),
    )
