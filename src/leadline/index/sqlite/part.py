"""Some of a collection's chunks, as arrays in memory with a place for each, and which of them a scope allows."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from leadline.core.records import Kind, Phrase, Scope
from leadline.core.sources import beginnings
from leadline.core.where import all_hold, conditions
from leadline.index import phrases
from leadline.index.facets import wanted_facets
from leadline.index.sqlite import rows
from leadline.index.sqlite.rows import CollectionRow, Ids
from leadline.index.sqlite.segments import KINDS, Places, Postings, Segments, Unpacked, as_counts

Mask = NDArray[np.bool_]

FEW = 1000
"""So many chunks are sooner looked up one by one than found among all."""
_KEPT_SCOPES = 16
_SMALL_SCOPE = 1 / 64
"""What a scope of few chunks counts for. `select` makes several for each query, which must not push out the filters."""
_READ_AT_ONCE = 1024
_KEPT_POSTINGS = 9_000_000  # 72 MB
_TERM_OVERHEAD = 32  # what a term costs to keep, in postings
# Two ranges of the index on sources. No source has the last code point straight after a folder's name.
_UNDER = """
    SELECT id FROM documents WHERE collection = ?1 AND source IN (SELECT value FROM json_each(?2))
    UNION ALL
    SELECT documents.id FROM json_each(?3) AS folder CROSS JOIN documents
    ON collection = ?1 AND source >= folder.value AND source < folder.value || char(1114111) AND +documents.id >= ?4
"""


class Allowed:
    """The places, in order, that a search may see in a part of some size."""

    def __init__(self, places: Places, size: int) -> None:
        self.places, self.count, self._size = places, len(places), size

    def has(self, places: Places) -> Mask:
        if self.count > FEW:
            return self._mask.take(places)
        return rows.located(self.places, places)[1] if self.count else np.zeros(len(places), np.bool_)

    def of(self, postings: Postings) -> Postings:
        if self.count == self._size:
            return postings
        if self.count <= FEW and len(postings.places):
            at, held = rows.located(postings.places, self.places)
            kept = at[held]
        else:
            kept = np.flatnonzero(self.has(postings.places))
        return Postings(postings.places[kept], postings.counts[kept])

    @cached_property
    def _mask(self) -> Mask:
        mask = np.zeros(self._size, np.bool_)
        mask[self.places] = True
        return mask


class Part:
    """It never changes. Every method takes a transaction that sees these same chunks, less the `removed`."""

    def __init__(self, collection: CollectionRow, source: Segments | Unpacked, removed: Ids) -> None:
        self._collection, self._source = collection.id, source
        self.ids, self._documents, lengths, self._kinds = source.columns
        self.lengths = as_counts(lengths)  # At half the size, twice as many stay in the CPU's cache.
        gone = np.searchsorted(self.ids, removed)
        self.present = Allowed(np.delete(np.arange(len(self.ids), dtype=np.int32), gone), len(self.ids))
        self.total_length = int(lengths.sum(dtype=np.float64) - lengths[gone].sum(dtype=np.float64))
        self._kept_scopes = _memory(_KEPT_SCOPES, lambda allowed: 1 if allowed.count > FEW else _SMALL_SCOPE)
        self._kept_postings = _memory(_KEPT_POSTINGS, lambda postings: len(postings.places) + _TERM_OVERHEAD)

    def postings(self, db: sqlite3.Connection, term: str) -> Postings:
        found: Postings = self._kept_postings(term, lambda: self.present.of(self._source.postings(db, term)))
        return found

    def allowed(self, db: sqlite3.Connection, scope: Scope, without: Sequence[Kind]) -> Allowed:
        """Those that the scope allows, and whose kind is not one of those. Each node of a flow asks the same."""
        if not (scope.where or scope.sources or scope.phrases or without):
            return self.present
        key = repr((scope.replace(collections=()), without))
        found: Allowed = self._kept_scopes(key, lambda: Allowed(self._places(db, scope, without), len(self.ids)))
        return found

    def seen(self, ids: Ids, allowed: Allowed) -> tuple[Places, Mask]:
        """The place of each chunk id, and whether it is one of these and allowed."""
        at, held = rows.located(self.ids, ids)
        places = at.astype(np.int32)
        return places, held & allowed.has(places)

    def _places(self, db: sqlite3.Connection, scope: Scope, without: Sequence[Kind]) -> Places:
        if without:
            places = self.allowed(db, scope, ()).places
            return places[~np.isin(self._kinds[places], [KINDS.index(kind) for kind in without])]
        if scope.sources:  # `select` narrows a search's scope to these, and need not work out its filter again.
            named = rows.listed(scope.sources), rows.listed(beginnings(scope.sources))
            places = self._of_documents(rows.ids(db, _UNDER, self._collection, *named, self._first_document))
            places = places[self.allowed(db, Scope(where=scope.where), ()).has(places)]
        else:
            places = self.present.places
            for passing in self._passing(db, scope.where):
                places = places[Allowed(self._of_documents(passing), len(self.ids)).has(places)]
        for phrase in scope.phrases:
            holding = self._holding(db, phrase, places)
            places = np.setdiff1d(places, holding, assume_unique=True) if phrase.excluded else holding
        return places

    @cached_property
    def _by_document(self) -> NDArray[np.intp]:
        return np.argsort(self._documents, kind="stable")

    @property
    def _first_document(self) -> int:
        return int(self._documents[self._by_document[0]])

    def _of_documents(self, documents: Ids) -> Places:
        order = self._by_document
        starts, ends = (np.searchsorted(self._documents, documents, side, order) for side in ("left", "right"))
        return rows.distinct(order[rows.ranges(starts, ends)].astype(np.int32))

    def _passing(self, db: sqlite3.Connection, where: Mapping[str, Any]) -> Iterator[Ids]:
        """The documents that pass each of a filter's conditions."""
        tests = conditions(where)
        for test in tests:
            if test.operator == "$in":
                sql = "SELECT document FROM facets WHERE digest = ? AND document >= ?"
                found = (rows.ids(db, sql, facet, self._first_document) for facet in wanted_facets(test))
                yield np.concatenate([np.empty(0, np.int64), *found])
        if unindexed := [test for test in tests if test.operator != "$in"]:
            sql = "SELECT id, metadata FROM documents WHERE id IN (SELECT value FROM json_each(?))"
            held = db.execute(sql, (rows.listed(np.unique(self._documents).tolist()),))
            yield np.array([row for row, metadata in held if all_hold(unindexed, rows.decode(metadata))], np.int64)

    def _holding(self, db: sqlite3.Connection, phrase: Phrase, places: Places) -> Places:
        for term in phrases.candidate_terms(phrase):
            places = Allowed(places, len(self.ids)).of(self.postings(db, term)).places
        if phrases.is_decided_by_terms(phrase):
            return places
        holds = np.zeros(len(places), np.bool_)
        for start in range(0, len(places), _READ_AT_ONCE):
            some = slice(start, start + _READ_AT_ONCE)
            found = rows.hits(db, chunks := self.ids[places[some]].tolist())
            holds[some] = [phrases.holds(found[chunk], phrase) for chunk in chunks]
        return places[holds]


def _memory(room: int, size: Callable[[Any], float]) -> Callable[[str, Callable[[], Any]], Any]:
    """Gives what it has kept under a key, or else what a function makes. It holds no reference to its owner."""
    keeping = cached(LRUCache(room, size), key=lambda key, _: key, condition=threading.Condition())
    return keeping(lambda _, make: make())
