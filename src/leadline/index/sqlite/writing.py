"""Changes to the tables. Each function runs inside its caller's transaction."""

import sqlite3
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from leadline.core.errors import StoreError
from leadline.core.records import Chunk
from leadline.core.text.words import terms_version
from leadline.index import lexical
from leadline.index.base import Entry, passage_id
from leadline.index.facets import facets
from leadline.index.sqlite import rows
from leadline.index.sqlite.rows import Shelf


def create_words(db: sqlite3.Connection, shelf: Shelf) -> None:
    """Terms arrive ready, with spaces between them, so the tokeniser only splits. `_postings` reads the index back."""
    db.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {shelf.words} "
        "USING fts5(terms, columnsize = 0, tokenize = \"ascii tokenchars '._'\")"
    )
    db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {shelf.words}_postings USING fts5vocab({shelf.words}, instance)")


def drop_words(db: sqlite3.Connection, shelf: Shelf) -> None:
    db.execute(f"DROP TABLE {shelf.words}_postings")
    db.execute(f"DROP TABLE {shelf.words}")


def empty(db: sqlite3.Connection, shelf: Shelf) -> None:
    """Remove all of a collection's documents. Its stamps stay."""
    drop_words(db, shelf)
    create_words(db, shelf)
    db.execute("DELETE FROM documents WHERE collection = ?", (shelf.id,))
    db.execute(
        "UPDATE collections SET documents = 0, chunks = 0, dimensions = 0, generation = generation + 1 WHERE id = ?",
        (shelf.id,),
    )


def delete(db: sqlite3.Connection, shelf: Shelf, documents: Sequence[int]) -> int:
    """Remove these documents and all that hangs on them. Returns how many they were."""
    if documents:
        which = (rows.listed(documents),)
        chunks = db.execute(
            "SELECT id FROM chunks WHERE document IN (SELECT value FROM json_each(?))", which
        ).fetchall()
        db.executemany(f"DELETE FROM {shelf.words} WHERE rowid = ?", chunks)
        db.execute("DELETE FROM documents WHERE id IN (SELECT value FROM json_each(?))", which)
        _count(db, shelf, -len(documents), -len(chunks))
    return len(documents)


def put(db: sqlite3.Connection, collection: str, entries: Iterable[Entry]) -> None:
    """Add documents, each in place of the one with its source and id."""
    shelf = rows.required_shelf(db, collection)
    for entry in entries:
        document = entry.document
        shelf = _fit_dimensions(db, shelf, collection, entry)
        identity = (shelf.id, document.source, document.id)
        old = db.execute("SELECT id FROM documents WHERE collection = ? AND source = ? AND name = ?", identity)
        delete(db, shelf, [row for (row,) in old])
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
        subjects = lexical.chunk_subjects(document.title, entry.chunks)
        for chunk, vector, keys in zip(entry.chunks, np.asarray(entry.vectors, "<f4"), subjects, strict=True):
            terms = lexical.chunk_terms(document.title, chunk)
            place = (chunk.start, chunk.end, chunk.page, rows.encode(chunk.headings), chunk.context, chunk.text)
            grid = rows.encode(chunk.table) if chunk.table else None
            chunk_id = db.execute(
                "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (shelf.id, row, passage_id(collection, document, chunk), chunk.kind, len(terms), *place, grid),
            ).lastrowid
            db.execute("INSERT INTO vectors VALUES (?, ?)", (chunk_id, vector.tobytes()))
            _index(db, shelf, chunk_id, terms, keys)
        _count(db, shelf, 1, len(entry.chunks))


def terms_are_current(db: sqlite3.Connection) -> bool:
    """Whether the file's terms were made as this process makes them."""
    return bool(db.execute("SELECT value FROM properties WHERE name = 'terms'").fetchone() == (terms_version(),))


def renew_terms(db: sqlite3.Connection) -> None:
    """Derive all terms and subjects from the stored chunks again, if they are not current. No model is needed."""
    if terms_are_current(db):
        return
    db.execute("DELETE FROM subjects")
    for (name,) in db.execute("SELECT name FROM collections").fetchall():
        shelf = rows.required_shelf(db, name)
        drop_words(db, shelf)
        create_words(db, shelf)
        for document, title in db.execute(
            "SELECT id, title FROM documents WHERE collection = ? ORDER BY id", (shelf.id,)
        ):
            chunks = _stored_chunks(db, document)
            subjects = lexical.chunk_subjects(title, list(chunks.values()))
            for (chunk_id, chunk), keys in zip(chunks.items(), subjects, strict=True):
                terms = lexical.chunk_terms(title, chunk)
                db.execute("UPDATE chunks SET terms = ? WHERE id = ?", (len(terms), chunk_id))
                _index(db, shelf, chunk_id, terms, keys)
        _count(db, shelf, 0, 0)
    db.execute("INSERT OR REPLACE INTO properties VALUES ('terms', ?)", (terms_version(),))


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


def _index(db: sqlite3.Connection, shelf: Shelf, chunk: int | None, terms: list[str], subjects: set[str]) -> None:
    db.execute(f"INSERT INTO {shelf.words} (rowid, terms) VALUES (?, ?)", (chunk, " ".join(terms)))
    db.executemany("INSERT INTO subjects VALUES (?, ?)", [(key, chunk) for key in subjects])


def _fit_dimensions(db: sqlite3.Connection, shelf: Shelf, collection: str, entry: Entry) -> Shelf:
    if not entry.chunks:
        return shelf
    dimensions = entry.vectors.shape[1]
    if not shelf.dimensions:
        db.execute("UPDATE collections SET dimensions = ? WHERE id = ?", (dimensions, shelf.id))
        return shelf.replace(dimensions=dimensions)
    if dimensions != shelf.dimensions:
        raise StoreError(
            f"The collection {collection!r} holds vectors of {shelf.dimensions} numbers, and its embedder now gives "
            f"{dimensions}. Run `leadline reindex` on it."
        )
    return shelf


def _count(db: sqlite3.Connection, shelf: Shelf, documents: int, chunks: int) -> None:
    db.execute(
        "UPDATE collections SET documents = documents + ?, chunks = chunks + ?, generation = generation + 1 "
        "WHERE id = ?",
        (documents, chunks, shelf.id),
    )
