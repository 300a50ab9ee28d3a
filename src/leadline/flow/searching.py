"""How a node searches the library: by words, by meaning or by a vector, and only in the scope that it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import FlowError, ModelError, SourceError
from leadline.core.records import Hit, Kind, Scope
from leadline.index import lexical
from leadline.index.base import Warn
from leadline.index.outside.pieces import focused
from leadline.models.base import Embedder

if TYPE_CHECKING:
    from leadline.flow.processor import Context

Vector = NDArray[np.float32]


def by_words(ctx: Context, query: str, scope: Scope, k: int, without: Sequence[Kind]) -> list[Hit]:
    found = gathered(ctx, query, lambda warn: ctx.services.store.keyword(query, scope, k, without, warn))
    full = full_match(ctx, query, scope) if found else 1.0
    return [hit.replace(signals={**hit.signals, "match": hit.score / full}) for hit in found]


def by_meaning(ctx: Context, query: str, scope: Scope, k: int, without: Sequence[Kind]) -> list[Hit]:
    def nearest(warn: Warn) -> list[Hit]:
        found: list[Hit] = []
        for part, vector in query_vectors(ctx, query, scope):
            found += ctx.services.store.dense(vector, part, k, without, warn)
        return sorted(found, key=lambda hit: -hit.score)[:k]

    return gathered(ctx, query, nearest)


def by_vector(ctx: Context, vector: Vector, scope: Scope, k: int, without: Sequence[Kind]) -> list[Hit]:
    if not _embedders(ctx, scope):
        return []
    shared_embedder(ctx, scope)
    vector = np.asarray(vector, np.float32)
    if vector.ndim != 1 or not 0 < (length := np.linalg.norm(vector)) < np.inf:
        raise FlowError("Search with a text, or with one vector of finite numbers that are not all zero.")
    return gathered(ctx, ctx.query, lambda warn: ctx.services.store.dense(vector / length, scope, k, without, warn))


def gathered(ctx: Context, query: str, search: Callable[[Warn], list[Hit]]) -> list[Hit]:
    """A search's hits. An index that failed degrades the result, and fails the node if nothing else was found."""
    warnings: list[str] = []
    hits = search(warnings.append)
    if warnings and not hits:
        raise SourceError(" ".join(warnings))
    for warning in warnings:
        ctx.warn(warning, degraded=True)
    return focused(hits, query)


def full_match(ctx: Context, query: str, scope: Scope) -> float:
    """The BM25 score of a passage of usual length that holds each of the query's terms once."""
    holders, chunks = ctx.services.store.frequencies(lexical.query_terms(query), Scope(scope.collections))
    return sum(lexical.query_idfs(query, holders, chunks).values()) or 1.0


def query_vectors(ctx: Context, query: str, scope: Scope) -> Iterator[tuple[Scope, Vector]]:
    """The query's vector for each group of collections that share an embedder. One that fails spares the others."""
    groups, failures = _embedders(ctx, scope), 0
    for embedder, names in groups.items():
        try:
            vector = ctx.services.models.embedder(embedder).embed_query(query)
        except ModelError as error:
            if (failures := failures + 1) == len(groups):
                raise
            ctx.warn(f"Could not search {', '.join(names)} by meaning. {error}", degraded=True)
        else:
            yield scope.replace(collections=tuple(names)), vector


def shared_embedder(ctx: Context, scope: Scope) -> Embedder:
    """Vectors of different embedders cannot be compared, so the scope must have just one."""
    names = list(_embedders(ctx, scope))
    if not names:
        raise FlowError("No collection in the scope has documents, so there is no embedder to use.")
    if len(names) > 1:
        raise FlowError(f"These collections use {' and '.join(names)}. Name `collections` that share one embedder.")
    return ctx.services.models.embedder(names[0])


def _embedders(ctx: Context, scope: Scope) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for collection in ctx.services.store.collections():
        if collection.name in scope.collections and (collection.chunks or collection.attached):
            groups.setdefault(collection.embedder, []).append(collection.name)
    return groups
