"""One outside index, whatever its server: its rows as hits, within its timeout and the caller's filters.

A filter's key names a field of the index or a key of its metadata. It is sent with the search, and each row that comes
back is checked again. A phrase, or a filter on a field that is not indexed, is checked on the best rows only, with a
warning if that may have missed others. A misspelt key is reported only for an index of up to 1,000 rows.

A row's id is its hit's `document_id`. Each server scores words on its own scale, so lists are merged by the share of
the query that a hit matches.
"""

import base64
import hashlib
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PureWindowsPath
from typing import Any, TypeVar
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import SourceError, UsageError
from leadline.core.records import Hit, Scope
from leadline.core.settings import Connection
from leadline.core.sources import under
from leadline.core.text.secrets import safe_message
from leadline.core.where import Condition, conditions
from leadline.index import lexical
from leadline.index.base import Warn, unheard
from leadline.index.outside import words
from leadline.index.outside.backend import UNDER, Backend, Row, Where, direction, likeness
from leadline.index.outside.circuit_breaker import CircuitBreaker
from leadline.index.outside.layout import Fields, Schema, dig, lay_out
from leadline.index.outside.pieces import focused, pieces
from leadline.index.phrases import obeys

T = TypeVar("T")
HitWithVector = tuple[Hit, NDArray[np.float32] | None]
"""A hit, and its row's vector if that was asked for and can be had."""

FRESH_SECONDS = 60
"""How long an index's schema and its counts of terms are trusted."""
SPECIMENS = 5
SAME_MODEL = 0.7
"""A text's stored vector is at least this like a fresh one from the same model, even if it was made with a title."""
_COUNTED_TERMS = 100
_REMEMBERED_TERMS = 10_000
_ROWS_OF_A_SOURCE = 200
_DEEPEST = 1000
"""Rows that are checked for a phrase or a filter which the server cannot apply."""
_MEASURED_HITS = 5
_SHORTEST_VECTOR = 64
_LEAST_MATCH = 0.1
"""The match of a row that the server found by none of the query's own words, such as through a synonym."""
_WRAPPED = re.compile(r"(?<=[^\s.!?:])\n(?=[a-z])")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Index:
    """Methods block, may be called from any thread, and raise `SourceError`, or `UsageError` for a wrong field.

    A hit belongs to no collection, and has the same id whichever processor found it.
    """

    def __init__(self, name: str, connection: Connection, index: str, given: Mapping[str, str | None]) -> None:
        self.label = f"{name}/{index}"
        self._address = f"{connection.kind}://{quote(name)}/{quote(index)}/"
        self._mark = hashlib.blake2b(self._address.encode(), digest_size=4).hexdigest()
        self._backend = _backend(name, connection, index)
        self._breaker = CircuitBreaker(name, connection.timeout)
        self._given = given
        self._known: tuple[Schema, Fields, float] | None = None
        self._holders: dict[str, int] = {}
        self._total: int | None = None
        self._made_by: dict[str, bool] = {}

    def layout(self) -> tuple[Schema, Fields]:
        return self._ask(lambda schema, fields: (schema, fields))

    def count(self) -> int:
        return self._ask(lambda *_: self._backend.count())

    def browse(self, size: int, offset: int = 0) -> list[Hit]:
        return self._ask(lambda _, fields: self._hits(self._backend.browse(fields, [], size, offset), fields, []))

    def specimens(self, size: int) -> list[tuple[Hit, Any]]:
        """A few rows that have text, each with what it shows of its vector."""

        def fetch(_: Schema, fields: Fields) -> list[tuple[Hit, Any]]:
            rows = self._backend.browse(fields, [], size, vectors=True)
            return [(hit, dig(row.values, fields.vector)) for row in rows for hit in self._hits([row], fields, [])]

        return self._ask(fetch)

    def may_be_from(self, model: str, embed: Callable[[list[str]], NDArray[np.float32]]) -> bool:
        """False if the model gives a few rows other vectors than they have. Many models give vectors of one length."""
        if (verdict := self._made_by.get(model)) is None:
            known = {hit.text: each for hit, each in self.specimens(SPECIMENS) if isinstance(each, list) and each}
            verdict = self._made_by[model] = not known or likeness(known.values(), embed(list(known))) >= SAME_MODEL
        return verdict

    def keyword(self, query: str, scope: Scope, k: int, warn: Warn = unheard, *, also: Where = ()) -> list[Hit]:
        """Hits in the server's order. Servers score on scales of their own, so the score is a share of a full match."""

        def search(schema: Schema, fields: Fields) -> list[Hit]:
            paths = _paths(scope, schema, fields, also)
            rows = partial(self._backend.keyword, fields, query, paths, warn=warn)
            if not (hits := self._best(rows, k, fields, paths, scope, warn)):
                return []
            hits = focused(hits, query)
            worth = lexical.query_idfs(query, *self._frequencies(fields, list(lexical.query_terms(query))))
            best = max(words.scores(worth, [words.counted(hit) for hit in hits[:_MEASURED_HITS]]))
            scale = max(best / (sum(worth.values()) or 1.0), _LEAST_MATCH) / (hits[0].score or 1.0)
            return [hit.replace(score=hit.score * scale, signals={"keyword": hit.score}) for hit in hits]

        return self._ask(search)

    def dense(
        self,
        vector: NDArray[np.float32],
        scope: Scope,
        k: int,
        warn: Warn = unheard,
        *,
        exact: bool = False,
        also: Where = (),
    ) -> list[Hit]:
        """Hits by cosine. An index without vectors has none."""

        def search(schema: Schema, fields: Fields) -> list[Hit]:
            if not fields.vector:
                return []
            if (size := schema.columns[fields.vector].dimensions) and size != len(vector):
                raise UsageError(
                    f"The field {fields.vector!r} of {self.label} holds vectors of {size} numbers, and the embedder "
                    f"gives {len(vector)}. Name the embedder that made them."
                )
            paths = _paths(scope, schema, fields, also)
            rows = partial(self._backend.dense, fields, vector, paths, exact=exact, warn=warn)
            hits = self._best(rows, k, fields, paths, scope, warn)
            return [hit.replace(signals={"dense": hit.score}) for hit in sorted(hits, key=lambda hit: -hit.score)]

        return self._ask(search)

    def frequencies(self, terms: Sequence[str]) -> tuple[dict[str, int], int]:
        """About how many rows of the whole index hold each term, and how many rows it has."""
        return self._ask(lambda _, fields: self._frequencies(fields, terms))

    def rows(self, source: str, id_: str | None, scope: Scope) -> list[Hit]:
        """The rows of a source, or one of them."""
        if id_ is None and source.startswith(self._address):
            id_ = source.removeprefix(self._address)

        def fetch(schema: Schema, fields: Fields) -> list[Hit]:
            paths = _paths(scope, schema, fields)
            if id_ is not None:
                rows = self._backend.fetch(fields, [id_])
            else:
                own = Condition(fields.source or _path("source", schema, fields), "$in", [source])
                rows = self._backend.browse(fields, [own, *paths], _ROWS_OF_A_SOURCE)
            return [hit for hit in self._hits(rows, fields, paths) if hit.source == source]

        return self._ask(fetch)

    def passages(self, ids: Iterable[str], scope: Scope, *, vectors: bool = False) -> list[HitWithVector]:
        """The hits that have these ids, which name their index and their row. Others' ids cost no request."""
        wanted, rows = set(ids), set()
        for mark, row, *_ in (f"{id_}.".split(".") for id_ in wanted):
            with suppress(ValueError):
                if mark == self._mark:
                    rows.add(base64.urlsafe_b64decode(f"{row}==").decode())

        def fetch(schema: Schema, fields: Fields) -> list[HitWithVector]:
            return [
                (piece, direction(dig(row.values, fields.vector)))
                for row in self._backend.fetch(fields, sorted(rows), vectors=vectors)
                for hit in self._hits([row], fields, _paths(scope, schema, fields))
                for piece in pieces(hit)
                if piece.id in wanted and obeys(piece, scope.phrases)
            ]

        return self._ask(fetch) if rows else []

    def close(self) -> None:
        self._backend.close()

    def _ask(self, work: Callable[[Schema, Fields], T]) -> T:
        def attempt() -> T:
            try:
                if not (known := self._known) or time.monotonic() > known[2]:
                    schema = self._backend.schema()
                    known = schema, lay_out(schema, self._given, self.label), time.monotonic() + FRESH_SECONDS
                    self._known, self._holders, self._total, self._made_by = known, {}, None, {}
                return work(*known[:2])
            except SourceError:
                self._known = None  # It may come back as another index.
                raise
            except UsageError:
                raise
            except Exception as error:  # Whatever one server sends, the other sources are still searched.
                said = safe_message(f"{type(error).__name__}: {error}")
                raise SourceError(f"The reply of {self.label} makes no sense ({said}). Check its url.") from error

        return self._breaker.call(attempt)

    def _frequencies(self, fields: Fields, terms: Sequence[str]) -> tuple[dict[str, int], int]:
        if len(self._holders) > _REMEMBERED_TERMS:
            self._holders = {}
        holders, total = self._holders, self._total
        new = [term for term in terms if term not in holders][:_COUNTED_TERMS]
        if new or total is None:
            counts, total = self._backend.frequencies(fields, new)
            holders.update(counts)
            self._total = total
        return {term: holders.get(term, 1) for term in terms}, total

    def _best(
        self, search: Callable[[int], list[Row]], k: int, fields: Fields, paths: Where, scope: Scope, warn: Warn
    ) -> list[Hit]:
        """A server cannot be told every limit. If rows that fail one have taken places, it is asked for many more."""
        for depth in k, max(k, _DEEPEST):
            rows = search(depth)
            hits = [hit for hit in self._hits(rows, fields, paths) if obeys(hit, scope.phrases)]
            if len(hits) == len(rows) or len(rows) < depth or k >= _DEEPEST or not (paths or scope.phrases):
                break
        if (paths or scope.phrases) and len(hits) < k and len(rows) >= max(k, _DEEPEST):
            warn(
                f"{self.label} cannot apply a filter or a phrase of this search itself. Only its best {len(rows):,} "
                "rows were checked, so others may match. Index the field, or add words to the query."
            )
        return hits[:k]

    def _hits(self, rows: Sequence[Row], fields: Fields, paths: Where) -> list[Hit]:
        hits = ((row, self._hit(row, fields)) for row in rows)
        return [hit for row, hit in hits if hit.text.strip() and all(_holds(each, row, hit) for each in paths)]

    def _hit(self, row: Row, fields: Fields) -> Hit:
        inner = dig(row.values, fields.metadata)
        metadata = _without(row.values, (fields.text, fields.vector, fields.metadata))
        metadata = (inner if isinstance(inner, dict) else {}) | metadata
        source = _text(dig(row.values, fields.source) or metadata.get("source") or metadata.get("url"))
        title = _text(dig(row.values, fields.title) or metadata.get("title"))
        page = dig(row.values, fields.page)
        return Hit(
            id=f"{self._mark}.{base64.urlsafe_b64encode(row.id.encode()).decode().rstrip('=')}",
            # Text from a PDF is often stored line by line, and here a line's end would end a sentence.
            text=_WRAPPED.sub(" ", _text(dig(row.values, fields.text))),
            score=row.score,
            document_id=row.id,
            source=source or self._address + row.id,
            title=" ".join(title.split()) or ("" if "://" in source else PureWindowsPath(source).stem),
            page=page if type(page) is int and page > 0 else None,
            metadata=metadata,
        )


def _backend(name: str, connection: Connection, index: str) -> Backend:
    if connection.kind == "milvus":
        from leadline.index.outside.milvus import MilvusBackend

        return MilvusBackend(name, connection, index)
    from leadline.index.outside.elastic import ElasticBackend

    return ElasticBackend(name, connection, index)


def _paths(scope: Scope, schema: Schema, fields: Fields, also: Where = ()) -> Where:
    where = [each._replace(key=_path(each.key, schema, fields)) for each in (*conditions(scope.where), *also)]
    if scope.sources:
        # With no field that surely holds the source, there is nothing to ask of the server.
        inner = _path("source", schema, fields)
        where.append(Condition(fields.source or (inner if inner in schema.columns else ""), UNDER, scope.sources))
    return where


def _path(key: str, schema: Schema, fields: Fields) -> str:
    """A key names a field of the index, or else one inside its metadata."""
    own = key in schema.columns or key.partition(".")[0] in schema.columns or not fields.metadata
    return key if own else f"{fields.metadata}.{key}"


def _holds(condition: Condition, row: Row, hit: Hit) -> bool:
    if condition.operator == UNDER:
        return under(condition.value)(hit.source)
    return condition.accepts(dig(row.values, condition.key))


def _without(values: Mapping[str, Any], paths: Sequence[str]) -> dict[str, Any]:
    kept = {}
    for key, value in values.items():
        inner = [path[len(key) + 1 :] for path in paths if path.startswith(f"{key}.")]
        if key not in paths and not _is_vector(value):
            kept[key] = _without(value, inner) if inner and isinstance(value, Mapping) else value
    return kept


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and len(value) >= _SHORTEST_VECTOR and isinstance(value[0], float)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return "" if value is None or isinstance(value, Mapping) else _SURROGATE.sub("\ufffd", str(value))
