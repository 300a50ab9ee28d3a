"""One state of a collection, as arrays in memory with a place for each chunk.

FTS5 keeps the postings, and BM25 is worked out here. Its own `bm25()` reads a row for each match, knows nothing of a
filter or of other collections, and gives nearly nothing for a term that half of a small collection holds.
"""

import sqlite3
import threading
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Kind
from leadline.index.facets import facets
from leadline.index.sqlite.formats import DamageError
from leadline.index.sqlite.rows import CollectionRow
from leadline.index.sqlite.vectors import Vectors

Places = NDArray[np.intp]
Postings = tuple[Places, NDArray[np.float32]]
"""The places of the chunks that hold a term, and how often each does."""

_KINDS: tuple[Kind, ...] = get_args(Kind)
_KIND_NUMBER = "CASE kind " + " ".join(f"WHEN '{kind}' THEN {number}" for number, kind in enumerate(_KINDS)) + " END"
_KEPT_POSTINGS = 4_000_000  # 48 MB
_TERM_OVERHEAD = 32  # what a term costs to keep, in postings


def _integers(joined: str | None) -> NDArray[np.int64]:
    """Parse a `group_concat`, which crosses into Python several times faster than its rows would."""
    return np.fromstring(joined or "", np.int64, sep=",")


class Snapshot:
    """Every method takes a transaction that sees this same generation. Vectors and postings are read on first use."""

    def __init__(self, db: sqlite3.Connection, collection: CollectionRow, earlier: "Snapshot | None") -> None:
        self.collection = collection
        columns = db.execute(
            f"SELECT group_concat(id), group_concat(document), group_concat(terms), group_concat({_KIND_NUMBER}) "
            "FROM chunks WHERE collection = ?",
            (collection.id,),
        ).fetchone()
        ids, documents, lengths, kinds = map(_integers, columns)
        order = np.argsort(ids, kind="stable")
        self.ids, self.lengths = ids[order], lengths[order].astype(np.float32)
        self.total_length = int(lengths.sum())
        self._documents, self._kinds = documents[order], kinds[order].astype(np.int8)
        self._lock = threading.Lock()
        self._vectors: Vectors | None = None
        self._latest: Vectors | None = earlier._latest if earlier else None  # of this generation or an earlier one
        self._postings: dict[str, Postings] = {}
        self._kept = 0

    def places(self, ids: NDArray[np.int64]) -> tuple[Places, NDArray[np.bool_]]:
        """The place of each chunk id, and whether it is one of this collection's at all."""
        if not len(self.ids):
            return np.zeros(len(ids), np.intp), np.zeros(len(ids), np.bool_)
        places = np.minimum(np.searchsorted(self.ids, ids), len(self.ids) - 1)
        return places, self.ids[places] == ids

    def allowed(self, db: sqlite3.Connection, where: dict[str, Any], without: Sequence[Kind]) -> NDArray[np.bool_]:
        """For each chunk, whether its document has this metadata and its kind is not one of those."""
        allowed = np.ones(len(self.ids), np.bool_)
        for kind in without:
            allowed &= self._kinds != _KINDS.index(kind)
        for digest in facets(where):
            (documents,) = db.execute(
                "SELECT group_concat(document) FROM facets WHERE digest = ?", (digest,)
            ).fetchone()
            allowed &= np.isin(self._documents, _integers(documents))
        return allowed

    def postings(self, db: sqlite3.Connection, term: str) -> Postings:
        if (known := self._postings.get(term)) is not None:
            return known
        found = db.execute(f"SELECT group_concat(doc) FROM {self.collection.words}_postings WHERE term = ?", (term,))
        ids, counts = np.unique(_integers(found.fetchone()[0]), return_counts=True)
        if len(ids) and ids[-1] > self.ids[-1]:
            raise DamageError("a word leads to no passage")
        postings = np.searchsorted(self.ids, ids), counts.astype(np.float32)
        if self._kept > _KEPT_POSTINGS:
            self._postings, self._kept = {}, 0
        self._postings[term] = postings
        self._kept += len(ids) + _TERM_OVERHEAD
        return postings

    def vectors(self, db: sqlite3.Connection) -> NDArray[np.float32]:
        with self._lock:
            if self._vectors is None:
                self._vectors = self._latest = Vectors(db, self.ids, self.collection.dimensions, self._latest)
            return self._vectors.matrix
