"""The part of the library that one search may see.

Milvus finds the candidates, with the scope as a filter. Their BM25 scores are then worked out here over all the scope's
collections, so that they compare across tables and equal those of the SQLite store.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from leadline.core.bm25 import bm25, idf
from leadline.core.errors import StoreError
from leadline.core.records import Hit, Kind, Phrase, Scope
from leadline.index import lexical, phrases
from leadline.index.base import Found, wrong_size
from leadline.index.milvus import rows
from leadline.index.milvus.catalogue import Manifest
from leadline.index.milvus.counts import RARE, Counts
from leadline.index.milvus.directory import Directory, among
from leadline.index.milvus.key_value import digest
from leadline.index.milvus.tables import Row, Server, pages
from leadline.index.old_tables import with_grid

_HIT = ("id", "hit", "version", "place")
_SCORED = ("id", "terms", "length")
_MOST_SUBJECTS = 200
"""Of the chunks about a name that has more than this many, any may be taken for the first."""
_NAMES_AT_ONCE = 40
_LEAST_EF = 128


class OvertakenError(StoreError):
    """A document was replaced between the request for its chunk and that for its text."""


class View:
    """If a chunk's text is gone, a `strict` view raises `OvertakenError`, and any other does without it."""

    def __init__(
        self,
        server: Server,
        counts: Counts,
        directories: Sequence[Directory],
        scope: Scope,
        without: Sequence[Kind],
        strict: bool,
    ) -> None:
        self._server, self._pool, self._counts, self._strict = server, server.pool, counts, strict
        directories = [each for each in directories if each.manifest.dimensions]
        self._manifests = [each.manifest for each in directories]
        self._conditions = rows.Conditions(scanning=bool(self._manifests) and server.is_lite)
        self._kinds = rows.of_kinds(without)
        self._filters = {each.manifest.prefix: list(each.filters(scope)) for each in directories}
        for each in directories if scope.phrases else ():
            known = each.phrase_filters
            own = each.phrase_filters = {
                it: known.get(it) or self._phrase_filter(each.manifest, it) for it in scope.phrases
            }
            self._filters[each.manifest.prefix] += own.values()
        self._total = sum(manifest.collection.chunks for manifest in self._manifests)
        self._average_length = max(sum(manifest.length for manifest in self._manifests), 1) / max(self._total, 1)

    def keyword(self, query: str, k: int) -> list[Hit]:
        if not (weights := _tokens(lexical.query_terms(query))) or k <= 0:
            return []
        found = self._gather(lambda manifest: self._matches(manifest, weights, self._allowed(manifest), k))
        return self._best(found, self._bm25(weights, found, self._holders(weights)), k, "keyword")

    def dense(self, vector: NDArray[np.float32], k: int) -> list[Hit]:
        for manifest in self._manifests:
            if manifest.dimensions != len(vector):
                raise wrong_size(manifest.collection.name, manifest.dimensions, len(vector))
        if k <= 0:
            return []
        query, ef = np.asarray(vector, np.float32).tolist(), min(max(4 * k, _LEAST_EF), 2**15)
        found = self._gather(
            lambda each: each.chunks(self._server).search("vector", [query], self._allowed(each), k, _HIT, ef=ef)[0]
        )
        return self._best(found, [row["distance"] for row in found], k, "dense")

    def about(self, keys: Iterable[str], k: int) -> dict[str, Found]:
        tags = {rows.subject_tag(key): key for key in keys}
        found: dict[str, Found] = {}
        for manifest in self._manifests:
            for tag, (some, total) in self._tagged(manifest, list(tags), k).items():
                earlier = found.get(tags[tag], Found([], 0))
                hits = [*earlier.hits, *self._hits([row | {"manifest": manifest} for row in some])]
                found[tags[tag]] = Found(hits[:k], earlier.total + total)
        return found

    def mentioning(self, names: Iterable[str], query: str, k: int) -> dict[str, Found]:
        by_query = _tokens(lexical.query_terms(query))
        own = {name: sorted(set(map(rows.token, lexical.name_terms(name)))) for name in names}
        weights = {name: dict(Counter(by_query) + Counter(tokens)) for name, tokens in own.items() if tokens}

        holders = self._holders(token for name in weights for token in weights[name])
        filters = {name: " and ".join(self._conditions.all_of("terms", own[name])) for name in weights}

        def best_holders(name: str) -> tuple[list[Row], int]:
            found, total = [], 0
            for manifest in self._manifests:
                where = self._allowed(manifest, filters[name])
                some = self._matches(manifest, weights[name], where, k)
                total += len(some) if len(some) < _candidates(k) else self._counts.passing(manifest, where)
                found += [row | {"manifest": manifest} for row in some]
            return found, total

        # A name with a rare term is in few chunks, so those of all such names are read at once.
        rare = [name for name in weights if min(holders[token] for token in own[name]) < RARE]
        common = [name for name in weights if name not in rare]
        held = dict(zip(common, self._pool.map(best_holders, common), strict=True))
        for names in pages(rare, _NAMES_AT_ONCE):
            found = self._every(" or ".join(f"({filters[name]})" for name in names), {*_HIT, *_SCORED})
            for name in names:
                some = [row for row in found if all(f" {token} " in row["terms"] for token in own[name])]
                held[name] = some, len(some)
        return {
            name: Found(self._best(found, self._bm25(weights[name], found, holders), k), total)
            for name in weights
            for found, total in [held[name]]
            if total
        }

    def keyword_scores(self, query: str, ids: Sequence[str]) -> dict[str, float]:
        found, weights = self._get(ids, _SCORED), _tokens(lexical.query_terms(query))
        scores = self._bm25(weights, found, self._holders(weights))
        return {row["id"]: score for row, score in zip(found, scores, strict=True)}

    def vectors(self, ids: Sequence[str]) -> dict[str, NDArray[np.float32]]:
        return {row["id"]: np.array(row["vector"], np.float32) for row in self._get(ids, ("id", "vector"))}

    def frequencies(self, terms: Iterable[str]) -> tuple[dict[str, int], int]:
        tokens = {term: rows.token(term) for term in terms}
        holders, total = Counter[str](), 0
        for manifest in self._manifests:
            where = self._narrowed(manifest)
            holders.update(self._counts.holding(manifest, set(tokens.values()), where))
            total += self._counts.passing(manifest, where) if where else manifest.collection.chunks
        return {term: holders[token] for term, token in tokens.items()}, total

    def passages(self, ids: Sequence[str]) -> list[Hit]:
        by_id = {hit.id: hit for hit in self._hits(self._get(ids, _HIT))}
        return [by_id[passage] for passage in ids if passage in by_id]

    def chunks(self, source: str, document_id: str | None) -> list[Hit]:
        field, key = ("source", digest(source)) if document_id is None else ("document", digest(source, document_id))
        return self._hits(self._every(f'{field} == "{key}"', _HIT))

    def text(self, passage: str) -> str | None:
        for row in self._get([passage], ("id", "version")):
            if text := self._text(row):
                return text.document.text
        return None

    def _phrase_filter(self, manifest: Manifest, phrase: Phrase) -> str:
        """Rows hold terms and not words, so the chunks that have a phrase's terms are read, and then named."""
        tokens = map(rows.token, phrases.candidate_terms(phrase))
        holding = " and ".join([rows.of_kinds(()), *self._conditions.all_of("terms", tokens)])
        if not phrases.is_decided_by_terms(phrase):
            found = [row | {"manifest": manifest} for row in manifest.chunks(self._server).snapshot(holding, _HIT)]
            holding = among("id", (hit.id for hit in self._hits(found) if phrases.holds(hit, phrase)))
        return f"not ({holding})" if phrase.excluded else holding

    def _allowed(self, manifest: Manifest, *also: str) -> str:
        return " and ".join([self._kinds, *self._filters[manifest.prefix], *also])

    def _narrowed(self, manifest: Manifest) -> str:
        """No condition at all, where the scope allows the whole collection."""
        return self._allowed(manifest) if self._filters[manifest.prefix] else ""

    def _gather(self, read: Callable[[Manifest], list[Row]]) -> list[Row]:
        """Each manifest's rows, marked with the manifest."""
        each = self._pool.map(read, self._manifests) if len(self._manifests) > 1 else map(read, self._manifests)
        return [
            row | {"manifest": manifest} for manifest, found in zip(self._manifests, each, strict=True) for row in found
        ]

    def _every(self, where: str, fields: Iterable[str]) -> list[Row]:
        wanted = list(fields)
        return self._gather(
            lambda each: _in_order(each.chunks(self._server).snapshot(self._allowed(each, f"({where})"), wanted))
        )

    def _get(self, ids: Sequence[str], fields: Sequence[str]) -> list[Row]:
        possible = [each for each in dict.fromkeys(ids) if each.isascii() and each.isalnum()]
        # A lookup by id alone reads no other row, and tombstones are then left out here.
        wanted = (*fields, "kind")
        found = self._gather(lambda each: each.chunks(self._server).get(possible, wanted, self._narrowed(each)))
        return [row for row in found if row["kind"] != rows.GONE]

    def _matches(self, manifest: Manifest, weights: Mapping[str, float], where: str, k: int) -> list[Row]:
        # A query's text has no weights, so a term is repeated: once for each half.
        text = " ".join(token for token, weight in weights.items() for _ in range(round(2 * weight)))
        return manifest.chunks(self._server).search("words", [text], where, _candidates(k), {*_HIT, *_SCORED})[0]

    def _tagged(self, manifest: Manifest, tags: Sequence[str], k: int) -> dict[str, tuple[list[Row], int]]:
        """The first `k` chunks with each tag, and how many have it. Most have none, so many are asked for at once."""
        table, most = manifest.chunks(self._server), max(_MOST_SUBJECTS, k)
        tagged: dict[str, tuple[list[Row], int]] = {}
        groups = list(pages(tags))
        while groups:
            filters = [self._allowed(manifest, self._conditions.any_of("tags", group)) for group in groups]
            replies = self._pool.map(lambda where: _in_order(table.some(where, (*_HIT, "tags"), most)), filters)
            asked, groups = groups, []
            for group, where, found in zip(asked, filters, replies, strict=True):
                if len(found) < most:
                    own = {tag: [row for row in found if f" {tag} " in row["tags"]] for tag in group}
                    tagged |= {tag: (some[:k], len(some)) for tag, some in own.items() if some}
                elif len(group) == 1:
                    tagged[group[0]] = found[:k], self._counts.passing(manifest, where)
                else:
                    groups += pages(group, max(len(group) // 8, 1))
        return tagged

    def _holders(self, tokens: Iterable[str]) -> Counter[str]:
        wanted, holders = set(tokens), Counter[str]()
        for manifest in self._manifests:
            holders.update(self._counts.holding(manifest, wanted))
        return holders

    def _bm25(self, weights: Mapping[str, float], found: Sequence[Row], holders: Mapping[str, int]) -> list[float]:
        idfs = {token: weight * idf(holders[token], self._total) for token, weight in weights.items()}
        return [bm25(idfs, Counter(row["terms"].split()), row["length"], self._average_length) for row in found]

    def _best(self, found: Sequence[Row], scores: Sequence[float], k: int, signal: str = "") -> list[Hit]:
        order = {manifest.prefix: at for at, manifest in enumerate(self._manifests)}
        scored: list[Row] = [row | {"score": score} for row, score in zip(found, scores, strict=True)]
        best = sorted(scored, key=lambda row: (-row["score"], order[row["manifest"].prefix], row["place"]))[:k]
        by_id = {row["id"]: row["score"] for row in best}
        return [
            hit.replace(score=by_id[hit.id], signals={signal: by_id[hit.id]} if signal else {})
            for hit in self._hits(best)
        ]

    def _hits(self, found: Sequence[Row]) -> list[Hit]:
        long_hits: dict[str, Hit] = {}
        for row in found:
            if not row["hit"] and row["id"] not in long_hits and (text := self._text(row)):
                long_hits |= text.hits
        hits = (msgspec.json.decode(row["hit"], type=Hit) if row["hit"] else long_hits.get(row["id"]) for row in found)
        return [with_grid(hit) for hit in hits if hit]

    def _text(self, row: Row) -> rows.Text | None:
        manifest: Manifest = row["manifest"]
        for exact in (False, True):  # The records may lag behind the chunks that another machine has just written.
            for text in manifest.records(self._server, exact).get("text", [row["version"]], rows.Text).values():
                return text
        if self._strict:
            raise OvertakenError("A document changed while it was being read.")
        return None


def _tokens(weights: Mapping[str, float]) -> dict[str, float]:
    return {rows.token(term): weight for term, weight in weights.items()}


def _candidates(k: int) -> int:
    """Milvus ranks by one table's statistics, so it is asked for more than are wanted."""
    return 2 * k + 10


def _in_order(found: Iterable[Row]) -> list[Row]:
    return sorted(found, key=lambda row: row["place"])
