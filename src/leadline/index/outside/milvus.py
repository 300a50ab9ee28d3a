"""A Milvus collection that someone else built, such as DeepSearcher.

A `FLOAT_VECTOR` field is searched with its own index and metric. Text is searched by the collection's BM25 function. If
it has none, rows are scanned for the query's rarest words and scored here.
"""

import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import SourceError, StoreError, UsageError, did_you_mean
from leadline.core.records import Hit
from leadline.core.settings import Connection
from leadline.core.where import RANGES, Condition, is_date
from leadline.index import lexical
from leadline.index.base import Warn
from leadline.index.milvus.connection import Address, pymilvus
from leadline.index.milvus.filters import literal
from leadline.index.milvus.tables import MOST_RESULTS, Server
from leadline.index.outside import words
from leadline.index.outside.backend import UNDER, Row, Where, cosine
from leadline.index.outside.layout import Column, Fields, Schema, Type, dig

SAMPLE = 1000
"""Milvus does not say how common a term is, so that is estimated from this many rows."""
SCANNED_ROWS = 1_000_000
"""Rows of a Milvus collection with no BM25 function that are scanned for words. A larger one is searched by meaning."""
_SCANNED_TERMS = 12
_SAMPLE_SECONDS = 600
_DYNAMIC_ROWS = 10
"""A schema does not list dynamic fields, so they are looked for in this many rows."""
_DYNAMIC = "a dynamic field"
_TYPES: dict[str, Type] = {
    **dict.fromkeys(("VARCHAR", "TEXT"), "text"),
    **dict.fromkeys(("INT8", "INT16", "INT32", "INT64", "FLOAT", "DOUBLE"), "number"),
    "FLOAT_VECTOR": "vector",
    "ARRAY": "list",
    "JSON": "json",
}
_SIGNS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class MilvusBackend:
    def __init__(self, name: str, connection: Connection, index: str) -> None:
        if connection.user:
            raise SourceError(f"Milvus takes no connections.{name}.user. Put USER:PASSWORD in {connection.secret_env}.")
        connection.secret()
        try:
            pymilvus()  # Importing it is slow, and must not count against the first request's time.
        except StoreError as error:
            raise SourceError(str(error)) from error
        ca = str(connection.ca_file.expanduser()) if connection.ca_file else ""
        self._address = Address.parse(connection.url, connection.secret_env).replace(timeout=connection.timeout, ca=ca)
        self._server = Server(self._address)
        self._collection = index
        self._schema = Schema({})
        self._key = ""
        self._metrics: dict[str, str] = {}
        self._sparse: dict[str, str] = {}
        self._sampled: tuple[Counter[str], int, int] | None = None
        self._sampled_until = 0.0

    def schema(self) -> Schema:
        if not self._call("has_collection", self._collection):
            near = did_you_mean(self._collection, self._call("list_collections"))
            raise SourceError(f"Milvus at {self._address} has no collection {self._collection!r}.{near}")
        if self._call("get_load_state", self._collection)["state"].name != "Loaded":
            raise SourceError(
                f"The collection {self._collection!r} is not loaded in Milvus at {self._address}. "
                "Load it there: Leadline changes nothing in a collection that it did not make."
            )
        about = self._call("describe_collection", self._collection)
        names = self._call("list_indexes", self._collection)
        indexes = (self._call("describe_index", self._collection, name) for name in names)
        self._metrics = {index["field_name"]: index.get("metric_type", "") for index in indexes if index}
        self._key = next(field["name"] for field in about["fields"] if field.get("is_primary"))
        self._sparse = {
            function["input_field_names"][0]: function["output_field_names"][0]
            for function in about.get("functions", ())
            if function["type"] == pymilvus().FunctionType.BM25
        }
        columns = {field["name"]: _column(field) for field in about["fields"]}
        if dynamic := bool(about.get("enable_dynamic_field")):
            for row in self._query([], [self._key, "$meta"], _DYNAMIC_ROWS):
                columns = {key: _dynamic(value) for key, value in row.values.items()} | columns
        self._schema = Schema(columns, about.get("description", ""), dynamic)
        return self._schema

    def count(self) -> int:
        return int(self._call("query", self._collection, "", ["count(*)"])[0]["count(*)"])

    def browse(self, fields: Fields, where: Where, size: int, offset: int = 0, *, vectors: bool = False) -> list[Row]:
        conditions = self._conditions(where)
        return [] if conditions is None else self._query(conditions, self._outputs(fields, vectors), size, offset)

    def fetch(self, fields: Fields, ids: Sequence[str], *, vectors: bool = False) -> list[Row]:
        keys: Sequence[object] = [id_ for id_ in ids if "\0" not in id_]
        if self._schema.columns[self._key].type == "number":
            keys = [int(id_) for id_ in ids if re.fullmatch(r"-?[0-9]{1,19}", id_) and abs(int(id_)) < 2**63]
        outputs = self._outputs(fields, vectors)
        return self._query([f"{self._key} in {literal(keys)}"], outputs, len(keys)) if keys else []

    def keyword(self, fields: Fields, query: str, where: Where, k: int, warn: Warn) -> list[Row]:
        if (conditions := self._conditions(where)) is None:
            return []
        if not (sparse := self._sparse.get(fields.text)):
            return self._scan(fields, query, conditions)[:k]
        rows = self._search(sparse, query, conditions, self._outputs(fields, False), k)
        # Milvus Lite gives BM25 scores as distances, below zero.
        return [row.replace(score=abs(row.score)) for row in rows if row.score]

    def dense(
        self, fields: Fields, vector: NDArray[np.float32], where: Where, k: int, exact: bool, warn: Warn
    ) -> list[Row]:
        if (conditions := self._conditions(where)) is None:
            return []
        # An L2 or inner-product distance says little of the angle unless the stored vectors are of unit length.
        rows = self._search(fields.vector, vector.tolist(), conditions, self._outputs(fields, True), k)
        return [row.replace(score=cosine(row.values.get(fields.vector), vector) or 0.0) for row in rows]

    def frequencies(self, fields: Fields, terms: Sequence[str]) -> tuple[dict[str, int], int]:
        if not (sampled := self._sampled) or time.monotonic() > self._sampled_until:
            rows = self._query([], self._outputs(fields, False), SAMPLE)
            seen = Counter(term for row in rows for term in _counted(row, fields))
            sampled = self._sampled = seen, len(rows), len(rows) if len(rows) < SAMPLE else self.count()
            self._sampled_until = time.monotonic() + _SAMPLE_SECONDS
        seen, size, total = sampled
        # A term that a sample lacks may still be in the collection.
        return {term: max(seen[term] * total // max(size, 1), int(total > size)) for term in terms}, total

    def close(self) -> None:
        self._server.close()

    def _scan(self, fields: Fields, query: str, conditions: list[str]) -> list[Row]:
        """BM25 over the rows that hold the query's rarest terms."""
        holders, total = self.frequencies(fields, list(lexical.query_terms(query)))
        chosen: list[str] = []
        for term in sorted(holders, key=lambda term: (not holders[term], holders[term]))[:_SCANNED_TERMS]:
            if not chosen or min(total, sum(holders[each] for each in (*chosen, term))) <= SAMPLE:
                chosen.append(term)
        if not chosen or total > SCANNED_ROWS or not _NAME.fullmatch(fields.text):
            return []
        roots = [words.root(term) for term in chosen]
        spellings = dict.fromkeys(each for root in roots for each in (root, root.capitalize(), root.upper()))
        holding = " or ".join(f"{fields.text} like {literal(f'%{each}%')}" for each in spellings)
        rows = self._query([*conditions, holding], self._outputs(fields, False), SAMPLE)
        scores = words.scores(lexical.query_idfs(query, holders, total), [_counted(row, fields) for row in rows])
        scored = (row.replace(score=score) for row, score in zip(rows, scores, strict=True) if score)
        return sorted(scored, key=lambda row: -row.score)

    def _conditions(self, where: Where) -> list[str] | None:
        """None if no row can meet them. Milvus would call that a fault in the request."""
        conditions = []
        for condition in where:
            field, *keys = condition.key.split(".")
            column = self._schema.columns.get(field)
            if not (_NAME.fullmatch(field) and (self._schema.is_open(condition.key) or (column and not keys))):
                if condition.key and condition.operator != "$nin":
                    return None
                continue
            typed = column if column and column.type != "json" and column.native != _DYNAMIC else None
            try:
                ways = _ways(field + "".join(f"[{literal(key)}]" for key in keys), typed, condition)
            except UsageError:
                continue
            if ways == []:
                return None
            if ways:
                conditions.append(" or ".join(ways))
        return conditions

    def _outputs(self, fields: Fields, vectors: bool) -> list[str]:
        listed = (each for each in self._schema.columns.items() if each[1].native != _DYNAMIC)
        plain = [name for name, column in listed if "VECTOR" not in column.native]
        return [*plain, *["$meta"] * self._schema.dynamic, *[fields.vector] * bool(vectors and fields.vector)]

    def _query(self, conditions: Iterable[str], outputs: list[str], size: int, offset: int = 0) -> list[Row]:
        found = self._call("query", self._collection, _all(conditions), outputs, limit=size, offset=offset)
        return [Row(str(entity[self._key]), _plain(entity)) for entity in found]

    def _search(self, field: str, query: Any, conditions: list[str], outputs: list[str], k: int) -> list[Row]:
        options = {"filter": _all(conditions), "limit": min(k, MOST_RESULTS), "output_fields": outputs}
        metric = {"metric_type": self._metrics[field]} if self._metrics.get(field) else {}
        [found] = self._call("search", self._collection, [query], anns_field=field, search_params=metric, **options)
        return [Row(str(hit.id), {self._key: hit.id, **_plain(hit["entity"])}, hit["distance"]) for hit in found]

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        try:
            return self._server.call(method, *arguments, **options)
        except StoreError as error:
            raise SourceError(str(error)) from error


def _column(field: Mapping[str, Any]) -> Column:
    native = field["type"].name
    kind = _TYPES.get(native, "other")
    if kind == "list":
        native = f"ARRAY of {field['element_type'].name}"
    elif kind == "text" and field.get("is_primary"):
        kind = "string"
    return Column(kind, f"of the type {native}", int(field.get("params", {}).get("dim", 0)))


def _dynamic(value: object) -> Column:
    types: dict[type, Type] = {str: "text", int: "number", float: "number", dict: "json"}
    return Column(types.get(type(value), "other"), _DYNAMIC)


def _ways(name: str, column: Column | None, condition: Condition) -> list[str] | None:
    """Expressions of which each row that meets a condition meets one, or None if Milvus cannot be asked.

    There is no `column` for a field that may hold any type.
    """
    _, operator, value = condition
    if operator == UNDER:
        # Nothing that begins with a text sorts after that text with the last code point.
        return [f"({name} >= {literal(each)} and {name} < {literal(each + chr(0x10FFFF))})" for each in value]
    if operator in RANGES:
        if isinstance(value, str):
            if not is_date(value) or (column and column.type not in ("text", "string")):
                return None
            return [f"{name} >= {literal(value)}" if "g" in operator else f"{name} < {literal(value + '~')}"]
        if column and column.type != "number":
            return None
        as_text = [] if column else [f'{name} >= ""']
        return [f"{name} {_SIGNS[operator]} {literal(value)}", *as_text]
    if not all(isinstance(each, str | int | float) for each in value):
        return None
    wanted = [literal(each) for each in value if not column or _fits(column, each)]
    if operator == "$nin":  # A row that lacks a field of any type meets no condition on it.
        plain = column and column.type != "list" and wanted
        return [f"{name} not in [{', '.join(wanted)}]", f"{name} is null"] if plain else None
    if not column:
        return [f"{name} == {each} or json_contains({name}, {each})" for each in wanted]
    return [f"array_contains({name}, {each})" if column.type == "list" else f"{name} == {each}" for each in wanted]


def _fits(column: Column, value: object) -> bool:
    native = column.native.split()[-1]
    if isinstance(value, bool):
        return native == "BOOL"
    return _TYPES.get(native) == ("text" if isinstance(value, str) else "number")


def _all(conditions: Iterable[str]) -> str:
    return " and ".join(f"({condition})" for condition in conditions)


def _plain(entity: Mapping[str, Any]) -> dict[str, Any]:
    """An array comes as a protobuf container."""
    return {
        key: list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else value
        for key, value in entity.items()
    }


def _counted(row: Row, fields: Fields) -> Counter[str]:
    text, title = (str(dig(row.values, path) or "") for path in (fields.text, fields.title))
    return words.counted(Hit(id=row.id, text=text, title=title))
