"""Recall from the library: by meaning and by words, over every collection in scope."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from leadline.core.errors import ModelError
from leadline.core.records import Hit, Kind, Scope
from leadline.flow.processor import Context, Recall
from leadline.index import lexical
from leadline.index.base import Warn
from leadline.retrieval.outside import gathered


class _LibraryRecall(Recall):
    depth: int = Field(50, ge=1, le=10_000)
    """How many hits to fetch. If the caller asks for more, it fetches that many."""
    without: tuple[Kind, ...] = ()
    """Kinds of chunk to leave out, such as `references` and `debris`."""


class Keyword(_LibraryRecall):
    """Finds passages that share words with the query, by BM25.

    English is stemmed and Chinese is segmented; case, accents and full-width forms do not count. A passage is also
    found by its title and headings. Sets the signals `keyword`, the BM25 score, and `match`, that score as a share of
    what a passage of usual length with each of the query's words would get.
    """

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        store, depth = ctx.services.store, max(self.depth, ctx.k)
        found = gathered(ctx, lambda warn: store.keyword(ctx.query, ctx.scope, depth, self.without, warn))
        full = full_match(ctx) if found else 1.0
        return [hit.replace(signals={**hit.signals, "match": hit.score / full}) for hit in found]


class Dense(_LibraryRecall):
    """Finds passages that are close to the query in meaning, with each collection's own embedder.

    Sets the signal `dense`, the cosine.
    """

    def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        return gathered(ctx, lambda warn: self._nearest(ctx, max(self.depth, ctx.k), warn))

    def _nearest(self, ctx: Context, depth: int, warn: Warn) -> list[Hit]:
        found: list[Hit] = []
        for scope, vector in query_vectors(ctx):
            found += ctx.services.store.dense(vector, scope, depth, self.without, warn)
        return sorted(found, key=lambda hit: -hit.score)[:depth]


def full_match(ctx: Context) -> float:
    """The BM25 score of a passage of usual length that holds each of the query's terms once."""
    weights = lexical.query_terms(ctx.query)
    holders, chunks = ctx.services.store.frequencies(weights, Scope(ctx.scope.collections))
    return sum(lexical.query_idfs(ctx.query, holders, chunks).values()) or 1.0


def query_vectors(ctx: Context) -> Iterator[tuple[Scope, NDArray[np.float32]]]:
    """The query's vector for each group of collections that share an embedder. One that fails spares the others."""
    groups: dict[str, list[str]] = {}
    for collection in ctx.services.store.collections():
        if collection.name in ctx.scope.collections and (collection.chunks or collection.attached):
            groups.setdefault(collection.embedder, []).append(collection.name)
    failures = 0
    for embedder, names in groups.items():
        try:
            vector = ctx.services.models.embedder(embedder).embed_query(ctx.query)
        except ModelError as error:
            if (failures := failures + 1) == len(groups):
                raise
            ctx.warn(f"Could not search {', '.join(names)} by meaning. {error}", degraded=True)
        else:
            yield ctx.scope.replace(collections=tuple(names)), vector
