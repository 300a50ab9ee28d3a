"""An Elasticsearch or OpenSearch index, alias or pattern.

Text is searched by `multi_match`, with the index's own analyser. A vector field with an ANN index gets a `knn` search
with the filter inside it. On OpenSearch, a filtered search is exact unless the mapping names the `lucene` or `faiss`
engine. Without an ANN index, or with `--exact`, a script scores every row that the filter allows. A plain array of
numbers can be named with `--vector`, and suits only a small index.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import SourceError
from leadline.core.settings import Connection
from leadline.core.text.secrets import safe_message
from leadline.core.where import RANGES, Condition, is_date
from leadline.index.base import Warn, unheard
from leadline.index.outside import elastic_queries as queries
from leadline.index.outside.backend import UNDER, Row, Where, cosine
from leadline.index.outside.elastic_client import Client, reason
from leadline.index.outside.elastic_queries import Json, VectorField
from leadline.index.outside.layout import Column, Fields, Schema, Type, dig

_TYPES: dict[str, Type] = {
    **dict.fromkeys(("text", "match_only_text", "search_as_you_type"), "text"),
    **dict.fromkeys(("keyword", "constant_keyword", "wildcard"), "string"),
    **dict.fromkeys(("float", "double", "half_float", "long", "integer", "short", "byte"), "number"),
    **dict.fromkeys(("dense_vector", "knn_vector"), "vector"),
    **dict.fromkeys(("flattened", "flat_object"), "json"),
    "object": "object",
}
_BULKY = ("dense_vector", "knn_vector", "sparse_vector", "rank_features", "rank_vectors", "binary")
_SERVER_SHARE = 0.8
"""The server is told to stop a little before the client does, so that it can send what it has."""


class ElasticBackend:
    def __init__(self, name: str, connection: Connection, index: str) -> None:
        self._label = f"{name}/{index}"
        self._client = Client(name, connection, index)
        self._timeout = f"{max(round(connection.timeout * _SERVER_SHARE * 1000), 1)}ms"
        self._mappings: dict[str, Json] = {}
        self._settings: Json = {}
        self._indexes = 1

    def schema(self) -> Schema:
        indexes = [index for _, index in sorted(self._client.describe().items())]
        if not indexes or not all(isinstance(index, dict) and "mappings" in index for index in indexes):
            raise SourceError(f"{self._label} matches no index.")
        self._mappings = {path: field for index in indexes for path, field in _flat(index["mappings"])}
        self._settings = indexes[-1].get("settings", {}).get("index", {})
        self._indexes = len(indexes)
        description = dig(indexes[-1]["mappings"], "_meta.description")
        columns = {path: _column(field) for path, field in self._mappings.items()}
        return Schema(columns, description if isinstance(description, str) else "")

    def count(self) -> int:
        return _total(self._client.search(queries.count()))

    def browse(self, fields: Fields, where: Where, size: int, offset: int = 0, *, vectors: bool = False) -> list[Row]:
        body = {"query": {"bool": {"filter": self._filters(where)}}, "from": offset, "sort": ["_doc"]}
        return self._search(fields, body, size, vectors=vectors)

    def fetch(self, fields: Fields, ids: Sequence[str], *, vectors: bool = False) -> list[Row]:
        # Each of the indexes behind an alias may have a row of the same id.
        own = sorted({id_.partition("/")[2] for id_ in ids} if self._indexes > 1 else ids)
        rows = self._search(fields, {"query": {"ids": {"values": own}}}, len(own) * self._indexes, vectors=vectors)
        return [row for row in rows if row.id in ids]

    def keyword(self, fields: Fields, query: str, where: Where, k: int, warn: Warn) -> list[Row]:
        return self._search(fields, queries.words(query, self._worded(fields), self._filters(where)), k, warn)

    def dense(
        self, fields: Fields, vector: NDArray[np.float32], where: Where, k: int, exact: bool, warn: Warn
    ) -> list[Row]:
        field = VectorField.of(fields.vector, self._mappings[fields.vector], self._settings)
        filters, k = self._filters(where), min(k, queries.MOST_HITS)
        if exact or not field.approximate or (filters and not field.filters):
            rows = self._search(fields, queries.exact(field, vector.tolist(), filters), k, warn)
            if rows and not rows[0].score:
                raise SourceError(
                    f"The field {field.path!r} of {self._label} holds no vector of {len(vector)} numbers."
                )
            return [row.replace(score=row.score - 1) for row in rows if row.score]
        # What a score means varies with the space, the engine and the version, so the vector itself is preferred.
        rows = self._search(fields, queries.approximate(field, vector.tolist(), filters, k), k, warn, vectors=True)
        measured = ((row, cosine(dig(row.values, field.path), vector)) for row in rows)
        return [row.replace(score=field.cosine(row.score) if score is None else score) for row, score in measured]

    def frequencies(self, fields: Fields, terms: Sequence[str]) -> tuple[dict[str, int], int]:
        counts = [queries.holding(term, self._worded(fields)) for term in terms]
        everything, *replies = self._client.search_many([queries.count(), *counts])
        if "error" in everything:
            raise SourceError(f"Cannot count the rows of {self._label}: {safe_message(reason(everything))}")
        # A field that keeps no positions refuses a phrase. The term then counts as rare.
        holders = {term: 1 if "error" in reply else _total(reply) for term, reply in zip(terms, replies, strict=True)}
        return holders, _total(everything)

    def close(self) -> None:
        self._client.close()

    def _search(
        self, fields: Fields, body: Json, size: int, warn: Warn = unheard, *, vectors: bool = False
    ) -> list[Row]:
        bulky = {fields.vector, *(path for path, field in self._mappings.items() if field["type"] in _BULKY)}
        unwanted = sorted(bulky - {"", fields.vector if vectors else ""})
        usual = {"size": min(size, queries.MOST_HITS), "track_total_hits": False, "timeout": self._timeout}
        body = {**body, **usual, "_source": {"excludes": unwanted} if unwanted else True}
        # Since 9.2, Elasticsearch leaves these out of `_source`. Earlier versions refuse the flag that puts them back.
        if vectors and self._mappings.get(fields.vector, {}).get("type") == "dense_vector":
            body["fields"] = [fields.vector]
        reply = self._client.search(body)
        self._note_gaps(reply, warn)
        return [
            Row(self._id(hit), hit.get("_source", {}) | hit.get("fields", {}), hit.get("_score") or 0.0)
            for hit in reply["hits"]["hits"]
        ]

    def _note_gaps(self, reply: Json, warn: Warn) -> None:
        shards = reply.get("_shards", {})
        if reply.get("timed_out"):
            warn(f"{self._label} ran out of time, so only part of it was searched.")
        if failures := shards.get("failures"):
            warn(f"Some shards of {self._label} could not be searched: {safe_message(reason(failures[0]))}")
        elif (missing := shards.get("total", 0) - shards.get("successful", 0)) > 0:  # OpenSearch lists no failure.
            warn(f"Some shards of {self._label} could not be searched: {missing} of {shards['total']} unavailable.")

    def _id(self, hit: Json) -> str:
        return f"{hit['_index']}/{hit['_id']}" if self._indexes > 1 else str(hit["_id"])

    def _worded(self, fields: Fields) -> list[str]:
        titled = fields.title in self._mappings and _column(self._mappings[fields.title]).type == "text"
        return [fields.text, fields.title] if titled else [fields.text]

    def _filters(self, where: Where) -> list[Json]:
        return [found for each in where if each.key and self._searchable(each.key) and (found := self._filter(each))]

    def _filter(self, condition: Condition) -> Json | None:
        """A query for all the rows that meet a condition and for few others, if there is one."""
        path, operator, value = condition
        if operator in RANGES:
            kind = self._mappings.get(path, {}).get("type", "")
            if is_date(bound := str(value)) and (kind == "date" or self._is_whole(path, bound)):
                return queries.dated(self._whole(path, bound), operator, bound, typed=kind == "date")
            numeric = _TYPES.get(kind) == "number" and not isinstance(value, str)
            return queries.bounded(path, operator, value) if numeric else None
        if not all(isinstance(each, str | int | float) for each in value):
            return None
        exact = all(isinstance(each, str) and self._is_whole(path, each) for each in value)
        if operator == UNDER:
            return queries.any_of([queries.beginning(self._whole(path, each), each, exact) for each in value])
        equal = queries.any_of([queries.equal(self._whole(path, each), each) for each in value])
        return equal if operator == "$in" else {"bool": {"must_not": equal}} if exact else None

    def _is_whole(self, path: str, value: str) -> bool:
        return self._whole(path, value) != path or self._mappings.get(path, {}).get("type") == "keyword"

    def _searchable(self, path: str) -> bool:
        around = [field for name, field in self._mappings.items() if f"{path}.".startswith(f"{name}.")]
        return all(field.get("enabled", True) and field.get("index", True) for field in around)

    def _whole(self, path: str, value: object) -> str:
        """The field's twin that is not cut into words, if it has one that would hold this value."""
        for name, twin in self._mappings.get(path, {}).get("fields", {}).items():
            if twin.get("type") == "keyword" and len(str(value)) <= twin.get("ignore_above", 2**15):
                return f"{path}.{name}"
        return path


def _flat(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Json]]:
    for name, field in mapping.get("properties", {}).items():
        yield prefix + name, {"type": "object", **field}
        if field.get("type") != "nested":  # No ordinary query reaches the fields of one.
            yield from _flat(field, f"{prefix}{name}.")


def _column(field: Json) -> Column:
    kind = _TYPES.get(field["type"], "other")
    if kind == "object" and not field.get("enabled", True):
        kind = "json"
    if kind == "text" and not field.get("index", True):
        kind = "string"
    if kind == "vector" and (element := field.get("element_type", field.get("data_type"))) in ("byte", "bit", "binary"):
        return Column("other", f"a {element} vector")
    return Column(kind, f"of the type {field['type']}", field.get("dims") or field.get("dimension") or 0)


def _total(reply: Json) -> int:
    return int(reply["hits"]["total"]["value"])
