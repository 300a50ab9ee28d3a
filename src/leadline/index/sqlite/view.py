"""The part of the library that one search may see, within one read transaction."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from leadline.core.bm25 import idf
from leadline.core.records import Hit, Kind, Scope
from leadline.index import lexical
from leadline.index.base import Counted, Found, wrong_size
from leadline.index.sqlite import rows
from leadline.index.sqlite.matching import Matcher, Scores, Term, top
from leadline.index.sqlite.part import Allowed, Part
from leadline.index.sqlite.rows import Ids
from leadline.index.sqlite.segments import Places
from leadline.index.sqlite.snapshot import Snapshot

Weights = Sequence[tuple[str, float]]
_SUBJECTS = """
    SELECT json_group_object(value, (SELECT group_concat(chunk) FROM subjects WHERE subjects.key = value))
    FROM json_each(?) WHERE value IN (SELECT key FROM subjects)
"""


class View:
    """The parts of the scope's collections. BM25 counts all their chunks, so that their scores compare."""

    def __init__(
        self, db: sqlite3.Connection, snapshots: Sequence[Snapshot], scope: Scope, without: Sequence[Kind]
    ) -> None:
        self._db = db
        self._snapshots = snapshots
        self._parts = {part: part.allowed(db, scope, without) for snapshot in snapshots for part in snapshot.parts}
        self._size = sum(part.present.count for part in self._parts)
        self._average_length = max(sum(part.total_length for part in self._parts), 1) / max(self._size, 1)

    def keyword(self, query: str, k: int) -> list[Hit]:
        weights, found = self._idfs(lexical.query_terms(query)), []
        for part, allowed in self._parts.items():
            places, scores = self._matcher(part, weights).contenders(allowed, k)
            found.append((part.ids[places], scores))
        return self._scored(_best(found, k), "keyword")

    def dense(self, vector: NDArray[np.float32], k: int) -> list[Hit]:
        query, found = np.asarray(vector, np.float32), []
        for snapshot in self._snapshots:
            if snapshot.collection.dimensions != len(vector):
                raise wrong_size(snapshot.collection.name, snapshot.collection.dimensions, len(vector))
            found.append(snapshot.near(self._db, query, [self._parts[part] for part in snapshot.parts], k))
        return self._scored(_best(found, k), "dense")

    def about(self, keys: Iterable[str], k: int) -> dict[str, Found]:
        (found,) = self._db.execute(_SUBJECTS, (rows.listed(dict.fromkeys(keys)),)).fetchone()
        chosen = {}
        for key, joined in rows.decode(found, dict[str, str]).items():
            if len(chunks := self._seen(np.sort(rows.integers(joined)))):
                chosen[key] = dict.fromkeys(chunks[:k].tolist(), 0.0), len(chunks)
        return self._found(chosen)

    def mentioning(self, names: Iterable[str], query: str, k: int) -> dict[str, Found]:
        asked, chosen = self._idfs(lexical.query_terms(query)), {}
        by_query = {part: self._terms(part, asked) for part in self._parts}
        for name in names:
            weights, found, total = self._idfs(dict.fromkeys(lexical.name_terms(name), 1.0)), [], 0
            for part, allowed in self._parts.items() if weights else ():
                terms = self._terms(part, weights)
                rarest, *others = sorted((term.postings for term in terms), key=lambda each: len(each.places))
                if len(places := reduce(_common, (each.places for each in others), allowed.of(rarest).places)):
                    total += len(places)
                    matcher = Matcher([*terms, *by_query[part]], part.lengths, self._average_length)
                    places, scores = matcher.contenders(Allowed(places, len(part.ids)), k)
                    found.append((part.ids[places], scores))
            if total:
                chosen[name] = _best(found, k), total
        return self._found(chosen)

    def keyword_scores(self, query: str, ids: Sequence[str]) -> dict[str, float]:
        weights, found = self._idfs(lexical.query_terms(query)), dict[str, float]()
        for part, places, passages in self._placed(ids):
            found.update(zip(passages, self._matcher(part, weights).scores(places).tolist(), strict=True))
        return found

    def term_counts(self, terms: Sequence[str], ids: Sequence[str]) -> dict[str, Counted]:
        found = {}
        for part, places, passages in self._placed(ids):
            counts = [part.postings(self._db, term).at(places).tolist() for term in terms]
            for passage, length, *own in zip(passages, part.lengths[places].tolist(), *counts, strict=True):
                found[passage] = Counted(dict(zip(terms, own, strict=True)), length)
        return found

    def frequencies(self, terms: Iterable[str]) -> tuple[dict[str, int], int]:
        parts = self._parts.items()
        counts = {
            term: sum(len(seen.of(part.postings(self._db, term)).places) for part, seen in parts) for term in terms
        }
        return counts, sum(allowed.count for allowed in self._parts.values())

    def passages(self, ids: Sequence[str]) -> list[Hit]:
        hits = rows.hits(self._db, self._seen(np.array(list(self._chunks(ids)), np.int64)).tolist())
        by_id = {hit.id: hit for hit in hits.values()}
        return [by_id[passage] for passage in ids if passage in by_id]

    def _idfs(self, weights: Mapping[str, float]) -> Weights:
        return [
            (term, weight * idf(sum(len(part.postings(self._db, term).places) for part in self._parts), self._size))
            for term, weight in weights.items()
        ]

    def _terms(self, part: Part, weights: Weights) -> list[Term]:
        return [Term(weight, part.postings(self._db, term)) for term, weight in weights]

    def _matcher(self, part: Part, weights: Weights) -> Matcher:
        return Matcher(self._terms(part, weights), part.lengths, self._average_length)

    def _chunks(self, ids: Sequence[str]) -> dict[int, str]:
        sql = "SELECT id, passage FROM chunks WHERE passage IN (SELECT value FROM json_each(?))"
        return dict(self._db.execute(sql, (rows.listed(ids),)).fetchall())

    def _placed(self, ids: Sequence[str]) -> Iterator[tuple[Part, Places, list[str]]]:
        """Each part, with the places and the ids of those of these passages that may be seen in it."""
        passages = self._chunks(ids)
        chunks = np.array(list(passages), np.int64)
        for part, allowed in self._parts.items():
            places, seen = part.seen(chunks, allowed)
            yield part, places[seen], [passages[chunk] for chunk in chunks[seen].tolist()]

    def _seen(self, chunks: Ids) -> Ids:
        """Those of these chunks that may be seen."""
        seen = np.zeros(len(chunks), np.bool_)
        for part, allowed in self._parts.items():
            seen |= part.seen(chunks, allowed)[1]
        return chunks[seen]

    def _scored(self, scores: Mapping[int, float], signal: str) -> list[Hit]:
        hits = rows.hits(self._db, scores)
        return [hits[chunk].replace(score=score, signals={signal: score}) for chunk, score in scores.items()]

    def _found(self, chosen: Mapping[str, tuple[dict[int, float], int]]) -> dict[str, Found]:
        """Takes, for each name, the scores of its chosen chunks and how many chunks it has."""
        hits = rows.hits(self._db, {chunk for chunks, _ in chosen.values() for chunk in chunks})
        return {
            name: Found([hits[chunk].replace(score=score) for chunk, score in scores.items()], total)
            for name, (scores, total) in chosen.items()
        }


def _best(found: Sequence[tuple[Ids, Scores]], k: int) -> dict[int, float]:
    """Of several lists of chunks with their scores, the best `k` in order."""
    if not found:
        return {}
    ids, scores = map(np.concatenate, zip(*found, strict=True))
    best = top(scores, k)
    return dict(zip(ids[best].tolist(), scores[best].tolist(), strict=True))


def _common(few: Places, many: Places) -> Places:
    """The places in both of two sorted arrays, at a cost that depends on the shorter."""
    return few[rows.located(many, few)[1]] if len(few) else few
