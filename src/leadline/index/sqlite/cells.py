"""A pack's vectors, quantised and filed by their nearest centroid. They name the few vectors that are worth reading."""

import math
import sqlite3
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leadline.index.sqlite import quantising, rows, vectors
from leadline.index.sqlite.quantising import BLOCK, Blocks, Codes, Floats
from leadline.index.sqlite.rows import CollectionRow, Ids

_CELLS_PER_ROOT = 4
_SAMPLE_PER_CELL = 32
_GROWTH = 1.5
"""The centroids are chosen again when there are so many times the vectors that they were chosen for."""
_PROBES = 300
"""A query scans as many codes as this many cells hold, times the root of the share that it may see. See
benchmarks/search.py for the recall."""
_SCANNED_PER_WANTED = 50
_COPIED_SHARE = 1 / 8
"""A cache line holds eight codes' words, so a filter that allows a smaller share needs a line for each code."""
_ALL = "SELECT id FROM chunks WHERE collection = ?"
_LOOSE = "SELECT chunk FROM loose WHERE collection = ?"


class Filed(NamedTuple):
    """The codes that a search may see: their positions in order, and where each cell's begin among those."""

    positions: NDArray[np.int32]
    bounds: NDArray[np.intp]
    copy: Codes | None
    """Just those codes, if they are few. Picked from among the others, each would cost a miss of the CPU's cache."""


class Cells:
    """All of a pack's cells in memory, end to end."""

    def __init__(self, db: sqlite3.Connection, collection: CollectionRow) -> None:
        size = collection.dimensions
        own = "FROM cells WHERE collection = ? ORDER BY id"
        sizes = db.execute(f"SELECT length(chunks) / 8 {own}", (collection.id,))
        self._bounds = np.cumsum([0, *(count for (count,) in sizes)])
        total = self._bounds[-1]
        self._centroids = np.empty((len(self._bounds) - 1, size), np.float32)
        self.ids = np.empty(total, np.int64)
        room = total + -total % BLOCK
        self._codes = Codes(np.zeros((quantising.words_for(size), room), np.uint64), np.zeros((2, room), np.float32))
        for at, stored in enumerate(db.execute(f"SELECT centroid, chunks, signs, factors {own}", (collection.id,))):
            span = slice(*self._bounds[at : at + 2])
            self._centroids[at], self.ids[span], codes = _decoded(size, *stored)
            self._codes.signs[:, span], self._codes.factors[:, span] = codes
        # Each id's position, or -1. Ids are dense, and sorting a million would take longer than reading them did.
        self._lowest = int(self.ids.min()) - 1 if total else 0
        self._positions = np.full(self.ids.max(initial=0) - self._lowest + 2, -1, np.int32)
        self._positions[self.ids - self._lowest] = np.arange(total, dtype=np.int32)

    def filed(self, ids: Ids) -> Filed:
        positions = np.sort(self._positions.take(ids - self._lowest, mode="clip"))
        positions = positions[np.searchsorted(positions, np.int32(0)) :]
        is_sparse = len(positions) <= _COPIED_SHARE * len(self.ids)
        copy = self._codes.at(positions) if is_sparse else None
        return Filed(positions, np.searchsorted(positions, self._bounds.astype(np.int32)), copy)

    def likeliest(self, query: Floats, among: Filed, wanted: int) -> Ids:
        """The chunks that seem nearest. The nearest cells are scanned until enough of their codes were allowed."""
        if len(among.positions) <= wanted:
            return self.ids[among.positions]
        with_centroids = np.vecdot(self._centroids, query)
        order, sizes = np.argsort(-with_centroids), np.diff(among.bounds)
        enough = _PROBES * math.sqrt(len(among.positions) * len(self.ids)) / len(order)
        enough = max(enough, _SCANNED_PER_WANTED * wanted)
        chosen = np.sort(order[: np.searchsorted(np.cumsum(sizes[order]), enough) + 1])
        starts, ends = among.bounds[chosen], among.bounds[chosen + 1]
        if len(among.positions) < len(self.ids):
            places, products = rows.ranges(starts, ends), np.repeat(with_centroids[chosen], ends - starts)
            if among.copy:
                best = quantising.likeliest(among.copy, Blocks(places, 1), query, products, wanted)
                return self.ids[among.positions[best]]
            scanned = Blocks(among.positions[places].astype(np.intp), 1)
        else:  # A few of the neighbouring cells' codes come along.
            scanned = Blocks(rows.distinct(rows.ranges(starts // BLOCK, -(-ends // BLOCK))), BLOCK)
            products = np.repeat(with_centroids, np.diff(scanned.before(self._bounds)))
        return self.ids[quantising.likeliest(self._codes, scanned, query, products, wanted)]


def update(db: sqlite3.Connection, collection: CollectionRow, trained: int, removed: Ids) -> int:
    """Take removed chunks out, and file the loose vectors. Returns how many vectors the centroids were chosen for."""
    if len(removed):
        _purge(db, collection, removed)
    filed = rows.ids(db, "SELECT length(chunks) / 8 FROM cells WHERE collection = ?", collection.id).sum()
    loose = _meaningful(db, collection, _LOOSE)
    if not filed or filed + len(loose) > _GROWTH * trained:
        return _begin_anew(db, collection)
    if len(loose):
        _add(db, collection, loose)
    return trained


def agree(db: sqlite3.Connection, collection: CollectionRow, removed: Ids) -> bool:
    """Whether each vector is in one cell, or else loose."""
    filed, loose = Cells(db, collection).ids, _meaningful(db, collection, _LOOSE)
    held = np.sort(np.append(filed[~np.isin(filed, removed)], loose))
    return np.array_equal(held, _meaningful(db, collection, _ALL))


def _begin_anew(db: sqlite3.Connection, collection: CollectionRow) -> int:
    db.execute("DELETE FROM cells WHERE collection = ?", (collection.id,))
    if len(ids := _meaningful(db, collection, _ALL)):
        count = _CELLS_PER_ROOT * math.isqrt(len(ids))
        sample = np.random.default_rng(0).permutation(ids)[: _SAMPLE_PER_CELL * count]
        centroids = quantising.train(vectors.read(db, sample, collection.dimensions), count)
        for members in _by_nearest(db, ids, centroids).values():
            _create(db, collection, members)
    return len(ids)


def _add(db: sqlite3.Connection, collection: CollectionRow, ids: Ids) -> None:
    size = collection.dimensions
    cells, blobs = zip(
        *db.execute("SELECT id, centroid FROM cells WHERE collection = ?", (collection.id,)), strict=True
    )
    for at, members in _by_nearest(db, ids, rows.unpacked(blobs, f"<{size}f4", len(cells))).items():
        stored = db.execute("SELECT centroid, chunks, signs, factors FROM cells WHERE id = ?", (cells[at],)).fetchone()
        centroid, held, codes = _decoded(size, *stored)
        added = quantising.encode(vectors.read(db, members, size), centroid)
        pairs = (held, members), (codes.signs, added.signs), (codes.factors, added.factors)
        joined = (np.hstack(pair).tobytes() for pair in pairs)
        db.execute("UPDATE cells SET chunks = ?, signs = ?, factors = ? WHERE id = ?", (*joined, cells[at]))


def _purge(db: sqlite3.Connection, collection: CollectionRow, removed: Ids) -> None:
    """A centroid is the mean of its cell's vectors, and so tells of each. It goes with them."""
    for cell, blob in db.execute("SELECT id, chunks FROM cells WHERE collection = ?", (collection.id,)).fetchall():
        held = rows.unpacked([blob], "<i8")
        if (gone := rows.located(removed, held)[1]).any():
            db.execute("DELETE FROM cells WHERE id = ?", (cell,))
            if not gone.all():
                _create(db, collection, held[~gone])


def _create(db: sqlite3.Connection, collection: CollectionRow, members: Ids) -> None:
    matrix = vectors.read(db, members, collection.dimensions)
    centroid = quantising.centroid(matrix)
    arrays = centroid, members, *quantising.encode(matrix, centroid)
    db.execute("INSERT INTO cells VALUES (NULL, ?, ?, ?, ?, ?)", (collection.id, *(each.tobytes() for each in arrays)))


def _by_nearest(db: sqlite3.Connection, ids: Ids, centroids: Floats) -> dict[int, Ids]:
    batches = (vectors.read(db, ids[some], centroids.shape[1]) for some in vectors.batches(len(ids)))
    nearest = np.concatenate([quantising.nearest(batch, centroids) for batch in batches])
    return {at: ids[members] for at, members in quantising.grouped(nearest).items()}


def _meaningful(db: sqlite3.Connection, collection: CollectionRow, chunks: str) -> Ids:
    """Of the chunks that a query lists, those that have a vector which is not all zero."""
    sql = f"SELECT chunk FROM vectors WHERE chunk IN ({chunks}) AND vector != zeroblob(?)"
    return np.sort(rows.ids(db, sql, collection.id, 4 * collection.dimensions))


def _decoded(size: int, centroid: bytes, chunks: bytes, signs: bytes, factors: bytes) -> tuple[Floats, Ids, Codes]:
    ids, words = rows.unpacked([chunks], "<i8"), quantising.words_for(size)
    codes = Codes(
        rows.unpacked([signs], "<u8", words * len(ids)).reshape(words, -1),
        rows.unpacked([factors], "<f4", 2 * len(ids)).reshape(2, -1),
    )
    return rows.unpacked([centroid], "<f4", size), ids, codes
