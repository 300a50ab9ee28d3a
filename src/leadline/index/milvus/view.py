"""The part of the library that one search may see.

Each collection's reader finds the candidates. Their BM25 scores are then worked out here over all the scope's
collections, so that they compare across tables and equal those of the SQLite store.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextvars import copy_context

import numpy as np
from numpy.typing import NDArray

from leadline.core.bm25 import bm25, idf
from leadline.core.records import Hit
from leadline.index import lexical
from leadline.index.base import Counted, Found, wrong_size
from leadline.index.milvus import rows
from leadline.index.milvus.key_value import digest
from leadline.index.milvus.reader import Reader, Weights
from leadline.index.milvus.tables import Row

Rows = Sequence[Sequence[Row]]
"""Those of each reader."""


class View:
    def __init__(self, readers: Sequence[Reader], pool: Executor) -> None:
        self._readers, self._pool = readers, pool
        self._total = sum(each.manifest.collection.chunks for each in readers)
        self._average_length = max(sum(each.manifest.length for each in readers), 1) / max(self._total, 1)

    def keyword(self, query: str, k: int) -> list[Hit]:
        if not (weights := _tokens(query)) or k <= 0:
            return []
        found = self._gather(lambda reader: reader.matching(weights, _candidates(k)))
        return self._best(found, self._bm25(weights, self._holders(weights)), k, "keyword")

    def dense(self, vector: NDArray[np.float32], k: int) -> list[Hit]:
        for manifest in (each.manifest for each in self._readers):
            if manifest.dimensions != len(vector):
                raise wrong_size(manifest.collection.name, manifest.dimensions, len(vector))
        if k <= 0:
            return []
        query = np.asarray(vector, np.float32)
        found = self._gather(lambda reader: reader.nearest(query.tolist(), k))
        return self._best(found, lambda row: _cosine(row, query), k, "dense")

    def about(self, keys: Iterable[str], k: int) -> dict[str, Found]:
        tags = {rows.subject_tag(key): key for key in keys}
        found: dict[str, Found] = {}
        for reader in self._readers:
            for tag, (some, total) in reader.tagged(list(tags), k).items():
                earlier = found.get(tags[tag], Found([], 0))
                found[tags[tag]] = Found([*earlier.hits, *reader.hits(some)][:k], earlier.total + total)
        return found

    def mentioning(self, names: Iterable[str], query: str, k: int) -> dict[str, Found]:
        by_query = Counter(_tokens(query))
        own = {name: tokens for name in names if (tokens := sorted(set(map(rows.token, lexical.name_terms(name)))))}
        weights = {name: dict(by_query + Counter(tokens)) for name, tokens in own.items()}
        holders = self._holders(token for name in weights for token in weights[name])
        own = {name: tokens for name, tokens in own.items() if all(holders[token] for token in tokens)}
        held = [reader.mentioning(own, weights, _candidates(k)) for reader in self._readers]
        found = {}
        for name in own:
            some = [each.get(name, ([], 0)) for each in held]
            if total := sum(count for _, count in some):
                found[name] = Found(self._best([its for its, _ in some], self._bm25(weights[name], holders), k), total)
        return found

    def keyword_scores(self, query: str, ids: Sequence[str]) -> dict[str, float]:
        weights = _tokens(query)
        score = self._bm25(weights, self._holders(weights))
        return {row["id"]: score(row) for reader in self._readers for row in reader.get(ids)}

    def term_counts(self, terms: Sequence[str], ids: Sequence[str]) -> dict[str, Counted]:
        held = ((row, Counter(row["terms"].split())) for reader in self._readers for row in reader.get(ids))
        return {row["id"]: Counted({term: own[rows.token(term)] for term in terms}, row["length"]) for row, own in held}

    def vectors(self, ids: Sequence[str]) -> dict[str, NDArray[np.float32]]:
        found = (row for reader in self._readers for row in reader.get(ids, ("id", "vector")))
        return {row["id"]: np.array(row["vector"], np.float32) for row in found}

    def frequencies(self, terms: Iterable[str]) -> tuple[dict[str, int], int]:
        tokens = {term: rows.token(term) for term in terms}
        counted = [reader.frequencies(set(tokens.values())) for reader in self._readers]
        holders = {term: sum(counts[token] for counts, _ in counted) for term, token in tokens.items()}
        return holders, sum(total for _, total in counted)

    def passages(self, ids: Sequence[str]) -> list[Hit]:
        by_id = {hit.id: hit for reader in self._readers for hit in reader.hits(reader.get(ids))}
        return [by_id[passage] for passage in ids if passage in by_id]

    def chunks(self, source: str, document_id: str | None) -> list[Hit]:
        keys = digest(source), None if document_id is None else digest(source, document_id)
        return [hit for reader in self._readers for hit in reader.hits(reader.having(*keys))]

    def text(self, passage: str) -> str | None:
        texts = (
            reader.text(row) for reader in self._readers for row in reader.get([passage], ("id", "document", "version"))
        )
        return next((text.document.text for text in texts if text), None)

    def _gather(self, read: Callable[[Reader], list[Row]]) -> Rows:
        if len(self._readers) <= 1:
            return list(map(read, self._readers))
        # In the caller's context, so that what they read is remembered for the rest of its search.
        reading = [self._pool.submit(copy_context().run, read, reader) for reader in self._readers]
        return [each.result() for each in reading]

    def _holders(self, tokens: Iterable[str]) -> Counter[str]:
        wanted, holders = set(tokens), Counter[str]()
        for reader in self._readers:
            holders.update(reader.holders(wanted))
        return holders

    def _bm25(self, weights: Weights, holders: Mapping[str, int]) -> Callable[[Row], float]:
        idfs = {token: weight * idf(holders[token], self._total) for token, weight in weights.items()}
        return lambda row: bm25(idfs, Counter(row["terms"].split()), row["length"], self._average_length)

    def _best(self, found: Rows, score: Callable[[Row], float], k: int, signal: str = "") -> list[Hit]:
        """Of two with equal scores, that of the earlier collection comes first, and then the earlier written."""
        scored = ((score(row), at, row) for at, some in enumerate(found) for row in some)
        best = sorted(scored, key=lambda each: (-each[0], each[1], each[2]["place"]))[:k]
        hits = {
            hit.id: hit
            for at, reader in enumerate(self._readers)
            for hit in reader.hits([row for _, whose, row in best if whose == at])
        }
        return [
            hits[row["id"]].replace(score=value, signals={signal: value} if signal else {})
            for value, _, row in best
            if row["id"] in hits
        ]


def _tokens(query: str) -> dict[str, float]:
    return {rows.token(term): weight for term, weight in lexical.query_terms(query).items()}


def _cosine(row: Row, query: NDArray[np.float32]) -> float:
    """Milvus rounds differently, and a row must score the same whether it was found there or in memory."""
    return float(np.asarray(row["vector"], np.float32) @ query if "vector" in row else row["distance"])


def _candidates(k: int) -> int:
    """A reader ranks by one table's statistics, so it is asked for more than are wanted."""
    return 2 * k + 10
