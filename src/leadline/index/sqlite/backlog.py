"""The chunks that are stored and have no vector yet.

Such a chunk has a row in `unembedded` and none in `vectors`. It keeps its id when it gains its vector, which from then
on never changes, and the collection's generation moves on.
"""

import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from leadline.index.base import Waiting, wrong_size
from leadline.index.sqlite import packing, rows
from leadline.index.sqlite.database import Database

_PER_READ = 256


class SQLiteBacklog:
    """A `Backlog`."""

    def __init__(self, database: Database, collection: str) -> None:
        self._database, self._collection = database, collection

    def characters(self) -> int:
        with self._database.reading() as db:
            sql = "SELECT total(length(text)) FROM unembedded WHERE collection = ?"
            return int(db.execute(sql, (rows.required_collection(db, self._collection).id,)).fetchone()[0])

    def __iter__(self) -> Iterator[Waiting]:
        """Each page has a transaction of its own. One long one would let the write-ahead log grow without end."""
        last = 0
        while page := self._after(last):
            yield from page
            last = page[-1].key

    def fill(self, keys: Sequence[int], vectors: NDArray[np.float32]) -> None:
        with self._database.writing() as db:
            stored = rows.required_collection(db, self._collection)
            if vectors.shape[1] != stored.dimensions:
                raise wrong_size(stored.name, stored.dimensions, vectors.shape[1])
            for key, vector in zip(keys, np.asarray(vectors, "<f4"), strict=True):
                if db.execute("DELETE FROM unembedded WHERE chunk = ? AND collection = ?", (key, stored.id)).rowcount:
                    db.execute("INSERT INTO vectors VALUES (?, ?)", (key, vector.tobytes()))
            db.execute("UPDATE collections SET generation = generation + 1 WHERE id = ?", (stored.id,))
            packing.keep_up(db, stored.name, syncing=True)

    def _after(self, last: int) -> list[Waiting]:
        with self._database.reading() as db:
            found = db.execute(
                "SELECT unembedded.chunk, source, unembedded.text FROM unembedded "
                "CROSS JOIN chunks ON chunks.id = chunk CROSS JOIN documents ON documents.id = document "
                "WHERE unembedded.collection = ? AND chunk > ? ORDER BY chunk LIMIT ?",
                (rows.required_collection(db, self._collection).id, last, _PER_READ),
            )
            return [Waiting(*row) for row in found]


def is_kept(db: sqlite3.Connection) -> bool:
    """Whether the file has a place for such chunks."""
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'unembedded'").fetchone())


def waiting(db: sqlite3.Connection, collection: int) -> list[int]:
    """The ids of a collection's chunks that have no vector yet, in order."""
    sql = "SELECT chunk FROM unembedded WHERE collection = ? ORDER BY chunk"
    return [chunk for (chunk,) in db.execute(sql, (collection,))] if is_kept(db) else []
