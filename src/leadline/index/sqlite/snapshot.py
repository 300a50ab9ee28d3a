"""One state of a collection, as arrays in memory with a place for each chunk.

FTS5 keeps the postings, and BM25 is worked out here. Its own `bm25()` reads a row for each match, knows nothing of a
filter or of other collections, and gives nearly nothing for a term that half of a small collection holds.
"""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Kind, Phrase, Scope
from leadline.core.sources import beginnings
from leadline.core.where import all_hold, conditions
from leadline.index import phrases
from leadline.index.facets import wanted_facets
from leadline.index.sqlite.formats import DamageError
from leadline.index.sqlite.rows import CollectionRow, decode, hits, listed
from leadline.index.sqlite.vectors import Vectors

Places = NDArray[np.intp]
Postings = tuple[Places, NDArray[np.float32]]
"""The places of the chunks that hold a term, and how often each does."""

_KINDS: tuple[Kind, ...] = get_args(Kind)
_KIND_NUMBER = "CASE kind " + " ".join(f"WHEN '{kind}' THEN {number}" for number, kind in enumerate(_KINDS)) + " END"
_KEPT_SCOPES = 32
_READ_AT_ONCE = 1024
_KEPT_POSTINGS = 4_000_000  # 48 MB
_TERM_OVERHEAD = 32  # what a term costs to keep, in postings
# Two ranges of the index on sources. No source has the last code point straight after a folder's name.
_UNDER = """
    SELECT id FROM documents WHERE collection = ? AND source IN (SELECT value FROM json_each(?))
    UNION ALL
    SELECT documents.id FROM json_each(?) AS folder CROSS JOIN documents
    ON collection = ? AND source >= folder.value AND source < folder.value || char(1114111)
"""


def _column(db: sqlite3.Connection, sql: str, parameters: tuple[object, ...]) -> list[int]:
    """A query's one column of ids."""
    (joined,) = db.execute(f"WITH found(id) AS ({sql}) SELECT json_group_array(id) FROM found", parameters).fetchone()
    ids: list[int] = decode(joined, list[int])
    return ids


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
        self._scoped: dict[str, NDArray[np.bool_]] = {}

    def places(self, ids: NDArray[np.int64]) -> tuple[Places, NDArray[np.bool_]]:
        """The place of each chunk id, and whether it is one of this collection's at all."""
        if not len(self.ids):
            return np.zeros(len(ids), np.intp), np.zeros(len(ids), np.bool_)
        places = np.minimum(np.searchsorted(self.ids, ids), len(self.ids) - 1)
        return places, self.ids[places] == ids

    def allowed(self, db: sqlite3.Connection, scope: Scope, without: Sequence[Kind]) -> NDArray[np.bool_]:
        """For each chunk, whether the scope allows it and its kind is not one of those."""
        key = repr(scope.replace(collections=()))
        if (scoped := self._scoped.get(key)) is None:  # Each node of a flow asks with the same scope.
            scoped = np.ones(len(self.ids), np.bool_)
            for documents in self._documents_allowed(db, scope):
                scoped &= np.isin(self._documents, documents)
            for phrase in scope.phrases:
                scoped &= self._holding(db, phrase, scoped) != phrase.excluded
            self._scoped = {**(self._scoped if len(self._scoped) < _KEPT_SCOPES else {}), key: scoped}
        allowed = scoped.copy()
        for kind in without:
            allowed &= self._kinds != _KINDS.index(kind)
        return allowed

    def _holding(self, db: sqlite3.Connection, phrase: Phrase, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        holding = among.copy()
        for term in phrases.candidate_terms(phrase):
            has_term = np.zeros(len(self.ids), np.bool_)
            has_term[self.postings(db, term)[0]] = True
            holding &= has_term
        candidates = np.flatnonzero(holding)
        for start in () if phrases.is_decided_by_terms(phrase) else range(0, len(candidates), _READ_AT_ONCE):
            places = candidates[start : start + _READ_AT_ONCE]
            found = hits(db, chunks := self.ids[places].tolist())
            holding[places] = [phrases.holds(found[chunk], phrase) for chunk in chunks]
        return holding

    def _documents_allowed(self, db: sqlite3.Connection, scope: Scope) -> Iterator[Sequence[int]]:
        """The documents that pass each of a scope's limits."""
        own, tests = self.collection.id, conditions(scope.where)
        if scope.sources:
            yield _column(db, _UNDER, (own, listed(scope.sources), listed(beginnings(scope.sources)), own))
        for test in tests:
            if test.operator == "$in":
                sql = "SELECT document FROM facets WHERE digest = ?"
                yield [document for facet in wanted_facets(test) for document in _column(db, sql, (facet,))]
        if unindexed := [test for test in tests if test.operator != "$in"]:
            found = db.execute("SELECT id, metadata FROM documents WHERE collection = ?", (own,))
            yield [document for document, metadata in found if all_hold(unindexed, decode(metadata))]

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
