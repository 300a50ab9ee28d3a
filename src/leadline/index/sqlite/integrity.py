"""Whether the file is whole, and its documents, chunks, words and vectors agree. It only reads."""

import re
import sqlite3
from collections.abc import Iterator

import numpy as np

from leadline.core.errors import command_line
from leadline.index.sqlite import backlog, cells, rows, segments
from leadline.index.sqlite.formats import DamageError
from leadline.index.sqlite.rows import CollectionRow

_LENGTH_TOLERANCE = 0.01


def faults(db: sqlite3.Connection) -> Iterator[str]:
    """What `reindex` would mend, with the cure. Damage that it would not mend is raised."""
    broken_indexes = set()
    for (verdict,) in db.execute("PRAGMA integrity_check").fetchall():
        # Newer versions of SQLite check the keyword indexes too, and those can be mended.
        if index := re.search(r"(?i)fts5.*\b(words_\d+)\b", verdict):
            broken_indexes.add(index[1])
        elif verdict != "ok":
            raise DamageError(verdict.splitlines()[-1])
    if stray := db.execute("PRAGMA foreign_key_check").fetchone():
        raise DamageError(f"a row of {stray[0]} has lost its row in {stray[2]}")
    for name, documents, chunks in db.execute("SELECT name, documents, chunks FROM collections").fetchall():
        collection = rows.required_collection(db, name)
        agreements = {
            "counts": _counts(db, collection) == (documents, chunks),
            "chunks": _chunks_agree(db, collection),
            "keyword index": collection.words not in broken_indexes and _words_agree(db, collection),
            "vectors": _vectors_agree(db, collection),
            "pack": _pack_agrees(db, collection),
        }
        if wrong := [part for part, agrees in agreements.items() if not agrees]:
            yield (
                f"The collection {name!r} is damaged in its {' and '.join(wrong)}. To make it again from its stored "
                f"text, run: {command_line('leadline', 'reindex', '-c', name)}"
            )


def _counts(db: sqlite3.Connection, collection: CollectionRow) -> tuple[int, ...]:
    return tuple(
        db.execute(f"SELECT count(*) FROM {table} WHERE collection = ?", (collection.id,)).fetchone()[0]
        for table in ("documents", "chunks")
    )


def _chunks_agree(db: sqlite3.Connection, collection: CollectionRow) -> bool:
    documents = db.execute(
        "SELECT id, name, source, title, text, layout, metadata FROM documents "
        "LEFT JOIN texts ON document = id WHERE collection = ?",
        (collection.id,),
    )
    for row, name, source, title, text, layout, metadata in documents:
        if text is None:
            raise DamageError(f"the text of {source} is missing")
        whole = rows.document(name, source, title, text, layout, metadata).text
        chunks = db.execute('SELECT start, "end", text FROM chunks WHERE document = ?', (row,))
        if any(whole[start:end] != part for start, end, part in chunks):
            return False
    return True


def _words_agree(db: sqlite3.Connection, collection: CollectionRow) -> bool:
    """FTS5's own check counts as a write, so the index is read back and compared by a checksum."""
    checksums = (
        f"SELECT (SELECT count(*) FROM {collection.words}), count(*), coalesce(sum(doc), 0) "
        f"FROM {collection.words}_postings",
        "SELECT count(*), coalesce(sum(terms), 0), coalesce(sum(terms * id), 0) FROM chunks "
        f"WHERE collection = {collection.id}",
    )
    indexed, stored = (db.execute(sql).fetchone() for sql in checksums)
    return bool(indexed == stored)


def _vectors_agree(db: sqlite3.Connection, collection: CollectionRow) -> bool:
    found = db.execute(
        "SELECT vector FROM chunks LEFT JOIN vectors ON chunk = id "
        "WHERE collection = ? AND chunks.id NOT IN (SELECT value FROM json_each(?))",
        (collection.id, rows.listed(backlog.waiting(db, collection.id))),
    )
    while blobs := [blob for (blob,) in found.fetchmany(2048)]:
        if not all(isinstance(blob, bytes) and len(blob) == 4 * collection.dimensions for blob in blobs):
            return False
        vectors = np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), -1)
        with np.errstate(all="ignore"):
            lengths = np.linalg.norm(vectors, axis=1)
        if not np.all((lengths == 0) | (abs(lengths - 1) < _LENGTH_TOLERANCE)):
            return False
    return True


def _pack_agrees(db: sqlite3.Connection, collection: CollectionRow) -> bool:
    if not (pack := rows.find_pack(db, collection.id)):
        return True
    removed = rows.tombstones(db, collection.id)
    try:
        return segments.agree(db, collection, pack.last, removed) and cells.agree(db, collection, removed)
    except DamageError:
        return False
