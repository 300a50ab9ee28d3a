"""Milvus's collections, which are called tables here, since a collection is something else in Leadline."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from leadline.core.errors import StoreError
from leadline.index.milvus.connection import Address, connect, explained, pymilvus
from leadline.index.milvus.filters import literal
from leadline.index.milvus.turns import Turns

T = TypeVar("T")
Row = dict[str, Any]

LONGEST = 65_535
"""The most bytes in one of Milvus's strings."""
MOST_RESULTS = 16_384
"""The most that one search may ask for."""
PAGE = 200
"""Rows in one request or reply. Even if each has the longest strings, they stay under Milvus's 64 MB."""
SNAPSHOT_PAGE = 800
"""The same for rows of which only one long string is read."""
NARROW_PAGE = 4096
"""The same for rows of which none is."""
_BATCH_RESULTS = 2048
_REQUESTS_AT_ONCE = 16


class Layout(NamedTuple):
    """A table's fields besides `id`, each with its type and options, and its indexes, each with its options."""

    fields: dict[str, tuple[str, dict[str, Any]]]
    indexes: dict[str, dict[str, Any]]
    bm25: tuple[str, str] | None = None
    """A field of terms, and the sparse field that the server derives from it."""


class Query(NamedTuple):
    """The best `k` rows for a text, of those that pass a filter."""

    text: str
    where: str
    k: int


def pages(items: Iterable[T], size: int = PAGE) -> Iterator[list[T]]:
    rest = iter(items)
    while page := list(islice(rest, size)):
        yield page


def _batches(queries: Iterable[Query]) -> list[list[Query]]:
    batches: list[list[Query]] = []
    for query in queries:
        if not batches or query.k + sum(each.k for each in batches[-1]) > _BATCH_RESULTS:
            batches.append([])
        batches[-1].append(query._replace(k=min(query.k, MOST_RESULTS)))
    return batches


class Server:
    """One connection, made on first use and shared by all threads. Independent requests go out together on `pool`."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.pool = ThreadPoolExecutor(_REQUESTS_AT_ONCE, "leadline-milvus")
        self._client: Any = None
        self._turns: Turns | None = None
        self._closed = False
        self._connecting = threading.Lock()

    @property
    def client(self) -> Any:
        if self._client is None:
            # Outside the lock, so that callers wait for a silent server side by side.
            client = connect(self.address)
            with explained(self.address):
                lite = "lite" in client.get_server_version(timeout=self.address.timeout)
            with self._connecting:
                if self._client is None and not self._closed:
                    self._turns, self._client = Turns(self.address) if lite else None, client
                else:
                    client.close()
        if self._closed:
            raise StoreError(f"The library at {self.address} has been closed.")
        return self._client

    @property
    def is_lite(self) -> bool:
        """Whether it is Milvus Lite, which speaks the same protocol and is quick at other things."""
        return bool(self.client and self._turns)

    def call(self, method: str, *arguments: Any, **options: Any) -> Any:
        with self.request() as client:
            return getattr(client, method)(*arguments, timeout=self.address.timeout, **options)

    @contextmanager
    def request(self) -> Iterator[Any]:
        """The client, for a use that sees the server at one instant and that fails with a `StoreError`."""
        client = self.client
        with self._turns.taken() if self._turns else nullcontext(), explained(self.address):
            yield client

    def close(self) -> None:
        with self._connecting:
            self._closed = True
            if self._client:
                self._client.close()
        self.pool.shutdown(wait=False, cancel_futures=True)


class Table:
    """Rows with a string `id`.

    Reads see all of this process's writes, and those of others a moment later. If the table is `exact`, they wait for
    that moment. If it is `ours`, it is loaded whenever a request finds it released, by its keeper or by a restart.
    """

    def __init__(self, server: Server, name: str, exact: bool = False, ours: bool = True) -> None:
        self.server = server
        self.name = name
        self._ours = ours
        self._reading = {"consistency_level": "Strong" if exact else "Session"}

    def create(self, layout: Layout) -> None:
        """Make the table, or finish one whose making was cut short."""
        milvus, call = pymilvus(), self.server.call
        if not call("has_collection", self.name):
            schema = milvus.MilvusClient.create_schema(description="Kept by Leadline")
            schema.add_field("id", milvus.DataType.VARCHAR, is_primary=True, max_length=128)
            for field, (kind, options) in layout.fields.items():
                schema.add_field(field, milvus.DataType[kind], **options)
            if layout.bm25:
                schema.add_function(milvus.Function("bm25", milvus.FunctionType.BM25, *layout.bm25))
            try:
                # One shard, so that the rows of one request become visible together.
                call("create_collection", self.name, schema=schema, num_shards=1)
            except StoreError:
                if not call("has_collection", self.name):  # Else another process was quicker.
                    raise
        for field in layout.indexes.keys() - set(call("list_indexes", self.name)):
            index = milvus.MilvusClient.prepare_index_params()
            index.add_index(field, index_name=field, **layout.indexes[field])
            try:
                call("create_index", self.name, index, sync=False)  # Loading waits for it.
            except StoreError:
                if field not in call("list_indexes", self.name):
                    raise
        call("load_collection", self.name)

    def is_loaded(self) -> bool:
        return bool(self.server.call("get_load_state", self.name)["state"].name == "Loaded")

    def upsert(self, rows: Sequence[Row]) -> None:
        """One request."""
        if rows:
            self._loaded(lambda: self.server.call("upsert", self.name, list(rows)))

    def delete(self, where: str) -> None:
        self._loaded(lambda: self.server.call("delete", self.name, filter=where, consistency_level="Strong"))

    def get(self, ids: Iterable[str], fields: Sequence[str], where: str = "") -> list[Row]:
        also = f" and {where}" if where else ""
        return [row for page in pages(ids) for row in self.some(f"id in {literal(page)}{also}", fields, len(page))]

    def some(self, where: str, fields: Sequence[str], most: int) -> list[Row]:
        return list(self._read("query", filter=where, output_fields=list(fields), limit=most))

    def every(self, where: str, fields: Sequence[str], size: int = PAGE) -> Iterator[Row]:
        """All rows that match, however many, in replies of this size."""
        if len(rows := self.some(where, fields, size)) < size:
            yield from rows
            return
        reader = self._read("query_iterator", filter=where, output_fields=list(fields), batch_size=size)
        with closing(reader):
            while rows:
                with self.server.request():
                    rows = reader.next()
                yield from rows

    def snapshot(self, where: str, fields: Sequence[str]) -> list[Row]:
        """All rows that match at one instant. Milvus reads every page as of the first, and Lite is kept waiting.

        Only one of the fields may be a long string.
        """
        with self.server.request():
            return list(self.every(where, fields, SNAPSHOT_PAGE))

    def count(self, where: str = "") -> int:
        return int(self._read("query", filter=where, output_fields=["count(*)"])[0]["count(*)"])

    def search(
        self, field: str, queries: Sequence[Any], where: str, k: int, fields: Iterable[str] = ("id",), **params: Any
    ) -> list[list[Row]]:
        """For each query the best `k` rows, each with its `distance`."""
        options = {"limit": min(k, MOST_RESULTS), "output_fields": list(fields), "search_params": {"params": params}}
        replies = self._read("search", data=list(queries), anns_field=field, filter=where, **options)
        return [[{**hit["entity"], "id": hit["id"], "distance": hit["distance"]} for hit in found] for found in replies]

    def search_many(self, field: str, queries: Iterable[Query], fields: Iterable[str]) -> list[Row]:
        """The rows that any of the queries finds. Only a hybrid search takes several filters in one request."""
        milvus, found = pymilvus(), dict[str, Row]()
        for batch in _batches(queries):
            searches = [milvus.AnnSearchRequest([text], field, {}, k, expr=where) for text, where, k in batch]
            limit = sum(query.k for query in batch)
            options = {"ranker": milvus.RRFRanker(), "limit": limit, "output_fields": list(fields)}
            for reply in self._read("hybrid_search", reqs=searches, **options):
                found |= {hit["id"]: {**hit["entity"], "id": hit["id"]} for hit in reply}
        return list(found.values())

    def _read(self, method: str, **options: Any) -> Any:
        return self._loaded(lambda: self.server.call(method, self.name, **options, **self._reading))

    def _loaded(self, request: Callable[[], T]) -> T:
        try:
            return request()
        except StoreError as error:
            if not self._ours or not re.search("not (fully )?loaded|released", str(error)):
                raise
            with suppress(StoreError):
                self.server.call("load_collection", self.name)
        return request()
