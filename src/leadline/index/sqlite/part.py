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
from leadline.index.sqlite.segments import KINDS, Places, Postings, Segments, Unpacked

Mask = NDArray[np.bool_]

_KEPT_SCOPES = 16
_READ_AT_ONCE = 1024
_KEPT_POSTINGS = 6_000_000  # 72 MB
_TERM_OVERHEAD = 32  # what a term costs to keep, in postings
# Two ranges of the index on sources. No source has the last code point straight after a folder's name.
_UNDER = """
    SELECT id FROM documents WHERE collection = ?1 AND source IN (SELECT value FROM json_each(?2))
    UNION ALL
    SELECT documents.id FROM json_each(?3) AS folder CROSS JOIN documents
    ON collection = ?1 AND source >= folder.value AND source < folder.value || char(1114111) AND +documents.id >= ?4
"""


class Allowed:
    """The places that a search may see."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.count = int(np.count_nonzero(mask))
        self.is_all = self.count == len(mask)

    def of(self, postings: Postings) -> Postings:
        if self.is_all:
            return postings
        kept = np.flatnonzero(self.mask.take(postings.places))
        return Postings(postings.places.take(kept), postings.counts.take(kept))


class Part:
    """It never changes. Every method takes a transaction that sees these same chunks, less the `removed`."""

    def __init__(self, collection: CollectionRow, source: Segments | Unpacked, removed: Ids) -> None:
        self._collection, self._source = collection.id, source
        self.ids, self._documents, self.lengths, self._kinds = source.columns
        present = np.ones(len(self.ids), np.bool_)
        present[np.searchsorted(self.ids, removed)] = False
        self.present = Allowed(present)
        self.total_length = int(self.lengths.sum(where=present, dtype=np.float64))
        self._kept_scopes = _memory(_KEPT_SCOPES, lambda _: 1)
        self._kept_postings = _memory(_KEPT_POSTINGS, lambda postings: len(postings.places) + _TERM_OVERHEAD)

    def postings(self, db: sqlite3.Connection, term: str) -> Postings:
        found: Postings = self._kept_postings(term, lambda: self.present.of(self._source.postings(db, term)))
        return found

    def allowed(self, db: sqlite3.Connection, scope: Scope, without: Sequence[Kind]) -> Allowed:
        """Those that the scope allows, and whose kind is not one of those. Each node of a flow asks the same."""
        if not (scope.where or scope.sources or scope.phrases or without):
            return self.present
        key = repr((scope.replace(collections=()), without))
        found: Allowed = self._kept_scopes(key, lambda: Allowed(self._mask(db, scope, without)))
        return found

    def seen(self, ids: Ids, allowed: Allowed) -> tuple[Places, Mask]:
        """The place of each chunk id, and whether it is one of these and allowed."""
        places, held = rows.located(self.ids, ids)
        return places, held & allowed.mask[places]

    def _mask(self, db: sqlite3.Connection, scope: Scope, without: Sequence[Kind]) -> Mask:
        if without:
            mask = self.allowed(db, scope, ()).mask.copy()
            for kind in without:
                mask &= self._kinds != KINDS.index(kind)
            return mask
        if scope.sources:  # `select` narrows a search's scope to these, and need not work out its filter again.
            named = rows.listed(scope.sources), rows.listed(beginnings(scope.sources))
            mask = self._of_documents(rows.ids(db, _UNDER, self._collection, *named, self._first_document))
            mask &= self.allowed(db, Scope(where=scope.where), ()).mask
        else:
            mask = self.present.mask.copy()
            for passing in self._passing(db, scope.where):
                mask &= self._of_documents(passing)
        for phrase in scope.phrases:
            mask &= self._holding(db, phrase, mask) != phrase.excluded
        return mask

    @cached_property
    def _by_document(self) -> Places:
        return np.argsort(self._documents, kind="stable")

    @property
    def _first_document(self) -> int:
        return int(self._documents[self._by_document[0]])

    def _of_documents(self, documents: Ids) -> Mask:
        order, mask = self._by_document, np.zeros(len(self.ids), np.bool_)
        starts, ends = (np.searchsorted(self._documents, each, sorter=order) for each in (documents, documents + 1))
        mask[order[rows.ranges(starts, ends)]] = True
        return mask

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

    def _holding(self, db: sqlite3.Connection, phrase: Phrase, among: Mask) -> Mask:
        holding = among.copy()
        for term in phrases.candidate_terms(phrase):
            has_term = np.zeros(len(self.ids), np.bool_)
            has_term[self.postings(db, term).places] = True
            holding &= has_term
        candidates = np.flatnonzero(holding)
        for start in () if phrases.is_decided_by_terms(phrase) else range(0, len(candidates), _READ_AT_ONCE):
            places = candidates[start : start + _READ_AT_ONCE]
            found = rows.hits(db, chunks := self.ids[places].tolist())
            holding[places] = [phrases.holds(found[chunk], phrase) for chunk in chunks]
        return holding


def _memory(room: int, size: Callable[[Any], int]) -> Callable[[str, Callable[[], Any]], Any]:
    """Gives what it has kept under a key, or else what a function makes. It holds no reference to its owner."""
    keeping = cached(LRUCache(room, size), key=lambda key, _: key, condition=threading.Condition())
    return keeping(lambda _, make: make())
