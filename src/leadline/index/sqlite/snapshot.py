"""One state of a collection, in memory: its pack, if it has one, and the chunks outside that.

It takes over from the state before it all that has not changed, so a write costs the next search little.
"""

import sqlite3
import threading
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from leadline.index.sqlite import backlog, rows, vectors
from leadline.index.sqlite.cells import Cells, Filed
from leadline.index.sqlite.part import Allowed, Part
from leadline.index.sqlite.quantising import Floats
from leadline.index.sqlite.rows import CollectionRow, Ids, PackRow
from leadline.index.sqlite.segments import Places, Segments, Unpacked
from leadline.index.sqlite.vectors import Vectors

_RESCORED_PER_HIT = 3
_RESCORED_AT_LEAST = 150
"""The estimates choose so many vectors to read. See benchmarks/search.py for the recall."""
_NONE = np.empty(0, np.int64)


class _Pack:
    """A pack as it was written. Its cells are read on first use."""

    def __init__(self, db: sqlite3.Connection, collection: CollectionRow, row: PackRow) -> None:
        self.key = collection.id, row.generation
        self.segments = Segments(db, collection)
        self._collection = collection
        self._cells: Cells | None = None
        self._filed: WeakKeyDictionary[Allowed, Filed] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def likeliest(self, db: sqlite3.Connection, query: Floats, allowed: Allowed, wanted: int) -> Ids:
        with self._lock:
            cells = self._cells = self._cells or Cells(db, self._collection)
            if allowed not in self._filed:
                self._filed[allowed] = cells.filed(self.segments.columns.ids[allowed.places])
            among = self._filed[allowed]
        return cells.likeliest(query, among, wanted)


class _Loose(NamedTuple):
    """The vectors that are in no cell, and the places of their chunks in each part."""

    ids: Ids
    matrix: Floats
    places: list[Places]


class Snapshot:
    """Every method takes a transaction that sees this same generation. None of its `parts` is empty."""

    def __init__(self, db: sqlite3.Connection, collection: CollectionRow, earlier: "Snapshot | None") -> None:
        self.collection = collection
        self.parts: list[Part] = []
        self._pack: _Pack | None = None
        self._lock = threading.Lock()
        self._loose: _Loose | None = None
        self._latest: Vectors | None = earlier._latest if earlier else None  # of this generation or an earlier one
        if row := rows.find_pack(db, collection.id):
            self._removed: Ids = rows.tombstones(db, collection.id)
            if earlier and earlier._pack and earlier._pack.key == (collection.id, row.generation):
                self._pack = earlier._pack
                self.parts = earlier.parts[:1] if np.array_equal(earlier._removed, self._removed) else []
            self._pack = self._pack or _Pack(db, collection, row)
            self.parts = self.parts or [Part(collection, self._pack.segments, self._removed)]
        unpacked = Unpacked(db, collection, row.last if row else 0)
        if len(unpacked.columns.ids):
            self.parts.append(Part(collection, unpacked, _NONE))

    def near(self, db: sqlite3.Connection, query: Floats, allowed: Sequence[Allowed], k: int) -> tuple[Ids, Floats]:
        """Chunks among which are the nearest `k`, with their exact cosines. `allowed` has an item for each part."""
        loose = self._loose_vectors(db)
        seen = np.concatenate([each.has(places) for each, places in zip(allowed, loose.places, strict=True)])
        # A matrix product would wake BLAS's threads, which then spin on the cores that the encoders need.
        ids, cosines = loose.ids[seen], np.vecdot(loose.matrix, query)[seen]
        if not self._pack:
            return ids, cosines
        likely = np.sort(self._pack.likeliest(db, query, allowed[0], max(_RESCORED_PER_HIT * k, _RESCORED_AT_LEAST)))
        return np.append(likely, ids), np.append(np.vecdot(vectors.read(db, likely, len(query)), query), cosines)

    def _loose_vectors(self, db: sqlite3.Connection) -> _Loose:
        with self._lock:
            if self._loose is None:
                if self._pack:
                    ids = np.sort(rows.ids(db, "SELECT chunk FROM loose WHERE collection = ?", self.collection.id))
                else:
                    ids = np.setdiff1d(self.parts[0].ids, backlog.waiting(db, self.collection.id), assume_unique=True)
                self._latest = Vectors(db, ids, self.collection.dimensions, self._latest)
                found = (rows.located(part.ids, ids) for part in self.parts)
                self._loose = _Loose(ids, self._latest.matrix, [at[held].astype(np.int32) for at, held in found])
            return self._loose
