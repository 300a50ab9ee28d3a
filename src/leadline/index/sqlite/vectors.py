"""Whole vectors in memory. Each generation takes over what it can from the one before, and reads the rest."""

import sqlite3
import threading

import numpy as np
from numpy.typing import NDArray

from leadline.index.sqlite import rows

_PER_READ = 2048
_ROOM = 1.5
"""Rows that were never written take no memory."""


class Vectors:
    """`matrix` has a row for each of the sorted `ids`, and never changes.

    While documents are only being added, each generation writes its new rows behind those of the last. A search
    beside an `add` would otherwise copy the whole matrix after every commit.
    """

    def __init__(self, db: sqlite3.Connection, ids: NDArray[np.int64], size: int, earlier: "Vectors | None") -> None:
        self._ids = ids
        self._unclaimed = threading.Lock()
        missing = np.arange(len(ids))
        if earlier and earlier.matrix.shape[1] == size and earlier._hands_room_to(ids):
            self._room: NDArray[np.float32] = earlier._room
            missing = missing[len(earlier._ids) :]
        else:
            self._room = np.empty((int(len(ids) * _ROOM), size), np.float32)
            if earlier:
                _, here, there = np.intersect1d(ids, earlier._ids, assume_unique=True, return_indices=True)
                for some in batches(len(here)):
                    self._room[here[some]] = earlier.matrix[there[some]]
                missing = np.delete(missing, here)
        for some in batches(len(missing)):
            self._room[missing[some]] = read(db, ids[missing[some]], size)
        self.matrix: NDArray[np.float32] = self._room[: len(ids)]

    def _hands_room_to(self, ids: NDArray[np.int64]) -> bool:
        """Only one successor may write there."""
        follows = len(ids) <= len(self._room) and np.array_equal(ids[: len(self._ids)], self._ids)
        return follows and self._unclaimed.acquire(blocking=False)


def read(db: sqlite3.Connection, ids: NDArray[np.int64], size: int) -> NDArray[np.float32]:
    blobs = db.execute(
        "SELECT vector FROM json_each(?) AS wanted CROSS JOIN vectors ON chunk = wanted.value",
        (rows.listed(ids.tolist()),),
    )
    return rows.unpacked([blob for (blob,) in blobs], "<f4", len(ids) * size).reshape(len(ids), size)


def batches(count: int) -> list[slice]:
    return [slice(start, start + _PER_READ) for start in range(0, count, _PER_READ)]
