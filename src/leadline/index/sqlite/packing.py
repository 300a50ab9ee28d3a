"""Keeping a large collection's pack: a copy of what searches read, laid out so that they read little of it.

Its `segments` hold the words, and its `cells` the vectors. They lie in the same file as the chunks and change in the
same transactions, so no crash, copy or other process can part the two. Triggers note what has changed since the last
packing, and a search reads that much from the chunks' own rows.
"""

import sqlite3
from pathlib import Path

from leadline.index.sqlite import cells, rows, segments
from leadline.index.sqlite.rows import CollectionRow

FROM_CHUNKS = 30_000
"""A smaller collection has no pack, and all of its vectors are compared with each query."""
SLACK = 2_000
"""So many chunks or vectors outside the pack slow a search by about a millisecond."""
SLACK_IN_A_SYNC = 60_000
"""Nearly a full segment, so that a long sync packs each chunk's words once."""


def is_due(db: sqlite3.Connection, collection: CollectionRow, *, syncing: bool = False) -> bool:
    slack = SLACK_IN_A_SYNC if syncing else SLACK
    if not (pack := rows.find_pack(db, collection.id)):
        return rows.size(db, collection.id) >= max(FROM_CHUNKS, slack)
    (outside,) = db.execute(
        "SELECT max((SELECT count(*) FROM chunks WHERE collection = :own AND id > :last), "
        "(SELECT count(*) FROM loose WHERE collection = :own))",
        {"own": collection.id, "last": pack.last},
    ).fetchone()
    return bool(outside >= slack)


def keep_up(db: sqlite3.Connection, name: str, *, syncing: bool = False) -> None:
    """Pack a collection, if it is large and too much lies outside its pack."""
    if is_due(db, collection := rows.required_collection(db, name), syncing=syncing):
        _pack(db, collection)


def purge(db: sqlite3.Connection) -> None:
    """Take all that came from removed chunks out of every pack."""
    if rows.has_packs(db):
        found = db.execute("SELECT name FROM collections WHERE id IN (SELECT collection FROM tombstones)")
        for (name,) in found.fetchall():
            _pack(db, rows.required_collection(db, name))


def drop(db: sqlite3.Connection, collection: CollectionRow) -> None:
    if rows.has_packs(db):
        db.execute("DELETE FROM packs WHERE collection = ?", (collection.id,))


def _pack(db: sqlite3.Connection, collection: CollectionRow) -> None:
    own = collection.id
    db.execute("UPDATE collections SET generation = generation + 1 WHERE id = ?", (own,))
    if rows.size(db, collection.id) < FROM_CHUNKS:
        drop(db, collection)
        return
    pack = rows.find_pack(db, own) or _begin(db, collection)
    removed = rows.tombstones(db, own)
    last = segments.update(db, collection, pack.last, removed)
    trained = cells.update(db, collection, pack.trained, removed)
    db.execute("DELETE FROM tombstones WHERE collection = ?", (own,))
    db.execute("DELETE FROM loose WHERE collection = ?", (own,))
    db.execute(
        "UPDATE packs SET generation = ?, last = ?, trained = ? WHERE collection = ?",
        (collection.generation + 1, last, trained, own),
    )


def _begin(db: sqlite3.Connection, collection: CollectionRow) -> rows.PackRow:
    if not rows.has_packs(db):
        for statement in (Path(__file__).parent / "packs.sql").read_text(encoding="utf-8").split(";\n"):
            db.execute(statement)
    db.execute("INSERT INTO packs (collection) VALUES (?)", (collection.id,))
    return rows.PackRow(0, 0, 0)
