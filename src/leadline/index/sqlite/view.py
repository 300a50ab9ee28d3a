"""The part of the library that one search may see, within one read transaction."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leadline.core.bm25 import idf, saturated_tf
from leadline.core.records import Hit, Kind, Scope
from leadline.index import lexical
from leadline.index.base import Found, wrong_size
from leadline.index.sqlite import rows
from leadline.index.sqlite.snapshot import Places, Postings, Snapshot

Scores = NDArray[np.float32]


class View:
    """The scope's collections laid end to end. BM25 counts all their chunks, so that their scores compare."""

    def __init__(
        self, db: sqlite3.Connection, snapshots: Sequence[Snapshot], scope: Scope, without: Sequence[Kind]
    ) -> None:
        self._db = db
        self._snapshots = snapshots
        self._starts = np.cumsum([0, *(len(snapshot.ids) for snapshot in snapshots)])
        self._ids = _joined([snapshot.ids for snapshot in snapshots], np.int64)
        self._lengths = _joined([snapshot.lengths for snapshot in snapshots], np.float32)
        self._allowed = _joined([snapshot.allowed(db, scope, without) for snapshot in snapshots], np.bool_)
        self._average_length = max(sum(snapshot.total_length for snapshot in snapshots), 1) / max(len(self._ids), 1)

    def keyword(self, query: str, k: int) -> list[Hit]:
        scores = self._bm25(lexical.query_terms(query))
        return self._best(scores, np.flatnonzero((scores > 0) & self._allowed), k, "keyword")

    def dense(self, vector: NDArray[np.float32], k: int) -> list[Hit]:
        for collection in (snapshot.collection for snapshot in self._snapshots):
            if collection.dimensions != len(vector):
                raise wrong_size(collection.name, collection.dimensions, len(vector))
        # A matrix product would wake BLAS's threads, which then spin on the cores that the encoders need.
        query = np.asarray(vector, np.float32)
        scores = _joined([np.vecdot(snapshot.vectors(self._db), query) for snapshot in self._snapshots], np.float32)
        return self._best(scores, np.flatnonzero(self._allowed), k, "dense")

    def about(self, keys: Iterable[str], k: int) -> dict[str, Found]:
        found = self._db.execute(
            "SELECT subjects.key, chunk FROM json_each(?) AS wanted CROSS JOIN subjects ON subjects.key = wanted.value",
            (rows.listed(dict.fromkeys(keys)),),
        ).fetchall()
        places = self._places([chunk for _, chunk in found])
        by_key: dict[str, list[int]] = {}
        for key, chunk in found:
            if chunk in places:
                by_key.setdefault(key, []).append(chunk)
        return self._found({key: (dict.fromkeys(chunks[:k], 0.0), len(chunks)) for key, chunks in by_key.items()})

    def mentioning(self, names: Iterable[str], query: str, k: int) -> dict[str, Found]:
        by_query = self._bm25(lexical.query_terms(query))
        chosen = {}
        for name in names:
            postings = sorted(map(self._postings, set(lexical.name_terms(name))), key=lambda found: len(found[0]))
            if not postings:
                continue
            places = reduce(_common, (holders for holders, _ in postings))
            if not len(places := places[self._allowed[places]]):
                continue
            scores = by_query[places]
            for holders, counts in postings:
                scores += idf(len(holders), len(self._ids)) * self._tf(places, counts[np.searchsorted(holders, places)])
            best = _top(scores, k)
            chosen[name] = dict(zip(self._ids[places[best]].tolist(), scores[best].tolist(), strict=True)), len(places)
        return self._found(chosen)

    def keyword_scores(self, query: str, ids: Sequence[str]) -> dict[str, float]:
        scores = self._bm25(lexical.query_terms(query))
        chunks = self._chunks(ids)
        return {chunks[chunk]: float(scores[place]) for chunk, place in self._places(list(chunks)).items()}

    def frequencies(self, terms: Iterable[str]) -> tuple[dict[str, int], int]:
        if self._allowed.all():
            return {term: len(self._postings(term)[0]) for term in terms}, len(self._ids)
        counts = {term: int(np.count_nonzero(self._allowed[self._postings(term)[0]])) for term in terms}
        return counts, int(np.count_nonzero(self._allowed))

    def passages(self, ids: Sequence[str]) -> list[Hit]:
        by_id = {hit.id: hit for hit in self._hits(list(self._chunks(ids)))}
        return [by_id[passage] for passage in ids if passage in by_id]

    def _postings(self, term: str) -> Postings:
        parts = [snapshot.postings(self._db, term) for snapshot in self._snapshots]
        if len(parts) == 1:
            return parts[0]
        places = [holders + start for (holders, _), start in zip(parts, self._starts, strict=False)]
        return _joined(places, np.intp), _joined([counts for _, counts in parts], np.float32)

    def _bm25(self, weights: Mapping[str, float]) -> Scores:
        scores = np.zeros(len(self._ids), np.float32)
        if postings := [self._postings(term) for term in weights]:
            # All terms at once, since numpy lets go of the GIL in every call.
            sizes = [len(places) for places, _ in postings]
            places, counts = (np.concatenate(column) for column in zip(*postings, strict=True))
            idfs = [weight * idf(size, len(self._ids)) for weight, size in zip(weights.values(), sizes, strict=True)]
            np.add.at(scores, places, np.repeat(np.array(idfs, np.float32), sizes) * self._tf(places, counts))
        return scores

    def _tf(self, places: Places, counts: NDArray[np.float32]) -> Scores:
        return saturated_tf(counts, self._lengths[places], self._average_length)

    def _best(self, scores: Scores, places: Places, k: int, signal: str) -> list[Hit]:
        best = places[_top(scores[places], k)]
        chunks = self._ids[best].tolist()
        hits = rows.hits(self._db, chunks)
        return [
            hits[chunk].replace(score=score, signals={signal: score})
            for chunk, score in zip(chunks, scores[best].tolist(), strict=True)
        ]

    def _chunks(self, ids: Sequence[str]) -> dict[int, str]:
        sql = "SELECT id, passage FROM chunks WHERE passage IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(sql, (rows.listed(ids),)).fetchall())

    def _places(self, chunks: Sequence[int]) -> dict[int, int]:
        """The place of each of these chunks that may be seen."""
        ids = np.array(chunks, np.int64)
        seen: dict[int, int] = {}
        for snapshot, start in zip(self._snapshots, self._starts, strict=False):
            places, known = snapshot.places(ids)
            known &= self._allowed[places + start]
            seen.update(zip(ids[known].tolist(), (places[known] + start).tolist(), strict=True))
        return seen

    def _hits(self, chunks: Sequence[int]) -> list[Hit]:
        hits = rows.hits(self._db, self._places(chunks))
        return [hits[chunk] for chunk in chunks if chunk in hits]

    def _found(self, chosen: Mapping[str, tuple[dict[int, float], int]]) -> dict[str, Found]:
        """Takes, for each name, the scores of its chosen chunks and how many chunks it has."""
        hits = rows.hits(self._db, {chunk for chunks, _ in chosen.values() for chunk in chunks})
        return {
            name: Found([hits[chunk].replace(score=score) for chunk, score in scores.items()], total)
            for name, (scores, total) in chosen.items()
        }


def _joined(arrays: Sequence[NDArray[Any]], dtype: type) -> NDArray[Any]:
    return arrays[0] if len(arrays) == 1 else np.concatenate([np.empty(0, dtype), *arrays])


def _common(few: Places, many: Places) -> Places:
    """The places in both of two sorted arrays, at a cost that depends on the shorter."""
    common: Places = few[many[np.minimum(np.searchsorted(many, few), len(many) - 1)] == few]
    return common


def _top(scores: Scores, k: int) -> Places:
    """Where the `k` highest scores are, best first. Of equal ones, the earlier comes first."""
    if k <= 0:
        return np.empty(0, np.intp)
    contenders = np.flatnonzero(scores >= np.partition(scores, -k)[-k]) if k < len(scores) else np.arange(len(scores))
    return contenders[np.argsort(-scores[contenders], kind="stable")[:k]]
